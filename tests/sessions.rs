//! What the JDBC drivers know, against the servers' own record of their sessions.

mod common;

use common::judge::SECRET;
use common::{dump, file_of, inspect, run, run_on};
use serde_json::{Value, json};

const FIXTURES: [&str; 2] = ["sessions", "sessions-oldest"];

fn happened(fixture: &str) -> Value {
    let truth: Value =
        serde_json::from_slice(&std::fs::read(file_of(fixture, "truth")).unwrap()).unwrap();
    truth["happened"].clone()
}

/// The idle session of a driver's pool, and then the running ones by id.
fn sessions_of(export: &Value, driver: &str) -> Vec<Value> {
    let pool = export["pools"]
        .as_array()
        .unwrap()
        .iter()
        .find(|pool| pool["name"] == driver)
        .unwrap();
    let mut sessions: Vec<Value> = pool["loans"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["session"].clone())
        .collect();
    sessions.sort_by_key(|session| (session["running"].as_bool(), session["id"].as_i64()));
    sessions
}

#[test]
fn each_driver_gives_the_servers_session_its_transaction_and_its_statement() {
    let products = [
        ("postgresql", "postgresql"),
        ("mysql", "mariadb"),
        ("mariadb", "mariadb"),
        ("sqlserver", "sql-server"),
    ];
    for fixture in FIXTURES {
        let (export, happened) = (run("export", dump(fixture), &[]).json(), happened(fixture));
        for (driver, product) in products {
            let sessions = sessions_of(&export, driver);
            let column = |key: &str| {
                sessions
                    .iter()
                    .map(|session| session[key].clone())
                    .collect::<Vec<_>>()
            };
            let update = json!({"verb": "UPDATE", "tables": [format!("stock_{driver}")], "takes_locks": true, "text": null});
            assert_eq!(column("product"), [product; 3], "{fixture} {driver}");
            assert_eq!(column("running"), [false, true, true], "{fixture} {driver}");
            assert_eq!(
                column("statement"),
                [(); 3].map(|()| update.clone()),
                "{fixture} {driver}"
            );
            assert_eq!(sessions[0]["transaction"], "open", "{fixture} {driver}");
            assert_eq!(
                sessions[0]["id"],
                happened[format!("{driver} owner")],
                "{fixture} {driver}"
            );
            // The stand-in for SQL Server answers no queries, so it has recorded only the owner.
            if driver != "sqlserver" {
                assert_eq!(
                    json!(column("id")[1..]),
                    happened[format!("{driver} blocked")],
                    "{fixture} {driver}"
                );
            }
        }
    }
}

#[test]
fn the_report_ends_each_owners_session_and_no_other() {
    for fixture in FIXTURES {
        let (report, happened) = (inspect(fixture, &["--all"]), happened(fixture));
        let mut ended: Vec<String> = ["mysql", "mariadb", "sqlserver"]
            .map(|driver| format!("KILL {};", happened[format!("{driver} owner")]))
            .into();
        ended.push(format!("WHERE pid = {} AND", happened["postgresql owner"]));
        report.says(1, &ended.iter().map(String::as_str).collect::<Vec<_>>());
        assert_eq!(
            report.stdout.matches("KILL").count() + report.stdout.matches("pg_terminate").count(),
            ended.len()
        );
    }
}

#[test]
fn a_statements_text_is_shown_only_on_request_and_never_with_its_values() {
    let masked = "update stock_postgresql set note = ? where id = ? and note <> ?";
    for fixture in FIXTURES {
        let with_text = run("export", dump(fixture), &["--sql"]).stdout;
        assert!(with_text.contains(masked) && !with_text.contains(SECRET));
        assert!(
            !run("export", dump(fixture), &[])
                .stdout
                .contains("set note")
        );
        assert!(
            !run_on("export", with_text.as_bytes(), &[])
                .stdout
                .contains("set note")
        );
        run_on("inspect", with_text.as_bytes(), &["--sql", "--all"]).says(1, &[masked]);

        let tampered = with_text.replace("note <> ?", &format!("note <> '{SECRET}'"));
        assert_eq!(
            run_on("export", tampered.as_bytes(), &["--sql"]).stdout,
            with_text
        );
    }
}

#[test]
fn the_endpoint_is_the_sockets_where_the_url_hides_the_port() {
    let export = run("export", dump("sessions"), &[]).json();
    let pool = export["pools"]
        .as_array()
        .unwrap()
        .iter()
        .find(|pool| pool["name"] == "sqlserver")
        .unwrap();
    assert_eq!(pool["endpoint"], pool["loans"][0]["peer"]);
    assert_ne!(pool["endpoint"], "127.0.0.1:1433");
}

#[test]
fn a_leak_under_an_sdk_names_the_users_call_and_the_object_that_was_dropped() {
    let said = [
        "UntracedLeak.java",
        "> AmazonS3Client.getObject",
        "dropped S3Object >",
        "Set connectionTimeout,",
    ];
    inspect("dropped-s3-objects", &[]).says(1, &said);
    inspect("dropped-s3-objects", &["--app", "com.amazonaws.services"])
        .says(1, &["(AmazonS3Client.java:"]);
}
