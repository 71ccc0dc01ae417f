//! Memory maps and what comes with them.
#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::ops::{Deref, Range};
use std::sync::Arc;

use memmap2::{Mmap, MmapMut, MmapOptions};
use rayon::prelude::*;

/// A mapped file, or a part of one.
pub struct Bytes {
    map: Arc<Mmap>,
    range: Range<usize>,
}

impl Bytes {
    pub(super) fn map(file: &File) -> io::Result<Self> {
        // SAFETY: the map is read-only, and every read of it is bounds-checked. Another process
        // can still shrink the file; `exit_if_a_mapped_file_shrinks` turns that into an error.
        let map = unsafe { Mmap::map(file) }?;
        // What is not cached yet is then read in large pieces, which are also quicker to map.
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        Ok(Self {
            range: 0..map.len(),
            map: Arc::new(map),
        })
    }

    /// Lets the system have the memory of the bytes before `end` back. They can still be read.
    pub fn release(&self, end: usize) {
        self.release_range(0..end.min(self.len()));
    }

    /// `length` bytes from `start`, or as many of them as there are.
    pub(super) fn part(&self, start: u64, length: u64) -> Self {
        let within = |offset: u64| self.range.start + offset.min(self.range.len() as u64) as usize;
        Self {
            map: self.map.clone(),
            range: within(start)..within(start.saturating_add(length)),
        }
    }

    fn release_range(&self, range: Range<usize>) {
        #[cfg(target_os = "linux")]
        // SAFETY: the map is shared and read-only, so a page that is read again has the same bytes.
        let _ = unsafe {
            self.map.unchecked_advise_range(
                memmap2::UncheckedAdvice::DontNeed,
                self.range.start + range.start,
                range.len(),
            )
        };
        #[cfg(not(target_os = "linux"))]
        let _ = range;
    }
}

/// Unmapping gigabytes of small pages takes a tenth of a run, and the kernel does it on one core.
impl Drop for Bytes {
    fn drop(&mut self) {
        const PIECE: usize = 64 << 20;
        let pieces = (0..self.len().div_ceil(PIECE)).into_par_iter();
        pieces.for_each(|piece| {
            self.release_range(piece * PIECE..self.len().min((piece + 1) * PIECE))
        });
    }
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.map[self.range.clone()]
    }
}

/// Grows a private file to have `length` bytes at `offset`, and maps them for writing.
pub(super) fn map_new_range(file: &File, offset: u64, length: usize) -> io::Result<MmapMut> {
    // Reserving the space first makes a full disk an error here, and not a fault at
    // some later write.
    #[cfg(target_os = "linux")]
    {
        // SAFETY: the descriptor is open for as long as `file` is borrowed.
        let error = unsafe {
            libc::posix_fallocate64(
                std::os::fd::AsRawFd::as_raw_fd(file),
                offset as i64,
                length.max(1) as i64,
            )
        };
        if error != 0 {
            return Err(io::Error::from_raw_os_error(error));
        }
    }
    file.set_len(offset + length as u64)?;
    // SAFETY: the file has no name, so nothing else can change it.
    let map = unsafe { MmapOptions::new().offset(offset).len(length).map_mut(file) }?;
    #[cfg(target_os = "linux")]
    let _ = map.advise(memmap2::Advice::HugePage);
    Ok(map)
}

/// Makes the process exit with 2 and a message, where it would die of `SIGBUS`.
///
/// Windows does not let a mapped file shrink.
pub fn exit_if_a_mapped_file_shrinks() {
    #[cfg(unix)]
    {
        extern "C" fn on_bus_error(_signal: libc::c_int) {
            const MESSAGE: &str = "error: the dump shrank, or its disk failed, while it was being read. Wait \
                 until it is fully written\n";
            // SAFETY: `write` and `_exit` may be called from a signal handler.
            unsafe {
                libc::write(libc::STDERR_FILENO, MESSAGE.as_ptr().cast(), MESSAGE.len());
                libc::_exit(2);
            }
        }
        // SAFETY: the handler touches no state of the program.
        unsafe {
            libc::signal(
                libc::SIGBUS,
                on_bus_error as *const () as libc::sighandler_t,
            )
        };
    }
}
