//! What to change, by the library's own name for each setting and with its present value.

use super::Words;
use super::phrases::{agree, count, list, tally};
use crate::diagnosis::{Finding, Proof, Reason, Verdict};
use crate::model::{
    Basis, Custody, Grade, Label, Loan, LockKind, Path, Pool, Purpose, ResourceKind, Role, Setting, Text, Thread,
};

const SECOND_DUMP: &str = "Take a second dump 10 s later and pass both, to see what has not moved.";

impl<'a> Words<'a> {
    pub fn fixes(&self, finding: &'a Finding) -> Vec<String> {
        let text = |text: &str| Some(text.to_owned());
        let with = |role, before: &str, after: &str| {
            self.setting(finding, role).map(|setting| format!("{before} {setting}{after}"))
        };
        let peer = self.threads(&finding.culprits).find_map(|thread| thread.socket.as_ref()?.peer.clone());
        let peer =
            peer.or_else(|| self.pools(finding).find_map(|pool| pool.endpoint.clone())).unwrap_or("the server".into());
        let is_the_pools = self.pools(finding).any(|pool| pool.endpoint.as_ref() == Some(&peer))
            || self.loans(finding).any(|loan| loan.peer.as_ref() == Some(&peer));
        let read_timeout =
            self.setting(finding, Role::ReadTimeout).filter(|_| is_the_pools || finding.loans.is_empty());
        let read_timeout = read_timeout.unwrap_or("that client's read time-out".into());
        let steps = match finding.kind {
            Verdict::Deadlock | Verdict::TimedDeadlock => {
                vec![finding.proof.as_ref().map(|proof| self.break_cycle(finding, proof)), self.wait_limit(finding)]
            }
            Verdict::Leak => self.stop_leak(finding),
            Verdict::WorkersStalled | Verdict::EventLoopBlocked => {
                return self.crowd_fixes(finding).into_iter().flatten().collect();
            }
            Verdict::DatabaseDeadlock => vec![
                text("Look for blocked sessions in the database, to confirm it."),
                text(
                    "Do not borrow a second connection inside a transaction that holds locks. Set a lock time-out in the database.",
                ),
            ],
            Verdict::HolderBlockedOnIo => vec![
                self.threads(&finding.culprits).next().map(|first| self.cure_for_a_call(first, &read_timeout)),
                text("Do not hold a lock across such a call.").filter(|_| {
                    self.threads(&finding.victims).any(|victim| victim.wait.is_some_and(|wait| !wait.on.is_pool()))
                }),
                self.wait_limit(finding),
            ],
            Verdict::HolderSleeping => vec![
                text(
                    "Return the connection before sleeping, and borrow again for the next try. Better, schedule the retry.",
                ),
                self.wait_limit(finding),
            ],
            Verdict::HoldersStalled if self.loans(finding).flat_map(|loan| &loan.paths).any(Path::is_open_in_view) => {
                vec![text(
                    "Turn open-in-view off (spring.jpa.open-in-view=false). It keeps a connection for as long as a stream is open.",
                )]
            }
            Verdict::HoldersStalled => vec![
                text(
                    "Find out why that work does not end, and give it a time limit. Return the connection before it if you can.",
                ),
                self.wait_limit(finding),
            ],
            Verdict::ValidationFailing => vec![
                Some(format!(
                    "Repair {peer}: {}",
                    server_advice(self.pools(finding).find_map(|pool| pool.failure.as_ref()?.code.as_deref()))
                )),
                with(
                    Role::Validate,
                    "A larger pool will not help.",
                    " only hides the server's error behind \"could not get a resource\".",
                ),
            ],
            Verdict::CreatorStuck => vec![
                Some(format!("Check that {peer} accepts connections from this host, with these credentials.")),
                if self.pools(finding).any(|pool| pool.creator_gone) {
                    text(
                        "Do not let the pool give up after failures (breakAfterAcquireFailure), or interrupt its creator.",
                    )
                } else {
                    Some(format!("Set a connect time-out and {read_timeout}, so that an attempt cannot hang."))
                },
                self.wait_limit(finding),
            ],
            Verdict::StrandedWaiters => vec![
                self.wait_limit(finding),
                with(
                    Role::MinIdle,
                    "Upgrade the pool library, and set",
                    " higher, with an evictor running to refill the pool.",
                ),
            ],
            Verdict::CarriersPinned => vec![text(
                "Do not block inside `synchronized` on a virtual thread: use a ReentrantLock, or move to JDK 24 or later.",
            )],
            Verdict::Saturated => vec![
                self.server_of_all_holders(finding)
                    .map(|peer| format!("Every holder is waiting for {peer}. See first whether it answers in time.")),
                with(
                    self.binding_limit(finding),
                    "Hold connections for less time, or raise",
                    " if the server can take more.",
                ),
                self.wait_limit(finding),
                text(SECOND_DUMP).filter(|_| !self.is_compared()),
            ],
            Verdict::Inconclusive | Verdict::Healthy => vec![self.next_step(finding), self.wait_limit(finding)],
        };
        let to_confirm = text(SECOND_DUMP).filter(|_| finding.evidence.has(Basis::NoHarmShown) && !self.is_compared());
        let mut fixes: Vec<String> = to_confirm.into_iter().chain(steps.into_iter().flatten()).collect();
        if let Some(advice) = self.if_forgotten(finding) {
            fixes.insert(fixes.len().min(1), advice);
        }
        fixes
    }

