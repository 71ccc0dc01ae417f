//! Stack frames.

use std::ops::Deref;
use std::sync::Arc;

use super::Text;
use crate::knowledge::{FRAMES, Shown, has_suffix, is_jdk, may_be_application};

/// Innermost frame first. Threads with the same stack share it.
pub type Stack = Arc<[Frame]>;

/// One call on a thread's stack. Many stacks share it, so what its name says of it is worked out
/// once.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Frame(Arc<Call>);

/// The fields of a [`Frame`].
#[derive(Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Call {
    /// With dots.
    pub class: Text,
    /// `?` where the dump does not say.
    pub method: Text,
    /// The source file.
    pub file: Option<Text>,
    /// The line in it.
    pub line: Option<u32>,
    pub is_jdk: bool,
    /// See [`may_be_application`].
    pub may_be_application: bool,
    pub shown: Shown,
    pub sign: Sign,
}

/// What a frame is a sign of, by those lists of `frames.toml` that are looked for in every stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Sign {
    ServesARequest,
    WorksForAnExecutor,
    Connector,
    EventLoop,
    HandsOn,
    StartsOrEnds,
    /// The borrowers of this library wait here.
    PoolWait(&'static str),
    Other,
}

impl Deref for Frame {
    type Target = Call;

    fn deref(&self) -> &Call {
        &self.0
    }
}

impl Frame {
    pub fn new(class: Text, method: Text, file: Option<Text>, line: Option<u32>) -> Self {
        let mut call = Call {
            is_jdk: is_jdk(&class),
            may_be_application: may_be_application(&class),
            shown: Shown::of(&class),
            sign: Sign::Other,
            class,
            method,
            file,
            line,
        };
        call.sign = call.listed_sign().unwrap_or(Sign::Other);
        Self(Arc::new(call))
    }

    pub fn without_line(class: Text, method: Text) -> Self {
        Self::new(class, method, None, None)
    }

    /// The same for the stacks that share it, and quicker to compare than its names.
    pub fn address(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    pub fn is_in_the_method_of(&self, other: &Self) -> bool {
        self.class == other.class && self.method == other.method
    }

    pub fn is_a_monitor_wait(&self) -> bool {
        self.is_any(&FRAMES.monitor_waits)
    }
}

impl Call {
    fn listed_sign(&self) -> Option<Sign> {
        let lists = [
            (Sign::ServesARequest, &FRAMES.serves_a_request),
            (Sign::WorksForAnExecutor, &FRAMES.works_for_an_executor),
            (Sign::Connector, &FRAMES.connectors),
            (Sign::EventLoop, &FRAMES.event_loops),
            (Sign::HandsOn, &FRAMES.hands_on),
            (Sign::StartsOrEnds, &FRAMES.starts_or_ends),
        ];
        let pool_waits = FRAMES.pool_waits.iter();
        let pool_waits = pool_waits.map(|(library, waits)| (Sign::PoolWait(library), waits));
        let mut lists = lists.into_iter().chain(pool_waits);
        Some(lists.find(|(_, list)| self.is_any(list))?.0)
    }

    /// Whether this is `Class.method`, where the class may be `*` or lack the start of its package.
    #[inline]
    pub fn is(&self, pattern: &str) -> bool {
        // Nearly every pattern fails, and mostly for want of a dot in the right place.
        let Some(dot) = pattern.len().checked_sub(self.method.len() + 1) else {
            return false;
        };
        if pattern.as_bytes()[dot] != b'.'
            || pattern.as_bytes().last() != self.method.as_bytes().last()
            || pattern[dot + 1..] != *self.method
        {
            return false;
        }
        let class = &pattern[..dot];
        class == "*" || has_suffix(&self.class, class)
    }

    pub fn is_any(&self, patterns: &[&str]) -> bool {
        patterns.iter().any(|pattern| self.is(pattern))
    }
}

/// Reads `at loader/module@1/a.B.method(module@1/B.java:12)`, as Java prints a frame
/// in its various ways.
pub fn parse_frame(line: &str) -> Option<Frame> {
    let line = line.trim();
    let (call, place) = line.strip_prefix("at ").unwrap_or(line).split_once('(')?;
    let place = place.split_once(')')?.0;
    let (class, method) = call.rsplit_once('.').filter(|_| !call.contains(' '))?;
    // A hidden class's own name has a slash before its number.
    let class = class
        .rsplit('/')
        .find(|part| !part.starts_with(|first: char| first.is_ascii_digit()))?;
    let (file, line) = place.rsplit('/').next()?.split_once(':').unzip();
    let line = line.and_then(|line| line.parse().ok());
    let file = file.filter(|_| line.is_some()).and_then(Text::class_name);
    Some(Frame::new(
        Text::class_name(class)?,
        Text::class_name(method)?,
        file,
        line,
    ))
}
