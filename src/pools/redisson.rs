//! Redisson: for each node, a pool for commands and one for subscriptions. Its
//! waiters are callbacks.

use hashbrown::HashSet;

use super::{Member, PoolFacts, PoolReader, Unanswered, redis};
use crate::heap::{Object, ObjectId, Read};
use crate::jvm::{Jvm, Stamp};
use crate::model::{Basis, Claimant, Purpose};

/// How an attempt ends whose answer is late: the last one with the first, and those
/// before with the second.
const GIVEN_UP: [&str; 2] = [
    "client.RedisTimeoutException",
    "java.util.concurrent.CancellationException",
];

pub struct Redisson;

/// The objects of one pool.
struct Store<'h> {
    all: Object<'h>,
    free: Object<'h>,
    semaphore: Object<'h>,
}

impl PoolReader for Redisson {
    fn name(&self) -> &str {
        "Redisson"
    }

    fn anchors(&self) -> Vec<&str> {
        vec!["redisson.connection.ClientConnectionsEntry"]
    }

    fn read<'h>(&self, jvm: &Jvm<'h>, entry: Object<'h>) -> Read<Vec<PoolFacts>> {
        let settings = entry
            .get("config")
            .or_else(|_| entry.get("connectionsHolder.serviceManager.config"));
        let settings = settings.or_else(|_| entry.get("connectionManager.config"));
        let settings =
            settings.or_else(|_| entry.get("connectionManager.serviceManager.config"))?;

        let is_master = entry.constant("nodeType")? == "MASTER";
        let limit = if is_master {
            "masterConnectionPoolSize"
        } else {
            "slaveConnectionPoolSize"
        };
        let is_single = entry
            .get("connectionManager")
            .is_ok_and(|it| it.is_a("connection.SingleConnectionManager"));
        let mut commands = read_store(jvm, entry, &Store::of_commands(entry)?)?;
        commands.set_capacity(
            if is_single {
                "connectionPoolSize"
            } else {
                limit
            },
            settings.int(limit)?,
        );

        // A subscription has its connection for long by design, so that pool matters only once it
        // has a queue.
        let mut subscriptions = read_store(jvm, entry, &Store::of_subscriptions(entry)?)?;
        subscriptions.set_capacity(
            "subscriptionConnectionPoolSize",
            settings.int("subscriptionConnectionPoolSize")?,
        );
        for member in &mut subscriptions.members {
            member.set_kept_by_design();
        }
        let has_a_queue = subscriptions.pool.callbacks > 0;
        Ok(std::iter::once(commands)
            .chain(has_a_queue.then_some(subscriptions))
            .collect())
    }
}

/// 3.24 moved each pool's fields from the entry to a holder.
impl<'h> Store<'h> {
    fn of_commands(entry: Object<'h>) -> Read<Self> {
        Self::in_fields(
            entry.get("connectionsHolder").unwrap_or(entry),
            "Connections",
        )
    }

    fn of_subscriptions(entry: Object<'h>) -> Read<Self> {
        match entry.get("pubSubConnectionsHolder") {
            Ok(holder) => Self::in_fields(holder, "Connections"),
            Err(_) => Self::in_fields(entry, "SubscribeConnections"),
        }
    }

    fn in_fields(owner: Object<'h>, noun: &str) -> Read<Self> {
        Ok(Self {
            all: owner.get(&format!("all{noun}"))?,
            free: owner.get(&format!("free{noun}"))?,
            semaphore: owner.get(&format!("free{noun}Counter"))?,
        })
    }
}

