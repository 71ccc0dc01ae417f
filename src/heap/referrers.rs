//! Who refers to these objects? A dump has no back pointers, so the answer takes a pass over the heap.
//!
//! There is no form for one id: ask for everything at once. A search that needs many rounds can have a pass
//! note each zone's *outlook*, the parts of the heap that it points into. Later passes skip most zones by it.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};

use hashbrown::{HashMap, HashSet};
use rayon::prelude::*;

use super::{ClassSet, Heap, ObjectId, Zone, scatter};
use crate::hprof::{Body, Heaps, IdSize};

const OUTLOOK_BITS: u32 = 13;
/// An outlook tells apart pages of the heap of this many address bits.
const PAGE_BITS: u32 = 14;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reference {
    pub to: ObjectId,
    /// An instance, an array, or for a static field a class.
    pub from: ObjectId,
    /// A field's offset, an array's index, or a position in the class's statics.
    pub slot: u32,
}

#[derive(Default)]
pub struct Referrers {
    /// The strong references to the targets, in file order.
    pub references: Vec<Reference>,
    /// The targets with more referrers than were asked for. Theirs are not listed.
    pub popular: Vec<ObjectId>,
    /// What the pass cost.
    pub bytes_read: u64,
}

/// A bit for each hashed page that a zone points into.
pub struct Outlook(Box<[u64; 1 << (OUTLOOK_BITS - 6)]>);

impl Outlook {
    fn new() -> Self {
        Self(Box::new([0; _]))
    }

    #[inline(always)]
    fn add(&mut self, id: u64) {
        let bit = (scatter(id >> PAGE_BITS) >> (64 - OUTLOOK_BITS)) as usize;
        self.0[bit / 64] |= 1 << (bit % 64);
    }

    fn meets(&self, other: &Self) -> bool {
        self.0.iter().zip(other.0.iter()).fold(0, |any, (a, b)| any | (a & b)) != 0
    }
}

/// The ids looked for, behind a bit filter that turns nearly every other id away.
struct Targets {
    filter: Vec<u64>,
    shift: u32,
    hits: HashMap<u64, AtomicU32>,
    most_hits: u32,
}

impl Targets {
    fn new(ids: &HashSet<ObjectId>, most_hits: u32) -> Self {
        let bits = (ids.len() * 256).next_power_of_two().clamp(1 << 16, 1 << 24);
        let mut targets =
            Self { filter: vec![0; bits / 64], shift: 64 - bits.ilog2(), hits: HashMap::new(), most_hits };
        for id in ids.iter().map(|id| id.get()) {
            let bit = (scatter(id) >> targets.shift) as usize;
            targets.filter[bit / 64] |= 1 << (bit % 64);
            targets.hits.insert(id, AtomicU32::new(0));
        }
        targets
    }

    #[inline(always)]
    fn check(&self, to: u64, from: ObjectId, slot: u32, found: &mut Vec<Reference>) {
        let bit = (scatter(to) >> self.shift) as usize;
        if self.filter[bit / 64] & 1 << (bit % 64) != 0 {
            self.confirm(to, from, slot, found);
        }
    }

    #[cold]
    fn confirm(&self, to: u64, from: ObjectId, slot: u32, found: &mut Vec<Reference>) {
        if let (Some(hits), Some(to)) = (self.hits.get(&to), ObjectId::new(to))
            && hits.load(Relaxed) <= self.most_hits
        {
            hits.fetch_add(1, Relaxed);
            found.push(Reference { to, from, slot });
        }
    }

    fn is_popular(&self, id: ObjectId) -> bool {
        self.hits[&id.get()].load(Relaxed) > self.most_hits
    }
}

/// The offsets of strong references for the classes met lately.
struct Layouts<'h>(Box<[(u64, &'h [u32]); 1024]>);

impl<'h> Layouts<'h> {
    fn new() -> Self {
        Self(Box::new([(0, &[]); _]))
    }

    #[inline(always)]
    fn strong(&mut self, heap: &'h Heap<'_>, class: u64) -> &'h [u32] {
        let entry = &mut self.0[(scatter(class) >> 54) as usize];
        if entry.0 != class {
            *entry = (class, heap.strong_offsets(class));
        }
        entry.1
    }
}

