//! Loans that no working thread holds.
//!
//! A member that is lost is a fault by itself. One that is only kept may be meant to be, as for an
//! advisory lock, so it takes harm or growth to call that a leak.

use hashbrown::HashSet;

use crate::diagnosis::case::{Case, loans_where};
use crate::diagnosis::{Finding, LoanRef, Verdict};
use crate::model::{
    Basis, Custody, Evidence, Label, Loan, Path, Pool, came_one_by_one, is_half_or_more, is_most,
};

/// Unless there are more threads than this to use them.
const MOST_KEPT_ON_PURPOSE: usize = 100;

pub fn find<'a>(case: &Case<'a>, pool: &'a Pool) -> Option<Finding> {
    let starves_someone = case.starves_someone(pool);
    // A transaction is never kept open on purpose by a worker between its tasks.
    let holds_others_up =
        |loan: &Loan| starves_someone && loan.is_a_forgotten_transaction() && case.is_long(loan);
    let is_lost = |loan: &Loan| loan.custody == Custody::Lost || holds_others_up(loan);
    let mut loans = loans_where(pool, is_lost);
    let mut kept = kept_loans(case, pool);
    kept.retain(|at| loans.binary_search(at).is_err());
    let have_grown =
        are_piling_up(pool, &kept) || grow_steadily(pool, &kept) || are_too_many(case, pool, &kept);
    let mut evidence = Evidence::NONE;
    if kept.len() >= loans.len() && (have_grown || fill_the_pool(case, pool, &kept, loans.len())) {
        if loans.is_empty() && !have_grown && !starves_someone && may_be_set_up_so(pool, &kept) {
            evidence.add(Basis::NoHarmShown);
        }
        loans.extend(kept);
        loans.sort_unstable();
    }
    evidence.add(
        loans
            .iter()
            .map(|at| case.evidence_of(&pool.loans[at.index as usize]))
            .collect::<Evidence>(),
    );
    (!loans.is_empty()).then(|| Finding {
        loans,
        ..Finding::new(Verdict::Leak, evidence)
    })
}

/// Where idle workers have some in a thread-local, the same goes for the workers that
/// are busy again.
fn kept_loans(case: &Case<'_>, pool: &Pool) -> Vec<LoanRef> {
    let is_cached = |loan: &Loan| case.is_in_use(loan) && !loan.is_idle_in_a_transaction();
    let is_kept =
        |loan: &Loan| loan.custody == Custody::Kept && !case.is_young(loan) && !is_cached(loan);
    let idle_workers_have_some = pool
        .loans
        .iter()
        .any(|loan| is_kept(loan) && loan.is_in_a_thread_local());
    let is_left_over = |loan: &Loan| {
        loan.evidence.has(Basis::Leftover) && loan.is_in_a_thread_local() && case.is_long(loan)
    };
    loans_where(pool, |loan| {
        is_kept(loan) || (idle_workers_have_some && is_left_over(loan))
    })
}

/// Connections that are meant to be kept are taken together at start-up, or one for each worker.
fn may_be_set_up_so(pool: &Pool, kept: &[LoanRef]) -> bool {
    let loans: Vec<&Loan> = kept
        .iter()
        .map(|at| &pool.loans[at.index as usize])
        .collect();
    !came_one_by_one(&loans) || loans.iter().all(|loan| loan.is_in_a_thread_local())
}

/// A connection in a field is a dedicated one. Those in a collection can be without number.
fn collected(pool: &Pool, kept: &[LoanRef]) -> usize {
    kept.iter()
        .filter(|at| {
            pool.loans[at.index as usize]
                .paths
                .iter()
                .any(Path::has_collection)
        })
        .count()
}

fn fill_the_pool<'a>(case: &Case<'a>, pool: &'a Pool, kept: &[LoanRef], lost: usize) -> bool {
    let lent = pool
        .loans
        .iter()
        .filter(|loan| loan.custody != Custody::Dedicated)
        .count();
    let are_all = kept.len() + lost == lent;
    if case.starves_someone(pool) {
        let gone = collected(pool, kept) + lost;
        let nothing_turns = pool.loans.iter().all(|loan| case.is_long(loan));
        let is_half_and_the_rest_stands = is_half_or_more(gone, lent) && gone > 1 && nothing_turns;
        are_all || is_most(gone, lent) || is_half_and_the_rest_stands
    } else {
        // Whoever has asked has given up, and whoever asks next will wait.
        pool.is_dry() && are_all && collected(pool, kept) > 1
    }
}

/// Since the earlier dump there are more, and none of the earlier ones has come back.
fn are_piling_up(pool: &Pool, kept: &[LoanRef]) -> bool {
    let unmoved = kept
        .iter()
        .filter(|at| pool.loans[at.index as usize].unmoved)
        .count();
    let is_new = |loan: &Loan| loan.custody == Custody::Kept && !loan.unmoved;
    unmoved > 1
        && collected(pool, kept) > 1
        && pool.loans_gained > Some(0)
        && pool.loans.iter().any(is_new)
}

/// Over a series their number has risen twice or more, and never fallen. That needs
/// no stamps on the loans.
fn grow_steadily(pool: &Pool, kept: &[LoanRef]) -> bool {
    let unheld: Vec<u32> = pool.loads().iter().map(|load| load.unheld).collect();
    let rises = unheld.windows(2).filter(|pair| pair[1] > pair[0]).count();
    unheld.is_sorted() && rises > 1 && collected(pool, kept) > 1
}

/// A pool with no limit, or a huge one, does no harm until the server runs out of connections.
fn are_too_many(case: &Case<'_>, pool: &Pool, kept: &[LoanRef]) -> bool {
    collected(pool, kept) > MOST_KEPT_ON_PURPOSE.max(case.snapshot.threads.len())
}

/// Whether the leak is what let a deadlock happen: it has most of a pool, or the waiters alone
/// could not fill it.
pub fn causes_deadlock(case: &Case<'_>, leak: &Finding, deadlocked: &HashSet<Label>) -> bool {
    leak.loans
        .chunk_by(|a, b| a.pool == b.pool)
        .filter(|loans| deadlocked.contains(&loans[0].pool))
        .any(|leaked| {
            let pool = case.snapshot.pool(leaked[0].pool);
            is_half_or_more(leaked.len(), pool.loans.len()) || pool.waiters.len() < pool.loans.len()
        })
}

/// A few lost members are not why a pool hangs, if many more are held up.
pub fn is_minor(leak: &Finding, stalls: &[Finding]) -> bool {
    stalls
        .iter()
        .any(|stall| stall.pools == leak.pools && stall.loans.len() > 2 * leak.loans.len())
}
