//! The references known so far, and the rules for which of them can be part of a hold.

use hashbrown::{HashMap, HashSet};

use super::owners::{Grip, Owner, Owners};
use crate::capture::pools::Found;
use crate::heap::{ClassSet, Heap, Object, ObjectId, Reference};
use crate::hprof::RootKind;
use crate::jvm::Jvm;
use crate::pools::Member;
use crate::snapshot::{is_jdk_class, is_library_class};

/// The JDK's own records of an object, which say nothing of who uses it.
const JDK_BOOKKEEPING: [&str; 3] =
    ["com.sun.jmx.mbeanserver.MBeanSupport", "javax.management.StandardMBean", "jdk.internal.vm.Continuation"];

/// Something other than an owner that keeps an object alive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Keeper {
    Static {
        class: ObjectId,
        slot: u32,
    },
    /// A class loader, native code, a thread that has ended, another pool, or more referrers than can be listed.
    Application,
}

/// An object that may be on the way to a member.
pub struct Node<'h> {
    pub object: Object<'h>,
    pub grips: Vec<Grip>,
    /// The one thread that is running a method of it.
    pub occupant: Option<Owner>,
    pub keeper: Option<Keeper>,
    /// Each referrer, and its slot.
    pub parents: Vec<(ObjectId, u32)>,
    /// Every referrer is known, or none matters.
    pub complete: bool,
    /// Its referrers cannot be listed, or the JVM says that some thread has locked it.
    pub obscure: bool,
    pub is_handle: bool,
    /// A pool's own structure refers to it.
    pub in_pool: bool,
}

pub struct Graph<'a, 'h> {
    pub nodes: HashMap<ObjectId, Node<'h>>,
    pub handles: Vec<ObjectId>,
    /// The objects that each pool is made of.
    pub pool_parts: HashSet<ObjectId>,
    heap: &'h Heap<'h>,
    owners: &'a Owners<'a>,
    bookkeeping: ClassSet,
    loaders: ClassSet,
    native_roots: HashMap<ObjectId, RootKind>,
}

impl<'a, 'h> Graph<'a, 'h> {
    pub fn new(jvm: &Jvm<'h>, owners: &'a Owners<'a>, found: &Found, members: &[&Member]) -> Self {
        let heap = jvm.heap;
        let native_roots = heap.roots.iter().filter(|root| matches!(root.kind, RootKind::Global | RootKind::Monitor));
        let mut graph = Self {
            nodes: HashMap::new(),
            handles: members.iter().flat_map(|member| member.handles.iter().copied()).collect(),
            pool_parts: found
                .pools
                .iter()
                .flat_map(|facts| &facts.pool.parts)
                .filter_map(|part| ObjectId::new(part.address.0))
                .collect(),
            heap,
            owners,
            bookkeeping: &found.bookkeeping | &heap.classes.matching(&JDK_BOOKKEEPING),
            loaders: heap.classes.matching(&["java.lang.ClassLoader"]),
            native_roots: native_roots.map(|root| (root.object, root.kind)).collect(),
        };
        for handle in graph.handles.clone().into_iter().filter_map(|id| heap.object(id)) {
            graph.node(handle).is_handle = true;
        }
        graph
    }

    pub fn node(&mut self, object: Object<'h>) -> &mut Node<'h> {
        self.nodes.entry(object.id()).or_insert_with(|| {
            let native = self.native_roots.get(&object.id());
            let (grips, complete) = (self.owners.grips(object), self.owners.sole_owner(object).is_some());
            let is_ended_thread = || object.has("tid") && object.is_a("java.lang.Thread");
            let is_kept = !complete && (matches!(native, Some(RootKind::Global)) || is_ended_thread());
            Node {
                object,
                occupant: self.owners.occupant(object),
                keeper: is_kept.then_some(Keeper::Application),
                obscure: matches!(native, Some(RootKind::Monitor)) && grips.is_empty(),
                grips,
                parents: Vec::new(),
                complete,
                is_handle: false,
                in_pool: false,
            }
        })
    }

    /// No hold leads through this object. A waiter reaches every member through the pool that it waits on.
    pub fn is_barrier(&self, object: Object<'_>) -> bool {
        self.pool_parts.contains(&object.id())
            || object
                .class()
                .is_some_and(|class| self.bookkeeping.contains(&class.id) || self.loaders.contains(&class.id))
    }

    /// Notes a reference to a node. `from` is the referrer, unless that is a class.
    pub fn add(&mut self, reference: Reference, from: Option<Object<'h>>) {
        let barrier = from.filter(|&from| self.is_barrier(from));
        let from_loader = barrier.and_then(Object::class).is_some_and(|class| self.loaders.contains(&class.id));
        let Some(node) = self.nodes.get_mut(&reference.to).filter(|node| !node.complete) else { return };
        let keeper = match (from, barrier) {
            (None, _) if self.heap.classes.get(reference.from).is_none() => return,
            (None, _) => Keeper::Static { class: reference.from, slot: reference.slot },
            // An object of the application's that is in a pool, idle for example, can have a loan from another.
            (_, Some(_)) if from_loader || !node.is_handle && !is_library_class(node.object.class_name()) => {
                Keeper::Application
            }
            (_, Some(_)) => return node.in_pool = true,
            (Some(from), None) => {
                node.parents.push((reference.from, reference.slot));
                self.node(from);
                return;
            }
        };
        node.keeper = Some(node.keeper.map_or(keeper, |known| known.min(keeper)));
    }
}

impl Node<'_> {
    /// The thread whose own object this looks like: the only one inside it, or the only one that has it as a local.
    pub fn user(&self) -> Option<Owner> {
        let only = match self.grips[..] {
            [grip] if grip.depth.is_some() && !is_jdk_class(self.object.class_name()) => Some(grip.owner),
            _ => None,
        };
        self.occupant.or(only).filter(|_| !self.is_handle)
    }
}
