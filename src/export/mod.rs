//! The JSON export, which can stand in for its dump. Its types are its own, so that the model can
//! change freely.

mod first_release;
mod json;
mod mirror;
mod wire;

use std::borrow::Cow;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::diagnosis::{Diagnosis, Verdict, check_circles};
use crate::model::Snapshot;
pub use json::{json_text, write_json};
use mirror::Mirror;
use wire::Export;

/// Raised when an export of the new shape would be misread by the release before.
const SCHEMA_VERSION: u64 = 1;

#[derive(Deserialize)]
struct Version {
    schema_version: Option<u64>,
}

#[derive(Debug, thiserror::Error)]
pub enum ExportError {
    #[error(
        "is JSON, but not a poolproof export. If a server sent it in place of the dump, it may hold the error"
    )]
    Foreign,
    #[error(
        "is an export of schema version {0}, and this release reads up to \
         {SCHEMA_VERSION}. Upgrade poolproof"
    )]
    Newer(u64),
    #[error("is a cut or damaged export: it is not valid at line {}, column {}", .0.line(), .0.column())]
    Syntax(serde_json::Error),
    #[error(
        "is an export that this release cannot read ({0}). If a newer release wrote it, \
         upgrade poolproof"
    )]
    Shape(serde_json::Error),
    #[error("is not a consistent export: {0}")]
    Inconsistent(String),
    #[error("is an export whose proof does not hold: {0}")]
    FalseProof(String),
}

/// For [`write_json`].
pub fn of(snapshot: &Snapshot, diagnosis: &Diagnosis) -> impl Serialize {
    Export::of(SCHEMA_VERSION, snapshot, diagnosis)
}

/// For a snapshot that is put aside, and that only [`read`] will see.
pub fn write_facts(snapshot: &Snapshot) -> Vec<u8> {
    let none = Diagnosis {
        verdict: Verdict::Inconclusive,
        stuck: Vec::new(),
        findings: Vec::new(),
        remarks: Vec::new(),
        long_ms: 0,
    };
    serde_json::to_vec(&Export::of(SCHEMA_VERSION, snapshot, &none))
        .expect("an export has only strings as keys")
}

/// The JSON Schema of an export.
pub fn schema() -> String {
    json_text(&schemars::schema_for!(Export))
}

/// Whether a text is one JSON object, and not a log of many.
pub fn may_be_one(text: &[u8]) -> bool {
    let text = text
        .strip_prefix("\u{feff}".as_bytes())
        .unwrap_or(text)
        .trim_ascii();
    text.starts_with(b"{")
        && serde_json::Deserializer::from_slice(text)
            .into_iter::<IgnoredAny>()
            .nth(1)
            .is_none()
}

/// The facts of a saved export, and the `long_ms` that they were judged by. Its circles are
/// verified, but its findings are not taken on trust: the caller draws them again from the facts.
pub fn read(bytes: &[u8]) -> Result<(Snapshot, u64), ExportError> {
    let text: Cow<'_, str> = encoding_rs::UTF_8.decode(bytes).0;
    let (version, export) = rayon::join(
        || serde_json::from_str::<Version>(&text),
        || serde_json::from_str::<Export>(&text),
    );
    match version.map_err(ExportError::Syntax)?.schema_version {
        Some(SCHEMA_VERSION) => {}
        Some(newer @ SCHEMA_VERSION..) => return Err(ExportError::Newer(newer)),
        _ => return Err(ExportError::Foreign),
    }
    let mut export = export.map_err(ExportError::Shape)?;
    let has_claims = export
        .pools
        .iter()
        .flat_map(|pool| &pool.loans)
        .all(|loan| loan.claims.is_some());
    if !has_claims {
        export
            .pools
            .iter_mut()
            .for_each(first_release::add_claims_and_bounds);
    }
    let proved = std::mem::take(&mut export.findings)
        .into_iter()
        .filter(wire::Finding::is_a_proved_circle);
    let circles: Vec<_> = proved.map(Mirror::into_model).collect();
    let (stuck, long_ms) = (
        std::mem::take(&mut export.stuck).into_model(),
        export.long_ms,
    );

    let mut snapshot = export.into_snapshot();
    snapshot.validate().map_err(ExportError::Inconsistent)?;
    check_circles(&snapshot, &stuck, &circles).map_err(ExportError::FalseProof)?;
    if !has_claims {
        first_release::weigh_claims(&mut snapshot);
    }
    Ok((snapshot, long_ms))
}
