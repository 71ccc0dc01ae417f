//! Pools that hang while they start, check a member or take one back.

mod common;

use common::{dump, inspect, run};
use serde_json::{Value, json};

#[test]
fn a_wait_is_found_wherever_the_library_makes_its_borrowers_wait() {
    let export = run("export", dump("corners"), &[]).json();
    let list = |value: &Value| value.as_array().unwrap().clone();
    let answer = |pool: &Value| {
        let waiter = list(&export["threads"])
            .into_iter()
            .find(|thread| thread["id"] == pool["waiters"][0])
            .unwrap();
        let (name, _) = waiter["name"].as_str().unwrap().rsplit_once('-').unwrap();
        let finding = list(&export["findings"])
            .into_iter()
            .find(|it| list(&it["pools"]).contains(&pool["label"]));
        let (waiters, timed) = (list(&pool["waiters"]).len(), &waiter["wait"]["timed"]);
        (
            name.to_owned(),
            json!([finding.unwrap()["kind"], pool["borrowed"], waiters, timed]),
        )
    };
    // The finding, the members that are out, the borrowers that wait, and whether a
    // time-out will end that.
    let expected = json!({
        "c3p0-test": ["holder-blocked-on-io", 3, 8, false],
        "druid-count": ["creator-stuck", 0, 8, true],
        "druid-start": ["creator-stuck", 0, 7, false],
        "return": ["holder-blocked-on-io", 4, 4, false],
        "tomcat-check": ["holder-blocked-on-io", 4, 4, true],
        "tomcat-start": ["creator-stuck", 0, 7, false],
    });
    assert_eq!(
        Value::Object(list(&export["pools"]).iter().map(answer).collect()),
        expected
    );
}

#[test]
fn a_limit_that_is_set_and_does_not_help_is_not_advised() {
    let report = inspect("corners", &["--all"]);
    report.says(
        1,
        &[
            "to validate its connections",
            "maxCreateTaskCount (now 3)",
            "Set maxWaitMillis",
        ],
    );
    assert!(
        !report.prose().contains("Set checkoutTimeout")
            && !report.prose().contains("Set maxWait (")
    );
}

#[test]
fn a_circle_of_callbacks_is_only_suspected() {
    let phrases = [
        "INCONCLUSIVE (deadlock suspected)",
        "asynchronous requests that each wait for a second one",
    ];
    inspect("more-async-oldest", &["--all"]).says(1, &phrases);
}
