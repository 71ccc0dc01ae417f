//! A pool that turns only because every call times out.
//!
//! The borrower throws the broken member away, and the next one opens another and waits on that. No
//! loan grows old, so it would pass for a busy pool. Or the pool takes the member back with its
//! request still unanswered.

use super::A_FEW;
use crate::diagnosis::case::{Case, loans_where};
use crate::diagnosis::{Finding, Verdict};
use crate::model::{Address, Basis, Evidence, Loan, Pool};

pub fn find<'a>(case: &Case<'a>, pool: &'a Pool) -> Option<Finding> {
    let reader_of = |loan: &Loan| {
        let mut threads = case.threads_behind(loan).into_iter();
        threads
            .find(|thread| pool.is_in_a_call(loan, thread))
            .map(|thread| thread.id)
    };
    if !pool.counters?.replacing || !case.starves_someone(pool) {
        return None;
    }
    let culprits: Vec<Address> = pool.loans.iter().map(reader_of).collect::<Option<_>>()?;
    let evidence = pool
        .loans
        .iter()
        .map(|loan| loan.evidence)
        .collect::<Evidence>()
        .with(Basis::OneMoment);
    let loans = loans_where(pool, |_| true);
    Some(Finding {
        loans,
        culprits,
        ..Finding::new(Verdict::HolderBlockedOnIo, evidence)
    })
}

/// One or two late answers may be those of slow commands.
pub fn find_overdue<'a>(_: &Case<'a>, pool: &'a Pool) -> Option<Finding> {
    let mut evidence = Evidence::from(Basis::OneMoment);
    if (pool.overdue as usize) < A_FEW {
        evidence.add(Basis::NoHarmShown);
    }
    (pool.overdue > 0).then(|| Finding::new(Verdict::HolderBlockedOnIo, evidence))
}