fn read_store<'h>(jvm: &Jvm<'h>, entry: Object<'h>, store: &Store<'h>) -> Read<PoolFacts> {
    let mut facts = PoolFacts::new("Redisson", Purpose::Redis, entry);
    facts.add_parts([store.semaphore]);
    facts.pool.endpoint = entry.get("client.uri")?.as_endpoint();
    facts.pool.callbacks = queued(store.semaphore.get("listeners")?)?;
    facts.set_idle(store.free.element_ids(usize::MAX)?);
    let idle: HashSet<ObjectId> = facts.idle_members.iter().copied().collect();
    let mut members = Vec::new();
    for connection in store.all.elements()? {
        // It is set when the connection is made, and each time that it comes back.
        let returned_at = connection.int("lastUsageTime")?;
        facts.last_moved = facts.last_moved.max(Stamp::nanos(returned_at));
        let commands = unanswered(connection);
        let command = commands
            .first()
            .and_then(|queued| queued.get("command").ok());
        let waits_by_design = command.is_some_and(waits_by_design);
        if let Some(command) = command.filter(|_| !waits_by_design) {
            let has_timed_out = command
                .get("promise.result.ex")
                .is_ok_and(|it| GIVEN_UP.iter().any(|name| it.is_a(name)));
            let (requests, sent_at) = (commands.len() as u32, first_sent_at(jvm, connection));
            facts.unanswered.push(Unanswered {
                requests,
                sent_at,
                has_timed_out,
            });
        }
        if idle.contains(&connection.id()) {
            continue;
        }
        let mut member = Member {
            noted_at: Stamp::nanos(returned_at),
            ..Member::behind(connection, &[])
        };
        member.loan.stamp = Some(returned_at);
        if waits_by_design {
            member.set_kept_by_design();
        } else if command.is_some() {
            member.set_awaiting_its_peer();
        } else if has_a_borrower(jvm, connection) {
            member.set_with_a_callback();
        } else {
            member.loan.claims.push(Claimant::Structure.on(Basis::Kept));
        }
        members.push(member);
    }
    facts.set_members(members);
    Ok(facts)
}

/// A plain queue up to 3.37. Then a `FastRemovalQueue`, which 4.8 moved behind `state`.
/// An attempt that has timed out stays there until a connection comes back.
fn queued(listeners: Object<'_>) -> Read<u32> {
    let queue = listeners
        .get("state.value")
        .or_else(|_| listeners.get("state"))
        .unwrap_or(listeners);
    let futures = match queue.get("index") {
        Ok(index) => index
            .pairs()?
            .into_iter()
            .map(|(future, _)| future)
            .collect(),
        Err(_) => queue.elements()?,
    };
    Ok(futures
        .iter()
        .filter(|future| !matches!(future.id_of("result"), Ok(Some(_))))
        .count() as u32)
}

/// A command stays in the queue until its answer comes, even after a time-out. A pool of fewer than
/// ten takes a connection back as soon as the command is sent.
fn unanswered(connection: Object<'_>) -> Vec<Object<'_>> {
    let commands = connection
        .get("channel")
        .ok()
        .and_then(|channel| channel.attribute_of_channel("COMMANDS_QUEUE"));
    commands
        .and_then(|commands| commands.elements().ok())
        .unwrap_or_default()
}

/// A batch has no name. Redisson itself sends `WAIT`, with a limit, after it has taken a lock.
fn waits_by_design(command: Object<'_>) -> bool {
    command
        .text("command.name")
        .is_some_and(|name| redis::waits_for_a_message(&name) || name.starts_with("WAIT"))
}

/// One for each command that is on its way on this connection.
fn executors<'h>(jvm: &Jvm<'h>, connection: Object<'h>) -> impl Iterator<Item = Object<'h>> {
    let all = jvm.pointing_at(
        "redisson.command.RedisExecutor",
        "connectionFuture.result",
        connection,
    );
    all.into_iter()
        .filter(|executor| executor.id_of("mainPromise.result") == Ok(None))
}

/// Once a command is written, its executor's timer is the one for the answer.
fn first_sent_at<'h>(jvm: &Jvm<'h>, connection: Object<'h>) -> Option<Stamp> {
    let sent_at = |executor: Object<'h>| {
        executor.id_of("writeFuture.result").ok()??;
        let timer = executor
            .get("timeout.value")
            .or_else(|_| executor.get("timeout"))
            .ok()?;
        timer.start_of_timer(executor.int("responseTimeout").ok()?)
    };
    executors(jvm, connection).filter_map(sent_at).min()
}

/// Only Redisson's own code borrows: for one command, or for a batch that is queued on the server.
fn has_a_borrower<'h>(jvm: &Jvm<'h>, connection: Object<'h>) -> bool {
    let batches = jvm.pointing_at(
        "CommandBatchService$ConnectionEntry",
        "connectionFuture.result",
        connection,
    );
    !batches.is_empty() || executors(jvm, connection).next().is_some()
}
