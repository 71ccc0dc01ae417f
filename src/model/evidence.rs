//! How each thing is known, and how sure that makes whatever rests on it. Every grade
//! comes from here.

/// How sure a finding is, the surest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Grade {
    Proved,
    Likely,
    Suspected,
}

macro_rules! bases {
    ($($(#[$doc:meta])* $basis:ident => $grade:ident,)*) => {
        /// One way of knowing something.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Basis { $($(#[$doc])* $basis,)* }

        impl Basis {
            pub const ALL: &[Self] = &[$(Self::$basis),*];

            /// The most that can rest on it.
            pub fn grade(self) -> Grade {
                match self { $(Self::$basis => Grade::$grade,)* }
            }
        }
    };
}

bases! {
    /// A pool, a lock or a framework wrote it down.
    Recorded => Proved,
    /// The path to the member leads through objects that nothing else reaches.
    Private => Proved,
    /// The search was complete, nothing refers to the member, and no thread could hide it.
    Unreferenced => Proved,

    /// Several threads reach the member through one object.
    Shared => Likely,
    /// The reference may be left over from work that has ended.
    Leftover => Likely,
    /// A static, a shared structure or another thread can reach the member too.
    Listed => Likely,
    /// Only a static, a shared structure or an idle thread reaches the member.
    Kept => Likely,
    /// Some references could not be read.
    Incomplete => Likely,
    /// Something unseen keeps the member's wrapper alive, and the stacks show who that is.
    Inferred => Likely,
    /// Nothing refers to the member, but compiled code could have it in a register.
    Hideable => Likely,
    /// The pool gives only an upper bound on the loan's age.
    AgeBound => Likely,
    /// The dump shows one moment, and not that it lasts.
    OneMoment => Likely,
    /// Something has the waiter's future or thread, and is taken to cancel it.
    MayBeCancelled => Likely,
    /// A holder sleeps after a borrow has failed, and will probably try again.
    Retrying => Likely,
    /// A session is taken to have the locks that its last statement takes, and others
    /// to wait for those.
    LocksOfAStatement => Likely,
    /// One of several threads is initialising the class, and the dump does not say which.
    OneOfTheInitialisers => Likely,

    /// No reference shows that the thread has the member, but it is in a place where it could.
    GuessedHolder => Suspected,
    /// No thread dump says who owns the monitor.
    GuessedOwner => Suspected,
    /// A thread or a task has the awaited object at hand, and is taken to be the one
    /// to end the wait.
    GuessedHelper => Suspected,
    /// A session has an open transaction, but its last statement does not show the locks that
    /// others want.
    GuessedLocks => Suspected,
    /// A callback or scheduled work has the member too, and may return it.
    HandedOn => Suspected,
    /// More objects look lent than the pool counts.
    CountMismatch => Suspected,
    /// The pool counts the loan, and does not say who has it.
    OnlyCounted => Suspected,
    /// The member may be on its way out of the pool or back.
    InTransit => Suspected,
    /// The executor starts more workers once its queue is full.
    ExecutorMayGrow => Suspected,
    /// Nothing shows that it has lasted for more than a moment.
    UnknownDuration => Suspected,
    /// Nobody is kept waiting, and a service that works as it was meant to could look the same.
    NoHarmShown => Suspected,
    /// The threads are at work, and long work that gets on would look the same.
    MayBeLongWork => Suspected,
    /// No thread can bring the JVM new work, but it may be meant to do nothing.
    NothingRuns => Suspected,
    /// Part of the dump is missing or damaged.
    PartialDump => Suspected,
}

/// All that something rests on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Evidence(u32);

impl Evidence {
    pub const NONE: Self = Self(0);

    pub fn has(self, basis: Basis) -> bool {
        self.0 & Self::from(basis).0 != 0
    }

    pub fn add(&mut self, more: impl Into<Self>) {
        self.0 |= more.into().0;
    }

    pub fn with(mut self, more: impl Into<Self>) -> Self {
        self.add(more);
        self
    }

    pub fn bases(self) -> impl Iterator<Item = Basis> {
        Basis::ALL
            .iter()
            .copied()
            .filter(move |&basis| self.has(basis))
    }

    /// A chain is as sure as its weakest link.
    pub fn grade(self) -> Grade {
        self.bases()
            .map(Basis::grade)
            .max()
            .unwrap_or(Grade::Proved)
    }

    /// Whether everyone who could end a wait is known, even if not which of them should, or why.
    /// That is enough to prove that a thread will never run again.
    pub fn names_everyone(self) -> bool {
        self.bases().all(|basis| {
            basis.grade() == Grade::Proved || matches!(basis, Basis::Shared | Basis::Leftover)
        })
    }
}

impl From<Basis> for Evidence {
    fn from(basis: Basis) -> Self {
        Self(1 << basis as u32)
    }
}

impl<T: Into<Self>> FromIterator<T> for Evidence {
    fn from_iter<I: IntoIterator<Item = T>>(parts: I) -> Self {
        parts.into_iter().fold(Self::default(), Self::with)
    }
}
