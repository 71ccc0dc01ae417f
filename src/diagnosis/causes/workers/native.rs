//! Threads in native methods, which Java calls runnable: a network mount that has gone, a device
//! with nothing to give, a C library that hangs.

use super::A_FEW;
use super::crowd::Crowd;
use crate::diagnosis::case::Case;
use crate::model::stack::{self, Duty};
use crate::model::{Frame, Thread, is_most};

pub fn is_suspect(case: &Case<'_>, crowd: &Crowd<'_>) -> bool {
    let has_lasted =
        |root: &&&Thread| root.stands_still() || root.request_age.is_at_least(case.long_ms);
    let lasting = crowd.roots.iter().filter(has_lasted).count();
    let fills_its_team = crowd.is_most_of_its_team() && crowd.team.idle == 0;
    let has_a_backlog = crowd.team.executor.is_some_and(|it| it.is_short());
    if may_await_input(case, crowd) && crowd.seems_to_consume && !has_a_backlog {
        false
    } else if is_most(lasting, crowd.roots.len()) {
        crowd.size >= A_FEW || (fills_its_team && has_a_backlog) || is_stuck_alone(case, crowd)
    } else {
        crowd.size >= A_FEW && fills_its_team
    }
}

/// They read, as from a pipe or the console, and no request or lock depends on it.
pub fn may_await_input(case: &Case<'_>, crowd: &Crowd<'_>) -> bool {
    let reads = |root: &&Thread| case.snapshot.stack(root).first().is_some_and(is_a_read);
    crowd.duty != Duty::Request && crowd.behind_locks.is_empty() && crowd.roots.iter().all(reads)
}

fn is_stuck_alone(case: &Case<'_>, crowd: &Crowd<'_>) -> bool {
    crowd.roots.iter().any(|root| {
        let frames = case.snapshot.stack(root);
        let is_at_a_file = |call| stack::is_in_the_file_system(call) && !is_a_read(call);
        let is_the_applications = stack::caller(frames).is_some();
        stack::must_go_on(frames)
            || (is_the_applications && frames.first().is_some_and(is_at_a_file))
    })
}

fn is_a_read(call: &Frame) -> bool {
    call.method.starts_with("read")
}
