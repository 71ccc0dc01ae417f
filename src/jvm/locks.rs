//! `AbstractQueuedSynchronizer`: who is queued on a condition or a lock, and who holds it.
//!
//! JDK 14 (JDK-8229442) rewrote the nodes: `thread` became `waiter`, and `waitStatus`
//! became `status`.

use super::{JavaThread, Jvm};
use crate::heap::{Object, ObjectId, Read};
use crate::model::{LockKind, State};

/// The JDK's marks for a node in a condition's queue: a bit of `status`, and the older
/// `waitStatus`.
const COND: i64 = 2;
const CONDITION: i64 = -2;

impl Object<'_> {
    /// The synchronizer that a thread parked on this is queued for. One that was signalled on a
    /// condition now waits for the condition's lock.
    pub fn as_synchronizer(self) -> Option<Self> {
        let sync = if self.has("firstWaiter") {
            self.get("this$0").unwrap_or(self)
        } else {
            self
        };
        sync.has("exclusiveOwnerThread").then_some(sync)
    }

    pub fn exclusive_owner(self) -> Read<Option<ObjectId>> {
        self.id_of("exclusiveOwnerThread")
    }

    /// Which of the JDK's locks this synchronizer is inside.
    pub fn lock_kind(self) -> Option<LockKind> {
        LockKind::of_class(self.class_name())
    }
}

/// A thread in a lock's queue.
pub struct Queued<'j, 'h> {
    pub thread: &'j JavaThread<'h>,
    /// It wants a read lock or a permit.
    pub shared: bool,
}

impl<'h> Jvm<'h> {
    /// The threads that still wait on a `Condition`. One that has been signalled looks the same in
    /// its stack, but has left this queue for the lock's.
    pub fn condition_waiters(&self, condition: Object<'h>) -> Read<Vec<&JavaThread<'h>>> {
        let mut waiters = Vec::new();
        for node in condition.chain("firstWaiter", "nextWaiter") {
            let node = node?;
            let on_condition = if node.has("status") {
                node.int("status")? & COND != 0
            } else {
                node.int("waitStatus")? == CONDITION
            };
            waiters.extend(self.parked_thread(node)?.filter(|_| on_condition));
        }
        Ok(waiters)
    }

    /// The threads queued for a lock or a semaphore, first in line first.
    pub fn lock_queue(&self, sync: Object<'h>) -> Read<Vec<Queued<'_, 'h>>> {
        let mut queue = Vec::new();
        // From the tail, because `next` is set later than `prev`.
        for node in sync.chain("tail", "prev") {
            let node = node?;
            let (cancelled, shared) = if node.has("status") {
                (
                    node.int("status")? < 0,
                    node.class_name().ends_with("$SharedNode"),
                )
            } else {
                (
                    node.int("waitStatus")? > 0,
                    node.id_of("nextWaiter")?.is_some(),
                )
            };
            queue.extend(
                self.parked_thread(node)?
                    .filter(|_| !cancelled)
                    .map(|thread| Queued { thread, shared }),
            );
        }
        queue.reverse();
        Ok(queue)
    }

    /// The threads of `lock_queue`, whatever each of them wants.
    pub fn lock_waiters(&self, sync: Object<'h>) -> Read<Vec<&JavaThread<'h>>> {
        Ok(self
            .lock_queue(sync)?
            .into_iter()
            .map(|queued| queued.thread)
            .collect())
    }

    /// The threads that wait to be handed an item: in a synchronizer's queue, a `SynchronousQueue`
    /// or a transfer queue.
    pub fn takers(&self, queue: Object<'h>) -> Read<Vec<&JavaThread<'h>>> {
        if queue.as_synchronizer().is_some() {
            return self.lock_waiters(queue);
        }
        let mut takers = Vec::new();
        for node in queue
            .get("transferer")
            .unwrap_or(queue)
            .chain("head", "next")
        {
            let node = node?;
            if !node.flag("isData")? && node.id_of("item")?.is_none() {
                takers.extend(self.parked_thread(node)?);
            }
        }
        Ok(takers)
    }

    /// The threads that want to enter a synchronized method of `object`, named as `Class.method`.
    pub fn blocked_in(
        &self,
        object: Object<'h>,
        method: &str,
    ) -> impl Iterator<Item = &JavaThread<'h>> {
        let is_entering = move |thread: &&JavaThread<'h>| {
            thread.state == State::Blocked
                && self
                    .threads
                    .frames(thread)
                    .first()
                    .is_some_and(|top| top.is(method))
        };
        self.threads.with_local(object.id()).filter(is_entering)
    }

    /// The waiting thread that a node of any of the JDK's queues names.
    pub fn parked_thread(&self, node: Object<'h>) -> Read<Option<&JavaThread<'h>>> {
        Ok(node
            .id_of("waiter|thread")?
            .and_then(|id| self.threads.get(id))
            .filter(|thread| thread.is_waiting()))
    }

    /// The live threads that hold the read lock of a `ReentrantReadWriteLock`.
    pub fn readers(&self, sync: Object<'h>) -> Read<Vec<ObjectId>> {
        // The count is the upper half of `state`, an int until JDK 25 made it a long.
        let shift = if sync.is_a("AbstractQueuedLongSynchronizer") {
            32
        } else {
            16
        };
        if sync.int("state")? >> shift == 0 {
            return Ok(Vec::new());
        }
        let (first, key) = (sync.id_of("firstReader")?, sync.id_of("readHolds")?);
        let holds = |thread: &&JavaThread<'h>| {
            let counter = || {
                thread
                    .thread_locals()
                    .find(|entry| entry.0 == key)
                    .and_then(|entry| self.heap.object(entry.1?))
            };
            Some(thread.id()) == first
                || counter()
                    .is_some_and(|counter| counter.int("count").is_ok_and(|count| count > 0))
        };
        Ok(self
            .threads
            .all
            .iter()
            .filter(holds)
            .map(JavaThread::id)
            .collect())
    }
}
