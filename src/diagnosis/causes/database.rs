//! A deadlock that closes inside the database: one holder has a row lock and wants a second connection, and
//! the others wait for that row. The database's locks are not in the heap, so this is never proved.

use crate::diagnosis::case::Case;
use crate::diagnosis::{Finding, Grade, Verdict};
use crate::snapshot::{Activity, Custody, Pool, Purpose};

pub fn find(case: &Case<'_>, pool: &Pool) -> Option<Finding> {
    if pool.purpose != Purpose::Database || !pool.is_dry() || pool.loans.iter().any(|loan| case.is_brief(loan)) {
        return None;
    }
    let (loans, culprits) = case.loans_behind(pool, |_, thread| thread.wait.is_some_and(|wait| wait.on == pool.label));
    let (in_database, _) = case.loans_behind(pool, |_, thread| thread.activity == Activity::Reading);
    let held = pool.loans.iter().filter(|loan| loan.custody < Custody::Dedicated).count();
    let fits = !loans.is_empty() && !in_database.is_empty() && loans.len() + in_database.len() >= held;
    fits.then(|| Finding { loans, culprits, ..Finding::new(Verdict::DatabaseDeadlock, Grade::Likely) })
}
