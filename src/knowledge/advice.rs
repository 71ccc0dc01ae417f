//! The names of settings and the statements that a report advises. `advice.toml` says
//! what each means.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Advice {
    pub clients: Vec<Client>,
    pub libraries: BTreeMap<String, Library>,
    pub databases: BTreeMap<String, Database>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Client {
    pub packages: Vec<String>,
    pub read_time_out: String,
    pub unit: String,
    pub boot: Option<String>,
    #[serde(default)]
    pub renames: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Library {
    pub to_trace: Option<String>,
    pub when_traced: Option<String>,
    #[serde(default)]
    pub boot: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Database {
    pub name: String,
    pub blockers: String,
    pub sessions: String,
    pub end: String,
}

pub static ADVICE: LazyLock<Advice> = LazyLock::new(|| super::parse(include_str!("advice.toml")));
