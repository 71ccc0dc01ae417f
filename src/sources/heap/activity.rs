//! What a thread is doing, read from the top of its stack.

use crate::jvm::{JavaThread, Jvm, socket_of_thread};
use crate::knowledge::{FRAMES, has_suffix, is_jdk};
use crate::model::{Activity, Frame, Socket, State};

/// `None` where the stack says no more than the state.
pub fn of_stack(stack: &[Frame]) -> Option<Activity> {
    let is_plumbing = |frame: &&Frame| {
        is_jdk(&frame.class) || FRAMES.worker_queues.iter().any(|queue| has_suffix(&frame.class, queue))
    };
    // The JDK's frames on top, and the one that called them.
    let top = &stack[..stack.len().min(stack.iter().take_while(is_plumbing).count() + 1)];
    let signs = [
        (Activity::Sleeping, &FRAMES.sleeping),
        (Activity::Connecting, &FRAMES.connecting),
        (Activity::Reading, &FRAMES.reading),
        (Activity::Writing, &FRAMES.writing),
        (Activity::Idle, &FRAMES.idle),
    ];
    let (activity, _) = signs.into_iter().find(|(_, signs)| top.iter().any(|frame| frame.is_any(signs)))?;
    Some(if activity == Activity::Reading && stack.iter().any(listens) { Activity::Listening } else { activity })
}

fn listens(frame: &Frame) -> bool {
    FRAMES.listening_methods.contains(&frame.method.as_str())
        && FRAMES.listening_packages.iter().any(|package| frame.class.contains(package))
}

pub fn of_thread<'h>(jvm: &Jvm<'h>, thread: &JavaThread<'h>, of_stack: Option<Activity>) -> (Activity, Option<Socket>) {
    match of_stack {
        Some(activity @ (Activity::Reading | Activity::Listening | Activity::Writing | Activity::Connecting)) => {
            (activity, Some(socket_of_thread(jvm, thread)))
        }
        Some(activity) => (activity, None),
        None if matches!(thread.state, State::Runnable | State::Unknown) => (Activity::Working, None),
        None => (Activity::Waiting, None),
    }
}
