//! Holders in a socket call that only the peer can end. A subscriber or a blocking pop is there by design.

use crate::diagnosis::case::Case;
use crate::diagnosis::{Finding, Grade, Verdict};
use crate::snapshot::{Executor, Pool};

pub fn find(case: &Case<'_>, pool: &Pool) -> Option<Finding> {
    // Where loans cannot be told apart, holders that have all kept their stacks since an earlier dump must do.
    let none_moved = pool
        .loans
        .iter()
        .all(|loan| loan.stamp.is_none() && loan.holders.iter().all(|&id| case.snapshot.thread(id).unmoved));
    let (loans, culprits) =
        case.loans_behind(pool, |loan, thread| (none_moved || case.is_long(pool, loan)) && thread.in_endless_io());
    // A long loan can be many short reads. Only a second dump shows that it is one.
    let unmoved = !none_moved && !culprits.is_empty() && culprits.iter().all(|&id| case.snapshot.thread(id).unmoved);
    let grade = if unmoved { Grade::Proved } else { Grade::Likely };
    let is_alone = loans.len() == 1 && !pool.is_dry();
    let finding = Finding { loans, culprits, ..Finding::new(Verdict::HolderBlockedOnIo, grade) };
    // One long loan that keeps nobody waiting is a batch job.
    let has_a_backlog = |executor: &Executor| {
        executor.is_exhausted() && executor.queued > Some(0) && executor.workers == finding.culprits
    };
    let is_harmless = is_alone
        && !unmoved
        && case.affected_by(&finding).0.is_empty()
        && !case.snapshot.executors.iter().any(has_a_backlog);
    (!finding.loans.is_empty() && !is_harmless).then_some(finding)
}
