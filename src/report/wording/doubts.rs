//! Why a finding falls short of a proof.

use super::Words;
use super::phrases::labels;
use crate::diagnosis::{Finding, Verdict};
use crate::model::{Basis, Evidence, Label, ResourceKind, Thread};
use crate::report::document::Fact;

impl<'a> Words<'a> {
    pub fn doubts(&self, finding: &'a Finding) -> Fact {
        // That loans are long is sure enough, whoever has them. But the threads that
        // are named may be a guess.
        let of_holders = self.loans(finding).flat_map(|loan| loan.evidence.bases());
        let of_holders =
            of_holders.filter(|basis| matches!(basis, Basis::GuessedHolder | Basis::Leftover));
        let evidence = finding.evidence.with(of_holders.collect::<Evidence>());
        let mut lines: Vec<String> = evidence
            .bases()
            .filter_map(|basis| self.doubt(finding, basis))
            .collect();
        if finding.evidence.has(Basis::Listed)
            || (finding.evidence.has(Basis::Kept) && finding.kind != Verdict::Leak)
        {
            let paths = self
                .pools(finding)
                .flat_map(|pool| &pool.loans)
                .flat_map(|loan| &loan.paths);
            let others = self.routes(
                paths.filter(|path| path.origin.thread().is_none() && !path.is_open_in_view()),
            );
            lines.extend(
                others
                    .into_iter()
                    .map(|route| format!("reached from {route}")),
            );
        }
        Fact::new("Doubt", lines)
    }

    fn doubt(&self, finding: &'a Finding, basis: Basis) -> Option<String> {
        let words = match basis {
            Basis::Recorded | Basis::Private | Basis::Unreferenced => return None,
            Basis::OneMoment if finding.proof.is_some() => {
                "this form of thread dump does not show all threads at one moment"
            }
            // The grade says the one, and the list of what was not read the other.
            Basis::OneMoment | Basis::PartialDump => return None,
            Basis::Shared => {
                "several threads reach a connection through one object, and any of them may have it"
            }
            Basis::Leftover => {
                "these connections may be leaked: left in a variable, a thread-local or \
                 a collection by work that has ended"
            }
            Basis::Listed => "other code can reach these connections too, and could return them",
            Basis::Kept => "code that is not running now could still return the kept connections",
            Basis::Incomplete => "not every reference to these connections could be read",
            Basis::Inferred => {
                "no reference shows the holders, as with compiled code; they are known \
                 by their stacks"
            }
            Basis::Hideable => {
                "a busy thread could have one of them in compiled code, which a dump does not show"
            }
            Basis::AgeBound => {
                "the pool does not record when it lent them, so a burst after idling \
                 would look the same"
            }
            Basis::MayBeCancelled => {
                "other code waits for these tasks with a time limit, and may cancel them"
            }
            Basis::GuessedHolder => {
                "no reference shows who has the connections. Either they are leaked, or \
                 these threads have them in a way that the dump does not show"
            }
            Basis::OneOfTheInitialisers => {
                "the dump does not say which of these threads is initialising each class"
            }
            Basis::LocksOfAStatement => {
                "a heap dump does not show the database's locks, so another client may have them"
            }
            Basis::GuessedLocks => {
                "the last statement in that transaction does not show that it has the \
                 locks they want"
            }
            Basis::Retrying => {
                "some holders sleep after a borrow has failed. They will probably try \
                 again, but may give up"
            }
            Basis::GuessedHelper if finding.culprits.is_empty() => {
                "each waiting request leads to a connection, but the two may be branches that do not wait for each other"
            }
            Basis::GuessedHelper if self.threads(&finding.culprits).any(Thread::polls) => {
                "the holders sleep with a task or a counter of the waiters in a \
                 variable, so they seem to be polling it"
            }
            Basis::GuessedHelper => {
                "these threads refer to the latch or future, so they seem to be the ones \
                 to end the wait. Other code may too"
            }
            Basis::HandedOn => {
                "a callback or scheduled work has the connections too, and may return them"
            }
            Basis::CountMismatch => "more connections look lent than the pool counts",
            Basis::OnlyCounted => "the pool only counts its loans",
            Basis::InTransit => "a connection may be on its way out of the pool or back",
            Basis::ExecutorMayGrow => {
                "an executor will start another worker if enough new tasks fill its queue"
            }
            Basis::UnknownDuration if self.threads(&finding.culprits).any(|it| it.has_run) => {
                "they have run between the thread dumps. They may get on slowly, or only try again"
            }
            Basis::UnknownDuration if self.has_a_series() => {
                "the thread dumps do not show that this lasts. They must be 10 s apart, \
                 and have cpu=, which JDK 8 lacks"
            }
            Basis::UnknownDuration => "nothing shows that this has lasted for more than a moment",
            Basis::NoHarmShown if finding.kind == Verdict::Leak => {
                "nobody waits for these connections, so they may be kept on purpose"
            }
            Basis::NoHarmShown if finding.kind == Verdict::WorkersStalled => {
                "they may be meant to wait for long, as consumers, long polls and slow jobs are"
            }
            Basis::NoHarmShown => {
                "no request is kept waiting, and long jobs that make progress would look the same"
            }
            Basis::MayBeLongWork => {
                "their work may never end, but long work that gets on would look the same"
            }
            Basis::NothingRuns => {
                "no thread runs, sleeps or listens, so nothing in this JVM can end the wait. \
                 That is a hang, unless it is meant to do nothing"
            }
            Basis::GuessedOwner => return Some(self.guessed_owners(finding)),
        };
        Some(words.into())
    }

    fn guessed_owners(&self, finding: &Finding) -> String {
        let resources = finding
            .proof
            .iter()
            .flat_map(|proof| proof.mutual_exclusion.iter().chain(&proof.behind));
        let is_guessed = |label: &Label| {
            label.kind == ResourceKind::Lock
                && self.snapshot.locks[label.index()].guessed_owner.is_some()
        };
        let guessed: Vec<Label> = resources.copied().filter(is_guessed).collect();
        let advice = if self.has_a_thread_dump() {
            ", and the thread dump did not show it"
        } else {
            ". Add a thread dump with --threads."
        };
        format!(
            "a heap dump does not record who owns {}{advice}",
            labels(&guessed)
        )
    }
}
