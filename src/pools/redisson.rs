//! Redisson. Its waiters are callbacks and its holders are commands in flight, so there are only counts.

use super::{PoolFacts, PoolReader};
use crate::heap::{Object, Read};
use crate::jvm::Jvm;
use crate::model::{Basis, Claimant, Purpose};

pub struct Redisson;

impl PoolReader for Redisson {
    fn name(&self) -> &'static str {
        "Redisson"
    }

    fn anchors(&self) -> &'static [&'static str] {
        &["redisson.connection.ClientConnectionsEntry"]
    }

    fn read<'h>(&self, _: &Jvm<'h>, entry: Object<'h>) -> Read<Vec<PoolFacts>> {
        let mut facts = PoolFacts::new(self.name(), Purpose::Redis, entry);
        let holder = entry.get("connectionsHolder")?;
        let semaphore = holder.get("freeConnectionsCounter")?;
        facts.add_parts([holder, semaphore]);
        facts.pool.endpoint = entry.get("client.uri")?.as_endpoint();

        let is_master = entry.constant("nodeType")? == "MASTER";
        let setting = if is_master { "masterConnectionPoolSize" } else { "slaveConnectionPoolSize" };
        let is_single = entry.get("connectionManager").is_ok_and(|it| it.is_a("connection.SingleConnectionManager"));
        let name = if is_single { "connectionPoolSize" } else { setting };
        facts.set_capacity(name, holder.get("serviceManager.config")?.int(setting)?);
        facts.pool.idle = holder.get("freeConnections")?.size()?;
        facts.pool.borrowed = holder.get("allConnections")?.size()?.saturating_sub(facts.pool.idle);
        let listeners = semaphore.get("listeners")?;
        // A `FastRemovalQueue`, which 4.8 moved behind `state`.
        let queue = listeners.get("state.value").or_else(|_| listeners.get("state")).unwrap_or(listeners);
        facts.pool.callbacks = queue.get("index")?.entries()?.len() as u32;
        facts.missing = Claimant::Callback.on(Basis::OnlyCounted);
        Ok(vec![facts])
    }
}
