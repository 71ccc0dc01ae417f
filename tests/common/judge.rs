//! The one comparator: an answer against what a recorded program knew about itself. `docs/lab.md`
//! gives the rules. The tests call it, and the scripts do through `examples/judge.rs`.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::process::Command;

use poolproof::internals::plain_name;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// Half of the lab's password is enough to fail on: a report may cut a long value short.
pub const SECRET: &str = "hunter2";
const WELL: [&str; 2] = ["healthy", "saturated"];
const GRADES: [&str; 3] = ["suspected", "likely", "proved"];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Grade {
    #[default]
    Right,
    /// True, but vaguer than what happened.
    Weak,
    Wrong,
}

#[derive(Debug, Default, Serialize)]
pub struct Judgement {
    pub grade: Grade,
    pub faults: Vec<String>,
}

/// `truth.json`.
#[derive(Deserialize)]
struct Truth {
    verdict: Option<String>,
    #[serde(default)]
    verdicts: Vec<String>,
    #[serde(default)]
    highest_grades: HashMap<String, String>,
    stuck: Option<Vec<String>>,
    #[serde(default)]
    stuck_unproved: bool,
    mentions: Vec<String>,
    blocked_by: HashMap<String, String>,
    ambiguous: bool,
    #[serde(default)]
    holders_hidden: bool,
    pools: Option<Vec<Value>>,
    #[serde(default)]
    has_no_pool: bool,
    /// Without a thread that waits, a thread dump has nothing to show of a pool's fault.
    #[serde(default)]
    shows_in_threads: bool,
}

/// Which of a case's files are read.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    /// With `threads.txt`, if there is one.
    Heap,
    #[serde(rename = "heap+series")]
    HeapAndSeries,
    Series,
    /// The first dump of the series.
    Threads,
}

pub fn judge(binary: &Path, case: &Path, source: Source) -> Judgement {
    let mut truth: Truth =
        serde_json::from_slice(&std::fs::read(case.join("truth.json")).unwrap()).unwrap();
    truth.verdicts.extend(truth.verdict.take());
    let first_dump = tempfile::NamedTempFile::new().unwrap();
    let inputs = inputs(case, source, first_dump.path());
    let run = |command| {
        Command::new(binary)
            .arg(command)
            .args(&inputs)
            .env("COLUMNS", "500")
            .output()
            .unwrap()
    };
    let (exported, report) = (run("export"), run("inspect"));
    let mut judgement = Judgement::default();
    let Ok(json) = serde_json::from_slice(&exported.stdout) else {
        judgement.add(
            Grade::Wrong,
            format!("no export: {}", String::from_utf8_lossy(&exported.stderr)),
        );
        return judgement;
    };
    let export = Export::new(json);
    let has_a_heap = matches!(source, Source::Heap | Source::HeapAndSeries);
    judgement.check_verdict(&truth, &export, has_a_heap);
    judgement.check_claims(&truth, &export);
    judgement.check_threads(&truth, &export);
    if has_a_heap && !truth.has_no_pool {
        judgement.check_pools(&truth, &export);
    }

    let status = match export.verdict() {
        "healthy" => 0,
        "inconclusive" => 3,
        _ => 1,
    };
    if report.status.code() != Some(status) {
        judgement.add(
            Grade::Wrong,
            format!(
                "inspect ends with {} on {}",
                report.status,
                export.verdict()
            ),
        );
    }
    let screen = String::from_utf8_lossy(&report.stdout);
    if screen.contains(SECRET) || String::from_utf8_lossy(&exported.stdout).contains(SECRET) {
        judgement.add(Grade::Wrong, "the password is printed".into());
    }
    for word in truth
        .mentions
        .iter()
        .filter(|word| !truth.holders_hidden && !screen.contains(*word))
    {
        judgement.add(Grade::Weak, format!("the report does not mention {word}"));
    }
    judgement
}

fn inputs(case: &Path, source: Source, scratch: &Path) -> Vec<PathBuf> {
    let mut files = case.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let heap = files.find(|file| {
        file.file_name()
            .unwrap()
            .to_string_lossy()
            .starts_with("heap.hprof")
    });
    let (heap, series) = (
        heap.expect("the case has a heap dump"),
        case.join("series.txt"),
    );
    match source {
        Source::Heap => [heap, case.join("threads.txt")]
            .into_iter()
            .filter(|file| file.exists())
            .collect(),
        Source::HeapAndSeries => vec![heap, series],
        Source::Series => vec![series],
        Source::Threads => {
            let text = std::fs::read_to_string(series).unwrap();
            std::fs::write(scratch, &text[..text.rfind("Full thread dump").unwrap()]).unwrap();
            vec![scratch.to_owned()]
        }
    }
}

