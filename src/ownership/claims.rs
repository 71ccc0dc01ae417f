//! Follows each actor and each root down to the members. Every way that is found gives a claim.

use std::cmp::Reverse;

use hashbrown::HashMap;

use super::graph::{Actor, Anchor, Graph, Marks, Node, Search, Shape};
use super::sharing::{Sharing, Users, users};
use super::walk::{Passed, Trail, Walk};
use crate::model::Basis;

/// A member with more claimants than this has no trails for the rest.
const MAX_TRAILS: usize = 8;
const WRAPPERS_LOOKED_AT: usize = 64;
/// For the walks of all actors together. Only thousands of threads that share a huge
/// structure come near it.
const MAX_VISITS: usize = 30_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Party {
    /// By its position among the graph's actors.
    Actor(u32),
    /// An actor whose way leads through an object in which another is working, as a
    /// supervisor's list does.
    Onlooker(u32),
    /// A work queue that several share.
    Queue,
    Callback,
    /// A root or a service.
    Structure,
    /// An object whose referrers are unknown.
    Unsearched,
    /// An object that nothing is seen to keep alive. It is garbage, or else held by
    /// something unseen.
    Orphan,
}

/// One party's way to a member.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reach {
    pub by: Party,
    pub basis: Basis,
    pub trail: Option<Trail>,
    /// For a way that starts at a local, its frame.
    pub frame: Option<u32>,
}

/// Everyone who reaches each member, given by its handles. Actors come first.
pub fn claims_on(graph: &Graph, sharing: &Sharing, members: &[Vec<Node>]) -> Vec<Vec<Reach>> {
    let (by_actors, is_complete) = follow_actors(graph, sharing);
    let others = Others::new(graph, sharing);
    let of_member = |handles: &Vec<Node>| {
        let mut reaches: Vec<Reach> = handles
            .iter()
            .filter_map(|at| by_actors.get(at))
            .flatten()
            .cloned()
            .collect();
        reaches.sort_by_key(|reach| reach.by);
        reaches.dedup_by_key(|reach| reach.by);
        others.add_to(&mut reaches, handles);
        reaches
            .extend((!is_complete).then(|| Reach::new(Party::Unsearched, Basis::Incomplete, None)));
        reaches
    };
    members.iter().map(of_member).collect()
}

impl Reach {
    fn new(by: Party, basis: Basis, trail: Option<Trail>) -> Self {
        Self {
            by,
            basis,
            trail,
            frame: None,
        }
    }
}

/// The reaches of each handle, and whether every actor was followed.
fn follow_actors(graph: &Graph, sharing: &Sharing) -> (HashMap<Node, Vec<Reach>>, bool) {
    let users = users(graph, &sharing.insiders, |node| sharing.blocks(graph, node));
    let mut anchors: Vec<Anchor> = graph.anchors.clone();
    anchors.retain(|anchor| !sharing.blocks(graph, anchor.object));
    anchors.sort_by_key(|anchor| (anchor.actor, Reverse(anchor.frame), anchor.object));

    let mut follower = Follower {
        graph,
        sharing,
        users,
        reaches: HashMap::new(),
    };
    let mut visits = 0;
    for of_one_actor in anchors.chunk_by(|a, b| a.actor == b.actor) {
        if visits > MAX_VISITS {
            return (follower.reaches, false);
        }
        visits += follower.follow(of_one_actor);
    }
    (follower.reaches, true)
}

struct Follower<'a> {
    graph: &'a Graph,
    sharing: &'a Sharing,
    users: Vec<Users>,
    reaches: HashMap<Node, Vec<Reach>>,
}

