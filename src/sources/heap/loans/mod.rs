//! Gives `ownership` the references that lead to the lent members, and turns what it
//! finds into claims.

mod actors;
mod builder;
mod chains;
mod describe;
mod forward;
mod garbage;
mod search;
mod side_claims;

use super::pools::Found;
use crate::jvm::{Clock, Executors, Jvm, Stamp};
use crate::model::{Basis, Claim, Claimant, Custody, DEFAULT_LONG_MS, Gap, Loan, Snapshot};
use crate::ownership::{Node, Walk, claims_on, settle};
use crate::pools::{Member, PoolFacts, Unanswered};
use actors::Actors;
use builder::Builder;
use describe::Describer;

/// The JIT removes objects only from code that has run several hundred times.
const BORROWS_TO_GET_HOT: u64 = 500;

/// Fills in the loans of every pool, with their ages and the claims that references show. The
/// search also shows whether the dump began with a collection, which the clock needs to know.
pub fn attribute<'h>(
    jvm: &Jvm<'h>,
    executors: &Executors<'h>,
    other_stamps: &[Option<Stamp>],
    snapshot: &mut Snapshot,
    found: &mut Found,
) -> Clock {
    let (loans, has_garbage) = claims_from_references(jvm, executors, snapshot, found);
    let was_collected = has_garbage == Some(false) && jvm.heap.is_in_address_order();
    let stamps: Vec<Stamp> = found
        .pools
        .iter()
        .flat_map(stamps_of)
        .chain(other_stamps.iter().flatten().copied())
        .collect();
    let clock = Clock::read(jvm, executors, was_collected, &stamps);
    let unread = unread_references(jvm, snapshot, found);

    let mut loans = loans.into_iter();
    for facts in &mut found.pools {
        let mut own: Vec<Loan> = loans.by_ref().take(facts.members.len()).collect();
        own.iter_mut()
            .zip(&facts.members)
            .for_each(|(loan, member)| set_age(loan, member, &clock));
        facts.pool.loans = reconcile(own, facts.pool.borrowed as usize, facts.missing);
        facts.pool.quiet = clock.since(facts.last_moved);
        facts.pool.creating = clock.since(facts.creating_since);
        let is_overdue = |it: &&Unanswered| {
            it.has_timed_out || clock.since(it.sent_at).is_at_least(DEFAULT_LONG_MS)
        };
        facts.pool.overdue = facts
            .unanswered
            .iter()
            .filter(is_overdue)
            .map(|it| it.requests)
            .sum();
        side_claims::add(jvm, executors, &snapshot.threads, &mut facts.pool.loans);
        for loan in &mut facts.pool.loans {
            loan.claims.extend(unread.claim_on(loan));
            settle(loan);
        }
    }
    clock
}

pub fn is_hot(facts: &PoolFacts) -> bool {
    facts
        .borrows
        .is_none_or(|borrows| borrows >= BORROWS_TO_GET_HOT)
}

/// A loan for each member, and whether the dump has garbage if the search has shown that.
fn claims_from_references<'h>(
    jvm: &Jvm<'h>,
    executors: &Executors<'h>,
    snapshot: &mut Snapshot,
    found: &Found,
) -> (Vec<Loan>, Option<bool>) {
    let members: Vec<&Member> = found
        .pools
        .iter()
        .flat_map(|facts| &facts.members)
        .collect();
    if members.is_empty() {
        return (Vec::new(), None);
    }
    let actors = Actors::new(jvm, executors, &snapshot.threads, found);
    let mut builder = Builder::new(jvm, &actors, found);
    let handles: Vec<_> = members
        .iter()
        .map(|member| builder.add_handles(member))
        .collect();
    let missing = forward::add_likely_paths(&mut builder);
    let wants_keepers = found.pools.iter().any(|facts| facts.pool.is_dry());
    let outcome = search::run(&mut builder, wants_keepers);

    let reaches = claims_on(&builder.graph, &outcome.sharing, &handles);
    let describer = Describer::new(&builder, outcome.has_garbage);
    let mut loans: Vec<Loan> = members
        .iter()
        .zip(reaches)
        .map(|(member, found)| describer.loan(member, &found))
        .collect();

    mark_second_borrows(&builder, found, &handles, &mut loans);

    let is_cut_short = |loan: &&Loan| {
        loan.claims
            .contains(&Claimant::Unseen.on(Basis::Incomplete))
    };
    let cut_short = if outcome.reached_a_limit {
        loans.iter().filter(is_cut_short).count() as u32
    } else {
        0
    };
    snapshot
        .gaps
        .extend((cut_short > 0).then_some(Gap::SearchLimit { loans: cut_short }));
    snapshot.gaps.extend(
        (missing > 0 && !snapshot.is_partial()).then_some(Gap::MissingObjects { objects: missing }),
    );
    (loans, outcome.has_garbage)
}

