//! Waiters on a pool that has room. They look only for a returned member, and nobody has one to return.

use crate::diagnosis::case::Case;
use crate::diagnosis::{Finding, Grade, Verdict};
use crate::snapshot::Pool;

pub fn find(case: &Case<'_>, pool: &Pool) -> Option<Finding> {
    let waits_for_ever = pool.waiters.iter().any(|&id| case.snapshot.thread(id).wait.is_some_and(|wait| !wait.timed));
    if !waits_for_ever || pool.idle > 0 || pool.is_dry() || pool.suspended {
        return None;
    }
    // A return under another key can offer its capacity to this one.
    let is_still = |pool: &Pool| {
        pool.changing == 0 && pool.in_transit == 0 && pool.creators.is_empty() && !case.a_loan_can_end(pool)
    };
    case.sharing_limit(pool).all(is_still).then(|| Finding::new(Verdict::StrandedWaiters, Grade::Proved))
}
