//! The one sentence that a tired person reads.

use super::phrases::{agree, count, labels, list, span, tally, which_pools, who};
use super::{LONGER_LIST, Words};
use crate::diagnosis::{Finding, Proof, Reason, Verdict};
use crate::model::{Custody, Gap, Grade, Pool, ResourceKind, Role};
use crate::report::document::{Block, Tone};

impl Verdict {
    /// `HOLDER BLOCKED ON I/O`.
    pub(crate) fn title(self) -> String {
        self.in_words().to_uppercase()
    }

    fn in_words(self) -> String {
        self.name().replace('-', " ").replace(" io", " I/O")
    }
}

impl<'a> Words<'a> {
    pub fn headline(&self, finding: &'a Finding, also: bool) -> Block {
        let (name, title) = (finding.kind.in_words(), finding.kind.title());
        let text = self.statement(finding);
        let (tone, title, text) = match (finding.grade(), finding.kind) {
            (_, Verdict::Inconclusive | Verdict::Saturated) => (Tone::Unsure, title, text),
            (Grade::Suspected, _) => (
                Tone::Unsure,
                format!("INCONCLUSIVE ({name} suspected)"),
                text,
            ),
            (Grade::Likely, _) => (Tone::Bad, format!("{title} (likely)"), text),
            (Grade::Proved, _) => (Tone::Bad, format!("{title} (proved)"), text),
        };
        Block::Headline {
            tone,
            title: if also { format!("ALSO {title}") } else { title },
            text,
        }
    }

    pub fn headline_without_finding(&self) -> Block {
        if self.diagnosis.verdict == Verdict::Healthy {
            let text = self.what_was_checked();
            return Block::Headline {
                tone: Tone::Good,
                title: "HEALTHY".into(),
                text,
            };
        }
        let is_about_a_pool =
            |gap: &Gap| matches!(gap, Gap::UnknownPool { .. } | Gap::Unreadable { .. });
        let text = if self.snapshot.is_partial() {
            "part of the dump is missing, and the rest proves no fault. That does not \
             mean that there is none."
        } else if self.snapshot.gaps.iter().any(is_about_a_pool) {
            "a pool could not be read, and the fault may be in it."
        } else if self.snapshot.has_hidden_stacks() {
            "the dump does not show where its virtual threads wait, and the fault may be there."
        } else {
            "no thread is seen to be stuck, but the fault may be in what the dump does not show."
        };
        Block::Headline {
            tone: Tone::Unsure,
            title: "INCONCLUSIVE".into(),
            text: text.into(),
        }
    }

    fn what_was_checked(&self) -> String {
        let snapshot = self.snapshot;
        let threads = count(snapshot.threads.len(), "thread");
        let no_hang = "no waits form a circle, and no group of workers is stalled";
        if snapshot.lacks_a_heap() {
            return format!("among {threads}, none waits for a pool, {no_hang}.");
        } else if snapshot.pools.is_empty() {
            return format!("among {threads}, {no_hang}. There is no pool of a known library.");
        }
        let loans = snapshot.pools.iter().map(|pool| pool.loans.len()).sum();
        format!(
            "in {} with {}, nobody waits for a connection and none is seen to be lost. \
             Among {threads}, {no_hang}.",
            count(snapshot.pools.len(), "pool"),
            count(loans, "loan"),
        )
    }

