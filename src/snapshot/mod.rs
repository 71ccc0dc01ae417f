//! What a dump says, as plain data: who has what, and who waits for what.
//!
//! Everything after this point works with no heap in sight, which is why an export can stand in for its dump.
//! It is also the allow-list: text from a dump reaches an output only through a field that is declared here.

mod frame;
mod gap;
mod ids;
mod loan;
mod pool;
mod resource;
mod scrub;
mod thread;
mod validate;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use frame::{Frame, has_suffix, is_jdk_class, is_lambda_class, is_library_class, parse_frame};
pub use gap::{Gap, Note};
pub use ids::{Address, Label, ResourceKind};
pub use loan::{Custody, Doubt, Loan, Origin, Path, Step};
pub use pool::{Counters, Failure, Part, Pool, Purpose, Role, Setting, SharedLimit};
pub use resource::{Executor, Future, Lock, LockKind};
pub use scrub::scrub;
pub use thread::{Activity, Socket, State, Thread, Wait};

/// The facts of one dump.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Snapshot {
    /// The file itself.
    pub dump: Dump,
    /// What could not be read.
    pub gaps: Vec<Gap>,
    /// Choices made while reading, which lose nothing.
    pub notes: Vec<Note>,
    /// One entry for each pool, and for each key or route where a pool has those.
    pub pools: Vec<Pool>,
    /// Contended locks, monitors, semaphores and latches.
    pub locks: Vec<Lock>,
    /// Unfinished futures that threads wait for.
    pub futures: Vec<Future>,
    /// Executors that have workers or tasks.
    pub executors: Vec<Executor>,
    /// Live threads, in order of `id`.
    pub threads: Vec<Thread>,
    /// Distinct stacks, each with its innermost frame first.
    pub stacks: Vec<Vec<Frame>>,
}

/// The file that was read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Dump {
    /// The HPROF version.
    pub format: String,
    /// The size, unpacked.
    pub bytes: u64,
    /// Instances plus arrays.
    pub objects: u64,
    /// Loaded classes.
    pub classes: u64,
    /// When the dump was written, in milliseconds since 1970.
    pub taken_at_ms: u64,
    /// The JVM's version.
    pub java_version: Option<String>,
    /// The JVM's process id, where it had looked that up.
    pub pid: Option<i64>,
    /// Hashes that two dumps of one JVM have in common.
    pub process_marks: Vec<u32>,
}

impl Snapshot {
    /// The position of a thread in `threads`.
    pub(crate) fn thread_index(&self, id: Address) -> Option<usize> {
        self.threads.binary_search_by_key(&id, |thread| thread.id).ok()
    }

    /// The thread with this id, which must be one that the snapshot names.
    pub(crate) fn thread(&self, id: Address) -> &Thread {
        &self.threads[self.thread_index(id).expect("a snapshot lists every thread that it names")]
    }

    pub(crate) fn pool(&self, label: Label) -> &Pool {
        &self.pools[label.index()]
    }

    pub(crate) fn stack(&self, thread: &Thread) -> &[Frame] {
        thread.stack.map_or(&[], |stack| &self.stacks[stack as usize])
    }

    /// Part of the heap or of its meaning is missing, so nothing follows from an absence.
    pub(crate) fn is_partial(&self) -> bool {
        self.gaps.iter().any(Gap::makes_partial)
    }

    pub(crate) fn has_hidden_stacks(&self) -> bool {
        self.gaps.iter().any(|gap| matches!(gap, Gap::HiddenStacks { .. }))
    }

    /// An object that nothing is seen to refer to may still be in use.
    pub(crate) fn lacks_references(&self) -> bool {
        self.is_partial() || self.has_hidden_stacks()
    }

    /// Every pool, lock, future and executor.
    pub(crate) fn resources(&self) -> impl Iterator<Item = Label> {
        let pools = self.pools.iter().map(|pool| pool.label);
        let locks = self.locks.iter().map(|lock| lock.label);
        let futures = self.futures.iter().map(|future| future.label);
        pools.chain(locks).chain(futures).chain(self.executors.iter().map(|executor| executor.label))
    }

    /// The threads that wait for a resource. None waits for an executor except through a future.
    pub(crate) fn waiters(&self, label: Label) -> &[Address] {
        match label.kind {
            ResourceKind::Pool => &self.pools[label.index()].waiters,
            ResourceKind::Lock => &self.locks[label.index()].waiters,
            ResourceKind::Future => &self.futures[label.index()].waiters,
            ResourceKind::Executor => &[],
        }
    }
}
