//! A JVM in which nothing can ever run again. Any one of its waits may be by design, but a service
//! has some thread that listens or keeps a schedule.

use crate::diagnosis::case::Case;
use crate::diagnosis::{Finding, Verdict};
use crate::knowledge::FRAMES;
use crate::model::{Activity, Address, Basis, Frame, ResourceKind, State, Thread, stack};

pub fn find(case: &Case<'_>) -> Option<Finding> {
    let snapshot = case.snapshot;
    let threads = || snapshot.threads.iter().map(|it| (it, snapshot.stack(it)));
    let is_a_whole_jvm = || threads().any(|(_, frames)| is_the_reference_handler(frames));
    if threads().any(|(thread, frames)| may_bring_work(thread, frames)) || !is_a_whole_jvm() {
        return None;
    }
    let mut culprits: Vec<Address> = Vec::new();
    for (thread, frames) in threads() {
        if thread.is_parked_for_good() && stack::caller(frames).is_some() {
            if joins_itself(case, thread) {
                return None;
            }
            culprits.push(thread.id);
        }
    }
    (!culprits.is_empty()).then(|| Finding {
        culprits,
        ..Finding::new(Verdict::WorkersStalled, Basis::NothingRuns)
    })
}

fn may_bring_work(thread: &Thread, frames: &[Frame]) -> bool {
    // The JVM's own threads have no frames. A virtual thread's may just be missing.
    if frames.is_empty() || is_the_reference_handler(frames) {
        return thread.is_virtual;
    }
    if thread.name.starts_with(FRAMES.attach_listener_name) {
        return false;
    }
    match (thread.activity, thread.state) {
        (Activity::Idle | Activity::Waiting, State::Waiting | State::Blocked) => {
            thread.will_be_cancelled
        }
        (Activity::Idle, _) => keeps_a_schedule(thread, frames),
        (Activity::Waiting | Activity::Sleeping, _) => {
            keeps_a_schedule(thread, frames) || stack::caller(frames).is_some()
        }
        _ => true,
    }
}

fn keeps_a_schedule(thread: &Thread, frames: &[Frame]) -> bool {
    let mut housekeepers = FRAMES.housekeepers.iter();
    stack::has(stack::top(frames), &FRAMES.awaits_its_time)
        && !housekeepers.any(|word| thread.name.contains(word))
}

fn is_the_reference_handler(frames: &[Frame]) -> bool {
    frames
        .last()
        .is_some_and(|outermost| outermost.is_any(&FRAMES.reference_handler))
}

/// That is done only to keep a JVM alive.
fn joins_itself(case: &Case<'_>, thread: &Thread) -> bool {
    thread.wait.is_some_and(|wait| {
        wait.on.kind == ResourceKind::Future
            && case.snapshot.futures[wait.on.index()].address == thread.id
    })
}
