//! Thread dumps, alone or beside a heap dump. Only they know who owns a monitor, and whether a
//! thread has run.

mod alone;
mod dump;
mod join;
mod locks;
mod parse;
mod series;

use std::hash::Hash;

use hashbrown::HashMap;

pub use alone::snapshot_of_threads;
pub use join::join_thread_dump;
pub use series::Series;

#[derive(Debug, thiserror::Error)]
pub enum ThreadDumpError {
    #[error(
        "is not a heap dump, and has no thread dump in it. Take one with `jcmd PID Thread.print \
         -l > FILE`, or a heap dump with `jcmd PID GC.heap_dump FILE`"
    )]
    NoThreadDump,
    #[error(
        "has the names of threads, but no stacks. Take a thread dump with `jcmd PID \
         Thread.print -l > FILE`"
    )]
    NoStacks,
    #[error("is a thread dump in JSON that is cut short or damaged at its line {}, column {}", .0.line(), .0.column())]
    Json(serde_json::Error),
    #[error(
        "has its lines in reverse order. Turn it round with `tac`, or export it again \
         with the oldest first"
    )]
    Reversed,
    #[error("has more than {} threads in one dump", dump::MAX_THREADS)]
    TooManyThreads,
    #[error("is from another process than the dump beside it")]
    OtherProcess,
}

/// A key that several threads have tells none of them apart, and is left out.
fn by_unique_key<K: Eq + Hash, V>(threads: impl Iterator<Item = (K, V)>) -> HashMap<K, V> {
    let mut unique = HashMap::new();
    for (key, thread) in threads {
        unique
            .entry(key)
            .and_modify(|known| *known = None)
            .or_insert(Some(thread));
    }
    unique
        .into_iter()
        .filter_map(|(key, thread)| Some((key, thread?)))
        .collect()
}
