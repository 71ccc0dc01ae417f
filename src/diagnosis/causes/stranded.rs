//! Waiters on a pool that has room. They look only for a returned member, and nobody
//! has one to return.

use crate::diagnosis::case::Case;
use crate::diagnosis::{Finding, Verdict};
use crate::model::{Basis, Evidence, Pool};

pub fn find<'a>(case: &Case<'a>, pool: &'a Pool) -> Option<Finding> {
    let waits_for_ever = pool.waiters.iter().any(|&id| {
        case.snapshot
            .thread(id)
            .wait
            .is_some_and(|wait| !wait.timed)
    });
    if !waits_for_ever || pool.idle > 0 || pool.is_dry() || pool.suspended {
        return None;
    }
    // A return under another key can offer its capacity to this one.
    let is_still = |pool: &Pool| {
        pool.changing == 0
            && pool.in_transit == 0
            && pool.creators.is_empty()
            && !case.a_loan_can_end(pool)
    };
    if !case.sharing_limit(pool).all(is_still) {
        return None;
    }
    // A holder may be waiting with a time limit, and return its member after all.
    let loans = case.sharing_limit(pool).flat_map(|pool| &pool.loans);
    let evidence: Evidence = loans
        .map(|loan| case.evidence_of(loan).with(Basis::OneMoment))
        .collect();
    Some(Finding::new(
        Verdict::StrandedWaiters,
        evidence.with(Basis::Recorded),
    ))
}
