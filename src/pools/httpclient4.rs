//! Apache HttpClient 4.4 and 4.5: one pool for each route, under a total limit.

use super::facts::{route_limit, share_limit};
use super::{Member, PoolFacts, PoolReader};
use crate::heap::{Object, Read};
use crate::jvm::{Jvm, host_and_port};
use crate::snapshot::{Purpose, Role};

pub struct HttpClient4;

impl PoolReader for HttpClient4 {
    fn name(&self) -> &'static str {
        "HttpClient 4"
    }

    fn anchors(&self) -> &'static [&'static str] {
        &["http.pool.AbstractConnPool"]
    }

    fn transit_frames(&self) -> &'static [&'static str] {
        &[
            "AbstractConnPool.getPoolEntryBlocking",
            "PoolingHttpClientConnectionManager.leaseConnection",
            "*.releaseConnection",
        ]
    }

    fn read<'h>(&self, jvm: &Jvm<'h>, pool: Object<'h>) -> Read<Vec<PoolFacts>> {
        // Up to core 4.4.5 each request has its own condition. Later all routes share one.
        let shared = if pool.has("condition") { Some(pool.get("condition")?) } else { None };
        let on_shared = shared.map_or(Ok(Vec::new()), |condition| jvm.condition_waiters(condition))?;
        let mut routes = Vec::new();
        for (route, store) in pool.get("routeToPool")?.pairs()? {
            let mut facts = read_route(jvm, self.name(), pool, store, route)?;
            facts.set_capacity("maxPerRoute", route_limit(pool, route, endpoint)?);
            facts.add_parts(shared);
            for request in store.get("pending")?.elements()? {
                match request.get("condition") {
                    Ok(own) => facts.add_waiters(jvm.condition_waiters(own)?),
                    Err(_) => facts.add_waiters(
                        jvm.threads
                            .with_local(request.id())
                            .filter(|thread| on_shared.iter().any(|waiter| waiter.id() == thread.id())),
                    ),
                }
            }
            routes.push(facts);
        }
        share_limit(&mut routes, pool, "maxTotal", pool.int("maxTotal")?);
        Ok(routes)
    }
}

/// What versions 4 and 5 have in common: `store` has one route's `leased` and `available` entries.
pub fn read_route<'h>(
    jvm: &Jvm<'h>,
    library: &str,
    pool: Object<'h>,
    store: Object<'h>,
    route: Object<'h>,
) -> Read<PoolFacts> {
    let mut facts = PoolFacts::new(library, Purpose::Http, pool);
    facts.add_parts([store]);
    facts.pool.endpoint = endpoint(route);
    facts.pool.closed = pool.flag("isShutDown")?;
    facts.name_setting(Role::WaitLimit, "connectionRequestTimeout");
    facts.name_setting(Role::ReadTimeout, "socketTimeout");

    let leased = store.get("leased")?;
    let leased = if leased.has("table") {
        leased.pairs()?.into_iter().map(|(entry, _)| entry).collect()
    } else {
        leased.elements()?
    };
    let available = store.get("available")?.elements()?;
    facts.set_idle(available.iter().map(Object::id).collect());
    // There is no borrow time. An entry knows when it was made and when it was last released.
    let last_change = |entry: &Object<'h>| Ok(entry.int("updated")?.max(entry.int("created")?));
    let times = leased.iter().chain(&available).filter_map(|entry| last_change(entry).ok());
    facts.pool.quiet_ms = times.max().and_then(|latest| jvm.since_wall_clock(latest));
    let lent = |entry: &Object<'h>| {
        let mut member = Member::new(*entry);
        member.loan.stamp = Some(last_change(entry)?.to_string());
        member.loan.unreturned_ms = jvm.since_wall_clock(last_change(entry)?);
        // Releasing detaches the entry from the borrower's wrapper.
        member.fresh = true;
        Ok(member)
    };
    facts.set_members(leased.iter().map(lent).collect::<Read<_>>()?);
    Ok(facts)
}

pub fn endpoint(route: Object<'_>) -> Option<String> {
    let target = route.get("targetHost").unwrap_or(route);
    let host = target.get("host").unwrap_or(target);
    let default_port = if target.text("schemeName")? == "https" { 443 } else { 80 };
    host_and_port(
        &host.text("hostname|name")?,
        Some(host.int("port").ok()?).filter(|&port| port > 0).unwrap_or(default_port),
    )
}
