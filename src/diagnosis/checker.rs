//! Verifies every finding that is called proved against the snapshot. It shares no
//! code with the causes.
//!
//! They search; this only checks. A set of threads is stuck if each of them waits for something
//! that only threads of the set could give.

use std::cell::RefCell;

use hashbrown::{HashMap, HashSet};

use super::{Diagnosis, Finding, Proof, Verdict};
use crate::model::{
    Address, Basis, Claim, Claimant, Gap, Grade, Label, Loan, Pool, ResourceKind, Snapshot,
};

/// The error says which claim does not hold.
pub fn check(snapshot: &Snapshot, diagnosis: &Diagnosis) -> Result<(), String> {
    let names_everyone =
        |basis| is_certain(basis) || matches!(basis, Basis::Shared | Basis::Leftover);
    let facts = Facts::of(snapshot);
    ClosedSet::new(&facts, &diagnosis.stuck, true, names_everyone).is_closed()?;
    for finding in diagnosis
        .findings
        .iter()
        .filter(|finding| finding.grade() == Grade::Proved)
    {
        if snapshot
            .gaps
            .iter()
            .any(|gap| matches!(gap, Gap::Damaged { .. } | Gap::TakenInTurn))
        {
            return Err("a dump that is damaged, or not of one moment, proves nothing".into());
        }
        match finding.proof {
            Some(_) => check_circle(&facts, finding, is_certain)?,
            None if !snapshot.is_partial() && follows_from_the_pools(snapshot, finding) => {}
            None => {
                return Err(format!(
                    "{} does not follow from the facts",
                    finding.kind.name()
                ));
            }
        }
    }
    Ok(())
}

/// Only that the stuck threads and the circles are closed, however each edge is
/// known. A saved export is held to this, because the release that wrote it may have
/// graded its evidence otherwise.
pub fn check_circles(
    snapshot: &Snapshot,
    stuck: &[Address],
    circles: &[Finding],
) -> Result<(), String> {
    let facts = Facts::of(snapshot);
    ClosedSet::new(&facts, stuck, true, |_| true).is_closed()?;
    circles
        .iter()
        .try_for_each(|circle| check_circle(&facts, circle, |_| true))
}

fn is_certain(basis: Basis) -> bool {
    matches!(
        basis,
        Basis::Recorded | Basis::Private | Basis::Unreferenced
    )
}

fn check_circle(
    facts: &Facts<'_>,
    finding: &Finding,
    accepts: fn(Basis) -> bool,
) -> Result<(), String> {
    let proof = finding.proof.as_ref().ok_or("a deadlock has no proof")?;
    let threads = [&finding.culprits[..], &finding.victims].concat();
    let set = ClosedSet::new(facts, &threads, finding.kind == Verdict::Deadlock, accepts);
    set.is_closed()?;
    set.has_cycle(finding, proof)
}

fn follows_from_the_pools(snapshot: &Snapshot, finding: &Finding) -> bool {
    let every_pool = |test: &dyn Fn(&Pool) -> bool| {
        !finding.pools.is_empty()
            && finding
                .pools
                .iter()
                .all(|&label| test(snapshot.pool(label)))
    };
    let has_room = |pool: &Pool| {
        pool.idle == 0
            && pool
                .capacity
                .is_none_or(|capacity| pool.borrowed < capacity)
    };
    match finding.kind {
        Verdict::Leak => {
            let nobody = [Claimant::Nobody.on(Basis::Unreferenced)];
            let mut loans = finding
                .loans
                .iter()
                .map(|at| &snapshot.pool(at.pool).loans[at.index as usize]);
            !finding.loans.is_empty() && loans.all(|loan| loan.claims == nobody)
        }
        Verdict::ValidationFailing => every_pool(&|pool| {
            let all_failed = pool.counters.is_some_and(|counters| {
                counters.failing_now && counters.failed_validation >= counters.destroyed.max(1)
            });
            all_failed && pool.idle == 0 && pool.borrowed == 0
        }),
        Verdict::CreatorStuck => {
            every_pool(&|pool| has_room(pool) && pool.creator_gone && pool.has_demand())
        }
        Verdict::StrandedWaiters => every_pool(&|pool| {
            let is_still = pool.loans.is_empty()
                && pool.changing + pool.in_transit == 0
                && pool.creators.is_empty();
            has_room(pool)
                && is_still
                && pool
                    .waiters
                    .iter()
                    .any(|&id| snapshot.thread(id).waits_without_limit())
        }),
        _ => false,
    }
}

