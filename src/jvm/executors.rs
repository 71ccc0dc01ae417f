//! Every executor. `ThreadPoolExecutor`, Tomcat's copy of it and the scheduler of virtual threads
//! are read here.

use std::sync::OnceLock;

use hashbrown::HashMap;

use super::{Jvm, Stamp, coroutines, fork_join, timers};
use crate::heap::{Object, ObjectId, Read};
use crate::model::{Address, Executor, Label, ResourceKind, State};

/// A queue, its current segment, that one's atomic array, and the array itself.
const LAYERS_OF_A_QUEUE: usize = 3;

/// A task that a `ScheduledThreadPoolExecutor` will run later.
pub struct Scheduled<'h> {
    /// Its `Runnable` or `Callable`.
    pub work: Object<'h>,
    pub executor: Label,
    /// When it is due, by `System.nanoTime()`.
    pub due_ns: i64,
    /// 0 if it runs once.
    pub period_ns: i64,
    /// A worker of its executor is free, so that it is not late for want of one.
    pub has_a_free_worker: bool,
}

pub struct ExecutorView<'h> {
    pub facts: Executor,
    /// When the first of its scheduled tasks is due, if no worker is free to run it.
    pub first_due: Option<Stamp>,
    queues: Vec<Object<'h>>,
    /// Tasks that wait in a field, outside any queue.
    next_tasks: Vec<ObjectId>,
}

pub struct Executors<'h> {
    pub all: Vec<ExecutorView<'h>>,
    pub scheduled: Vec<Scheduled<'h>>,
    queued: OnceLock<HashMap<ObjectId, Label>>,
}

impl<'h> Executors<'h> {
    /// One that cannot be read is left out, so that waits on it count as able to end.
    pub fn read(jvm: &Jvm<'h>) -> Self {
        let pools = jvm
            .heap
            .instances(&["ThreadPoolExecutor"])
            .into_iter()
            .filter_map(|executor| thread_pool(jvm, executor).ok());
        let others = scheduler(jvm)
            .into_iter()
            .chain(fork_join::pools(jvm))
            .chain(coroutines::dispatchers(jvm));
        let mut all: Vec<_> = pools
            .chain(others)
            .chain(timers::busy(jvm))
            .filter(|view| !view.facts.workers.is_empty())
            .collect();
        let mut scheduled = Vec::new();
        for (index, view) in all.iter_mut().enumerate() {
            view.facts.label = Label::new(ResourceKind::Executor, index);
            let tasks = scheduled_tasks(view);
            let held_up = tasks.iter().filter(|task| !task.has_a_free_worker);
            view.first_due = held_up
                .filter_map(|task| Stamp::nanos(task.due_ns))
                .chain(next_runs_of_running_tasks(jvm, &view.facts))
                .chain(view.first_due)
                .min();
            scheduled.extend(tasks);
        }
        Self {
            all,
            scheduled,
            queued: OnceLock::new(),
        }
    }

    /// Each queued task, with the executor that has it.
    pub fn queued_tasks(&self) -> &HashMap<ObjectId, Label> {
        self.queued.get_or_init(|| {
            self.all
                .iter()
                .flat_map(|view| view.tasks().map(|task| (task, view.facts.label)))
                .collect()
        })
    }
}

impl<'h> ExecutorView<'h> {
    /// For one whose queues keep no count.
    pub(super) fn counted(
        facts: Executor,
        queues: Vec<Object<'h>>,
        next_tasks: Vec<ObjectId>,
    ) -> Self {
        let mut view = Self {
            facts,
            first_due: None,
            queues,
            next_tasks,
        };
        view.facts.queued = Some(view.tasks().count() as u32);
        view
    }

    pub(super) fn of_a_timer(facts: Executor, first_due: Option<Stamp>) -> Self {
        Self {
            facts,
            first_due,
            queues: Vec::new(),
            next_tasks: Vec::new(),
        }
    }

    fn tasks(&self) -> impl Iterator<Item = ObjectId> {
        self.queues
            .iter()
            .flat_map(|&queue| contents(queue, LAYERS_OF_A_QUEUE))
            .chain(self.next_tasks.iter().copied())
    }
}

/// Whatever a queue's fields lead to is queued there, whichever class it has.
fn contents(queue: Object<'_>, layers: usize) -> Vec<ObjectId> {
    let is_no_part = [
        "java.lang.Thread",
        "ThreadPoolExecutor",
        "java.lang.ClassLoader",
    ]
    .iter()
    .any(|class| queue.is_a(class));
    if queue.is_array() {
        queue.slots().flatten().collect()
    } else if queue.is_a("java.util.AbstractCollection")
        && let Ok(elements) = queue.element_ids(usize::MAX)
    {
        elements
    } else if layers == 0
        || is_no_part
        || queue
            .class_name()
            .starts_with("java.util.concurrent.locks.")
    {
        Vec::new()
    } else {
        let parts = queue
            .references()
            .filter_map(|(_, id)| queue.heap.object(id));
        parts.flat_map(|part| contents(part, layers - 1)).collect()
    }
}

