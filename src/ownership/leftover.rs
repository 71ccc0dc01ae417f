//! References that may be left over from work that has ended.
//!
//! A retry loop that overwrites its variable has leaked the connection that the variable still has.
//! The sign of it is other threads at the very same place with no loan: a true nested borrow is a
//! second place. A collection in a frame is different, since a loop fills it.
//!
//! A thread-local outlives the work that set it, whatever its thread goes on to do. So it takes a
//! sign of use to say that such a thread is the holder.

use hashbrown::HashSet;

use super::settle;
use crate::knowledge::FRAMES;
use crate::model::{
    Address, BRIEF_MS, Basis, Claimant, Custody, DEFAULT_LONG_MS, Loan, Path, Pool, Snapshot,
    Thread, stack,
};

/// What a thread's way to a member amounts to, the strongest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hold {
    Meant,
    MayBeLeftOver,
    LeftOver,
}

pub fn weaken_leftovers(snapshot: &mut Snapshot) {
    let mut pools = std::mem::take(&mut snapshot.pools);
    let holders: HashSet<Address> = pools
        .iter()
        .flat_map(|pool| &pool.loans)
        .flat_map(Loan::candidates)
        .collect();
    let empty_handed = snapshot
        .threads
        .iter()
        .filter(|thread| !holders.contains(&thread.id));
    let places: HashSet<u32> = empty_handed.filter_map(|thread| thread.stack).collect();

    for pool in &mut pools {
        let idle_workers_have_some = pool
            .loans
            .iter()
            .any(|loan| loan.custody == Custody::Kept && loan.is_in_a_thread_local());
        let hold = |loan: &Loan, thread: &Thread| {
            let has_company = thread.stack.is_some_and(|stack| places.contains(&stack));
            match loan.path_of(thread.id) {
                Some(path) if path.starts_at_a_thread_local() => {
                    let by_others = if has_company || idle_workers_have_some {
                        Hold::MayBeLeftOver
                    } else {
                        Hold::Meant
                    };
                    hold_of_a_thread_local(snapshot, pool, loan, path, thread).max(by_others)
                }
                Some(path)
                    if has_company && thread.waits_for_a_pool() && !path.has_collection() =>
                {
                    Hold::MayBeLeftOver
                }
                _ => Hold::Meant,
            }
        };
        let mut holds = Vec::new();
        for (index, loan) in pool
            .loans
            .iter()
            .enumerate()
            .filter(|(_, loan)| loan.custody == Custody::Held)
        {
            holds.extend(
                loan.holders
                    .iter()
                    .map(|&id| (index, id, hold(loan, snapshot.thread(id)))),
            );
        }
        holds
            .into_iter()
            .for_each(|(index, holder, hold)| weaken(&mut pool.loans[index], holder, hold));
    }
    snapshot.pools = pools;
}

fn hold_of_a_thread_local(
    snapshot: &Snapshot,
    pool: &Pool,
    loan: &Loan,
    path: &Path,
    thread: &Thread,
) -> Hold {
    let frames = snapshot.stack(thread);
    if path.is_bound_for_one_task() {
        // Whoever is to end a transaction has its status in a variable.
        let is_forgotten =
            loan.is_idle_in_a_transaction() && !stack::has(frames, &FRAMES.in_a_transaction);
        return if is_forgotten && thread.stack.is_some() {
            Hold::LeftOver
        } else {
            Hold::Meant
        };
    } else if pool.is_in_a_call(loan, thread) {
        return Hold::Meant;
    }
    let is_of_an_earlier_request = thread
        .request_age
        .at_most_ms
        .is_some_and(|ms| loan.age.is_at_least(ms.saturating_add(BRIEF_MS)));
    let has_left_the_application = thread.stack.is_some() && stack::caller(frames).is_none();
    if is_of_an_earlier_request || (has_left_the_application && thread.wait.is_none()) {
        Hold::LeftOver
    } else if thread.wait.is_some() || thread.request_age.is_at_least(DEFAULT_LONG_MS) {
        Hold::Meant
    } else {
        Hold::MayBeLeftOver
    }
}

pub fn weaken(loan: &mut Loan, holder: Address, hold: Hold) {
    match hold {
        Hold::Meant => return,
        Hold::MayBeLeftOver => loan
            .claims
            .push(Claimant::Thread(holder).on(Basis::Leftover)),
        Hold::LeftOver => {
            let of_the_holder = loan
                .claims
                .iter_mut()
                .filter(|claim| claim.by == Claimant::Thread(holder));
            of_the_holder.for_each(|claim| *claim = Claimant::Onlooker(holder).on(Basis::Kept));
        }
    }
    settle(loan);
}
