//! Whether a crowd moves. A slow peer and a silent one give the same stacks, so this
//! takes evidence either way.

use super::census::Obstacle;
use super::crowd::Crowd;
use super::{A_FEW, native, running};
use crate::diagnosis::case::Case;
use crate::model::stack::{self, Duty};
use crate::model::{
    Activity, BRIEF_MS, Basis, Executor, LockKind, STILL_MS, State, Thread, is_most,
};

fn most(crowd: &Crowd<'_>, test: impl Fn(&Thread) -> bool) -> bool {
    is_most(
        crowd.roots.iter().filter(|root| test(root)).count(),
        crowd.roots.len(),
    )
}

/// A borrower also runs when it times out. So do the workers of a full server whose peer is dead,
/// but not this fast.
pub fn is_moving(case: &Case<'_>, crowd: &Crowd<'_>) -> bool {
    let is_a_full_server =
        crowd.duty == Duty::Request && crowd.team.executor.is_some_and(|it| it.is_short());
    match crowd.obstacle {
        _ if running::finishes_no_task(case, crowd) => false,
        _ if crowd.wants_the_lock_of_an_ended_thread(case) => false,
        Obstacle::Pool | Obstacle::Nothing | Obstacle::Forgotten => false,
        Obstacle::Answer | Obstacle::Input | Obstacle::Native | Obstacle::Result
            if is_a_full_server =>
        {
            most(crowd, |root| root.request_age.is_under(BRIEF_MS))
        }
        _ => most(crowd, |root| has_moved(case, crowd, root)),
    }
}

/// It may have spent that time in a queue that moves, and newcomers to the queue may have the
/// workers that it let go.
fn has_an_old_request(case: &Case<'_>, crowd: &Crowd<'_>, root: &Thread) -> bool {
    let is_a_newcomer = |waiter: &&Thread| waiter.request_age.is_under(STILL_MS);
    let has_newcomers = crowd.team.has_a_newcomer || crowd.behind_locks.iter().any(is_a_newcomer);
    root.request_age.is_at_least(case.long_ms) && !has_newcomers
}

fn has_moved(case: &Case<'_>, crowd: &Crowd<'_>, root: &Thread) -> bool {
    if has_an_old_request(case, crowd, root) {
        return false;
    }
    let has_got_further = root.has_run && !may_be_retrying(case, crowd, root);
    let has_a_new_request = root.request_age.is_under(STILL_MS);
    let has_a_new_loan = case.has_a_young_loan(root.id) && !root.is_parked_for_good();
    has_got_further || has_a_new_request || has_a_new_loan
}

/// One that wakes to try again uses the processor too, and gets nowhere.
fn may_be_retrying(case: &Case<'_>, crowd: &Crowd<'_>, root: &Thread) -> bool {
    let wakes_by_itself = root.state == State::TimedWaiting && crowd.obstacle != Obstacle::Result;
    let computes = root.activity == Activity::Working
        && stack::blocking_native_call(root, case.snapshot.stack(root)).is_none();
    root.unmoved && (wakes_by_itself || computes)
}

/// Why the crowd may be no fault after all, if there is a reason.
pub fn doubt(case: &Case<'_>, crowd: &Crowd<'_>) -> Option<Basis> {
    if crowd.wants_the_lock_of_an_ended_thread(case) {
        None
    } else if may_be_long_work(crowd) {
        Some(Basis::MayBeLongWork)
    } else if has_lasted(case, crowd) {
        (!is_surely_not_by_design(case, crowd)).then_some(Basis::NoHarmShown)
    } else if running::is_at_work(crowd) && crowd.obstacle != Obstacle::Sleep {
        Some(Basis::MayBeLongWork)
    } else if has_hardly_finished_a_task(crowd) || nobody_can_end_it(case, crowd) {
        None
    } else {
        Some(Basis::UnknownDuration)
    }
}

/// A job may take long, and so may its child process. A request that gets answers to its calls is
/// only slow.
fn may_be_long_work(crowd: &Crowd<'_>) -> bool {
    if crowd.duty == Duty::Request {
        return most(crowd, |root| root.has_run && root.is_in_a_socket_call());
    }
    let awaits_a_child = |root: &Thread| root.activity == Activity::AwaitingProcess;
    running::is_at_work(crowd) || (crowd.behind_locks.is_empty() && most(crowd, awaits_a_child))
}

