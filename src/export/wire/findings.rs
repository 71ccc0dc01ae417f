//! What the facts amount to.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::strings::{Address, Label};
use crate::diagnosis;
use crate::export::mirror::{Mirror, mirrored};
use crate::model;

/// One cause.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    /// Which.
    pub kind: Verdict,
    /// How sure: the grade of the weakest of its `evidence`.
    pub grade: Grade,
    /// How the things that it rests on are known.
    #[serde(default)]
    pub evidence: Vec<Basis>,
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

impl Mirror for Finding {
    type Model = diagnosis::Finding;

    fn of(finding: &diagnosis::Finding) -> Self {
        Self {
            kind: Mirror::of(&finding.kind),
            grade: Mirror::of(&finding.grade()),
            evidence: finding
                .evidence
                .bases()
                .map(|basis| Mirror::of(&basis))
                .collect(),
            reason: Mirror::of(&finding.reason),
            pools: Mirror::of(&finding.pools),
            loans: Mirror::of(&finding.loans),
            culprits: Mirror::of(&finding.culprits),
            victims: Mirror::of(&finding.victims),
            ruled_out: Mirror::of(&finding.ruled_out),
            proof: Mirror::of(&finding.proof),
            safe_size: Mirror::of(&finding.safe_size),
        }
    }

    fn into_model(self) -> diagnosis::Finding {
        diagnosis::Finding {
            kind: self.kind.into_model(),
            reason: self.reason.into_model(),
            pools: self.pools.into_model(),
            loans: self.loans.into_model(),
            culprits: self.culprits.into_model(),
            victims: self.victims.into_model(),
            ruled_out: self.ruled_out.into_model(),
            proof: self.proof.into_model(),
            safe_size: self.safe_size.into_model(),
            evidence: self.evidence.into_model().into_iter().collect(),
        }
    }
}

impl Finding {
    pub fn is_a_proved_circle(&self) -> bool {
        matches!(
            (&self.kind, &self.grade),
            (Verdict::Deadlock | Verdict::TimedDeadlock, Grade::Proved)
        )
    }
}

mirrored! {
    /// The kind of a finding, and the verdict on a dump. Between equally urgent findings, this is
    /// the order to fix them in.
    enum Verdict for diagnosis::Verdict {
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
}

mirrored! {
    /// How sure a finding is.
    enum Grade for model::Grade {
        /// It follows from the dump.
        Proved,
        /// The dump fits it, but some of its evidence falls short of a proof.
        Likely,
        /// It rests on a guess or on a partial dump, and makes the verdict `inconclusive`.
        Suspected,
    }
}

mirrored! {
    /// One way of knowing something.
    #[derive(Clone, Copy)]
    enum Basis for model::Basis {
        /// A pool, a lock or a framework wrote it down.
        Recorded,
        /// The path to the member leads through objects that nothing else reaches.
        Private,
        /// The search was complete, nothing refers to the member, and no thread could hide it.
        Unreferenced,
        /// Several threads reach the member through one object.
        Shared,
        /// The reference may be left over from work that has ended.
        Leftover,
        /// A static, a shared structure or another thread can reach the member too.
        Listed,
        /// Only a static, a shared structure or an idle thread reaches the member.
        Kept,
        /// Some references could not be read.
        Incomplete,
        /// Something unseen keeps the member's wrapper alive, and the stacks show who that is.
        Inferred,
        /// Nothing refers to the member, but compiled code could have it in a register.
        Hideable,
        /// The pool gives only an upper bound on the loan's age.
        AgeBound,
        /// The dump shows one moment, and not that it lasts.
        OneMoment,
        /// Something has the waiter's future or thread, and is taken to cancel it.
        MayBeCancelled,
        /// A holder sleeps after a borrow has failed, and will probably try again.
        Retrying,
        /// A session is taken to have the locks that its last statement takes, and
        /// others to wait for those.
        LocksOfAStatement,
        /// One of several threads is initialising the class, and the dump does not say which.
        OneOfTheInitialisers,
        /// No reference shows that the thread has the member, but it is in a place where it could.
        GuessedHolder,
        /// No thread dump says who owns the monitor.
        GuessedOwner,
        /// A thread or a task has the awaited object at hand, and is taken to be the
        /// one to end the wait.
        GuessedHelper,
        /// A session has an open transaction, but its last statement does not show the locks that
        /// others want.
        GuessedLocks,
        /// A callback or scheduled work has the member too, and may return it.
        HandedOn,
        /// More objects look lent than the pool counts.
        CountMismatch,
        /// The pool counts the loan, and does not say who has it.
        OnlyCounted,
        /// The member may be on its way out of the pool or back.
        InTransit,
        /// The executor starts more workers once its queue is full.
        ExecutorMayGrow,
        /// Nothing shows that it has lasted for more than a moment.
        UnknownDuration,
        /// Nobody is kept waiting, and a service that works as it was meant to could look the same.
        NoHarmShown,
        /// The threads are at work, and long work that gets on would look the same.
        MayBeLongWork,
        /// No thread can bring the JVM new work, but it may be meant to do nothing.
        NothingRuns,
        /// Part of the dump is missing or damaged.
        PartialDump,
    }
}

mirrored! {
    /// Why a pool is not explained.
    enum Reason for diagnosis::Reason {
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
}

mirrored! {
    /// A loan, by its pool and its position in that pool's `loans`.
    struct LoanRef for diagnosis::LoanRef {
        /// The pool.
        pool: Label,
        /// From 0.
        index: u32,
    }
}

mirrored! {
    /// With `threads × (needed − 1) + 1` members, some thread can always get all that it needs.
    struct SafeSize for diagnosis::SafeSize {
        /// How many threads can run this code at once.
        threads: u32,
        /// How many members one of them needs at once.
        needed: u32,
        /// The result.
        size: u64,
    }
}

mirrored! {
    /// The four Coffman conditions. Culprits and victims together are closed: none waits for a
    /// thread outside them.
    struct Proof for diagnosis::Proof {
        /// The resources on a cycle. None has a unit to give.
        mutual_exclusion: Vec<Label>,
        /// The threads on a cycle. Each holds one of those resources and waits for one.
        hold_and_wait: Vec<Address>,
        /// What could break the wait.
        no_preemption: Preemption,
        /// A shortest cycle. The next link's thread holds what this link's waits for, and the last
        /// leads to the first.
        circular_wait: Vec<Link>,
        /// Other resources that the victims wait for, or that the cycle depends on.
        behind: Vec<Label>,
    }
}

mirrored! {
    /// In a `deadlock`, both counts are 0.
    struct Preemption for diagnosis::Preemption {
        /// Threads on a cycle whose wait has a limit.
        timed_waits: u32,
        /// Loans that their pool will take back.
        reclaimable_loans: u32,
    }
}

mirrored! {
    /// A thread, and what it waits for.
    struct Link for diagnosis::Link {
        /// The thread.
        thread: Address,
        /// The resource that it is queued for, then any executor that this depends on.
        waits_for: Vec<Label>,
    }
}

mirrored! {
    /// Loans of one pool that are odd, and do no harm.
    struct Remark for diagnosis::Remark {
        /// What is odd about them.
        oddity: Oddity,
        /// Which they are.
        loans: Vec<LoanRef>,
    }
}

mirrored! {
    /// What is odd about a loan.
    enum Oddity for diagnosis::Oddity {
        /// Out for long, with a thread, a task or a callback.
        Long,
        /// Out for long, with no working holder.
        Kept,
        /// The pool does not say which member it is, so a leak would not show.
        OnlyCounted,
    }
}
