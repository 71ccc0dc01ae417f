//! A thread dump, or an earlier heap dump, beside the heap dump.

mod common;

use common::{Run, dump, file_of, inspect, run, saved, text};

const PROVED: &[&str] = &["DEADLOCK (proved)", "monitor L1, held by refresher, blocks"];

fn jstack() -> String {
    std::fs::read_to_string(file_of("monitor-and-pool", "threads.txt")).unwrap()
}

fn with_threads(bytes: impl AsRef<[u8]>) -> Run {
    inspect(
        "monitor-and-pool",
        &["--threads", text(saved(bytes.as_ref()).path())],
    )
}

#[test]
fn without_a_thread_dump_a_monitor_completes_no_proof() {
    inspect("monitor-and-pool", &[]).says(3, &["deadlock suspected", "a guess", "--threads"]);
    assert_eq!(
        run("export", dump("monitor-and-pool"), &[]).json()["locks"][0]["owner"],
        serde_json::Value::Null
    );
}

#[test]
fn a_thread_dump_as_people_save_it() {
    let (clean, crlf) = (jstack(), jstack().replace('\n', "\r\n"));
    let prefixed: String = clean
        .lines()
        .map(|line| format!("2025-03-01T10:00:00Z stdout F {line}\n"))
        .collect();
    let forms: [Vec<u8>; 7] = [
        format!("\u{feff}{crlf}")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect(),
        format!("\u{feff}{clean}").into(),
        format!(
            "INFO started\n\tat app.Main.main(Main.java:1)\n{clean}\nWARN slow\n\tat \
             app.Main.main(Main.java:2)\n"
        )
        .into(),
        clean.replace('\t', "    ").into(),
        prefixed.into(),
        crlf.into(),
        clean.replace(' ', "\u{a0}").into(),
    ];
    let expected = with_threads(&clean).says(1, PROVED).stdout.clone();
    forms
        .into_iter()
        .for_each(|form| assert_eq!(with_threads(form).stdout, expected));
}

#[test]
fn a_thread_whose_stack_has_changed_is_ignored() {
    let moved = jstack().replace("Sessions.java:58", "Sessions.java:57");
    assert_ne!(moved, jstack());
    with_threads(&moved).says(3, &["deadlock suspected", "had moved on"]);
    with_threads([moved.clone(), jstack(), moved].concat())
        .says(1, &[PROVED, &["thread dump 2 of 3"]].concat());
}

#[test]
fn a_thread_dump_of_another_process_is_refused() {
    with_threads(jstack().replace("tid=0x0000", "tid=0x0001")).says(2, &["another process"]);
    with_threads(std::fs::read(file_of("read-holding-monitor", "threads.txt")).unwrap())
        .says(2, &["another process"]);
    with_threads("nothing here").says(2, &["no thread dump in it"]);
}

#[test]
fn both_forms_of_dump_to_file_are_joined() {
    for fixture in ["virtual-deadlock", "virtual-deadlock-jdk21"] {
        let joined = ["threads-plain.txt", "threads.json"].map(|name| {
            let export = run(
                "export",
                dump(fixture),
                &["--threads", text(&file_of(fixture, name))],
            )
            .json();
            assert!(
                export["threads"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .all(|thread| !thread["stack"].is_null()),
                "{fixture} {name}"
            );
            export["notes"][0]["joined"].as_u64().unwrap()
        });
        assert!(
            joined[0] > 12 && joined[0] == joined[1],
            "{fixture}: {joined:?}"
        );
    }
}

#[test]
fn a_later_dump_shows_what_has_not_moved_and_proves_no_read() {
    let (first, later) = (
        dump("read-holding-monitor"),
        file_of("read-holding-monitor", "later"),
    );
    run("inspect", &first, &[]).says(1, &["I/O (likely)"]);
    run("inspect", &first, &[text(&later)]).says(
        1,
        &["I/O (likely)", "kept the same stack", "were already out"],
    );
    assert_eq!(
        run("inspect", &later, &[text(&first)]).stdout,
        run("inspect", &first, &[text(&later)]).stdout
    );
    assert_eq!(
        run("inspect", &first, &[text(&first)]).stdout,
        run("inspect", &first, &[]).stdout
    );
    run("export", dump("read-without-timeout"), &[text(&later)]).says(2, &["another process"]);
}

#[test]
fn a_pool_that_has_lost_members_is_named() {
    let mut first = run("export", dump("read-holding-monitor"), &[]).json();
    first["pools"][0]["idle"] = 3.into();
    let later = file_of("read-holding-monitor", "later");
    common::run_on("inspect", first.to_string().as_bytes(), &[text(&later)])
        .says(1, &["it has lost 3 connections"]);
}
