//! From an id to its object, without an entry for every object.
//!
//! The index finds the block of 64 objects that holds the id, and the block is parsed again. Most
//! collectors write objects in address order, so a block is *tight*: its ids lie close together,
//! and one range stands for them all. ZGC and Shenandoah write in graph order. Their blocks are
//! *scattered*, and go into a hash table per chunk, at 4 bytes for each run of neighbouring ids.
//! The data decides, block by block.

use std::cell::Cell;
use std::ops::{ControlFlow, Range};

use rayon::prelude::*;

use super::scatter;
use crate::hprof::{Heaps, ObjectId, RawObject, SubRecord};

pub const BLOCK: usize = 64;
/// The widest range of addresses that a tight block may cover.
const TIGHT: u64 = (1 << WIDTH_BITS) - 1;
const WIDTH_BITS: u32 = 16;
/// With distinct ids, no more blocks than this can start within `TIGHT` of an address.
const MAX_OVERLAP: usize = 2 * TIGHT as usize / BLOCK;
/// Scattered ids are filed by the 256 bytes of heap that they lie in.
const GRANULE_BITS: u32 = 8;
const ENTRIES_IN_BUCKET: usize = 8;

#[derive(Clone, Copy)]
struct TightBlock {
    lowest: u64,
    /// The block's offset in the upper 48 bits, and the width of its range in the lower 16.
    packed: u64,
}

/// The scattered blocks of one chunk.
#[derive(Default)]
struct Table {
    /// Offsets in the file.
    blocks: Vec<usize>,
    granules: Range<u64>,
    /// Where each bucket starts in `entries`, and where the last ends.
    buckets: Vec<u32>,
    /// A block's number in the bits of `block_mask`, and part of the granule's hash in the others.
    entries: Vec<u32>,
    block_mask: u32,
}

#[derive(Default)]
pub struct ChunkIndex {
    tight: Vec<TightBlock>,
    table: Table,
}

#[derive(Default)]
pub struct IndexBuilder {
    index: ChunkIndex,
    /// Each scattered granule's hash, with the number of its block.
    pending: Vec<(u64, u32)>,
}

impl IndexBuilder {
    pub fn add_block(&mut self, offset: usize, ids: &[u64]) {
        let Some(&first) = ids.first() else { return };
        let (lowest, highest) = ids.iter().fold((first, first), |(low, high), &id| {
            (low.min(id), high.max(id))
        });
        if highest - lowest <= TIGHT {
            self.index.tight.push(TightBlock {
                lowest,
                packed: (offset as u64) << WIDTH_BITS | (highest - lowest),
            });
            return;
        }
        let table = &mut self.index.table;
        let (low, high) = (lowest >> GRANULE_BITS, (highest >> GRANULE_BITS) + 1);
        table.granules = if table.blocks.is_empty() {
            low..high
        } else {
            table.granules.start.min(low)..table.granules.end.max(high)
        };
        // Without a branch, which would be mispredicted about once for every run.
        let mut runs = [0; BLOCK];
        let (mut count, mut previous) = (0, u64::MAX);
        for granule in ids.iter().map(|id| id >> GRANULE_BITS) {
            runs[count % BLOCK] = granule;
            count += usize::from(granule != previous);
            previous = granule;
        }
        let block = table.blocks.len() as u32;
        self.pending.extend(
            runs[..count]
                .iter()
                .map(|&granule| (scatter(granule), block)),
        );
        table.blocks.push(offset);
    }

    /// Sorts the scattered entries into buckets, by counting.
    pub fn finish(mut self) -> ChunkIndex {
        let table = &mut self.index.table;
        table.block_mask = (table.blocks.len().next_power_of_two() - 1) as u32;
        table.buckets = vec![0; self.pending.len() / ENTRIES_IN_BUCKET + 2];
        table.entries = vec![0; self.pending.len()];
        for &(hash, _) in &self.pending {
            let bucket = table.bucket(hash);
            table.buckets[bucket] += 1;
        }
        let mut total = 0;
        for end in &mut table.buckets {
            total += *end;
            *end = total;
        }
        for &(hash, block) in &self.pending {
            let (bucket, entry) = (table.bucket(hash), table.fingerprint(hash) | block);
            table.buckets[bucket] -= 1;
            table.entries[table.buckets[bucket] as usize] = entry;
        }
        self.index
    }
}

