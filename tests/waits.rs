//! Hangs that pass through no known pool. Each fixture has many services, and records which of them
//! had stopped.

mod common;

use common::{dump, file_of, inspect, run, text};
use serde_json::Value;

struct Answer(Value);

impl Answer {
    fn of(fixture: &str, with_threads: bool) -> Self {
        let series = file_of(fixture, "series.txt");
        let flags = if with_threads {
            vec!["--threads", text(&series)]
        } else {
            Vec::new()
        };
        Self(run("export", dump(fixture), &flags).json())
    }

    /// The first finding that has a thread whose name starts so, as `kind grade`.
    fn about(&self, start: &str) -> Option<String> {
        let list = |value: &Value| value.as_array().unwrap().clone();
        let named = list(&self.0["threads"])
            .into_iter()
            .filter(|it| it["name"].as_str().unwrap().starts_with(start));
        let ids: Vec<Value> = named.map(|thread| thread["id"].clone()).collect();
        assert!(!ids.is_empty(), "no thread is named {start}");
        let has_one = |finding: &Value| {
            [list(&finding["culprits"]), list(&finding["victims"])]
                .concat()
                .iter()
                .any(|id| ids.contains(id))
        };
        let finding = list(&self.0["findings"]).into_iter().find(has_one)?;
        Some(format!(
            "{} {}",
            finding["kind"].as_str()?,
            finding["grade"].as_str()?
        ))
    }
}

/// Each service's workers by the start of their names, and whether it still answered.
fn services(fixture: &str) -> Vec<(String, bool)> {
    let truth: Value =
        serde_json::from_slice(&std::fs::read(file_of(fixture, "truth")).unwrap()).unwrap();
    let service = |(plan, goes_on): (&String, &Value)| {
        let workers = match plan.split(':').collect::<Vec<_>>()[..] {
            ["tomcat", ..] => "http-nio".to_owned(),
            ["jetty", ..] => "qtp".to_owned(),
            ["undertow", ..] => "XNIO-1 task".to_owned(),
            [_, obstacle, _] => format!("{obstacle}-1"),
            _ => panic!("{plan} is no plan"),
        };
        (workers, goes_on.as_bool().unwrap())
    };
    truth["happened"]
        .as_object()
        .unwrap()
        .iter()
        .map(service)
        .collect()
}

#[test]
fn with_a_series_every_stopped_service_is_named_and_no_working_one() {
    for fixture in ["stalls", "circles-oldest", "circles-newest"] {
        let answer = Answer::of(fixture, true);
        for (workers, goes_on) in services(fixture) {
            // No dump shows whether a child process gets on, so a suspicion is all that it allows.
            let is_sure_enough =
                |finding: String| !finding.ends_with("suspected") || workers == "process-1";
            let is_named = answer.about(&workers).is_some_and(is_sure_enough);
            assert_eq!(is_named, !goes_on, "{fixture}: {workers}");
        }
    }
}

#[test]
fn circles_through_tasks_are_proved_from_the_heap_alone() {
    for fixture in ["circles-oldest", "circles-newest"] {
        let answer = Answer::of(fixture, false);
        for workers in [
            "fork-join-1",
            "guava-1",
            "coroutines-1",
            "limited-coroutines-1",
            "own-queue-1",
        ] {
            assert_eq!(
                answer.about(workers).as_deref(),
                Some("deadlock proved"),
                "{fixture}: {workers}"
            );
        }
        let guesses = answer.0["findings"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|finding| !finding["proof"].is_null());
        let guesses = guesses.filter(|finding| {
            finding["evidence"]
                .as_array()
                .unwrap()
                .contains(&"guessed-helper".into())
        });
        assert_eq!(
            guesses.count(),
            2,
            "the latch and awaitTermination, in {fixture}"
        );
    }
}

#[test]
fn a_circle_of_class_initialisers_needs_a_thread_dump() {
    inspect("circles-newest", &["--all"])
        .says(1, &["threads are initialising Countries, Currencies"]);
    assert_eq!(
        Answer::of("circles-newest", true)
            .about("class-cycle")
            .as_deref(),
        Some("deadlock proved")
    );
    // JDK 8 does not name the class that a thread waits for.
    assert_eq!(
        Answer::of("circles-oldest", true)
            .about("class-cycle")
            .as_deref(),
        Some("deadlock likely")
    );
}

#[test]
fn a_stall_is_named_by_its_place_and_by_what_it_waits_for() {
    let phrases = [
        "EVENT LOOP BLOCKED (likely): 2 threads are waiting for a future at Loops.ask",
        "threads are reading from 127.0.0.1:",
        "in requests that arrived",
        "4 look-up threads are looking up a host name at Calls.lookUp",
        "4 process threads are waiting for a child process",
        "writing a log in OutputStreamAppender",
        "WORKERS STALLED (likely): 4 XNIO-1 task threads are waiting for semaphore",
    ];
    inspect("stalls", &["--all"]).says(1, &phrases);
}

#[test]
fn two_monitors_at_one_line_are_not_merged() {
    let export = run("export", dump("forms-oldest"), &[]).json();
    let monitors = export["locks"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|lock| lock["kind"] == "monitor");
    assert_eq!(monitors.count(), 2);
    inspect("forms-oldest", &["--all"]).says(1, &["--threads"]);
    let joined = inspect(
        "forms-oldest",
        &[
            "--all",
            "--threads",
            text(&file_of("forms-oldest", "threads.txt")),
        ],
    );
    assert!(!joined.stdout.contains("--threads"));
}

#[test]
fn a_holder_that_polls_is_in_a_circle_and_not_just_asleep() {
    let export = run("export", dump("pollers"), &[]).json();
    let findings = export["findings"].as_array().unwrap().iter();
    let kinds: Vec<String> = findings
        .map(|it| format!("{} {}", it["kind"], it["grade"]).replace('"', ""))
        .collect();
    assert_eq!(
        kinds,
        [
            "timed-deadlock likely",
            "holders-stalled likely",
            "deadlock suspected",
            "deadlock suspected"
        ]
    );
}

#[test]
fn a_timer_is_an_executor_whose_tasks_can_be_overdue() {
    assert_eq!(
        Answer::of("stuck-timer", false).about("refresh").as_deref(),
        Some("workers-stalled suspected")
    );
    let with_a_series = Answer::of("stuck-timer", true);
    assert_eq!(
        with_a_series.about("refresh").as_deref(),
        Some("workers-stalled likely")
    );
    assert_eq!(with_a_series.about("nightly"), None);
}

#[test]
fn a_healthy_report_says_where_the_applications_threads_are() {
    inspect("boot-under-load", &[])
        .says(0, &["If the service hangs, look here", "Storefront.poll"]);
}
