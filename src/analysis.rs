//! Joins the two halves: reading a dump, and reasoning about it.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::export;
use crate::heap::Heap;
use crate::input::{Bytes, Content, InputError, Spool, Unpacker};
use crate::jvm::Jvm;
use crate::knowledge::{RuleError, Rules};
use crate::model::{DEFAULT_LONG_MS, Snapshot, Text};
use crate::ownership::mark_held_by_design;
use crate::progress::Progress;
use crate::report::Report;
use crate::sources::heap::{capture, check_rules};
use crate::sources::threads::{Series, ThreadDumpError, join_thread_dump, snapshot_of_threads};
use crate::timeline::compare_with_earlier;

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
    /// Further dumps of the same JVM, of either kind. Heap dumps among them were taken before the main one.
    pub others: Vec<PathBuf>,
    /// Which dump to take from an archive that has several.
    pub entry: Option<String>,
    /// Where a piped or compressed dump is unpacked. By default, the system's folder for temporary files.
    pub temp_dir: Option<PathBuf>,
    /// The age from which a loan counts as long. By default 10 s, or what a saved export was judged by.
    pub long: Option<Duration>,
    /// Keep the text of SQL statements, with values masked. Otherwise only their verbs and tables are kept.
    pub sql: bool,
    /// The packages of the application's own code. By default they are inferred from the dump.
    pub app: Vec<String>,
    /// A file of rules that describe the application's own pools, and the loans that it keeps by design.
    pub rules: Option<PathBuf>,
}

/// Diagnoses a heap dump, a thread dump or a saved export: plain, compressed or archived, or `-` for standard input.
pub fn analyse(path: impl AsRef<Path>) -> Result<Report, Error> {
    analyse_with(path, &Options::default(), &())
}

/// [`analyse`], with options and a listener.
pub fn analyse_with(path: impl AsRef<Path>, options: &Options, progress: &dyn Progress) -> Result<Report, Error> {
    let temp_dir = options.temp_dir.clone().unwrap_or_else(std::env::temp_dir);
    let unpacker = Unpacker { temp_dir: &temp_dir, entry: options.entry.as_deref(), progress };
    let path = path.as_ref();
    let mut files: Vec<&Path> = options.earlier.iter().chain(&options.others).map(PathBuf::as_path).collect();
    files.push(path);
    // The small file first, so that a mistake in its name does not cost a long read.
    let mut inputs = Inputs::default();
    if let Some(path) = &options.rules {
        (inputs.rules, inputs.rules_file) = (read_rules(path).map_err(about(path))?, Some(path.as_path()));
    }
    if let Some(path) = &options.threads {
        inputs.add_thread_dump(&Unpacker { entry: None, ..unpacker }, path).map_err(about(path))?;
    }
    files.into_iter().try_for_each(|path| inputs.add(&unpacker, path))?;
    let (mut snapshot, saved_long_ms) = inputs.into_snapshot()?;
    if !options.sql {
        snapshot.drop_sql_text();
    }
    if !options.app.is_empty() {
        snapshot.application.packages =
            options.app.iter().map(|name| Text::symbol(name.trim_end_matches(['.', '*']))).collect();
        snapshot.application.packages_are_given = true;
    }
    progress.begin("diagnosis", None);
    Ok(Report::new(snapshot, options.long.map_or(saved_long_ms, |long| long.as_millis() as u64)))
}

