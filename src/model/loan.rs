//! A lent member, and the claims on it.

use super::{Address, Age, Basis, Evidence, Frame, Label, Part, Session, Text};
use crate::knowledge::{CLASSES, has_suffix, is_collection};

/// One member that a pool has lent.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Loan {
    /// `None` where the pool only counts it and it cannot be found.
    pub member: Option<Part>,
    /// Its wrappers, and its client and socket.
    pub parts: Vec<Part>,
    /// The other end of its socket.
    pub peer: Option<Text>,
    /// The time since it was borrowed.
    pub age: Age,
    /// Where the pool does not record the borrow: the time since it last noted the member, which it
    /// did before the borrow. The member may have lain idle for part of that.
    pub unreturned: Age,
    /// The time since a call on it last began, where the library notes that.
    pub unused: Age,
    /// A number that stays the same for as long as this loan lasts.
    pub stamp: Option<i64>,
    /// Everyone who may have it, and how each is known.
    pub claims: Vec<Claim>,
    /// What the claims amount to. `ownership::settle` alone sets this and the next three.
    pub custody: Custody,
    pub evidence: Evidence,
    /// None, the one holder, or every candidate.
    pub holders: Vec<Address>,
    /// Executors that have it in a queued task.
    pub queued_in: Vec<Label>,
    /// How each holder reaches it, and then what else keeps it.
    pub paths: Vec<Path>,
    /// The pool will take it back by force when it is old enough.
    pub reclaimable: bool,
    /// The name of the thread that borrowed it, where the pool records that.
    pub borrower: Option<Text>,
    /// Where it was borrowed, where the pool records that.
    pub borrow_stack: Vec<Frame>,
    /// The verb of the last command sent, if it is a known one. Never its arguments.
    pub last_command: Option<Text>,
    /// What its JDBC driver knows.
    pub session: Option<Box<Session>>,
    /// The application closed it, but a race in the library kept it from going back.
    pub closed_but_not_returned: bool,
    /// A request that was sent on it has not been answered, and no thread is in the read.
    pub awaits_its_peer: bool,
    /// A request that waits for the same pool, without a thread, has it.
    pub asks_again: bool,
    /// It was already out in the earlier dump.
    pub unmoved: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Claim {
    pub by: Claimant,
    pub basis: Basis,
}

/// Who may have a member.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Claimant {
    /// A thread at work.
    Thread(Address),
    /// A task in this executor's queue.
    Task(Label),
    /// A work queue that no known executor serves.
    Queue,
    /// A callback, a subscriber or an open request.
    Callback,
    /// A library that keeps it for good, by design.
    Library,
    /// A worker between tasks.
    IdleThread(Address),
    /// A thread that reaches it only through an object in which another is working,
    /// or where it has piled up.
    Onlooker(Address),
    /// A static, or a structure that the application shares.
    Structure,
    /// Something that the dump does not show.
    Unseen,
    /// Nothing at all.
    Nobody,
}

/// Who has a lent member.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Custody {
    Held,
    Queued,
    Async,
    Dedicated,
    Kept,
    #[default]
    Unknown,
    Lost,
}

/// A chain of references that ends at a member.
#[derive(Clone, Debug, PartialEq)]
pub struct Path {
    /// What refers to the first step.
    pub origin: Origin,
    /// Each object refers to the next.
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub address: Address,
    pub class: Text,
    /// The field or `[index]` that refers to the next object; `None` on the last.
    pub field: Option<Text>,
}

/// Where a path starts.
#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    /// A local variable, with its frame's position in the stack, 0 being innermost.
    Local {
        thread: Address,
        frame: Option<u32>,
    },
    ThreadLocal {
        thread: Address,
    },
    /// A field of the thread's own object, such as its task.
    ThreadField {
        thread: Address,
    },
    /// A task in an executor's queue.
    Queue {
        executor: Label,
    },
    Static {
        class: Text,
        field: Text,
    },
    /// An object that many threads refer to, or that the JVM keeps.
    Shared,
    /// An object that nothing is seen to refer to, in a dump that has no garbage.
    Unseen,
    /// An object that nothing refers to, in a dump that has garbage.
    Garbage,
}

impl Claimant {
    pub fn thread(self) -> Option<Address> {
        match self {
            Self::Thread(id) | Self::IdleThread(id) | Self::Onlooker(id) => Some(id),
            _ => None,
        }
    }

    pub fn on(self, basis: Basis) -> Claim {
        Claim { by: self, basis }
    }
}

impl Origin {
    pub fn thread(&self) -> Option<Address> {
        match *self {
            Self::Local { thread, .. }
            | Self::ThreadLocal { thread }
            | Self::ThreadField { thread } => Some(thread),
            _ => None,
        }
    }
}

impl Path {
    pub fn is_a_suspended_transaction(&self) -> bool {
        self.passes(&CLASSES.suspended_transactions)
    }

    pub fn is_open_in_view(&self) -> bool {
        self.passes(&CLASSES.open_in_view)
    }

    pub fn is_bound_for_one_task(&self) -> bool {
        self.passes(&CLASSES.bound_for_one_task)
    }

    pub fn is_bound_by_redis_transactions(&self) -> bool {
        self.starts_at_a_thread_local() && self.passes(&CLASSES.redis_transactions)
    }

    pub fn starts_at_a_thread_local(&self) -> bool {
        matches!(self.origin, Origin::ThreadLocal { .. })
    }

    fn passes(&self, classes: &[&str]) -> bool {
        self.steps
            .iter()
            .any(|step| classes.iter().any(|class| has_suffix(&step.class, class)))
    }

    /// A chain of objects of one class is a home-made list.
    pub fn has_collection(&self) -> bool {
        let is_a_chain = |steps: &[Step]| steps.iter().all(|step| step.class == steps[0].class);
        self.steps.iter().any(|step| is_collection(&step.class))
            || self.steps.windows(3).any(is_a_chain)
    }
}

impl Loan {
    pub fn path_of(&self, holder: Address) -> Option<&Path> {
        self.paths
            .iter()
            .find(|path| path.origin.thread() == Some(holder))
    }

    pub fn is_idle_in_a_transaction(&self) -> bool {
        self.session
            .as_ref()
            .is_some_and(|session| session.is_idle_in_a_transaction())
    }

    /// Its transaction is open, in a thread-local of a thread that has ended that work.
    pub fn is_a_forgotten_transaction(&self) -> bool {
        self.custody == Custody::Kept
            && self.is_in_a_thread_local()
            && self.is_idle_in_a_transaction()
    }

    pub fn is_in_a_thread_local(&self) -> bool {
        self.paths.iter().any(Path::starts_at_a_thread_local)
    }

    /// The working threads that may have it: its holders, or else those that are only guessed.
    pub fn candidates(&self) -> impl Iterator<Item = Address> + Clone {
        self.claims.iter().filter_map(|claim| {
            if let Claimant::Thread(id) = claim.by {
                Some(id)
            } else {
                None
            }
        })
    }
}

/// Whether the loans were made over time, and not as one batch or at start-up.
pub fn came_one_by_one(loans: &[&Loan]) -> bool {
    const MEAN_GAP_MS: u64 = 100;
    let ages = || loans.iter().filter_map(|loan| loan.age.at_least_ms);
    let spread_ms = ages()
        .max()
        .zip(ages().min())
        .map_or(0, |(oldest, youngest)| oldest - youngest);
    spread_ms >= MEAN_GAP_MS * loans.len().saturating_sub(1).max(1) as u64
}
