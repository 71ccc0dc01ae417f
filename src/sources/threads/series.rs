//! Several thread dumps of one JVM, and what they show of each thread's progress.
//!
//! The same stack twice shows nothing: a loop of short calls has one stack too. A thread has stood still only if a
//! counter of its work has stayed the same.

use hashbrown::HashMap;

use super::dump::{DumpedThread, ThreadDump};
use super::parse::parse;
use super::{ThreadDumpError, by_unique_key};
use crate::model::stack::{self, Awaited};
use crate::model::{Activity, Note, State, Thread};

/// Of a log with more dumps, the last ones are kept.
const MOST_DUMPS: usize = 16;
const RECENT_MS: u64 = 300_000;
/// Windows counts a thread's time in steps of this many microseconds, so a little work may not show.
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

#[derive(PartialEq, Eq, Hash)]
enum Identity<'a> {
    Number(i64),
    System(u64),
    Name(&'a str),
}

#[derive(PartialEq, Eq)]
enum Change {
    HasRun,
    StoodStill,
    Unknown,
}

impl Series {
    /// Adds the dumps of one file. Of a log that spans a restart, only those of the last run count.
    pub fn add(&mut self, text: &[u8], has_read: &dyn Fn(usize)) -> Result<(), ThreadDumpError> {
        let (mut own, mut has_names) = (Vec::<ThreadDump>::new(), false);
        let mut found = |dump: ThreadDump| {
            has_names = true;
            if dump.threads.iter().all(|thread| thread.frames.is_empty() && thread.blocker.is_none()) {
                return;
            }
            let before = own.last().filter(|last| are_alike(last, &dump));
            // One that a crash or a rotation has cut says less than the whole one before it.
            if !dump.has_every_thread() && before.is_some_and(ThreadDump::has_every_thread) {
                self.skipped += 1;
                return;
            }
            let kept = if before.is_some() { MOST_DUMPS - 1 } else { 0 };
            self.skipped += own.drain(..own.len().saturating_sub(kept)).count();
            own.push(dump);
        };
        parse(text, &mut found, has_read)?;
        match (own.first(), self.dumps.last()) {
            _ if own.iter().any(ThreadDump::has_reversed_lines) => return Err(ThreadDumpError::Reversed),
            (None, _) if has_names => return Err(ThreadDumpError::NoStacks),
            (None, _) => return Err(ThreadDumpError::NoThreadDump),
            (Some(new), Some(known)) if !are_alike(known, new) => return Err(ThreadDumpError::OtherProcess),
            _ => {}
        }
        self.bytes += text.len() as u64;
        self.dumps.append(&mut own);
        // A shell lists `dump-10` before `dump-2`.
        if self.dumps.iter().all(|dump| uptime_ms(dump).is_some()) {
            self.dumps.sort_by_cached_key(uptime_ms);
        } else if self.dumps.iter().all(|dump| dump.local_time_ms.is_some()) {
            self.dumps.sort_by_key(|dump| dump.local_time_ms);
        }
        self.skipped += self.dumps.drain(..self.dumps.len().saturating_sub(MOST_DUMPS)).count();
        Ok(())
    }

    /// For each thread of one dump, what the dumps before it show.
    pub(super) fn progress(&self, of: usize) -> Vec<Progress> {
        let dump = &self.dumps[of];
        let mut progress = vec![Progress::default(); dump.threads.len()];
        let has_a_fine_clock = dump.threads.iter().filter_map(|thread| thread.cpu_us).any(is_between_coarse_steps);
        let mut still: Vec<usize> = (0..dump.threads.len()).collect();
        for (steps_back, earlier) in self.dumps[..of].iter().rev().enumerate() {
            let (before, interval) = (by_identity(earlier), interval_ms(earlier, dump));
            still.retain(|&at| {
                let Some(then) = before.get(&identity(&dump.threads[at])).copied() else { return false };
                let change = change(then, &dump.threads[at], has_a_fine_clock);
                if steps_back == 0 {
                    progress[at].is_at_the_same_place = then.frames == dump.threads[at].frames;
                    // One that was idle, or was seen long ago, may have come here since and stuck.
                    let was_at_work = stack::activity(&then.frames) != Some(Activity::Idle);
                    progress[at].has_run = change == Change::HasRun && was_at_work && interval < Some(RECENT_MS);
                }
                if change == Change::StoodStill {
                    progress[at].still_ms = interval;
                }
                change == Change::StoodStill
            });
        }
        progress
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
}

fn change(then: &DumpedThread, now: &DumpedThread, has_a_fine_clock: bool) -> Change {
    let is_parked = !matches!(now.state, State::Runnable | State::Unknown);
    let token = |thread: &DumpedThread| thread.blocker.as_ref().map(|blocker| blocker.token);
    if then.frames != now.frames || then.cpu_us.zip(now.cpu_us).is_some_and(|(then, now)| now > then) {
        Change::HasRun
    } else if then.cpu_us.is_some() && then.cpu_us == now.cpu_us && has_a_fine_clock {
        Change::StoodStill
    } else if let Some((then, now)) = then.waits.zip(now.waits).filter(|_| is_parked) {
        if then == now { Change::StoodStill } else { Change::HasRun }
    } else if token(now).is_some() && token(then) == token(now) && stack::awaited(&now.frames) == Awaited::Result {
        // Each wait for a result has an object of its own.
        Change::StoodStill
    } else {
        Change::Unknown
    }
}

fn is_between_coarse_steps(cpu_us: u64) -> bool {
    (ROUNDING_US..COARSE_STEP_US - ROUNDING_US).contains(&(cpu_us % COARSE_STEP_US))
}

fn identity(thread: &DumpedThread) -> Identity<'_> {
    let by_system = || thread.system_id.map(Identity::System);
    thread.number.map(Identity::Number).or_else(by_system).unwrap_or(Identity::Name(&thread.name))
}

fn by_identity(dump: &ThreadDump) -> HashMap<Identity<'_>, &DumpedThread> {
    by_unique_key(dump.threads.iter().map(|thread| (identity(thread), thread)))
}

/// Whether they can be of one process. Another run of a program has the same numbers, but not the same addresses.
fn are_alike(one: &ThreadDump, other: &ThreadDump) -> bool {
    let known = by_identity(one);
    let pairs = other.threads.iter().filter_map(|thread| Some((known.get(&identity(thread)).copied()?, thread)));
    let is_same = |(one, other): (&DumpedThread, &DumpedThread)| match one.native.zip(other.native) {
        Some((one, other)) => one == other,
        None => one.name.split(' ').next() == other.name.split(' ').next(),
    };
    let votes: Vec<bool> = pairs.map(is_same).collect();
    let same_pid = one.pid.zip(other.pid).is_none_or(|(one, other)| one == other);
    let has_the_same_form = one.form == other.form;
    same_pid && (2 * votes.iter().filter(|&&same| same).count() > votes.len() || votes.is_empty() && !has_the_same_form)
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
