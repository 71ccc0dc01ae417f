//! A connection that is enlisted in a JTA transaction stays lent after it is closed, until that ends.
//! So whoever has the transaction has the loan.

use hashbrown::HashMap;

use crate::heap::{Object, ObjectId};
use crate::jvm::Jvm;

/// Narayana's `ActionStatus.ABORTED` and `COMMITTED`.
const ENDED: [i64; 2] = [4, 7];
const LAYERS: usize = 3;

/// A transaction and those inside it. A thread may have any of them: WildFly's, Narayana's, or its `AtomicAction`.
pub fn layers_of(transaction: Object<'_>) -> Vec<Object<'_>> {
    std::iter::successors(Some(transaction), |outer| outer.get("transaction|_theTransaction").ok())
        .take(LAYERS)
        .collect()
}

/// Narayana's open transactions, by the objects that have been put into each with `putResource`.
pub fn open_by_resource<'h>(jvm: &Jvm<'h>) -> HashMap<ObjectId, Object<'h>> {
    let mut by_resource = HashMap::new();
    for transaction in jvm.heap.instances(&["arjunacore.TransactionImple"]) {
        if transaction.int("_theTransaction.actionStatus").is_ok_and(|status| !ENDED.contains(&status)) {
            let resources = transaction.get("_txLocalResources").and_then(Object::entries).unwrap_or_default();
            by_resource.extend(resources.into_iter().filter_map(|entry| Some((entry.value?, transaction))));
        }
    }
    by_resource
}

/// Narayana rolls such a transaction back when its time is up.
pub fn has_a_time_limit(transaction: Object<'_>) -> bool {
    transaction.int("_theTransaction._timeout").is_ok_and(|seconds| seconds > 0)
}
