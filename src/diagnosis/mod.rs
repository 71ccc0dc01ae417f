//! From facts to findings. There is no heap here, no library's name, and no prose.

mod case;
mod causes;
mod checker;
mod finding;
mod reduction;
#[cfg(test)]
mod scene;
#[cfg(test)]
mod tests;
mod wait_graph;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use checker::check;
pub use finding::{Finding, Grade, Link, LoanRef, Proof, Reason, Verdict};

use crate::snapshot::{Address, Gap, Snapshot};
use case::Case;

/// What the facts amount to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Diagnosis {
    /// The first finding's kind, or `healthy`, or `inconclusive`.
    pub verdict: Verdict,
    /// Threads proved never to run again.
    pub stuck: Vec<Address>,
    /// The one to fix first comes first.
    pub findings: Vec<Finding>,
    /// The age from which a loan counted as long.
    pub long_ms: u64,
}

pub fn diagnose(snapshot: &Snapshot, long_ms: u64) -> Diagnosis {
    let case = Case::new(snapshot, long_ms);
    let findings = causes::find_all(&case);
    let mut diagnosis =
        Diagnosis { verdict: verdict(snapshot, &findings), stuck: case.stuck_for_good(), findings, long_ms };
    // A proof that the checker rejects is a fault of ours. It must not reach the user as a proof.
    if check(snapshot, &diagnosis).is_err() {
        debug_assert!(false, "{:?}", check(snapshot, &diagnosis));
        diagnosis
            .findings
            .iter_mut()
            .filter(|finding| finding.proof.is_some())
            .for_each(|finding| finding.grade = Grade::Suspected);
        (diagnosis.verdict, diagnosis.stuck) = (Verdict::Inconclusive, Vec::new());
    }
    diagnosis
}

fn verdict(snapshot: &Snapshot, findings: &[Finding]) -> Verdict {
    let unread = snapshot.gaps.iter().any(|gap| !matches!(gap, Gap::HiddenStacks { .. }));
    match findings.first() {
        Some(first) if first.grade == Grade::Suspected => Verdict::Inconclusive,
        Some(first) if first.kind != Verdict::Saturated || !unread => first.kind,
        None if !unread => Verdict::Healthy,
        _ => Verdict::Inconclusive,
    }
}
