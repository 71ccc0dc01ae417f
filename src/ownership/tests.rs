//! Small heaps, drawn by hand and at random.

use petgraph::graph::NodeIndex;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::table::TABLE;
use super::{
    Actor, Anchor, Graph, Node, Object, Party, Root, Search, Shape, Sharing, Tie, claims_on, settle,
};
use crate::model::{Address, Basis, Claimant, Custody, Grade, Label, Loan, ResourceKind};

const REQUEST: u32 = 1;
const SERVICE: u32 = 2;

#[derive(Default)]
struct Sketch(Graph);

impl Sketch {
    fn actor(&mut self, kind: Actor) -> u32 {
        self.0.actors.push(kind);
        self.0.actors.len() as u32 - 1
    }

    fn add(&mut self, shape: Shape, kind: u32, targets: &[Node]) -> Node {
        let node = self.0.objects.add_node(Object {
            kind,
            shape,
            search: Search::Complete,
            ..Object::default()
        });
        targets.iter().for_each(|&target| self.link(node, target));
        node
    }

    fn link(&mut self, from: Node, to: Node) {
        self.0.objects.add_edge(from, to, 0);
    }

    fn member(&mut self) -> Node {
        let member = self.add(Shape::Handle, 0, &[]);
        self.0.objects[member].in_pool = true;
        member
    }

    fn list(&mut self, elements: &[Node]) -> Node {
        self.add(Shape::Collection, 0, elements)
    }

    fn in_a_static(&mut self, node: Node) {
        self.0.objects[node].root = Some(Root::Static(0));
    }

    fn has(&mut self, actor: u32, object: Node, tie: Tie) {
        self.0.anchors.push(Anchor {
            actor,
            object,
            tie,
            frame: Some(0),
        });
    }

    /// A new thread that is running a method of the object.
    fn thread_in(&mut self, kind: Actor, object: Node) -> u32 {
        let thread = self.actor(kind);
        self.has(thread, object, Tie::Inside);
        thread
    }

    fn thread_with(&mut self, kind: Actor, object: Node) -> u32 {
        let thread = self.actor(kind);
        self.has(thread, object, Tie::Local);
        thread
    }

    fn claims(&self, member: Node) -> Vec<(Party, Basis)> {
        let reaches = claims_on(&self.0, &Sharing::of(&self.0), &[vec![member]]).remove(0);
        reaches
            .into_iter()
            .map(|reach| (reach.by, reach.basis))
            .collect()
    }
}

const KEPT: (Party, Basis) = (Party::Structure, Basis::Kept);

fn private(actor: u32) -> (Party, Basis) {
    (Party::Actor(actor), Basis::Private)
}

#[test]
fn a_listed_request_is_its_threads_own_however_many_there_are() {
    for requests in [1, 2, 50] {
        let mut heap = Sketch::default();
        let registry = heap.list(&[]);
        heap.in_a_static(registry);
        let holders: Vec<(Node, u32)> = (0..requests)
            .map(|_| {
                let member = heap.member();
                let request = heap.add(Shape::Named, REQUEST, &[member]);
                heap.link(registry, request);
                (member, heap.thread_in(Actor::Waiting, request))
            })
            .collect();
        for (member, thread) in holders {
            assert_eq!(heap.claims(member), [private(thread), KEPT]);
        }
    }
}

#[test]
fn a_services_map_is_nobodys_however_many_threads_are_in_it() {
    for (threads, has_a_static) in [(1, true), (2, true), (200, true), (2, false), (200, false)] {
        let mut heap = Sketch::default();
        let member = heap.member();
        let map = heap.list(&[member]);
        let service = heap.add(Shape::Named, SERVICE, &[map]);
        if has_a_static {
            heap.in_a_static(service);
        }
        (0..threads).for_each(|_| _ = heap.thread_in(Actor::Waiting, service));
        assert_eq!(heap.claims(member), [KEPT], "{threads} threads");
    }
}

#[test]
fn a_team_shares_its_batch_however_large_it_is() {
    for threads in [2, 3, 4, 40] {
        let mut heap = Sketch::default();
        let member = heap.member();
        let batch = heap.add(Shape::Named, REQUEST, &[member]);
        let team: Vec<_> = (0..threads)
            .map(|_| {
                (
                    Party::Actor(heap.thread_with(Actor::Working, batch)),
                    Basis::Shared,
                )
            })
            .collect();
        assert_eq!(heap.claims(member), team);
    }
}

#[test]
fn many_referrers_do_not_make_a_session_shared() {
    let mut heap = Sketch::default();
    let member = heap.member();
    let session = heap.add(Shape::Named, REQUEST, &[member]);
    let entities: Vec<Node> = (0..20_000)
        .map(|_| heap.add(Shape::Named, 9, &[session]))
        .collect();
    let loaded = heap.list(&entities);
    heap.link(session, loaded);
    let thread = heap.thread_with(Actor::Waiting, session);
    assert_eq!(heap.claims(member), [private(thread)]);
}

