//! A pool that is empty because each new member fails its check.
//!
//! The counters cover the pool's whole life. They speak of the present only when the pool has no
//! sound member, and the last one can have gone in no other way.

use crate::diagnosis::case::Case;
use crate::diagnosis::{Finding, Reason, Verdict};
use crate::model::{Basis, Pool};

pub fn find<'a>(case: &Case<'a>, pool: &'a Pool) -> Option<Finding> {
    let counters = pool
        .counters
        .filter(|counters| counters.failed_validation > 0)?;
    // A member counts as lent while it is being checked.
    let being_checked =
        pool.borrowed <= pool.in_transit && pool.loans.iter().all(|loan| case.is_young(loan));
    let waiters_are_stranded = !pool.waiters.is_empty() && pool.borrowed + pool.changing == 0;
    if pool.idle > 0 || !being_checked || waiters_are_stranded {
        return None;
    }
    let otherwise_destroyed = counters
        .destroyed
        .saturating_sub(counters.failed_validation);
    let mostly_failures = counters.failed_validation > otherwise_destroyed;
    let last_one_failed = otherwise_destroyed == 0 && pool.borrowed == 0;
    let fails_more_than_it_lends =
        pool.borrowed > 0 && counters.failed_validation > counters.borrowed;
    if last_one_failed && counters.failing_now {
        Some(Finding::new(Verdict::ValidationFailing, Basis::Recorded))
    } else if last_one_failed || counters.failing_now || fails_more_than_it_lends {
        Some(Finding::new(Verdict::ValidationFailing, Basis::OneMoment))
    } else if mostly_failures && pool.borrowed == 0 {
        Some(Finding::inconclusive(Reason::OldOrNewFailures))
    } else {
        None
    }
}
