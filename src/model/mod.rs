//! What a dump says, as plain data: who has what, and who waits for what.
//!
//! Everything after this point works without the heap, which is why an export can stand in for its
//! dump. Threads, queued tasks and callbacks are the actors. Pools, locks, futures and executors
//! are the resources. A [`Claim`] joins a lent member to an actor, a [`Wait`] joins a thread to a
//! resource, and [`Evidence`] says how such an edge is known. All text is [`Text`].

mod age;
mod application;
mod counts;
mod evidence;
mod frame;
mod gap;
mod ids;
mod loan;
mod names;
mod pool;
mod process;
mod resource;
mod session;
mod sql;
pub mod stack;
mod text;
mod thread;
mod validate;

use crate::knowledge::FRAMES;
pub use age::{Age, Answer, BRIEF_MS, DEFAULT_LONG_MS, NANOS_IN_MS, NEVER_MS, STILL_MS};
pub use application::{Application, Proxy};
pub use counts::{is_half_or_more, is_most};
pub use evidence::{Basis, Evidence, Grade};
pub use frame::{Frame, Sign, Stack, parse_frame};
pub use gap::{Gap, Note};
pub use ids::{Address, Label, ResourceKind};
pub use loan::{Claim, Claimant, Custody, Loan, Origin, Path, Step, came_one_by_one};
pub use names::{Fingerprint, family};
pub use pool::{Counters, Failure, Load, Part, Pool, Purpose, Role, Setting, SharedLimit};
pub use process::{LastingHashes, Likeness, Process, Sighting, ThreadKey, start_of_name};
pub use resource::{Executor, Future, Helpers, Lock, LockKind};
pub use session::{Product, Session, Transaction};
pub use sql::Statement;
pub use text::{Text, is_active};
pub use thread::{Activity, Socket, State, Thread, Wait};

/// The facts of one dump.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Snapshot {
    /// The file itself.
    pub dump: Dump,
    /// Its packages and its frameworks.
    pub application: Application,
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
    pub stacks: Vec<Stack>,
}

/// The file that was read.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Dump {
    /// The HPROF version, or the form of a thread dump.
    pub format: Text,
    /// The size, unpacked.
    pub bytes: u64,
    /// Instances plus arrays.
    pub objects: u64,
    /// Loaded classes.
    pub classes: u64,
    /// When the dump was written, in milliseconds since 1970.
    pub taken_at_ms: u64,
    /// The JVM's version.
    pub java_version: Option<Text>,
    /// The JVM's process id, where it had looked that up.
    pub pid: Option<i64>,
    /// Hashes that two dumps of one JVM have in common.
    pub process_marks: Vec<u32>,
}

impl Snapshot {
    /// The position of a thread in `threads`.
    pub fn thread_index(&self, id: Address) -> Option<usize> {
        self.threads
            .binary_search_by_key(&id, |thread| thread.id)
            .ok()
    }

    /// The thread with this id, which must be one that the snapshot names.
    pub fn thread(&self, id: Address) -> &Thread {
        &self.threads[self
            .thread_index(id)
            .expect("a snapshot lists every thread that it names")]
    }

    pub fn pool(&self, label: Label) -> &Pool {
        &self.pools[label.index()]
    }

    /// `None` for a resource that is no lock.
    pub fn lock_kind(&self, label: Label) -> Option<LockKind> {
        (label.kind == ResourceKind::Lock).then(|| self.locks[label.index()].kind)
    }

    pub fn stack(&self, thread: &Thread) -> &[Frame] {
        thread
            .stack
            .map_or(&[], |stack| &self.stacks[stack as usize])
    }

    pub fn wants_the_lock_of_an_ended_thread(&self, thread: &Thread) -> bool {
        thread.wait.is_some_and(|wait| {
            wait.on.kind == ResourceKind::Lock && self.locks[wait.on.index()].owner_has_ended
        })
    }

    /// Whether a holder has its loan in a transaction that `REQUIRES_NEW` has suspended.
    pub fn is_suspended(&self, path: &Path) -> bool {
        let starts_another = |id| {
            stack::has(
                self.stack(self.thread(id)),
                &FRAMES.starts_an_inner_transaction,
            )
        };
        path.is_a_suspended_transaction() || path.origin.thread().is_some_and(starts_another)
    }

    /// The frame whose variable a path starts at.
    pub fn place_of(&self, path: &Path) -> Option<&Frame> {
        let Origin::Local { thread, frame } = path.origin else {
            return None;
        };
        self.stack(self.thread(thread)).get(frame? as usize)
    }

    /// Part of the heap or of its meaning is missing, so nothing follows from an absence.
    pub fn is_partial(&self) -> bool {
        self.gaps.iter().any(Gap::makes_partial)
    }

    /// Only thread dumps were read, so nothing is known of pools, futures and executors.
    pub fn lacks_a_heap(&self) -> bool {
        self.gaps.contains(&Gap::NoHeap)
    }

    /// Who may end the waits for a resource that has no known owner.
    pub fn helpers(&self, label: Label) -> Option<&Helpers> {
        let helpers = match label.kind {
            ResourceKind::Lock => &self.locks[label.index()].helpers,
            ResourceKind::Future => &self.futures[label.index()].helpers,
            ResourceKind::Pool | ResourceKind::Executor => return None,
        };
        Some(helpers).filter(|helpers| **helpers != Helpers::default())
    }

    /// Leaves only the verb and the tables of each statement.
    pub fn drop_sql_text(&mut self) {
        let loans = self.pools.iter_mut().flat_map(|pool| &mut pool.loans);
        loans
            .filter_map(|loan| loan.session.as_mut()?.statement.as_mut())
            .for_each(|statement| statement.text = None);
    }

    /// In all the executors whose queues could be read.
    pub fn queued_tasks(&self) -> u32 {
        self.executors
            .iter()
            .filter_map(|executor| executor.queued)
            .fold(0, u32::saturating_add)
    }

    pub fn has_hidden_stacks(&self) -> bool {
        self.gaps
            .iter()
            .any(|gap| matches!(gap, Gap::HiddenStacks { .. }))
    }

    /// An object that nothing is seen to refer to may still be in use.
    pub fn lacks_references(&self) -> bool {
        self.is_partial() || self.has_hidden_stacks()
    }

    /// Every pool, lock, future and executor.
    pub fn resources(&self) -> impl Iterator<Item = Label> {
        let pools = self.pools.iter().map(|pool| pool.label);
        let locks = self.locks.iter().map(|lock| lock.label);
        let futures = self.futures.iter().map(|future| future.label);
        pools
            .chain(locks)
            .chain(futures)
            .chain(self.executors.iter().map(|executor| executor.label))
    }

    /// The threads that wait for a resource. None waits for an executor except through a future.
    pub fn waiters(&self, label: Label) -> &[Address] {
        match label.kind {
            ResourceKind::Pool => &self.pools[label.index()].waiters,
            ResourceKind::Lock => &self.locks[label.index()].waiters,
            ResourceKind::Future => &self.futures[label.index()].waiters,
            ResourceKind::Executor => &[],
        }
    }
}
