//! One file for each cause. This one asks them all, and puts the root cause first.

mod blocked_io;
mod creator;
mod database;
mod deadlock;
mod leak;
mod pinning;
mod remainder;
mod sleeping;
mod stranded;
mod validation;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use hashbrown::HashSet;

use super::case::Case;
use super::{Finding, Grade, Verdict};
use crate::snapshot::{Activity, Custody, Label, Pool};

type Cause = fn(&Case<'_>, &Pool) -> Option<Finding>;

/// Of each group, only the first that fits is reported for a pool.
const CAUSES: [&[Cause]; 4] = [
    &[leak::find],
    &[database::find, blocked_io::find],
    &[sleeping::find],
    &[validation::find, creator::find, stranded::find],
];

pub fn find_all(case: &Case<'_>) -> Vec<Finding> {
    let pools = || case.snapshot.pools.iter().filter(|pool| !pool.closed || pool.has_demand());
    let per_pool = pools().flat_map(|pool| {
        CAUSES.iter().filter_map(move |group| Some((pool, group.iter().find_map(|find| find(case, pool))?)))
    });
    let mut findings = merge(case, per_pool);

    // Loans that a leak explains need no guess about a deadlock.
    let leaking: HashSet<Label> =
        findings.iter().filter(|finding| finding.kind == Verdict::Leak).flat_map(|leak| leak.pools.clone()).collect();
    let is_needless =
        |cycle: &Finding| cycle.grade == Grade::Suspected && cycle.pools.iter().any(|pool| leaking.contains(pool));
    findings.extend(deadlock::find(case).into_iter().filter(|cycle| !is_needless(cycle)));
    findings.extend(pinning::find(case));

    let mut explained: HashSet<Label> = HashSet::new();
    for finding in &findings {
        explained.extend(finding.pools.iter().chain(&case.affected_by(finding).1));
    }
    let rest = pools().filter(|pool| !explained.contains(&pool.label));
    findings.extend(merge(case, rest.filter_map(|pool| Some((pool, remainder::find(case, pool)?)))));

    let cycles = findings.iter().filter(|finding| finding.proof.is_some());
    let deadlocked: HashSet<Label> = cycles.flat_map(|cycle| cycle.pools.clone()).collect();
    for finding in &mut findings {
        finding.ruled_out = ruled_out(case, finding, &deadlocked);
    }
    findings.sort_by_cached_key(|finding| {
        let is_root_of_deadlock = finding.kind == Verdict::Leak && leak::causes_deadlock(case, finding, &deadlocked);
        (urgency(finding), !is_root_of_deadlock, finding.kind, finding.grade, Reverse(finding.victims.len()))
    });
    findings
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Urgency {
    HurtsNow,
    MayHurtNow,
    HurtsUnexplained,
    WillHurt,
    Unexplained,
    Busy,
}

fn urgency(finding: &Finding) -> Urgency {
    let hurts = !finding.victims.is_empty() || finding.proof.is_some() || finding.kind == Verdict::ValidationFailing;
    match finding.kind {
        Verdict::Saturated => Urgency::Busy,
        Verdict::Inconclusive if hurts => Urgency::HurtsUnexplained,
        Verdict::Inconclusive => Urgency::Unexplained,
        _ if !hurts => Urgency::WillHurt,
        _ if finding.grade == Grade::Suspected => Urgency::MayHurtNow,
        _ => Urgency::HurtsNow,
    }
}

/// Makes one finding of the same cause in several pools of one library, and finds its victims.
fn merge<'a>(case: &Case<'_>, per_pool: impl Iterator<Item = (&'a Pool, Finding)>) -> Vec<Finding> {
    let mut merged = BTreeMap::new();
    for (pool, mut part) in per_pool {
        // On a partial dump only a circular wait can be proved, since that alone rests on what is there.
        if case.snapshot.is_partial() {
            part.grade = Grade::Suspected;
        }
        let whole = merged
            .entry((part.kind, part.grade, part.reason, &pool.library))
            .or_insert_with(|| Finding { reason: part.reason, ..Finding::new(part.kind, part.grade) });
        whole.pools.push(pool.label);
        whole.loans.append(&mut part.loans);
        whole.culprits.append(&mut part.culprits);
    }
    let complete = |mut finding: Finding| {
        finding.culprits.sort_unstable();
        finding.culprits.dedup();
        finding.victims = case.affected_by(&finding).0;
        finding
    };
    merged.into_values().map(complete).collect()
}

fn ruled_out(case: &Case<'_>, finding: &Finding, deadlocked: &HashSet<Label>) -> Vec<Verdict> {
    let snapshot = case.snapshot;
    if snapshot.is_partial()
        || finding.pools.is_empty()
        || matches!(finding.kind, Verdict::Inconclusive | Verdict::CarriersPinned)
    {
        return Vec::new();
    }
    let pools = || finding.pools.iter().map(|&label| snapshot.pool(label));
    let loans = || pools().flat_map(|pool| &pool.loans);
    let holders = || loans().flat_map(|loan| &loan.holders).map(|&holder| case.behind(holder));
    let all_known = loans().all(|loan| loan.custody != Custody::Unknown);
    let has_waiters = pools().any(|pool| !pool.waiters.is_empty());
    let none_in_io = holders().all(|holder| !holder.in_endless_io() && holder.activity != Activity::Listening);
    let may_be_circular =
        finding.kind == Verdict::DatabaseDeadlock || pools().any(|pool| deadlocked.contains(&pool.label));
    // A kept loan may be a waiter's, by a way that is no reference; an ownerless wait may lead back to the pool.
    let waits_are_traced = loans().all(|loan| loan.custody != Custody::Kept)
        && holders()
            .all(|holder| holder.activity != Activity::Waiting || holder.wait.is_some_and(|wait| wait.on.is_pool()));
    let tests = [
        (Verdict::Deadlock, all_known && has_waiters && !may_be_circular && waits_are_traced),
        (
            Verdict::Leak,
            loans().next().is_some() && loans().all(|loan| loan.custody < Custody::Kept && loan.doubt.is_none()),
        ),
        (Verdict::HolderBlockedOnIo, all_known && holders().next().is_some() && none_in_io),
        (Verdict::Saturated, finding.proof.is_none() && pools().all(|pool| !pool.is_dry())),
    ];
    tests.into_iter().filter(|&(kind, excluded)| excluded && kind != finding.kind).map(|(kind, _)| kind).collect()
}
