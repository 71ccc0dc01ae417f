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
        (crowd.size >= A_FEW && fills_its_team) || keeps_main_waiting(case, crowd)
    }
}

/// They read, as from a pipe or the console, and no request or lock depends on it.
pub fn may_await_input(case: &Case<'_>, crowd: &Crowd<'_>) -> bool {
    let reads = |root: &&Thread| case.snapshot.stack(root).first().is_some_and(is_a_read);
    crowd.duty != Duty::Request && crowd.behind_locks.is_empty() && crowd.roots.iter().all(reads)
}

fn is_stuck_alone(case: &Case<'_>, crowd: &Crowd<'_>) -> bool {
    let mut stacks = crowd.roots.iter().map(|root| case.snapshot.stack(root));
    stacks.any(|frames| stack::must_go_on(frames) || is_meant_to_be_brief(frames))
}

fn keeps_main_waiting(case: &Case<'_>, crowd: &Crowd<'_>) -> bool {
    let mut stacks = crowd.roots.iter().map(|root| case.snapshot.stack(root));
    stacks.any(|frames| stack::works_alone(frames) && is_meant_to_be_brief(frames))
}

/// A read, or a method that we do not know, may be meant to wait.
fn is_meant_to_be_brief(frames: &[Frame]) -> bool {
    let is_brief = |call: &Frame| {
        let is_a_write = call.is_jdk && call.method.starts_with("write");
        is_a_write || (stack::is_in_the_file_system(call) && !is_a_read(call))
    };
    frames.first().is_some_and(is_brief) && stack::caller(frames).is_some()
}

fn is_a_read(call: &Frame) -> bool {
    call.method.starts_with("read")
}
