//! What a finding rests on: the user's own frames, the paths, and the clues to a culprit.

use super::own_code::{Whereabouts, with_line};
use super::phrases::{
    agree, breakdown, count, family, instant, list, simple_name, span, tally, who,
};
use super::sessions;
use super::{SHORT_LIST, Words};
use crate::diagnosis::{Finding, Verdict};
use crate::knowledge::is_jdk;
use crate::model::{Activity, Basis, Custody, Label, Loan, Lock, Origin, Path, Pool};
use crate::report::document::Fact;

impl<'a> Words<'a> {
    pub fn evidence(&self, finding: &'a Finding) -> Vec<Fact> {
        let culprits = || self.threads(&finding.culprits);
        let places = || Fact::new("Where", self.sites_beside(culprits(), &finding.victims));
        let holds = self
            .loans(finding)
            .filter(|loan| loan.custody <= Custody::Async)
            .filter_map(|loan| loan.paths.first());
        let held = Fact::new("Held", self.routes(holds));
        let waiting = |label| {
            Fact::new(
                label,
                self.sites_beside(self.threads(&finding.victims), &finding.culprits),
            )
        };
        let all_loans = || self.pools(finding).flat_map(|pool| &pool.loans);
        match finding.kind {
            Verdict::Deadlock | Verdict::TimedDeadlock => {
                vec![places(), held, self.sessions(finding), self.locks(finding)]
            }
            Verdict::IdleInTransaction => vec![
                Fact::new("Holder", self.idle_holders(finding)),
                places(),
                Fact::new(
                    "Held",
                    self.routes(self.loans(finding).filter_map(|loan| loan.paths.first())),
                ),
                Fact::new("Clue", self.borrowers(finding)),
                self.sessions(finding),
                waiting("Waiting"),
            ],
            Verdict::WorkersStalled | Verdict::EventLoopBlocked => self.crowd_evidence(finding),
            Verdict::Leak => vec![
                self.lost(finding),
                self.kept(finding),
                self.clues(finding),
                waiting("Victims"),
            ],
            Verdict::HolderBlockedOnIo | Verdict::HolderSleeping => {
                vec![
                    Fact::new("Peers", self.if_they_differ(finding)),
                    places(),
                    held,
                    self.sessions(finding),
                    self.locks(finding),
                    waiting("Waiting"),
                ]
            }
            Verdict::HoldersStalled => vec![
                Fact::new("Holders", self.holders(self.loans(finding))),
                places(),
                Fact::new(
                    "Held",
                    self.routes(self.loans(finding).filter_map(|loan| loan.paths.first())),
                ),
                self.sessions(finding),
                self.locks(finding),
                waiting("Waiting"),
            ],
            Verdict::DatabaseDeadlock => {
                vec![
                    places(),
                    held,
                    Fact::new("Holders", self.holders(all_loans())),
                    self.sessions(finding),
                    waiting("Waiting"),
                ]
            }
            Verdict::ValidationFailing => {
                vec![Fact::new(
                    "Counters",
                    self.pools(finding)
                        .filter_map(counters)
                        .take(self.limit(SHORT_LIST)),
                )]
            }
            Verdict::CreatorStuck => {
                let creators = culprits()
                    .take(self.limit(2))
                    .map(|thread| format!("{} is {}", thread.name, self.doing(thread)));
                vec![
                    Fact::new("Creator", creators),
                    places(),
                    Fact::new("Failure", self.pools(finding).find_map(failure)),
                    waiting("Waiting"),
                ]
            }
            Verdict::StrandedWaiters => vec![
                Fact::new(
                    "Counters",
                    self.pools(finding)
                        .filter_map(counters)
                        .take(self.limit(SHORT_LIST)),
                ),
                waiting("Waiting"),
            ],
            Verdict::CarriersPinned => {
                vec![
                    Fact::new(
                        "Pinned",
                        [breakdown(culprits().map(|thread| self.doing(thread)))],
                    ),
                    places(),
                ]
            }
            Verdict::Saturated | Verdict::Inconclusive | Verdict::Healthy => {
                let holders = all_loans()
                    .flat_map(Loan::candidates)
                    .map(|id| self.snapshot.thread(id));
                vec![
                    Fact::new("Holders", self.holders(all_loans())),
                    Fact::new("Where", self.sites(holders)),
                    self.sessions(finding),
                    waiting("Waiting"),
                ]
            }
        }
    }

