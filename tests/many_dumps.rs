//! Folders, archives and lists of dumps: of one JVM over time, and of a fleet.

mod common;

use std::fs;
use std::path::Path;

use common::{dump, file_of, fixtures, inspect, run, run_on, text};
use serde_json::{Value, json};

fn export(fixture: &str) -> Value {
    run("export", dump(fixture), &[]).json()
}

/// The same program in the same state, in another process.
fn in_another_pod(export: &Value, pod: u64) -> String {
    let mut export = export.clone();
    for (thread, number) in export["threads"]
        .as_array_mut()
        .unwrap()
        .iter_mut()
        .zip(1..)
    {
        thread["native"] = format!("{:#x}", pod << 32 | number).into();
    }
    export.to_string()
}

fn write(folder: &Path, name: &str, bytes: impl AsRef<[u8]>) {
    fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
    fs::write(folder.join(name), bytes).unwrap();
}

/// Three pods read from one peer, and one is well.
fn fleet() -> tempfile::TempDir {
    let (folder, reading) = (tempfile::tempdir().unwrap(), export("read-without-timeout"));
    (1..=3).for_each(|pod| {
        write(
            folder.path(),
            &format!("pod-{pod}/saved.json"),
            in_another_pod(&reading, pod),
        )
    });
    write(
        folder.path(),
        "pod-4/heap.zst",
        fs::read(dump("idle-service")).unwrap(),
    );
    write(folder.path(), "pod-4/app.log", "INFO started");
    folder
}

fn tar_of(folder: &Path) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    archive.append_dir_all("dumps", folder).unwrap();
    archive.into_inner().unwrap()
}

#[test]
fn a_folder_or_its_archive_gives_the_report_of_its_files() {
    let (folder, threads) = (
        tempfile::tempdir().unwrap(),
        file_of("monitor-and-pool", "threads.txt"),
    );
    let expected = inspect("monitor-and-pool", &[text(&threads)])
        .says(1, &["DEADLOCK (proved)"])
        .stdout
        .clone();
    write(
        folder.path(),
        "z/heap",
        fs::read(dump("monitor-and-pool")).unwrap(),
    );
    write(folder.path(), "threads.txt", fs::read(&threads).unwrap());
    write(folder.path(), "._threads.txt", b"\0\x05\x16\x07");
    write(folder.path(), "notes.json", "{}");
    for name in ["export.json", "report.html"] {
        run(
            "inspect",
            folder.path(),
            &["-o", text(&folder.path().join(name))],
        )
        .says(1, &[]);
    }
    for again in [
        run("inspect", folder.path(), &[]),
        run_on("inspect", &tar_of(folder.path()), &[]),
    ] {
        assert_eq!((&again.stdout, &*again.stderr), (&expected, ""));
    }
    run(
        "inspect",
        folder.path(),
        &["-o", text(&folder.path().join("z/heap"))],
    )
    .says(2, &["is an input"]);
    run("inspect", tempfile::tempdir().unwrap().path(), &[])
        .says(2, &["a folder with no heap dump"]);
}

#[test]
fn a_fleet_is_grouped_by_cause_and_peer_in_every_format() {
    let (folder, peer) = (
        fleet(),
        export("read-without-timeout")["pools"][0]["endpoint"].clone(),
    );
    let most = format!("3 of 4 are reading from {}", peer.as_str().unwrap());
    for format in ["text", "markdown", "html", "json"] {
        run("inspect", folder.path(), &["--format", format])
            .says(1, &[&most, "1 of 4 is healthy", "pod-2", "pod-4"]);
    }
    let overview: Value =
        serde_json::from_str(&run("inspect", folder.path(), &["--format", "json"]).stdout).unwrap();
    assert_eq!(
        overview["groups"][0]["jvms"],
        json!(["pod-1", "pod-2", "pod-3"])
    );
    assert_eq!(
        (
            &overview["jvms"][0]["peer"],
            &overview["jvms"][3]["verdict"]
        ),
        (&peer, &json!("healthy"))
    );
    run_on("inspect", &tar_of(folder.path()), &[]).says(1, &[&most]);
    for flags in [["--format", "dot"], ["--pool", "P1"]] {
        run("inspect", folder.path(), &flags).says(2, &["several JVMs"]);
    }
}

#[test]
fn an_unreadable_file_is_named_and_hides_no_other() {
    let folder = fleet();
    write(folder.path(), "pod-5/heap.hprof", "");
    write(folder.path(), "pod-\x1b[6/threads", "<html>Log in</html>");
    let report = run("inspect", folder.path(), &[]);
    report.says(
        1,
        &[
            "3 of 4 are reading",
            "heap.hprof is empty",
            "is an HTML page",
        ],
    );
    assert!(!report.stdout.contains('\x1b') && !report.stderr.contains('\x1b'));

    let beside_a_healthy_one = inspect("idle-service", &[text(&folder.path().join("pod-5"))]);
    assert!(
        beside_a_healthy_one
            .says(2, &["is empty"])
            .stdout
            .contains("HEALTHY")
    );
}

