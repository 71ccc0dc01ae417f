//! Tomcat's JDBC pool.

use super::{Member, PoolFacts, PoolReader, Waiter, jdbc};
use crate::heap::{Object, Read};
use crate::jvm::{JavaThread, Jvm};
use crate::model::{Purpose, Role, parse_frame};

pub struct TomcatJdbc;

impl PoolReader for TomcatJdbc {
    fn name(&self) -> &str {
        "Tomcat JDBC"
    }

    fn anchors(&self) -> Vec<&str> {
        vec!["tomcat.jdbc.pool.ConnectionPool"]
    }

    fn transit_frames(&self) -> Vec<&str> {
        vec![
            "pool.ConnectionPool.borrowConnection",
            "pool.ConnectionPool.getConnection",
            "pool.ConnectionPool.returnConnection",
        ]
    }

    fn creation_frames(&self) -> Vec<&str> {
        vec!["pool.ConnectionPool.createConnection"]
    }

    fn read<'h>(&self, jvm: &Jvm<'h>, pool: Object<'h>) -> Read<Vec<PoolFacts>> {
        let mut facts = PoolFacts::new(self.name(), Purpose::Database, pool);
        let (properties, busy, idle) = (
            pool.get("poolProperties")?,
            pool.get("busy")?,
            pool.get("idle")?,
        );
        facts.add_parts([busy, idle]);
        jvm.pointing_at("pool.DataSourceProxy", "pool", pool)
            .into_iter()
            .for_each(|source| facts.known_as(source));
        jdbc::describe(&mut facts, properties.text("url"));
        facts.set_name(properties.text("name"));
        facts.pool.closed = pool.flag("closed")?;
        facts.set_capacity("maxActive", properties.int("maxActive")?);
        facts.set(Role::WaitLimit, "maxWait", properties.int("maxWait")?);
        facts.set(
            Role::Reclaim,
            "removeAbandoned",
            properties.flag("removeAbandoned")?,
        );
        facts.set(
            Role::TrackBorrows,
            "logAbandoned",
            properties.flag("logAbandoned")?,
        );

        let reclaims = properties.flag("removeAbandoned")?
            && properties.int("removeAbandonedTimeout")? > 0
            && pool.id_of("poolCleaner")?.is_some();
        let lent = |connection: Object<'h>| {
            let mut member = Member::new(connection).wrapped();
            // The pool reads this time before the borrower queues.
            member.set_noted(connection.int("timestamp")?);
            member.loan.reclaimable = reclaims;
            member.loan.borrow_stack = connection
                .text("abandonTrace")
                .iter()
                .flat_map(|trace| trace.lines().filter_map(parse_frame))
                .collect();
            Ok(member)
        };
        facts.set_idle(
            if idle.has("waiters") {
                idle.get("items")?
            } else {
                idle
            }
            .element_ids(usize::MAX)?,
        );
        let mut out = busy.elements()?;
        let mut unlisted = jvm.pointing_at("jdbc.pool.PooledConnection", "parent", pool);
        unlisted.retain(|it| {
            jvm.is_in_hand(*it) && !out.contains(it) && !facts.idle_members.contains(&it.id())
        });
        for connection in unlisted {
            out.extend(is_in_a_check(connection)?.then_some(connection));
        }
        facts.set_members(out.into_iter().map(lent).collect::<Read<_>>()?);
        facts.borrows = pool.int("borrowedCount").ok().map(|count| count as u64);
        facts.pool.changing = pool
            .count("size")?
            .saturating_sub(facts.pool.idle + facts.pool.borrowed);

        // An unlimited wait is a park for nearly `Long.MAX_VALUE`, so here the
        // setting decides, not the state.
        let timed = properties.int("maxWait")? > 0;
        facts.add_waiters(waiters(jvm, idle)?.into_iter().map(|thread| Waiter {
            thread: thread.id(),
            timed,
        }));
        // A data source starts its pool under its own monitor, when the first borrower comes.
        for source in jvm.pointing_at("pool.DataSourceProxy", "poolProperties", properties) {
            let is_starting = source.id_of("pool")?.is_none() && jvm.is_in_hand(pool);
            facts.add_waiters(
                jvm.blocked_in(source, "DataSourceProxy.pCreatePool")
                    .filter(|_| is_starting),
            );
        }
        Ok(vec![facts])
    }
}

/// For one that is in neither queue: it is being checked or rolled back, and not being made or
/// thrown away.
fn is_in_a_check(connection: Object<'_>) -> Read<bool> {
    let is_open = connection.id_of("connection")?.is_some() && !connection.flag("released")?;
    Ok(is_open && connection.int("timestamp")? > 0)
}

fn waiters<'j, 'h>(jvm: &'j Jvm<'h>, idle: Object<'h>) -> Read<Vec<&'j JavaThread<'h>>> {
    // With `fairQueue` off, it is one of the JDK's queues.
    if !idle.has("waiters") {
        return jvm.condition_waiters(idle.get("notEmpty")?);
    }
    let mut waiters = Vec::new();
    for latch in idle.get("waiters")?.elements()? {
        if latch.id_of("item")?.is_none() {
            waiters.extend(jvm.lock_waiters(latch.get("sync")?)?);
        }
    }
    Ok(waiters)
}
