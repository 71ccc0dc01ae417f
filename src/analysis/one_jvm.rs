//! One report from all the dumps of one JVM.

use std::path::PathBuf;

use super::intake::{Body, Dump, KeptSnapshot};
use super::{Error, Options};
use crate::diagnosis::Verdict;
use crate::model::{DEFAULT_LONG_MS, Likeness, Note, Snapshot, Text};
use crate::report::Report;
use crate::sources::threads::{Series, join_thread_dump, snapshot_of_threads};
use crate::timeline::compare_with_earlier;

/// Each kind shows what the other cannot, and their counters cannot be compared.
#[derive(Default)]
struct ThreadDumps {
    /// Those that stop the JVM. They know the owners of locks.
    stopped: Series,
    /// Those that take one thread after another. They have the virtual threads.
    in_turn: Series,
    /// One of the files, to name in an error.
    path: PathBuf,
}

pub fn report(
    dumps: Vec<Dump>,
    options: &Options,
    unreadable: &mut Vec<Error>,
) -> Result<Report, Error> {
    let (mut snapshots, mut threads) = (Vec::new(), ThreadDumps::default());
    let must_be_joined = dumps.iter().any(|dump| dump.is_a_supplement);
    let may_be_of_several = !must_be_joined && may_be_of_several(&dumps);
    let mut worst_alone = None;
    for dump in dumps {
        match dump.body {
            Body::Snapshot(snapshot) => snapshots.push((dump.path, snapshot)),
            Body::Threads(kept) => {
                let series = kept.load().map_err(|cause| Error::new(&dump.path, cause))?;
                if may_be_of_several {
                    worst_alone = worse(worst_alone, judge_threads(&series, options));
                }
                threads.add(series, dump.path);
            }
        }
    }
    drop_repeats(&mut snapshots, !threads.is_empty());
    let Some((mut snapshot, long_ms)) = last_of_the_series(snapshots)? else {
        let report = threads.report(options);
        return Ok(if may_be_of_several {
            true_of_each_file(report, worst_alone)
        } else {
            report
        });
    };
    // Only a series can clear a heap dump.
    let heap_alone = (may_be_of_several && threads.is_a_series()).then(|| snapshot.clone());
    match threads.join(&mut snapshot) {
        Err(error) if must_be_joined => return Err(error),
        joined => unreadable.extend(joined.err()),
    }
    let report = judge(snapshot, long_ms, options);
    // The thread dumps may be of a hang that the heap dump came too early or too late for.
    if report.verdict() == Verdict::Healthy && !threads.is_empty() {
        let mut of_threads = threads.report(options);
        if of_threads.verdict().is_a_problem() {
            of_threads.snapshot.notes.push(Note::HeapWasHealthy);
            return Ok(of_threads);
        }
        if let Some(snapshot) = heap_alone {
            worst_alone = worse(worst_alone, judge(snapshot, long_ms, options));
        }
        if may_be_of_several {
            return Ok(true_of_each_file(report, worst_alone));
        }
    }
    Ok(report)
}

/// Whether nothing but their paths and their looks has brought thread dumps to the other files.
fn may_be_of_several(dumps: &[Dump]) -> bool {
    let thread_dumps = || {
        dumps
            .iter()
            .filter(|it| matches!(it.body, Body::Threads(_)))
    };
    let first = &dumps[0].process;
    if !first.is_distinct() {
        return thread_dumps().count() > 1;
    }
    let is_unproved = |dump: &Dump| dump.process.likeness(first) == Likeness::Unknown;
    // One that is taken in turn joins no series of `jstack`'s, and `capture` takes both kinds.
    let joins_the_series =
        |dump: &Dump| matches!(&dump.body, Body::Threads(it) if !it.is_taken_in_turn);
    thread_dumps().all(is_unproved)
        || thread_dumps().any(|it| is_unproved(it) && joins_the_series(it))
}

