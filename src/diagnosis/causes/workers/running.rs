//! Threads that run or sleep. An endless loop and long work give the same stacks, so it takes more
//! than a stack to suspect them.

use super::A_FEW;
use super::census::Obstacle;
use super::crowd::Crowd;
use crate::diagnosis::case::Case;
use crate::model::stack::{self, Duty};
use crate::model::{Age, STILL_MS, Thread};

/// For threads that run in one method.
pub fn may_spin(case: &Case<'_>, crowd: &Crowd<'_>) -> bool {
    let has_an_old_request = |root: &Thread| root.request_age.is_at_least(case.long_ms);
    let has_got_on =
        |root: &Thread| (root.has_run && !root.unmoved) || root.request_age.is_under(STILL_MS);
    let is_in_a_known_trap = |root: &Thread| {
        stack::is_where_loops_are_endless(case.snapshot.stack(root)) && !has_got_on(root)
    };
    let is_unjudged = |root: &Thread| !root.has_run && root.request_age == Age::default();
    let count = |test: &dyn Fn(&Thread) -> bool| crowd.roots.iter().filter(|it| test(it)).count();

    let enough = A_FEW.min(crowd.team.size).max(2);
    let fills_a_server = crowd.duty == Duty::Request
        && crowd.is_its_whole_team()
        && crowd.roots.len() >= A_FEW
        && count(&is_unjudged) == crowd.roots.len();
    fills_a_server || count(&has_an_old_request) >= A_FEW || count(&is_in_a_known_trap) >= enough
}

/// All of an executor's workers are at work, and its backlog is seen not to move.
pub fn finishes_no_task(case: &Case<'_>, crowd: &Crowd<'_>) -> bool {
    let Some(executor) = crowd.team.executor.filter(|it| it.is_short()) else {
        return false;
    };
    let sleeps_on = |root: &&Thread| root.still_ms >= Some(case.long_ms);
    let backlog_stands = executor.unmoved_ms >= Some(STILL_MS)
        || executor.overdue_ms >= Some(case.long_ms)
        || executor.has_hardly_finished_a_task()
        || crowd.roots.iter().all(sleeps_on);
    is_at_work(crowd) && crowd.is_its_whole_team() && backlog_stands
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
