//! Oracle's Universal Connection Pool. Its list of members is a structure of its own, so they are
//! found by their class.

use super::{Member, PoolFacts, PoolReader, Waiter, jdbc};
use crate::heap::{Object, Read};
use crate::jvm::{JavaThread, Jvm, Stamp};
use crate::model::stack::{self, Awaited};
use crate::model::{Purpose, Role};

const MEMBER: &str = "ucp.common.UniversalPooledConnectionImpl";
const PROXIES: [&str; 2] = [
    "ucp.jdbc.proxy.other.ConnectionProxy",
    "ucp.jdbc.proxy.oracle.ConnectionProxyBase",
];
const DEFAULT_WAIT_MS: i64 = 3000;

pub struct Ucp;

impl PoolReader for Ucp {
    fn name(&self) -> &str {
        "Oracle UCP"
    }

    fn anchors(&self) -> Vec<&str> {
        vec!["ucp.common.UniversalConnectionPoolBase"]
    }

    fn bookkeeping(&self) -> Vec<&str> {
        vec![MEMBER]
    }

    fn transit_frames(&self) -> Vec<&str> {
        vec![
            "PoolDataSourceImpl.getConnection",
            "UniversalConnectionPoolImpl.returnConnection",
        ]
    }

    fn creation_frames(&self) -> Vec<&str> {
        vec![
            "DataSourceConnectionFactoryAdapter.createConnection",
            "DriverConnectionFactoryAdapter.createConnection",
        ]
    }

    fn read<'h>(&self, jvm: &Jvm<'h>, pool: Object<'h>) -> Read<Vec<PoolFacts>> {
        let mut facts = PoolFacts::new(self.name(), Purpose::Database, pool);
        facts.add_parts([pool.get("core")?]);
        let sources = jvm.pointing_at("ucp.jdbc.PoolDataSourceImpl", "connectionPool|m_cp", pool);
        sources
            .into_iter()
            .for_each(|source| facts.known_as(source));
        jdbc::describe(&mut facts, None);
        read_settings(pool, &mut facts)?;

        let (mut members, mut idle) = (Vec::new(), Vec::new());
        for connection in jvm.pointing_at(MEMBER, "m_connectionPool", pool) {
            let borrowed_at = connection.int("borrowedStartTime|m_borrowedStartTime")?;
            facts.last_moved = facts.last_moved.max(Stamp::wall(borrowed_at));
            if connection.constant("m_status.value")? == "STATUS_CLOSED" {
                continue;
            }
            if connection.flag("available")? {
                idle.push(connection.id());
            } else {
                let mut member =
                    Member::behind(connection, &open_proxies(jvm, connection)).wrapped();
                member.set_borrowed(borrowed_at);
                members.push(member);
            }
        }
        facts.set_members(members);
        facts.set_idle(idle);

        // Each set of credentials has a semaphore, on which a borrower waits a slice
        // of its time at once.
        let waits = |thread: &&JavaThread<'h>| {
            let frames = jvm.threads.frames(thread);
            thread.is_waiting()
                && stack::awaited(frames) == Awaited::Permit
                && stack::has(frames, &["ucp.common.Core.borrow"])
        };
        let waiters = jvm.threads.with_local(pool.id()).filter(waits);
        facts.add_waiters(waiters.map(|thread| Waiter {
            thread: thread.id(),
            timed: true,
        }));
        Ok(vec![facts])
    }
}

/// Up to 21 each is a field. Later they are in an `EnumMap`, which lacks those that were never set.
fn read_settings(pool: Object<'_>, facts: &mut PoolFacts) -> Read<()> {
    let Ok(map) = pool.get("poolProperties.map") else {
        facts.set_name(pool.text("m_poolName.value"));
        facts.set_capacity("maxPoolSize", pool.int("m_maxPoolSize")?);
        facts.set(
            Role::WaitLimit,
            "connectionWaitTimeout",
            pool.int("m_connectionWaitTimeout")?.saturating_mul(1000),
        );
        return Ok(());
    };
    let (keys, values) = (map.get("keyUniverse")?, map.get("vals")?);
    let setting = |name: &str| {
        let is_it = |key| {
            pool.heap
                .object(key)
                .is_some_and(|key| key.text("name").as_deref() == Some(name))
        };
        let (_, value) = keys
            .slots()
            .zip(values.slots())
            .find(|(key, _)| key.is_some_and(is_it))?;
        pool.heap.object(value?)
    };
    let number = |name, default| setting(name).map_or(Ok(default), |boxed| boxed.int("value"));
    facts.set_name(setting("CONNECTION_POOL_NAME").and_then(Object::as_text));
    facts.set_capacity("maxPoolSize", number("MAX_POOL_SIZE", -1)?);
    let wait_ms = number("CONNECTION_WAIT_DURATION_IN_MILLIS", DEFAULT_WAIT_MS)?;
    facts.set(Role::WaitLimit, "connectionWaitDuration", wait_ms);
    Ok(())
}

fn open_proxies<'h>(jvm: &Jvm<'h>, connection: Object<'h>) -> Vec<Object<'h>> {
    let mut proxies = Vec::new();
    for class in PROXIES {
        for path in ["proxiedPooledConnection", "creator.val$upc"] {
            proxies.extend(jvm.pointing_at(class, path, connection));
        }
    }
    proxies.retain(|proxy| proxy.flag("closed") != Ok(true));
    proxies.sort_unstable_by_key(Object::id);
    proxies.dedup();
    proxies
}
