//! Whether a tool has overwritten parts of the dump.

use super::Jvm;
use crate::heap::Value;
use crate::model::{Gap, State};

/// Looks at things that every JVM has, and whose values are known.
pub fn redaction(jvm: &Jvm<'_>) -> Option<Gap> {
    let names_intact = jvm.heap.classes.named("java.lang.Thread").next().is_some();
    let constant = jvm.heap.static_value("java.lang.Integer", "MAX_VALUE");
    let constant_intact = constant.is_none_or(|value| value == Value::Integer(i32::MAX.into()));
    let with_status = || {
        jvm.threads.all.iter().filter(|thread| {
            thread.object.has("threadStatus") || thread.object.has("holder.threadStatus")
        })
    };
    let states_intact = with_status().next().is_none()
        || with_status().any(|thread| thread.state != State::Unknown);
    if !(names_intact && constant_intact && states_intact) {
        return Some(Gap::Redacted {
            numbers_intact: false,
        });
    }
    let text_intact = jvm
        .version()
        .is_none_or(|version| version.starts_with(|first: char| first.is_ascii_digit()));
    (!text_intact).then_some(Gap::Redacted {
        numbers_intact: true,
    })
}
