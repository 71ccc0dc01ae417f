//! reactor-pool, under Reactor Netty and R2DBC. Its borrowers are subscribers, and it
//! only counts its loans.
//!
//! Whoever has a loan has its reference, so a reference that is gone is a leak.

use hashbrown::HashMap;

use super::{Member, PoolFacts, PoolReader};
use crate::heap::{Object, Read};
use crate::jvm::{Jvm, Stamp};
use crate::model::{Basis, Claimant, Purpose, Role};

/// From an R2DBC factory, through any that it wraps, to its configuration.
const STEPS_TO_THE_HOST: usize = 5;
const ACQUIRED: i64 = 1;
/// The state of a request that has been written to its end.
const BODY_SENT: i64 = 2;

pub struct ReactorPool;

impl PoolReader for ReactorPool {
    fn name(&self) -> &str {
        "reactor-pool (Reactor Netty, R2DBC)"
    }

    fn anchors(&self) -> Vec<&str> {
        vec!["reactor.pool.SimpleDequePool"]
    }

    fn read<'h>(&self, jvm: &Jvm<'h>, pool: Object<'h>) -> Read<Vec<PoolFacts>> {
        let mut facts = PoolFacts::new("reactor-pool", Purpose::Other, pool);
        let size_setting = describe_client(jvm, pool, &mut facts)?;
        let strategy = pool.get("poolConfig.allocationStrategy")?;
        let strategy = strategy.get("delegate").unwrap_or(strategy);
        let unbounded = strategy.is_a("AllocationStrategies$UnboundedAllocationStrategy");
        facts.set_capacity(
            size_setting,
            if unbounded { -1 } else { strategy.int("max")? },
        );

        let idle = pool.nullable("idleResources")?;
        facts.pool.closed = idle.is_none();
        let idle = idle.map_or(Ok(Vec::new()), Object::elements)?;
        facts.set_idle(idle.iter().map(Object::id).collect());
        facts.pool.borrowed = pool.count("acquired")?;
        facts.set_requests(pool.get("pending")?.element_ids(usize::MAX)?);
        if let Some((capacity, permits)) = facts.pool.capacity.zip(strategy.count("permits").ok()) {
            facts.pool.changing = capacity
                .saturating_sub(permits)
                .saturating_sub(facts.pool.idle + facts.pool.borrowed);
        }
        // Before 0.2, a member counts as acquired while it is still being made.
        if pool.has("pendingBorrowerFirstInFirstServed") {
            facts.missing = Claimant::Callback.on(Basis::OnlyCounted);
        }

        let references = jvm
            .pointing_at("SimpleDequePool$QueuePooledRef", "pool", pool)
            .into_iter();
        let lent = references.filter(|reference| reference.int("state") == Ok(ACQUIRED));
        let lent: Vec<Object<'h>> = lent.collect();
        // A connection's observer goes on referring to the subscriber that once asked
        // for it to be opened.
        let observer =
            |reference: &Object<'h>| reference.get("poolable.client.connection.listener").ok();
        facts.add_parts(lent.iter().chain(&idle).filter_map(observer));
        facts.members = lent.into_iter().map(member).collect::<Read<_>>()?;
        // In a dump with garbage, the references of loans that have ended can look lent too.
        facts
            .members
            .sort_by_key(|member| std::cmp::Reverse(member.noted_at));
        facts.members.truncate(facts.pool.borrowed as usize);
        let returns = idle
            .into_iter()
            .filter_map(|reference| Stamp::wall(last_change(reference).ok()?));
        facts.last_moved = returns
            .chain(facts.members.iter().filter_map(|member| member.noted_at))
            .max();
        Ok(vec![facts])
    }
}

