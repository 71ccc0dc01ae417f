//! The questions that several causes ask of a snapshot.

use hashbrown::HashMap;

use super::wait_graph::{Belief, Node, Rules, WaitGraph};
use super::{Finding, LoanRef};
use crate::model::stack::{self, Duty};
use crate::model::{
    Activity, Address, Answer, Basis, Custody, Evidence, Executor, Frame, Gap, Grade, Label, Loan,
    Pool, ResourceKind, Snapshot, Thread,
};

pub struct Case<'a> {
    pub snapshot: &'a Snapshot,
    pub long_ms: u64,
    pub graph: WaitGraph<'a>,
    /// The nodes that cannot finish if every guess is true and no time-out fires.
    stuck_at_worst: Vec<bool>,
    /// For each thread, the position of the one at the end of its locks and futures.
    ends: Vec<usize>,
    /// The pools under each shared limit.
    groups: HashMap<Address, Vec<&'a Pool>>,
    /// For each pool, the distinct stacks of its waiters.
    waiting_at: Vec<Vec<u32>>,
    /// In the order of their pools.
    loans_by_holder: HashMap<Address, Vec<(Label, &'a Loan)>>,
}

/// Whether a loan is long, and how that is known. This is the one place that reads a loan's age so.
fn lasting(loan: &Loan, ms: u64) -> Option<Basis> {
    match loan.age.older_than(ms) {
        Answer::Yes => Some(Basis::Recorded),
        Answer::No => None,
        // It may have lain idle for part of that time, but that is rare in a pool
        // that is in trouble.
        Answer::Unknown => loan.unreturned.is_at_least(ms).then_some(Basis::AgeBound),
    }
}

/// A loan's own evidence, and what its age adds. To be lost or kept is a fault only if it lasts.
fn evidence_of(loan: &Loan, long_ms: u64) -> Evidence {
    let is_young = loan.age.is_under(long_ms);
    match loan.custody {
        Custody::Lost if is_young => loan.evidence.with(Basis::OneMoment),
        Custody::Kept if is_young => loan.evidence.with(Basis::UnknownDuration),
        _ => loan.evidence,
    }
}

impl<'a> Case<'a> {
    pub fn new(snapshot: &'a Snapshot, long_ms: u64) -> Self {
        let graph = WaitGraph::new(snapshot, |loan| evidence_of(loan, long_ms));
        let stuck_at_worst = graph.stuck(Rules {
            believes: Belief::UpTo(Grade::Suspected),
            preemption: false,
        });
        let mut groups: HashMap<Address, Vec<&Pool>> = HashMap::new();
        let mut loans_by_holder: HashMap<Address, Vec<_>> = HashMap::new();
        for pool in &snapshot.pools {
            for (&holder, loan) in pool
                .loans
                .iter()
                .flat_map(|loan| loan.holders.iter().map(move |it| (it, loan)))
            {
                loans_by_holder
                    .entry(holder)
                    .or_default()
                    .push((pool.label, loan));
            }
            pool.shared_limit
                .into_iter()
                .for_each(|limit| groups.entry(limit.group).or_default().push(pool));
        }
        let waiting_at = snapshot
            .pools
            .iter()
            .map(|pool| distinct_stacks(snapshot, &pool.waiters))
            .collect();
        Self {
            snapshot,
            long_ms,
            graph,
            stuck_at_worst,
            ends: ends_of_chains(snapshot),
            groups,
            waiting_at,
            loans_by_holder,
        }
    }

    fn loans_of(&self, holder: Address) -> &[(Label, &'a Loan)] {
        self.loans_by_holder.get(&holder).map_or(&[], Vec::as_slice)
    }

    /// The loans that a thread has of one pool.
    pub fn loans_from(
        &self,
        pool: &Pool,
        holder: Address,
    ) -> impl ExactSizeIterator<Item = &'a Loan> {
        let all = self.loans_of(holder);
        let from = &all[all.partition_point(|&(label, _)| label < pool.label)..];
        from[..from.partition_point(|&(label, _)| label == pool.label)]
            .iter()
            .map(|&(_, loan)| loan)
    }

