//! Waits for things other than pools: locks, semaphores, latches and futures.

use std::collections::BTreeMap;

use rayon::prelude::*;

use crate::heap::{Object, ObjectId, Read};
use crate::jvm::{Completers, Executors, JavaThread, Jvm, Queued};
use crate::model::{
    Activity, Address, Future, Helpers, Label, Lock, LockKind, ResourceKind, Snapshot, State,
    Thread, Wait,
};

enum Awaited<'h> {
    Sync(Object<'h>),
    Future(Object<'h>),
}

pub fn add_locks_and_futures<'h>(
    jvm: &Jvm<'h>,
    executors: &Executors<'h>,
    snapshot: &mut Snapshot,
) {
    let completers = Completers::new(jvm, executors);
    let threads = jvm.threads.all.par_iter().zip(&snapshot.threads);
    let waits: Vec<Option<Awaited<'h>>> = threads
        .map(|(thread, described)| awaited_by(jvm, &completers, thread, described))
        .collect();
    let mut syncs = BTreeMap::new();
    let mut futures: BTreeMap<ObjectId, (Object<'h>, Vec<usize>)> = BTreeMap::new();
    for (index, awaited) in waits.into_iter().enumerate() {
        match awaited {
            Some(Awaited::Sync(sync)) => {
                syncs.insert(sync.id(), sync);
            }
            Some(Awaited::Future(future)) => {
                let (_, waiters) = futures.entry(future.id()).or_insert((future, Vec::new()));
                waiters.push(index);
            }
            None => {}
        }
    }

    for sync in syncs.into_values() {
        // A lock that cannot be read gets no waits, so its waiters count as able to go on.
        let _ = add_lock(jvm, sync, snapshot);
    }
    for (future, waiters) in futures.into_values() {
        let label = Label::new(ResourceKind::Future, snapshot.futures.len());
        let needs = completers.needs(future);
        for &index in &waiters {
            let thread = &mut snapshot.threads[index];
            let has_its_own_limit = thread.state != State::Waiting && !needs.parks_for_ever;
            thread.wait = Some(Wait {
                on: label,
                timed: needs.timed || has_its_own_limit,
            });
        }
        snapshot.futures.push(Future {
            label,
            address: future.id().into(),
            class: future.class_text(),
            runners: needs.runners.into_iter().map(Address::from).collect(),
            queued_in: needs.queued_in,
            helpers: Helpers::default(),
            waiters: waiters
                .into_iter()
                .map(|index| snapshot.threads[index].id)
                .collect(),
        });
    }
}

/// `None` for a thread that does not wait, or whose wait is known already.
fn awaited_by<'h>(
    jvm: &Jvm<'h>,
    completers: &Completers<'_, 'h>,
    thread: &JavaThread<'h>,
    described: &Thread,
) -> Option<Awaited<'h>> {
    if !thread.is_waiting() || described.wait.is_some() || described.activity != Activity::Waiting {
        return None;
    }
    // Whoever awaits an executor's end is parked on a condition of its lock.
    if let Some(executor) = completers.executor_awaited_by(thread) {
        return Some(Awaited::Future(executor));
    }
    let blocker = thread.blocker.and_then(|id| jvm.heap.object(id));
    match blocker.and_then(Object::as_synchronizer) {
        Some(sync) => Some(Awaited::Sync(sync)),
        None => completers.awaited_by(thread, blocker).map(Awaited::Future),
    }
}

fn add_lock<'h>(jvm: &Jvm<'h>, sync: Object<'h>, snapshot: &mut Snapshot) -> Read<()> {
    let Some(kind) = sync.lock_kind() else {
        return Ok(());
    };
    let label = Label::new(ResourceKind::Lock, snapshot.locks.len());
    let recorded_owner = sync.exclusive_owner()?;
    let owner = recorded_owner.filter(|&owner| jvm.threads.get(owner).is_some());
    let is_in_the_heap = |id| jvm.heap.object(id).is_some();
    let readers = if kind == LockKind::ReadWrite {
        jvm.readers(sync)?
    } else {
        Vec::new()
    };

    let (mut waiters, mut patient_writer_ahead) = (Vec::new(), false);
    for Queued { thread, shared } in jvm.lock_queue(sync)? {
        // Taking the lock back after a condition has no time limit, whatever the wait on the
        // condition had.
        let timed = thread.state != State::Waiting && thread.blocker == Some(sync.id());
        // Readers do not block a reader. It waits only because a writer is ahead, and only as long
        // as that does.
        let may_pass =
            kind == LockKind::ReadWrite && shared && owner.is_none() && !patient_writer_ahead;
        patient_writer_ahead |= !shared && !timed;
        let described = jvm
            .threads
            .index(thread.id())
            .map(|index| &mut snapshot.threads[index]);
        if let Some(described) = described.filter(|described| described.wait.is_none()) {
            described.wait = Some(Wait {
                on: label,
                timed: timed || may_pass,
            });
            waiters.push(described.id);
        }
    }
    if !waiters.is_empty() {
        waiters.sort_unstable();
        snapshot.locks.push(Lock {
            address: Some(sync.id().into()),
            class: Some(sync.class_text()),
            owner: owner.map(Address::from),
            owner_has_ended: owner.is_none() && recorded_owner.is_some_and(is_in_the_heap),
            readers: readers.into_iter().map(Address::from).collect(),
            waiters,
            ..Lock::new(label, kind)
        });
    }
    Ok(())
}
