//! The findings that start from threads and not from a pool: stalled workers, and
//! blocked event loops.

use rayon::prelude::*;

use super::Words;
use super::own_code::{call, with_line};
use super::phrases::{agree, breakdown, count, duration, span, tally, who};
use crate::diagnosis::{Finding, Verdict};
use crate::model::stack;
use crate::model::{Activity, Address, Executor, Thread};
use crate::report::document::Fact;

const PLACES_AT_WORK: usize = 3;
pub const HEAP_DUMP: &str = "`poolproof capture --heap` or `jcmd PID GC.heap_dump /tmp/heap.hprof`";

impl<'a> Words<'a> {
    pub fn crowd_statement(&self, finding: &'a Finding) -> String {
        let (number, who) = (finding.culprits.len(), who(self.threads(&finding.culprits)));
        let doings = tally(
            self.threads(&finding.culprits)
                .map(|thread| (self.doing(thread), ())),
        );
        let doing = if let [only] = &doings[..] {
            &only.key
        } else {
            "held up"
        };
        let place = self.common_place(finding).unwrap_or_default();
        let (are, time) = (agree(number, "is", "are"), self.time_held_up(finding));
        if finding.kind == Verdict::EventLoopBlocked {
            let they = agree(
                number,
                "It is an event loop, so all that it serves",
                "They are event loops, so all that they serve",
            );
            return format!("{who} {are} {doing}{place}{time}. {they} must wait.");
        }
        if self
            .threads(&finding.culprits)
            .all(|thread| thread.activity == Activity::Idle)
        {
            return format!(
                "{who} {} ended a task without letting go of a lock.",
                agree(number, "has", "have")
            );
        }
        let mut culprits = self.threads(&finding.culprits);
        if culprits.all(|thread| self.snapshot.wants_the_lock_of_an_ended_thread(thread)) {
            return format!(
                "{who} {are} {doing}{place}. Its owner has ended without unlocking it."
            );
        }
        let backlog = self
            .executor_of(finding)
            .and_then(|executor| executor.queued)
            .filter(|&queued| queued > 0);
        let backlog = backlog.map_or(String::new(), |queued| {
            format!(
                " {} {} queued.",
                count(queued as usize, "task"),
                agree(queued as usize, "is", "are")
            )
        });
        let unmoved = self.executor_of(finding).and_then(|it| it.unmoved_ms);
        let backlog = match unmoved {
            Some(ms) => format!("{backlog} No task has ended for {}.", duration(ms)),
            None => backlog,
        };
        let overdue = self
            .executor_of(finding)
            .and_then(|executor| executor.overdue_ms);
        let backlog = overdue.map_or(backlog, |ms| {
            format!(" Scheduled tasks are {} overdue.", duration(ms))
        });
        format!("{who} {are} {doing}{place}{time}.{backlog}")
    }

    /// ` at Orders.place(Orders.java:7)`, or ` in Orders.place` if their lines differ.
    fn common_place(&self, finding: &'a Finding) -> Option<String> {
        let culprits = self.threads(&finding.culprits);
        let stacks = tally(culprits.map(|thread| (thread.stack, thread)));
        let (code, snapshot) = (self.code, self.snapshot);
        let places = stacks
            .par_iter()
            .map(|group| code.innermost(snapshot.stack(group.first)));
        let places: Vec<_> = places.collect::<Option<_>>()?;
        let first = places.first()?;
        if places.iter().all(|place| place == first) {
            return Some(format!(" at {}", with_line(first)));
        }
        let share_a_method = places.iter().all(|it| it.is_in_the_method_of(first));
        share_a_method.then(|| format!(" in {}", call(first)))
    }

    fn time_held_up(&self, finding: &'a Finding) -> String {
        let culprits = || self.threads(&finding.culprits);
        let still = culprits().map(|thread| thread.still_ms).min().flatten();
        let still = still.map(|ms| {
            format!(
                ", and {} not run for {}",
                agree(finding.culprits.len(), "has", "have"),
                duration(ms)
            )
        });
        let ages = span(
            culprits()
                .filter_map(|thread| thread.request_age.at_least_ms)
                .filter(|&ms| ms > 0),
        );
        still
            .or(ages.map(|ages| format!(", in requests that arrived {ages} ago")))
            .unwrap_or_default()
    }

