//! A cause, with its evidence.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::snapshot::{Address, Label};

/// The kind of a finding, and the verdict on a dump. Between equally urgent findings, this is the order to fix them in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Verdict {
    /// A circular wait that nothing will break.
    Deadlock,
    /// A circular wait that a time-out or reclaiming will break, until it forms again.
    TimedDeadlock,
    /// Members lent for long that no working thread holds.
    Leak,
    /// Holders wait on the database while one of them wants a second connection.
    DatabaseDeadlock,
    /// Holders are long in a read or write with no time-out.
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
    /// Something could not be read or explained.
    Inconclusive,
    /// The pool has waiters, and its holders are at work.
    Saturated,
    /// Everything was read and nothing is wrong.
    Healthy,
}

/// How sure a finding is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Grade {
    /// It follows from the dump.
    Proved,
    /// The dump fits it and nothing else, but one moment cannot prove it.
    Likely,
    /// It rests on a guess or on a partial dump, and makes the verdict `inconclusive`.
    Suspected,
}

/// Why a pool is not explained.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    /// It has been suspended.
    Suspended,
    /// Who has some of its loans is unknown.
    UnknownHolders,
    /// No holder is at work, and what they wait for has no owner.
    HoldersWaitElsewhere,
    /// Nothing refers to its loans, but they are too young to call leaked.
    RecentlyLost,
    /// Its loans lie in a work queue that no known executor serves.
    InAQueue,
    /// It has waiters although it has room.
    WaitersDespiteRoom,
    /// It is empty and has had failed checks, but not provably lately.
    OldOrNewFailures,
}

/// One cause.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    /// Which.
    pub kind: Verdict,
    /// How sure.
    pub grade: Grade,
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
    /// For a circular wait.
    pub proof: Option<Proof>,
    /// For nested borrows from one pool, the size at which they cannot deadlock.
    pub safe_size: Option<SafeSize>,
}

/// A loan, by its pool and its position in that pool's `loans`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct LoanRef {
    /// The pool.
    pub pool: Label,
    /// From 0.
    pub index: u32,
}

/// With `threads × (needed − 1) + 1` members, some thread can always get all that it needs.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SafeSize {
    /// How many threads can run this code at once.
    pub threads: u32,
    /// How many members one of them needs at once.
    pub needed: u32,
    /// The result.
    pub size: u64,
}

/// The four Coffman conditions. Culprits and victims together are closed: none waits for a thread outside them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Proof {
    /// The resources on a cycle. None has a unit to give.
    pub mutual_exclusion: Vec<Label>,
    /// The threads on a cycle. Each holds one of those resources and waits for one.
    pub hold_and_wait: Vec<Address>,
    /// What could break the wait.
    pub no_preemption: Preemption,
    /// A shortest cycle. The next link's thread holds what this link's waits for, and the last leads to the first.
    pub circular_wait: Vec<Link>,
    /// Other resources that the victims wait for, or that the cycle depends on.
    pub behind: Vec<Label>,
}

/// In a `deadlock`, both counts are 0.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Preemption {
    /// Threads on a cycle whose wait has a limit.
    pub timed_waits: u32,
    /// Loans that their pool will take back.
    pub reclaimable_loans: u32,
}

/// A thread, and what it waits for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Link {
    /// The thread.
    pub thread: Address,
    /// The resource that it is queued for, then any executor that this depends on.
    pub waits_for: Vec<Label>,
}

impl Finding {
    pub(crate) fn new(kind: Verdict, grade: Grade) -> Self {
        Self {
            kind,
            grade,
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
}

impl Verdict {
    /// As in the export: `deadlock`, `holder-blocked-on-io`.
    pub fn name(self) -> String {
        serde_json::to_value(self).ok().and_then(|name| name.as_str().map(str::to_owned)).unwrap_or_default()
    }
}
