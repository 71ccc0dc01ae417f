//! DBCP2, and Tomcat's relocated copy. The borrower's wrapper lets go of the member
//! when it is closed.

use super::{Client, PoolFacts};
use crate::heap::Object;
use crate::jvm::{Jvm, Stamp};
use crate::model::Role;
use crate::pools::jdbc;

pub struct Dbcp2;

/// With `poolPreparedStatements`, each connection has a keyed pool of its statements.
pub fn pools_statements(factory: Object<'_>) -> bool {
    factory.is_a("dbcp2.PoolingConnection") || factory.is_a("cpdsadapter.PooledConnectionImpl")
}

impl Client for Dbcp2 {
    fn made(&self, factory: Object<'_>, _: Option<Object<'_>>) -> bool {
        factory.is_a("dbcp2.PoolableConnectionFactory")
    }

    fn describe<'h>(&self, jvm: &Jvm<'h>, pool: Object<'h>, facts: &mut PoolFacts) {
        facts.pool.library = "DBCP2".into();
        jdbc::describe(
            facts,
            pool.text(
                "factory.connectionFactory|_connFactory.connectionString|connectionUri|_connectUri",
            ),
        );
        if let Ok(wait) = pool.millis("maxWaitDuration|maxWait|maxWaitMillis") {
            facts.set(Role::WaitLimit, "maxWaitMillis", wait);
        }
        for source in jvm.pointing_at("dbcp2.BasicDataSource", "connectionPool", pool) {
            facts.known_as(source);
            // The data source hands this to its pool only if it is to take loans back too.
            facts.set(
                Role::TrackBorrows,
                "logAbandoned",
                source.flag("abandonedConfig.logAbandoned") == Ok(true),
            );
        }
        for member in &mut facts.members {
            member.is_wrapped = true;
            // Each statement notes its start in the connection.
            let connection = member.handles.first().and_then(|&id| jvm.heap.object(id));
            member.used_at = connection
                .and_then(|it| it.millis("lastUsedInstant|lastUsedMillis|lastUsed").ok())
                .and_then(Stamp::wall);
        }
    }
}
