//! The object graph: classes, objects by id, instances by class, referrers and roots.

mod classes;
mod index;
mod object;
mod pages;
mod reader;
mod referrers;
mod scan;

use std::ops::{ControlFlow, Range};

use hashbrown::HashSet;
use rayon::prelude::*;

pub use classes::{Class, ClassSet, Classes};
pub use object::{LayoutError, Object, Read, Value};
pub use referrers::{Reference, Referrers};

pub use crate::hprof::ObjectId;
use crate::hprof::{Body, FormatError, Heaps, Loss, Outline, Root, Trust, walk_in_parallel};
use crate::progress::Progress;
use index::Index;
use pages::Page;
use scan::{Scan, leading_classes};

/// A parsed dump. It owns a few bytes for every 64 objects, and borrows the rest from the file.
pub struct Heap<'a> {
    pub outline: Outline<'a>,
    pub classes: Classes<'a>,
    pub roots: Vec<Root>,
    /// Instances and arrays.
    pub objects: u64,
    pub losses: Vec<Loss>,
    /// A sub-record ran across a segment header, so the bytes after it mean nothing.
    pub straddles: bool,
    heaps: Heaps<'a>,
    index: Index,
    zones: Vec<Zone>,
    progress: &'a dyn Progress,
}

/// A few thousand adjacent objects: the unit that later searches visit or skip.
struct Zone {
    span: Range<usize>,
    /// The classes that have an instance here.
    classes: Box<[u64]>,
    refers_to: Box<[Page]>,
}

impl<'a> Heap<'a> {
    pub fn parse(bytes: &'a [u8], progress: &'a dyn Progress) -> Result<Self, FormatError> {
        // Enough chunks for many cores, and few enough for a look-up to try each one's table.
        Self::parse_in_chunks(
            bytes,
            (bytes.len() / 128).clamp(512 << 10, 128 << 20),
            progress,
        )
    }

    pub fn parse_in_chunks(
        bytes: &'a [u8],
        chunk_bytes: usize,
        progress: &'a dyn Progress,
    ) -> Result<Self, FormatError> {
        let heap = Self::parse_trusting(Trust::SegmentsRunToTheEnd, bytes, chunk_bytes, progress)?;
        let is_sound = heap.losses.is_empty() && !heap.straddles;
        if is_sound || !heap.outline.heap.ended {
            return Ok(heap);
        }
        drop(heap);
        Self::parse_trusting(Trust::Nothing, bytes, chunk_bytes, progress)
    }

    fn parse_trusting(
        trust: Trust,
        bytes: &'a [u8],
        chunk_bytes: usize,
        progress: &'a dyn Progress,
    ) -> Result<Self, FormatError> {
        progress.begin("outline", None);
        let outline = Outline::read(bytes, trust)?;
        let heaps = Heaps {
            bytes,
            ids: outline.ids,
        };
        let scan_with = |classes: &Classes<'a>| {
            progress.begin("index", Some(bytes.len() as u64));
            walk_in_parallel(&outline, chunk_bytes, |heaps, span| {
                progress.advance(span.len() as u64);
                Scan::of(heaps, span, classes)
            })
        };
        let leading = leading_classes(&outline);
        let mut classes = Classes::new(&outline, &leading);
        let (mut scans, losses) = scan_with(&classes);
        // Only its class says where an instance has references, so a class that comes late costs a
        // second pass.
        let found: Vec<_> = scans
            .iter()
            .flat_map(|scan| &scan.classes)
            .copied()
            .collect();
        if found.len() != leading.len() {
            drop(scans);
            classes = Classes::new(&outline, &found);
            scans = scan_with(&classes).0;
        }

