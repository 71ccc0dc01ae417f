//! The objects that may lead to a member, and the actors and roots that refer to them.

use petgraph::Direction;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, EdgeFiltered, EdgeRef, IntoNeighbors, Reversed, VisitMap, Visitable};

pub type Node = NodeIndex;

#[derive(Default)]
pub struct Graph {
    /// An edge is a reference, and has the slot that it is in.
    pub objects: DiGraph<Object, u32>,
    pub actors: Vec<Actor>,
    pub anchors: Vec<Anchor>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Object {
    /// The same for all objects of one class.
    pub kind: u32,
    pub shape: Shape,
    pub search: Search,
    pub root: Option<Root>,
    /// A pool's own structure refers to it, which keeps it alive and says nothing of who has it.
    pub in_pool: bool,
    /// A library gives objects of its class to the application, which must close them.
    pub is_handed_out: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Shape {
    /// An object that the user knows by its class, and so a good place for a path to start.
    #[default]
    Named,
    /// A lambda, or a holder of the JDK's.
    Anonymous,
    /// An array, or a part of a list, a set or a map.
    Collection,
    /// A collection from which another thread is to take things.
    WorkQueue,
    /// Whoever has this has the member.
    Handle,
    /// Work that will go on later. Having a future is not having what its callbacks have.
    Callback,
    /// A thread, or a task. It belongs to one actor, whoever else refers to it.
    Owned,
}

/// Whether an object's referrers are known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Search {
    #[default]
    Pending,
    Complete,
    /// It has one that the dump does not name.
    Impossible,
}

/// What keeps an object alive for the whole application.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Root {
    /// A static field, by a number that the caller chooses.
    Static(u32),
    /// A class loader, native code, a thread that has ended, or another pool.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Actor {
    Working,
    /// A thread that waits for a pool.
    Waiting,
    /// A worker between tasks.
    Idle,
    /// All the tasks in one executor's queue.
    Executor,
}

/// An actor's direct reference to an object.
#[derive(Clone, Copy, Debug)]
pub struct Anchor {
    /// A position in [`Graph::actors`].
    pub actor: u32,
    pub object: Node,
    pub tie: Tie,
    /// The outermost frame that has it as a local.
    pub frame: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tie {
    Local,
    /// A local whose own method the thread is running.
    Inside,
    /// The object is [`Shape::Owned`] by this actor.
    Owns,
}

impl Graph {
    pub fn len(&self) -> usize {
        self.objects.node_count()
    }

    pub fn nodes(&self) -> impl Iterator<Item = Node> + use<> {
        self.objects.node_indices()
    }

    pub fn shape(&self, node: Node) -> Shape {
        self.objects[node].shape
    }

    pub fn is_handle(&self, node: Node) -> bool {
        self.shape(node) == Shape::Handle
    }

    pub fn is_collection(&self, node: Node) -> bool {
        matches!(self.shape(node), Shape::Collection | Shape::WorkQueue)
    }

    /// Whether having a reference to it is a way to what it refers to.
    pub fn lets_through(&self, node: Node) -> bool {
        !matches!(self.shape(node), Shape::Callback | Shape::Owned)
    }

    pub fn children(&self, node: Node) -> impl Iterator<Item = Node> {
        self.objects.neighbors(node)
    }

    pub fn parents(&self, node: Node) -> impl Iterator<Item = Node> {
        self.objects.neighbors_directed(node, Direction::Incoming)
    }

    /// Marks `starts`, and all that they lead to through the nodes that `may_enter`.
    pub fn below(
        &self,
        starts: impl Iterator<Item = Node>,
        may_enter: impl Fn(Node) -> bool,
    ) -> Marks {
        self.mark_reachable(
            &EdgeFiltered::from_fn(&self.objects, |edge| may_enter(edge.target())),
            starts,
        )
    }

    /// Marks `starts`, and all that lead to them through the nodes that `may_enter`.
    pub fn above(
        &self,
        starts: impl Iterator<Item = Node>,
        may_enter: impl Fn(Node) -> bool,
    ) -> Marks {
        self.mark_reachable(
            &EdgeFiltered::from_fn(Reversed(&self.objects), |edge| may_enter(edge.target())),
            starts,
        )
    }

    fn mark_reachable(
        &self,
        view: impl IntoNeighbors<NodeId = Node>,
        starts: impl Iterator<Item = Node>,
    ) -> Marks {
        let mut search = Dfs::from_parts(starts.collect(), self.objects.visit_map());
        while search.next(view).is_some() {}
        Marks(search.discovered)
    }
}

/// A set of nodes.
#[derive(Clone)]
pub struct Marks(<DiGraph<Object, u32> as Visitable>::Map);

impl Marks {
    pub fn none(graph: &Graph) -> Self {
        Self(graph.objects.visit_map())
    }

    pub fn has(&self, node: Node) -> bool {
        self.0.is_visited(&node)
    }

    pub fn add(&mut self, node: Node) {
        self.0.visit(node);
    }
}