type Groups<'a> = HashMap<Address, Vec<&'a Pool>>;

/// What all the checks of one snapshot share.
struct Facts<'a> {
    snapshot: &'a Snapshot,
    full_groups: Groups<'a>,
}

impl<'a> Facts<'a> {
    fn of(snapshot: &'a Snapshot) -> Self {
        let mut groups = Groups::new();
        for pool in &snapshot.pools {
            if let Some(limit) = pool.shared_limit {
                groups.entry(limit.group).or_default().push(pool);
            }
        }
        groups.retain(|_, pools| {
            let loans: usize = pools.iter().map(|pool| pool.loans.len()).sum();
            pools
                .iter()
                .filter_map(|pool| pool.shared_limit)
                .all(|limit| loans >= limit.capacity as usize)
        });
        Self {
            snapshot,
            full_groups: groups,
        }
    }
}

/// Threads that are said to wait only for each other.
struct ClosedSet<'a> {
    snapshot: &'a Snapshot,
    threads: HashSet<Address>,
    /// Not even a time-out or reclaiming will free them.
    for_ever: bool,
    /// The ways of knowing that may be relied on.
    accepts: fn(Basis) -> bool,
    /// The pools under each limit that their loans have filled.
    full_groups: &'a Groups<'a>,
    /// For each of those that has been checked, whether no loan of it can end.
    stuck_groups: RefCell<HashMap<Address, bool>>,
}

impl<'a> ClosedSet<'a> {
    fn new(
        facts: &'a Facts<'a>,
        threads: &[Address],
        for_ever: bool,
        accepts: fn(Basis) -> bool,
    ) -> Self {
        Self {
            snapshot: facts.snapshot,
            threads: threads.iter().copied().collect(),
            for_ever,
            accepts,
            full_groups: &facts.full_groups,
            stuck_groups: RefCell::default(),
        }
    }

    fn is_closed(&self) -> Result<(), String> {
        let mut checked = HashMap::new();
        for &id in &self.threads {
            let thread = self
                .snapshot
                .thread_index(id)
                .map(|index| &self.snapshot.threads[index]);
            let wait = thread
                .and_then(|thread| thread.wait)
                .ok_or_else(|| format!("thread {id} does not wait"))?;
            if wait.timed && self.for_ever {
                return Err(format!("the wait of thread {id} has a limit"));
            }
            if !*checked
                .entry(wait.on)
                .or_insert_with(|| self.is_unavailable(wait.on))
            {
                return Err(format!("{} could still be given to thread {id}", wait.on));
            }
        }
        Ok(())
    }

    fn all_stuck(&self, threads: &[Address]) -> bool {
        threads.iter().all(|thread| self.threads.contains(thread))
    }

    fn is_unavailable(&self, label: Label) -> bool {
        let (snapshot, index) = (self.snapshot, label.index());
        match label.kind {
            ResourceKind::Pool => {
                let pool = &snapshot.pools[index];
                !pool.closed && pool.idle == 0 && self.stays_full(pool)
            }
            ResourceKind::Lock => snapshot.locks[index]
                .owner
                .iter()
                .chain(&snapshot.locks[index].readers)
                .any(|id| self.threads.contains(id)),
            ResourceKind::Future => {
                let future = &snapshot.futures[index];
                future.runners.iter().any(|id| self.threads.contains(id))
                    || future
                        .queued_in
                        .iter()
                        .any(|&executor| self.is_unavailable(executor))
            }
            ResourceKind::Executor => {
                let executor = &snapshot.executors[index];
                executor.workers.len() >= executor.limit.max(1) as usize
                    && self.all_stuck(&executor.workers)
            }
        }
    }

