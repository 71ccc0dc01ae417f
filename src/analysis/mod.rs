//! Joins the two halves: reading dumps, and reasoning about them.
//!
//! [`intake`] reads each file once. [`sorting`] works out which are of one JVM. [`one_jvm`] makes a
//! report of those.

mod heap_dump;
mod intake;
mod one_jvm;
mod sorting;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::input::Unpacker;
use crate::knowledge::Rules;
use crate::progress::Progress;
use crate::report::{Overview, Report};
use crate::sources::threads::ThreadDumpError;
pub use heap_dump::snapshot_of;
use intake::{Dump, Intake};

pub type Cause = Box<dyn std::error::Error + Send + Sync>;

/// A file could not be used. The message names it, the cause and the next step.
#[derive(Debug, thiserror::Error)]
#[error("{} {cause}", if .path == Path::new("-") { "standard input".into() } else { .path.display().to_string() })]
pub struct Error {
    path: PathBuf,
    cause: Cause,
}

/// What else to read, and how.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// A thread dump of the same JVM, which alone knows who owns a monitor.
    pub threads: Option<PathBuf>,
    /// An earlier heap dump of the same JVM, to see what has not moved.
    pub earlier: Option<PathBuf>,
    /// The one dump to take from an archive. By default all are read.
    pub entry: Option<String>,
    /// Where a piped or compressed dump is unpacked. By default, the system's folder
    /// for temporary files.
    pub temp_dir: Option<PathBuf>,
    /// The age from which a loan counts as long. By default 10 s, or what a saved
    /// export was judged by.
    pub long: Option<Duration>,
    /// Keep the text of SQL statements, with values masked. Otherwise only their
    /// verbs and tables are kept.
    pub sql: bool,
    /// The packages of the application's own code. By default they are inferred from the dump.
    pub app: Vec<String>,
    /// A file of rules that describe the application's own pools, and the loans that
    /// it keeps by design.
    pub rules: Option<PathBuf>,
}

/// What any number of files came to.
#[derive(Debug)]
#[non_exhaustive]
pub struct Survey {
    /// Of the dumps that could be read.
    pub outcome: Outcome,
    /// The files that could not.
    pub unreadable: Vec<Error>,
    /// The dumps that were read. The path of an archive's entry goes on from the archive's.
    pub dumps: Vec<PathBuf>,
}

/// A report or an overview, by how many JVMs the dumps are of.
#[derive(Debug)]
pub enum Outcome {
    /// They are all of one.
    One(Box<Report>),
    /// They are of several.
    Several(Overview),
}

/// Diagnoses the dumps of one JVM: a heap dump, a thread dump or a saved export, or a folder or an
/// archive of those. A file can be compressed, and `-` is standard input.
pub fn analyse(path: impl AsRef<Path>) -> Result<Report, Error> {
    analyse_with(path, &Options::default(), &())
}

/// [`analyse`], with options and a listener.
pub fn analyse_with(
    path: impl AsRef<Path>,
    options: &Options,
    progress: &dyn Progress,
) -> Result<Report, Error> {
    let survey = survey(&[path.as_ref().to_owned()], options, progress)?;
    match (survey.unreadable.into_iter().next(), survey.outcome) {
        (Some(error), _) => Err(error),
        (None, Outcome::One(report)) => Ok(*report),
        (None, Outcome::Several(_)) => Err(Error::new(
            path.as_ref(),
            "is one of the dumps of several JVMs",
        )),
    }
}

/// Reads any number of files and folders, and diagnoses each JVM that they have dumps of. It fails
/// if there is none.
///
/// # Panics
///
/// If it is given no path.
pub fn survey(
    paths: &[PathBuf],
    options: &Options,
    progress: &dyn Progress,
) -> Result<Survey, Error> {
    let temp_dir = options.temp_dir.clone().unwrap_or_else(std::env::temp_dir);
    let unpacker = Unpacker::new(&temp_dir, progress);
    // The small files first, so that a mistake in their names does not cost a long read.
    let rules = options
        .rules
        .as_deref()
        .map(|path| read_rules(path).map_err(|cause| Error::new(path, cause)));
    let rules = rules.transpose()?.unwrap_or_default();
    let mut intake = Intake::new(&unpacker, options, &rules);
    options
        .threads
        .iter()
        .try_for_each(|path| intake.add_thread_dumps(path))?;
    options
        .earlier
        .iter()
        .chain(paths)
        .try_for_each(|path| intake.add(path))?;
    let (dumps, mut unreadable) = intake.finish();
    if dumps.iter().all(|dump| dump.is_a_supplement) {
        return Err(unreadable
            .into_iter()
            .next()
            .expect("each path gives a dump or an error"));
    }

    let all_paths = dumps.iter().map(|dump| dump.path.clone()).collect();
    let jvms = sorting::by_jvm(dumps);
    if let Some(stray) = jvms
        .iter()
        .find(|dumps| dumps.iter().all(|dump| dump.is_a_supplement))
    {
        return Err(Error::new(&stray[0].path, ThreadDumpError::OtherProcess));
    }
    progress.begin("diagnosis", None);
    let outcome = diagnose(jvms, options, &mut unreadable)?;
    Ok(Survey {
        outcome,
        unreadable,
        dumps: all_paths,
    })
}

/// Of several JVMs, only one's report is in memory at a time.
fn diagnose(
    mut jvms: Vec<Vec<Dump>>,
    options: &Options,
    unreadable: &mut Vec<Error>,
) -> Result<Outcome, Error> {
    if jvms.len() == 1 {
        return Ok(Outcome::One(Box::new(one_jvm::report(
            jvms.remove(0),
            options,
            unreadable,
        )?)));
    }
    let mut overview = Overview::default();
    overview.may_count_a_jvm_twice = sorting::may_have_split_a_jvm(&jvms);
    for dumps in jvms {
        let mut paths: Vec<PathBuf> = dumps.iter().map(|dump| dump.path.clone()).collect();
        paths.sort();
        overview.add(paths, &one_jvm::report(dumps, options, unreadable)?);
    }
    for error in unreadable {
        overview.add_unreadable(&error.path, error.cause.to_string());
    }
    Ok(Outcome::Several(overview))
}

impl Error {
    fn new(path: &Path, cause: impl Into<Cause>) -> Self {
        Self {
            path: path.to_owned(),
            cause: cause.into(),
        }
    }

    /// The file that it is about.
    pub fn path(&self) -> &Path {
        &self.path
    }
}

fn read_rules(path: &Path) -> Result<Rules, Cause> {
    const MAX_BYTES: u64 = 1 << 20;
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes));
    if read.map_err(|cause| format!("cannot be read: {cause}"))? as u64 > MAX_BYTES {
        return Err("is over 1 MiB, which is too large for a file of rules".into());
    }
    Ok(Rules::parse(&encoding_rs::UTF_8.decode(&bytes).0)?)
}
