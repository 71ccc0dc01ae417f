//! Platform and virtual threads, with their states, stacks and frame locals.

use std::sync::OnceLock;

use hashbrown::HashMap;
use rayon::prelude::*;

use super::stacks;
use super::thread_states::{platform_state, virtual_state};
use crate::heap::{Heap, Object, ObjectId};
use crate::hprof::{FormatError, MAX_THREADS, Root, RootKind, ThreadSerial, TraceSerial};
use crate::model::{Frame, Stack, State};

const MAX_DEPTH: usize = 1_000_000;

#[derive(Debug, thiserror::Error)]
pub enum ThreadLimit {
    #[error("{}", FormatError::Threads(*.0))]
    Threads(usize),
    #[error("has a stack of {0} frames, and the limit is {MAX_DEPTH}")]
    Depth(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Local {
    /// The frame's position in the stack; `None` for a native reference outside any frame.
    pub depth: Option<u32>,
    pub object: ObjectId,
}

pub struct JavaThread<'h> {
    pub object: Object<'h>,
    pub name: String,
    pub state: State,
    pub is_virtual: bool,
    /// A virtual thread that keeps its carrier while it waits.
    pub pinned: bool,
    /// What it is parked for. Signalled threads still have one, so only a queue can confirm it.
    pub blocker: Option<ObjectId>,
    /// `None` where the dump omits the stack, and with it the locals.
    pub stack: Option<u32>,
    /// Innermost first.
    pub locals: Vec<Local>,
}

/// The live threads, in order of address.
pub struct Threads<'h> {
    pub all: Vec<JavaThread<'h>>,
    pub stacks: Vec<Stack>,
    pub has_frame_roots: bool,
    by_local: OnceLock<Vec<(ObjectId, u32)>>,
}

impl<'h> Threads<'h> {
    pub fn read(heap: &'h Heap<'h>) -> Result<Self, ThreadLimit> {
        let (rooted, mut locals) = roots(heap)?;
        // `jhsdb` writes no locals, and its trace serials would pick the wrong stacks.
        let has_frame_roots = locals.values().flatten().any(|local| local.depth.is_some());
        let traces: Vec<TraceSerial> = rooted
            .iter()
            .map(|root| root.2)
            .filter(|_| has_frame_roots)
            .collect();
        let (stacks, stack_of) = stacks::decode(&heap.outline, &traces);

        let owned: Vec<_> = rooted
            .iter()
            .map(|root| (root.0, locals.remove(&root.1).unwrap_or_default()))
            .collect();
        let mut all: Vec<JavaThread<'h>> = owned
            .into_par_iter()
            .enumerate()
            .filter_map(|(number, (id, mut locals))| {
                locals.sort_unstable();
                locals.dedup();
                Some(JavaThread {
                    stack: stack_of.get(number).copied(),
                    locals,
                    ..JavaThread::new(heap.object(id)?)
                })
            })
            .collect();

        // JDK 21 gives virtual threads no roots, and a cut can take any thread's.
        let roots_complete = heap.outline.heap.ended && heap.losses.is_empty();
        let candidates = heap.instances(&[if roots_complete {
            "java.lang.VirtualThread"
        } else {
            "java.lang.Thread"
        }]);
        let unrooted = candidates.into_par_iter().filter(|thread| {
            rooted
                .binary_search_by_key(&thread.id(), |root| root.0)
                .is_err()
        });
        all.par_extend(
            unrooted
                .map(JavaThread::new)
                .filter(|thread| thread.state != State::Unknown),
        );
        if all.len() > MAX_THREADS {
            return Err(ThreadLimit::Threads(all.len()));
        }
        all.par_sort_unstable_by_key(JavaThread::id);

        let mut threads = Self {
            all,
            stacks,
            has_frame_roots,
            by_local: OnceLock::new(),
        };
        threads.give_mounted_threads_their_frames();
        Ok(threads)
    }

    pub fn index(&self, id: ObjectId) -> Option<usize> {
        self.all.binary_search_by_key(&id, JavaThread::id).ok()
    }

