//! Whether the dump is all there, and still says what the JVM wrote.

use crate::jvm::{Jvm, redaction};
use crate::model::Gap;

pub fn gaps(jvm: &Jvm<'_>) -> Vec<Gap> {
    let (heap, threads) = (jvm.heap, &jvm.threads);
    let length = heap.outline.bytes.len();
    let is_cut = !heap.outline.heap.ended;
    let mut gaps = Vec::new();
    if is_cut {
        gaps.push(Gap::CutShort {
            at: length as u64,
            roots_lost: !threads.has_frame_roots,
        });
    }
    // A cut leaves half a sub-record at the end, which is no damage of its own.
    let damage = heap
        .losses
        .iter()
        .filter(|loss| !(is_cut && heap.runs_past_end(loss.start)));
    gaps.extend(damage.map(|loss| Gap::Damaged {
        at: loss.start as u64,
        bytes: loss.len() as u64,
    }));
    if heap.straddles && gaps.is_empty() {
        gaps.push(Gap::Damaged { at: 0, bytes: 0 });
    }
    if gaps.is_empty() {
        gaps.extend(redaction(jvm));
        gaps.extend((!threads.has_frame_roots).then_some(Gap::NoFrameRoots));
        let classes = heap.missing_classes() as u32;
        gaps.extend((classes > 0).then_some(Gap::MissingClasses { classes }));
    }
    let hidden = threads
        .all
        .iter()
        .filter(|thread| thread.is_virtual && thread.stack.is_none())
        .count();
    gaps.extend(
        (hidden > 0 && threads.has_frame_roots).then_some(Gap::HiddenStacks {
            threads: hidden as u32,
        }),
    );
    gaps
}
