//! Whether a holder means to have its loan, and the pool size at which such holders
//! cannot deadlock.

use hashbrown::{HashMap, HashSet};

use crate::diagnosis::case::Case;
use crate::diagnosis::{Proof, SafeSize};
use crate::model::{Address, Basis, Custody, Frame, Loan, Origin, Path, Pool, Thread};

/// An executor with a higher limit has none in earnest.
const MOST_WORKERS: u32 = 100_000;

/// Whether the loan cannot be a forgotten one. A holder that borrows again may be about to
/// overwrite its reference, one with several members in a collection may only have gathered them,
/// and a thread-local outlives its work.
pub fn is_surely_in_use(case: &Case<'_>, pool: &Pool, loan: &Loan) -> bool {
    let is_meant_by = |&holder: &Address| means_to_have(case, pool, loan, holder);
    !loan.evidence.has(Basis::Leftover) && loan.holders.iter().any(is_meant_by)
}

fn means_to_have(case: &Case<'_>, pool: &Pool, loan: &Loan, holder: Address) -> bool {
    let thread = case.snapshot.thread(holder);
    let Some(path) = loan.path_of(holder) else {
        return false;
    };
    if case.snapshot.is_suspended(path) {
        true
    } else if path.has_collection() && case.loans_from(pool, holder).len() > 1 {
        false
    } else if thread.waits_for(pool.label) {
        has_a_first_place(case, pool, thread, path)
    } else {
        matches!(path.origin, Origin::Local { .. }) || case.is_young(loan) || case.is_in_use(loan)
    }
}

/// Others wait at another line of the code that has the loan, which makes the holder's borrow a
/// second one. Waiters in unrelated code are there behind a retry that leaks too.
fn has_a_first_place(case: &Case<'_>, pool: &Pool, holder: &Thread, path: &Path) -> bool {
    let Origin::Local {
        frame: Some(depth), ..
    } = path.origin
    else {
        return false;
    };
    let own = case.snapshot.stack(holder);
    let own = &own[..own.len().min(depth as usize + 1)];
    let is_another_line = |frame: &Frame| {
        frame.may_be_application
            && own.iter().any(|it| it.is_in_the_method_of(frame))
            && !own.contains(frame)
    };
    case.stacks_of_waiters(pool)
        .any(|stack| stack.iter().any(is_another_line))
}

/// Only for nested borrows from one pool, and only where the dump shows how many each thread needs.
pub fn safe_size(case: &Case<'_>, proof: &Proof) -> Option<SafeSize> {
    let [label] = proof.mutual_exclusion[..] else {
        return None;
    };
    let pool = label
        .is_pool()
        .then(|| case.snapshot.pool(label))
        .filter(|pool| pool.at_capacity())?;
    let (dedicated, held): (Vec<&Loan>, Vec<&Loan>) = pool
        .loans
        .iter()
        .partition(|loan| loan.custody == Custody::Dedicated);
    let mut counts: HashMap<Address, u32> = HashMap::new();
    let mut checked = HashSet::new();
    for loan in held {
        let ([holder], Custody::Held) = (&loan.holders[..], loan.custody) else {
            return None;
        };
        let is_new_place = checked.insert(case.snapshot.thread(*holder).stack);
        if is_new_place
            && (!is_surely_in_use(case, pool, loan) || may_want_any_number(case, loan, *holder))
        {
            return None;
        }
        *counts.entry(*holder).or_default() += 1;
    }
    let needed = counts.values().max()? + 1;
    let threads = threads_that_can_come(case, pool);
    Some(SafeSize {
        threads,
        needed,
        size: u64::from(threads) * u64::from(needed - 1) + 1 + dedicated.len() as u64,
    })
}

/// A loop that fills a collection may want any number more, and so may a recursion.
fn may_want_any_number(case: &Case<'_>, loan: &Loan, holder: Address) -> bool {
    let Some(
        path @ Path {
            origin: Origin::Local { .. },
            ..
        },
    ) = loan.path_of(holder)
    else {
        return false;
    };
    let stack = case.snapshot.stack(case.snapshot.thread(holder));
    let place = case
        .snapshot
        .place_of(path)
        .filter(|place| place.may_be_application);
    let is_recursive = place.is_some_and(|place| {
        stack
            .iter()
            .filter(|&other| other.is_in_the_method_of(place))
            .count()
            > 1
    });
    !case.snapshot.is_suspended(path) && (path.has_collection() || is_recursive)
}

/// An executor can bring all its workers here, not only those that have come so far.
fn threads_that_can_come(case: &Case<'_>, pool: &Pool) -> u32 {
    let mut threads = pool.waiters.len() as u32;
    let executors = case.snapshot.executors.iter();
    for executor in executors
        .filter(|executor| executor.limit < MOST_WORKERS && !executor.carries_virtual_threads)
    {
        let waiting = executor
            .workers
            .iter()
            .filter(|worker| pool.waiters.binary_search(worker).is_ok())
            .count() as u32;
        if waiting > 0 {
            threads += executor.limit.saturating_sub(waiting);
        }
    }
    threads
}
