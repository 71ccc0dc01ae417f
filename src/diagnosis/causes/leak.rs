//! Loans that no working thread holds.

use hashbrown::HashSet;

use crate::diagnosis::case::Case;
use crate::diagnosis::{Finding, Grade, LoanRef, Verdict};
use crate::snapshot::{Custody, Label, Loan, Pool};

pub fn find(case: &Case<'_>, pool: &Pool) -> Option<Finding> {
    let starved = pool.is_dry() && !pool.waiters.is_empty();
    let select = |test: &dyn Fn(&Loan) -> bool| -> Vec<LoanRef> {
        pool.loans
            .iter()
            .zip(0..)
            .filter(|(loan, _)| test(loan))
            .map(|(_, index)| LoanRef { pool: pool.label, index })
            .collect()
    };
    let mut lost = select(&|loan| loan.custody == Custody::Lost && loan.age_ms.is_some_and(|age| age >= case.long_ms));
    // Without an age, a thread that is borrowing or returning right now may account for one.
    let ageless = select(&|loan| loan.custody == Custody::Lost && loan.age_ms.is_none());
    let proved = !lost.is_empty() || starved && pool.in_transit == 0 && !ageless.is_empty();
    lost.extend(ageless.iter().skip(pool.in_transit as usize));

    // One member in a field can be a dedicated connection. Several, or all that there are, are not.
    let kept =
        select(&|loan| loan.custody == Custody::Kept && (case.is_long(pool, loan) || starved && !case.is_young(loan)));
    let has_no_other_use = starved && pool.loans.iter().all(|loan| loan.custody >= Custody::Dedicated);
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
