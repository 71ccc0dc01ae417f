//! Works out which dumps are of one JVM.
//!
//! Heap dumps and `jstack`'s have addresses that settle it. The other forms of thread dump look
//! alike for all pods of a service, so for those the paths must help. Where that leaves a doubt, a
//! dump stands alone: two JVMs taken for one would give false evidence of progress.

use std::cmp::Reverse;

use super::intake::Dump;
use crate::model::Likeness;

pub fn by_jvm(mut dumps: Vec<Dump>) -> Vec<Vec<Dump>> {
    dumps.sort_by_key(|dump| !dump.process.is_distinct());
    let mut jvms: Vec<Vec<Dump>> = Vec::new();
    for dump in dumps {
        match same_jvm(&jvms, &dump).or_else(|| nearest_alike(&jvms, &dump)) {
            Some(at) => jvms[at].push(dump),
            None => jvms.push(vec![dump]),
        }
    }
    jvms
}

fn same_jvm(jvms: &[Vec<Dump>], dump: &Dump) -> Option<usize> {
    jvms.iter()
        .position(|known| known[0].process.likeness(&dump.process) == Likeness::Same)
}

fn nearest_alike(jvms: &[Vec<Dump>], dump: &Dump) -> Option<usize> {
    let nearness = |known: &[Dump]| {
        let nearest = known
            .iter()
            .filter(|it| may_lie_together(it, dump))
            .map(|it| common_start(it, dump))
            .max()?;
        known
            .iter()
            .all(|it| it.process.likeness(&dump.process) != Likeness::Different)
            .then_some(nearest)
    };
    let mut alike: Vec<(usize, usize)> = jvms
        .iter()
        .enumerate()
        .filter_map(|(at, known)| Some((nearness(known)?, at)))
        .collect();
    alike.sort_unstable_by_key(|&(nearness, _)| Reverse(nearness));
    match alike[..] {
        [(first, _), (second, _), ..] if first == second => None,
        [(_, at), ..] => Some(at),
        [] => None,
    }
}

/// A folder for each pod is how a fleet's dumps are kept, and `*/threads.json` is how
/// they are named.
fn may_lie_together(one: &Dump, other: &Dump) -> bool {
    let were_named_apart =
        !(one.was_found && other.was_found) && one.path.file_name() != other.path.file_name();
    one.path.parent() == other.path.parent() || were_named_apart
}

fn common_start(one: &Dump, other: &Dump) -> usize {
    let (one, other) = (
        one.path.as_os_str().as_encoded_bytes(),
        other.path.as_os_str().as_encoded_bytes(),
    );
    one.iter()
        .zip(other)
        .take_while(|(one, other)| one == other)
        .count()
}
