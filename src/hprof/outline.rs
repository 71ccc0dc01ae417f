//! The header and the top-level records: symbols, class names, stacks, and where the heap lies.

use std::borrow::Cow;
use std::ops::Range;

use hashbrown::HashMap;

use super::frames::{Frames, RawFrame};
use super::{Cursor, FormatError, IdSize, MAX_THREADS, ObjectId, SymbolId, TraceSerial};

pub(super) const HEADER: usize = 31;
/// Tag, time and length: the start of every top-level record.
pub(super) const RECORD_HEADER: usize = 9;

const SYMBOL: u8 = 0x01;
const LOAD_CLASS: u8 = 0x02;
const FRAME: u8 = 0x04;
const TRACE: u8 = 0x05;
pub(super) const WHOLE_HEAP: u8 = 0x0C;
pub(super) const SEGMENT: u8 = 0x1C;
pub(super) const END: u8 = 0x2C;

/// How far to go by the usual shape of a dump.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Trust {
    /// Nothing but segments lies between the first one and the end mark. Hopping from header to
    /// header would be a serial pass over the file, so the parallel pass confirms this instead.
    SegmentsRunToTheEnd,
    Nothing,
}

/// Adjacent segments, headers included.
pub struct Region {
    pub span: Range<usize>,
    /// Offsets of segment headers, thinned to one in `BOUNDARY_SPACING` bytes.
    pub boundaries: Vec<usize>,
}

/// `jhsdb` writes a segment for every object, and a list of them all would not fit in memory.
const BOUNDARY_SPACING: usize = 64 << 10;

#[derive(Default)]
pub struct HeapLayout {
    pub regions: Vec<Region>,
    /// What the segment headers that a walk meets should add up to, unless a length
    /// had to be ignored.
    pub claimed_bytes: Option<u64>,
    /// The heap's last record is there, whole.
    pub ended: bool,
}

pub struct Outline<'a> {
    pub bytes: &'a [u8],
    pub version: &'static str,
    pub ids: IdSize,
    pub taken_at_ms: u64,
    /// The last heap that is whole. The old hprof agent wrote several into one file.
    pub heap: HeapLayout,
    /// The chosen heap's number, from 1, and how many there are.
    pub heap_number: (usize, usize),
    pub class_names: HashMap<ObjectId, SymbolId>,
    pub class_serials: HashMap<u32, SymbolId>,
    symbols: HashMap<SymbolId, &'a [u8]>,
    frames: Frames,
    traces: HashMap<TraceSerial, &'a [u8]>,
}

impl<'a> Outline<'a> {
    pub fn read(bytes: &'a [u8], trust: Trust) -> Result<Self, FormatError> {
        let mut outline = Self::from_header(bytes)?;
        outline.make_room()?;
        let mut heaps: Vec<HeapLayout> = Vec::new();
        let mut at = HEADER;
        while let Some((tag, body)) = record_at(bytes, at) {
            at = match tag {
                SEGMENT
                    if trust == Trust::SegmentsRunToTheEnd
                        && heaps.is_empty()
                        && bytes[body.start..].ends_with(&END_RECORD) =>
                {
                    let span = at..bytes.len() - END_RECORD.len();
                    let claimed_bytes = Some(span.len() as u64);
                    heaps.push(HeapLayout {
                        regions: vec![Region {
                            span,
                            boundaries: vec![at],
                        }],
                        claimed_bytes,
                        ended: true,
                    });
                    break;
                }
                WHOLE_HEAP | SEGMENT => add_segment(&mut heaps, bytes, tag, body),
                END => {
                    heaps
                        .last_mut()
                        .into_iter()
                        .for_each(|heap| heap.ended = true);
                    body.end
                }
                // Space that was set aside for the file, and never written.
                0 => break,
                _ => {
                    outline.note(tag, body.clone());
                    body.end
                }
            };
        }
        outline.frames.sort();
        let last = heaps
            .len()
            .checked_sub(1)
            .ok_or(FormatError::NoHeap(bytes.len()))?;
        let chosen = heaps.iter().rposition(|heap| heap.ended).unwrap_or(last);
        outline.heap_number = (chosen + 1, heaps.len());
        outline.heap = heaps.swap_remove(chosen);
        Ok(outline)
    }

