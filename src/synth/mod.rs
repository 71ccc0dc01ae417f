//! Writes dumps with a planted deadlock, for `bench` and for tests of scale.
//!
//! It shares no encoding code with `hprof`, so that one mistake cannot pass on both sides. It does
//! repeat our own beliefs about the libraries, so it proves nothing about them: the real dumps in
//! `testdata` do that.

mod ballast;
mod classes;
mod incident;
mod objects;
mod writer;

use std::io::{self, Seek, Write};

use incident::Incident;
use writer::Writer;

/// How the heap is laid out in the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Segments of up to 2 GiB, with the roots last.
    Jdk8,
    /// Segments of 1 MiB, with the roots first.
    Modern,
}

/// What to write.
#[derive(Clone, Debug)]
pub struct Recipe {
    /// The size that ballast brings the file to.
    pub bytes: u64,
    /// The layout.
    pub shape: Shape,
    /// Addresses are in no order.
    pub shuffled: bool,
    /// Ids are 4 bytes wide.
    pub narrow_ids: bool,
    /// Each pool's holders wait for the next pool, and the last one's for the first.
    pub pools: u32,
    /// The size of each pool.
    pub capacity: u32,
    /// How many objects lie between a worker's local and its connection, beyond the usual.
    pub depth: u32,
    /// Classes without instances.
    pub classes: u32,
    /// The contents of one more `byte[]`.
    pub payload: Vec<u8>,
}

/// What was written.
pub struct Planted {
    /// Threads in the deadlock or behind it.
    pub stuck: usize,
    /// Instances and arrays.
    pub objects: u64,
}

impl Default for Recipe {
    fn default() -> Self {
        Self {
            bytes: 0,
            shape: Shape::Modern,
            shuffled: false,
            narrow_ids: false,
            pools: 5,
            capacity: 20,
            depth: 0,
            classes: 0,
            payload: Vec::new(),
        }
    }
}

impl Recipe {
    /// Writes the dump.
    pub fn write(&self, out: impl Write + Seek) -> io::Result<Planted> {
        let incident = Incident::plant(self);
        let mut writer = Writer::start(out, self, &incident.threads)?;
        if self.shape == Shape::Modern {
            writer.roots(&incident.threads)?;
        }
        for (number, object) in (1..).zip(&incident.objects) {
            writer.object(number, object)?;
        }
        let objects =
            ballast::write(&mut writer, incident.objects.len() as u64 + 1, self.bytes)? - 1;
        if self.shape == Shape::Jdk8 {
            writer.roots(&incident.threads)?;
        }
        writer.finish()?;
        Ok(Planted {
            stuck: incident.threads.len(),
            objects,
        })
    }
}
