//! For the `poolproof` binary, its tests, its benchmarks and its fuzz targets. None
//! of this is stable.

use crate::analysis::{Cause, snapshot_of};
pub use crate::export::schema;
use crate::heap::{Heap, ObjectId};
pub use crate::input::exit_if_a_mapped_file_shrinks;
use crate::model::{DEFAULT_LONG_MS, Text};
use crate::report::Report;
pub use crate::report::plain;
use crate::sources::threads::{Series, join_thread_dump, snapshot_of_threads};
pub use crate::synth::{Planted, Recipe, Shape};

/// A plain dump in memory, after the first pass.
pub struct Parsed<'a>(Heap<'a>);

impl<'a> Parsed<'a> {
    /// The first pass, in chunks of the given size. One chunk makes it sequential.
    pub fn new(bytes: &'a [u8], chunk_bytes: usize) -> Result<Self, Cause> {
        Ok(Self(Heap::parse_in_chunks(bytes, chunk_bytes, &())?))
    }

    /// Everything after the first pass.
    pub fn report(&self) -> Result<Report, Cause> {
        Ok(Report::new(
            snapshot_of(&self.0, &Default::default(), &())?,
            DEFAULT_LONG_MS,
        ))
    }

    /// Every byte of the heap was parsed.
    pub fn is_whole(&self) -> bool {
        self.0.losses.is_empty()
    }

    /// The ids of a class's instances.
    pub fn instances(&self, class: &str) -> Vec<u64> {
        self.0
            .instances(&[class])
            .iter()
            .map(|object| object.id().get())
            .collect()
    }

    /// How many of these ids the index finds.
    pub fn locate(&self, ids: &[u64]) -> usize {
        ids.iter()
            .filter_map(|&id| self.0.object(ObjectId::new(id)?))
            .count()
    }

    /// How many references to these ids the heap has.
    pub fn referrers(&self, ids: &[u64]) -> usize {
        self.0
            .referrers(
                &ids.iter().copied().filter_map(ObjectId::new).collect(),
                Heap::POPULAR,
            )
            .references
            .len()
    }
}

/// What a report prints of a thread's name, less the number that it may add.
pub fn plain_name(name: &str) -> String {
    Text::name(name).to_string()
}

/// The report of thread dumps alone, and `report` again with them joined.
pub fn read_threads(report: &Report, text: &[u8]) -> Result<(Report, Option<Report>), Cause> {
    let (series, mut snapshot) = (Series::read(text, &|_| {})?, report.snapshot.clone());
    let joined = join_thread_dump(&mut snapshot, &series)
        .ok()
        .map(|()| Report::new(snapshot, DEFAULT_LONG_MS));
    Ok((
        Report::new(snapshot_of_threads(&series), DEFAULT_LONG_MS),
        joined,
    ))
}