impl Follower<'_> {
    /// Returns how many objects it visited.
    fn follow(&mut self, anchors: &[Anchor]) -> usize {
        let (graph, actor) = (self.graph, anchors[0].actor);
        let frames: HashMap<Node, Option<u32>> = anchors
            .iter()
            .map(|anchor| (anchor.object, anchor.frame))
            .collect();
        // The shortest way often starts at a collection's insides. One from an object that the user
        // knows says more.
        let (named, other): (Vec<Node>, Vec<Node>) = anchors
            .iter()
            .map(|anchor| anchor.object)
            .partition(|&node| graph.shape(node) == Shape::Named);

        let (mut walk, mut turned_away, mut reached) = (Walk::default(), Vec::new(), Vec::new());
        let (named_alone, named_shared): (Vec<Node>, Vec<Node>) = named
            .into_iter()
            .partition(|node| !self.is_contested(*node));
        for starts in [named_alone, other, named_shared] {
            reached.extend(walk.extend(graph, starts, |node, parent, passed| {
                let passed = self.enter(node, parent, passed)?;
                if self
                    .sharing
                    .insiders
                    .get(&node)
                    .is_some_and(|&insider| insider != actor)
                {
                    turned_away.push(node);
                    return None;
                }
                Some(passed)
            }));
        }
        self.note(Party::Actor(actor), &walk, &reached, &frames);
        let beyond = walk.extend(graph, turned_away, |node, parent, passed| {
            self.enter(node, parent, passed)
        });
        self.note(Party::Onlooker(actor), &walk, &beyond, &frames);
        walk.len()
    }

    fn is_contested(&self, node: Node) -> bool {
        self.users[node.index()].are_several() || self.sharing.ambiguous.has(node)
    }

    fn enter(&self, node: Node, parent: Option<Node>, mut passed: Passed) -> Option<Passed> {
        let graph = self.graph;
        let is_a_start = parent.is_none();
        let is_passable = is_a_start || graph.lets_through(node);
        if self.sharing.blocks(graph, node) || !is_passable {
            return None;
        }
        let is_shared = !graph.is_handle(node) && self.users[node.index()].are_several();
        passed.shared |= is_shared;
        passed.shared_queue |= is_shared && graph.shape(node) == Shape::WorkQueue;
        passed.ambiguous |= self.sharing.ambiguous.has(node);
        Some(passed)
    }

    fn note(
        &mut self,
        party: Party,
        walk: &Walk,
        reached: &[Node],
        frames: &HashMap<Node, Option<u32>>,
    ) {
        for &handle in reached.iter().filter(|&&node| self.graph.is_handle(node)) {
            let passed = walk.passed(handle);
            let (by, basis) = match party {
                Party::Onlooker(_) => (party, Basis::Kept),
                Party::Actor(actor) if self.graph.actors[actor as usize] == Actor::Idle => {
                    (party, Basis::Kept)
                }
                _ if passed.shared_queue => (Party::Queue, Basis::HandedOn),
                _ if passed.ambiguous => (party, Basis::GuessedHolder),
                _ if passed.shared => (party, Basis::Shared),
                _ => (party, Basis::Private),
            };
            let known = self.reaches.entry(handle).or_default();
            let has_a_trail = known.len() < MAX_TRAILS && !matches!(by, Party::Onlooker(_));
            let trail = has_a_trail.then(|| walk.trail_to(handle)).flatten();
            let frame = trail.as_ref().and_then(|trail| frames[&trail.start()]);
            known.push(Reach {
                by,
                basis,
                trail,
                frame,
            });
        }
    }
}

/// The ways to the members from all that is no actor.
struct Others<'g> {
    graph: &'g Graph,
    /// From the roots and services: first through common objects, then through anyone's own.
    listed: Walk,
    /// From the roots and through callbacks too, to show what keeps a callback.
    keeping_callbacks: Walk,
    below_callbacks: Walk,
    below_unsearched: Marks,
    alive: Marks,
    below_orphans: Walk,
}

