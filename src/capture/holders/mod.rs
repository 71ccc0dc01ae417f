//! Who holds each lent member. This is where a false proof would come from.
//!
//! Reachable is not held: every worker reaches the application context, and through it most of the heap.
//! A thread holds a member when a path from its locals or thread-locals gets there through objects that
//! are its own. So the work has three steps:
//!
//! 1. [`search`] gathers every reference that leads to a member, up to the things that can own one.
//! 2. [`ancestry`] works out which objects on the way are shared by the application.
//! 3. [`holds`] follows each owner's unshared paths down to the members, and [`custody`] weighs them.
//!
//! The search and the sharing alternate, because nothing above a shared object needs to be searched.

mod ancestry;
mod custody;
mod graph;
mod holds;
mod owners;
mod search;

use super::pools::Found;
use crate::jvm::{Executors, Jvm};
use crate::snapshot::{Custody, Doubt, Loan, Snapshot};

/// Fills in the loans of every pool.
pub fn attribute<'h>(jvm: &Jvm<'h>, executors: &Executors<'h>, snapshot: &Snapshot, found: &mut Found) {
    let some_references_unseen = snapshot.lacks_references();
    let members: Vec<_> = found.pools.iter().flat_map(|facts| &facts.members).collect();
    let mut loans = Vec::new().into_iter();
    if !members.is_empty() {
        let owners = owners::Owners::new(jvm, executors, &snapshot.threads, found);
        let mut graph = graph::Graph::new(jvm, &owners, found, &members);
        let ancestry = search::run(jvm, &owners, &mut graph);
        loans = custody::decide(jvm.heap, &owners, &graph, &ancestry, &members, some_references_unseen).into_iter();
    }

    for facts in &mut found.pools {
        let missing =
            if facts.missing == Custody::Lost && some_references_unseen { Custody::Unknown } else { facts.missing };
        facts.pool.loans =
            reconcile(loans.by_ref().take(facts.members.len()).collect(), facts.pool.borrowed as usize, missing);
    }
}

/// Makes the objects that look lent agree with the pool's count, which alone says what is lent.
fn reconcile(mut loans: Vec<Loan>, count: usize, missing: Custody) -> Vec<Loan> {
    loans.sort_by_key(|loan| (loan.custody, loan.member.as_ref().map(|member| member.address)));
    // Any surplus should be garbage, which sorts last. If it is not, there is no telling which are the real ones.
    if loans.get(count).is_some_and(|surplus| surplus.custody != Custody::Lost) {
        loans.iter_mut().for_each(|loan| loan.doubt = Some(Doubt::CountMismatch));
    }
    loans.resize(count, Loan { custody: missing, ..Loan::default() });
    loans
}
