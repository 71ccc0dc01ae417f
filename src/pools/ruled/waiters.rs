//! The threads that wait in a pool that a rule describes. The rule names only the method, so the
//! queue is looked for.

use super::Ruled;
use crate::heap::{Object, Read};
use crate::jvm::{JavaThread, Jvm};
use crate::knowledge::{FRAMES, is_jdk};
use crate::model::LockKind;
use crate::model::stack::{self, Awaited};
use crate::pools::PoolFacts;

pub fn add<'h>(
    jvm: &Jvm<'h>,
    reader: &Ruled<'_>,
    pool: Object<'h>,
    facts: &mut PoolFacts,
) -> Read<()> {
    let frames = reader
        .waiting_frames
        .iter()
        .map(String::as_str)
        .collect::<Vec<_>>();
    if frames.is_empty() {
        return Ok(());
    }
    let mut owners: Vec<Object<'h>> = facts
        .pool
        .parts
        .iter()
        .filter_map(|part| jvm.part(part))
        .collect();
    owners.extend(fields_of(pool).filter(|field| is_jdk(field.class_name())));

    let mut waiters: Vec<&JavaThread<'h>> = Vec::new();
    for queue in owners
        .iter()
        .flat_map(|&owner| std::iter::once(owner).chain(fields_of(owner)))
    {
        if queue.has("firstWaiter") {
            facts.add_parts([queue]);
            waiters.extend(jvm.condition_waiters(queue)?);
        } else if queue.lock_kind() == Some(LockKind::Semaphore) {
            facts.add_parts([queue]);
            waiters.extend(jvm.lock_waiters(queue)?);
        }
    }
    // A monitor has no queue in the heap, but a thread that has been notified is no longer waiting.
    let waits_without_a_queue = |thread: &&JavaThread<'h>| {
        let frames = jvm.threads.frames(thread);
        let blocker = thread.blocker.and_then(|id| jvm.heap.object(id));
        let awaits_a_hand_over = stack::awaited(frames) == Awaited::Result
            || blocker.is_some_and(|it| it.as_synchronizer().is_none());
        let looks_again = [&FRAMES.monitor_waits, &FRAMES.sleeping]
            .iter()
            .any(|it| stack::has(stack::top(frames), it));
        thread.is_waiting() && (awaits_a_hand_over || looks_again)
    };
    let in_the_pool = owners
        .iter()
        .flat_map(|owner| jvm.threads.with_local(owner.id()));
    waiters.extend(in_the_pool.filter(waits_without_a_queue));

    // A borrower that waits deeper down, in the code that opens a connection, is not
    // waiting for the pool.
    waiters.retain(|thread| {
        let caller = jvm
            .threads
            .frames(thread)
            .iter()
            .find(|frame| !frame.is_jdk);
        caller.is_some_and(|caller| caller.is_any(&frames))
    });
    // Several pools may share a lock.
    waiters.retain(|thread| {
        let mut pools = jvm.threads.locals_in(thread, &frames);
        pools.retain(|local| local.is_a(reader.rule.class.get_ref()));
        pools.is_empty() || pools.contains(&pool)
    });
    waiters.sort_unstable_by_key(|thread| thread.id());
    waiters.dedup_by_key(|thread| thread.id());
    facts.add_waiters(waiters);
    Ok(())
}

/// Strings and boxed numbers may be shared with any other object.
fn fields_of<'h>(object: Object<'h>) -> impl Iterator<Item = Object<'h>> {
    let fields = object
        .references()
        .take(if object.is_array() { 0 } else { usize::MAX });
    let fields = fields.filter_map(move |(_, id)| object.heap.object(id));
    fields.filter(|field| !field.has("value") && !field.is_array())
}
