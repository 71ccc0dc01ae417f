//! Turns objects and references into the plain graph. This is where a class's name becomes a shape.

use hashbrown::{HashMap, HashSet};

use super::actors::Actors;
use crate::heap::{ClassSet, Heap, Object, ObjectId, Reference};
use crate::hprof::RootKind;
use crate::jvm::Jvm;
use crate::knowledge::{CLASSES, is_collection, is_jdk, is_lambda, may_be_application};
use crate::ownership::{self, Anchor, Graph, Node, Root, Search, Shape};
use crate::pools::Member;
use crate::sources::heap::pools::Found;

pub struct Builder<'a, 'h> {
    pub heap: &'h Heap<'h>,
    pub actors: &'a Actors<'a>,
    pub graph: Graph,
    /// The objects that each pool is made of.
    pub pool_parts: HashSet<ObjectId>,
    /// The class and the slot of each [`Root::Static`].
    pub statics: Vec<(ObjectId, u32)>,
    ids: Vec<ObjectId>,
    nodes: HashMap<ObjectId, Node>,
    /// References that were found ahead of the round that lists all of their target's.
    foreseen: HashSet<(Node, Node)>,
    kinds: HashMap<Option<ObjectId>, (u32, Shape)>,
    known: KnownClasses,
    native_roots: HashMap<ObjectId, RootKind>,
    open_requests: HashSet<ObjectId>,
    /// Those that are queued in a pool. One that has been served is no callback any more.
    queued_requests: HashSet<ObjectId>,
}

struct KnownClasses {
    bookkeeping: ClassSet,
    loaders: ClassSet,
    threads: ClassSet,
    callbacks: ClassSet,
    work_queues: ClassSet,
    handed_out: ClassSet,
}

impl<'a, 'h> Builder<'a, 'h> {
    pub fn new(jvm: &Jvm<'h>, actors: &'a Actors<'a>, found: &Found) -> Self {
        let (heap, classes) = (jvm.heap, &jvm.heap.classes);
        let native_roots = heap
            .roots
            .iter()
            .filter(|root| matches!(root.kind, RootKind::Global | RootKind::Monitor));
        let parts = found.pools.iter().flat_map(|facts| &facts.pool.parts);
        let open_requests = CLASSES.open_requests.iter().flat_map(|mark| {
            let all = heap.instances(&[mark.class]).into_iter();
            all.filter(|request| request.id_of(mark.field).is_ok_and(|set| set.is_some()))
                .map(|request| request.id())
        });
        Self {
            heap,
            actors,
            graph: Graph {
                actors: actors.kinds.clone(),
                ..Graph::default()
            },
            pool_parts: parts
                .filter_map(|part| ObjectId::new(part.address.0))
                .collect(),
            statics: Vec::new(),
            ids: Vec::new(),
            nodes: HashMap::new(),
            foreseen: HashSet::new(),
            kinds: HashMap::new(),
            known: KnownClasses {
                handed_out: classes.matching(&CLASSES.handed_out),
                bookkeeping: &found.bookkeeping | &classes.matching(&CLASSES.bookkeeping),
                loaders: classes.matching(&CLASSES.loaders),
                threads: classes.matching(&CLASSES.threads),
                callbacks: &classes.matching(&CLASSES.callbacks)
                    - &classes.matching(&CLASSES.not_callbacks),
                work_queues: classes.matching(&CLASSES.work_queues),
            },
            native_roots: native_roots.map(|root| (root.object, root.kind)).collect(),
            open_requests: open_requests.collect(),
            queued_requests: found
                .pools
                .iter()
                .flat_map(|facts| &facts.requests)
                .copied()
                .collect(),
        }
    }

    pub fn id(&self, node: Node) -> ObjectId {
        self.ids[node.index()]
    }

