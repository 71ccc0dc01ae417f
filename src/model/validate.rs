//! Checks that a snapshot from a file names only what it lists, so that the rest can
//! index without looking.

use super::{Address, Label, Origin, ResourceKind, Snapshot};

impl Snapshot {
    /// The error says what is wrong.
    pub fn validate(&self) -> Result<(), String> {
        if !self.threads.is_sorted_by(|a, b| a.id < b.id) {
            return Err("its threads are not in order of id".into());
        }
        self.validate_labels()?;
        if let Some(id) = self
            .threads_named()
            .find(|&id| self.thread_index(id).is_none())
        {
            return Err(format!("it names a thread {id} that it does not list"));
        }
        if let Some(thread) = self.threads.iter().find(|thread| {
            thread
                .stack
                .is_some_and(|at| at as usize >= self.stacks.len())
        }) {
            return Err(format!(
                "thread {} has a stack that is not listed",
                thread.id
            ));
        }
        if let Some(pool) = self
            .pools
            .iter()
            .find(|pool| pool.loans.len() != pool.borrowed as usize)
        {
            return Err(format!(
                "{} lists {} loans but counts {}",
                pool.label,
                pool.loans.len(),
                pool.borrowed
            ));
        }
        let mut queued = 0;
        for label in self.resources() {
            queued += self.waiters(label).len();
            if self
                .waiters(label)
                .iter()
                .any(|&id| self.thread(id).wait.is_none_or(|wait| wait.on != label))
            {
                return Err(format!("a waiter of {label} does not wait for it"));
            }
        }
        if queued
            != self
                .threads
                .iter()
                .filter(|thread| thread.wait.is_some())
                .count()
        {
            return Err("a thread waits for something that does not list it".into());
        }
        Ok(())
    }

    pub fn lists(&self, label: Label) -> bool {
        label.index() < self.count(label.kind)
    }

    fn count(&self, kind: ResourceKind) -> usize {
        match kind {
            ResourceKind::Pool => self.pools.len(),
            ResourceKind::Lock => self.locks.len(),
            ResourceKind::Future => self.futures.len(),
            ResourceKind::Executor => self.executors.len(),
        }
    }

    fn validate_labels(&self) -> Result<(), String> {
        let kinds = [
            ResourceKind::Pool,
            ResourceKind::Lock,
            ResourceKind::Future,
            ResourceKind::Executor,
        ];
        let expected = kinds
            .into_iter()
            .flat_map(|kind| (0..self.count(kind)).map(move |index| Label::new(kind, index)));
        if let Some((label, _)) = self
            .resources()
            .zip(expected)
            .find(|(label, expected)| label != expected)
        {
            return Err(format!("{label} is out of place"));
        }
        let loans = || self.pools.iter().flat_map(|pool| &pool.loans);
        let origins = loans()
            .flat_map(|loan| &loan.paths)
            .filter_map(|path| match &path.origin {
                Origin::Queue { executor } => Some(executor),
                _ => None,
            });
        let queues = loans()
            .flat_map(|loan| &loan.queued_in)
            .chain(self.futures.iter().flat_map(|future| &future.queued_in));
        let helping = self
            .resources()
            .filter_map(|label| self.helpers(label))
            .flat_map(|helpers| &helpers.executors);
        let mut executors = origins.chain(queues).chain(helping);
        let mut waits = self
            .threads
            .iter()
            .filter_map(|thread| Some(&thread.wait.as_ref()?.on));
        let unlisted =
            executors.find(|label| label.kind != ResourceKind::Executor || !self.lists(**label));
        match unlisted.or_else(|| waits.find(|label| !self.lists(**label))) {
            Some(label) => Err(format!("it names {label}, which it does not list")),
            None => Ok(()),
        }
    }

    fn threads_named(&self) -> impl Iterator<Item = Address> {
        let loans = self.pools.iter().flat_map(|pool| &pool.loans);
        let holders = loans.flat_map(|loan| {
            let claimants = loan.claims.iter().filter_map(|claim| claim.by.thread());
            loan.paths
                .iter()
                .filter_map(|path| path.origin.thread())
                .chain(claimants)
        });
        let in_pools = self
            .pools
            .iter()
            .flat_map(|pool| pool.waiters.iter().chain(&pool.creators));
        let in_locks = self.locks.iter().flat_map(|lock| {
            lock.waiters
                .iter()
                .chain(&lock.readers)
                .chain(&lock.owner)
                .chain(&lock.guessed_owner)
        });
        let in_futures = self
            .futures
            .iter()
            .flat_map(|future| future.waiters.iter().chain(&future.runners));
        let workers = self.executors.iter().flat_map(|executor| &executor.workers);
        let helping = self
            .resources()
            .filter_map(|label| self.helpers(label))
            .flat_map(|helpers| &helpers.threads);
        in_pools
            .chain(in_locks)
            .chain(in_futures)
            .chain(workers)
            .chain(helping)
            .copied()
            .chain(holders)
    }
}
