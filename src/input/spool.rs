//! The unnamed temporary file that holds what cannot be mapped where it lies.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::{Mutex, PoisonError, mpsc};

use super::sniff::{Format, HEAD};
use super::{Bytes, InputError};
use crate::progress::Progress;

pub const MAX_BYTES: u64 = 512 << 30;
const PIECE: usize = 1 << 20;

/// Only its owner can read the file, and the system removes it however the process ends.
pub struct Spool<'a> {
    file: Mutex<File>,
    folder: &'a Path,
}

impl<'a> Spool<'a> {
    pub fn new(folder: &'a Path) -> Result<Self, InputError> {
        let file = tempfile::tempfile_in(folder).map_err(|cause| scratch(folder, cause))?;
        Ok(Self { file: Mutex::new(file), folder })
    }

    pub fn write_at(&self, offset: u64, piece: &[u8]) -> Result<(), InputError> {
        if offset + piece.len() as u64 > MAX_BYTES {
            return Err(InputError::TooLarge);
        }
        // Refuse a foreign stream at its first piece, not after it has filled the disk.
        if offset == 0 && piece.len() >= HEAD {
            Format::of(piece).map_err(InputError::Foreign)?;
        }
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(offset))
            .and_then(|_| file.write_all(piece))
            .map_err(|cause| scratch(self.folder, cause))
    }

    /// Copies `stream` in from `offset` on, and maps the result. A stream that ends early gives what it had.
    pub fn fill(
        self,
        offset: u64,
        format: &'static str,
        mut stream: impl Read,
        progress: &dyn Progress,
    ) -> Result<Bytes, InputError> {
        // Decoding and writing each keep a core busy, so they overlap.
        let (length, ending) = std::thread::scope(|scope| {
            let (pieces, to_write) = mpsc::sync_channel::<Vec<u8>>(4);
            let writer = scope.spawn(|| {
                to_write.into_iter().try_fold(offset, |at, piece| {
                    progress.advance(piece.len() as u64);
                    self.write_at(at, &piece).map(|()| at + piece.len() as u64)
                })
            });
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
            (0, Err(cause)) if cause.kind() == ErrorKind::UnexpectedEof => Err(InputError::CutEarly(format)),
            (_, Err(cause)) if cause.kind() != ErrorKind::UnexpectedEof => {
                Err(InputError::Damaged { format, cause: cause.to_string() })
            }
            (length, _) => self.finish(length),
        }
    }

    /// Maps the first `length` bytes.
    pub fn finish(self, length: u64) -> Result<Bytes, InputError> {
        let file = self.file.into_inner().unwrap_or_else(PoisonError::into_inner);
        Ok(Bytes::map(&file).map_err(|cause| scratch(self.folder, cause))?.narrow(0, length))
    }
}

fn scratch(folder: &Path, cause: io::Error) -> InputError {
    InputError::Scratch { folder: folder.to_owned(), cause }
}