impl Heap<'_> {
    /// Most searches have no use for more referrers of one object than this.
    pub const POPULAR: u32 = 16_384;

    /// Lists up to `most` referrers of each object. `more_to_come` makes this pass a little slower, and the later
    /// ones much faster.
    pub fn referrers(&self, ids: &HashSet<ObjectId>, most: u32, more_to_come: bool) -> Referrers {
        let targets = Targets::new(ids, most);
        let zones = self.zones_that_may_point_at(ids);
        let bytes_read = zones.iter().map(|zone| zone.span.len() as u64).sum();
        self.progress.begin("referrers", Some(bytes_read));

        let build_outlooks = more_to_come && self.outlooks.get().is_none();
        let (found, outlooks): (Vec<Vec<Reference>>, Vec<Option<Outlook>>) = zones
            .par_iter()
            .map_init(Layouts::new, |layouts, zone| {
                let mut found = Vec::new();
                let mut outlook = build_outlooks.then(Outlook::new);
                match &mut outlook {
                    None => {
                        self.each_reference(zone, layouts, |to, from, slot| targets.check(to, from, slot, &mut found))
                    }
                    Some(outlook) => self.each_reference(zone, layouts, |to, from, slot| {
                        outlook.add(to);
                        targets.check(to, from, slot, &mut found);
                    }),
                }
                self.progress.advance(zone.span.len() as u64);
                (found, outlook)
            })
            .unzip();
        if build_outlooks {
            self.outlooks.get_or_init(|| outlooks.into_iter().flatten().collect());
        }

        let mut references = found.concat();
        for class in self.classes.all() {
            for (slot, (_, value)) in (0..).zip(&class.statics) {
                value.reference().inspect(|to| targets.check(to.get(), class.id, slot, &mut references));
            }
        }
        references.retain(|reference| !targets.is_popular(reference.to));
        let popular = ids.iter().copied().filter(|&id| targets.is_popular(id)).collect();
        self.progress.begin("holders", None);
        Referrers { references, popular, bytes_read }
    }

    /// Every reference that an instance of these classes has, sorted by target; `None` if there are over `most`.
    pub fn references_from(&self, classes: &ClassSet, most: usize) -> Option<Vec<Reference>> {
        let count = AtomicUsize::new(0);
        let of_zone = |zone: &Zone| {
            let instances = self.instances_in(zone, classes);
            let references = instances
                .iter()
                .flat_map(|object| object.references().map(|(slot, to)| Reference { to, from: object.id(), slot }));
            let references: Vec<Reference> = references.collect();
            (count.fetch_add(references.len(), Relaxed) + references.len() <= most).then_some(references)
        };
        let mut references = self.zones.par_iter().map(of_zone).collect::<Option<Vec<_>>>()?.concat();
        references.par_sort_unstable();
        Some(references)
    }

    fn zones_that_may_point_at(&self, ids: &HashSet<ObjectId>) -> Vec<&Zone> {
        let Some(outlooks) = self.outlooks.get() else { return self.zones.iter().collect() };
        let mut wanted = Outlook::new();
        ids.iter().for_each(|id| wanted.add(id.get()));
        self.zones.iter().zip(outlooks).filter(|(_, outlook)| outlook.meets(&wanted)).map(|(zone, _)| zone).collect()
    }

    #[inline(always)]
    fn each_reference<'h>(&'h self, zone: &Zone, layouts: &mut Layouts<'h>, visit: impl FnMut(u64, ObjectId, u32)) {
        match self.heaps.ids {
            IdSize::Eight => self.each_reference_with(IdSize::Eight, zone, layouts, visit),
            IdSize::Four => self.each_reference_with(IdSize::Four, zone, layouts, visit),
        }
    }

    #[inline(always)]
    fn each_reference_with<'h>(
        &'h self,
        ids: IdSize,
        zone: &Zone,
        layouts: &mut Layouts<'h>,
        mut visit: impl FnMut(u64, ObjectId, u32),
    ) {
        Heaps { ids, ..self.heaps }.objects(
            zone.span.clone(),
            #[inline(always)]
            |object| {
                match object.body {
                    Body::Instance { class, fields } => {
                        for &offset in layouts.strong(self, class) {
                            visit(ids.read(fields, offset as usize).unwrap_or(0), object.id, offset);
                        }
                    }
                    Body::ObjectArray { elements, .. } => {
                        for (index, slot) in elements.chunks_exact(ids.bytes()).enumerate() {
                            visit(ids.read(slot, 0).unwrap_or(0), object.id, index as u32);
                        }
                    }
                    Body::PrimitiveArray { .. } => {}
                }
                ControlFlow::Continue(())
            },
        );
    }

    #[cold]
    fn strong_offsets(&self, class: u64) -> &[u32] {
        let class = ObjectId::new(class).and_then(|id| self.classes.get(id));
        class.map_or(&[], |class| &self.classes.layout(class).strong)
    }
}
