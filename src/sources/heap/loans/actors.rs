//! The threads and queued tasks of a heap, and the objects that they refer to directly.
//!
//! In the graph, a thread is the actor at its position among the threads. The
//! executors follow them.

use hashbrown::{HashMap, HashSet};
use rayon::prelude::*;

use crate::heap::{Object, ObjectId};
use crate::jvm::{Executors, Jvm};
use crate::knowledge::{CLASSES, FRAMES, is_collection, is_jdk, is_lambda, may_be_application};
use crate::model::{Activity, Label, ResourceKind, Stack, Thread};
use crate::ownership::{Actor, Tie};
use crate::sources::heap::pools::Found;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Local {
    object: ObjectId,
    thread: u32,
    frame: Option<u32>,
}

/// An anchor, before its object has a node.
pub struct DirectReference {
    pub actor: u32,
    pub tie: Tie,
    pub frame: Option<u32>,
}

pub struct Actors<'a> {
    pub threads: &'a [Thread],
    pub kinds: Vec<Actor>,
    stacks: &'a [Stack],
    /// Sorted by object.
    locals: Vec<Local>,
    /// The locals of the frames in which waiters are inside their pool.
    looked_at: HashSet<ObjectId>,
    thread_objects: HashMap<ObjectId, u32>,
    /// Each running task, with the thread that runs it if there is just one.
    running: HashMap<ObjectId, Option<u32>>,
    queued: &'a HashMap<ObjectId, Label>,
}

