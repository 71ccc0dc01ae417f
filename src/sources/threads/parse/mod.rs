//! Finds the thread dumps in a text. What belongs to none is passed over, so a dump can lie
//! anywhere in a log.

mod deadlock_report;
mod header;
mod json;
mod lines;
mod stacks;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

use memchr::memchr2;
use serde::Deserialize;

use super::ThreadDumpError;
use super::dump::ThreadDump;
pub use header::JSTACK;
use lines::LineReader;

/// How much is read between two calls of `has_read`.
const STRETCH: usize = 32 << 20;
/// Its last byte in UTF-8.
const NO_BREAK_SPACE: u8 = 0xa0;
const ESCAPE: u8 = 0x1b;
const SYSLOG_TAB: &str = "#011";

/// A line of Docker's log, or of a log shipper's.
#[derive(Deserialize)]
struct LogRecord {
    log: Option<String>,
    message: Option<String>,
    msg: Option<String>,
    #[serde(rename = "MESSAGE")]
    journal: Option<String>,
    #[serde(rename = "textPayload")]
    text_payload: Option<String>,
}

/// Hands each dump to `found`, in order, and tells `has_read` how far it has come.
pub fn parse(
    text: &[u8],
    found: &mut dyn FnMut(ThreadDump),
    has_read: &dyn Fn(usize),
) -> Result<(), ThreadDumpError> {
    let mut reader = LineReader::new(found);
    let mut at = if text.starts_with("\u{feff}".as_bytes()) {
        "\u{feff}".len()
    } else {
        0
    };
    let mut reported = 0;
    while at < text.len() {
        let rest = &text[at..];
        if json::starts_a_dump(rest) {
            let (dump, length) = json::read(rest).map_err(ThreadDumpError::Json)?;
            reader.add_whole(dump);
            at += length;
        } else {
            let end = memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
            match message_of(&rest[..end]) {
                Some(message) if message.is_empty() => reader.add(b"")?,
                Some(message) => message
                    .lines()
                    .try_for_each(|line| reader.add(line.as_bytes()))?,
                None => reader.add(&rest[..end])?,
            }
            at += end
                + if rest[end..].starts_with(b"\r\n") {
                    2
                } else {
                    1
                };
        }
        if at - reported > STRETCH {
            reported = at.min(text.len());
            has_read(reported);
        }
    }
    reader.finish();
    Ok(())
}

fn message_of(line: &[u8]) -> Option<String> {
    let record: LogRecord = line
        .starts_with(b"{")
        .then(|| serde_json::from_slice(line).ok())??;
    record
        .log
        .or(record.message)
        .or(record.msg)
        .or(record.journal)
        .or(record.text_payload)
}

/// What is copied from a web page or a ticket has no-break spaces, and what is copied from a
/// terminal has colours.
fn plain_text(line: &[u8]) -> Cow<'_, str> {
    let text = encoding_rs::UTF_8.decode_without_bom_handling(line).0;
    if memchr2(NO_BREAK_SPACE, ESCAPE, line).is_none()
        && !(line.contains(&b'#') && text.contains(SYSLOG_TAB))
    {
        return text;
    }
    anstream::adapter::strip_str(&text.replace('\u{a0}', " ").replace(SYSLOG_TAB, "\t"))
        .to_string()
        .into()
}

/// The text between `start` and the next `end`, or the end of the line.
fn between<'a>(line: &'a str, start: &str, end: char) -> Option<&'a str> {
    line.split_once(start)?.1.split(end).next()
}

/// The number at the start of a text, in hex if it starts with `0x`.
fn leading_number(text: &str) -> Option<u64> {
    let (digits, radix) = text
        .strip_prefix("0x")
        .map_or((text, 10), |digits| (digits, 16));
    u64::from_str_radix(digits.split(|c: char| !c.is_digit(radix)).next()?, radix).ok()
}
