//! One file for each cause. This one asks them all, and puts the root cause first.

mod callback_circle;
mod creator;
mod database;
mod deadlock;
mod dedicated;
mod event_loop;
mod leak;
mod nesting;
mod open_transaction;
mod pinning;
mod remainder;
mod stall;
mod standstill;
mod stranded;
mod timing_out;
mod validation;
mod workers;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use hashbrown::HashSet;

pub use nesting::is_surely_in_use;
pub use workers::A_FEW;

use super::case::Case;
use super::{Finding, Verdict, ruled_out};
use crate::model::{Basis, Grade, Label, Pool, is_half_or_more};

type Cause = for<'a> fn(&Case<'a>, &'a Pool) -> Option<Finding>;

pub fn find_all(case: &Case<'_>) -> Vec<Finding> {
    let mut findings = in_pools(case, &[], &[leak::find]);
    // Loans that a leak explains need no guess about a deadlock.
    let leaking = pools_of(
        findings
            .iter()
            .filter(|leak| leak.grade() != Grade::Suspected),
    );
    let is_needless = |cycle: &Finding| {
        cycle.grade() == Grade::Suspected && cycle.pools.iter().any(|pool| leaking.contains(pool))
    };
    // A guess at who ends a wait must not take the place of what is known of those who wait.
    let cycles = deadlock::find(case)
        .into_iter()
        .filter(|cycle| !is_needless(cycle));
    let (guessed, cycles): (Vec<_>, Vec<_>) =
        cycles.partition(|cycle| cycle.evidence.has(Basis::GuessedHelper));
    findings.extend(cycles);
    findings.extend(event_loop::find(case));
    findings.extend(pinning::find(case));

    findings.extend(in_pools(
        case,
        &[],
        &[validation::find, creator::find, stranded::find],
    ));
    // Where sessions may wait for each other, it would mislead to blame their server. A guess
    // explains no more than that.
    let transactions = open_transaction::find(case);
    findings.extend(in_pools(
        case,
        &transactions,
        &[
            database::find,
            stall::find_named,
            timing_out::find,
            timing_out::find_overdue,
        ],
    ));
    let (guessed_locks, probable): (Vec<_>, Vec<_>) = transactions
        .into_iter()
        .partition(|finding| finding.grade() == Grade::Suspected);
    findings.extend(probable);
    // What is vaguer is said only of the pools that nothing so far explains.
    for vaguer in [
        dedicated::find,
        stall::find_at_the_root,
        stall::find,
        remainder::find,
    ] {
        findings.extend(in_pools(case, &findings, &[vaguer]));
    }
    findings.extend(workers::find(case, &findings));
    findings.extend(guessed.into_iter().chain(guessed_locks).chain(in_pools(
        case,
        &[],
        &[callback_circle::find],
    )));
    if findings.is_empty() {
        findings.extend(standstill::find(case));
    }

    let stalls = findings
        .iter()
        .filter(|it| it.kind != Verdict::Leak && it.kind < Verdict::Inconclusive);
    let stalls: Vec<Finding> = stalls
        .filter(|it| it.grade() != Grade::Suspected)
        .cloned()
        .collect();
    let deadlocked = pools_of(findings.iter().filter(|finding| finding.proof.is_some()));
    for finding in &mut findings {
        finding.ruled_out = ruled_out::find(case, finding);
    }
    findings.sort_by_cached_key(|finding| {
        let is_root_of_deadlock =
            finding.kind == Verdict::Leak && leak::causes_deadlock(case, finding, &deadlocked);
        let crowd = if finding.kind == Verdict::WorkersStalled {
            finding.culprits.len()
        } else {
            0
        };
        let size = finding.victims.len() + crowd;
        (
            urgency(case, finding),
            !is_root_of_deadlock,
            finding.kind == Verdict::Leak && leak::is_minor(finding, &stalls),
            finding.kind,
            finding.grade(),
            Reverse(size),
        )
    });
    findings
}

fn pools_of<'f>(findings: impl Iterator<Item = &'f Finding>) -> HashSet<Label> {
    findings
        .flat_map(|finding| finding.pools.iter().copied())
        .collect()
}

/// The first of `causes` that fits each pool, except the pools that `known` findings explain.
/// The same cause in several pools of one library is one finding.
fn in_pools(case: &Case<'_>, known: &[Finding], causes: &[Cause]) -> Vec<Finding> {
    let mut explained = HashSet::new();
    for finding in known {
        explained.extend(
            finding
                .pools
                .iter()
                .copied()
                .filter(|&pool| explains(case, finding, pool)),
        );
        explained.extend(case.affected_by(finding).1);
    }
    let open = case
        .snapshot
        .pools
        .iter()
        .filter(|pool| !pool.closed || pool.has_demand());
    let mut merged = BTreeMap::new();
    for pool in open.filter(|pool| !explained.contains(&pool.label)) {
        let Some(mut part) = causes.iter().find_map(|find| find(case, pool)) else {
            continue;
        };
        // On a partial dump only a circular wait can be named, since that alone rests
        // on what is there.
        if case.snapshot.is_partial() {
            part.evidence.add(Basis::PartialDump);
        }
        let whole = merged
            .entry((part.kind, part.grade(), part.reason, &pool.library))
            .or_insert_with(|| Finding {
                reason: part.reason,
                ..Finding::new(part.kind, part.evidence)
            });
        whole.evidence.add(part.evidence);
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

/// A leak of a few members does not explain why the rest are out.
fn explains(case: &Case<'_>, finding: &Finding, pool: Label) -> bool {
    let first = finding.loans.partition_point(|loan| loan.pool < pool);
    let named = finding.loans[first..].partition_point(|loan| loan.pool == pool);
    finding.kind != Verdict::Leak || is_half_or_more(named, case.snapshot.pool(pool).loans.len())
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

fn urgency(case: &Case<'_>, finding: &Finding) -> Urgency {
    let is_short = |&label: &Label| case.snapshot.pool(label).is_short();
    let is_a_failure = finding.proof.is_some()
        || matches!(
            finding.kind,
            Verdict::ValidationFailing | Verdict::EventLoopBlocked | Verdict::WorkersStalled
        );
    let hurts = is_a_failure || !finding.victims.is_empty() || finding.pools.iter().any(is_short);
    match finding.kind {
        Verdict::Saturated => Urgency::Busy,
        Verdict::Inconclusive if hurts => Urgency::HurtsUnexplained,
        Verdict::Inconclusive => Urgency::Unexplained,
        _ if finding.grade() == Grade::Suspected && !hurts => Urgency::Unexplained,
        _ if finding.grade() == Grade::Suspected => Urgency::MayHurtNow,
        _ if !hurts => Urgency::WillHurt,
        _ => Urgency::HurtsNow,
    }
}
