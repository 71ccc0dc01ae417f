//! Advice for holders that have a connection because a framework has taken it for them.

use crate::diagnosis::Finding;
use crate::knowledge::FRAMES;
use crate::model::{Activity, Custody, Loan, Path, Thread, stack};
use crate::report::wording::Words;

const TURN_IT_OFF: &str = "Turn open-in-view off (spring.jpa.open-in-view=false).";

impl<'a> Words<'a> {
    /// For holders that wait for something other than their own connection.
    pub(super) fn let_go_first(&self, finding: &'a Finding) -> Vec<Option<String>> {
        let waiting = || {
            self.loans(finding)
                .filter(|loan| loan.session.as_ref().is_none_or(|it| !it.is_running))
        };
        let is_in_a_transaction = |loan: &'a Loan| {
            let is_under_one =
                |holder| stack::has(self.snapshot.stack(holder), &FRAMES.in_a_transaction);
            loan.is_idle_in_a_transaction()
                || (loan.session.is_none() && self.threads(&loan.holders).any(is_under_one))
        };
        let holder = waiting()
            .filter(|loan| is_in_a_transaction(loan))
            .find_map(|loan| self.threads(&loan.holders).next());
        let move_it = holder.map(|holder| {
            format!(
                "Move {} out of the transaction, which keeps its connection \
                 and its locks meanwhile.",
                what(holder)
            )
        });
        let is_open_in_view = waiting()
            .flat_map(|loan| &loan.paths)
            .any(Path::is_open_in_view);
        let until = match move_it {
            Some(_) => {
                "Else the connection stays out after the transaction, until the request ends."
            }
            None if waiting().any(|loan| loan.custody == Custody::Async) => {
                "It keeps a connection for as long as a stream is open."
            }
            None => "It keeps the connection from the first query until the request ends.",
        };
        vec![
            move_it,
            is_open_in_view.then(|| format!("{TURN_IT_OFF} {until}")),
        ]
    }
}

fn what(holder: &Thread) -> &'static str {
    match holder.activity {
        _ if holder.is_in_a_socket_call() => "the remote call",
        Activity::Sleeping => "the sleep",
        Activity::Waiting => "the wait",
        _ => "this work",
    }
}
