//! The HPROF format: records and sub-records as borrowed views. Knows nothing of Java.

mod cursor;
mod frames;
mod outline;
mod prefetch;
mod split;
mod sub_record;
mod watch;

use std::num::NonZeroU64;

pub use cursor::{Cursor, IdSize};
pub use frames::RawFrame;
pub use outline::{Outline, Trust};
pub use split::{Loss, Walked, walk_in_parallel};
pub use sub_record::{Body, ClassDump, Heaps, RawObject, Root, RootKind, SubRecord, Type};
pub use watch::Watch;

pub const MAX_THREADS: usize = 4_000_000;

/// An object's address at the time of the dump. Java's null is `None`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ObjectId(NonZeroU64);

impl ObjectId {
    #[inline]
    pub fn new(raw: u64) -> Option<Self> {
        NonZeroU64::new(raw).map(Self)
    }

    #[inline]
    pub fn get(self) -> u64 {
        self.0.get()
    }
}

/// Names a symbol record. Zero names none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SymbolId(pub u64);

/// Joins a thread's root to its frame roots.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ThreadSerial(pub u32);

/// Joins a thread's root to its stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TraceSerial(pub u32);

#[derive(Debug, thiserror::Error)]
pub enum FormatError {
    #[error("is cut short: it ends inside the HPROF header. Copy the file again")]
    CutHeader,
    #[error("has an HPROF version other than 1.0.1 and 1.0.2")]
    Version,
    #[error(
        "has a damaged header: its ids would be {0} bytes wide, not 4 or 8. Copy it \
         again, in binary mode"
    )]
    IdSize(u32),
    #[error(
        "is cut short or damaged: it has no heap data in its {0} bytes. Copy it again in binary \
         mode, or check that the JVM finished writing it (an interrupted JDK 22+ leaves the heap \
         in .p0, .p1 files beside it)"
    )]
    NoHeap(usize),
    #[error("has {0} threads, and the limit is {MAX_THREADS}")]
    Threads(usize),
}
