//! Reads the forms that are plain text, a line at a time. A log may have put a time or a name
//! before each line.

use std::mem::take;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use hashbrown::HashSet;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use memchr::memchr2;

use super::deadlock_report::DeadlockReport;
use super::header::{self, Header, Preamble, read_blocker, read_token, state_named};
use super::stacks::Stacks;
use super::{NO_BREAK_SPACE, between, plain_text};
use crate::model::{State, Text};
use crate::sources::threads::ThreadDumpError;
use crate::sources::threads::dump::{DumpedThread, MAX_THREADS, ThreadDump};

/// `jstack` prints no more frames than this.
const PRINTED_FRAMES: usize = 1024;
const LONGEST_LINE: usize = 64 << 10;
/// How many lines before a dump its date may stand.
const LINES_AFTER_A_DATE: u32 = 4;

const BLOCKED: [&str; 3] = [
    "waiting to lock",
    "blocked on",
    "waiting to re-lock in wait()",
];
const WAITING: [&str; 2] = ["waiting on", "parking to wait for"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Outside,
    InThread,
    /// Its locks may follow, but a line of any other kind ends it.
    AfterThread,
    InDeadlockReport,
}

pub struct LineReader<'a> {
    found: &'a mut dyn FnMut(ThreadDump),
    dump: ThreadDump,
    /// A thread that comes again starts the next dump.
    identities: HashSet<(Option<i64>, Option<u64>)>,
    has_title: bool,
    has_end: bool,
    /// Lines are cut or wrapped, or a log has written into a stack.
    is_garbled: bool,
    /// The same of the current thread, whose state line may yet show where its own frames begin.
    is_thread_garbled: bool,
    report: DeadlockReport,
    place: Place,
    thread: Option<DumpedThread>,
    prefix: usize,
    stacks: Stacks,
    /// The last line that may be a dump's date or a thread's bare name, and how many
    /// lines ago that was.
    previous: (Vec<u8>, u32),
    preamble: Option<Preamble>,
}

impl<'a> LineReader<'a> {
    pub fn new(found: &'a mut dyn FnMut(ThreadDump)) -> Self {
        Self {
            found,
            dump: ThreadDump::default(),
            identities: HashSet::new(),
            has_title: false,
            has_end: false,
            is_garbled: false,
            is_thread_garbled: false,
            report: DeadlockReport::default(),
            place: Place::Outside,
            thread: None,
            prefix: 0,
            stacks: Stacks::default(),
            previous: (Vec::new(), 0),
            preamble: None,
        }
    }

    pub fn add(&mut self, line: &[u8]) -> Result<(), ThreadDumpError> {
        let is_in_a_thread = matches!(self.place, Place::InThread | Place::AfterThread);
        let body = line.get(self.prefix..).unwrap_or_default().trim_ascii();
        // Most lines of a dump are frames, and most lines of a log are nothing.
        if is_in_a_thread
            && body
                .strip_prefix(b"at ")
                .is_some_and(|frame| self.stacks.push(frame))
        {
            return Ok(());
        }
        self.previous.1 = self.previous.1.saturating_add(1);
        if is_in_a_thread && body.is_empty() {
            self.place = Place::AfterThread;
        } else if line.len() <= LONGEST_LINE && (self.place != Place::Outside || may_matter(line)) {
            self.add_text(line);
        } else {
            self.remember(line);
        }
        if self.dump.threads.len() > MAX_THREADS {
            Err(ThreadDumpError::TooManyThreads)
        } else {
            Ok(())
        }
    }

    pub fn add_whole(&mut self, dump: ThreadDump) {
        self.finish();
        (self.found)(dump);
    }

    /// Ends the current dump.
    pub fn finish(&mut self) {
        self.end_thread();
        let mut dump = take(&mut self.dump);
        take(&mut self.report).apply(&mut dump.threads);
        dump.was_searched_for_deadlocks = self.has_end && dump.form == header::JSTACK;
        dump.is_cut_short =
            take(&mut self.has_title) && !self.has_end && dump.form == header::JSTACK;
        dump.is_garbled = take(&mut self.is_garbled);
        dump.is_taken_in_turn = dump.form == header::TO_FILE;
        dump.has_identity_hashes = [header::TO_FILE, header::THREAD_INFO].contains(&dump.form);
        (self.has_end, self.stacks) = (false, Stacks::default());
        self.identities.clear();
        if !dump.threads.is_empty() {
            (self.found)(dump);
        }
    }

