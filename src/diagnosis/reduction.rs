//! Graph reduction: let everything that could finish do so, and see what is left.
//!
//! A pool has many units, so a cycle alone proves nothing: one running holder can undo it.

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

/// For each node, the nodes that need it.
pub fn dependents(needs: &[Need]) -> Vec<Vec<usize>> {
    let mut dependents = vec![Vec::new(); needs.len()];
    for (node, need) in needs.iter().enumerate() {
        need.nodes().iter().for_each(|&needed| dependents[needed].push(node));
    }
    dependents
}

/// Which nodes can never finish. A node that `is_free` finishes whatever it needs. Linear in the size of the graph.
pub fn stuck(needs: &[Need], dependents: &[Vec<usize>], is_free: impl Fn(usize) -> bool) -> Vec<bool> {
    let outstanding = |(node, need): (usize, &Need)| match need {
        Need::Nothing => 0,
        _ if is_free(node) => 0,
        Need::Any(_) => 1,
        Need::All(nodes) => nodes.len(),
    };
    let mut missing: Vec<usize> = needs.iter().enumerate().map(outstanding).collect();
    let mut finished: Vec<usize> = (0..needs.len()).filter(|&node| missing[node] == 0).collect();
    while let Some(node) = finished.pop() {
        for &dependent in &dependents[node] {
            if missing[dependent] == 1 {
                finished.push(dependent);
            }
            missing[dependent] = missing[dependent].saturating_sub(1);
        }
    }
    missing.into_iter().map(|count| count > 0).collect()
}
