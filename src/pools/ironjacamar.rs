//! IronJacamar, the pool of WildFly and JBoss EAP. One semaphore limits all of a data source's
//! inner pools.

use super::{Member, PoolFacts, PoolReader, jdbc, jta};
use crate::heap::{Object, Read};
use crate::jvm::{Jvm, Stamp};
use crate::model::{Purpose, Role};

pub struct IronJacamar;

impl PoolReader for IronJacamar {
    fn name(&self) -> &str {
        "IronJacamar"
    }

    fn anchors(&self) -> Vec<&str> {
        vec!["connectionmanager.pool.AbstractPool"]
    }

    fn bookkeeping(&self) -> Vec<&str> {
        vec![
            "listener.AbstractConnectionListener",
            "jdbc.BaseWrapperManagedConnection",
        ]
    }

    fn transit_frames(&self) -> Vec<&str> {
        vec![
            "connectionmanager.pool.AbstractPool.getConnection",
            "connectionmanager.pool.AbstractPool.returnConnection",
        ]
    }

    fn creation_frames(&self) -> Vec<&str> {
        vec!["*.createConnectionEventListener"]
    }

    fn read<'h>(&self, jvm: &Jvm<'h>, pool: Object<'h>) -> Read<Vec<PoolFacts>> {
        let mut facts = PoolFacts::new(self.name(), Purpose::Other, pool);
        let (settings, factory, permits) = (
            pool.get("poolConfiguration")?,
            pool.get("mcf")?,
            pool.get("permits.sync")?,
        );
        if factory.is_a("jdbc.BaseWrapperManagedConnectionFactory") {
            jdbc::describe(&mut facts, factory.text("connectionURL"));
        }
        facts.set_name(pool.text("poolName"));
        facts.pool.closed = pool.flag("shutdown")?;
        facts.set_capacity("max-pool-size", settings.int("maxSize")?);
        facts.set(
            Role::WaitLimit,
            "blocking-timeout-wait-millis",
            settings.int("blockingTimeout")?,
        );
        facts.add_parts([permits]);
        facts.add_waiters(jvm.lock_waiters(permits)?);

        let (mut members, mut idle) = (Vec::new(), Vec::new());
        for inner in pool.get("mcpPools")?.values()? {
            facts.add_parts([inner]);
            facts.last_moved = facts
                .last_moved
                .max(Stamp::wall(inner.int("lastUsed")?).filter(|_| has_lent(inner)));
            for (listener, is_lent) in listeners(inner)? {
                if is_lent {
                    members.push(member(listener)?);
                } else {
                    idle.push(listener.id());
                }
            }
        }
        facts.set_members(members);
        facts.set_idle(idle);
        let taken = settings
            .count("maxSize")?
            .saturating_sub(permits.count("state")?);
        facts.pool.changing = taken.saturating_sub(facts.pool.borrowed);
        Ok(vec![facts])
    }
}

/// Until its first loan, `lastUsed` is `Long.MAX_VALUE`.
fn has_lent(inner: Object<'_>) -> bool {
    inner.int("lastUsed") != Ok(i64::MAX)
}

/// Each connection's listener, and whether it is lent. The default inner pool has a map, and the
/// other kind two lists.
fn listeners(inner: Object<'_>) -> Read<Vec<(Object<'_>, bool)>> {
    let all = inner.get("cls")?;
    if let Ok(lent) = inner.get("checkedOut") {
        let (idle, lent) = (all.elements()?.into_iter(), lent.elements()?.into_iter());
        return Ok(idle
            .map(|it| (it, false))
            .chain(lent.map(|it| (it, true)))
            .collect());
    }
    all.pairs()?
        .into_iter()
        .map(|(listener, wrapper)| Ok((listener, wrapper.flag("checkedOut")?)))
        .collect()
}

fn member(listener: Object<'_>) -> Read<Member> {
    let open = listener.get("connectionHandles")?;
    let mut handles = open.get("al").unwrap_or(open).elements()?;
    if handles.is_empty() {
        handles.extend(
            listener
                .get("transactionSynchronization.currentTx")
                .into_iter()
                .flat_map(jta::layers_of),
        );
    }
    let mut member = Member::behind(listener, &handles);
    match listener.int("lastCheckedOut") {
        Ok(borrowed) => member.set_borrowed(borrowed),
        Err(_) => member.set_noted(listener.int("lastReturned|lastUse")?),
    }
    Ok(member)
}
