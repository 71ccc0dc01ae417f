//! OkHttp's dispatcher, which limits the asynchronous calls to each host. A loan is a running call.
//!
//! Its connections have no limit. So a host counts as a pool only while calls are queued for it.

use std::collections::BTreeMap;

use super::facts::share_limit;
use super::{Member, PoolFacts, PoolReader};
use crate::heap::{Object, Read};
use crate::jvm::Jvm;
use crate::model::Purpose;

pub struct OkHttp;

impl PoolReader for OkHttp {
    fn name(&self) -> &str {
        "OkHttp"
    }

    fn anchors(&self) -> Vec<&str> {
        vec!["okhttp3.Dispatcher"]
    }

    fn read<'h>(&self, _: &Jvm<'h>, dispatcher: Object<'h>) -> Read<Vec<PoolFacts>> {
        let ready = dispatcher.get("readyAsyncCalls")?.elements()?;
        if ready.is_empty() {
            return Ok(Vec::new());
        }
        let running = dispatcher.get("runningAsyncCalls")?.elements()?;
        let mut hosts: BTreeMap<Option<String>, PoolFacts> = BTreeMap::new();
        let calls = running.into_iter().map(|call| (call, true)).chain(ready.into_iter().map(|call| (call, false)));
        for (call, is_running) in calls {
            let url = call.get("this$0.originalRequest.url")?;
            let new = || PoolFacts::new(self.name(), Purpose::Http, dispatcher);
            let facts = hosts.entry(url.text("host")).or_insert_with(new);
            facts.pool.endpoint = url.as_endpoint();
            facts.set_capacity("maxRequestsPerHost", dispatcher.int("maxRequestsPerHost")?);
            if is_running {
                facts.members.push(Member::new(call));
                facts.pool.borrowed += 1;
            } else {
                facts.pool.callbacks += 1;
            }
        }
        let mut hosts: Vec<PoolFacts> = hosts.into_values().collect();
        share_limit(&mut hosts, dispatcher, "maxRequests", dispatcher.int("maxRequests")?);
        Ok(hosts)
    }
}
