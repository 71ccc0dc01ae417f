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
    let fails = pool.failure.is_some() && pool.counters.is_none();
    // Where each borrower creates its own member, they hang there and nobody is left to wait.
    let stalled =
        culprits.iter().map(thread).filter(|creator| creator.in_endless_io() || creator.activity == Activity::Sleeping);
    let hanging_borrowers = if hangs { stalled.count().min(pool.in_transit as usize) } else { 0 };

    let grade = match hanging_borrowers {
        _ if pool.has_demand() && pool.creator_gone || unmoved => Grade::Proved,
        _ if pool.has_demand() && (hangs || fails) || fails && pool.borrowed == 0 => Grade::Likely,
        2.. => Grade::Likely,
        1 => Grade::Suspected,
        0 => return None,
    };
    Some(Finding { culprits, ..Finding::new(Verdict::CreatorStuck, grade) })
}
