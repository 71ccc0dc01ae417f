//! What is known of the JDK and of frameworks, as data. The files beside this one say
//! what each list means.

mod advice;
mod rules;
pub mod shown;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use hashbrown::HashSet;
use serde::Deserialize;

pub use advice::{ADVICE, Client, Database};
pub use rules::{
    Amount, BUILT_IN_RULES, FieldPath, HeldByDesign, PoolRule, RuleError, RulePurpose, Rules,
};
pub use shown::Shown;

type Names<'a> = Vec<&'a str>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Packages<'a> {
    #[serde(borrow)]
    jdk: Names<'a>,
    infrastructure: Names<'a>,
    passed_over: Names<'a>,
    passed_over_anywhere: Names<'a>,
    lambda: &'a str,
    generated: Names<'a>,
    proxy: &'a str,
    subclass_marks: Names<'a>,
    pages: &'a str,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Frames<'a> {
    #[serde(borrow)]
    pub sleeping: Names<'a>,
    pub connecting: Names<'a>,
    pub reading: Names<'a>,
    pub writing: Names<'a>,
    pub validates: Names<'a>,
    pub reads_a_body: Names<'a>,
    pub idle: Names<'a>,
    pub awaits_garbage: Names<'a>,
    pub awaits_its_time: Names<'a>,
    pub housekeepers: Names<'a>,
    pub awaiting_input: Names<'a>,
    pub file_system: Names<'a>,
    pub endless_loops: Names<'a>,
    pub worker_queues: Names<'a>,
    pub listening_packages: Names<'a>,
    pub listening_methods: Names<'a>,
    pub awaits_a_message: Names<'a>,
    pub serves_a_request: Names<'a>,
    pub runs_a_task: Names<'a>,
    pub cancels_its_tasks: Names<'a>,
    pub resolving: Names<'a>,
    pub awaiting_a_process: Names<'a>,
    pub writing_a_file: Names<'a>,
    pub log_writers: Names<'a>,
    pub works_for_an_executor: Names<'a>,
    pub hands_on: Names<'a>,
    pub runs_async: Names<'a>,
    pub intercepts: Names<'a>,
    pub in_a_transaction: Names<'a>,
    pub starts_an_inner_transaction: Names<'a>,
    pub connectors: Names<'a>,
    pub event_loops: Names<'a>,
    pub reactor_workers: Names<'a>,
    pub reactor_loop_names: Names<'a>,
    pub awaits_a_result: Names<'a>,
    pub awaits_a_permit: Names<'a>,
    pub awaits_room: Names<'a>,
    pub awaits_other_threads: Names<'a>,
    pub awaits_a_lock: Names<'a>,
    pub task_methods: Names<'a>,
    pub loop_methods: Names<'a>,
    pub consumer_classes: Names<'a>,
    pub consumer_words: Names<'a>,
    pub stands_by: Names<'a>,
    pub long_polls: Names<'a>,
    pub starts_or_ends: Names<'a>,
    pub main: &'a str,
    pub serves_alone: Names<'a>,
    pub attach_listener_name: &'a str,
    pub consuming_methods: Names<'a>,
    pub parked: Names<'a>,
    pub with_a_limit: Names<'a>,
    pub monitor_waits: Names<'a>,
    pub thread_starts: Names<'a>,
    pub reference_handler: Names<'a>,
    pub drivers: Names<'a>,
    pub http_calls: Names<'a>,
    pub not_pool_endings: Names<'a>,
    pub helpers_of_virtual_threads: Names<'a>,
    pub possible_carriers: &'a str,
    pub reference_handler_name: &'a str,
    pub pool_waits: BTreeMap<&'a str, Names<'a>>,
    pub pool_endings: Names<'a>,
    pub pool_methods: Names<'a>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Classes<'a> {
    #[serde(borrow)]
    collections: Names<'a>,
    concurrent: Names<'a>,
    single_values: Names<'a>,
    pub work_queues: Names<'a>,
    pub callbacks: Names<'a>,
    pub not_callbacks: Names<'a>,
    pub open_requests: Vec<Field<'a>>,
    pub bookkeeping: Names<'a>,
    pub loaders: Names<'a>,
    pub threads: Names<'a>,
    pub weak_fields: Vec<Field<'a>>,
    pub thread_local_fields: Names<'a>,
    pub iterators: Names<'a>,
    pub labels: Names<'a>,
    pub semaphore: &'a str,
    pub words_in_fields: WordsInFields<'a>,
    pub keys: Names<'a>,
    pub short_lived: Names<'a>,
    pub suspended_transactions: Names<'a>,
    pub open_in_view: Names<'a>,
    pub bound_for_one_task: Names<'a>,
    pub common_interfaces: Names<'a>,
    pub handed_out: Names<'a>,
    pub redis_transactions: Names<'a>,
    pub spring_boot: &'a str,
    pub polled_tasks: Names<'a>,
    pub polled_counters: Names<'a>,
    pub process_streams: Names<'a>,
    pub request_stamps: Vec<RequestStamp<'a>>,
    pub locks: Locks<'a>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Field<'a> {
    pub class: &'a str,
    pub field: &'a str,
}

/// The field in which a server notes the arrival of a request.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RequestStamp<'a> {
    pub class: &'a str,
    pub field: &'a str,
    /// By `System.nanoTime()`, and not the wall clock.
    #[serde(default)]
    pub nanos: bool,
}

/// What the names of a pool's fields have in them, the likeliest first.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WordsInFields<'a> {
    #[serde(borrow)]
    pub limit: Names<'a>,
    pub idle: Names<'a>,
    pub lent: Names<'a>,
    pub all: Names<'a>,
}

