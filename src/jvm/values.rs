//! Strings, enums and times.

use crate::heap::{Object, Read, Value};
use crate::hprof::Type;

/// Nothing that is read as text is longer in earnest. A recorded stack comes closest.
const MAX_TEXT: usize = 64 << 10;

impl<'h> Object<'h> {
    /// The text of a `String`, or of the `char[]` that was a thread's name up to early JDK 8.
    pub fn as_text(self) -> Option<String> {
        let array = if self.is_array() {
            self
        } else {
            self.is_a("java.lang.String")
                .then(|| self.get("value").ok())??
        };
        if let Some(chars) = array.data(Type::Char) {
            // Up to JDK 6, strings shared their arrays.
            let start = self.count("offset").map_or(0, |offset| offset as usize * 2);
            let length = self
                .count("count")
                .map_or(chars.len(), |count| count as usize * 2);
            return Some(decode(
                encoding_rs::UTF_16BE,
                chars.get(start..start.checked_add(length)?)?,
            ));
        }
        let bytes = array.data(Type::Byte)?;
        if self.int("coder").ok()? == 0 {
            return Some(
                encoding_rs::mem::decode_latin1(&bytes[..bytes.len().min(MAX_TEXT)]).into_owned(),
            );
        }
        // Since JDK 9 (JEP 254) these are raw bytes, in the order of the machine that ran the JVM.
        let big_endian = self
            .heap
            .static_value("java.lang.StringUTF16", "HI_BYTE_SHIFT")
            == Some(Value::Integer(8));
        Some(decode(
            if big_endian {
                encoding_rs::UTF_16BE
            } else {
                encoding_rs::UTF_16LE
            },
            bytes,
        ))
    }

    /// The string at `path`, if there is one.
    pub fn text(self, path: &str) -> Option<String> {
        self.get(path).ok()?.as_text()
    }

    /// The name of the enum constant at `path`. It is that of the static field, which
    /// survives redaction.
    pub fn constant(self, path: &str) -> Read<&'h str> {
        let constant = self.get(path)?;
        let mut statics = constant
            .class()
            .into_iter()
            .flat_map(|class| self.heap.classes.lineage(class))
            .flat_map(|class| &class.statics);
        let field = statics.find(|(_, value)| value.reference() == Some(constant.id()));
        field
            .map(|(name, _)| &**name)
            .ok_or_else(|| constant.unexpected())
    }

    /// Milliseconds, from a plain number of them, a `Duration` or an `Instant`.
    pub fn millis(self, path: &str) -> Read<i64> {
        match self.get(path) {
            Ok(time) if time.has("nanos") => Ok(time
                .int("seconds")?
                .saturating_mul(1000)
                .saturating_add(time.int("nanos")? / 1_000_000)),
            _ => self.int(path),
        }
    }
}

fn decode(encoding: &'static encoding_rs::Encoding, bytes: &[u8]) -> String {
    encoding
        .decode_without_bom_handling(&bytes[..bytes.len().min(MAX_TEXT)])
        .0
        .into_owned()
}