/// How an answer that is not among the right ones is graded.
fn grade_of_other(said: &str, truth: &str) -> Grade {
    let is_vague = match said {
        "inconclusive" => true,
        "saturated" => truth == "healthy" || truth == "none",
        "holders-stalled" | "workers-stalled" => !WELL.contains(&truth) && truth != "none",
        _ => false,
    };
    if is_vague { Grade::Weak } else { Grade::Wrong }
}

fn family(verdict: &str) -> &str {
    verdict.trim_start_matches("timed-")
}

impl Judgement {
    fn add(&mut self, grade: Grade, fault: String) {
        self.grade = self.grade.max(grade);
        self.faults.push(fault);
    }

    fn check_verdict(&mut self, truth: &Truth, export: &Export, has_a_heap: bool) {
        let (said, right) = (export.verdict(), &truth.verdicts);
        if let Some(cause) = right
            .first()
            .filter(|_| !right.iter().any(|right| right == said))
        {
            let is_out_of_sight = said == "healthy" && !has_a_heap && !truth.shows_in_threads;
            let grade = if is_out_of_sight {
                Grade::Weak
            } else {
                grade_of_other(said, cause)
            };
            self.add(
                grade,
                format!("the verdict is {said}, not {}", right.join(" or ")),
            );
        }
    }

    /// What the first finding says besides its kind.
    fn check_claims(&mut self, truth: &Truth, export: &Export) {
        let (Some(cause), Some(first)) = (
            truth.verdicts.first(),
            list(&export.json["findings"]).first(),
        ) else {
            return;
        };
        if list(&first["ruled_out"])
            .iter()
            .any(|kind| family(text(kind)) == family(cause))
        {
            self.add(
                Grade::Wrong,
                format!("it rules out {cause}, which is the truth"),
            );
        }
        if cause == "leak" && !first["safe_size"].is_null() {
            self.add(Grade::Wrong, "it names a safe pool size for a leak".into());
        }
        let rank = |grade: &str| GRADES.iter().position(|known| *known == grade).unwrap();
        let highest = truth.highest_grades.get(text(&first["kind"]));
        if let Some(highest) = highest.filter(|highest| rank(text(&first["grade"])) > rank(highest))
        {
            self.add(
                Grade::Wrong,
                format!(
                    "it calls {} {}, which can be {highest} at most",
                    first["kind"], first["grade"]
                ),
            );
        }
    }

    fn check_threads(&mut self, truth: &Truth, export: &Export) {
        if let Some(stuck) = &truth.stuck {
            let said = export.names(list(&export.json["stuck"]));
            let may_be_unproved = truth.holders_hidden || truth.stuck_unproved;
            let truly_stuck: HashSet<String> =
                stuck.iter().map(|whole| plain_name(whole)).collect();
            if let Some(free) = said.iter().find(|name| !truly_stuck.contains(*name)) {
                self.add(Grade::Wrong, format!("{free} is called stuck, and is not"));
            } else if said.len() < stuck.len() && !may_be_unproved {
                self.add(
                    Grade::Weak,
                    format!("{} of {} stuck threads are named", said.len(), stuck.len()),
                );
            }
        }
        for (waiter, owner) in &truth.blocked_by {
            match export.owner_of_lock_wanted_by(waiter) {
                Some(said) if said == owner => {}
                Some(said) => self.add(
                    Grade::Wrong,
                    format!("{waiter} is blocked by {owner}, not by {said}"),
                ),
                None => self.add(
                    Grade::Weak,
                    format!("{waiter} is blocked by {owner}, which is not said"),
                ),
            }
        }
    }

