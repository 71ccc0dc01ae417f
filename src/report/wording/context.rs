//! What follows the findings: executors, other waits, notes and the footer.

use bytesize::ByteSize;
use hashbrown::HashSet;

use super::phrases::{agree, breakdown, count, duration, instant};
use super::{SHORT_LIST, Words};
use crate::diagnosis::{Oddity, Remark};
use crate::model::{Activity, Executor, Lock, Note, Thread};
use crate::report::document::{Block, Fact};

impl<'a> Words<'a> {
    /// Those that have work; with `--all`, every one.
    pub fn executors(&self) -> Fact {
        let is_involved = |executor: &Executor| {
            executor
                .workers
                .iter()
                .any(|&id| self.snapshot.thread(id).wait.is_some() || !self.loans_of(id).is_empty())
        };
        let mut shown: Vec<&Executor> = self
            .snapshot
            .executors
            .iter()
            .filter(|executor| {
                self.all
                    || is_involved(executor)
                    || (executor.is_exhausted() && executor.limit > 1)
                    || executor.is_late_by(self.diagnosis.long_ms)
            })
            .collect();
        shown.sort_by_key(|executor| std::cmp::Reverse(executor.busy));
        Fact::new(
            "Executor",
            self.cut(
                shown
                    .into_iter()
                    .map(|executor| self.executor_line(executor))
                    .collect(),
                SHORT_LIST,
                "executors",
            ),
        )
    }

    pub fn executor_line(&self, executor: &'a Executor) -> String {
        let busy = self
            .threads(&executor.workers)
            .filter(|worker| worker.activity != Activity::Idle);
        let state = |worker: &Thread| {
            if worker.wait.is_some_and(|wait| wait.on.is_pool()) {
                "waiting for a pool".into()
            } else {
                self.doing(worker)
            }
        };
        let doing = Some(breakdown(busy.map(state)))
            .filter(|doing| !doing.is_empty())
            .map_or(String::new(), |doing| format!("; {doing}"));
        let queued = executor
            .queued
            .map_or("queue unknown".into(), |queued| format!("{queued} queued"));
        let busy = if executor.carries_virtual_threads {
            "pinned"
        } else {
            "busy"
        };
        let exhausted = if executor.is_exhausted() {
            " (exhausted)"
        } else {
            ""
        };
        format!(
            "{} {}: {}/{} {busy}{exhausted}, {queued}{doing}",
            executor.label,
            self.title(executor.label),
            executor.busy,
            if executor.limit < i32::MAX as u32 {
                executor.limit.to_string()
            } else {
                "∞".into()
            }
        )
    }

    /// Locks that no finding has named, if a holder or several threads wait for them.
    pub fn other_waits(&self) -> Fact {
        let culprits: HashSet<_> = self
            .diagnosis
            .findings
            .iter()
            .flat_map(|finding| &finding.culprits)
            .collect();
        let is_culprit = |id| culprits.contains(&id);
        let is_told = |lock: &Lock| {
            self.owners(lock.label).into_iter().any(is_culprit)
                || lock.waiters.iter().copied().all(is_culprit)
        };
        let matters = |lock: &Lock| {
            self.all
                || lock.waiters.len() > 2
                || lock.waiters.iter().any(|&id| !self.loans_of(id).is_empty())
        };
        let mut locks: Vec<&Lock> = self
            .snapshot
            .locks
            .iter()
            .filter(|lock| matters(lock) && !is_told(lock))
            .collect();
        locks.sort_by_key(|lock| std::cmp::Reverse(lock.waiters.len()));
        Fact::new(
            "Also",
            self.cut(
                locks
                    .into_iter()
                    .map(|lock| self.lock_line(lock.label))
                    .collect(),
                SHORT_LIST,
                "locks",
            ),
        )
    }

    /// Loans that are odd, and do no harm.
    pub fn remarks(&self) -> Fact {
        let line = |remark| self.remark_line(remark);
        Fact::new(
            "Note",
            self.cut(
                self.diagnosis.remarks.iter().map(line).collect(),
                SHORT_LIST,
                "notes",
            ),
        )
    }