impl<'a> Actors<'a> {
    pub fn new<'h>(
        jvm: &'a Jvm<'h>,
        executors: &'a Executors<'h>,
        threads: &'a [Thread],
        found: &Found,
    ) -> Self {
        let task_frames = |stack: &Stack| {
            stack
                .iter()
                .map(|frame| frame.is_any(&FRAMES.runs_a_task))
                .collect()
        };
        let runs_task: Vec<Vec<bool>> = jvm.threads.stacks.iter().map(task_frames).collect();
        let (mut locals, mut running, mut looked_at) = (Vec::new(), HashMap::new(), HashSet::new());
        for (thread, index) in jvm.threads.all.iter().zip(0..) {
            // A waiter's frames inside the pool refer to members that it has only looked at.
            let first_outside = found
                .wait_depths
                .get(&thread.id())
                .map_or(0, |&depth| depth as u32 + 1);
            let runs_task = thread
                .stack
                .map_or(&[][..], |stack| &runs_task[stack as usize]);
            for local in &thread.locals {
                if local.depth.is_some_and(|depth| depth < first_outside) {
                    looked_at.insert(local.object);
                    continue;
                }
                locals.push(Local {
                    object: local.object,
                    thread: index,
                    frame: local.depth,
                });
                if local.depth.and_then(|depth| runs_task.get(depth as usize)) == Some(&true) {
                    let runner = running.entry(local.object).or_insert(Some(index));
                    *runner = runner.filter(|&first| first == index);
                }
            }
        }
        locals.shrink_to_fit();
        locals.par_sort_unstable();

        let kind_of = |thread: &Thread| {
            if thread.activity == Activity::Idle {
                Actor::Idle
            } else {
                Actor::Working
            }
        };
        let mut kinds: Vec<Actor> = threads.iter().map(kind_of).collect();
        let waiters = found.pools.iter().flat_map(|facts| &facts.waiters);
        waiters
            .filter_map(|waiter| jvm.threads.index(waiter.thread))
            .for_each(|at| kinds[at] = Actor::Waiting);
        kinds.resize(threads.len() + executors.all.len(), Actor::Executor);
        Self {
            threads,
            kinds,
            stacks: &jvm.threads.stacks,
            locals,
            looked_at,
            thread_objects: jvm
                .threads
                .all
                .iter()
                .map(|thread| thread.id())
                .zip(0..)
                .collect(),
            running,
            queued: executors.queued_tasks(),
        }
    }

    pub fn executor(&self, actor: u32) -> Label {
        Label::new(ResourceKind::Executor, actor as usize - self.threads.len())
    }

    pub fn is_thread_object(&self, id: ObjectId) -> bool {
        self.thread_objects.contains_key(&id)
    }

    pub fn is_running(&self, task: ObjectId) -> bool {
        self.running.contains_key(&task)
    }

    /// Something that a waiter goes through the pool's members with, such as an iterator.
    pub fn is_a_waiters_tool(&self, object: Object<'_>) -> bool {
        let is_a_cursor = || {
            object.is_array()
                || CLASSES
                    .iterators
                    .iter()
                    .any(|end| object.class_name().ends_with(end))
        };
        self.looked_at.contains(&object.id()) && is_a_cursor() && !self.is_local(object.id())
    }

    pub fn is_local(&self, id: ObjectId) -> bool {
        !self.locals_of(id).is_empty()
    }

    /// The one actor that an object belongs to, whoever else refers to it: having another thread's
    /// `Thread` or `Future` is not having its connection.
    pub fn owner(&self, object: Object<'_>) -> Option<u32> {
        let (id, class) = (object.id(), object.class_name());
        if let Some(&thread) = self
            .thread_objects
            .get(&id)
            .or_else(|| self.key_of_entry(object))
        {
            Some(thread)
        } else if let Some(&Some(runner)) = self.running.get(&id) {
            // A task of the application's own class may also be a service that others use.
            (!may_be_application(class) || is_lambda(class)).then_some(runner)
        } else {
            self.queued
                .get(&id)
                .map(|executor| (self.threads.len() + executor.index()) as u32)
        }
    }

    /// An entry of a `Map<Thread, …>` is a thread-local by another name.
    pub fn key_of_entry(&self, entry: Object<'_>) -> Option<&u32> {
        self.thread_objects
            .get(&is_collection(entry.class_name()).then(|| entry.entry_key())??)
    }

    /// Who refers to an object directly, given its [`Actors::owner`].
    pub fn references_to(&self, object: Object<'_>, owner: Option<u32>) -> Vec<DirectReference> {
        let mut by_threads: Vec<DirectReference> = self.threads_with_local(object).collect();
        let Some(owner) = owner else {
            return by_threads;
        };
        let own = by_threads
            .iter()
            .find(|local| local.actor == owner && !self.is_thread_object(object.id()));
        let frame = own.and_then(|local| local.frame);
        // A thread that has a queued task of the application's in a frame may yet run it itself.
        let may_run_it =
            self.kinds[owner as usize] == Actor::Executor && !is_jdk(object.class_name());
        by_threads.retain(|_| may_run_it);
        by_threads.push(DirectReference {
            actor: owner,
            tie: Tie::Owns,
            frame,
        });
        by_threads
    }

    /// The threads that have an object as a local, each with the outermost frame that does.
    pub fn threads_with_local(&self, object: Object<'_>) -> impl Iterator<Item = DirectReference> {
        let runner = self.running.get(&object.id()).copied().flatten();
        self.locals_of(object.id())
            .chunk_by(|a, b| a.thread == b.thread)
            .map(move |locals| {
                let outermost = locals[locals.len() - 1];
                let is_inside = runner == Some(outermost.thread)
                    || locals.iter().any(|at| self.is_receiver(object, at));
                let tie = if is_inside { Tie::Inside } else { Tie::Local };
                DirectReference {
                    actor: outermost.thread,
                    tie,
                    frame: outermost.frame,
                }
            })
    }

    /// Whether the local's frame is a method of the object.
    fn is_receiver(&self, object: Object<'_>, local: &Local) -> bool {
        let stack = self.threads[local.thread as usize]
            .stack
            .map(|stack| &self.stacks[stack as usize]);
        let frame = stack
            .zip(local.frame)
            .and_then(|(stack, depth)| stack.get(depth as usize));
        frame.is_some_and(|frame| !frame.is_jdk && object.is_a(&frame.class))
    }

    fn locals_of(&self, id: ObjectId) -> &[Local] {
        let from = &self.locals[self.locals.partition_point(|local| local.object < id)..];
        &from[..from.partition_point(|local| local.object == id)]
    }

    /// Where a forward search starts: each busy thread's locals, and the thread itself.
    pub fn starting_points(&self) -> impl Iterator<Item = (ObjectId, u32)> {
        let own = self
            .threads
            .iter()
            .zip(0..)
            .filter_map(|(thread, index)| Some((ObjectId::new(thread.id.0)?, index)));
        let locals = self
            .locals
            .iter()
            .filter(|local| !self.is_thread_object(local.object));
        let all = locals.map(|local| (local.object, local.thread)).chain(own);
        all.filter(|&(_, thread)| self.kinds[thread as usize] != Actor::Idle)
    }

    /// The locals of the application's frames in busy threads.
    pub fn locals_of_the_application(&self) -> HashSet<ObjectId> {
        let of_application =
            |stack: &Stack| stack.iter().map(|frame| frame.may_be_application).collect();
        let frames: Vec<Vec<bool>> = self.stacks.iter().map(of_application).collect();
        let is_wanted = |local: &&Local| {
            let place = self.threads[local.thread as usize].stack.zip(local.frame);
            place.is_some_and(|(stack, frame)| {
                frames[stack as usize].get(frame as usize) == Some(&true)
            })
        };
        self.locals
            .iter()
            .filter(is_wanted)
            .map(|local| local.object)
            .collect()
    }
}
