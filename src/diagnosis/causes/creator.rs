//! A pool that has room, but whose new members do not arrive.

use crate::diagnosis::case::Case;
use crate::diagnosis::{Finding, Verdict};
use crate::model::{Activity, Address, Basis, Pool};

pub fn find<'a>(case: &Case<'a>, pool: &'a Pool) -> Option<Finding> {
    if pool.idle > 0 || pool.is_dry() || pool.suspended {
        return None;
    }
    let is_held_up = |id: &Address| case.behind(*id).activity != Activity::Working;
    let culprits: Vec<Address> = pool.creators.iter().copied().filter(is_held_up).collect();
    // Any pool that is growing has a creator in a socket call. It is stuck only if
    // nothing shows it to be new.
    let shows_progress = pool.quiet.is_under(case.long_ms)
        || pool.creating.is_under(case.long_ms)
        || pool.members_gained > Some(0);
    let hangs = !culprits.is_empty() && !shows_progress;
    // A failure is kept until the next success, so it counts only while the pool still tries.
    let is_making_its_first = !pool.creators.is_empty() && pool.borrowed == 0;
    let is_trying = pool.has_demand() || is_making_its_first;
    let fails = pool.failure.is_some()
        && pool.counters.is_none()
        && is_trying
        && pool.members_gained <= Some(0);

    // Where each borrower creates its own member, they hang there and nobody is left to wait.
    let is_blocked = |id: &&Address| {
        case.behind(**id).is_in_a_socket_call() || case.behind(**id).activity == Activity::Sleeping
    };
    let hanging_borrowers = culprits
        .iter()
        .filter(is_blocked)
        .count()
        .min(pool.in_transit as usize);
    let holds_others_up = pool.has_demand() || hanging_borrowers > 1;

    let basis = if pool.creator_gone && pool.has_demand() {
        Basis::Recorded
    } else if fails || (hangs && holds_others_up) {
        Basis::OneMoment
    } else if hangs && hanging_borrowers == 1 {
        Basis::UnknownDuration
    } else {
        return None;
    };
    Some(Finding {
        culprits,
        ..Finding::new(Verdict::CreatorStuck, basis)
    })
}