    fn statement(&self, finding: &'a Finding) -> String {
        let pools = which_pools(self.pools(finding));
        let sum = |of: fn(&Pool) -> u32| {
            self.pools(finding)
                .map(|pool| of(pool) as usize)
                .sum::<usize>()
        };
        let (lent, loans, culprits) = (
            sum(|pool| pool.borrowed),
            finding.loans.len(),
            finding.culprits.len(),
        );
        let share = match (loans, lent) {
            (1, 1) => "the one connection".to_owned(),
            _ if loans == lent => format!("all {lent} connections"),
            _ => format!("{loans} of the {lent} connections"),
        };
        let by = who(self.threads(&finding.culprits));
        let have = agree(finding.pools.len(), "has", "have");
        let cause = match finding.kind {
            Verdict::WorkersStalled | Verdict::EventLoopBlocked => self.crowd_statement(finding),
            Verdict::Deadlock | Verdict::TimedDeadlock => {
                if let Some(proof) = &finding.proof {
                    return self.circular_wait(finding, proof);
                }
                let are = agree(loans, "is", "are");
                format!(
                    "{share} lent by {pools} {are} with asynchronous requests that each \
                     wait for a second one."
                )
            }
            Verdict::IdleInTransaction => self.idle_statement(finding),
            Verdict::Leak => {
                format!(
                    "{share} lent by {pools} {} no working holder.",
                    agree(loans, "has", "have")
                )
            }
            Verdict::DatabaseDeadlock => format!(
                "{by} {} a second connection from {pools} while the other holders wait on the \
                 database, likely for its locks. A heap dump cannot prove that.",
                agree(culprits, "wants", "want")
            ),
            Verdict::HolderBlockedOnIo if loans == 0 => {
                let (requests, peer) = (sum(|pool| pool.overdue), self.peer_of(finding));
                let have = agree(requests, "is overdue, and has", "are overdue, and have");
                format!(
                    "{} on connections of {pools} {have} no answer from {peer}.",
                    count(requests, "request")
                )
            }
            Verdict::HolderBlockedOnIo if culprits == 0 => {
                let (requests, time) =
                    (count(loans, "asynchronous request"), self.how_long(finding));
                let (have, peer) = (agree(loans, "has", "have"), self.peer_of(finding));
                format!(
                    "{requests} {have} no answer from {peer}, holding {share} lent by \
                     {pools}{time}."
                )
            }
            Verdict::HolderBlockedOnIo => {
                let (are, doing, time) = (
                    agree(culprits, "is", "are"),
                    self.common_call(finding),
                    self.how_long(finding),
                );
                format!("{by} {are} {doing}, holding {share} lent by {pools}{time}.")
            }
            Verdict::HolderSleeping => {
                let (sleep, time) = (agree(culprits, "sleeps", "sleep"), self.how_long(finding));
                format!("{by} {sleep} while holding {share} lent by {pools}{time}.")
            }
            Verdict::HoldersStalled if self.is_all_by_design(finding) => {
                format!(
                    "{share} lent by {pools} {} kept by design, so none is left.",
                    agree(loans, "is", "are")
                )
            }
            Verdict::HoldersStalled => {
                let (have, time) = (agree(loans, "has", "have"), self.how_long(finding));
                format!("{share} lent by {pools} {have} not come back{time}.")
            }
            Verdict::ValidationFailing => {
                let code = self
                    .pools(finding)
                    .find_map(|pool| pool.failure.as_ref()?.code.as_ref());
                let answer =
                    code.map_or(String::new(), |code| format!(" The server answers {code}."));
                format!(
                    "{pools} {} empty, not exhausted: each new connection fails its check.{answer}",
                    agree(finding.pools.len(), "is", "are")
                )
            }
            Verdict::CreatorStuck => {
                let why = match self.pools(finding).next() {
                    Some(pool) if pool.setting(Role::Creations).is_some() => {
                        "it opens no connection: it counts several as being opened, and none is"
                    }
                    Some(pool) if pool.creator_gone => {
                        "the thread that opens connections has ended"
                    }
                    Some(pool) if pool.failure.is_some() => "opening a connection keeps failing",
                    _ => "opening a connection hangs, or is slow",
                };
                format!("{pools} {have} room, but {why}.")
            }
            Verdict::StrandedWaiters => {
                format!(
                    "{pools} {have} room, but nothing will wake the waiters: no \
                     connection is on its way back."
                )
            }
            Verdict::CarriersPinned => {
                format!(
                    "every carrier has a pinned virtual thread ({culprits} in all), so \
                     no other can run."
                )
            }
            Verdict::Saturated if self.pools(finding).all(|pool| pool.is_dry()) => {
                format!(
                    "{pools} {have} no free connection, but connections have come and gone lately."
                )
            }
            Verdict::Saturated => {
                format!("{pools} {have} more requests than open connections just now.")
            }
            Verdict::Inconclusive | Verdict::Healthy => unexplained(finding.reason, &pools, have),
        };
        cause + &self.who_waits(finding, sum(|pool| pool.callbacks))
    }

    pub(super) fn is_all_by_design(&self, finding: &'a Finding) -> bool {
        self.loans(finding)
            .all(|loan| loan.custody == Custody::Dedicated)
    }

    fn common_call(&self, finding: &'a Finding) -> String {
        match &tally(
            self.threads(&finding.culprits)
                .map(|thread| (self.doing(thread), ())),
        )[..]
        {
            _ if self.loans(finding).all(|loan| loan.awaits_its_peer) => {
                format!("waiting for an answer from {}", self.peer_of(finding))
            }
            [only] => only.key.clone(),
            _ => "blocked in calls".into(),
        }
    }

    fn how_long(&self, finding: &'a Finding) -> String {
        let loans = || self.loans(finding);
        let age = span(loans().filter_map(|loan| loan.age.at_least_ms))
            .map(|age| format!(", borrowed {age} ago"));
        let bound = || span(loans().filter_map(|loan| loan.unreturned.at_least_ms));
        let unreturned = || bound().map(|time| format!(", out for up to {time}"));
        age.or_else(unreturned).unwrap_or_default()
    }

