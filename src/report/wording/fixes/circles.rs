//! How to keep a circle of waits from closing.

use crate::diagnosis::{Finding, Proof};
use crate::model::{Label, LockKind, ResourceKind, Role};
use crate::report::wording::Words;
use crate::report::wording::phrases::{agree, count};

impl<'a> Words<'a> {
    pub(super) fn break_cycle(&self, finding: &'a Finding, proof: &Proof) -> String {
        // To the one who must mend it, a latch is a future.
        let kind_of = |label: &Label| match self.snapshot.lock_kind(*label) {
            Some(LockKind::Latch) => ResourceKind::Future,
            _ => label.kind,
        };
        let has = |kind| {
            proof
                .mutual_exclusion
                .iter()
                .any(|label| kind_of(label) == kind)
        };
        if proof.mutual_exclusion.len() == 1
            && has(ResourceKind::Pool)
            && self.binding_limit(finding) == Role::Capacity
        {
            let advice = if self
                .loans(finding)
                .flat_map(|loan| &loan.paths)
                .any(|path| self.snapshot.is_suspended(path))
            {
                "REQUIRES_NEW takes a second connection. Join the outer transaction, or \
                 run the inner one after it ends."
            } else {
                "Return the first connection before borrowing the next, or pass it down."
            };
            let Some(safe) = finding.safe_size else {
                return advice.into();
            };
            let size = self
                .setting(finding, Role::Capacity)
                .unwrap_or("the pool's size".into());
            format!(
                "{advice} Else {size} must be at least {}, for {} that {} no more than {} at once.",
                safe.size,
                count(safe.threads as usize, "thread"),
                agree(safe.threads as usize, "needs", "each need"),
                safe.needed
            )
        } else if proof
            .mutual_exclusion
            .iter()
            .any(|&label| self.initialised_class(label).is_some())
        {
            "Keep static initialisers from waiting: for a class that needs them, for \
             another thread, or for a connection."
                .into()
        } else if proof
            .mutual_exclusion
            .iter()
            .all(|&label| self.is_a_join(label))
        {
            "Do not join a thread that may wait for this one. One that calls System.exit \
             waits for every shutdown hook."
                .into()
        } else if has(ResourceKind::Executor)
            && !has(ResourceKind::Future)
            && has(ResourceKind::Pool)
        {
            "Queued tasks have the connections that the workers wait for. Let no more \
             transactions start than the pool can serve."
                .into()
        } else if has(ResourceKind::Executor) {
            "Do not wait for a task on the executor that must run it. Give the inner \
             tasks their own executor, or chain them."
                .into()
        } else if has(ResourceKind::Future) && has(ResourceKind::Pool) {
            "Return the connection before waiting for a task that needs \
             one, or pass it to the task."
                .into()
        } else if has(ResourceKind::Future) {
            "Do not wait for a task while holding something that it needs.".into()
        } else if has(ResourceKind::Lock) && has(ResourceKind::Pool) {
            "Take the lock and the connection in the same order everywhere, or do not \
             borrow under the lock."
                .into()
        } else if let [only] = proof.mutual_exclusion[..]
            && self.snapshot.lock_kind(only) == Some(LockKind::ReadWrite)
        {
            "Give up the read lock before taking the write lock. It cannot be upgraded.".into()
        } else if has(ResourceKind::Lock) {
            "Take the locks in the same order everywhere.".into()
        } else if self.binding_limit(finding) == Role::TotalCapacity {
            let total = self
                .setting(finding, Role::TotalCapacity)
                .unwrap_or("the total limit".into());
            format!(
                "Return one connection before borrowing the next. Raising {total} only \
                 makes this rarer."
            )
        } else {
            "Borrow from the pools in one fixed order, or one at a time. Larger pools \
             only make this rarer."
                .into()
        }
    }
}
