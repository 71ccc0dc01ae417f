//! Everything known to lead to a member, and which of it is shared by the application.
//!
//! An object is shared if a static leads to it, or if a crowd of owners does. So is all that it leads to,
//! except a *per-thread* object: a request or a pipeline stays its thread's own although a registry lists it.

use std::collections::VecDeque;

use hashbrown::HashMap;

use super::graph::{Graph, Node};
use super::owners::{Owner, Owners};
use crate::heap::ObjectId;

/// So many owners do not work together on one connection.
pub const CROWD: usize = 4;

/// How a walk came to a node.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Via {
    Start,
    /// From this node, by this slot of it.
    Parent(usize, u32),
}

/// The nodes are numbered in order of address, so that every walk takes the same course on every run.
pub struct Ancestry {
    pub ids: Vec<ObjectId>,
    /// Each node's children, with the slots that refer to them.
    pub children: Vec<Vec<(usize, u32)>>,
    pub per_thread: Vec<bool>,
    /// For each node that the application reaches, a step of the shortest way there.
    pub kept: Vec<Option<Via>>,
    /// Where those ways start.
    pub tops: Vec<usize>,
    is_handle: Vec<bool>,
    parents: Vec<Vec<usize>>,
}

impl Ancestry {
    pub fn of(graph: &Graph<'_, '_>, owners: &Owners<'_>) -> Self {
        let mut ids: Vec<ObjectId> = graph.nodes.keys().copied().collect();
        ids.sort_unstable();
        let nodes: Vec<&Node<'_>> = ids.iter().map(|id| &graph.nodes[id]).collect();
        let (mut children, mut parents) = (vec![Vec::new(); ids.len()], vec![Vec::new(); ids.len()]);
        for (child, node) in nodes.iter().enumerate() {
            for (parent, slot) in
                node.parents.iter().filter_map(|(id, slot)| Some((ids.binary_search(id).ok()?, *slot)))
            {
                children[parent].push((child, slot));
                parents[child].push(parent);
            }
        }
        let mut ancestry = Self {
            per_thread: per_thread(&nodes),
            kept: vec![None; ids.len()],
            tops: Vec::new(),
            is_handle: nodes.iter().map(|node| node.is_handle).collect(),
            ids,
            children,
            parents,
        };
        // Statics first, since a path that starts at one tells the user most.
        let crowded = ancestry.crowded(&nodes, owners);
        let kept_by_a_root: Vec<usize> = (0..nodes.len()).filter(|&at| nodes[at].keeper.is_some()).collect();
        // A member right in a field of the object that one thread is inside is that thread's, if not for certain.
        let has_a_member = |at: usize| ancestry.children[at].iter().any(|child| ancestry.is_handle[child.0]);
        let is_in_use = |at: usize| nodes[at].occupant.is_some() && nodes[at].grips.len() == 1 && has_a_member(at);
        let stays_own: Vec<bool> = (0..nodes.len()).map(|at| ancestry.per_thread[at] || is_in_use(at)).collect();
        for starts in [&kept_by_a_root, &crowded] {
            let walk = ancestry.walk(starts.iter().copied(), |node| ancestry.kept[node].is_none() && !stays_own[node]);
            walk.via.into_iter().for_each(|(node, via)| ancestry.kept[node] = Some(via));
        }
        ancestry.tops = [kept_by_a_root, crowded].concat();
        ancestry
    }

    pub fn index(&self, id: ObjectId) -> Option<usize> {
        self.ids.binary_search(&id).ok()
    }

    /// No hold leads through it. A member itself is never shared: each thread that has it is a candidate.
    pub fn is_shared(&self, node: usize) -> bool {
        self.kept[node].is_some() && !self.is_handle[node]
    }

    /// The members, and the nodes from which unshared objects lead to one.
    pub fn unshared_ancestors(&self) -> impl Iterator<Item = ObjectId> {
        let mut seen = self.is_handle.clone();
        let mut pending: Vec<usize> = (0..self.ids.len()).filter(|&node| seen[node]).collect();
        std::iter::from_fn(move || {
            let node = pending.pop()?;
            let parents = self.parents[node]
                .iter()
                .filter(|&&parent| !self.is_shared(parent) && !std::mem::replace(&mut seen[parent], true));
            pending.extend(parents);
            Some(self.ids[node])
        })
    }

    /// Walks breadth first from `starts` through the nodes that `may_enter`. The result is in the order visited.
    pub fn walk(&self, starts: impl Iterator<Item = usize>, mut may_enter: impl FnMut(usize) -> bool) -> Walk {
        let mut walk = Walk::default();
        let mut pending: VecDeque<(usize, Via)> = starts.map(|start| (start, Via::Start)).collect();
        while let Some((node, via)) = pending.pop_front() {
            if !walk.via.contains_key(&node) && may_enter(node) {
                walk.via.insert(node, via);
                walk.order.push(node);
                pending.extend(self.children[node].iter().map(|&(child, slot)| (child, Via::Parent(node, slot))));
            }
        }
        walk
    }

    /// The topmost nodes that too many owners reach. Two are too many if both wait for a pool or one is
    /// idle, since those cannot be a thread and its helper.
    fn crowded(&self, nodes: &[&Node<'_>], owners: &Owners<'_>) -> Vec<usize> {
        let is_crowd = |reachers: &[Owner]| {
            let waiters = reachers.iter().filter(|&&owner| owners.waits_for_a_pool(owner)).count();
            reachers.len() >= CROWD
                || waiters >= 2
                || reachers.len() >= 2 && reachers.iter().any(|&owner| owners.is_idle(owner))
        };
        let mut reachers: Vec<Vec<Owner>> = vec![Vec::new(); nodes.len()];
        let grips = nodes.iter().enumerate().flat_map(|(at, node)| node.grips.iter().map(move |grip| (at, grip)));
        // What an idle thread has inherited or left in a thread-local says nothing about sharing.
        let grips = grips.filter(|(_, grip)| grip.depth.is_some() || !owners.is_idle(grip.owner));
        let mut pending: VecDeque<(usize, Owner)> = grips.map(|(at, grip)| (at, grip.owner)).collect();
        let mut crowded = Vec::new();
        while let Some((node, owner)) = pending.pop_front() {
            let is_anothers = self.per_thread[node] && nodes[node].user() != Some(owner);
            if self.is_handle[node] || is_anothers || reachers[node].contains(&owner) || is_crowd(&reachers[node]) {
                continue;
            }
            reachers[node].push(owner);
            if is_crowd(&reachers[node]) {
                crowded.push(node);
            } else {
                pending.extend(self.children[node].iter().map(|&(child, _)| (child, owner)));
            }
        }
        crowded
    }
}

#[derive(Default)]
pub struct Walk {
    pub order: Vec<usize>,
    pub via: HashMap<usize, Via>,
}

/// An object is per-thread if just one thread uses it, and another thread uses another of its class.
/// A service that only one thread happens to be in has no such sibling.
fn per_thread(nodes: &[&Node<'_>]) -> Vec<bool> {
    let candidate = |node: &Node<'_>| Some((node.object.class()?.id, node.user()?));
    let mut classes: HashMap<ObjectId, (Owner, bool)> = HashMap::new();
    for (class, owner) in nodes.iter().filter_map(|node| candidate(node)) {
        let (first, has_sibling) = classes.entry(class).or_insert((owner, false));
        *has_sibling |= *first != owner;
    }
    nodes.iter().map(|node| candidate(node).is_some_and(|(class, _)| classes[&class].1)).collect()
}
