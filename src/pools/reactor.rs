//! reactor-pool, under Reactor Netty and R2DBC. Its borrowers are subscribers, so no holder is named.

use super::{Member, PoolFacts, PoolReader};
use crate::heap::{Object, Read};
use crate::jvm::Jvm;
use crate::model::{Basis, Claimant, Purpose, Role};

const ACQUIRED: i64 = 1;

pub struct ReactorPool;

impl PoolReader for ReactorPool {
    fn name(&self) -> &'static str {
        "reactor-pool (Reactor Netty, R2DBC)"
    }

    fn anchors(&self) -> &'static [&'static str] {
        &["reactor.pool.SimpleDequePool"]
    }

    fn read<'h>(&self, jvm: &Jvm<'h>, pool: Object<'h>) -> Read<Vec<PoolFacts>> {
        let mut facts = PoolFacts::new("reactor-pool", Purpose::Other, pool);
        let mut size_setting = "sizeBetween";
        if let Some(r2dbc) = jvm.pointing_at("r2dbc.pool.ConnectionPool", "connectionPool", pool).pop() {
            (facts.pool.library, facts.pool.purpose, size_setting) = ("R2DBC".into(), Purpose::Database, "maxSize");
            facts.known_as(r2dbc);
            let config = r2dbc.get("factory")?.nearest(5, |object| object.has("host") && object.has("port"));
            facts.pool.endpoint = config.and_then(|path| path.last()?.as_endpoint());
            facts.set(Role::WaitLimit, "maxAcquireTime", r2dbc.millis("maxAcquireTime")?);
        } else if let Some((provider, key)) = netty_key(jvm, pool) {
            (facts.pool.library, facts.pool.purpose, size_setting) =
                ("Reactor Netty".into(), Purpose::Http, "maxConnections");
            facts.set_name(provider.text("name"));
            facts.pool.endpoint = key.get("holder").ok().and_then(Object::as_socket_address);
            facts.set(
                Role::WaitLimit,
                "pendingAcquireTimeout",
                provider.int("defaultPoolFactory.pendingAcquireTimeout")?,
            );
        }

        let strategy = pool.get("poolConfig.allocationStrategy")?;
        let strategy = strategy.get("delegate").unwrap_or(strategy);
        let unbounded = strategy.is_a("AllocationStrategies$UnboundedAllocationStrategy");
        facts.set_capacity(size_setting, if unbounded { -1 } else { strategy.int("max")? });
        facts.pool.closed = pool.id_of("idleResources")?.is_none();
        facts.pool.idle = pool.count("idleSize")?;
        facts.pool.borrowed = pool.count("acquired")?;
        facts.pool.callbacks = pool.count("pendingSize")?;
        facts.missing = Claimant::Callback.on(Basis::OnlyCounted);
        let references = jvm.pointing_at("SimpleDequePool$QueuePooledRef", "pool", pool).into_iter();
        let lent = references.filter(|reference| reference.int("state") == Ok(ACQUIRED));
        facts.members = lent.map(member).collect::<Read<_>>()?;
        // In a dump with garbage, the references of loans that have ended can look lent too.
        facts.members.sort_by_key(|member| std::cmp::Reverse(member.noted_at));
        facts.members.truncate(facts.pool.borrowed as usize);
        Ok(vec![facts])
    }
}

/// A reference knows when its member was made and last released, but not which subscriber has it.
fn member(reference: Object<'_>) -> Read<Member> {
    let mut member = Member::behind(reference, &[]);
    member.loan.claims.push(Claimant::Callback.on(Basis::OnlyCounted));
    member.set_noted(reference.int("releaseTimestamp")?.max(reference.int("creationTimestamp")?));
    Ok(member)
}

/// The provider that has this pool, and the key that it has it under.
fn netty_key<'h>(jvm: &Jvm<'h>, pool: Object<'h>) -> Option<(Object<'h>, Object<'h>)> {
    jvm.heap.instances(&["resources.PooledConnectionProvider"]).into_iter().find_map(|provider| {
        let entries = provider.get("channelPools").and_then(Object::entries).ok()?;
        let key = entries.into_iter().find(|entry| entry.value == Some(pool.id()))?.key?;
        Some((provider, jvm.heap.object(key)?))
    })
}
