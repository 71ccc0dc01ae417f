//! Pools of the application's own, described with `--rules`.

mod common;

use common::{Run, dump, file_of, inspect, run, run_on, saved, text};
use serde_json::{Value, json};

const RULES: &str = include_str!("../testdata/lab/jdk-only/house-pools.toml");
const FIXTURE: &str = "house-pools";

fn with_rules(command: &str, rules: &str) -> Run {
    let file = saved(rules.as_bytes());
    run(command, dump(FIXTURE), &["--rules", text(file.path())])
}

/// For each pool by its class: its first finding, and how many members are lent and how many
/// threads wait.
fn answers(export: &Value) -> Value {
    let answer = |pool: &Value| {
        let mut findings = export["findings"].as_array().unwrap().iter();
        let finding = findings
            .find(|it| it["pools"].as_array().unwrap().contains(&pool["label"]))
            .unwrap();
        let waiters = pool["waiters"].as_array().unwrap().len();
        (
            pool["library"].as_str().unwrap().into(),
            json!([finding["kind"], finding["grade"], pool["borrowed"], waiters]),
        )
    };
    Value::Object(
        export["pools"]
            .as_array()
            .unwrap()
            .iter()
            .map(answer)
            .collect(),
    )
}

#[test]
fn a_rule_gives_a_pool_all_that_a_library_gets() {
    let expected = json!({
        "MonitorPool": ["leak", "proved", 3, 2],
        "PermitPool": ["leak", "proved", 3, 2],
        "PollingPool": ["holders-stalled", "likely", 3, 2],
        "QueuePool": ["deadlock", "proved", 3, 5],
        "SlotPool": ["holder-sleeping", "likely", 3, 2],
    });
    let export = with_rules("export", RULES);
    assert_eq!(answers(&export.json()), expected);
    assert_eq!(
        answers(&run_on("export", export.stdout.as_bytes(), &[]).json()),
        expected,
        "without the rules"
    );
    with_rules("inspect", RULES).says(
        1,
        &[
            "Circular wait queue-holder-1",
            "(ledger)",
            "are kept by design",
        ],
    );
}

#[test]
fn a_loan_that_no_rule_marks_as_kept_by_design_is_a_leak() {
    let unmarked = &RULES[..RULES.find("[[held_by_design]]").unwrap()];
    assert_eq!(
        answers(&with_rules("export", unmarked).json())["PollingPool"][0],
        "leak"
    );
}

#[test]
fn the_draft_in_a_report_can_be_saved_as_it_is() {
    let report = inspect(FIXTURE, &[]).stdout;
    let draft = report[report.find("# To see who holds").unwrap()..]
        .split("\n\n")
        .next()
        .unwrap();
    let other_rules = RULES.splitn(3, "\n\n").last().unwrap();
    let export = with_rules("export", &format!("{draft}\n{other_rules}")).json();
    assert_eq!(
        answers(&export)["MonitorPool"],
        json!(["leak", "proved", 3, 2])
    );
}

#[test]
fn a_bad_rule_is_refused_with_its_line_and_the_true_fields() {
    let fields = "Its fields are";
    for (right, wrong, phrases) in [
        (
            "\"max\"",
            "\"maxSize\"",
            &[
                "line 6",
                "MonitorPool has no field maxSize",
                fields,
                "max",
                "used",
            ][..],
        ),
        (
            "\"used\"",
            "\"poolName\"",
            &[
                "line 8",
                "not a collection, a map or a count, but a java.lang.String",
            ],
        ),
        (
            "\"busy\"",
            "\"taken\"",
            &["line 23", "Slot has no field taken", "busy"],
        ),
        (
            "Pools$MonitorPool",
            "acme.MonitorPool",
            &["line 4", "It has acme.house.Pools$MonitorPool"],
        ),
        (
            "Pools$Upload",
            "Pools$Pool",
            &["line 16", "is an interface"],
        ),
        (
            "\"SUBSCRIPTIONS\"",
            "\"subscriptions\"",
            &["line 48", fields, "SUBSCRIPTIONS"],
        ),
        (
            "\"since\"",
            "\"link.hash\"",
            &["line 25", "Link has no field hash"],
        ),
        (
            "all = \"slots\"",
            "all = 3",
            &["line 20", "`all` must name a collection"],
        ),
        (
            "lent = \"used\"",
            "",
            &["line 4", "Add `lent`, `all` or `permits`"],
        ),
        (
            "idle = \"free\"",
            "idel = \"free\"",
            &["line 7", "unknown field `idel`"],
        ),
    ] {
        with_rules("inspect", &RULES.replacen(right, wrong, 1)).says(2, phrases);
    }
}

