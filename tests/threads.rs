//! Thread dumps with no heap dump: every form, as people save it, and in a series.

mod common;

use std::io::Write;
use std::path::PathBuf;

use common::judge::SECRET;
use common::{Run, dump, file_of, fixtures, run, run_on, saved, text};
use serde_json::{Value, json};

fn forms(fixture: &str) -> Vec<PathBuf> {
    let files = fixtures()
        .join(fixture)
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path());
    files
        .filter(|file| {
            file.file_name()
                .unwrap()
                .to_string_lossy()
                .starts_with("threads")
        })
        .collect()
}

fn read(fixture: &str, file: &str) -> String {
    std::fs::read_to_string(file_of(fixture, file)).unwrap()
}

fn inspect(text: impl AsRef<[u8]>) -> Run {
    run_on("inspect", text.as_ref(), &[])
}

fn grades_of_deadlocks(export: &Value) -> Vec<&str> {
    let deadlocks = export["findings"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|finding| finding["kind"] == "deadlock");
    deadlocks
        .map(|finding| finding["grade"].as_str().unwrap())
        .collect()
}

#[test]
fn every_form_shows_the_deadlocks_whose_owners_it_has() {
    let files = [forms("forms-oldest"), forms("forms-newest")].concat();
    assert_eq!(files.len(), 14);
    for file in files {
        let expected: &[&str] = match file.file_name().unwrap().to_str().unwrap() {
            "threads-plain.txt" | "threads.json" => &["likely"],
            "threads-jhsdb.txt" | "threads-forced.txt" => &["proved"],
            _ => &["proved", "proved"],
        };
        let export = run("export", &file, &[]);
        assert_eq!(grades_of_deadlocks(&export.json()), expected, "{file:?}");
        for format in ["text", "markdown", "html", "dot"] {
            let report = run("inspect", &file, &["--format", format]);
            assert!(
                report.status == Some(1)
                    && !(report.stdout.clone() + &export.stdout).contains(SECRET),
                "{file:?}"
            );
            assert_eq!(
                run_on("inspect", export.stdout.as_bytes(), &["--format", format]).stdout,
                report.stdout
            );
        }
    }
}

#[test]
fn every_form_joins_its_heap_dump() {
    for fixture in ["forms-oldest", "forms-newest"] {
        for file in forms(fixture) {
            let export = run("export", dump(fixture), &["--threads", text(&file)]).json();
            // `jstack -F` gives its threads no names, so its owners cannot be matched.
            let proved = if file.ends_with("threads-forced.txt") {
                1
            } else {
                2
            };
            assert_eq!(
                grades_of_deadlocks(&export)
                    .iter()
                    .filter(|&&grade| grade == "proved")
                    .count(),
                proved,
                "{file:?}"
            );
            assert_eq!(run("export", &file, &[text(&dump(fixture))]).json(), export);
        }
    }
}

#[test]
fn a_deadlock_is_proved_without_the_jvms_own_section() {
    let whole = read("forms-oldest", "threads.txt");
    let threads = &whole[..whole.find("Found one Java-level").unwrap()];
    assert_eq!(
        grades_of_deadlocks(&run_on("export", threads.as_bytes(), &[]).json()),
        ["proved", "proved"]
    );
}

#[test]
fn a_thread_dump_as_people_save_it() {
    let clean = read("forms-newest", "threads.txt");
    let each_line = |line: &dyn Fn(&str) -> String| {
        clean
            .lines()
            .map(|it| line(it) + "\n")
            .collect::<String>()
            .into_bytes()
    };
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(clean.as_bytes()).unwrap();
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    zip.start_file("threads.txt", zip::write::SimpleFileOptions::default())
        .unwrap();
    zip.write_all(clean.as_bytes()).unwrap();
    let log = "INFO \"GET /\" 200\njava.io.IOException: no\n\tat app.Main.main(Main.java:1)\n"
        .repeat(2000);
    let forms: [Vec<u8>; 14] = [
        clean.replace('\t', "#011").into(),
        clean
            .replace(
                "   java.lang.Thread.State",
                "java.io.IOException: no\n\tat app.Main.main(Main.java:1)\n   java.lang.Thread.State",
            )
            .into(),
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        clean.replace('\n', "\r\n").into(),
        clean.replace('\n', "\r").into(),
        clean.replace('\n', "\n\n").into(),
        clean.replace('\t', "    ").replace(' ', "\u{a0}").into(),
        format!("{log}{clean}{log}").into(),
        each_line(&|line| format!("2025-03-01T10:00:00.123456789Z stdout F {line}")),
        each_line(&|line| json!({"log": format!("{line}\n"), "stream": "stdout"}).to_string()),
        json!({"@timestamp": "2025-03-01", "message": clean}).to_string().into(),
        gzip.finish().unwrap(),
        zstd::encode_all(clean.as_bytes(), 1).unwrap(),
        zip.finish().unwrap().into_inner(),
    ];
    let expected = inspect(&clean)
        .says(1, &["DEADLOCK (proved)", "Transfers.transfer"])
        .stdout
        .clone();
    for (number, form) in forms.iter().enumerate() {
        assert_eq!(inspect(form).stdout, expected, "form {number}");
    }
    assert_eq!(
        common::finish(common::command().args(["inspect", "-"]).write_stdin(clean)).stdout,
        expected
    );
}

