//! Who refers to these objects? A dump has no back pointers, so the answer means reading the zones
//! that refer to their pages. There is no form for one id: ask for everything at once.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};

use hashbrown::{HashMap, HashSet};
use rayon::prelude::*;

use super::pages::Page;
use super::reader::ReferenceReader;
use super::{ClassSet, Heap, ObjectId, Zone, scatter};
use crate::hprof::{Heaps, IdSize};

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
    /// What the search cost.
    pub bytes_read: u64,
}

/// A bit for each hashed key. It turns nearly every other key away, faster than a hash set can.
struct Filter {
    bits: Vec<u64>,
    shift: u32,
}

impl Filter {
    fn new(keys: impl ExactSizeIterator<Item = u64>) -> Self {
        const BITS_FOR_A_KEY: usize = 256;
        // From 8 KiB to 2 MiB, so that it stays in the processor's cache.
        let size = (keys.len() * BITS_FOR_A_KEY)
            .next_power_of_two()
            .clamp(1 << 16, 1 << 24);
        let mut filter = Self {
            bits: vec![0; size / 64],
            shift: u64::BITS - size.ilog2(),
        };
        for key in keys {
            let bit = (scatter(key) >> filter.shift) as usize;
            filter.bits[bit / 64] |= 1 << (bit % 64);
        }
        filter
    }

    #[inline(always)]
    fn may_have(&self, key: u64) -> bool {
        let bit = (scatter(key) >> self.shift) as usize;
        self.bits[bit / 64] & 1 << (bit % 64) != 0
    }
}

/// The ids looked for.
struct Targets {
    filter: Filter,
    hits: HashMap<u64, AtomicU32>,
    most_hits: u32,
}

impl Targets {
    fn new(ids: &HashSet<ObjectId>, most_hits: u32) -> Self {
        let hits = ids.iter().map(|id| (id.get(), AtomicU32::new(0))).collect();
        Self {
            filter: Filter::new(ids.iter().map(|id| id.get())),
            hits,
            most_hits,
        }
    }

    #[inline(always)]
    fn check(&self, to: u64, from: ObjectId, slot: u32, found: &mut Vec<Reference>) {
        if self.filter.may_have(to) {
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

impl Heap<'_> {
    /// Most searches have no use for more referrers of one object than this.
    pub const POPULAR: u32 = 16_384;

    /// Lists up to `most` referrers of each object.
    pub fn referrers(&self, ids: &HashSet<ObjectId>, most: u32) -> Referrers {
        let targets = Targets::new(ids, most);
        let zones = self.zones_that_may_refer_to(ids);
        let bytes_read = zones.iter().map(|zone| zone.span.len() as u64).sum();
        self.progress.begin("referrers", Some(bytes_read));

        let search = |reader: &mut ReferenceReader<'_>, zone: &&Zone| {
            self.progress.advance(zone.span.len() as u64);
            // One copy of the loop for each width of id.
            match self.heaps.ids {
                IdSize::Eight => self.search_zone(IdSize::Eight, zone, reader, &targets),
                IdSize::Four => self.search_zone(IdSize::Four, zone, reader, &targets),
            }
        };
        let found: Vec<Vec<Reference>> = zones
            .par_iter()
            .map_init(|| ReferenceReader::new(&self.classes), search)
            .collect();

        let mut references = found.concat();
        for class in self.classes.all() {
            for (slot, (_, value)) in (0..).zip(&class.statics) {
                value
                    .reference()
                    .inspect(|to| targets.check(to.get(), class.id, slot, &mut references));
            }
        }
        references.retain(|reference| !targets.is_popular(reference.to));
        let popular = ids
            .iter()
            .copied()
            .filter(|&id| targets.is_popular(id))
            .collect();
        self.progress.begin("holders", None);
        Referrers {
            references,
            popular,
            bytes_read,
        }
    }

    /// Every reference that an instance of these classes has, sorted by target; `None` if there are
    /// over `most`.
    pub fn references_from(&self, classes: &ClassSet, most: usize) -> Option<Vec<Reference>> {
        let count = AtomicUsize::new(0);
        let of_zone = |zone: &Zone| {
            let instances = self.instances_in(zone, classes);
            let references = instances.iter().flat_map(|object| {
                object.references().map(|(slot, to)| Reference {
                    to,
                    from: object.id(),
                    slot,
                })
            });
            let references: Vec<Reference> = references.collect();
            (count.fetch_add(references.len(), Relaxed) + references.len() <= most)
                .then_some(references)
        };
        let mut references = self
            .zones
            .par_iter()
            .map(of_zone)
            .collect::<Option<Vec<_>>>()?
            .concat();
        references.par_sort_unstable();
        Some(references)
    }

    fn zones_that_may_refer_to(&self, ids: &HashSet<ObjectId>) -> Vec<&Zone> {
        let pages = Page::all_around(ids.iter().map(|id| id.get()));
        let filter = Filter::new(pages.iter().map(|page| page.0.into()));
        let is_wanted = |page: &Page| filter.may_have(page.0.into()) && pages.contains(page);
        self.zones
            .par_iter()
            .filter(|zone| zone.refers_to.iter().any(is_wanted))
            .collect()
    }

    #[inline(always)]
    fn search_zone(
        &self,
        ids: IdSize,
        zone: &Zone,
        reader: &mut ReferenceReader<'_>,
        targets: &Targets,
    ) -> Vec<Reference> {
        let mut found = Vec::new();
        Heaps { ids, ..self.heaps }.objects(
            zone.span.clone(),
            #[inline(always)]
            |object| {
                reader.read(ids, object.body, |to, slot| {
                    targets.check(to, object.id, slot, &mut found)
                });
                ControlFlow::Continue(())
            },
        );
        found
    }
}
