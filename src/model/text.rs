//! Text that is safe to print. The model has no other, so nothing else of a dump can reach a report
//! or an export.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use super::{names, sql};

/// Each way to make one is an entry of the allow-list. There is no way from an arbitrary string.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Text(Arc<str>);

impl Text {
    /// The plain part of a name that the application gave to a thread or a pool.
    pub fn name(name: &str) -> Self {
        Self(names::plain_part(name).into())
    }

    /// A thread's name. If part of it is left out, the thread's number tells it from
    /// others like it.
    pub fn thread_name(name: &str, number: Option<i64>) -> Self {
        let plain = names::plain_part(name);
        match number {
            Some(number) if plain != name => Self(format!("{plain} #{number}").into()),
            _ => Self(plain.into()),
        }
    }

    /// The name of a class, a method, a field, a setting or a source file. It is the program's
    /// code, not its data.
    pub fn symbol(symbol: impl AsRef<str>) -> Self {
        Self(symbol.as_ref().into())
    }

    /// The same from a text file, where only its characters tell it from a log's data.
    pub fn class_name(name: &str) -> Option<Self> {
        let fits = !name.is_empty()
            && name
                .chars()
                .all(|c| c.is_alphanumeric() || "._$<>[;-+".contains(c));
        fits.then(|| Self(name.into()))
    }

    /// The name of a table or a procedure, without its schema.
    pub fn table(name: &str) -> Option<Self> {
        sql::is_a_name(name).then(|| Self(name.into()))
    }

    pub fn number(number: i64) -> Self {
        Self(number.to_string().into())
    }

    /// `host:port`, or `None` if the host has characters that no host has and so may
    /// be something secret.
    pub fn endpoint(host: &str, port: i64) -> Option<Self> {
        const LONGEST_HOST: usize = 255;
        let is_host = (1..=LONGEST_HOST).contains(&host.len())
            && host
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || ".-_:[]".contains(c));
        if !is_host || !(1..=u16::MAX.into()).contains(&port) {
            return None;
        }
        let is_bare_ipv6 = host.contains(':') && !host.starts_with('[');
        Some(Self(
            if is_bare_ipv6 {
                format!("[{host}]:{port}")
            } else {
                format!("{host}:{port}")
            }
            .into(),
        ))
    }

    /// An SQLSTATE, which is five digits or capitals.
    pub fn sql_state(state: &str) -> Option<Self> {
        let fits = state.len() == 5
            && state
                .bytes()
                .all(|byte| byte.is_ascii_digit() || byte.is_ascii_uppercase());
        fits.then(|| Self(state.into()))
    }

    /// A version such as `17.0.15` or `1.8.0_472`.
    pub fn version(version: &str) -> Option<Self> {
        let fits = version.starts_with(|first: char| first.is_ascii_digit())
            && version
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "._+-".contains(c));
        fits.then(|| Self(version.into()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// Our own words.
impl From<&'static str> for Text {
    fn from(words: &'static str) -> Self {
        Self(words.into())
    }
}

impl From<i64> for Text {
    fn from(number: i64) -> Self {
        Self::number(number)
    }
}

impl From<bool> for Text {
    fn from(flag: bool) -> Self {
        if flag { "true" } else { "false" }.into()
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Text {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}

/// Characters that a terminal or a browser would act on: controls, and those that
/// reorder or break a line.
pub fn is_active(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
