//! Verifies every claim of proof against the snapshot. It shares no code with the reduction.
//!
//! The reduction searches; this only checks. A set of threads is stuck if each of them waits for something
//! that only threads of the set could give.

use hashbrown::{HashMap, HashSet};

use super::{Diagnosis, Finding, Grade, Proof, Verdict};
use crate::snapshot::{Address, Custody, Label, Pool, ResourceKind, Snapshot};

/// The error says which claim does not hold.
pub fn check(snapshot: &Snapshot, diagnosis: &Diagnosis) -> Result<(), String> {
    let claim = |threads: &mut dyn Iterator<Item = &Address>, for_ever| Claim {
        snapshot,
        threads: threads.copied().collect(),
        for_ever,
        long_ms: diagnosis.long_ms,
    };
    claim(&mut diagnosis.stuck.iter(), true).is_closed()?;
    for finding in diagnosis.findings.iter().filter(|finding| finding.grade == Grade::Proved) {
        if matches!(finding.kind, Verdict::Deadlock | Verdict::TimedDeadlock) {
            let proof = finding.proof.as_ref().ok_or("a deadlock has no proof")?;
            let claim = claim(&mut finding.culprits.iter().chain(&finding.victims), finding.kind == Verdict::Deadlock);
            claim.is_closed()?;
            claim.has_cycle(finding, proof)?;
        }
    }
    Ok(())
}

struct Claim<'a> {
    snapshot: &'a Snapshot,
    threads: HashSet<Address>,
    /// Not even a time-out or reclaiming will free them.
    for_ever: bool,
    long_ms: u64,
}

impl Claim<'_> {
    fn is_closed(&self) -> Result<(), String> {
        let mut checked = HashMap::new();
        for &id in &self.threads {
            let thread = self.snapshot.thread_index(id).map(|index| &self.snapshot.threads[index]);
            let wait = thread.and_then(|thread| thread.wait).ok_or_else(|| format!("thread {id} does not wait"))?;
            if wait.timed && self.for_ever {
                return Err(format!("the wait of thread {id} has a limit"));
            }
            if !*checked.entry(wait.on).or_insert_with(|| self.is_unavailable(wait.on)) {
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
                let lenders = self.lenders(pool);
                !pool.closed
                    && pool.idle == 0
                    && !lenders.is_empty()
                    && lenders.iter().all(|pool| self.no_loan_ends(pool))
            }
            ResourceKind::Lock => snapshot.locks[index]
                .owner
                .iter()
                .chain(&snapshot.locks[index].readers)
                .any(|id| self.threads.contains(id)),
            ResourceKind::Future => {
                let future = &snapshot.futures[index];
                future.runners.iter().any(|id| self.threads.contains(id))
                    || future.queued_in.iter().any(|&executor| self.is_unavailable(executor))
            }
            ResourceKind::Executor => {
                let executor = &snapshot.executors[index];
                executor.workers.len() >= executor.limit.max(1) as usize && self.all_stuck(&executor.workers)
            }
        }
    }

    /// The pools whose loans fill the limit that this one has reached; none if it has room.
    fn lenders<'s>(&'s self, pool: &'s Pool) -> Vec<&'s Pool> {
        let creating = if self.all_stuck(&pool.creators) { pool.creators.len().min(pool.changing as usize) } else { 0 };
        if pool.capacity.is_some_and(|capacity| pool.loans.len() + creating >= capacity as usize) {
            return vec![pool];
        }
        let Some(limit) = pool.shared_limit else { return Vec::new() };
        let group: Vec<&Pool> = self
            .snapshot
            .pools
            .iter()
            .filter(|other| other.shared_limit.is_some_and(|theirs| theirs.group == limit.group))
            .collect();
        if group.iter().map(|pool| pool.loans.len()).sum::<usize>() >= limit.capacity as usize {
            group
        } else {
            Vec::new()
        }
    }

    fn no_loan_ends(&self, pool: &Pool) -> bool {
        pool.loans.iter().all(|loan| {
            let candidates_stuck =
                self.all_stuck(&loan.holders) && loan.queued_in.iter().all(|&executor| self.is_unavailable(executor));
            let stays_out = match loan.custody {
                Custody::Held => loan.doubt.is_none() && !loan.holders.is_empty() && candidates_stuck,
                Custody::Queued => !loan.queued_in.is_empty() && candidates_stuck,
                Custody::Lost => {
                    pool.unseen_holders == 0 && loan.age_ms.map_or(pool.in_transit == 0, |age| age >= self.long_ms)
                }
                Custody::Dedicated => true,
                Custody::Async | Custody::Kept | Custody::Unknown => false,
            };
            stays_out && !(loan.reclaimable && self.for_ever)
        })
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
            let last = link.waits_for.last().filter(|&&label| self.snapshot.lists(label));
            if waits_for.as_ref() != link.waits_for.first()
                || !last.is_some_and(|&label| self.is_held_by(label, next.thread))
            {
                return Err(format!("thread {} does not wait for what thread {} holds", link.thread, next.thread));
            }
        }
        Ok(())
    }

    fn is_held_by(&self, label: Label, thread: Address) -> bool {
        let (snapshot, index) = (self.snapshot, label.index());
        match label.kind {
            ResourceKind::Pool => {
                let holds = |pool: &&Pool| {
                    pool.creators.contains(&thread) || pool.loans.iter().any(|loan| loan.holders.contains(&thread))
                };
                self.lenders(&snapshot.pools[index]).iter().any(holds)
            }
            ResourceKind::Lock => {
                snapshot.locks[index].owner == Some(thread) || snapshot.locks[index].readers.contains(&thread)
            }
            ResourceKind::Future => snapshot.futures[index].runners.contains(&thread),
            ResourceKind::Executor => snapshot.executors[index].workers.contains(&thread),
        }
    }
}
