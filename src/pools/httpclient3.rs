//! Commons HttpClient 3: one pool for each host, under a total limit. It only counts its loans, and
//! notes no times.

use super::facts::share_limit;
use super::{Member, PoolFacts, PoolReader};
use crate::heap::{Object, Read};
use crate::jvm::Jvm;
use crate::model::{Basis, Claimant, Purpose, Role, Text};

const DEFAULT_PER_HOST: i64 = 2;
const DEFAULT_TOTAL: i64 = 20;
const CONNECTION: &str = "MultiThreadedHttpConnectionManager$HttpConnectionWithReference";

pub struct HttpClient3;

impl PoolReader for HttpClient3 {
    fn name(&self) -> &str {
        "HttpClient 3"
    }

    fn anchors(&self) -> Vec<&str> {
        vec!["httpclient.MultiThreadedHttpConnectionManager"]
    }

    fn transit_frames(&self) -> Vec<&str> {
        vec![
            "MultiThreadedHttpConnectionManager.getConnectionWithTimeout",
            "MultiThreadedHttpConnectionManager.releaseConnection",
        ]
    }

    fn read<'h>(&self, jvm: &Jvm<'h>, manager: Object<'h>) -> Read<Vec<PoolFacts>> {
        let pool = manager.get("connectionPool")?;
        let connections = jvm.pointing_at(CONNECTION, "httpConnectionManager", manager);
        let mut hosts = Vec::new();
        for (configuration, store) in pool.get("mapHosts")?.pairs()? {
            let mut facts = PoolFacts::new(self.name(), Purpose::Http, manager);
            facts.add_parts([pool, store]);
            facts.pool.endpoint = endpoint(configuration);
            facts.pool.closed = manager.flag("shutdown")?;
            facts.set_capacity("maxConnectionsPerHost", host_limit(manager, configuration)?);
            facts.name_setting(Role::WaitLimit, "connectionManagerTimeout");
            facts.set_idle(store.get("freeConnections")?.element_ids(usize::MAX)?);
            facts.pool.borrowed = store
                .count("numConnections")?
                .saturating_sub(facts.pool.idle);

            // The pool has only a weak reference to a lent connection, and a closed one has none.
            let is_lent = |connection: &&Object<'h>| {
                let host = connection
                    .text("hostName")
                    .zip(connection.int("portNumber").ok());
                host.and_then(|(host, port)| Text::endpoint(&host, port)) == facts.pool.endpoint
                    && !facts.idle_members.contains(&connection.id())
            };
            facts.members = connections
                .iter()
                .filter(is_lent)
                .map(|&it| Member::new(it))
                .collect();
            // The pool takes back what the collector has freed, so a lost connection
            // is not lost for ever.
            facts.missing = Claimant::Nobody.on(Basis::OneMoment);
            for waiting in store.get("waitingThreads")?.elements()? {
                facts.add_waiters(jvm.parked_thread(waiting)?);
            }
            hosts.push(facts);
        }
        let total = parameter(manager, "http.connection-manager.max-total")?;
        share_limit(
            &mut hosts,
            manager,
            "maxTotalConnections",
            total.map_or(Ok(DEFAULT_TOTAL), |it| it.int("value"))?,
        );
        Ok(hosts)
    }
}

fn endpoint(configuration: Object<'_>) -> Option<Text> {
    Text::endpoint(
        &configuration.text("host.hostname")?,
        configuration.int("host.port").ok()?,
    )
}

/// A set of parameters falls back on its `defaults`.
fn parameter<'h>(manager: Object<'h>, name: &str) -> Read<Option<Object<'h>>> {
    for parameters in manager.chain("params", "defaults") {
        // Some values are classes, which are no objects of the heap.
        let entries = parameters?
            .nullable("parameters")?
            .map_or(Ok(Vec::new()), Object::entries)?;
        let is_it = |key| {
            manager
                .heap
                .object(key)
                .and_then(Object::as_text)
                .as_deref()
                == Some(name)
        };
        if let Some(value) = entries
            .into_iter()
            .find(|entry| entry.key.is_some_and(is_it))
            .and_then(|it| it.value)
        {
            return manager.resolve(value).map(Some);
        }
    }
    Ok(None)
}

/// The key with no host stands for all others.
fn host_limit(manager: Object<'_>, configuration: Object<'_>) -> Read<i64> {
    let limits = parameter(manager, "http.connection-manager.max-per-host")?
        .map_or(Ok(Vec::new()), Object::pairs)?;
    let limit_of = |host: Option<Text>| limits.iter().find(|&&(key, _)| endpoint(key) == host);
    let limit = limit_of(endpoint(configuration)).or_else(|| limit_of(None));
    limit.map_or(Ok(DEFAULT_PER_HOST), |(_, limit)| limit.int("value"))
}
