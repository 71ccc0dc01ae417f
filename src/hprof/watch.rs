//! Watches a dump grow as it is unpacked, so that a stream of junk cannot fill the disk.
//!
//! It hops from record to record, which reads almost nothing. A wrong length makes it lose track.
//! From then on, a run of objects near the end shows that this is still a dump.

use super::Heaps;
use super::outline::{HEADER, Outline, SEGMENT, WHOLE_HEAP, is_a_record_tag, record_at};
use super::split::find_objects;

/// Less junk than this is read as damage, as it is in a plain file.
const MAX_JUNK: usize = 256 << 20;
/// Only heap data comes in longer records. The deepest stack that is read takes half of this.
const LONGEST_RECORD: usize = 16 << 20;
const SEARCHED_AT_THE_END: usize = 1 << 20;

pub struct Watch {
    next_record: usize,
    /// Up to here it was a dump.
    sound: usize,
}

impl Watch {
    pub fn new() -> Self {
        Self {
            next_record: HEADER,
            sound: HEADER,
        }
    }

    /// Takes all the bytes so far. If they start as a dump and have long ceased to be one, returns
    /// about where.
    pub fn end_of_dump(&mut self, bytes: &[u8]) -> Option<usize> {
        if !bytes.starts_with(b"JAVA PROFILE ") {
            return None;
        }
        let Ok(outline) = Outline::from_header(bytes) else {
            return Some(0);
        };
        let heaps = Heaps {
            bytes,
            ids: outline.ids,
        };
        while let Some((tag, body)) = record_at(bytes, self.next_record) {
            let is_sound = if matches!(tag, WHOLE_HEAP | SEGMENT) {
                heaps.starts_with_known_tag(body.start)
            } else {
                is_a_record_tag(tag) && body.len() <= LONGEST_RECORD
            };
            if !is_sound {
                break;
            }
            self.next_record = body.end;
        }
        self.sound = self.sound.max(self.next_record);
        let last_bytes = bytes.len().saturating_sub(SEARCHED_AT_THE_END)..bytes.len();
        if self.sound < last_bytes.start && find_objects(heaps, last_bytes).is_some() {
            self.sound = bytes.len();
        }
        (bytes.len().saturating_sub(self.sound) > MAX_JUNK).then_some(self.sound)
    }
}
