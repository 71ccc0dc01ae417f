//! Holders that no reference shows.
//!
//! If a small wrapper never leaves a compiled method, the JIT keeps its fields in registers, and
//! JDK 8 does not write the operand stack. The member then looks lost. But its holder must still be
//! in the method that borrowed it. So a leak is named only if the threads that could be in such a
//! place are too few to account for the loans.

use std::collections::BTreeMap;

use hashbrown::{HashMap, HashSet};

use super::settle;
use crate::model::{
    Activity, Address, BRIEF_MS, Basis, Claimant, Custody, DEFAULT_LONG_MS, Frame, Label, Loan,
    Pool, Snapshot, Thread,
};

/// A thread that waits for a pool would have been served, had the pool gone on
/// lending for this long.
const SERVED_WITHIN_MS: u64 = 3000;

/// What can hide a reference in this JVM.
#[derive(Clone, Copy)]
pub struct Hiding {
    /// The pool has lent so often that its borrowers may be compiled.
    pub by_compiler: bool,
    pub on_operand_stack: bool,
}

/// Adds the claims of threads that may have a member unseen. `hiding` has an entry for each pool.
pub fn add_hidden_holders(snapshot: &mut Snapshot, hiding: &[Hiding]) {
    let loans = || snapshot.pools.iter().flat_map(|pool| &pool.loans);
    if !loans().any(is_unplaced) {
        return;
    }
    let all_unplaced = loans().filter(|loan| has_no_seen_holder(loan)).count();
    let mut pools = std::mem::take(&mut snapshot.pools);
    let crowds = crowds(snapshot, &pools);
    for (pool, &hiding) in pools
        .iter_mut()
        .zip(hiding)
        .filter(|(pool, _)| pool.loans.iter().any(is_unplaced))
    {
        excuse_loans_in_transit(pool);
        let search = Search::new(snapshot, pool, &crowds, all_unplaced);
        search.place_survivors(pool);
        search.place_lost(pool, hiding);
        search.place_kept(pool);
        pool.loans.iter_mut().for_each(settle);
    }
    snapshot.pools = pools;
}

fn has_survived(loan: &Loan) -> bool {
    loan.claims.contains(&Claimant::Unseen.on(Basis::Inferred))
}

fn is_hideable(loan: &Loan) -> bool {
    loan.custody == Custody::Lost && loan.evidence.has(Basis::Hideable)
}

/// In a shared structure, from which its holder may fetch it by a number.
fn is_only_in_a_structure(loan: &Loan) -> bool {
    loan.custody == Custody::Kept
        && loan
            .claims
            .iter()
            .all(|claim| claim.by == Claimant::Structure)
}

fn is_unplaced(loan: &Loan) -> bool {
    loan.custody == Custody::Lost || has_survived(loan) || is_only_in_a_structure(loan)
}

fn has_no_seen_holder(loan: &Loan) -> bool {
    is_unplaced(loan) || loan.custody == Custody::Unknown
}

/// A member is between two frames for a moment, on its way out and on its way back.
pub fn excuse_loans_in_transit(pool: &mut Pool) {
    let mut in_transit = pool.in_transit;
    let not_long =
        |loan: &&mut Loan| loan.custody == Custody::Lost && !loan.age.is_at_least(DEFAULT_LONG_MS);
    for loan in pool.loans.iter_mut().filter(not_long) {
        if in_transit > 0 || loan.age.is_under(BRIEF_MS) {
            in_transit = in_transit.saturating_sub(1);
            loan.claims = vec![Claimant::Unseen.on(Basis::InTransit)];
            settle(loan);
        }
    }
}

/// Busy threads with one stack, which has frames of the application's, and with no
/// loan that is seen.
struct Crowd<'s> {
    stack: &'s [Frame],
    threads: Vec<Address>,
    /// The pool that they wait for.
    waits_for: Option<Label>,
}

fn crowds<'s>(snapshot: &'s Snapshot, pools: &[Pool]) -> Vec<Crowd<'s>> {
    let loans = pools.iter().flat_map(|pool| &pool.loans);
    let holders: HashSet<Address> = loans
        .flat_map(|loan| loan.holders.iter().copied())
        .collect();
    let is_unaccounted =
        |thread: &&Thread| thread.activity != Activity::Idle && !holders.contains(&thread.id);
    let mut crowds: BTreeMap<(u32, Option<Label>), Crowd<'s>> = BTreeMap::new();
    for thread in snapshot.threads.iter().filter(is_unaccounted) {
        let Some(number) = thread.stack else { continue };
        let (stack, waits_for) = (
            snapshot.stack(thread),
            thread.wait.map(|wait| wait.on).filter(|on| on.is_pool()),
        );
        let crowd = crowds.entry((number, waits_for)).or_insert(Crowd {
            stack,
            threads: Vec::new(),
            waits_for,
        });
        crowd.threads.push(thread.id);
    }
    crowds
        .into_values()
        .filter(|crowd| own_frames(crowd.stack).next().is_some())
        .collect()
}