/// Finds the loans that a request in their own pool's queue leads to.
fn mark_second_borrows(
    builder: &Builder<'_, '_>,
    found: &Found,
    handles: &[Vec<Node>],
    loans: &mut [Loan],
) {
    let mut loans = loans.iter_mut().zip(handles);
    for facts in &found.pools {
        let requests = facts.requests.iter().filter_map(|&id| builder.node(id));
        let reached = Walk::through(&builder.graph, requests, |_| true);
        for (member, (loan, handles)) in facts.members.iter().zip(loans.by_ref()) {
            loan.asks_again =
                member.loan.claims.is_empty() && handles.iter().any(|&handle| reached.has(handle));
        }
    }
}

fn stamps_of(facts: &PoolFacts) -> impl Iterator<Item = Stamp> {
    let borrows = facts.members.iter().map(|member| member.borrowed_at);
    [
        facts.last_moved,
        facts.creating_since,
        facts.last_housekeeping,
    ]
    .into_iter()
    .chain(borrows)
    .flatten()
}

fn set_age(loan: &mut Loan, member: &Member, clock: &Clock) {
    loan.unused = clock.since(member.used_at);
    if member.borrowed_at.is_some() {
        loan.age = clock.since(member.borrowed_at);
        return;
    }
    loan.unreturned = clock.since(member.noted_at);
    loan.age.at_most_ms = loan.unreturned.at_most_ms;
    loan.age.at_least_ms = clock.since(member.used_at).at_least_ms;
}

/// Makes the objects that look lent agree with the pool's count, which alone says what is lent.
fn reconcile(mut loans: Vec<Loan>, count: usize, missing: Claim) -> Vec<Loan> {
    loans.iter_mut().for_each(settle);
    loans.sort_by_key(|loan| {
        (
            loan.custody,
            loan.member.as_ref().map(|member| member.address),
        )
    });
    // Any surplus should be garbage, which sorts last. If it is not, there is no telling which are
    // the real ones.
    if loans
        .get(count)
        .is_some_and(|surplus| surplus.custody != Custody::Lost)
    {
        loans
            .iter_mut()
            .for_each(|loan| loan.claims.push(Claimant::Unseen.on(Basis::CountMismatch)));
    }
    loans.resize(
        count,
        Loan {
            claims: vec![missing],
            ..Loan::default()
        },
    );
    loans
}

/// Which loans may have references that the dump does not show.
#[derive(Clone, Copy)]
enum Unread {
    None,
    /// What is missing could hold a loan, but would not return one that a thread is seen to have.
    Unheld,
    All,
}

fn unread_references(jvm: &Jvm<'_>, snapshot: &Snapshot, found: &Found) -> Unread {
    if !snapshot.lacks_references() {
        return Unread::None;
    }
    if snapshot.is_partial() {
        let is_only_cut = matches!(snapshot.gaps[..], [Gap::CutShort { .. }]);
        return if is_only_cut && jvm.lacks_only_its_end() {
            Unread::Unheld
        } else {
            Unread::All
        };
    }
    // A thread with no stack returns nothing while it waits for a pool.
    let waiters = found.pools.iter().flat_map(|facts| &facts.waiters);
    let stackless = |id| {
        snapshot
            .thread_index(id)
            .is_some_and(|at| snapshot.threads[at].stack.is_none())
    };
    let hidden_waiters = waiters
        .filter(|waiter| stackless(waiter.thread.into()))
        .count();
    let hidden = snapshot
        .threads
        .iter()
        .filter(|thread| thread.stack.is_none());
    if hidden.count() > hidden_waiters {
        Unread::All
    } else {
        Unread::Unheld
    }
}

impl Unread {
    fn claim_on(self, loan: &Loan) -> Option<Claim> {
        let is_affected = match self {
            Self::None => false,
            Self::Unheld => loan.custody != Custody::Held,
            Self::All => true,
        };
        is_affected.then_some(Claimant::Unseen.on(Basis::Incomplete))
    }
}
