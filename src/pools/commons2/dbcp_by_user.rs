//! DBCP2's `SharedPoolDataSource` and `PerUserPoolDataSource`. Their members are JDBC's
//! `PooledConnection`s, which the borrower never has. It has the logical connection that one of
//! those has made.

use super::{Client, Member, PoolFacts};
use crate::heap::Object;
use crate::jvm::Jvm;
use crate::model::{Basis, Claimant, Role};
use crate::pools::jdbc;

pub struct Dbcp2ByUser;

impl Client for Dbcp2ByUser {
    fn made(&self, factory: Object<'_>, _: Option<Object<'_>>) -> bool {
        factory.is_a("datasources.KeyedCPDSConnectionFactory")
            || factory.is_a("datasources.CPDSConnectionFactory")
    }

    fn describe<'h>(&self, jvm: &Jvm<'h>, pool: Object<'h>, facts: &mut PoolFacts) {
        facts.pool.library = "DBCP2 by user".into();
        jdbc::describe(facts, None);
        facts.hide_settings_on_abandoned_loans();
        for setting in &mut facts.pool.settings {
            match setting.role {
                Role::Capacity => setting.name = "defaultMaxTotal".into(),
                Role::WaitLimit => setting.name = "defaultMaxWait".into(),
                _ => {}
            }
        }
        jvm.pointing_at("datasources.SharedPoolDataSource", "pool", pool)
            .into_iter()
            .for_each(|it| facts.known_as(it));
        facts
            .members
            .iter_mut()
            .for_each(|member| hand_over(jvm, member));
    }
}

fn hand_over(jvm: &Jvm<'_>, member: &mut Member) {
    let pooled = jvm
        .heap
        .object(member.handles[0])
        .and_then(|info| info.get("pooledConnection").ok());
    match pooled
        .filter(|it| it.is_a("cpdsadapter.PooledConnectionImpl"))
        .map(|it| it.nullable("logicalConnection"))
    {
        Some(Ok(logical)) => {
            member.handles = logical.iter().map(Object::id).collect();
            member.loan.parts.extend(logical.map(Into::into));
        }
        // A driver's own `PooledConnection` keeps the logical one in a way of its own.
        _ => member
            .loan
            .claims
            .push(Claimant::Unseen.on(Basis::OnlyCounted)),
    }
}
