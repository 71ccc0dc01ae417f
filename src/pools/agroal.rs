//! Agroal, the pool of Quarkus and Keycloak.
//!
//! Each thread's cache refers to the handlers that it has returned. So a handler is no handle: its
//! open wrappers are, and the transaction that it is enlisted in.

use super::{Member, PoolFacts, PoolReader, Waiter, jdbc, jta};
use crate::heap::{Object, Read};
use crate::jvm::{JavaThread, Jvm, Stamp};
use crate::model::stack::{self, Awaited};
use crate::model::{Basis, Claimant, Purpose, Role, Text};

pub struct Agroal;

impl PoolReader for Agroal {
    fn name(&self) -> &str {
        "Agroal"
    }

    fn anchors(&self) -> Vec<&str> {
        vec!["agroal.pool.ConnectionPool"]
    }

    fn bookkeeping(&self) -> Vec<&str> {
        vec!["agroal.pool.ConnectionHandler"]
    }

    fn transit_frames(&self) -> Vec<&str> {
        vec![
            "agroal.pool.ConnectionPool.getConnection",
            "agroal.pool.ConnectionPool.returnConnectionHandler",
        ]
    }

    fn creation_frames(&self) -> Vec<&str> {
        vec!["agroal.pool.ConnectionFactory.createConnection"]
    }

    fn read<'h>(&self, jvm: &Jvm<'h>, pool: Object<'h>) -> Read<Vec<PoolFacts>> {
        let mut facts = PoolFacts::new(self.name(), Purpose::Database, pool);
        // The configuration is a view of the supplier that built it.
        let (settings, all) = (
            pool.get("configuration.this$0")?,
            pool.get("allConnections")?,
        );
        facts.add_parts([all, pool.get("connectionFactory")?]);
        jvm.pointing_at("agroal.pool.DataSource", "connectionPool", pool)
            .into_iter()
            .for_each(|it| facts.known_as(it));
        jdbc::describe(
            &mut facts,
            pool.text("connectionFactory.configuration.this$0.jdbcUrl"),
        );
        facts.set_name(name_in_quarkus(pool));
        facts.set_capacity("maxSize", settings.int("maxSize")?);
        let wait_ms = settings.millis("acquisitionTimeout")?;
        facts.set(Role::WaitLimit, "acquisitionTimeout", wait_ms);
        facts.set(
            Role::TrackBorrows,
            "leakTimeout",
            settings.millis("leakTimeout")?,
        );

        let (mut members, mut idle) = (Vec::new(), Vec::new());
        for handler in all.get("data")?.slots().flatten() {
            let handler = all.resolve(handler)?;
            let state = handler.constant("state")?;
            if state == "CHECKED_OUT" || (state == "VALIDATION" && jvm.is_in_hand(handler)) {
                members.push(member(
                    jvm,
                    pool,
                    handler,
                    jta::transaction_with(jvm, handler),
                )?);
            } else if state == "CHECKED_IN" {
                idle.push(handler.id());
            } else {
                facts.pool.changing += 1;
            }
        }
        facts.last_moved = members
            .iter()
            .filter_map(|member| member.borrowed_at.or(member.noted_at))
            .max();
        facts.set_members(members);
        facts.set_idle(idle);

        let waiters = waiters(jvm, pool, &mut facts)?;
        facts.add_waiters(waiters.into_iter().map(|thread| Waiter {
            thread: thread.id(),
            timed: wait_ms > 0,
        }));
        Ok(vec![facts])
    }
}

fn member<'h>(
    jvm: &Jvm<'h>,
    pool: Object<'h>,
    handler: Object<'h>,
    transaction: Option<Object<'h>>,
) -> Read<Member> {
    let connection = handler.id_of("connection")?;
    let mut handles = jvm.pointing_at("wrapper.ConnectionWrapper", "handler", handler);
    handles.retain(|wrapper| wrapper.id_of("wrappedConnection") == Ok(connection));
    let is_enlisted = handler.flag("enlisted")?;
    // More threads reach a transaction than a wrapper, the reaper for one. So it is
    // only the second choice.
    let is_with_its_transaction = is_enlisted && handles.is_empty() && transaction.is_some();
    handles.extend(
        transaction
            .filter(|_| is_with_its_transaction)
            .into_iter()
            .flat_map(jta::layers_of),
    );
    let mut member = Member {
        is_wrapped: !is_enlisted,
        ..Member::behind(handler, &handles)
    };
    member.loan.reclaimable = transaction.is_some_and(jta::has_a_time_limit);
    // The end of the transaction will return it, even if its wrapper has been dropped.
    if is_enlisted && !is_with_its_transaction {
        member.otherwise = Some(Claimant::Unseen.on(Basis::OnlyCounted));
    }

    // The handler notes the time only where some time-out needs it.
    let last_access = handler.int("lastAccess")?;
    if pool.flag("leakEnabled")? || pool.flag("reapEnabled")? {
        (member.borrowed_at, member.loan.stamp) = (Stamp::nanos(last_access), Some(last_access));
    } else if pool.flag("idleValidationEnabled") == Ok(true) {
        (member.noted_at, member.loan.stamp) = (Stamp::nanos(last_access), Some(last_access));
    }
    member.loan.borrower = handler
        .text("holdingThread.name")
        .as_deref()
        .map(Text::name);
    member.loan.borrow_stack = handler
        .get("acquisitionStackTrace")
        .map(Object::as_stack)
        .unwrap_or_default();
    Ok(member)
}

/// Borrowers wait on a synchronizer in 1.x, and later on a transfer queue. Some wait for a
/// connection to be opened.
fn waiters<'j, 'h>(
    jvm: &'j Jvm<'h>,
    pool: Object<'h>,
    facts: &mut PoolFacts,
) -> Read<Vec<&'j JavaThread<'h>>> {
    let queue = pool.get("handlerTransferQueue|synchronizer")?;
    facts.add_parts([queue]);
    let mut waiters = jvm.takers(queue)?;
    let awaits_a_new_one = |thread: &&JavaThread<'h>| {
        let top = stack::top(jvm.threads.frames(thread));
        let is_in_the_pool = top
            .last()
            .is_some_and(|caller| caller.is("ConnectionPool.handlerFromSharedCache"));
        thread.is_waiting() && is_in_the_pool && stack::awaited(top) == Awaited::Result
    };
    waiters.extend(jvm.threads.with_local(pool.id()).filter(awaits_a_new_one));
    Ok(waiters)
}

/// Agroal has no name for a pool, but the listener that Quarkus adds has that of its data source.
fn name_in_quarkus(pool: Object<'_>) -> Option<String> {
    let mut listeners = pool
        .get("listeners")
        .ok()?
        .slots()
        .flatten()
        .filter_map(|id| pool.heap.object(id));
    let title = listeners.find_map(|listener| listener.text("datasourceName"))?;
    // It reads `Datasource 'orders'`, or `Datasource '<default>'`.
    Some(
        title
            .split('\'')
            .nth(1)
            .unwrap_or(&title)
            .trim_matches(['<', '>'])
            .to_owned(),
    )
}
