//! An event loop that waits or blocks in the application's code. Every connection that it serves
//! waits with it.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use rayon::prelude::*;

use crate::diagnosis::case::Case;
use crate::diagnosis::{Finding, Verdict};
use crate::knowledge::FRAMES;
use crate::model::stack::{self, Awaited};
use crate::model::{
    Activity, Address, Basis, Evidence, Frame, ResourceKind, Sign, State, Thread, family,
};

pub fn find(case: &Case<'_>) -> Option<Finding> {
    let in_the_application = loops_in_the_application(case);
    let blocked = in_the_application.iter().filter(|it| is_blocked(case, it));
    let mut culprits: Vec<Address> = blocked.map(|thread| thread.id).collect();
    let mut evidence = Evidence::from(Basis::OneMoment);
    if culprits.is_empty() {
        culprits = spinning(case, &in_the_application);
        evidence.add(Basis::MayBeLongWork);
    }
    culprits.first()?;
    if case.snapshot.is_partial() {
        evidence.add(Basis::PartialDump);
    }
    let mut finding = Finding {
        culprits,
        ..Finding::new(Verdict::EventLoopBlocked, evidence)
    };
    finding.victims = case.affected_by(&finding).0;
    Some(finding)
}

fn loops_in_the_application<'a>(case: &Case<'a>) -> Vec<&'a Thread> {
    let on_any_loop: Vec<bool> = case
        .snapshot
        .stacks
        .par_iter()
        .map(|frames| is_called_by(frames, |frame| frame.sign == Sign::EventLoop))
        .collect();
    let runs_on_a_loop = |thread: &&Thread| {
        let is_reactors = FRAMES
            .reactor_loop_names
            .iter()
            .any(|start| thread.name.starts_with(start));
        let is_a_worker = |frame: &Frame| frame.is_any(&FRAMES.reactor_workers);
        let on_reactors_loop =
            is_reactors && is_called_by(case.snapshot.stack(thread), is_a_worker);
        on_reactors_loop
            || thread
                .stack
                .is_some_and(|stack| on_any_loop[stack as usize])
    };
    let threads = case.snapshot.threads.iter();
    threads.filter(runs_on_a_loop).collect()
}

/// A loop is meant to compute, but a whole group of them is seldom caught at it. One loop is
/// enough if a series finds it twice in code that is known to loop for ever.
fn spinning(case: &Case<'_>, in_the_application: &[&Thread]) -> Vec<Address> {
    let may_spin = |thread: &&&Thread| thread.activity == Activity::Working && !thread.has_got_on();
    let mut groups: BTreeMap<&str, Vec<&Thread>> = BTreeMap::new();
    for &thread in in_the_application.iter().filter(may_spin) {
        groups.entry(family(&thread.name)).or_default().push(thread);
    }
    if groups.is_empty() {
        return Vec::new();
    }
    let mut sizes: HashMap<&str, usize> = HashMap::new();
    for thread in &case.snapshot.threads {
        *sizes.entry(family(&thread.name)).or_default() += 1;
    }
    let mut culprits = Vec::new();
    for (name, group) in groups {
        let is_whole = group.len() == sizes[name];
        let is_suspect = |thread: &&&Thread| {
            let is_trapped = stack::is_where_loops_are_endless(case.snapshot.stack(thread));
            (is_whole && group.len() > 1) || (thread.unmoved && (is_whole || is_trapped))
        };
        culprits.extend(group.iter().filter(is_suspect).map(|thread| thread.id));
    }
    culprits.sort_unstable();
    culprits
}

/// Whether a loop has called the application.
fn is_called_by(frames: &[Frame], is_a_loop: impl Fn(&Frame) -> bool) -> bool {
    frames
        .iter()
        .position(is_a_loop)
        .is_some_and(|depth| stack::caller(&frames[..depth]).is_some())
}

/// Every loop writes a log, reads a file or takes a lock now and then. That counts only if it
/// lasts, or the owner is blocked itself.
fn is_blocked(case: &Case<'_>, thread: &Thread) -> bool {
    let root = case.behind(thread.id);
    let awaits_a_task = root.id != thread.id
        && thread
            .wait
            .is_some_and(|wait| wait.on.kind != ResourceKind::Lock);
    let is_in_native_code =
        || stack::blocking_native_call(root, case.snapshot.stack(root)).is_some();
    let is_ordinarily_brief = match root.activity {
        Activity::Idle => return false,
        Activity::Working if root.id == thread.id && !is_in_native_code() => return false,
        Activity::Working | Activity::Logging => true,
        Activity::Waiting => {
            root.state == State::Blocked
                || stack::awaited(case.snapshot.stack(root)) == Awaited::Lock
        }
        _ => false,
    };
    awaits_a_task || !is_ordinarily_brief || thread.stands_still()
}
