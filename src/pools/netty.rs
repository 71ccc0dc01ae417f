//! Netty's `FixedChannelPool`. It only counts its loans, but each lent channel has
//! the pool in an attribute.
//!
//! A handler of the application may give a channel back when an answer comes. So a channel can be
//! called lost only if no answer is due: its protocol is HTTP and no request is open, or it has no
//! such handler.

use super::{Member, PoolFacts, PoolReader};
use crate::heap::{Object, Read};
use crate::jvm::Jvm;
use crate::knowledge::may_be_application;
use crate::model::{Basis, Claimant, NANOS_IN_MS, Purpose, Role};

pub struct FixedChannelPool;

impl PoolReader for FixedChannelPool {
    fn name(&self) -> &str {
        "Netty"
    }

    fn anchors(&self) -> Vec<&str> {
        vec!["netty.channel.pool.FixedChannelPool"]
    }

    fn read<'h>(&self, jvm: &Jvm<'h>, pool: Object<'h>) -> Read<Vec<PoolFacts>> {
        let mut facts = PoolFacts::new(self.name(), Purpose::Other, pool);
        facts.pool.endpoint = pool
            .get("bootstrap.remoteAddress")
            .ok()
            .and_then(Object::as_socket_address);
        facts.set_capacity("maxConnections", pool.int("maxConnections")?);
        facts.set(
            Role::WaitLimit,
            "acquireTimeoutMillis",
            pool.int("acquireTimeoutNanos")?.div_euclid(NANOS_IN_MS),
        );
        facts.set_idle(pool.get("deque")?.element_ids(usize::MAX)?);
        facts.set_requests(pool.get("pendingAcquireQueue")?.element_ids(usize::MAX)?);
        facts.pool.borrowed = pool.count("acquiredChannelCount")?;
        // A channel counts as lent while it is being opened, and after it has been closed.
        facts.missing = Claimant::Callback.on(Basis::OnlyCounted);
        for channel in jvm
            .channels_marked_with(pool)
            .into_iter()
            .filter(|channel| channel.flag("registered") == Ok(true))
        {
            facts.add_parts(plumbing(channel));
            facts.members.push(member(channel));
        }
        Ok(vec![facts])
    }
}

/// What leads from the event loop to the channel, whoever has it.
fn plumbing(channel: Object<'_>) -> impl Iterator<Item = Object<'_>> {
    let paths = [
        "selectionKey",
        "unsafe",
        "pipeline",
        "pipeline.head",
        "pipeline.tail",
        "eventLoop.channels.values",
    ];
    paths
        .into_iter()
        .filter_map(move |path| channel.get(path).ok())
        .chain(channel.attributes_of_channel())
}

fn member(channel: Object<'_>) -> Member {
    let mut member = Member::new(channel);
    member
        .handles
        .extend(channel.contexts_of_channel().map(|context| context.id()));
    member.loan.peer = channel.peer_of_channel();
    match channel
        .handlers_of_channel()
        .find(|handler| handler.is_a("http.HttpClientCodec"))
    {
        Some(http) if http.get("queue").and_then(Object::size) != Ok(0) => {
            member.set_awaiting_its_peer()
        }
        Some(http) if is_between_responses(http) => {}
        None if !channel
            .handlers_of_channel()
            .any(|handler| may_be_application(handler.class_name())) => {}
        _ => member.set_with_a_callback(),
    }
    member
}

fn is_between_responses(http: Object<'_>) -> bool {
    let is_at_the_start = http.int("inboundHandler.currentState.ordinal") == Ok(0);
    is_at_the_start && http.flag("done") == Ok(false)
}
