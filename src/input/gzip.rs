//! gzip, in parallel where the JVM wrote it as many small members.
//!
//! The file has no index, so members are found by their header, and each one's size is read from
//! the trailer before the next. A guess counts only if it inflates to that size, passes its CRC and
//! ends where the next begins. From the first that does not, the rest is inflated as one stream.

use std::io::{self, Read};
use std::ops::Range;

use flate2::bufread::GzDecoder;
use libdeflater::Decompressor;
use memchr::memmem;
use rayon::prelude::*;

use super::spool::check_format;
use super::{Bytes, InputError, Spool, Unpacker};
use crate::hprof::Watch;

/// The JVM's members inflate to 1 MiB at most.
const MAX_MEMBER: usize = 4 << 20;
const MAGIC: &[u8] = b"\x1f\x8b";
/// A member ends with the CRC and the size of its content.
const TRAILER: usize = 8;
/// Members that are inflated side by side.
const BATCH: usize = 256;

struct Member {
    packed: Range<usize>,
    size: usize,
}

pub fn inflate(unpacker: &Unpacker<'_>, packed: &[u8]) -> Result<Bytes, InputError> {
    unpacker.progress.begin("unpack", Some(packed.len() as u64));
    let spool = Spool::new(unpacker.temp_dir)?;
    let (mut start, mut offset, mut watch) = (0, 0, Watch::new());
    loop {
        let next = |last: &Member| guess_member(packed, last.packed.end);
        let batch: Vec<Member> = std::iter::successors(guess_member(packed, start), next)
            .take(BATCH)
            .collect();
        if batch.is_empty() {
            break;
        }
        let mut window = spool.window(offset, batch.iter().map(|member| member.size).sum())?;
        let mut rest = &mut window[..];
        let targets: Vec<&mut [u8]> = batch
            .iter()
            .filter_map(|member| rest.split_off_mut(..member.size))
            .collect();
        let wrong = batch
            .par_iter()
            .zip(targets)
            .position_first(|(member, target)| {
                unpacker.progress.advance(member.packed.len() as u64);
                !inflate_member(&packed[member.packed.clone()], target)
            });
        let confirmed = &batch[..wrong.unwrap_or(batch.len())];
        let size: usize = confirmed.iter().map(|member| member.size).sum();
        check_format(offset, &window[..size])?;
        (start, offset) = (
            confirmed.last().map_or(start, |last| last.packed.end),
            offset + size as u64,
        );
        spool.check_for_junk(&mut watch, offset)?;
        if wrong.is_some() {
            break;
        }
    }
    if !packed[start..].starts_with(MAGIC) {
        return spool.map(offset);
    }
    unpacker.progress.begin("unpack", None);
    spool.fill(
        offset,
        "gzip",
        Members::new(&packed[start..]),
        unpacker.progress,
    )
}

/// Reads member after member, and like `gzip` itself leaves any padding or stray text
/// after the last.
pub struct Members<'a>(GzDecoder<&'a [u8]>);

impl<'a> Members<'a> {
    pub fn new(packed: &'a [u8]) -> Self {
        Self(GzDecoder::new(packed))
    }
}

impl Read for Members<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let (read, rest) = (self.0.read(buffer)?, *self.0.get_ref());
            if read > 0 || buffer.is_empty() || !rest.starts_with(MAGIC) {
                return Ok(read);
            }
            *self = Self::new(rest);
        }
    }
}

fn guess_member(packed: &[u8], start: usize) -> Option<Member> {
    /// A header and a trailer, with nothing between.
    const SMALLEST: usize = 18;
    let window = packed.get(start + SMALLEST..packed.len().min(start + MAX_MEMBER))?;
    // After the magic and the method, the JVM writes no flags or the one for a
    // comment, and a time of 0.
    let next_header = memmem::find_iter(window, b"\x1f\x8b\x08")
        .find(|&at| matches!(window[at + 3..], [0x00 | 0x10, 0, 0, 0, 0, ..]));
    let end = start + SMALLEST + next_header.unwrap_or(window.len());
    let size = u32::from_le_bytes(*packed[..end].last_chunk()?) as usize;
    (size <= MAX_MEMBER).then_some(Member {
        packed: start..end,
        size,
    })
}

/// Whether `packed` is exactly one member, which fills the buffer.
fn inflate_member(packed: &[u8], buffer: &mut [u8]) -> bool {
    let Some((before, trailer)) = packed.split_last_chunk::<TRAILER>() else {
        return false;
    };
    // libdeflate does not say where the member has ended. That is where its trailer first appears.
    Decompressor::new().gzip_decompress(packed, buffer) == Ok(buffer.len())
        && trailer.starts_with(&libdeflater::crc32(buffer).to_le_bytes())
        && memmem::find(packed, trailer) == Some(before.len())
}
