//! What could not be read, and what was chosen while reading.

use super::{Address, Text};

/// Something that the dump does not tell. It never counts as zero.
#[derive(Clone, Debug, PartialEq)]
pub enum Gap {
    /// The file ends before the dump does.
    CutShort {
        /// How many bytes there are.
        at: u64,
        /// The threads' stacks and locals were in the lost part.
        roots_lost: bool,
    },
    /// Bytes inside the heap cannot be parsed.
    Damaged {
        /// The offset of the first.
        at: u64,
        /// How many were passed over.
        bytes: u64,
    },
    /// The dump names no frame's locals, as with `jhsdb` or JDK 5.
    NoFrameRoots,
    /// A tool has overwritten names or numbers.
    Redacted {
        /// Counters and states can still be believed.
        numbers_intact: bool,
    },
    /// Virtual threads whose stacks the dump omits, as JDK 21 does when they are not mounted.
    HiddenStacks {
        /// How many.
        threads: u32,
    },
    /// Objects whose class the dump lacks, so that their references cannot be read.
    MissingClasses {
        /// How many classes.
        classes: u32,
    },
    /// Threads refer to objects that the dump lacks.
    MissingObjects {
        /// How many were met.
        objects: u32,
    },
    /// The search for holders reached its limit, and some references to these loans are unknown.
    SearchLimit {
        /// How many loans.
        loans: u32,
    },
    /// Something that looks like a pool, of a kind that no reader knows.
    UnknownPool {
        /// Its class.
        class: Text,
        /// Threads that wait inside it.
        waiters: u32,
        /// The lines of a rule that may describe it.
        draft_rule: Vec<Text>,
    },
    /// An object of a known class that does not have the known layout.
    Unreadable {
        /// Its class.
        class: Text,
        /// Its address.
        address: Address,
        /// The field that did not fit.
        cause: Text,
    },
    /// Only thread dumps were read. They show no pool's counts or holders, and no executor's queue.
    NoHeap,
    /// The thread dump is cut short, or lists only some of the threads.
    SomeThreads,
    /// The thread dump took its threads one after another, so a circle in it need
    /// never have been closed.
    TakenInTurn,
    /// The thread dump does not say whether these threads run, or are blocked on a monitor.
    UnknownStates {
        /// How many.
        threads: u32,
    },
    /// The thread dump does not say who owns the locks that these threads wait for.
    UnknownOwners {
        /// How many.
        threads: u32,
    },
    /// The thread dump has only the top of the stacks of these threads, which wait or are in a call.
    ShortStacks {
        /// How many.
        threads: u32,
    },
    /// The JVM has virtual threads, which this form of thread dump leaves out.
    NoVirtualThreads,
    /// Threads are in static initialisers. A heap dump shows them as running, even if
    /// they wait for each other.
    Initialising {
        /// The classes that they initialise.
        classes: Vec<Text>,
    },
    /// No pool of a known library is in the dump.
    NoKnownPool {
        /// The libraries that are known.
        looked_for: Vec<Text>,
    },
}

impl Gap {
    pub fn makes_partial(&self) -> bool {
        match self {
            Self::CutShort { .. }
            | Self::Damaged { .. }
            | Self::NoFrameRoots
            | Self::Redacted { .. } => true,
            Self::MissingClasses { .. } | Self::MissingObjects { .. } => true,
            Self::HiddenStacks { .. } | Self::SearchLimit { .. } => false,
            Self::UnknownPool { .. } | Self::Unreadable { .. } | Self::NoKnownPool { .. } => false,
            Self::NoHeap | Self::SomeThreads | Self::TakenInTurn | Self::UnknownStates { .. } => {
                false
            }
            Self::ShortStacks { .. } => false,
            Self::NoVirtualThreads | Self::UnknownOwners { .. } | Self::Initialising { .. } => {
                false
            }
        }
    }

    /// Whether a hang could lie in what is missing, and leave no sign in the rest.
    pub fn may_hide_a_fault(&self) -> bool {
        match self {
            // These bear on single loans, whose claims say so.
            Self::HiddenStacks { .. } | Self::SearchLimit { .. } => false,
            Self::NoKnownPool { .. } | Self::NoHeap | Self::TakenInTurn => false,
            _ => true,
        }
    }
}

/// A choice that the reader should know of.
#[derive(Clone, Debug, PartialEq)]
pub enum Note {
    /// The file holds several heaps.
    SeveralHeaps {
        /// The one that was read, from 1.
        used: u32,
        /// How many there are.
        of: u32,
    },
    /// Pools that nothing refers to any more were left out.
    GarbagePools {
        /// How many.
        pools: u32,
    },
    /// A thread dump was joined.
    ThreadDump {
        /// Which of the file's dumps, from 1.
        used: u32,
        /// How many the file holds.
        of: u32,
        /// Threads whose stack is the same in both dumps.
        joined: u32,
        /// Threads that were ignored because their stack had changed.
        changed: u32,
    },
    /// Several thread dumps were compared.
    Series {
        /// How many.
        dumps: u32,
        /// The time from the first to the last, where they give it.
        interval_ms: Option<u64>,
    },
    /// One for each earlier heap dump of the same JVM, the earliest first.
    Earlier {
        /// How long before this dump it was taken.
        before_ms: u64,
        /// Its live threads.
        threads: u32,
        /// The tasks in the queues of its executors.
        queued: u32,
    },
    /// Only thread dumps were used. A heap dump of the same JVM, from another moment,
    /// shows no fault.
    HeapWasHealthy,
    /// Several files were taken to be of one JVM, though they cannot prove that.
    TakenForOneJvm,
    /// Only one of several such files was used. Together they show less.
    OnlyTheWorstFile,
    /// An earlier dump of the same JVM was compared.
    Compared {
        /// The time between the two.
        interval_ms: u64,
    },
}
