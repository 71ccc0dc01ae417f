//! The overview for scripts. `docs/many-dumps.md` describes the fields.

use serde_json::{Value, json};

use super::{Group, Jvm, Overview};
use crate::export::json_text;

/// Raised when a field is removed or changes its meaning.
const OVERVIEW_VERSION: u32 = 1;

pub fn write(overview: &Overview) -> String {
    let groups = overview.groups();
    let mut jvms: Vec<&(String, &Jvm)> = groups.iter().flat_map(|group| &group.jvms).collect();
    jvms.sort_by_key(|(name, _)| name);
    let unreadable = overview
        .unreadable
        .iter()
        .map(|(file, cause)| json!({ "file": file.to_string_lossy(), "error": cause }));
    let all = json!({
        "overview_version": OVERVIEW_VERSION,
        "tool_version": env!("CARGO_PKG_VERSION"),
        "groups": groups.iter().map(|it| group(overview, it)).collect::<Value>(),
        "jvms": jvms.into_iter().map(|(name, it)| jvm(name, it)).collect::<Value>(),
        "unreadable": unreadable.collect::<Value>(),
    });
    json_text(&all)
}

fn group(overview: &Overview, group: &Group<'_>) -> Value {
    json!({
        "verdict": group.verdict.name(),
        "summary": overview.sentence(group),
        "peer": group.cause.peer.as_deref(),
        "jvms": group.jvms.iter().map(|(name, _)| name.as_str()).collect::<Value>(),
    })
}

fn jvm(name: &str, jvm: &Jvm) -> Value {
    json!({
        "name": name,
        "files": jvm.files.iter().map(|file| file.to_string_lossy()).collect::<Value>(),
        "pid": jvm.pid,
        "taken_at_ms": (jvm.taken_at_ms > 0).then_some(jvm.taken_at_ms),
        "verdict": jvm.verdict.name(),
        "findings": jvm.findings.iter().map(|kind| kind.name()).collect::<Value>(),
        "headline": jvm.headline,
        "peer": jvm.cause.peer.as_deref(),
        "place": jvm.particulars.place,
        "held_up": jvm.particulars.held_up,
    })
}