fn has_lasted(case: &Case<'_>, crowd: &Crowd<'_>) -> bool {
    let enough_ms = if crowd.size >= A_FEW || crowd.team.executor.is_some_and(|it| it.is_short()) {
        STILL_MS.min(case.long_ms)
    } else {
        case.long_ms
    };
    let still = crowd
        .roots
        .iter()
        .filter(|root| root.still_ms >= Some(enough_ms))
        .count();
    let nine_in_ten_are_still = 10 * still >= 9 * crowd.roots.len();
    let never_lets_go = crowd.obstacle == Obstacle::Nothing
        && crowd.behind_locks.iter().any(|it| it.stands_still())
        && crowd.roots.iter().all(|root| root.has_run);
    crowd.obstacle == Obstacle::Forgotten
        || never_lets_go
        || nine_in_ten_are_still
        || most(crowd, |root| {
            root.still_ms >= Some(case.long_ms) || has_an_old_request(case, crowd, root)
        })
}

/// Whether the wait is surely not by design, as a long poll's, a consumer's or an
/// idle connection's is.
fn is_surely_not_by_design(case: &Case<'_>, crowd: &Crowd<'_>) -> bool {
    let executor = crowd.team.executor;
    if executor.is_some_and(|executor| executor.is_short()) || !crowd.behind_locks.is_empty() {
        return true;
    }
    let has_no_limit = crowd
        .roots
        .iter()
        .all(|root| root.state != State::TimedWaiting);
    match (crowd.obstacle, crowd.duty) {
        (Obstacle::Pool | Obstacle::Lock, _) => true,
        (Obstacle::Answer, _) => crowd.size > 1,
        (Obstacle::Native, _) => crowd.size > 1 && !native::may_await_input(case, crowd),
        (_, Duty::Request) => has_no_limit && crowd.is_most_of_its_team(),
        (Obstacle::Input, Duty::Job) => !crowd.seems_to_consume && crowd.size > 1,
        // An executor that has been read, and is not short, has nothing else to do.
        (Obstacle::Result | Obstacle::Permit, Duty::Job) => {
            executor.is_none() && (!crowd.seems_to_consume || await_results_of_their_own(crowd))
        }
        _ => false,
    }
}

/// Tasks that stand by until shutdown all wait on one latch.
fn await_results_of_their_own(crowd: &Crowd<'_>) -> bool {
    let first = crowd.roots[0].wait;
    crowd.obstacle == Obstacle::Result
        && (first.is_none() || crowd.roots.iter().any(|root| root.wait != first))
}

/// Producers under back pressure have long tasks, and so does a batch that makes many calls.
fn has_hardly_finished_a_task(crowd: &Crowd<'_>) -> bool {
    !matches!(
        crowd.obstacle,
        Obstacle::Permit
            | Obstacle::Native
            | Obstacle::Answer
            | Obstacle::Input
            | Obstacle::Several
    ) && crowd
        .team
        .executor
        .is_some_and(Executor::has_hardly_finished_a_task)
}

/// They all wait with no limit for one thing that is given back or done once, and
/// nobody is at work on that.
fn nobody_can_end_it(case: &Case<'_>, crowd: &Crowd<'_>) -> bool {
    let (snapshot, team) = (case.snapshot, &crowd.team);
    if snapshot.lacks_a_heap() {
        return false;
    }
    let on = crowd
        .roots
        .first()
        .and_then(|root| root.wait)
        .map(|wait| wait.on);
    let on = on.filter(|&on| crowd.roots.iter().all(|root| root.waits_for(on)));
    let is_one_thing = match (crowd.obstacle, on) {
        (Obstacle::Pool, _) => true,
        (Obstacle::Permit, Some(on)) => snapshot.lock_kind(on) == Some(LockKind::Semaphore),
        // Its owner has ended.
        (Obstacle::Lock, Some(on)) => snapshot.lock_kind(on) == Some(LockKind::Reentrant),
        (Obstacle::Result, Some(_)) => crowd.roots.len() > 1,
        _ => false,
    };
    let has_a_helper = on.is_some_and(|on| snapshot.helpers(on).is_some())
        && crowd.roots.iter().any(|it| case.can_go_on(it.id));
    let has_demand =
        team.executor.is_some_and(|executor| executor.is_short()) || crowd.duty == Duty::Request;
    let is_everyone = crowd.of_the_team + team.idle == team.size && crowd.size >= A_FEW;
    is_one_thing
        && !has_a_helper
        && has_demand
        && is_everyone
        && crowd.roots.iter().all(|root| root.is_parked_for_good())
}
