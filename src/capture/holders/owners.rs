//! The things that can own a member: threads, queued tasks, and requests or callbacks that are still open.

use hashbrown::{HashMap, HashSet};

use crate::capture::pools::Found;
use crate::heap::{ClassSet, Object, ObjectId};
use crate::jvm::{Executors, Jvm};
use crate::snapshot::{Activity, Label, Thread, is_jdk_class};

/// Frames whose locals are the task that their thread is running.
const TASK_FRAMES: [&str; 8] = [
    "java.util.TimerThread.mainLoop",
    "ThreadPoolExecutor.runWorker",
    "FutureTask.run",
    "Executors$RunnableAdapter.call",
    "java.lang.Thread.run",
    "java.lang.Thread.runWith",
    "java.lang.VirtualThread.run",
    "ForkJoinTask.doExec",
];

/// Work that will go on later, on some thread.
const OPEN_WORK: [&str; 12] = [
    "core.AsyncContextImpl",
    "core.AsyncListenerWrapper",
    "server.AsyncContextEvent",
    "async.DeferredResult",
    "CompletableFuture$Completion",
    "java.util.concurrent.ForkJoinTask",
    "java.util.TimerTask",
    "HashedWheelTimer$HashedWheelTimeout",
    "netty.channel.AbstractChannelHandlerContext",
    "netty.util.DefaultAttributeMap$DefaultAttribute",
    "reactor.IOSessionImpl",
    "reactor.core.publisher.LambdaMonoSubscriber",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Owner {
    /// By its position among the threads.
    Thread(u32),
    Task(Label, ObjectId),
    OpenWork(ObjectId),
}

/// An owner's direct reference to an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Grip {
    pub owner: Owner,
    /// For a local, its frame.
    pub depth: Option<u32>,
}

pub struct Owners<'a> {
    pub threads: &'a [Thread],
    /// Each local with its thread and frame, sorted by object.
    locals: Vec<(ObjectId, u32, Option<u32>)>,
    thread_objects: HashMap<ObjectId, u32>,
    /// Each running task, with the one thread that runs it.
    running: HashMap<ObjectId, Option<u32>>,
    queued: &'a HashMap<ObjectId, Label>,
    open_work: ClassSet,
    waiters: HashSet<u32>,
}

impl<'a> Owners<'a> {
    pub fn new<'h>(jvm: &Jvm<'h>, executors: &'a Executors<'h>, threads: &'a [Thread], found: &Found) -> Self {
        let runs_task: Vec<Vec<bool>> = jvm
            .threads
            .stacks
            .iter()
            .map(|stack| stack.iter().map(|frame| frame.is_any(&TASK_FRAMES)).collect())
            .collect();
        let (mut locals, mut running) = (Vec::new(), HashMap::new());
        for (thread, index) in jvm.threads.all.iter().zip(0..) {
            // A waiter's frames inside the pool refer to members that it has only looked at.
            let inside_pool = found.wait_depths.get(&thread.id());
            for local in thread
                .locals
                .iter()
                .filter(|local| local.depth.zip(inside_pool).is_none_or(|(depth, &pool)| depth as usize > pool))
            {
                locals.push((local.object, index, local.depth));
                if thread
                    .stack
                    .zip(local.depth)
                    .is_some_and(|(stack, depth)| runs_task[stack as usize].get(depth as usize) == Some(&true))
                {
                    running
                        .entry(local.object)
                        .and_modify(|runner: &mut Option<u32>| *runner = runner.filter(|&first| first == index))
                        .or_insert(Some(index));
                }
            }
        }
        rayon::slice::ParallelSliceMut::par_sort_unstable(&mut locals[..]);
        let waiters =
            found.pools.iter().flat_map(|facts| &facts.waiters).filter_map(|waiter| jvm.threads.index(waiter.thread));
        Self {
            threads,
            locals,
            thread_objects: jvm.threads.all.iter().map(|thread| thread.id()).zip(0..).collect(),
            running,
            queued: executors.queued_tasks(),
            open_work: jvm.heap.classes.matching(&OPEN_WORK),
            waiters: waiters.map(|index| index as u32).collect(),
        }
    }

    /// The one owner that an object belongs to, whoever else refers to it. No path leads through such an object:
    /// having another thread's `Thread` or `Future` is not having its connection.
    pub fn sole_owner(&self, object: Object<'_>) -> Option<Owner> {
        let id = object.id();
        let thread = self.thread_objects.get(&id).copied().or_else(|| *self.running.get(&id)?).map(Owner::Thread);
        let is_open_work = || {
            object.class().is_some_and(|class| self.open_work.contains(&class.id))
                && !object.is_a("CompletableFuture$Signaller")
        };
        thread
            .or_else(|| Some(Owner::Task(*self.queued.get(&id)?, id)))
            .or_else(|| is_open_work().then_some(Owner::OpenWork(id)))
    }

    /// Who refers to an object directly.
    pub fn grips(&self, object: Object<'_>) -> Vec<Grip> {
        let mut grips: Vec<Grip> = self.as_local(object.id()).collect();
        let Some(owner) = self.sole_owner(object) else { return grips };
        // Another thread that has the application's own task object in a frame may well be working on it.
        if object.is_a("java.lang.Thread") || is_jdk_class(object.class_name()) {
            grips.retain(|grip| grip.owner == owner && !self.thread_objects.contains_key(&object.id()));
        }
        if grips.iter().all(|grip| grip.owner != owner) {
            grips.push(Grip { owner, depth: None });
        }
        grips
    }

    /// The threads that have an object as a local, each with the outermost frame that does.
    pub fn as_local(&self, id: ObjectId) -> impl Iterator<Item = Grip> {
        let from = self.locals.partition_point(|local| local.0 < id);
        let length = self.locals[from..].partition_point(|local| local.0 == id);
        let by_thread = self.locals[from..from + length].chunk_by(|a, b| a.1 == b.1);
        by_thread.filter_map(<[_]>::last).map(|&(_, thread, depth)| Grip { owner: Owner::Thread(thread), depth })
    }

    /// Where a forward search starts: each busy thread's locals, and the thread itself.
    pub fn starting_points(&self) -> impl Iterator<Item = (ObjectId, u32)> {
        let own = self.threads.iter().zip(0..).filter_map(|(thread, index)| Some((ObjectId::new(thread.id.0)?, index)));
        let locals = self
            .locals
            .iter()
            .map(|local| (local.0, local.1))
            .filter(|local| !self.thread_objects.contains_key(&local.0));
        locals.chain(own).filter(|&(_, thread)| !self.is_idle(Owner::Thread(thread)))
    }

    pub fn is_thread_object(&self, id: ObjectId) -> bool {
        self.thread_objects.contains_key(&id)
    }

    pub fn is_idle(&self, owner: Owner) -> bool {
        matches!(owner, Owner::Thread(index) if self.threads[index as usize].activity == Activity::Idle)
    }

    pub fn waits_for_a_pool(&self, owner: Owner) -> bool {
        matches!(owner, Owner::Thread(index) if self.waiters.contains(&index))
    }
}