/// How the names of each sort of lock's classes start.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Locks<'a> {
    pub reentrant: &'a str,
    pub read_write: &'a str,
    pub semaphore: &'a str,
    pub latch: &'a str,
}

#[derive(Deserialize)]
struct Words<'a> {
    in_names: &'a str,
}

static PACKAGES: LazyLock<Packages> = LazyLock::new(|| parse(include_str!("packages.toml")));
pub static FRAMES: LazyLock<Frames> = LazyLock::new(|| parse(include_str!("frames.toml")));
pub static CLASSES: LazyLock<Classes> = LazyLock::new(|| parse(include_str!("classes.toml")));
static WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    parse::<Words>(include_str!("words.toml"))
        .in_names
        .split_whitespace()
        .collect()
});

fn parse<T: Deserialize<'static>>(text: &'static str) -> T {
    toml::from_str(text).expect("the built-in knowledge is valid")
}

fn starts_with_any(class: &str, starts: &[&str]) -> bool {
    let first = class.as_bytes().first();
    starts
        .iter()
        .any(|start| start.as_bytes().first() == first && class.starts_with(start))
}

/// Whether a class is named `suffix`, or its name ends with that after a dot.
pub fn has_suffix(class: &str, suffix: &str) -> bool {
    class
        .strip_suffix(suffix)
        .is_some_and(|package| package.is_empty() || package.ends_with('.'))
}

pub fn is_jdk(class: &str) -> bool {
    starts_with_any(class, &PACKAGES.jdk)
}

pub fn is_lambda(class: &str) -> bool {
    class.contains(PACKAGES.lambda)
}

/// Code that may work for the application. In doubt it does, which only ever weakens a finding.
pub fn may_be_application(class: &str) -> bool {
    !is_jdk(class) && !starts_with_any(class, &PACKAGES.infrastructure)
}

/// An array, or a part of a list, a set or a map.
pub fn is_collection(class: &str) -> bool {
    class.ends_with("[]")
        || (starts_with_any(class, &CLASSES.collections) && !CLASSES.single_values.contains(&class))
}

pub fn is_concurrent(class: &str) -> bool {
    starts_with_any(class, &CLASSES.concurrent)
}

pub fn is_common_word(word: &str) -> bool {
    WORDS.contains(word.to_ascii_lowercase().as_str())
}

pub fn is_a_proxy_of_the_jdk(class: &str) -> bool {
    class.contains(PACKAGES.proxy)
}

/// `com.example` of `com.example.shop.Orders`, and `shop` of `shop.web.Orders`. A first part as
/// short as a top-level domain says nothing by itself.
pub fn root_package(class: &str) -> &str {
    let mut ends = class.match_indices('.').map(|(at, _)| at);
    let first = ends.next().unwrap_or(0);
    &class[..if first <= "com".len() {
        ends.next().unwrap_or(first)
    } else {
        first
    }]
}