    fn executor_of(&self, finding: &'a Finding) -> Option<&'a Executor> {
        let is_in_it = |id: &&Address| {
            finding
                .culprits
                .binary_search(id)
                .or(finding.victims.binary_search(id))
                .is_ok()
        };
        let shares = self
            .snapshot
            .executors
            .iter()
            .map(|it| (it.workers.iter().filter(is_in_it).count(), it));
        shares
            .filter(|&(share, _)| share > 0)
            .max_by_key(|&(share, _)| share)
            .map(|(_, executor)| executor)
    }

    pub fn pool_waited_in(&self, finding: &'a Finding) -> Option<stack::PoolWait<'a>> {
        let first = self.threads(&finding.culprits).next()?;
        self.pool_wait_of(first)
            .filter(|_| matches!(first.activity, Activity::Waiting | Activity::Sleeping))
    }

    /// For a crowd that waits in a pool which has not been read, the threads that are in a call.
    pub fn possible_holders(&self, finding: &'a Finding) -> Vec<&'a Thread> {
        let is_in_a_call = |thread: &&Thread| {
            thread.is_in_a_socket_call() && stack::awaits_an_answer(self.snapshot.stack(thread))
        };
        let threads = self
            .pool_waited_in(finding)
            .map_or(&[][..], |_| &self.snapshot.threads);
        threads.iter().filter(is_in_a_call).collect()
    }

    pub fn crowd_evidence(&self, finding: &'a Finding) -> Vec<Fact> {
        let in_calls = self.possible_holders(finding);
        let holders = (!in_calls.is_empty()).then(|| {
            format!(
                "{} may have its connections:",
                who(in_calls.iter().copied())
            )
        });
        vec![
            Fact::new("Doing", self.if_they_differ(finding)),
            Fact::new("Where", self.sites(self.threads(&finding.culprits))),
            Fact::new(
                "In calls",
                holders.into_iter().chain(self.sites(in_calls.into_iter())),
            ),
            self.locks(finding),
            Fact::new("Waiting", self.sites(self.threads(&finding.victims))),
        ]
    }

    /// What the culprits are doing, unless the headline has said it of them all.
    pub fn if_they_differ(&self, finding: &'a Finding) -> Option<String> {
        let doings = || {
            self.threads(&finding.culprits)
                .map(|thread| self.doing(thread))
        };
        let first = doings().next()?;
        doings()
            .any(|doing| doing != first)
            .then(|| breakdown(doings()))
    }

    /// A service that is called healthy may hang in a way that looks like work. This
    /// says where to look then.
    pub fn threads_at_work(&self) -> Fact {
        if self.diagnosis.verdict != Verdict::Healthy {
            return Fact::new("Your code", None::<String>);
        }
        let is_in_own_code = |thread: &&Thread| {
            thread.activity != Activity::Idle
                && self
                    .snapshot
                    .stack(thread)
                    .iter()
                    .any(|frame| self.code.has(frame))
        };
        let threads = self
            .snapshot
            .threads
            .iter()
            .filter(|thread| !thread.has_run || may_be_in_a_loop(thread));
        let mut groups = tally(
            threads
                .filter(is_in_own_code)
                .map(|thread| ((thread.stack, thread.activity), thread)),
        );
        groups.sort_by_key(|group| !group.first.is_blocked_on_io());
        let line = |thread: &'a Thread, size| {
            let others = if size > 1 {
                format!(" and {} more", size - 1)
            } else {
                String::new()
            };
            let site = self.site(thread).unwrap_or_default();
            format!("{}{others}: {}, at {site}", thread.name, self.doing(thread))
        };
        let shown = groups
            .iter()
            .take(self.limit(PLACES_AT_WORK))
            .map(|group| line(group.first, group.size));
        let rest = groups.len().saturating_sub(self.limit(PLACES_AT_WORK));
        let rest = (rest > 0).then(|| format!("and {} (--all)", count(rest, "more place")));
        let first = groups
            .first()
            .map(|_| "these threads may work or wait by design. If the service hangs, look here:");
        Fact::new(
            "Your code",
            first.map(String::from).into_iter().chain(shown).chain(rest),
        )
    }
}

fn may_be_in_a_loop(thread: &Thread) -> bool {
    thread.unmoved && matches!(thread.activity, Activity::Working | Activity::Sleeping)
}
