//! Whether a crowd moves. A slow peer and a silent one give the same stacks, so this takes evidence either way.

use super::crowd::{Crowd, Obstacle};
use crate::diagnosis::case::Case;
use crate::model::stack::Duty;
use crate::model::{Basis, LockKind, ResourceKind, STILL_MS, Thread};

fn most(crowd: &Crowd<'_>, test: impl Fn(&Thread) -> bool) -> bool {
    2 * crowd.roots.iter().filter(|root| test(root)).count() > crowd.roots.len()
}

/// A borrower also runs when it times out, and a server whose workers all wait is no better off if they take turns.
pub fn is_moving(case: &Case<'_>, crowd: &Crowd<'_>) -> bool {
    let is_a_full_server = crowd.duty == Duty::Request && crowd.team.executor.is_some_and(|it| it.is_short());
    let has_moved = |root: &Thread| {
        let has_just_begun = root.request_age.is_under(STILL_MS);
        root.has_run || has_just_begun || case.has_a_young_loan(root.id) && !root.is_parked_for_good()
    };
    match crowd.obstacle {
        Obstacle::Pool | Obstacle::Nothing | Obstacle::Forgotten => false,
        Obstacle::Answer | Obstacle::Input | Obstacle::Result if is_a_full_server => false,
        _ => most(crowd, has_moved),
    }
}

/// Why the crowd may be no fault after all, if there is a reason.
pub fn doubt(case: &Case<'_>, crowd: &Crowd<'_>) -> Option<Basis> {
    if has_lasted(case, crowd) {
        (!is_missed(crowd)).then_some(Basis::NoHarmShown)
    } else if has_never_turned(crowd) || nobody_can_end_it(case, crowd) {
        None
    } else {
        Some(Basis::UnknownDuration)
    }
}

fn has_lasted(case: &Case<'_>, crowd: &Crowd<'_>) -> bool {
    let enough_ms = if crowd.size > 2 { STILL_MS.min(case.long_ms) } else { case.long_ms };
    let still = crowd.roots.iter().filter(|root| root.still_ms >= Some(enough_ms)).count();
    matches!(crowd.obstacle, Obstacle::Nothing | Obstacle::Forgotten)
        || 10 * still >= 9 * crowd.roots.len()
        || most(crowd, |root| root.still_ms >= Some(case.long_ms) || root.request_age.is_at_least(case.long_ms))
}

/// Whether the wait is surely not by design, as a long poll's, a consumer's or an idle connection's is.
fn is_missed(crowd: &Crowd<'_>) -> bool {
    let has_demand = crowd.team.executor.is_some_and(|executor| executor.is_short());
    let is_most_of_a_server = crowd.duty == Duty::Request && 2 * crowd.of_the_team > crowd.team.size;
    match crowd.obstacle {
        Obstacle::Pool | Obstacle::Answer | Obstacle::Lock => true,
        _ if has_demand || is_most_of_a_server => true,
        Obstacle::Result | Obstacle::Permit | Obstacle::Input if crowd.duty == Duty::Job && !crowd.seems_to_consume => {
            true
        }
        Obstacle::Result | Obstacle::Permit
            if crowd.duty == Duty::Job && crowd.roots.iter().all(|it| it.is_parked_for_good()) =>
        {
            true
        }
        _ => !crowd.behind_locks.is_empty(),
    }
}

/// Work has piled up, and the workers have hardly finished any.
fn has_never_turned(crowd: &Crowd<'_>) -> bool {
    crowd.team.executor.is_some_and(|it| it.is_swamped() && it.completed.is_some_and(|done| done < it.limit.into()))
}

/// They all wait with no limit for one thing that is given back or done once, and nobody is at work on that.
fn nobody_can_end_it(case: &Case<'_>, crowd: &Crowd<'_>) -> bool {
    let (snapshot, team) = (case.snapshot, &crowd.team);
    if snapshot.lacks_a_heap() {
        return false;
    }
    let on = crowd.roots.first().and_then(|root| root.wait).map(|wait| wait.on);
    let on = on.filter(|&on| crowd.roots.iter().all(|root| root.waits_for(on)));
    let is_one_thing = match (crowd.obstacle, on) {
        (Obstacle::Pool, _) => true,
        (Obstacle::Permit, Some(on)) => {
            on.kind == ResourceKind::Lock && snapshot.locks[on.index()].kind == LockKind::Semaphore
        }
        // Its owner has ended.
        (Obstacle::Lock, Some(on)) => snapshot.locks[on.index()].kind == LockKind::Reentrant,
        (Obstacle::Result, Some(_)) => crowd.roots.len() > 1,
        _ => false,
    };
    let has_a_helper =
        on.is_some_and(|on| snapshot.helpers(on).is_some()) && crowd.roots.iter().any(|it| case.can_go_on(it.id));
    let has_demand = team.executor.is_some_and(|executor| executor.is_short()) || crowd.duty == Duty::Request;
    let is_everyone = crowd.of_the_team + team.idle == team.size && crowd.size > 2;
    is_one_thing
        && !has_a_helper
        && has_demand
        && is_everyone
        && crowd.roots.iter().all(|root| root.is_parked_for_good())
}
