//! A lent member, and the claims on it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::findings::Basis;
use super::pools::Part;
use super::sessions::Session;
use super::strings::{Address, Endpoint, Label, Name, Stamp, Symbol};
use super::threads::Frame;
use crate::export::mirror::{Mirror, mirrored};
use crate::model::{self, Age};
use crate::ownership::settle;

/// One member that a pool has lent.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Loan {
    /// The member; null where the pool only counts it and it cannot be found.
    pub member: Option<Part>,
    /// Its wrappers, and its client and socket.
    pub parts: Vec<Part>,
    /// The other end of its socket.
    #[serde(default)]
    pub peer: Option<Endpoint>,
    /// It has been out for at least this long.
    pub age_ms: Option<u64>,
    /// It has been out for at most this long.
    #[serde(default)]
    pub age_at_most_ms: Option<u64>,
    /// Where the borrow is not recorded: the pool last noted the member at least this long ago,
    /// before it lent it.
    pub unreturned_ms: Option<u64>,
    /// The upper bound on the same time.
    #[serde(default)]
    pub unreturned_at_most_ms: Option<u64>,
    /// A call on it began at most this long ago, where the library notes that.
    #[serde(default)]
    pub unused_at_most_ms: Option<u64>,
    /// The lower bound on the same time.
    #[serde(default)]
    pub unused_ms: Option<u64>,
    /// A number that stays the same for as long as this loan lasts.
    pub stamp: Option<Stamp>,
    /// Everyone who may have it, and how each is known. Absent in an export of release 0.1.0.
    #[serde(default)]
    pub claims: Option<Vec<Claim>>,
    /// What the claims amount to.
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
    pub borrower: Option<Name>,
    /// Where it was borrowed, where the pool records that.
    pub borrow_stack: Vec<Frame>,
    /// The verb of the last command sent, if it is a known one. Never its arguments.
    pub last_command: Option<Symbol>,
    /// What its JDBC driver knows.
    #[serde(default)]
    pub session: Option<Session>,
    /// The application closed it, but a race in the library kept it from going back.
    pub closed_but_not_returned: bool,
    /// A request that was sent on it has not been answered, and no thread is in the read.
    #[serde(default)]
    pub awaits_its_peer: bool,
    /// A request that waits for the same pool, without a thread, has it.
    #[serde(default)]
    pub asks_again: bool,
    /// It was already out in the earlier dump.
    pub unmoved: bool,
}

impl Mirror for Loan {
    type Model = model::Loan;

    fn of(loan: &model::Loan) -> Self {
        Self {
            member: Mirror::of(&loan.member),
            parts: Mirror::of(&loan.parts),
            peer: Mirror::of(&loan.peer),
            age_ms: loan.age.at_least_ms,
            age_at_most_ms: loan.age.at_most_ms,
            unreturned_ms: loan.unreturned.at_least_ms,
            unreturned_at_most_ms: loan.unreturned.at_most_ms,
            unused_at_most_ms: loan.unused.at_most_ms,
            stamp: Mirror::of(&loan.stamp),
            claims: Some(Mirror::of(&loan.claims)),
            custody: Mirror::of(&loan.custody),
            holders: Mirror::of(&loan.holders),
            queued_in: Mirror::of(&loan.queued_in),
            paths: Mirror::of(&loan.paths),
            doubt: Doubt::of(loan),
            reclaimable: Mirror::of(&loan.reclaimable),
            borrower: Mirror::of(&loan.borrower),
            borrow_stack: Mirror::of(&loan.borrow_stack),
            last_command: Mirror::of(&loan.last_command),
            session: Mirror::of(&loan.session),
            closed_but_not_returned: Mirror::of(&loan.closed_but_not_returned),
            awaits_its_peer: loan.awaits_its_peer,
            unused_ms: loan.unused.at_least_ms,
            asks_again: loan.asks_again,
            unmoved: Mirror::of(&loan.unmoved),
        }
    }

    fn into_model(self) -> model::Loan {
        let mut loan = model::Loan {
            member: self.member.into_model(),
            parts: self.parts.into_model(),
            peer: self.peer.into_model(),
            stamp: self.stamp.into_model(),
            paths: self.paths.into_model(),
            reclaimable: self.reclaimable.into_model(),
            borrower: self.borrower.into_model(),
            borrow_stack: self.borrow_stack.into_model(),
            last_command: self.last_command.into_model(),
            session: self.session.into_model(),
            closed_but_not_returned: self.closed_but_not_returned.into_model(),
            awaits_its_peer: self.awaits_its_peer,
            asks_again: self.asks_again,
            unmoved: self.unmoved.into_model(),
            age: Age {
                at_least_ms: self.age_ms,
                at_most_ms: self.age_at_most_ms,
            },
            unreturned: Age {
                at_least_ms: self.unreturned_ms,
                at_most_ms: self.unreturned_at_most_ms,
            },
            unused: Age {
                at_least_ms: self.unused_ms,
                at_most_ms: self.unused_at_most_ms,
            },
            claims: self.claims.unwrap_or_default().into_model(),
            ..model::Loan::default()
        };
        settle(&mut loan);
        loan
    }
}

