//! A crowd of threads that is held up at one place, which no pool explains.
//!
//! One moment does not show that a wait lasts, and many threads wait by design. So there are three questions.
//! [`crowd`] finds who is at which place. [`suspicion`] says which crowds an idle or a busy service would not have.
//! [`duration`] says whether the dumps show that a crowd moves, or that it does not.

mod crowd;
mod duration;
mod suspicion;

use hashbrown::HashSet;

use crate::diagnosis::case::Case;
use crate::diagnosis::{Finding, Verdict};
use crate::model::{Address, Basis, Evidence};
use crowd::Crowd;
pub use suspicion::A_FEW;

pub fn find(case: &Case<'_>, known: &[Finding]) -> Vec<Finding> {
    let causes = known.iter().filter(|finding| !matches!(finding.kind, Verdict::Inconclusive | Verdict::Saturated));
    // Whether a pool's creators are stuck depends on the pool.
    let creators = case.snapshot.pools.iter().flat_map(|pool| &pool.creators);
    let explained: HashSet<Address> =
        causes.flat_map(|known| known.culprits.iter().chain(&known.victims)).chain(creators).copied().collect();
    let crowds = crowd::find_all(case, &explained);
    let stalled = crowds.iter().filter(|crowd| suspicion::is_suspect(case, crowd) && !duration::is_moving(case, crowd));
    stalled.map(|crowd| finding(case, crowd)).collect()
}

fn finding(case: &Case<'_>, crowd: &Crowd<'_>) -> Finding {
    let mut evidence = Evidence::from(Basis::OneMoment);
    evidence.add(duration::doubt(case, crowd).into_iter().collect::<Evidence>());
    if case.snapshot.is_partial() {
        evidence.add(Basis::PartialDump);
    }
    let culprits = crowd.roots.iter().map(|root| root.id).collect();
    let mut finding = Finding { culprits, ..Finding::new(Verdict::WorkersStalled, evidence) };
    finding.victims = case.affected_by(&finding).0;
    finding
}
