//! What to change, by the library's own name for each setting and with its present value.

mod circles;
mod crowds;
mod leaks;
mod settings;
mod transactions;

use super::Words;
use crate::diagnosis::{Finding, Reason, Verdict};
use crate::knowledge::FRAMES;
use crate::model::{
    Activity, Address, Basis, Custody, Grade, Loan, ResourceKind, Role, Text, Thread, stack,
};

const SECOND_DUMP: &str = "Take a second dump 10 s later and pass both, to see what has not moved.";

impl<'a> Words<'a> {
    pub fn fixes(&self, finding: &'a Finding) -> Vec<String> {
        let text = |text: &str| Some(text.to_owned());
        let with = |role, before: &str, after: &str| {
            self.setting(finding, role)
                .map(|setting| format!("{before} {setting}{after}"))
        };
        let peer = self.peer_of(finding);
        let first_culprit = self.threads(&finding.culprits).next();
        let steps = match finding.kind {
            Verdict::Deadlock | Verdict::TimedDeadlock => self.stop_circle(finding),
            Verdict::IdleInTransaction => self.end_transaction(finding),
            Verdict::Leak => self.stop_leak(finding),
            Verdict::WorkersStalled | Verdict::EventLoopBlocked => {
                return self.crowd_fixes(finding).into_iter().flatten().collect();
            }
            Verdict::DatabaseDeadlock => vec![
                text("Look for blocked sessions in the database, to confirm it."),
                text(
                    "Do not borrow a second connection inside a transaction that holds \
                     locks. Set a lock time-out in the database.",
                ),
            ],
            Verdict::HolderBlockedOnIo => self.end_calls(finding),
            Verdict::HolderSleeping => self.end_stall(
                finding,
                "Return the connection before sleeping, and borrow again for the next \
                 try. Better, schedule the retry.",
            ),
            Verdict::HoldersStalled if self.is_all_by_design(finding) => {
                vec![
                    with(
                        self.binding_limit(finding),
                        "Raise",
                        ", or keep fewer connections.",
                    ),
                    self.wait_limit(finding),
                ]
            }
            Verdict::HoldersStalled => self.end_stall(
                finding,
                "Find out why that work does not end, and give it a time limit. Return \
                 the connection before it if you can.",
            ),
            Verdict::ValidationFailing => vec![
                Some(format!(
                    "Repair {peer}: {}",
                    server_advice(
                        self.pools(finding)
                            .find_map(|pool| pool.failure.as_ref()?.code.as_deref())
                    )
                )),
                with(
                    Role::Validate,
                    "A larger pool will not help.",
                    " only hides the server's error behind \"could not get a resource\".",
                ),
            ],
            Verdict::CreatorStuck if self.setting(finding, Role::Creations).is_some() => {
                vec![with(
                    Role::Creations,
                    "Upgrade the pool library, or give it no createScheduler. Its count of \
                 creations is stuck at",
                    ".",
                )]
            }
            Verdict::CreatorStuck => vec![
                Some(format!(
                    "Check that {peer} accepts connections from this host, \
                     with these credentials."
                )),
                if self.pools(finding).any(|pool| pool.creator_gone) {
                    text(
                        "Do not let the pool give up after failures \
                         (breakAfterAcquireFailure), or interrupt its creator.",
                    )
                } else {
                    first_culprit.map(|creator| self.limit_the_attempt(creator))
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
                "Do not block inside `synchronized` on a virtual thread: use a \
                 ReentrantLock, or move to JDK 24 or later.",
            )],
            Verdict::Saturated => vec![
                self.server_of_all_holders(finding).map(|peer| {
                    format!(
                        "Every holder is waiting for {peer}. See first \
                         whether it answers in time."
                    )
                }),
                with(
                    self.binding_limit(finding),
                    "Hold connections for less time, or raise",
                    " if the server can take more.",
                ),
                self.wait_limit(finding),
                text(SECOND_DUMP).filter(|_| !self.is_compared()),
            ],
            Verdict::Inconclusive | Verdict::Healthy => {
                vec![self.next_step(finding), self.wait_limit(finding)]
            }
        };
        let to_confirm = text(SECOND_DUMP)
            .filter(|_| finding.evidence.has(Basis::NoHarmShown) && !self.is_compared());
        let mut fixes: Vec<String> = to_confirm
            .into_iter()
            .chain(steps.into_iter().flatten())
            .collect();
        if let Some(advice) = self.if_forgotten(finding) {
            fixes.insert(fixes.len().min(1), advice);
        }
        fixes
    }

