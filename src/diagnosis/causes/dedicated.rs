//! A pool whose members are all kept by design, so that those who wait will get none.
//!
//! The loans need not be known to be long. But blocking pops with a short limit come and go, so
//! none may be young.

use crate::diagnosis::case::{Case, loans_where};
use crate::diagnosis::{Finding, Verdict};
use crate::model::{Basis, Custody, Pool};

pub fn find<'a>(case: &Case<'a>, pool: &'a Pool) -> Option<Finding> {
    let loans = loans_where(pool, |loan| {
        loan.custody == Custody::Dedicated && !case.is_young(loan)
    });
    let are_all = !loans.is_empty() && loans.len() == pool.loans.len();
    (are_all && pool.is_dry() && pool.has_demand()).then(|| Finding {
        loans,
        ..Finding::new(Verdict::HoldersStalled, Basis::OneMoment)
    })
}
