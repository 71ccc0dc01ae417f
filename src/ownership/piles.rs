//! Members that pile up in a collection which one thread happens to reach.
//!
//! The main thread has the service in a variable, and the service has a map in which
//! connections are forgotten. That thread is the only one with a way to them, yet it
//! does not hold them. A batch looks much the same, but takes its members at once,
//! into a collection that is not made for sharing.

use hashbrown::HashMap;

use super::leftover::{Hold, weaken};
use crate::knowledge::{is_collection, is_concurrent};
use crate::model::{Address, Custody, Loan, Origin, Pool, Snapshot, Thread, came_one_by_one};

/// Two may be an outer and an inner transaction.
const SMALLEST_PILE: usize = 3;

pub fn weaken_piles(snapshot: &mut Snapshot) {
    let mut pools = std::mem::take(&mut snapshot.pools);
    for pool in &mut pools {
        let mut gathered: HashMap<Address, Vec<usize>> = HashMap::new();
        for (index, loan) in pool.loans.iter().enumerate() {
            holder_of_a_pile(loan)
                .into_iter()
                .for_each(|holder| gathered.entry(holder).or_default().push(index));
        }
        for (holder, indices) in gathered {
            let loans: Vec<&Loan> = indices.iter().map(|&index| &pool.loans[index]).collect();
            let hold = hold_of(snapshot, snapshot.thread(holder), pool, &loans);
            indices
                .into_iter()
                .for_each(|index| weaken(&mut pool.loans[index], holder, hold));
        }
    }
    snapshot.pools = pools;
}

/// The one holder, if it reaches the loan through a collection that is not itself a variable.
fn holder_of_a_pile(loan: &Loan) -> Option<Address> {
    let (&[holder], Custody::Held) = (&loan.holders[..], loan.custody) else {
        return None;
    };
    let path = loan.path_of(holder)?;
    let is_in_a_field = match path.origin {
        Origin::Local { .. } => !is_collection(&path.steps.first()?.class),
        Origin::ThreadField { .. } => true,
        _ => false,
    };
    (is_in_a_field && path.has_collection()).then_some(holder)
}

fn hold_of(snapshot: &Snapshot, thread: &Thread, pool: &Pool, loans: &[&Loan]) -> Hold {
    if loans.len() < SMALLEST_PILE || loans.iter().any(|loan| pool.is_in_a_call(loan, thread)) {
        return Hold::Meant;
    }
    let came_one_by_one = came_one_by_one(loans);
    let mut steps = loans
        .iter()
        .filter_map(|loan| loan.path_of(thread.id))
        .flat_map(|path| &path.steps);
    let is_made_for_sharing = steps.any(|step| is_concurrent(&step.class));

    let is_its_own_state = loans
        .iter()
        .all(|loan| is_in_what_it_runs(snapshot, thread, loan));

    if came_one_by_one && is_its_own_state {
        Hold::LeftOver
    } else if thread.wait.is_some() {
        // A batch that had to wait for each member came one by one too, and may be
        // part of a circle.
        if came_one_by_one {
            Hold::MayBeLeftOver
        } else {
            Hold::Meant
        }
    } else if came_one_by_one || is_made_for_sharing {
        Hold::LeftOver
    } else {
        Hold::MayBeLeftOver
    }
}

/// A worker's or a job's own fields outlast each piece of its work. An object that a method made
/// for a batch does not.
fn is_in_what_it_runs(snapshot: &Snapshot, thread: &Thread, loan: &Loan) -> bool {
    let Some(path) = loan.path_of(thread.id) else {
        return false;
    };
    let Origin::Local {
        frame: Some(depth), ..
    } = path.origin
    else {
        return true;
    };
    let frame = snapshot.stack(thread).get(depth as usize);
    frame
        .zip(path.steps.first())
        .is_some_and(|(frame, first)| frame.class == first.class)
}
