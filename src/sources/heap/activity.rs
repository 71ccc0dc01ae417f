//! What a thread is doing, where its locals say more than its stack.

use crate::jvm::{JavaThread, Jvm, socket_of_thread};
use crate::knowledge::CLASSES;
use crate::model::{Activity, Gap, Snapshot, Socket, Text, stack};

/// A stream's own frames are among this many.
const FRAMES_OF_A_READ: u32 = 6;

pub fn of_thread<'h>(
    jvm: &Jvm<'h>,
    thread: &JavaThread<'h>,
    of_stack: Option<Activity>,
) -> (Activity, Option<Socket>) {
    match of_stack.unwrap_or(stack::activity_in(thread.state)) {
        activity @ (Activity::Reading
        | Activity::Listening
        | Activity::Writing
        | Activity::Connecting) => (activity, Some(socket_of_thread(jvm, thread))),
        Activity::Working if reads_from_a_process(jvm, thread) => (Activity::AwaitingProcess, None),
        activity => (activity, None),
    }
}

fn reads_from_a_process<'h>(jvm: &Jvm<'h>, thread: &JavaThread<'h>) -> bool {
    let is_in_native_code = jvm
        .threads
        .frames(thread)
        .first()
        .is_some_and(|frame| frame.line.is_none());
    let innermost = thread
        .locals
        .iter()
        .filter(|local| is_in_native_code && local.depth < Some(FRAMES_OF_A_READ));
    let mut objects = innermost.filter_map(|local| jvm.heap.object(local.object));
    objects.any(|object| CLASSES.process_streams.contains(&object.class_name()))
}

/// A thread that waits for a class to be initialised counts as running.
pub fn initialising(snapshot: &Snapshot) -> Option<Gap> {
    let frames = snapshot
        .threads
        .iter()
        .flat_map(|thread| stack::initialisers(snapshot.stack(thread)));
    let mut classes: Vec<Text> = frames.map(|frame| frame.class.clone()).collect();
    classes.sort_unstable();
    classes.dedup();
    (!classes.is_empty()).then_some(Gap::Initialising { classes })
}