#[test]
fn a_supervisors_claim_is_weakened_and_not_deleted() {
    let mut heap = Sketch::default();
    let member = heap.member();
    let worker = heap.add(Shape::Named, REQUEST, &[member]);
    let (thread, workers) = (heap.thread_in(Actor::Waiting, worker), heap.list(&[worker]));
    let supervisor = heap.thread_with(Actor::Working, workers);
    assert_eq!(
        heap.claims(member),
        [private(thread), (Party::Onlooker(supervisor), Basis::Kept)]
    );
}

#[test]
fn one_thread_in_a_listed_object_with_a_collection_is_only_a_guess() {
    let mut heap = Sketch::default();
    let member = heap.member();
    let map = heap.list(&[member]);
    let object = heap.add(Shape::Named, SERVICE, &[map]);
    let registry = heap.list(&[object]);
    heap.in_a_static(registry);
    let thread = heap.thread_in(Actor::Working, object);
    assert_eq!(
        heap.claims(member),
        [(Party::Actor(thread), Basis::GuessedHolder), KEPT]
    );
}

#[test]
fn having_a_future_or_a_thread_is_not_having_its_member() {
    for (shape, expected) in [
        (Shape::Callback, (Party::Callback, Basis::Private)),
        (Shape::Owned, private(0)),
    ] {
        let mut heap = Sketch::default();
        let (member, executor) = (heap.member(), heap.actor(Actor::Executor));
        let work = heap.add(shape, 0, &[member]);
        if shape == Shape::Owned {
            heap.has(executor, work, Tie::Owns);
        }
        let future = heap.add(Shape::Anonymous, 0, &[work]);
        heap.thread_with(Actor::Working, future);
        assert_eq!(heap.claims(member), [expected]);
    }
}

#[test]
fn a_job_in_a_shared_queue_is_handed_on_and_bare_members_are_kept() {
    let mut heap = Sketch::default();
    let (in_a_job, bare) = (heap.member(), heap.member());
    let job = heap.add(Shape::Named, REQUEST, &[in_a_job]);
    let queue = heap.add(Shape::WorkQueue, 0, &[job, bare]);
    heap.in_a_static(queue);
    assert_eq!(
        (heap.claims(in_a_job), heap.claims(bare)),
        (vec![(Party::Queue, Basis::HandedOn)], vec![KEPT])
    );
}

#[test]
fn what_was_not_searched_and_what_nothing_keeps_are_claims_too() {
    let mut heap = Sketch::default();
    let (below_unsearched, below_ring, alone) = (heap.member(), heap.member(), heap.member());
    let unsearched = heap.add(Shape::Named, REQUEST, &[below_unsearched]);
    heap.0.objects[unsearched].search = Search::Pending;
    let unit = heap.add(Shape::Named, REQUEST, &[below_ring]);
    let entity = heap.add(Shape::Named, 9, &[unit]);
    heap.link(unit, entity);
    assert_eq!(
        heap.claims(below_unsearched),
        [(Party::Unsearched, Basis::Incomplete)]
    );
    assert_eq!(
        heap.claims(below_ring),
        [(Party::Orphan, Basis::Incomplete)]
    );
    assert_eq!(heap.claims(alone), []);
    assert_eq!(
        Sharing::of(&heap.0).still_to_search(&heap.0, false),
        [unsearched]
    );
}

#[test]
fn a_long_trail_keeps_both_its_ends() {
    let mut heap = Sketch::default();
    let member = heap.member();
    let head = (0..100_000).fold(member, |next, _| heap.list(&[next]));
    heap.in_a_static(head);
    let trail = claims_on(&heap.0, &Sharing::of(&heap.0), &[vec![member]])[0][0]
        .trail
        .clone()
        .unwrap();
    assert_eq!(
        (trail.start(), trail.nodes().next_back()),
        (head, Some(member))
    );
    assert_eq!(trail.steps.len() + trail.left_out as usize, 100_001);
}

#[test]
fn the_architecture_page_prints_the_table() {
    let page = include_str!("../../docs/architecture.md");
    let rows: Vec<String> = TABLE
        .iter()
        .map(|row| {
            let weakens = row
                .weakens_to
                .map_or("its own basis".into(), |basis| format!("`{basis:?}`"));
            format!(
                "| {} | {} | {weakens} |\n",
                row.claim,
                format!("{:?}", row.custody).to_lowercase()
            )
        })
        .collect();
    assert!(
        page.contains(&rows.concat()),
        "docs/architecture.md should have:\n{}",
        rows.concat()
    );
}

const SHAPES: [Shape; 5] = [
    Shape::Named,
    Shape::Named,
    Shape::Anonymous,
    Shape::Collection,
    Shape::Collection,
];
const ACTORS: [Actor; 3] = [Actor::Working, Actor::Waiting, Actor::Idle];
const OBJECTS: usize = 8;