fn scheduled_tasks<'h>(view: &ExecutorView<'h>) -> Vec<Scheduled<'h>> {
    let queue = view
        .queues
        .first()
        .filter(|queue| queue.is_a("ScheduledThreadPoolExecutor$DelayedWorkQueue"));
    let read = |task: Object<'h>| {
        let callable = task.get("callable").ok()?;
        Some(Scheduled {
            work: callable.get("task").unwrap_or(callable),
            executor: view.facts.label,
            due_ns: task.int("time").ok()?,
            period_ns: task.int("period").ok()?.saturating_abs(),
            has_a_free_worker: (view.facts.busy as usize) < view.facts.workers.len(),
        })
    };
    queue
        .and_then(|queue| queue.elements().ok())
        .unwrap_or_default()
        .into_iter()
        .filter_map(read)
        .collect()
}

/// A periodic task is out of the queue while it runs, and its next run waits for that.
fn next_runs_of_running_tasks(jvm: &Jvm<'_>, executor: &Executor) -> Vec<Stamp> {
    const TASK: &str = "ScheduledThreadPoolExecutor$ScheduledFutureTask";
    if !executor.is_exhausted() {
        return Vec::new();
    }
    let next_run = |task: Object<'_>| {
        let period_ns = task.int("period").ok().filter(|&period| period != 0)?;
        Stamp::nanos(
            task.int("time")
                .ok()?
                .saturating_add(period_ns.saturating_abs()),
        )
    };
    executor
        .workers
        .iter()
        .filter_map(|&id| jvm.threads.get(ObjectId::new(id.0)?))
        .flat_map(|worker| jvm.threads.locals_in(worker, &["FutureTask.runAndReset"]))
        .filter(|local| local.is_a(TASK))
        .filter_map(next_run)
        .collect()
}

fn thread_pool<'h>(jvm: &Jvm<'h>, executor: Object<'h>) -> Read<ExecutorView<'h>> {
    let (mut workers, mut busy) = (Vec::new(), 0);
    let mut completed = executor.int("completedTaskCount").ok();
    for worker in executor.get("workers")?.elements()? {
        if let Some(thread) = worker.id_of("thread")?.and_then(|id| jvm.threads.get(id)) {
            workers.push(thread.id().into());
            busy += u32::from(worker.int("state")? == 1);
            completed = completed
                .zip(worker.int("completedTasks").ok())
                .map(|(sum, own)| sum.saturating_add(own));
        }
    }
    workers.sort_unstable();
    let queue = executor.get("workQueue")?;
    // It grows past its core size only when the queue refuses a task. A subclass, such as Tomcat's,
    // may always refuse.
    let never_refuses = match queue.class_name().strip_prefix("java.util.concurrent.") {
        Some("LinkedBlockingQueue" | "LinkedBlockingDeque") => {
            queue.int("capacity")? == i64::from(i32::MAX)
        }
        Some(
            "ScheduledThreadPoolExecutor$DelayedWorkQueue"
            | "PriorityBlockingQueue"
            | "LinkedTransferQueue",
        ) => true,
        _ => false,
    };
    let limit = executor.count(if never_refuses {
        "corePoolSize"
    } else {
        "maximumPoolSize"
    })?;
    let hands_off = queue.is_a("java.util.concurrent.SynchronousQueue");
    let is_bounded =
        queue.class_name().starts_with("java.util.concurrent.") && !hands_off && !never_refuses;
    let grows_only_when_full =
        is_bounded && workers.len() >= executor.count("corePoolSize")? as usize;
    let queued = if hands_off {
        Some(0)
    } else {
        Some(
            queue
                .size()
                .unwrap_or_else(|_| contents(queue, LAYERS_OF_A_QUEUE).len() as u32),
        )
    };
    Ok(ExecutorView {
        facts: Executor {
            busy,
            queued,
            completed: completed.and_then(|count| count.try_into().ok()),
            grows_only_when_full,
            rejects_when_busy: hands_off,
            ..facts(executor, limit, workers)
        },
        first_due: None,
        queues: if hands_off { Vec::new() } else { vec![queue] },
        next_tasks: Vec::new(),
    })
}

fn scheduler<'h>(jvm: &Jvm<'h>) -> Option<ExecutorView<'h>> {
    let scheduler = jvm.static_object("java.lang.VirtualThread", "DEFAULT_SCHEDULER")?;
    let threads = || jvm.threads.all.iter().filter(|thread| thread.is_virtual);
    let mounted = || threads().filter(|thread| thread.carrier().is_some());
    let facts = Executor {
        busy: mounted().filter(|thread| thread.pinned).count() as u32,
        queued: Some(
            threads()
                .filter(|thread| thread.state == State::Runnable && thread.carrier().is_none())
                .count() as u32,
        ),
        carries_virtual_threads: true,
        ..facts(
            scheduler,
            scheduler.count("parallelism").ok()?,
            mounted().map(|thread| thread.id().into()).collect(),
        )
    };
    Some(ExecutorView {
        facts,
        first_due: None,
        queues: Vec::new(),
        next_tasks: Vec::new(),
    })
}

pub(super) fn facts(executor: Object<'_>, limit: u32, workers: Vec<Address>) -> Executor {
    Executor {
        label: Label::default(),
        address: executor.id().into(),
        class: executor.class_text(),
        limit: limit.max(workers.len() as u32),
        workers,
        grows_only_when_full: false,
        rejects_when_busy: false,
        busy: 0,
        queued: None,
        completed: None,
        unmoved_ms: None,
        overdue_ms: None,
        carries_virtual_threads: false,
    }
}
