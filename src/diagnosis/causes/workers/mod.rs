//! A crowd of threads that is held up at one place, which no pool explains.
//!
//! One moment does not show that a wait lasts, and many threads wait by design. So there are three
//! questions. [`census`] and [`crowd`] find who is at which place. [`suspicion`] says which crowds
//! an idle or a busy service would not have, and leaves runnable threads to [`running`] and
//! [`native`]. [`duration`] says whether the dumps show that a crowd moves, or that it does not.

mod census;
mod crowd;
mod duration;
mod native;
mod running;
mod suspicion;

use hashbrown::{HashMap, HashSet};

use crate::diagnosis::case::Case;
use crate::diagnosis::{Finding, Verdict};
use crate::model::{Address, Basis, Evidence, Grade};
use crowd::Crowd;
pub use suspicion::A_FEW;

pub fn find(case: &Case<'_>, known: &[Finding]) -> Vec<Finding> {
    let causes = known
        .iter()
        .filter(|finding| !matches!(finding.kind, Verdict::Inconclusive | Verdict::Saturated));
    // Whether a pool's creators are stuck depends on the pool.
    let creators = case.snapshot.pools.iter().flat_map(|pool| &pool.creators);
    let explained: HashSet<Address> = causes
        .flat_map(|known| known.culprits.iter().chain(&known.victims))
        .chain(creators)
        .copied()
        .collect();
    let (at_one_place, whole_teams) = crowd::find_all(case, &explained);
    let is_stalled = |crowd: &&Crowd<'_>| {
        suspicion::is_suspect(case, crowd) && !duration::is_moving(case, crowd)
    };
    let mut findings: Vec<Finding> = at_one_place
        .iter()
        .filter(is_stalled)
        .map(|crowd| finding(case, crowd))
        .collect();

    let mut grades: HashMap<Address, Grade> = HashMap::new();
    grades.extend(
        findings
            .iter()
            .flat_map(|finding| finding.culprits.iter().map(|&id| (id, finding.grade()))),
    );
    // A team is named as a whole only if that says more than its parts do.
    let says_more = |team: &Finding| {
        team.culprits
            .iter()
            .all(|id| grades.get(id).is_none_or(|&part| team.grade() < part))
    };
    let teams: Vec<Finding> = whole_teams
        .iter()
        .filter(is_stalled)
        .map(|team| finding(case, team))
        .filter(says_more)
        .collect();
    let in_teams: HashSet<Address> = teams
        .iter()
        .flat_map(|team| &team.culprits)
        .copied()
        .collect();
    findings.retain(|part| !part.culprits.iter().all(|id| in_teams.contains(id)));
    [findings, teams].concat()
}

fn finding(case: &Case<'_>, crowd: &Crowd<'_>) -> Finding {
    let mut evidence = Evidence::from(Basis::OneMoment);
    evidence.add(
        duration::doubt(case, crowd)
            .into_iter()
            .collect::<Evidence>(),
    );
    if case.snapshot.is_partial() {
        evidence.add(Basis::PartialDump);
    }
    let culprits = crowd.roots.iter().map(|root| root.id).collect();
    let mut finding = Finding {
        culprits,
        ..Finding::new(Verdict::WorkersStalled, evidence)
    };
    finding.victims = case.affected_by(&finding).0;
    finding
}