impl Table {
    /// Scales the upper half of the hash to the number of buckets, without a division.
    fn bucket(&self, hash: u64) -> usize {
        (((hash >> 32) * (self.buckets.len() as u64 - 1)) >> 32) as usize
    }

    /// Bits from the middle of the hash, which the bucket says little of.
    fn fingerprint(&self, hash: u64) -> u32 {
        (hash >> 14) as u32 & !self.block_mask
    }

    /// The offsets of the blocks that may hold an id of this granule.
    fn candidates(&self, granule: u64) -> impl Iterator<Item = usize> {
        let hash = scatter(granule);
        let bucket = self.bucket(hash);
        let entries = if self.granules.contains(&granule) {
            &self.entries[self.buckets[bucket] as usize..self.buckets[bucket + 1] as usize]
        } else {
            &[]
        };
        let matching = entries
            .iter()
            .filter(move |&entry| entry & !self.block_mask == self.fingerprint(hash));
        matching
            .take(MAX_OVERLAP)
            .map(|entry| self.blocks[(entry & self.block_mask) as usize])
    }
}

pub struct Index {
    /// Sorted by lowest id.
    tight: Vec<TightBlock>,
    tables: Vec<Table>,
}

thread_local! {
    /// The table that answered last. Objects that refer to each other tend to share one.
    static LAST_TABLE: Cell<usize> = const { Cell::new(0) };
}

impl Index {
    pub fn new(chunks: Vec<ChunkIndex>) -> Self {
        let mut tight = Vec::with_capacity(chunks.iter().map(|chunk| chunk.tight.len()).sum());
        let mut tables = Vec::new();
        for chunk in chunks {
            tight.extend(chunk.tight);
            tables.extend(Some(chunk.table).filter(|table| !table.blocks.is_empty()));
        }
        tight.par_sort_unstable_by_key(|block| (block.lowest, block.packed));
        Self { tight, tables }
    }

    pub fn locate<'a>(&self, heaps: Heaps<'a>, id: ObjectId) -> Option<RawObject<'a>> {
        let address = id.get();
        let below = &self.tight[..self.tight.partition_point(|block| block.lowest <= address)];
        let near = below
            .iter()
            .rev()
            .take(MAX_OVERLAP)
            .take_while(|block| address - block.lowest <= TIGHT);
        near.filter(|block| address - block.lowest <= block.packed & TIGHT)
            .find_map(|block| search_block(heaps, (block.packed >> WIDTH_BITS) as usize, id))
            .or_else(|| self.locate_scattered(heaps, id))
    }

    fn locate_scattered<'a>(&self, heaps: Heaps<'a>, id: ObjectId) -> Option<RawObject<'a>> {
        let first = LAST_TABLE.get().min(self.tables.len());
        (first..self.tables.len())
            .chain(0..first)
            .find_map(|number| {
                let mut candidates = self.tables[number].candidates(id.get() >> GRANULE_BITS);
                candidates
                    .find_map(|offset| search_block(heaps, offset, id))
                    .inspect(|_| LAST_TABLE.set(number))
            })
    }
}

fn search_block(heaps: Heaps<'_>, offset: usize, id: ObjectId) -> Option<RawObject<'_>> {
    let (mut found, mut left) = (None, BLOCK);
    let _ = heaps.walk(offset..heaps.bytes.len(), |_, record| {
        left = match record {
            SubRecord::Object(object) if object.id == id => {
                found = Some(object);
                0
            }
            SubRecord::Object(_) => left - 1,
            SubRecord::SegmentHeader { .. } => left,
            _ => 0,
        };
        if left == 0 {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    });
    found
}
