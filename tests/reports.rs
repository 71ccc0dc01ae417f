//! What a person reads.

mod common;

use common::judge::SECRET;
use common::records::{Dump, overwrite};
use common::{bytes_of, command, dump, finish, inspect, run, run_on};
use poolproof::{Format, Subject};
use rayon::prelude::*;
use unicode_width::UnicodeWidthStr;

const FORMATS: [&str; 4] = ["text", "markdown", "html", "dot"];

/// The version would change every snapshot with every release.
fn pinned(fixture: &str, flags: &[&str]) -> String {
    inspect(fixture, flags)
        .stdout
        .replace(env!("CARGO_PKG_VERSION"), "VERSION")
}

#[test]
fn first_screens() {
    for fixture in [
        "pipeline-deadlock",
        "scan-leak-with-garbage",
        "leak-and-nested-borrow",
        "spring-requires-new",
        "read-holding-monitor",
        "long-loans",
    ] {
        insta::assert_snapshot!(fixture, pinned(fixture, &[]));
    }
}

#[test]
fn other_formats_and_subjects() {
    insta::assert_snapshot!(
        "markdown",
        pinned("lock-and-pool", &["--format", "markdown"])
    );
    insta::assert_snapshot!("dot", pinned("lock-and-pool", &["--format", "dot"]));
    insta::assert_snapshot!("pool", pinned("nested-borrow", &["--pool", "P1"]));
    insta::assert_snapshot!("thread", pinned("slot-refresh", &["--thread", "scanner-1"]));
}

#[test]
fn each_cause_has_its_evidence_and_its_fix() {
    let cases: [(&str, &[&str]); 13] = [
        ("leak-into-static-map", &["Kept by static"]),
        (
            "leak-into-thread-local",
            &["Kept by thread-local Jedis", "now idle"],
        ),
        ("tracked-leak", &["borrowed at", "InvoiceExport"]),
        ("close-race", &["race in Jedis.close", "Upgrade Jedis"]),
        (
            "read-over-tls",
            &[
                "reading from 127.0.0.1:",
                "with no time-out",
                "Set Jedis's soTimeout (in milliseconds)",
            ],
        ),
        (
            "sleeping-holders",
            &["sleep while holding", "busy (exhausted)"],
        ),
        (
            "validation-misconf",
            &["empty, not exhausted", "MISCONF", "Restart does not help"],
        ),
        (
            "stuck-creator",
            &["opening a connection hangs", "creator-1 is reading"],
        ),
        (
            "hikari-adder-failing",
            &["keeps failing", "ConnectException, code 08001"],
        ),
        (
            "stranded-waiters",
            &["nothing will wake the waiters", "maxWaitMillis (now -1)"],
        ),
        (
            "executor-self-wait",
            &[
                "every worker of E1 is busy",
                "4/4 busy (exhausted), 4 queued",
            ],
        ),
        (
            "pinned-carriers",
            &["every carrier has a pinned virtual thread"],
        ),
        (
            "ownerless-waits",
            &[
                "HOLDERS STALLED (likely)",
                "have not come back",
                "waiting for a latch",
            ],
        ),
    ];
    for (fixture, phrases) in cases {
        inspect(fixture, &[]).says(1, phrases);
    }
    inspect("jdbc-look-alikes", &["--all"]).says(1, &["wants a second connection", "cannot prove"]);
    let shared_limit = inspect("http-newest", &["--all"]);
    assert!(
        !shared_limit
            .says(1, &["They fill maxTotal (now 3)"])
            .stdout
            .contains("INCONCLUSIVE")
    );
    inspect("ways-out", &[]).says(1, &["a scheduled task", "Set maxWait (now -1)"]);
    inspect("scan-leak", &["--long", "3600"]).says(1, &["LEAK (likely)"]);
    inspect("leak-into-static-map", &["--long", "3600"]).says(3, &["too young to call leaked"]);
    inspect("async-pools", &[]).says(
        1,
        &[
            "4 asynchronous requests have no answer from",
            "requests wait",
        ],
    );
    inspect("owned-though-listed", &[]).says(
        1,
        &[
            "DEADLOCK (likely)",
            "other code can reach these connections too",
        ],
    );
    inspect("discarded-pool", &[])
        .says(0, &["1 pool that nothing refers to any more was left out"]);
}

