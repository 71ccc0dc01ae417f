//! Threads, and the things other than pools that they wait for.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::strings::{Address, Endpoint, Label, Name, Symbol};
use crate::export::mirror::{Mirror, mirrored};
use crate::model::{self, Age};

/// A live thread.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Thread {
    /// The address of its `Thread` object. With no heap dump, its position in the thread dump.
    pub id: Address,
    /// The plain part of its name, and if that is not all of it, its number. A virtual thread that
    /// has none is `virtual-` and its number.
    pub name: Name,
    /// `Thread.getId()`, the number after `#` in a thread dump.
    pub number: Option<i64>,
    /// The JVM's own structure for it, `tid=` in a thread dump.
    pub native: Option<Address>,
    /// It was started at most this long ago, where a thread dump says so.
    #[serde(default)]
    pub age_at_most_ms: Option<u64>,
    /// It is a virtual thread.
    #[serde(rename = "virtual")]
    pub is_virtual: bool,
    /// As the JVM has it.
    pub state: State,
    /// As its stack shows.
    pub activity: Activity,
    /// The socket that it is blocked on.
    pub socket: Option<Socket>,
    /// The pool, lock or future that it is queued for.
    pub wait: Option<Wait>,
    /// Its wait is timed only because scheduled work, or a caller with a time limit, can cancel it.
    pub will_be_cancelled: bool,
    /// A position in `stacks`; null where the dump omits it.
    pub stack: Option<u32>,
    /// For an `@Async` call, the method that is intercepted, which may have no frame yet.
    #[serde(default)]
    pub intercepted: Option<Frame>,
    /// Its stack was the same in the earlier dump.
    pub unmoved: bool,
    /// It has not run at all for this long, as a series of thread dumps shows.
    #[serde(default)]
    pub still_ms: Option<u64>,
    /// It has run since the thread dump before.
    #[serde(default)]
    pub has_run: bool,
    /// Its request arrived at least this long ago, where the server notes that.
    #[serde(default)]
    pub request_age_ms: Option<u64>,
    /// The upper bound on the same time.
    #[serde(default)]
    pub request_age_at_most_ms: Option<u64>,
}

impl Mirror for Thread {
    type Model = model::Thread;

    fn of(thread: &model::Thread) -> Self {
        Self {
            id: Mirror::of(&thread.id),
            name: Mirror::of(&thread.name),
            number: Mirror::of(&thread.number),
            native: Mirror::of(&thread.native),
            age_at_most_ms: thread.age.at_most_ms,
            is_virtual: Mirror::of(&thread.is_virtual),
            state: Mirror::of(&thread.state),
            activity: Mirror::of(&thread.activity),
            socket: Mirror::of(&thread.socket),
            wait: Mirror::of(&thread.wait),
            will_be_cancelled: Mirror::of(&thread.will_be_cancelled),
            stack: Mirror::of(&thread.stack),
            intercepted: thread.intercepted.as_deref().map(Frame::of),
            unmoved: Mirror::of(&thread.unmoved),
            still_ms: thread.still_ms,
            has_run: thread.has_run,
            request_age_ms: thread.request_age.at_least_ms,
            request_age_at_most_ms: thread.request_age.at_most_ms,
        }
    }

    fn into_model(self) -> model::Thread {
        model::Thread {
            id: self.id.into_model(),
            name: self.name.into_model(),
            number: self.number.into_model(),
            native: self.native.into_model(),
            is_virtual: self.is_virtual.into_model(),
            state: self.state.into_model(),
            activity: self.activity.into_model(),
            socket: self.socket.into_model(),
            wait: self.wait.into_model(),
            will_be_cancelled: self.will_be_cancelled.into_model(),
            stack: self.stack.into_model(),
            intercepted: self.intercepted.into_model().map(Box::new),
            unmoved: self.unmoved.into_model(),
            age: Age {
                at_least_ms: None,
                at_most_ms: self.age_at_most_ms,
            },
            still_ms: self.still_ms,
            has_run: self.has_run,
            request_age: Age {
                at_least_ms: self.request_age_ms,
                at_most_ms: self.request_age_at_most_ms,
            },
            fingerprint: None,
        }
    }
}

mirrored! {
    /// `Thread.State`, for a live thread.
    enum State for model::State {
        /// Running, or in native code such as a socket read.
        Runnable,
        /// Entering a monitor.
        Blocked,
        /// Parked or in `Object.wait`, with no limit.
        Waiting,
        /// The same with a limit, or asleep.
        TimedWaiting,
        /// The dump does not say.
        Unknown,
    }
}

mirrored! {
    /// What a thread is doing.
    enum Activity for model::Activity {
        /// Running.
        Working,
        /// An executor's worker between tasks.
        Idle,
        /// In `Thread.sleep`.
        Sleeping,
        /// In a socket read.
        Reading,
        /// In a socket write.
        Writing,
        /// Opening a socket.
        Connecting,
        /// Looking a host's name up.
        Resolving,
        /// Writing a log or the console.
        Logging,
        /// Waiting for a child process, or for its output.
        AwaitingProcess,
        /// In a read that is meant to last: a subscription or a blocking pop.
        Listening,
        /// Parked, blocked or in `Object.wait`.
        Waiting,
    }
}