/// The first node is the member.
fn any_heap() -> impl Strategy<Value = Sketch> {
    let objects = prop::collection::vec(
        (0..SHAPES.len(), 0..3u32, prop::bool::weighted(0.1)),
        OBJECTS - 1,
    );
    let references = prop::collection::vec((1..OBJECTS, 0..OBJECTS), 0..12);
    let threads = prop::collection::vec((0..ACTORS.len(), 0..OBJECTS, any::<bool>()), 0..4);
    (objects, references, threads).prop_map(|(objects, references, threads)| {
        let mut heap = Sketch::default();
        heap.member();
        for (shape, kind, is_static) in objects {
            let node = heap.add(SHAPES[shape], kind, &[]);
            heap.0.objects[node].root = is_static.then_some(Root::Static(0));
        }
        references
            .into_iter()
            .for_each(|(from, to)| heap.link(NodeIndex::new(from), NodeIndex::new(to)));
        for (kind, object, is_inside) in threads {
            let thread = heap.actor(ACTORS[kind]);
            heap.has(
                thread,
                NodeIndex::new(object),
                if is_inside { Tie::Inside } else { Tie::Local },
            );
        }
        heap
    })
}

impl std::fmt::Debug for Sketch {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            out,
            "{:?} {:?} {:?}",
            self.0.objects, self.0.actors, self.0.anchors
        )
    }
}

fn any_claim() -> impl Strategy<Value = crate::model::Claim> {
    let (thread, executor) = (Address(1), Label::new(ResourceKind::Executor, 0));
    prop::sample::select(vec![
        Claimant::Thread(thread).on(Basis::Private),
        Claimant::Thread(Address(2)).on(Basis::Shared),
        Claimant::Thread(Address(3)).on(Basis::GuessedHolder),
        Claimant::Task(executor).on(Basis::Private),
        Claimant::Queue.on(Basis::HandedOn),
        Claimant::Callback.on(Basis::Private),
        Claimant::IdleThread(thread).on(Basis::Kept),
        Claimant::Onlooker(thread).on(Basis::Kept),
        Claimant::Structure.on(Basis::Kept),
        Claimant::Unseen.on(Basis::Incomplete),
    ])
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    /// Only a member that nothing alive reaches is lost, and only one that a single thread reaches
    /// is that thread's for sure.
    #[test]
    fn no_way_to_a_member_goes_unreported(heap in any_heap()) {
        let (graph, member) = (&heap.0, NodeIndex::new(0));
        let reaches = |start: Node| petgraph::algo::has_path_connecting(&graph.objects, start, member, None);
        let has_a_root = graph.nodes().any(|node| graph.objects[node].root.is_some() && reaches(node));
        let threads: Vec<u32> = graph.anchors.iter().filter(|anchor| reaches(anchor.object)).map(|anchor| anchor.actor).collect();
        let mut claims = heap.claims(member);
        claims.retain(|claim| claim.0 != Party::Orphan);

        prop_assert_eq!(claims.is_empty(), !has_a_root && threads.is_empty());
        if claims.iter().all(|claim| claim.1 == Basis::Private) {
            prop_assert!(!has_a_root);
            prop_assert_eq!(claims, threads.into_iter().map(private).collect::<Vec<_>>());
        }
    }

    #[test]
    fn other_kinds_and_unrelated_things_change_no_claim(mut heap in any_heap(), other_threads in 0..5) {
        let member = NodeIndex::new(0);
        let before = heap.claims(member);
        heap.0.objects.node_weights_mut().for_each(|object| object.kind += 100);
        let unrelated = heap.member();
        let request = heap.add(Shape::Named, REQUEST, &[unrelated]);
        (0..other_threads).for_each(|_| _ = heap.thread_in(Actor::Waiting, request));
        prop_assert_eq!(heap.claims(member), before);
    }

    #[test]
    fn a_further_claim_never_makes_a_holder_surer(claims in prop::collection::vec(any_claim(), 0..4), further in any_claim()) {
        let settled = |claims: &[_]| {
            let mut loan = Loan { claims: [&[Claimant::Thread(Address(1)).on(Basis::Private)], claims].concat(), ..Loan::default() };
            settle(&mut loan);
            loan
        };
        let (before, after) = (settled(&claims), settled(&[&claims[..], &[further]].concat()));
        prop_assert!(after.evidence.grade() >= before.evidence.grade());
        prop_assert!(after.holders.contains(&Address(1)) && after.custody <= Custody::Queued);
        let is_only_actors = after.claims.iter().all(|claim| matches!(claim.by, Claimant::Thread(_) | Claimant::Task(_)));
        prop_assert!(after.evidence.grade() != Grade::Proved || is_only_actors);
    }
}
