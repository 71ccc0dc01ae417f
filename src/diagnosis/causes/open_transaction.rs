//! A session that sits in an open transaction while other sessions of its server
//! wait, probably for its locks.
//!
//! The locks are in the database, so this is never proved. Only a session's last statement is
//! known, and any earlier one may have taken the lock. So every idle session is named, and one on
//! the waiters' table makes it probable.

use std::collections::BTreeMap;

use crate::diagnosis::case::Case;
use crate::diagnosis::{Finding, LoanRef, Verdict};
use crate::model::{
    Activity, Address, BRIEF_MS, Basis, Custody, Evidence, Loan, Pool, Session, Statement, Text,
    Thread, is_most,
};

#[derive(Clone, Copy)]
struct Member<'a> {
    at: LoanRef,
    pool: &'a Pool,
    loan: &'a Loan,
    session: &'a Session,
}

#[derive(Clone, Copy)]
struct Suspect<'a> {
    member: Member<'a>,
    is_abandoned: bool,
}

pub fn find(case: &Case<'_>) -> Vec<Finding> {
    let mut servers: BTreeMap<&Text, Vec<Member<'_>>> = BTreeMap::new();
    for pool in &case.snapshot.pools {
        for (loan, index) in pool.loans.iter().zip(0..) {
            let Some((session, peer)) = loan.session.as_deref().zip(loan.peer.as_ref()) else {
                continue;
            };
            servers.entry(peer).or_default().push(Member {
                at: LoanRef {
                    pool: pool.label,
                    index,
                },
                pool,
                loan,
                session,
            });
        }
    }
    servers
        .values()
        .filter_map(|members| of_one_server(case, members))
        .collect()
}

fn of_one_server<'a>(case: &Case<'a>, members: &[Member<'a>]) -> Option<Finding> {
    let waiting = waiting_for_locks(case, members)?;
    let idle: Vec<Member<'a>> = members
        .iter()
        .copied()
        .filter(|member| has_been_idle(case, member))
        .collect();
    let suspects: Vec<Suspect<'a>> = idle
        .iter()
        .map(|&member| Suspect {
            member,
            is_abandoned: is_abandoned(case, member.loan, &waiting),
        })
        .collect();
    let on_their_table: Vec<Suspect<'a>> = suspects
        .iter()
        .copied()
        .filter(|it| may_block(case, it, &waiting))
        .collect();
    let suspects = if on_their_table.is_empty() {
        &suspects
    } else {
        &on_their_table
    };

    // A batch that pauses between its statements is idle too. With a lock time-out, those who wait
    // come and go.
    let is_abandoned = suspects.iter().any(|suspect| suspect.is_abandoned);
    let long_waits = waiting
        .iter()
        .filter(|waiter| case.is_long(waiter.loan))
        .count();
    let counted = if is_abandoned {
        waiting.len()
    } else {
        long_waits
    };
    let fills_a_pool = counted > suspects.len()
        && waiting
            .iter()
            .any(|waiter| case.starves_someone(waiter.pool));
    let is_plain_to_see =
        is_abandoned && !on_their_table.is_empty() && (waiting.len() > 1 || long_waits > 0);
    let basis = if on_their_table.is_empty() {
        Basis::GuessedLocks
    } else {
        Basis::LocksOfAStatement
    };
    (!idle.is_empty() && (fills_a_pool || is_plain_to_see))
        .then(|| finding(case, &idle, &waiting, basis))
}

