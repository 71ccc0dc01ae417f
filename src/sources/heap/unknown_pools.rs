//! Things that look like pools and that no reader knows. The fault may be in one, so each is a gap.

use std::collections::BTreeMap;

use crate::jvm::Jvm;
use crate::knowledge::{CLASSES, FRAMES, is_jdk};
use crate::model::{Activity, Frame, Gap, Snapshot, Text};

/// A pool waits in its own code, or in a helper that it calls.
const FRAMES_LOOKED_AT: usize = 4;

pub fn gaps(jvm: &Jvm<'_>, snapshot: &Snapshot) -> Vec<Gap> {
    let mut waiters: BTreeMap<Text, u32> = BTreeMap::new();
    waiters.extend(jvm.heap.instances(&CLASSES.unread_pools).into_iter().map(|pool| (pool.class_text(), 0)));

    let of_known_pool =
        |class: &str| snapshot.pools.iter().flat_map(|pool| &pool.parts).any(|part| *part.class == *class);
    let pool_frames: Vec<Option<&Frame>> =
        snapshot.stacks.iter().map(|stack| pool_frame(stack).filter(|frame| !of_known_pool(&frame.class))).collect();
    for thread in snapshot.threads.iter().filter(|thread| thread.activity == Activity::Waiting) {
        let frame = thread.stack.and_then(|stack| pool_frames[stack as usize]);
        if let Some(frame) = frame.filter(|_| !thread.waits_for_a_pool()) {
            *waiters.entry(frame.class.clone()).or_default() += 1;
        }
    }
    waiters.into_iter().map(|(class, waiters)| Gap::UnknownPool { class, waiters }).collect()
}

fn pool_frame(stack: &[Frame]) -> Option<&Frame> {
    let mut callers = stack.iter().filter(|frame| !is_jdk(&frame.class)).take(FRAMES_LOOKED_AT);
    callers.find(|frame| {
        FRAMES.pool_endings.iter().any(|ending| frame.class.ends_with(ending))
            && FRAMES.pool_methods.iter().any(|method| frame.method.starts_with(method))
    })
}
