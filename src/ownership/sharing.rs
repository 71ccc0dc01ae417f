//! Which objects belong to the whole application, so that reaching them is not
//! holding what they have.
//!
//! A static leads to most of them. But statics also list things that are one thread's own: a server
//! keeps a set of its open requests. The two are told apart by who uses the object, and by how it
//! has its members.

use hashbrown::HashMap;

use super::graph::{Actor, Graph, Marks, Node, Root, Search, Shape, Tie};

pub struct Sharing {
    /// The objects that roots and services lead to without passing through anyone's own.
    pub(super) common: Marks,
    /// Where those ways start, statics first.
    pub(super) tops: Vec<Node>,
    /// Objects that may be one thread's own, or else a service that just one thread
    /// happens to be in.
    pub(super) ambiguous: Marks,
    /// For each object whose methods exactly one thread is running, that thread.
    pub(super) insiders: HashMap<Node, u32>,
}

/// The actors that come to an object. Two are as good as many.
#[derive(Clone, Copy, Default)]
pub(super) struct Users {
    all: Pair,
    waiting: Pair,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
enum Pair {
    #[default]
    None,
    One(u32),
    Two(u32, u32),
}

impl Pair {
    /// Returns whether that changed it.
    fn add(&mut self, actor: u32) -> bool {
        *self = match *self {
            Self::None => Self::One(actor),
            Self::One(first) if first != actor => Self::Two(first.min(actor), first.max(actor)),
            _ => return false,
        };
        true
    }
}

impl Users {
    pub(super) fn are_several(self) -> bool {
        matches!(self.all, Pair::Two(..))
    }

    fn include_several_waiters(self) -> bool {
        matches!(self.waiting, Pair::Two(..))
    }
}

/// How an object that a static or a service leads to is used.
enum Use {
    Common,
    Own,
    Ambiguous,
}

impl Sharing {
    pub fn of(graph: &Graph) -> Self {
        let insiders = insiders(graph);
        let below = |tops: &[Node], stop: &Marks| {
            let starts = tops.iter().copied().filter(|&top| !stop.has(top));
            graph.below(starts, |node| graph.lets_through(node) && !stop.has(node))
        };
        let nowhere = Marks::none(graph);
        let mut tops: Vec<Node> = graph
            .nodes()
            .filter(|&node| graph.objects[node].root.is_some())
            .collect();
        tops.sort_by_key(|&top| graph.objects[top].root == Some(Root::Other));

        // Each actor goes only as far as the objects that it has to itself. The users of an object
        // are then those that come to it directly, and not all that can reach it.
        let rooted = below(&tops, &nowhere);
        let reachers = users(graph, &insiders, |node| rooted.has(node));
        let direct = users(graph, &insiders, |node| {
            rooted.has(node) || reachers[node.index()].are_several()
        });
        let survey = Survey::new(graph, direct);

        tops.extend(
            graph
                .nodes()
                .filter(|&node| !rooted.has(node) && survey.is_service(node)),
        );
        let listed = below(&tops, &nowhere);
        let (mut own, mut ambiguous) = (nowhere.clone(), nowhere);
        for node in graph.nodes().filter(|&node| listed.has(node)) {
            match survey.use_of(node, &listed) {
                Use::Common => {}
                Use::Own => own.add(node),
                Use::Ambiguous => {
                    own.add(node);
                    ambiguous.add(node);
                }
            }
        }
        Self {
            common: below(&tops, &own),
            tops,
            ambiguous,
            insiders,
        }
    }

    /// No claim leads through it. A member itself is never so: each thread that has
    /// it is a candidate.
    pub(super) fn blocks(&self, graph: &Graph, node: Node) -> bool {
        self.common.has(node) && !graph.is_handle(node)
    }

