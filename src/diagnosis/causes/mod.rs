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

    for finding in &mut findings {
        finding.ruled_out = ruled_out(case, finding);
    }
    let deadlocked: HashSet<Label> =
        findings.iter().filter(|finding| finding.proof.is_some()).flat_map(|cycle| cycle.pools.clone()).collect();
    findings.sort_by_cached_key(|finding| {
        let comes_before_deadlock = finding.kind == Verdict::Leak && leak::causes_deadlock(case, finding, &deadlocked);
        let hurts_now =
            !finding.victims.is_empty() || finding.proof.is_some() || finding.kind == Verdict::ValidationFailing;
        let is_unsure = finding.grade == Grade::Suspected;
        (
            finding.kind == Verdict::Saturated,
            finding.kind == Verdict::Inconclusive,
            !hurts_now,
            is_unsure,
            !comes_before_deadlock,
            finding.kind,
            finding.grade,
            usize::MAX - finding.victims.len(),
        )
    });
    findings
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

fn ruled_out(case: &Case<'_>, finding: &Finding) -> Vec<Verdict> {
    let snapshot = case.snapshot;
    if snapshot.is_partial() || finding.pools.is_empty() || finding.kind == Verdict::Inconclusive {
        return Vec::new();
    }
    let pools = || finding.pools.iter().map(|&label| snapshot.pool(label));
    let loans = || pools().flat_map(|pool| &pool.loans);
    let holders = || loans().flat_map(|loan| &loan.holders).map(|&holder| case.behind(holder));
    let all_known = loans().all(|loan| loan.custody != Custody::Unknown);
    let tests = [
        (
            Verdict::Deadlock,
            finding.proof.is_none()
                && all_known
                && holders().all(|holder| !holder.wait.is_some_and(|wait| wait.on.is_pool())),
        ),
        (Verdict::Leak, loans().all(|loan| loan.custody < Custody::Kept)),
        (
            Verdict::HolderBlockedOnIo,
            all_known
                && holders().next().is_some()
                && holders().all(|holder| !holder.in_endless_io() && holder.activity != Activity::Listening),
        ),
        (Verdict::Saturated, finding.proof.is_none() && pools().all(|pool| !pool.is_dry())),
    ];
    tests.into_iter().filter(|&(kind, excluded)| excluded && kind != finding.kind).map(|(kind, _)| kind).collect()
}
