//! Reads each file once, and keeps what it says until the dumps of each JVM are known.
//!
//! The first few stay in memory. The rest wait on disk, so that memory does not grow
//! with their number.

use std::path::{Path, PathBuf};

use super::{Cause, Error, Options, heap_dump};
use crate::export::{self, ExportError};
use crate::input::{Bytes, Content, InputError, Spool, Unpacker, is_named_like_a_dump};
use crate::knowledge::{RuleError, Rules};
use crate::model::{DEFAULT_LONG_MS, Fingerprint, Process, Snapshot};
use crate::ownership::mark_held_by_design;
use crate::sources::threads::{Series, ThreadDumpError};

const SNAPSHOTS_IN_MEMORY: usize = 2;
const THREAD_DUMPS_IN_MEMORY: usize = 8;

pub struct Dump {
    pub path: PathBuf,
    /// It was found in a folder or an archive, and not named by the user.
    pub was_found: bool,
    /// It was given with `--threads`, and so must be of the same JVM as some other dump.
    pub is_a_supplement: bool,
    pub process: Process,
    pub body: Body,
}

pub enum Body {
    /// Of a heap dump or an export.
    Snapshot(KeptSnapshot),
    Threads(KeptThreads),
}

pub struct KeptSnapshot {
    pub taken_at_ms: u64,
    pub is_an_export: bool,
    pub has_a_heap: bool,
    /// The age from which it counts a loan as long.
    pub long_ms: u64,
    store: Store,
}

enum Store {
    Memory(Box<Snapshot>),
    /// An export has no fingerprints, so they are kept beside it.
    Disk(Bytes, Vec<Option<Fingerprint>>),
}

pub struct KeptThreads {
    pub is_taken_in_turn: bool,
    store: ThreadStore,
}

enum ThreadStore {
    Read(Series),
    Text(Bytes),
}

pub struct Intake<'a> {
    unpacker: &'a Unpacker<'a>,
    options: &'a Options,
    rules: &'a Rules,
    dumps: Vec<Dump>,
    unreadable: Vec<Error>,
    snapshots: usize,
    thread_dumps: usize,
}

impl<'a> Intake<'a> {
    pub fn new(unpacker: &'a Unpacker<'a>, options: &'a Options, rules: &'a Rules) -> Self {
        Self {
            unpacker,
            options,
            rules,
            dumps: Vec::new(),
            unreadable: Vec::new(),
            snapshots: 0,
            thread_dumps: 0,
        }
    }

    pub fn add(&mut self, named: &Path) -> Result<(), Error> {
        self.add_all_in(named, self.options.entry.as_deref())
    }

    /// For `--threads`, which comes first.
    pub fn add_thread_dumps(&mut self, named: &Path) -> Result<(), Error> {
        self.add_all_in(named, None)?;
        self.dumps
            .retain(|dump| matches!(dump.body, Body::Threads(_)));
        self.dumps
            .iter_mut()
            .for_each(|dump| dump.is_a_supplement = true);
        let has_none =
            "has no thread dump in it, but a heap dump or an export. Pass it without --threads";
        match self.unreadable.pop() {
            Some(error) => Err(error),
            None if self.dumps.is_empty() => Err(Error::new(named, has_none)),
            None => Ok(()),
        }
    }

    pub fn finish(self) -> (Vec<Dump>, Vec<Error>) {
        (self.dumps, self.unreadable)
    }

    fn add_all_in(&mut self, named: &Path, entry: Option<&str>) -> Result<(), Error> {
        let (unpacker, before) = (self.unpacker, self.dumps.len() + self.unreadable.len());
        let mut receive = |path: &Path, content| self.receive(path, path != named, content);
        unpacker
            .open(named, entry, &mut receive)
            .map_err(|cause| Error::new(named, cause))?;
        // A rule that does not fit a dump is a fault in the file of rules.
        let bad_rule = self
            .unreadable
            .iter()
            .position(|error| error.cause.is::<RuleError>());
        if let Some((at, rules)) = bad_rule.zip(self.options.rules.as_deref()) {
            return Err(Error::new(rules, self.unreadable.remove(at).cause));
        }
        if self.dumps.len() + self.unreadable.len() == before {
            let what = if named.is_dir() {
                "a folder"
            } else {
                "an archive"
            };
            self.unreadable.push(Error::new(
                named,
                format!("is {what} with no heap dump or thread dump in it"),
            ));
        }
        Ok(())
    }

