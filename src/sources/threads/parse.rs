//! Reads the output of `jstack`, `jcmd Thread.print` and `jcmd Thread.dump_to_file`, plain or JSON.
//!
//! Lines that belong to no thread are passed over, so a dump can lie in the middle of a log.

use std::sync::LazyLock;

use jiff::civil::DateTime;
use regex_lite::Regex;
use serde_json::Value;

use crate::model::{Address, Frame, Text, parse_frame};

#[derive(Debug, Default, PartialEq)]
pub struct ThreadDump {
    pub pid: Option<i64>,
    /// When it was taken, in the time zone of a JVM that does not name it.
    pub local_time: Option<DateTime>,
    pub threads: Vec<DumpedThread>,
}

#[derive(Debug, Default, PartialEq)]
pub struct DumpedThread {
    /// The plain part of its name.
    pub name: Text,
    /// `elapsed=`, the time since it was started.
    pub age_ms: Option<u64>,
    pub number: Option<i64>,
    pub native: Option<Address>,
    pub frames: Vec<Frame>,
    /// Monitors, each by a token that means something only within this dump.
    pub locked: Vec<String>,
    /// The monitor that it is blocked on, and that monitor's class.
    pub wants: Option<(String, Option<Text>)>,
    /// The monitor that it has given up in `Object.wait`, though an outer frame still says "locked".
    pub released: Option<String>,
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

/// `"name" #12 daemon prio=5 ... tid=0x...`
static JSTACK_HEADER: LazyLock<Regex> = LazyLock::new(|| pattern(r#""(.*)" (?:#(\d+) )?.*?\btid=(0x[0-9a-fA-F]+)"#));
/// `#12 "name" ...`
static FILE_HEADER: LazyLock<Regex> = LazyLock::new(|| pattern(r#"^#(\d+) "(.*)""#));

/// Every dump in the text, in order.
pub fn parse(text: &str) -> Vec<ThreadDump> {
    let json = text.find("\"threadDump\"").and_then(|key| text[..key].rfind('{'));
    let dumps: Vec<ThreadDump> = match json {
        Some(start) => serde_json::Deserializer::from_str(&text[start..])
            .into_iter()
            .map_while(Result::ok)
            .map(|json| from_json(&json))
            .collect(),
        None => from_lines(text),
    };
    dumps.into_iter().filter(|dump| !dump.threads.is_empty()).collect()
}

fn from_lines(text: &str) -> Vec<ThreadDump> {
    let mut dumps = vec![ThreadDump::default()];
    let mut numbers = hashbrown::HashSet::new();
    // `jstack` repeats the threads of a deadlock at its end, and a carrier's entry has its virtual thread's frames.
    let mut in_thread = false;
    let mut previous = "";
    for line in text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty()) {
        if let Some(thread) = header(line) {
            // A number that comes again starts the next dump.
            if thread.number.is_some_and(|number| !numbers.insert(number)) {
                numbers = thread.number.into_iter().collect();
                dumps.push(ThreadDump::default());
            }
            dumps.last_mut().expect("there is always one").threads.push(thread);
            in_thread = true;
        } else if line.contains("Full thread dump") {
            numbers.clear();
            dumps.push(ThreadDump { local_time: date_at_end_of(previous), ..ThreadDump::default() });
        } else if ["Java-level deadlock", "Mounted virtual thread", "JNI global ref"]
            .iter()
            .any(|end| line.contains(end))
        {
            in_thread = false;
        } else if let Some(thread) = dumps.last_mut().and_then(|dump| dump.threads.last_mut()).filter(|_| in_thread) {
            add_line(thread, line);
        }
        previous = line;
    }
    dumps
}

fn date_at_end_of(line: &str) -> Option<DateTime> {
    line.get(line.len().checked_sub("2025-03-01 10:00:00".len())?..)?.parse().ok()
}

fn elapsed_ms(header: &str) -> Option<u64> {
    let seconds: f64 = header.rsplit_once(" elapsed=")?.1.split_once('s')?.0.replace(',', ".").parse().ok()?;
    Some((seconds * 1000.0) as u64)
}

fn header(line: &str) -> Option<DumpedThread> {
    let (name, number, native) = if line.starts_with('#') && line.contains('"') {
        let found = FILE_HEADER.captures(line)?;
        (found.get(2), found.get(1), None)
    } else {
        let found = line.contains("tid=0x").then(|| JSTACK_HEADER.captures(line))??;
        (found.get(1), found.get(2), found.get(3))
    };
    Some(DumpedThread {
        name: Text::name(name?.as_str()),
        number: number.and_then(|number| number.as_str().parse().ok()),
        age_ms: elapsed_ms(line),
        native: native.and_then(|native| native.as_str().parse().ok()),
        ..DumpedThread::default()
    })
}

/// A log may have put a time or a container's name before each line.
fn add_line(thread: &mut DumpedThread, line: &str) {
    let monitor = |verb: &str| {
        let (token, rest) = line.split_once(verb)?.1.trim_start().strip_prefix('<')?.split_once('>')?;
        let class = rest.split_once("(a ").map(|(_, class)| class).or_else(|| Some(token.split_once('@')?.0));
        Some((token.to_owned(), class.and_then(|class| class.split([' ', ')']).next()).map(Text::symbol)))
            .filter(|_| !token.contains(' '))
    };
    if let Some((token, _)) = monitor("- locked") {
        thread.locked.push(token);
    } else if let Some(wanted) = monitor("- waiting to lock").or_else(|| monitor("- waiting to re-lock in wait()")) {
        thread.released = Some(wanted.0.clone());
        thread.wants = Some(wanted);
    } else if let Some((token, _)) = monitor("- waiting on") {
        thread.released = Some(token);
    } else {
        let after_at = ["\tat ", " at "].iter().find_map(|at| line.split_once(at)).map(|(_, frame)| frame);
        thread.frames.extend(parse_frame(after_at.unwrap_or(line)));
    }
}

fn from_json(json: &Value) -> ThreadDump {
    fn list(value: &Value) -> impl Iterator<Item = &Value> {
        value.as_array().into_iter().flatten()
    }
    let number = |value: &Value| value.as_i64().or_else(|| value.as_str()?.parse().ok());
    let token = |value: &Value| value.as_str().map(str::to_owned);
    let thread = |thread: &Value| DumpedThread {
        name: Text::name(thread["name"].as_str().unwrap_or_default()),
        number: number(&thread["tid"]),
        native: None,
        age_ms: None,
        frames: list(&thread["stack"]).filter_map(|frame| parse_frame(frame.as_str()?)).collect(),
        locked: list(&thread["monitorsOwned"]).flat_map(|owned| list(&owned["locks"])).filter_map(token).collect(),
        wants: token(&thread["blockedOn"])
            .map(|wanted| (wanted.clone(), wanted.split_once('@').map(|(class, _)| Text::symbol(class)))),
        released: token(&thread["waitingOn"]),
    };
    let dump = &json["threadDump"];
    ThreadDump {
        pid: number(&dump["processId"]),
        local_time: None,
        threads: list(&dump["threadContainers"])
            .flat_map(|container| list(&container["threads"]))
            .map(thread)
            .collect(),
    }
}