    /// A reference can outlast the work that borrowed, whatever its thread goes on to do.
    fn if_forgotten(&self, finding: &'a Finding) -> Option<String> {
        let is_left_in_a_thread_local = |loan: &Loan| loan.evidence.has(Basis::Leftover) && loan.is_in_a_thread_local();
        let is_of_one_pool = finding.proof.as_ref().is_some_and(|proof| proof.mutual_exclusion == finding.pools);
        let advice = if finding.kind == Verdict::Leak || finding.loans.is_empty() {
            return None;
        } else if self.loans(finding).all(is_left_in_a_thread_local) {
            "Only a thread-local has each connection. If the work that borrowed it is over, close it and clear that."
        } else if is_of_one_pool && finding.pools.len() == 1 && !finding.ruled_out.contains(&Verdict::Leak) {
            "If a holder's connection is left from an earlier try or request, this is a leak: close it there."
        } else {
            return None;
        };
        Some(advice.into())
    }

    fn setting(&self, finding: &'a Finding, role: Role) -> Option<String> {
        setting_of(self.pools(finding), role)
    }

    fn binding_limit(&self, finding: &'a Finding) -> Role {
        if self.pools(finding).any(|pool| pool.is_dry() && !pool.at_capacity()) {
            Role::TotalCapacity
        } else {
            Role::Capacity
        }
    }

