//! Loans that no working thread holds.

use hashbrown::HashSet;

use crate::diagnosis::case::Case;
use crate::diagnosis::wait_graph::is_lost_for_good;
use crate::diagnosis::{Finding, Grade, LoanRef, Verdict};
use crate::snapshot::{Custody, Label, Loan, Pool};

pub fn find(case: &Case<'_>, pool: &Pool) -> Option<Finding> {
    let starved = case.starves_threads(pool);
    let select = |test: &dyn Fn(&Loan) -> bool| -> Vec<LoanRef> {
        pool.loans
            .iter()
            .zip(0..)
            .filter(|(loan, _)| test(loan))
            .map(|(_, index)| LoanRef { pool: pool.label, index })
            .collect()
    };
    let is_old_enough = |loan: &Loan| match loan.age_ms {
        Some(age) => age >= case.long_ms,
        None if starved => !case.is_brief(loan),
        None => !case.is_young(loan),
    };
    let mut lost = select(&|loan| loan.custody == Custody::Lost && is_old_enough(loan));
    // Each thread that may have a member which no reference shows accounts for one.
    let has_ages = pool.loans.iter().any(|loan| loan.age_ms.is_some());
    let accounted_for = pool.unseen_holders + if has_ages { 0 } else { pool.in_transit };
    if lost.len() <= accounted_for as usize {
        lost.clear();
    }
    // Only waiters show where the application borrows, and so whether a thread is past that place.
    let proved = (starved || !pool.waiters.is_empty())
        && pool.loans.iter().any(|loan| is_lost_for_good(pool, loan, case.long_ms));

    // One member in a field can be a dedicated connection. Several, or all that there are, are not.
    let has_no_other_use = starved && pool.loans.iter().all(|loan| loan.custody >= Custody::Dedicated);
    let is_stale = |loan: &Loan| {
        case.is_long(pool, loan) || starved && !case.is_young(loan) || has_no_other_use && !case.is_brief(loan)
    };
    let kept = select(&|loan| loan.custody == Custody::Kept && is_stale(loan));
    let in_a_container = |at: &&LoanRef| {
        pool.loans[at.index as usize]
            .paths
            .iter()
            .flat_map(|path| &path.steps)
            .any(|step| step.class.starts_with("java."))
    };
    let is_leak = !lost.is_empty() || has_no_other_use || kept.iter().filter(in_a_container).count() >= 2;

    let mut loans = [lost, kept].concat();
    loans.sort_unstable();
    let grade = if proved { Grade::Proved } else { Grade::Likely };
    (is_leak && !loans.is_empty()).then(|| Finding { loans, ..Finding::new(Verdict::Leak, grade) })
}

/// Whether the leak is what let a deadlock happen: it has most of a pool, or the waiters alone could not fill it.
pub fn causes_deadlock(case: &Case<'_>, leak: &Finding, deadlocked: &HashSet<Label>) -> bool {
    leak.loans.chunk_by(|a, b| a.pool == b.pool).filter(|loans| deadlocked.contains(&loans[0].pool)).any(|leaked| {
        let pool = case.snapshot.pool(leaked[0].pool);
        2 * leaked.len() >= pool.loans.len() || pool.waiters.len() < pool.loans.len()
    })
}