    fn add_text(&mut self, bytes: &[u8]) {
        let line = &*plain_text(bytes);
        if let Some(header) = header::read(line) {
            self.start_thread(header);
        } else if self.thread.is_some() && self.add_to_thread(line) {
            self.place = Place::InThread;
        } else if line.contains("Full thread dump") || line.contains("Deadlock Detection:") {
            self.finish();
            self.has_title = line.contains("Full thread dump");
            self.dump.local_time_ms = self.recent_date();
            self.dump.version = between(line, "VM (", ' ').and_then(Text::version);
        } else if line.contains("Java-level deadlock") {
            self.end_thread();
            self.place = Place::InDeadlockReport;
        } else if line.contains("JNI global ref") || line.contains("Java stack information") {
            self.end_thread();
            self.has_end = true;
        } else if self.place == Place::InDeadlockReport {
            self.report.add(line);
            self.remember(bytes);
        } else if line.contains("Thread.State: ") {
            self.start_bare_thread(line);
        } else {
            if self.place == Place::AfterThread {
                self.end_thread();
            }
            self.is_thread_garbled |= self.place == Place::InThread && spoils_a_stack(line);
            self.remember(bytes);
        }
    }

    fn remember(&mut self, line: &[u8]) {
        if self.previous.1 == 1 {
            self.preamble = Preamble::read(&self.previous.0, line).or(self.preamble);
        }
        if line
            .trim_ascii_end()
            .last()
            .is_some_and(|&last| last.is_ascii_digit() || b"\"Z".contains(&last))
        {
            self.previous.0.clear();
            self.previous.0.extend(line.iter().take(LONGEST_LINE));
            self.previous.1 = 0;
        }
    }

    /// `2025-03-01 10:00:00` at the end of a line, or `2025-03-01T10:00:00.123Z`.
    fn recent_date(&self) -> Option<i64> {
        let line = plain_text(&self.previous.0);
        let line = (self.previous.1 <= LINES_AFTER_A_DATE).then_some(line.trim_end())?;
        let text = line
            .strip_suffix('Z')
            .or_else(|| line.get(line.len().checked_sub("2025-03-01 10:00:00".len())?..))?;
        Some(
            TimeZone::UTC
                .to_timestamp(text.parse::<DateTime>().ok()?)
                .ok()?
                .as_millisecond(),
        )
    }

    fn start_thread(&mut self, header: Header) {
        self.end_thread();
        // The system gives an ended thread's id to a new one, so that counts only
        // where there is no number.
        let identity = (
            header.thread.number,
            header
                .thread
                .system_id
                .filter(|_| header.thread.number.is_none()),
        );
        if identity != (None, None) && !self.identities.insert(identity) {
            self.finish();
            self.identities.insert(identity);
        }
        if self.dump.threads.is_empty() {
            self.dump.form = header.form;
            if let Some(Preamble { pid, time_ms }) = self
                .preamble
                .take()
                .filter(|_| header.form == header::TO_FILE)
            {
                (self.dump.pid, self.dump.local_time_ms) = (Some(pid), Some(time_ms));
            }
            self.dump.local_time_ms = self.dump.local_time_ms.or_else(|| self.recent_date());
        }
        self.has_end |= header.thread.name == "VM Thread";
        (self.thread, self.prefix, self.place) =
            (Some(header.thread), header.prefix, Place::InThread);
    }

    fn start_bare_thread(&mut self, state_line: &str) {
        let name = header::bare_name(&plain_text(&self.previous.0))
            .filter(|_| self.previous.1 == 1)
            .map(String::from);
        if let Some(name) = name {
            self.start_thread(Header {
                thread: DumpedThread {
                    name,
                    ..Default::default()
                },
                form: "text",
                prefix: 0,
            });
            self.add_to_thread(state_line);
        } else {
            self.is_garbled |= !self.dump.threads.is_empty() && !self.has_end;
        }
    }

    fn end_thread(&mut self) {
        self.place = Place::Outside;
        let Some(mut thread) = self.thread.take() else {
            return;
        };
        thread.frames = self.stacks.take();
        self.is_garbled |= take(&mut self.is_thread_garbled);
        thread.is_truncated |= thread.frames.len() >= PRINTED_FRAMES;
        // The JVM's own threads, such as those of the collector, have no state.
        if thread.frames.is_empty() && thread.state == State::Unknown && thread.number.is_none() {
            return;
        }
        let is_in_java_code = thread.state == State::Runnable
            && thread
                .frames
                .first()
                .is_some_and(|top| !top.is_a_monitor_wait());
        thread.awaits_class = thread
            .awaits_class
            .filter(|class| class.is_some() || is_in_java_code);
        thread.infer_state();
        self.dump.threads.push(thread);
    }

