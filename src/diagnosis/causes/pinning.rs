//! Virtual threads that could run, and no carrier to run them.

use crate::diagnosis::case::Case;
use crate::diagnosis::{Finding, Verdict};
use crate::model::{Basis, State};

pub fn find(case: &Case<'_>) -> Option<Finding> {
    let snapshot = case.snapshot;
    let scheduler = snapshot
        .executors
        .iter()
        .find(|executor| executor.carries_virtual_threads && executor.is_exhausted())?;
    let ready = snapshot
        .threads
        .iter()
        .filter(|thread| thread.is_virtual && thread.state == State::Runnable);
    let victims: Vec<_> = ready
        .map(|thread| thread.id)
        .filter(|id| scheduler.workers.binary_search(id).is_err())
        .collect();
    let mut pools: Vec<_> = scheduler
        .workers
        .iter()
        .filter_map(|&id| Some(snapshot.thread(id).wait?.on))
        .filter(|on| on.is_pool())
        .collect();
    pools.sort_unstable();
    pools.dedup();
    let basis = if snapshot.is_partial() {
        Basis::PartialDump
    } else {
        Basis::OneMoment
    };
    (!victims.is_empty()).then(|| Finding {
        pools,
        culprits: scheduler.workers.clone(),
        victims,
        ..Finding::new(Verdict::CarriersPinned, basis)
    })
}
