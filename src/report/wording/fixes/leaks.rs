//! How to stop a leak, and how to find its place.

use crate::diagnosis::{Finding, Verdict};
use crate::knowledge::ADVICE;
use crate::model::{Basis, Custody, Loan, Origin, Path, Pool, Purpose, Role};
use crate::report::wording::Words;

impl<'a> Words<'a> {
    pub(super) fn stop_leak(&self, finding: &'a Finding) -> Vec<Option<String>> {
        let total = self
            .setting(finding, Role::TotalCapacity)
            .filter(|_| self.binding_limit(finding) == Role::TotalCapacity);
        let total = total.map(|total| {
            format!("They fill {total}, which all keys or routes share. Raising it only buys time.")
        });
        let on_interrupts = self.may_be_lost_on_an_interrupt(finding).then(|| {
            "If they are all closed already, interrupts lose them: cancel the callers \
             with cancel(false)."
                .to_owned()
        });
        vec![
            Some(self.close_them(finding)),
            on_interrupts,
            total,
            self.find_the_place(finding),
            self.wait_limit(finding),
        ]
    }

    pub(super) fn close_them(&self, finding: &'a Finding) -> String {
        let loans = || self.loans(finding);
        let paths = || loans().flat_map(|loan| &loan.paths);
        let what = if self
            .pools(finding)
            .any(|pool| pool.purpose == Purpose::Http)
        {
            "response"
        } else {
            "connection"
        };
        if loans().any(|loan| loan.closed_but_not_returned) {
            "Upgrade Jedis to 2.10.2, 3.0.1 or later.".into()
        } else if paths().any(Path::is_bound_by_redis_transactions) {
            "Turn setEnableTransactionSupport off on this RedisTemplate. Outside @Transactional \
             it binds a connection to each thread for good."
                .into()
        } else if loans().all(|loan| loan.custody != Custody::Lost)
            && paths().any(Path::is_bound_for_one_task)
        {
            "Commit or roll back on every path after getTransaction, or use a TransactionTemplate."
                .into()
        } else if what == "response"
            && loans().all(|loan| loan.custody == Custody::Kept && loan.paths.is_empty())
        {
            "Read or release the body of every response, errors included. With \
             WebClient, use retrieve or exchangeToMono."
                .into()
        } else if self.pools(finding).all(|pool| &*pool.library == "Redisson") {
            "Execute or discard every batch that has a REDIS_READ_ATOMIC or REDIS_WRITE_ATOMIC \
             execution mode. If there is none, upgrade Redisson: nothing else borrows."
                .into()
        } else if self.pools(finding).all(|pool| &*pool.library == "Netty") {
            "Release every channel to its pool, on every path. Closing it does not.".into()
        } else if loans().all(|loan| loan.custody != Custody::Lost) {
            format!("Close each {what} and remove it from there when its work ends, on every path.")
        } else if loans().all(Loan::is_idle_in_a_transaction) {
            "End the transaction and close the connection, EntityManager or session on every path."
                .into()
        } else if finding.victims.is_empty() {
            format!("Close the {what} on every path (try-with-resources) where it is borrowed.")
        } else {
            format!(
                "Close the {what} on every path (try-with-resources) where it is borrowed. The \
                 waiters' code is the victim, and need not be that place."
            )
        }
    }

    /// A lease that is granted just as its request is cancelled goes to nobody.
    pub fn may_be_lost_on_an_interrupt(&self, finding: &'a Finding) -> bool {
        self.pools(finding).any(|pool| pool.cancelled > 0)
            && self.loans(finding).all(|it| it.custody == Custody::Lost)
    }

    pub(super) fn find_the_place(&self, finding: &'a Finding) -> Option<String> {
        let has_no_trace = |loan: &Loan| {
            let was_dropped = loan.paths.iter().any(|path| path.origin == Origin::Garbage);
            loan.custody == Custody::Lost
                && loan.borrow_stack.is_empty()
                && !loan.closed_but_not_returned
                && !was_dropped
        };
        if !self.loans(finding).all(has_no_trace) || self.may_be_lost_on_an_interrupt(finding) {
            return None;
        }
        let how = self.pools(finding).find_map(|pool| self.to_trace(pool));
        let how = how.unwrap_or(
            "take the next dump with -all, soon after a leak. It keeps what was dropped".into(),
        );
        Some(format!("To find the place, {how}."))
    }

    fn to_trace(&self, pool: &'a Pool) -> Option<String> {
        let library = ADVICE.libraries.get(&*pool.library)?;
        let setting = pool
            .setting(Role::TrackBorrows)
            .or(pool.setting(Role::Reclaim))?;
        match setting.value.as_deref() {
            Some("0" | "false") => Some(
                library
                    .to_trace
                    .as_ref()?
                    .replace("{setting}", &self.named(pool, setting)),
            ),
            _ => library.when_traced.clone(),
        }
    }

    /// A reference can outlast the work that borrowed, whatever its thread goes on to do.
    pub(super) fn if_forgotten(&self, finding: &'a Finding) -> Option<String> {
        let is_left_in_a_thread_local =
            |loan: &Loan| loan.evidence.has(Basis::Leftover) && loan.is_in_a_thread_local();
        let is_of_one_pool = finding
            .proof
            .as_ref()
            .is_some_and(|proof| proof.mutual_exclusion == finding.pools);
        let advice = if finding.kind == Verdict::Leak || finding.loans.is_empty() {
            return None;
        } else if self.loans(finding).all(is_left_in_a_thread_local) {
            "Only a thread-local has each connection. If the work that borrowed it is \
             over, close it and clear that."
        } else if is_of_one_pool
            && finding.pools.len() == 1
            && !finding.ruled_out.contains(&Verdict::Leak)
        {
            "If a holder's connection is left from an earlier try or request, this is a \
             leak: close it there."
        } else {
            return None;
        };
        Some(advice.into())
    }
}
