//! Stacks, each distinct one decoded once: 400 workers stuck in one place share one.

use hashbrown::{HashMap, HashSet};
use rayon::prelude::*;

use crate::hprof::{Outline, RawFrame, TraceSerial};
use crate::model::{Frame, Stack, Text};

const STACKS_IN_A_BATCH: usize = 4096;

/// Decodes the traces, and says which of the distinct stacks each one is.
pub fn decode(outline: &Outline<'_>, traces: &[TraceSerial]) -> (Vec<Stack>, Vec<u32>) {
    let mut numbers: HashMap<Vec<Option<RawFrame>>, u32> = HashMap::new();
    let mut stack_of = Vec::with_capacity(traces.len());
    // In batches, so that a million stacks are never in memory together.
    for batch in traces.chunks(STACKS_IN_A_BATCH) {
        let known_or_new: Vec<Result<u32, Vec<_>>> = batch
            .par_iter()
            .map(|&trace| {
                let frames: Vec<_> = outline.trace(trace).collect();
                numbers.get(&frames).copied().ok_or(frames)
            })
            .collect();
        for stack in known_or_new {
            let next = numbers.len() as u32;
            stack_of.push(stack.unwrap_or_else(|frames| *numbers.entry(frames).or_insert(next)));
        }
    }
    let mut distinct: Vec<_> = numbers.into_iter().collect();
    distinct.sort_unstable_by_key(|(_, number)| *number);
    let raw_frames: HashSet<Option<RawFrame>> = distinct
        .iter()
        .flat_map(|(frames, _)| frames)
        .copied()
        .collect();
    let decoded: HashMap<_, Frame> = raw_frames
        .into_iter()
        .map(|raw| (raw, frame(outline, raw)))
        .collect();
    let stacks = distinct
        .par_iter()
        .map(|(frames, _)| frames.iter().map(|raw| decoded[raw].clone()).collect());
    (stacks.collect(), stack_of)
}

fn frame(outline: &Outline<'_>, raw: Option<RawFrame>) -> Frame {
    let class = raw.and_then(|raw| outline.symbol(*outline.class_serials.get(&raw.class_serial)?));
    Frame::new(
        class.map_or("?".into(), |name| Text::symbol(name.replace('/', "."))),
        raw.and_then(|raw| outline.symbol(raw.method))
            .map_or("?".into(), Text::symbol),
        raw.and_then(|raw| outline.symbol(raw.file))
            .map(Text::symbol),
        raw.and_then(|raw| u32::try_from(raw.line).ok())
            .filter(|&line| line > 0),
    )
}
