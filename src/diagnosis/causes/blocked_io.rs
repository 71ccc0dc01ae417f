//! Holders in a socket call that only the peer can end. A subscriber or a blocking pop is there by design.

use crate::diagnosis::case::Case;
use crate::diagnosis::{Finding, Grade, Verdict};
use crate::snapshot::Pool;

pub fn find(case: &Case<'_>, pool: &Pool) -> Option<Finding> {
    let (loans, culprits) = case.loans_behind(pool, |loan, thread| case.is_long(pool, loan) && thread.in_endless_io());
    // A long loan can be many short reads. Only a second dump shows that it is one.
    let unmoved = !culprits.is_empty() && culprits.iter().all(|&id| case.snapshot.thread(id).unmoved);
    let grade = if unmoved { Grade::Proved } else { Grade::Likely };
    (!loans.is_empty()).then(|| Finding { loans, culprits, ..Finding::new(Verdict::HolderBlockedOnIo, grade) })
}