    pub fn get(&self, id: ObjectId) -> Option<&JavaThread<'h>> {
        self.index(id).map(|index| &self.all[index])
    }

    pub fn frames(&self, thread: &JavaThread<'_>) -> &[Frame] {
        thread
            .stack
            .map_or(&[], |stack| &self.stacks[stack as usize])
    }

    /// The threads that have `object` as a local.
    pub fn with_local(&self, object: ObjectId) -> impl Iterator<Item = &JavaThread<'h>> {
        let pairs = self.by_local.get_or_init(|| {
            let pairs = self.all.iter().zip(0..).flat_map(|(thread, index)| {
                thread.locals.iter().map(move |local| (local.object, index))
            });
            let mut pairs: Vec<_> = pairs.collect();
            pairs.sort_unstable();
            pairs.dedup();
            pairs
        });
        let from = pairs.partition_point(|pair| pair.0 < object);
        pairs[from..]
            .iter()
            .take_while(move |pair| pair.0 == object)
            .map(|pair| &self.all[pair.1 as usize])
    }

    /// The threads with a frame that fits one of the [`Frame::is`] patterns, and the
    /// depth of the outermost.
    pub fn inside(&self, patterns: &[&str]) -> Vec<(&JavaThread<'h>, usize)> {
        let depths: Vec<_> = self
            .stacks
            .iter()
            .map(|stack| stack.iter().rposition(|frame| frame.is_any(patterns)))
            .collect();
        self.all
            .iter()
            .filter_map(|thread| Some((thread, depths[thread.stack? as usize]?)))
            .collect()
    }

    /// The locals of the frames that fit one of the patterns.
    pub fn locals_in(&self, thread: &JavaThread<'h>, patterns: &[&str]) -> Vec<Object<'h>> {
        self.locals_where(thread, |frame| frame.is_any(patterns))
    }

    pub fn locals_where(
        &self,
        thread: &JavaThread<'h>,
        test: impl Fn(&Frame) -> bool,
    ) -> Vec<Object<'h>> {
        let frames = self.frames(thread);
        let fits = |local: &&Local| {
            local
                .depth
                .and_then(|depth| frames.get(depth as usize))
                .is_some_and(&test)
        };
        thread
            .locals
            .iter()
            .filter(fits)
            .filter_map(|local| thread.object.heap.object(local.object))
            .collect()
    }

    /// JDK 21 writes a mounted virtual thread's frames on top of its carrier's.
    fn give_mounted_threads_their_frames(&mut self) {
        for index in 0..self.all.len() {
            let thread = &self.all[index];
            let carrier = (thread.is_virtual && thread.stack.is_none())
                .then(|| thread.carrier())
                .flatten();
            let Some(carrier) = carrier.and_then(|id| self.index(id)) else {
                continue;
            };
            let frames = self.frames(&self.all[carrier]);
            let Some(split) = frames
                .iter()
                .rposition(|frame| frame.is("jdk.internal.vm.Continuation.run"))
            else {
                continue;
            };
            let halves: [Stack; 2] = [frames[..split].into(), frames[split..].into()];
            let (inner, outer): (Vec<Local>, Vec<Local>) = self.all[carrier]
                .locals
                .iter()
                .partition(|local| local.depth.is_some_and(|depth| (depth as usize) < split));
            let outer = outer.into_iter().map(|local| Local {
                depth: local.depth.map(|depth| depth - split as u32),
                ..local
            });
            (self.all[index].stack, self.all[index].locals) =
                (Some(self.stacks.len() as u32), inner);
            (self.all[carrier].stack, self.all[carrier].locals) =
                (Some(self.stacks.len() as u32 + 1), outer.collect());
            self.stacks.extend(halves);
        }
    }
}

type ThreadRoot = (ObjectId, ThreadSerial, TraceSerial);
type Locals = HashMap<ThreadSerial, Vec<Local>>;

fn roots(heap: &Heap<'_>) -> Result<(Vec<ThreadRoot>, Locals), ThreadLimit> {
    let count = heap
        .roots
        .iter()
        .filter(|root| matches!(root.kind, RootKind::Thread(..)))
        .count();
    if count > MAX_THREADS {
        return Err(ThreadLimit::Threads(count));
    }
    let (mut threads, mut locals) = (Vec::with_capacity(count), Locals::new());
    // A thread's locals mostly come together, so its list can get its exact size at once.
    for group in heap
        .roots
        .chunk_by(|a, b| thread_of_local(a) == thread_of_local(b))
    {
        if let Some(serial) = thread_of_local(&group[0]) {
            locals
                .entry(serial)
                .or_default()
                .extend(group.iter().map(as_local));
        }
    }
    for root in &heap.roots {
        if let RootKind::Thread(serial, trace) = root.kind {
            threads.push((root.object, serial, trace));
        }
    }
    threads.sort_by_key(|root| root.0);
    threads.dedup_by_key(|root| root.0);
    match threads
        .iter()
        .map(|root| heap.outline.trace(root.2).len())
        .max()
    {
        Some(depth) if depth > MAX_DEPTH => Err(ThreadLimit::Depth(depth)),
        _ => Ok((threads, locals)),
    }
}

fn thread_of_local(root: &Root) -> Option<ThreadSerial> {
    if let RootKind::Local(thread, _) = root.kind {
        Some(thread)
    } else {
        None
    }
}

fn as_local(root: &Root) -> Local {
    let depth = if let RootKind::Local(_, depth) = root.kind {
        depth
    } else {
        None
    };
    Local {
        depth,
        object: root.object,
    }
}

impl<'h> JavaThread<'h> {
    fn new(object: Object<'h>) -> Self {
        let is_virtual = object.is_a("java.lang.VirtualThread");
        let (state, pinned) = if is_virtual {
            virtual_state(object)
        } else {
            (platform_state(object), false)
        };
        let name = object
            .text("name")
            .filter(|name| !name.trim_matches('\0').is_empty());
        let unnamed = || {
            format!(
                "{}-{}",
                if is_virtual { "virtual" } else { "thread" },
                object.int("tid").unwrap_or(0)
            )
        };
        Self {
            object,
            name: name.unwrap_or_else(unnamed),
            state,
            is_virtual,
            pinned,
            blocker: object.id_of("parkBlocker").ok().flatten(),
            stack: None,
            locals: Vec::new(),
        }
    }

    pub fn id(&self) -> ObjectId {
        self.object.id()
    }

    pub fn is_waiting(&self) -> bool {
        matches!(self.state, State::Waiting | State::TimedWaiting)
    }

    pub fn carrier(&self) -> Option<ObjectId> {
        self.object.id_of("carrierThread").ok().flatten()
    }

    /// The entries of its thread-local map: each `ThreadLocal`, and its value.
    pub fn thread_locals(
        &self,
    ) -> impl Iterator<Item = (Option<ObjectId>, Option<ObjectId>)> + use<'h> {
        let heap = self.object.heap;
        let slots = self
            .object
            .get("threadLocals.table")
            .into_iter()
            .flat_map(Object::slots)
            .flatten();
        slots
            .filter_map(|id| heap.object(id))
            .filter_map(|entry| Some((entry.id_of("referent").ok()?, entry.id_of("value").ok()?)))
    }
}
