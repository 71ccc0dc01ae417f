//! Runs every reader, and adds what all libraries have in common: threads in transit,
//! creators and endpoints.

use std::ops::Range;

use hashbrown::{HashMap, HashSet};
use rayon::prelude::*;

use super::sessions;
use crate::heap::{ClassSet, Object, ObjectId};
use crate::jvm::{JavaThread, Jvm, socket_state, way_to_socket};
use crate::model::{Gap, NEVER_MS, Part, Text, stack};
use crate::pools::{PoolFacts, PoolReader, add_lettuce_commands};

/// A pool that claims more loans than this is damaged.
const MAX_LOANS: u32 = 1_000_000;
/// The frame that knows the pool may be a few calls further out than the one that creates.
const CALLERS_OF_CREATION: usize = 6;

#[derive(Default)]
pub struct Found {
    pub pools: Vec<PoolFacts>,
    /// How many objects of a pool's class there are, readable or not.
    pub anchors: usize,
    /// Classes whose references to members are no holds.
    pub bookkeeping: ClassSet,
    /// For each waiter, the depth of the pool's frame that it waits in. That frame's
    /// locals hold nothing.
    pub wait_depths: HashMap<ObjectId, usize>,
}

pub fn read(jvm: &Jvm<'_>, readers: &[&dyn PoolReader], gaps: &mut Vec<Gap>) -> Found {
    let mut found = Found::default();
    let mut libraries = Vec::new();
    let mut seen = HashSet::new();
    for &reader in readers {
        let mut anchors = jvm.heap.instances(&reader.anchors());
        anchors.retain(|anchor| seen.insert(anchor.id()));
        if anchors.is_empty() {
            continue;
        }
        found.anchors += anchors.len();
        found.bookkeeping.extend(
            jvm.heap
                .classes
                .matching(&[reader.anchors(), reader.bookkeeping()].concat()),
        );
        let first = found.pools.len();
        // The first is read alone, so that the searches that all of them share run only once.
        let mut results = vec![read_one(jvm, reader, anchors[0])];
        results.par_extend(
            anchors[1..]
                .par_iter()
                .map(|&anchor| read_one(jvm, reader, anchor)),
        );
        for read in results {
            match read {
                Ok(pools) => found.pools.extend(pools),
                Err(gap) => gaps.push(gap),
            }
        }
        libraries.push((reader, first..found.pools.len()));
    }
    add_threads_inside(jvm, &libraries, &mut found);
    found.pools.par_iter_mut().for_each(|facts| {
        if facts.pool.wait_limit_ms() >= Some(NEVER_MS) {
            facts
                .waiters
                .iter_mut()
                .for_each(|waiter| waiter.timed = false);
        }
        add_sockets(jvm, facts);
        sessions::add(jvm, facts);
        add_lettuce_commands(jvm, facts);
    });
    found.pools.sort_by_cached_key(|facts| {
        let pool = &facts.pool;
        let parts: Vec<_> = pool.parts.iter().map(|part| part.address).collect();
        (
            pool.library.clone(),
            pool.endpoint.clone(),
            pool.name.clone(),
            parts,
        )
    });
    found
}

fn read_one<'h>(
    jvm: &Jvm<'h>,
    reader: &dyn PoolReader,
    anchor: Object<'h>,
) -> Result<Vec<PoolFacts>, Gap> {
    let gap = |cause| Gap::Unreadable {
        class: anchor.class_text(),
        address: anchor.id().into(),
        cause: Text::symbol(cause),
    };
    let pools = reader
        .read(jvm, anchor)
        .map_err(|cause| gap(cause.to_string()))?;
    match pools.iter().find(|facts| facts.pool.borrowed > MAX_LOANS) {
        Some(facts) => Err(gap(format!(
            "it counts {} loans, and the limit is {MAX_LOANS}",
            facts.pool.borrowed
        ))),
        None => Ok(pools),
    }
}

