//! gzip, in parallel where the JVM wrote it as many small members.
//!
//! The file has no index, so members are found by their header, and each one's size is read from the
//! trailer before the next. A guess counts only if it inflates to that size, passes its CRC and ends
//! where the next begins. From the first that does not, the rest is inflated as one stream.

use std::io::Read;
use std::ops::Range;

use flate2::bufread::{GzDecoder, MultiGzDecoder};
use memchr::memmem;
use rayon::prelude::*;

use super::{Bytes, InputError, Spool, Unpacker};

/// The JVM's members inflate to 1 MiB at most.
const MAX_MEMBER: usize = 4 << 20;
const BATCH: usize = 256;

struct Member {
    packed: Range<usize>,
    offset: u64,
    size: usize,
}

pub fn inflate(unpacker: &Unpacker<'_>, packed: &[u8]) -> Result<Bytes, InputError> {
    unpacker.progress.begin("unpack", None);
    let spool = Spool::new(unpacker.temp_dir)?;
    let (mut start, mut offset) = (0, 0);
    'parallel: while start < packed.len() {
        let first = guess_member(packed, start, offset);
        let next = |last: &Member| guess_member(packed, last.packed.end, last.offset + last.size as u64);
        let batch: Vec<Member> = std::iter::successors(first, next).take(BATCH).collect();
        let confirmed: Vec<bool> = batch
            .par_iter()
            .map_init(Vec::new, |buffer, member| {
                let whole = inflate_member(&packed[member.packed.clone()], member.size, buffer);
                unpacker.progress.advance(buffer.len() as u64);
                if whole { spool.write_at(member.offset, buffer).map(|()| true) } else { Ok(false) }
            })
            .collect::<Result<_, _>>()?;
        for (member, whole) in batch.iter().zip(confirmed) {
            if !whole {
                break 'parallel;
            }
            (start, offset) = (member.packed.end, member.offset + member.size as u64);
        }
        if batch.is_empty() {
            break;
        }
    }
    if start == packed.len() {
        return spool.finish(offset);
    }
    spool.fill(offset, "gzip", MultiGzDecoder::new(&packed[start..]), unpacker.progress)
}

fn guess_member(packed: &[u8], start: usize, offset: u64) -> Option<Member> {
    const SMALLEST: usize = 18;
    let window = packed.get(start + SMALLEST..packed.len().min(start + MAX_MEMBER))?;
    let next_header = memmem::find_iter(window, b"\x1f\x8b\x08")
        .find(|&at| matches!(window[at + 3..], [0x00 | 0x10, 0, 0, 0, 0, ..]));
    let end = start + SMALLEST + next_header.unwrap_or(window.len());
    let size = u32::from_le_bytes(*packed[..end].last_chunk()?) as usize;
    (size <= MAX_MEMBER).then_some(Member { packed: start..end, offset, size })
}

fn inflate_member(packed: &[u8], size: usize, buffer: &mut Vec<u8>) -> bool {
    buffer.resize(size, 0);
    let mut decoder = GzDecoder::new(packed);
    decoder.read_exact(buffer).is_ok() && matches!(decoder.read(&mut [0]), Ok(0)) && decoder.into_inner().is_empty()
}
