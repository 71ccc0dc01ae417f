//! From facts to findings. There is no heap here, no library's name, and no prose.

mod case;
mod causes;
mod checker;
mod finding;
mod reduction;
mod remarks;
mod ruled_out;
#[cfg(test)]
mod tests;
mod wait_graph;

pub use checker::{check, check_circles};
pub use finding::{Finding, Link, LoanRef, Preemption, Proof, Reason, SafeSize, Verdict};
pub use remarks::{Oddity, Remark};

use crate::model::{Activity, Address, Basis, Gap, Grade, Snapshot, Thread};
use case::Case;

/// What the facts amount to.
#[derive(Clone, Debug, PartialEq)]
pub struct Diagnosis {
    /// The first finding's kind, or `healthy`, or `inconclusive`.
    pub verdict: Verdict,
    /// Threads proved never to run again.
    pub stuck: Vec<Address>,
    /// The one to fix first comes first.
    pub findings: Vec<Finding>,
    /// What is odd, and does no harm.
    pub remarks: Vec<Remark>,
    /// The age from which a loan counted as long.
    pub long_ms: u64,
}

pub fn diagnose(snapshot: &Snapshot, long_ms: u64) -> Diagnosis {
    let case = Case::new(snapshot, long_ms);
    let findings = causes::find_all(&case);
    let mut diagnosis = Diagnosis {
        verdict: verdict(snapshot, &findings),
        stuck: case.stuck_for_good(),
        remarks: remarks::find(&case, &findings),
        findings,
        long_ms,
    };
    // A proof that the checker rejects is a fault of ours. It must not reach the user as a proof.
    if let Err(fault) = check(snapshot, &diagnosis) {
        debug_assert!(false, "{fault}");
        let proved = diagnosis
            .findings
            .iter_mut()
            .filter(|finding| finding.grade() == Grade::Proved);
        proved.for_each(|finding| finding.evidence.add(Basis::PartialDump));
        (diagnosis.verdict, diagnosis.stuck) = (Verdict::Inconclusive, Vec::new());
    }
    diagnosis
}

fn verdict(snapshot: &Snapshot, findings: &[Finding]) -> Verdict {
    let all_is_read = !snapshot.gaps.iter().any(Gap::may_hide_a_fault);
    match findings.first() {
        Some(first) if first.grade() == Grade::Suspected => Verdict::Inconclusive,
        Some(first) if first.kind != Verdict::Saturated || all_is_read => first.kind,
        None if all_is_read && !may_hide_a_crowd(snapshot) => Verdict::Healthy,
        _ => Verdict::Inconclusive,
    }
}

/// JDK 21 writes no stacks for the virtual threads that wait, so nothing shows what they wait for.
fn may_hide_a_crowd(snapshot: &Snapshot) -> bool {
    let is_hidden =
        |thread: &&Thread| thread.stack.is_none() && thread.activity == Activity::Waiting;
    snapshot.has_hidden_stacks()
        && snapshot.threads.iter().filter(is_hidden).count() >= causes::A_FEW
}