    /// Returns whether the line belongs to the current thread.
    fn add_to_thread(&mut self, line: &str) -> bool {
        let Some(thread) = &mut self.thread else {
            return false;
        };
        let text = line
            .get(self.prefix..)
            .filter(|_| self.prefix > 0)
            .unwrap_or(line)
            .trim();
        if let Some(item) = text
            .strip_prefix("- ")
            .or_else(|| Some(line.split_once("\t- ")?.1))
        {
            let is_a_frame = item.contains(" @bci=") && self.stacks.push(item.as_bytes());
            return is_a_frame || add_lock(thread, item.trim_start());
        }
        if let Some((_, state)) = line
            .split_once("Thread.State: ")
            .filter(|_| thread.state == State::Unknown)
        {
            // Any frames so far were a log's.
            self.stacks.take();
            self.is_thread_garbled = false;
            thread.state = state
                .split_whitespace()
                .next()
                .and_then(state_named)
                .unwrap_or_default();
        } else if let Some(blocker) = text
            .strip_prefix("on ")
            .or_else(|| Some(text.split_once(" to release lock on ")?.1))
        {
            thread.blocker = read_blocker(blocker);
        } else if text.starts_with("Carrying virtual thread") {
            (thread.state, self.dump.has_virtual_threads) = (State::Runnable, true);
        } else if text == "..." {
            thread.is_truncated = true;
        } else if let Some((_, number)) = text.split_once("Mounted virtual thread #") {
            let thread = DumpedThread {
                number: number.parse().ok(),
                is_virtual: true,
                ..DumpedThread::default()
            };
            self.start_thread(Header {
                thread,
                form: header::JSTACK,
                prefix: self.prefix,
            });
        } else if !text.contains("ocked ownable synchronizers")
            && !text.contains("Number of locked synchronizers")
        {
            let frame = ["\tat ", " at "]
                .iter()
                .find_map(|at| line.split_once(at))
                .map(|(_, frame)| frame.trim());
            let bare = (self.dump.form == header::TO_FILE).then_some(text);
            return frame
                .or(bare)
                .is_some_and(|frame| self.stacks.push(frame.as_bytes()));
        }
        true
    }
}

/// Half of a frame, or the start of an exception's stack trace.
fn spoils_a_stack(line: &str) -> bool {
    let first_word = line
        .split_whitespace()
        .next()
        .unwrap_or_default()
        .trim_end_matches(':');
    let is_a_broken_frame = first_word == "at" && !line.contains(')');
    is_a_broken_frame || first_word.ends_with("Exception") || first_word.ends_with("Error")
}

/// Outside a dump, a line matters only if it may start a thread or a section.
fn may_matter(line: &[u8]) -> bool {
    static MARKS: LazyLock<AhoCorasick> = LazyLock::new(|| {
        let marks = [
            "Id=",
            "id=",
            " t@",
            "Thread.State",
            "(state",
            "thread dump",
            "eadlock",
            "JNI ",
            "Java stack",
        ];
        AhoCorasick::new(marks).expect("the marks are few")
    });
    MARKS.is_match(line) || memchr2(b'#', NO_BREAK_SPACE, line).is_some()
}

/// Reads what follows a dash. Returns whether that is about a lock.
fn add_lock(thread: &mut DumpedThread, item: &str) -> bool {
    let after = |verbs: &[&str]| verbs.iter().find_map(|verb| item.strip_prefix(verb));
    if let Some(class) = item.strip_prefix("waiting on the Class initialization monitor for ") {
        thread.awaits_class = Some(Text::class_name(class));
    } else if let Some(object) = after(&BLOCKED).or_else(|| after(&WAITING)) {
        if thread.state == State::Unknown && after(&BLOCKED[..1]).is_some() {
            thread.state = State::Blocked;
        }
        // A header may have named the same object, and its owner too.
        thread.blocker = thread.blocker.take().or_else(|| read_blocker(object));
    } else if let Some(token) = read_token(after(&["locked", "Locked"]).unwrap_or(item)) {
        thread.locked.push(token);
    } else {
        return item.starts_with("None") || item.starts_with("eliminated");
    }
    true
}
