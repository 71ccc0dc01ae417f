//! The line that starts a thread, in each form.
//!
//! ```text
//! "main" #1 prio=5 cpu=1.20ms elapsed=9.31s tid=0x7f00 nid=0x1a runnable       jstack, jcmd, jhsdb, IntelliJ
//! "main" Id=1 BLOCKED on java.lang.Object@6f1 owned by "other" Id=7            ThreadInfo, Arthas
//! "main" - Thread t@1                                                          Actuator, VisualVM
//! #1 "main" WAITING 2025-03-01T10:00:00Z                                       Thread.dump_to_file
//! Thread 4711: (state = IN_NATIVE)                                             jstack -F
//! ```

use jiff::Timestamp;

use super::{between, leading_number};
use crate::model::{Address, State, Text};
use crate::sources::threads::dump::{Blocker, DumpedThread, Token};

pub const JSTACK: &str = "jstack";
pub const TO_FILE: &str = "Thread.dump_to_file";
pub const THREAD_INFO: &str = "ThreadInfo";
const FORCED: &str = "jstack -F";

pub struct Header {
    pub thread: DumpedThread,
    pub form: &'static str,
    /// The length of what a log has put before it.
    pub prefix: usize,
}

/// The two lines with which `Thread.dump_to_file` starts a plain text.
#[derive(Clone, Copy)]
pub struct Preamble {
    pub pid: i64,
    pub time_ms: i64,
}

impl Preamble {
    pub fn read(first: &[u8], second: &[u8]) -> Option<Self> {
        let text = |line| str::from_utf8(line).ok();
        let second = Some(second.trim_ascii()).filter(|line| line.ends_with(b"Z"))?;
        Some(Self {
            pid: text(first.trim_ascii())?.parse().ok()?,
            time_ms: text(second)?.parse::<Timestamp>().ok()?.as_millisecond(),
        })
    }
}

pub fn read(line: &str) -> Option<Header> {
    let Some(open) = line.find('"') else {
        return forced(line);
    };
    let (before, quoted) = (&line[..open], &line[open + 1..]);
    if let Some(header) = to_file(before, quoted) {
        return Some(header);
    }
    // A name may have quotes in it.
    let mut ends = quoted
        .match_indices("\" ")
        .map(|(at, _)| (&quoted[..at], &quoted[at + 1..]));
    let (name, rest) = ends.find(|(_, rest)| starts_details(rest))?;
    let (thread, form) = if rest.contains(" tid=") || rest.contains(" os_prio=") {
        (jstack(rest), JSTACK)
    } else {
        (thread_info(rest)?, THREAD_INFO)
    };
    Some(Header {
        thread: DumpedThread {
            name: name.into(),
            ..thread
        },
        form,
        prefix: open,
    })
}

/// A name that stands alone on its line. It starts a thread only if a state follows.
pub fn bare_name(line: &str) -> Option<&str> {
    line.trim().strip_prefix('"')?.strip_suffix('"')
}

fn starts_details(rest: &str) -> bool {
    let starts = [
        "#",
        "daemon",
        "prio=",
        "os_prio=",
        "tid=",
        "Id=",
        "id=",
        "- Thread t@",
    ];
    starts
        .iter()
        .any(|start| rest.trim_start().starts_with(start))
}

fn jstack(rest: &str) -> DumpedThread {
    let mut thread = DumpedThread::default();
    for word in rest.split(' ') {
        let (key, value) = word.split_once('=').unwrap_or((word, ""));
        match key {
            "cpu" => thread.cpu_us = thousandths(value.trim_end_matches("ms")),
            "elapsed" => thread.age_ms = thousandths(value.trim_end_matches('s')),
            "nid" => thread.system_id = leading_number(value).filter(|&id| id != 0),
            // IntelliJ writes 0 here, or the thread's number.
            "tid" => {
                thread.native = leading_number(value)
                    .filter(|&tid| tid > u64::from(u16::MAX))
                    .map(Address)
            }
            _ => {
                thread.number = thread
                    .number
                    .or_else(|| key.strip_prefix('#')?.parse().ok())
            }
        }
    }
    // With the state RUNNABLE, this is all that an older JVM says of a wait for a class.
    thread.awaits_class = rest.contains(" in Object.wait()").then_some(None);
    thread
}

