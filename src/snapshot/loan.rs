//! A lent member, and the references that show who has it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Address, Frame, Label, Part};

/// One member that a pool has lent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Loan {
    /// The member; null where the pool only counts it and it cannot be found.
    pub member: Option<Part>,
    /// Its wrappers, and its client and socket.
    pub parts: Vec<Part>,
    /// It has been out for at least this long.
    pub age_ms: Option<u64>,
    /// Where the age is not recorded: it has not been returned for this long, though it may have lain idle for part of it.
    pub unreturned_ms: Option<u64>,
    /// A number that stays the same for as long as this loan lasts.
    pub stamp: Option<String>,
    /// Who has it.
    pub custody: Custody,
    /// None, the one holder, or every candidate.
    pub holders: Vec<Address>,
    /// Executors that have it in a queued task.
    pub queued_in: Vec<Label>,
    /// How each holder reaches it, and then what else keeps it.
    pub paths: Vec<Path>,
    /// Why `holders` may not be the whole truth.
    pub doubt: Option<Doubt>,
    /// The pool will take it back by force when it is old enough.
    pub reclaimable: bool,
    /// The name of the thread that borrowed it, where the pool records that.
    pub borrower: Option<String>,
    /// Where it was borrowed, where the pool records that.
    pub borrow_stack: Vec<Frame>,
    /// The verb of the last command sent, if it is a known one. Never its arguments.
    pub last_command: Option<String>,
    /// The application closed it, but a race in the library kept it from going back.
    pub closed_but_not_returned: bool,
    /// It was already out in the earlier dump.
    pub unmoved: bool,
}

impl Loan {
    /// Whichever of the two times the pool gives.
    pub fn age_or_unreturned_ms(&self) -> Option<u64> {
        self.age_ms.or(self.unreturned_ms)
    }
}

/// Who has a lent member.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Custody {
    /// A thread reaches it through objects of its own.
    Held,
    /// It lies in a work queue.
    Queued,
    /// An open asynchronous request, a callback or a subscriber has it.
    Async,
    /// A library keeps it for good, by design.
    Dedicated,
    /// No working thread holds it, but a static, a shared structure or an idle thread keeps it.
    Kept,
    /// The dump does not tell.
    #[default]
    Unknown,
    /// Nothing but the pool refers to it, so nothing can return it.
    Lost,
}

/// Why a loan's holders cannot carry a proof.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Doubt {
    /// The holder's reference may be stale, and a shared structure also has the member.
    AlsoKept,
    /// A callback or an open request also has it.
    HandedOn,
    /// A registry lists the holder's object, and the application has scheduled work that may close it.
    Watched,
    /// The holders reach it only through an object that they share.
    SharedObject,
    /// The holder's local may be stale, and some references to the member cannot be seen.
    UnseenReferences,
    /// More objects look lent than the pool counts.
    CountMismatch,
}

/// A chain of references that ends at a member.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Path {
    /// What refers to the first step.
    pub origin: Origin,
    /// Each object refers to the next.
    pub steps: Vec<Step>,
}

/// One object on a path.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Step {
    /// Its address.
    pub address: Address,
    /// Its class.
    pub class: String,
    /// The field or `[index]` that refers to the next object; null on the last.
    pub field: Option<String>,
}

/// Where a path starts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Origin {
    /// A local variable.
    Local {
        /// Whose.
        thread: Address,
        /// The frame's position in the stack, 0 being innermost.
        frame: Option<u32>,
    },
    /// A thread-local value.
    ThreadLocal {
        /// Whose.
        thread: Address,
    },
    /// A field of the thread's own object, such as its task.
    ThreadField {
        /// Whose.
        thread: Address,
    },
    /// A task in an executor's queue.
    Queue {
        /// Whose.
        executor: Label,
    },
    /// A static field.
    Static {
        /// Its class.
        class: String,
        /// Its name.
        field: String,
    },
    /// An object that many threads or objects refer to, or that the JVM keeps.
    Shared,
    /// An object that nothing refers to. Only a dump with garbage has these.
    Garbage,
}

impl Origin {
    pub fn thread(&self) -> Option<Address> {
        match *self {
            Self::Local { thread, .. } | Self::ThreadLocal { thread } | Self::ThreadField { thread } => Some(thread),
            _ => None,
        }
    }
}

impl Loan {
    pub fn path_of(&self, holder: Address) -> Option<&Path> {
        self.paths.iter().find(|path| path.origin.thread() == Some(holder))
    }
}
