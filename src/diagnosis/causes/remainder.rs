//! A pool that no cause explains. To be called busy it must show that its members come back, and to
//! be called well it must have one to lend.

use crate::diagnosis::case::Case;
use crate::diagnosis::{Finding, Reason, Verdict};
use crate::model::{Address, Age, Basis, Custody, Loan, Path, Pool, State, is_most};

pub fn find<'a>(case: &Case<'a>, pool: &'a Pool) -> Option<Finding> {
    let reason = if pool.suspended && pool.has_demand() {
        Reason::Suspended
    } else if pool.loans.iter().any(|loan| may_be_lost(case, loan)) {
        Reason::UnknownHolders
    } else if pool.is_short() && members_come_back(case, pool) {
        return Some(Finding::new(Verdict::Saturated, Basis::OneMoment));
    } else if pool.is_short() {
        why_unexplained(case, pool)
    } else if pool.at_capacity()
        && !members_come_back(case, pool)
        && !pool.loans.iter().all(|loan| is_for_good(case, pool, loan))
    {
        Reason::FullAndStill
    } else {
        return None;
    };
    Some(Finding::inconclusive(reason))
}

fn may_be_lost(case: &Case<'_>, loan: &Loan) -> bool {
    let is_passing = loan.evidence.has(Basis::InTransit) && !case.is_long(loan);
    loan.custody == Custody::Unknown && !case.is_young(loan) && !is_passing
}

/// Meant never to come back. Of several members in one pool, only a library can say so: the rest
/// may be forgotten.
fn is_for_good(case: &Case<'_>, pool: &Pool, loan: &Loan) -> bool {
    let is_cached = loan.custody == Custody::Kept && case.is_in_use(loan);
    let is_in_a_field =
        loan.custody == Custody::Kept && !loan.paths.iter().any(Path::has_collection);
    let is_a_private_connection = pool.loans.len() == 1 && (case.listens(loan) || is_in_a_field);
    loan.custody == Custody::Dedicated || is_cached || is_a_private_connection
}

fn members_come_back<'a>(case: &Case<'a>, pool: &'a Pool) -> bool {
    // An idle member beside a thread that waits is one on its way there, if anyone is
    // in the pool's code.
    let is_handing_over = pool.idle > 0 && (pool.waiters.is_empty() || pool.in_transit > 0);
    // Under a shared limit it is the other keys' loans that the waiters depend on.
    let other_keys_turn =
        || !pool.at_capacity() && case.sharing_limit(pool).any(|key| loans_turn(case, key));
    is_handing_over || loans_turn(case, pool) || other_keys_turn()
}

/// Whether old loans end and new ones begin.
fn loans_turn(case: &Case<'_>, pool: &Pool) -> bool {
    let is_new_and_in_use =
        |loan: &Loan| case.is_young(loan) && !matches!(loan.custody, Custody::Kept | Custody::Lost);
    // A few young loans say nothing of the others, if those have no age at all.
    let ageless = pool
        .loans
        .iter()
        .filter(|loan| loan.age == Age::default())
        .count();
    let has_young_loans =
        !is_most(ageless, pool.loans.len()) && pool.loans.iter().any(is_new_and_in_use);
    // Where loans have no upper bound, the pool's own last use must do.
    let has_no_bounds = pool.loans.iter().all(|loan| loan.age.at_most_ms.is_none());
    let was_just_used = (has_no_bounds || !pool.is_dry()) && pool.quiet.is_under(case.long_ms);
    has_young_loans || was_just_used || pool.turned_over || everyone_has_run(case, pool)
}

/// Between two thread dumps. A borrower that waits with no limit runs only when
/// something comes back.
fn everyone_has_run(case: &Case<'_>, pool: &Pool) -> bool {
    let was_woken = |id: &&Address| {
        let waiter = case.snapshot.thread(**id);
        waiter.has_run && waiter.state == State::Waiting
    };
    let has_moved = |loan: &Loan| {
        loan.holders
            .iter()
            .any(|&id| case.snapshot.thread(id).has_run)
    };
    is_most(
        pool.waiters.iter().filter(was_woken).count(),
        pool.waiters.len(),
    ) && pool.loans.iter().all(has_moved)
}

fn why_unexplained(case: &Case<'_>, pool: &Pool) -> Reason {
    let has = |custody| pool.loans.iter().any(|loan| loan.custody == custody);
    let is_parked = |loan: &Loan| {
        loan.holders
            .iter()
            .any(|&id| case.behind(id).is_parked_for_good())
    };
    if !pool.is_dry() {
        let is_opening = pool.changing > 0 || pool.in_transit > 0 || !pool.creators.is_empty();
        if is_opening {
            Reason::StillOpening
        } else {
            Reason::WaitersDespiteRoom
        }
    } else if has(Custody::Kept) && !has(Custody::Held) {
        Reason::RecentlyLost
    } else if has(Custody::Queued) && !has(Custody::Held) {
        Reason::InAQueue
    } else if !pool.loans.is_empty() && pool.loans.iter().all(is_parked) {
        Reason::HoldersWaitElsewhere
    } else {
        Reason::UnknownAges
    }
}
