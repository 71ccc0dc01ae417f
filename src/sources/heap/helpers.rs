//! Who may end a wait that has no owner: a latch, a semaphore, a future with no task, or the end of
//! an executor.
//!
//! A thread or a queued task that has the awaited object at hand may be the one. That is a guess,
//! and proves nothing.

use hashbrown::HashMap;
use rayon::prelude::*;

use crate::heap::{Object, ObjectId};
use crate::jvm::{Executors, JavaThread, Jvm};
use crate::knowledge::{CLASSES, is_lambda, may_be_application};
use crate::model::{Activity, Address, Helpers, Label, LockKind, ResourceKind, Snapshot, Thread};

/// From a local: a field or a captured variable, and the synchronizer inside that.
const STEPS_FROM_A_LOCAL: usize = 2;
/// From a queued task, the executor's own two wrappers come first.
const STEPS_FROM_A_TASK: usize = STEPS_FROM_A_LOCAL + 2;
const FIELDS_LOOKED_AT: usize = 32;
const WRAPPERS_LOOKED_AT: usize = 4;
const TASKS_LOOKED_AT: usize = 20_000;

type Awaited = HashMap<ObjectId, Label>;

pub fn add<'h>(jvm: &Jvm<'h>, executors: &Executors<'h>, snapshot: &mut Snapshot) {
    let awaited = ownerless(snapshot);
    if awaited.is_empty() {
        return;
    }
    let mut found: HashMap<Label, Helpers> = HashMap::new();
    for (label, thread) in threads_at_hand(jvm, snapshot, &awaited) {
        found.entry(label).or_default().threads.push(thread);
    }
    // A task that is queued behind a semaphore's waiters wants a permit too.
    let wants_it_too = |&(label, executor): &(Label, Label)| {
        snapshot.lock_kind(label) == Some(LockKind::Semaphore)
            && snapshot.executors[executor.index()]
                .workers
                .iter()
                .any(|&id| snapshot.thread(id).waits_for(label))
    };
    let mut tasks = tasks_at_hand(jvm, executors, &awaited);
    tasks.par_sort_unstable();
    tasks.dedup();
    for (label, executor) in tasks.into_iter().filter(|pair| !wants_it_too(pair)) {
        found.entry(label).or_default().executors.push(executor);
    }
    for executor in &snapshot.executors {
        if let Some(&label) = ObjectId::new(executor.address.0).and_then(|id| awaited.get(&id)) {
            let busy = executor
                .workers
                .iter()
                .filter(|&&id| snapshot.thread(id).activity != Activity::Idle);
            found.insert(
                label,
                Helpers {
                    threads: busy.copied().collect(),
                    executors: Vec::new(),
                },
            );
        }
    }
    for (label, mut helpers) in found {
        helpers.threads.sort_unstable();
        helpers.threads.dedup();
        helpers.executors.sort_unstable();
        helpers.executors.dedup();
        match label.kind {
            ResourceKind::Lock => snapshot.locks[label.index()].helpers = helpers,
            _ => snapshot.futures[label.index()].helpers = helpers,
        }
    }
}

fn ownerless(snapshot: &Snapshot) -> Awaited {
    let locks = snapshot
        .locks
        .iter()
        .filter(|lock| matches!(lock.kind, LockKind::Latch | LockKind::Semaphore));
    let futures = snapshot
        .futures
        .iter()
        .filter(|future| future.runners.is_empty() && future.queued_in.is_empty());
    let locks = locks.filter_map(|lock| Some((lock.address?, lock.label)));
    let all = locks.chain(futures.map(|future| (future.address, future.label)));
    all.filter_map(|(address, label)| Some((ObjectId::new(address.0)?, label)))
        .collect()
}

fn threads_at_hand<'h>(
    jvm: &Jvm<'h>,
    snapshot: &Snapshot,
    awaited: &Awaited,
) -> Vec<(Label, Address)> {
    let of_thread = |(java, thread)| in_reach_of(jvm, java, thread, awaited);
    jvm.threads
        .all
        .par_iter()
        .zip(&snapshot.threads)
        .flat_map_iter(of_thread)
        .collect()
}

