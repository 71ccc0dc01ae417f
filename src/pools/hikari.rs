//! HikariCP.
//!
//! Thread-local lists, closed proxies and the housekeeper's tasks all refer to entries that they do not hold.
//! So an entry is no handle: only its open proxy is.

use super::{Member, PoolFacts, PoolReader, jdbc};
use crate::heap::{Object, Read};
use crate::jvm::Jvm;
use crate::snapshot::{Purpose, Role, State};

const NOT_IN_USE: i64 = 0;
const IN_USE: i64 = 1;
const SUSPENDED: i64 = 1;
const SHUT_DOWN: i64 = 2;

pub struct Hikari;

impl PoolReader for Hikari {
    fn name(&self) -> &'static str {
        "HikariCP"
    }

    fn anchors(&self) -> &'static [&'static str] {
        &["pool.HikariPool"]
    }

    fn bookkeeping(&self) -> &'static [&'static str] {
        &["hikari.pool.PoolEntry"]
    }

    fn transit_frames(&self) -> &'static [&'static str] {
        &["ConcurrentBag.borrow", "HikariPool.getConnection", "pool.ProxyConnection.close"]
    }

    fn creation_frames(&self) -> &'static [&'static str] {
        &["HikariPool.createPoolEntry", "HikariPool$PoolEntryCreator.call"]
    }

    fn read<'h>(&self, jvm: &Jvm<'h>, pool: Object<'h>) -> Read<Vec<PoolFacts>> {
        let mut facts = PoolFacts::new(self.name(), Purpose::Database, pool);
        let (config, bag) = (pool.get("config")?, pool.get("connectionBag")?);
        let handoff = bag.get("handoffQueue")?;
        facts.add_parts([bag, handoff, handoff.get("transferer")?]);
        jvm.pointing_at("HikariDataSource", "pool", pool).into_iter().for_each(|source| facts.known_as(source));
        jdbc::describe(&mut facts, config.text("jdbcUrl"));
        facts.pool.name = pool.text("poolName");
        facts.pool.closed = pool.int("poolState")? == SHUT_DOWN;
        facts.pool.suspended = pool.int("poolState")? == SUSPENDED;
        facts.pool.failure = pool.nullable("lastConnectionFailure.value")?.map(Object::as_failure);
        facts.set_capacity("maximumPoolSize", config.int("maxPoolSize")?);
        facts.set(Role::WaitLimit, "connectionTimeout", pool.int("connectionTimeout")?);
        facts.set(Role::TrackBorrows, "leakDetectionThreshold", config.int("leakDetectionThreshold")?);

        let clock = Clock::of(jvm, pool);
        let (mut members, mut idle, mut latest) = (Vec::new(), Vec::new(), None);
        for entry in bag.get("sharedList")?.elements()? {
            latest = latest.max(Some(entry.int("lastAccessed")?));
            match entry.int("state")? {
                IN_USE => members.push(member(jvm, clock, entry)?),
                NOT_IN_USE => idle.push(entry.id()),
                _ => facts.pool.changing += 1,
            }
        }
        facts.set_members(members);
        facts.set_idle(idle);
        facts.pool.quiet_ms = latest.and_then(|time| clock.since(time));

        for node in handoff.chain("transferer.head", "next") {
            let node = node?;
            if !node.flag("isData")? && node.id_of("item")?.is_none() {
                facts.add_waiters(jvm.parked_thread(node)?);
            }
        }
        if facts.pool.suspended {
            let queue = jvm.lock_queue(pool.get("suspendResumeLock.acquisitionSemaphore.sync")?)?;
            facts.add_waiters(queue.into_iter().map(|queued| queued.thread));
        }
        // A data source that starts lazily holds its own monitor until the first connection is open.
        let blocked = jvm.threads.with_local(config.id()).filter(|thread| thread.state == State::Blocked);
        facts.add_waiters(blocked.filter(|thread| {
            jvm.threads.frames(thread).first().is_some_and(|top| top.is("HikariDataSource.getConnection"))
        }));
        Ok(vec![facts])
    }
}

fn member<'h>(jvm: &Jvm<'h>, clock: Clock, entry: Object<'h>) -> Read<Member> {
    // A closed proxy keeps its entry, but its delegate is replaced.
    let connection = entry.id_of("connection")?;
    let mut proxies = jvm.pointing_at("pool.ProxyConnection", "poolEntry", entry);
    proxies.retain(|proxy| proxy.id_of("delegate") == Ok(connection));
    let mut member = Member::behind(entry, &proxies);
    // This is the time of the last return. `lastBorrowed` is set only when metrics are on.
    member.loan.stamp = Some(entry.int("lastAccessed")?.to_string());
    member.loan.unreturned_ms = clock.since(entry.int("lastAccessed")?);
    let borrowed_at = entry.int("lastBorrowed")?;
    if borrowed_at != 0 && borrowed_at >= entry.int("lastAccessed")? {
        member.loan.age_ms = clock.since(borrowed_at);
    }
    if let Some(leak_task) = proxies.first().and_then(|proxy| proxy.get("leakTask").ok()) {
        member.loan.borrower = leak_task.text("threadName");
        member.loan.borrow_stack = leak_task.get("exception").map(Object::recorded_stack).unwrap_or_default();
    }
    Ok(member)
}

/// Hikari's clock is `nanoTime`, except on macOS. The dump's header has only the wall clock.
#[derive(Clone, Copy)]
struct Clock {
    /// Its latest known reading, which the time of the dump is at or after.
    now: Option<i64>,
    ticks_per_ms: i64,
}

impl Clock {
    fn of<'h>(jvm: &Jvm<'h>, pool: Object<'h>) -> Self {
        if jvm
            .static_object("util.ClockSource", "CLOCK")
            .is_some_and(|clock| clock.is_a("ClockSource$MillisecondClockSource"))
        {
            return Self { now: Some(jvm.heap.outline.taken_at_ms as i64), ticks_per_ms: 1 };
        }
        let housekeepers = jvm.pointing_at("HikariPool$HouseKeeper", "this$0", pool);
        let last_round = housekeepers.first().and_then(|housekeeper| housekeeper.int("previous").ok());
        Self { now: jvm.nano_time_of_last_collection().max(last_round), ticks_per_ms: 1_000_000 }
    }

    /// At least this long ago; `None` if it is after the latest known reading.
    fn since(self, then: i64) -> Option<u64> {
        u64::try_from(self.now?.checked_sub(then)? / self.ticks_per_ms).ok()
    }
}
