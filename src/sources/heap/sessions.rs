//! Adds to the members of JDBC pools what their drivers know.

use hashbrown::HashMap;
use rayon::prelude::*;

use crate::drivers::{self, Connection};
use crate::heap::ObjectId;
use crate::jvm::Jvm;
use crate::model::{Purpose, Text, Transaction};
use crate::pools::PoolFacts;

pub fn add(jvm: &Jvm<'_>, facts: &mut PoolFacts) {
    if !matches!(facts.pool.purpose, Purpose::Database | Purpose::Other)
        || !drivers::is_any_loaded(jvm)
    {
        return;
    }
    let in_pool = |id| facts.has_part(id);
    let below = |member: ObjectId| drivers::connection_of(jvm, jvm.heap.object(member)?, in_pool);
    let lent: Vec<_> = facts
        .members
        .par_iter()
        .map(|member| below(*member.parts.first()?))
        .collect();
    let idle: Vec<_> = facts
        .idle_members
        .iter()
        .take(1)
        .filter_map(|&member| below(member))
        .collect();

    // Members that lead to one and the same connection only refer to it.
    let mut users: HashMap<ObjectId, u32> = HashMap::new();
    lent.iter()
        .flatten()
        .for_each(|connection| *users.entry(connection.object).or_default() += 1);
    let lent: Vec<_> = lent
        .into_iter()
        .map(|found| found.filter(|it| users[&it.object] == 1))
        .collect();

    // After a failover, or with an alias or a port in the parameters, the URL does not say where
    // the server is.
    let peer = commonest_peer(lent.iter().flatten().chain(&idle));
    facts.pool.endpoint = peer.or(facts.pool.endpoint.take());
    for (member, connection) in facts.members.iter_mut().zip(lent) {
        let Some(Connection {
            session,
            peer,
            last_sent,
            ..
        }) = connection
        else {
            continue;
        };
        let is_of_this_loan = session.is_running || session.transaction == Transaction::Open;
        member.used_at = last_sent.filter(|_| is_of_this_loan).or(member.used_at);
        member.loan.peer = peer.or(member.loan.peer.take());
        member.loan.session = Some(Box::new(session));
    }
}

fn commonest_peer<'c>(connections: impl Iterator<Item = &'c Connection>) -> Option<Text> {
    let mut peers: Vec<&Text> = connections
        .filter_map(|connection| connection.peer.as_ref())
        .collect();
    peers.sort_unstable();
    peers
        .chunk_by(|a, b| a == b)
        .max_by_key(|alike| alike.len())
        .map(|alike| alike[0].clone())
}
