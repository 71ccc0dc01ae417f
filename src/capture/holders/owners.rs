//! The things that can own a member: threads, queued tasks, and requests or callbacks that are still open.

use hashbrown::{HashMap, HashSet};
use rayon::prelude::*;

use crate::capture::pools::Found;
use crate::heap::{ClassSet, Object, ObjectId};
use crate::jvm::{Executors, Jvm};
use crate::snapshot::{Activity, Frame, Label, Thread, is_jdk_class, is_lambda_class, is_library_class};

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
    pub own_work_is_scheduled: bool,
    stacks: &'a [Vec<Frame>],
    /// Each local with its thread and frame, sorted by object.
    locals: Vec<(ObjectId, u32, Option<u32>)>,
    thread_objects: HashMap<ObjectId, u32>,
    /// Each running task, with the thread that runs it if there is just one.
    running: HashMap<ObjectId, Option<u32>>,
    queued: &'a HashMap<ObjectId, Label>,
    open_work: ClassSet,
    waiters: HashSet<u32>,
}

impl<'a> Owners<'a> {
    pub fn new<'h>(jvm: &'a Jvm<'h>, executors: &'a Executors<'h>, threads: &'a [Thread], found: &Found) -> Self {
        let (mut locals, mut running) = (Vec::new(), HashMap::new());
        let task_frames = |stack: &Vec<Frame>| stack.iter().map(|frame| frame.is_any(&TASK_FRAMES)).collect();
        let runs_task: Vec<Vec<bool>> = jvm.threads.stacks.iter().map(task_frames).collect();
        for (thread, index) in jvm.threads.all.iter().zip(0..) {
            // A waiter's frames inside the pool refer to members that it has only looked at.
            let first_outside = found.wait_depths.get(&thread.id()).map_or(0, |&depth| depth as u32 + 1);
            let runs_task = thread.stack.map_or(&[][..], |stack| &runs_task[stack as usize]);
            for local in thread.locals.iter().filter(|local| local.depth.is_none_or(|depth| depth >= first_outside)) {
                locals.push((local.object, index, local.depth));
                if local.depth.and_then(|depth| runs_task.get(depth as usize)) == Some(&true) {
                    let runner = running.entry(local.object).or_insert(Some(index));
                    *runner = runner.filter(|&first| first == index);
                }
            }
        }
        locals.par_sort_unstable();
        let waiters =
            found.pools.iter().flat_map(|facts| &facts.waiters).filter_map(|waiter| jvm.threads.index(waiter.thread));
        Self {
            threads,
            own_work_is_scheduled: executors.has_own_work_scheduled(),
            stacks: &jvm.threads.stacks,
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
        let (id, class) = (object.id(), object.class_name());
        let is_open_work = || {
            let is_over =
                object.int("status").is_ok_and(|status| status < 0) || object.is_a("CompletableFuture$Signaller");
            !is_over && !self.running.contains_key(&id)
        };
        if let Some(&thread) = self.thread_objects.get(&id).or_else(|| self.key_of_entry(object)) {
            Some(Owner::Thread(thread))
        } else if let Some(&Some(runner)) = self.running.get(&id) {
            // A task of the application's own class may also be a service that others use.
            (is_library_class(class) || is_lambda_class(class)).then_some(Owner::Thread(runner))
        } else if let Some(&executor) = self.queued.get(&id) {
            Some(Owner::Task(executor, id))
        } else {
            (self.open_work.contains(&object.class()?.id) && is_open_work()).then_some(Owner::OpenWork(id))
        }
    }

    /// An entry of a `Map<Thread, …>` is a thread-local by another name.
    pub fn key_of_entry(&self, entry: Object<'_>) -> Option<&u32> {
        let is_entry = entry.class_name().starts_with("java.util.") && entry.has("value|val");
        self.thread_objects.get(&is_entry.then(|| entry.id_of("key|referent").ok())???)
    }

    /// Who refers to an object directly.
    pub fn grips(&self, object: Object<'_>) -> Vec<Grip> {
        let mut grips = self.as_local(object.id());
        let Some(owner) = self.sole_owner(object) else { return grips.collect() };
        let own = grips.find(|grip| grip.owner == owner && !self.is_thread_object(object.id()));
        // A thread that has a queued task of the application's in a frame may yet run it itself.
        let others = self
            .as_local(object.id())
            .filter(|_| !matches!(owner, Owner::Thread(_)) && !is_jdk_class(object.class_name()));
        others.chain([own.unwrap_or(Grip { owner, depth: None })]).collect()
    }

    /// The threads that have an object as a local, each with the outermost frame that does.
    pub fn as_local(&self, id: ObjectId) -> impl Iterator<Item = Grip> {
        let by_thread = self.locals_of(id).chunk_by(|a, b| a.1 == b.1);
        by_thread.filter_map(<[_]>::last).map(|&(_, thread, depth)| Grip { owner: Owner::Thread(thread), depth })
    }

    /// The one thread that is running a method of this object, if there is just one.
    pub fn occupant(&self, object: Object<'_>) -> Option<Owner> {
        let is_inside = |&&(_, thread, depth): &&(ObjectId, u32, Option<u32>)| {
            let stack = self.threads[thread as usize].stack.map(|stack| &self.stacks[stack as usize]);
            let frame = stack.zip(depth).and_then(|(stack, depth)| stack.get(depth as usize));
            frame.is_some_and(|frame| !is_jdk_class(&frame.class) && object.is_a(&frame.class))
        };
        let mut inside = self.locals_of(object.id()).iter().filter(is_inside).map(|local| local.1);
        let first = inside.next()?;
        inside.all(|other| other == first).then_some(Owner::Thread(first))
    }

    fn locals_of(&self, id: ObjectId) -> &[(ObjectId, u32, Option<u32>)] {
        let from = &self.locals[self.locals.partition_point(|local| local.0 < id)..];
        &from[..from.partition_point(|local| local.0 == id)]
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
