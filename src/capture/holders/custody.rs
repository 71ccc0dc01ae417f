//! Decides who has each member, with the path that shows it and whatever is in doubt.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use rayon::prelude::*;

use super::ancestry::{Ancestry, Via, Walk};
use super::graph::{Graph, Keeper, Node};
use super::owners::{Grip, Owner, Owners};
use crate::heap::Object;
use crate::jvm::Jvm;
use crate::pools::Member;
use crate::snapshot::{Custody, Doubt, Loan, Origin, Path, Step};

/// A longer path loses its middle, and a loan with more holders than this has no paths for the rest.
const MAX_STEPS: usize = 64;
const MAX_PATHS: usize = 8;

/// Fields of a thread under which thread-locals hang: the JDK's, and Netty's or Dubbo's.
const THREAD_LOCAL_FIELDS: [&str; 3] = ["threadLocals", "inheritableThreadLocals", "threadLocalMap"];

/// Nodes from an owner's grip down to a member, each but the last with the slot that leads on.
type Trail = Vec<(usize, Option<u32>)>;

struct Hold {
    grip: Grip,
    trail: Trail,
}

struct Judge<'a, 'h> {
    jvm: &'a Jvm<'h>,
    owners: &'a Owners<'a>,
    ancestry: &'a Ancestry,
    nodes: Vec<&'a Node<'h>>,
    /// By member's node.
    holds: HashMap<usize, Vec<Hold>>,
    /// How many owners reach each node through objects of their own.
    reachers: Vec<u32>,
    /// From the nodes whose referrers are not all known.
    below_unsearched: Walk,
    /// From the nodes that nothing refers to.
    below_garbage: Walk,
    some_references_unseen: bool,
}

/// One loan for each of `members`.
pub fn decide<'h>(
    jvm: &Jvm<'h>,
    owners: &Owners<'_>,
    graph: &Graph<'_, 'h>,
    ancestry: &Ancestry,
    members: &[&Member],
    some_references_unseen: bool,
) -> Vec<Loan> {
    let nodes: Vec<&Node<'h>> = ancestry.ids.iter().map(|id| &graph.nodes[id]).collect();
    let unshared = |node: usize| !ancestry.is_shared(node);
    let all = || 0..nodes.len();
    let is_garbage =
        |node: &Node<'_>| !node.is_handle && !node.in_pool && node.parents.is_empty() && node.grips.is_empty();
    let mut judge = Judge {
        jvm,
        owners,
        ancestry,
        holds: HashMap::new(),
        reachers: vec![0; nodes.len()],
        below_unsearched: ancestry.walk(all().filter(|&at| is_unsearched(nodes[at])), unshared),
        below_garbage: ancestry.walk(all().filter(|&at| is_garbage(nodes[at])), unshared),
        some_references_unseen,
        nodes,
    };
    judge.follow_owners();
    members.par_iter().map(|member| judge.loan(member)).collect()
}

fn is_unsearched(node: &Node<'_>) -> bool {
    !node.complete || node.obscure
}

fn trail_to(end: usize, via: impl Fn(usize) -> Via) -> Trail {
    let before = |&(node, _): &(usize, Option<u32>)| match via(node) {
        Via::Start => None,
        Via::Parent(parent, slot) => Some((parent, Some(slot))),
    };
    let mut trail: Trail = std::iter::successors(Some((end, None)), before).collect();
    trail.reverse();
    trail
}

impl Judge<'_, '_> {
    fn follow_owners(&mut self) {
        let mut grips: BTreeMap<Owner, Vec<(usize, Grip)>> = BTreeMap::new();
        for (at, node) in self.nodes.iter().enumerate().filter(|(at, _)| !self.ancestry.is_shared(*at)) {
            node.grips.iter().for_each(|&grip| grips.entry(grip.owner).or_default().push((at, grip)));
        }
        for grips in grips.into_values() {
            let walk = self.ancestry.walk(grips.iter().map(|grip| grip.0), |node| !self.ancestry.is_shared(node));
            // The shortest path is often a local or a container's insides. One that starts at an object of the
            // thread's own says more, and shows that the reference is not just left over in a variable.
            let is_telling = |at: usize| {
                !self.nodes[at].is_handle && self.nodes[at].only_grip().is_some_and(|_| !self.is_closure(at))
            };
            let mut telling: Vec<_> = grips.iter().filter(|grip| is_telling(grip.0)).collect();
            telling.sort_by_key(|grip| std::cmp::Reverse(grip.1.depth));
            let better = self.ancestry.walk(telling.iter().map(|grip| grip.0), |node| !self.ancestry.is_shared(node));
            for &node in &walk.order {
                self.reachers[node] += 1;
                if self.nodes[node].is_handle {
                    let walk = if better.via.contains_key(&node) { &better } else { &walk };
                    let trail = trail_to(node, |at| walk.via[&at]);
                    let grip = grips[grips.partition_point(|grip| grip.0 < trail[0].0)].1;
                    self.holds.entry(node).or_default().push(Hold { grip, trail });
                }
            }
        }
    }

    fn is_closure(&self, node: usize) -> bool {
        self.nodes[node].object.class_name().contains("$$Lambda")
    }

