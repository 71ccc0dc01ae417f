//! A snapshot from thread dumps alone: the last dump's threads and locks, with what
//! the earlier ones add.

use std::sync::Arc;

use hashbrown::HashMap;
use rayon::prelude::*;

use super::dump::{DumpedThread, ThreadDump};
use super::locks::{self, Known};
use super::series::Series;
use crate::model::stack::{self, Awaited};
use crate::model::{
    Activity, Address, Age, Dump, Fingerprint, Gap, Label, Lock, ResourceKind, Snapshot, Stack,
    State, Text, Thread, Wait,
};

/// The series must not be empty.
pub fn snapshot_of_threads(series: &Series) -> Snapshot {
    let last = series.dumps.len() - 1;
    let dump = &series.dumps[last];
    let (stacks, stack_of) = distinct_stacks(dump);
    let activities: Vec<Option<Activity>> = stacks
        .par_iter()
        .map(|frames| stack::activity(frames))
        .collect();
    let describe = |(at, dumped): (usize, &DumpedThread)| {
        let of_stack = stack_of[at].and_then(|stack| activities[stack as usize]);
        Thread {
            id: Address(at as u64 + 1),
            stack: stack_of[at],
            ..describe(dumped, of_stack)
        }
    };
    let mut threads: Vec<Thread> = dump.threads.par_iter().enumerate().map(describe).collect();
    threads
        .iter_mut()
        .zip(series.progress(last))
        .for_each(|(thread, progress)| progress.write_to(thread));

    let known: Vec<Known<'_>> = threads
        .iter()
        .map(|thread| thread.id)
        .zip(&dump.threads)
        .collect();
    let mut locks = locks::contended(&known);
    for (index, lock) in locks.iter_mut().enumerate() {
        lock.label = Label::new(ResourceKind::Lock, index);
        // A thread waits for one thing, whatever a damaged text says.
        lock.waiters.retain(|id| {
            let (thread, timed) = (
                &mut threads[id.0 as usize - 1],
                locks::is_timed(&dump.threads[id.0 as usize - 1]),
            );
            thread
                .wait
                .get_or_insert(Wait {
                    on: lock.label,
                    timed,
                })
                .on
                == lock.label
        });
    }
    let gaps = gaps(dump, &threads, &locks);
    Snapshot {
        dump: Dump {
            format: dump.form.into(),
            bytes: series.bytes,
            taken_at_ms: dump
                .local_time_ms
                .and_then(|time| time.try_into().ok())
                .unwrap_or(0),
            pid: dump.pid,
            ..Dump::default()
        },
        gaps,
        notes: series.note(last).into_iter().collect(),
        locks,
        threads,
        stacks,
        ..Snapshot::default()
    }
}

fn describe(dumped: &DumpedThread, of_stack: Option<Activity>) -> Thread {
    let name = match (dumped.name.as_str(), dumped.number, dumped.system_id) {
        // Only a virtual thread has no name.
        ("", Some(number), _) => format!("virtual-{number}"),
        ("", None, id) => format!("thread-{}", id.unwrap_or(0)),
        (name, ..) => name.to_owned(),
    };
    let is_queued = dumped.awaits_class.is_some() || dumped.state == State::Blocked;
    Thread {
        name: Text::thread_name(
            &name,
            dumped.number.or(dumped.system_id.map(|id| id as i64)),
        ),
        fingerprint: Some(Fingerprint::of(&name)),
        age: Age {
            at_least_ms: None,
            at_most_ms: dumped.age_ms,
        },
        number: dumped.number,
        native: dumped.native,
        is_virtual: dumped.is_virtual,
        state: dumped.state,
        activity: if is_queued {
            Activity::Waiting
        } else {
            of_stack.unwrap_or(stack::activity_in(dumped.state))
        },
        ..Thread::default()
    }
}

/// The stacks, and each thread's position among them.
fn distinct_stacks(dump: &ThreadDump) -> (Vec<Stack>, Vec<Option<u32>>) {
    let (mut stacks, mut numbers) = (Vec::new(), HashMap::new());
    let number = |thread: &'_ DumpedThread| {
        let next = stacks.len() as u32;
        let number = *numbers.entry(Arc::as_ptr(&thread.frames)).or_insert(next);
        stacks.extend((number == next).then(|| thread.frames.clone()));
        Some(number)
    };
    let stack_of = dump.threads.iter().map(number).collect();
    (stacks, stack_of)
}

fn gaps(dump: &ThreadDump, threads: &[Thread], locks: &[Lock]) -> Vec<Gap> {
    let is_unknown = |thread: &&DumpedThread| {
        let is_only_mounted = thread.is_virtual && !dump.is_taken_in_turn;
        thread.state == State::Unknown && !thread.frames.is_empty() && !is_only_mounted
    };
    let unknown = dump.threads.iter().filter(is_unknown).count() as u32;
    let wants_a_lock = |(thread, dumped): &(&Thread, &DumpedThread)| {
        thread.state == State::Blocked
            || (thread.is_parked_for_good() && stack::awaited(&dumped.frames) == Awaited::Lock)
    };
    let unsearched = threads
        .iter()
        .zip(&dump.threads)
        .filter(|_| !dump.was_searched_for_deadlocks);
    let wanting: Vec<&Thread> = unsearched.filter(wants_a_lock).map(|pair| pair.0).collect();
    let has_no_owner = |thread: &&&Thread| {
        thread
            .wait
            .is_none_or(|wait| locks[wait.on.index()].owner.is_none())
    };
    let unowned = wanting.iter().filter(has_no_owner).count() as u32;
    let may_close_a_circle = unowned > 0 && wanting.len() as u32 + unknown > 1;
    let pairs = threads.iter().zip(&dump.threads);
    let cut_short = pairs.filter(|(thread, dumped)| hides_who_waits(thread, dumped));
    let cut_short = cut_short.count() as u32;
    let gaps = [
        Some(Gap::NoHeap),
        (!dump.has_every_thread() || dump.is_garbled).then_some(Gap::SomeThreads),
        dump.is_taken_in_turn.then_some(Gap::TakenInTurn),
        dump.hides_virtual_threads()
            .then_some(Gap::NoVirtualThreads),
        may_close_a_circle.then_some(Gap::UnknownOwners { threads: unowned }),
        (cut_short > 0).then_some(Gap::ShortStacks { threads: cut_short }),
        // One alone is no deadlock, and is often the thread that writes the dump.
        (unknown > 1).then_some(Gap::UnknownStates { threads: unknown }),
    ];
    gaps.into_iter().flatten().collect()
}

/// The outer frames say whether it is an event loop or a server's worker.
fn hides_who_waits(thread: &Thread, dumped: &DumpedThread) -> bool {
    let awaits_more_than_work = || stack::awaited(&dumped.frames) != Awaited::Work;
    dumped.is_truncated
        && (thread.is_blocked_on_io() || (thread.is_parked_for_good() && awaits_more_than_work()))
}
