//! Lettuce's `ConnectionPoolSupport`, used directly or by Spring Data Redis.

use super::{Client, PoolFacts};
use crate::heap::Object;
use crate::jvm::Jvm;
use crate::knowledge::BUILT_IN_RULES;
use crate::model::Purpose;

const STEPS_TO_THE_URI: usize = 5;

pub struct Lettuce;

impl Client for Lettuce {
    fn made(&self, factory: Object<'_>, _: Option<Object<'_>>) -> bool {
        factory.is_a("ConnectionPoolSupport$RedisPooledObjectFactory")
    }

    fn describe<'h>(&self, jvm: &Jvm<'h>, pool: Object<'h>, facts: &mut PoolFacts) {
        (facts.pool.library, facts.pool.purpose) = ("Lettuce".into(), Purpose::Redis);
        // The supplier is a lambda, which has the client somewhere in what it captured.
        let uri = pool
            .get("factory.connectionSupplier")
            .ok()
            .and_then(|supplier| {
                supplier.nearest(STEPS_TO_THE_URI, |object| object.is_a("RedisURI"))
            });
        facts.pool.endpoint = uri.and_then(|path| path.last()?.as_endpoint());

        for member in &mut facts.members {
            let Some(connection) = jvm.heap.object(member.handles[0]) else {
                continue;
            };
            // Spring borrows one connection for all its non-blocking commands, and
            // never gives it back.
            let sharers = [
                "LettuceConnectionFactory$SharedConnection",
                "LettuceConnectionFactory",
            ];
            if sharers
                .into_iter()
                .any(|class| !jvm.pointing_at(class, "connection", connection).is_empty())
            {
                member.set_kept_by_design();
                member.handles.clear();
                member.parts.clear();
            }
        }
    }
}

/// The classes that reach every connection. The rule for Lettuce's asynchronous pool lists them.
pub fn plumbing() -> impl Iterator<Item = &'static str> {
    let rules = BUILT_IN_RULES.pools.iter();
    rules
        .filter(|rule| rule.library.as_deref() == Some("Lettuce"))
        .flat_map(|rule| &rule.not_holders)
        .map(String::as_str)
}
