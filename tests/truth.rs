//! Every real dump in `testdata/fixtures`, against what its program recorded about itself.

mod common;

use std::collections::HashMap;

use common::{SECRET, dump, fixtures, run, text};
use rayon::prelude::*;
use serde_json::{Value, json};

#[test]
fn every_fixture_agrees_with_its_program() {
    let names: Vec<String> =
        fixtures().read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    assert!(names.len() >= 72, "fixtures are missing");
    let faults: Vec<String> = names
        .par_iter()
        .flat_map_iter(|name| faults(name).into_iter().map(move |fault| format!("{name}: {fault}")))
        .collect();
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

fn faults(fixture: &str) -> Vec<String> {
    let folder = fixtures().join(fixture);
    let truth: Value = serde_json::from_slice(&std::fs::read(folder.join("truth.json")).unwrap()).unwrap();
    let threads = folder.join("threads.txt");
    let flags = if threads.exists() { vec!["--threads", text(&threads)] } else { Vec::new() };
    let (exported, report) = (run("export", dump(fixture), &flags), run("inspect", dump(fixture), &flags));
    let export = Export::new(exported.json());

    let mut faults = Vec::new();
    let mut expect = |holds: bool, fault: String| faults.extend((!holds).then_some(fault));
    let verdict = &export.json["verdict"];
    let right =
        if truth["verdict"].is_null() { list(&truth["verdicts"]).to_vec() } else { vec![truth["verdict"].clone()] };
    expect(right.is_empty() || right.contains(verdict), format!("the verdict is {verdict}, not {}", json!(right)));
    let status = match verdict.as_str().unwrap() {
        "healthy" => 0,
        "inconclusive" => 3,
        _ => 1,
    };
    expect(report.status == Some(status), format!("inspect exits with {:?} on {verdict}", report.status));
    expect(!exported.stdout.contains(SECRET) && !report.stdout.contains(SECRET), "the password is printed".into());

    let (stuck, holders_hidden) = (export.names(&export.json["stuck"]), truth["holders_hidden"] == true);
    let gave_up = holders_hidden && stuck == json!([]);
    expect(
        truth["stuck"].is_null() || gave_up || stuck == sorted(list(&truth["stuck"]).to_vec()),
        format!("stuck: {stuck}, not {}", truth["stuck"]),
    );
    for word in list(&truth["mentions"]).iter().filter(|_| !holders_hidden) {
        expect(report.stdout.contains(word.as_str().unwrap()), format!("the report does not mention {word}"));
    }
    for (waiter, owner) in truth["blocked_by"].as_object().unwrap() {
        expect(
            export.owner_of_lock_wanted_by(waiter).as_ref() == Some(owner),
            format!("{waiter} is not blocked by {owner}"),
        );
    }

    let mut pools: Vec<Value> = list(&export.json["pools"]).iter().map(|pool| export.in_terms_of_truth(pool)).collect();
    for wanted in list(&truth["pools"]) {
        let found =
            pools.iter().position(|pool| is_same_pool(wanted, pool, truth["ambiguous"] == true, holders_hidden));
        expect(found.is_some(), format!("no pool is {wanted}"));
        found.map(|at| pools.remove(at));
    }
    for pool in pools.iter().filter(|_| !truth["pools"].is_null()) {
        expect(pool["borrowed"] == 0 && pool["waiters"] == json!([]), format!("the program had no pool {pool}"));
    }
    faults
}

fn is_same_pool(wanted: &Value, pool: &Value, ambiguous: bool, holders_hidden: bool) -> bool {
    wanted.as_object().unwrap().iter().all(|(key, value)| match key.as_str() {
        "holders" | "unheld" if holders_hidden => true,
        "holders" if ambiguous => list(value).iter().all(|holder| list(&pool[key]).contains(holder)),
        "holders" | "waiters" => pool[key] == sorted(list(value).to_vec()),
        _ => value.is_null() || pool[key] == *value,
    })
}

struct Export {
    json: Value,
    name_of: HashMap<Value, Value>,
}

impl Export {
    fn new(json: Value) -> Self {
        Self {
            name_of: list(&json["threads"])
                .iter()
                .map(|thread| (thread["id"].clone(), thread["name"].clone()))
                .collect(),
            json,
        }
    }

    fn names(&self, ids: &Value) -> Value {
        sorted(list(ids).iter().map(|id| self.name_of[id].clone()).collect())
    }

    fn owner_of_lock_wanted_by(&self, waiter: &str) -> Option<Value> {
        let lock = list(&self.json["locks"])
            .iter()
            .find(|lock| list(&self.names(&lock["waiters"])).contains(&json!(waiter)))?;
        self.name_of.get(&lock["owner"]).cloned()
    }

    fn in_terms_of_truth(&self, pool: &Value) -> Value {
        let holders = || list(&pool["loans"]).iter().map(|loan| list(&loan["holders"]));
        let finding =
            list(&self.json["findings"]).iter().find(|finding| list(&finding["pools"]).contains(&pool["label"]));
        json!({
            "endpoint": pool["endpoint"], "capacity": pool["capacity"], "idle": pool["idle"], "borrowed": pool["borrowed"],
            "unheld": holders().filter(|holders| holders.is_empty()).count(),
            "holders": self.names(&holders().flatten().cloned().collect()),
            "waiters": self.names(&pool["waiters"]),
            "finding": finding.map_or(json!("none"), |finding| finding["kind"].clone()),
        })
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn sorted(mut names: Vec<Value>) -> Value {
    names.sort_by_key(Value::to_string);
    Value::Array(names)
}
