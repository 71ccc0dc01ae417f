//! One thread dump, as it was written, whatever its form.

use crate::knowledge::FRAMES;
use crate::model::{Address, Frame, LockKind, Stack, State, Text, stack};

pub const MAX_THREADS: usize = 4_000_000;
const FIRST_WITH_VIRTUAL_THREADS: u32 = 21;

#[derive(Debug, Default)]
pub struct ThreadDump {
    /// The tool that wrote it.
    pub form: &'static str,
    pub pid: Option<i64>,
    /// When it was taken, as if the JVM's time zone were UTC.
    pub local_time_ms: Option<i64>,
    /// It is of a form that has an end, and lacks that.
    pub is_cut_short: bool,
    /// Some lines were cut, wrapped or written into.
    pub is_garbled: bool,
    /// From its title. JDK 8 gives that of HotSpot there, as in `25.402-b06`.
    pub version: Option<Text>,
    pub has_virtual_threads: bool,
    /// The JVM has looked for circles itself, and so named every owner in one.
    pub was_searched_for_deadlocks: bool,
    /// The JVM was not stopped for it.
    pub is_taken_in_turn: bool,
    /// Its tokens are identity hashes, which stay with an object. The collector changes addresses.
    pub has_identity_hashes: bool,
    pub threads: Vec<DumpedThread>,
}

#[derive(Debug, Default)]
pub struct DumpedThread {
    /// Whole, and so not safe to print. `jstack -F` gives none.
    pub name: String,
    pub number: Option<i64>,
    pub native: Option<Address>,
    /// The system's id for it.
    pub system_id: Option<u64>,
    pub is_virtual: bool,
    pub state: State,
    /// `elapsed=`, the time since it was started.
    pub age_ms: Option<u64>,
    /// `cpu=`, in microseconds.
    pub cpu_us: Option<u64>,
    /// How often it has waited or been blocked.
    pub waits: Option<u64>,
    pub frames: Stack,
    /// The outer frames are left out.
    pub is_truncated: bool,
    /// The monitors and the locks that it has.
    pub locked: Vec<Token>,
    pub blocker: Option<Blocker>,
    /// The executor under which the dump lists it.
    pub container: Option<Token>,
    /// It waits for a class to be initialised, and that class if the dump names it.
    pub awaits_class: Option<Option<Text>>,
}

/// An object's address or identity hash.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Token(pub u64);

/// What a thread is blocked on, parked on, or waiting on.
#[derive(Clone, Debug, Default)]
pub struct Blocker {
    pub token: Token,
    pub class: Option<Text>,
    pub owner_number: Option<i64>,
    pub owner_name: Option<String>,
}

impl DumpedThread {
    /// The sort of lock that it is queued for. A thread in `Object.wait` is queued
    /// only once it has been woken.
    pub fn wanted_kind(&self) -> Option<LockKind> {
        let blocker = self.blocker.as_ref()?;
        match self.state {
            State::Blocked => Some(LockKind::Monitor),
            State::Waiting | State::TimedWaiting => LockKind::of_class(blocker.class.as_ref()?),
            State::Runnable | State::Unknown => None,
        }
    }

    /// What it has now. A frame goes on saying "locked" of a monitor that
    /// `Object.wait` has given up.
    pub fn held(&self) -> impl Iterator<Item = Token> {
        let is_in_a_wait = self.frames.first().is_some_and(Frame::is_a_monitor_wait);
        let given_up = match &self.blocker {
            Some(blocker) if is_in_a_wait || self.state == State::Blocked => Some(blocker.token),
            None if is_in_a_wait => self.locked.first().copied(),
            _ => None,
        };
        self.locked
            .iter()
            .copied()
            .filter(move |&token| Some(token) != given_up)
    }

    /// The queue at which it waits between two jobs, if it does.
    pub fn own_queue(&self) -> Option<Token> {
        let token = self.blocker.as_ref()?.token;
        let top = stack::top(&self.frames);
        (stack::has(top, &FRAMES.idle) || stack::has(top, &FRAMES.awaits_garbage)).then_some(token)
    }

    /// For the forms that give no states. A thread whose innermost frame is Java code
    /// may run, or be blocked.
    pub fn infer_state(&mut self) {
        let Some(innermost) = self.frames.first().filter(|_| self.state == State::Unknown) else {
            return;
        };
        if stack::has(stack::top(&self.frames), &FRAMES.with_a_limit) {
            self.state = State::TimedWaiting;
        } else if innermost.is_any(&FRAMES.parked) {
            self.state = State::Waiting;
        } else if innermost.line.is_none() {
            self.state = State::Runnable;
        }
    }
}

impl ThreadDump {
    /// Only the form that does not stop the JVM lists them.
    pub fn hides_virtual_threads(&self) -> bool {
        let is_recent = self.version.as_ref().is_some_and(|version| {
            let major = version
                .split(['.', '-', '+'])
                .next()
                .and_then(|major| major.parse::<u32>().ok());
            major >= Some(FIRST_WITH_VIRTUAL_THREADS) && !version.contains("-b")
        });
        let serves_them = |thread: &DumpedThread| {
            let mut helpers = FRAMES.helpers_of_virtual_threads.iter();
            helpers.any(|start| thread.name.starts_with(start))
                || (is_recent && thread.name.starts_with(FRAMES.possible_carriers))
        };
        !self.is_taken_in_turn && (self.has_virtual_threads || self.threads.iter().any(serves_them))
    }

    /// As a log viewer exports them, newest first.
    pub fn has_reversed_lines(&self) -> bool {
        let is_upside_down = |thread: &&DumpedThread| {
            thread.frames.len() > 1 && thread.frames[0].is_any(&FRAMES.thread_starts)
        };
        self.threads.iter().filter(is_upside_down).count() > 1
    }

    /// A tool's top few threads, or a part pasted into a ticket, lack those that every JVM has.
    pub fn has_every_thread(&self) -> bool {
        let is_the_jvms = |thread: &DumpedThread| {
            thread.name.starts_with(FRAMES.reference_handler_name)
                || thread
                    .frames
                    .last()
                    .is_some_and(|frame| frame.is_any(&FRAMES.reference_handler))
        };
        !self.is_cut_short && self.threads.iter().any(is_the_jvms)
    }
}
