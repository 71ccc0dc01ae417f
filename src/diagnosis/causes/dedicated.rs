//! A pool whose members are all kept by design, so that those who wait will get none, however young the loans are.

use crate::diagnosis::case::{Case, loans_where};
use crate::diagnosis::{Finding, Verdict};
use crate::model::{Basis, Custody, Pool};

pub fn find<'a>(_: &Case<'a>, pool: &'a Pool) -> Option<Finding> {
    let loans = loans_where(pool, |loan| loan.custody == Custody::Dedicated);
    let are_all = !loans.is_empty() && loans.len() == pool.loans.len();
    (are_all && pool.is_dry() && pool.has_demand())
        .then(|| Finding { loans, ..Finding::new(Verdict::HoldersStalled, Basis::OneMoment) })
}
