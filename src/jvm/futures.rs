//! Which future a thread waits for, and who would complete it.

use std::sync::OnceLock;

use hashbrown::{HashMap, HashSet};

use super::{Executors, JavaThread, Jvm, coroutines, fork_join, guava};
use crate::heap::{Object, ObjectId};
use crate::model::Label;

/// `Thread.join` calls itself once, and then two of `Object.wait`.
const FRAMES_OF_A_JOIN: usize = 4;
const COMPLETABLE: &str = "java.util.concurrent.CompletableFuture";
const ASYNC_TASKS: [&str; 2] = [
    "CompletableFuture$AsyncSupply",
    "CompletableFuture$AsyncRun",
];
const ASYNC_FRAMES: [&str; 2] = [
    "CompletableFuture$AsyncSupply.run",
    "CompletableFuture$AsyncRun.run",
];

/// Work that must all finish before a future can.
#[derive(Default)]
pub struct Needs {
    pub runners: Vec<ObjectId>,
    pub queued_in: Vec<Label>,
    /// `orTimeout` or its like will end the wait.
    pub timed: bool,
    /// Its waiters park with a limit that is never reached.
    pub parks_for_ever: bool,
}

/// Those who work on each future, for the kinds of future that do not record that themselves.
pub(super) type Workforce = HashMap<ObjectId, Needs>;

pub struct Completers<'j, 'h> {
    jvm: &'j Jvm<'h>,
    executors: &'j Executors<'h>,
    running: OnceLock<HashMap<ObjectId, ObjectId>>,
    workforce: OnceLock<Workforce>,
}

impl<'j, 'h> Completers<'j, 'h> {
    pub fn new(jvm: &'j Jvm<'h>, executors: &'j Executors<'h>) -> Self {
        Self {
            jvm,
            executors,
            running: OnceLock::new(),
            workforce: OnceLock::new(),
        }
    }

