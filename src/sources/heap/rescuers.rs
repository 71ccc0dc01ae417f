//! Things in the heap that may end a wait which has no limit of its own.

use hashbrown::HashSet;

use crate::heap::ObjectId;
use crate::jvm::{Executors, Jvm};
use crate::knowledge::{FRAMES, is_collection, may_be_application};
use crate::model::{Address, ResourceKind, Role, Snapshot, State};

pub fn add<'h>(jvm: &Jvm<'h>, executors: &Executors<'h>, snapshot: &mut Snapshot) {
    if snapshot.threads.iter().all(|thread| thread.wait.is_none()) {
        return;
    }
    time_waits_under_a_deadline(&watched(jvm, executors, snapshot), snapshot);
    let has_own_work = executors
        .scheduled
        .iter()
        .any(|task| may_be_application(task.work.class_name()));
    reclaim_if_a_borrower_can_come(has_own_work, snapshot);
}

/// The futures and threads that something will cancel, complete or interrupt when its time is up.
fn watched<'h>(jvm: &Jvm<'h>, executors: &Executors<'h>, snapshot: &Snapshot) -> HashSet<Address> {
    let captured = executors
        .scheduled
        .iter()
        .flat_map(|task| task.work.references());
    let mut watched: HashSet<ObjectId> = captured.map(|(_, id)| id).collect();

    let frames = &FRAMES.cancels_its_tasks;
    for (thread, _) in jvm
        .threads
        .inside(frames)
        .into_iter()
        .filter(|(thread, _)| thread.state == State::TimedWaiting)
    {
        let lists = jvm
            .threads
            .locals_in(thread, frames)
            .into_iter()
            .filter(|local| is_collection(local.class_name()));
        watched.extend(lists.flat_map(|list| list.element_ids(usize::MAX).unwrap_or_default()));
    }
    // A caller that waits for a task with a time limit can cancel it then, as every
    // time limiter does.
    let has_a_deadline = |waiter: &Address| snapshot.thread(*waiter).state == State::TimedWaiting;
    let awaited = snapshot
        .futures
        .iter()
        .filter(|future| future.waiters.iter().any(has_a_deadline));
    let awaited: Vec<ObjectId> = awaited
        .filter_map(|future| ObjectId::new(future.address.0))
        .collect();

    let runners = watched
        .iter()
        .chain(&awaited)
        .filter_map(|&id| jvm.heap.object(id)?.runner());
    runners
        .chain(watched.iter().copied())
        .map(Address::from)
        .collect()
}

fn time_waits_under_a_deadline(watched: &HashSet<Address>, snapshot: &mut Snapshot) {
    for thread in &mut snapshot.threads {
        let Some(wait) = &mut thread.wait else {
            continue;
        };
        let awaits_watched = wait.on.kind == ResourceKind::Future
            && watched.contains(&snapshot.futures[wait.on.index()].address);
        thread.will_be_cancelled = !wait.timed && (awaits_watched || watched.contains(&thread.id));
        wait.timed |= thread.will_be_cancelled;
    }
}

/// Reclaiming on borrow does nothing once every thread that would borrow is waiting already.
fn reclaim_if_a_borrower_can_come(own_work_is_scheduled: bool, snapshot: &mut Snapshot) {
    for pool in snapshot
        .pools
        .iter_mut()
        .filter(|pool| pool.setting(Role::ReclaimOnBorrow).is_some())
    {
        let mut with_room = snapshot
            .executors
            .iter()
            .filter(|executor| !executor.is_exhausted());
        let has_a_free_colleague = with_room.any(|executor| {
            executor
                .workers
                .iter()
                .any(|id| pool.waiters.binary_search(id).is_ok())
        });
        pool.loans
            .iter_mut()
            .for_each(|loan| loan.reclaimable |= own_work_is_scheduled || has_a_free_colleague);
    }
}
