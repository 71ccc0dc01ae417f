//! The two ways in which one part of a snapshot names another.

use std::fmt;
use std::str::FromStr;

/// An object's address, as Eclipse MAT shows it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Address(pub u64);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ResourceKind {
    #[default]
    Pool,
    Lock,
    Future,
    Executor,
}

/// A resource's kind and its position in that kind's list, counted from 1: `P1`, `L2`, `F3`, `E4`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Label {
    pub kind: ResourceKind,
    index: u32,
}

const LETTERS: [(ResourceKind, char); 4] = [
    (ResourceKind::Pool, 'P'),
    (ResourceKind::Lock, 'L'),
    (ResourceKind::Future, 'F'),
    (ResourceKind::Executor, 'E'),
];

impl Label {
    pub fn new(kind: ResourceKind, index: usize) -> Self {
        Self {
            kind,
            index: index as u32,
        }
    }

    pub fn index(self) -> usize {
        self.index as usize
    }

    pub fn is_pool(self) -> bool {
        self.kind == ResourceKind::Pool
    }
}

impl fmt::Display for Address {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:#x}", self.0)
    }
}

impl fmt::Display for Label {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}{}", LETTERS[self.kind as usize].1, self.index + 1)
    }
}

impl FromStr for Address {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let digits = text.strip_prefix("0x").or_else(|| text.strip_prefix("0X"));
        digits
            .and_then(|digits| u64::from_str_radix(digits, 16).ok())
            .map(Self)
            .ok_or("an address looks like 0x6ac40c088")
    }
}

impl FromStr for Label {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = |&(kind, letter): &(ResourceKind, char)| {
            Some(Self {
                kind,
                index: text
                    .strip_prefix(letter)?
                    .parse::<u32>()
                    .ok()?
                    .checked_sub(1)?,
            })
        };
        LETTERS
            .iter()
            .find_map(parse)
            .ok_or("a label looks like P1")
    }
}
