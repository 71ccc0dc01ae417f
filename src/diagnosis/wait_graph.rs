//! Threads, pools, locks, futures and executors as one graph, so that a cycle through several kinds
//! needs no special case. Each node says how its need is known. Whatever is not believed counts as
//! able to finish.

use hashbrown::{HashMap, HashSet};
use petgraph::visit::Reversed;

use super::reduction::{self, Edges, Need};
use crate::model::{
    Address, Basis, Claimant, Custody, Evidence, Executor, Future, Grade, Label, Loan, Lock,
    LockKind, Pool, ResourceKind, Snapshot, Thread,
};

/// What a reduction takes to be true.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rules {
    pub believes: Belief,
    /// Time-outs and reclaiming end waits.
    pub preemption: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Belief {
    /// Evidence of this grade or a better one.
    UpTo(Grade),
    /// Evidence that [names everyone](Evidence::names_everyone) who could end the wait.
    Complete,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Node {
    Thread(Address),
    Resource(Label),
    /// The loans of one pool.
    Loans(Label),
    /// The loans of all the pools under one limit.
    SharedLimit,
}

/// What one node waits for.
struct Edge {
    need: Need,
    evidence: Evidence,
    /// A time-out or reclaiming will end the wait.
    is_timed: bool,
}

pub struct WaitGraph<'a> {
    pub nodes: Vec<Node>,
    pub needs: Vec<Need>,
    pub evidence: Vec<Evidence>,
    pub edges: Edges,
    is_timed: Vec<bool>,
    snapshot: &'a Snapshot,
}

impl Edge {
    const FREE: Self = Self {
        need: Need::Nothing,
        evidence: Evidence::NONE,
        is_timed: false,
    };

    fn recorded(need: Need) -> Self {
        Self {
            need,
            evidence: Basis::Recorded.into(),
            is_timed: false,
        }
    }

    fn resting_on(self, basis: Basis) -> Self {
        Self {
            evidence: self.evidence.with(basis),
            ..self
        }
    }
}

impl<'a> WaitGraph<'a> {
    /// The nodes are the threads, the resources, each pool's loans, and each shared limit's loans.
    pub fn new(snapshot: &'a Snapshot, evidence_of: impl Fn(&Loan) -> Evidence) -> Self {
        let threads = snapshot
            .threads
            .iter()
            .map(|thread| Node::Thread(thread.id));
        let loans = snapshot.pools.iter().map(|pool| Node::Loans(pool.label));
        let nodes = threads
            .chain(snapshot.resources().map(Node::Resource))
            .chain(loans)
            .collect();
        let mut graph = Self {
            nodes,
            needs: vec![],
            evidence: vec![],
            edges: Edges::default(),
            is_timed: vec![],
            snapshot,
        };

        let (mut group_numbers, mut groups) = (HashMap::new(), Vec::<Vec<usize>>::new());
        let mut group_of = |pool: &Pool| {
            let number = *group_numbers
                .entry(pool.shared_limit?.group)
                .or_insert(groups.len());
            groups.resize(groups.len().max(number + 1), Vec::new());
            groups[number].push(graph.loans_of(pool.label));
            Some(graph.nodes.len() + number)
        };
        let mut edges: Vec<Edge> = snapshot
            .threads
            .iter()
            .map(|thread| graph.wait(thread))
            .collect();
        edges.extend(
            snapshot
                .pools
                .iter()
                .map(|pool| Edge::recorded(graph.pool(pool, group_of(pool)))),
        );
        edges.extend(snapshot.locks.iter().map(|lock| graph.lock(lock)));
        edges.extend(snapshot.futures.iter().map(|future| graph.future(future)));
        edges.extend(
            snapshot
                .executors
                .iter()
                .map(|executor| graph.executor(executor)),
        );
        edges.extend(
            snapshot
                .pools
                .iter()
                .map(|pool| graph.loans(pool, &evidence_of)),
        );
        edges.extend(
            groups
                .into_iter()
                .map(|loans| Edge::recorded(Need::Any(loans))),
        );

        graph.nodes.resize(edges.len(), Node::SharedLimit);
        for edge in edges {
            graph.needs.push(edge.need);
            graph.evidence.push(edge.evidence);
            graph.is_timed.push(edge.is_timed);
        }
        graph.edges = reduction::edges(&graph.needs);
        graph
    }

    /// Which nodes can never finish.
    pub fn stuck(&self, rules: Rules) -> Vec<bool> {
        let is_believed = |evidence: Evidence| match rules.believes {
            Belief::UpTo(grade) => evidence.grade() <= grade,
            Belief::Complete => evidence.names_everyone(),
        };
        let times_out = |node: usize| rules.preemption && self.is_timed[node];
        let is_free = |node: usize| times_out(node) || !is_believed(self.evidence[node]);
        reduction::stuck(&self.needs, &self.edges, is_free)
    }

    /// The nodes that wait, at any remove, for one of `nodes`. Those themselves are left out.
    pub fn waiting_for(&self, nodes: &[usize]) -> Vec<usize> {
        let mut found = reduction::reachable(Reversed(&self.edges), nodes);
        let own: HashSet<&usize> = nodes.iter().collect();
        found.retain(|node| !own.contains(node));
        found
    }

