//! The four Coffman conditions, each with its evidence.

use super::Words;
use super::phrases::{agree, count, labels, short_name};
use crate::diagnosis::{Finding, Proof, Verdict};
use crate::model::{Custody, Grade, Label, ResourceKind, Role};
use crate::report::document::{Fact, Line};

const LINKS_SHOWN: usize = 6;

impl<'a> Words<'a> {
    pub fn proof(&self, finding: &'a Finding, proof: &Proof) -> Fact {
        let cancelled = self
            .threads(&finding.culprits)
            .filter(|thread| thread.will_be_cancelled)
            .count();
        let conditions = [
            ("Mutual exclusion", self.mutual_exclusion(finding, proof)),
            ("Hold and wait", hold_and_wait(finding, proof)),
            (
                "No preemption",
                no_preemption(finding, proof, cancelled) + &self.needs_a_borrower(finding),
            ),
            ("Circular wait", self.cycle(proof)),
        ];
        let label = match finding.grade() {
            Grade::Proved => "Proof",
            Grade::Likely => "Circle",
            Grade::Suspected => "If so",
        };
        Fact {
            label,
            lines: conditions
                .into_iter()
                .map(|(lead, text)| Line {
                    lead: lead.into(),
                    text,
                })
                .collect(),
        }
    }

    fn mutual_exclusion(&self, finding: &'a Finding, proof: &Proof) -> String {
        let of_kind = |kind| {
            proof
                .mutual_exclusion
                .iter()
                .copied()
                .filter(|label| label.kind == kind)
                .collect::<Vec<Label>>()
        };
        let (locks, executors) = (of_kind(ResourceKind::Lock), of_kind(ResourceKind::Executor));
        let loans = || self.pools(finding).flat_map(|pool| &pool.loans);
        let lost = Some(loans().filter(|loan| loan.custody == Custody::Lost).count())
            .filter(|&lost| lost > 0);
        let lost = lost.map_or(String::new(), |lost| format!(" ({lost} of them leaked)"));
        let limit = if self.pools(finding).all(|pool| pool.at_capacity()) {
            "none can be created"
        } else {
            "the total limit allows no more"
        };
        let all = match loans().count() {
            1 => "its one connection".to_owned(),
            several => format!("all {several} connections"),
        };
        let parts = [
            (!finding.pools.is_empty()).then(|| {
                format!(
                    "{} {} lent {all}{lost}, and {limit}",
                    labels(&finding.pools),
                    agree(finding.pools.len(), "has", "have"),
                )
            }),
            (!locks.is_empty()).then(|| {
                format!(
                    "{} {} taken",
                    labels(&locks),
                    agree(locks.len(), "is", "are")
                )
            }),
            (!executors.is_empty()).then(|| {
                format!(
                    "every worker of {} is busy, and no more can start",
                    labels(&executors)
                )
            }),
        ];
        let parts: Vec<String> = parts.into_iter().flatten().collect();
        if parts.is_empty() {
            "each task has the one thread that runs it".into()
        } else {
            parts.join("; ")
        }
    }

    fn needs_a_borrower(&self, finding: &'a Finding) -> String {
        let setting = self
            .pools(finding)
            .find_map(|pool| pool.setting(Role::ReclaimOnBorrow));
        let setting = setting.filter(|_| finding.kind == Verdict::Deadlock);
        setting.map_or(String::new(), |setting| {
            format!(
                ": {} needs a new borrower, and the dump shows none",
                setting.name
            )
        })
    }

    fn cycle(&self, proof: &Proof) -> String {
        let links = &proof.circular_wait;
        let name = |thread| short_name(&self.snapshot.thread(thread).name).to_owned();
        let shown = links.iter().take(self.limit(LINKS_SHOWN));
        let mut parts: Vec<String> = shown
            .flat_map(|link| {
                std::iter::once(name(link.thread))
                    .chain(link.waits_for.iter().map(Label::to_string))
            })
            .collect();
        parts.extend(
            (links.len() > self.limit(LINKS_SHOWN))
                .then(|| format!("({} more)", links.len() - self.limit(LINKS_SHOWN))),
        );
        parts.extend(links.first().map(|link| name(link.thread)));
        parts.join(" > ") + ", and no holder can run"
    }
}

fn hold_and_wait(finding: &Finding, proof: &Proof) -> String {
    let holders = proof.hold_and_wait.len();
    let what = if proof.mutual_exclusion.len() == 1 {
        "more of the same"
    } else {
        "another of these"
    };
    let behind = Some(finding.victims.len()).filter(|&victims| victims > 0);
    let behind = behind.map_or(String::new(), |victims| {
        format!(
            "; {victims} more {} behind",
            agree(victims, "thread queues", "threads queue")
        )
    });
    format!(
        "{} {} for {what}{behind}",
        count(holders, "holder"),
        agree(holders, "waits", "each wait")
    )
}

fn no_preemption(finding: &Finding, proof: &Proof, cancelled: usize) -> String {
    if finding.kind == Verdict::Deadlock {
        return "none of these waits has a limit, and nothing is taken back by force".into();
    }
    let (timed, reclaimable) = (
        (proof.no_preemption.timed_waits as usize).saturating_sub(cancelled),
        proof.no_preemption.reclaimable_loans as usize,
    );
    let ways = [
        (timed > 0).then(|| format!("one of {} runs out", count(timed, "timed wait"))),
        (cancelled > 0).then(|| {
            format!(
                "a scheduled task or a caller with a time limit cancels one of {}",
                count(cancelled, "wait")
            )
        }),
        (reclaimable > 0).then(|| {
            format!(
                "one of {} is reclaimed as abandoned",
                count(reclaimable, "loan")
            )
        }),
    ];
    let ways: Vec<String> = ways.into_iter().flatten().collect();
    format!(
        "holds until {}",
        if ways.is_empty() {
            "a wait that it depends on runs out".into()
        } else {
            ways.join(" or ")
        }
    )
}
