//! Several thread dumps of one JVM, and what they show of each thread's progress.
//!
//! The same stack twice shows nothing: a loop of short calls has one stack too. A thread has stood
//! still only if a counter of its work has stayed the same.

use hashbrown::HashMap;

use super::dump::{DumpedThread, ThreadDump};
use super::parse::parse;
use super::{ThreadDumpError, by_unique_key};
use crate::model::stack::{self, Awaited};
use crate::model::{
    Activity, Fingerprint, LastingHashes, Likeness, Note, Process, Sighting, State, Thread,
    ThreadKey,
};

/// Of a log with more dumps, the last ones are kept.
const MOST_DUMPS: usize = 16;
const RECENT_MS: u64 = 300_000;
/// Windows counts a thread's time in steps of this many microseconds, so a little
/// work may not show.
const COARSE_STEP_US: u64 = 15_625;
/// `cpu=` is rounded to this.
const ROUNDING_US: u64 = 10;

/// Earliest first.
#[derive(Default)]
pub struct Series {
    pub(super) dumps: Vec<ThreadDump>,
    /// How many earlier dumps were left out.
    pub(super) skipped: usize,
    pub(super) bytes: u64,
}

#[derive(Clone, Copy, Default)]
pub struct Progress {
    is_at_the_same_place: bool,
    still_ms: Option<u64>,
    pub has_run: bool,
}

#[derive(PartialEq, Eq)]
enum Change {
    HasRun,
    StoodStill,
    Unknown,
}

impl Series {
    /// The dumps of one file. Of a log that spans a restart, only those of the last run count.
    pub fn read(text: &[u8], has_read: &dyn Fn(usize)) -> Result<Self, ThreadDumpError> {
        let (mut series, mut has_names) = (
            Self {
                bytes: text.len() as u64,
                ..Self::default()
            },
            false,
        );
        let mut found = |dump: ThreadDump| {
            has_names = true;
            if dump
                .threads
                .iter()
                .any(|thread| !thread.frames.is_empty() || thread.blocker.is_some())
            {
                series.add_the_next(dump);
            }
        };
        parse(text, &mut found, has_read)?;
        if series.dumps.iter().any(ThreadDump::has_reversed_lines) {
            return Err(ThreadDumpError::Reversed);
        } else if series.is_empty() {
            return Err(if has_names {
                ThreadDumpError::NoStacks
            } else {
                ThreadDumpError::NoThreadDump
            });
        }
        series.put_in_order();
        Ok(series)
    }

    fn add_the_next(&mut self, dump: ThreadDump) {
        let is_of_this_run =
            |last: &&ThreadDump| process(last).likeness(&process(&dump)) != Likeness::Different;
        let before = self.dumps.last().filter(is_of_this_run);
        // One that a crash or a rotation has cut says less than the whole one before it.
        if !dump.has_every_thread() && before.is_some_and(ThreadDump::has_every_thread) {
            self.skipped += 1;
            return;
        }
        self.keep_the_last(if before.is_some() { MOST_DUMPS - 1 } else { 0 });
        self.dumps.push(dump);
    }

    /// Adds the dumps of another file of the same JVM.
    pub fn append(&mut self, mut other: Self) {
        self.bytes += other.bytes;
        self.skipped += other.skipped;
        self.dumps.append(&mut other.dumps);
        self.put_in_order();
        self.keep_the_last(MOST_DUMPS);
    }

    /// A shell lists `dump-10` before `dump-2`, and a folder may have a dump and a copy of it.
    fn put_in_order(&mut self) {
        if self.dumps.iter().all(|dump| uptime_ms(dump).is_some()) {
            self.dumps.sort_by_cached_key(uptime_ms);
            self.dumps.dedup_by(|one, other| {
                uptime_ms(one) == uptime_ms(other) && are_copies(one, other)
            });
        } else if self.dumps.iter().all(|dump| dump.local_time_ms.is_some()) {
            self.dumps.sort_by_key(|dump| dump.local_time_ms);
            self.dumps.dedup_by(|one, other| are_copies(one, other));
        } else {
            self.sort_by_waits();
        }
    }

