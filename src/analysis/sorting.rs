//! Works out which dumps are of one JVM.
//!
//! Heap dumps and `jstack`'s have addresses that settle it. The other forms of thread dump can
//! only show that they differ, so for those the paths must help. Where that leaves a doubt, a dump
//! stands alone: two JVMs taken for one would give false evidence of progress.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::mem::discriminant;

use super::intake::Dump;
use crate::model::Likeness;

pub fn by_jvm(mut dumps: Vec<Dump>) -> Vec<Vec<Dump>> {
    dumps.sort_by_key(|dump| !dump.process.is_distinct());
    let mut unplaced = VecDeque::from(dumps);
    let mut jvms: Vec<Vec<Dump>> = Vec::new();
    while let Some(dump) = unplaced.pop_front() {
        let others = unplaced.iter().chain(jvms.iter().flatten());
        let is_uncontested = |&at: &usize| !has_a_rival(&jvms[at], &dump, others);
        let nearest = || nearest_fit(&jvms, &dump).filter(is_uncontested);
        match same_jvm(&jvms, &dump).or_else(nearest) {
            Some(at) => jvms[at].push(dump),
            None => jvms.push(vec![dump]),
        }
    }
    jvms
}

/// Whether a dump stands apart from another JVM's only for want of evidence.
pub fn may_have_split_a_jvm(jvms: &[Vec<Dump>]) -> bool {
    let may_be_of_another = |(at, jvm): (usize, &Vec<Dump>)| {
        let may_be_its_own = |other: &Vec<Dump>| {
            nearness(other, &jvm[0]).is_some() && !is_seen_to_differ(other, &jvm[0])
        };
        !jvm[0].process.is_distinct() && jvms[..at].iter().any(may_be_its_own)
    };
    jvms.iter().enumerate().any(may_be_of_another)
}

fn is_seen_to_differ(jvm: &[Dump], dump: &Dump) -> bool {
    jvm.iter()
        .any(|it| likeness(it, dump) == Likeness::Different)
}

fn likeness(one: &Dump, other: &Dump) -> Likeness {
    one.process.likeness(&other.process)
}

fn same_jvm(jvms: &[Vec<Dump>], dump: &Dump) -> Option<usize> {
    jvms.iter()
        .position(|jvm| likeness(&jvm[0], dump) == Likeness::Same)
}

fn nearest_fit(jvms: &[Vec<Dump>], dump: &Dump) -> Option<usize> {
    let mut candidates: Vec<(usize, usize)> = jvms
        .iter()
        .enumerate()
        .filter_map(|(at, jvm)| Some((nearness(jvm, dump)?, at)))
        .filter(|&(_, at)| fits(&jvms[at], dump))
        .collect();
    candidates.sort_unstable_by_key(|&(nearness, _)| Reverse(nearness));
    match candidates[..] {
        [(first, _), (second, _), ..] if first == second => None,
        [(_, at), ..] => Some(at),
        [] => None,
    }
}

/// If a dump of another pod has as near a path, then the path shows nothing.
fn has_a_rival<'d>(jvm: &[Dump], dump: &Dump, others: impl Iterator<Item = &'d Dump>) -> bool {
    let own_nearness = nearness(jvm, dump);
    others
        .filter(|other| !other.process.is_distinct())
        .filter(|other| likeness(other, dump) == Likeness::Different)
        .any(|other| nearness(jvm, other) >= own_nearness)
}

/// How much of its path the dump shares with one of the JVM's.
fn nearness(jvm: &[Dump], dump: &Dump) -> Option<usize> {
    let neighbours = jvm.iter().filter(|it| may_lie_together(it, dump));
    neighbours.map(|it| common_start(it, dump)).max()
}

/// One JVM's dumps of different kinds have little to compare. Two thread dumps, or two exports,
/// must agree in something.
fn fits(jvm: &[Dump], dump: &Dump) -> bool {
    if is_seen_to_differ(jvm, dump) {
        return false;
    }
    let is_of_its_kind = |it: &&Dump| discriminant(&it.body) == discriminant(&dump.body);
    let of_its_kind = || jvm.iter().filter(is_of_its_kind);
    jvm[0].process.is_distinct()
        || of_its_kind().next().is_none()
        || of_its_kind().any(|it| likeness(it, dump) == Likeness::Alike)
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