    fn receive(&mut self, path: &Path, was_found: bool, content: Result<Content, InputError>) {
        match content
            .map_err(Cause::from)
            .and_then(|content| self.read(content))
        {
            Ok((process, body)) => {
                self.dumps.push(Dump {
                    path: path.to_owned(),
                    was_found,
                    is_a_supplement: false,
                    process,
                    body,
                });
            }
            Err(cause) if was_found && is_about_no_dump(&cause) && !is_named_like_a_dump(path) => {}
            Err(cause) => self.unreadable.push(Error::new(path, cause)),
        }
    }

    fn read(&mut self, content: Content) -> Result<(Process, Body), Cause> {
        match content {
            Content::HeapDump(bytes) => {
                let snapshot = heap_dump::read(self.unpacker, &bytes, self.rules)?;
                self.keep_snapshot(snapshot, DEFAULT_LONG_MS, false)
            }
            Content::Export(json) => self.read_export(&json),
            Content::Text(text) => match read_threads(&text) {
                // An export whose keys have been reordered, or a server's error.
                Err(ThreadDumpError::NoThreadDump) if export::may_be_one(&text) => {
                    self.read_export(&text)
                }
                series => Ok(self.keep_threads(series?, text)),
            },
        }
    }

    fn read_export(&mut self, json: &[u8]) -> Result<(Process, Body), Cause> {
        let (snapshot, long_ms) = export::read(json)?;
        self.keep_snapshot(snapshot, long_ms, true)
    }

    fn keep_snapshot(
        &mut self,
        mut snapshot: Snapshot,
        long_ms: u64,
        is_an_export: bool,
    ) -> Result<(Process, Body), Cause> {
        mark_held_by_design(&mut snapshot, &self.rules.held_by_design);
        let (process, taken_at_ms, has_a_heap) = (
            Process::of(&snapshot),
            snapshot.dump.taken_at_ms,
            !snapshot.lacks_a_heap(),
        );
        self.snapshots += 1;
        let store = if self.snapshots <= SNAPSHOTS_IN_MEMORY {
            Store::Memory(Box::new(snapshot))
        } else {
            self.write_to_disk(&snapshot)?
        };
        Ok((
            process,
            Body::Snapshot(KeptSnapshot {
                taken_at_ms,
                is_an_export,
                has_a_heap,
                long_ms,
                store,
            }),
        ))
    }

    fn write_to_disk(&self, snapshot: &Snapshot) -> Result<Store, InputError> {
        let (spool, json) = (
            Spool::new(self.unpacker.temp_dir)?,
            export::write_facts(snapshot),
        );
        spool.write_at(0, &json)?;
        let fingerprints = snapshot
            .threads
            .iter()
            .map(|thread| thread.fingerprint)
            .collect();
        Ok(Store::Disk(spool.map(json.len() as u64)?, fingerprints))
    }

    fn keep_threads(&mut self, series: Series, text: Bytes) -> (Process, Body) {
        let (process, has_room) = (series.process(), self.thread_dumps < THREAD_DUMPS_IN_MEMORY);
        self.thread_dumps += series.len();
        text.release(text.len());
        let kept = KeptThreads {
            is_taken_in_turn: series.is_taken_in_turn(),
            store: if has_room {
                ThreadStore::Read(series)
            } else {
                ThreadStore::Text(text)
            },
        };
        (process, Body::Threads(kept))
    }
}

impl KeptSnapshot {
    pub fn load(self) -> Result<Snapshot, Cause> {
        match self.store {
            Store::Memory(snapshot) => Ok(*snapshot),
            Store::Disk(json, fingerprints) => {
                let (mut snapshot, _) = export::read(&json)?;
                snapshot
                    .threads
                    .iter_mut()
                    .zip(fingerprints)
                    .for_each(|(thread, it)| thread.fingerprint = it);
                Ok(snapshot)
            }
        }
    }
}

impl KeptThreads {
    pub fn load(self) -> Result<Series, Cause> {
        match self.store {
            ThreadStore::Read(series) => Ok(series),
            ThreadStore::Text(text) => Ok(read_threads(&text)?),
        }
    }
}

fn read_threads(text: &Bytes) -> Result<Series, ThreadDumpError> {
    Series::read(text, &|end| text.release(end))
}

/// The file is some other kind of thing, and not a dump that has come to harm.
fn is_about_no_dump(cause: &Cause) -> bool {
    cause
        .downcast_ref()
        .is_some_and(InputError::is_about_no_dump)
        || matches!(
            cause.downcast_ref(),
            Some(ThreadDumpError::NoThreadDump | ThreadDumpError::NoStacks)
        )
        || matches!(cause.downcast_ref(), Some(ExportError::Foreign))
}
