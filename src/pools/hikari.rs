//! HikariCP.
//!
//! Thread-local lists, closed proxies and the housekeeper's tasks all refer to entries that they do
//! not hold. So an entry is no handle: only its open proxy is.

use super::{Member, PoolFacts, PoolReader, Waiter, jdbc};
use crate::heap::{Object, Read};
use crate::jvm::{Jvm, Stamp};
use crate::model::{Purpose, Role, Text};

const NOT_IN_USE: i64 = 0;
const IN_USE: i64 = 1;
const SUSPENDED: i64 = 1;
const SHUT_DOWN: i64 = 2;
/// What a `connectionTimeout` of 0 is stored as.
const NO_TIME_OUT: i64 = i32::MAX as i64;

pub struct Hikari;

impl PoolReader for Hikari {
    fn name(&self) -> &str {
        "HikariCP"
    }

    fn anchors(&self) -> Vec<&str> {
        vec!["pool.HikariPool"]
    }

    fn bookkeeping(&self) -> Vec<&str> {
        vec!["hikari.pool.PoolEntry", "hikari.pool.PoolBagEntry"]
    }

    fn transit_frames(&self) -> Vec<&str> {
        vec![
            "ConcurrentBag.borrow",
            "HikariPool.getConnection",
            "BaseHikariPool.getConnection",
            "pool.ProxyConnection.close",
            "proxy.ConnectionProxy.close",
        ]
    }

    fn creation_frames(&self) -> Vec<&str> {
        vec![
            "HikariPool.createPoolEntry",
            "BaseHikariPool.addConnection",
            "HikariPool$PoolEntryCreator.call",
        ]
    }

    fn read<'h>(&self, jvm: &Jvm<'h>, pool: Object<'h>) -> Read<Vec<PoolFacts>> {
        let mut facts = PoolFacts::new(self.name(), Purpose::Database, pool);
        let (config, bag) = (
            pool.get("config|configuration")?,
            pool.get("connectionBag")?,
        );
        // Before 2.6 borrowers wait on a synchronizer, which 2.4 wrapped.
        let queue = bag.get("handoffQueue|synchronizer")?;
        let queue = queue.get("synchronizer").unwrap_or(queue);
        facts.add_parts([bag, queue].into_iter().chain(queue.get("transferer")));
        jvm.pointing_at("HikariDataSource", "pool", pool)
            .into_iter()
            .for_each(|source| facts.known_as(source));
        jdbc::describe(&mut facts, config.text("jdbcUrl"));
        facts.set_name(pool.text("poolName").or_else(|| config.text("poolName")));
        facts.pool.closed = pool.int("poolState")? == SHUT_DOWN;
        facts.pool.suspended = pool.int("poolState")? == SUSPENDED;
        facts.pool.failure = pool
            .nullable("lastConnectionFailure.value")?
            .map(Object::as_failure);
        facts.set_capacity("maximumPoolSize", config.int("maxPoolSize")?);
        let timed = pool.int("connectionTimeout")? != NO_TIME_OUT;
        facts.set(
            Role::WaitLimit,
            "connectionTimeout",
            if timed {
                pool.int("connectionTimeout")?
            } else {
                0
            },
        );
        facts.set(
            Role::TrackBorrows,
            "leakDetectionThreshold",
            config.int("leakDetectionThreshold")?,
        );

        let stamp = clock(jvm, pool);
        let (mut members, mut idle, mut latest) = (Vec::new(), Vec::new(), None);
        for entry in bag.get("sharedList")?.elements()? {
            latest = latest.max(Some(entry.int("lastAccessed|lastAccess")?));
            match entry.int("state")? {
                IN_USE => members.push(member(jvm, stamp, entry)?),
                NOT_IN_USE => idle.push(entry.id()),
                _ => facts.pool.changing += 1,
            }
        }
        facts.set_members(members);
        facts.set_idle(idle);
        facts.last_moved = latest.and_then(stamp);
        let housekeeper = jvm
            .pointing_at("HikariPool$HouseKeeper", "this$0", pool)
            .pop();
        facts.last_housekeeping =
            housekeeper.and_then(|housekeeper| stamp(housekeeper.int("previous").ok()?));

        facts.add_waiters(jvm.takers(queue)?.into_iter().map(|thread| Waiter {
            thread: thread.id(),
            timed,
        }));
        if facts.pool.suspended {
            let queue =
                jvm.lock_waiters(pool.get("suspendResumeLock.acquisitionSemaphore.sync")?)?;
            facts.add_waiters(queue);
        }
        // A data source that starts lazily holds its own monitor until the first
        // connection is open.
        facts.add_waiters(jvm.blocked_in(config, "HikariDataSource.getConnection"));
        Ok(vec![facts])
    }
}

fn member<'h>(jvm: &Jvm<'h>, stamp: fn(i64) -> Option<Stamp>, entry: Object<'h>) -> Read<Member> {
    // A closed proxy keeps its entry, but its delegate is replaced.
    let connection = entry.id_of("connection")?;
    let mut proxies = jvm.pointing_at("pool.ProxyConnection", "poolEntry", entry);
    proxies.extend(jvm.pointing_at("proxy.ConnectionProxy", "poolEntry|bagEntry", entry));
    proxies.retain(|proxy| proxy.id_of("delegate") == Ok(connection));
    let mut member = Member::behind(entry, &proxies).wrapped();

    let returned_at = entry.int("lastAccessed|lastAccess")?;
    member.loan.stamp = Some(returned_at);
    member.noted_at = stamp(returned_at);
    // `lastBorrowed` is set only when metrics are on.
    member.borrowed_at = entry
        .int("lastBorrowed|lastOpenTime")
        .ok()
        .and_then(stamp)
        .filter(|&borrowed| Some(borrowed) >= member.noted_at);
    let Some(&proxy) = proxies.first() else {
        return Ok(member);
    };
    // Up to 4.0.3 the proxy has the time of the borrow, or of a later commit.
    member.borrowed_at = member
        .borrowed_at
        .or_else(|| stamp(proxy.int("lastAccess").ok()?));
    if let Ok(leak_task) = proxy.get("leakTask") {
        member.loan.borrower = leak_task.text("threadName").as_deref().map(Text::name);
        member.loan.borrow_stack = leak_task
            .get("exception")
            .map(Object::recorded_stack)
            .unwrap_or_default();
    }
    Ok(member)
}

/// Hikari's clock is `nanoTime`, except on macOS and before 2.4.
fn clock(jvm: &Jvm<'_>, pool: Object<'_>) -> fn(i64) -> Option<Stamp> {
    let source = ["CLOCK", "INSTANCE"]
        .into_iter()
        .find_map(|field| jvm.static_object("util.ClockSource", field));
    if source.is_some_and(|source| source.is_a("ClockSource$MillisecondClockSource"))
        || !pool.has("config")
    {
        Stamp::wall
    } else {
        Stamp::nanos
    }
}