    /// What has each loan, or what its holder is doing.
    pub fn holders(&self, loans: impl Iterator<Item = &'a Loan>) -> Option<String> {
        let state = |loan: &'a Loan| match loan.holders[..] {
            [holder] => self.doing(self.snapshot.thread(holder)),
            [first, ..] => {
                let doing = self.doing(self.snapshot.thread(first));
                let is_alike = self
                    .threads(&loan.holders)
                    .all(|holder| self.doing(holder) == doing);
                if is_alike {
                    format!("shared by threads that are {doing}")
                } else {
                    "shared by several threads".into()
                }
            }
            [] => custody(loan).into(),
        };
        Some(breakdown(loans.map(state))).filter(|line| !line.is_empty())
    }

    fn idle_holders(&self, finding: &'a Finding) -> Option<String> {
        if self
            .loans(finding)
            .all(|loan| loan.custody == Custody::Lost)
        {
            return Some(
                "none: the application has dropped the connection without closing it".into(),
            );
        }
        match finding.culprits[..] {
            [only] => Some(self.snapshot.thread(only))
                .map(|holder| format!("{} is {}", holder.name, self.doing(holder))),
            _ => self.holders(self.loans(finding)),
        }
    }

    /// The locks that culprits own and others want.
    pub fn locks(&self, finding: &'a Finding) -> Fact {
        let owned = |lock: &&Lock| {
            self.owners(lock.label)
                .iter()
                .any(|owner| finding.culprits.binary_search(owner).is_ok())
        };
        let locks = self.snapshot.locks.iter().filter(owned).collect();
        Fact::new(
            "Lock",
            self.cut_and_word(locks, 2, "locks", |lock| self.lock_line(lock.label)),
        )
    }

    pub fn lock_line(&self, label: Label) -> String {
        let lock = &self.snapshot.locks[label.index()];
        let name = |id| &self.snapshot.thread(id).name;
        let owner = match (lock.owner, lock.guessed_owner) {
            (Some(owner), _) => format!("held by {}", name(owner)),
            (_, Some(guess)) if self.has_a_thread_dump() => {
                format!("held by {} (a guess)", name(guess))
            }
            (_, Some(guess)) => format!(
                "held by {} (a guess; --threads would confirm it)",
                name(guess)
            ),
            _ if lock.owner_has_ended => "held by a thread that has ended".into(),
            _ if !lock.readers.is_empty() => {
                format!("read-locked by {}", who(self.threads(&lock.readers)))
            }
            _ if !lock.helpers.threads.is_empty() => {
                format!(
                    "which {} may open",
                    who(self.threads(&lock.helpers.threads))
                )
            }
            _ => "with no known owner".into(),
        };
        let place = self
            .threads(&lock.waiters)
            .next()
            .and_then(|waiter| self.code.innermost(self.snapshot.stack(waiter)));
        let place = place.map_or(String::new(), |frame| format!(" at {}", with_line(&frame)));
        format!(
            "{}, {owner}, blocks {}{place}",
            self.noun(label),
            who(self.threads(&lock.waiters))
        )
    }

    fn lost(&self, finding: &'a Finding) -> Fact {
        let ages = self.loans(finding).filter_map(|loan| loan.age.at_least_ms);
        let first = ages
            .clone()
            .max()
            .map(|oldest| instant(self.snapshot.dump.taken_at_ms.saturating_sub(oldest)));
        let when = span(ages)
            .zip(first)
            .map(|(span, first)| format!("borrowed {span} before the dump, the first at {first}"));
        let lost = self
            .loans(finding)
            .filter(|loan| loan.custody == Custody::Lost)
            .count();
        let gone = (lost > 0).then(|| {
            format!(
                "the application has no reference to {}, so nothing can return {}",
                count(lost, "connection"),
                agree(lost, "it", "them")
            )
        });
        Fact::new("Leaked", gone.into_iter().chain(when))
    }

    fn kept(&self, finding: &'a Finding) -> Fact {
        let paths = || {
            self.loans(finding)
                .filter(|loan| loan.custody != Custody::Lost)
                .filter_map(|loan| loan.paths.first())
        };
        let idle: Vec<_> = paths()
            .filter_map(|path| path.origin.thread())
            .map(|id| self.snapshot.thread(id))
            .filter(|thread| thread.activity == Activity::Idle)
            .collect();
        let whose = (!idle.is_empty())
            .then(|| format!("left behind in {}, now idle", who(idle.into_iter())));
        Fact::new("Kept by", self.routes(paths()).into_iter().chain(whose))
    }

    /// The commonest answers among the finding's loans, each with its count.
    fn commonest(
        &self,
        finding: &'a Finding,
        clue: impl Fn(&'a Loan) -> Option<String>,
    ) -> Option<String> {
        let groups = tally(
            self.loans(finding)
                .filter_map(|loan| Some((clue(loan)?, ()))),
        );
        let counted = groups
            .iter()
            .take(self.limit(SHORT_LIST))
            .map(|it| format!("{} ({})", it.key, count(it.size, "loan")));
        Some(list(&counted.collect::<Vec<_>>())).filter(|line| !line.is_empty())
    }

    /// Where and by whom, if the pool has recorded that.
    fn borrowers(&self, finding: &'a Finding) -> Vec<String> {
        let site = |loan: &'a Loan| {
            self.code
                .site(
                    Whereabouts {
                        stack: &loan.borrow_stack,
                        ..Default::default()
                    },
                    &[],
                )
                .map(|site| site.to_string())
        };
        let name = |loan: &'a Loan| loan.borrower.as_deref().map(|name| family(name).to_owned());
        let sites = self
            .commonest(finding, site)
            .map(|sites| format!("borrowed at {sites}"));
        sites
            .into_iter()
            .chain(
                self.commonest(finding, name)
                    .map(|names| format!("borrowed by {names}")),
            )
            .collect()
    }

    fn clues(&self, finding: &'a Finding) -> Fact {
        let dropped = |loan: &'a Loan| {
            loan.paths
                .iter()
                .find(|path| path.origin == Origin::Garbage)
                .map(wrappers)
        };
        let last_sent = |loan: &'a Loan| {
            let session = loan.session.as_deref()?;
            let still = if session.is_idle_in_a_transaction() {
                ", in a transaction that is still open"
            } else {
                ""
            };
            Some(sessions::statement(session.statement.as_ref()?) + still)
        };
        let raced = self
            .loans(finding)
            .filter(|loan| loan.closed_but_not_returned)
            .count();
        let cancelled = self
            .pools(finding)
            .map(|pool| pool.cancelled as usize)
            .sum();
        let clues = [
            (raced > 0).then(|| {
                format!(
                    "{} closed but never returned: the race in Jedis.close of 2.9.1 to \
                     2.10.1 and 3.0.0",
                    count(raced, "connection")
                )
            }),
            self.may_be_lost_on_an_interrupt(finding).then(|| {
                format!(
                    "the pool's queue has {}. A connection that is granted just as an \
                     interrupt cancels its request is lost",
                    count(cancelled, "cancelled request")
                )
            }),
            self.commonest(finding, last_sent)
                .map(|statements| format!("the last statement sent was {statements}")),
            self.commonest(finding, |loan| {
                loan.last_command.as_deref().map(str::to_owned)
            })
            .map(|verbs| format!("the last command sent was {verbs}")),
            self.commonest(finding, dropped)
                .map(|wrappers| format!("in the garbage: {wrappers}")),
        ];
        Fact::new(
            "Clue",
            self.borrowers(finding)
                .into_iter()
                .chain(clues.into_iter().flatten()),
        )
    }

    pub fn ruled_out(&self, finding: &Finding) -> Fact {
        let reason = |kind: &Verdict| match kind {
            Verdict::Deadlock => "a deadlock (no circle of waits can close)",
            Verdict::Leak => "a leak (a thread or a task is using every loan)",
            Verdict::HolderBlockedOnIo => "a dead peer (no holder is in a network call)",
            _ => "exhaustion (the pool has room)",
        };
        let reasons: Vec<String> = finding
            .ruled_out
            .iter()
            .map(|kind| reason(kind).to_owned())
            .collect();
        Fact::new("Ruled out", (!reasons.is_empty()).then(|| list(&reasons)))
    }
}

