//! A breadth-first walk that remembers its ways, so that each claim can show its path.

use std::collections::VecDeque;

use hashbrown::HashMap;
use petgraph::visit::EdgeRef;

use super::graph::{Graph, Node};

/// A longer trail keeps this many steps at each end.
const STEPS_AT_AN_END: u32 = 32;

/// The way from an anchor or a root to a member.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trail {
    /// Each object, and but for the last the slot that leads on.
    pub steps: Vec<(Node, Option<u32>)>,
    /// How many objects are left out after the first half of the steps.
    pub left_out: u32,
}

/// What a way has passed through.
#[derive(Clone, Copy, Default)]
pub struct Passed {
    pub shared: bool,
    pub ambiguous: bool,
    pub shared_queue: bool,
}

#[derive(Clone, Copy)]
struct Visit {
    /// The node before, and its slot.
    from: Option<(Node, u32)>,
    depth: u32,
    /// The last node of the way's first steps.
    head_end: Node,
    passed: Passed,
}

#[derive(Default)]
pub struct Walk {
    visits: HashMap<Node, Visit>,
}

impl Walk {
    /// Adds `starts`, and what they lead to. `enter` says what passing a node adds, or refuses it.
    /// Returns the new nodes, nearest first.
    pub fn extend(
        &mut self,
        graph: &Graph,
        starts: impl IntoIterator<Item = Node>,
        mut enter: impl FnMut(Node, Option<Node>, Passed) -> Option<Passed>,
    ) -> Vec<Node> {
        let mut pending: VecDeque<(Node, Option<(Node, u32)>)> =
            starts.into_iter().map(|start| (start, None)).collect();
        let mut reached = Vec::new();
        while let Some((node, from)) = pending.pop_front() {
            if self.has(node) {
                continue;
            }
            let parent = from.map(|(parent, _)| parent);
            let before = parent.map(|parent| self.visits[&parent]);
            let Some(passed) = enter(
                node,
                parent,
                before.map(|visit| visit.passed).unwrap_or_default(),
            ) else {
                continue;
            };
            let depth = before.map_or(0, |visit| visit.depth + 1);
            let head_end = before
                .filter(|_| depth >= STEPS_AT_AN_END)
                .map_or(node, |visit| visit.head_end);
            self.visits.insert(
                node,
                Visit {
                    from,
                    depth,
                    head_end,
                    passed,
                },
            );
            reached.push(node);
            let edges = graph
                .objects
                .edges(node)
                .filter(|edge| !self.has(edge.target()));
            pending.extend(edges.map(|edge| (edge.target(), Some((node, *edge.weight())))));
        }
        reached
    }

    /// A walk that only needs to know where it may go. Its starts need no permission.
    pub fn through(
        graph: &Graph,
        starts: impl IntoIterator<Item = Node>,
        may_enter: impl Fn(Node) -> bool,
    ) -> Self {
        let mut walk = Self::default();
        walk.add(graph, starts, may_enter);
        walk
    }

    pub fn add(
        &mut self,
        graph: &Graph,
        starts: impl IntoIterator<Item = Node>,
        may_enter: impl Fn(Node) -> bool,
    ) {
        self.extend(graph, starts, |node, parent, passed| {
            (parent.is_none() || may_enter(node)).then_some(passed)
        });
    }

    pub fn has(&self, node: Node) -> bool {
        self.visits.contains_key(&node)
    }

    pub fn len(&self) -> usize {
        self.visits.len()
    }

    pub fn passed(&self, node: Node) -> Passed {
        self.visits[&node].passed
    }

    pub fn trail_to(&self, end: Node) -> Option<Trail> {
        let last = self.visits.get(&end)?;
        let back_from =
            |node| std::iter::successors(Some((node, None)), |&(node, _)| self.step_before(node));
        let left_out = (last.depth + 1).saturating_sub(2 * STEPS_AT_AN_END);
        let mut steps: Vec<_> = match left_out {
            0 => back_from(end).collect(),
            _ => back_from(end)
                .take(STEPS_AT_AN_END as usize)
                .chain(back_from(last.head_end))
                .collect(),
        };
        steps.reverse();
        Some(Trail { steps, left_out })
    }

    fn step_before(&self, node: Node) -> Option<(Node, Option<u32>)> {
        self.visits[&node]
            .from
            .map(|(parent, slot)| (parent, Some(slot)))
    }
}

impl Trail {
    pub fn start(&self) -> Node {
        self.steps[0].0
    }

    pub fn nodes(&self) -> impl DoubleEndedIterator<Item = Node> {
        self.steps.iter().map(|step| step.0)
    }
}