/// Returns the client's name for the pool's size.
fn describe_client<'h>(
    jvm: &Jvm<'h>,
    pool: Object<'h>,
    facts: &mut PoolFacts,
) -> Read<&'static str> {
    if let Some(r2dbc) = jvm
        .pointing_at("r2dbc.pool.ConnectionPool", "connectionPool", pool)
        .pop()
    {
        (facts.pool.library, facts.pool.purpose) = ("R2DBC".into(), Purpose::Database);
        facts.known_as(r2dbc);
        let config = r2dbc.get("factory")?.nearest(STEPS_TO_THE_HOST, |object| {
            object.has("host") && object.has("port")
        });
        facts.pool.endpoint = config.and_then(|path| path.last()?.as_endpoint());
        facts.set(
            Role::WaitLimit,
            "maxAcquireTime",
            r2dbc.millis("maxAcquireTime")?,
        );
        return Ok("maxSize");
    }
    let Some((provider, key)) = netty_key(jvm, pool) else {
        return Ok("sizeBetween");
    };
    (facts.pool.library, facts.pool.purpose) = ("Reactor Netty".into(), Purpose::Http);
    facts.set_name(provider.text("name"));
    facts.pool.endpoint = key.get("holder").ok().and_then(Object::as_socket_address);
    let is_for_this_host = |address: Object<'h>| address.as_socket_address() == facts.pool.endpoint;
    let own = provider
        .get("poolFactoryPerRemoteHost")?
        .pairs()?
        .into_iter()
        .find(|&(at, _)| is_for_this_host(at));
    let factory = own.map_or_else(
        || provider.get("defaultPoolFactory"),
        |(_, factory)| Ok(factory),
    )?;
    facts.set(
        Role::WaitLimit,
        "pendingAcquireTimeout",
        factory.int("pendingAcquireTimeout")?,
    );
    Ok("maxConnections")
}

/// A reference knows when its member was made and when it last came back.
fn last_change(reference: Object<'_>) -> Read<i64> {
    Ok(reference
        .int("releaseTimestamp|timeSinceRelease")?
        .max(reference.int("creationTimestamp")?))
}

fn member(reference: Object<'_>) -> Read<Member> {
    let mut member = Member::new(reference).wrapped();
    member.set_noted(last_change(reference)?);
    let connection = reference.get("poolable")?;
    if let Ok(channel) = connection.get("channel") {
        describe_exchange(channel.attribute_of_channel("$CONNECTION"), &mut member);
    } else if awaits_postgresql(connection) == Ok(true) {
        member.set_awaiting_its_peer();
    }
    Ok(member)
}

/// A channel always refers to its own reference, so only the state of its exchange says who has the
/// loan. A response whose body nobody has subscribed to keeps it for good.
fn describe_exchange(exchange: Option<Object<'_>>, member: &mut Member) {
    let Some(exchange) = exchange else {
        return member.set_with_a_callback();
    };
    let has_a_reader = exchange.flag("inbound.subscribedOnce|once");
    match exchange.id_of("responseState") {
        Ok(None) if exchange.int("statusAndHeadersSent") == Ok(BODY_SENT) => {
            member.set_awaiting_its_peer()
        }
        Ok(Some(_)) if has_a_reader == Ok(false) => {
            member.loan.claims.push(Claimant::Structure.on(Basis::Kept))
        }
        _ => member.set_with_a_callback(),
    }
}

/// A query is open, and no rows wait for a slow subscriber.
fn awaits_postgresql(connection: Object<'_>) -> Read<bool> {
    let subscriber = connection.get("client.messageSubscriber")?;
    let is_empty = |queue: &str| {
        let queue = subscriber.get(queue)?;
        Ok(queue.int("producerIndex")? == queue.int("consumerIndex")?)
    };
    Ok(!is_empty("conversations")? && is_empty("buffer")?)
}

/// The provider that has this pool, and the key that it has it under.
fn netty_key<'h>(jvm: &Jvm<'h>, pool: Object<'h>) -> Option<(Object<'h>, Object<'h>)> {
    let keys = jvm.search_once("Reactor Netty's keys", || {
        let mut keys = HashMap::new();
        for provider in jvm.heap.instances(&["resources.PooledConnectionProvider"]) {
            let entries = provider
                .get("channelPools")
                .and_then(Object::entries)
                .unwrap_or_default();
            keys.extend(
                entries
                    .into_iter()
                    .filter_map(|entry| Some((entry.value?, (provider.id(), entry.key?)))),
            );
        }
        keys
    });
    let &(provider, key) = keys.get(&pool.id())?;
    jvm.heap.object(provider).zip(jvm.heap.object(key))
}
