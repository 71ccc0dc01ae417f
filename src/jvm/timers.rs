//! `java.util.Timer`, as an executor with one worker. A task that hangs there stops all the others.

use super::executors::{ExecutorView, facts};
use super::{JavaThread, Jvm, Stamp};
use crate::heap::Read;
use crate::model::Executor;

/// Those that are running a task. Most JVMs have a few idle ones, which say nothing.
pub fn busy<'h>(jvm: &Jvm<'h>) -> Vec<ExecutorView<'h>> {
    let runs_a_task =
        |thread: &&JavaThread<'h>| jvm.threads.frames(thread).iter().any(|frame| !frame.is_jdk);
    let timers = jvm
        .threads
        .all
        .iter()
        .filter(|thread| thread.object.is_a("java.util.TimerThread"));
    timers
        .filter(runs_a_task)
        .filter_map(|thread| read(thread).ok())
        .collect()
}

fn read<'h>(thread: &JavaThread<'h>) -> Read<ExecutorView<'h>> {
    let queue = thread.object.get("queue")?;
    // It is a binary heap, whose first task is in slot 1.
    let first = queue
        .get("queue")?
        .slots()
        .nth(1)
        .flatten()
        .map(|id| queue.resolve(id))
        .transpose()?;
    let first_due = first
        .map(|task| task.int("nextExecutionTime"))
        .transpose()?
        .and_then(Stamp::wall);
    let queued = Some(queue.count("size")?);
    let facts = Executor {
        busy: 1,
        queued,
        ..facts(thread.object, 1, vec![thread.id().into()])
    };
    Ok(ExecutorView::of_a_timer(facts, first_due))
}
