//! Groups the threads by the place at which they, or the threads that they wait for, are held up.

use std::collections::BTreeMap;

use hashbrown::{HashMap, HashSet};

use super::census::{Census, Obstacle};
use crate::diagnosis::case::Case;
use crate::model::stack::{self, Duty};
use crate::model::{
    Address, Executor, Frame, Label, ResourceKind, STILL_MS, State, Thread, family, is_most,
};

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
    /// Some thread other than main runs, sleeps or is in a call in the application's code.
    pub a_helper_works: bool,
    /// That of the most urgent member.
    pub duty: Duty,
    /// The team that most members are of.
    pub team: Team<'a>,
    /// How many of that team are in the crowd.
    pub of_the_team: usize,
}

impl Crowd<'_> {
    pub fn is_its_whole_team(&self) -> bool {
        self.of_the_team == self.team.size
    }

    pub fn wants_the_lock_of_an_ended_thread(&self, case: &Case<'_>) -> bool {
        let mut roots = self.roots.iter();
        roots.all(|root| case.snapshot.wants_the_lock_of_an_ended_thread(root))
    }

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
    /// A thread that runs in a loop is at any of its lines.
    Method(&'a str, &'a str),
    /// A thread that sleeps or runs, and is no server's worker, matters only to those behind it.
    Behind(Address),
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

impl<'a> Census<'_, 'a> {
    fn team_of(&self, thread: &'a Thread) -> TeamName<'a> {
        self.executor_of
            .get(&thread.id)
            .map_or(TeamName::Family(family(&thread.name)), |&at| {
                TeamName::Executor(at)
            })
    }

    fn place(&self, root: &Thread, obstacle: Obstacle) -> Place<'a> {
        let reading = self.reading(root);
        let may_spin = obstacle == Obstacle::Nothing
            && (reading.duty == Duty::Request
                || stack::is_where_loops_are_endless(self.case.snapshot.stack(root)));
        if let Some(frame) = reading.place.filter(|_| may_spin) {
            return Place::Method(&frame.class, &frame.method);
        }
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
            a_helper_works: self.a_helper_works,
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
