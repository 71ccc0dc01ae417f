//! From a file, a folder or a pipe, through any compression and archive, to one byte
//! slice for each dump.

mod archive;
mod gzip;
mod mapping;
mod sniff;
mod spool;
mod zstd;

use std::cell::Cell;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytes;
use walkdir::WalkDir;

pub use mapping::{Bytes, exit_if_a_mapped_file_shrinks};
pub use sniff::is_named_like_a_dump;
pub use spool::Spool;

use crate::progress::Progress;
use sniff::{Foreign, Format};

/// A `.hprof.gz` in a `.tar.gz` in a `.zip` is four layers.
const MAX_LAYERS: usize = 6;
/// Each may stay mapped, and Linux allows a process 65,530 mappings.
const MAX_FILES: usize = 50_000;

#[derive(Debug, thiserror::Error)]
pub enum InputError {
    #[error("cannot be read: {0}")]
    Unreadable(io::Error),
    #[error("{0}")]
    Foreign(Foreign),
    #[error("holds damaged {format} data ({cause}). Copy the file again")]
    Damaged { format: &'static str, cause: String },
    #[error("is cut short: its {0} data ends before anything can be unpacked. Copy the file again")]
    CutEarly(&'static str),
    #[error(
        "is a {format} archive that cannot be read here ({what}). Unpack it with the \
         tool that made it"
    )]
    Unsupported { format: &'static str, what: String },
    #[error("has no dump named {wanted}. It holds: {}", .found.join(", "))]
    NoSuchEntry { wanted: String, found: Vec<String> },
    #[error("needs scratch space, but {} cannot be written: {cause}. Choose a folder with room \
         with --temp-dir", .folder.display())]
    Scratch { folder: PathBuf, cause: io::Error },
    #[error("unpacks to more than the limit of {} GiB", spool::MAX_BYTES >> 30)]
    TooLarge,
    #[error(
        "stops being a heap dump near byte {0}, and goes on with junk. Copy it again, or \
         unpack it yourself to read its start"
    )]
    TurnsToJunk(usize),
    #[error("is packed more than {MAX_LAYERS} layers deep. Unpack it first")]
    TooDeep,
    #[error("is text, and larger than the limit of {} GiB for a log. Cut the thread dump out of it", spool::MAX_TEXT >> 30)]
    TextTooLarge,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "takes the number of files past the limit of {MAX_FILES}. Name a folder that has only the dumps"
)]
pub struct TooManyFiles;

/// What was at the bottom of the layers.
pub enum Content {
    HeapDump(Bytes),
    Export(Bytes),
    /// In UTF-8.
    Text(Bytes),
}

/// Is handed each file with its path. That of an archive's entry goes on from the archive's.
pub type Receiver<'r> = dyn FnMut(&Path, Result<Content, InputError>) + 'r;

/// How to unpack.
pub struct Unpacker<'a> {
    pub temp_dir: &'a Path,
    pub progress: &'a dyn Progress,
    files: Cell<usize>,
}

/// Where a file lies among the layers.
#[derive(Clone, Copy)]
struct Place<'a> {
    path: &'a Path,
    depth: usize,
    /// The one entry to take from an archive.
    entry: Option<&'a str>,
}

impl<'a> Unpacker<'a> {
    pub fn new(temp_dir: &'a Path, progress: &'a dyn Progress) -> Self {
        Self {
            temp_dir,
            progress,
            files: Cell::new(0),
        }
    }

    /// Opens a file, all that are in a folder, or standard input for `-`. The content decides the
    /// format, never the name.
    pub fn open(
        &self,
        path: &Path,
        entry: Option<&str>,
        receive: &mut Receiver<'_>,
    ) -> Result<(), TooManyFiles> {
        let files = if path.is_dir() {
            self.files_in(path, receive)?
        } else {
            vec![path.to_owned()]
        };
        files.iter().try_for_each(|path| {
            self.unpack(
                Place {
                    path,
                    depth: 0,
                    entry,
                },
                self.map(path),
                receive,
            )
        })
    }

