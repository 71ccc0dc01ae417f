//! `ForkJoinPool` and its tasks, on which parallel streams run.

use super::executors::{ExecutorView, facts};
use super::futures::Workforce;
use super::{JavaThread, Jvm};
use crate::heap::Object;
use crate::model::{Executor, stack};

const TASK: &str = "java.util.concurrent.ForkJoinTask";
const RUNS_A_TASK: [&str; 1] = ["ForkJoinTask.doExec"];
/// The pool starts a spare worker for one that waits in these.
const IS_MADE_UP_FOR: [&str; 4] = [
    "ForkJoinPool.managedBlock",
    "ForkJoinPool.compensatedBlock",
    "ForkJoinPool.awaitJoin",
    "ForkJoinTask.awaitDone",
];
const AWAITS_A_TASK: [&str; 6] = [
    "ForkJoinTask.awaitDone",
    "ForkJoinTask.externalAwaitDone",
    "ForkJoinTask.externalInterruptibleAwaitDone",
    "ForkJoinTask.internalWait",
    "ForkJoinTask.get",
    "ForkJoinTask.join",
];
const DEEPEST_TREE: usize = 64;

pub fn pools<'h>(jvm: &Jvm<'h>) -> Vec<ExecutorView<'h>> {
    let carriers = jvm.static_object("java.lang.VirtualThread", "DEFAULT_SCHEDULER");
    let all = jvm
        .heap
        .instances(&["java.util.concurrent.ForkJoinPool"])
        .into_iter();
    all.filter(|&pool| Some(pool) != carriers)
        .filter_map(|pool| read(jvm, pool))
        .collect()
}

fn read<'h>(jvm: &Jvm<'h>, pool: Object<'h>) -> Option<ExecutorView<'h>> {
    let queues: Vec<Object<'h>> = pool
        .get("queues|workQueues")
        .ok()?
        .slots()
        .flatten()
        .filter_map(|id| jvm.heap.object(id))
        .collect();
    let owners = queues
        .iter()
        .filter_map(|queue| jvm.threads.get(queue.id_of("owner").ok()??));
    let mut workers: Vec<&JavaThread<'h>> = owners.collect();
    workers.sort_unstable_by_key(|worker| worker.id());
    let count_in = |frames: &[&str]| {
        workers
            .iter()
            .filter(|it| stack::has(jvm.threads.frames(it), frames))
            .count() as u32
    };

    // JDK 19 gave it a field of its own. It was the low half of `mode` from JDK 9 on, and of
    // `config` before.
    let parallelism = pool.int("parallelism|mode|config").ok()? as u16;
    let limit = u32::from(parallelism) + count_in(&IS_MADE_UP_FOR);
    let ids = workers.iter().map(|worker| worker.id().into()).collect();
    let arrays = queues
        .iter()
        .filter_map(|queue| queue.get("array").ok())
        .collect();
    Some(ExecutorView::counted(
        Executor {
            busy: count_in(&RUNS_A_TASK),
            ..facts(pool, limit, ids)
        },
        arrays,
        Vec::new(),
    ))
}

/// A thread that runs a task while it joins another has the joined one further out, so only the top
/// frames count.
pub fn task_awaited_by<'h>(jvm: &Jvm<'h>, thread: &JavaThread<'h>) -> Option<Object<'h>> {
    let top = stack::top(jvm.threads.frames(thread));
    let depth = top
        .iter()
        .take_while(|frame| !frame.is_any(&RUNS_A_TASK))
        .position(|it| it.is_any(&AWAITS_A_TASK))?;
    let locals = thread
        .locals
        .iter()
        .filter(|local| local.depth == Some(depth as u32));
    let mut tasks = locals
        .filter_map(|local| jvm.heap.object(local.object))
        .filter(|local| local.is_a(TASK));
    tasks.find(|task| !task.is_finished_task())
}

/// Whoever runs a part of a parallel stream works on its root too, to which each
/// part's `completer` leads.
pub fn add_workforce(jvm: &Jvm<'_>, workforce: &mut Workforce) {
    for (thread, _) in jvm.threads.inside(&RUNS_A_TASK) {
        for task in jvm
            .threads
            .locals_in(thread, &RUNS_A_TASK)
            .into_iter()
            .filter(|local| local.is_a(TASK))
        {
            let wholes = task
                .chain("completer", "completer")
                .map_while(Result::ok)
                .take(DEEPEST_TREE);
            for task in std::iter::once(task).chain(wholes) {
                workforce
                    .entry(task.id())
                    .or_default()
                    .runners
                    .push(thread.id());
            }
        }
    }
}