/// `None` unless they are most of the calls that last. A server that is slow or silent holds up its
/// readers too.
fn waiting_for_locks<'a>(case: &Case<'a>, members: &[Member<'a>]) -> Option<Vec<Member<'a>>> {
    let mut running: Vec<Member<'a>> = members
        .iter()
        .copied()
        .filter(|it| is_in_a_lasting_call(case, it))
        .collect();
    let statements = running
        .iter()
        .filter_map(|member| member.session.statement.as_ref());
    let changes: Vec<&Statement> = statements
        .filter(|statement| statement.locks_whole_tables())
        .collect();
    let is_behind_a_change = |statement: &Statement| {
        changes
            .iter()
            .any(|change| change.shares_a_table_with(statement))
    };
    let all = running.len();
    running.retain(|it| {
        it.session.may_wait_for_a_lock()
            || it
                .session
                .statement
                .as_ref()
                .is_some_and(is_behind_a_change)
    });
    is_most(running.len(), all).then_some(running)
}

fn is_in_a_lasting_call(case: &Case<'_>, member: &Member<'_>) -> bool {
    let loan = member.loan;
    let has_moved = loan
        .holders
        .iter()
        .any(|&id| case.snapshot.thread(id).has_run);
    member.session.is_running
        && !loan.age.is_under(BRIEF_MS)
        && !loan.unused.is_under(BRIEF_MS)
        && !has_moved
}

/// A worker that has forgotten a transaction goes on to use it for later requests. One that wants a
/// second connection is part of a `database-deadlock`.
fn has_been_idle(case: &Case<'_>, member: &Member<'_>) -> bool {
    let loan = member.loan;
    let asks_again = case
        .threads_behind(loan)
        .iter()
        .any(|thread| thread.waits_for(member.pool.label));
    let is_at_work = case.is_in_use(loan) && !loan.is_a_forgotten_transaction();
    member.session.is_idle_in_a_transaction() && case.is_long(loan) && !is_at_work && !asks_again
}

/// Another pool may be of another database on that server, with tables of the same names.
fn may_block(case: &Case<'_>, suspect: &Suspect<'_>, waiting: &[Member<'_>]) -> bool {
    let idle = suspect.member;
    let Some(last) = &idle.session.statement else {
        return false;
    };
    // New rows are in hardly anyone's way, and a batch that is seen to work is no more to blame
    // than a slow server.
    let is_at_work = |&id: &Address| is_seen_to_work(case.snapshot.thread(id));
    let is_harmless =
        !suspect.is_abandoned && (last.adds_rows() || idle.loan.holders.iter().any(is_at_work));
    let may_hold_row_locks = last.takes_locks && !is_harmless;
    let of_its_pool = waiting
        .iter()
        .filter(|waiter| waiter.at.pool == idle.at.pool && !waited_before(waiter, &idle));
    of_its_pool
        .filter_map(|waiter| waiter.session.statement.as_ref())
        .any(|wanted| {
            last.shares_a_table_with(wanted) && (wanted.locks_whole_tables() || may_hold_row_locks)
        })
}

fn is_seen_to_work(thread: &Thread) -> bool {
    let has_moved = thread.has_run && !thread.unmoved;
    thread.activity == Activity::Working || has_moved
}

/// Its statement was sent before the idle one's loan began, so something else has held it up.
fn waited_before(waiter: &Member<'_>, idle: &Member<'_>) -> bool {
    idle.loan
        .age
        .at_most_ms
        .is_some_and(|age| waiter.loan.unused.is_at_least(age.saturating_add(BRIEF_MS)))
}

/// Nobody will end it: no thread has it, or its holder is parked for good or is
/// itself one of those who wait.
fn is_abandoned(case: &Case<'_>, loan: &Loan, waiting: &[Member<'_>]) -> bool {
    let is_held_up = |&id: &Address| {
        let root = case.behind(id);
        root.is_parked_for_good()
            || waiting
                .iter()
                .any(|waiter| waiter.loan.holders.contains(&root.id))
    };
    let holders_are_held_up = !loan.holders.is_empty() && loan.holders.iter().all(is_held_up);
    matches!(loan.custody, Custody::Lost | Custody::Kept) || holders_are_held_up
}

fn finding(case: &Case<'_>, idle: &[Member<'_>], waiting: &[Member<'_>], basis: Basis) -> Finding {
    let mut evidence: Evidence = idle
        .iter()
        .filter_map(|member| case.why_long(member.loan))
        .collect();
    evidence.add(basis);
    if case.snapshot.is_partial() {
        evidence.add(Basis::PartialDump);
    }
    let threads = |members: &[Member<'_>]| {
        let mut threads: Vec<Address> = members
            .iter()
            .flat_map(|member| &member.loan.holders)
            .copied()
            .collect();
        threads.sort_unstable();
        threads.dedup();
        threads
    };
    let mut pools: Vec<_> = idle
        .iter()
        .chain(waiting)
        .map(|member| member.at.pool)
        .collect();
    pools.sort_unstable();
    pools.dedup();
    let loans = idle.iter().map(|member| member.at).collect();
    let mut finding = Finding {
        pools,
        loans,
        culprits: threads(idle),
        ..Finding::new(Verdict::IdleInTransaction, evidence)
    };
    finding.victims = [case.affected_by(&finding).0, threads(waiting)].concat();
    finding
        .victims
        .retain(|id| finding.culprits.binary_search(id).is_err());
    finding.victims.sort_unstable();
    finding.victims.dedup();
    finding
}
