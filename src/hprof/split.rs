//! Walks the heap in parallel, also inside one huge segment.
//!
//! A chunk starts at a segment header where one is near, and otherwise at a guess: a run of
//! plausible sub-records. A `byte[]` can hold anything, another dump included, so a guess counts
//! only if the chunk before it ends exactly there. If it does not, the chunk is walked again from
//! the true boundary.

use std::ops::{ControlFlow, Range};

use rayon::prelude::*;

use super::outline::Region;
use super::sub_record::tag;
use super::{Heaps, Outline, SubRecord};

/// How far to look for a place to start.
const GUESS_WINDOW: usize = 256 << 10;
/// So many objects in a row hardly ever parse by chance.
const GUESS_RUN: usize = 12;

/// Bytes of the heap that could not be parsed.
pub type Loss = Range<usize>;

/// What a walker made of a chunk, and the result of [`Heaps::walk`].
pub type Walked<T> = (T, Result<usize, usize>);

struct Chunk<'a> {
    span: Range<usize>,
    starts_at_header: bool,
    /// The file up to the end of the chunk's region, which no sub-record may cross.
    heaps: Heaps<'a>,
}

/// Gives every sub-record to `walker` once, in chunks of about `chunk_bytes`, and returns its
/// results in file order.
pub fn walk_in_parallel<'a, T: Send>(
    outline: &Outline<'a>,
    chunk_bytes: usize,
    walker: impl Fn(Heaps<'a>, Range<usize>) -> Walked<T> + Sync,
) -> (Vec<T>, Vec<Loss>) {
    let chunks: Vec<Chunk<'a>> = outline
        .heap
        .regions
        .iter()
        .flat_map(|region| plan(outline, region, chunk_bytes))
        .collect();
    let attempts: Vec<Option<(usize, Walked<T>)>> = chunks
        .par_iter()
        .with_max_len(1)
        .map(|chunk| {
            let start = if chunk.starts_at_header {
                chunk.span.start
            } else {
                find_objects(chunk.heaps, chunk.span.clone())?
            };
            Some((start, walker(chunk.heaps, start..chunk.span.end)))
        })
        .collect();

    let (mut results, mut losses) = (Vec::new(), Vec::<Loss>::new());
    // Where the next sub-record truly starts; unknown after damage, until the next segment header.
    let mut position = None;
    for (chunk, attempt) in chunks.iter().zip(attempts) {
        if chunk.starts_at_header && position.is_none_or(|at| at < chunk.span.start) {
            position = Some(chunk.span.start);
        }
        let Some(start) = position else {
            losses
                .last_mut()
                .into_iter()
                .for_each(|loss| loss.end = chunk.span.end);
            continue;
        };
        if start >= chunk.span.end {
            continue;
        }
        let (result, end) = match attempt {
            Some((guessed, walked)) if guessed == start => walked,
            _ => walker(chunk.heaps, start..chunk.span.end),
        };
        results.push(result);
        losses.extend(end.err().map(|fault| fault..chunk.span.end));
        position = end.ok();
    }
    (results, losses)
}

fn plan<'a>(outline: &Outline<'a>, region: &Region, chunk_bytes: usize) -> Vec<Chunk<'a>> {
    let heaps = Heaps {
        bytes: &outline.bytes[..region.span.end],
        ids: outline.ids,
    };
    let mut chunks = Vec::new();
    let (mut start, mut starts_at_header) = (region.span.start, true);
    while start < region.span.end {
        let aim = start.saturating_add(chunk_bytes);
        let next_header = region
            .boundaries
            .get(region.boundaries.partition_point(|&header| header < aim));
        let header = next_header
            .copied()
            .filter(|header| header - aim <= chunk_bytes);
        let end = header.unwrap_or(aim).min(region.span.end);
        chunks.push(Chunk {
            span: start..end,
            starts_at_header,
            heaps,
        });
        (start, starts_at_header) = (end, header.is_some());
    }
    chunks
}

/// The first offset near the start of `span` from which a run of objects parses, all with the same
/// trace serial.
pub(super) fn find_objects(heaps: Heaps<'_>, span: Range<usize>) -> Option<usize> {
    let Heaps { bytes, ids } = heaps;
    let serial = |at: usize| bytes.get(at + 1 + ids.bytes()..at + 5 + ids.bytes());
    let window = &bytes[span.start..span.end.min(span.start + GUESS_WINDOW)];
    memchr::memchr3_iter(
        tag::INSTANCE,
        tag::OBJECT_ARRAY,
        tag::PRIMITIVE_ARRAY,
        window,
    )
    .map(|offset| span.start + offset)
    .find(|&start| {
        let mut run = 0;
        let _ = heaps.walk(start..bytes.len(), |at, record| {
            let fits = matches!(record, SubRecord::Object(_))
                && serial(at) == serial(start)
                && at - start < GUESS_WINDOW * 16;
            run += usize::from(fits);
            if fits && run < GUESS_RUN {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        });
        run == GUESS_RUN
    })
}