    pub fn object(&self, node: Node) -> Object<'h> {
        self.heap
            .object(self.id(node))
            .expect("only an object of the heap gets a node")
    }

    pub fn node(&self, id: ObjectId) -> Option<Node> {
        self.nodes.get(&id).copied()
    }

    pub fn add_handles(&mut self, member: &Member) -> Vec<Node> {
        let heap = self.heap;
        let nodes: Vec<Node> = member
            .handles
            .iter()
            .filter_map(|&id| Some(self.add_object(heap.object(id)?)))
            .collect();
        nodes
            .iter()
            .for_each(|&node| self.graph.objects[node].shape = Shape::Handle);
        nodes
    }

    /// No claim leads through this object. A waiter reaches every member through the
    /// pool that it waits on.
    pub fn is_barrier(&self, object: Object<'_>) -> bool {
        self.pool_parts.contains(&object.id())
            || is_of(object, &self.known.bookkeeping)
            || is_of(object, &self.known.loaders)
            || self.actors.is_a_waiters_tool(object)
    }

    /// Notes a reference that was found ahead of the rounds. Returns the referrer's
    /// node if that is new.
    pub fn foresee(&mut self, reference: Reference, from: Object<'h>) -> Option<Node> {
        let before = self.graph.len();
        let edge = self.link(reference, Some(from))?;
        self.foreseen.insert(edge);
        (self.graph.len() > before).then_some(edge.0)
    }

    /// Notes a reference to a node. `from` is the referrer, unless that is a class. Returns the new
    /// edge, if any.
    pub fn link(&mut self, reference: Reference, from: Option<Object<'h>>) -> Option<(Node, Node)> {
        let to = self
            .node(reference.to)
            .filter(|&to| self.graph.objects[to].search != Search::Complete)?;
        let root = match from {
            None => {
                self.heap.classes.get(reference.from)?;
                self.statics.push((reference.from, reference.slot));
                Root::Static(self.statics.len() as u32 - 1)
            }
            Some(from) if !self.is_barrier(from) => {
                let edge = (self.add_object(from), to);
                let is_new = !self.foreseen.contains(&edge);
                return is_new
                    .then(|| self.graph.objects.add_edge(edge.0, to, reference.slot))
                    .map(|_| edge);
            }
            Some(from)
                if is_of(from, &self.known.loaders) || self.is_pooled_by_the_application(to) =>
            {
                Root::Other
            }
            Some(_) => {
                self.graph.objects[to].in_pool = true;
                return None;
            }
        };
        let known = &mut self.graph.objects[to].root;
        *known = Some(known.map_or(root, |known| known.min(root)));
        None
    }

    /// An object of the application's that is in a pool, idle for example, can have a
    /// loan from another.
    fn is_pooled_by_the_application(&self, node: Node) -> bool {
        !self.graph.is_handle(node) && may_be_application(self.object(node).class_name())
    }

    fn add_object(&mut self, object: Object<'h>) -> Node {
        if let Some(node) = self.node(object.id()) {
            return node;
        }
        let (kind, shape_of_class) = self.kind_of(object);
        let owner = self.actors.owner(object);
        let references = self.actors.references_to(object, owner);
        let native = self.native_roots.get(&object.id());
        let mut plain = ownership::Object {
            kind,
            shape: self.shape_of(object, shape_of_class),
            ..Default::default()
        };
        plain.is_handed_out = is_of(object, &self.known.handed_out);
        if owner.is_some() {
            (plain.shape, plain.search) = (Shape::Owned, Search::Complete);
        } else if matches!(native, Some(RootKind::Global)) || is_of(object, &self.known.threads) {
            plain.root = Some(Root::Other);
        } else if matches!(native, Some(RootKind::Monitor)) && references.is_empty() {
            // Some thread has locked it, and no thread is seen to have it.
            plain.search = Search::Impossible;
        }
        let node = self.graph.objects.add_node(plain);
        let anchors = references.iter().map(|at| Anchor {
            actor: at.actor,
            object: node,
            tie: at.tie,
            frame: at.frame,
        });
        self.graph.anchors.extend(anchors);
        self.ids.push(object.id());
        self.nodes.insert(object.id(), node);
        node
    }

    fn kind_of(&mut self, object: Object<'_>) -> (u32, Shape) {
        let (next, known, class) = (self.kinds.len() as u32, &self.known, object.class_name());
        *self
            .kinds
            .entry(object.class().map(|class| class.id))
            .or_insert_with(|| {
                let shape = if is_of(object, &known.callbacks) {
                    Shape::Callback
                } else if is_of(object, &known.work_queues) {
                    Shape::WorkQueue
                } else if is_collection(class) {
                    Shape::Collection
                } else if is_jdk(class) || is_lambda(class) {
                    Shape::Anonymous
                } else {
                    Shape::Named
                };
                (next, shape)
            })
    }

    fn shape_of(&self, object: Object<'_>, of_class: Shape) -> Shape {
        match of_class {
            _ if self.queued_requests.contains(&object.id()) => Shape::Callback,
            Shape::Callback if object.is_finished_task() || self.actors.is_running(object.id()) => {
                Shape::Anonymous
            }
            Shape::Named if self.belongs_to_an_open_request(object) => Shape::Callback,
            other => other,
        }
    }

    fn belongs_to_an_open_request(&self, object: Object<'_>) -> bool {
        !self.open_requests.is_empty()
            && object
                .references()
                .any(|(_, id)| self.open_requests.contains(&id))
    }
}

fn is_of(object: Object<'_>, classes: &ClassSet) -> bool {
    object
        .class()
        .is_some_and(|class| classes.contains(&class.id))
}
