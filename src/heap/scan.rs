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
                let mut ids = [0; BLOCK];
                let count;
                (count, end) = scan.block(heaps, start..span.end, &mut ids, &mut classes);
                scan.objects += count as u64;
                index.add_block(start..end.unwrap_or_else(|fault| fault), &ids[..count]);
            }
            scan.zones.push(Zone { span: zone_start..end.unwrap_or_else(|fault| fault), classes: classes.take() });
        }
        scan.index = index.finish();
        (scan, end)
    }

    /// Walks until `ids` is full, and returns how many it got.
    fn block(
        &mut self,
        heaps: Heaps<'a>,
        span: Range<usize>,
        ids: &mut [u64; BLOCK],
        classes: &mut ClassesSeen,
    ) -> Walked<usize> {
        let mut count = 0;
        let end = heaps.walk(
            span,
            #[inline(always)]
            |_, record| {
                match record {
                    SubRecord::Object(object) => {
                        if let Body::Instance { class, .. } = object.body {
                            classes.add(class);
                        }
                        ids[count % BLOCK] = object.id.get();
                        count += 1;
                    }
                    SubRecord::Class(at) => self.classes.push(at),
                    SubRecord::Root(root) => self.roots.push(root),
                    SubRecord::SegmentHeader { claimed_bytes } => self.claimed_bytes += claimed_bytes,
                    SubRecord::Nothing => {}
                }
                if count == BLOCK { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            },
        );
        (count, end)
    }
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
