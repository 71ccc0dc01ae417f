//! The JDK's own classes as typed views. Every difference between JDKs lives here.

mod collections;
mod executors;
mod futures;
mod locks;
mod sockets;
mod stacks;
mod threads;
mod throwables;
mod values;

use std::sync::{Arc, Mutex, PoisonError};

use hashbrown::HashMap;

pub use executors::Executors;
pub use futures::Completers;
pub use locks::Queued;
pub use sockets::{host_and_port, socket_of_thread, socket_state};
pub use threads::{JavaThread, ThreadLimit, Threads};

use crate::heap::{Heap, Object, ObjectId};
use crate::snapshot::{Address, Part};

type ByTarget = HashMap<ObjectId, Vec<ObjectId>>;

/// A heap, with its threads found.
pub struct Jvm<'h> {
    pub heap: &'h Heap<'h>,
    pub threads: Threads<'h>,
    back_pointers: Mutex<HashMap<(&'static str, &'static str), Arc<ByTarget>>>,
}

impl<'h> Jvm<'h> {
    pub fn new(heap: &'h Heap<'h>) -> Result<Self, ThreadLimit> {
        Ok(Self { heap, threads: Threads::read(heap)?, back_pointers: Mutex::default() })
    }

    /// The instances of `class` whose field at `path` is `target`. They are searched once for all targets.
    pub fn pointing_at(&self, class: &'static str, path: &'static str, target: Object<'h>) -> Vec<Object<'h>> {
        let cache = || self.back_pointers.lock().unwrap_or_else(PoisonError::into_inner);
        let known = cache().get(&(class, path)).cloned();
        // The search runs on the thread pool, so the lock must not be held during it.
        let by_target = known.unwrap_or_else(|| {
            let mut by_target = ByTarget::new();
            for instance in self.heap.instances(&[class]) {
                if let Ok(Some(target)) = instance.id_of(path) {
                    by_target.entry(target).or_default().push(instance.id());
                }
            }
            cache().entry((class, path)).or_insert(Arc::new(by_target)).clone()
        });
        by_target.get(&target.id()).into_iter().flatten().filter_map(|&id| self.heap.object(id)).collect()
    }

    /// The time from a `System.currentTimeMillis()` to the dump; `None` if it was never set.
    pub fn since_wall_clock(&self, then_ms: i64) -> Option<u64> {
        (then_ms > 0).then(|| self.heap.outline.taken_at_ms.saturating_sub(then_ms as u64))
    }

    /// Most collectors set `SoftReference.clock` from the source of `System.nanoTime()`, and a dump of live
    /// objects starts with a collection. Old JVMs set it from the wall clock.
    pub fn nano_time_of_last_collection(&self) -> Option<i64> {
        let millis = self.heap.static_value("java.lang.ref.SoftReference", "clock")?.integer()?;
        let is_wall_clock = (millis as u64).abs_diff(self.heap.outline.taken_at_ms) < 365 * 86_400_000;
        millis.checked_mul(1_000_000).filter(|_| !is_wall_clock)
    }

    pub fn static_object(&self, class: &str, field: &str) -> Option<Object<'h>> {
        self.heap.object(self.heap.static_value(class, field)?.reference()?)
    }

    pub fn version(&self) -> Option<String> {
        let classes = ["java.lang.VersionProps", "sun.misc.Version"];
        let mut fields = classes.into_iter().flat_map(|class| [(class, "JAVA_VERSION"), (class, "java_version")]);
        fields.find_map(|(class, field)| self.static_object(class, field)?.as_text())
    }

    pub fn pid(&self) -> Option<i64> {
        self.static_object("java.lang.ProcessHandleImpl", "selfHandle")?.int("pid").ok()
    }
}

impl From<ObjectId> for Address {
    fn from(id: ObjectId) -> Self {
        Self(id.get())
    }
}

impl From<Object<'_>> for Part {
    fn from(object: Object<'_>) -> Self {
        Self { address: object.id().into(), class: object.class_name().to_owned() }
    }
}
