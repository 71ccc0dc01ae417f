//! Circular waits. The reduction says who is stuck; strongly connected components then separate the
//! core from the threads that are only queued behind it.

use std::collections::{BTreeMap, VecDeque};

use hashbrown::{HashMap, HashSet};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::unionfind::UnionFind;
use petgraph::visit::NodeFiltered;

use super::nesting::safe_size;
use crate::diagnosis::case::{Case, loans_where};
use crate::diagnosis::reduction::reachable;
use crate::diagnosis::wait_graph::{Belief, Node, Rules, WaitGraph};
use crate::diagnosis::{Finding, Link, Preemption, Proof, Verdict};
use crate::model::{Address, BRIEF_MS, Basis, Evidence, Grade, Label, Loan, ResourceKind, Thread};

/// Stuck nodes that are joined by waits, so that none waits for a stuck node outside.
#[derive(Default)]
struct StuckGroup {
    /// Those on a cycle.
    core: Vec<usize>,
    behind: Vec<usize>,
}

/// A cycle is reported once, under the rules that believe least.
pub fn find(case: &Case<'_>) -> Vec<Finding> {
    let mut reported = HashSet::new();
    let mut findings = Vec::new();
    for grade in [Grade::Proved, Grade::Likely, Grade::Suspected] {
        for preemption in [true, false] {
            let stuck = case.graph.stuck(Rules {
                believes: Belief::UpTo(grade),
                preemption,
            });
            for group in stuck_groups(&case.graph, &stuck) {
                if group.core.iter().all(|node| !reported.contains(node)) {
                    let kind = if preemption {
                        Verdict::Deadlock
                    } else {
                        Verdict::TimedDeadlock
                    };
                    findings.extend(if_it_lasts(case, explain(case, kind, &group, &stuck)));
                    reported.extend(group.core);
                }
            }
        }
    }
    findings
}

fn stuck_groups(graph: &WaitGraph<'_>, stuck: &[bool]) -> Vec<StuckGroup> {
    let stuck: Vec<usize> = (0..graph.nodes.len()).filter(|&node| stuck[node]).collect();
    let mut waits = DiGraph::<usize, ()>::with_capacity(stuck.len(), stuck.len());
    let mut joined = UnionFind::new(stuck.len());
    stuck.iter().for_each(|&node| _ = waits.add_node(node));
    for (from, &node) in stuck.iter().enumerate() {
        for to in graph.needs[node]
            .nodes()
            .iter()
            .filter_map(|needed| stuck.binary_search(needed).ok())
        {
            waits.add_edge(NodeIndex::new(from), NodeIndex::new(to), ());
            joined.union(from, to);
        }
    }
    let mut stuck_groups: BTreeMap<usize, StuckGroup> = BTreeMap::new();
    for component in kosaraju_scc(&waits) {
        let group = stuck_groups
            .entry(joined.find_mut(component[0].index()))
            .or_default();
        let part = if component.len() > 1 {
            &mut group.core
        } else {
            &mut group.behind
        };
        part.extend(component.iter().map(|&node| waits[node]));
    }
    let with_cycle = stuck_groups
        .into_values()
        .filter(|group| !group.core.is_empty());
    let sorted = with_cycle.map(|mut group| {
        group.core.sort_unstable();
        group.behind.sort_unstable();
        group
    });
    sorted.collect()
}

