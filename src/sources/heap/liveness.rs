//! A dump taken with `-all` or on an `OutOfMemoryError` has garbage, and a discarded
//! pool in it can look sick.

use hashbrown::{HashMap, HashSet};

use crate::heap::{Heap, ObjectId};
use crate::jvm::Jvm;
use crate::model::{Custody, Pool};
use crate::pools::PoolFacts;

const MAX_ROUNDS: usize = 32;
const MAX_ANCESTORS: usize = 100_000;

/// Removes the pools that would raise a finding although no root leads to them, and counts them.
pub fn drop_garbage(jvm: &Jvm<'_>, pools: &mut Vec<PoolFacts>) -> u32 {
    let anchor = |facts: &PoolFacts| ObjectId::new(facts.pool.parts[0].address.0);
    let suspects = pools
        .iter()
        .filter(|facts| facts.waiters.is_empty() && looks_sick_by_itself(&facts.pool))
        .filter_map(anchor);
    let garbage = unreachable(jvm, suspects.collect());
    let before = pools.len();
    pools.retain(|facts| anchor(facts).is_none_or(|id| !garbage.contains(&id)));
    (before - pools.len()) as u32
}

fn looks_sick_by_itself(pool: &Pool) -> bool {
    let unaccounted = pool
        .loans
        .iter()
        .any(|loan| matches!(loan.custody, Custody::Lost | Custody::Unknown));
    let failed = pool.idle == 0
        && (pool.failure.is_some()
            || pool
                .counters
                .is_some_and(|counters| counters.failed_validation > 0));
    !pool.closed && (unaccounted || failed || pool.callbacks > 0)
}

/// Follows referrers upward from each suspect, until it meets a root or runs out of them.
/// A search that grows too large ends with the benefit of the doubt: the rest are alive.
fn unreachable(jvm: &Jvm<'_>, mut suspects: HashSet<ObjectId>) -> HashSet<ObjectId> {
    if suspects.is_empty() {
        return suspects;
    }
    let mut roots: HashSet<ObjectId> = jvm.heap.roots.iter().map(|root| root.object).collect();
    roots.extend(jvm.threads.all.iter().map(|thread| thread.id()));
    let mut parents: HashMap<ObjectId, Vec<ObjectId>> = HashMap::new();
    let mut garbage = HashSet::new();
    for _ in 0..MAX_ROUNDS {
        let mut frontier = HashSet::new();
        suspects.retain(|&suspect| {
            let (mut seen, mut pending, mut unasked) = (
                HashSet::<ObjectId>::from_iter([suspect]),
                vec![suspect],
                Vec::new(),
            );
            while let Some(object) = pending.pop() {
                if roots.contains(&object)
                    || jvm.heap.classes.get(object).is_some()
                    || seen.len() > MAX_ANCESTORS
                {
                    return false;
                }
                match parents.get(&object) {
                    Some(known) => {
                        pending.extend(known.iter().filter(|&&parent| seen.insert(parent)))
                    }
                    None => unasked.push(object),
                }
            }
            garbage.extend(unasked.is_empty().then_some(suspect));
            frontier.extend(&unasked);
            !unasked.is_empty()
        });
        if frontier.is_empty() {
            break;
        }
        let referrers = jvm.heap.referrers(&frontier, Heap::POPULAR);
        roots.extend(referrers.popular);
        parents.extend(frontier.into_iter().map(|object| (object, Vec::new())));
        referrers.references.iter().for_each(|reference| {
            parents
                .entry(reference.to)
                .or_default()
                .push(reference.from)
        });
    }
    garbage
}
