//! Whether the dump is all there, and still says what the JVM wrote.

use crate::heap::Value;
use crate::jvm::Jvm;
use crate::snapshot::{Gap, State};

pub fn gaps(jvm: &Jvm<'_>) -> Vec<Gap> {
    let (heap, threads) = (jvm.heap, &jvm.threads);
    let length = heap.outline.bytes.len();
    let is_cut = !heap.outline.heap.ended;
    let mut gaps = Vec::new();
    if is_cut {
        gaps.push(Gap::CutShort { at: length as u64, roots_lost: !threads.has_frame_roots });
    }
    // A cut leaves half a sub-record at the end, which is no damage of its own.
    let damage = heap.losses.iter().filter(|loss| !(is_cut && heap.runs_past_end(loss.start)));
    gaps.extend(damage.map(|loss| Gap::Damaged { at: loss.start as u64, bytes: loss.len() as u64 }));
    if heap.straddles && gaps.is_empty() {
        gaps.push(Gap::Damaged { at: 0, bytes: 0 });
    }
    if gaps.is_empty() {
        gaps.extend(redaction(jvm));
        gaps.extend((!threads.has_frame_roots).then_some(Gap::NoFrameRoots));
    }
    let hidden = threads.all.iter().filter(|thread| thread.is_virtual && thread.stack.is_none()).count();
    gaps.extend((hidden > 0 && threads.has_frame_roots).then_some(Gap::HiddenStacks { threads: hidden as u32 }));
    gaps
}

/// Looks at things that every JVM has, and whose values are known.
fn redaction(jvm: &Jvm<'_>) -> Option<Gap> {
    let names_intact = jvm.heap.classes.named("java.lang.Thread").next().is_some();
    let constant = jvm.heap.static_value("java.lang.Integer", "MAX_VALUE");
    let constant_intact = constant.is_none_or(|value| value == Value::Integer(i32::MAX.into()));
    let with_status = || {
        jvm.threads
            .all
            .iter()
            .filter(|thread| thread.object.has("threadStatus") || thread.object.has("holder.threadStatus"))
    };
    let states_intact = with_status().next().is_none() || with_status().any(|thread| thread.state != State::Unknown);
    if !(names_intact && constant_intact && states_intact) {
        return Some(Gap::Redacted { numbers_intact: false });
    }
    let text_intact = jvm.version().is_none_or(|version| version.starts_with(|first: char| first.is_ascii_digit()));
    (!text_intact).then_some(Gap::Redacted { numbers_intact: true })
}
