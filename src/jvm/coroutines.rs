//! Kotlin's coroutines: the dispatchers, and the work that `runBlocking` waits for.
//!
//! From 1.8 on, an atomic field's name ends with `$volatile`.

use super::executors::{ExecutorView, facts};
use super::futures::Workforce;
use super::{Executors, JavaThread, Jvm};
use crate::heap::Object;
use crate::model::{Address, Executor};

/// What a thread in `runBlocking` is parked on.
pub const BLOCKING: &str = "coroutines.BlockingCoroutine";
const RUNS_A_COROUTINE: [&str; 1] = ["coroutines.DispatchedTask.run"];
const RUNS_UNDER_A_LIMIT: [&str; 2] = ["LimitedDispatcher.run", "LimitedDispatcher$Worker.run"];
const LONGEST_CHAIN: usize = 256;

pub fn dispatchers<'h>(jvm: &Jvm<'h>) -> Vec<ExecutorView<'h>> {
    let schedulers = jvm
        .heap
        .instances(&["scheduling.CoroutineScheduler"])
        .into_iter();
    let limited = jvm
        .heap
        .instances(&["internal.LimitedDispatcher"])
        .into_iter();
    schedulers
        .filter_map(|it| default_dispatcher(jvm, it))
        .chain(limited.filter_map(|it| limited_dispatcher(jvm, it)))
        .collect()
}

/// `Dispatchers.Default` is those of the scheduler's workers that have one of its CPU permits.
fn default_dispatcher<'h>(jvm: &Jvm<'h>, scheduler: Object<'h>) -> Option<ExecutorView<'h>> {
    let is_its_worker = |thread: &&JavaThread<'h>| {
        thread.object.is_a("CoroutineScheduler$Worker")
            && thread.object.id_of("this$0") == Ok(Some(scheduler.id()))
    };
    let workers = || {
        jvm.threads
            .all
            .iter()
            .filter(is_its_worker)
            .map(|thread| thread.object)
    };
    let computing = workers().filter(|worker| worker.constant("state") == Ok("CPU_ACQUIRED"));
    let facts = all_busy(
        scheduler,
        scheduler.count("corePoolSize").ok()?,
        computing.map(|it| it.id().into()).collect(),
    );
    let (mut queues, mut next_tasks) = (vec![scheduler.get("globalCpuQueue").ok()?], Vec::new());
    for queue in workers().filter_map(|worker| worker.get("localQueue").ok()) {
        queues.extend(queue.get("buffer").ok());
        next_tasks.extend(
            queue
                .id_of("lastScheduledTask|lastScheduledTask$volatile")
                .ok()
                .flatten(),
        );
    }
    Some(ExecutorView::counted(facts, queues, next_tasks))
}

/// `Dispatchers.IO`, and every `limitedParallelism`.
fn limited_dispatcher<'h>(jvm: &Jvm<'h>, dispatcher: Object<'h>) -> Option<ExecutorView<'h>> {
    let is_it = |local: Object<'h>| {
        local == dispatcher || local.id_of("this$0") == Ok(Some(dispatcher.id()))
    };
    let inside = jvm
        .threads
        .inside(&RUNS_UNDER_A_LIMIT)
        .into_iter()
        .map(|(thread, _)| thread);
    let workers = inside.filter(|thread| {
        jvm.threads
            .locals_in(thread, &RUNS_UNDER_A_LIMIT)
            .into_iter()
            .any(is_it)
    });
    let facts = all_busy(
        dispatcher,
        dispatcher.count("parallelism").ok()?,
        workers.map(|it| it.id().into()).collect(),
    );
    Some(ExecutorView::counted(
        facts,
        vec![dispatcher.get("queue").ok()?],
        Vec::new(),
    ))
}

fn all_busy(dispatcher: Object<'_>, limit: u32, workers: Vec<Address>) -> Executor {
    Executor {
        busy: workers.len() as u32,
        ..facts(dispatcher, limit, workers)
    }
}

/// `runBlocking` ends only when every coroutine under it has.
pub fn add_workforce<'h>(jvm: &Jvm<'h>, executors: &Executors<'h>, workforce: &mut Workforce) {
    if jvm.heap.classes.named(BLOCKING).next().is_none() {
        return;
    }
    for (&task, &executor) in executors.queued_tasks() {
        if let Some((blocking, timed)) = jvm.heap.object(task).and_then(blocking_coroutine_of) {
            let needs = workforce.entry(blocking.id()).or_default();
            needs.queued_in.push(executor);
            needs.timed |= timed;
        }
    }
    for (thread, _) in jvm.threads.inside(&RUNS_A_COROUTINE) {
        let running = jvm
            .threads
            .locals_in(thread, &RUNS_A_COROUTINE)
            .into_iter()
            .filter_map(blocking_coroutine_of);
        for (blocking, _) in running.filter(|(blocking, _)| thread.blocker != Some(blocking.id())) {
            workforce
                .entry(blocking.id())
                .or_default()
                .runners
                .push(thread.id());
        }
    }
}

/// The `runBlocking` that a task is part of, and whether a `withTimeout` lies between the two.
fn blocking_coroutine_of(task: Object<'_>) -> Option<(Object<'_>, bool)> {
    let mut timed = false;
    let mut chain =
        std::iter::successors(Some(task), |&link| caller_or_parent(link)).take(LONGEST_CHAIN);
    let blocking = chain.find(|link| {
        timed |= link.is_a("coroutines.TimeoutCoroutine");
        link.is_a(BLOCKING)
    })?;
    Some((blocking, timed))
}

fn caller_or_parent(link: Object<'_>) -> Option<Object<'_>> {
    let ways = [
        "completion",
        "continuation",
        "delegate",
        "uCont",
        "_parentHandle|_parentHandle$volatile.job",
    ];
    ways.into_iter().find_map(|way| link.get(way).ok())
}
