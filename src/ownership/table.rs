//! What a member's claims amount to. `docs/architecture.md` prints this table, and a
//! test keeps the two alike.

use crate::model::{Basis, Claim, Claimant, Custody, Grade, Loan};

/// The first row that fits one of a loan's claims decides its custody.
pub(super) struct Row {
    #[cfg_attr(not(test), expect(dead_code, reason = "it is for the printed table"))]
    pub claim: &'static str,
    fits: fn(Claim) -> bool,
    pub custody: Custody,
    /// What such a claim adds to the evidence when an earlier row has decided. No claim is dropped.
    pub weakens_to: Option<Basis>,
}

pub(super) const TABLE: [Row; 9] = [
    Row {
        claim: "A library keeps it by design",
        fits: |claim| claim.by == Claimant::Library,
        custody: Custody::Dedicated,
        weakens_to: None,
    },
    Row {
        claim: "A work queue that no known executor serves",
        fits: |claim| claim.by == Claimant::Queue,
        custody: Custody::Queued,
        weakens_to: None,
    },
    Row {
        claim: "A working thread, by a reference or by inference",
        fits: |claim| {
            matches!(claim.by, Claimant::Thread(_)) && claim.basis.grade() != Grade::Suspected
        },
        custody: Custody::Held,
        weakens_to: None,
    },
    Row {
        claim: "A task in an executor's queue",
        fits: |claim| matches!(claim.by, Claimant::Task(_)),
        custody: Custody::Queued,
        weakens_to: None,
    },
    Row {
        claim: "A callback or an open request",
        fits: |claim| claim.by == Claimant::Callback,
        custody: Custody::Async,
        weakens_to: Some(Basis::HandedOn),
    },
    Row {
        claim: "A working thread, by a guess",
        fits: |claim| {
            matches!(claim.by, Claimant::Thread(_)) && claim.basis.grade() == Grade::Suspected
        },
        custody: Custody::Unknown,
        weakens_to: None,
    },
    Row {
        claim: "Something unseen",
        fits: |claim| claim.by == Claimant::Unseen,
        custody: Custody::Unknown,
        weakens_to: None,
    },
    Row {
        claim: "A static, a service, an idle thread, or a thread that only reaches it",
        fits: |claim| {
            matches!(
                claim.by,
                Claimant::Structure | Claimant::IdleThread(_) | Claimant::Onlooker(_)
            )
        },
        custody: Custody::Kept,
        weakens_to: Some(Basis::Listed),
    },
    Row {
        claim: "Nobody, after a complete search",
        fits: |claim| claim.by == Claimant::Nobody,
        custody: Custody::Lost,
        weakens_to: None,
    },
];

/// Sets a loan's custody, evidence, holders and queues from its claims.
pub fn settle(loan: &mut Loan) {
    loan.claims.sort_unstable();
    loan.claims.dedup();
    let row_of = |claim: Claim| {
        TABLE
            .iter()
            .position(|row| (row.fits)(claim))
            .expect("every claim has a row")
    };
    let deciding = loan.claims.iter().map(|&claim| row_of(claim)).min();
    loan.custody = deciding.map_or(Custody::Unknown, |row| TABLE[row].custody);

    let weight = |&claim: &Claim| {
        let row = row_of(claim);
        let weakened = TABLE[row].weakens_to.filter(|_| Some(row) != deciding);
        weakened
            .filter(|basis| basis.grade() >= claim.basis.grade())
            .unwrap_or(claim.basis)
    };
    loan.evidence = loan.claims.iter().map(weight).collect();

    let is_seen = loan.custody <= Custody::Queued;
    loan.holders = loan.candidates().filter(|_| is_seen).collect();
    loan.holders.dedup();
    let executor = |claim: &Claim| {
        if let Claimant::Task(label) = claim.by {
            Some(label)
        } else {
            None
        }
    };
    loan.queued_in = loan.claims.iter().filter_map(executor).collect();
    loan.queued_in.dedup();
}
