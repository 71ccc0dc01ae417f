//! Every sentence of a report. It counts and groups for display, and decides nothing.

mod cause;
mod context;
mod crowds;
mod doubts;
mod drill;
mod evidence;
mod fixes;
mod gaps;
mod headline;
mod own_code;
pub mod phrases;
mod places;
mod proof;
mod series;
mod sessions;
mod tables;

use std::cell::OnceCell;

use hashbrown::HashMap;

pub use cause::{Cause, Particulars};
use own_code::OwnCode;
pub use places::full_frame;
pub use tables::in_use;

use super::Report;
use super::document::{Block, Document, Fact};
use crate::diagnosis::{Diagnosis, Finding, LoanRef, Verdict};
use crate::model::stack::PoolWait;
use crate::model::{Address, Label, Loan, Note, Pool, ResourceKind, Snapshot, Thread};

/// The lines of a list that is beside the point of a finding.
const SHORT_LIST: usize = 3;
/// The same for one that the reader may have to act on.
const LONGER_LIST: usize = 4;
const FINDINGS_IN_FULL: usize = 3;
const HEADLINES_SHOWN: usize = 24;
/// A page's reader cannot ask for more, so its lists are this many times as long as a screen's.
const PAGE_FACTOR: usize = 25;

pub struct Words<'a> {
    pub snapshot: &'a Snapshot,
    pub diagnosis: &'a Diagnosis,
    pub code: OwnCode<'a>,
    /// Cut no list.
    all: bool,
    is_a_page: bool,
    loans_by_holder: HashMap<Address, Vec<LoanRef>>,
    /// For each stack.
    pool_waits: Vec<OnceCell<Option<PoolWait<'a>>>>,
}

impl<'a> Words<'a> {
    pub fn new(report: &'a Report, all: bool, is_a_page: bool) -> Self {
        let mut loans_by_holder: HashMap<Address, Vec<LoanRef>> = HashMap::new();
        for pool in &report.snapshot.pools {
            for (loan, index) in pool.loans.iter().zip(0..) {
                loan.holders.iter().for_each(|&holder| {
                    loans_by_holder.entry(holder).or_default().push(LoanRef {
                        pool: pool.label,
                        index,
                    })
                });
            }
        }
        let pool_waits = vec![OnceCell::new(); report.snapshot.stacks.len()];
        Self {
            snapshot: &report.snapshot,
            diagnosis: &report.diagnosis,
            code: OwnCode(&report.snapshot.application),
            all,
            is_a_page,
            loans_by_holder,
            pool_waits,
        }
    }

    /// The first screen has the verdict, the user's own frame and the fix. The rest follows it.
    pub fn summary(&self) -> Document {
        let mut document = Document::default();
        let findings = &self.diagnosis.findings;
        let gaps_come_first = self.gaps_come_first();
        if gaps_come_first {
            document.push(self.headline_without_finding());
            document.facts([self.gaps()]);
        }
        for (number, finding) in findings
            .iter()
            .take(self.limit(HEADLINES_SHOWN))
            .enumerate()
        {
            document.push(self.headline(finding, number > 0 || gaps_come_first));
            if number >= self.limit(FINDINGS_IN_FULL) {
                continue;
            }
            let pools = self.pools_to_show(finding);
            document
                .blocks
                .extend(self.pool_table(&pools).filter(|_| !pools.is_empty()));
            document.facts(
                self.evidence(finding)
                    .into_iter()
                    .chain([self.doubts(finding)]),
            );
            document.facts(
                finding
                    .proof
                    .as_ref()
                    .map(|proof| self.proof(finding, proof)),
            );
            document.facts([
                Fact::numbered("Fix", self.fixes(finding)),
                Fact::new("Restart", fixes::restart(finding)),
                self.ruled_out(finding),
            ]);
            document.blocks.extend(self.queries(finding));
        }
        document.blocks.extend(self.draft_rule());
        if self.is_a_page && !findings.is_empty() {
            document.push(Block::Heading("Also in the dump".into()));
        }
        if findings.len() > self.limit(FINDINGS_IN_FULL) {
            document.push(Block::Aside(format!(
                "--all shows all {} findings in full.",
                findings.len()
            )));
        }
        let has_other_pools = self.all
            && findings
                .first()
                .is_some_and(|it| it.pools.len() < self.snapshot.pools.len());
        if !self.is_a_page && (findings.is_empty() || has_other_pools) {
            document.blocks.extend(self.pool_table(&[]));
        }
        document.facts(
            [
                self.threads_at_work(),
                self.executors(),
                self.other_waits(),
                self.remarks(),
                self.listeners(),
                self.growth(),
                self.changes(),
            ]
            .into_iter()
            .chain((!gaps_come_first).then(|| self.gaps()))
            .chain([self.notes()]),
        );
        document
            .blocks
            .pop_if(|last| matches!(last, Block::Heading(_)));
        document.push(self.footer());
        document
    }

