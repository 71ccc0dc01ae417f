//! Loans that the user's rules say are meant to be kept.

use super::settle;
use crate::knowledge::{HeldByDesign, has_suffix};
use crate::model::{Basis, Claimant, Loan, Origin, Path, Snapshot};

pub fn mark_held_by_design(snapshot: &mut Snapshot, rules: &[HeldByDesign]) {
    let mut pools = std::mem::take(&mut snapshot.pools);
    for loan in pools.iter_mut().flat_map(|pool| &mut pool.loans) {
        if rules.iter().any(|rule| fits(snapshot, rule, loan)) {
            loan.claims.push(Claimant::Library.on(Basis::Recorded));
            settle(loan);
        }
    }
    snapshot.pools = pools;
}

fn fits(snapshot: &Snapshot, rule: &HeldByDesign, loan: &Loan) -> bool {
    let class = rule.class.get_ref();
    let is_the_field = |owner: &str, field: &str| {
        let wanted = rule
            .field
            .as_ref()
            .map_or(rule.method.is_none(), |wanted| wanted.get_ref() == field);
        wanted && has_suffix(owner, class)
    };
    let is_in_a_field = |path: &Path| {
        let is_static =
            matches!(&path.origin, Origin::Static { class, field } if is_the_field(class, field));
        is_static
            || path.steps.iter().any(|step| {
                step.field
                    .as_ref()
                    .is_some_and(|it| is_the_field(&step.class, it))
            })
    };
    let is_in_a_method = |path: &Path| {
        let Some(place) = snapshot.place_of(path) else {
            return false;
        };
        let wanted = rule
            .method
            .as_ref()
            .map_or(rule.field.is_none(), |wanted| *wanted == *place.method);
        wanted && has_suffix(&place.class, class)
    };
    loan.paths
        .iter()
        .any(|path| is_in_a_field(path) || is_in_a_method(path))
}
