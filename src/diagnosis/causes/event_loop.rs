//! An event loop that waits or blocks in the application's code. Every connection that it serves
//! waits with it.

use rayon::prelude::*;

use crate::diagnosis::case::Case;
use crate::diagnosis::{Finding, Verdict};
use crate::knowledge::FRAMES;
use crate::model::stack::{self, Awaited};
use crate::model::{Activity, Address, Basis, Frame, ResourceKind, Sign, State, Thread};

pub fn find(case: &Case<'_>) -> Option<Finding> {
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
    let blocked = case
        .snapshot
        .threads
        .iter()
        .filter(runs_on_a_loop)
        .filter(|thread| is_blocked(case, thread));
    let culprits: Vec<Address> = blocked.map(|thread| thread.id).collect();
    culprits.first()?;
    let basis = if case.snapshot.is_partial() {
        Basis::PartialDump
    } else {
        Basis::OneMoment
    };
    let mut finding = Finding {
        culprits,
        ..Finding::new(Verdict::EventLoopBlocked, basis)
    };
    finding.victims = case.affected_by(&finding).0;
    Some(finding)
}

/// Whether a loop has called the application.
fn is_called_by(frames: &[Frame], is_a_loop: impl Fn(&Frame) -> bool) -> bool {
    frames
        .iter()
        .position(is_a_loop)
        .is_some_and(|depth| stack::caller(&frames[..depth]).is_some())
}

/// Every loop writes a log or takes a lock now and then. That counts only if it lasts, or the owner
/// is blocked itself.
fn is_blocked(case: &Case<'_>, thread: &Thread) -> bool {
    let root = case.behind(thread.id);
    let awaits_a_task = root.id != thread.id
        && thread
            .wait
            .is_some_and(|wait| wait.on.kind != ResourceKind::Lock);
    let is_ordinarily_brief = match root.activity {
        Activity::Idle => return false,
        Activity::Working if root.id == thread.id => return false,
        Activity::Working | Activity::Logging => true,
        Activity::Waiting => {
            root.state == State::Blocked
                || stack::awaited(case.snapshot.stack(root)) == Awaited::Lock
        }
        _ => false,
    };
    awaits_a_task || !is_ordinarily_brief || thread.stands_still()
}