fn own_frames(stack: &[Frame]) -> impl Iterator<Item = &Frame> {
    stack.iter().filter(|frame| frame.may_be_application)
}

/// The crowds that could have one pool's loans.
struct Search<'c, 's> {
    /// Each crowd, and whether it is past a line at which this pool is borrowed from.
    crowds: Vec<(&'c Crowd<'s>, bool)>,
    /// How many loans of all pools have no visible holder.
    all_unplaced: usize,
    /// The pool records where each loan was made, so that no other place need be thought of.
    knows_every_site: bool,
}

impl<'c, 's> Search<'c, 's> {
    fn new(snapshot: &Snapshot, pool: &Pool, crowds: &'c [Crowd<'s>], all_unplaced: usize) -> Self {
        let knows_every_site = pool
            .loans
            .iter()
            .all(|loan| loan.borrow_stack.iter().any(|frame| frame.line.is_some()));
        let waiting: HashSet<u32> = pool
            .waiters
            .iter()
            .filter_map(|&id| snapshot.thread(id).stack)
            .collect();
        let waiting = waiting
            .iter()
            .filter(|_| !knows_every_site)
            .map(|&stack| &snapshot.stacks[stack as usize][..]);
        let sites = Sites::new(waiting.chain(pool.loans.iter().map(|loan| &loan.borrow_stack[..])));
        Self {
            crowds: crowds
                .iter()
                .map(|crowd| (crowd, sites.are_behind(crowd)))
                .collect(),
            all_unplaced,
            knows_every_site,
        }
    }

    /// The threads of the crowds that `fit`, if they are enough to have one of these loans each.
    fn suspects(
        &self,
        pool: &Pool,
        loans: &[usize],
        fits: impl Fn(&Crowd<'_>, bool) -> bool,
    ) -> Option<Vec<Address>> {
        let waiters_may = loans
            .iter()
            .all(|&at| !has_outlived_waiters(pool, &pool.loans[at]));
        // All threads at one place have come the same way, so if one has a loan, each has.
        let could = |crowd: &Crowd<'_>| match crowd.waits_for {
            None => true,
            Some(_) => waiters_may && crowd.threads.len() <= self.all_unplaced,
        };
        let crowds = self
            .crowds
            .iter()
            .filter(|(crowd, is_past)| could(crowd) && fits(crowd, *is_past));
        let suspects: Vec<Address> = crowds
            .flat_map(|(crowd, _)| crowd.threads.iter().copied())
            .collect();
        (!loans.is_empty() && suspects.len() >= loans.len()).then_some(suspects)
    }

    /// Those past a borrow; failing that, a crowd of just the right size.
    fn likeliest(
        &self,
        pool: &Pool,
        loans: &[usize],
        may: impl Fn(&Crowd<'_>) -> bool,
    ) -> Option<Vec<Address>> {
        let in_this_pool = pool
            .loans
            .iter()
            .filter(|loan| has_no_seen_holder(loan))
            .count();
        let has_the_size = |crowd: &Crowd<'_>| match crowd.waits_for {
            _ if self.knows_every_site => false,
            Some(wanted) => {
                wanted == pool.label && (loans.len()..=in_this_pool).contains(&crowd.threads.len())
            }
            // They may be spread over several pools, as over the shards of a cluster.
            None => (loans.len()..=self.all_unplaced).contains(&crowd.threads.len()),
        };
        self.suspects(pool, loans, |crowd, is_past| may(crowd) && is_past)
            .or_else(|| self.suspects(pool, loans, |crowd, _| may(crowd) && has_the_size(crowd)))
    }

    /// Somebody has these for certain, because their wrappers have survived a collection.
    fn place_survivors(&self, pool: &mut Pool) {
        let loans = positions(pool, has_survived);
        if let Some(suspects) = self.likeliest(pool, &loans, |_| true) {
            let basis = if suspects.len() == loans.len() {
                Basis::Inferred
            } else {
                Basis::GuessedHolder
            };
            assign(pool, &loans, &suspects, basis);
        }
    }

    fn place_lost(&self, pool: &mut Pool, hiding: Hiding) {
        let may = |crowd: &Crowd<'_>| {
            hiding.by_compiler || (hiding.on_operand_stack && crowd.waits_for.is_some())
        };
        let at_work = self
            .crowds
            .iter()
            .filter(|(crowd, _)| may(crowd) && crowd.waits_for.is_none());
        let possible: usize = at_work.map(|(crowd, _)| crowd.threads.len()).sum();

        let (young, old): (Vec<usize>, Vec<usize>) = positions(pool, is_hideable)
            .into_iter()
            .partition(|&at| pool.loans[at].age.is_under(DEFAULT_LONG_MS));
        for at in young.into_iter().filter(|_| possible > 0) {
            pool.loans[at].claims = vec![Claimant::Unseen.on(Basis::GuessedHolder)];
            settle(&mut pool.loans[at]);
        }
        let lost = if possible > 0 {
            old
        } else {
            positions(pool, is_hideable)
        };
        if let Some(suspects) = self.likeliest(pool, &lost, may) {
            assign(pool, &lost, &suspects, Basis::GuessedHolder);
        } else if possible < lost.len() {
            lost.into_iter().for_each(|at| {
                pool.loans[at].claims = vec![Claimant::Nobody.on(Basis::Unreferenced)]
            });
        }
    }

    fn place_kept(&self, pool: &mut Pool) {
        let loans = positions(pool, is_only_in_a_structure);
        let suspects = self.suspects(pool, &loans, |_, is_past| is_past);
        if let Some(suspects) = suspects.filter(|suspects| suspects.len() == loans.len()) {
            assign(pool, &loans, &suspects, Basis::GuessedHolder);
        }
    }
}