/// The outermost classes of what was dropped: `S3Object > S3ObjectInputStream`.
fn wrappers(path: &Path) -> String {
    const SHOWN: usize = 3;
    let mut classes: Vec<&str> = path
        .steps
        .iter()
        .filter(|it| !is_jdk(&it.class))
        .map(|it| simple_name(&it.class))
        .collect();
    classes.dedup();
    classes.truncate(SHOWN);
    format!("dropped {}", classes.join(" > "))
}

pub fn custody(loan: &Loan) -> &'static str {
    match loan.custody {
        Custody::Held => "held",
        Custody::Queued => "in a work queue",
        Custody::Async if loan.awaits_its_peer => "awaiting the peer's answer",
        Custody::Async if loan.evidence.has(Basis::OnlyCounted) => "only counted by the pool",
        Custody::Async => "with an asynchronous request",
        Custody::Dedicated => "kept by design",
        Custody::Kept => "kept, with no working holder",
        Custody::Unknown if loan.candidates().next().is_some() => {
            "with a holder that is only guessed"
        }
        Custody::Unknown => "with an unknown holder",
        Custody::Lost => "lost",
    }
}

fn counters(pool: &Pool) -> Option<String> {
    let counters = pool.counters?;
    Some(format!(
        "{}: {} created, {} destroyed, {} of those for a failed check; {} successful borrows",
        pool.label,
        counters.created,
        counters.destroyed,
        counters.failed_validation,
        counters.borrowed
    ))
}

pub fn failure(pool: &Pool) -> Option<String> {
    let failure = pool.failure.as_ref()?;
    let exception = failure
        .exception
        .as_deref()
        .map(|class| simple_name(class).to_owned());
    Some(
        exception
            .into_iter()
            .chain(failure.code.as_ref().map(|code| format!("code {code}")))
            .collect::<Vec<_>>()
            .join(", "),
    )
}
