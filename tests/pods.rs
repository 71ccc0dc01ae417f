//! Thread dumps with no addresses, which look the same for each pod of a service.

mod common;

use std::fs;

use common::{Run, dump, file_of, inspect, run, run_on, text};
use serde_json::Value;

const FIXTURE: &str = "forms-newest";

fn read(file: &str) -> String {
    fs::read_to_string(file_of(FIXTURE, file)).unwrap()
}

fn actuator() -> Value {
    serde_json::from_str(&read("threads-actuator.json")).unwrap()
}

fn threads_of(dump: &mut Value) -> &mut Vec<Value> {
    dump["threads"].as_array_mut().unwrap()
}

fn with_more_waits(mut dump: Value, thread: usize) -> Value {
    threads_of(&mut dump)[thread]["waitedCount"] = 1_000_000.into();
    dump
}

/// Without the four threads that are deadlocked.
fn healthy() -> Value {
    let mut dump = actuator();
    threads_of(&mut dump).retain(|thread| thread["lockOwnerId"] == -1);
    dump
}

/// The same text with other identity hashes, as another run would give it.
fn of_another_run(text: &str) -> String {
    let renumbered = [
        ("\"identityHashCode\":", "\"identityHashCode\":1"),
        ("on <", "on <1"),
        ("wait for <", "wait for <1"),
        ("Lock@", "Lock@1"),
        ("Object@", "Object@1"),
    ];
    renumbered
        .iter()
        .fold(text.to_owned(), |text, (from, to)| text.replace(from, to))
}