    pub(super) fn from_header(bytes: &'a [u8]) -> Result<Self, FormatError> {
        let mut header = Cursor::new(bytes, IdSize::Eight);
        let (Some(magic), Some(id_size), Some(taken_at_ms)) =
            (header.take(19), header.u32(), header.u64())
        else {
            return Err(FormatError::CutHeader);
        };
        let version = match magic {
            b"JAVA PROFILE 1.0.1\0" => "1.0.1",
            b"JAVA PROFILE 1.0.2\0" => "1.0.2",
            _ => return Err(FormatError::Version),
        };
        let ids = match id_size {
            4 => IdSize::Four,
            8 => IdSize::Eight,
            other => return Err(FormatError::IdSize(other)),
        };
        Ok(Self {
            bytes,
            version,
            ids,
            taken_at_ms,
            heap: HeapLayout::default(),
            heap_number: (0, 0),
            class_names: HashMap::new(),
            class_serials: HashMap::new(),
            symbols: HashMap::new(),
            frames: Frames::new(ids),
            traces: HashMap::new(),
        })
    }

    /// Counts the records before the heap, so that no table has to grow and too many threads are
    /// refused at once.
    fn make_room(&mut self) -> Result<(), FormatError> {
        let mut counts = [0; TRACE as usize + 1];
        let mut at = HEADER;
        while let Some((tag @ SYMBOL..=TRACE, body)) = record_at(self.bytes, at) {
            counts[usize::from(tag)] += 1;
            at = body.end;
        }
        let count = |tag: u8| counts[usize::from(tag)];
        // One trace is an empty one, which belongs to no thread.
        if count(TRACE) > MAX_THREADS + 1 {
            return Err(FormatError::Threads(count(TRACE) - 1));
        }
        self.symbols.reserve(count(SYMBOL));
        self.class_names.reserve(count(LOAD_CLASS));
        self.class_serials.reserve(count(LOAD_CLASS));
        self.traces.reserve(count(TRACE));
        Ok(())
    }

    fn note(&mut self, tag: u8, body: Range<usize>) -> Option<()> {
        let mut cursor = Cursor::new(self.bytes.get(body.clone())?, self.ids);
        match tag {
            SYMBOL => {
                self.symbols.insert(SymbolId(cursor.id()?), cursor.rest);
            }
            LOAD_CLASS => {
                let (serial, class, _trace, name) = (
                    cursor.u32()?,
                    cursor.id()?,
                    cursor.u32()?,
                    SymbolId(cursor.id()?),
                );
                self.class_serials.insert(serial, name);
                self.class_names.insert(ObjectId::new(class)?, name);
            }
            FRAME => self.frames.add(cursor.id()?, body.start),
            TRACE => {
                let (serial, _thread, _depth) = (cursor.u32()?, cursor.u32()?, cursor.u32()?);
                self.traces.insert(TraceSerial(serial), cursor.rest);
            }
            _ => {}
        }
        Some(())
    }