    pub fn stacks_of_waiters(&self, pool: &Pool) -> impl Iterator<Item = &'a [Frame]> {
        self.waiting_at[pool.label.index()]
            .iter()
            .map(|&stack| &self.snapshot.stacks[stack as usize][..])
    }

    pub fn has_a_long_loan(&self, holder: Address) -> bool {
        self.loans_of(holder)
            .iter()
            .any(|(_, loan)| self.is_long(loan))
    }

    pub fn has_a_young_loan(&self, holder: Address) -> bool {
        self.loans_of(holder)
            .iter()
            .any(|(_, loan)| self.is_young(loan))
    }

    /// Whether the thread's wait can end without a time-out, even if every guess is true.
    pub fn can_go_on(&self, thread: Address) -> bool {
        !self.stuck_at_worst[self.graph.thread(thread)]
    }

    pub fn listens(&self, loan: &Loan) -> bool {
        loan.holders
            .iter()
            .any(|&id| self.snapshot.thread(id).activity == Activity::Listening)
    }

    /// With bytes damaged, even what was read may be wrong.
    pub fn is_damaged(&self) -> bool {
        self.snapshot
            .gaps
            .iter()
            .any(|gap| matches!(gap, Gap::Damaged { .. }))
    }

    /// The threads were not all seen at one moment.
    pub fn was_taken_in_turn(&self) -> bool {
        self.snapshot.gaps.contains(&Gap::TakenInTurn)
    }

    pub fn stuck_for_good(&self) -> Vec<Address> {
        let stuck = self.graph.stuck(Rules {
            believes: Belief::Complete,
            preemption: true,
        });
        let is_reliable = !self.is_damaged() && !self.was_taken_in_turn();
        let threads = self
            .snapshot
            .threads
            .iter()
            .zip(stuck)
            .filter(|(_, stuck)| *stuck && is_reliable);
        threads.map(|(thread, _)| thread.id).collect()
    }

    /// Whether some loan of the pool can end without a time-out, even if every guess is true.
    pub fn a_loan_can_end(&self, pool: &Pool) -> bool {
        !self.stuck_at_worst[self.graph.loans_of(pool.label)]
    }

    pub fn evidence_of(&self, loan: &Loan) -> Evidence {
        evidence_of(loan, self.long_ms)
    }

    pub fn is_long(&self, loan: &Loan) -> bool {
        self.why_long(loan).is_some()
    }

    pub fn why_long(&self, loan: &Loan) -> Option<Basis> {
        lasting(loan, self.long_ms)
    }

    pub fn has_lasted(&self, loan: &Loan, ms: u64) -> bool {
        lasting(loan, ms).is_some()
    }

    pub fn is_young(&self, loan: &Loan) -> bool {
        loan.age.is_under(self.long_ms)
    }

    /// A call on it has begun lately, so the one before was answered.
    pub fn is_in_use(&self, loan: &Loan) -> bool {
        loan.unused.is_under(self.long_ms)
    }

    /// Whether its tasks are requests, whose senders wait or are turned away. A
    /// backlog of jobs is ordinary.
    pub fn serves_requests(&self, executor: &Executor) -> bool {
        let is_serving = |&id: &Address| {
            stack::duty(self.snapshot.stack(self.snapshot.thread(id))) == Duty::Request
        };
        executor.rejects_when_busy || executor.workers.iter().any(is_serving)
    }

    /// Whether anyone needs its loans back: its own borrowers, or another key's under
    /// a shared limit.
    pub fn starves_someone(&self, pool: &'a Pool) -> bool {
        let needs_them =
            |other: &Pool| other.is_short() && (other.label == pool.label || !other.at_capacity());
        if pool.is_handing_over() {
            return true;
        }
        pool.is_dry() && (needs_them(pool) || self.sharing_limit(pool).any(needs_them))
    }

    /// The pool, and those under the same total limit.
    pub fn sharing_limit(&self, pool: &'a Pool) -> impl Iterator<Item = &'a Pool> {
        let group = pool.shared_limit.map(|limit| &self.groups[&limit.group]);
        group
            .into_iter()
            .flatten()
            .copied()
            .chain(group.is_none().then_some(pool))
    }

    /// The thread whose progress this one's depends on: itself, or the one at the end of its locks
    /// and futures.
    pub fn behind(&self, id: Address) -> &'a Thread {
        &self.snapshot.threads[self.ends[self.graph.thread(id)]]
    }

    /// The threads whose progress a loan depends on.
    pub fn threads_behind(&self, loan: &Loan) -> Vec<&'a Thread> {
        let workers = loan
            .queued_in
            .iter()
            .flat_map(|label| &self.snapshot.executors[label.index()].workers);
        let mut threads: Vec<&Thread> = loan
            .candidates()
            .chain(workers.copied())
            .map(|id| self.behind(id))
            .collect();
        threads.sort_unstable_by_key(|thread| thread.id);
        threads.dedup_by_key(|thread| thread.id);
        threads
    }

    /// The threads and pools that wait, at any remove, for a finding's culprits or pools.
    pub fn affected_by(&self, finding: &Finding) -> (Vec<Address>, Vec<Label>) {
        let graph = &self.graph;
        let culprits = finding.culprits.iter().map(|&id| graph.thread(id));
        let pools = finding
            .pools
            .iter()
            .flat_map(|&label| [graph.resource(label), graph.loans_of(label)]);
        let causes: Vec<usize> = culprits.chain(pools).collect();
        let (mut threads, mut pools) = (Vec::new(), Vec::new());
        for node in graph.waiting_for(&causes) {
            match graph.nodes[node] {
                Node::Thread(id) => threads.push(id),
                Node::Resource(label) if label.is_pool() => pools.push(label),
                _ => {}
            }
        }
        threads.sort_unstable();
        (threads, pools)
    }
}

