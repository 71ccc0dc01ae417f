//! What has grown and what has stood still, over the heap dumps of one JVM.

use super::phrases::{agree, count, duration};
use super::{LONGER_LIST, Words};
use crate::model::{Load, Note, Pool};
use crate::report::document::Fact;

const COUNTS_SHOWN: usize = 8;

impl Words<'_> {
    pub fn growth(&self) -> Fact {
        let snapshot = self.snapshot;
        let (mut threads, mut queued, mut span_ms) = (Vec::new(), Vec::new(), 0);
        for note in &snapshot.notes {
            if let Note::Earlier {
                before_ms,
                threads: then,
                queued: tasks,
            } = *note
            {
                span_ms = span_ms.max(before_ms);
                threads.push(then);
                queued.push(tasks);
            }
        }
        if threads.is_empty() {
            return Fact::new("Grew", None);
        }
        threads.push(snapshot.threads.len() as u32);
        queued.push(snapshot.queued_tasks());
        let mut lines = self.cut(
            snapshot.pools.iter().filter_map(growth_of_a_pool).collect(),
            LONGER_LIST,
            "pools",
        );
        lines.extend(
            [rise("threads", &threads), rise("queued tasks", &queued)]
                .into_iter()
                .flatten(),
        );
        let nothing = if lines.is_empty() {
            ", no pool's loans, no queue and no number of threads"
        } else {
            ":"
        };
        let first = format!(
            "over {} heap dumps in {}{nothing}",
            threads.len(),
            duration(span_ms)
        );
        Fact::new("Grew", std::iter::once(first).chain(lines))
    }

    pub fn is_compared(&self) -> bool {
        self.interval_ms().is_some()
    }

    fn interval_ms(&self) -> Option<u64> {
        self.snapshot.notes.iter().find_map(|note| {
            if let Note::Compared { interval_ms } = note {
                Some(*interval_ms)
            } else {
                None
            }
        })
    }

    pub fn changes(&self) -> Fact {
        let Some(interval) = self.interval_ms() else {
            return Fact::new("Unmoved", None);
        };
        let snapshot = self.snapshot;
        let mut lines = Vec::new();
        for pool in snapshot.pools.iter().filter(|pool| {
            pool.borrowed > 0 || pool.members_gained.is_some_and(|gained| gained < 0)
        }) {
            let unmoved = pool.loans.iter().filter(|loan| loan.unmoved).count();
            let loans = match pool.loans.iter().any(|loan| loan.stamp.is_none()) {
                true if unmoved == 0 => "its loans cannot be told apart".into(),
                _ => format!(
                    "{unmoved} of {} {} already out",
                    count(pool.loans.len(), "loan"),
                    agree(unmoved, "was", "were")
                ),
            };
            let lost = pool
                .members_gained
                .filter(|&gained| gained < 0)
                .map_or(String::new(), |gained| {
                    format!("; it has lost {}", count(-gained as usize, "connection"))
                });
            lines.push(format!("{}: {loans}{lost}", pool.label));
        }
        let involved = || {
            snapshot.threads.iter().filter(|thread| {
                thread.wait.is_some_and(|wait| {
                    wait.on.is_pool() || self.snapshot.waiters(wait.on).len() > 1
                }) || !self.loans_of(thread.id).is_empty()
            })
        };
        let same = involved().filter(|thread| thread.unmoved).count();
        let first = format!(
            "in {}, {same} of the {} that hold or wait kept the same stack",
            duration(interval),
            count(involved().count(), "thread")
        );
        Fact::new(
            "Unmoved",
            std::iter::once(first).chain(self.cut(lines, LONGER_LIST, "pools")),
        )
    }
}

fn growth_of_a_pool(pool: &Pool) -> Option<String> {
    let loads = pool.loads();
    let of =
        |what, count: fn(&Load) -> u32| rise(what, &loads.iter().map(count).collect::<Vec<_>>());
    let rises = [
        of("lent", |it| it.borrowed),
        of("with no working holder", |it| it.unheld),
        of("waiting", |it| it.waiting),
    ];
    let rises: Vec<String> = rises.into_iter().flatten().collect();
    (!rises.is_empty()).then(|| format!("{}: {}", pool.label, rises.join("; ")))
}

/// `lent 2 > 5 > 9`, if the last count is above the first.
fn rise(what: &str, counts: &[u32]) -> Option<String> {
    let mut shown: Vec<String> = counts.iter().map(u32::to_string).collect();
    if shown.len() > COUNTS_SHOWN {
        shown.splice(1..=shown.len() - COUNTS_SHOWN + 1, ["…".to_owned()]);
    }
    (counts.last() > counts.first()).then(|| format!("{what} {}", shown.join(" > ")))
}
