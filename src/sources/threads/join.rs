//! Takes the owners of monitors from a thread dump, which alone knows them.
//!
//! Threads are joined by number and name. Objects move when the heap dump collects, so addresses are no use.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use super::JoinError;
use super::parse::{self, DumpedThread, ThreadDump};
use crate::knowledge::{is_jdk, is_lambda};
use crate::model::{Address, Frame, Label, Lock, LockKind, Note, ResourceKind, Snapshot, State, Thread, Wait};

/// `jstack` prints no more frames than this.
const PRINTED_FRAMES: usize = 1024;

/// Of several dumps in the file, the one nearest to the heap dump is used: that with the most unchanged stacks.
pub fn join_thread_dump(snapshot: &mut Snapshot, bytes: &[u8]) -> Result<(), JoinError> {
    // What is copied from a web page or a ticket has no-break spaces.
    let dumps = parse::parse(&encoding_rs::UTF_8.decode(bytes).0.replace('\u{a0}', " "));
    if dumps.is_empty() {
        return Err(JoinError::NoThreadDump);
    }
    let candidates = dumps.iter().enumerate().filter_map(|(number, dump)| {
        let matched = match_threads(snapshot, dump)?;
        let unchanged: Vec<_> = matched
            .iter()
            .copied()
            .filter(|&(index, dumped)| is_unchanged(snapshot, &snapshot.threads[index], dumped))
            .collect();
        Some((number, matched.len() - unchanged.len(), unchanged))
    });
    let (number, changed, unchanged) =
        candidates.max_by_key(|candidate| candidate.2.len()).ok_or(JoinError::OtherProcess)?;
    snapshot.notes.retain(|note| !matches!(note, Note::ThreadDump { .. }));
    snapshot.notes.push(Note::ThreadDump {
        used: number as u32 + 1,
        of: dumps.len() as u32,
        joined: unchanged.len() as u32,
        changed: changed as u32,
    });
    replace_guesses(snapshot, &unchanged);
    fill_in_stacks(snapshot, &unchanged);
    add_ages(snapshot, &dumps[number]);
    Ok(())
}

/// Pairs positions in `snapshot.threads` with dumped threads; `None` if the dump is of another process.
fn match_threads<'d>(snapshot: &Snapshot, dump: &'d ThreadDump) -> Option<Vec<(usize, &'d DumpedThread)>> {
    let by_number: HashMap<i64, usize> =
        snapshot.threads.iter().enumerate().filter_map(|(index, thread)| Some((thread.number?, index))).collect();
    let numbered = dump.threads.iter().filter_map(|dumped| Some((*by_number.get(&dumped.number?)?, dumped)));
    let numbered: Vec<_> = numbered.collect();
    // Another run of the same program has the same numbers and names, but not the same native addresses.
    let natives = |&(index, dumped): &(usize, &DumpedThread)| snapshot.threads[index].native.zip(dumped.native);
    let is_same = |pair: &(usize, &DumpedThread)| match natives(pair) {
        Some((ours, theirs)) => ours == theirs,
        None => have_alike_names(&snapshot.threads[pair.0].name, &pair.1.name),
    };
    let matched: Vec<_> = numbered.iter().copied().filter(is_same).collect();
    let same_pid = snapshot.dump.pid.zip(dump.pid).is_none_or(|(ours, theirs)| ours == theirs);
    (same_pid && 2 * matched.len() > numbered.len()).then_some(matched)
}

/// A request may have been added to a name since, a console may have mangled it, and a virtual thread may have none.
fn have_alike_names(ours: &str, theirs: &str) -> bool {
    let start = |name: &str| name.chars().take_while(|&c| c.is_ascii_graphic()).collect::<String>();
    theirs.is_empty() || start(ours) == start(theirs)
}

/// No loan is older than the thread that made it, and no creation older than its creator.
fn add_ages(snapshot: &mut Snapshot, dump: &ThreadDump) {
    let Some(since_ms) = dump.local_time.and_then(|time| time_until(time, snapshot.dump.taken_at_ms)) else { return };
    for (index, dumped) in match_threads(snapshot, dump).unwrap_or_default() {
        snapshot.threads[index].age.at_most_ms = dumped.age_ms.map(|age| age.saturating_add(since_ms));
    }
    let mut pools = std::mem::take(&mut snapshot.pools);
    let oldest = |ids: &[Address]| {
        ids.iter().map(|&id| snapshot.thread(id).age.at_most_ms).collect::<Option<Vec<_>>>()?.into_iter().max()
    };
    for pool in &mut pools {
        oldest(&pool.creators).into_iter().for_each(|age| pool.creating.limit_to(age));
        for loan in &mut pool.loans {
            oldest(&loan.holders).into_iter().for_each(|age| loan.age.limit_to(age));
        }
    }
    snapshot.pools = pools;
}

