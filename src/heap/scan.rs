//! The first pass over a chunk, which notes just enough to find things again.

use std::ops::{ControlFlow, Range};

use super::index::{BLOCK, ChunkIndex, IndexBuilder};
use super::{Zone, scatter};
use crate::hprof::{Body, Cursor, Heaps, Root, SubRecord, Walked};

const BLOCKS_IN_ZONE: usize = 64;
const SEEN_BITS: u32 = 10;

#[derive(Default)]
pub struct Scan<'a> {
    pub objects: u64,
    /// The sizes that the segment headers claim.
    pub claimed_bytes: u64,
    pub classes: Vec<Cursor<'a>>,
    pub roots: Vec<Root>,
    pub zones: Vec<Zone>,
    pub index: ChunkIndex,
}

impl<'a> Scan<'a> {
    pub fn of(heaps: Heaps<'a>, span: Range<usize>) -> Walked<Self> {
        let mut scan = Self::default();
        let mut index = IndexBuilder::default();
        let mut classes = ClassesSeen::new();
        let mut end = Ok(span.start);
        while let Some(zone_start) = end.ok().filter(|&at| at < span.end) {
            for _ in 0..BLOCKS_IN_ZONE {
                let Some(start) = end.ok().filter(|&at| at < span.end) else { break };
                let mut block = Block { start, ids: [0; BLOCK], count: 0 };
                end = scan.fill(&mut block, heaps, span.end, &mut classes);
                scan.objects += block.count as u64;
                index.add_block(block.start, &block.ids[..block.count]);
            }
            scan.zones.push(Zone { span: zone_start..end.unwrap_or_else(|fault| fault), classes: classes.take() });
        }
        scan.index = index.finish();
        (scan, end)
    }

    /// Walks until the block is full, or a class or a root ends it. There can be a million of those in a row,
    /// and a look-up must not have to step over them.
    fn fill(
        &mut self,
        block: &mut Block,
        heaps: Heaps<'a>,
        stop: usize,
        classes: &mut ClassesSeen,
    ) -> Result<usize, usize> {
        let (mut count, mut start) = (0, block.start);
        let end = heaps.walk(
            start..stop,
            #[inline(always)]
            |at, record| {
                let is_over = match record {
                    SubRecord::Object(object) => {
                        if let Body::Instance { class, .. } = object.body {
                            classes.add(class);
                        }
                        start = if count == 0 { at } else { start };
                        block.ids[count % BLOCK] = object.id.get();
                        count += 1;
                        count == BLOCK
                    }
                    SubRecord::SegmentHeader { claimed_bytes } => {
                        self.claimed_bytes += claimed_bytes;
                        false
                    }
                    other => {
                        self.note(other);
                        count > 0
                    }
                };
                if is_over { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            },
        );
        (block.count, block.start) = (count, start);
        end
    }

    fn note(&mut self, record: SubRecord<'a>) {
        match record {
            SubRecord::Class(at) => self.classes.push(at),
            SubRecord::Root(root) => self.roots.push(root),
            _ => {}
        }
    }
}

struct Block {
    /// The offset of its first object.
    start: usize,
    ids: [u64; BLOCK],
    count: usize,
}

/// The classes of one zone, behind a cache that answers "seen already" in one comparison.
struct ClassesSeen {
    recent: [u64; 1 << SEEN_BITS],
    all: hashbrown::HashSet<u64>,
}

impl ClassesSeen {
    fn new() -> Self {
        Self { recent: [0; 1 << SEEN_BITS], all: hashbrown::HashSet::new() }
    }

    #[inline(always)]
    fn add(&mut self, class: u64) {
        let slot = (scatter(class) >> (64 - SEEN_BITS)) as usize;
        if self.recent[slot] != class {
            self.add_new(slot, class);
        }
    }

    #[cold]
    fn add_new(&mut self, slot: usize, class: u64) {
        self.recent[slot] = class;
        self.all.insert(class);
    }

    fn take(&mut self) -> Box<[u64]> {
        self.recent.fill(0);
        self.all.drain().collect()
    }
}