    pub(super) fn peer_of(&self, finding: &'a Finding) -> Text {
        let of_a_thread = self
            .threads(&finding.culprits)
            .find_map(|thread| thread.socket.as_ref()?.peer.clone());
        let of_a_pool = || self.pools(finding).find_map(|pool| pool.endpoint.clone());
        of_a_thread
            .or_else(of_a_pool)
            .unwrap_or("the server".into())
    }

    fn stop_circle(&self, finding: &'a Finding) -> Vec<Option<String>> {
        let Some(proof) = &finding.proof else {
            let advice =
                "Pass the first connection down, or release it before asking for the next.";
            return vec![Some(advice.into())];
        };
        let awaits_a_task = proof
            .mutual_exclusion
            .iter()
            .any(|label| label.kind == ResourceKind::Future);
        let in_transactions = if awaits_a_task {
            self.let_go_first(finding)
        } else {
            Vec::new()
        };
        [
            vec![Some(self.break_cycle(finding, proof))],
            in_transactions,
            vec![self.wait_limit(finding)],
        ]
        .concat()
    }

    fn end_transaction(&self, finding: &'a Finding) -> Vec<Option<String>> {
        let now =
            "Confirm the blocker in the database and end its session, with the statements below.";
        let for_good = if self
            .loans(finding)
            .all(|loan| matches!(loan.custody, Custody::Lost | Custody::Kept))
        {
            vec![Some(self.close_them(finding)), self.find_the_place(finding)]
        } else if finding
            .culprits
            .iter()
            .any(|&id| self.is_in_a_statement(id))
        {
            let advice = "The holder waits for its own lock, on a second connection. Do both \
                 updates in one transaction, without REQUIRES_NEW, or end the first before the \
                 second.";
            vec![Some(advice.into())]
        } else {
            let reader = self
                .threads(&finding.culprits)
                .find(|holder| holder.is_blocked_on_io());
            [
                self.let_go_first(finding),
                vec![reader.map(|reader| self.cure_for_a_call(reader))],
            ]
            .concat()
        };
        [vec![Some(now.into())], for_good].concat()
    }

    fn is_in_a_statement(&self, thread: Address) -> bool {
        self.loans_of(thread).iter().any(|&at| {
            self.loan(at)
                .session
                .as_ref()
                .is_some_and(|it| it.is_running)
        })
    }

    fn end_calls(&self, finding: &'a Finding) -> Vec<Option<String>> {
        let Some(first) = self.threads(&finding.culprits).next() else {
            let peer = self.peer_of(finding);
            let limit = if finding.loans.is_empty() {
                ""
            } else {
                ", and give each request a time limit"
            };
            return vec![Some(format!("Find out why {peer} does not answer{limit}."))];
        };
        let cure = match self.what_calls_wait_for(finding) {
            Some(ask) => {
                vec![
                    Some(ask),
                    Some(format!(
                        "{}, so that no call hangs for ever.",
                        self.limit_the_read(first)
                    )),
                ]
            }
            None => vec![Some(self.cure_for_a_call(first))],
        };
        let wants_a_lock = |victim: &Thread| {
            victim
                .wait
                .is_some_and(|wait| wait.on.kind == ResourceKind::Lock)
        };
        let under_a_lock = self.threads(&finding.victims).any(wants_a_lock);
        let under_a_lock = under_a_lock.then(|| "Do not hold a lock across such a call.".into());
        let is_in_a_check =
            |thread: &Thread| stack::has(self.snapshot.stack(thread), &FRAMES.validates);
        let in_checks = self.threads(&finding.culprits).all(is_in_a_check).then(|| {
            "These calls are the pool's own, to validate its connections. Give that \
             check a time limit."
                .to_owned()
        });
        [
            vec![in_checks],
            cure,
            self.let_go_first(finding),
            vec![under_a_lock, self.wait_limit(finding)],
        ]
        .concat()
    }

    fn end_stall(&self, finding: &'a Finding, in_general: &str) -> Vec<Option<String>> {
        let has_no_thread = self
            .loans(finding)
            .all(|loan| loan.custody == Custody::Async);
        if let Some(ask) = self.what_calls_wait_for(finding) {
            return vec![Some(ask), self.wait_limit(finding)];
        }
        let by_framework = self.let_go_first(finding);
        let is_enough = has_no_thread && by_framework.iter().any(Option::is_some);
        [
            vec![(!is_enough).then(|| in_general.into())],
            by_framework,
            vec![self.wait_limit(finding)],
        ]
        .concat()
    }

