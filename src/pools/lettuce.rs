//! What a Lettuce connection is doing, whichever pool it is of.

use super::{Member, PoolFacts, redis};
use crate::heap::Object;
use crate::jvm::{Jvm, Stamp};
use crate::model::{Basis, Claimant};

/// Ends a chain of wrappers that damage has made a ring.
const MAX_WRAPPERS: usize = 8;

pub fn add_commands(jvm: &Jvm<'_>, facts: &mut PoolFacts) {
    for member in &mut facts.members {
        let mut objects = member
            .handles
            .iter()
            .chain(&member.parts)
            .filter_map(|&id| jvm.heap.object(id));
        let connection = objects.find(|object| object.is_a("lettuce.core.RedisChannelHandler"));
        if let Some((connection, command)) =
            connection.and_then(|it| Some((it, first_unanswered(it)?)))
        {
            describe(member, connection, command);
            facts.last_moved = facts.last_moved.max(sent_at(connection, command));
        }
    }
}

fn describe(member: &mut Member, connection: Object<'_>, command: Object<'_>) {
    if name(command).is_some_and(|name| redis::waits_for_a_message(&name)) {
        return member.set_kept_by_design();
    }
    member.loan.awaits_its_peer = true;
    member.otherwise = Some(Claimant::Callback.on(Basis::Recorded));
    member.used_at = sent_at(connection, command).or(member.used_at);
}

fn first_unanswered(connection: Object<'_>) -> Option<Object<'_>> {
    let writers = std::iter::successors(connection.get("channelWriter").ok(), |it| {
        it.get("writer|delegate").ok()
    });
    let channel = writers
        .take(MAX_WRAPPERS)
        .find_map(|writer| writer.get("channel").ok())?;
    let handler = channel
        .handlers_of_channel()
        .find(|handler| handler.is_a("protocol.CommandHandler"))?;
    let commands = handler.get("stack").ok()?;
    // 6.5 replaced the JDK's deque with a linked list of its own.
    commands
        .get("head.value")
        .ok()
        .or_else(|| commands.elements().ok()?.first().copied())
}

/// A command is wrapped once or twice, for its future and for its metrics.
fn layers(command: Object<'_>) -> impl Iterator<Item = Object<'_>> {
    std::iter::successors(Some(command), |layer| layer.get("command").ok()).take(MAX_WRAPPERS)
}

fn name(command: Object<'_>) -> Option<String> {
    layers(command).last()?.text("type.name")
}

/// Known only where a timer will end the command, as it does by default from 6.5 on.
fn sent_at(connection: Object<'_>, command: Object<'_>) -> Option<Stamp> {
    let writer = connection
        .get("channelWriter")
        .ok()
        .filter(|it| it.flag("applyConnectionTimeout") == Ok(true))?;
    let future =
        layers(command).find(|layer| layer.is_a("java.util.concurrent.CompletableFuture"))?;
    let mut callbacks = future
        .chain("stack", "next")
        .flatten()
        .filter_map(|completion| completion.get("fn").ok());
    let of_the_writer =
        callbacks.find(|callback| callback.class_name().contains("ExpiryWriter"))?;
    let mut timers = of_the_writer
        .references()
        .filter_map(|(_, id)| writer.heap.object(id));
    timers.find_map(|timer| timer.start_of_timer(connection.millis("timeout").ok()?))
}
