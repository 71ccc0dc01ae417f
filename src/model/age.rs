//! How long something has lasted. A dump gives bounds, and seldom the figure itself.

/// An interval, open at either end. By default nothing is known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Age {
    pub at_least_ms: Option<u64>,
    pub at_most_ms: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Yes,
    No,
    Unknown,
}

pub const NANOS_IN_MS: i64 = 1_000_000;
/// What is younger than this is ordinary use, whatever else is true of it.
pub const BRIEF_MS: u64 = 1000;
/// When several threads have all not run for this long, that is no chance.
pub const STILL_MS: u64 = 2500;
/// What is at least this old is long, unless the user says otherwise.
pub const DEFAULT_LONG_MS: u64 = 10_000;
/// A limit of a year or more is how people write "for ever", as with `Long.MAX_VALUE`.
pub const NEVER_MS: i64 = 365 * 86_400_000;

impl Age {
    pub fn older_than(self, ms: u64) -> Answer {
        if self.at_least_ms.is_some_and(|least| least >= ms) {
            Answer::Yes
        } else if self.at_most_ms.is_some_and(|most| most < ms) {
            Answer::No
        } else {
            Answer::Unknown
        }
    }

    pub fn is_at_least(self, ms: u64) -> bool {
        self.older_than(ms) == Answer::Yes
    }

    pub fn is_under(self, ms: u64) -> bool {
        self.older_than(ms) == Answer::No
    }

    /// Adds an upper bound, unless it contradicts what is known.
    pub fn limit_to(&mut self, ms: u64) {
        if self.at_least_ms.is_none_or(|least| least <= ms) {
            self.at_most_ms = Some(self.at_most_ms.map_or(ms, |most| most.min(ms)));
        }
    }

    /// Adds a lower bound.
    pub fn raise_to(&mut self, ms: u64) {
        self.at_least_ms = self.at_least_ms.max(Some(ms));
        self.at_most_ms = self.at_most_ms.filter(|&most| most >= ms);
    }
}
