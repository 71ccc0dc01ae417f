//! A deadlock that closes inside the database: one holder has a row lock and wants a second
//! connection, and the others wait for that row. The database's locks are not in the heap, so this
//! is never proved.

use crate::diagnosis::case::{Case, loans_where};
use crate::diagnosis::{Finding, Verdict};
use crate::model::{Activity, Basis, Custody, Evidence, Loan, Pool, Purpose, Thread};

pub fn find<'a>(case: &Case<'a>, pool: &'a Pool) -> Option<Finding> {
    let in_use = || {
        pool.loans
            .iter()
            .filter(|loan| loan.custody < Custody::Dedicated)
    };
    if pool.purpose != Purpose::Database
        || !pool.is_dry()
        || !in_use().all(|loan| case.is_long(loan))
    {
        return None;
    }
    let wants_another = |thread: &&Thread| thread.waits_for(pool.label);
    let asks_again = |loan: &Loan| {
        !loan.holders.is_empty() && case.threads_behind(loan).iter().all(wants_another)
    };
    let loans = loans_where(pool, asks_again);
    let reading = in_use()
        .filter(|loan| waits_for_the_database(case, loan))
        .count();
    if loans.is_empty() || reading == 0 || loans.len() + reading < in_use().count() {
        return None;
    }
    let asking = loans
        .iter()
        .flat_map(|at| case.threads_behind(&pool.loans[at.index as usize]));
    let culprits = asking.map(|thread| thread.id).collect();
    let evidence = in_use()
        .map(|loan| loan.evidence)
        .collect::<Evidence>()
        .with(Basis::OneMoment);
    Some(Finding {
        loans,
        culprits,
        ..Finding::new(Verdict::DatabaseDeadlock, evidence)
    })
}

fn waits_for_the_database(case: &Case<'_>, loan: &Loan) -> bool {
    let reads_from_it = |thread: &&Thread| {
        let peer = thread
            .socket
            .as_ref()
            .and_then(|socket| socket.peer.as_ref());
        thread.activity == Activity::Reading
            && peer
                .zip(loan.peer.as_ref())
                .is_none_or(|(one, own)| one == own)
    };
    case.threads_behind(loan).iter().any(reads_from_it)
}
