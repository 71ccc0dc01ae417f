//! Things in the heap that will end a wait which has no limit of its own.

use hashbrown::HashSet;

use crate::heap::{Object, ObjectId};
use crate::jvm::{Executors, Jvm};
use crate::snapshot::{Address, ResourceKind, Role, Snapshot, State};

pub fn add<'h>(jvm: &Jvm<'h>, executors: &Executors<'h>, snapshot: &mut Snapshot) {
    if snapshot.threads.iter().all(|thread| thread.wait.is_none()) {
        return;
    }
    time_waits_under_a_deadline(jvm, &executors.scheduled, snapshot);
    reclaim_if_a_borrower_can_come(executors.has_own_work_scheduled(), snapshot);
}

/// Scheduled work that has captured a future or a thread is there to cancel, complete or interrupt it.
/// `invokeAll` with a time limit cancels its tasks too.
fn time_waits_under_a_deadline<'h>(jvm: &Jvm<'h>, scheduled: &[Object<'h>], snapshot: &mut Snapshot) {
    let mut watched: HashSet<ObjectId> =
        scheduled.iter().flat_map(|work| work.references()).map(|(_, id)| id).collect();
    let invoke_all = ["AbstractExecutorService.invokeAll", "AbstractExecutorService.doInvokeAny"];
    for (thread, _) in
        jvm.threads.inside(&invoke_all).into_iter().filter(|(thread, _)| thread.state == State::TimedWaiting)
    {
        let lists =
            jvm.threads.locals_in(thread, &invoke_all).into_iter().filter(|local| local.is_a("java.util.ArrayList"));
        watched.extend(lists.flat_map(|list| list.element_ids(usize::MAX).unwrap_or_default()));
    }
    let runners = watched.iter().filter_map(|&id| jvm.heap.object(id)?.id_of("runner").ok()?);
    let watched: HashSet<Address> = runners.chain(watched.iter().copied()).map(Address::from).collect();

    for thread in &mut snapshot.threads {
        let Some(wait) = &mut thread.wait else { continue };
        let awaits_watched =
            wait.on.kind == ResourceKind::Future && watched.contains(&snapshot.futures[wait.on.index()].address);
        thread.will_be_cancelled = !wait.timed && (awaits_watched || watched.contains(&thread.id));
        wait.timed |= thread.will_be_cancelled;
    }
}

/// Reclaiming on borrow does nothing once every thread that would borrow is waiting already.
fn reclaim_if_a_borrower_can_come(own_work_is_scheduled: bool, snapshot: &mut Snapshot) {
    for pool in snapshot.pools.iter_mut().filter(|pool| pool.setting(Role::ReclaimOnBorrow).is_some()) {
        let mut with_room = snapshot.executors.iter().filter(|executor| !executor.is_exhausted());
        let has_a_free_colleague =
            with_room.any(|executor| executor.workers.iter().any(|id| pool.waiters.binary_search(id).is_ok()));
        pool.loans.iter_mut().for_each(|loan| loan.reclaimable |= own_work_is_scheduled || has_a_free_colleague);
    }
}
