//! The wait-for graph as it is drawn: like threads are one node, so that 400 of them stay legible.

use std::collections::BTreeMap;

use hashbrown::{HashMap, HashSet};

use super::wording::Words;
use super::wording::phrases::{count, family, short_name};
use crate::model::{Address, Basis, Grade, Label, Loan, ResourceKind};

const RESOURCES_SHOWN: usize = 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Resource,
    /// Threads that hold something in the graph.
    Holders,
    /// Threads that only wait, for the resource at this position.
    Queue(usize),
}

/// What a node stands for. Of several threads, it is the first.
#[derive(Clone, Copy)]
pub enum Entry {
    Resource(Label),
    Thread(Address),
}

pub struct Node {
    pub entry: Entry,
    pub shape: Shape,
    pub title: String,
    pub detail: String,
    /// The grade of the finding whose circle it is on.
    pub circle: Option<Grade>,
}

pub struct Edge {
    pub from: usize,
    pub to: usize,
    /// From a resource to its holders, with the number of units. A wait has none.
    pub units: Option<usize>,
    pub is_guessed: bool,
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
        let (mut cycle_resources, mut cycle_threads) = (HashMap::new(), HashMap::new());
        for finding in words.diagnosis.findings.iter().rev() {
            let Some(proof) = &finding.proof else {
                continue;
            };
            cycle_resources.extend(
                proof
                    .mutual_exclusion
                    .iter()
                    .map(|&label| (drawn_as(words, label), finding.grade())),
            );
            cycle_threads.extend(proof.hold_and_wait.iter().map(|&id| (id, finding.grade())));
        }

        let mut waiters: BTreeMap<Label, Vec<Address>> = BTreeMap::new();
        for label in snapshot.resources() {
            let in_finding = || {
                words
                    .diagnosis
                    .findings
                    .iter()
                    .any(|finding| finding.pools.binary_search(&label).is_ok())
            };
            let waiting = snapshot.waiters(label);
            let matters = label.is_pool()
                || !words.owners(label).is_empty()
                || waiting.iter().any(|&id| !words.loans_of(id).is_empty());
            let is_waited_for = !waiting.is_empty() && matters;
            if is_waited_for || (label.is_pool() && in_finding()) {
                waiters
                    .entry(drawn_as(words, label))
                    .or_default()
                    .extend(waiting);
            }
        }
        let mut labels: Vec<Label> = waiters.keys().copied().collect();
        labels.sort_by_key(|label| {
            (
                !cycle_resources.contains_key(label),
                std::cmp::Reverse(waiters[label].len()),
            )
        });
        labels.truncate(words.drawn(RESOURCES_SHOWN));
        labels.sort_unstable();

        let resource = |&label: &Label| Node {
            entry: Entry::Resource(label),
            shape: Shape::Resource,
            title: resource_title(words, label),
            detail: words.title(label),
            circle: cycle_resources.get(&label).copied(),
        };
        let mut graph = Self {
            nodes: labels.iter().map(resource).collect(),
            edges: Vec::new(),
            left_out: waiters.len() - labels.len(),
        };
        let position = |label: Label| labels.binary_search(&drawn_as(words, label)).ok();
        let holds_of = |(at, &label)| {
            holds(words, label)
                .into_iter()
                .map(move |(id, is_guessed)| (at, id, is_guessed))
        };
        let holds: Vec<(usize, Address, bool)> =
            labels.iter().enumerate().flat_map(holds_of).collect();
        let holders: HashSet<Address> = holds.iter().map(|hold| hold.1).collect();

        // Threads are alike if they wait for the same thing or do the same, and either all hold
        // something or none does.
        let mut groups: BTreeMap<(Option<usize>, String, bool), Vec<Address>> = BTreeMap::new();
        let mut threads: Vec<Address> = labels
            .iter()
            .flat_map(|label| &waiters[label])
            .chain(&holders)
            .copied()
            .collect();
        threads.sort_unstable();
        threads.dedup();
        for thread in threads.into_iter().map(|id| snapshot.thread(id)) {
            let waits_for = thread.wait.and_then(|wait| position(wait.on));
            let doing = if waits_for.is_some() {
                String::new()
            } else {
                words
                    .doing(thread)
                    .split(' ')
                    .next()
                    .unwrap_or_default()
                    .to_owned()
            };
            groups
                .entry((waits_for, doing, holders.contains(&thread.id)))
                .or_default()
                .push(thread.id);
        }
        let mut node_of = HashMap::new();
        for ((waits_for, doing, holds), members) in groups {
            let at = graph.nodes.len();
            let names = || members.iter().map(|&id| snapshot.thread(id).name.as_str());
            let first = names().next().unwrap_or_default();
            let common = if members.len() > 1 && names().all(|name| family(name) == family(first)) {
                family(first)
            } else {
                ""
            };
            graph.nodes.push(Node {
                entry: Entry::Thread(members[0]),
                shape: waits_for
                    .filter(|_| !holds)
                    .map_or(Shape::Holders, Shape::Queue),
                title: if members.len() == 1 {
                    short_name(first).to_owned()
                } else {
                    count(members.len(), "thread")
                },
                detail: if doing.is_empty() {
                    common.to_owned()
                } else {
                    doing
                },
                circle: members
                    .iter()
                    .filter_map(|id| cycle_threads.get(id))
                    .min()
                    .copied(),
            });
            let is_guessed = members.iter().all(|&id| snapshot.thread(id).polls());
            graph.edges.extend(waits_for.map(|to| Edge {
                from: at,
                to,
                units: None,
                is_guessed,
            }));
            node_of.extend(members.into_iter().map(|id| (id, at)));
        }
        let mut edges: BTreeMap<(usize, usize), (usize, bool)> = BTreeMap::new();
        for (resource, holder, is_guessed) in holds {
            let edge = edges.entry((resource, node_of[&holder])).or_default();
            *edge = (edge.0 + 1, edge.1 || is_guessed);
        }
        let edge = |((from, to), (units, is_guessed))| Edge {
            from,
            to,
            units: Some(units),
            is_guessed,
        };
        graph.edges.extend(edges.into_iter().map(edge));
        graph
    }
}

/// Who has each unit of a resource, and whether that is a guess.
fn holds(words: &Words<'_>, label: Label) -> Vec<(Address, bool)> {
    if !label.is_pool() {
        return words
            .owners(label)
            .into_iter()
            .map(|id| (id, words.is_owner_guessed(label)))
            .collect();
    }
    let pool = words.snapshot.pool(label);
    let is_guessed = |loan: &Loan| loan.holders.is_empty() || loan.evidence.has(Basis::Inferred);
    let holders = pool.loans.iter().flat_map(|loan| {
        let mut candidates: Vec<Address> = loan.candidates().collect();
        candidates.dedup();
        candidates.into_iter().map(move |id| (id, is_guessed(loan)))
    });
    let mut holds: Vec<(Address, bool)> = holders.collect();
    holds.extend(pool.creators.iter().map(|&id| (id, false)));
    holds
}

/// The futures whose tasks lie in one executor's queue are drawn as that executor.
fn drawn_as(words: &Words<'_>, label: Label) -> Label {
    let future =
        (label.kind == ResourceKind::Future).then(|| &words.snapshot.futures[label.index()]);
    future
        .filter(|future| future.runners.is_empty())
        .and_then(|future| future.queued_in.first().copied())
        .unwrap_or(label)
}

fn resource_title(words: &Words<'_>, label: Label) -> String {
    if label.is_pool() {
        format!(
            "{label}  {}",
            super::wording::in_use(words.snapshot.pool(label))
        )
    } else {
        words.noun(label)
    }
}
