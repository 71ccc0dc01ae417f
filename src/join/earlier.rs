//! Compares a dump with an earlier one of the same JVM. Objects move between the two, so nothing is matched
//! by address: threads go by number, pools by what they connect to, and loans by their stamps.

use hashbrown::{HashMap, HashSet};

use super::JoinError;
use crate::snapshot::{Note, Pool, Snapshot};

pub fn compare_with_earlier(later: &mut Snapshot, earlier: &Snapshot) -> Result<(), JoinError> {
    let (first, second) = (&earlier.dump, &later.dump);
    let share_a_mark = first.process_marks.iter().any(|mark| second.process_marks.contains(mark));
    if !share_a_mark && !first.process_marks.is_empty() || first.pid.zip(second.pid).is_some_and(|(a, b)| a != b) {
        return Err(JoinError::OtherProcess);
    }
    let interval_ms = match second.taken_at_ms.checked_sub(first.taken_at_ms) {
        None => return Err(JoinError::WrongOrder),
        Some(0) => return Err(JoinError::SameDump),
        Some(interval) => interval,
    };
    later.notes.retain(|note| !matches!(note, Note::Compared { .. }));
    later.notes.push(Note::Compared { interval_ms });

    let stacks: HashMap<i64, _> =
        earlier.threads.iter().filter_map(|thread| Some((thread.number?, earlier.stack(thread)))).collect();
    for index in 0..later.threads.len() {
        let thread = &later.threads[index];
        let before = thread.number.and_then(|number| stacks.get(&number));
        later.threads[index].unmoved = thread.stack.is_some() && before == Some(&later.stack(thread));
    }

    let mut by_identity: HashMap<_, Vec<&Pool>> = HashMap::new();
    earlier.pools.iter().for_each(|pool| by_identity.entry(identity(pool)).or_default().push(pool));
    for pool in &mut later.pools {
        by_identity.get(&identity(pool)).into_iter().for_each(|before| compare_pool(pool, before, interval_ms));
    }
    Ok(())
}

fn identity(pool: &Pool) -> (String, Option<String>, Option<String>, Option<u32>) {
    (pool.class.clone(), pool.name.clone(), pool.endpoint.clone(), pool.capacity)
}

/// `before` has several pools where nothing tells them apart. Stamps still can, but counts cannot.
fn compare_pool(pool: &mut Pool, before: &[&Pool], interval_ms: u64) {
    let stamps: HashSet<&String> =
        before.iter().flat_map(|pool| &pool.loans).filter_map(|loan| loan.stamp.as_ref()).collect();
    for loan in pool.loans.iter_mut().filter(|loan| loan.stamp.as_ref().is_some_and(|stamp| stamps.contains(stamp))) {
        loan.unmoved = true;
        loan.age_ms = loan.age_ms.max(Some(interval_ms));
    }
    let [before] = before else { return };
    let members = |pool: &Pool| i64::from(pool.idle) + i64::from(pool.borrowed);
    pool.members_gained = Some(members(pool) - members(before));
    if let (Some(now), Some(then)) = (&mut pool.counters, before.counters) {
        now.failing_now |= now.failed_validation > then.failed_validation && now.borrowed == then.borrowed;
    }
}
