//! Compares a dump with an earlier one of the same JVM. Objects move between the two,
//! so nothing is matched by address: threads go by number, pools by what they connect
//! to, and loans by their stamps.
//!
//! A stack that is the same in both is shown, and proves nothing: a loop of short
//! queries has one stack too.

use hashbrown::{HashMap, HashSet};

use crate::model::{Executor, Loan, Note, Pool, Snapshot, Text, is_most};

/// The two must be of one JVM, and in this order.
pub fn compare_with_earlier(later: &mut Snapshot, earlier: &Snapshot) {
    let interval_ms = later
        .dump
        .taken_at_ms
        .saturating_sub(earlier.dump.taken_at_ms);
    later
        .notes
        .retain(|note| !matches!(note, Note::Compared { .. } | Note::Earlier { .. }));
    later.notes.push(Note::Compared { interval_ms });
    later.notes.extend(history(earlier, interval_ms));

    let stacks: HashMap<i64, _> = earlier
        .threads
        .iter()
        .filter_map(|thread| Some((thread.number?, earlier.stack(thread))))
        .collect();
    for index in 0..later.threads.len() {
        let thread = &later.threads[index];
        let before = thread.number.and_then(|number| stacks.get(&number));
        later.threads[index].unmoved =
            thread.stack.is_some() && before == Some(&later.stack(thread));
    }

    let mut by_identity: HashMap<_, Vec<&Pool>> = HashMap::new();
    earlier
        .pools
        .iter()
        .for_each(|pool| by_identity.entry(identity(pool)).or_default().push(pool));
    let mut pools = std::mem::take(&mut later.pools);
    for pool in &mut pools {
        let Some(before) = by_identity.get(&identity(pool)) else {
            continue;
        };
        compare_loans(pool, before, interval_ms);
        // Stamps can tell alike pools apart, but counts cannot.
        if let [before] = before[..] {
            compare_counts(pool, before);
            pool.turned_over = has_turned_over(&marks(earlier, before), &marks(later, pool));
        }
    }
    later.pools = pools;
    compare_executors(later, earlier, interval_ms);
}

/// An executor is known by its workers.
fn compare_executors(later: &mut Snapshot, earlier: &Snapshot, interval_ms: u64) {
    let mut by_worker: HashMap<i64, &Executor> = HashMap::new();
    for executor in &earlier.executors {
        by_worker.extend(numbers_of_workers(earlier, executor).map(|number| (number, executor)));
    }
    let mut executors = std::mem::take(&mut later.executors);
    for executor in &mut executors {
        let before = numbers_of_workers(later, executor).find_map(|number| by_worker.get(&number));
        let has_the_same_tasks = |before: &&&Executor| {
            before.is_exhausted()
                && before.completed.is_some()
                && before.completed == executor.completed
        };
        executor.unmoved_ms = before
            .filter(has_the_same_tasks)
            .map(|before| interval_ms.saturating_add(before.unmoved_ms.unwrap_or(0)));
    }
    later.executors = executors;
}

fn numbers_of_workers(snapshot: &Snapshot, executor: &Executor) -> impl Iterator<Item = i64> {
    let workers = executor.workers.iter();
    workers.filter_map(|&id| snapshot.thread(id).number)
}

/// A note for the earlier dump, after those for the dumps before it.
fn history(earlier: &Snapshot, interval_ms: u64) -> impl Iterator<Item = Note> {
    let own = Note::Earlier {
        before_ms: 0,
        threads: earlier.threads.len() as u32,
        queued: earlier.queued_tasks(),
    };
    earlier
        .notes
        .iter()
        .cloned()
        .chain([own])
        .filter_map(move |note| match note {
            Note::Earlier {
                before_ms,
                threads,
                queued,
            } => Some(Note::Earlier {
                before_ms: before_ms.saturating_add(interval_ms),
                threads,
                queued,
            }),
            _ => None,
        })
}

fn identity(pool: &Pool) -> (Text, Option<Text>, Option<Text>, Option<u32>) {
    (
        pool.class.clone(),
        pool.name.clone(),
        pool.endpoint.clone(),
        pool.capacity,
    )
}

fn compare_loans(pool: &mut Pool, before: &[&Pool], interval_ms: u64) {
    let loans = before.iter().flat_map(|pool| &pool.loans);
    let ages: HashMap<i64, u64> = loans
        .filter_map(|loan| Some((loan.stamp?, loan.age.at_least_ms.unwrap_or(0))))
        .collect();
    for loan in &mut pool.loans {
        match loan.stamp.map(|stamp| ages.get(&stamp)) {
            Some(Some(earlier_age)) => {
                loan.unmoved = true;
                loan.age.raise_to(interval_ms.max(*earlier_age));
            }
            Some(None) => loan.age.limit_to(interval_ms),
            None => {}
        }
    }
}

fn compare_counts(pool: &mut Pool, before: &Pool) {
    let members = |pool: &Pool| i64::from(pool.idle) + i64::from(pool.borrowed);
    pool.members_gained = Some(members(pool) - members(before));
    pool.history = before.loads();
    pool.loans_gained = Some(i64::from(pool.borrowed) - i64::from(before.borrowed));
    if let (Some(now), Some(then)) = (&mut pool.counters, before.counters) {
        now.failing_now |=
            now.failed_validation > then.failed_validation && now.borrowed == then.borrowed;
    }
}

/// What tells each loan from a later one: its stamp, or else its holder's number.
fn marks(snapshot: &Snapshot, pool: &Pool) -> Vec<Option<i64>> {
    let mark = |loan: &Loan| {
        loan.stamp
            .or_else(|| snapshot.thread(*loan.holders.first()?).number)
    };
    pool.loans.iter().map(mark).collect()
}

fn has_turned_over(before: &[Option<i64>], now: &[Option<i64>]) -> bool {
    let still_out: HashSet<&Option<i64>> = now.iter().collect();
    let ended = before
        .iter()
        .filter(|mark| mark.is_some() && !still_out.contains(mark))
        .count();
    is_most(ended, before.len()) && !still_out.contains(&None)
}
