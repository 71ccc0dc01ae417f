//! The JSON export, which can stand in for its dump.

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Report;
use super::document::is_active;
use crate::diagnosis::{Diagnosis, check};
use crate::snapshot::Snapshot;

/// Raised when an export of the new shape would be misread by the release before.
const SCHEMA_VERSION: u64 = 1;

/// Who holds and who waits in one heap dump, and what that amounts to.
#[derive(Serialize, JsonSchema)]
#[schemars(title = "poolproof export")]
struct Export<'a> {
    /// The version of this format.
    schema_version: u64,
    /// The release that wrote it.
    tool_version: &'static str,
    #[serde(flatten)]
    diagnosis: &'a Diagnosis,
    #[serde(flatten)]
    snapshot: &'a Snapshot,
}

#[derive(Deserialize)]
struct Version {
    schema_version: Option<u64>,
}

#[derive(Debug, thiserror::Error)]
pub enum ExportError {
    #[error("is JSON, but not a poolproof export. If a server sent it in place of the dump, it may hold the error")]
    Foreign,
    #[error("is an export of schema version {0}, and this release reads up to {SCHEMA_VERSION}. Upgrade poolproof")]
    Newer(u64),
    #[error("is a cut or damaged export: it is not valid at line {}, column {}", .0.line(), .0.column())]
    Syntax(serde_json::Error),
    #[error("is an export that this release cannot read ({0}). If a newer release wrote it, upgrade poolproof")]
    Shape(serde_json::Error),
    #[error("is not a consistent export: {0}")]
    Inconsistent(String),
    #[error("is an export whose proof does not hold: {0}")]
    FalseProof(String),
}

pub fn write(report: &Report) -> String {
    let Report { snapshot, diagnosis } = report;
    let export =
        Export { schema_version: SCHEMA_VERSION, tool_version: env!("CARGO_PKG_VERSION"), diagnosis, snapshot };
    let json = serde_json::to_string_pretty(&export).expect("an export has only strings as keys") + "\n";
    // JSON lets a string hold some characters raw that a terminal would act on.
    if json.is_ascii() && !json.contains('\x7f') {
        return json;
    }
    let escape = |piece: &'_ str| match piece.chars().next_back().filter(|&c| c != '\n' && is_active(c)) {
        Some(c) => format!("{}\\u{:04x}", &piece[..piece.len() - c.len_utf8()], u32::from(c)),
        None => piece.to_owned(),
    };
    json.split_inclusive(|c| c != '\n' && is_active(c)).map(escape).collect()
}

/// The JSON Schema of an export.
pub fn schema() -> String {
    serde_json::to_string_pretty(&schemars::schema_for!(Export<'_>)).expect("a schema has only strings as keys") + "\n"
}

impl Snapshot {
    /// The facts of a saved export, and the `long_ms` that they were judged by. Its proofs are verified,
    /// but its findings are not taken on trust: the caller draws them again from the facts.
    pub(crate) fn from_export(bytes: &[u8]) -> Result<(Self, u64), ExportError> {
        let text: Cow<'_, str> = encoding_rs::UTF_8.decode(bytes).0;
        match serde_json::from_str::<Version>(&text).map_err(ExportError::Syntax)?.schema_version {
            Some(SCHEMA_VERSION) => {}
            Some(newer @ SCHEMA_VERSION..) => return Err(ExportError::Newer(newer)),
            _ => return Err(ExportError::Foreign),
        }
        let (snapshot, diagnosis) =
            rayon::join(|| serde_json::from_str::<Self>(&text), || serde_json::from_str::<Diagnosis>(&text));
        let (snapshot, diagnosis) = (snapshot.map_err(ExportError::Shape)?, diagnosis.map_err(ExportError::Shape)?);
        snapshot.validate().map_err(ExportError::Inconsistent)?;
        check(&snapshot, &diagnosis).map_err(ExportError::FalseProof)?;
        Ok((snapshot, diagnosis.long_ms))
    }
}