    fn loan(&self, member: &Member) -> Loan {
        let mut loan = member.loan.clone();
        if loan.custody != Custody::Unknown {
            return loan;
        }
        let handles: Vec<usize> = member.handles.iter().filter_map(|&id| self.ancestry.index(id)).collect();
        let mut holds: BTreeMap<Owner, &Hold> = BTreeMap::new();
        for hold in handles.iter().filter_map(|handle| self.holds.get(handle)).flatten() {
            holds.entry(hold.grip.owner).or_insert(hold);
        }
        let mut working: BTreeMap<Owner, Path> = BTreeMap::new();
        let mut keeping = Vec::new();
        for (&owner, hold) in &holds {
            let path = self.path(self.origin(hold), &hold.trail);
            if self.owners.is_idle(owner) { keeping.push(path) } else { drop(working.insert(owner, path)) }
        }
        for &part in &member.parts {
            for grip in self.owners.as_local(part).filter(|grip| !self.owners.is_idle(grip.owner)) {
                let steps = self.jvm.heap.object(part).map(|part| step(part, None)).into_iter().collect();
                working
                    .entry(grip.owner)
                    .or_insert_with(|| Path { origin: self.origin(&Hold { grip, trail: Vec::new() }), steps });
            }
        }
        let kept = handles.iter().find(|&&handle| self.ancestry.kept[handle].is_some());
        let kept = kept.map(|&handle| trail_to(handle, |at| self.ancestry.kept[at].unwrap_or(Via::Start)));
        keeping.extend(kept.as_ref().map(|trail| self.path(self.keeper(trail[0].0), trail)));

        for owner in working.keys() {
            match *owner {
                Owner::Thread(index) => loan.holders.push(self.owners.threads[index as usize].id),
                Owner::Task(executor, _) => loan.queued_in.push(executor),
                Owner::OpenWork(_) => {}
            }
        }
        loan.queued_in.dedup();
        let unseen = self.some_references_unseen
            || handles.len() < member.handles.len()
            || handles.iter().any(|handle| self.below_unsearched.via.contains_key(handle));
        loan.custody = match kept.as_ref().and_then(|trail| self.pending_work(trail)) {
            _ if working.keys().any(|owner| matches!(owner, Owner::OpenWork(_))) => Custody::Async,
            Some(custody) => {
                loan.queued_in.clear();
                custody
            }
            None if !loan.holders.is_empty() => Custody::Held,
            None if !loan.queued_in.is_empty() => Custody::Queued,
            None if unseen => Custody::Unknown,
            None if !keeping.is_empty() => Custody::Kept,
            None => member.unreferenced,
        };
        if loan.custody == Custody::Held {
            let holds: Vec<&Hold> = holds.into_values().filter(|hold| !self.owners.is_idle(hold.grip.owner)).collect();
            loan.doubt = self.doubt(&holds, member.fresh, kept.is_some() || !keeping.is_empty(), unseen);
        }
        if loan.custody == Custody::Lost {
            let dropped = handles.iter().find(|handle| self.below_garbage.via.contains_key(*handle));
            keeping.extend(
                dropped.map(|&handle| self.path(Origin::Garbage, &trail_to(handle, |at| self.below_garbage.via[&at]))),
            );
        }
        loan.paths = working.into_values().take(MAX_PATHS).chain(keeping.into_iter().take(MAX_PATHS)).collect();
        loan
    }

    /// A bare local proves little: an interpreted frame keeps one long after the member has gone back or on.
    fn doubt(&self, holds: &[&Hold], fresh: bool, also_kept: bool, unseen: bool) -> Option<Doubt> {
        let inner = |hold: &Hold| {
            hold.trail.iter().map(|step| step.0).filter(|&node| !self.nodes[node].is_handle).collect::<Vec<_>>()
        };
        let all_bare = holds.iter().all(|hold| inner(hold).is_empty());
        let every_hold_passes = |test: &dyn Fn(usize) -> bool| {
            !holds.is_empty() && holds.iter().all(|hold| inner(hold).into_iter().any(test))
        };
        if all_bare && also_kept {
            Some(Doubt::AlsoKept)
        } else if every_hold_passes(&|node| self.reachers[node] > 1 && !self.ancestry.per_thread[node]) {
            Some(Doubt::SharedObject)
        } else if all_bare && unseen && !fresh
            || every_hold_passes(&|node| is_unsearched(self.nodes[node]) && !self.ancestry.per_thread[node])
        {
            Some(Doubt::UnseenReferences)
        } else {
            None
        }
    }

    /// A shared structure that is a work queue, or that pairs the member with an open request, is no leak.
    fn pending_work(&self, trail: &Trail) -> Option<Custody> {
        let objects = || trail.iter().map(|step| self.nodes[step.0].object);
        let is_work_queue =
            |object: Object<'_>| object.is_a("java.util.AbstractQueue") && object.has("notEmpty|available|transferer");
        let is_open_request = |object: Object<'_>| {
            object.is_a("core.AsyncContextImpl") && object.id_of("request").is_ok_and(|request| request.is_some())
        };
        let fields = objects().rev().skip(1).take(4).filter(|object| !object.is_array()).flat_map(Object::references);
        if fields.filter_map(|(_, id)| self.jvm.heap.object(id)).any(is_open_request) {
            Some(Custody::Async)
        } else {
            objects().any(is_work_queue).then_some(Custody::Queued)
        }
    }

    fn origin(&self, hold: &Hold) -> Origin {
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
            _ => Origin::Local { thread, frame: hold.grip.depth },
        }
    }

    fn keeper(&self, node: usize) -> Origin {
        let Some(Keeper::Static { class, slot }) = self.nodes[node].keeper else { return Origin::Shared };
        let class = self.jvm.heap.classes.get(class);
        class.map_or(Origin::Shared, |class| Origin::Static {
            class: class.name.clone(),
            field: class.statics[slot as usize].0.to_string(),
        })
    }

    fn path(&self, origin: Origin, trail: &Trail) -> Path {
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

fn step(object: Object<'_>, slot: Option<u32>) -> Step {
    Step {
        address: object.id().into(),
        class: object.class_name().to_owned(),
        field: slot.map(|slot| object.slot_name(slot)),
    }
}