    /// Calls that time out give their connections back too, so a pool can turn while its server is dead.
    fn server_of_all_holders(&self, finding: &'a Finding) -> Option<&'a Text> {
        let peer_of = |loan: &'a Loan| self.threads(&loan.holders).next()?.socket.as_ref()?.peer.as_ref();
        let mut peers = self.pools(finding).flat_map(|pool| &pool.loans).map(peer_of);
        peers.next()?.filter(|&first| peers.all(|other| other == Some(first)))
    }

    /// Only where somebody waits without one.
    fn wait_limit(&self, finding: &'a Finding) -> Option<String> {
        let is_endless = |pool: &&'a Pool| self.threads(&pool.waiters).any(Thread::waits_without_limit);
        let setting = setting_of(self.pools(finding).filter(is_endless), Role::WaitLimit)?;
        Some(format!("Set {setting}, so that a request fails instead of hanging."))
    }

    fn break_cycle(&self, finding: &'a Finding, proof: &Proof) -> String {
        // To the one who must mend it, a latch is a future.
        let kind_of = |label: &Label| match self.snapshot.lock_kind(*label) {
            Some(LockKind::Latch) => ResourceKind::Future,
            _ => label.kind,
        };
        let has = |kind| proof.mutual_exclusion.iter().any(|label| kind_of(label) == kind);
        let paths = || self.loans(finding).flat_map(|loan| &loan.paths);
        if proof.mutual_exclusion.len() == 1 && has(ResourceKind::Pool) && self.binding_limit(finding) == Role::Capacity
        {
            let advice = if paths().any(Path::is_a_suspended_transaction) {
                "Join the outer transaction, or run the inner one after it ends."
            } else {
                "Return the first connection before borrowing the next, or pass it down."
            };
            let Some(safe) = finding.safe_size else { return advice.into() };
            let size = self.setting(finding, Role::Capacity).unwrap_or("the pool's size".into());
            format!(
                "{advice} Else {size} must be at least {}, for {} that {} no more than {} at once.",
                safe.size,
                count(safe.threads as usize, "thread"),
                agree(safe.threads as usize, "needs", "each need"),
                safe.needed
            )
        } else if proof.mutual_exclusion.iter().any(|&label| self.initialised_class(label).is_some()) {
            "Keep static initialisers from waiting: for a class that needs them, for another thread, or for a connection.".into()
        } else if proof.mutual_exclusion.iter().all(|&label| self.is_a_join(label)) {
            "Do not join a thread that may wait for this one. One that calls System.exit waits for every shutdown hook."
                .into()
        } else if has(ResourceKind::Executor) && !has(ResourceKind::Future) && has(ResourceKind::Pool) {
            "Queued tasks have the connections that the workers wait for. Let no more transactions start than the pool can serve.".into()
        } else if has(ResourceKind::Executor) {
            "Do not wait for a task on the executor that must run it. Give the inner tasks their own executor, or chain them.".into()
        } else if has(ResourceKind::Future) && has(ResourceKind::Pool) {
            "Return the connection before waiting for a task that needs one, or pass it to the task.".into()
        } else if has(ResourceKind::Future) {
            "Do not wait for a task while holding something that it needs.".into()
        } else if has(ResourceKind::Lock) && has(ResourceKind::Pool) {
            "Take the lock and the connection in the same order everywhere, or do not borrow under the lock.".into()
        } else if has(ResourceKind::Lock) {
            "Take the locks in the same order everywhere.".into()
        } else if self.binding_limit(finding) == Role::TotalCapacity {
            let total = self.setting(finding, Role::TotalCapacity).unwrap_or("the total limit".into());
            format!("Return one connection before borrowing the next. Raising {total} only makes this rarer.")
        } else {
            "Borrow from the pools in one fixed order, or one at a time. Larger pools only make this rarer.".into()
        }
    }

    fn stop_leak(&self, finding: &'a Finding) -> Vec<Option<String>> {
        let loans = || self.loans(finding);
        let what =
            if self.pools(finding).any(|pool| pool.purpose == Purpose::Http) { "response" } else { "connection" };
        let victims = if finding.victims.is_empty() {
            ""
        } else {
            " The waiters' code is the victim, and need not be that place."
        };
        let first = if loans().any(|loan| loan.closed_but_not_returned) {
            "Upgrade Jedis to 2.10.2, 3.0.1 or later.".to_owned()
        } else if loans().all(|loan| loan.custody != Custody::Lost) {
            format!("Close each {what} and remove it from there when its work ends, on every path.")
        } else {
            format!("Close the {what} on every path (try-with-resources) where it is borrowed.{victims}")
        };
        let untraced = loans()
            .all(|loan| loan.borrow_stack.is_empty() && loan.custody == Custody::Lost && !loan.closed_but_not_returned);
        let tracking = self.setting(finding, Role::TrackBorrows).or_else(|| self.setting(finding, Role::Reclaim));
        let trace = tracking.map_or("take the next dump with -all, which keeps what was dropped".into(), |setting| {
            format!("set {setting}")
        });
        let total =
            self.setting(finding, Role::TotalCapacity).filter(|_| self.binding_limit(finding) == Role::TotalCapacity);
        let total =
            total.map(|total| format!("They fill {total}, which all keys or routes share. Raising it only buys time."));
        vec![Some(first), total, untraced.then(|| format!("To find the place, {trace}.")), self.wait_limit(finding)]
    }

    fn next_step(&self, finding: &'a Finding) -> Option<String> {
        let only_counted = self.pools(finding).flat_map(|pool| &pool.loans).any(|loan| loan.member.is_none());
        let mut loans = self.pools(finding).flat_map(|pool| &pool.loans);
        let may_be_hidden =
            loans.any(|loan| loan.evidence.has(Basis::GuessedHolder) || loan.evidence.has(Basis::Inferred));
        if self.snapshot.is_partial() {
            return None;
        }
        let step = match finding.reason? {
            Reason::Suspended => "Resume the pool (resumePool in its MBean).",
            Reason::UnknownHolders if self.snapshot.has_hidden_stacks() => {
                "Take the dump on JDK 22 or later, which records what unmounted virtual threads hold."
            }
            Reason::UnknownHolders if may_be_hidden => {
                "Either they are leaked, or compiled code has them in objects that no dump shows. \
                 Take another dump a little later: leaked ones will still be out."
            }
            Reason::UnknownHolders if only_counted => {
                "This pool only counts its loans. Take the dump again with -all, which keeps dropped members."
            }
            Reason::UnknownHolders => {
                "Take a whole dump of live objects with `jcmd PID GC.heap_dump FILE`, and look at the loans with --pool."
            }
            Reason::HoldersWaitElsewhere => {
                "Look at a holder with --thread, and find who should release what it waits for."
            }
            Reason::RecentlyLost => {
                "Take another dump a little later, or lower --long. If they are still out, it is a leak."
            }
            Reason::InAQueue => "Find the queue with --pool, and check that its consumer runs.",
            Reason::UnknownAges if only_counted => {
                "Look at the pool's own metrics, and at the server that it connects to."
            }
            Reason::OldOrNewFailures
            | Reason::WaitersDespiteRoom
            | Reason::UnknownAges
            | Reason::FullAndStill
            | Reason::StillOpening => SECOND_DUMP,
        };
        Some(step.into())
    }
}

/// `maxWaitMillis (now -1)`, once for each different setting among the pools.
fn setting_of<'a>(pools: impl Iterator<Item = &'a Pool>, role: Role) -> Option<String> {
    let name = |setting: &Setting| {
        setting.value.as_ref().map_or(setting.name.to_string(), |value| format!("{} (now {value})", setting.name))
    };
    let groups = tally(pools.filter_map(|pool| Some((name(pool.setting(role)?), ()))));
    Some(list(&groups.into_iter().take(3).map(|group| group.key).collect::<Vec<_>>())).filter(|names| !names.is_empty())
}

