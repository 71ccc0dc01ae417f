//! Gathers the references that lead to the members.
//!
//! Only a pass over the heap can say that nothing else refers to an object, and each pass climbs one level.
//! So a short search forward from the threads first finds the likely paths, and one pass then confirms all
//! their levels together. The forward search only saves time: whatever it misses, further passes find.

use hashbrown::{HashMap, HashSet};
use rayon::prelude::*;

use super::ancestry::{Ancestry, CROWD};
use super::graph::{Graph, Keeper};
use super::owners::Owners;
use crate::heap::{Object, ObjectId, Reference};
use crate::jvm::Jvm;

const FORWARD_OBJECTS: usize = 60_000;
const FORWARD_OBJECTS_PER_START: u32 = 1024;
const FORWARD_ARRAY_SLOTS: usize = 512;

// Past any of these, what is still unsearched counts as unknown.
const MAX_ROUNDS: usize = 512;
const MAX_NODES: usize = 600_000;
const MAX_NODE_VISITS: usize = 10_000_000;
const MAX_PASSES: u64 = 24;
const MAX_BYTES_IF_SMALL: u64 = 4 << 30;

pub fn run<'h>(jvm: &Jvm<'h>, owners: &Owners<'_>, graph: &mut Graph<'_, 'h>) -> Ancestry {
    add_likely_paths(jvm, owners, graph);
    let max_bytes = MAX_BYTES_IF_SMALL.max(MAX_PASSES * jvm.heap.outline.bytes.len() as u64);
    let (mut bytes, mut visits, mut round) = (0, 0, 0);
    loop {
        let ancestry = Ancestry::of(graph, owners);
        let frontier: HashSet<ObjectId> =
            ancestry.unshared_ancestors().filter(|id| !graph.nodes[id].complete).collect();
        visits += graph.nodes.len();
        if frontier.is_empty()
            || round == MAX_ROUNDS
            || graph.nodes.len() > MAX_NODES
            || visits > MAX_NODE_VISITS
            || bytes > max_bytes
        {
            return ancestry;
        }
        let referrers = jvm.heap.referrers(&frontier, round > 0);
        if graph.nodes.len() + referrers.references.len() > 2 * MAX_NODES {
            return ancestry;
        }
        (bytes, round) = (bytes + referrers.bytes_read, round + 1);

        let popular: HashSet<ObjectId> = referrers.popular.into_iter().collect();
        for id in frontier.difference(&popular) {
            graph.nodes.entry(*id).and_modify(|node| node.parents.clear());
        }
        let found: Vec<_> =
            referrers.references.par_iter().map(|&reference| (reference, jvm.heap.object(reference.from))).collect();
        found.into_iter().for_each(|(reference, from)| graph.add(reference, from));
        for id in frontier {
            let node = graph.nodes.get_mut(&id).expect("the frontier is made of nodes");
            node.complete = true;
            if popular.contains(&id) && node.grips.is_empty() && !node.is_handle {
                node.keeper.get_or_insert(Keeper::Application);
            } else {
                node.obscure |= popular.contains(&id);
            }
        }
    }
}

/// An object that the forward search has come to.
struct Reached {
    /// The first thread, pool or member to reach it, whose budget it is charged to.
    start: u32,
    /// How many more have reached it since, roughly.
    others: usize,
    object: Option<usize>,
}

/// Searches breadth first from all busy threads, pools and members at once, and gives the graph the
/// references that turn out to lead to a member.
fn add_likely_paths<'h>(jvm: &Jvm<'h>, owners: &Owners<'_>, graph: &mut Graph<'_, 'h>) {
    let mut own_structures: Vec<ObjectId> = graph.pool_parts.iter().chain(&graph.handles).copied().collect();
    own_structures.sort_unstable();
    let mut spent = vec![0; owners.threads.len() + own_structures.len()];
    let mut reached: HashMap<ObjectId, Reached> = HashMap::new();
    let mut reach = |id: ObjectId, start: u32, reached: &mut HashMap<ObjectId, Reached>| {
        if let Some(known) = reached.get_mut(&id) {
            known.others += usize::from(known.start != start);
            return false;
        }
        spent[start as usize] += 1;
        let within_budget = reached.len() < FORWARD_OBJECTS && spent[start as usize] <= FORWARD_OBJECTS_PER_START;
        within_budget && reached.insert(id, Reached { start, others: 0, object: None }).is_none()
    };
    let starts = owners.starting_points().chain(own_structures.into_iter().zip(owners.threads.len() as u32..));
    let mut level: Vec<ObjectId> =
        starts.filter(|&(id, start)| reach(id, start, &mut reached)).map(|(id, _)| id).collect();

    let (mut objects, mut references): (Vec<Object<'h>>, Vec<Reference>) = (Vec::new(), Vec::new());
    let mut is_first_level = true;
    while !level.is_empty() {
        let is_worth_entering = |object: &Object<'h>| {
            let is_start =
                is_first_level && (graph.pool_parts.contains(&object.id()) || owners.is_thread_object(object.id()));
            object.slots().len() <= FORWARD_ARRAY_SLOTS
                && (is_start || !graph.is_barrier(*object) && !owners.is_thread_object(object.id()))
        };
        let uncrowded = level.par_iter().filter(|id| reached[*id].others + 1 < CROWD);
        let entered: Vec<Object<'h>> =
            uncrowded.filter_map(|&id| jvm.heap.object(id)).filter(is_worth_entering).collect();
        level.clear();
        for object in entered {
            let entry = reached.get_mut(&object.id()).expect("it was reached");
            entry.object = Some(objects.len());
            let start = entry.start;
            objects.push(object);
            for (slot, to) in object.references() {
                references.push(Reference { to, from: object.id(), slot });
                level.extend(reach(to, start, &mut reached).then_some(to));
            }
        }
        is_first_level = false;
    }

    references.par_sort_unstable();
    let mut pending = graph.handles.clone();
    let mut added: HashSet<ObjectId> = pending.iter().copied().collect();
    while let Some(to) = pending.pop() {
        let from = references.partition_point(|reference| reference.to < to);
        for &reference in references[from..].iter().take_while(|reference| reference.to == to) {
            graph.add(reference, reached[&reference.from].object.map(|at| objects[at]));
            pending.extend(
                (graph.nodes.contains_key(&reference.from) && added.insert(reference.from)).then_some(reference.from),
            );
        }
    }
}