    fn who_waits(&self, finding: &'a Finding, callbacks: usize) -> String {
        let victims = &finding.victims;
        let threads = (!victims.is_empty()).then(|| who(self.threads(victims)));
        let waiting: Vec<String> = threads
            .into_iter()
            .chain((callbacks > 0).then(|| count(callbacks, "asynchronous request")))
            .collect();
        let for_ever = if callbacks == 0 && victims.iter().all(|&id| self.is_stuck(id)) {
            " for ever"
        } else {
            ""
        };
        match victims.len() + callbacks {
            0 if self
                .pools(finding)
                .any(|pool| pool.fails_fast && pool.is_dry()) =>
            {
                " New requests fail at once.".into()
            }
            0 if self
                .pools(finding)
                .any(|pool| pool.is_dry() && !pool.has_demand()) =>
            {
                " Nobody waits now, but the next request will.".into()
            }
            0 => String::new(),
            number if finding.pools.is_empty() => {
                format!(
                    " {} {} behind that{for_ever}.",
                    list(&waiting),
                    agree(number, "waits", "wait")
                )
            }
            number => format!(
                " {} {}{for_ever}.",
                list(&waiting),
                agree(number, "waits", "wait")
            ),
        }
    }

    fn circular_wait(&self, finding: &'a Finding, proof: &Proof) -> String {
        let number = finding.culprits.len() + finding.victims.len();
        let threads = who(self
            .threads(&finding.culprits)
            .chain(self.threads(&finding.victims)));
        let of_kind = |kind| {
            proof
                .mutual_exclusion
                .iter()
                .copied()
                .filter(move |label| label.kind == kind)
        };
        let mut things: Vec<String> = (!finding.pools.is_empty())
            .then(|| which_pools(self.pools(finding)))
            .into_iter()
            .collect();
        for (kind, plural) in [
            (ResourceKind::Lock, "locks"),
            (ResourceKind::Future, "futures"),
        ] {
            match of_kind(kind).collect::<Vec<_>>()[..] {
                [] => {}
                [one] => things.push(self.noun(one)),
                ref several
                    if several
                        .iter()
                        .all(|&label| self.initialised_class(label).is_some()) =>
                {
                    let classes: Vec<String> = several
                        .iter()
                        .take(LONGER_LIST)
                        .filter_map(|&it| self.initialised_class(it))
                        .collect();
                    things.push(format!("the initialisation of {}", list(&classes)));
                }
                ref several if several.iter().all(|&label| self.is_a_join(label)) => {
                    things.push("each other's end".into())
                }
                ref several => things.push(format!("{} {plural}", several.len())),
            }
        }
        let executors: Vec<_> = of_kind(ResourceKind::Executor).collect();
        let whose = if executors.is_empty() {
            String::new()
        } else {
            format!(
                ", with the work queued behind them in executor {}",
                labels(&executors)
            )
        };
        let outlook = match (finding.grade(), finding.kind) {
            (Grade::Suspected, _) => "The dump does not prove it.",
            (_, Verdict::Deadlock) if finding.culprits.iter().all(|&id| self.is_stuck(id)) => {
                "It will not recover."
            }
            (_, Verdict::Deadlock) => "The dump shows nothing that will end it.",
            _ if proof.no_preemption.timed_waits > 0 => {
                "A time-out should break it, and it can form again."
            }
            _ => "Reclaiming or a time-out should break it, and it can form again.",
        };
        format!(
            "{threads} {} on {}{whose}. {outlook}",
            agree(number, "waits", "wait"),
            list(&things)
        )
    }
}

fn unexplained(reason: Option<Reason>, pools: &str, have: &str) -> String {
    match reason {
        Some(Reason::Suspended) => format!("{pools} {have} been suspended, so nothing is lent."),
        Some(Reason::HoldersWaitElsewhere) => {
            format!("the holders of {pools} wait for something whose owner the dump does not show.")
        }
        Some(Reason::RecentlyLost) => {
            format!(
                "no working thread has the connections of {pools}, but they are too \
                 young to call leaked."
            )
        }
        Some(Reason::InAQueue) => {
            format!(
                "the connections of {pools} lie in a work queue, and the dump does not \
                 show who serves it."
            )
        }
        Some(Reason::WaitersDespiteRoom) => {
            format!("{pools} {have} both room and waiters, and nothing is being opened.")
        }
        Some(Reason::OldOrNewFailures) => {
            format!(
                "{pools} {have} no connections, and some have failed their check, but \
                 the dump does not say when."
            )
        }
        Some(Reason::UnknownAges) => {
            format!(
                "{pools} {have} no free connection, and the dump does not show whether \
                 any come back."
            )
        }
        Some(Reason::FullAndStill) => {
            format!("{pools} {have} no free connection, and none is seen to come back.")
        }
        Some(Reason::StillOpening) => format!(
            "{pools} {have} room, and connections are being opened or checked. The dump \
             does not show for how long."
        ),
        Some(Reason::UnknownHolders) | None => {
            format!("the dump does not show who has some of the connections of {pools}.")
        }
    }
}