#[test]
fn every_fixture_folder_is_found_to_be_of_one_jvm() {
    let names = [
        "forms-newest",
        "forms-oldest",
        "circles-newest",
        "read-holding-monitor",
        "virtual-deadlock-jdk21",
    ];
    let files = names.iter().flat_map(|name| {
        fixtures()
            .join(name)
            .read_dir()
            .unwrap()
            .map(|it| it.unwrap().path())
    });
    let folder = tempfile::tempdir().unwrap();
    for file in files {
        let name = format!(
            "{}-{}",
            text(Path::new(file.parent().unwrap().file_name().unwrap())),
            file.file_name().unwrap().display()
        );
        write(folder.path(), &name, fs::read(&file).unwrap());
    }
    let overview: Value =
        serde_json::from_str(&run("inspect", folder.path(), &["--format", "json"]).stdout).unwrap();
    let jvms = overview["jvms"].as_array().unwrap();
    assert_eq!(jvms.len(), names.len(), "{overview:#}");
    for jvm in jvms {
        let files = jvm["files"].as_array().unwrap();
        assert!(
            names.iter().any(|name| files
                .iter()
                .all(|file| file.as_str().unwrap().contains(name))),
            "{jvm:#}"
        );
    }
}

#[test]
fn a_series_shows_a_leak_that_grows_before_anyone_waits() {
    let mut full = export("leak-into-static-map");
    full["threads"]
        .as_array_mut()
        .unwrap()
        .iter_mut()
        .for_each(|thread| thread["wait"] = Value::Null);
    let series = |counts: [usize; 3]| {
        let folder = tempfile::tempdir().unwrap();
        for (lent, minute) in counts.into_iter().zip(1..) {
            let mut then = full.clone();
            then["dump"]["taken_at_ms"] = (minute * 60_000).into();
            (then["findings"], then["stuck"]) = (json!([]), json!([]));
            let pool = &mut then["pools"][0];
            (pool["capacity"], pool["borrowed"], pool["waiters"]) =
                (50.into(), lent.into(), json!([]));
            pool["loans"].as_array_mut().unwrap().truncate(lent);
            pool["loans"]
                .as_array_mut()
                .unwrap()
                .iter_mut()
                .for_each(|loan| loan["stamp"] = Value::Null);
            write(
                folder.path(),
                &format!("{}.json", 9 - minute),
                then.to_string(),
            );
        }
        run("inspect", folder.path(), &[])
    };
    series([1, 2, 3]).says(
        1,
        &[
            "LEAK",
            "over 3 heap dumps in 2m",
            "lent 1 > 2 > 3; with no working holder 1 > 2 > 3",
        ],
    );
    series([3, 3, 3]).says(0, &["HEALTHY"]);
    series([2, 1, 3]).says(0, &["HEALTHY", "lent 2 > 1 > 3"]);
}

#[test]
fn a_series_shows_for_how_long_an_executor_has_finished_nothing() {
    let (first, folder) = (export("stalls"), tempfile::tempdir().unwrap());
    let executors = first["executors"].as_array().unwrap().iter().enumerate();
    let full = executors.filter(|(_, it)| it["busy"] == it["limit"] && it["completed"].is_u64());
    let full: Vec<usize> = full.map(|(at, _)| at).collect();
    for (seconds, finished) in [(0, 0), (10, 7), (30, 7)] {
        let mut then = first.clone();
        then["dump"]["taken_at_ms"] = (seconds * 1000).into();
        then["executors"][full[0]]["completed"] = finished.into();
        write(folder.path(), &format!("{seconds}.json"), then.to_string());
    }
    let last = run("export", folder.path(), &[]).json();
    let unmoved_ms = |at: usize| last["executors"][full[at]]["unmoved_ms"].as_u64();
    assert_eq!([unmoved_ms(0), unmoved_ms(1)], [Some(20_000), Some(30_000)]);
}

#[test]
fn json_keeps_the_exit_status() {
    let report = inspect("nested-borrow", &["--format", "json"]);
    assert_eq!(
        report.says(1, &[]).stdout,
        run("export", dump("nested-borrow"), &[]).stdout
    );
}

#[test]
fn fail_on_counts_only_the_findings_that_it_names() {
    let status = |fixture, kinds| inspect(fixture, &["--fail-on", kinds]).status.unwrap();
    assert_eq!(
        [
            status("nested-borrow", "leak"),
            status("nested-borrow", "leak,deadlock")
        ],
        [0, 1]
    );
    assert_eq!(
        [
            status("leak-and-nested-borrow", "leak"),
            status("leak-and-nested-borrow", "deadlock")
        ],
        [1, 1]
    );
    // Without its thread dump, this deadlock is only suspected.
    assert_eq!(
        [
            status("monitor-and-pool", "deadlock"),
            status("monitor-and-pool", "inconclusive")
        ],
        [0, 1]
    );
    inspect("nested-borrow", &["--fail-on", "leek"]).says(2, &["leak"]);
    run("inspect", "no/such/file", &["--fail-on", "leak"]).says(2, &["cannot be read"]);
    run("inspect", fleet().path(), &["--fail-on", "leak"]).says(0, &["3 of 4"]);
}
