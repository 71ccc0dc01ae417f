//! A cause, with its evidence.

use crate::model::{Address, Basis, Evidence, Grade, Label};

/// The kind of a finding, and the verdict on a dump. Between equally urgent findings, this is the
/// order to fix them in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Verdict {
    /// A circular wait that nothing will break.
    Deadlock,
    /// A circular wait that a time-out or reclaiming will break, until it forms again.
    TimedDeadlock,
    /// A session sits in an open transaction while others wait in the database,
    /// probably for its locks.
    IdleInTransaction,
    /// Members lent for long that no working thread holds.
    Leak,
    /// An event loop waits or blocks in the application's code.
    EventLoopBlocked,
    /// Holders wait on the database while one of them wants a second connection.
    DatabaseDeadlock,
    /// Holders are long in a read, a write or a look-up.
    HolderBlockedOnIo,
    /// The pool has room, but new members fail their check.
    ValidationFailing,
    /// The pool has room, but creating a member hangs or keeps failing.
    CreatorStuck,
    /// Untimed waiters on a pool that has room, and nobody to wake them.
    StrandedWaiters,
    /// Holders sleep while others wait.
    HolderSleeping,
    /// Every carrier has a pinned virtual thread, so no other virtual thread can run.
    CarriersPinned,
    /// Most of a pool's loans are long and do harm, whatever their holders do.
    HoldersStalled,
    /// A crowd of threads is held up at one place.
    WorkersStalled,
    /// Something could not be read or explained.
    Inconclusive,
    /// The pool has waiters, and its members come back.
    Saturated,
    /// Everything was read and nothing is wrong.
    Healthy,
}

/// Why a pool is not explained.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Reason {
    /// It has been suspended.
    Suspended,
    /// Who has some of its loans is unknown.
    UnknownHolders,
    /// No holder is at work, and what they wait for has no owner.
    HoldersWaitElsewhere,
    /// No working thread has its loans, but they are too young to call leaked.
    RecentlyLost,
    /// Its loans lie in a work queue that no known executor serves.
    InAQueue,
    /// It has waiters although it has room.
    WaitersDespiteRoom,
    /// It is empty and has had failed checks, but not provably lately.
    OldOrNewFailures,
    /// The dump does not say how long its loans have been out.
    UnknownAges,
    /// Every member is out and none shows signs of coming back, but nobody waits.
    FullAndStill,
    /// It has waiters and room, and members are being opened or checked.
    StillOpening,
}

/// One cause.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    /// Which.
    pub kind: Verdict,
    /// All that it rests on.
    pub evidence: Evidence,
    /// For `inconclusive`, why.
    pub reason: Option<Reason>,
    /// The pools that it is about.
    pub pools: Vec<Label>,
    /// The loans that are the evidence.
    pub loans: Vec<LoanRef>,
    /// The threads that are the cause.
    pub culprits: Vec<Address>,
    /// The other threads that wait because of it.
    pub victims: Vec<Address>,
    /// Causes that look alike from outside, and that the dump excludes.
    pub ruled_out: Vec<Verdict>,
    /// For a circular wait of threads.
    pub proof: Option<Proof>,
    /// For nested borrows from one pool, the size at which they cannot deadlock.
    pub safe_size: Option<SafeSize>,
}

/// A loan, by its pool and its position in that pool's `loans`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct LoanRef {
    /// The pool.
    pub pool: Label,
    /// From 0.
    pub index: u32,
}

/// With `threads × (needed − 1) + 1` members, some thread can always get all that it needs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SafeSize {
    /// How many threads can run this code at once.
    pub threads: u32,
    /// How many members one of them needs at once.
    pub needed: u32,
    /// The result.
    pub size: u64,
}

/// The four Coffman conditions. Culprits and victims together are closed: none waits for a thread
/// outside them.
#[derive(Clone, Debug, PartialEq)]
pub struct Proof {
    /// The resources on a cycle. None has a unit to give.
    pub mutual_exclusion: Vec<Label>,
    /// The threads on a cycle. Each holds one of those resources and waits for one.
    pub hold_and_wait: Vec<Address>,
    /// What could break the wait.
    pub no_preemption: Preemption,
    /// A shortest cycle. The next link's thread holds what this link's waits for, and the last
    /// leads to the first.
    pub circular_wait: Vec<Link>,
    /// Other resources that the victims wait for, or that the cycle depends on.
    pub behind: Vec<Label>,
}

/// In a `deadlock`, both counts are 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Preemption {
    /// Threads on a cycle whose wait has a limit.
    pub timed_waits: u32,
    /// Loans that their pool will take back.
    pub reclaimable_loans: u32,
}

/// A thread, and what it waits for.
#[derive(Clone, Debug, PartialEq)]
pub struct Link {
    /// The thread.
    pub thread: Address,
    /// The resource that it is queued for, then any executor that this depends on.
    pub waits_for: Vec<Label>,
}

impl Finding {
    pub fn new(kind: Verdict, evidence: impl Into<Evidence>) -> Self {
        Self {
            kind,
            evidence: evidence.into(),
            reason: None,
            pools: Vec::new(),
            loans: Vec::new(),
            culprits: Vec::new(),
            victims: Vec::new(),
            ruled_out: Vec::new(),
            proof: None,
            safe_size: None,
        }
    }

    pub fn inconclusive(reason: Reason) -> Self {
        Self {
            reason: Some(reason),
            ..Self::new(Verdict::Inconclusive, Basis::OneMoment)
        }
    }

    pub fn grade(&self) -> Grade {
        self.evidence.grade()
    }
}

impl Verdict {
    /// Those that a dump can have, the most urgent first.
    pub const ALL: [Self; 17] = [
        Self::Deadlock,
        Self::TimedDeadlock,
        Self::IdleInTransaction,
        Self::Leak,
        Self::EventLoopBlocked,
        Self::DatabaseDeadlock,
        Self::HolderBlockedOnIo,
        Self::ValidationFailing,
        Self::CreatorStuck,
        Self::StrandedWaiters,
        Self::HolderSleeping,
        Self::CarriersPinned,
        Self::HoldersStalled,
        Self::WorkersStalled,
        Self::Inconclusive,
        Self::Saturated,
        Self::Healthy,
    ];

    /// Anything but `healthy` and `inconclusive`.
    pub fn is_a_problem(self) -> bool {
        !matches!(self, Self::Healthy | Self::Inconclusive)
    }

    /// As in the export: `deadlock`, `holder-blocked-on-io`.
    pub fn name(self) -> String {
        let mut name = String::new();
        for letter in format!("{self:?}").chars() {
            name.extend((letter.is_uppercase() && !name.is_empty()).then_some('-'));
            name.push(letter.to_ascii_lowercase());
        }
        name
    }
}
