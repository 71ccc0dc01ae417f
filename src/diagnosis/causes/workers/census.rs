//! What holds each thread up, if anything does.

use hashbrown::{HashMap, HashSet};
use rayon::prelude::*;

use crate::diagnosis::case::Case;
use crate::knowledge::FRAMES;
use crate::model::stack::{self, Awaited, Duty};
use crate::model::{Activity, Address, Frame, Gap, LockKind, ResourceKind, Sign, State, Thread};

/// What holds a thread up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Obstacle {
    /// A pool that has not been read.
    Pool,
    /// A future, a latch or another thread.
    Result,
    Permit,
    /// A lock whose owner is unknown.
    Lock,
    /// The answer to a query or a call, or anything else outside the JVM that it has asked for.
    Answer,
    /// A read that may be an idle connection's.
    Input,
    /// A call to the file system, or any other native method in which it stands still.
    Native,
    /// A queue, a condition or a monitor, as a consumer with nothing to do waits on.
    Work,
    Sleep,
    /// It has gone back to its executor, and still has a lock.
    Forgotten,
    /// A whole team is held up, at several places.
    Several,
    /// It runs, and counts only as the owner of a lock.
    Nothing,
}

impl Obstacle {
    pub fn is_a_wait(self) -> bool {
        !matches!(self, Self::Sleep | Self::Nothing)
    }
}

/// What a stack says, worked out once for all the threads that have it.
#[derive(Clone, Copy)]
pub struct Reading<'a> {
    pub duty: Duty,
    awaited: Awaited,
    pub pool: Option<(&'a Frame, bool)>,
    polls_a_pool: bool,
    awaits_an_answer: bool,
    is_a_connector: bool,
    pub place: Option<&'a Frame>,
}

pub struct Census<'c, 'a> {
    pub case: &'c Case<'a>,
    readings: Vec<Reading<'a>>,
    pub executor_of: HashMap<Address, usize>,
    /// Those who have a lock that the application waits for.
    owners: HashSet<Address>,
    pub somebody_computes: bool,
    pub a_helper_works: bool,
}

impl<'c, 'a> Census<'c, 'a> {
    pub fn new(case: &'c Case<'a>) -> Self {
        let executors = case
            .snapshot
            .executors
            .iter()
            .enumerate()
            .filter(|(_, it)| !it.carries_virtual_threads);
        let readings: Vec<Reading<'a>> = case
            .snapshot
            .stacks
            .par_iter()
            .map(|frames| Reading::of(frames))
            .collect();
        let wants_it_for_work = |&id: &Address| {
            let waiter = case.snapshot.thread(id);
            waiter.is_parked_for_good()
                && waiter
                    .stack
                    .is_some_and(|it| readings[it as usize].awaited == Awaited::Lock)
        };
        let wanted = case
            .snapshot
            .locks
            .iter()
            .filter(|lock| lock.waiters.iter().any(wants_it_for_work));
        let is_parked = |id: &Address| case.snapshot.thread(*id).state != State::Runnable;
        let threads = || {
            case.snapshot
                .threads
                .iter()
                .map(|it| (it, case.snapshot.stack(it)))
        };
        Self {
            case,
            a_helper_works: threads().any(|(thread, frames)| is_a_helper_at_work(thread, frames)),
            somebody_computes: threads().any(|(thread, frames)| computes(thread, frames)),
            owners: wanted
                .flat_map(|lock| lock.owner.iter().chain(&lock.readers))
                .copied()
                .filter(is_parked)
                .collect(),
            readings,
            executor_of: executors
                .flat_map(|(at, it)| it.workers.iter().map(move |&id| (id, at)))
                .collect(),
        }
    }