    /// What is missing comes first if it is the reason that there is no verdict.
    fn gaps_come_first(&self) -> bool {
        self.diagnosis.findings.first().is_none_or(|first| {
            self.diagnosis.verdict == Verdict::Inconclusive
                && (self.snapshot.is_partial() || first.kind == Verdict::Saturated)
        })
    }

    pub fn first_headline(&self) -> Block {
        let first = self
            .diagnosis
            .findings
            .first()
            .filter(|_| !self.gaps_come_first());
        first.map_or_else(
            || self.headline_without_finding(),
            |first| self.headline(first, false),
        )
    }

    /// A finding's own pools, and those that it keeps dry.
    fn pools_to_show(&self, finding: &Finding) -> Vec<Label> {
        let is_in_it = |id: &Address| {
            finding
                .culprits
                .binary_search(id)
                .or(finding.victims.binary_search(id))
                .is_ok()
        };
        let is_kept_dry = |pool: &Pool| {
            pool.is_dry()
                && pool
                    .loans
                    .iter()
                    .flat_map(|loan| &loan.holders)
                    .any(is_in_it)
        };
        let is_shown = |pool: &&Pool| {
            finding.pools.binary_search(&pool.label).is_ok()
                || (finding.pools.is_empty() && is_kept_dry(pool))
        };
        self.snapshot
            .pools
            .iter()
            .filter(is_shown)
            .map(|pool| pool.label)
            .collect()
    }

    pub fn has_a_series(&self) -> bool {
        self.snapshot
            .notes
            .iter()
            .any(|note| matches!(note, Note::Series { .. }))
    }

    pub fn has_a_thread_dump(&self) -> bool {
        self.snapshot.lacks_a_heap()
            || self
                .snapshot
                .notes
                .iter()
                .any(|note| matches!(note, Note::ThreadDump { .. }))
    }

    pub fn limit(&self, shown: usize) -> usize {
        self.drawn(if self.is_a_page {
            shown * PAGE_FACTOR
        } else {
            shown
        })
    }

    /// The same for a picture, which is no more legible on a page.
    pub fn drawn(&self, shown: usize) -> usize {
        if self.all { usize::MAX } else { shown }
    }

    /// The threads that a report can name, the most important first. Some come twice.
    pub fn involved_threads(&self) -> impl Iterator<Item = Address> {
        let findings = self
            .diagnosis
            .findings
            .iter()
            .flat_map(|finding| finding.culprits.iter().chain(&finding.victims));
        let owners = self
            .snapshot
            .locks
            .iter()
            .flat_map(|lock| lock.owner.iter().chain(&lock.guessed_owner));
        let holders = self
            .snapshot
            .pools
            .iter()
            .flat_map(|pool| &pool.loans)
            .flat_map(|loan| &loan.claims);
        let waiters = self
            .snapshot
            .threads
            .iter()
            .filter(|thread| thread.wait.is_some())
            .map(|thread| thread.id);
        findings
            .chain(owners)
            .copied()
            .chain(holders.filter_map(|claim| claim.by.thread()))
            .chain(waiters)
    }

