//! Linked lists, queues and chains of futures. The usual search would take a round for each link.
//!
//! A chain repeats a few classes. So all references from instances of those classes are read at
//! once, and the whole chain is climbed in memory. One round then confirms it.

use super::builder::Builder;
use super::forward::climb;
use crate::heap::ClassSet;
use crate::model::is_half_or_more;
use crate::ownership::Node;

/// More links than a hash map's bin has.
const LINKS_OF_A_CHAIN: usize = 10;
/// More than a balanced tree is deep. Rounds reach its root having seen a few of its
/// nodes, and not all.
const LINKS_OF_A_TREE: usize = 48;
const CLASSES_OF_A_CHAIN: usize = 3;
const NODES_LOOKED_AT: usize = 64;

/// Climbs the chains that nodes of the frontier are on. Returns whether that found anything.
pub fn climb_chains(
    builder: &mut Builder<'_, '_>,
    frontier: &[Node],
    most_references: usize,
) -> bool {
    let mut classes = ClassSet::new();
    for &node in frontier.iter().take(NODES_LOOKED_AT) {
        classes.extend(chain_classes(builder, node).unwrap_or_default());
    }
    if classes.is_empty() {
        return false;
    }
    let (heap, before) = (builder.heap, builder.graph.len());
    let references = heap
        .references_from(&classes, most_references)
        .unwrap_or_default();
    climb(builder, frontier.to_vec(), &references, |id| {
        heap.object(id)
    });
    builder.graph.len() > before
}

/// The classes on the way by which the search came to a node, if they repeat.
fn chain_classes(builder: &Builder<'_, '_>, node: Node) -> Option<ClassSet> {
    // A node is added after the one that it was found to refer to.
    let found_from = |&node: &Node| {
        builder
            .graph
            .children(node)
            .filter(|&child| child < node)
            .max()
    };
    let links = || std::iter::successors(Some(node), found_from);
    let way: Vec<Node> = links().take(LINKS_OF_A_CHAIN).collect();
    let is_a_tree = is_half_or_more(
        way.iter().filter(|&&link| branches(builder, link)).count(),
        way.len(),
    );
    let shortest = if is_a_tree {
        LINKS_OF_A_TREE
    } else {
        LINKS_OF_A_CHAIN
    };
    if links().take(shortest).count() < shortest {
        return None;
    }
    let classes: ClassSet = way
        .iter()
        .map(|&link| Some(builder.object(link).class()?.id))
        .collect::<Option<_>>()?;
    (classes.len() <= CLASSES_OF_A_CHAIN).then_some(classes)
}

/// More of its own kind refer to it than the two neighbours in a list.
fn branches(builder: &Builder<'_, '_>, node: Node) -> bool {
    const NEIGHBOURS_IN_A_LIST: usize = 2;
    let graph = &builder.graph;
    let parents = graph.parents(node).take(NODES_LOOKED_AT);
    parents
        .filter(|&parent| graph.objects[parent].kind == graph.objects[node].kind)
        .count()
        > NEIGHBOURS_IN_A_LIST
}
