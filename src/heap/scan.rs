//! The first pass over a chunk, which notes just enough to find things again.

use std::ops::{ControlFlow, Range};

use super::index::{BLOCK, ChunkIndex, IndexBuilder};
use super::pages::PageCollector;
use super::reader::ReferenceReader;
use super::{Classes, Zone};
use crate::hprof::{Cursor, Heaps, IdSize, Outline, Root, SubRecord, Walked};

const BLOCKS_IN_ZONE: usize = 64;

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

/// The class records before the first object. In a dump of HotSpot's, that is all of them.
pub fn leading_classes<'a>(outline: &Outline<'a>) -> Vec<Cursor<'a>> {
    let mut classes = Vec::new();
    if let Some(region) = outline.heap.regions.first() {
        let heaps = Heaps {
            bytes: &outline.bytes[..region.span.end],
            ids: outline.ids,
        };
        let _ = heaps.walk(region.span.clone(), |_, record| {
            match record {
                SubRecord::Object(_) => return ControlFlow::Break(()),
                SubRecord::Class(at) => classes.push(at),
                _ => {}
            }
            ControlFlow::Continue(())
        });
    }
    classes
}

impl<'a> Scan<'a> {
    pub fn of(heaps: Heaps<'a>, span: Range<usize>, classes: &Classes<'_>) -> Walked<Self> {
        let mut scanner = Scanner {
            scan: Self::default(),
            reader: ReferenceReader::new(classes),
            pages: PageCollector::new(),
            index: IndexBuilder::default(),
        };
        let mut end = Ok(span.start);
        while let Some(start) = end.ok().filter(|&at| at < span.end) {
            end = scanner.add_zone(heaps, start..span.end);
        }
        scanner.scan.roots.shrink_to_fit();
        (
            Self {
                index: scanner.index.finish(),
                ..scanner.scan
            },
            end,
        )
    }

    fn note(&mut self, record: SubRecord<'a>) {
        match record {
            SubRecord::Class(at) => self.classes.push(at),
            SubRecord::Root(root) => self.roots.push(root),
            _ => {}
        }
    }
}

struct Scanner<'a, 'c> {
    scan: Scan<'a>,
    reader: ReferenceReader<'c>,
    pages: PageCollector,
    index: IndexBuilder,
}

impl<'a> Scanner<'a, '_> {
    /// Adds the zone at the start of `rest`. Returns its end, as [`Heaps::walk`] does.
    fn add_zone(&mut self, heaps: Heaps<'a>, rest: Range<usize>) -> Result<usize, usize> {
        let mut end = Ok(rest.start);
        for _ in 0..BLOCKS_IN_ZONE {
            let Some(start) = end.ok().filter(|&at| at < rest.end) else {
                break;
            };
            // One copy of the loop for each width of id.
            end = match heaps.ids {
                IdSize::Eight => self.add_block(
                    Heaps {
                        ids: IdSize::Eight,
                        ..heaps
                    },
                    start..rest.end,
                ),
                IdSize::Four => self.add_block(
                    Heaps {
                        ids: IdSize::Four,
                        ..heaps
                    },
                    start..rest.end,
                ),
            };
        }
        self.scan.zones.push(Zone {
            span: rest.start..end.unwrap_or_else(|fault| fault),
            classes: self.reader.take_classes(),
            refers_to: self.pages.take(),
        });
        end
    }

    /// Walks until the block is full, or a class or a root ends it. There can be a million of those
    /// in a row, and a look-up must not have to step over them.
    #[inline(always)]
    fn add_block(&mut self, heaps: Heaps<'a>, rest: Range<usize>) -> Result<usize, usize> {
        let (mut ids, mut count, mut first_object) = ([0; BLOCK], 0, rest.start);
        let end = heaps.walk(
            rest,
            #[inline(always)]
            |at, record| {
                let is_over = match record {
                    SubRecord::Object(object) => {
                        self.reader
                            .read(heaps.ids, object.body, |to, _| self.pages.add(to));
                        first_object = if count == 0 { at } else { first_object };
                        ids[count % BLOCK] = object.id.get();
                        count += 1;
                        count == BLOCK
                    }
                    SubRecord::SegmentHeader { claimed_bytes } => {
                        self.scan.claimed_bytes += claimed_bytes;
                        false
                    }
                    other => {
                        self.scan.note(other);
                        count > 0
                    }
                };
                if is_over {
                    ControlFlow::Break(())
                } else {
                    ControlFlow::Continue(())
                }
            },
        );
        self.scan.objects += count as u64;
        self.index.add_block(first_object, &ids[..count]);
        end
    }
}