    pub fn reading(&self, thread: &Thread) -> Reading<'a> {
        thread
            .stack
            .map_or_else(|| Reading::of(&[]), |stack| self.readings[stack as usize])
    }

    /// Jetty runs its acceptors and selectors on the same threads as its requests.
    pub fn serves_connections(&self, thread: &Thread) -> bool {
        let reading = self.reading(thread);
        reading.duty == Duty::Job && reading.is_a_connector
    }

    /// Servers have queues of their own, which the list of idle frames need not know.
    pub fn is_idle(&self, thread: &Thread) -> bool {
        let reading = self.reading(thread);
        let awaits_work = thread.activity == Activity::Waiting
            && thread.wait.is_none()
            && reading.awaited == Awaited::Work;
        let is_in_a_library = reading.place.is_none_or(|frame| !frame.may_be_application);
        let is_in_an_unlisted_queue =
            awaits_work && is_in_a_library && reading.duty != Duty::Request;
        thread.activity == Activity::Idle || is_in_an_unlisted_queue
    }

    /// `None` for a thread that is idle, or whose wait is for another cause to explain.
    pub fn obstacle(&self, thread: &Thread) -> Option<Obstacle> {
        let reading = self.reading(thread);
        if thread.activity == Activity::Idle && self.owners.contains(&thread.id) {
            return Some(Obstacle::Forgotten);
        }
        reading
            .place
            .filter(|_| !self.case.has_a_long_loan(thread.id))?;
        Some(match thread.activity {
            Activity::Idle | Activity::Listening => return None,
            Activity::Working => {
                stack::blocking_native_call(thread, self.case.snapshot.stack(thread))
                    .map_or(Obstacle::Nothing, |_| Obstacle::Native)
            }
            Activity::Sleeping if reading.polls_a_pool && !thread.waits_for_a_pool() => {
                Obstacle::Pool
            }
            Activity::Sleeping => Obstacle::Sleep,
            Activity::Reading if !reading.awaits_an_answer => Obstacle::Input,
            Activity::AwaitingProcess => Obstacle::Input,
            Activity::Waiting => return self.obstacle_of_a_waiter(thread, reading),
            _ => Obstacle::Answer,
        })
    }

    fn obstacle_of_a_waiter(&self, thread: &Thread, reading: Reading<'_>) -> Option<Obstacle> {
        let snapshot = self.case.snapshot;
        if thread.waits_for_a_pool() || self.is_being_helped(thread) {
            return None;
        }
        if let Some((_, is_of_a_library)) = reading.pool.filter(|_| thread.state != State::Blocked)
        {
            // A heap dump lists the waiters of a known library's pool, and the others are only
            // passing through.
            let is_passing = is_of_a_library
                && !snapshot.lacks_a_heap()
                && !snapshot.pools.is_empty()
                && !self.has_an_unread_pool();
            return (!is_passing).then_some(Obstacle::Pool);
        }
        Some(
            match (
                thread.wait.and_then(|wait| snapshot.lock_kind(wait.on)),
                reading.awaited,
            ) {
                (Some(LockKind::Semaphore), _) | (None, Awaited::Permit) => Obstacle::Permit,
                (Some(LockKind::Latch), _) | (None, Awaited::Result) => Obstacle::Result,
                (Some(_), _) | (None, Awaited::Lock) => Obstacle::Lock,
                (None, Awaited::Work) if thread.state == State::Blocked => Obstacle::Lock,
                (None, Awaited::Work) if thread.wait.is_some() => Obstacle::Result,
                (None, Awaited::Work) => Obstacle::Work,
            },
        )
    }

    fn has_an_unread_pool(&self) -> bool {
        self.case
            .snapshot
            .gaps
            .iter()
            .any(|gap| matches!(gap, Gap::UnknownPool { waiters: 1.., .. }))
    }

    /// Its result is in a queue or with a thread that can go on. If those are
    /// stalled, they are the crowd.
    fn is_being_helped(&self, thread: &Thread) -> bool {
        let snapshot = self.case.snapshot;
        let Some(on) = thread.wait.map(|wait| wait.on) else {
            return false;
        };
        let is_queued =
            on.kind == ResourceKind::Future && !snapshot.futures[on.index()].queued_in.is_empty();
        let lock = (on.kind == ResourceKind::Lock).then(|| &snapshot.locks[on.index()]);
        let is_a_semaphore = snapshot.lock_kind(on) == Some(LockKind::Semaphore);
        let has_a_running_owner = lock
            .and_then(|lock| lock.guessed_owner)
            .is_some_and(|id| snapshot.thread(id).activity == Activity::Working);
        let has_a_free_helper =
            !is_a_semaphore && snapshot.helpers(on).is_some() && self.case.can_go_on(thread.id);
        is_queued || has_a_running_owner || has_a_free_helper
    }
}

/// A thread in a native method is mostly in `accept` or `select`.
fn computes(thread: &Thread, frames: &[Frame]) -> bool {
    let is_in_java_code = frames.first().is_some_and(|frame| frame.line.is_some());
    thread.activity == Activity::Working && is_in_java_code && stack::caller(frames).is_some()
}

fn is_a_helper_at_work(thread: &Thread, frames: &[Frame]) -> bool {
    let is_at_work = match thread.activity {
        Activity::Working => {
            computes(thread, frames) || stack::blocking_native_call(thread, frames).is_some()
        }
        Activity::Idle | Activity::Listening | Activity::Waiting => false,
        _ => true,
    };
    is_at_work && stack::caller(frames).is_some() && !stack::works_alone(frames)
}

impl<'a> Reading<'a> {
    fn of(frames: &'a [Frame]) -> Self {
        Self {
            duty: stack::duty(frames),
            awaited: stack::awaited(frames),
            pool: stack::pool_wait(frames).map(|wait| (wait.frame, wait.library.is_some())),
            polls_a_pool: stack::polls_a_pool(frames),
            is_a_connector: stack::has_sign(frames, Sign::Connector),
            awaits_an_answer: stack::has(stack::top(frames), &FRAMES.reading)
                && stack::awaits_an_answer(frames),
            place: stack::caller(frames).or_else(|| frames.iter().find(|frame| !frame.is_jdk)),
        }
    }
}
