//! Which crowds are worth a finding. An idle service has consumers that wait for work and
//! connections that wait for input, and a busy one has workers in every kind of short wait.

use hashbrown::HashSet;

use super::census::Obstacle;
use super::crowd::Crowd;
use super::{native, running};
use crate::diagnosis::case::Case;
use crate::knowledge::FRAMES;
use crate::model::stack::{self, Duty};
use crate::model::{Executor, Frame, LockKind, State, Thread};

/// Fewer threads than this are no crowd.
pub const A_FEW: usize = 3;
/// Of threads that are nobody's workers, fewer than this in a read are the usual listeners.
const MANY: usize = 8;

pub fn is_suspect(case: &Case<'_>, crowd: &Crowd<'_>) -> bool {
    if running::finishes_no_task(case, crowd) {
        return true;
    } else if crowd.obstacle == Obstacle::Several {
        return is_a_stopped_team(case, crowd);
    } else if crowd.obstacle == Obstacle::Native {
        return native::is_suspect(case, crowd);
    }
    if matches!(crowd.obstacle, Obstacle::Pool | Obstacle::Forgotten)
        || crowd.wants_the_lock_of_an_ended_thread(case)
        || queues_behind_a_stalled_owner(case, crowd)
        || has_stopped_alone(case, crowd)
        || has_no_consumer(case, crowd)
        || is_the_only_one_at_its_job(case, crowd)
    {
        return true;
    }
    match (crowd.obstacle, crowd.duty, crowd.team.executor) {
        (Obstacle::Nothing, ..) => running::may_spin(case, crowd),
        (Obstacle::Lock, ..) if wants_a_read_write_lock(case, crowd) => true,
        (Obstacle::Lock, Duty::Other, _) if is_a_librarys_own_contention(case, crowd) => false,
        (_, Duty::Request, _) => holds_up_requests(case, crowd),
        (Obstacle::Sleep, ..) => false,
        (_, _, Some(executor)) => holds_up_an_executor(case, crowd, executor),
        (_, Duty::Job, None) if case.snapshot.lacks_a_heap() => holds_up_all_workers(case, crowd),
        _ => is_a_crowd_of_its_own(case, crowd),
    }
}

/// Threads queue for a lock whose owner is held up.
fn queues_behind_a_stalled_owner(case: &Case<'_>, crowd: &Crowd<'_>) -> bool {
    let is_still = |thread: &&Thread| thread.stands_still();
    let has_a_queue = crowd.behind_locks.len() + 1 >= A_FEW;
    match crowd.obstacle {
        // An owner that runs is contention, unless it never lets go. One that stands still is in
        // `accept` or `select`.
        Obstacle::Nothing => {
            has_a_queue
                && crowd.behind_locks.iter().all(is_still)
                && crowd.roots.iter().all(|root| root.has_run)
        }
        // Consumers may take turns at a queue under a lock.
        Obstacle::Work => has_a_queue && (crowd.duty == Duty::Request || !take_turns(case, crowd)),
        _ => has_a_queue,
    }
}

/// Whether all who want the lock are in a method that its owner is in too.
fn take_turns(case: &Case<'_>, crowd: &Crowd<'_>) -> bool {
    let Some(owner) = crowd.roots.first().map(|root| case.snapshot.stack(root)) else {
        return true;
    };
    let mut places = crowd
        .behind_locks
        .iter()
        .filter_map(|waiter| stack::caller(case.snapshot.stack(waiter)));
    places.all(|place| owner.iter().any(|frame| frame.is_in_the_method_of(place)))
}

/// One thread is enough if its call has had no answer between two dumps, if nothing has been taken
/// from its full queue, or if much depends on it.
fn has_stopped_alone(case: &Case<'_>, crowd: &Crowd<'_>) -> bool {
    let is_a_call = is_in_a_call(crowd);
    crowd.roots.iter().any(|root| {
        let frames = case.snapshot.stack(root);
        let needs_another = is_a_call || stack::awaits_room(frames);
        if needs_another && root.stands_still() && stack::caller(frames).is_some() {
            return true;
        }
        (is_a_call || root.is_parked_for_good()) && stack::must_go_on(frames)
    })
}