fn positions(pool: &Pool, test: fn(&Loan) -> bool) -> Vec<usize> {
    (0..pool.loans.len())
        .filter(|&at| test(&pool.loans[at]))
        .collect()
}

fn has_outlived_waiters(pool: &Pool, loan: &Loan) -> bool {
    let age = loan.age.at_least_ms.zip(pool.quiet.at_least_ms);
    age.is_some_and(|(age, quiet)| age >= quiet.saturating_add(SERVED_WITHIN_MS))
}

/// Which suspect has which loan is unknown, and makes no difference to who waits for whom.
fn assign(pool: &mut Pool, loans: &[usize], suspects: &[Address], basis: Basis) {
    for &at in loans {
        pool.loans[at]
            .claims
            .retain(|claim| !matches!(claim.by, Claimant::Unseen | Claimant::Nobody));
    }
    for (&suspect, &at) in suspects.iter().zip(loans.iter().cycle()) {
        pool.loans[at]
            .claims
            .push(Claimant::Thread(suspect).on(basis));
    }
}

/// For each method that borrows, the first line that does, and whether it calls the pool itself.
struct Sites<'f>(HashMap<(&'f str, &'f str), (u32, bool)>);

impl<'f> Sites<'f> {
    fn new(borrows: impl Iterator<Item = &'f [Frame]>) -> Self {
        let mut sites = HashMap::new();
        for stack in borrows {
            // Overloads and recursion put one name into a stack twice. The stack must
            // not be past itself.
            let mut last_lines = HashMap::new();
            for (outward, frame) in own_frames(stack).enumerate() {
                let Some(line) = frame.line else { continue };
                let site = last_lines
                    .entry((frame.class.as_str(), frame.method.as_str()))
                    .or_insert((0, false));
                *site = (line, outward == 0).max(*site);
            }
            for (method, site) in last_lines {
                let first = sites.entry(method).or_insert(site);
                *first = site.min(*first);
            }
        }
        Self(sites)
    }

    /// A later line is past the borrow. So is another call on the same line, as in
    /// `copy(borrow(), target())`. But further out, every thread that runs any task
    /// is on the same line.
    fn are_behind(&self, crowd: &Crowd<'_>) -> bool {
        own_frames(crowd.stack).enumerate().any(|(outward, frame)| {
            let Some(&(first, calls_the_pool)) =
                self.0.get(&(frame.class.as_str(), frame.method.as_str()))
            else {
                return false;
            };
            let is_borrowing_here = crowd.waits_for.is_some() && outward == 0;
            let is_in_another_call =
                frame.line == Some(first) && calls_the_pool && !is_borrowing_here;
            frame.line > Some(first) || is_in_another_call
        })
    }
}
