//! Follows each owner down to the members, through the objects that are its own.

use std::collections::BTreeMap;

use hashbrown::HashMap;

use super::ancestry::{Ancestry, Via};
use super::graph::{Keeper, Node};
use super::owners::{Grip, Owner, Owners};
use crate::heap::Object;
use crate::snapshot::{Origin, Path, Step, is_lambda_class};

/// A longer path loses its middle.
const MAX_STEPS: usize = 64;

/// Fields of a thread under which thread-locals hang: the JDK's, and Netty's or Dubbo's.
const THREAD_LOCAL_FIELDS: [&str; 3] = ["threadLocals", "inheritableThreadLocals", "threadLocalMap"];

/// Nodes down to a member, each but the last with the slot that leads on.
pub type Trail = Vec<(usize, Option<u32>)>;

pub struct Hold {
    pub grip: Grip,
    pub trail: Trail,
}

pub struct Holds<'a, 'h> {
    pub owners: &'a Owners<'a>,
    pub nodes: Vec<&'a Node<'h>>,
    /// By the node of a member's handle.
    pub of_handle: HashMap<usize, Vec<Hold>>,
    /// How many owners that are not idle come to each node through objects of their own.
    pub reachers: Vec<u32>,
}

pub fn trail_to(end: usize, via: impl Fn(usize) -> Via) -> Trail {
    let before = |&(node, _): &(usize, Option<u32>)| match via(node) {
        Via::Start => None,
        Via::Parent(parent, slot) => Some((parent, Some(slot))),
    };
    let mut trail: Trail = std::iter::successors(Some((end, None)), before).collect();
    trail.reverse();
    trail
}

impl<'a, 'h> Holds<'a, 'h> {
    pub fn follow(owners: &'a Owners<'a>, ancestry: &Ancestry, nodes: Vec<&'a Node<'h>>) -> Self {
        let mut grips: BTreeMap<Owner, Vec<(usize, Grip)>> = BTreeMap::new();
        for (at, node) in nodes.iter().enumerate().filter(|(at, _)| !ancestry.is_shared(*at)) {
            node.grips.iter().for_each(|&grip| grips.entry(grip.owner).or_default().push((at, grip)));
        }
        let mut holds = Self { owners, of_handle: HashMap::new(), reachers: vec![0; nodes.len()], nodes };
        for (owner, grips) in grips {
            holds.follow_one(ancestry, owner, &grips);
        }
        holds
    }

    fn follow_one(&mut self, ancestry: &Ancestry, owner: Owner, grips: &[(usize, Grip)]) {
        let nodes = &self.nodes;
        // The thread that starts the workers, and lists them, does not hold what they hold.
        let is_anothers =
            |node: usize| !nodes[node].is_handle && nodes[node].occupant.is_some_and(|inside| inside != owner);
        let may_enter = |node: usize| !ancestry.is_shared(node) && !is_anothers(node);
        let mut turned_away = Vec::new();
        let walk = ancestry.walk(grips.iter().map(|grip| grip.0), |node| {
            turned_away.extend(is_anothers(node).then_some(node));
            may_enter(node)
        });
        // The shortest path is often a local or a container's insides. One that starts at an object of the
        // thread's own says more, and shows that the reference is not just left over in a variable.
        let is_telling = |node: &Node<'_>| node.user().is_some() && !is_lambda_class(node.object.class_name());
        let mut telling: Vec<_> = grips.iter().filter(|grip| is_telling(nodes[grip.0])).collect();
        telling.sort_by_key(|grip| std::cmp::Reverse(grip.1.depth));
        let better = ancestry.walk(telling.iter().map(|grip| grip.0), may_enter);

        for &node in walk.order.iter().chain(&turned_away) {
            self.reachers[node] += u32::from(!self.owners.is_idle(owner));
        }
        for &handle in walk.order.iter().filter(|&&node| nodes[node].is_handle) {
            let walk = if better.via.contains_key(&handle) { &better } else { &walk };
            let trail = trail_to(handle, |at| walk.via[&at]);
            let grip = grips[grips.partition_point(|grip| grip.0 < trail[0].0)].1;
            self.of_handle.entry(handle).or_default().push(Hold { grip, trail });
        }
    }

    pub fn origin(&self, hold: &Hold) -> Origin {
        let thread = match hold.grip.owner {
            Owner::Thread(index) => self.owners.threads[index as usize].id,
            Owner::Task(executor, _) => return Origin::Queue { executor },
            Owner::OpenWork(_) => return Origin::Shared,
        };
        match hold.trail.first().map(|&(node, slot)| (self.nodes[node].object, slot)) {
            Some((first, Some(slot))) if thread == first.id().into() => {
                let is_thread_local = THREAD_LOCAL_FIELDS.contains(&first.slot_name(slot).as_str());
                if is_thread_local { Origin::ThreadLocal { thread } } else { Origin::ThreadField { thread } }
            }
            Some((first, _)) if self.owners.key_of_entry(first).is_some() => Origin::ThreadLocal { thread },
            _ => Origin::Local { thread, frame: hold.grip.depth },
        }
    }

    pub fn keeper(&self, node: usize) -> Origin {
        let Some(Keeper::Static { class, slot }) = self.nodes[node].keeper else { return Origin::Shared };
        let class = self.nodes[node].object.heap.classes.get(class);
        class.map_or(Origin::Shared, |class| Origin::Static {
            class: class.name.clone(),
            field: class.statics[slot as usize].0.to_string(),
        })
    }

    pub fn path(&self, origin: Origin, trail: &Trail) -> Path {
        let middle = MAX_STEPS / 2..trail.len().saturating_sub(MAX_STEPS / 2);
        let kept = trail.iter().enumerate().filter(|(at, _)| !middle.contains(at));
        let steps = kept.map(|(at, &(node, slot))| {
            let mut step = step(self.nodes[node].object, slot);
            if middle.contains(&(at + 1)) {
                step.field = Some(format!("({} more objects)", middle.len()));
            }
            step
        });
        Path { origin, steps: steps.collect() }
    }
}

pub fn step(object: Object<'_>, slot: Option<u32>) -> Step {
    Step {
        address: object.id().into(),
        class: object.class_name().to_owned(),
        field: slot.map(|slot| object.slot_name(slot)),
    }
}