    /// Symbols are in Java's modified UTF-8.
    pub fn symbol(&self, id: SymbolId) -> Option<Cow<'a, str>> {
        let bytes = *self.symbols.get(&id)?;
        Some(
            std::str::from_utf8(bytes)
                .map_or_else(|_| simd_cesu8::mutf8::decode_lossy(bytes), Cow::Borrowed),
        )
    }

    /// A trace's frames, innermost first. One whose record is missing is `None`.
    pub fn trace(&self, serial: TraceSerial) -> impl ExactSizeIterator<Item = Option<RawFrame>> {
        let ids = self.traces.get(&serial).copied().unwrap_or_default();
        let mut frame = self.frames.reader(self.bytes);
        ids.chunks_exact(self.ids.bytes())
            .map(move |id| frame(self.ids.read(id, 0)?))
    }

    /// The dump without the headers between its adjacent segments, in pieces, for
    /// writers that let a sub-record straddle them. The first header's length is then
    /// wrong, which [`Outline::read`] tolerates.
    pub fn stitched(&self) -> impl Iterator<Item = &'a [u8]> {
        let bytes = self.bytes;
        let start = self
            .heap
            .regions
            .first()
            .map_or(bytes.len(), |region| region.span.start);
        let records = std::iter::successors(record_at(bytes, start), move |(_, body)| {
            record_at(bytes, body.end)
        });
        let bodies = records
            .filter(|(tag, _)| *tag == SEGMENT)
            .map(move |(_, body)| &bytes[body.start..body.end.min(bytes.len())]);
        let end: &[u8] = if self.heap.ended { &END_RECORD } else { &[] };
        [&bytes[..start], &[SEGMENT, 0, 0, 0, 0, 0, 0, 0, 0]]
            .into_iter()
            .chain(bodies)
            .chain([end])
    }
}

const END_RECORD: [u8; RECORD_HEADER] = [END, 0, 0, 0, 0, 0, 0, 0, 0];

pub(super) fn is_a_record_tag(tag: u8) -> bool {
    matches!(tag, 0x01..=0x07 | 0x0A..=0x0E | SEGMENT | END)
}

/// A record's tag and where its body claims to lie.
pub(super) fn record_at(bytes: &[u8], at: usize) -> Option<(u8, Range<usize>)> {
    let mut cursor = Cursor::new(bytes.get(at..)?, IdSize::Eight);
    let (tag, _time, length) = (cursor.u8()?, cursor.u32()?, cursor.u32()?);
    let start = at + RECORD_HEADER;
    Some((tag, start..start.saturating_add(length as usize)))
}

/// Adds a heap record to the open heap, and returns where the next record starts.
fn add_segment(heaps: &mut Vec<HeapLayout>, bytes: &[u8], tag: u8, body: Range<usize>) -> usize {
    if heaps.last().is_none_or(|heap| heap.ended) {
        heaps.push(HeapLayout {
            claimed_bytes: Some(0),
            ..HeapLayout::default()
        });
    }
    let heap = heaps.last_mut().expect("one was just pushed");
    let header = body.start - RECORD_HEADER;
    let end = if length_is_wrong(bytes, &body) {
        heap.claimed_bytes = None;
        heap.ended = (tag == WHOLE_HEAP && !body.is_empty()) || bytes.ends_with(&END_RECORD);
        bytes.len()
    } else {
        heap.claimed_bytes = heap
            .claimed_bytes
            .map(|sum| sum + (body.end - header) as u64);
        heap.ended = tag == WHOLE_HEAP && body.end <= bytes.len();
        body.end.min(bytes.len())
    };
    match heap
        .regions
        .last_mut()
        .filter(|region| region.span.end == header)
    {
        Some(region) => {
            region.span.end = end;
            if region
                .boundaries
                .last()
                .is_some_and(|last| header - last >= BOUNDARY_SPACING)
            {
                region.boundaries.push(header);
            }
        }
        None => heap.regions.push(Region {
            span: header..end,
            boundaries: vec![header],
        }),
    }
    end
}

/// JDK 8 writes a length of 0 and patches it later, if it lives that long; older JVMs let it wrap
/// past 4 GiB. Either way no record starts where the length points, and the heap runs on to the end
/// of the file.
fn length_is_wrong(bytes: &[u8], body: &Range<usize>) -> bool {
    let Some((tag, next)) = record_at(bytes, body.end) else {
        return false;
    };
    let wrapped = ((bytes.len() - body.end) as u64).is_multiple_of(1 << 32);
    let no_time = bytes[body.end + 1..][..4] == [0; 4];
    let starts_a_record = match tag {
        SEGMENT | END if no_time => true,
        _ if body.is_empty() => false,
        _ => {
            is_a_record_tag(tag)
                && record_at(bytes, next.end).is_none_or(|(after, _)| is_a_record_tag(after))
        }
    };
    wrapped || !starts_a_record
}