fn about(path: &Path) -> impl FnOnce(Cause) -> Error {
    |cause| Error { path: path.to_owned(), cause }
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

/// What the files have held so far.
#[derive(Default)]
struct Inputs<'p> {
    /// Each heap dump or export, with the age from which it counts a loan as long.
    snapshots: Vec<(&'p Path, Snapshot, u64)>,
    threads: Series,
    last_thread_dump: Option<&'p Path>,
    rules: Rules,
    rules_file: Option<&'p Path>,
}

impl<'p> Inputs<'p> {
    /// A rule that does not fit the dump is a fault in the file of rules.
    fn add(&mut self, unpacker: &Unpacker<'_>, path: &'p Path) -> Result<(), Error> {
        self.read(unpacker, path).map_err(|cause| {
            let file = self.rules_file.filter(|_| cause.is::<RuleError>()).unwrap_or(path);
            about(file)(cause)
        })
    }

    fn read(&mut self, unpacker: &Unpacker<'_>, path: &'p Path) -> Result<(), Cause> {
        let (mut snapshot, long_ms) = match unpacker.open(path)? {
            Content::Text(text) => match self.add_text(&text, path) {
                // An export whose keys have been reordered, or a server's error.
                Err(ThreadDumpError::NoThreadDump) if export::may_be_one(&text) => export::read(&text)?,
                added => return Ok(added?),
            },
            _ if self.snapshots.len() == 2 => return Err("is a third heap dump, and only two can be compared".into()),
            Content::Export(json) => export::read(&json)?,
            Content::HeapDump(bytes) => (read_heap(unpacker, &bytes, &self.rules)?, DEFAULT_LONG_MS),
        };
        mark_held_by_design(&mut snapshot, &self.rules.held_by_design);
        self.snapshots.push((path, snapshot, long_ms));
        Ok(())
    }

    fn add_thread_dump(&mut self, unpacker: &Unpacker<'_>, path: &'p Path) -> Result<(), Cause> {
        match unpacker.open(path)? {
            Content::Text(text) => Ok(self.add_text(&text, path)?),
            _ => Err("has no thread dump in it, but a heap dump or an export. Pass it without --threads".into()),
        }
    }

    fn add_text(&mut self, text: &Bytes, path: &'p Path) -> Result<(), ThreadDumpError> {
        self.threads.add(text, &|end| text.release(end))?;
        self.last_thread_dump = Some(path);
        Ok(())
    }

    fn into_snapshot(mut self) -> Result<(Snapshot, u64), Error> {
        let Some((_, mut snapshot, long_ms)) = self.snapshots.pop() else {
            return Ok((snapshot_of_threads(&self.threads), DEFAULT_LONG_MS));
        };
        if let Some(path) = self.last_thread_dump {
            join_thread_dump(&mut snapshot, &self.threads).map_err(|cause| about(path)(cause.into()))?;
        }
        if let Some((path, earlier, _)) = self.snapshots.pop() {
            compare_with_earlier(&mut snapshot, &earlier).map_err(|cause| about(path)(cause.into()))?;
        }
        Ok((snapshot, long_ms))
    }
}

fn read_heap(unpacker: &Unpacker<'_>, bytes: &[u8], rules: &Rules) -> Result<Snapshot, Cause> {
    let heap = Heap::parse(bytes, unpacker.progress)?;
    if heap.may_straddle() {
        let stitched = stitch(unpacker, &heap)?;
        let whole = Heap::parse(&stitched, unpacker.progress)?;
        if whole.objects > heap.objects || whole.losses.is_empty() {
            return snapshot_of(&whole, rules, unpacker.progress);
        }
    }
    snapshot_of(&heap, rules, unpacker.progress)
}

fn stitch(unpacker: &Unpacker<'_>, heap: &Heap<'_>) -> Result<Bytes, InputError> {
    unpacker.progress.begin("unpack", None);
    let (spool, mut length) = (Spool::new(unpacker.temp_dir)?, 0);
    for piece in heap.outline.stitched() {
        spool.write_at(length, piece)?;
        length += piece.len() as u64;
    }
    spool.finish(length)
}

pub fn snapshot_of(heap: &Heap<'_>, rules: &Rules, progress: &dyn Progress) -> Result<Snapshot, Cause> {
    progress.begin("threads", None);
    let jvm = Jvm::new(heap)?;
    check_rules(&jvm, rules)?;
    Ok(capture(&jvm, rules, progress))
}
