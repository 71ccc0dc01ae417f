//! What tells one run of a JVM from another. Two pods of one service have the same threads, and
//! often the same pid.

use super::{Address, Fingerprint, Snapshot, Text};
use crate::model::is_most;

/// A few dozen threads decide it as surely as all of them.
const THREADS_KEPT: usize = 128;
/// Linux gives no lower id to a process that starts after it has booted. In a container, every
/// pod's JVM has the same low id.
const LOWEST_PID_ON_A_HOST: i64 = 300;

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
    pub hashes: LastingHashes,
}

/// The identity hashes of objects that a thread has for life. Two runs mostly differ in them. Runs
/// that have done exactly the same may not, as HotSpot can start from a fixed seed.
#[derive(Clone, Copy, Debug, Default)]
pub struct LastingHashes {
    /// Of the queue at which it waits between two jobs.
    pub queue: Option<u64>,
    pub executor: Option<u64>,
}

#[derive(Clone, Debug)]
struct KnownThread {
    key: ThreadKey,
    /// A virtual thread may have no name.
    first_word: Option<Fingerprint>,
    native: Option<Address>,
    waits: Option<u64>,
    hashes: LastingHashes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Likeness {
    Different,
    /// Nothing speaks against it, but any other pod of the service would look the same.
    Unknown,
    /// They agree in something that two pods seldom share.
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
            hashes: thread.hashes,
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
                hashes: LastingHashes::default(),
            })
        });
        Self::new(snapshot.dump.pid, &snapshot.dump.process_marks, threads)
    }

    /// It has addresses in the JVM's own memory, which the system chooses anew for each run.
    pub fn is_distinct(&self) -> bool {
        !self.marks.is_empty() || self.threads.iter().any(|thread| thread.native.is_some())
    }

    pub fn likeness(&self, other: &Self) -> Likeness {
        let pids = self.pid.zip(other.pid);
        if pids.is_some_and(|(one, other)| one != other) {
            return Likeness::Different;
        }
        match self.has_the_addresses_of(other) {
            Some(true) => return Likeness::Same,
            Some(false) => return Likeness::Different,
            None => {}
        }
        let names_agree = self.mostly_agrees(other, |thread| thread.first_word);
        let hashes_agree = self
            .mostly_agrees(other, |thread| thread.hashes.queue)
            .or_else(|| self.mostly_agrees(other, |thread| thread.hashes.executor));
        let each_is_ahead = self.is_ahead_of(other) && other.is_ahead_of(self);
        let has_one_pid_on_a_host = pids.is_some_and(|(pid, _)| pid >= LOWEST_PID_ON_A_HOST);
        if each_is_ahead || names_agree == Some(false) || hashes_agree == Some(false) {
            Likeness::Different
        } else if hashes_agree == Some(true) || has_one_pid_on_a_host {
            Likeness::Alike
        } else {
            Likeness::Unknown
        }
    }

    /// `None` if they have no addresses of the same kind.
    fn has_the_addresses_of(&self, other: &Self) -> Option<bool> {
        let both_have_marks = !self.marks.is_empty() && !other.marks.is_empty();
        let share_a_mark = || self.marks.iter().any(|mark| other.marks.contains(mark));
        self.mostly_agrees(other, |thread| thread.native)
            .or_else(|| both_have_marks.then(share_a_mark))
    }

    /// Some thread has waited more often than it has in `other`.
    fn is_ahead_of(&self, other: &Self) -> bool {
        self.pairs(other, |thread| thread.waits)
            .any(|(one, other)| one > other)
    }

    /// `None` if no thread has this value in both.
    fn mostly_agrees<T: Eq>(
        &self,
        other: &Self,
        value: fn(&KnownThread) -> Option<T>,
    ) -> Option<bool> {
        let (mut all, mut equal) = (0, 0);
        for (one, other) in self.pairs(other, value) {
            all += 1;
            equal += usize::from(one == other);
        }
        (all > 0).then_some(is_most(equal, all))
    }

    /// The two values of each thread that has one in both.
    fn pairs<T>(
        &self,
        other: &Self,
        value: fn(&KnownThread) -> Option<T>,
    ) -> impl Iterator<Item = (T, T)> {
        self.threads
            .iter()
            .filter_map(move |thread| value(thread).zip(value(other.thread(thread.key)?)))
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