impl<'g> Others<'g> {
    fn new(graph: &'g Graph, sharing: &Sharing) -> Self {
        let is_open = |node| graph.lets_through(node) && !sharing.blocks(graph, node);
        let is_unsearched = |&node: &Node| graph.objects[node].search != Search::Complete;
        let tops = || sharing.tops.iter().copied();

        let mut listed = Walk::default();
        let (statics, rest): (Vec<Node>, Vec<Node>) = tops()
            .partition(|&top| matches!(graph.objects[top].root, Some(super::Root::Static(_))));
        for starts in [statics, rest] {
            listed.add(graph, starts, |node| graph.lets_through(node));
        }

        let kept_alive = graph
            .nodes()
            .filter(|node| is_unsearched(node) || graph.objects[*node].in_pool);
        let anchored = graph.anchors.iter().map(|anchor| anchor.object);
        let alive = graph.below(kept_alive.chain(anchored).chain(tops()), |_| true);

        let is_live_callback =
            |&node: &Node| graph.shape(node) == Shape::Callback && alive.has(node);
        let callbacks: Vec<Node> = graph.nodes().filter(is_live_callback).collect();
        let holders_of_callbacks = tops().filter(|_| !callbacks.is_empty());

        // A ring of dead objects has no top, so any of them may start a way.
        let (dead_tops, other_dead): (Vec<Node>, Vec<Node>) = graph
            .nodes()
            .filter(|&node| !alive.has(node))
            .partition(|&node| graph.parents(node).next().is_none());
        let mut below_orphans = Walk::through(graph, dead_tops, |_| true);
        below_orphans.add(graph, other_dead, |_| true);

        let unsearched = graph
            .nodes()
            .filter(is_unsearched)
            .filter(|&node| is_open(node));
        Self {
            graph,
            listed,
            keeping_callbacks: Walk::through(graph, holders_of_callbacks, |node| {
                graph.shape(node) != Shape::Owned
            }),
            below_callbacks: Walk::through(graph, callbacks, is_open),
            below_unsearched: graph.below(unsearched, is_open),
            alive,
            below_orphans,
        }
    }

    fn add_to(&self, reaches: &mut Vec<Reach>, handles: &[Node]) {
        let trail = |walk: &Walk| handles.iter().find_map(|&handle| walk.trail_to(handle));
        if let Some(from_callback) = trail(&self.below_callbacks) {
            let trail = trail(&self.keeping_callbacks).unwrap_or(from_callback);
            reaches.push(Reach::new(Party::Callback, Basis::Private, Some(trail)));
        }
        if let Some(trail) = trail(&self.listed) {
            let has_an_actor = reaches
                .iter()
                .any(|reach| matches!(reach.by, Party::Actor(_)));
            reaches.push(match self.is_a_job(&trail, has_an_actor) {
                true => Reach::new(Party::Queue, Basis::HandedOn, Some(trail)),
                false => Reach::new(Party::Structure, Basis::Kept, Some(trail)),
            });
        }
        if handles
            .iter()
            .any(|&handle| self.below_unsearched.has(handle))
        {
            reaches.push(Reach::new(Party::Unsearched, Basis::Incomplete, None));
        }
        if let Some(shortest) = trail(&self.below_orphans) {
            let trail = self.way_from_the_outermost(handles).unwrap_or(shortest);
            reaches.push(Reach::new(Party::Orphan, Basis::Incomplete, Some(trail)));
        }
    }

    /// A library wraps a member many times before it hands it out, and drops lists and nodes of its
    /// own on the way. So the way starts at an object that is known to be handed out, or else at
    /// the one with most of the others inside.
    fn way_from_the_outermost(&self, handles: &[Node]) -> Option<Trail> {
        let (graph, mut above, mut next) = (self.graph, handles.to_vec(), 0);
        while let Some(&node) = above.get(next) {
            let parents = graph
                .parents(node)
                .filter(|&parent| !self.alive.has(parent));
            for parent in parents.take(WRAPPERS_LOOKED_AT.saturating_sub(above.len())) {
                above.extend((!above.contains(&parent)).then_some(parent));
            }
            next += 1;
        }
        let named = above[handles.len()..]
            .iter()
            .filter(|&&node| graph.shape(node) == Shape::Named);
        let walks = named.map(|&top| {
            (
                top,
                Walk::through(graph, [top], |node| above.contains(&node)),
            )
        });
        let (_, walk) =
            walks.max_by_key(|(top, walk)| (graph.objects[*top].is_handed_out, walk.len()))?;
        handles.iter().find_map(|&handle| walk.trail_to(handle))
    }

    /// Whether a shared work queue has it. Bare members in a queue, which no thread has just put
    /// there, are a stock of connections and not a list of jobs.
    fn is_a_job(&self, trail: &Trail, has_an_actor: bool) -> bool {
        let graph = self.graph;
        let is_bare = trail
            .nodes()
            .rev()
            .nth(1)
            .is_some_and(|parent| graph.is_collection(parent));
        trail
            .nodes()
            .any(|node| graph.shape(node) == Shape::WorkQueue)
            && (has_an_actor || !is_bare)
    }
}
