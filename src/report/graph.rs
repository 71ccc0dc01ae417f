//! The wait-for graph as it is drawn: like threads are one node, so that 400 of them stay legible.

use std::collections::BTreeMap;

use hashbrown::{HashMap, HashSet};

use super::wording::Words;
use super::wording::phrases::{count, family, short_name};
use crate::model::{Address, Label, ResourceKind};

const RESOURCES_SHOWN: usize = 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Resource,
    /// Threads that hold something in the graph.
    Holders,
    /// Threads that only wait, for the resource at this position.
    Queue(usize),
}

pub struct Node {
    pub shape: Shape,
    pub title: String,
    pub detail: String,
    pub on_cycle: bool,
}

pub struct Edge {
    pub from: usize,
    pub to: usize,
    /// From a resource to its holders, with the number of units. A wait has none.
    pub units: Option<usize>,
}

pub struct Graph {
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
    /// Resources with waiters that are not drawn.
    pub left_out: usize,
}

impl Graph {
    pub fn of(words: &Words<'_>) -> Self {
        let snapshot = words.snapshot;
        let proofs = || words.diagnosis.findings.iter().filter_map(|finding| finding.proof.as_ref());
        let cycle_resources: HashSet<Label> =
            proofs().flat_map(|proof| &proof.mutual_exclusion).map(|&label| drawn_as(words, label)).collect();
        let cycle_threads: HashSet<Address> = proofs().flat_map(|proof| &proof.hold_and_wait).copied().collect();

        let mut waiters: BTreeMap<Label, Vec<Address>> = BTreeMap::new();
        for label in snapshot.resources() {
            let in_finding =
                || words.diagnosis.findings.iter().any(|finding| finding.pools.binary_search(&label).is_ok());
            let waiting = snapshot.waiters(label);
            let matters = label.is_pool()
                || !words.owners(label).is_empty()
                || waiting.iter().any(|&id| !words.loans_of(id).is_empty());
            if !waiting.is_empty() && matters || label.is_pool() && in_finding() {
                waiters.entry(drawn_as(words, label)).or_default().extend(waiting);
            }
        }
        let mut labels: Vec<Label> = waiters.keys().copied().collect();
        labels.sort_by_key(|label| (!cycle_resources.contains(label), std::cmp::Reverse(waiters[label].len())));
        labels.truncate(words.limit(RESOURCES_SHOWN));
        labels.sort_unstable();

        let resource = |&label: &Label| Node {
            shape: Shape::Resource,
            title: resource_title(words, label),
            detail: words.title(label),
            on_cycle: cycle_resources.contains(&label),
        };
        let mut graph = Self {
            nodes: labels.iter().map(resource).collect(),
            edges: Vec::new(),
            left_out: waiters.len() - labels.len(),
        };
        let position = |label: Label| labels.binary_search(&drawn_as(words, label)).ok();
        let holds: Vec<(usize, Address)> = labels
            .iter()
            .enumerate()
            .flat_map(|(at, &label)| words.owners(label).into_iter().map(move |id| (at, id)))
            .collect();
        let holders: HashSet<Address> = holds.iter().map(|hold| hold.1).collect();

        // Threads are alike if they wait for the same thing or do the same, and either all hold something or none does.
        let mut groups: BTreeMap<(Option<usize>, String, bool), Vec<Address>> = BTreeMap::new();
        let mut threads: Vec<Address> =
            labels.iter().flat_map(|label| &waiters[label]).chain(&holders).copied().collect();
        threads.sort_unstable();
        threads.dedup();
        for thread in threads.into_iter().map(|id| snapshot.thread(id)) {
            let waits_for = thread.wait.and_then(|wait| position(wait.on));
            let doing = if waits_for.is_some() {
                String::new()
            } else {
                words.doing(thread).split(' ').next().unwrap_or_default().to_owned()
            };
            groups.entry((waits_for, doing, holders.contains(&thread.id))).or_default().push(thread.id);
        }
        let mut node_of = HashMap::new();
        for ((waits_for, doing, holds), members) in groups {
            let at = graph.nodes.len();
            let names = || members.iter().map(|&id| snapshot.thread(id).name.as_str());
            let first = names().next().unwrap_or_default();
            let common =
                if members.len() > 1 && names().all(|name| family(name) == family(first)) { family(first) } else { "" };
            graph.nodes.push(Node {
                shape: waits_for.filter(|_| !holds).map_or(Shape::Holders, Shape::Queue),
                title: if members.len() == 1 { short_name(first).to_owned() } else { count(members.len(), "thread") },
                detail: if doing.is_empty() { common.to_owned() } else { doing },
                on_cycle: members.iter().any(|id| cycle_threads.contains(id)),
            });
            graph.edges.extend(waits_for.map(|to| Edge { from: at, to, units: None }));
            node_of.extend(members.into_iter().map(|id| (id, at)));
        }
        let mut units: BTreeMap<(usize, usize), usize> = BTreeMap::new();
        holds.iter().for_each(|(resource, holder)| *units.entry((*resource, node_of[holder])).or_default() += 1);
        graph.edges.extend(units.into_iter().map(|((from, to), units)| Edge { from, to, units: Some(units) }));
        graph
    }
}

/// The futures whose tasks lie in one executor's queue are drawn as that executor.
fn drawn_as(words: &Words<'_>, label: Label) -> Label {
    let future = (label.kind == ResourceKind::Future).then(|| &words.snapshot.futures[label.index()]);
    future
        .filter(|future| future.runners.is_empty())
        .and_then(|future| future.queued_in.first().copied())
        .unwrap_or(label)
}

fn resource_title(words: &Words<'_>, label: Label) -> String {
    if label.is_pool() {
        format!("{label}  {}", super::wording::in_use(words.snapshot.pool(label)))
    } else {
        words.noun(label)
    }
}
