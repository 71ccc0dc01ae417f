//! Waits in what looks like a pool, that no reader lists. The fault may be in one, so
//! each is a gap.

use std::collections::BTreeMap;

use crate::jvm::Jvm;
use crate::model::{Activity, DEFAULT_LONG_MS, Frame, Gap, Snapshot, Text, stack};
use crate::pools::{PoolReader, draft_rule};

pub fn gaps(jvm: &Jvm<'_>, readers: &[&dyn PoolReader], snapshot: &Snapshot) -> Vec<Gap> {
    // For each class, its waiters by their positions.
    let mut waiters: BTreeMap<Text, Vec<(usize, &Frame)>> = BTreeMap::new();

    // In a pool that is lending, threads pass through waits that no reader lists. In one that
    // stands still, they are stuck there.
    let is_lending = snapshot
        .pools
        .iter()
        .any(|pool| !pool.quiet.is_at_least(DEFAULT_LONG_MS) && pool.borrowed + pool.idle > 0);
    let transit_frames: Vec<&str> = readers
        .iter()
        .flat_map(|reader| reader.transit_frames())
        .collect();
    let is_passing = |stack: &[Frame]| is_lending && stack::has(stack, &transit_frames);
    let pool_frames: Vec<Option<&Frame>> = snapshot
        .stacks
        .iter()
        .map(|stack| {
            stack::pool_wait(stack)
                .filter(|_| !is_passing(stack))
                .map(|wait| wait.frame)
        })
        .collect();
    for (index, thread) in snapshot.threads.iter().enumerate() {
        let polls =
            thread.activity == Activity::Sleeping && stack::polls_a_pool(snapshot.stack(thread));
        let is_unexplained =
            (thread.activity == Activity::Waiting || polls) && !thread.waits_for_a_pool();
        if let Some(frame) = thread
            .stack
            .filter(|_| is_unexplained)
            .and_then(|stack| pool_frames[stack as usize])
        {
            waiters
                .entry(frame.class.clone())
                .or_default()
                .push((index, frame));
        }
    }
    let gap = |(class, waiters): (Text, Vec<(usize, &Frame)>)| {
        let draft = waiters
            .first()
            .and_then(|&(thread, frame)| draft(jvm, readers, thread, frame));
        Gap::UnknownPool {
            class,
            waiters: waiters.len() as u32,
            draft_rule: draft.unwrap_or_default(),
        }
    };
    waiters.into_iter().map(gap).collect()
}

fn draft(
    jvm: &Jvm<'_>,
    readers: &[&dyn PoolReader],
    thread: usize,
    frame: &Frame,
) -> Option<Vec<Text>> {
    let locals = jvm
        .threads
        .locals_where(&jvm.threads.all[thread], |own| own == frame);
    let pool = locals.into_iter().find(|local| local.is_a(&frame.class));
    let pool = pool.or_else(|| jvm.heap.last_instances(&[&frame.class], 1).pop())?;
    let is_read = readers
        .iter()
        .flat_map(|reader| reader.anchors())
        .any(|class| pool.is_a(class));
    // The innermost frame outside the JDK is the one that waits.
    let waiting_at = jvm
        .threads
        .frames(&jvm.threads.all[thread])
        .iter()
        .find(|frame| !frame.is_jdk)?;
    (frame.may_be_application && !is_read).then(|| draft_rule(pool, waiting_at))
}