    pub fn thread(&self, id: Address) -> usize {
        self.snapshot
            .thread_index(id)
            .expect("a snapshot lists every thread that it names")
    }

    pub fn resource(&self, label: Label) -> usize {
        let Snapshot {
            threads,
            pools,
            locks,
            futures,
            ..
        } = self.snapshot;
        let lists_before = [threads.len(), pools.len(), locks.len(), futures.len()];
        lists_before[..=label.kind as usize].iter().sum::<usize>() + label.index()
    }

    /// The node that finishes when any of the pool's loans can end.
    pub fn loans_of(&self, pool: Label) -> usize {
        self.resource(Label::new(
            ResourceKind::Executor,
            self.snapshot.executors.len(),
        )) + pool.index()
    }

    fn nodes_of(&self, threads: &[Address], resources: &[Label]) -> Vec<usize> {
        threads
            .iter()
            .map(|&id| self.thread(id))
            .chain(resources.iter().map(|&label| self.resource(label)))
            .collect()
    }

    fn wait(&self, thread: &Thread) -> Edge {
        let Some(wait) = thread.wait else {
            return Edge::FREE;
        };
        let edge = Edge {
            is_timed: wait.timed,
            ..Edge::recorded(Need::Any(vec![self.resource(wait.on)]))
        };
        if thread.will_be_cancelled {
            edge.resting_on(Basis::MayBeCancelled)
        } else if thread.polls() && wait.on.is_pool() {
            edge.resting_on(Basis::Retrying)
        } else {
            edge
        }
    }

    fn pool(&self, pool: &Pool, group: Option<usize>) -> Need {
        let own = self.loans_of(pool.label);
        let taken = u64::from(pool.borrowed) + u64::from(pool.changing);
        let creators_have_the_rest = pool
            .capacity
            .is_some_and(|capacity| taken >= capacity.into())
            && pool.creators.len() >= pool.changing as usize;
        if pool.closed || pool.idle > 0 {
            Need::Nothing
        } else if pool.at_capacity() {
            Need::Any(vec![own])
        } else if pool.is_dry() {
            Need::Any(vec![group.unwrap_or(own)])
        } else if creators_have_the_rest {
            Need::Any([self.nodes_of(&pool.creators, &[]), vec![own]].concat())
        } else {
            Need::Nothing
        }
    }

    /// With several candidates for a loan, it may come back if any of them can run.
    fn loans(&self, pool: &Pool, evidence_of: impl Fn(&Loan) -> Evidence) -> Edge {
        if !pool.loans.iter().all(is_accounted_for) {
            return Edge::FREE;
        }
        let threads = pool
            .loans
            .iter()
            .flat_map(Loan::candidates)
            .map(|id| self.thread(id));
        let queues = pool
            .loans
            .iter()
            .flat_map(|loan| &loan.queued_in)
            .map(|&label| self.resource(label));
        Edge {
            need: Need::Any(threads.chain(queues).collect()),
            evidence: pool.loans.iter().map(evidence_of).collect(),
            is_timed: pool.loans.iter().any(|loan| loan.reclaimable),
        }
    }

    fn future(&self, future: &Future) -> Edge {
        let recorded =
            || Edge::recorded(Need::All(self.nodes_of(&future.runners, &future.queued_in)));
        self.helpers(future.label, Basis::GuessedHelper)
            .unwrap_or_else(recorded)
    }

    fn helpers(&self, label: Label, basis: Basis) -> Option<Edge> {
        let helpers = self.snapshot.helpers(label)?;
        Some(
            Edge::recorded(Need::Any(
                self.nodes_of(&helpers.threads, &helpers.executors),
            ))
            .resting_on(basis),
        )
    }

    fn lock(&self, lock: &Lock) -> Edge {
        let basis = if lock.kind == LockKind::ClassInit {
            Basis::OneOfTheInitialisers
        } else {
            Basis::GuessedHelper
        };
        if let Some(edge) = self.helpers(lock.label, basis) {
            return edge;
        }
        let owners = lock
            .owner
            .or(lock.guessed_owner)
            .into_iter()
            .chain(lock.readers.iter().copied());
        let edge = Edge::recorded(Need::All(owners.map(|id| self.thread(id)).collect()));
        if lock.owner.is_none() && lock.guessed_owner.is_some() {
            edge.resting_on(Basis::GuessedOwner)
        } else {
            edge
        }
    }

    fn executor(&self, executor: &Executor) -> Edge {
        let edge = Edge::recorded(Need::Any(self.nodes_of(&executor.workers, &[])));
        if executor.is_at_limit() {
            edge
        } else if executor.grows_only_when_full {
            edge.resting_on(Basis::ExecutorMayGrow)
        } else {
            Edge::FREE
        }
    }
}

/// Whether there is anything at all to say of who could end the loan.
fn is_accounted_for(loan: &Loan) -> bool {
    let has = |claimant| loan.claims.iter().any(|claim| claim.by == claimant);
    match loan.custody {
        Custody::Held | Custody::Dedicated | Custody::Kept | Custody::Lost => true,
        Custody::Queued => !has(Claimant::Queue),
        Custody::Unknown => loan.candidates().next().is_some() && !has(Claimant::Unseen),
        Custody::Async => false,
    }
}
