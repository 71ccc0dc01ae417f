//! References that may be left over from work that has ended.
//!
//! A retry loop that overwrites its variable has leaked the connection that the variable still has, and so has a
//! request that forgot to clear a thread-local. The sign of it is other threads at the very same place with no
//! loan: a true nested borrow is a second place. A collection in a frame is different, since a loop fills it.

use hashbrown::HashSet;

use super::settle;
use crate::model::{Address, Basis, Claimant, Custody, Loan, Origin, Pool, Snapshot, Thread};

pub fn weaken_leftovers(snapshot: &mut Snapshot) {
    let mut pools = std::mem::take(&mut snapshot.pools);
    let holders: HashSet<Address> = pools.iter().flat_map(|pool| &pool.loans).flat_map(Loan::candidates).collect();
    let empty_handed = snapshot.threads.iter().filter(|thread| !holders.contains(&thread.id));
    let places: HashSet<u32> = empty_handed.filter_map(|thread| thread.stack).collect();

    for pool in &mut pools {
        let idle_workers_have_some = pool.loans.iter().any(is_in_an_idle_thread_local);
        weaken(pool, |loan, id| {
            let thread = snapshot.thread(id);
            let has_company = thread.stack.is_some_and(|stack| places.contains(&stack));
            is_leftover(loan, thread, has_company, idle_workers_have_some)
        });
    }
    snapshot.pools = pools;
}

fn is_in_an_idle_thread_local(loan: &Loan) -> bool {
    loan.custody == Custody::Kept && loan.paths.iter().any(|path| matches!(path.origin, Origin::ThreadLocal { .. }))
}

fn is_leftover(loan: &Loan, thread: &Thread, has_company: bool, idle_workers_have_some: bool) -> bool {
    let Some(path) = loan.path_of(thread.id) else { return false };
    match path.origin {
        Origin::ThreadLocal { .. } => has_company || idle_workers_have_some,
        _ => has_company && thread.waits_for_a_pool() && !path.has_collection(),
    }
}

fn weaken(pool: &mut Pool, is_leftover: impl Fn(&Loan, Address) -> bool) {
    for loan in pool.loans.iter_mut().filter(|loan| loan.custody == Custody::Held) {
        let doubtful: Vec<Address> = loan.holders.iter().copied().filter(|&id| is_leftover(loan, id)).collect();
        if !doubtful.is_empty() {
            loan.claims.extend(doubtful.into_iter().map(|id| Claimant::Thread(id).on(Basis::Leftover)));
            settle(loan);
        }
    }
}