mirrored! {
    /// One party that may have a member.
    struct Claim for model::Claim {
        /// Who.
        by: Claimant,
        /// How that is known.
        basis: Basis,
    }
}

/// Who may have a member.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Claimant {
    /// A thread at work.
    Thread { thread: Address },
    /// A task in an executor's queue.
    Task { executor: Label },
    /// A work queue that no known executor serves.
    Queue,
    /// A callback, a subscriber or an open request.
    Callback,
    /// A library that keeps it for good, by design.
    Library,
    /// A worker between tasks.
    IdleThread { thread: Address },
    /// A thread that reaches it only through an object in which another thread is working.
    Onlooker { thread: Address },
    /// A static, or a structure that the application shares.
    Structure,
    /// Something that the dump does not show.
    Unseen,
    /// Nothing at all.
    Nobody,
}

impl Mirror for Claimant {
    type Model = model::Claimant;

    fn of(claimant: &model::Claimant) -> Self {
        match claimant {
            model::Claimant::Thread(id) => Self::Thread {
                thread: Mirror::of(id),
            },
            model::Claimant::Task(label) => Self::Task {
                executor: Mirror::of(label),
            },
            model::Claimant::IdleThread(id) => Self::IdleThread {
                thread: Mirror::of(id),
            },
            model::Claimant::Onlooker(id) => Self::Onlooker {
                thread: Mirror::of(id),
            },
            model::Claimant::Queue => Self::Queue,
            model::Claimant::Callback => Self::Callback,
            model::Claimant::Library => Self::Library,
            model::Claimant::Structure => Self::Structure,
            model::Claimant::Unseen => Self::Unseen,
            model::Claimant::Nobody => Self::Nobody,
        }
    }

    fn into_model(self) -> model::Claimant {
        match self {
            Self::Thread { thread } => model::Claimant::Thread(thread.into_model()),
            Self::Task { executor } => model::Claimant::Task(executor.into_model()),
            Self::IdleThread { thread } => model::Claimant::IdleThread(thread.into_model()),
            Self::Onlooker { thread } => model::Claimant::Onlooker(thread.into_model()),
            Self::Queue => model::Claimant::Queue,
            Self::Callback => model::Claimant::Callback,
            Self::Library => model::Claimant::Library,
            Self::Structure => model::Claimant::Structure,
            Self::Unseen => model::Claimant::Unseen,
            Self::Nobody => model::Claimant::Nobody,
        }
    }
}

mirrored! {
    /// Who has a lent member.
    enum Custody for model::Custody {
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
        Unknown,
        /// Nothing but the pool refers to it, so nothing can return it.
        Lost,
    }
}

/// The chief reason why a held loan carries no proof. Its `claims` have them all.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Doubt {
    /// The holder's reference may be stale, and a shared structure also has the member.
    AlsoKept,
    /// A callback or an open request also has it.
    HandedOn,
    /// Only in an export of release 0.1.0: a registry lists the holder's object, and scheduled work
    /// may close it.
    Watched,
    /// The holders reach it only through an object that they share.
    SharedObject,
    /// The holder's local may be stale, and some references to the member cannot be seen.
    UnseenReferences,
    /// More objects look lent than the pool counts.
    CountMismatch,
}

impl Doubt {
    fn of(loan: &model::Loan) -> Option<Self> {
        let doubts = [
            (model::Basis::CountMismatch, Self::CountMismatch),
            (model::Basis::HandedOn, Self::HandedOn),
            (model::Basis::Listed, Self::AlsoKept),
            (model::Basis::Shared, Self::SharedObject),
            (model::Basis::Incomplete, Self::UnseenReferences),
        ];
        let first = doubts
            .into_iter()
            .find(|&(basis, _)| loan.evidence.has(basis));
        first
            .filter(|_| loan.custody == model::Custody::Held)
            .map(|(_, doubt)| doubt)
    }
}

mirrored! {
    /// A chain of references that ends at a member.
    struct Path for model::Path {
        /// What refers to the first step.
        origin: Origin,
        /// Each object refers to the next.
        steps: Vec<Step>,
    }
}

mirrored! {
    /// One object on a path.
    struct Step for model::Step {
        /// Its address.
        address: Address,
        /// Its class.
        class: Symbol,
        /// The field or `[index]` that refers to the next object; null on the last.
        field: Option<Symbol>,
    }
}

mirrored! {
    /// Where a path starts.
    #[serde(tag = "kind")]
    enum Origin for model::Origin {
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
            class: Symbol,
            /// Its name.
            field: Symbol,
        },
        /// An object that many threads or objects refer to, or that the JVM keeps.
        Shared,
        /// An object that nothing is seen to refer to, and that has survived a
        /// collection all the same.
        Unseen,
        /// An object that nothing refers to. Only a dump with garbage has these.
        Garbage,
    }
}
