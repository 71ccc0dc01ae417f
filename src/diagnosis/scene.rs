//! Builds small snapshots in the domain's words, for tests.

use super::{Diagnosis, diagnose};
use crate::snapshot::{
    Activity, Address, Custody, Label, Loan, Lock, LockKind, Pool, ResourceKind, Snapshot, State, Thread, Wait,
};

pub const LONG_MS: u64 = 10_000;

/// Threads and pools go by their positions. A thread runs until it is told to wait.
pub struct Scene(pub Snapshot);

pub fn id(thread: usize) -> Address {
    Address(thread as u64 + 1)
}

impl Scene {
    pub fn new(threads: usize, capacities: &[u32]) -> Self {
        let thread =
            |at| Thread { id: id(at), name: format!("worker-{at}"), state: State::Runnable, ..Thread::default() };
        let pool = |(at, &capacity)| Pool {
            label: Label::new(ResourceKind::Pool, at),
            capacity: Some(capacity),
            ..Pool::default()
        };
        Self(Snapshot {
            threads: (0..threads).map(thread).collect(),
            pools: capacities.iter().enumerate().map(pool).collect(),
            ..Snapshot::default()
        })
    }

    /// One old loan, which any of `candidates` may have.
    pub fn lends(self, pool: usize, candidates: &[usize]) -> Self {
        self.lends_as(
            pool,
            Loan { custody: Custody::Held, holders: candidates.iter().copied().map(id).collect(), ..old_loan() },
        )
    }

    pub fn lends_as(mut self, pool: usize, loan: Loan) -> Self {
        self.0.pools[pool].borrowed += 1;
        self.0.pools[pool].loans.push(loan);
        self
    }

    pub fn waits(mut self, thread: usize, pool: usize, timed: bool) -> Self {
        self.0.pools[pool].waiters.push(id(thread));
        self.parks(thread, Wait { on: Label::new(ResourceKind::Pool, pool), timed })
    }

    /// A new lock that `thread` waits for, until every one of `owners` has let go.
    pub fn blocks(mut self, thread: usize, owners: &[usize]) -> Self {
        let label = Label::new(ResourceKind::Lock, self.0.locks.len());
        let (readers, waiters) = (owners.iter().copied().map(id).collect(), vec![id(thread)]);
        self.0.locks.push(Lock {
            label,
            kind: LockKind::ReadWrite,
            address: None,
            class: None,
            owner: None,
            guessed_owner: None,
            readers,
            waiters,
        });
        self.parks(thread, Wait { on: label, timed: false })
    }

    fn parks(mut self, thread: usize, wait: Wait) -> Self {
        let thread = &mut self.0.threads[thread];
        (thread.wait, thread.state, thread.activity) = (Some(wait), State::Waiting, Activity::Waiting);
        self
    }

    pub fn with(mut self, change: impl FnOnce(&mut Snapshot)) -> Self {
        change(&mut self.0);
        self
    }

    pub fn diagnose(&self) -> Diagnosis {
        self.0.validate().unwrap();
        diagnose(&self.0, LONG_MS)
    }
}

pub fn old_loan() -> Loan {
    Loan { age_ms: Some(6 * LONG_MS), ..Loan::default() }
}
