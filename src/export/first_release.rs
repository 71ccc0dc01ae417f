//! Release 0.1.0 saved each loan's custody and doubt, and no claims. This gives the claims that
//! those stood for.

use super::wire::{Basis, Claim, Claimant, Custody, Doubt, Loan, Pool};
use crate::model::Snapshot;
use crate::ownership::{excuse_loans_in_transit, weaken_seeming_holds};

pub fn add_claims_and_bounds(pool: &mut Pool) {
    pool.quiet_at_most_ms = pool.quiet_ms;
    for loan in &mut pool.loans {
        loan.claims = Some(claims_of(loan, pool.unseen_holders > 0));
        loan.unreturned_at_most_ms = loan.unreturned_ms;
        loan.age_at_most_ms = loan.age_ms.filter(|_| !loan.unmoved).or(loan.unreturned_ms);
    }
}

/// What that release worked out as it judged, or did not look for.
pub fn weigh_claims(snapshot: &mut Snapshot) {
    snapshot.pools.iter_mut().for_each(excuse_loans_in_transit);
    weaken_seeming_holds(snapshot);
}

fn claims_of(loan: &Loan, may_be_hidden: bool) -> Vec<Claim> {
    let basis = if loan.doubt == Some(Doubt::SharedObject) {
        Basis::Shared
    } else {
        Basis::Private
    };
    let threads = loan
        .holders
        .iter()
        .map(|&thread| (Claimant::Thread { thread }, basis));
    let tasks = loan
        .queued_in
        .iter()
        .map(|&executor| (Claimant::Task { executor }, Basis::Private));
    let is_only_counted = loan.member.is_none();
    let for_custody = match loan.custody {
        Custody::Held => None,
        Custody::Queued => loan
            .queued_in
            .is_empty()
            .then_some((Claimant::Queue, Basis::HandedOn)),
        Custody::Async => Some((
            Claimant::Callback,
            if is_only_counted {
                Basis::OnlyCounted
            } else {
                Basis::Private
            },
        )),
        Custody::Dedicated => Some((Claimant::Library, Basis::Recorded)),
        Custody::Kept => Some((Claimant::Structure, Basis::Kept)),
        Custody::Unknown => Some((Claimant::Unseen, Basis::Incomplete)),
        Custody::Lost if may_be_hidden => Some((Claimant::Unseen, Basis::GuessedHolder)),
        Custody::Lost => Some((Claimant::Nobody, Basis::Unreferenced)),
    };
    let for_doubt = match loan.doubt {
        Some(Doubt::AlsoKept | Doubt::Watched) => Some((Claimant::Structure, Basis::Kept)),
        Some(Doubt::HandedOn) => Some((Claimant::Callback, Basis::Private)),
        Some(Doubt::UnseenReferences) => Some((Claimant::Unseen, Basis::Incomplete)),
        Some(Doubt::CountMismatch) => Some((Claimant::Unseen, Basis::CountMismatch)),
        Some(Doubt::SharedObject) | None => None,
    };
    threads
        .chain(tasks)
        .chain(for_custody)
        .chain(for_doubt)
        .map(|(by, basis)| Claim { by, basis })
        .collect()
}
