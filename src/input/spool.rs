//! The unnamed temporary file that holds what cannot be mapped where it lies.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::mpsc;

use memmap2::MmapMut;

use super::mapping::map_new_range;
use super::sniff::{Format, HEAD};
use super::{Bytes, InputError};
use crate::hprof::Watch;
use crate::progress::Progress;

pub const MAX_BYTES: u64 = 512 << 30;
pub const MAX_TEXT: u64 = 4 << 30;
pub const PIECE: usize = 1 << 20;
/// How far the reader of a stream may get ahead of the writer.
const PIECES_IN_FLIGHT: usize = 4;
const BYTES_BETWEEN_CHECKS: u64 = 64 << 20;

/// Only its owner can read the file, and the system removes it however the process ends.
pub struct Spool<'a> {
    file: File,
    folder: &'a Path,
}

impl<'a> Spool<'a> {
    pub fn new(folder: &'a Path) -> Result<Self, InputError> {
        Ok(Self {
            file: tempfile::tempfile_in(folder).map_err(|cause| scratch(folder, cause))?,
            folder,
        })
    }

    pub fn write_at(&self, offset: u64, piece: &[u8]) -> Result<(), InputError> {
        check_size(offset, piece.len())?;
        check_format(offset, piece)?;
        let mut file = &self.file;
        file.seek(SeekFrom::Start(offset))
            .and_then(|_| file.write_all(piece))
            .map_err(|cause| scratch(self.folder, cause))
    }

    /// Room for `length` bytes at `offset`, which many threads can fill at once. Calls of `write`
    /// would take turns.
    pub fn window(&self, offset: u64, length: usize) -> Result<MmapMut, InputError> {
        check_size(offset, length)?;
        map_new_range(&self.file, offset, length).map_err(|cause| scratch(self.folder, cause))
    }

    /// Copies `stream` in from `offset` on, and maps the result. A stream that ends early gives
    /// what it had.
    pub fn fill(
        self,
        offset: u64,
        format: &'static str,
        mut stream: impl Read,
        progress: &dyn Progress,
    ) -> Result<Bytes, InputError> {
        // Decoding and writing each keep a core busy, so they overlap.
        let (length, ending) = std::thread::scope(|scope| {
            let (pieces, to_write) = mpsc::sync_channel(PIECES_IN_FLIGHT);
            let writer = scope.spawn(|| self.write_pieces(offset, to_write, progress));
            let ending = loop {
                let mut piece = Vec::with_capacity(PIECE);
                let read = stream.by_ref().take(PIECE as u64).read_to_end(&mut piece);
                if pieces.send(piece).is_err() || !matches!(read, Ok(PIECE)) {
                    break read;
                }
            };
            drop(pieces);
            (writer.join().expect("the writer does not panic"), ending)
        });
        match (length?, ending) {
            (0, Err(cause)) if cause.kind() == ErrorKind::UnexpectedEof => {
                Err(InputError::CutEarly(format))
            }
            (_, Err(cause)) if cause.kind() != ErrorKind::UnexpectedEof => {
                Err(InputError::Damaged {
                    format,
                    cause: cause.to_string(),
                })
            }
            (length, _) => self.map(length),
        }
    }

    /// Returns the length of the file.
    fn write_pieces(
        &self,
        mut length: u64,
        pieces: mpsc::Receiver<Vec<u8>>,
        progress: &dyn Progress,
    ) -> Result<u64, InputError> {
        let (mut is_text, mut watch, mut checked) = (false, Watch::new(), length);
        for piece in pieces {
            is_text |=
                length == 0 && matches!(Format::of(&piece), Ok(Format::Text | Format::Utf16));
            if is_text && length > MAX_TEXT {
                return Err(InputError::TextTooLarge);
            }
            progress.advance(piece.len() as u64);
            self.write_at(length, &piece)?;
            length += piece.len() as u64;
            if length - checked >= BYTES_BETWEEN_CHECKS {
                self.check_for_junk(&mut watch, length)?;
                checked = length;
            }
        }
        Ok(length)
    }

    /// Refuses a heap dump whose first `length` bytes have long ceased to be one.
    pub fn check_for_junk(&self, watch: &mut Watch, length: u64) -> Result<(), InputError> {
        match watch.end_of_dump(&self.map(length)?) {
            Some(end) => Err(InputError::TurnsToJunk(end)),
            None => Ok(()),
        }
    }

    /// Maps the first `length` bytes. The file lasts as long as the map.
    pub fn map(&self, length: u64) -> Result<Bytes, InputError> {
        Ok(Bytes::map(&self.file)
            .map_err(|cause| scratch(self.folder, cause))?
            .part(0, length))
    }
}

fn check_size(offset: u64, length: usize) -> Result<(), InputError> {
    if offset + length as u64 > MAX_BYTES {
        Err(InputError::TooLarge)
    } else {
        Ok(())
    }
}

/// Refuses a foreign stream at its first piece, not after it has filled the disk.
pub fn check_format(offset: u64, piece: &[u8]) -> Result<(), InputError> {
    if offset == 0 && piece.len() >= HEAD {
        Format::of(piece).map(drop).map_err(InputError::Foreign)
    } else {
        Ok(())
    }
}

fn scratch(folder: &Path, cause: io::Error) -> InputError {
    InputError::Scratch {
        folder: folder.to_owned(),
        cause,
    }
}