#[test]
fn any_part_of_a_pool_leads_to_it() {
    let export = run("export", dump("pipeline-deadlock"), &[]).json();
    let pool = export["pools"]
        .as_array()
        .unwrap()
        .iter()
        .find(|pool| pool["borrowed"] == 20)
        .unwrap();
    let (label, endpoint) = (
        pool["label"].as_str().unwrap(),
        pool["endpoint"].as_str().unwrap(),
    );
    let ask = |flags: &[&str]| run_on("inspect", export.to_string().as_bytes(), flags);
    for class in [
        "ConditionObject",
        "LinkedBlockingDeque",
        "GenericObjectPool",
        "JedisPool",
    ] {
        let part = pool["parts"]
            .as_array()
            .unwrap()
            .iter()
            .find(|part| part["class"].as_str().unwrap().ends_with(class))
            .unwrap();
        ask(&["--object", part["address"].as_str().unwrap()])
            .says(1, &[&format!("a {class} of pool {label} ({endpoint}")]);
    }
    ask(&[
        "--object",
        pool["loans"][0]["member"]["address"].as_str().unwrap(),
    ])
    .says(1, &[&format!("connection lent by {label}")]);
    for name in [label, endpoint, pool["address"].as_str().unwrap()] {
        ask(&["--pool", name]).says(1, &["20/20 in use", "60 rpc-handler threads"]);
    }
    assert_eq!(
        ask(&["--pool", label, "--all"])
            .stdout
            .matches("no limit")
            .count(),
        80
    );
    ask(&["--thread", pool["waiters"][0].as_str().unwrap()])
        .says(1, &["never run again", "closes a circle"]);
    ask(&["--pool", "P99"]).says(2, &["no pool has", label]);
    ask(&["--thread", "nobody"]).says(2, &["no thread has"]);
    ask(&["--object", "0x10"]).says(2, &["not part of a pool"]);
}

#[test]
fn no_output_of_any_fixture_has_the_password() {
    let fixtures: Vec<_> = common::fixtures()
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    let with_password = fixtures
        .par_iter()
        .filter(|fixture| memchr::memmem::find(&bytes_of(fixture), SECRET.as_bytes()).is_some());
    let checked = with_password.map(|fixture| {
        let report = poolproof::analyse(dump(fixture)).unwrap();
        let pools = (1..40).map(|number| Subject::Pool(format!("P{number}")));
        for subject in pools.chain([Subject::Summary, Subject::Thread(String::new())]) {
            let formats = [
                Format::Text {
                    width: 200,
                    colour: false,
                },
                Format::Markdown,
                Format::Html,
                Format::Dot,
            ];
            let outputs = formats
                .into_iter()
                .filter_map(|format| report.render(&subject, format, true).ok());
            assert!(
                outputs
                    .chain(
                        [report.to_json()]
                            .into_iter()
                            .filter(|_| subject == Subject::Summary)
                    )
                    .all(|output| !output.contains(SECRET)),
                "{fixture}"
            );
        }
    });
    assert!(
        checked.count() >= 30,
        "the fixtures should have the password in them"
    );
}

fn utf16(units: impl IntoIterator<Item = u16>) -> Vec<u8> {
    units.into_iter().flat_map(u16::to_be_bytes).collect()
}

