//! A connection that is enlisted in a JTA transaction stays lent after it is closed, until that
//! ends. So whoever has the transaction has the loan.

use crate::heap::{Object, ObjectId};
use crate::jvm::Jvm;

/// Narayana's `ActionStatus.ABORTED` and `COMMITTED`.
const ENDED: [i64; 2] = [4, 7];
const LAYERS: usize = 3;

/// A transaction and those inside it. A thread may have any of them: WildFly's, Narayana's, or its
/// `AtomicAction`.
pub fn layers_of(transaction: Object<'_>) -> Vec<Object<'_>> {
    std::iter::successors(Some(transaction), |outer| {
        outer.get("transaction|_theTransaction").ok()
    })
    .take(LAYERS)
    .collect()
}

/// The open transaction of Narayana's into which this object has been put with `putResource`.
pub fn transaction_with<'h>(jvm: &Jvm<'h>, resource: Object<'h>) -> Option<Object<'h>> {
    jvm.leading_to(
        "arjunacore.TransactionImple",
        "its resources",
        resources_if_open,
        resource,
    )
    .pop()
}

fn resources_if_open(transaction: Object<'_>) -> Vec<ObjectId> {
    if !transaction
        .int("_theTransaction.actionStatus")
        .is_ok_and(|status| !ENDED.contains(&status))
    {
        return Vec::new();
    }
    let resources = transaction
        .get("_txLocalResources")
        .and_then(Object::entries)
        .unwrap_or_default();
    resources
        .into_iter()
        .filter_map(|entry| entry.value)
        .collect()
}

/// Narayana rolls such a transaction back when its time is up.
pub fn has_a_time_limit(transaction: Object<'_>) -> bool {
    transaction
        .int("_theTransaction._timeout")
        .is_ok_and(|seconds| seconds > 0)
}
