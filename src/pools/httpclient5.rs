//! Apache HttpClient 5: the strict pool, with a total limit, and the lax one without.

use super::facts::share_limit;
use super::http_route::{endpoint, read_route, route_limit};
use super::{PoolFacts, PoolReader};
use crate::heap::{Object, Read};
use crate::jvm::Jvm;

const LAX: &str = "pool.LaxConnPool";

pub struct HttpClient5;

impl PoolReader for HttpClient5 {
    fn name(&self) -> &'static str {
        "HttpClient 5"
    }

    /// The segmented pool of core 5.4 lists no loans. It is here so that it is reported as unread.
    fn anchors(&self) -> &'static [&'static str] {
        &["pool.StrictConnPool", LAX, "pool.RouteSegmentedConnPool"]
    }

    fn transit_frames(&self) -> &'static [&'static str] {
        &["InternalExecRuntime.acquireEndpoint", "PoolingHttpClientConnectionManager.release"]
    }

    fn read<'h>(&self, jvm: &Jvm<'h>, pool: Object<'h>) -> Read<Vec<PoolFacts>> {
        let is_lax = pool.is_a(LAX);
        let requests = if is_lax { Vec::new() } else { pool.get("pendingRequests|leasingRequests")?.elements()? };
        let mut routes = Vec::new();
        for (route, store) in pool.get("routeToPool")?.pairs()? {
            let mut facts = read_route(self.name(), pool, store, route)?;
            facts.set_capacity("maxPerRoute", if is_lax { store.int("max")? } else { route_limit(pool, route)? });
            let for_this_route = |request: &&Object<'h>| {
                request.get("route").is_ok_and(|wanted| endpoint(wanted) == facts.pool.endpoint)
            };
            let pending = if is_lax {
                store.get("pending")?.elements()?
            } else {
                requests.iter().filter(for_this_route).copied().collect()
            };
            for request in pending {
                add_request(jvm, request, &mut facts)?;
            }
            routes.push(facts);
        }
        if !is_lax {
            share_limit(&mut routes, pool, "maxTotal", pool.int("maxTotal")?);
        }
        Ok(routes)
    }
}

/// A thread waits on the future's monitor up to core 5.2, and later on its condition. An async client has none.
fn add_request<'h>(jvm: &Jvm<'h>, request: Object<'h>, facts: &mut PoolFacts) -> Read<()> {
    let future = request.get("future")?;
    if future.flag("completed")? {
        // A wait that runs out cancels its request too.
        let had_time_left = request.int("deadline.value").is_ok_and(|ms| ms as u64 > jvm.heap.outline.taken_at_ms);
        facts.pool.cancelled += u32::from(had_time_left && future.flag("cancelled")?);
        return Ok(());
    }
    let waiters = match future.get("condition") {
        Ok(condition) => jvm.condition_waiters(condition)?,
        Err(_) => jvm.threads.with_local(future.id()).filter(|thread| thread.is_waiting()).collect(),
    };
    facts.pool.callbacks += u32::from(waiters.is_empty());
    facts.add_waiters(waiters);
    Ok(())
}
