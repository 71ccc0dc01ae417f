//! Reads the references of object after object, for the first pass and for later searches.

use hashbrown::HashSet;

use super::{Classes, ObjectId, scatter};
use crate::hprof::{Body, IdSize};

const CACHE_BITS: u32 = 10;

pub struct ReferenceReader<'c> {
    classes: &'c Classes<'c>,
    /// The classes met lately, each with the offsets of its strong references.
    recent: [(u64, &'c [u32]); 1 << CACHE_BITS],
    met: HashSet<u64>,
}

impl<'c> ReferenceReader<'c> {
    pub fn new(classes: &'c Classes<'c>) -> Self {
        Self {
            classes,
            recent: [(0, &[]); _],
            met: HashSet::new(),
        }
    }

    /// Visits the target and the slot of each strong reference. The target of a null is 0.
    #[inline(always)]
    pub fn read(&mut self, ids: IdSize, body: Body<'_>, mut visit: impl FnMut(u64, u32)) {
        match body {
            Body::Instance { class, fields } => {
                for &offset in self.offsets(class) {
                    if let Some(id) = fields.get(offset as usize..offset as usize + ids.bytes()) {
                        visit(ids.read(id, 0).unwrap_or(0), offset);
                    }
                }
            }
            Body::ObjectArray { elements } => {
                for (index, slot) in elements.chunks_exact(ids.bytes()).enumerate() {
                    visit(ids.read(slot, 0).unwrap_or(0), index as u32);
                }
            }
            Body::PrimitiveArray { .. } => {}
        }
    }

    /// Returns the classes met so far, and starts again.
    pub fn take_classes(&mut self) -> Box<[u64]> {
        for &class in &self.met {
            self.recent[place_in_cache(class)] = (0, &[]);
        }
        self.met.drain().collect()
    }

    #[inline(always)]
    fn offsets(&mut self, class: u64) -> &'c [u32] {
        let place = place_in_cache(class);
        if self.recent[place].0 != class {
            self.meet(class);
        }
        self.recent[place].1
    }

    #[cold]
    fn meet(&mut self, class: u64) {
        let known = ObjectId::new(class).and_then(|id| self.classes.get(id));
        let offsets = known.map_or(&[][..], |known| &self.classes.layout(known).strong);
        self.recent[place_in_cache(class)] = (class, offsets);
        self.met.insert(class);
    }
}

#[inline(always)]
fn place_in_cache(class: u64) -> usize {
    (scatter(class) >> (u64::BITS - CACHE_BITS)) as usize
}