    fn limit_the_attempt(&self, creator: &Thread) -> String {
        match creator.activity {
            Activity::Reading => format!(
                "{}, so that an attempt cannot hang.",
                self.limit_the_read(creator)
            ),
            _ => "Give the client a connect time-out, so that an attempt cannot hang.".into(),
        }
    }

    /// Calls that time out give their connections back too, so a pool can turn while
    /// its server is dead.
    fn server_of_all_holders(&self, finding: &'a Finding) -> Option<&'a Text> {
        let peer_of = |loan: &'a Loan| {
            self.threads(&loan.holders)
                .next()?
                .socket
                .as_ref()?
                .peer
                .as_ref()
        };
        let mut peers = self
            .pools(finding)
            .flat_map(|pool| &pool.loans)
            .map(peer_of);
        peers
            .next()?
            .filter(|&first| peers.all(|other| other == Some(first)))
    }

    fn next_step(&self, finding: &'a Finding) -> Option<String> {
        if self.snapshot.is_partial() {
            return None;
        }
        let loans = || self.pools(finding).flat_map(|pool| &pool.loans);
        let only_counted = loans().any(|loan| loan.member.is_none());
        let may_be_hidden = loans().any(|loan| {
            loan.evidence.has(Basis::GuessedHolder) || loan.evidence.has(Basis::Inferred)
        });
        let has_no_times = loans().all(|loan| loan.stamp.is_none());
        let have_threads = loans().any(|loan| !loan.holders.is_empty());
        let step = match finding.reason? {
            Reason::Suspended => "Resume the pool (resumePool in its MBean).",
            Reason::UnknownHolders if self.snapshot.has_hidden_stacks() => {
                "Take the dump on JDK 22 or later, which records what unmounted virtual \
                 threads hold."
            }
            Reason::UnknownHolders if may_be_hidden => {
                "Either they are leaked, or compiled code has them in objects that no dump \
                 shows. Take another dump a little later: leaked ones will still be out."
            }
            Reason::UnknownHolders if only_counted => {
                "This pool only counts its loans. Take the dump again with -all, which keeps \
                 dropped connections. If a rule describes the pool, add member_class to it."
            }
            Reason::UnknownHolders => {
                "Take a whole dump of live objects with `jcmd PID GC.heap_dump FILE`, \
                 and look at the loans with --pool."
            }
            Reason::HoldersWaitElsewhere => {
                "Look at a holder with --thread, and find who should release what it waits for."
            }
            Reason::RecentlyLost => {
                "Take another dump a little later, or lower --long. If they are still \
                 out, it is a leak."
            }
            Reason::InAQueue => "Find the queue with --pool, and check that its consumer runs.",
            Reason::UnknownAges | Reason::FullAndStill
                if has_no_times && have_threads && !self.has_a_series() =>
            {
                "This pool records no times. Take two thread dumps 10 s apart with `jcmd PID \
                 Thread.print -l`, and pass them with the heap dump."
            }
            Reason::UnknownAges if has_no_times && loans().all(|loan| loan.awaits_its_peer) => {
                "Every connection has a request that is not answered yet, and the pool records no \
                 times. See first whether the server answers. If it does, this is load."
            }
            Reason::UnknownAges if only_counted || has_no_times => {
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

fn server_advice(code: Option<&str>) -> &'static str {
    match code {
        Some("MISCONF") => {
            "it cannot save to disk, and refuses commands. Free its disk, or fix the \
             folder's permissions."
        }
        Some("NOAUTH" | "WRONGPASS" | "NOPERM") => "it rejects these credentials.",
        Some("LOADING") => "it is still loading its data.",
        Some("BUSY") => "a script is blocking it.",
        _ => {
            "run the pool's check against it by hand (PING, or the validation query) to \
             see its answer."
        }
    }
}

/// It follows from the cause, and so is only as sure as that.
pub fn restart(finding: &Finding) -> Option<String> {
    let answer = match finding.kind {
        Verdict::Deadlock | Verdict::DatabaseDeadlock | Verdict::CarriersPinned => {
            "clears it, until the same timing comes again"
        }
        Verdict::TimedDeadlock => {
            "clears it without waiting for the time-out, but it can come back"
        }
        Verdict::IdleInTransaction => "clears it, but so does ending the session that blocks",
        Verdict::Leak => "helps until the pool has drained again",
        Verdict::HolderBlockedOnIo => "frees the threads, and helps if the peer is back",
        Verdict::HolderSleeping | Verdict::HoldersStalled => {
            "frees the connections, until the holders stall again"
        }
        Verdict::ValidationFailing => "does not help: the fault is in the server",
        Verdict::CreatorStuck if finding.evidence.has(Basis::Recorded) => {
            "clears it, if the server can be reached"
        }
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
