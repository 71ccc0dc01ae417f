//! From the bytes of a heap dump to its snapshot.

use super::Cause;
use crate::heap::Heap;
use crate::input::{Bytes, InputError, Spool, Unpacker};
use crate::jvm::Jvm;
use crate::knowledge::Rules;
use crate::model::Snapshot;
use crate::progress::Progress;
use crate::sources::heap::{capture, check_rules};

pub fn read(unpacker: &Unpacker<'_>, bytes: &[u8], rules: &Rules) -> Result<Snapshot, Cause> {
    let heap = Heap::parse(bytes, unpacker.progress)?;
    if heap.may_straddle() {
        let stitched = stitch(unpacker, &heap)?;
        let whole = Heap::parse(&stitched, unpacker.progress)?;
        if whole.objects > heap.objects || whole.losses.is_empty() {
            return snapshot_of(&whole, rules, unpacker.progress);
        }
    }
    snapshot_of(&heap, rules, unpacker.progress)
}

fn stitch(unpacker: &Unpacker<'_>, heap: &Heap<'_>) -> Result<Bytes, InputError> {
    unpacker.progress.begin("unpack", None);
    let (spool, mut length) = (Spool::new(unpacker.temp_dir)?, 0);
    for piece in heap.outline.stitched() {
        spool.write_at(length, piece)?;
        length += piece.len() as u64;
    }
    spool.map(length)
}

pub fn snapshot_of(
    heap: &Heap<'_>,
    rules: &Rules,
    progress: &dyn Progress,
) -> Result<Snapshot, Cause> {
    progress.begin("threads", None);
    let jvm = Jvm::new(heap)?;
    check_rules(&jvm, rules)?;
    Ok(capture(&jvm, rules, progress))
}
