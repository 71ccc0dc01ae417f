//! Threads that run or sleep. An endless loop and long work give the same stacks, so it takes more
//! than a stack to suspect them.

use super::A_FEW;
use super::census::Obstacle;
use super::crowd::Crowd;
use crate::diagnosis::case::Case;
use crate::model::stack::{self, Duty};
use crate::model::{STILL_MS, Thread, is_most};

/// For threads that run in one method.
pub fn may_spin(case: &Case<'_>, crowd: &Crowd<'_>) -> bool {
    let roots = || crowd.roots.iter();
    let old_requests = roots().filter(|root| root.request_age.is_at_least(case.long_ms));
    let in_known_traps = roots()
        .filter(|root| stack::is_where_loops_are_endless(case.snapshot.stack(root)))
        .filter(|root| !root.has_got_on());
    old_requests.count() >= A_FEW
        || in_known_traps.count() >= crowd.team.size.clamp(2, A_FEW)
        || fills_a_server(case, crowd)
}

/// Every worker of a server is in the application's code, and nothing shows that requests end.
pub fn fills_a_server(case: &Case<'_>, crowd: &Crowd<'_>) -> bool {
    let may_be_stuck = |root: &&&Thread| {
        stack::caller(case.snapshot.stack(root)).is_some()
            && !root.has_got_on()
            && !root.request_age.is_under(case.long_ms)
    };
    let stuck = crowd.roots.iter().filter(may_be_stuck).count();
    crowd.duty == Duty::Request
        && crowd.is_its_whole_team()
        && stuck >= A_FEW
        && is_most(stuck, crowd.roots.len())
}

/// All of an executor's workers are at work, and its backlog is seen not to move.
pub fn finishes_no_task(case: &Case<'_>, crowd: &Crowd<'_>) -> bool {
    let Some(executor) = crowd.team.executor else {
        return false;
    };
    let sleeps_on = |root: &&Thread| root.still_ms >= Some(case.long_ms);
    let backlog_stands = executor.unmoved_ms >= Some(STILL_MS)
        || executor.has_hardly_finished_a_task()
        || crowd.roots.iter().all(sleeps_on);
    let is_late = executor.is_late_by(case.long_ms);
    is_at_work(crowd)
        && crowd.is_its_whole_team()
        && (is_late || (executor.is_short() && backlog_stands))
}

/// Some of them run or sleep, and nobody waits for their locks.
pub fn is_at_work(crowd: &Crowd<'_>) -> bool {
    let runs_or_sleeps = match crowd.obstacle {
        Obstacle::Nothing | Obstacle::Sleep => true,
        Obstacle::Several => crowd.team.at_work > 0,
        _ => false,
    };
    runs_or_sleeps && crowd.behind_locks.is_empty()
}
