//! A member in a shared structure may be in use by someone who has no reference to it, only the means to fetch it.

use crate::heap::{Object, ObjectId};
use crate::jvm::{Executors, Jvm, Scheduled};
use crate::knowledge::{CLASSES, is_collection};
use crate::model::{Activity, Basis, Claimant, Custody, Loan, Origin, Path, Thread};

/// A job that runs less often than this does not drain a batch.
const LONGEST_FLUSH_MS: u64 = 300_000;

pub fn add<'h>(jvm: &Jvm<'h>, executors: &Executors<'h>, threads: &[Thread], loan: &mut Loan) {
    let shared = loan.paths.iter().find(|path| path.origin.thread().is_none());
    let Some(path) = shared.filter(|_| loan.custody == Custody::Kept) else { return };
    let with_key = thread_with_the_key(jvm, threads, path).map(|thread| Claimant::Thread(thread.id).on(Basis::Listed));
    let flusher = executors.scheduled.iter().find(|task| may_flush(task, path, loan));
    let flusher = flusher.map(|task| Claimant::Task(task.executor).on(Basis::HandedOn));
    loan.claims.extend(with_key.or(flusher));
}

/// The one busy thread that has, as a local, the very key under which a map has the member.
fn thread_with_the_key<'t>(jvm: &Jvm<'_>, threads: &'t [Thread], path: &Path) -> Option<&'t Thread> {
    let innermost = path.steps.iter().rev().find(|step| is_collection(&step.class))?;
    let key = jvm.heap.object(jvm.heap.object(ObjectId::new(innermost.address.0)?)?.entry_key()?)?;
    if !CLASSES.keys.contains(&key.class_name()) {
        return None;
    }
    let mut users = jvm.threads.with_local(key.id()).filter_map(|user| Some(&threads[jvm.threads.index(user.id())?]));
    users.next().filter(|user| user.activity != Activity::Idle && users.next().is_none())
}

/// A periodic job of the structure's own class or object, which has not had its turn since the borrow.
fn may_flush(task: &Scheduled<'_>, path: &Path, loan: &Loan) -> bool {
    let period_ms = task.period_ns as u64 / 1_000_000;
    let has_had_no_turn = !loan.age.is_at_least(period_ms) && !loan.unreturned.is_at_least(period_ms);
    (1..=LONGEST_FLUSH_MS).contains(&period_ms) && has_had_no_turn && is_related(task.work, path)
}

fn is_related(work: Object<'_>, path: &Path) -> bool {
    let outermost = |class: &str| class.split('$').next().map(str::to_owned);
    let has_the_static =
        matches!(&path.origin, Origin::Static { class, .. } if outermost(class) == outermost(work.class_name()));
    has_the_static || work.references().any(|(_, id)| path.steps.iter().any(|step| step.address == id.into()))
}
