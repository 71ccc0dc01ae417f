//! Apache HttpClient 5: the strict pool and the segmented one, with a total limit, and the lax one
//! without. The pool of HttpAsyncClient 4 is the strict one's ancestor, and has the same layout.

use super::facts::share_limit;
use super::http_route::{RouteLimits, by_endpoint, endpoint, read_route, route_with_entries};
use super::{PoolFacts, PoolReader};
use crate::heap::{Object, Read};
use crate::jvm::{JavaThread, Jvm};

const LAX: &str = "pool.LaxConnPool";
const SEGMENTED: &str = "pool.RouteSegmentedConnPool";

pub struct HttpClient5;
pub struct HttpAsyncClient4;

impl PoolReader for HttpAsyncClient4 {
    fn name(&self) -> &str {
        "HttpAsyncClient 4"
    }

    fn anchors(&self) -> Vec<&str> {
        vec!["http.nio.pool.AbstractNIOConnPool"]
    }

    fn read<'h>(&self, jvm: &Jvm<'h>, pool: Object<'h>) -> Read<Vec<PoolFacts>> {
        read_strict(self.name(), jvm, pool)
    }
}

impl PoolReader for HttpClient5 {
    fn name(&self) -> &str {
        "HttpClient 5"
    }

    fn anchors(&self) -> Vec<&str> {
        vec!["pool.StrictConnPool", LAX, SEGMENTED]
    }

    fn transit_frames(&self) -> Vec<&str> {
        vec![
            "InternalExecRuntime.acquireEndpoint",
            "PoolingHttpClientConnectionManager.release",
        ]
    }

    fn read<'h>(&self, jvm: &Jvm<'h>, pool: Object<'h>) -> Read<Vec<PoolFacts>> {
        if pool.is_a(SEGMENTED) {
            read_segmented(self.name(), jvm, pool)
        } else if pool.is_a(LAX) {
            read_lax(self.name(), jvm, pool)
        } else {
            read_strict(self.name(), jvm, pool)
        }
    }
}

/// All routes share one queue of requests, and a total limit.
fn read_strict<'h>(library: &str, jvm: &Jvm<'h>, pool: Object<'h>) -> Read<Vec<PoolFacts>> {
    let requests = by_endpoint(pool.get("pendingRequests|leasingRequests")?.elements()?);
    let limits = RouteLimits::read(pool)?;
    let mut routes = Vec::new();
    for (route, store) in pool.get("routeToPool")?.pairs()? {
        let mut facts = read_route(library, pool, store, route)?;
        // HttpAsyncClient 4 makes an entry only once its connection is open.
        let connecting = store
            .get("pending")
            .ok()
            .filter(|pending| pending.has("table"));
        facts.pool.changing = connecting.map_or(Ok(0), Object::size)?;
        facts.set_capacity("maxPerRoute", limits.of(route));
        for &request in requests.get(&facts.pool.endpoint).into_iter().flatten() {
            add_request(jvm, request, &mut facts)?;
        }
        routes.push(facts);
    }
    share_limit(&mut routes, pool, "maxTotal", pool.int("maxTotal")?);
    Ok(routes)
}

/// Each route has its own queue and its own limit.
fn read_lax<'h>(library: &str, jvm: &Jvm<'h>, pool: Object<'h>) -> Read<Vec<PoolFacts>> {
    let mut routes = Vec::new();
    for (route, store) in pool.get("routeToPool")?.pairs()? {
        let mut facts = read_route(library, pool, store, route)?;
        facts.set_capacity("maxPerRoute", store.int("max")?);
        for request in store.get("pending")?.elements()? {
            add_request(jvm, request, &mut facts)?;
        }
        routes.push(facts);
    }
    Ok(routes)
}

/// This pool only counts its loans. Its entries are those that share its callback for disposal.
fn read_segmented<'h>(library: &str, jvm: &Jvm<'h>, pool: Object<'h>) -> Read<Vec<PoolFacts>> {
    let entries = by_endpoint(jvm.pointing_at(
        "core5.pool.PoolEntry",
        "disposalCallback",
        pool.get("disposal")?,
    ));
    let limits = RouteLimits::read(pool)?;
    let mut routes = Vec::new();
    for (route, segment) in pool.get("segments")?.pairs()? {
        let available = segment.get("available")?.elements()?;
        let mut leased = entries.get(&endpoint(route)).cloned().unwrap_or_default();
        leased.retain(|entry| !available.contains(entry));
        let mut facts = route_with_entries(library, pool, segment, route, &leased)?;
        facts.pool.borrowed = segment.count("allocated")?.saturating_sub(facts.pool.idle);
        facts.set_capacity("maxPerRoute", limits.of(route));
        for request in segment.get("waiters")?.elements()? {
            if request.id_of("result")?.is_none() {
                add_waiters(
                    jvm.threads
                        .with_local(request.id())
                        .filter(|it| it.is_waiting())
                        .collect(),
                    &mut facts,
                );
            }
        }
        routes.push(facts);
    }
    share_limit(&mut routes, pool, "maxTotal", pool.int("maxTotal")?);
    Ok(routes)
}

/// A thread waits on the future's monitor up to core 5.2, and later on its condition. An async
/// client has none.
fn add_request<'h>(jvm: &Jvm<'h>, request: Object<'h>, facts: &mut PoolFacts) -> Read<()> {
    let future = request.get("future")?;
    if future.flag("completed")? {
        // A wait that runs out cancels its request too.
        let had_time_left = request
            .int("deadline.value")
            .is_ok_and(|ms| ms as u64 > jvm.heap.outline.taken_at_ms);
        facts.pool.cancelled += u32::from(had_time_left && future.flag("cancelled")?);
        return Ok(());
    }
    let waiters = match future.get("condition") {
        Ok(condition) => jvm.condition_waiters(condition)?,
        Err(_) => jvm
            .threads
            .with_local(future.id())
            .filter(|thread| thread.is_waiting())
            .collect(),
    };
    add_waiters(waiters, facts);
    Ok(())
}

/// Those of one request. If it has none, it is a callback's.
fn add_waiters(waiters: Vec<&JavaThread<'_>>, facts: &mut PoolFacts) {
    facts.pool.callbacks += u32::from(waiters.is_empty());
    facts.add_waiters(waiters);
}
