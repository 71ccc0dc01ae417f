//! Circular waits. The reduction says who is stuck; strongly connected components then separate the core
//! from the threads that are only queued behind it.

use std::collections::{BTreeMap, VecDeque};

use hashbrown::{HashMap, HashSet};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::unionfind::UnionFind;

use crate::diagnosis::case::Case;
use crate::diagnosis::finding::{Preemption, SafeSize};
use crate::diagnosis::wait_graph::{Node, WaitGraph};
use crate::diagnosis::{Finding, Grade, Link, LoanRef, Proof, Verdict};
use crate::snapshot::{Address, Custody, Label};

/// Stuck nodes that are joined by waits, so that none waits for a stuck node outside.
#[derive(Default)]
struct Knot {
    /// Those on a cycle.
    core: Vec<usize>,
    behind: Vec<usize>,
}

/// A cycle is reported once, under the rules that believe least.
pub fn find(case: &Case<'_>) -> Vec<Finding> {
    let mut reported = HashSet::new();
    let mut findings = Vec::new();
    for graph in &case.graphs {
        for knot in knots(graph) {
            if knot.core.iter().all(|node| !reported.contains(node)) {
                findings.push(explain(case, graph, &knot));
                reported.extend(knot.core);
            }
        }
    }
    findings
}

fn knots(graph: &WaitGraph<'_>) -> Vec<Knot> {
    let stuck: Vec<usize> = (0..graph.nodes.len()).filter(|&node| graph.stuck[node]).collect();
    let mut waits = DiGraph::<usize, ()>::with_capacity(stuck.len(), stuck.len());
    let mut joined = UnionFind::new(stuck.len());
    stuck.iter().for_each(|&node| _ = waits.add_node(node));
    for (from, &node) in stuck.iter().enumerate() {
        for to in graph.needs[node].nodes().iter().filter_map(|needed| stuck.binary_search(needed).ok()) {
            waits.add_edge(NodeIndex::new(from), NodeIndex::new(to), ());
            joined.union(from, to);
        }
    }
    let mut knots: BTreeMap<usize, Knot> = BTreeMap::new();
    for component in kosaraju_scc(&waits) {
        let knot = knots.entry(joined.find_mut(component[0].index())).or_default();
        let part = if component.len() > 1 { &mut knot.core } else { &mut knot.behind };
        part.extend(component.iter().map(|&node| waits[node]));
    }
    let with_cycle = knots.into_values().filter(|knot| !knot.core.is_empty());
    let sorted = with_cycle.map(|mut knot| {
        knot.core.sort_unstable();
        knot.behind.sort_unstable();
        knot
    });
    sorted.collect()
}

fn explain(case: &Case<'_>, graph: &WaitGraph<'_>, knot: &Knot) -> Finding {
    let snapshot = case.snapshot;
    let ((core, resources), (victims, mut behind)) = (split(graph, &knot.core), split(graph, &knot.behind));
    behind.retain(|label| resources.binary_search(label).is_err());
    let pools: Vec<Label> = resources.iter().copied().filter(|label| label.is_pool()).collect();
    let all_loans = || {
        pools.iter().flat_map(|&pool| {
            snapshot.pool(pool).loans.iter().zip(0..).map(move |(loan, index)| (loan, LoanRef { pool, index }))
        })
    };
    let proof = Proof {
        no_preemption: Preemption {
            timed_waits: core.iter().filter(|&&id| snapshot.thread(id).wait.is_some_and(|wait| wait.timed)).count()
                as u32,
            reclaimable_loans: all_loans().filter(|(loan, _)| loan.reclaimable).count() as u32,
        },
        circular_wait: shortest_cycle(graph, &knot.core),
        hold_and_wait: core.clone(),
        mutual_exclusion: resources,
        behind,
    };
    let kind = if graph.rules.preemption { Verdict::Deadlock } else { Verdict::TimedDeadlock };
    let grade = if graph.rules.guesses || !case.can_prove() { Grade::Suspected } else { Grade::Proved };
    Finding {
        loans: all_loans().filter(|(loan, _)| !loan.holders.is_empty()).map(|(_, at)| at).collect(),
        safe_size: safe_size(case, &proof),
        pools,
        culprits: core,
        victims,
        proof: Some(proof),
        ..Finding::new(kind, grade)
    }
}

fn split(graph: &WaitGraph<'_>, nodes: &[usize]) -> (Vec<Address>, Vec<Label>) {
    let (mut threads, mut resources) = (Vec::new(), Vec::new());
    for &node in nodes {
        match graph.nodes[node] {
            Node::Thread(id) => threads.push(id),
            Node::Resource(label) | Node::Loans(label) => resources.push(label),
            Node::SharedLimit => {}
        }
    }
    resources.sort_unstable();
    resources.dedup();
    (threads, resources)
}

/// A shortest cycle through the core's first thread. Threads are the first nodes, and every cycle has one.
fn shortest_cycle(graph: &WaitGraph<'_>, core: &[usize]) -> Vec<Link> {
    let start = core[0];
    let (mut came_from, mut pending) = (HashMap::new(), VecDeque::from([start]));
    while let Some(node) = pending.pop_front().filter(|_| !came_from.contains_key(&start)) {
        for &next in graph.needs[node].nodes().iter().filter(|next| core.binary_search(next).is_ok()) {
            pending.extend(came_from.try_insert(next, node).is_ok().then_some(next));
        }
    }
    let backward: Vec<usize> =
        std::iter::successors(came_from.get(&start), |&node| came_from.get(node).filter(|_| *node != start))
            .copied()
            .collect();
    let mut links: Vec<Link> = Vec::new();
    for &node in backward.iter().rev() {
        match (graph.nodes[node], links.last_mut()) {
            (Node::Thread(thread), _) => links.push(Link { thread, waits_for: Vec::new() }),
            (Node::Resource(label), Some(link)) => link.waits_for.push(label),
            _ => {}
        }
    }
    links
}

fn safe_size(case: &Case<'_>, proof: &Proof) -> Option<SafeSize> {
    let [label] = proof.mutual_exclusion[..] else { return None };
    let pool = label.is_pool().then(|| case.snapshot.pool(label)).filter(|pool| pool.at_capacity())?;
    let mut held: HashMap<Address, u32> = HashMap::new();
    pool.loans.iter().flat_map(|loan| &loan.holders).for_each(|&holder| *held.entry(holder).or_default() += 1);
    let needed = held.values().max()? + 1;
    // An executor can bring all its workers here, not only those that have come so far.
    let mut threads = pool.waiters.len() as u32;
    for executor in
        case.snapshot.executors.iter().filter(|executor| executor.limit < 100_000 && !executor.carries_virtual_threads)
    {
        let waiting =
            executor.workers.iter().filter(|worker| pool.waiters.binary_search(worker).is_ok()).count() as u32;
        threads += if waiting > 0 { executor.limit.saturating_sub(waiting) } else { 0 };
    }
    let dedicated = pool.loans.iter().filter(|loan| loan.custody == Custody::Dedicated).count() as u64;
    Some(SafeSize { threads, needed, size: u64::from(threads) * u64::from(needed - 1) + 1 + dedicated })
}