        let claimed_bytes: u64 = scans.iter().map(|scan| scan.claimed_bytes).sum();
        let mut roots = Vec::with_capacity(scans.iter().map(|scan| scan.roots.len()).sum());
        for scan in &mut scans {
            roots.extend(std::mem::take(&mut scan.roots));
        }
        Ok(Self {
            classes,
            roots,
            objects: scans.iter().map(|scan| scan.objects).sum(),
            straddles: outline
                .heap
                .claimed_bytes
                .is_some_and(|expected| expected != claimed_bytes),
            zones: scans
                .iter_mut()
                .flat_map(|scan| std::mem::take(&mut scan.zones))
                .collect(),
            index: Index::new(scans.into_iter().map(|scan| scan.index).collect()),
            outline,
            losses,
            heaps,
            progress,
        })
    }

    /// The instance or array with this id. Dumps do refer to objects that they lack.
    pub fn object(&self, id: ObjectId) -> Option<Object<'_>> {
        self.index
            .locate(self.heaps, id)
            .map(|raw| Object::new(self, raw))
    }

    /// Every instance of the classes named by [`Classes::matching`], in order of address.
    pub fn instances(&self, names: &[&str]) -> Vec<Object<'_>> {
        let classes = self.classes.matching(names);
        if classes.is_empty() {
            return Vec::new();
        }
        let mut found: Vec<Object<'_>> = self
            .zones
            .par_iter()
            .flat_map_iter(|zone| self.instances_in(zone, &classes))
            .collect();
        found.sort_unstable_by_key(Object::id);
        found.dedup_by_key(|object| object.id());
        found
    }

    /// The last few instances of these classes in the file, which are mostly the youngest.
    pub fn last_instances(&self, names: &[&str], at_most: usize) -> Vec<Object<'_>> {
        let classes = self.classes.matching(names);
        let backward = self
            .zones
            .iter()
            .rev()
            .flat_map(|zone| self.instances_in(zone, &classes).into_iter().rev());
        backward.take(at_most).collect()
    }

    fn instances_in(&self, zone: &Zone, classes: &ClassSet) -> Vec<Object<'_>> {
        let is_wanted =
            |class: u64| ObjectId::new(class).is_some_and(|class| classes.contains(&class));
        let mut found = Vec::new();
        if zone.classes.iter().copied().any(is_wanted) {
            self.heaps.objects(zone.span.clone(), |raw| {
                if matches!(raw.body, Body::Instance { class, .. } if is_wanted(class)) {
                    found.push(Object::new(self, raw));
                }
                ControlFlow::Continue(())
            });
        }
        found
    }

    /// How many classes have instances or subclasses but no record, so that references in those
    /// cannot be read.
    pub fn missing_classes(&self) -> usize {
        let of_instances = self
            .zones
            .iter()
            .flat_map(|zone| zone.classes.iter().copied().filter_map(ObjectId::new));
        let named = of_instances.chain(
            self.classes
                .all()
                .iter()
                .filter_map(|class| class.superclass),
        );
        // A record that makes a class its own superclass is as good as none.
        let is_missing = |&id: &ObjectId| {
            self.classes
                .get(id)
                .is_none_or(|class| class.superclass == Some(id))
        };
        named.filter(is_missing).collect::<HashSet<_>>().len()
    }

    /// Whether objects were written by address. ZGC and Shenandoah write them as they find them.
    pub fn is_in_address_order(&self) -> bool {
        const STEPS: usize = 2000;
        let (mut previous, mut steps, mut backward) = (None, 0, 0);
        for zone in &self.zones {
            self.heaps.objects(zone.span.clone(), |raw| {
                backward += usize::from(previous.replace(raw.id) > Some(raw.id));
                steps += 1;
                if steps < STEPS {
                    ControlFlow::Continue(())
                } else {
                    ControlFlow::Break(())
                }
            });
            if steps >= STEPS {
                break;
            }
        }
        // An ordered heap steps back only between its regions.
        backward < STEPS / 100
    }

    /// Whether the parse went wrong in a way that sub-records across segment headers would explain.
    pub fn may_straddle(&self) -> bool {
        let heap = &self.outline.heap;
        let only_cut = !heap.ended
            && self
                .losses
                .iter()
                .all(|loss| self.runs_past_end(loss.start));
        let is_damaged = !self.losses.is_empty() && !only_cut;
        heap.claimed_bytes.is_some() && (self.straddles || is_damaged)
    }

    /// Whether the sub-record that cannot be parsed at `offset` may be sound, and
    /// only lack its end.
    pub fn runs_past_end(&self, offset: usize) -> bool {
        self.losses.last().is_some_and(|last| last.start == offset)
            && self.heaps.starts_with_known_tag(offset)
    }

    /// A static field of the first class with exactly this name.
    pub fn static_value(&self, class: &str, field: &str) -> Option<Value> {
        self.classes
            .named(class)
            .find_map(|class| class.static_value(field))
    }
}

/// Spreads ids, whose low bits are alike, over the high bits of the result.
#[inline(always)]
fn scatter(id: u64) -> u64 {
    id.wrapping_mul(0x9E37_79B9_7F4A_7C15)
}
