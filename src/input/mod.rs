//! From a file or a pipe, through any compression and archive, to one byte slice.

mod archive;
mod gzip;
mod mapping;
mod sniff;
mod spool;
mod zstd;

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytes;

pub use mapping::{Bytes, exit_if_a_mapped_file_shrinks, prefetch};
pub use spool::Spool;

use crate::progress::Progress;
use sniff::{Foreign, Format};

/// A `.hprof.gz` in a `.tar.gz` in a `.zip` is four layers.
const MAX_LAYERS: usize = 6;

#[derive(Debug, thiserror::Error)]
pub enum InputError {
    #[error("cannot be read: {0}")]
    Unreadable(io::Error),
    #[error("is a folder. Name the dump inside it")]
    Folder,
    #[error("{0}")]
    Foreign(Foreign),
    #[error("holds damaged {format} data ({cause}). Copy the file again")]
    Damaged { format: &'static str, cause: String },
    #[error("is cut short: its {0} data ends before anything can be unpacked. Copy the file again")]
    CutEarly(&'static str),
    #[error("is a {format} archive that cannot be read here ({what}). Unpack it with the tool that made it")]
    Unsupported { format: &'static str, what: String },
    #[error("is a {0} archive with no heap dump or thread dump in it")]
    NoDumpInArchive(&'static str),
    #[error("holds several dumps. Choose one with --entry: {}", .0.join(", "))]
    SeveralDumps(Vec<String>),
    #[error("has no dump named {wanted}. It holds: {}", .found.join(", "))]
    NoSuchEntry { wanted: String, found: Vec<String> },
    #[error("needs scratch space, but {} cannot be written: {cause}. Choose a folder with room with --temp-dir", .folder.display())]
    Scratch { folder: PathBuf, cause: io::Error },
    #[error("unpacks to more than the limit of {} GiB", spool::MAX_BYTES >> 30)]
    TooLarge,
    #[error("is packed more than {MAX_LAYERS} layers deep. Unpack it first")]
    TooDeep,
    #[error("is text, and larger than the limit of {} GiB for a log. Cut the thread dump out of it", spool::MAX_TEXT >> 30)]
    TextTooLarge,
}

/// What was at the bottom of the layers.
pub enum Content {
    HeapDump(Bytes),
    Export(Bytes),
    /// In UTF-8.
    Text(Bytes),
}

/// How to unpack.
pub struct Unpacker<'a> {
    pub temp_dir: &'a Path,
    /// Which dump to take from an archive that has several.
    pub entry: Option<&'a str>,
    pub progress: &'a dyn Progress,
}

impl Unpacker<'_> {
    /// Opens `path`, or standard input for `-`. The content decides the format, never the name.
    pub fn open(&self, path: &Path) -> Result<Content, InputError> {
        let mut bytes = self.map(path)?;
        for _ in 0..=MAX_LAYERS {
            bytes = match Format::of(&bytes).map_err(InputError::Foreign)? {
                Format::Hprof => return Ok(Content::HeapDump(bytes)),
                Format::Export => return Ok(Content::Export(bytes)),
                Format::Text if bytes.len() as u64 > spool::MAX_TEXT => return Err(InputError::TextTooLarge),
                Format::Text => return Ok(Content::Text(bytes)),
                Format::Utf16 => self.spool_stream("UTF-16", DecodeReaderBytes::new(&bytes[..]))?,
                Format::Gzip => gzip::inflate(self, &bytes)?,
                Format::Zstd => self.spool_stream("zstd", zstd::decoder(&bytes).map_err(InputError::Unreadable)?)?,
                Format::Zip => archive::from_zip(self, &bytes)?,
                Format::Tar => archive::from_tar(self, bytes)?,
            };
        }
        Err(InputError::TooDeep)
    }

    fn map(&self, path: &Path) -> Result<Bytes, InputError> {
        if path == Path::new("-") {
            return self.spool_stream("piped", io::stdin().lock());
        }
        let file = open(path)?;
        if file.metadata().map_err(InputError::Unreadable)?.is_file() {
            Bytes::map(&file).map_err(InputError::Unreadable)
        } else {
            self.spool_stream("piped", file)
        }
    }

    fn spool_stream(&self, format: &'static str, stream: impl Read) -> Result<Bytes, InputError> {
        self.progress.begin("unpack", None);
        Spool::new(self.temp_dir)?.fill(0, format, stream, self.progress)
    }
}

fn open(path: &Path) -> Result<File, InputError> {
    if path.is_dir() { Err(InputError::Folder) } else { File::open(path).map_err(InputError::Unreadable) }
}