    pub fn is_owner_guessed(&self, label: Label) -> bool {
        let lock = (label.kind == ResourceKind::Lock).then(|| &self.snapshot.locks[label.index()]);
        self.snapshot.helpers(label).is_some()
            || lock.is_some_and(|it| it.owner.is_none() && it.guessed_owner.is_some())
    }

    pub fn loan(&self, at: LoanRef) -> &'a Loan {
        &self.snapshot.pool(at.pool).loans[at.index as usize]
    }

    pub fn loans(&self, finding: &'a Finding) -> impl Iterator<Item = &'a Loan> + Clone {
        finding.loans.iter().map(|&at| self.loan(at))
    }

    pub fn loans_of(&self, holder: Address) -> &[LoanRef] {
        self.loans_by_holder.get(&holder).map_or(&[], Vec::as_slice)
    }

    pub fn is_stuck(&self, thread: Address) -> bool {
        self.diagnosis.stuck.binary_search(&thread).is_ok()
    }

    /// The threads whose progress a resource depends on, once for each unit that they have.
    pub fn owners(&self, label: Label) -> Vec<Address> {
        let (snapshot, index) = (self.snapshot, label.index());
        if let Some(helpers) = snapshot.helpers(label) {
            let workers = helpers
                .executors
                .iter()
                .flat_map(|&executor| self.owners(executor));
            return helpers.threads.iter().copied().chain(workers).collect();
        }
        match label.kind {
            ResourceKind::Pool => snapshot.pools[index]
                .loans
                .iter()
                .flat_map(|loan| &loan.holders)
                .chain(&snapshot.pools[index].creators)
                .copied()
                .collect(),
            ResourceKind::Lock => {
                let lock = &snapshot.locks[index];
                lock.owner
                    .or(lock.guessed_owner)
                    .into_iter()
                    .chain(lock.readers.iter().copied())
                    .collect()
            }
            ResourceKind::Future => {
                let future = &snapshot.futures[index];
                future
                    .runners
                    .iter()
                    .copied()
                    .chain(
                        future
                            .queued_in
                            .iter()
                            .flat_map(|&executor| self.owners(executor)),
                    )
                    .collect()
            }
            ResourceKind::Executor => snapshot.executors[index].workers.clone(),
        }
    }

    fn threads(&self, ids: &'a [Address]) -> impl Iterator<Item = &'a Thread> + Clone + use<'a> {
        let snapshot = self.snapshot;
        ids.iter().map(|&id| snapshot.thread(id))
    }

    fn pools(&self, finding: &'a Finding) -> impl Iterator<Item = &'a Pool> + Clone + use<'a> {
        let snapshot = self.snapshot;
        finding.pools.iter().map(|&label| snapshot.pool(label))
    }

    /// The first few lines, and how many more there are.
    fn cut(&self, lines: Vec<String>, shown: usize, noun: &str) -> Vec<String> {
        self.cut_and_word(lines, shown, noun, |line| line)
    }

    /// The same for items that may be too many to word them all.
    fn cut_and_word<T>(
        &self,
        items: Vec<T>,
        shown: usize,
        noun: &str,
        word: impl Fn(T) -> String,
    ) -> Vec<String> {
        // A line that says "and 1 more" would save nothing.
        let left_out = if items.len() > self.limit(shown + 1) {
            items.len() - self.limit(shown)
        } else {
            0
        };
        let kept = items.len() - left_out;
        let mut lines: Vec<String> = items.into_iter().take(kept).map(word).collect();
        if left_out > 0 {
            lines.push(format!(
                "and {left_out} more {noun}{}",
                if self.is_a_page { "" } else { " (--all)" }
            ));
        }
        lines
    }
}