    fn check_pools(&mut self, truth: &Truth, export: &Export) {
        let mut found: Vec<Value> = list(&export.json["pools"])
            .iter()
            .map(|pool| export.as_truth(pool))
            .collect();
        let Some(true_pools) = &truth.pools else {
            return if found.is_empty() {
                self.add(Grade::Wrong, "no pool is found".into())
            };
        };
        // The closest pairs come first, so that a pool that differs does not take
        // another's partner.
        let mut wanted: Vec<&Value> = true_pools.iter().collect();
        wanted.retain(|true_pool| {
            let same = found
                .iter()
                .position(|pool| differences(truth, true_pool, pool).is_empty());
            same.map(|same| found.remove(same)).is_none()
        });
        while !wanted.is_empty() && !found.is_empty() {
            let pairs =
                (0..wanted.len()).flat_map(|one| (0..found.len()).map(move |other| (one, other)));
            let distance = |&(one, other): &(usize, usize)| {
                differences(truth, wanted[one], &found[other]).len()
            };
            let (one, other) = pairs.min_by_key(distance).unwrap();
            let (true_pool, pool) = (wanted.remove(one), found.remove(other));
            for key in differences(truth, true_pool, &pool) {
                let (said, right) = (&pool[key], &true_pool[key]);
                let grade = if key == "finding" {
                    grade_of_other(text(said), text(right))
                } else {
                    Grade::Wrong
                };
                self.add(
                    grade,
                    format!("{} has the {key} {said}, not {right}", pool["label"]),
                );
            }
        }
        for pool in wanted {
            self.add(Grade::Wrong, format!("this pool is not found: {pool}"));
        }
        for pool in found
            .iter()
            .filter(|pool| pool["borrowed"] != 0 || pool["waiters"] != json!([]))
        {
            self.add(
                Grade::Wrong,
                format!("the program has no such pool: {pool}"),
            );
        }
    }
}

/// The fields that the truth states of a pool, and that the export has otherwise.
fn differences<'t>(truth: &Truth, true_pool: &'t Value, pool: &Value) -> Vec<&'t str> {
    let sorted = |names: &Value| {
        let mut names: Vec<String> = list(names)
            .iter()
            .map(|name| plain_name(text(name)))
            .collect();
        names.sort();
        names
    };
    let agrees = |key: &str, value: &Value| match key {
        "holders" | "unheld" if truth.holders_hidden => true,
        "holders" if truth.ambiguous => list(value)
            .iter()
            .all(|holder| list(&pool[key]).contains(holder)),
        "holders" | "waiters" => sorted(value) == sorted(&pool[key]),
        _ => value.is_null() || pool[key] == *value,
    };
    let fields = true_pool.as_object().unwrap().iter();
    fields
        .filter(|(key, value)| !agrees(key, value))
        .map(|(key, _)| key.as_str())
        .collect()
}

struct Export {
    json: Value,
    name_of: HashMap<String, String>,
}

impl Export {
    fn new(json: Value) -> Self {
        let threads = list(&json["threads"]).iter();
        let name = |thread: &Value| {
            let printed = text(&thread["name"]);
            printed
                .strip_suffix(&format!(" #{}", thread["number"]))
                .unwrap_or(printed)
                .to_owned()
        };
        let name_of = threads
            .map(|thread| (text(&thread["id"]).to_owned(), name(thread)))
            .collect();
        Self { json, name_of }
    }

    fn verdict(&self) -> &str {
        text(&self.json["verdict"])
    }

    fn names<'v>(&self, ids: impl IntoIterator<Item = &'v Value>) -> Vec<String> {
        ids.into_iter()
            .map(|id| self.name_of[text(id)].clone())
            .collect()
    }

    fn owner_of_lock_wanted_by(&self, waiter: &String) -> Option<&String> {
        let lock = list(&self.json["locks"])
            .iter()
            .find(|lock| self.names(list(&lock["waiters"])).contains(waiter))?;
        self.name_of.get(lock["owner"].as_str()?)
    }

    fn as_truth(&self, pool: &Value) -> Value {
        let holders = || {
            list(&pool["loans"])
                .iter()
                .map(|loan| list(&loan["holders"]))
        };
        let finding = list(&self.json["findings"])
            .iter()
            .find(|found| list(&found["pools"]).contains(&pool["label"]));
        json!({
            "label": pool["label"],
            "endpoint": pool["endpoint"],
            "capacity": pool["capacity"],
            "idle": pool["idle"],
            "borrowed": pool["borrowed"],
            "unheld": holders().filter(|holders| holders.is_empty()).count(),
            "holders": self.names(holders().flatten()),
            "waiters": self.names(list(&pool["waiters"])),
            "finding": finding.map_or("none", |finding| text(&finding["kind"])),
        })
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}
