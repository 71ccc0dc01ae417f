//! Adds what only a thread dump knows to the snapshot of a heap dump: owners of monitors, classes
//! that are being initialised, progress, and the stacks that the heap dump lacks.
//!
//! Objects move when the heap dump collects, so their addresses are no use.

use std::hash::Hash;

use hashbrown::HashMap;

use super::dump::{DumpedThread, ThreadDump};
use super::locks::{self, Known};
use super::parse::JSTACK;
use super::series::Series;
use super::{ThreadDumpError, by_unique_key};
use crate::knowledge::is_lambda;
use crate::model::{
    Activity, Address, Fingerprint, Frame, Gap, Label, Lock, LockKind, Note, ResourceKind,
    Snapshot, State, Thread, Wait, is_most, stack, start_of_name,
};

/// The positions of one thread in the snapshot and in the thread dump.
#[derive(Clone, Copy)]
struct Pair {
    ours: usize,
    theirs: usize,
}

/// Of several dumps, the one nearest to the heap dump is used: the last of those with the most
/// unchanged stacks.
pub fn join_thread_dump(snapshot: &mut Snapshot, series: &Series) -> Result<(), ThreadDumpError> {
    let candidates = series
        .dumps
        .iter()
        .enumerate()
        .filter_map(|(number, dump)| {
            let matched = match_threads(snapshot, dump)?;
            let is_as_it_was = |pair: &Pair| {
                is_unchanged(
                    snapshot,
                    &snapshot.threads[pair.ours],
                    &dump.threads[pair.theirs],
                )
            };
            let unchanged: Vec<Pair> = matched.iter().copied().filter(is_as_it_was).collect();
            Some((number, matched, unchanged))
        });
    let (number, matched, unchanged) = candidates
        .max_by_key(|candidate| candidate.2.len())
        .ok_or(ThreadDumpError::OtherProcess)?;
    let dump = &series.dumps[number];
    snapshot
        .notes
        .retain(|note| !matches!(note, Note::ThreadDump { .. } | Note::Series { .. }));
    snapshot.notes.push(Note::ThreadDump {
        used: (series.skipped + number + 1) as u32,
        of: (series.skipped + series.dumps.len()) as u32,
        joined: unchanged.len() as u32,
        changed: (matched.len() - unchanged.len()) as u32,
    });
    let last_compared = number.max(1).min(series.dumps.len() - 1);
    snapshot.notes.extend(series.note(last_compared));
    if dump.form == JSTACK {
        snapshot
            .gaps
            .retain(|gap| !matches!(gap, Gap::Initialising { .. }));
    }
    let progress = series.progress_around(number);
    for pair in &matched {
        progress[pair.theirs].write_to_one_that_has_changed(&mut snapshot.threads[pair.ours]);
    }
    unchanged
        .iter()
        .for_each(|pair| progress[pair.theirs].write_to(&mut snapshot.threads[pair.ours]));
    replace_guesses(snapshot, dump, &unchanged);
    fill_in_stacks(snapshot, dump, &unchanged);
    limit_ages_by_threads(snapshot, dump, &matched);
    raise_ages_of_loans(snapshot);
    Ok(())
}

/// `None` if the dump is of another process.
fn match_threads(snapshot: &Snapshot, dump: &ThreadDump) -> Option<Vec<Pair>> {
    let has = |test: fn(&DumpedThread) -> bool| dump.threads.iter().any(test);
    let pairs = if has(|thread| thread.number.is_some()) {
        pair_by(snapshot, dump, |ours| ours.number, |theirs| theirs.number)
    } else if has(|thread| !thread.name.is_empty() && !thread.frames.is_empty()) {
        pair_by(
            snapshot,
            dump,
            |ours| ours.fingerprint,
            |theirs| Some(Fingerprint::of(&theirs.name)),
        )
    } else {
        let places =
            |frames| Some(visible(frames).collect::<Vec<_>>()).filter(|places| !places.is_empty());
        pair_by(
            snapshot,
            dump,
            |ours| places(snapshot.stack(ours)),
            |theirs| places(&theirs.frames),
        )
    };
    // Another run of the same program has the same numbers and names, but not the
    // same native addresses.
    let is_same = |pair: &Pair| {
        let (ours, theirs) = (&snapshot.threads[pair.ours], &dump.threads[pair.theirs]);
        ours.native.zip(theirs.native).map_or_else(
            || have_alike_names(&ours.name, &theirs.name),
            |(a, b)| a == b,
        )
    };
    let matched: Vec<Pair> = pairs.iter().copied().filter(is_same).collect();
    let same_pid = snapshot
        .dump
        .pid
        .zip(dump.pid)
        .is_none_or(|(ours, theirs)| ours == theirs);
    (same_pid && is_most(matched.len(), pairs.len())).then_some(matched)
}