    fn remark_line(&self, remark: &'a Remark) -> String {
        let loans = || remark.loans.iter().map(|&at| self.loan(at));
        let what = match remark.oddity {
            Oddity::Long => {
                let place = self
                    .sites(loans().flat_map(|loan| self.threads(&loan.holders)))
                    .into_iter()
                    .next();
                let place = place.map_or(String::new(), |place| format!(", at {place}"));
                format!(
                    "out for long: {}{place}",
                    self.holders(loans()).unwrap_or_default()
                )
            }
            Oddity::Kept => {
                let route = self
                    .routes(loans().filter_map(|loan| loan.paths.first()))
                    .into_iter()
                    .next();
                format!(
                    "kept for long, by {}. If they grow in number, it is a leak",
                    route.unwrap_or("a thread".into())
                )
            }
            Oddity::OnlyCounted => "only counted by the pool, so a leak would not show".into(),
        };
        format!(
            "{}: {} {} {what}",
            remark.loans[0].pool,
            count(remark.loans.len(), "loan"),
            agree(remark.loans.len(), "is", "are")
        )
    }

    /// Subscribers and blocking pops.
    pub fn listeners(&self) -> Fact {
        let listening = self.snapshot.threads.iter().filter(|thread| {
            thread.activity == Activity::Listening && !self.loans_of(thread.id).is_empty()
        });
        let line = |thread: &Thread| {
            let has_no_time_out = thread
                .socket
                .as_ref()
                .is_some_and(|socket| socket.timeout_ms == Some(0));
            format!(
                "{} is {}{}",
                thread.name,
                self.doing(thread),
                if has_no_time_out {
                    ", so it would not notice a dead peer"
                } else {
                    ""
                }
            )
        };
        Fact::new(
            "By design",
            self.cut(listening.map(line).collect(), SHORT_LIST, "listeners"),
        )
    }

    pub fn notes(&self) -> Fact {
        Fact::new("Note", self.snapshot.notes.iter().filter_map(note_line))
    }

    pub fn footer(&self) -> Block {
        let dump = &self.snapshot.dump;
        let java = dump
            .java_version
            .as_ref()
            .map_or(String::new(), |version| format!(", Java {version}"));
        let (version, threads) = (
            env!("CARGO_PKG_VERSION"),
            count(self.snapshot.threads.len(), "thread"),
        );
        if self.snapshot.lacks_a_heap() {
            let time = instant(dump.taken_at_ms);
            let time = if dump.taken_at_ms == 0 {
                String::new()
            } else {
                format!(" of {}", time.trim_end_matches(" UTC"))
            };
            return Block::Aside(format!(
                "Thread dump{time} ({}), {threads}. poolproof {version}",
                dump.format
            ));
        }
        Block::Aside(format!(
            "Dump of {}{java}, {}, {threads}. poolproof {version}",
            instant(dump.taken_at_ms),
            ByteSize(dump.bytes)
        ))
    }
}

fn note_line(note: &Note) -> Option<String> {
    match *note {
        Note::SeveralHeaps { used, of } => Some(format!(
            "the file holds {of} heaps; number {used}, the last whole one, was read"
        )),
        Note::GarbagePools { pools } => Some(format!(
            "{} that nothing refers to any more {} left out",
            count(pools as usize, "pool"),
            agree(pools as usize, "was", "were")
        )),
        Note::ThreadDump {
            used,
            of,
            joined,
            changed,
        } => {
            let which = if of > 1 {
                format!("thread dump {used} of {of}")
            } else {
                "the thread dump".into()
            };
            Some(format!(
                "{which} was joined for {}; {changed} more had moved on",
                count(joined as usize, "thread")
            ))
        }
        Note::Series {
            dumps,
            interval_ms: Some(ms),
        } => Some(format!(
            "{dumps} thread dumps over {} were compared",
            duration(ms)
        )),
        Note::Series { dumps, .. } => Some(format!(
            "{dumps} thread dumps were compared, which do not say how far apart they are"
        )),
        Note::HeapWasHealthy => {
            Some("the heap dump, taken at another moment, shows no fault".into())
        }
        Note::TakenForOneJvm => Some(
            "the files look like one JVM's, but have no addresses to prove it. If they are of \
             several, put each JVM's in its own folder"
                .into(),
        ),
        Note::OnlyTheWorstFile => Some(
            "this is the worst of the files, read alone. Together they show less, but they may be \
             of several JVMs. If they are of one, join the thread dumps with `cat`, and give that \
             file alone or with --threads"
                .into(),
        ),
        Note::Compared { .. } | Note::Earlier { .. } => None,
    }
}
