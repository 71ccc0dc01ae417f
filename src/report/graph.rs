//! The wait-for graph as it is drawn: like threads are one node, so that 400 of them stay legible.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use hashbrown::HashMap;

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

/// The grade of the circle that each resource and each thread is on.
#[derive(Default)]
struct Circles {
    resources: HashMap<Label, Grade>,
    threads: HashMap<Address, Grade>,
}

/// One unit of a resource in a thread's hands.
struct Hold {
    /// The resource's position among the nodes.
    resource: usize,
    thread: Address,
    is_guessed: bool,
}

/// Threads with the same of all this share a node.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Likeness {
    /// A position among the nodes.
    waits_for: Option<usize>,
    /// One word, for a thread that waits for nothing in the graph.
    doing: String,
    holds_something: bool,
}

impl Graph {
    pub fn of(words: &Words<'_>) -> Self {
        let circles = Circles::of(words);
        let waiters = waiters_by_resource(words);
        let mut labels: Vec<Label> = waiters.keys().copied().collect();
        labels.sort_by_key(|label| {
            (
                !circles.resources.contains_key(label),
                Reverse(waiters[label].len()),
            )
        });
        labels.truncate(words.drawn(RESOURCES_SHOWN));
        labels.sort_unstable();

        let mut graph = Self {
            nodes: Vec::new(),
            edges: Vec::new(),
            left_out: waiters.len() - labels.len(),
        };
        let mut all_holds = Vec::new();
        for (resource, &label) in labels.iter().enumerate() {
            graph.nodes.push(Node {
                entry: Entry::Resource(label),
                shape: Shape::Resource,
                title: resource_title(words, label),
                detail: words.title(label),
                circle: circles.resources.get(&label).copied(),
            });
            for (thread, is_guessed) in holds(words, label) {
                all_holds.push(Hold {
                    resource,
                    thread,
                    is_guessed,
                });
            }
        }

        let holders = all_holds.iter().map(|hold| hold.thread).collect();
        let waiting = labels
            .iter()
            .flat_map(|label| &waiters[label])
            .copied()
            .collect();
        let mut node_of = HashMap::new();
        for (likeness, threads) in group_threads(words, &labels, &holders, &waiting) {
            node_of.extend(threads.iter().map(|&id| (id, graph.nodes.len())));
            graph.add_threads(words, &circles, likeness, &threads);
        }
        graph.add_holds(&all_holds, &node_of);
        graph
    }

    fn add_threads(
        &mut self,
        words: &Words<'_>,
        circles: &Circles,
        likeness: Likeness,
        ids: &[Address],
    ) {
        let threads = || ids.iter().map(|&id| words.snapshot.thread(id));
        if let Some(to) = likeness.waits_for {
            let is_guessed = threads().all(|thread| thread.polls());
            self.edges.push(Edge {
                from: self.nodes.len(),
                to,
                units: None,
                is_guessed,
            });
        }
        let first = &words.snapshot.thread(ids[0]).name;
        let (title, common_name) = match ids.len() {
            1 => (short_name(first).to_owned(), ""),
            size if threads().all(|thread| family(&thread.name) == family(first)) => {
                (count(size, "thread"), family(first))
            }
            size => (count(size, "thread"), ""),
        };
        self.nodes.push(Node {
            entry: Entry::Thread(ids[0]),
            shape: match likeness.waits_for {
                Some(resource) if !likeness.holds_something => Shape::Queue(resource),
                _ => Shape::Holders,
            },
            title,
            detail: if likeness.doing.is_empty() {
                common_name.to_owned()
            } else {
                likeness.doing
            },
            circle: ids
                .iter()
                .filter_map(|id| circles.threads.get(id))
                .min()
                .copied(),
        });
    }

    fn add_holds(&mut self, holds: &[Hold], node_of: &HashMap<Address, usize>) {
        let mut by_ends: BTreeMap<(usize, usize), Vec<&Hold>> = BTreeMap::new();
        for hold in holds {
            by_ends
                .entry((hold.resource, node_of[&hold.thread]))
                .or_default()
                .push(hold);
        }
        for ((from, to), holds) in by_ends {
            let is_guessed = holds.iter().any(|hold| hold.is_guessed);
            self.edges.push(Edge {
                from,
                to,
                units: Some(holds.len()),
                is_guessed,
            });
        }
    }
}

impl Circles {
    fn of(words: &Words<'_>) -> Self {
        let mut circles = Self::default();
        // Backwards, so that the first finding has the last word.
        for finding in words.diagnosis.findings.iter().rev() {
            let Some(proof) = &finding.proof else {
                continue;
            };
            for &label in &proof.mutual_exclusion {
                circles
                    .resources
                    .insert(drawn_as(words, label), finding.grade());
            }
            for &id in &proof.hold_and_wait {
                circles.threads.insert(id, finding.grade());
            }
        }
        circles
    }
}

fn waiters_by_resource(words: &Words<'_>) -> BTreeMap<Label, Vec<Address>> {
    let mut waiters: BTreeMap<Label, Vec<Address>> = BTreeMap::new();
    for label in words.snapshot.resources() {
        if is_worth_drawing(words, label) {
            waiters
                .entry(drawn_as(words, label))
                .or_default()
                .extend(words.snapshot.waiters(label));
        }
    }
    waiters
}

fn is_worth_drawing(words: &Words<'_>, label: Label) -> bool {
    let waiters = words.snapshot.waiters(label);
    if label.is_pool() {
        let mut findings = words.diagnosis.findings.iter();
        return !waiters.is_empty() || findings.any(|it| it.pools.binary_search(&label).is_ok());
    }
    let holds_up_a_holder = waiters.iter().any(|&id| !words.loans_of(id).is_empty());
    !waiters.is_empty() && (holds_up_a_holder || !words.owners(label).is_empty())
}

/// `drawn` is sorted, and in the order of the nodes.
fn group_threads(
    words: &Words<'_>,
    drawn: &[Label],
    holders: &BTreeSet<Address>,
    waiters: &BTreeSet<Address>,
) -> BTreeMap<Likeness, Vec<Address>> {
    let position = |label| drawn.binary_search(&drawn_as(words, label)).ok();
    let mut groups: BTreeMap<Likeness, Vec<Address>> = BTreeMap::new();
    for &id in holders.union(waiters) {
        let thread = words.snapshot.thread(id);
        let waits_for = thread.wait.and_then(|wait| position(wait.on));
        let mut doing = String::new();
        if waits_for.is_none() {
            doing.extend(words.doing(thread).split(' ').next());
        }
        let likeness = Likeness {
            waits_for,
            doing,
            holds_something: holders.contains(&id),
        };
        groups.entry(likeness).or_default().push(id);
    }
    groups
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
