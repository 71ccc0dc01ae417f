//! The command as a Unix citizen.

mod common;

use std::process::{Command, Stdio};

use common::{bytes_of, command, dump, finish, inspect, run, saved, text};

#[test]
fn an_output_file_is_written_whole_or_not_at_all() {
    let folder = tempfile::tempdir().unwrap();
    let page = folder.path().join("report.html");
    assert_eq!(
        inspect("nested-borrow", &["-o", text(&page)])
            .says(1, &[])
            .stdout,
        ""
    );
    let written = std::fs::read_to_string(&page).unwrap();
    assert!(written.starts_with("<!DOCTYPE html>") && written.ends_with("</html>\n"));

    inspect("nested-borrow", &["-o", text(&page), "--pool", "P9"]).says(2, &["no pool"]);
    inspect(
        "nested-borrow",
        &["-o", text(&folder.path().join("no/such.txt"))],
    )
    .says(2, &["cannot be written"]);
    assert_eq!(std::fs::read_to_string(&page).unwrap(), written);
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[test]
fn an_input_is_never_overwritten() {
    let (bytes, folder) = (bytes_of("nested-borrow"), tempfile::tempdir().unwrap());
    let (input, link) = (saved(&bytes), folder.path().join("link"));
    std::fs::hard_link(&input, &link).unwrap();
    for output in [input.path(), &link] {
        run("export", input.path(), &["-o", text(output)]).says(2, &["is an input"]);
    }
    assert!(std::fs::read(&input).unwrap() == bytes);
}

#[test]
fn a_closed_pipe_is_quiet() {
    let mut export = Command::new(env!("CARGO_BIN_EXE_poolproof"));
    export
        .arg("export")
        .arg(dump("pipeline-deadlock"))
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = export.spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
fn the_age_that_counts_as_long_can_be_changed() {
    inspect("read-without-timeout", &[]).says(1, &["BLOCKED ON I/O"]);
    assert!(
        !inspect("read-without-timeout", &["--long", "3600"])
            .stdout
            .contains("BLOCKED ON I/O")
    );
}

#[test]
fn help_completions_and_the_man_page_come_from_the_binary() {
    finish(command().arg("--help")).says(
        0,
        &[
            "Examples:",
            "Thread.print",
            "pauses the JVM",
            "-all",
            "3 inconclusive",
        ],
    );
    finish(command().args(["completions", "bash"])).says(0, &["--threads", "inspect"]);
    finish(command().arg("man")).says(0, &[".TH poolproof 1", "POOLPROOF INSPECT", r"\-\-threads"]);
    finish(command().args(["inspect", "heap", "--pool", "P1", "--thread", "main"]))
        .says(2, &["cannot be used with"]);
}

#[test]
fn bench_checks_its_answer_and_cleans_up() {
    let folder = tempfile::tempdir().unwrap();
    let bench = |flags: &[&str]| {
        finish(
            command()
                .args(["bench", "--size", "4MiB", "--temp-dir", text(folder.path())])
                .args(flags),
        )
    };
    bench(&["--shape", "jdk8", "--ids", "shuffled"]).says(
        0,
        &[
            "index",
            "referrers",
            "iB/s",
            "correct: a deadlock of 400 threads",
        ],
    );
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);

    let kept = folder.path().join("kept.hprof");
    bench(&["--keep", text(&kept), "--classes", "0"]).says(0, &["correct"]);
    bench(&["--keep", text(&kept)]).says(2, &["cannot create"]);
    let dump = &run("export", &kept, &[]).json()["dump"];
    assert!(
        (55..=61).contains(&(dump["bytes"].as_u64().unwrap() / dump["objects"].as_u64().unwrap()))
    );
}

/// `scripts/capture.py` has the cases that need a JVM.
#[cfg(target_os = "linux")]
#[test]
fn capture_signals_no_process_that_is_not_a_jvm() {
    let folder = tempfile::tempdir().unwrap();
    let mut cat = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
    let capture = |pid: u32| {
        finish(
            command()
                .current_dir(&folder)
                .args(["capture", &pid.to_string(), "--heap"]),
        )
    };
    capture(cat.id()).says(2, &["`cat`, and not a JVM"]);
    assert!(cat.wait().unwrap().success());
    capture(cat.id()).says(2, &["there is no process"]);
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}