/// The time from the thread dump to the heap dump. Time zones differ by quarters of an hour, so only the rest counts.
fn time_until(local_time: DateTime, heap_dump_ms: u64) -> Option<u64> {
    const QUARTER_HOUR_MS: i64 = 900_000;
    const TAKEN_AFTER_BY_MS: i64 = 5000;
    let as_if_utc = TimeZone::UTC.to_timestamp(local_time).ok()?.as_millisecond();
    let rest = (heap_dump_ms as i64).wrapping_sub(as_if_utc).rem_euclid(QUARTER_HOUR_MS);
    Some(if rest > QUARTER_HOUR_MS - TAKEN_AFTER_BY_MS { 0 } else { rest as u64 })
}

/// A thread dump leaves out some of the JDK's frames, so only the others are compared.
fn is_unchanged(snapshot: &Snapshot, thread: &Thread, dumped: &DumpedThread) -> bool {
    fn visible(frames: &[Frame]) -> impl Iterator<Item = (&str, &str, Option<u32>)> {
        let shown = frames.iter().filter(|frame| !is_jdk(&frame.class) && !is_lambda(&frame.class));
        shown.map(|frame| (frame.class.as_str(), frame.method.as_str(), frame.line))
    }
    let limit = if dumped.frames.len() >= PRINTED_FRAMES { visible(&dumped.frames).count() } else { usize::MAX };
    let same_frames = thread.stack.is_none() || visible(snapshot.stack(thread)).take(limit).eq(visible(&dumped.frames));
    same_frames && (dumped.wants.is_none() || thread.state == State::Blocked)
}

fn replace_guesses(snapshot: &mut Snapshot, unchanged: &[(usize, &DumpedThread)]) {
    let mut owners = HashMap::new();
    let mut wanted: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    for &(index, dumped) in unchanged {
        let thread = &snapshot.threads[index];
        // Without a stack to compare, there is no telling that it still has what it had.
        let locked =
            dumped.locked.iter().filter(|&token| thread.stack.is_some() && Some(token) != dumped.released.as_ref());
        owners.extend(locked.map(|token| (token, thread.id)));
        if let Some(monitor) =
            dumped.wants.as_ref().filter(|_| thread.wait.is_none_or(|wait| wait.on.kind == ResourceKind::Lock))
        {
            wanted.entry(monitor).or_default().push(index);
        }
    }
    for ((token, class), waiters) in wanted {
        let label = Label::new(ResourceKind::Lock, snapshot.locks.len());
        let owner = owners.get(token).copied();
        let guess = snapshot.threads[waiters[0]].wait.and_then(|wait| snapshot.locks[wait.on.index()].guessed_owner);
        waiters.iter().for_each(|&index| snapshot.threads[index].wait = Some(Wait { on: label, timed: false }));
        snapshot.locks.push(Lock {
            label,
            kind: LockKind::Monitor,
            address: None,
            class: class.clone(),
            owner,
            guessed_owner: guess.filter(|_| owner.is_none()),
            readers: Vec::new(),
            waiters: Vec::new(),
        });
    }
    relist_lock_waiters(snapshot);
}

/// Lists each lock's waiters anew from the threads, drops the locks that have none left, and closes the gaps.
fn relist_lock_waiters(snapshot: &mut Snapshot) {
    snapshot.locks.iter_mut().for_each(|lock| lock.waiters.clear());
    for thread in &snapshot.threads {
        if let Some(wait) = thread.wait.filter(|wait| wait.on.kind == ResourceKind::Lock) {
            snapshot.locks[wait.on.index()].waiters.push(thread.id);
        }
    }
    let mut locks = std::mem::take(&mut snapshot.locks);
    locks.retain(|lock| !lock.waiters.is_empty());
    for (index, lock) in locks.iter_mut().enumerate() {
        lock.label = Label::new(ResourceKind::Lock, index);
        for at in lock.waiters.iter().filter_map(|&id| snapshot.thread_index(id)).collect::<Vec<_>>() {
            snapshot.threads[at].wait.iter_mut().for_each(|wait| wait.on = lock.label);
        }
    }
    snapshot.locks = locks;
}

/// Shows where a thread was that the heap dump has no stack for. Its locals stay unknown.
fn fill_in_stacks(snapshot: &mut Snapshot, unchanged: &[(usize, &DumpedThread)]) {
    let mut numbers = HashMap::new();
    for &(index, dumped) in unchanged.iter().filter(|(_, dumped)| !dumped.frames.is_empty()) {
        snapshot.threads[index].stack.get_or_insert_with(|| {
            *numbers.entry(&dumped.frames).or_insert_with(|| {
                snapshot.stacks.push(dumped.frames.clone());
                snapshot.stacks.len() as u32 - 1
            })
        });
    }
}