/// Sorts the threads in each library's code into waiters, creators and those in transit.
fn add_threads_inside<'h>(
    jvm: &Jvm<'h>,
    libraries: &[(&dyn PoolReader, Range<usize>)],
    found: &mut Found,
) {
    let Found {
        pools, wait_depths, ..
    } = found;
    let waiters: HashSet<ObjectId> = pools
        .iter()
        .flat_map(|facts| &facts.waiters)
        .map(|waiter| waiter.thread)
        .collect();
    let mut by_part: HashMap<u64, Vec<usize>> = HashMap::new();
    for (index, facts) in pools.iter().enumerate() {
        facts
            .pool
            .parts
            .iter()
            .for_each(|part| by_part.entry(part.address.0).or_default().push(index));
    }
    // Of the locals in these frames, the one that belongs to the fewest pools says
    // best which it is.
    let pools_of = |thread: &JavaThread<'h>, depth: usize| {
        let locals = thread
            .locals
            .iter()
            .filter(|local| local.depth.is_some_and(|at| at as usize <= depth));
        locals
            .filter_map(|local| by_part.get(&local.object.get()))
            .min_by_key(|pools| pools.len())
    };

    for (reader, own) in libraries {
        let (mut unplaced, transit_frames) = (0, reader.transit_frames());
        for (thread, depth) in jvm.threads.inside(&transit_frames) {
            if waiters.contains(&thread.id()) {
                let innermost = jvm
                    .threads
                    .frames(thread)
                    .iter()
                    .position(|frame| frame.is_any(&transit_frames));
                wait_depths.insert(thread.id(), innermost.unwrap_or(depth));
            } else if let Some(indices) = pools_of(thread, depth) {
                let is_woken = stack::has_waited_for_a_member(jvm.threads.frames(thread));
                for &index in indices.iter().filter(|index| own.contains(index)) {
                    pools[index].pool.in_transit += 1;
                    pools[index].pool.woken += u32::from(is_woken);
                }
            } else {
                // Compiled frames may not show which pool it is, so it counts for all.
                unplaced += 1;
            }
        }
        pools[own.clone()]
            .iter_mut()
            .for_each(|facts| facts.pool.in_transit += unplaced);

        let only_pool = (own.len() == 1).then(|| vec![own.start]);
        for (thread, depth) in jvm.threads.inside(&reader.creation_frames()) {
            let indices = pools_of(thread, depth + CALLERS_OF_CREATION).or(only_pool.as_ref());
            for &index in indices
                .into_iter()
                .flatten()
                .filter(|index| own.contains(index) && !waiters.contains(&thread.id()))
            {
                pools[index].pool.creators.push(thread.id().into());
            }
        }
    }
}

/// A frame that has a member's socket, or a layer on the way to it, is using that member.
fn add_sockets(jvm: &Jvm<'_>, facts: &mut PoolFacts) {
    // Through the pool it would be the way to some other member's socket.
    let in_pool = |id| facts.has_part(id);
    let way_to_socket = |member: ObjectId| way_to_socket(jvm.heap.object(member)?, in_pool);
    let ways: Vec<_> = facts
        .members
        .iter()
        .map(|member| way_to_socket(*member.parts.first()?))
        .collect();
    let peer = |way: &Vec<Object<'_>>| socket_state(*way.last()?)?.peer;
    let idle_ways: Vec<_> = facts
        .idle_members
        .iter()
        .filter_map(|&id| way_to_socket(id).or_else(|| Some(vec![jvm.heap.object(id)?])))
        .collect();
    let endpoint = facts
        .pool
        .endpoint
        .take()
        .or_else(|| ways.iter().flatten().chain(&idle_ways).find_map(peer));
    facts.pool.idle_parts = idle_ways.into_iter().flatten().map(Part::from).collect();

    let mut uses: HashMap<ObjectId, u32> = HashMap::new();
    ways.iter()
        .flatten()
        .flatten()
        .for_each(|step| *uses.entry(step.id()).or_default() += 1);
    for (member, way) in facts.members.iter_mut().zip(&ways) {
        let Some(way) = way
            .as_ref()
            .filter(|way| way.iter().all(|step| uses[&step.id()] == 1))
        else {
            continue;
        };
        let socket = way[way.len() - 1];
        member.loan.peer = peer(way);
        member.parts.extend(
            way[1..]
                .iter()
                .map(Object::id)
                .chain(socket.id_of("impl").ok().flatten()),
        );
        let new_parts: Vec<Part> = way[1..]
            .iter()
            .map(|&step| step.into())
            .filter(|part| !member.loan.parts.contains(part))
            .collect();
        member.loan.parts.extend(new_parts);
    }
    facts.pool.endpoint = endpoint;
}
