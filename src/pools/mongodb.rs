//! The MongoDB driver. It only counts its loans, so they are found by their wrappers.

use super::{Member, PoolFacts, PoolReader};
use crate::heap::{Object, ObjectId, Read};
use crate::jvm::Jvm;
use crate::model::{Purpose, Role};

pub struct MongoDb;

impl PoolReader for MongoDb {
    fn name(&self) -> &str {
        "MongoDB"
    }

    fn anchors(&self) -> Vec<&str> {
        vec!["mongodb.internal.connection.DefaultConnectionPool"]
    }

    fn transit_frames(&self) -> Vec<&str> {
        vec![
            "DefaultConnectionPool.get",
            "DefaultConnectionPool$PooledConnection.close",
        ]
    }

    fn creation_frames(&self) -> Vec<&str> {
        vec!["UsageTrackingInternalConnection.open"]
    }

    fn read<'h>(&self, jvm: &Jvm<'h>, outer: Object<'h>) -> Read<Vec<PoolFacts>> {
        let mut facts = PoolFacts::new(self.name(), Purpose::Mongodb, outer);
        let (pool, address) = (outer.get("pool")?, outer.get("serverId.address")?);
        facts.add_parts([pool]);
        facts.pool.endpoint = address.as_endpoint();
        facts.set_idle(idle_members(pool.get("available")?)?);
        facts.set_capacity("maxPoolSize", pool.int("maxSize")?);
        // A `maxPoolSize` of 0 is stored as the largest int.
        facts.pool.capacity = facts
            .pool
            .capacity
            .filter(|&capacity| capacity < i32::MAX as u32);
        facts.set(
            Role::WaitLimit,
            "waitQueueTimeoutMS",
            outer.int("settings.maxWaitTimeMS")?,
        );

        // The first wait is for a permit: a semaphore up to 4.3, then a counter with a condition.
        let free_permits = if let Ok(state) = pool.get("stateAndPermits") {
            let condition = state.get("permitAvailableOrClosedOrPausedCondition")?;
            facts.add_parts([condition]);
            facts.add_waiters(jvm.condition_waiters(condition)?);
            facts.pool.closed = state.flag("closed")?;
            state.count("permits")?
        } else {
            let sync = pool.get("permits.sync")?;
            facts.add_parts([sync]);
            facts.add_waiters(jvm.lock_waiters(sync)?);
            facts.pool.closed = pool.flag("closed")?;
            sync.count("state")?
        };
        // The second, since 4.3, is for a turn to open a connection. Those who wait
        // there have a permit.
        if let Ok(condition) =
            outer.get("openConcurrencyLimiter.permitAvailableOrHandedOverOrClosedOrPausedCondition")
        {
            facts.add_parts([condition]);
            facts.add_waiters(jvm.condition_waiters(condition)?);
        }

        let taken = pool.count("maxSize")?.saturating_sub(free_permits);
        for wrapper in jvm.pointing_at("DefaultConnectionPool$PooledConnection", "this$0", outer) {
            let connection = wrapper.get("wrapped")?;
            if wrapper.flag("isClosed")? {
                continue;
            }
            if connection.int("openedAt")? == i64::MAX {
                facts.pool.changing += 1;
            } else {
                let mut member = Member::behind(connection, &[wrapper]).wrapped();
                member.set_noted(connection.int("lastUsedAt")?);
                facts.members.push(member);
            }
        }
        facts.pool.changing = facts.pool.changing.min(taken);
        facts.pool.borrowed = taken - facts.pool.changing;
        Ok(vec![facts])
    }
}

/// 3.x has a deque of its own, whose nodes are atomic references to the next.
fn idle_members(deque: Object<'_>) -> Read<Vec<ObjectId>> {
    if !deque.has("header") {
        return deque.element_ids(usize::MAX);
    }
    deque
        .chain("header", "value")
        .filter_map(|node| node.and_then(|node| node.id_of("element")).transpose())
        .collect()
}
