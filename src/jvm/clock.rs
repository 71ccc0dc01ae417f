//! When the application stopped for the dump, on each of the JVM's two clocks.
//!
//! The file's own time is no answer: HotSpot takes it after the collection that starts the dump,
//! which can last longer than any loan. And it says nothing of `System.nanoTime()`, which HikariCP
//! uses. So each is an interval.

use super::{Executors, Jvm};
use crate::model::{Age, NANOS_IN_MS, NEVER_MS};

/// The slow end of what a full collection takes on two cores.
const OBJECTS_COLLECTED_IN_MS: u64 = 10_000;
/// A timer that is this late was held up by the collection. Less can be a busy machine.
const LATE_MS: i64 = 1000;
const YEAR_MS: u64 = 365 * 86_400_000;

/// A moment that a library has recorded, in milliseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stamp {
    Wall(i64),
    Monotonic(i64),
}

impl Stamp {
    /// From `System.currentTimeMillis()`; `None` if it was never set.
    pub fn wall(millis: i64) -> Option<Self> {
        (millis > 0).then_some(Self::Wall(millis))
    }

    /// From `System.nanoTime()`; `None` if it was never set.
    pub fn nanos(nanos: i64) -> Option<Self> {
        (nanos != 0).then_some(Self::Monotonic(nanos / NANOS_IN_MS))
    }

    /// From a deadline back to the start. `None` for a limit of 0 or less, which is none.
    pub fn earlier_by(self, limit_ms: i64) -> Option<Self> {
        let start = match self {
            Self::Wall(ms) => Self::Wall(ms.checked_sub(limit_ms)?),
            Self::Monotonic(ms) => Self::Monotonic(ms.checked_sub(limit_ms)?),
        };
        (1..NEVER_MS).contains(&limit_ms).then_some(start)
    }
}

pub struct Clock {
    wall: Reading,
    monotonic: Reading,
}

/// What one clock showed when the application stopped.
#[derive(Clone, Copy)]
struct Reading {
    earliest: Option<i64>,
    latest: Option<i64>,
}

impl Clock {
    /// `was_collected` says that the dump began with a collection. The application was running at
    /// every stamp.
    pub fn read(
        jvm: &Jvm<'_>,
        executors: &Executors<'_>,
        was_collected: bool,
        stamps: &[Stamp],
    ) -> Self {
        let written = jvm.heap.outline.taken_at_ms as i64;
        let collected = last_collection(jvm);
        let timers = || {
            executors
                .scheduled
                .iter()
                .filter(|task| task.has_a_free_worker)
        };
        let next_due = timers().map(|task| task.due_ns / NANOS_IN_MS).min();
        let lateness = collected
            .zip(next_due)
            .map_or(0, |(collected, due)| collected.saturating_sub(due));
        let lateness = if lateness >= LATE_MS { lateness } else { 0 };
        let pause = lateness.saturating_add((jvm.heap.objects / OBJECTS_COLLECTED_IN_MS) as i64);

        let mut clock = Self {
            wall: Reading {
                earliest: Some(written.saturating_sub(pause)),
                latest: Some(written.saturating_sub(lateness)),
            },
            monotonic: Reading {
                earliest: collected.map(|collected| collected.saturating_sub(pause)),
                latest: match collected.filter(|_| was_collected) {
                    Some(collected) => Some(collected.saturating_sub(lateness)),
                    None => next_due.map(|due| due.saturating_add(LATE_MS)),
                },
            },
        };
        for &stamp in stamps {
            match stamp {
                Stamp::Wall(ms) => clock.wall.was_running_at(ms.min(written), Some(written)),
                Stamp::Monotonic(ms) => clock
                    .monotonic
                    .was_running_at(ms, next_due.map(|due| due.saturating_add(LATE_MS))),
            }
        }
        clock
    }

    pub fn since(&self, stamp: Option<Stamp>) -> Age {
        let (reading, then) = match stamp {
            Some(Stamp::Wall(then)) => (self.wall, then),
            Some(Stamp::Monotonic(then)) => (self.monotonic, then),
            None => return Age::default(),
        };
        let elapsed = |now: i64| now.saturating_sub(then).max(0) as u64;
        Age {
            at_least_ms: reading.earliest.map(elapsed),
            at_most_ms: reading.latest.map(elapsed),
        }
    }
}

impl Reading {
    /// A stamp after the latest reading shows that reading to be wrong, and `safer`
    /// takes its place.
    fn was_running_at(&mut self, ms: i64, safer: Option<i64>) {
        self.earliest = self.earliest.max(Some(ms));
        if self.latest < self.earliest {
            self.latest = safer.filter(|_| safer >= self.earliest);
        }
    }
}

/// Most collectors set `SoftReference.clock` from the source of `System.nanoTime()`. Old JVMs use
/// the wall clock.
fn last_collection(jvm: &Jvm<'_>) -> Option<i64> {
    let millis = jvm
        .heap
        .static_value("java.lang.ref.SoftReference", "clock")?
        .integer()?;
    let is_wall_clock = (millis as u64).abs_diff(jvm.heap.outline.taken_at_ms) < YEAR_MS;
    (!is_wall_clock).then_some(millis)
}