    /// The objects whose referrers could still change a claim. What keeps a callback changes none,
    /// but is worth telling the user of.
    pub fn still_to_search(&self, graph: &Graph, above_callbacks: bool) -> Vec<Node> {
        let handles = graph.nodes().filter(|&node| graph.is_handle(node));
        let may_climb = |node| {
            !self.common.has(node) && (above_callbacks || graph.shape(node) != Shape::Callback)
        };
        let mut wanted = graph.above(handles, may_climb);
        // Whether an object that a thread has is its own depends on what else refers to it.
        for anchor in graph
            .anchors
            .iter()
            .filter(|anchor| anchor.tie == Tie::Inside)
        {
            if self.insiders.contains_key(&anchor.object) {
                wanted.add(anchor.object);
            }
        }
        graph
            .nodes()
            .filter(|&node| wanted.has(node) && graph.objects[node].search == Search::Pending)
            .collect()
    }
}

fn insiders(graph: &Graph) -> HashMap<Node, u32> {
    let mut inside: HashMap<Node, Pair> = HashMap::new();
    for anchor in graph
        .anchors
        .iter()
        .filter(|anchor| anchor.tie == Tie::Inside && !graph.is_handle(anchor.object))
    {
        inside.entry(anchor.object).or_default().add(anchor.actor);
    }
    let alone = |(node, threads)| {
        if let Pair::One(thread) = threads {
            Some((node, thread))
        } else {
            None
        }
    };
    inside.into_iter().filter_map(alone).collect()
}

/// Follows every actor that is not idle. Each is noted at the nodes that `stop` it,
/// but goes no further.
pub(super) fn users(
    graph: &Graph,
    insiders: &HashMap<Node, u32>,
    stop: impl Fn(Node) -> bool,
) -> Vec<Users> {
    let mut users = vec![Users::default(); graph.len()];
    let anchors = graph
        .anchors
        .iter()
        .filter(|anchor| graph.actors[anchor.actor as usize] != Actor::Idle);
    let mut pending: Vec<(Node, u32)> = anchors
        .map(|anchor| (anchor.object, anchor.actor))
        .collect();
    while let Some((node, actor)) = pending.pop() {
        if insiders.get(&node).is_some_and(|&insider| insider != actor) {
            continue;
        }
        let known = &mut users[node.index()];
        let is_waiting = graph.actors[actor as usize] == Actor::Waiting;
        let is_new = known.all.add(actor) | (is_waiting && known.waiting.add(actor));
        if is_new && !stop(node) && !graph.is_handle(node) {
            pending.extend(
                graph
                    .children(node)
                    .filter(|&child| graph.lets_through(child))
                    .map(|child| (child, actor)),
            );
        }
    }
    users
}

/// The signs by which an object is told to be a service, or one request's own.
struct Survey<'g> {
    graph: &'g Graph,
    users: Vec<Users>,
    /// Objects that lead to a member by fields alone, with no collection on the way.
    has_its_member: Marks,
    /// For each kind, the users of its first object that has any, and whether another object has
    /// other users.
    kinds: HashMap<u32, (Pair, bool)>,
}

impl<'g> Survey<'g> {
    fn new(graph: &'g Graph, users: Vec<Users>) -> Self {
        let handles = graph.nodes().filter(|&node| graph.is_handle(node));
        let has_its_member = graph.above(handles, |node| !graph.is_collection(node));
        let mut kinds = HashMap::new();
        for node in graph
            .nodes()
            .filter(|&node| graph.shape(node) == Shape::Named)
        {
            let used_by = users[node.index()].all;
            if used_by != Pair::None {
                let (first, differs) = kinds
                    .entry(graph.objects[node].kind)
                    .or_insert((used_by, false));
                *differs |= *first != used_by;
            }
        }
        Self {
            graph,
            users,
            has_its_member,
            kinds,
        }
    }

    /// Other threads use other objects of its class, as they do with requests and not
    /// with services.
    fn has_siblings(&self, node: Node) -> bool {
        self.kinds
            .get(&self.graph.objects[node].kind)
            .is_some_and(|kind| kind.1)
    }

    /// Several waiters come to one collection of members. They cannot be a thread and its helpers.
    fn is_service(&self, node: Node) -> bool {
        self.users[node.index()].include_several_waiters()
            && !self.has_its_member.has(node)
            && !self.has_siblings(node)
    }

    /// The application knows it only as an element of a collection, as it knows an open request.
    fn is_only_an_element(&self, node: Node, listed: &Marks) -> bool {
        let mut parents = self
            .graph
            .parents(node)
            .filter(|&parent| listed.has(parent));
        let object = self.graph.objects[node];
        object.root.is_none()
            && object.search == Search::Complete
            && parents.all(|at| self.graph.is_collection(at))
    }

    fn use_of(&self, node: Node, listed: &Marks) -> Use {
        let users = self.users[node.index()];
        if users.all == Pair::None || self.graph.is_collection(node) || self.graph.is_handle(node) {
            return Use::Common;
        }
        let has_its_member = self.has_its_member.has(node);
        if users.are_several() {
            let is_a_team =
                self.is_only_an_element(node, listed) && !users.include_several_waiters();
            return if has_its_member && (is_a_team || self.has_siblings(node)) {
                Use::Own
            } else {
                Use::Common
            };
        }
        if has_its_member || self.has_siblings(node) {
            Use::Own
        } else if self.is_only_an_element(node, listed) {
            Use::Ambiguous
        } else {
            Use::Common
        }
    }
}
