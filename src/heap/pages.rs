//! Which parts of the heap a zone refers to. The first pass notes them, so that a search for
//! referrers can skip nearly every zone.

use hashbrown::HashSet;

/// A page is 4 KiB of addresses, unless a zone refers to too many of those.
const SMALLEST_PAGE_BITS: u32 = 12;
/// Each larger size of page is 16 times the one before.
const BITS_PER_STEP: u32 = 4;
/// A full list takes about 2% of what a usual zone takes in the file.
const MAX_PAGES: usize = 1024;
/// No id is in this page, since the top bits of a page's number are 0.
const NO_PAGE: u64 = u64::MAX;

/// A page's size and number, cut to 32 bits. Two that then look alike cost time, but lose nothing.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Page(pub u32);

impl Page {
    fn new(number: u64, bits: u32) -> Self {
        const ROOM_FOR_THE_SIZE: u32 = 4;
        Self(((number as u32) << ROOM_FOR_THE_SIZE) | (bits / BITS_PER_STEP))
    }

    /// The pages of every size that these ids are in.
    pub fn all_around(ids: impl Iterator<Item = u64>) -> HashSet<Self> {
        let mut numbers: HashSet<u64> = ids.map(|id| id >> SMALLEST_PAGE_BITS).collect();
        let mut pages = HashSet::new();
        for bits in (SMALLEST_PAGE_BITS..u64::BITS).step_by(BITS_PER_STEP as usize) {
            pages.extend(numbers.iter().map(|&number| Self::new(number, bits)));
            numbers = numbers
                .iter()
                .map(|number| number >> BITS_PER_STEP)
                .collect();
        }
        pages
    }
}

/// Collects pages behind a cache that answers "listed already" in one comparison.
pub struct PageCollector {
    bits: u32,
    recent: [u64; MAX_PAGES],
    listed: Vec<u64>,
}

impl PageCollector {
    pub fn new() -> Self {
        Self {
            bits: SMALLEST_PAGE_BITS,
            recent: [NO_PAGE; _],
            listed: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn add(&mut self, id: u64) {
        let number = id >> self.bits;
        if self.recent[number as usize % MAX_PAGES] != number {
            self.add_new(number);
        }
    }

    #[cold]
    fn add_new(&mut self, number: u64) {
        self.recent[number as usize % MAX_PAGES] = number;
        self.listed.push(number);
        if self.listed.len() > MAX_PAGES {
            self.use_larger_pages();
        }
    }

    /// This ends: once the pages are so large that there are only [`MAX_PAGES`], none
    /// is listed twice.
    #[cold]
    fn use_larger_pages(&mut self) {
        let bits = self.bits;
        let listed = self.clear(bits + BITS_PER_STEP);
        for number in listed {
            self.add(number << bits);
        }
    }

    /// Returns the pages so far, and starts again.
    pub fn take(&mut self) -> Box<[Page]> {
        let bits = self.bits;
        let listed = self.clear(SMALLEST_PAGE_BITS);
        listed
            .iter()
            .map(|&number| Page::new(number, bits))
            .collect()
    }

    fn clear(&mut self, bits: u32) -> Vec<u64> {
        for &number in &self.listed {
            self.recent[number as usize % MAX_PAGES] = NO_PAGE;
        }
        self.bits = bits;
        std::mem::replace(&mut self.listed, Vec::with_capacity(MAX_PAGES + 1))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn no_id_is_lost_however_scattered(ids in prop::collection::vec(any::<u64>(), 1..4000), narrowing in 0..50u32) {
            let mut collector = PageCollector::new();
            ids.iter().for_each(|id| collector.add(id >> narrowing));
            let pages: HashSet<Page> = collector.take().into_iter().collect();
            prop_assert!(pages.len() <= MAX_PAGES);
            for id in ids.iter().step_by(97) {
                prop_assert!(!Page::all_around([id >> narrowing].into_iter()).is_disjoint(&pages));
            }
        }
    }

    #[test]
    fn a_distant_id_is_ruled_out() {
        let mut collector = PageCollector::new();
        (0..100_000).for_each(|object| collector.add(0x7_0000_0000 + object * 1400));
        let pages: HashSet<Page> = collector.take().into_iter().collect();
        assert!(Page::all_around([0x7_2000_0000].into_iter()).is_disjoint(&pages));
    }
}
