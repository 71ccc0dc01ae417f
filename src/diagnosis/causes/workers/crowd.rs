//! Groups the threads by the place at which they, or the threads that they wait for, are held up.

use std::collections::BTreeMap;

use hashbrown::{HashMap, HashSet};
use rayon::prelude::*;

use crate::diagnosis::case::Case;
use crate::knowledge::FRAMES;
use crate::model::stack::{self, Awaited, Duty};
use crate::model::{
    Activity, Address, Executor, Frame, Gap, Label, LockKind, ResourceKind, STILL_MS, Sign, State,
    Thread, family, is_most,
};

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
    fn is_a_wait(self) -> bool {
        !matches!(self, Self::Sleep | Self::Nothing)
    }
}

pub struct Crowd<'a> {
    pub obstacle: Obstacle,
    /// The threads that are at the place.
    pub roots: Vec<&'a Thread>,
    /// Those that wait for the roots' locks.
    pub behind_locks: Vec<&'a Thread>,
    /// The roots, and all who wait for their locks and futures.
    pub size: usize,
    /// By the name of its method, it waits for work or for input by design.
    pub seems_to_consume: bool,
    /// Some thread of the JVM is running the application's code, and may be working for it.
    pub somebody_computes: bool,
    /// That of the most urgent member.
    pub duty: Duty,
    /// The team that most members are of.
    pub team: Team<'a>,
    /// How many of that team are in the crowd.
    pub of_the_team: usize,
}

impl Crowd<'_> {
    pub fn is_most_of_its_team(&self) -> bool {
        is_most(self.of_the_team, self.team.size)
    }
}