    fn is_at_its_own_limit(&self, pool: &Pool) -> bool {
        let creating = if self.all_stuck(&pool.creators) {
            pool.creators.len().min(pool.changing as usize)
        } else {
            0
        };
        pool.capacity
            .is_some_and(|capacity| pool.loans.len() + creating >= capacity as usize)
    }

    /// The pools that have filled a limit which this one shares.
    fn full_group(&self, pool: &Pool) -> Option<(&Address, &Vec<&'a Pool>)> {
        self.full_groups.get_key_value(&pool.shared_limit?.group)
    }

    fn stays_full(&self, pool: &Pool) -> bool {
        if self.is_at_its_own_limit(pool) {
            return self.no_loan_ends(pool);
        }
        let Some((&group, pools)) = self.full_group(pool) else {
            return false;
        };
        let mut known = self.stuck_groups.borrow_mut();
        *known
            .entry(group)
            .or_insert_with(|| pools.iter().all(|pool| self.no_loan_ends(pool)))
    }

    fn no_loan_ends(&self, pool: &Pool) -> bool {
        let stays_out = |loan: &Loan| {
            !loan.claims.is_empty() && loan.claims.iter().all(|&claim| self.cannot_end(claim))
        };
        pool.loans
            .iter()
            .all(|loan| stays_out(loan) && !(loan.reclaimable && self.for_ever))
    }

    fn cannot_end(&self, claim: Claim) -> bool {
        let accepts = self.accepts;
        match claim.by {
            Claimant::Thread(id) => accepts(claim.basis) && self.threads.contains(&id),
            Claimant::Task(executor) => accepts(claim.basis) && self.is_unavailable(executor),
            Claimant::Library | Claimant::Nobody => accepts(claim.basis),
            Claimant::Structure | Claimant::IdleThread(_) | Claimant::Onlooker(_) => {
                accepts(Basis::Listed)
            }
            Claimant::Unseen => accepts(Basis::Incomplete),
            Claimant::Queue | Claimant::Callback => false,
        }
    }

    fn has_cycle(&self, finding: &Finding, proof: &Proof) -> Result<(), String> {
        let links = &proof.circular_wait;
        if links.is_empty() || proof.hold_and_wait != finding.culprits {
            return Err("a proof has no cycle among its threads".into());
        }
        for (link, next) in links.iter().zip(links.iter().cycle().skip(1)) {
            let waits_for = self
                .threads
                .contains(&link.thread)
                .then(|| self.snapshot.thread(link.thread).wait)
                .flatten()
                .map(|wait| wait.on);
            let last = link
                .waits_for
                .last()
                .filter(|&&label| self.snapshot.lists(label));
            if waits_for.as_ref() != link.waits_for.first()
                || !last.is_some_and(|&label| self.is_held_by(label, next.thread))
            {
                return Err(format!(
                    "thread {} does not wait for what thread {} holds",
                    link.thread, next.thread
                ));
            }
        }
        Ok(())
    }

    fn is_held_by(&self, label: Label, thread: Address) -> bool {
        let (snapshot, index) = (self.snapshot, label.index());
        match label.kind {
            ResourceKind::Pool => {
                let holds = |pool: &&Pool| {
                    pool.creators.contains(&thread)
                        || pool
                            .loans
                            .iter()
                            .any(|loan| loan.candidates().any(|id| id == thread))
                };
                let pool = &snapshot.pools[index];
                if self.is_at_its_own_limit(pool) {
                    holds(&pool)
                } else {
                    self.full_group(pool)
                        .is_some_and(|(_, pools)| pools.iter().any(holds))
                }
            }
            ResourceKind::Lock => {
                snapshot.locks[index].owner == Some(thread)
                    || snapshot.locks[index].readers.contains(&thread)
            }
            ResourceKind::Future => snapshot.futures[index].runners.contains(&thread),
            ResourceKind::Executor => snapshot.executors[index].workers.contains(&thread),
        }
    }
}
