//! The things other than pools that a thread can wait for.

use super::{Address, Label, Text};
use crate::knowledge::CLASSES;

/// A lock, monitor, semaphore or latch that has waiters.
#[derive(Clone, Debug, PartialEq)]
pub struct Lock {
    /// How the rest of the export names it.
    pub label: Label,
    /// Which sort.
    pub kind: LockKind,
    /// The synchronizer's address; `None` for a monitor.
    pub address: Option<Address>,
    /// Its class, where known.
    pub class: Option<Text>,
    /// `None` if there is none or it is unknown.
    pub owner: Option<Address>,
    /// The thread that has it has ended, so it will never be free.
    pub owner_has_ended: bool,
    /// For a monitor without a thread dump. It completes no proof.
    pub guessed_owner: Option<Address>,
    /// Where it has no known owner, who may open it.
    pub helpers: Helpers,
    /// Threads that hold the read lock.
    pub readers: Vec<Address>,
    /// Threads that wait for it.
    pub waiters: Vec<Address>,
}

/// Those who have an awaited object at hand. Any one of them may be the one to end the wait.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Helpers {
    pub threads: Vec<Address>,
    /// Executors with a queued task that has it.
    pub executors: Vec<Label>,
}

impl Lock {
    /// With no owner and no waiters yet.
    pub fn new(label: Label, kind: LockKind) -> Self {
        Self {
            label,
            kind,
            address: None,
            class: None,
            owner: None,
            owner_has_ended: false,
            guessed_owner: None,
            helpers: Helpers::default(),
            readers: Vec::new(),
            waiters: Vec::new(),
        }
    }
}

/// The sort of a lock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LockKind {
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

impl LockKind {
    /// For a lock that threads park on, from the class of its synchronizer.
    pub fn of_class(class: &str) -> Option<Self> {
        let locks = &CLASSES.locks;
        let kinds = [
            (locks.reentrant, Self::Reentrant),
            (locks.read_write, Self::ReadWrite),
            (locks.semaphore, Self::Semaphore),
            (locks.latch, Self::Latch),
        ];
        kinds
            .into_iter()
            .find(|(start, _)| class.starts_with(start))
            .map(|(_, kind)| kind)
    }
}

/// A future, a task, or a thread being joined. It needs all that it lists to finish.
#[derive(Clone, Debug, PartialEq)]
pub struct Future {
    /// How the rest of the export names it.
    pub label: Label,
    /// Its address.
    pub address: Address,
    /// Its class.
    pub class: Text,
    /// Threads that are running its tasks.
    pub runners: Vec<Address>,
    /// Where no task of it is known, who may complete it.
    pub helpers: Helpers,
    /// Executors that have its tasks in their queues.
    pub queued_in: Vec<Label>,
    /// Threads that wait for it.
    pub waiters: Vec<Address>,
}

/// A thread pool, a dispatcher of coroutines, or the scheduler of virtual threads.
#[derive(Clone, Debug, PartialEq)]
pub struct Executor {
    /// How the rest of the export names it.
    pub label: Label,
    /// Its address.
    pub address: Address,
    /// Its class.
    pub class: Text,
    /// The most workers that it will ever have. With an unbounded queue that is its core size.
    pub limit: u32,
    /// It starts no more workers until its queue is full.
    pub grows_only_when_full: bool,
    /// It has no queue, and turns a task away when every worker is busy.
    pub rejects_when_busy: bool,
    /// Its threads; for the scheduler, the virtual threads that are mounted.
    pub workers: Vec<Address>,
    /// Workers that have a task; for the scheduler, those that are pinned.
    pub busy: u32,
    /// Tasks in its queue, if that can be read.
    pub queued: Option<u32>,
    /// Tasks that it has finished, where it counts them.
    pub completed: Option<u64>,
    /// It has finished none for this long, as earlier heap dumps show.
    pub unmoved_ms: Option<u64>,
    /// A scheduled task has been due for at least this long.
    pub overdue_ms: Option<u64>,
    /// It is the scheduler of virtual threads.
    pub carries_virtual_threads: bool,
}

impl Executor {
    pub fn is_at_limit(&self) -> bool {
        self.workers.len() >= self.limit.max(1) as usize
    }

    pub fn is_exhausted(&self) -> bool {
        self.busy >= self.limit
    }

    /// Far more is queued than the workers have in hand.
    pub fn is_swamped(&self) -> bool {
        const TASKS_FOR_EACH_WORKER: u32 = 10;
        self.is_exhausted() && self.queued >= Some(self.limit.saturating_mul(TASKS_FOR_EACH_WORKER))
    }

    /// A scheduled task has been due for this long.
    pub fn is_late_by(&self, ms: u64) -> bool {
        self.overdue_ms >= Some(ms)
    }

    /// Work has piled up, and some worker is still at its first task.
    pub fn has_hardly_finished_a_task(&self) -> bool {
        self.is_swamped() && self.completed.is_some_and(|done| done < self.limit.into())
    }

    /// Every worker is busy, and further tasks wait or are turned away.
    pub fn is_short(&self) -> bool {
        self.is_exhausted() && (self.rejects_when_busy || self.queued > Some(0))
    }
}