#[test]
fn names_from_a_dump_stay_text() {
    let mut dump = Dump::of("pipeline-deadlock");
    let hostile = "线\x1b[2J\u{9b}\u{202e}\n\"|"
        .encode_utf16()
        .chain([0xD800]);
    overwrite(
        &mut dump.heap,
        &utf16("rpc-handler".encode_utf16()),
        &utf16(hostile),
    );
    dump.rename_symbol(
        "connectionsByPool",
        b"<script>alert(1)</script>[x](http://a.b)\x07\xed\xa0\x80\\",
    );
    dump.rename_symbol(
        "acme/cache/ShardedPipeline",
        "acme/cache/P\x1b\u{202e}\"|".as_bytes(),
    );
    let bytes = dump.bytes();

    let outputs = FORMATS.map(|format| {
        run_on("inspect", &bytes, &["--format", format])
            .says(1, &["线"])
            .stdout
            .clone()
    });
    let export = run_on("export", &bytes, &[]);
    assert!(
        export.json()["stacks"].to_string().contains('\u{202e}') && outputs[0].contains("u001b")
    );
    for output in outputs.iter().chain([&export.stdout]) {
        assert!(!output.contains(|c: char| c.is_control() && c != '\n' || c == '\u{202e}'));
    }
    let [_, markdown, html, dot] = outputs;
    assert!(
        markdown.contains(r"\<script>alert(1)\</script>\[x\](http\://a.b)"),
        "{markdown}"
    );
    assert!(html.contains("&lt;script&gt;alert") && html.matches("<script").count() == 1);
    assert!(dot.contains("线") && !dot.contains("[2J"), "{dot}");
}

#[test]
fn only_the_plain_part_of_a_name_is_printed_and_the_whole_still_finds_its_thread() {
    let mut dump = Dump::of("pipeline-deadlock");
    let whole = "w /hunter2?-400";
    overwrite(
        &mut dump.heap,
        &utf16("rpc-handler".encode_utf16()),
        &utf16(whole[..11].encode_utf16()),
    );
    let bytes = dump.bytes();
    let export = run_on("export", &bytes, &[]).stdout;
    assert!(!export.contains(SECRET));
    for format in FORMATS {
        assert!(
            !run_on("inspect", &bytes, &["--format", format, "--all"])
                .says(1, &["DEADLOCK"])
                .stdout
                .contains(SECRET)
        );
    }
    let found = run_on("inspect", &bytes, &["--thread", whole]);
    assert!(!found.says(1, &["w … #"]).stdout.contains(SECRET));
    assert_eq!(found.stdout.matches("never run again").count(), 1);
    run_on("inspect", export.as_bytes(), &["--thread", whole]).says(1, &["w … #"]);

    // An export of the first release has names as they were.
    let old = export.replacen("w … #", "w /hunter2 #", 1);
    assert!(
        old != export
            && !run_on("export", old.as_bytes(), &[])
                .json()
                .to_string()
                .contains(SECRET)
    );
}

#[test]
fn tables_line_up_with_wide_characters_in_80_columns() {
    let mut export = run("export", dump("pipeline-deadlock"), &[]).json();
    for (pool, length) in export["pools"].as_array_mut().unwrap().iter_mut().zip(1..) {
        pool["name"] = "订单连接池"
            .chars()
            .cycle()
            .take(length * 2)
            .collect::<String>()
            .into();
    }
    let report = finish(
        command()
            .env("COLUMNS", "80")
            .args(["inspect", "-"])
            .write_stdin(export.to_string()),
    )
    .stdout;
    let rows: Vec<&str> = report
        .lines()
        .filter(|line| line.contains("20/20"))
        .collect();
    assert_eq!(rows.len(), 5);
    assert!(
        rows.iter()
            .all(|row| row.contains('订') && row.width() == rows[0].width()),
        "{report}"
    );
    assert!(report.lines().all(|line| line.width() <= 80), "{report}");
}

#[test]
fn colour_is_for_terminals() {
    assert!(!inspect("nested-borrow", &[]).stdout.contains('\x1b'));
    let forced = finish(
        command()
            .env("CLICOLOR_FORCE", "1")
            .env_remove("NO_COLOR")
            .arg("inspect")
            .arg(dump("nested-borrow")),
    );
    assert!(forced.stdout.contains("\x1b[31mDEADLOCK"));
}