fn server_advice(code: Option<&str>) -> &'static str {
    match code {
        Some("MISCONF") => {
            "it cannot save to disk, and refuses commands. Free its disk, or fix the folder's permissions."
        }
        Some("NOAUTH" | "WRONGPASS" | "NOPERM") => "it rejects these credentials.",
        Some("LOADING") => "it is still loading its data.",
        Some("BUSY") => "a script is blocking it.",
        _ => "run the pool's check against it by hand (PING, or the validation query) to see its answer.",
    }
}

/// It follows from the cause, and so is only as sure as that.
pub fn restart(finding: &Finding) -> Option<String> {
    let answer = match finding.kind {
        Verdict::Deadlock | Verdict::DatabaseDeadlock | Verdict::CarriersPinned => {
            "clears it, until the same timing comes again"
        }
        Verdict::TimedDeadlock => "clears it without waiting for the time-out, but it can come back",
        Verdict::Leak => "helps until the pool has drained again",
        Verdict::HolderBlockedOnIo => "frees the threads, and helps if the peer is back",
        Verdict::HolderSleeping | Verdict::HoldersStalled => "frees the connections, until the holders stall again",
        Verdict::ValidationFailing => "does not help: the fault is in the server",
        Verdict::CreatorStuck => "helps only if the server can be reached again",
        Verdict::StrandedWaiters => "clears it",
        Verdict::WorkersStalled => "frees the workers, until they stall again",
        Verdict::EventLoopBlocked => "clears it, until this code runs again",
        Verdict::Saturated | Verdict::Inconclusive | Verdict::Healthy => return None,
    };
    match finding.grade() {
        Grade::Proved => Some(answer.into()),
        Grade::Likely => Some(format!("likely {answer}")),
        Grade::Suspected => None,
    }
}
