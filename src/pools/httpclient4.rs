//! Apache HttpClient 4.4 and 4.5: one pool for each route, under a total limit.

use hashbrown::HashSet;

use super::facts::share_limit;
use super::http_route::{RouteLimits, read_route};
use super::{PoolFacts, PoolReader};
use crate::heap::{Object, Read};
use crate::jvm::Jvm;

pub struct HttpClient4;

impl PoolReader for HttpClient4 {
    fn name(&self) -> &str {
        "HttpClient 4"
    }

    fn anchors(&self) -> Vec<&str> {
        vec!["http.pool.AbstractConnPool"]
    }

    fn transit_frames(&self) -> Vec<&str> {
        vec![
            "AbstractConnPool.getPoolEntryBlocking",
            "PoolingHttpClientConnectionManager.leaseConnection",
            "*.releaseConnection",
        ]
    }

    fn read<'h>(&self, jvm: &Jvm<'h>, pool: Object<'h>) -> Read<Vec<PoolFacts>> {
        // Up to core 4.4.5 each request has its own condition. Later all routes share one.
        let shared = if pool.has("condition") {
            Some(pool.get("condition")?)
        } else {
            None
        };
        let on_shared =
            shared.map_or(Ok(Vec::new()), |condition| jvm.condition_waiters(condition))?;
        let on_shared: HashSet<_> = on_shared.iter().map(|thread| thread.id()).collect();
        let limits = RouteLimits::read(pool)?;
        let mut routes = Vec::new();
        for (route, store) in pool.get("routeToPool")?.pairs()? {
            let mut facts = read_route(self.name(), pool, store, route)?;
            facts.set_capacity("maxPerRoute", limits.of(route));
            facts.add_parts(shared);
            for request in store.get("pending")?.elements()? {
                match request.get("condition") {
                    Ok(own) => facts.add_waiters(jvm.condition_waiters(own)?),
                    Err(_) => facts.add_waiters(
                        jvm.threads
                            .with_local(request.id())
                            .filter(|thread| on_shared.contains(&thread.id())),
                    ),
                }
            }
            routes.push(facts);
        }
        share_limit(&mut routes, pool, "maxTotal", pool.int("maxTotal")?);
        Ok(routes)
    }
}
