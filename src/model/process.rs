//! What tells one run of a JVM from another. Two pods of one service have the same threads, and
//! often the same pid.

use super::{Address, Fingerprint, Snapshot, Text};
use crate::model::is_most;

/// A few dozen threads decide it as surely as all of them.
const THREADS_KEPT: usize = 128;

#[derive(Clone, Debug, Default)]
pub struct Process {
    pid: Option<i64>,
    /// See `Dump::process_marks`.
    marks: Vec<u32>,
    /// In order of their keys.
    threads: Vec<KnownThread>,
}

/// The best name that a dump has for a thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ThreadKey {
    Number(i64),
    System(u64),
    Name(Fingerprint),
}

/// One thread, as a dump of any kind has it.
pub struct Sighting<'a> {
    pub key: ThreadKey,
    pub name: &'a str,
    pub native: Option<Address>,
    /// How often it has waited. That never goes down.
    pub waits: Option<u64>,
}

#[derive(Clone, Debug)]
struct KnownThread {
    key: ThreadKey,
    /// A virtual thread may have no name.
    first_word: Option<Fingerprint>,
    native: Option<Address>,
    waits: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Likeness {
    Different,
    /// Nothing speaks against it, but another run of the same program would look the same.
    Alike,
    Same,
}

impl Process {
    pub fn new<'a>(
        pid: Option<i64>,
        marks: &[u32],
        threads: impl Iterator<Item = Sighting<'a>>,
    ) -> Self {
        let mut threads: Vec<Sighting<'a>> = threads.collect();
        threads.sort_unstable_by_key(|thread| thread.key);
        let unique = threads
            .chunk_by(|a, b| a.key == b.key)
            .filter(|alike| alike.len() == 1)
            .flatten();
        let known = |thread: &Sighting<'_>| KnownThread {
            key: thread.key,
            first_word: (!thread.name.is_empty())
                .then(|| Fingerprint::of(&start_of_name(thread.name))),
            native: thread.native,
            waits: thread.waits,
        };
        Self {
            pid,
            marks: marks.to_vec(),
            threads: unique.take(THREADS_KEPT).map(known).collect(),
        }
    }

    pub fn of(snapshot: &Snapshot) -> Self {
        let threads = snapshot.threads.iter().filter_map(|thread| {
            let key = ThreadKey::Number(thread.number?);
            Some(Sighting {
                key,
                name: &thread.name,
                native: thread.native,
                waits: None,
            })
        });
        Self::new(snapshot.dump.pid, &snapshot.dump.process_marks, threads)
    }

    /// It has addresses in the JVM's own memory, which the system chooses anew for each run.
    pub fn is_distinct(&self) -> bool {
        !self.marks.is_empty() || self.threads.iter().any(|thread| thread.native.is_some())
    }

    pub fn likeness(&self, other: &Self) -> Likeness {
        if self
            .pid
            .zip(other.pid)
            .is_some_and(|(one, other)| one != other)
        {
            return Likeness::Different;
        }
        let same_if = |is_same| {
            if is_same {
                Likeness::Same
            } else {
                Likeness::Different
            }
        };
        let pairs = || {
            self.threads
                .iter()
                .filter_map(|thread| Some((thread, other.thread(thread.key)?)))
        };
        if let Some(agree) =
            majority(pairs().filter_map(|(one, other)| Some(one.native? == other.native?)))
        {
            return same_if(agree);
        }
        if !self.marks.is_empty() && !other.marks.is_empty() {
            return same_if(self.marks.iter().any(|mark| other.marks.contains(mark)));
        }
        let counts = || pairs().filter_map(|(one, other)| one.waits.zip(other.waits));
        let each_is_ahead =
            counts().any(|(one, other)| one > other) && counts().any(|(one, other)| one < other);
        let names_agree =
            majority(pairs().filter_map(|(one, other)| Some(one.first_word? == other.first_word?)));
        if each_is_ahead || names_agree == Some(false) {
            Likeness::Different
        } else {
            Likeness::Alike
        }
    }

    fn thread(&self, key: ThreadKey) -> Option<&KnownThread> {
        self.threads
            .binary_search_by_key(&key, |thread| thread.key)
            .ok()
            .map(|at| &self.threads[at])
    }
}

/// A request may have been added to a thread's name since another dump, and a console
/// may have mangled it.
pub fn start_of_name(name: &str) -> String {
    Text::name(name)
        .chars()
        .take_while(char::is_ascii_graphic)
        .collect()
}

/// `None` if there are no votes.
fn majority(votes: impl Iterator<Item = bool>) -> Option<bool> {
    let (all, yes) = votes.fold((0, 0), |(all, yes), vote| {
        (all + 1, yes + usize::from(vote))
    });
    (all > 0).then_some(is_most(yes, all))
}