mirrored! {
    /// The socket that a thread is blocked on.
    struct Socket for model::Socket {
        /// `host:port`.
        peer: Option<Endpoint>,
        /// 0 for none; null if unknown.
        timeout_ms: Option<u32>,
    }
}

mirrored! {
    /// A thread's place in a queue.
    struct Wait for model::Wait {
        /// What it waits for.
        on: Label,
        /// A time-out will end the wait.
        timed: bool,
    }
}

/// One call on a thread's stack.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Frame {
    /// With dots.
    pub class: Symbol,
    /// `?` where the dump does not say.
    pub method: Symbol,
    /// The source file.
    pub file: Option<Symbol>,
    /// The line in it.
    pub line: Option<u32>,
}

impl Mirror for Frame {
    type Model = model::Frame;

    fn of(frame: &model::Frame) -> Self {
        let (class, method) = (Mirror::of(&frame.class), Mirror::of(&frame.method));
        Self {
            class,
            method,
            file: Mirror::of(&frame.file),
            line: frame.line,
        }
    }

    fn into_model(self) -> model::Frame {
        model::Frame::new(
            self.class.into_model(),
            self.method.into_model(),
            self.file.into_model(),
            self.line,
        )
    }
}

mirrored! {
    /// A lock, monitor, semaphore or latch that has waiters.
    struct Lock for model::Lock {
        /// How the rest of the export names it.
        label: Label,
        /// Which sort.
        kind: LockKind,
        /// The synchronizer's address; null for a monitor.
        address: Option<Address>,
        /// Its class, where known.
        class: Option<Symbol>,
        /// Null if there is none or it is unknown.
        owner: Option<Address>,
        /// The thread that has it has ended, so it will never be free.
        #[serde(default)]
        owner_has_ended: bool,
        /// For a monitor without a thread dump. It completes no proof.
        guessed_owner: Option<Address>,
        /// Where it has no known owner, who may open it.
        #[serde(default)]
        helpers: Helpers,
        /// Threads that hold the read lock.
        readers: Vec<Address>,
        /// Threads that wait for it.
        waiters: Vec<Address>,
    }
}

mirrored! {
    /// Those who have an awaited object at hand. Any one of them may be the one to end the wait.
    #[derive(Default)]
    struct Helpers for model::Helpers {
        /// Threads that have it in a frame.
        threads: Vec<Address>,
        /// Executors with a queued task that has it.
        executors: Vec<Label>,
    }
}

mirrored! {
    /// The sort of a lock.
    enum LockKind for model::LockKind {
        /// `ReentrantLock`.
        Reentrant,
        /// `ReentrantReadWriteLock`.
        ReadWrite,
        /// `synchronized`.
        Monitor,
        /// A class that is being initialised. Its owner is the thread that does so.
        ClassInit,
        /// `Semaphore`, which has no owner.
        Semaphore,
        /// `CountDownLatch`, which has no owner.
        Latch,
    }
}

mirrored! {
    /// A future, a task, or a thread being joined. It needs all that it lists to finish.
    struct Future for model::Future {
        /// How the rest of the export names it.
        label: Label,
        /// Its address.
        address: Address,
        /// Its class.
        class: Symbol,
        /// Threads that are running its tasks.
        runners: Vec<Address>,
        /// Where no task of it is known, who may complete it.
        #[serde(default)]
        helpers: Helpers,
        /// Executors that have its tasks in their queues.
        queued_in: Vec<Label>,
        /// Threads that wait for it.
        waiters: Vec<Address>,
    }
}

mirrored! {
    /// A thread pool, a dispatcher of coroutines, or the scheduler of virtual threads.
    struct Executor for model::Executor {
        /// How the rest of the export names it.
        label: Label,
        /// Its address.
        address: Address,
        /// Its class.
        class: Symbol,
        /// The most workers that it will ever have. With an unbounded queue that is its core size.
        limit: u32,
        /// It starts no more workers until its queue is full.
        grows_only_when_full: bool,
        /// It has no queue, and turns a task away when every worker is busy.
        #[serde(default)]
        rejects_when_busy: bool,
        /// Its threads; for the scheduler, the virtual threads that are mounted.
        workers: Vec<Address>,
        /// Workers that have a task; for the scheduler, those that are pinned.
        busy: u32,
        /// Tasks in its queue, if that can be read.
        queued: Option<u32>,
        /// Tasks that it has finished, where it counts them.
        #[serde(default)]
        completed: Option<u64>,
        /// It has finished none for this long, as earlier heap dumps show.
        #[serde(default)]
        unmoved_ms: Option<u64>,
        /// A scheduled task has been due for at least this long.
        #[serde(default)]
        overdue_ms: Option<u64>,
        /// It is the scheduler of virtual threads.
        carries_virtual_threads: bool,
    }
}
