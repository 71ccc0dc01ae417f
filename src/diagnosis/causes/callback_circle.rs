//! A nested borrow with no threads: every loan is with a request that is queued for the same pool.
//!
//! The request and the loan may also be two branches of one call, which do not wait for each other.
//! So this is a guess.

use crate::diagnosis::case::{Case, loans_where};
use crate::diagnosis::{Finding, Verdict};
use crate::model::{Basis, Custody, Pool, Role};

pub fn find<'a>(case: &Case<'a>, pool: &'a Pool) -> Option<Finding> {
    let loans = loans_where(pool, |loan| {
        loan.custody == Custody::Async && loan.asks_again && !case.is_young(loan)
    });
    if !pool.is_dry() || loans.is_empty() || loans.len() < pool.loans.len() {
        return None;
    }
    // A limit that each request has for itself has no value here.
    let is_timed =
        pool.setting(Role::WaitLimit).is_some() && pool.wait_limit_ms().is_none_or(|ms| ms > 0);
    let kind = if is_timed {
        Verdict::TimedDeadlock
    } else {
        Verdict::Deadlock
    };
    Some(Finding {
        loans,
        ..Finding::new(kind, Basis::GuessedHelper)
    })
}
