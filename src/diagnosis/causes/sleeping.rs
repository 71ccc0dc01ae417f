//! Holders that sleep, in a retry loop for example, while the pool or their executor runs out.

use crate::diagnosis::case::Case;
use crate::diagnosis::{Finding, Grade, Verdict};
use crate::snapshot::{Activity, Executor, Pool};

pub fn find(case: &Case<'_>, pool: &Pool) -> Option<Finding> {
    let (loans, mut culprits) = case.loans_behind(pool, |loan, _| {
        loan.doubt.is_none() && loan.holders.iter().all(|&holder| case.behind(holder).activity == Activity::Sleeping)
    });
    if loans.iter().all(|at| case.is_brief(&pool.loans[at.index as usize])) {
        return None;
    }
    culprits.sort_unstable();
    let starves_pool = (pool.has_demand() || pool.fails_fast) && pool.is_dry() && 2 * loans.len() >= pool.loans.len();
    let is_starved = |executor: &Executor| {
        let asleep = || executor.workers.iter().filter(|worker| culprits.binary_search(worker).is_ok()).count();
        executor.is_exhausted() && executor.limit > 1 && 2 * asleep() > executor.workers.len()
    };
    let fits = starves_pool || case.snapshot.executors.iter().any(is_starved);
    fits.then(|| Finding { loans, culprits, ..Finding::new(Verdict::HolderSleeping, Grade::Likely) })
}
