//! c3p0. Helper threads create connections and check them in, so one that the application closed
//! can still look lent.

use super::{Member, PoolFacts, PoolReader, Waiter, jdbc};
use crate::heap::{Object, Read};
use crate::jvm::{JavaThread, Jvm, Stamp};
use crate::model::{Basis, Claimant, Purpose, Role};

pub struct C3p0;

impl PoolReader for C3p0 {
    fn name(&self) -> &str {
        "c3p0"
    }

    fn anchors(&self) -> Vec<&str> {
        vec!["impl.C3P0PooledConnectionPool"]
    }

    fn bookkeeping(&self) -> Vec<&str> {
        vec!["c3p0.impl.NewPooledConnection"]
    }

    fn transit_frames(&self) -> Vec<&str> {
        vec![
            "BasicResourcePool.checkoutResource",
            "AbstractPoolBackedDataSource.getConnection",
            "NewProxyConnection.close",
        ]
    }

    fn creation_frames(&self) -> Vec<&str> {
        vec!["BasicResourcePool.doAcquire"]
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
            source.and_then(|source| {
                source.text("connectionPoolDataSource.nestedDataSource.jdbcUrl")
            }),
        );
        facts.pool.closed = pool.flag("broken")?;
        facts.pool.changing = pool.count("pending_acquires")?;
        facts.set_capacity("maxPoolSize", pool.int("max")?);
        facts.set(
            Role::WaitLimit,
            "checkoutTimeout",
            outer.int("checkoutTimeout")?,
        );
        facts.set(
            Role::Reclaim,
            "unreturnedConnectionTimeout",
            pool.int("destroy_unreturned_resc_time")? / 1000,
        );
        facts.set(
            Role::TrackBorrows,
            "debugUnreturnedConnectionStackTraces",
            pool.flag("debug_store_checkout_exceptions")?,
        );

        let unused = pool.get("unused")?.element_ids(usize::MAX)?;
        // A borrower takes only the first unused member. If that is being tested, it waits, and no
        // time-out ends that.
        let behind_a_test = waiters(jvm, pool, "otherWaiters")?;
        let in_a_test = pool.get("idleCheckResources")?.element_ids(usize::MAX)?;
        let is_held_up = !behind_a_test.is_empty()
            && unused
                .first()
                .is_some_and(|first| in_a_test.contains(first));
        let (mut members, mut latest) = (Vec::new(), 0);
        for (connection, card) in pool.get("managed")?.pairs()? {
            latest = latest
                .max(card.int("checkout_time")?)
                .max(card.int("last_checkin_time")?);
            if !unused.contains(&connection.id())
                || (is_held_up && in_a_test.contains(&connection.id()))
            {
                members.push(member(pool, connection, card)?);
            }
        }
        if is_held_up {
            facts.add_waiters(behind_a_test.into_iter().map(|thread| Waiter {
                thread: thread.id(),
                timed: false,
            }));
        } else {
            facts.set_idle(unused);
        }
        facts.set_members(members);
        facts.last_moved = Stamp::wall(latest);
        // The last failure is kept for good, so it says something only while
        // acquiring is still under way.
        facts.pool.failure = pool
            .nullable("lastAcquisitionFailiure")?
            .filter(|_| facts.pool.changing > 0)
            .map(Object::as_failure);

        facts.add_waiters(waiters(jvm, pool, "acquireWaiters")?);
        Ok(vec![facts])
    }
}

fn waiters<'j, 'h>(
    jvm: &'j Jvm<'h>,
    pool: Object<'h>,
    list: &str,
) -> Read<Vec<&'j JavaThread<'h>>> {
    let threads = pool
        .get(list)?
        .element_ids(usize::MAX)?
        .into_iter()
        .filter_map(|id| jvm.threads.get(id));
    Ok(threads.filter(|thread| thread.is_waiting()).collect())
}

fn member<'h>(pool: Object<'h>, connection: Object<'h>, card: Object<'h>) -> Read<Member> {
    let proxy = connection.nullable("exposedProxy")?;
    let mut member = Member::behind(connection, proxy.as_slice());
    // The time of a borrow is set only after the member has passed its test.
    match card.int("checkout_time")? {
        borrowed @ 1.. => member.set_borrowed(borrowed),
        _ => member.set_noted(card.int("last_checkin_time")?),
    }
    member.loan.reclaimable = pool.int("destroy_unreturned_resc_time")? > 0;
    member.loan.borrow_stack = card
        .get("checkoutStackTraceException")
        .map(Object::recorded_stack)
        .unwrap_or_default();
    // With no proxy it has been closed, and its check-in waits for a helper thread.
    if proxy.is_none() {
        member.otherwise = Some(Claimant::Queue.on(Basis::Recorded));
    }
    Ok(member)
}

/// A data source has one pool for each user, under keys that hold their passwords.
fn data_source<'h>(jvm: &Jvm<'h>, pool: Object<'h>) -> Option<Object<'h>> {
    let pools_of = |source: Object<'h>| {
        let pools = source
            .get("poolManager.authsToPools")
            .and_then(Object::values);
        pools.unwrap_or_default().iter().map(Object::id).collect()
    };
    jvm.leading_to(
        "impl.AbstractPoolBackedDataSource",
        "its pools",
        pools_of,
        pool,
    )
    .first()
    .copied()
}