#[test]
fn a_series_in_one_file_or_in_several_shows_who_has_stood_still() {
    let series = read("stalls", "series.txt");
    let (first, second) = series.split_at(series.rfind("Full thread dump").unwrap());
    let (first_file, second_file) = (saved(first.as_bytes()), saved(second.as_bytes()));
    let all = |first: &tempfile::NamedTempFile, second: &tempfile::NamedTempFile| {
        run("inspect", first.path(), &[text(second.path()), "--all"])
    };
    let stalled = "WORKERS STALLED (likely): 4 reply threads";
    run_on("inspect", series.as_bytes(), &["--all"]).says(1, &[stalled, "have not run for 3s"]);
    assert_eq!(
        all(&first_file, &second_file).says(1, &[stalled]).stdout,
        all(&second_file, &first_file).stdout
    );
    all(&second_file, &second_file).says(1, &["(workers stalled suspected): 4 reply threads"]);
    run(
        "inspect",
        first_file.path(),
        &[text(&file_of("circles-newest", "series.txt"))],
    )
    .says(1, &["2 JVMs in 2 files"]);
}

#[test]
fn a_series_counts_even_if_its_first_dump_is_nearest_to_the_heap_dump() {
    let series = read("stalls", "series.txt");
    let (first, second) = series.split_at(series.rfind("Full thread dump").unwrap());
    let moved_on = second.replace("Service.keepSending", "Service.stopSending");
    let series = saved((first.to_owned() + &moved_on).as_bytes());
    run("inspect", dump("stalls"), &[text(series.path()), "--all"])
        .says(1, &["thread dump 1 of 2", "have not run for 3s"]);
}

#[test]
fn of_a_log_that_spans_a_restart_the_last_run_counts() {
    let (before, after) = (
        read("stalls", "series.txt"),
        read("forms-newest", "threads.txt"),
    );
    assert_eq!(inspect(before + &after).stdout, inspect(&after).stdout);
}

#[test]
fn what_a_thread_dump_does_not_show_is_not_healthy() {
    let whole = read("forms-newest", "threads.txt");
    inspect(&whole[..whole.find("\"transfer-1\"").unwrap()]).says(3, &["cut short"]);
    inspect(read("virtual-deadlock-jdk21", "threads.json"))
        .says(3, &["workers stalled suspected", "heap dump"]);
    let plain = read("forms-newest", "threads-plain.txt");
    let only_locks: Vec<&str> = plain
        .split("\n\n")
        .filter(|thread| !thread.contains("\"transfer-"))
        .collect();
    inspect(only_locks.join("\n\n")).says(3, &["who owns the locks"]);
    let eight_frames = read("forms-oldest", "threads-info.txt");
    let one_waiter: Vec<&str> = eight_frames
        .split("\n\n")
        .filter(|thread| {
            !thread.contains("transfer-") && !thread.trim_start().starts_with("\"posting-2")
        })
        .collect();
    inspect(one_waiter.join("\n\n")).says(3, &["the stacks of 1 thread are cut short"]);
    let idle: Vec<&str> = whole
        .split("\n\n")
        .filter(|thread| !thread.contains("transfer-") && !thread.contains("posting-"))
        .collect();
    let cut_at_80: String = idle
        .join("\n\n")
        .lines()
        .map(|line| format!("{line:.80}\n"))
        .collect();
    inspect(cut_at_80).says(3, &["broken lines"]);
    inspect(idle.join("\n\n")).says(0, &["HEALTHY", "heap dump"]);
    inspect(
        idle.join("\n\n")
            .replace("Common-Cleaner", "VirtualThread-unparker"),
    )
    .says(3, &["virtual threads"]);
}

#[test]
fn a_file_with_no_usable_dump_is_refused_with_the_reason() {
    inspect("INFO started\n").says(2, &["no thread dump in it"]);
    inspect("\"main\" #1 prio=5 tid=0x7f000001 nid=0x1 runnable\n").says(2, &["no stacks"]);
    inspect(
        read("forms-newest", "threads.txt")
            .lines()
            .rev()
            .collect::<Vec<_>>()
            .join("\n"),
    )
    .says(2, &["reverse order"]);
    inspect(&read("forms-newest", "threads.json")[..2000]).says(2, &["JSON that is cut short"]);
    run(
        "inspect",
        dump("no-pool"),
        &["--threads", text(&dump("no-pool"))],
    )
    .says(2, &["without --threads"]);
}