fn explain(case: &Case<'_>, kind: Verdict, group: &StuckGroup, stuck: &[bool]) -> Finding {
    let (snapshot, graph) = (case.snapshot, &case.graph);
    let ((core, resources), (victims, mut behind)) =
        (split(graph, &group.core), split(graph, &group.behind));
    behind.retain(|label| resources.binary_search(label).is_err());
    let pools: Vec<Label> = resources
        .iter()
        .copied()
        .filter(|label| label.is_pool())
        .collect();
    let loans = |test: fn(&Loan) -> bool| {
        pools
            .iter()
            .flat_map(move |&pool| loans_where(snapshot.pool(pool), test))
    };
    let is_timed = |id: &&Address| snapshot.thread(**id).wait.is_some_and(|wait| wait.timed);
    let proof = Proof {
        no_preemption: Preemption {
            timed_waits: core.iter().filter(is_timed).count() as u32,
            reclaimable_loans: loans(|loan| loan.reclaimable).count() as u32,
        },
        circular_wait: shortest_cycle(graph, &group.core),
        hold_and_wait: core.clone(),
        mutual_exclusion: resources,
        behind,
    };
    let mut evidence = evidence_below(graph, &group.core, stuck);
    if case.is_damaged() {
        evidence.add(Basis::PartialDump);
    }
    if case.was_taken_in_turn() {
        evidence.add(Basis::OneMoment);
    }
    Finding {
        loans: loans(|loan| loan.candidates().next().is_some()).collect(),
        safe_size: safe_size(case, &proof).filter(|_| evidence.grade() != Grade::Suspected),
        pools,
        culprits: core,
        victims,
        proof: Some(proof),
        ..Finding::new(kind, evidence)
    }
}

/// The evidence of the core, and of all that it needs to be stuck.
fn evidence_below(graph: &WaitGraph<'_>, core: &[usize], stuck: &[bool]) -> Evidence {
    let among_stuck = NodeFiltered::from_fn(&graph.edges, |node| stuck[node.index()]);
    reachable(&among_stuck, core)
        .into_iter()
        .map(|node| graph.evidence[node])
        .collect()
}

/// Short timed waits close circles all the time, and are meant to: `tryLock` with a back-off is how
/// a deadlock is avoided. A timed circle is a fault if it has lasted, or if its limits are so long
/// that it will.
fn if_it_lasts(case: &Case<'_>, mut circle: Finding) -> Option<Finding> {
    let snapshot = case.snapshot;
    let loans = || {
        circle
            .loans
            .iter()
            .map(|at| &snapshot.pool(at.pool).loans[at.index as usize])
    };
    let has_lasted =
        !circle.loans.is_empty() && loans().all(|loan| case.has_lasted(loan, BRIEF_MS));
    let will_last = circle
        .culprits
        .iter()
        .all(|&id| has_a_long_wait(case, snapshot.thread(id)));
    if has_lasted || will_last {
        return Some(circle);
    }
    if loans().any(|loan| loan.age.is_under(BRIEF_MS)) {
        return None;
    }
    circle.evidence.add(Basis::UnknownDuration);
    circle.safe_size = None;
    Some(circle)
}

fn has_a_long_wait(case: &Case<'_>, thread: &Thread) -> bool {
    let Some(wait) = thread.wait.filter(|_| !thread.waits_without_limit()) else {
        return true;
    };
    match wait.on.kind {
        ResourceKind::Pool => case.snapshot.pool(wait.on).wait_limit_ms() >= Some(BRIEF_MS as i64),
        // Nobody waits on purpose for a task that cannot start.
        ResourceKind::Future => !case.snapshot.futures[wait.on.index()].queued_in.is_empty(),
        ResourceKind::Lock | ResourceKind::Executor => false,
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

/// A shortest cycle through the core's first thread. Threads are the first nodes, and
/// every cycle has one.
fn shortest_cycle(graph: &WaitGraph<'_>, core: &[usize]) -> Vec<Link> {
    let start = core[0];
    let (mut came_from, mut pending) = (HashMap::new(), VecDeque::from([start]));
    while let Some(node) = pending
        .pop_front()
        .filter(|_| !came_from.contains_key(&start))
    {
        for &next in graph.needs[node]
            .nodes()
            .iter()
            .filter(|next| core.binary_search(next).is_ok())
        {
            pending.extend(came_from.try_insert(next, node).is_ok().then_some(next));
        }
    }
    let backward: Vec<usize> = std::iter::successors(came_from.get(&start), |&node| {
        came_from.get(node).filter(|_| *node != start)
    })
    .copied()
    .collect();
    let mut links: Vec<Link> = Vec::new();
    for &node in backward.iter().rev() {
        match (graph.nodes[node], links.last_mut()) {
            (Node::Thread(thread), _) => links.push(Link {
                thread,
                waits_for: Vec::new(),
            }),
            (Node::Resource(label), Some(link)) => link.waits_for.push(label),
            _ => {}
        }
    }
    links
}
