//! An executor with work to do whose workers all wait with no limit, for something that is no pool.

use hashbrown::HashSet;

use crate::diagnosis::case::Case;
use crate::diagnosis::{Finding, Reason};
use crate::model::{Address, Executor};

pub fn find(case: &Case<'_>, known: &[Finding]) -> Vec<Finding> {
    let explained: HashSet<&Address> =
        known.iter().flat_map(|known| known.culprits.iter().chain(&known.victims)).collect();
    let is_held_up = |id: &Address| {
        let end = case.behind(*id);
        end.is_parked_for_good() && !end.waits_for_a_pool() && !explained.contains(id)
    };
    let is_frozen = |executor: &&Executor| executor.is_short() && executor.workers.iter().all(is_held_up);
    let finding = |executor: &Executor| Finding {
        victims: executor.workers.clone(),
        ..Finding::inconclusive(Reason::WorkersHeldUp)
    };
    case.snapshot.executors.iter().filter(is_frozen).map(finding).collect()
}