/// They wait for room in a queue, and no thread that could be its consumer is at work.
fn has_no_consumer(case: &Case<'_>, crowd: &Crowd<'_>) -> bool {
    let is_a_producer = |root: &&Thread| {
        let frames = case.snapshot.stack(root);
        stack::awaits_room(frames) && stack::caller(frames).is_some()
    };
    !crowd.a_helper_works && crowd.roots.iter().all(is_a_producer)
}

/// The main thread, or the only worker of an executor whose backlog is unknown, is held up in the
/// application's code.
fn is_the_only_one_at_its_job(case: &Case<'_>, crowd: &Crowd<'_>) -> bool {
    let is_the_only_worker =
        crowd.duty == Duty::Job && crowd.team.size == 1 && case.snapshot.lacks_a_heap();
    crowd.roots.iter().any(|root| {
        let frames = case.snapshot.stack(root);
        (stack::works_alone(frames) || is_the_only_worker)
            && may_wait_in_vain_alone(crowd, root, frames)
            && stack::caller(frames).is_some()
    })
}

fn may_wait_in_vain_alone(crowd: &Crowd<'_>, root: &Thread, frames: &[Frame]) -> bool {
    match crowd.obstacle {
        Obstacle::Result | Obstacle::Permit | Obstacle::Lock => {
            let stands_by = stack::has(stack::top(frames), &FRAMES.stands_by);
            root.is_parked_for_good() && !stands_by && !crowd.somebody_computes
        }
        _ => is_in_a_call(crowd),
    }
}

fn is_in_a_call(crowd: &Crowd<'_>) -> bool {
    match crowd.obstacle {
        Obstacle::Answer => true,
        Obstacle::Input => !crowd.seems_to_consume,
        _ => false,
    }
}

/// Workers that compute or sleep count only if they are a server's, or their requests are old.
fn is_a_stopped_team(case: &Case<'_>, crowd: &Crowd<'_>) -> bool {
    let has_demand = crowd.team.executor.is_some_and(Executor::is_short);
    if crowd.team.at_work > 0 {
        let is_old = |root: &&Thread| root.request_age.is_at_least(case.long_ms);
        let is_full_of_old_requests = has_demand && crowd.roots.iter().all(is_old);
        return is_full_of_old_requests || running::fills_a_server(case, crowd);
    }
    let is_blocked = |root: &&Thread| {
        root.state == State::Blocked && stack::caller(case.snapshot.stack(root)).is_some()
    };
    if has_demand {
        return true;
    }
    crowd.size >= A_FEW && (crowd.duty == Duty::Request || crowd.roots.iter().all(is_blocked))
}

/// A busy library's helper threads queue for its monitor all the time. If that lasts, the
/// application's threads queue too.
fn is_a_librarys_own_contention(case: &Case<'_>, crowd: &Crowd<'_>) -> bool {
    let may_be_passing = |root: &&Thread| root.state == State::Blocked && !root.stands_still();
    crowd
        .roots
        .iter()
        .all(|root| may_be_passing(root) && stack::caller(case.snapshot.stack(root)).is_none())
}

/// No thread dump shows who has a read lock, so a deadlock through one shows only as its waiters.
fn wants_a_read_write_lock(case: &Case<'_>, crowd: &Crowd<'_>) -> bool {
    let is_read_write = |root: &&Thread| {
        root.wait.is_some_and(|wait| {
            !wait.timed && case.snapshot.lock_kind(wait.on) == Some(LockKind::ReadWrite)
        })
    };
    crowd.size > 1 && crowd.roots.iter().all(is_read_write)
}

fn is_parked_for_good(crowd: &Crowd<'_>) -> bool {
    crowd.roots.iter().all(|root| root.is_parked_for_good())
}

fn holds_up_requests(case: &Case<'_>, crowd: &Crowd<'_>) -> bool {
    let has_lasted = |root: &&&Thread| {
        root.request_age.is_at_least(case.long_ms) || root.still_ms >= Some(case.long_ms)
    };
    let fills_the_team = crowd.is_most_of_its_team() && crowd.team.idle == 0;
    let looks_stalled = match crowd.obstacle {
        Obstacle::Sleep | Obstacle::Lock => fills_the_team,
        Obstacle::Permit | Obstacle::Work if is_parked_for_good(crowd) => true,
        _ => crowd.is_most_of_its_team(),
    };
    // A lock's owner is held up too, though it is not known.
    let unknown_owner = usize::from(crowd.obstacle == Obstacle::Lock);
    let held_up_for_long = crowd.roots.iter().filter(has_lasted).count() + unknown_owner;
    (crowd.size >= A_FEW && looks_stalled) || held_up_for_long >= A_FEW
}