/// Of the reports that have a finding, the most urgent, and of those the last.
fn worse(so_far: Option<Report>, next: Report) -> Option<Report> {
    let is_worse = |report: &Report| next.verdict() <= report.verdict();
    if !next.diagnosis.findings.is_empty() && so_far.as_ref().is_none_or(is_worse) {
        Some(next)
    } else {
        so_far
    }
}

/// Files with no addresses may be of two pods that agree in everything. So one such file does not
/// clear what another shows.
fn true_of_each_file(of_all: Report, worst_alone: Option<Report>) -> Report {
    let (mut report, note) = match worst_alone {
        Some(worst) if worst.verdict() < of_all.verdict() => (worst, Note::OnlyTheWorstFile),
        _ => (of_all, Note::TakenForOneJvm),
    };
    report.snapshot.notes.push(note);
    report
}

/// Puts them in order of time. An export says nothing new beside the dumps that it was made from.
fn drop_repeats(snapshots: &mut Vec<(PathBuf, KeptSnapshot)>, has_thread_dumps: bool) {
    if has_thread_dumps || snapshots.iter().any(|(_, it)| it.has_a_heap) {
        snapshots.retain(|(_, it)| it.has_a_heap);
    }
    snapshots.sort_by_key(|(_, it)| (it.taken_at_ms, it.is_an_export));
    snapshots.dedup_by_key(|(_, it)| it.taken_at_ms);
}

/// With the age from which it counts a loan as long.
fn last_of_the_series(
    snapshots: Vec<(PathBuf, KeptSnapshot)>,
) -> Result<Option<(Snapshot, u64)>, Error> {
    let mut last: Option<(Snapshot, u64)> = None;
    for (path, kept) in snapshots {
        let long_ms = kept.long_ms;
        let mut snapshot = kept.load().map_err(|cause| Error::new(&path, cause))?;
        if let Some((earlier, _)) = &last {
            compare_with_earlier(&mut snapshot, earlier);
        }
        last = Some((snapshot, long_ms));
    }
    Ok(last)
}

fn judge_threads(series: &Series, options: &Options) -> Report {
    judge(snapshot_of_threads(series), DEFAULT_LONG_MS, options)
}

fn judge(mut snapshot: Snapshot, saved_long_ms: u64, options: &Options) -> Report {
    if !options.sql {
        snapshot.drop_sql_text();
    }
    if !options.app.is_empty() {
        snapshot.application.packages = options
            .app
            .iter()
            .map(|name| Text::symbol(name.trim_end_matches(['.', '*'])))
            .collect();
        snapshot.application.packages_are_given = true;
    }
    Report::new(
        snapshot,
        options
            .long
            .map_or(saved_long_ms, |long| long.as_millis() as u64),
    )
}

impl ThreadDumps {
    fn add(&mut self, series: Series, path: PathBuf) {
        if series.is_taken_in_turn() {
            &mut self.in_turn
        } else {
            &mut self.stopped
        }
        .append(series);
        self.path = path;
    }

    fn is_empty(&self) -> bool {
        self.stopped.is_empty() && self.in_turn.is_empty()
    }

    fn is_a_series(&self) -> bool {
        self.stopped.len() > 1 || self.in_turn.len() > 1
    }

    /// What is joined last has the last word.
    fn join(&self, snapshot: &mut Snapshot) -> Result<(), Error> {
        let mut all = [&self.in_turn, &self.stopped]
            .into_iter()
            .filter(|series| !series.is_empty());
        all.try_for_each(|series| join_thread_dump(snapshot, series))
            .map_err(|cause| Error::new(&self.path, cause))
    }

    /// There must be a dump.
    fn report(&self, options: &Options) -> Report {
        let report_of =
            |series: &Series| (!series.is_empty()).then(|| judge_threads(series, options));
        match report_of(&self.stopped) {
            Some(report) if report.verdict().is_a_problem() || !report.lacks_virtual_threads() => {
                report
            }
            stopped => report_of(&self.in_turn)
                .or(stopped)
                .expect("there is a thread dump"),
        }
    }
}