/// Pairs the threads whose key no other thread of the snapshot has.
fn pair_by<'a, K: Eq + Hash>(
    snapshot: &'a Snapshot,
    dump: &'a ThreadDump,
    ours: impl Fn(&'a Thread) -> Option<K>,
    theirs: impl Fn(&'a DumpedThread) -> Option<K>,
) -> Vec<Pair> {
    let mut positions = by_unique_key(
        snapshot
            .threads
            .iter()
            .enumerate()
            .filter_map(|(at, it)| Some((ours(it)?, at))),
    );
    let pair = |(at, thread)| {
        Some(Pair {
            ours: positions.remove(&theirs(thread)?)?,
            theirs: at,
        })
    };
    dump.threads.iter().enumerate().filter_map(pair).collect()
}

/// A virtual thread may have no name.
fn have_alike_names(ours: &str, theirs: &str) -> bool {
    theirs.is_empty() || start_of_name(ours) == start_of_name(theirs)
}

/// A loan has lasted for as long as its holders have stood still. Some pools have no
/// other time for it.
fn raise_ages_of_loans(snapshot: &mut Snapshot) {
    let mut pools = std::mem::take(&mut snapshot.pools);
    for loan in pools.iter_mut().flat_map(|pool| &mut pool.loans) {
        let still_ms = loan
            .holders
            .iter()
            .map(|&id| snapshot.thread(id).still_ms)
            .min()
            .flatten();
        still_ms.into_iter().for_each(|ms| loan.age.raise_to(ms));
    }
    snapshot.pools = pools;
}

/// No loan is older than the thread that made it, and no creation older than its creator.
fn limit_ages_by_threads(snapshot: &mut Snapshot, dump: &ThreadDump, matched: &[Pair]) {
    let Some(since_ms) = dump
        .local_time_ms
        .map(|time| time_until(time, snapshot.dump.taken_at_ms))
    else {
        return;
    };
    for pair in matched {
        let age = dump.threads[pair.theirs].age_ms;
        snapshot.threads[pair.ours].age.at_most_ms = age.map(|age| age.saturating_add(since_ms));
    }
    let mut pools = std::mem::take(&mut snapshot.pools);
    let oldest = |ids: &[Address]| {
        ids.iter()
            .map(|&id| snapshot.thread(id).age.at_most_ms)
            .collect::<Option<Vec<_>>>()?
            .into_iter()
            .max()
    };
    for pool in &mut pools {
        oldest(&pool.creators)
            .into_iter()
            .for_each(|age| pool.creating.limit_to(age));
        for loan in &mut pool.loans {
            oldest(&loan.holders)
                .into_iter()
                .for_each(|age| loan.age.limit_to(age));
        }
    }
    snapshot.pools = pools;
}

/// The time from the thread dump to the heap dump. Time zones differ by quarters of an hour, so
/// only the rest counts.
fn time_until(local_time_ms: i64, heap_dump_ms: u64) -> u64 {
    const QUARTER_HOUR_MS: i64 = 900_000;
    const TAKEN_AFTER_BY_MS: i64 = 5000;
    let rest = (heap_dump_ms as i64)
        .wrapping_sub(local_time_ms)
        .rem_euclid(QUARTER_HOUR_MS);
    if rest > QUARTER_HOUR_MS - TAKEN_AFTER_BY_MS {
        0
    } else {
        rest as u64
    }
}

/// Each tool leaves out different frames of the JDK's, so only the others are compared.
fn visible(frames: &[Frame]) -> impl Iterator<Item = (&str, &str, Option<u32>)> {
    let shown = frames
        .iter()
        .filter(|frame| !frame.is_jdk && !is_lambda(&frame.class));
    shown.map(|frame| (frame.class.as_str(), frame.method.as_str(), frame.line))
}

fn is_unchanged(snapshot: &Snapshot, thread: &Thread, dumped: &DumpedThread) -> bool {
    let limit = if dumped.is_truncated {
        visible(&dumped.frames).count()
    } else {
        usize::MAX
    };
    let same_frames = thread.stack.is_none()
        || visible(snapshot.stack(thread))
            .take(limit)
            .eq(visible(&dumped.frames));
    same_frames && (dumped.state != State::Blocked || thread.state == State::Blocked)
}

fn replace_guesses(snapshot: &mut Snapshot, dump: &ThreadDump, unchanged: &[Pair]) {
    let known: Vec<Known<'_>> = unchanged
        .iter()
        .map(|pair| (snapshot.threads[pair.ours].id, &dump.threads[pair.theirs]))
        .collect();
    // The heap dump knows the other locks better.
    let is_new = |lock: &Lock| matches!(lock.kind, LockKind::Monitor | LockKind::ClassInit);
    for mut lock in locks::contended(&known).into_iter().filter(is_new) {
        lock.label = Label::new(ResourceKind::Lock, snapshot.locks.len());
        // Without a stack to compare, there is no telling that it still has what it had.
        lock.owner = lock
            .owner
            .filter(|&owner| snapshot.thread(owner).stack.is_some());
        for at in lock
            .waiters
            .iter()
            .filter_map(|&id| snapshot.thread_index(id))
            .collect::<Vec<_>>()
        {
            let thread = &mut snapshot.threads[at];
            if thread
                .wait
                .is_none_or(|wait| wait.on.kind == ResourceKind::Lock)
            {
                let guess = thread
                    .wait
                    .and_then(|wait| snapshot.locks.get(wait.on.index())?.guessed_owner);
                lock.guessed_owner =
                    guess.filter(|_| lock.owner.is_none() && lock.kind == LockKind::Monitor);
                (thread.wait, thread.activity) = (
                    Some(Wait {
                        on: lock.label,
                        timed: false,
                    }),
                    Activity::Waiting,
                );
            }
        }
        snapshot.locks.push(lock);
    }
    relist_lock_waiters(snapshot);
}

/// Lists each lock's waiters anew from the threads, drops the locks that have none
/// left, and closes the gaps.
fn relist_lock_waiters(snapshot: &mut Snapshot) {
    snapshot
        .locks
        .iter_mut()
        .for_each(|lock| lock.waiters.clear());
    for thread in &snapshot.threads {
        if let Some(wait) = thread
            .wait
            .filter(|wait| wait.on.kind == ResourceKind::Lock)
        {
            snapshot.locks[wait.on.index()].waiters.push(thread.id);
        }
    }
    let mut locks = std::mem::take(&mut snapshot.locks);
    locks.retain(|lock| !lock.waiters.is_empty());
    for (index, lock) in locks.iter_mut().enumerate() {
        lock.label = Label::new(ResourceKind::Lock, index);
        for at in lock
            .waiters
            .iter()
            .filter_map(|&id| snapshot.thread_index(id))
            .collect::<Vec<_>>()
        {
            snapshot.threads[at]
                .wait
                .iter_mut()
                .for_each(|wait| wait.on = lock.label);
        }
    }
    snapshot.locks = locks;
}

/// Shows where a thread was that the heap dump has no stack for, and what it did. Its
/// locals stay unknown.
fn fill_in_stacks(snapshot: &mut Snapshot, dump: &ThreadDump, unchanged: &[Pair]) {
    let mut known = HashMap::new();
    for pair in unchanged {
        let (thread, frames) = (
            &mut snapshot.threads[pair.ours],
            &dump.threads[pair.theirs].frames,
        );
        if thread.stack.is_some() || frames.is_empty() {
            continue;
        }
        let (number, activity) = *known.entry(frames.as_ptr()).or_insert_with(|| {
            snapshot.stacks.push(frames.clone());
            (snapshot.stacks.len() as u32 - 1, stack::activity(frames))
        });
        thread.stack = Some(number);
        thread.activity = activity
            .filter(|_| thread.wait.is_none())
            .unwrap_or(thread.activity);
    }
}
