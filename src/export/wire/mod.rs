//! The shape of the JSON. The comments on these types become the descriptions in its schema.

mod dump;
mod findings;
mod loans;
mod pools;
mod sessions;
mod stacks;
mod strings;
mod threads;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use findings::{Basis, Finding};
pub use loans::{Claim, Claimant, Custody, Doubt, Loan};
pub use pools::Pool;

use super::mirror::Mirror;
use crate::diagnosis::Diagnosis;
use crate::model::Snapshot;
use dump::{Application, Dump, Gap, Note};
use findings::{Remark, Verdict};
use stacks::Stacks;
use strings::Address;
use threads::{Executor, Future, Lock, Thread};

/// Who holds and who waits in one heap dump, and what that amounts to.
#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(title = "poolproof export")]
pub struct Export {
    /// The version of this format.
    schema_version: u64,
    /// The release that wrote it.
    tool_version: String,
    /// The first finding's kind, or `healthy`, or `inconclusive`.
    verdict: Verdict,
    /// Threads proved never to run again.
    pub stuck: Vec<Address>,
    /// The one to fix first comes first.
    pub findings: Vec<Finding>,
    /// What is odd, and does no harm.
    #[serde(default)]
    remarks: Vec<Remark>,
    /// The age from which a loan counted as long.
    pub long_ms: u64,
    /// The file itself.
    dump: Dump,
    /// Its packages and its frameworks.
    #[serde(default)]
    application: Application,
    /// What could not be read.
    gaps: Vec<Gap>,
    /// Choices made while reading, which lose nothing.
    notes: Vec<Note>,
    /// One entry for each pool, and for each key or route where a pool has those.
    pub pools: Vec<Pool>,
    /// Contended locks, monitors, semaphores and latches.
    locks: Vec<Lock>,
    /// Unfinished futures that threads wait for.
    futures: Vec<Future>,
    /// Executors that have workers or tasks.
    executors: Vec<Executor>,
    /// Live threads, in order of `id`.
    threads: Vec<Thread>,
    /// Distinct stacks, each with its innermost frame first.
    stacks: Stacks,
}

impl Export {
    pub fn of(schema_version: u64, snapshot: &Snapshot, diagnosis: &Diagnosis) -> Self {
        Self {
            schema_version,
            tool_version: env!("CARGO_PKG_VERSION").to_owned(),
            verdict: Mirror::of(&diagnosis.verdict),
            stuck: Mirror::of(&diagnosis.stuck),
            findings: Mirror::of(&diagnosis.findings),
            remarks: Mirror::of(&diagnosis.remarks),
            long_ms: diagnosis.long_ms,
            dump: Mirror::of(&snapshot.dump),
            application: Mirror::of(&snapshot.application),
            gaps: Mirror::of(&snapshot.gaps),
            notes: Mirror::of(&snapshot.notes),
            pools: Mirror::of(&snapshot.pools),
            locks: Mirror::of(&snapshot.locks),
            futures: Mirror::of(&snapshot.futures),
            executors: Mirror::of(&snapshot.executors),
            threads: Mirror::of(&snapshot.threads),
            stacks: Stacks(snapshot.stacks.clone()),
        }
    }

    pub fn into_snapshot(self) -> Snapshot {
        Snapshot {
            dump: self.dump.into_model(),
            application: self.application.into_model(),
            gaps: self.gaps.into_model(),
            notes: self.notes.into_model(),
            pools: self.pools.into_model(),
            locks: self.locks.into_model(),
            futures: self.futures.into_model(),
            executors: self.executors.into_model(),
            threads: self.threads.into_model(),
            stacks: self.stacks.0,
        }
    }
}
