//! Oddities that do no harm and do not grow. They are worth a line, and change no verdict.

use hashbrown::HashSet;

use super::case::{Case, loans_where};
use super::{Finding, LoanRef, Verdict};
use crate::model::{Basis, Custody, Label, Loan};

#[derive(Clone, Debug, PartialEq)]
pub struct Remark {
    pub oddity: Oddity,
    /// Of one pool.
    pub loans: Vec<LoanRef>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Oddity {
    /// Out for long, with a thread, a task or a callback.
    Long,
    /// Out for long, with no working holder.
    Kept,
    /// The pool does not say which members these are, so a leak would not show.
    OnlyCounted,
}

pub fn find(case: &Case<'_>, findings: &[Finding]) -> Vec<Remark> {
    let faults = findings
        .iter()
        .filter(|finding| finding.kind != Verdict::Saturated);
    let explained: HashSet<Label> = faults
        .flat_map(|finding| finding.pools.iter().copied())
        .collect();
    let mut remarks = Vec::new();
    for pool in case
        .snapshot
        .pools
        .iter()
        .filter(|pool| !pool.closed && !explained.contains(&pool.label))
    {
        for oddity in [Oddity::Long, Oddity::Kept, Oddity::OnlyCounted] {
            let loans = loans_where(pool, |loan| oddity_of(case, loan) == Some(oddity));
            remarks.extend((!loans.is_empty()).then_some(Remark { oddity, loans }));
        }
    }
    remarks
}

fn oddity_of(case: &Case<'_>, loan: &Loan) -> Option<Oddity> {
    match loan.custody {
        _ if loan.evidence.has(Basis::OnlyCounted) => Some(Oddity::OnlyCounted),
        _ if !case.is_long(loan) || case.listens(loan) => None,
        Custody::Held | Custody::Queued | Custody::Async => Some(Oddity::Long),
        Custody::Kept => Some(Oddity::Kept),
        Custody::Dedicated | Custody::Unknown | Custody::Lost => None,
    }
}
