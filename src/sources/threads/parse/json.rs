//! The forms that are JSON: that of `Thread.dump_to_file`, and that of Spring Boot's Actuator.

use std::borrow::Cow;
use std::fmt::Write;

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::Error;
use serde_json::Value;

use super::header::{self, read_blocker, read_token, state_named};
use super::stacks::Stacks;
use crate::model::{State, Text};
use crate::sources::threads::dump::{Blocker, DumpedThread, ThreadDump, Token};

#[derive(Deserialize)]
struct Document<'a> {
    #[serde(rename = "threadDump", borrow)]
    to_file: Option<ToFile<'a>>,
    #[serde(default, borrow)]
    threads: Vec<ThreadInfo<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ToFile<'a> {
    #[serde(default)]
    process_id: Value,
    #[serde(default)]
    time: String,
    #[serde(borrow)]
    thread_containers: Vec<Container<'a>>,
}

#[derive(Deserialize)]
struct Container<'a> {
    /// `<root>`, or a name that ends in an identity hash.
    #[serde(default)]
    container: String,
    #[serde(borrow)]
    threads: Vec<Listed<'a>>,
}

#[derive(Deserialize)]
struct Line<'a>(#[serde(borrow)] Cow<'a, str>);

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Listed<'a> {
    tid: Value,
    name: String,
    r#virtual: bool,
    state: String,
    #[serde(borrow)]
    stack: Vec<Line<'a>>,
    blocked_on: Option<String>,
    waiting_on: Option<String>,
    park_blocker: Value,
    monitors_owned: Vec<Value>,
}

/// `java.lang.management.ThreadInfo`, by its getters.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ThreadInfo<'a> {
    thread_name: String,
    thread_id: Option<i64>,
    thread_state: String,
    blocked_count: u64,
    waited_count: u64,
    lock_info: Option<LockInfo>,
    lock_owner_id: Option<i64>,
    #[serde(borrow)]
    stack_trace: Vec<Element<'a>>,
    locked_monitors: Vec<LockInfo>,
    locked_synchronizers: Vec<LockInfo>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct LockInfo {
    class_name: String,
    identity_hash_code: i64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Element<'a> {
    #[serde(borrow)]
    class_name: Cow<'a, str>,
    #[serde(borrow)]
    method_name: Cow<'a, str>,
    #[serde(borrow)]
    file_name: Option<Line<'a>>,
    line_number: i64,
}

pub fn starts_a_dump(text: &[u8]) -> bool {
    const LOOKED_AT: usize = 200;
    if !matches!(text.first(), Some(b'{' | b'[')) {
        return false;
    }
    let start = || {
        text.iter()
            .take(LOOKED_AT)
            .filter(|byte| !byte.is_ascii_whitespace())
    };
    let marks = [
        r#"{"threadDump":{"#,
        r#"{"threads":[{"#,
        r#"[{"threadName":"#,
    ];
    marks
        .iter()
        .any(|mark| start().take(mark.len()).eq(mark.as_bytes()))
}

/// The dump at the start of a text, and its length.
pub fn read(text: &[u8]) -> Result<(ThreadDump, usize), serde_json::Error> {
    // Spring Boot 1 has the list alone.
    if text.starts_with(b"[") {
        return first_value(text).map(|(threads, length)| (of_actuator(threads), length));
    }
    let (document, length) = first_value::<Document<'_>>(text)?;
    Ok((
        document
            .to_file
            .map_or_else(|| of_actuator(document.threads), of_file),
        length,
    ))
}

fn first_value<'a, T: Deserialize<'a>>(text: &'a [u8]) -> Result<(T, usize), serde_json::Error> {
    let mut values = serde_json::Deserializer::from_slice(text).into_iter();
    let value = values.next().ok_or_else(|| Error::custom("no value"))??;
    Ok((value, values.byte_offset()))
}

/// Up to JDK 26, numbers are written as strings.
fn number(value: &Value) -> Option<i64> {
    value.as_i64().or_else(|| value.as_str()?.parse().ok())
}

fn of_file(dump: ToFile<'_>) -> ThreadDump {
    let mut stacks = Stacks::default();
    let mut threads = Vec::new();
    for listing in dump.thread_containers {
        let container = read_token(&listing.container);
        threads.extend(listing.threads.into_iter().map(|listed| DumpedThread {
            container,
            ..thread_of_a_file(listed, &mut stacks)
        }));
    }
    ThreadDump {
        form: header::TO_FILE,
        pid: number(&dump.process_id),
        local_time_ms: dump
            .time
            .parse::<Timestamp>()
            .ok()
            .map(|time| time.as_millisecond()),
        is_taken_in_turn: true,
        has_identity_hashes: true,
        threads,
        ..ThreadDump::default()
    }
}

fn thread_of_a_file(listed: Listed<'_>, stacks: &mut Stacks) -> DumpedThread {
    listed
        .stack
        .iter()
        .for_each(|line| _ = stacks.push(line.0.as_bytes()));
    let parked_on = listed.park_blocker["object"].as_str();
    let blocker = listed
        .blocked_on
        .as_deref()
        .or(listed.waiting_on.as_deref())
        .or(parked_on)
        .and_then(read_blocker);
    let owned = listed
        .monitors_owned
        .iter()
        .filter_map(|frame| frame["locks"].as_array())
        .flatten();
    let mut thread = DumpedThread {
        number: number(&listed.tid),
        is_virtual: listed.r#virtual,
        state: state_named(&listed.state).unwrap_or_default(),
        frames: stacks.take(),
        locked: owned
            .filter_map(|lock| read_token(lock.as_str()?))
            .collect(),
        blocker: blocker.map(|blocker| Blocker {
            owner_number: number(&listed.park_blocker["owner"]),
            ..blocker
        }),
        name: listed.name,
        ..DumpedThread::default()
    };
    thread.infer_state();
    thread
}

fn of_actuator(threads: Vec<ThreadInfo<'_>>) -> ThreadDump {
    let mut stacks = Stacks::default();
    let thread = |info| thread_of_actuator(info, &mut stacks);
    ThreadDump {
        form: "Actuator",
        has_identity_hashes: true,
        threads: threads.into_iter().map(thread).collect(),
        ..ThreadDump::default()
    }
}

fn thread_of_actuator(info: ThreadInfo<'_>, stacks: &mut Stacks) -> DumpedThread {
    let token = |lock: &LockInfo| Token(lock.identity_hash_code as u64);
    let mut line = String::new();
    for Element {
        class_name,
        method_name,
        file_name,
        line_number,
    } in &info.stack_trace
    {
        let file = file_name.as_ref().map_or("", |name| &name.0);
        line.clear();
        _ = write!(line, "{class_name}.{method_name}({file}:{line_number})");
        stacks.push(line.as_bytes());
    }
    let blocker = info.lock_info.map(|lock| Blocker {
        token: token(&lock),
        class: Text::class_name(&lock.class_name),
        owner_number: info.lock_owner_id.filter(|&id| id > 0),
        owner_name: None,
    });
    DumpedThread {
        name: info.thread_name,
        number: info.thread_id,
        state: state_named(&info.thread_state).unwrap_or(State::Unknown),
        waits: Some(info.blocked_count.wrapping_add(info.waited_count)),
        frames: stacks.take(),
        locked: info
            .locked_monitors
            .iter()
            .chain(&info.locked_synchronizers)
            .map(token)
            .collect(),
        blocker,
        ..DumpedThread::default()
    }
}