    fn files_in(
        &self,
        folder: &Path,
        receive: &mut Receiver<'_>,
    ) -> Result<Vec<PathBuf>, TooManyFiles> {
        let mut files = Vec::new();
        let walk = WalkDir::new(folder).sort_by_file_name().into_iter();
        for found in walk.filter_entry(|it| it.depth() == 0 || !is_hidden(it.path())) {
            self.count(1)?;
            match found {
                // To open a pipe or a device could take for ever. A broken link is
                // left for its error.
                Ok(found) if found.path().metadata().is_ok_and(|it| !it.is_file()) => {}
                Ok(found) => files.push(found.into_path()),
                Err(cause) => {
                    let path = cause.path().unwrap_or(folder).to_owned();
                    let cause = cause.into_io_error().unwrap_or(io::ErrorKind::Other.into());
                    receive(&path, Err(InputError::Unreadable(cause)));
                }
            }
        }
        Ok(files)
    }

    fn count(&self, files: usize) -> Result<(), TooManyFiles> {
        self.files.set(self.files.get() + files);
        if self.files.get() > MAX_FILES {
            Err(TooManyFiles)
        } else {
            Ok(())
        }
    }

    fn unpack(
        &self,
        place: Place<'_>,
        bytes: Result<Bytes, InputError>,
        receive: &mut Receiver<'_>,
    ) -> Result<(), TooManyFiles> {
        let layer = bytes.and_then(|bytes| match Format::of(&bytes) {
            _ if place.depth > MAX_LAYERS => Err(InputError::TooDeep),
            format => Ok((format.map_err(InputError::Foreign)?, bytes)),
        });
        let inner = match layer {
            Ok((Format::Zip, bytes)) => return archive::open_zip(self, place, &bytes, receive),
            Ok((Format::Tar, bytes)) => return archive::open_tar(self, place, &bytes, receive),
            Ok((Format::Utf16, bytes)) => {
                self.spool_stream("UTF-16", DecodeReaderBytes::new(&bytes[..]))
            }
            Ok((Format::Gzip, bytes)) => gzip::inflate(self, &bytes),
            Ok((Format::Zstd, bytes)) => self.inflate_zstd(&bytes),
            bottom => {
                receive(
                    place.path,
                    bottom.and_then(|(format, bytes)| content(format, bytes)),
                );
                return Ok(());
            }
        };
        self.unpack(
            Place {
                depth: place.depth + 1,
                ..place
            },
            inner,
            receive,
        )
    }

    fn inflate_zstd(&self, bytes: &[u8]) -> Result<Bytes, InputError> {
        self.spool_stream(
            "zstd",
            zstd::decoder(bytes).map_err(InputError::Unreadable)?,
        )
    }

    fn map(&self, path: &Path) -> Result<Bytes, InputError> {
        if path == Path::new("-") {
            widen_pipe(&io::stdin());
            return self.spool_stream("piped", io::stdin().lock());
        }
        let file = File::open(path).map_err(InputError::Unreadable)?;
        if file.metadata().map_err(InputError::Unreadable)?.is_file() {
            Bytes::map(&file).map_err(InputError::Unreadable)
        } else {
            widen_pipe(&file);
            self.spool_stream("piped", file)
        }
    }

    fn spool_stream(&self, format: &'static str, stream: impl Read) -> Result<Bytes, InputError> {
        self.progress.begin("unpack", None);
        Spool::new(self.temp_dir)?.fill(0, format, stream, self.progress)
    }
}

/// With the usual 64 KiB, the two ends of a pipe spend much of their time waking each other.
#[cfg(target_os = "linux")]
fn widen_pipe(pipe: &impl std::os::fd::AsFd) {
    let _ = rustix::pipe::fcntl_setpipe_size(pipe, spool::PIECE);
}

#[cfg(not(target_os = "linux"))]
fn widen_pipe<T>(_: &T) {}

fn content(format: Format, bytes: Bytes) -> Result<Content, InputError> {
    match format {
        Format::Hprof => Ok(Content::HeapDump(bytes)),
        Format::Export => Ok(Content::Export(bytes)),
        _ if bytes.len() as u64 > spool::MAX_TEXT => Err(InputError::TextTooLarge),
        _ => Ok(Content::Text(bytes)),
    }
}

/// Such as `.git`, or the `._heap.hprof` that macOS puts into an archive.
fn is_hidden(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

impl InputError {
    /// The file is some other kind of thing, as most in a folder are, and not a dump
    /// that has come to harm.
    pub fn is_about_no_dump(&self) -> bool {
        matches!(self, Self::Foreign(foreign) if foreign.is_no_dump())
    }
}
