//! The pool of Vert.x's SQL clients. Its waiters are callbacks.
//!
//! A lent connection refers to the object that its borrower was given. That is the handle, and the
//! connection is not.

use super::{Member, PoolFacts, PoolReader};
use crate::heap::{Object, ObjectId, Read};
use crate::jvm::Jvm;
use crate::model::{Purpose, Role};

pub struct VertxSql;

impl PoolReader for VertxSql {
    fn name(&self) -> &str {
        "Vert.x SQL"
    }

    fn anchors(&self) -> Vec<&str> {
        vec![
            "sqlclient.impl.pool.SqlConnectionPool",
            "sqlclient.impl.pool.ConnectionPool",
        ]
    }

    fn bookkeeping(&self) -> Vec<&str> {
        vec![
            "SqlConnectionPool$PooledConnection",
            "sqlclient.impl.pool.ConnectionPool$PooledConnection",
        ]
    }

    fn read<'h>(&self, _: &Jvm<'h>, outer: Object<'h>) -> Read<Vec<PoolFacts>> {
        let mut facts = PoolFacts::new(self.name(), Purpose::Database, outer);
        // From 4.1 on it wraps the pool of Vert.x's core.
        let pool = outer.get("pool").unwrap_or(outer);
        facts.pool.closed = pool.flag("closed")?;
        facts.add_parts([pool]);
        facts.set_requests(requests(pool.get("waiters")?)?);
        facts.set_capacity("maxSize", outer.int("maxSize")?);
        if pool != outer {
            facts.name_setting(Role::WaitLimit, "connectionTimeout");
        }

        let (mut members, mut idle) = (Vec::new(), Vec::new());
        for (connection, is_lent) in connections(pool)? {
            let channel = connection.get("conn.socket.chctx.pipeline.channel");
            facts.pool.endpoint = channel.ok().and_then(Object::peer_of_channel);
            if is_lent {
                members.push(member(connection)?);
            } else {
                idle.push(connection.id());
            }
        }
        facts.set_members(members);
        facts.set_idle(idle);
        facts.pool.changing = pool
            .count("size")?
            .saturating_sub(facts.pool.borrowed + facts.pool.idle);
        Ok(vec![facts])
    }
}

/// From 4.1 on they are in a ring, which has a head of its own.
fn requests(waiters: Object<'_>) -> Read<Vec<ObjectId>> {
    if !waiters.has("head.next") {
        return waiters.element_ids(usize::MAX);
    }
    waiters
        .chain("head.next", "next")
        .take(waiters.count("size")? as usize)
        .map(|it| Ok(it?.id()))
        .collect()
}

/// Each open connection, and whether it is lent.
fn connections(pool: Object<'_>) -> Read<Vec<(Object<'_>, bool)>> {
    let Ok(slots) = pool.get("slots") else {
        let idle = pool.get("available")?.elements()?;
        return Ok(pool
            .get("all")?
            .elements()?
            .into_iter()
            .map(|it| (it, !idle.contains(&it)))
            .collect());
    };
    let mut connections = Vec::new();
    for slot in slots.slots().flatten() {
        let slot = pool.resolve(slot)?;
        connections.extend(slot.nullable("connection")?.zip(Some(is_lent(slot)?)));
    }
    Ok(connections)
}

/// A slot counts its leases from 4.2 on, and before that how many more it can give.
fn is_lent(slot: Object<'_>) -> Read<bool> {
    slot.flag("usage")
        .or_else(|_| Ok(slot.int("capacity")? < slot.int("maxCapacity")?))
}

fn member(connection: Object<'_>) -> Read<Member> {
    let borrowers = connection.nullable("holder")?;
    let mut member = Member::behind(connection, borrowers.as_slice());
    if connection.flag("conn.inflight")? {
        member.set_awaiting_its_peer();
    } else if borrowers.is_none() {
        member.set_with_a_callback();
    }
    Ok(member)
}
