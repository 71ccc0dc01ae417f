//! A session that sits in an open transaction while other sessions of its server wait, probably for its locks.
//!
//! The locks are in the database, so this is never proved. The statements say how probable it is.

use std::collections::BTreeMap;

use crate::diagnosis::case::Case;
use crate::diagnosis::{Finding, LoanRef, Verdict};
use crate::model::{Address, BRIEF_MS, Basis, Custody, Evidence, Loan, Pool, Product, Session, Statement, Text};

#[derive(Clone, Copy)]
struct Member<'a> {
    at: LoanRef,
    pool: &'a Pool,
    loan: &'a Loan,
    session: &'a Session,
}

/// What an idle session's last statement says of its locks, the most telling first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Sign {
    LockedTheirTable,
    LockedSomething,
    None,
}

pub fn find(case: &Case<'_>) -> Vec<Finding> {
    let mut servers: BTreeMap<&Text, Vec<Member<'_>>> = BTreeMap::new();
    for pool in &case.snapshot.pools {
        for (loan, index) in pool.loans.iter().zip(0..) {
            let Some((session, peer)) = loan.session.as_deref().zip(loan.peer.as_ref()) else { continue };
            servers.entry(peer).or_default().push(Member {
                at: LoanRef { pool: pool.label, index },
                pool,
                loan,
                session,
            });
        }
    }
    servers.values().filter_map(|members| of_one_server(case, members)).collect()
}

fn of_one_server<'a>(case: &Case<'a>, members: &[Member<'a>]) -> Option<Finding> {
    let running: Vec<Member<'a>> = members.iter().copied().filter(|it| is_in_a_lasting_call(case, it)).collect();
    let waiting: Vec<Member<'a>> = running.iter().copied().filter(|it| it.session.may_wait_for_a_lock()).collect();
    // A server that is slow or silent holds up its readers too.
    if 2 * waiting.len() <= running.len() {
        return None;
    }
    let mut idle: Vec<(Sign, Member<'a>)> =
        members.iter().filter(|it| has_been_idle(case, it)).map(|it| (sign_of(it, &waiting), *it)).collect();
    let sign = idle.iter().map(|&(sign, _)| sign).min()?;
    idle.retain(|&(own, _)| own == sign);
    let idle: Vec<Member<'a>> = idle.into_iter().map(|(_, member)| member).collect();

    let is_abandoned = idle.iter().any(|member| is_abandoned(case, member.loan));
    let fills_a_pool = waiting.len() > idle.len() && waiting.iter().any(|member| case.starves_someone(member.pool));
    let has_lasted = waiting.len() > 1 || case.is_long(waiting[0].loan);
    if !(fills_a_pool || is_abandoned && sign == Sign::LockedTheirTable && has_lasted) {
        return None;
    }
    let is_probable = match sign {
        Sign::LockedTheirTable => true,
        // A leader keeps a lock on a table of its own by design.
        Sign::LockedSomething => waiting.len() == running.len() && !idle.iter().all(|it| may_be_a_leaders(it.loan)),
        Sign::None => waiting.len() == running.len() && idle.iter().all(|member| is_forgotten(member.loan)),
    };
    Some(finding(case, &idle, &waiting, if is_probable { Basis::LocksOfAStatement } else { Basis::GuessedLocks }))
}

fn finding(case: &Case<'_>, idle: &[Member<'_>], waiting: &[Member<'_>], basis: Basis) -> Finding {
    let mut evidence: Evidence = idle.iter().filter_map(|member| case.why_long(member.loan)).collect();
    evidence.add(basis);
    if case.snapshot.is_partial() {
        evidence.add(Basis::PartialDump);
    }
    let threads = |members: &[Member<'_>]| {
        let mut threads: Vec<Address> = members.iter().flat_map(|member| &member.loan.holders).copied().collect();
        threads.sort_unstable();
        threads.dedup();
        threads
    };
    let mut pools: Vec<_> = idle.iter().chain(waiting).map(|member| member.at.pool).collect();
    pools.sort_unstable();
    pools.dedup();
    let loans = idle.iter().map(|member| member.at).collect();
    let mut finding =
        Finding { pools, loans, culprits: threads(idle), ..Finding::new(Verdict::IdleInTransaction, evidence) };
    finding.victims = [case.affected_by(&finding).0, threads(waiting)].concat();
    finding.victims.retain(|id| finding.culprits.binary_search(id).is_err());
    finding.victims.sort_unstable();
    finding.victims.dedup();
    finding
}

/// With a lock time-out, those who wait come and go, so their loans need not be long.
fn is_in_a_lasting_call(case: &Case<'_>, member: &Member<'_>) -> bool {
    let loan = member.loan;
    let has_moved = loan.holders.iter().any(|&id| case.snapshot.thread(id).has_run);
    member.session.is_running && !loan.age.is_under(BRIEF_MS) && !loan.unused.is_under(BRIEF_MS) && !has_moved
}

/// One that wants a second connection is part of a `database-deadlock`.
fn has_been_idle(case: &Case<'_>, member: &Member<'_>) -> bool {
    let loan = member.loan;
    let asks_again = case.threads_behind(loan).iter().any(|thread| thread.waits_for(member.pool.label));
    let is_at_work = case.is_in_use(loan) && !is_forgotten(loan);
    member.session.is_idle_in_a_transaction() && case.is_long(loan) && !is_at_work && !asks_again
}

fn sign_of(idle: &Member<'_>, waiting: &[Member<'_>]) -> Sign {
    let is_theirs = |last: &Statement| {
        let mut wanted = waiting.iter().filter_map(|member| member.session.statement.as_ref());
        wanted.any(|theirs| theirs.shares_a_table_with(last))
    };
    match &idle.session.statement {
        Some(last) if last.takes_locks && is_theirs(last) => Sign::LockedTheirTable,
        Some(last) if last.takes_locks => Sign::LockedSomething,
        // Only a write or a lock starts a transaction there.
        _ if idle.session.product == Product::Oracle => Sign::LockedSomething,
        _ => Sign::None,
    }
}

/// It is not just between two statements.
fn is_abandoned(case: &Case<'_>, loan: &Loan) -> bool {
    let is_parked = |&id: &Address| case.snapshot.thread(id).is_parked_for_good();
    matches!(loan.custody, Custody::Lost | Custody::Kept)
        || !loan.holders.is_empty() && loan.holders.iter().all(is_parked)
}

/// A worker that has forgotten a transaction in a thread-local goes on to use it for its later requests.
fn is_forgotten(loan: &Loan) -> bool {
    loan.custody == Custody::Lost || loan.custody == Custody::Kept && loan.is_in_a_thread_local()
}

fn may_be_a_leaders(loan: &Loan) -> bool {
    loan.custody == Custody::Kept && !is_forgotten(loan)
}