/// An executor's workers, or else the threads whose names are alike.
#[derive(Clone, Copy, Default)]
pub struct Team<'a> {
    pub executor: Option<&'a Executor>,
    pub size: usize,
    /// Between tasks.
    pub idle: usize,
    /// Running or asleep, and so soon able to go on.
    pub at_work: usize,
    /// One of them has just brought a new request to the queue of a semaphore, of an unread pool,
    /// or of a lock whose owner is unknown.
    pub has_a_newcomer: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum TeamName<'a> {
    Executor(usize),
    Family(&'a str),
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Place<'a> {
    /// Borrowers come to one pool from many lines, and so do those who want one lock.
    Pool(&'a str),
    Lock(Label),
    Line(Option<&'a Frame>),
    /// A thread that sleeps or runs, and is no server's worker, matters only to those behind it.
    Behind(Address),
}

/// What a stack says, worked out once for all the threads that have it.
#[derive(Clone, Copy)]
struct Reading<'a> {
    duty: Duty,
    awaited: Awaited,
    pool: Option<(&'a Frame, bool)>,
    polls_a_pool: bool,
    awaits_an_answer: bool,
    is_a_connector: bool,
    place: Option<&'a Frame>,
}

struct Census<'c, 'a> {
    case: &'c Case<'a>,
    readings: Vec<Reading<'a>>,
    executor_of: HashMap<Address, usize>,
    /// Those who have a lock that the application waits for.
    owners: HashSet<Address>,
    somebody_computes: bool,
}

/// The crowds at one place each, and then the teams in which nobody is idle.
pub fn find_all<'a>(
    case: &Case<'a>,
    explained: &HashSet<Address>,
) -> (Vec<Crowd<'a>>, Vec<Crowd<'a>>) {
    let census = Census::new(case);
    let mut teams: HashMap<TeamName<'a>, Team<'a>> = HashMap::new();
    let mut by_place: BTreeMap<(Obstacle, Place<'a>), Vec<&'a Thread>> = BTreeMap::new();
    let mut by_team: BTreeMap<TeamName<'a>, Vec<&'a Thread>> = BTreeMap::new();
    for thread in &case.snapshot.threads {
        let (root, name) = (case.behind(thread.id), census.team_of(thread));
        let (obstacle, is_explained) = (
            census.obstacle(root),
            explained.contains(&thread.id) || explained.contains(&root.id),
        );
        let team = teams.entry(name).or_default();
        if census.serves_connections(thread) {
            continue;
        }
        let (is_idle, is_held_up) = (
            census.is_idle(thread),
            is_explained || obstacle.is_some_and(Obstacle::is_a_wait),
        );
        team.size += 1;
        team.idle += usize::from(is_idle);
        team.at_work += usize::from(!is_idle && !is_held_up);
        team.has_a_newcomer |= matches!(
            obstacle,
            Some(Obstacle::Permit | Obstacle::Pool | Obstacle::Lock)
        ) && thread.request_age.is_under(STILL_MS);
        if let Some(obstacle) = obstacle.filter(|_| !is_explained) {
            by_place
                .entry((obstacle, census.place(root, obstacle)))
                .or_default()
                .push(thread);
            by_team
                .entry(name)
                .or_default()
                .extend((!is_idle).then_some(thread));
        }
    }
    let at_one_place = by_place
        .into_iter()
        .map(|((obstacle, _), members)| census.crowd(obstacle, &members, &teams));
    let whole = by_team
        .into_iter()
        .filter(|(name, members)| members.len() == teams[name].size && members.len() > 1);
    (
        at_one_place.collect(),
        whole
            .map(|(_, members)| census.crowd(Obstacle::Several, &members, &teams))
            .collect(),
    )
}

impl<'c, 'a> Census<'c, 'a> {
    fn new(case: &'c Case<'a>) -> Self {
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
        // A thread in a native method is mostly in `accept` or `select`.
        let computes = |thread: &Thread| {
            let frames = case.snapshot.stack(thread);
            let is_in_java_code = frames.first().is_some_and(|frame| frame.line.is_some());
            thread.activity == Activity::Working
                && is_in_java_code
                && stack::caller(frames).is_some()
        };
        Self {
            case,
            somebody_computes: case.snapshot.threads.iter().any(computes),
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

    fn reading(&self, thread: &Thread) -> Reading<'a> {
        thread
            .stack
            .map_or_else(|| Reading::of(&[]), |stack| self.readings[stack as usize])
    }

    fn team_of(&self, thread: &'a Thread) -> TeamName<'a> {
        self.executor_of
            .get(&thread.id)
            .map_or(TeamName::Family(family(&thread.name)), |&at| {
                TeamName::Executor(at)
            })
    }

    /// Jetty runs its acceptors and selectors on the same threads as its requests.
    fn serves_connections(&self, thread: &Thread) -> bool {
        let reading = self.reading(thread);
        reading.duty == Duty::Job && thread.activity == Activity::Working && reading.is_a_connector
    }

    /// Servers have queues of their own, which the list of idle frames need not know.
    fn is_idle(&self, thread: &Thread) -> bool {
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
    fn obstacle(&self, thread: &Thread) -> Option<Obstacle> {
        let reading = self.reading(thread);
        if thread.activity == Activity::Idle && self.owners.contains(&thread.id) {
            return Some(Obstacle::Forgotten);
        }
        reading
            .place
            .filter(|_| !self.case.has_a_long_loan(thread.id))?;
        Some(match thread.activity {
            Activity::Idle | Activity::Listening => return None,
            Activity::Working => Obstacle::Nothing,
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

    fn place(&self, root: &Thread, obstacle: Obstacle) -> Place<'a> {
        let reading = self.reading(root);
        match (obstacle, reading.pool, root.wait) {
            (Obstacle::Pool, Some((frame, _)), _) => Place::Pool(&frame.class),
            (Obstacle::Lock, _, Some(wait)) if root.state != State::Blocked => Place::Lock(wait.on),
            (Obstacle::Sleep | Obstacle::Nothing, ..) if reading.duty != Duty::Request => {
                Place::Behind(root.id)
            }
            _ => Place::Line(reading.place),
        }
    }

    fn crowd(
        &self,
        obstacle: Obstacle,
        members: &[&'a Thread],
        teams: &HashMap<TeamName<'a>, Team<'a>>,
    ) -> Crowd<'a> {
        let is_a_root = |thread: &&Thread| self.case.behind(thread.id).id == thread.id;
        let wants_a_lock = |thread: &&Thread| {
            thread
                .wait
                .is_some_and(|wait| wait.on.kind == ResourceKind::Lock)
        };
        let mut counts: BTreeMap<TeamName<'a>, usize> = BTreeMap::new();
        members
            .iter()
            .for_each(|member| *counts.entry(self.team_of(member)).or_default() += 1);
        let (name, of_the_team) = counts
            .into_iter()
            .max_by_key(|&(_, count)| count)
            .expect("a crowd has members");
        let executor = if let TeamName::Executor(at) = name {
            Some(&self.case.snapshot.executors[at])
        } else {
            None
        };
        let mut roots: Vec<&Thread> = members
            .iter()
            .map(|member| self.case.behind(member.id))
            .collect();
        roots.sort_unstable_by_key(|root| root.id);
        roots.dedup_by_key(|root| root.id);
        Crowd {
            obstacle,
            roots,
            behind_locks: members
                .iter()
                .copied()
                .filter(|member| !is_a_root(member))
                .filter(wants_a_lock)
                .collect(),
            size: members.len(),
            seems_to_consume: stack::seems_to_consume(
                self.case.snapshot.stack(self.case.behind(members[0].id)),
            ),
            somebody_computes: self.somebody_computes,
            duty: members
                .iter()
                .map(|member| self.reading(member).duty)
                .min()
                .unwrap_or(Duty::Other),
            team: Team {
                executor,
                ..teams[&name]
            },
            of_the_team,
        }
    }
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
