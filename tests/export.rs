//! The export is a promise: it has a schema, it does not depend on the machine, and it stands in
//! for its dump.

mod common;

use std::path::Path;

use common::{command, dump, finish, inspect, run, run_on};
use serde_json::{Value, json};

fn in_repository(path: &str) -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

#[test]
fn the_committed_schema_is_that_of_the_types() {
    let committed = std::fs::read_to_string(in_repository("docs/export.schema.json")).unwrap();
    assert!(
        finish(command().arg("schema")).stdout == committed,
        "run `cargo run -- schema > docs/export.schema.json`"
    );
}

#[test]
fn any_number_of_jobs_gives_the_same_bytes() {
    for fixture in ["pipeline-with-garbage", "jdbc-newest", "cluster-pipeline"] {
        let exports =
            ["1", "2", "7"].map(|jobs| run("export", dump(fixture), &["--jobs", jobs]).stdout);
        assert!(
            !exports[0].is_empty() && exports.iter().all(|export| *export == exports[0]),
            "{fixture}"
        );
    }
}

#[test]
fn an_export_gives_the_same_report_in_every_format() {
    for fixture in [
        "pipeline-deadlock",
        "scan-leak-with-garbage",
        "idle-service",
        "jdbc-look-alikes",
    ] {
        let export = run("export", dump(fixture), &[]).stdout;
        for flags in [
            ["--format", "text"],
            ["--format", "markdown"],
            ["--format", "html"],
            ["--format", "dot"],
            ["--pool", "P1"],
        ] {
            let (direct, saved) = (
                inspect(fixture, &flags),
                run_on("inspect", export.as_bytes(), &flags),
            );
            assert!(
                !direct.stdout.is_empty()
                    && (direct.status, direct.stdout) == (saved.status, saved.stdout),
                "{fixture} {flags:?}"
            );
        }
        let through_powershell: Vec<u8> = format!("\u{feff}{}", export.replace('\n', "\r\n"))
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect();
        assert!(run_on("export", &through_powershell, &[]).stdout == export);
    }
}

#[test]
fn a_name_in_an_export_does_not_make_it_another_kind_of_file() {
    let export = run("export", dump("nested-borrow"), &[])
        .stdout
        .replace("latecomer", "Full thread dump, JAVA PROFILE 1.0.2");
    run_on("inspect", export.as_bytes(), &[]).says(1, &["DEADLOCK (proved)"]);
}

/// Whether `new` has everything that `old` has.
fn keeps(new: &Value, old: &Value) -> bool {
    match (new, old) {
        (Value::Object(new), Value::Object(old)) => old.iter().all(|(key, value)| {
            key == "tool_version" || new.get(key).is_some_and(|new| keeps(new, value))
        }),
        (Value::Array(new), Value::Array(old)) => {
            new.len() == old.len() && new.iter().zip(old).all(|(new, old)| keeps(new, old))
        }
        _ => new == old,
    }
}

#[test]
fn an_export_of_schema_version_1_opens_whole() {
    let path = in_repository("testdata/exports/version-1.json");
    run("inspect", &path, &[]).says(1, &["DEADLOCK (proved)", "read-write lock"]);
    let saved: Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
    assert!(keeps(&run("export", &path, &[]).json(), &saved));
}

#[test]
fn an_export_is_checked_when_it_is_loaded() {
    let export = run("export", dump("nested-borrow"), &[]).json();
    let changed = |pointer: &str, value: Value| {
        let mut export = export.clone();
        *export.pointer_mut(pointer).unwrap() = value;
        run_on("inspect", export.to_string().as_bytes(), &[])
    };
    changed("/schema_version", json!(2)).says(2, &["schema version 2", "Upgrade"]);
    changed("/pools/0/idle", json!(1)).says(2, &["proof does not hold"]);
    changed("/pools/0/waiters/0", json!("0x1")).says(2, &["thread 0x1 that it does not list"]);
    changed("/pools/0/label", json!("P9")).says(2, &["out of place"]);
    changed("/threads/0/stack", json!(9999)).says(2, &["stack that is not listed"]);
    changed("/verdict", json!("healthy")).says(1, &["DEADLOCK (proved)"]);
    run_on("inspect", &export.to_string().as_bytes()[..900], &[])
        .says(2, &["cut or damaged export"]);
}
