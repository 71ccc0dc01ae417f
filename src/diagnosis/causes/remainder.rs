//! A pool that no cause explains is well, merely busy, or something that the dump does not show.

use crate::diagnosis::case::Case;
use crate::diagnosis::{Finding, Grade, Reason, Verdict};
use crate::snapshot::{Custody, Loan, Pool};

pub fn find(case: &Case<'_>, pool: &Pool) -> Option<Finding> {
    if let Some(reason) = unexplained(case, pool) {
        return Some(Finding { reason: Some(reason), ..Finding::new(Verdict::Inconclusive, Grade::Likely) });
    }
    pool.has_demand().then(|| Finding::new(Verdict::Saturated, Grade::Proved))
}

fn unexplained(case: &Case<'_>, pool: &Pool) -> Option<Reason> {
    let is_at_work = |loan: &Loan| match loan.custody {
        Custody::Held => case.is_young(loan) || loan.holders.iter().any(|&holder| case.is_at_work(holder)),
        Custody::Queued => case.is_young(loan) || !loan.queued_in.is_empty(),
        Custody::Async => true,
        Custody::Unknown | Custody::Kept => case.is_young(loan),
        Custody::Lost => case.is_brief(loan),
        Custody::Dedicated => false,
    };
    // Under a shared limit it is the other keys' loans that the waiters depend on.
    let others_at_work =
        || !pool.at_capacity() && case.sharing_limit(pool).flat_map(|other| &other.loans).any(is_at_work);
    if pool.suspended && pool.has_demand() {
        Some(Reason::Suspended)
    } else if pool.loans.iter().any(|loan| loan.custody == Custody::Unknown && !case.is_young(loan)) {
        Some(Reason::UnknownHolders)
    } else if !pool.has_demand() || pool.loans.iter().any(is_at_work) || others_at_work() {
        None
    } else if !pool.is_dry() {
        let is_catching_up = pool.idle > 0
            || pool.changing > 0
            || pool.in_transit > 0
            || !pool.creators.is_empty()
            || case.is_moving(pool);
        (!is_catching_up).then_some(Reason::WaitersDespiteRoom)
    } else if pool.loans.iter().any(|loan| loan.custody == Custody::Queued) {
        Some(Reason::InAQueue)
    } else if pool.loans.iter().any(|loan| !loan.holders.is_empty()) {
        Some(Reason::HoldersWaitElsewhere)
    } else if pool.unseen_holders == 0
        && pool.loans.iter().any(|loan| loan.custody == Custody::Lost && case.is_young(loan))
    {
        Some(Reason::RecentlyLost)
    } else {
        (pool.in_transit == 0).then_some(Reason::UnknownHolders)
    }
}
