//! The JDK's own classes as typed views. Every difference between JDKs lives here.

mod clock;
mod collections;
mod coroutines;
mod executors;
mod fork_join;
mod futures;
mod guava;
mod locks;
mod netty;
mod origins;
mod redaction;
mod sockets;
mod stacks;
mod thread_states;
mod threads;
mod throwables;
mod timers;
mod values;

use std::any::Any;
use std::sync::{Arc, Mutex, PoisonError};

use hashbrown::HashMap;

pub use clock::{Clock, Stamp};
pub use executors::{Executors, Scheduled};
pub use futures::Completers;
pub use locks::Queued;
pub use redaction::redaction;
pub use sockets::{socket_of_thread, socket_state, way_to_socket};
pub use threads::{JavaThread, ThreadLimit, Threads};

use crate::heap::{Heap, Object, ObjectId};
use crate::hprof::RootKind;
use crate::model::{Address, Part, Text};

type Answers = HashMap<String, Arc<dyn Any + Send + Sync>>;

/// A heap, with its threads found.
pub struct Jvm<'h> {
    pub heap: &'h Heap<'h>,
    pub threads: Threads<'h>,
    answers: Mutex<Answers>,
}

impl<'h> Jvm<'h> {
    pub fn new(heap: &'h Heap<'h>) -> Result<Self, ThreadLimit> {
        Ok(Self {
            heap,
            threads: Threads::read(heap)?,
            answers: Mutex::default(),
        })
    }

    /// Keeps the answer of a search over the heap, so that a thousand pools share one search.
    /// `question` names it.
    pub fn search_once<T: Any + Send + Sync>(
        &self,
        question: &str,
        search: impl FnOnce() -> T,
    ) -> Arc<T> {
        let answers = || self.answers.lock().unwrap_or_else(PoisonError::into_inner);
        let known = answers().get(question).cloned();
        // The search runs on the thread pool, so the lock must not be held during it.
        let answer = known.unwrap_or_else(|| {
            let answer = Arc::new(search());
            answers().insert(question.to_owned(), answer.clone());
            answer
        });
        answer
            .downcast()
            .expect("a question has one type of answer")
    }

    /// The instances of `class` whose field at `path` is `target`. They are searched
    /// once for all targets.
    pub fn pointing_at(&self, class: &str, path: &str, target: Object<'h>) -> Vec<Object<'h>> {
        self.leading_to(
            class,
            path,
            |instance| instance.id_of(path).into_iter().flatten().collect(),
            target,
        )
    }

    /// The instances of `class` that have `target` among their `targets`. `way` names
    /// that function.
    pub fn leading_to(
        &self,
        class: &str,
        way: &str,
        targets: impl Fn(Object<'h>) -> Vec<ObjectId>,
        target: Object<'h>,
    ) -> Vec<Object<'h>> {
        let by_target = self.search_once(&format!("{class} by {way}"), || {
            let mut by_target: HashMap<ObjectId, Vec<ObjectId>> = HashMap::new();
            for instance in self.heap.instances(&[class]) {
                for target in targets(instance) {
                    by_target.entry(target).or_default().push(instance.id());
                }
            }
            by_target
        });
        self.objects(by_target.get(&target.id()).into_iter().flatten())
    }

    /// Those of the objects that the dump has.
    pub fn objects<'i>(&self, ids: impl IntoIterator<Item = &'i ObjectId>) -> Vec<Object<'h>> {
        ids.into_iter()
            .filter_map(|&id| self.heap.object(id))
            .collect()
    }

    /// Some thread has it in a variable, as one that is checking or returning a member does.
    pub fn is_in_hand(&self, object: Object<'h>) -> bool {
        self.threads.with_local(object.id()).next().is_some()
    }

    pub fn part(&self, part: &Part) -> Option<Object<'h>> {
        self.heap.object(ObjectId::new(part.address.0)?)
    }

    pub fn static_object(&self, class: &str, field: &str) -> Option<Object<'h>> {
        self.heap
            .object(self.heap.static_value(class, field)?.reference()?)
    }

    pub fn version(&self) -> Option<String> {
        let classes = ["java.lang.VersionProps", "sun.misc.Version"];
        let mut fields = classes
            .into_iter()
            .flat_map(|class| [(class, "JAVA_VERSION"), (class, "java_version")]);
        fields.find_map(|(class, field)| self.static_object(class, field)?.as_text())
    }

    /// JDK 8 and earlier write a frame's local variables, but not its operand stack.
    pub fn omits_operand_stacks(&self) -> bool {
        self.version()
            .is_some_and(|version| version.starts_with("1."))
    }

    /// Whether a dump that is cut short has every object and every local all the same. Before JDK
    /// 21 the objects come first, then the threads' roots, and then the JVM's own.
    pub fn lacks_only_its_end(&self) -> bool {
        let major = self
            .version()
            .and_then(|version| version.split(['.', '-']).next()?.parse::<u32>().ok());
        let has_later_roots = self
            .heap
            .roots
            .last()
            .is_some_and(|root| matches!(root.kind, RootKind::Global));
        major.is_some_and(|major| major < 21) && self.threads.has_frame_roots && has_later_roots
    }

    pub fn pid(&self) -> Option<i64> {
        self.static_object("java.lang.ProcessHandleImpl", "selfHandle")?
            .int("pid")
            .ok()
    }
}

impl From<ObjectId> for Address {
    fn from(id: ObjectId) -> Self {
        Self(id.get())
    }
}

impl From<Object<'_>> for Part {
    fn from(object: Object<'_>) -> Self {
        Self {
            address: object.id().into(),
            class: object.class_text(),
        }
    }
}

impl Object<'_> {
    pub fn class_text(self) -> Text {
        Text::symbol(self.class_name())
    }
}