/// The loans of a pool that pass a test.
pub fn loans_where(pool: &Pool, test: impl Fn(&Loan) -> bool) -> Vec<LoanRef> {
    let passing = pool.loans.iter().zip(0..).filter(|(loan, _)| test(loan));
    passing
        .map(|(_, index)| LoanRef {
            pool: pool.label,
            index,
        })
        .collect()
}

fn distinct_stacks(snapshot: &Snapshot, threads: &[Address]) -> Vec<u32> {
    let mut stacks: Vec<u32> = threads
        .iter()
        .filter_map(|&id| snapshot.thread(id).stack)
        .collect();
    stacks.sort_unstable();
    stacks.dedup();
    stacks
}

/// Follows recorded owners only. A circle ends at the thread that closes it.
fn ends_of_chains(snapshot: &Snapshot) -> Vec<usize> {
    let next = |thread: usize| {
        let on = snapshot.threads[thread].wait?.on;
        let owner = match on.kind {
            ResourceKind::Lock => {
                let lock = &snapshot.locks[on.index()];
                lock.owner.or(lock.readers.first().copied())
            }
            ResourceKind::Future => snapshot.futures[on.index()].runners.first().copied(),
            ResourceKind::Pool | ResourceKind::Executor => None,
        };
        snapshot.thread_index(owner?)
    };
    let mut ends: Vec<Option<usize>> = vec![None; snapshot.threads.len()];
    for first in 0..ends.len() {
        let (mut chain, mut thread) = (Vec::new(), first);
        while ends[thread].is_none() {
            ends[thread] = Some(thread);
            chain.push(thread);
            thread = next(thread).unwrap_or(thread);
        }
        let end = ends[thread];
        chain.into_iter().for_each(|link| ends[link] = end);
    }
    ends.into_iter().flatten().collect()
}
