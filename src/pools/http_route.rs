//! One route of an Apache HttpClient pool, which versions 4 and 5 keep alike.

use hashbrown::HashMap;

use super::{Member, PoolFacts};
use crate::heap::{Object, ObjectId, Read};
use crate::jvm::Stamp;
use crate::model::{Purpose, Role, Text};

/// `store` has one route's `leased` and `available` entries.
pub fn read_route<'h>(
    library: &str,
    pool: Object<'h>,
    store: Object<'h>,
    route: Object<'h>,
) -> Read<PoolFacts> {
    let leased = store.get("leased")?;
    let leased = if leased.has("table") {
        leased
            .pairs()?
            .into_iter()
            .map(|(entry, _)| entry)
            .collect()
    } else {
        leased.elements()?
    };
    route_with_entries(library, pool, store, route, &leased)
}

pub fn route_with_entries<'h>(
    library: &str,
    pool: Object<'h>,
    store: Object<'h>,
    route: Object<'h>,
    leased: &[Object<'h>],
) -> Read<PoolFacts> {
    let mut facts = PoolFacts::new(library, Purpose::Http, pool);
    facts.add_parts([store]);
    facts.pool.endpoint = endpoint(route);
    facts.pool.closed = pool.flag("isShutDown|closed")?;
    facts.name_setting(Role::WaitLimit, "connectionRequestTimeout");

    let available = store.get("available")?.elements()?;
    facts.set_idle(available.iter().map(Object::id).collect());
    // There is no borrow time. An entry knows when it was made and when it was last released.
    let last_change = |entry: &Object<'h>| Ok(entry.int("updated")?.max(entry.int("created")?));
    let times = leased
        .iter()
        .chain(&available)
        .filter_map(|entry| last_change(entry).ok());
    facts.last_moved = times.max().and_then(Stamp::wall);
    let lent = |entry: &Object<'h>| {
        let mut member = Member::new(*entry).wrapped();
        member.set_noted(last_change(entry)?);
        if has_an_unanswered_request(*entry) == Ok(true) {
            member.set_awaiting_its_peer();
        }
        Ok(member)
    };
    facts.set_members(leased.iter().map(lent).collect::<Read<_>>()?);
    Ok(facts)
}

/// Only an asynchronous connection has a session. A blocking one has a thread, which says more.
fn has_an_unanswered_request(entry: Object<'_>) -> Read<bool> {
    if entry.has("conn.session") {
        return Ok(entry.int("conn.connMetrics.requestCount")?
            > entry.int("conn.connMetrics.responseCount")?);
    }
    // Version 5 counts responses as requests. An exchange is in `pipeline` until its
    // response begins.
    let exchanges =
        entry.get("connRef.value.ioSession.ioSession.handlerRef.value.streamDuplexer")?;
    Ok(exchanges.get("pipeline")?.size()? > 0 && exchanges.id_of("outgoing")?.is_none())
}

pub fn endpoint(route: Object<'_>) -> Option<Text> {
    let target = route.get("targetHost").unwrap_or(route);
    let host = target.get("host").unwrap_or(target);
    let default_port = if target.text("schemeName")? == "https" {
        443
    } else {
        80
    };
    Text::endpoint(
        &host.text("hostname|name")?,
        Some(host.int("port").ok()?)
            .filter(|&port| port > 0)
            .unwrap_or(default_port),
    )
}

/// A pool's limit for each route.
pub struct RouteLimits {
    /// The map's key is an equal route, not the same object, so it goes by its
    /// endpoint where it has one.
    own: HashMap<Result<Text, ObjectId>, i64>,
    default: i64,
}

impl RouteLimits {
    pub fn read(pool: Object<'_>) -> Read<Self> {
        let mut own = HashMap::new();
        for (route, limit) in pool.get("maxPerRoute")?.pairs()? {
            own.entry(endpoint(route).ok_or(route.id()))
                .or_insert(limit.int("value")?);
        }
        Ok(Self {
            own,
            default: pool.int("defaultMaxPerRoute")?,
        })
    }

    pub fn of(&self, route: Object<'_>) -> i64 {
        self.own
            .get(&endpoint(route).ok_or(route.id()))
            .copied()
            .unwrap_or(self.default)
    }
}

/// Requests or entries, by the endpoint of their `route`.
pub fn by_endpoint(objects: Vec<Object<'_>>) -> HashMap<Option<Text>, Vec<Object<'_>>> {
    let mut groups: HashMap<_, Vec<_>> = HashMap::new();
    for object in objects {
        if let Ok(route) = object.get("route") {
            groups.entry(endpoint(route)).or_default().push(object);
        }
    }
    groups
}
