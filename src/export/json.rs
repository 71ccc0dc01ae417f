//! JSON that is safe to print. JSON lets a string hold some characters raw that a
//! terminal would act on.

use std::io::{self, BufWriter, Write};

use serde::Serialize;

use crate::model::is_active;

const BUFFER_BYTES: usize = 256 << 10;

pub fn write_json(value: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(BUFFER_BYTES, Escaping(out));
    serde_json::to_writer_pretty(&mut out, value)?;
    out.write_all(b"\n")?;
    out.flush()
}

pub fn json_text(value: &impl Serialize) -> String {
    let mut bytes = Vec::new();
    write_json(value, &mut bytes).expect("all keys are strings, and a vector takes any write");
    String::from_utf8(bytes).expect("JSON is UTF-8")
}

/// Gets whole characters only, since neither `serde_json` nor `BufWriter` splits a piece of text.
struct Escaping<'a>(&'a mut dyn Write);

impl Write for Escaping<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        const DELETE: u8 = 0x7f;
        if bytes.is_ascii() && !bytes.contains(&DELETE) {
            self.0.write_all(bytes)?;
        } else {
            self.0
                .write_all(escape(&String::from_utf8_lossy(bytes)).as_bytes())?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

fn escape(json: &str) -> String {
    let mut escaped = String::with_capacity(json.len());
    for c in json.chars() {
        if c != '\n' && is_active(c) {
            escaped += &format!("\\u{:04x}", u32::from(c));
        } else {
            escaped.push(c);
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn characters_survive_the_end_of_the_buffer() {
        let names = vec!["线程\u{202e}é\u{9b}"; BUFFER_BYTES / 4];
        let text = json_text(&names);
        assert!(!text.contains(['\u{202e}', '\u{9b}']));
        assert_eq!(serde_json::from_str::<Vec<String>>(&text).unwrap(), names);
    }
}