    /// The unfinished future that a waiting thread waits for, or the thread that it joins.
    pub fn awaited_by(
        &self,
        thread: &JavaThread<'h>,
        blocker: Option<Object<'h>>,
    ) -> Option<Object<'h>> {
        let threads = &self.jvm.threads;
        match blocker {
            Some(task) if task.is_a("java.util.concurrent.FutureTask") => {
                (task.int("state") == Ok(0)).then_some(task)
            }
            // A signaller does not know its future, but the frame that parks on it does.
            Some(signaller) if signaller.is_a("CompletableFuture$Signaller") => {
                let locals = threads.locals_in(
                    thread,
                    &["CompletableFuture.waitingGet", "CompletableFuture.timedGet"],
                );
                locals
                    .into_iter()
                    .find(|local| local.is_a(COMPLETABLE) && local.id_of("result") == Ok(None))
            }
            Some(future) if guava::is_pending(future) || future.is_a(coroutines::BLOCKING) => {
                Some(future)
            }
            None if threads
                .frames(thread)
                .iter()
                .take(FRAMES_OF_A_JOIN)
                .any(|frame| frame.is("java.lang.Thread.join")) =>
            {
                let locals = threads.locals_in(thread, &["java.lang.Thread.join"]);
                locals
                    .into_iter()
                    .find(|local| local.id() != thread.id() && threads.get(local.id()).is_some())
            }
            _ => fork_join::task_awaited_by(self.jvm, thread),
        }
    }

    pub fn executor_awaited_by(&self, thread: &JavaThread<'h>) -> Option<Object<'h>> {
        let locals = self
            .jvm
            .threads
            .locals_in(thread, &["ThreadPoolExecutor.awaitTermination"]);
        locals
            .into_iter()
            .find(|local| local.is_a("ThreadPoolExecutor"))
    }

    /// What cannot be traced is left out, and so counts as able to finish.
    pub fn needs(&self, future: Object<'h>) -> Needs {
        let mut needs = Needs::default();
        if future.is_a(COMPLETABLE) {
            self.trace_stages(future, &mut needs);
        } else if future.is_a("java.lang.Thread") {
            needs.runners.push(future.id());
        } else if let Some(runner) = future.runner() {
            needs
                .runners
                .extend(self.jvm.threads.get(runner).map(JavaThread::id));
        } else if future.is_a("java.util.concurrent.FutureTask") {
            needs.queued_in.extend(self.queue_of(future));
        } else {
            guava::with_its_inputs(future).for_each(|part| self.add_workers_on(part, &mut needs));
            needs.parks_for_ever = future.is_a(coroutines::BLOCKING);
        }
        needs.runners.sort_unstable();
        needs.runners.dedup();
        needs.queued_in.sort_unstable();
        needs.queued_in.dedup();
        needs
    }

    fn add_workers_on(&self, future: Object<'h>, needs: &mut Needs) {
        let workforce = self.workforce.get_or_init(|| {
            let mut workforce = Workforce::new();
            fork_join::add_workforce(self.jvm, &mut workforce);
            guava::add_workforce(self.jvm, &mut workforce);
            coroutines::add_workforce(self.jvm, self.executors, &mut workforce);
            workforce
        });
        needs.queued_in.extend(self.queue_of(future));
        if let Some(known) = workforce.get(&future.id()) {
            needs.runners.extend(&known.runners);
            needs.queued_in.extend(&known.queued_in);
            needs.timed |= known.timed;
        }
    }

    /// `ExecutorCompletionService` queues a wrapper around the task that it hands out.
    fn queue_of(&self, task: Object<'h>) -> Option<Label> {
        let queued = self.executors.queued_tasks();
        let wrappers = || {
            self.jvm
                .pointing_at("ExecutorCompletionService$QueueingFuture", "task", task)
        };
        queued
            .get(&task.id())
            .or_else(|| {
                wrappers()
                    .iter()
                    .find_map(|wrapper| queued.get(&wrapper.id()))
            })
            .copied()
    }

    fn trace_stages(&self, future: Object<'h>, needs: &mut Needs) {
        let (mut pending, mut seen) = (vec![future], HashSet::new());
        while let Some(stage) = pending.pop() {
            if stage.id_of("result") != Ok(None) || !seen.insert(stage.id()) {
                continue;
            }
            let mut dependents = stage.chain("stack", "next").map_while(Result::ok);
            needs.timed |= dependents.any(|dependent| {
                dependent
                    .get("fn")
                    .is_ok_and(|action| action.is_a("CompletableFuture$Canceller"))
            });
            needs.runners.extend(self.running().get(&stage.id()));
            for task in ASYNC_TASKS
                .into_iter()
                .flat_map(|class| self.jvm.pointing_at(class, "dep", stage))
            {
                needs.queued_in.extend(self.queue_of(task));
            }
            // A stage made by `applyToEither` and its like needs only one of its sources.
            let completions = self
                .jvm
                .pointing_at("CompletableFuture$UniCompletion", "dep", stage);
            for completion in completions
                .into_iter()
                .filter(|completion| !completion.class_name().contains("$Or"))
            {
                needs.queued_in.extend(self.queue_of(completion));
                pending.extend(
                    ["src", "snd"]
                        .into_iter()
                        .filter_map(|source| completion.get(source).ok()),
                );
            }
        }
    }

    /// A task clears its `dep` when it starts, and from then on the future is only a
    /// local of its frame.
    fn running(&self) -> &HashMap<ObjectId, ObjectId> {
        self.running.get_or_init(|| {
            let threads = &self.jvm.threads;
            let mut running = HashMap::new();
            for (thread, _) in threads.inside(&ASYNC_FRAMES) {
                let futures = threads
                    .locals_in(thread, &ASYNC_FRAMES)
                    .into_iter()
                    .filter(|local| local.is_a(COMPLETABLE));
                running.extend(futures.map(|future| (future.id(), thread.id())));
            }
            running
        })
    }
}

impl Object<'_> {
    /// If this is a `FutureTask` that is running, its thread.
    pub fn runner(self) -> Option<ObjectId> {
        self.id_of("runner").ok()?
    }

    /// A `ForkJoinTask` that has ended.
    pub fn is_finished_task(self) -> bool {
        self.int("status").is_ok_and(|status| status < 0)
    }
}
