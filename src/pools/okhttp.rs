//! OkHttp's dispatcher, which limits the asynchronous calls to each host. A loan is a running call.
//!
//! Its connections have no limit. So a host counts as a pool only while calls are queued for it.

use std::collections::BTreeMap;

use super::facts::share_limit;
use super::{Member, PoolFacts, PoolReader};
use crate::heap::{Object, Read};
use crate::jvm::{Jvm, Stamp};
use crate::model::NANOS_IN_MS;
use crate::model::Purpose;

pub struct OkHttp;

impl PoolReader for OkHttp {
    fn name(&self) -> &str {
        "OkHttp"
    }

    fn anchors(&self) -> Vec<&str> {
        vec!["okhttp3.Dispatcher"]
    }

    fn read<'h>(&self, jvm: &Jvm<'h>, dispatcher: Object<'h>) -> Read<Vec<PoolFacts>> {
        let ready = dispatcher.get("readyAsyncCalls")?.elements()?;
        if ready.is_empty() {
            return Ok(Vec::new());
        }
        let running = dispatcher.get("runningAsyncCalls")?.elements()?;
        let mut hosts: BTreeMap<Option<String>, PoolFacts> = BTreeMap::new();
        let calls = running
            .into_iter()
            .map(|call| (call, true))
            .chain(ready.into_iter().map(|call| (call, false)));
        for (call, is_running) in calls {
            let url = call.get("this$0.originalRequest.url")?;
            let new = || PoolFacts::new(self.name(), Purpose::Http, dispatcher);
            let facts = hosts.entry(url.text("host")).or_insert_with(new);
            facts.pool.endpoint = url.as_endpoint();
            facts.set_capacity("maxRequestsPerHost", dispatcher.int("maxRequestsPerHost")?);
            if is_running {
                let used_at = last_read_or_write(jvm, call);
                facts.last_moved = facts.last_moved.max(used_at);
                facts.members.push(Member {
                    used_at,
                    ..Member::new(call)
                });
                facts.pool.borrowed += 1;
            } else {
                facts.pool.callbacks += 1;
            }
        }
        let mut hosts: Vec<PoolFacts> = hosts.into_values().collect();
        share_limit(
            &mut hosts,
            dispatcher,
            "maxRequests",
            dispatcher.int("maxRequests")?,
        );
        Ok(hosts)
    }
}

/// Okio sets a deadline before each read and each write of a socket. Under HTTP/2 those are not
/// this call's alone.
fn last_read_or_write<'h>(jvm: &Jvm<'h>, call: Object<'h>) -> Option<Stamp> {
    let paths = [
        "this$0.connection",
        "this$0.transmitter.connection",
        "this$0.retryAndFollowUpInterceptor.streamAllocation.connection",
        "this$0.engine.streamAllocation.connection",
    ];
    let connection = paths.into_iter().find_map(|path| call.get(path).ok())?;
    let socket = connection
        .get("javaNetSocket|socket")
        .ok()
        .filter(|_| connection.int("allocationLimit") == Ok(1))?;
    let began = |timer: Object<'h>| {
        Stamp::nanos(timer.int("timeoutAt").ok()?)?
            .earlier_by(timer.int("timeoutNanos").ok()? / NANOS_IN_MS)
    };
    // With no limit on one of the two, the other's deadline is not known to be the last.
    let timers = jvm.pointing_at("okio.AsyncTimeout", "socket|val$socket", socket);
    timers
        .into_iter()
        .map(began)
        .collect::<Option<Vec<_>>>()?
        .into_iter()
        .max()
}