/// A backlog is ordinary as long as some worker gets on with it.
fn holds_up_an_executor(case: &Case<'_>, crowd: &Crowd<'_>, executor: &Executor) -> bool {
    let nobody_works = crowd.team.at_work == 0 && crowd.team.idle == 0;
    let is_late = executor.is_late_by(case.long_ms);
    if executor.is_short() || is_late {
        let is_far_behind = executor.is_swamped() || is_late;
        nobody_works && (crowd.of_the_team > 1 || (is_far_behind && crowd.team.size == 1))
    } else {
        holds_up_all_workers(case, crowd)
    }
}

/// For workers whose backlog is unknown, or who have none because their callers wait for them.
fn holds_up_all_workers(case: &Case<'_>, crowd: &Crowd<'_>) -> bool {
    // Threads with the very same name are each the only worker of an executor.
    let names: HashSet<&str> = crowd.roots.iter().map(|root| root.name.as_str()).collect();
    let is_everyone =
        crowd.team.at_work == 0 && crowd.team.idle == 0 && crowd.of_the_team > 1 && names.len() > 1;
    match crowd.obstacle {
        Obstacle::Answer | Obstacle::Input => is_everyone,
        Obstacle::Work if is_everyone && may_be_stuck_tasks(case, crowd) => true,
        Obstacle::Work => is_a_crowd_of_its_own(case, crowd),
        _ if is_everyone && may_wait_in_vain(crowd) => true,
        _ => is_a_crowd_of_its_own(case, crowd) && crowd.is_most_of_its_team(),
    }
}

/// Tasks that wait on a queue or a monitor may be consumers, or may wait for a reply or a resource
/// that never comes. Their executor's backlog would tell, and only a heap dump has that.
fn may_be_stuck_tasks(case: &Case<'_>, crowd: &Crowd<'_>) -> bool {
    let is_any_task = |root: &&Thread| {
        let frames = case.snapshot.stack(root);
        stack::caller(frames).is_some() && !stack::is_named_a_consumer(&root.name, frames)
    };
    case.snapshot.lacks_a_heap() && is_parked_for_good(crowd) && crowd.roots.iter().all(is_any_task)
}

/// A wait with a limit is ordinary while some thread may be working for it.
fn may_wait_in_vain(crowd: &Crowd<'_>) -> bool {
    let stands_still = crowd.roots.iter().all(|root| root.stands_still());
    is_parked_for_good(crowd) || stands_still || !crowd.somebody_computes
}

fn is_a_crowd_of_its_own(case: &Case<'_>, crowd: &Crowd<'_>) -> bool {
    // A child's end comes once, so no consumer waits for it, whatever its method is called.
    let awaits_an_end = |root: &&Thread| {
        stack::has(
            stack::top(case.snapshot.stack(root)),
            &FRAMES.awaiting_a_process,
        )
    };
    let looks_stalled = match crowd.obstacle {
        Obstacle::Result | Obstacle::Permit | Obstacle::Lock => {
            let waits_in_vain =
                is_parked_for_good(crowd) || (!crowd.seems_to_consume && may_wait_in_vain(crowd));
            waits_in_vain && crowd.team.at_work == 0
        }
        Obstacle::Work => {
            let waits_in_vain =
                is_parked_for_good(crowd) || (crowd.duty == Duty::Job && may_wait_in_vain(crowd));
            waits_in_vain && !crowd.seems_to_consume && crowd.is_its_whole_team()
        }
        Obstacle::Answer => crowd.is_most_of_its_team(),
        Obstacle::Input => {
            crowd.is_most_of_its_team()
                && (crowd.size >= MANY
                    || !crowd.seems_to_consume
                    || crowd.roots.iter().all(awaits_an_end))
        }
        _ => false,
    };
    crowd.size >= A_FEW && looks_stalled
}