fn folder_with<T: AsRef<[u8]>>(files: &[(&str, T)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    folder
}

fn inspect_folder<T: AsRef<[u8]>>(files: &[(&str, T)]) -> Run {
    run("inspect", folder_with(files).path(), &["--format", "json"])
}

/// The names of each JVM's files.
fn jvms<T: AsRef<[u8]>>(files: &[(&str, T)]) -> Vec<String> {
    let answer: Value = serde_json::from_str(&inspect_folder(files).stdout).unwrap();
    let Some(jvms) = answer["jvms"].as_array() else {
        return vec!["all".into()];
    };
    let names = |jvm: &Value| {
        let paths = jvm["files"].as_array().unwrap().iter();
        let names = paths.map(|path| path.as_str().unwrap().rsplit('/').next().unwrap());
        names.collect::<Vec<_>>().join(" ")
    };
    let mut jvms: Vec<String> = jvms.iter().map(names).collect();
    jvms.sort();
    jvms
}

#[test]
fn identity_hashes_tell_pods_apart_in_every_form_that_has_them() {
    for form in [
        "threads-actuator.json",
        "threads-actuator.txt",
        "threads-info.txt",
        "threads-plain.txt",
        "threads.json",
    ] {
        let (one, other) = (read(form), of_another_run(&read(form)));
        assert_eq!(jvms(&[("1", &one), ("2", &one)]), ["all"], "{form}");
        assert_eq!(jvms(&[("1", &one), ("2", &other)]), ["1", "2"], "{form}");
    }
}

#[test]
fn counts_and_folders_tell_them_apart_too() {
    let [first, later, other] = [
        actuator(),
        with_more_waits(actuator(), 0),
        with_more_waits(actuator(), 1),
    ]
    .map(|dump| dump.to_string());
    assert_eq!(jvms(&[("1", &first), ("2", &later)]), ["all"]);
    assert_eq!(jvms(&[("1", &other), ("2", &later)]), ["1", "2"]);
    assert_eq!(jvms(&[("a/1", &first), ("b/2", &later)]), ["1", "2"]);
}

#[test]
fn in_a_fleet_the_names_decide_between_pods_that_agree_in_everything() {
    let (twin, other) = (
        read("threads-actuator.txt"),
        of_another_run(&read("threads-actuator.txt")),
    );
    let fleet = [
        ("a-1", &other),
        ("b-1", &twin),
        ("b-2", &twin),
        ("c-1", &twin),
    ];
    assert_eq!(jvms(&fleet), ["a-1", "b-1 b-2", "c-1"]);
}

#[test]
fn a_heap_dump_takes_no_thread_dump_that_may_as_well_be_another_pods() {
    let heap = fs::read(dump(FIXTURE)).unwrap();
    let own = read("threads-actuator.txt");
    let (other, own) = (of_another_run(&own).into_bytes(), own.into_bytes());
    assert_eq!(
        jvms(&[("a.txt", &other), ("b.txt", &own), ("b.zst", &heap)]),
        ["a.txt", "b.txt b.zst"]
    );
    assert_eq!(
        jvms(&[("a.txt", &other), ("b.txt", &own), ("heap", &heap)]),
        ["a.txt", "b.txt", "heap"]
    );
}

#[test]
fn with_no_hashes_only_a_process_id_of_a_host_makes_a_series() {
    // JDK 21 writes this form with no locks.
    let with_pid = |pid: &str| {
        let text = read("threads-plain.txt");
        let lines = text.lines().skip(1).filter(|line| !line.contains(" - "));
        [pid]
            .into_iter()
            .chain(lines)
            .collect::<Vec<_>>()
            .join("\n")
    };
    let (in_a_pod, on_a_host) = (with_pid("1"), with_pid("4711"));
    assert_eq!(jvms(&[("1", &in_a_pod), ("2", &in_a_pod)]), ["1", "2"]);
    assert_eq!(jvms(&[("1", &on_a_host), ("2", &on_a_host)]), ["all"]);
    assert_eq!(
        jvms(&[("1", &on_a_host), ("2", &with_pid("4712"))]),
        ["1", "2"]
    );
}

#[test]
fn a_file_that_may_be_another_pods_clears_no_hang() {
    let (hung, well) = (
        actuator().to_string(),
        with_more_waits(healthy(), 0).to_string(),
    );
    inspect_folder(&[("1", &hung), ("2", &well)]).says(1, &["deadlock", "only-the-worst-file"]);
    inspect_folder(&[("1", &well), ("2", &well)]).says(0, &["taken-for-one-jvm"]);
    run_on("inspect", (hung + &well).as_bytes(), &[]).says(0, &["HEALTHY"]);
}

#[test]
fn dumps_with_no_date_are_put_in_order_by_their_counts() {
    let (earlier, later) = (
        healthy().to_string(),
        with_more_waits(actuator(), 0).to_string(),
    );
    run_on("inspect", (later + &earlier).as_bytes(), &[]).says(1, &["DEADLOCK"]);
}

#[test]
fn an_overview_says_so_if_it_may_have_counted_a_jvm_twice() {
    let doubts = |files: &[(&str, &String)]| {
        let folder = folder_with(files);
        run("inspect", folder.path(), &[])
            .stdout
            .contains("there may be fewer JVMs")
    };
    let one = read("threads-actuator.txt");
    let other = of_another_run(&one);
    assert!(doubts(&[("a", &other), ("b", &one), ("c", &one)]));
    assert!(!doubts(&[("a", &other), ("b", &one)]));
}

#[test]
fn an_actuator_dump_does_not_clear_a_jstack() {
    let files = [("1", read("threads.txt")), ("2", healthy().to_string())];
    inspect_folder(&files).says(1, &["deadlock", "only-the-worst-file"]);
}

#[test]
fn a_healthy_heap_dump_clears_only_a_thread_dump_that_is_surely_its_own() {
    let export = run("export", dump("idle-service"), &[]).json();
    let header =
        |thread: &Value| format!("{} Id={} RUNNABLE\n\n", thread["name"], thread["number"]);
    let mut threads: String = export["threads"]
        .as_array()
        .unwrap()
        .iter()
        .map(header)
        .collect();
    threads += "\"import\" Id=9001 RUNNABLE
        at java.net.SocketInputStream.socketRead0(Native Method)
        at org.postgresql.core.PGStream.receiveChar(PGStream.java:1)
        at shop.Import.main(Import.java:3)";
    let heap = fs::read(dump("idle-service")).unwrap();
    let folder = folder_with(&[("heap", &heap[..]), ("threads", threads.as_bytes())]);
    run("inspect", folder.path(), &[]).says(3, &["Import.main", "worst of the files"]);
    let threads = folder.path().join("threads");
    inspect("idle-service", &["--threads", text(&threads)]).says(0, &["HEALTHY"]);
}
