//! Graph reduction: let everything that could finish do so, and see what is left.
//!
//! A pool has many units, so a cycle alone proves nothing: one running holder can undo it.

use std::collections::HashSet;

use petgraph::Direction::Incoming;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, IntoNeighbors};

/// What a node waits for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Need {
    Nothing,
    /// One of these must finish, as with the holders of a pool. With none, the wait never ends.
    Any(Vec<usize>),
    /// All of these must, as with the readers of a lock.
    All(Vec<usize>),
}

impl Need {
    pub fn nodes(&self) -> &[usize] {
        match self {
            Self::Nothing => &[],
            Self::Any(nodes) | Self::All(nodes) => nodes,
        }
    }
}

/// The needs as a plain graph, with an edge from each node to each that it needs.
pub type Edges = DiGraph<(), (), usize>;

pub fn edges(needs: &[Need]) -> Edges {
    let mut edges = Edges::with_capacity(
        needs.len(),
        needs.iter().map(|need| need.nodes().len()).sum(),
    );
    for _ in needs {
        edges.add_node(());
    }
    for (node, need) in needs.iter().enumerate() {
        edges.extend_with_edges(need.nodes().iter().map(|&needed| (node, needed)));
    }
    edges
}

/// `starts`, and the nodes that a view of the edges leads to from them. It costs nothing for the
/// other nodes.
pub fn reachable(
    view: impl IntoNeighbors<NodeId = NodeIndex<usize>>,
    starts: &[usize],
) -> Vec<usize> {
    let starts = starts.iter().copied().map(NodeIndex::new).collect();
    let mut search = Dfs::from_parts(starts, HashSet::new());
    std::iter::from_fn(|| search.next(view))
        .map(NodeIndex::index)
        .collect()
}

/// Which nodes can never finish. A node that `is_free` finishes whatever it needs. Linear in the
/// size of the graph.
pub fn stuck(needs: &[Need], edges: &Edges, is_free: impl Fn(usize) -> bool) -> Vec<bool> {
    let outstanding = |(node, need): (usize, &Need)| match need {
        Need::Nothing => 0,
        _ if is_free(node) => 0,
        Need::Any(_) => 1,
        Need::All(nodes) => nodes.len(),
    };
    let mut missing: Vec<usize> = needs.iter().enumerate().map(outstanding).collect();
    let mut finished: Vec<usize> = (0..needs.len())
        .filter(|&node| missing[node] == 0)
        .collect();
    while let Some(node) = finished.pop() {
        for dependent in edges
            .neighbors_directed(NodeIndex::new(node), Incoming)
            .map(NodeIndex::index)
        {
            if missing[dependent] == 1 {
                finished.push(dependent);
            }
            missing[dependent] = missing[dependent].saturating_sub(1);
        }
    }
    missing.into_iter().map(|count| count > 0).collect()
}
