//! Threads, pools, locks, futures and executors as one graph, so that a cycle through several kinds needs
//! no special case. Whatever is unknown counts as able to finish.

use hashbrown::HashMap;

use super::reduction::{self, Need};
use crate::snapshot::{Address, Custody, Executor, Label, Loan, Lock, Pool, ResourceKind, Snapshot};

/// What is believed in building the graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rules {
    /// Time-outs and reclaiming end waits.
    pub preemption: bool,
    /// Guessed owners and doubtful holders are taken as true.
    pub guesses: bool,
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

pub struct WaitGraph<'a> {
    pub rules: Rules,
    pub nodes: Vec<Node>,
    pub needs: Vec<Need>,
    pub stuck: Vec<bool>,
    snapshot: &'a Snapshot,
    long_ms: u64,
}

/// A loan younger than this is ordinary use, whatever its holder does.
pub const BRIEF_MS: u64 = 1000;

/// Whether a loan that nothing refers to is really gone. It may be between two frames, or in an object that
/// the compiler has dissolved into registers.
pub fn is_lost_for_good(pool: &Pool, loan: &Loan, long_ms: u64) -> bool {
    let is_settled = match loan.age_ms {
        Some(age) => age >= long_ms,
        None => pool.in_transit == 0 && loan.unreturned_ms.is_none_or(|time| time >= BRIEF_MS),
    };
    loan.custody == Custody::Lost && pool.unseen_holders == 0 && is_settled
}

impl<'a> WaitGraph<'a> {
    /// The nodes are the threads, the resources, each pool's loans, and each shared limit's loans.
    pub fn new(snapshot: &'a Snapshot, rules: Rules, long_ms: u64) -> Self {
        let threads = snapshot.threads.iter().map(|thread| Node::Thread(thread.id));
        let nodes = threads.chain(snapshot.resources().map(Node::Resource)).collect();
        let mut graph = Self { rules, nodes, needs: Vec::new(), stuck: Vec::new(), snapshot, long_ms };

        let first_group = graph.nodes.len() + snapshot.pools.len();
        let (mut group_numbers, mut groups) = (HashMap::new(), Vec::<Vec<usize>>::new());
        let mut group_of = |pool: &Pool| {
            let number = *group_numbers.entry(pool.shared_limit?.group).or_insert(groups.len());
            groups.resize(groups.len().max(number + 1), Vec::new());
            groups[number].push(graph.loans_of(pool.label));
            Some(first_group + number)
        };
        let waits = snapshot.threads.iter().map(|thread| match thread.wait {
            Some(wait) if !(wait.timed && rules.preemption) => Need::Any(vec![graph.resource(wait.on)]),
            _ => Need::Nothing,
        });
        let mut needs: Vec<Need> = waits.collect();
        needs.extend(snapshot.pools.iter().map(|pool| graph.pool(pool, group_of(pool))));
        needs.extend(snapshot.locks.iter().map(|lock| graph.lock(lock)));
        needs.extend(snapshot.futures.iter().map(|future| Need::All(graph.all_of(&future.runners, &future.queued_in))));
        needs.extend(snapshot.executors.iter().map(|executor| graph.executor(executor)));
        needs.extend(snapshot.pools.iter().map(|pool| graph.loans(pool)));
        needs.extend(groups.into_iter().map(Need::Any));

        graph.nodes.extend(snapshot.pools.iter().map(|pool| Node::Loans(pool.label)));
        graph.nodes.resize(needs.len(), Node::SharedLimit);
        graph.stuck = reduction::stuck(&needs);
        graph.needs = needs;
        graph
    }

    pub fn thread(&self, id: Address) -> usize {
        self.snapshot.thread_index(id).expect("a snapshot lists every thread that it names")
    }

    pub fn resource(&self, label: Label) -> usize {
        let Snapshot { threads, pools, locks, futures, .. } = self.snapshot;
        let lists_before = [threads.len(), pools.len(), locks.len(), futures.len()];
        lists_before[..=label.kind as usize].iter().sum::<usize>() + label.index()
    }

    /// The node that finishes when any of the pool's loans can end.
    pub fn loans_of(&self, pool: Label) -> usize {
        self.resource(Label::new(ResourceKind::Executor, self.snapshot.executors.len())) + pool.index()
    }

    fn all_of(&self, threads: &[Address], resources: &[Label]) -> Vec<usize> {
        threads.iter().map(|&id| self.thread(id)).chain(resources.iter().map(|&label| self.resource(label))).collect()
    }

    fn pool(&self, pool: &Pool, group: Option<usize>) -> Need {
        let own = self.loans_of(pool.label);
        let taken = u64::from(pool.borrowed) + u64::from(pool.changing);
        let creators_have_the_rest = pool.capacity.is_some_and(|capacity| taken >= capacity.into())
            && pool.creators.len() >= pool.changing as usize;
        if pool.closed || pool.idle > 0 {
            Need::Nothing
        } else if pool.at_capacity() {
            Need::Any(vec![own])
        } else if pool.is_dry() {
            Need::Any(vec![group.unwrap_or(own)])
        } else if creators_have_the_rest {
            Need::Any([self.all_of(&pool.creators, &[]), vec![own]].concat())
        } else {
            Need::Nothing
        }
    }

    /// With several candidates for a loan, it may come back if any of them can run.
    fn loans(&self, pool: &Pool) -> Need {
        let mut candidates = Vec::new();
        for loan in &pool.loans {
            let accounted_for = match loan.custody {
                Custody::Held => loan.doubt.is_none() || self.rules.guesses,
                Custody::Queued => !loan.queued_in.is_empty(),
                Custody::Lost => is_lost_for_good(pool, loan, self.long_ms),
                Custody::Dedicated => true,
                Custody::Kept => self.rules.guesses,
                Custody::Async | Custody::Unknown => false,
            };
            if !accounted_for || loan.reclaimable && self.rules.preemption {
                return Need::Nothing;
            }
            candidates.extend(self.all_of(&loan.holders, &loan.queued_in));
        }
        Need::Any(candidates)
    }

    fn lock(&self, lock: &Lock) -> Need {
        let owner = lock.owner.or(lock.guessed_owner.filter(|_| self.rules.guesses));
        Need::All(owner.iter().chain(&lock.readers).map(|&id| self.thread(id)).collect())
    }

    fn executor(&self, executor: &Executor) -> Need {
        if !(executor.is_at_limit() || executor.grows_only_when_full && self.rules.guesses) {
            return Need::Nothing;
        }
        Need::Any(self.all_of(&executor.workers, &[]))
    }
}
