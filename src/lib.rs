//! Finds out, from a heap dump or thread dumps, why a Java service hangs.
//!
//! ```
//! # let dump = concat!(env!("CARGO_MANIFEST_DIR"), "/testdata/fixtures/pipeline-deadlock/heap.hprof.gz");
//! use poolproof::{Format, Subject, Verdict};
//!
//! let report = poolproof::analyse(dump)?;
//! assert_eq!(report.verdict(), Verdict::Deadlock);
//! assert_eq!(report.stuck_threads().count(), 400);
//! println!("{}", report.render(&Subject::Summary, Format::Markdown, false)?);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The work runs on the current [rayon](https://docs.rs/rayon) thread pool, and its
//! result does not depend on that pool's size. The file is memory-mapped, so it must
//! not shrink while it is being read.
#![deny(missing_docs, unsafe_code)]

mod analysis;
mod diagnosis;
mod drivers;
mod export;
mod heap;
mod hprof;
mod input;
#[doc(hidden)]
pub mod internals;
mod jvm;
mod knowledge;
mod model;
mod ownership;
mod pools;
mod progress;
mod report;
mod sources;
mod synth;
mod timeline;

pub use analysis::{Error, Options, Outcome, Survey, analyse, analyse_with, survey};
pub use diagnosis::Verdict;
pub use progress::Progress;
pub use report::{Format, NotFound, Overview, Report, Subject};
