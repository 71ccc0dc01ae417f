//! Where each frame record lies. A dump of many virtual threads has millions.
//!
//! HotSpot writes the frames of a stack one after another, and numbers them in that order.
//! So one entry stands for a whole run of them.

use super::{Cursor, IdSize, SymbolId};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct RawFrame {
    pub method: SymbolId,
    pub file: SymbolId,
    pub class_serial: u32,
    pub line: i32,
}

/// Adjacent records with ids that count up.
#[derive(Clone, Copy, Default)]
struct Run {
    first_id: u64,
    count: usize,
    /// The offset of the first record's body.
    start: usize,
}

pub struct Frames {
    runs: Vec<Run>,
    ids: IdSize,
}

impl Frames {
    pub fn new(ids: IdSize) -> Self {
        Self {
            runs: Vec::new(),
            ids,
        }
    }

    /// A record's header, four ids and two numbers.
    fn record_bytes(&self) -> usize {
        super::outline::RECORD_HEADER + 4 * self.ids.bytes() + 8
    }

    pub fn add(&mut self, id: u64, body_start: usize) {
        let record_bytes = self.record_bytes();
        match self.runs.last_mut() {
            Some(run)
                if id.wrapping_sub(run.first_id) == run.count as u64
                    && body_start == run.start + run.count * record_bytes =>
            {
                run.count += 1
            }
            _ => self.runs.push(Run {
                first_id: id,
                count: 1,
                start: body_start,
            }),
        }
    }

    /// To be called after the last [`Frames::add`].
    pub fn sort(&mut self) {
        self.runs.sort_by_key(|run| run.first_id);
    }

    /// Returns a function from a frame's id to the frame. It is fastest for the
    /// frames of one stack.
    pub fn reader(&self, bytes: &[u8]) -> impl FnMut(u64) -> Option<RawFrame> {
        let mut run = Run::default();
        move |id| {
            let is_in = |run: &Run| id.wrapping_sub(run.first_id) < run.count as u64;
            if !is_in(&run) {
                let up_to_it = &self.runs[..self.runs.partition_point(|run| run.first_id <= id)];
                run = up_to_it.last().copied().filter(is_in)?;
            }
            let start = run.start + id.wrapping_sub(run.first_id) as usize * self.record_bytes();
            parse(Cursor::new(&bytes[start..], self.ids))
        }
    }
}

fn parse(mut cursor: Cursor<'_>) -> Option<RawFrame> {
    let (_id, method, _signature, file) = (cursor.id()?, cursor.id()?, cursor.id()?, cursor.id()?);
    let (class_serial, line) = (cursor.u32()?, cursor.u32()? as i32);
    Some(RawFrame {
        method: SymbolId(method),
        file: SymbolId(file),
        class_serial,
        line,
    })
}