    /// Actuator's JSON has no date, but its counts only go up.
    fn sort_by_waits(&mut self) {
        let mut dumps_with: HashMap<ThreadKey, usize> = HashMap::new();
        let threads = self.dumps.iter().flat_map(|dump| &dump.threads);
        for thread in threads.filter(|thread| thread.waits.is_some()) {
            *dumps_with.entry(identity(thread)).or_default() += 1;
        }
        let all = self.dumps.len();
        let is_in_all = |thread: &&DumpedThread| dumps_with.get(&identity(thread)) == Some(&all);
        self.dumps.sort_by_cached_key(|dump| {
            let threads = dump.threads.iter().filter(is_in_all);
            threads
                .filter_map(|it| it.waits.map(u128::from))
                .sum::<u128>()
        });
    }

    fn keep_the_last(&mut self, dumps: usize) {
        self.skipped += self
            .dumps
            .drain(..self.dumps.len().saturating_sub(dumps))
            .count();
    }

    pub fn len(&self) -> usize {
        self.dumps.len()
    }

    pub fn is_empty(&self) -> bool {
        self.dumps.is_empty()
    }

    pub fn process(&self) -> Process {
        self.dumps.last().map(process).unwrap_or_default()
    }

    pub fn is_taken_in_turn(&self) -> bool {
        self.dumps.iter().all(|dump| dump.is_taken_in_turn)
    }

    /// For each thread of one dump, what the dumps before it show.
    pub(super) fn progress(&self, of: usize) -> Vec<Progress> {
        let dump = &self.dumps[of];
        let mut progress = vec![Progress::default(); dump.threads.len()];
        let has_a_fine_clock = dump
            .threads
            .iter()
            .filter_map(|thread| thread.cpu_us)
            .any(is_between_coarse_steps);
        let mut still: Vec<usize> = (0..dump.threads.len()).collect();
        for (steps_back, earlier) in self.dumps[..of].iter().rev().enumerate() {
            let (before, interval) = (by_identity(earlier), interval_ms(earlier, dump));
            still.retain(|&at| {
                let Some(then) = before.get(&identity(&dump.threads[at])).copied() else {
                    return false;
                };
                let now = &dump.threads[at];
                let change = change(then, now, has_a_fine_clock);
                if steps_back == 0 {
                    progress[at].is_at_the_same_place = is_at_the_same_place(then, now);
                    // One that was idle, or was seen long ago, may have come here since and stuck.
                    let was_at_work = stack::activity(&then.frames) != Some(Activity::Idle);
                    progress[at].has_run =
                        change == Change::HasRun && was_at_work && interval < Some(RECENT_MS);
                }
                if change == Change::StoodStill {
                    progress[at].still_ms = interval;
                }
                change == Change::StoodStill
            });
        }
        progress
    }

    /// The same, but the first dump is compared with the one after it.
    pub(super) fn progress_around(&self, of: usize) -> Vec<Progress> {
        let (0, Some(next)) = (of, self.dumps.get(1)) else {
            return self.progress(of);
        };
        let of_the_next = by_unique_key(next.threads.iter().map(identity).zip(self.progress(1)));
        let progress = |thread| {
            of_the_next
                .get(&identity(thread))
                .copied()
                .unwrap_or_default()
        };
        self.dumps[0].threads.iter().map(progress).collect()
    }

    pub(super) fn note(&self, last: usize) -> Option<Note> {
        (last > 0).then(|| Note::Series {
            dumps: last as u32 + 1,
            interval_ms: interval_ms(&self.dumps[0], &self.dumps[last]),
        })
    }
}

impl Progress {
    pub fn write_to(self, thread: &mut Thread) {
        thread.unmoved |= self.is_at_the_same_place;
        (thread.still_ms, thread.has_run) = (self.still_ms, self.has_run);
    }

