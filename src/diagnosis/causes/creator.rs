//! A pool that has room, but whose new members do not arrive.

use crate::diagnosis::case::Case;
use crate::diagnosis::{Finding, Grade, Verdict};
use crate::snapshot::{Activity, Address, Pool};

pub fn find(case: &Case<'_>, pool: &Pool) -> Option<Finding> {
    if pool.idle > 0 || pool.is_dry() || pool.suspended {
        return None;
    }
    let thread = |id: &Address| case.behind(*id);
    let culprits: Vec<Address> =
        pool.creators.iter().copied().filter(|id| thread(id).activity != Activity::Working).collect();
    let unmoved = !culprits.is_empty() && culprits.iter().all(|id| thread(id).unmoved);
    // Any pool that is growing has a creator in a socket call, so the members it has must have stopped too.
    let hangs = !culprits.is_empty() && !case.is_moving(pool) || unmoved;
    // Where each borrower creates its own member, they hang there and nobody is left to wait.
    let borrowers_hang =
        hangs && pool.in_transit >= 2 && culprits.iter().filter(|id| thread(id).in_endless_io()).count() >= 2;
    let fails = pool.failure.is_some() && pool.counters.is_none();

    let fits =
        pool.has_demand() && (hangs || fails || pool.creator_gone) || borrowers_hang || fails && pool.borrowed == 0;
    let grade = if pool.creator_gone || unmoved { Grade::Proved } else { Grade::Likely };
    fits.then(|| Finding { culprits, ..Finding::new(Verdict::CreatorStuck, grade) })
}
