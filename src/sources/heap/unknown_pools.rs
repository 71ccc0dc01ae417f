//! Things that look like pools and that no reader knows, and waits that no reader lists. The fault may be in one, so each is a gap.

use std::collections::BTreeMap;

use crate::jvm::Jvm;
use crate::knowledge::CLASSES;
use crate::model::{Activity, DEFAULT_LONG_MS, Frame, Gap, Snapshot, Text, Thread, stack};
use crate::pools::READERS;

pub fn gaps(jvm: &Jvm<'_>, snapshot: &Snapshot) -> Vec<Gap> {
    let mut waiters: BTreeMap<Text, u32> = BTreeMap::new();
    waiters.extend(jvm.heap.instances(&CLASSES.unread_pools).into_iter().map(|pool| (pool.class_text(), 0)));

    // In a pool that is lending, threads pass through waits that no reader lists. In one that stands still, they are stuck there.
    let is_lending =
        snapshot.pools.iter().any(|pool| !pool.quiet.is_at_least(DEFAULT_LONG_MS) && pool.borrowed + pool.idle > 0);
    let is_passing = |stack: &[Frame]| is_lending && is_in_a_known_library(stack);
    let pool_frames: Vec<Option<&Frame>> = snapshot
        .stacks
        .iter()
        .map(|stack| stack::pool_wait(stack).filter(|_| !is_passing(stack)).map(|wait| wait.frame))
        .collect();
    let is_unexplained = |thread: &&Thread| thread.activity == Activity::Waiting && !thread.waits_for_a_pool();
    for thread in snapshot.threads.iter().filter(is_unexplained) {
        if let Some(frame) = thread.stack.and_then(|stack| pool_frames[stack as usize]) {
            *waiters.entry(frame.class.clone()).or_default() += 1;
        }
    }
    waiters.into_iter().map(|(class, waiters)| Gap::UnknownPool { class, waiters }).collect()
}

fn is_in_a_known_library(stack: &[Frame]) -> bool {
    READERS.iter().any(|reader| stack.iter().any(|frame| frame.is_any(reader.transit_frames())))
}