    /// Its stack in a heap dump is another. If it runs, it may be in the same loop all the same.
    pub fn write_to_one_that_has_changed(self, thread: &mut Thread) {
        thread.unmoved |= self.is_at_the_same_place && thread.activity == Activity::Working;
        thread.has_run = self.has_run;
    }
}

/// A thread that runs in a loop is at another line each time.
fn is_at_the_same_place(then: &DumpedThread, now: &DumpedThread) -> bool {
    let runs =
        |it: &DumpedThread| it.state == State::Runnable && stack::activity(&it.frames).is_none();
    then.frames == now.frames
        || (runs(then) && runs(now) && stack::may_be_of_one_loop(&then.frames, &now.frames))
}

fn change(then: &DumpedThread, now: &DumpedThread, has_a_fine_clock: bool) -> Change {
    let is_parked = !matches!(now.state, State::Runnable | State::Unknown);
    let token = |thread: &DumpedThread| thread.blocker.as_ref().map(|blocker| blocker.token);
    if then.frames != now.frames
        || then
            .cpu_us
            .zip(now.cpu_us)
            .is_some_and(|(then, now)| now > then)
    {
        Change::HasRun
    } else if then.cpu_us.is_some() && then.cpu_us == now.cpu_us && has_a_fine_clock {
        Change::StoodStill
    } else if let Some((then, now)) = then.waits.zip(now.waits).filter(|_| is_parked) {
        if then == now {
            Change::StoodStill
        } else {
            Change::HasRun
        }
    } else if token(now).is_some()
        && token(then) == token(now)
        && stack::awaited(&now.frames) == Awaited::Result
    {
        // Each wait for a result has an object of its own.
        Change::StoodStill
    } else {
        Change::Unknown
    }
}

fn is_between_coarse_steps(cpu_us: u64) -> bool {
    (ROUNDING_US..COARSE_STEP_US - ROUNDING_US).contains(&(cpu_us % COARSE_STEP_US))
}

fn identity(thread: &DumpedThread) -> ThreadKey {
    let by_system = || thread.system_id.map(ThreadKey::System);
    let by_name = || ThreadKey::Name(Fingerprint::of(&thread.name));
    thread
        .number
        .map(ThreadKey::Number)
        .or_else(by_system)
        .unwrap_or_else(by_name)
}

fn by_identity(dump: &ThreadDump) -> HashMap<ThreadKey, &DumpedThread> {
    by_unique_key(dump.threads.iter().map(|thread| (identity(thread), thread)))
}

fn process(dump: &ThreadDump) -> Process {
    let threads = dump.threads.iter().map(|thread| Sighting {
        key: identity(thread),
        name: &thread.name,
        native: thread.native,
        waits: thread.waits,
        hashes: lasting_hashes(dump, thread),
    });
    Process::new(dump.pid, &[], threads)
}

fn lasting_hashes(dump: &ThreadDump, thread: &DumpedThread) -> LastingHashes {
    if !dump.has_identity_hashes {
        return LastingHashes::default();
    }
    LastingHashes {
        queue: thread.own_queue().map(|token| token.0),
        executor: thread.container.map(|token| token.0),
    }
}

fn are_copies(one: &ThreadDump, other: &ThreadDump) -> bool {
    let have_the_same_stacks = one
        .threads
        .iter()
        .map(|it| &it.frames)
        .eq(other.threads.iter().map(|it| &it.frames));
    one.local_time_ms == other.local_time_ms && have_the_same_stacks
}

/// The age of the oldest thread.
fn uptime_ms(dump: &ThreadDump) -> Option<u64> {
    dump.threads.iter().filter_map(|thread| thread.age_ms).max()
}

fn interval_ms(earlier: &ThreadDump, later: &ThreadDump) -> Option<u64> {
    let by_uptime = || uptime_ms(later)?.checked_sub(uptime_ms(earlier)?);
    // A date is rounded down to its second.
    let by_date = || u64::try_from(later.local_time_ms? - earlier.local_time_ms?).ok();
    by_uptime().or_else(by_date)
}