#[test]
fn a_file_may_describe_pools_of_other_services_but_not_only_those() {
    let other = "[[pool]]\nclass = \"shop.Ftp\"\nlimit = 1\nidle = \"a\"\nlent = \"b\"\nfails_fast = true\n";
    with_rules("inspect", &format!("{other}{RULES}")).says(1, &["DEADLOCK (proved)"]);
    with_rules("inspect", other).says(2, &["line 2", "the dump has no class shop.Ftp"]);
}

#[test]
fn no_rule_can_print_a_password() {
    for key in [
        "name",
        "limit",
        "idle",
        "lent",
        "address",
        "wait_limit",
        "pending",
    ] {
        for path in ["password", "password.value", "password|poolName"] {
            let first = RULES.split("\n\n").nth(1).unwrap();
            let others: Vec<&str> = first
                .lines()
                .filter(|line| !line.starts_with(&format!("{key} ")))
                .collect();
            let run = with_rules(
                "export",
                &format!("{}\n{key} = \"{path}\"\n", others.join("\n")),
            );
            assert!(
                matches!(run.status, Some(0 | 2)),
                "{key} = {path}: {}",
                run.stderr
            );
            assert!(
                !(run.stdout + &run.stderr).contains(common::judge::SECRET),
                "{key} = {path}"
            );
        }
    }
}

#[test]
fn a_series_of_thread_dumps_stands_in_for_the_time_of_a_borrow() {
    let rules = saved(RULES.replace("borrowed_at = \"since\"", "").as_bytes());
    let series = file_of(FIXTURE, "series.txt");
    let answer = |more: &[&str]| {
        let flags = [&["--rules", text(rules.path()), "--long", "2"], more].concat();
        answers(&run("export", dump(FIXTURE), &flags).json())["SlotPool"][0].clone()
    };
    assert_eq!(
        [answer(&[]), answer(&["--threads", text(&series)])],
        ["inconclusive", "holder-sleeping"]
    );
}

fn odd_pools(command: &str, rules: &str) -> Run {
    let file = saved(rules.as_bytes());
    run(command, dump("odd-pools"), &["--rules", text(file.path())])
}

#[test]
fn an_id_is_as_good_as_its_member_and_a_waiters_iterator_holds_nothing() {
    let answers = answers(
        &odd_pools(
            "export",
            include_str!("../testdata/lab/jdk-only/odd-pools.toml"),
        )
        .json(),
    );
    assert_eq!(answers["TicketPool"], json!(["deadlock", "proved", 3, 3]));
    // Its holders sleep with an int, which no dump shows.
    assert_eq!(answers["NumberPool"][0], "inconclusive");
    assert!(
        ["leak", "inconclusive"].contains(&answers["ScanningPool"][0].as_str().unwrap()),
        "{answers}"
    );
}

#[test]
fn a_pool_that_no_rule_can_describe_is_refused_and_not_misread() {
    let rule = |class, idle| {
        format!(
            "[[pool]]\nclass = \"OddPools${class}\"\nlimit = 3\nidle = \"{idle}\"\nall = 3\nfails_fast = true\n"
        )
    };
    odd_pools("inspect", &rule("KeyedPool", "free")).says(2, &["line 4", "a pool with keys"]);
    odd_pools("inspect", &rule("StaticPool", "FREE")).says(2, &["line 2", "static fields"]);
}

#[test]
fn a_rule_that_takes_lent_members_for_idle_does_not_make_the_pool_busy() {
    let swapped = RULES.replacen(
        "idle = \"free\"\nlent = \"used\"",
        "idle = \"used\"\nlent = \"free\"",
        1,
    );
    assert_eq!(
        answers(&with_rules("export", &swapped).json())["MonitorPool"][0],
        "inconclusive"
    );
}
