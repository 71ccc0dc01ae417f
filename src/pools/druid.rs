//! Alibaba Druid. It counts its loans, and lists them only with `removeAbandoned`, so they are
//! found by their wrappers.

use super::{Member, PoolFacts, PoolReader, jdbc};
use crate::heap::{Object, Read};
use crate::jvm::{JavaThread, Jvm, Stamp};
use crate::model::{Purpose, Role, Text, stack};

pub struct Druid;

impl PoolReader for Druid {
    fn name(&self) -> &str {
        "Druid"
    }

    fn anchors(&self) -> Vec<&str> {
        vec!["pool.DruidDataSource"]
    }

    fn bookkeeping(&self) -> Vec<&str> {
        vec!["pool.DruidConnectionHolder"]
    }

    fn transit_frames(&self) -> Vec<&str> {
        vec![
            "DruidDataSource.getConnectionInternal",
            "DruidDataSource.getConnectionDirect",
            "DruidDataSource.recycle",
        ]
    }

    fn creation_frames(&self) -> Vec<&str> {
        vec!["DruidAbstractDataSource.createPhysicalConnection"]
    }

    fn read<'h>(&self, jvm: &Jvm<'h>, pool: Object<'h>) -> Read<Vec<PoolFacts>> {
        let mut facts = PoolFacts::new(self.name(), Purpose::Database, pool);
        let not_empty = pool.get("notEmpty")?;
        facts.add_parts([not_empty, pool.get("activeConnections")?]);
        jdbc::describe(&mut facts, pool.text("jdbcUrl"));
        facts.set_name(pool.text("name"));
        facts.pool.closed = pool.flag("closed")?;
        let slots = pool
            .nullable("connections")?
            .into_iter()
            .flat_map(Object::slots);
        facts.set_idle(
            slots
                .take(pool.count("poolingCount")? as usize)
                .flatten()
                .collect(),
        );
        facts.pool.borrowed = pool.count("activeCount")?;
        facts.set_capacity("maxActive", pool.int("maxActive")?);
        facts.set(Role::WaitLimit, "maxWait", pool.int("maxWait")?);
        facts.set(
            Role::Reclaim,
            "removeAbandoned",
            pool.flag("removeAbandoned")?,
        );
        if let Ok(ms @ 1..) = pool.int("socketTimeout") {
            facts.set(Role::ReadTimeout, "socketTimeout", ms);
        }
        facts.add_waiters(jvm.condition_waiters(not_empty)?);
        // The first borrower starts the pool under its lock, and `maxWait` does not
        // limit the others.
        let is_starting = |thread: &&JavaThread<'h>| {
            stack::has(
                stack::top(jvm.threads.frames(thread)),
                &["DruidDataSource.init"],
            )
        };
        let queue = jvm.lock_waiters(pool.get("lock.sync")?)?;
        facts.add_waiters(queue.into_iter().filter(is_starting));
        read_creator(jvm, pool, &mut facts)?;

        let mut latest = 0;
        for holder in jvm.pointing_at("pool.DruidConnectionHolder", "dataSource", pool) {
            latest = latest.max(holder.int("lastActiveTimeMillis")?);
            // Closing a wrapper clears its `holder`.
            for wrapper in jvm.pointing_at("pool.DruidPooledConnection", "holder", holder) {
                if !wrapper.flag("disable")? && !holder.flag("discard")? {
                    let mut member = Member::behind(holder, &[wrapper]).wrapped();
                    member.set_borrowed(wrapper.int("connectedTimeMillis")?);
                    member.loan.borrower =
                        wrapper.text("ownerThread.name").as_deref().map(Text::name);
                    member.loan.borrow_stack = wrapper
                        .get("connectStackTrace")
                        .map(Object::as_stack)
                        .unwrap_or_default();
                    member.loan.reclaimable =
                        pool.flag("removeAbandoned")? && !wrapper.flag("running")?;
                    latest = latest.max(wrapper.int("connectedTimeMillis")?);
                    facts.members.push(member);
                }
            }
        }
        facts.borrows = pool.int("connectCount").ok().map(|count| count as u64);
        facts.last_moved = Stamp::wall(latest);
        Ok(vec![facts])
    }
}

/// One thread creates every connection, unless a scheduler is set. Parked on `empty`,
/// it is just idle.
fn read_creator<'h>(jvm: &Jvm<'h>, pool: Object<'h>, facts: &mut PoolFacts) -> Read<()> {
    facts.pool.changing = pool.count("creatingCount")?;
    facts.creating_since = pool.int("createStartNanos").ok().and_then(Stamp::nanos);
    // `lastCreateError` stays for good, but a success clears `createError`.
    facts.pool.failure = pool.nullable("createError")?.map(Object::as_failure);
    let Some(creator) = pool.id_of("createConnectionThread")? else {
        return read_creation_tasks(jvm, pool, facts);
    };
    if jvm.threads.get(creator).is_none() {
        facts.pool.creator_gone = !facts.pool.closed;
    } else if !jvm
        .condition_waiters(pool.get("empty")?)?
        .iter()
        .any(|idle| idle.id() == creator)
        && !facts.pool.at_capacity()
    {
        facts.pool.changing = facts.pool.changing.max(1);
    }
    Ok(())
}

/// A race can leave the count of tasks at its cap with no task left (1.1.20), and then no other is
/// ever scheduled.
fn read_creation_tasks<'h>(jvm: &Jvm<'h>, pool: Object<'h>, facts: &mut PoolFacts) -> Read<()> {
    let (counted, cap) = (
        pool.count("createTaskCount")?,
        pool.count("maxCreateTaskCount")?,
    );
    let tasks = jvm
        .pointing_at("DruidDataSource$CreateConnectionTask", "this$0", pool)
        .len() as u32;
    facts.pool.changing = facts.pool.changing.max(counted.min(tasks));
    if counted >= cap && tasks == 0 {
        facts.pool.creator_gone = !facts.pool.closed;
        facts.set(Role::Creations, "maxCreateTaskCount", i64::from(cap));
    }
    Ok(())
}
