//! Takes a real dump with 8-byte ids apart and writes it again, as other writers and
//! tools would have.

use std::ops::Range;

pub const SYMBOL: u8 = 0x01;
pub const WHOLE_HEAP: u8 = 0x0C;
pub const SEGMENT: u8 = 0x1C;
pub const END: u8 = 0x2C;

pub struct Dump {
    pub header: Vec<u8>,
    /// The records before the heap: each tag and body.
    pub records: Vec<(u8, Vec<u8>)>,
    /// All the sub-records, without segment headers.
    pub heap: Vec<u8>,
}

pub fn record(tag: u8, length: usize) -> Vec<u8> {
    [&[tag, 0, 0, 0, 0][..], &(length as u32).to_be_bytes()].concat()
}

fn number(bytes: &[u8], at: usize, width: usize) -> usize {
    bytes[at..at + width]
        .iter()
        .fold(0, |number, &byte| number << 8 | usize::from(byte))
}

fn width_of(type_code: u8) -> usize {
    if type_code == 2 {
        8
    } else {
        1 << (type_code & 3)
    }
}

impl Dump {
    pub fn of(fixture: &str) -> Self {
        let bytes = super::bytes_of(fixture);
        let mut dump = Self {
            header: bytes[..31].to_vec(),
            records: Vec::new(),
            heap: Vec::new(),
        };
        let mut at = 31;
        while at < bytes.len() {
            let body = &bytes[at + 9..][..number(&bytes, at + 5, 4)];
            match bytes[at] {
                WHOLE_HEAP | SEGMENT | END => dump.heap.extend(body),
                tag => dump.records.push((tag, body.to_vec())),
            }
            at += 9 + body.len();
        }
        dump
    }

    /// Everything before the heap.
    pub fn front(&self) -> Vec<u8> {
        let records = self
            .records
            .iter()
            .flat_map(|(tag, body)| [record(*tag, body.len()), body.clone()].concat());
        self.header.iter().copied().chain(records).collect()
    }

    pub fn in_segments<'a>(&self, segments: impl IntoIterator<Item = &'a [u8]>) -> Vec<u8> {
        let segments = segments
            .into_iter()
            .flat_map(|body| [&record(SEGMENT, body.len()), body].concat());
        self.front()
            .into_iter()
            .chain(segments)
            .chain(record(END, 0))
            .collect()
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.in_segments([&self.heap[..]])
    }

    /// Where each sub-record lies in `heap`.
    pub fn sub_records(&self) -> Vec<Range<usize>> {
        let heap = &self.heap;
        let length = |at: usize| match heap[at] {
            0xFF | 0x05 | 0x07 => 9,
            0x04 | 0x06 => 13,
            0x01 | 0x02 | 0x03 | 0x08 => 17,
            0x21 => 25 + number(heap, at + 21, 4),
            0x22 => 25 + 8 * number(heap, at + 13, 4),
            0x23 => 18 + width_of(heap[at + 17]) * number(heap, at + 13, 4),
            _ => {
                let fields = (0..number(heap, at + 67, 2))
                    .fold(at + 69, |next, _| next + 9 + width_of(heap[next + 8]));
                fields + 2 + 9 * number(heap, fields, 2) - at
            }
        };
        let next = |start: usize| (start < heap.len()).then(|| start..start + length(start));
        std::iter::successors(next(0), |last| next(last.end)).collect()
    }

    pub fn change_symbols(&mut self, change: impl Fn(&[u8]) -> Vec<u8>) {
        for (_, body) in self.records.iter_mut().filter(|record| record.0 == SYMBOL) {
            let text = change(&body.split_off(8));
            body.extend(text);
        }
    }

    pub fn rename_symbol(&mut self, from: &str, to: &[u8]) {
        assert!(
            self.records
                .iter()
                .any(|(tag, body)| *tag == SYMBOL && body[8..] == *from.as_bytes()),
            "no symbol {from}"
        );
        self.change_symbols(|text| if text == from.as_bytes() { to } else { text }.to_vec());
    }

    /// Zeroes what follows the header of each sub-record with this tag.
    pub fn blank(&mut self, tag: u8, header: usize) {
        for range in self.sub_records() {
            if self.heap[range.start] == tag {
                self.heap[range.start + header..range.end].fill(0);
            }
        }
    }
}

/// Replaces every `from` with a `to` of the same length.
pub fn overwrite(bytes: &mut [u8], from: &[u8], to: &[u8]) {
    let found: Vec<usize> = memchr::memmem::find_iter(bytes, from).collect();
    assert!(!found.is_empty(), "nothing to overwrite");
    found
        .into_iter()
        .for_each(|at| bytes[at..at + from.len()].copy_from_slice(to));
}
