//! Whether a dump has garbage. The file does not say, and it decides what an
//! unreferenced object means.

use hashbrown::HashSet;

use super::builder::Builder;
use crate::heap::{ObjectId, Reference};
use crate::knowledge::CLASSES;

const SAMPLE_SIZE: usize = 64;
/// A few can be on an operand stack, which JDK 8 does not write.
const UNREFERENCED_IN_A_LIVE_DUMP: usize = 2;

/// Some objects that are nearly always garbage, to be looked for in a round that runs anyway.
pub struct Sample(pub Vec<ObjectId>);

impl Sample {
    pub fn take(builder: &Builder<'_, '_>) -> Self {
        let objects = builder
            .heap
            .last_instances(&CLASSES.short_lived, SAMPLE_SIZE);
        Self(
            objects
                .iter()
                .map(|object| object.id())
                .filter(|&id| !builder.actors.is_local(id))
                .collect(),
        )
    }

    pub fn shows_garbage(&self, references: &[Reference]) -> bool {
        let mut unreferenced: HashSet<ObjectId> = self.0.iter().copied().collect();
        references
            .iter()
            .for_each(|reference| _ = unreferenced.remove(&reference.to));
        unreferenced.len() > UNREFERENCED_IN_A_LIVE_DUMP
    }
}
