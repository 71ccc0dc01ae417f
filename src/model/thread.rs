//! A thread, and what it is doing.

use super::{Address, Age, Fingerprint, Frame, Label, STILL_MS, Text};

/// A live thread.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Thread {
    /// The address of its `Thread` object. With no heap dump, its position in the thread dump.
    pub id: Address,
    /// Its name. A virtual thread that has none is `virtual-` and its number.
    pub name: Text,
    /// Of its whole name. A saved export has none.
    pub fingerprint: Option<Fingerprint>,
    /// The time since it was started, where a thread dump gives that.
    pub age: Age,
    /// `Thread.getId()`, the number after `#` in a thread dump.
    pub number: Option<i64>,
    /// The JVM's own structure for it, `tid=` in a thread dump.
    pub native: Option<Address>,
    /// It is a virtual thread.
    pub is_virtual: bool,
    /// As the JVM has it.
    pub state: State,
    /// As its stack shows.
    pub activity: Activity,
    /// The socket that it is blocked on.
    pub socket: Option<Socket>,
    /// The pool, lock or future that it is queued for.
    pub wait: Option<Wait>,
    /// Its wait is timed only because scheduled work, or a caller with a time limit, has its task
    /// and can cancel it.
    pub will_be_cancelled: bool,
    /// A position in `stacks`; `None` where the dump omits it.
    pub stack: Option<u32>,
    /// The method that an interceptor is about to call or has called. An `@Async`
    /// call has no frame for it.
    pub intercepted: Option<Box<Frame>>,
    /// Its stack was the same in the earlier dump.
    pub unmoved: bool,
    /// It has not run at all for this long, as a series of thread dumps shows.
    pub still_ms: Option<u64>,
    /// It has run since the thread dump before.
    pub has_run: bool,
    /// The time since its request arrived, where the server notes that.
    pub request_age: Age,
}

/// `Thread.State`, for a live thread.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum State {
    /// Running, or in native code such as a socket read.
    Runnable,
    /// Entering a monitor.
    Blocked,
    /// Parked or in `Object.wait`, with no limit.
    Waiting,
    /// The same with a limit, or asleep.
    TimedWaiting,
    /// The dump does not say.
    #[default]
    Unknown,
}

/// What a thread is doing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Activity {
    /// Running.
    #[default]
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

/// The socket that a thread is blocked on.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Socket {
    /// `host:port`.
    pub peer: Option<Text>,
    /// 0 for none; `None` if unknown.
    pub timeout_ms: Option<u32>,
}

/// A thread's place in a queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Wait {
    /// What it waits for.
    pub on: Label,
    /// A time-out will end the wait.
    pub timed: bool,
}

impl Thread {
    /// The call that it waits in has no limit.
    pub fn waits_without_limit(&self) -> bool {
        self.wait
            .is_some_and(|wait| !wait.timed || self.will_be_cancelled)
    }

    pub fn is_in_a_socket_call(&self) -> bool {
        matches!(
            self.activity,
            Activity::Reading | Activity::Writing | Activity::Connecting | Activity::Resolving
        )
    }

    /// It waits for something outside the JVM.
    pub fn is_blocked_on_io(&self) -> bool {
        self.is_in_a_socket_call()
            || matches!(self.activity, Activity::Logging | Activity::AwaitingProcess)
    }

    /// Only another thread can make it run again.
    pub fn is_parked_for_good(&self) -> bool {
        self.activity == Activity::Waiting
            && self.state != State::TimedWaiting
            && !self.will_be_cancelled
    }

    /// A series shows that it has not run for more than a moment.
    pub fn stands_still(&self) -> bool {
        self.still_ms >= Some(STILL_MS)
    }

    /// For a thread that runs, to have used the processor is not enough.
    pub fn has_got_on(&self) -> bool {
        (self.has_run && !self.unmoved) || self.request_age.is_under(STILL_MS)
    }

    /// It sleeps between two looks at what it waits for.
    pub fn polls(&self) -> bool {
        self.activity == Activity::Sleeping && self.wait.is_some()
    }

    pub fn waits_for(&self, resource: Label) -> bool {
        self.wait.is_some_and(|wait| wait.on == resource)
    }

    pub fn waits_for_a_pool(&self) -> bool {
        self.wait.is_some_and(|wait| wait.on.is_pool())
    }
}
