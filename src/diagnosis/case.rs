//! The questions that several causes ask of a snapshot.

use hashbrown::HashSet;

use super::reduction;
use super::wait_graph::{BRIEF_MS, Node, Rules, WaitGraph};
use super::{Finding, LoanRef};
use crate::snapshot::{Activity, Address, Gap, Label, Loan, Pool, ResourceKind, Snapshot, State, Thread};

const MAX_CHAIN: usize = 16;
/// The two ends of [`Case::graphs`].
const BELIEVES_LEAST: usize = 0;
const BELIEVES_MOST: usize = 3;

pub struct Case<'a> {
    pub snapshot: &'a Snapshot,
    pub long_ms: u64,
    /// From the graph that believes least to the one that believes most.
    pub graphs: [WaitGraph<'a>; 4],
    /// For each node of the last graph, those that wait for it.
    dependents: Vec<Vec<usize>>,
}

impl<'a> Case<'a> {
    pub fn new(snapshot: &'a Snapshot, long_ms: u64) -> Self {
        let rules = [(true, false), (false, false), (true, true), (false, true)];
        let graphs =
            rules.map(|(preemption, guesses)| WaitGraph::new(snapshot, Rules { preemption, guesses }, long_ms));
        Self { snapshot, long_ms, dependents: reduction::dependents(&graphs[BELIEVES_MOST].needs), graphs }
    }

    /// With bytes damaged, even what was read may be wrong.
    pub fn can_prove(&self) -> bool {
        !self.snapshot.gaps.iter().any(|gap| matches!(gap, Gap::Damaged { .. }))
    }

    pub fn stuck_for_good(&self) -> Vec<Address> {
        let threads = self.snapshot.threads.iter().zip(&self.graphs[BELIEVES_LEAST].stuck);
        threads.filter(|(_, stuck)| **stuck && self.can_prove()).map(|(thread, _)| thread.id).collect()
    }

    /// Whether some loan of the pool can end without a time-out.
    pub fn a_loan_can_end(&self, pool: &Pool) -> bool {
        let graph = &self.graphs[BELIEVES_MOST];
        !graph.stuck[graph.loans_of(pool.label)]
    }

    /// Whether threads wait for its loans: its own waiters, or another key's under a shared limit.
    pub fn starves_threads(&self, pool: &'a Pool) -> bool {
        pool.is_dry()
            && self
                .sharing_limit(pool)
                .any(|other| !other.waiters.is_empty() && (other.label == pool.label || !other.at_capacity()))
    }

    /// The pool, and those under the same total limit.
    pub fn sharing_limit(&self, pool: &'a Pool) -> impl Iterator<Item = &'a Pool> + use<'a> {
        let all = if pool.shared_limit.is_some() { &self.snapshot.pools[..] } else { std::slice::from_ref(pool) };
        all.iter().filter(|other| other.shared_limit == pool.shared_limit)
    }

    /// A member that has not come back for long to a pool that has run dry is unlikely to have lain idle.
    pub fn is_long(&self, pool: &Pool, loan: &Loan) -> bool {
        loan.age_ms.or(loan.unreturned_ms.filter(|_| pool.is_dry())).is_some_and(|age| age >= self.long_ms)
    }

    pub fn is_young(&self, loan: &Loan) -> bool {
        loan.age_or_unreturned_ms().is_some_and(|age| age < self.long_ms)
    }

    pub fn is_brief(&self, loan: &Loan) -> bool {
        loan.age_or_unreturned_ms().is_some_and(|age| age < BRIEF_MS.min(self.long_ms))
    }

    /// Members have been lent or returned lately.
    pub fn is_moving(&self, pool: &Pool) -> bool {
        pool.quiet_ms.is_some_and(|quiet| quiet < self.long_ms)
    }

    /// The thread whose progress this one's depends on: itself, or the one at the end of its locks and futures.
    pub fn behind(&self, id: Address) -> &'a Thread {
        let snapshot = self.snapshot;
        let next = |thread: &&'a Thread| {
            let on = thread.wait?.on;
            let owner = match on.kind {
                ResourceKind::Lock => Some(&snapshot.locks[on.index()])
                    .and_then(|lock| lock.owner.or(lock.readers.first().copied()).or(lock.guessed_owner)),
                ResourceKind::Future => snapshot.futures[on.index()].runners.first().copied(),
                ResourceKind::Pool | ResourceKind::Executor => None,
            };
            owner.map(|id| snapshot.thread(id))
        };
        let first = snapshot.thread(id);
        std::iter::successors(Some(first), next).take(MAX_CHAIN).last().unwrap_or(first)
    }

    /// Whether the thread, or the one that it waits for, is known to move on by itself.
    pub fn is_at_work(&self, id: Address) -> bool {
        let thread = self.behind(id);
        let graph = &self.graphs[BELIEVES_MOST];
        match thread.wait {
            _ if thread.activity != Activity::Waiting => true,
            Some(wait) if !graph.needs[graph.resource(wait.on)].nodes().is_empty() || wait.on.is_pool() => {
                !graph.stuck[graph.resource(wait.on)]
            }
            _ => thread.state == State::TimedWaiting,
        }
    }

    /// The loans of a pool whose holder, or the thread that it waits for, passes the test; and those threads.
    pub fn loans_behind(&self, pool: &Pool, test: impl Fn(&Loan, &Thread) -> bool) -> (Vec<LoanRef>, Vec<Address>) {
        let (mut loans, mut threads) = (Vec::new(), Vec::new());
        for (loan, index) in pool.loans.iter().zip(0..) {
            let before = threads.len();
            threads.extend(
                loan.holders
                    .iter()
                    .map(|&holder| self.behind(holder))
                    .filter(|thread| test(loan, thread))
                    .map(|thread| thread.id),
            );
            loans.extend((threads.len() > before).then_some(LoanRef { pool: pool.label, index }));
        }
        (loans, threads)
    }

    /// The threads and pools that wait, at any remove, for a finding's culprits or pools.
    pub fn affected_by(&self, finding: &Finding) -> (Vec<Address>, Vec<Label>) {
        let graph = &self.graphs[BELIEVES_MOST];
        let starts = finding
            .culprits
            .iter()
            .map(|&id| graph.thread(id))
            .chain(finding.pools.iter().flat_map(|&label| [graph.resource(label), graph.loans_of(label)]));
        let mut pending: Vec<usize> = starts.collect();
        let mut seen: HashSet<usize> = pending.iter().copied().collect();
        let (mut threads, mut pools) = (Vec::new(), Vec::new());
        while let Some(node) = pending.pop() {
            for &dependent in self.dependents[node].iter().filter(|&&dependent| seen.insert(dependent)) {
                pending.push(dependent);
                match graph.nodes[dependent] {
                    Node::Thread(id) => threads.push(id),
                    Node::Resource(label) if label.is_pool() => pools.push(label),
                    _ => {}
                }
            }
        }
        threads.sort_unstable();
        (threads, pools)
    }
}
