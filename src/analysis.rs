//! Joins the two halves: reading a dump, and reasoning about it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::export;
use crate::heap::Heap;
use crate::input::{Bytes, Content, InputError, Spool, Unpacker, read_text};
use crate::jvm::Jvm;
use crate::model::{DEFAULT_LONG_MS, Snapshot};
use crate::progress::Progress;
use crate::report::Report;
use crate::sources::heap::capture;
use crate::sources::threads::join_thread_dump;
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
    /// Which dump to take from an archive that has several.
    pub entry: Option<String>,
    /// Where a piped or compressed dump is unpacked. By default, the system's folder for temporary files.
    pub temp_dir: Option<PathBuf>,
    /// The age from which a loan counts as long. By default 10 s, or what a saved export was judged by.
    pub long: Option<Duration>,
}

/// Diagnoses a heap dump or a saved export: plain, compressed or archived, or `-` for standard input.
pub fn analyse(path: impl AsRef<Path>) -> Result<Report, Error> {
    analyse_with(path, &Options::default(), &())
}

/// [`analyse`], with options and a listener.
pub fn analyse_with(path: impl AsRef<Path>, options: &Options, progress: &dyn Progress) -> Result<Report, Error> {
    let temp_dir = options.temp_dir.clone().unwrap_or_else(std::env::temp_dir);
    let unpacker = Unpacker { temp_dir: &temp_dir, entry: options.entry.as_deref(), progress };
    let about = |path: &Path| {
        let path = path.to_owned();
        |cause: Cause| Error { path, cause }
    };
    // The small file first, so that a mistake in its name does not cost a long read.
    let threads = options
        .threads
        .as_ref()
        .map(|path| Ok((path, read_text(path).map_err(|cause| about(path)(cause.into()))?)))
        .transpose()?;
    let (mut snapshot, saved_long_ms) = load(&unpacker, path.as_ref()).map_err(about(path.as_ref()))?;
    if let Some((path, text)) = threads {
        join_thread_dump(&mut snapshot, &text).map_err(|cause| about(path)(cause.into()))?;
    }
    if let Some(path) = &options.earlier {
        let compare = |(earlier, _): (Snapshot, u64)| Ok(compare_with_earlier(&mut snapshot, &earlier)?);
        load(&unpacker, path).and_then(compare).map_err(about(path))?;
    }
    progress.begin("diagnosis", None);
    Ok(Report::new(snapshot, options.long.map_or(saved_long_ms, |long| long.as_millis() as u64)))
}

fn load(unpacker: &Unpacker<'_>, path: &Path) -> Result<(Snapshot, u64), Cause> {
    let bytes = match unpacker.open(path)? {
        Content::Export(json) => return Ok(export::read(&json)?),
        Content::HeapDump(bytes) => bytes,
    };
    let heap = Heap::parse(&bytes, unpacker.progress)?;
    if heap.may_straddle() {
        let stitched = stitch(unpacker, &heap)?;
        let whole = Heap::parse(&stitched, unpacker.progress)?;
        if whole.objects > heap.objects || whole.losses.is_empty() {
            return Ok((snapshot_of(&whole, unpacker.progress)?, DEFAULT_LONG_MS));
        }
    }
    Ok((snapshot_of(&heap, unpacker.progress)?, DEFAULT_LONG_MS))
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

pub fn snapshot_of(heap: &Heap<'_>, progress: &dyn Progress) -> Result<Snapshot, Cause> {
    progress.begin("threads", None);
    Ok(capture(&Jvm::new(heap)?, progress))
}