/// `12.34` as 12,340. The JVM writes a comma in some locales.
fn thousandths(number: &str) -> Option<u64> {
    Some((number.replace(',', ".").parse::<f64>().ok()? * 1000.0).round() as u64)
}

fn thread_info(rest: &str) -> Option<DumpedThread> {
    let (own, blocker) = rest.split_once(" on ").unwrap_or((rest, ""));
    let id = ["Id=", "id=", "Thread t@"]
        .iter()
        .find_map(|key| own.split_once(key))?
        .1;
    let state = own.split([' ', '=']).find_map(state_named);
    (state.is_some() || own.contains("t@")).then_some(DumpedThread {
        number: Some(leading_number(id)? as i64),
        state: state.unwrap_or_default(),
        blocker: read_blocker(blocker),
        ..DumpedThread::default()
    })
}

fn to_file(before: &str, quoted: &str) -> Option<Header> {
    let (prefix, number) = before.strip_suffix(' ')?.rsplit_once('#')?;
    let (name, rest) = quoted.rsplit_once('"')?;
    let mut words = rest.split_whitespace().peekable();
    let is_virtual = words.next_if_eq(&"virtual").is_some();
    let state = words.next().map_or(Some(State::Unknown), state_named)?;
    let thread = DumpedThread {
        name: name.into(),
        number: Some(number.parse().ok()?),
        is_virtual,
        state,
        ..Default::default()
    };
    Some(Header {
        thread,
        form: TO_FILE,
        prefix: prefix.len(),
    })
}

/// Its "state" is the JVM's inner one, in which every thread that does not run is BLOCKED.
fn forced(line: &str) -> Option<Header> {
    let (prefix, id) = line
        .split_once('=')?
        .0
        .strip_suffix(": (state ")?
        .rsplit_once("Thread ")?;
    let thread = DumpedThread {
        system_id: Some(leading_number(id.trim_start_matches("t@"))?),
        ..Default::default()
    };
    Some(Header {
        thread,
        form: FORCED,
        prefix: prefix.len(),
    })
}

pub fn state_named(word: &str) -> Option<State> {
    match word {
        "RUNNABLE" => Some(State::Runnable),
        "BLOCKED" => Some(State::Blocked),
        "WAITING" => Some(State::Waiting),
        "TIMED_WAITING" => Some(State::TimedWaiting),
        _ => None,
    }
}

/// Reads `<0x7f00> (a java.lang.Object)`, `<java.lang.Object@6f1>` or `java.lang.Object@6f1`, and
/// any owner after it.
pub fn read_blocker(text: &str) -> Option<Blocker> {
    let (object, rest) = split_object(text);
    let class = between(rest, "(a ", ')').or_else(|| Some(object.rsplit_once('@')?.0));
    let owner = rest
        .split_once("owned by \"")
        .and_then(|(_, owner)| owner.rsplit_once('"'));
    let owner_id = owner
        .and_then(|(_, after)| after.split_once(['=', '@']))
        .map(|(_, id)| id);
    let owner_id = owner_id.or_else(|| Some(rest.split_once("owner #")?.1));
    Some(Blocker {
        token: read_token(text)?,
        class: class.and_then(|class| Text::class_name(class.split(' ').next()?)),
        owner_number: owner_id
            .and_then(leading_number)
            .map(|number| number as i64),
        owner_name: owner.map(|(name, _)| name.into()),
    })
}

pub fn read_token(text: &str) -> Option<Token> {
    let digits = split_object(text)
        .0
        .rsplit('@')
        .next()?
        .trim_start_matches("0x");
    u64::from_str_radix(digits, 16).ok().map(Token)
}

fn split_object(text: &str) -> (&str, &str) {
    let text = text.trim_start().trim_start_matches('<');
    text.split_once(['>', ' ', ',']).unwrap_or((text, ""))
}
