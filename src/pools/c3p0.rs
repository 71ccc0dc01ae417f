//! c3p0. Helper threads create connections and check them in, so one that the application closed can still look lent.

use super::{Member, PoolFacts, PoolReader, jdbc};
use crate::heap::{Object, Read};
use crate::jvm::{Jvm, Stamp};
use crate::model::{Basis, Claimant, Purpose, Role};

pub struct C3p0;

impl PoolReader for C3p0 {
    fn name(&self) -> &'static str {
        "c3p0"
    }

    fn anchors(&self) -> &'static [&'static str] {
        &["impl.C3P0PooledConnectionPool"]
    }

    fn bookkeeping(&self) -> &'static [&'static str] {
        &["c3p0.impl.NewPooledConnection"]
    }

    fn transit_frames(&self) -> &'static [&'static str] {
        &[
            "BasicResourcePool.checkoutResource",
            "AbstractPoolBackedDataSource.getConnection",
            "NewProxyConnection.close",
        ]
    }

    fn creation_frames(&self) -> &'static [&'static str] {
        &["BasicResourcePool.doAcquire"]
    }

    fn read<'h>(&self, jvm: &Jvm<'h>, outer: Object<'h>) -> Read<Vec<PoolFacts>> {
        let mut facts = PoolFacts::new(self.name(), Purpose::Database, outer);
        let pool = outer.get("rp")?;
        facts.add_parts([pool]);
        let source = data_source(jvm, outer);
        source.into_iter().for_each(|source| facts.known_as(source));
        facts.set_name(source.and_then(|source| source.text("dataSourceName")));
        jdbc::describe(
            &mut facts,
            source.and_then(|source| source.text("connectionPoolDataSource.nestedDataSource.jdbcUrl")),
        );
        facts.pool.closed = pool.flag("broken")?;
        facts.pool.changing = pool.count("pending_acquires")?;
        facts.set_capacity("maxPoolSize", pool.int("max")?);
        facts.set(Role::WaitLimit, "checkoutTimeout", outer.int("checkoutTimeout")?);
        facts.set(Role::Reclaim, "unreturnedConnectionTimeout", pool.int("destroy_unreturned_resc_time")? / 1000);
        facts.set(
            Role::TrackBorrows,
            "debugUnreturnedConnectionStackTraces",
            pool.flag("debug_store_checkout_exceptions")?,
        );

        facts.set_idle(pool.get("unused")?.element_ids(usize::MAX)?);
        let (mut members, mut latest) = (Vec::new(), 0);
        for (connection, card) in pool.get("managed")?.pairs()? {
            latest = latest.max(card.int("checkout_time")?).max(card.int("last_checkin_time")?);
            if !facts.idle_members.contains(&connection.id()) {
                members.push(member(pool, connection, card)?);
            }
        }
        facts.set_members(members);
        facts.last_moved = Stamp::wall(latest);
        // The last failure is kept for good, so it says something only while acquiring is still under way.
        facts.pool.failure =
            pool.nullable("lastAcquisitionFailiure")?.filter(|_| facts.pool.changing > 0).map(Object::as_failure);

        let waiters = pool.get("acquireWaiters")?.element_ids(usize::MAX)?;
        facts
            .add_waiters(waiters.into_iter().filter_map(|id| jvm.threads.get(id)).filter(|thread| thread.is_waiting()));
        Ok(vec![facts])
    }
}

fn member<'h>(pool: Object<'h>, connection: Object<'h>, card: Object<'h>) -> Read<Member> {
    let proxy = connection.nullable("exposedProxy")?;
    let mut member = Member::behind(connection, proxy.as_slice());
    member.set_borrowed(card.int("checkout_time")?);
    member.loan.reclaimable = pool.int("destroy_unreturned_resc_time")? > 0;
    member.loan.borrow_stack = card.get("checkoutStackTraceException").map(Object::recorded_stack).unwrap_or_default();
    // With no proxy it has been closed, and its check-in waits for a helper thread.
    if proxy.is_none() {
        member.otherwise = Some(Claimant::Queue.on(Basis::Recorded));
    }
    Ok(member)
}

/// A data source has one pool for each user, under keys that hold their passwords.
fn data_source<'h>(jvm: &Jvm<'h>, pool: Object<'h>) -> Option<Object<'h>> {
    jvm.heap.instances(&["impl.AbstractPoolBackedDataSource"]).into_iter().find(|source| {
        source.get("poolManager.authsToPools").and_then(Object::values).is_ok_and(|pools| pools.contains(&pool))
    })
}
