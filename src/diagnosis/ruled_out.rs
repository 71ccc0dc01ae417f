//! "Ruled out" is a claim like any other. Each needs evidence against the cause, and
//! not just none for it.

use super::case::Case;
use super::causes::is_surely_in_use;
use super::{Finding, Verdict};
use crate::model::{Activity, Basis, Custody, Grade, Loan, Pool, Purpose, Thread};

pub fn find(case: &Case<'_>, finding: &Finding) -> Vec<Verdict> {
    let has_a_cause = !matches!(
        finding.kind,
        Verdict::Inconclusive | Verdict::CarriersPinned
    );
    if case.snapshot.is_partial()
        || finding.pools.is_empty()
        || finding.grade() == Grade::Suspected
        || !has_a_cause
    {
        return Vec::new();
    }
    let may_be_circular = matches!(
        finding.kind,
        Verdict::Deadlock
            | Verdict::TimedDeadlock
            | Verdict::DatabaseDeadlock
            | Verdict::IdleInTransaction
    );
    let is_excluded = |kind: Verdict, pool: &Pool| match kind {
        Verdict::Deadlock => !may_be_circular && excludes_a_deadlock(case, pool),
        Verdict::Leak => excludes_a_leak(case, pool),
        Verdict::HolderBlockedOnIo => excludes_a_silent_peer(case, pool),
        _ => !may_be_circular && !pool.is_dry() && pool.waiters.len() > pool.loans.len(),
    };
    let look_alikes = [
        Verdict::Deadlock,
        Verdict::Leak,
        Verdict::HolderBlockedOnIo,
        Verdict::Saturated,
    ];
    let of_every_pool = |kind: &Verdict| {
        finding
            .pools
            .iter()
            .all(|&label| is_excluded(*kind, case.snapshot.pool(label)))
    };
    look_alikes
        .into_iter()
        .filter(|&kind| kind != finding.kind)
        .filter(of_every_pool)
        .collect()
}

fn is_proved(loan: &Loan) -> bool {
    loan.evidence.grade() == Grade::Proved
}

/// No thread has a loan at all, or each that has waits for a peer. One that sleeps may be polling
/// for a waiter, and one that is runnable may spin, or wait for a class to be initialised.
fn excludes_a_deadlock(case: &Case<'_>, pool: &Pool) -> bool {
    // A database may be waiting for the locks of another holder.
    let waits_outside =
        |thread: &&Thread| thread.is_in_a_socket_call() && pool.purpose != Purpose::Database;
    let is_outside = |loan: &Loan| match loan.custody {
        Custody::Held => is_proved(loan) && case.threads_behind(loan).iter().all(waits_outside),
        custody => custody == Custody::Lost && is_proved(loan),
    };
    !pool.waiters.is_empty() && !pool.loans.is_empty() && pool.loans.iter().all(is_outside)
}

fn excludes_a_leak(case: &Case<'_>, pool: &Pool) -> bool {
    let has_a_user = |loan: &Loan| match loan.custody {
        Custody::Held => is_proved(loan) && is_surely_in_use(case, pool, loan),
        Custody::Queued => is_proved(loan),
        Custody::Dedicated => true,
        _ => false,
    };
    !pool.loans.is_empty() && pool.loans.iter().all(has_a_user)
}

/// A holder that runs, or waits for a future, may be in a kind of read that its stack
/// does not show as one.
fn excludes_a_silent_peer(case: &Case<'_>, pool: &Pool) -> bool {
    let is_off_the_network =
        |thread: &&Thread| thread.activity == Activity::Sleeping || thread.waits_for(pool.label);
    let is_elsewhere = |loan: &Loan| {
        loan.custody == Custody::Held
            && loan.evidence.grade() != Grade::Suspected
            && !loan.evidence.has(Basis::Incomplete)
            && case.threads_behind(loan).iter().all(is_off_the_network)
    };
    !pool.loans.is_empty() && pool.creators.is_empty() && pool.loans.iter().all(is_elsewhere)
}