/// The awaited objects that a thread has at hand and does not wait for itself.
fn in_reach_of<'h>(
    jvm: &Jvm<'h>,
    java: &JavaThread<'h>,
    thread: &Thread,
    awaited: &Awaited,
) -> Vec<(Label, Address)> {
    let frames = jvm.threads.frames(java);
    let mut labels = Vec::new();
    for local in jvm
        .threads
        .locals_where(java, |frame| frame.may_be_application)
    {
        reach(
            jvm,
            unwrapped(jvm, local.id()),
            STEPS_FROM_A_LOCAL,
            awaited,
            &mut labels,
        );
    }
    // A rate limiter has its semaphore in a static, and a thread that refills it between naps.
    if thread.activity == Activity::Sleeping
        && frames.last().is_some_and(|outermost| outermost.is_jdk)
    {
        let own = frames.iter().filter(|frame| frame.may_be_application);
        own.for_each(|frame| reach_from_statics(jvm, &frame.class, awaited, &mut labels));
    }
    labels
        .into_iter()
        .filter(|&label| !thread.waits_for(label))
        .map(|label| (label, thread.id))
        .collect()
}

fn tasks_at_hand<'h>(
    jvm: &Jvm<'h>,
    executors: &Executors<'h>,
    awaited: &Awaited,
) -> Vec<(Label, Label)> {
    let mut queued: Vec<(ObjectId, Label)> = executors
        .queued_tasks()
        .iter()
        .map(|(&task, &by)| (task, by))
        .collect();
    queued.par_sort_unstable();
    let of_task = |&(task, executor): &(ObjectId, Label)| {
        let mut labels = Vec::new();
        reach(jvm, task, STEPS_FROM_A_TASK, awaited, &mut labels);
        labels.into_iter().map(move |label| (label, executor))
    };
    let mut found: Vec<_> = queued
        .par_iter()
        .take(TASKS_LOOKED_AT)
        .flat_map_iter(of_task)
        .collect();
    for task in executors
        .scheduled
        .iter()
        .filter(|task| may_be_application(task.work.class_name()))
    {
        let mut labels = Vec::new();
        reach_from_statics(jvm, task.work.class_name(), awaited, &mut labels);
        found.extend(labels.into_iter().map(|label| (label, task.executor)));
    }
    found
}

/// The statics of a class, or of the class that it is nested in.
fn reach_from_statics(jvm: &Jvm<'_>, class: &str, awaited: &Awaited, labels: &mut Vec<Label>) {
    let statics = jvm
        .heap
        .classes
        .named(class.split('$').next().unwrap_or(class))
        .flat_map(|class| &class.statics);
    statics
        .filter_map(|(_, value)| value.reference())
        .for_each(|id| reach(jvm, id, 1, awaited, labels));
}

fn reach(jvm: &Jvm<'_>, id: ObjectId, steps: usize, awaited: &Awaited, labels: &mut Vec<Label>) {
    labels.extend(awaited.get(&id));
    let object = (steps > 0)
        .then(|| jvm.heap.object(id))
        .flatten()
        .filter(|object| leads_on(*object));
    for (_, next) in object
        .into_iter()
        .flat_map(Object::references)
        .take(FIELDS_LOOKED_AT)
    {
        reach(jvm, unwrapped(jvm, next), steps - 1, awaited, labels);
    }
}

/// A lambda that has captured one thing stands for that, as `permits::release` does.
fn unwrapped(jvm: &Jvm<'_>, id: ObjectId) -> ObjectId {
    let captured = |&id: &ObjectId| {
        let mut captures = jvm
            .heap
            .object(id)
            .filter(|object| is_lambda(object.class_name()))?
            .references();
        let (_, first) = captures.next()?;
        captures.next().is_none().then_some(first)
    };
    std::iter::successors(Some(id), captured)
        .take(WRAPPERS_LOOKED_AT)
        .last()
        .unwrap_or(id)
}

/// A waiting thread refers to what it is parked on, and helps nobody by that.
fn leads_on(object: Object<'_>) -> bool {
    !CLASSES
        .threads
        .iter()
        .chain(&CLASSES.loaders)
        .any(|class| object.is_a(class))
}
