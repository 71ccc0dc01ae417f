//! Redisson: for each node, a pool for commands and one for subscriptions. Its waiters are callbacks.

use hashbrown::HashSet;

use super::{Member, PoolFacts, PoolReader};
use crate::heap::{Object, ObjectId, Read};
use crate::jvm::{Jvm, Stamp};
use crate::model::Purpose;

/// How the names start of the commands that wait for a message, and so have their connection for long.
const BLOCKING: [&str; 5] = ["BL", "BR", "BZ", "WAIT", "XREAD"];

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

    fn read<'h>(&self, _: &Jvm<'h>, entry: Object<'h>) -> Read<Vec<PoolFacts>> {
        let settings = entry.get("config").or_else(|_| entry.get("connectionsHolder.serviceManager.config"));
        let settings = settings.or_else(|_| entry.get("connectionManager.config"));
        let settings = settings.or_else(|_| entry.get("connectionManager.serviceManager.config"))?;

        let is_master = entry.constant("nodeType")? == "MASTER";
        let limit = if is_master { "masterConnectionPoolSize" } else { "slaveConnectionPoolSize" };
        let is_single = entry.get("connectionManager").is_ok_and(|it| it.is_a("connection.SingleConnectionManager"));
        let mut commands = read_store(entry, &Store::of_commands(entry)?)?;
        commands.set_capacity(if is_single { "connectionPoolSize" } else { limit }, settings.int(limit)?);

        // A subscription has its connection for long by design, so that pool matters only once it has a queue.
        let mut subscriptions = read_store(entry, &Store::of_subscriptions(entry)?)?;
        subscriptions.set_capacity("subscriptionConnectionPoolSize", settings.int("subscriptionConnectionPoolSize")?);
        for member in &mut subscriptions.members {
            member.set_kept_by_design();
        }
        let has_a_queue = subscriptions.pool.callbacks > 0;
        Ok(std::iter::once(commands).chain(has_a_queue.then_some(subscriptions)).collect())
    }
}

/// 3.24 moved each pool's fields from the entry to a holder.
impl<'h> Store<'h> {
    fn of_commands(entry: Object<'h>) -> Read<Self> {
        Self::in_fields(entry.get("connectionsHolder").unwrap_or(entry), "Connections")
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

fn read_store<'h>(entry: Object<'h>, store: &Store<'h>) -> Read<PoolFacts> {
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
        if !idle.contains(&connection.id()) {
            let mut member = Member { noted_at: Stamp::nanos(returned_at), ..Member::behind(connection, &[]) };
            member.loan.stamp = Some(returned_at);
            match command_in_flight(connection) {
                Some(name) if BLOCKING.iter().any(|start| name.starts_with(start)) => member.set_kept_by_design(),
                Some(_) => member.set_awaiting_its_peer(),
                None => member.set_with_a_callback(),
            }
            members.push(member);
        }
    }
    facts.set_members(members);
    Ok(facts)
}

/// A plain queue up to 3.37. Then a `FastRemovalQueue`, which 4.8 moved behind `state`.
/// An attempt that has timed out stays there until a connection comes back.
fn queued(listeners: Object<'_>) -> Read<u32> {
    let queue = listeners.get("state.value").or_else(|_| listeners.get("state")).unwrap_or(listeners);
    let futures = match queue.get("index") {
        Ok(index) => index.pairs()?.into_iter().map(|(future, _)| future).collect(),
        Err(_) => queue.elements()?,
    };
    Ok(futures.iter().filter(|future| !matches!(future.id_of("result"), Ok(Some(_)))).count() as u32)
}

/// The name of the first one that has no answer yet. It is empty for a batch.
fn command_in_flight(connection: Object<'_>) -> Option<String> {
    let commands = connection.get("channel").ok()?.attribute_of_channel("COMMANDS_QUEUE")?;
    Some(commands.elements().ok()?.first()?.text("command.command.name").unwrap_or_default())
}
