//! A member in a shared structure may be in use by someone who has no reference to it, only the
//! means to fetch it.

use hashbrown::HashMap;

use crate::heap::{Object, ObjectId};
use crate::jvm::{Executors, Jvm, Scheduled};
use crate::knowledge::{CLASSES, is_collection};
use crate::model::{
    Activity, Basis, Claimant, Custody, Fingerprint, Loan, NANOS_IN_MS, Origin, Path, Thread,
};

/// A job that runs less often than this does not drain a batch.
const LONGEST_FLUSH_MS: u64 = 300_000;

pub fn add<'h>(jvm: &Jvm<'h>, executors: &Executors<'h>, threads: &[Thread], loans: &mut [Loan]) {
    let keys: Vec<Option<Object<'h>>> = loans
        .iter()
        .map(|loan| key_of(jvm, shared_path(loan)?))
        .collect();
    let named = threads_named_by(threads, &keys);
    for (index, loan) in loans.iter_mut().enumerate() {
        let Some(path) = shared_path(loan) else {
            continue;
        };
        let by_name = || named.as_ref()?.get(&keys[index]?.id()).copied();
        let user = keys[index]
            .and_then(|key| thread_with_the_key(jvm, threads, key))
            .or_else(by_name);
        let flusher = executors
            .scheduled
            .iter()
            .find(|task| may_flush(task, path, loan));
        let flusher = flusher.map(|task| Claimant::Task(task.executor).on(Basis::HandedOn));
        loan.claims.extend(
            user.map(|thread| Claimant::Thread(thread.id).on(Basis::Listed))
                .or(flusher),
        );
    }
}

fn shared_path(loan: &Loan) -> Option<&Path> {
    loan.paths
        .iter()
        .find(|path| path.origin.thread().is_none())
        .filter(|_| loan.custody == Custody::Kept)
}

/// The key under which a map has the member.
fn key_of<'h>(jvm: &Jvm<'h>, path: &Path) -> Option<Object<'h>> {
    let innermost = path
        .steps
        .iter()
        .rev()
        .find(|step| is_collection(&step.class))?;
    let key = jvm.heap.object(
        jvm.heap
            .object(ObjectId::new(innermost.address.0)?)?
            .entry_key()?,
    )?;
    CLASSES.keys.contains(&key.class_name()).then_some(key)
}

/// The one busy thread that has the very key as a local.
fn thread_with_the_key<'t>(
    jvm: &Jvm<'_>,
    threads: &'t [Thread],
    key: Object<'_>,
) -> Option<&'t Thread> {
    let mut users = jvm
        .threads
        .with_local(key.id())
        .filter_map(|user| Some(&threads[jvm.threads.index(user.id())?]));
    users
        .next()
        .filter(|user| user.activity != Activity::Idle && users.next().is_none())
}

/// Each key's thread, if every key is the name or the number of a busy one. One key
/// alone may be so by chance.
fn threads_named_by<'t>(
    threads: &'t [Thread],
    keys: &[Option<Object<'_>>],
) -> Option<HashMap<ObjectId, &'t Thread>> {
    keys.iter().flatten().nth(1)?;
    let busy = || {
        threads
            .iter()
            .filter(|thread| thread.activity != Activity::Idle)
    };
    let by_name: HashMap<_, _> = busy()
        .filter_map(|thread| Some((thread.fingerprint?, thread)))
        .collect();
    let by_number: HashMap<_, _> = busy()
        .filter_map(|thread| Some((thread.number?, thread)))
        .collect();
    let thread_of = |key: &Object<'_>| match key.as_text() {
        Some(name) => by_name.get(&Fingerprint::of(&name)),
        None => by_number.get(&key.int("value").ok()?),
    };
    keys.iter()
        .flatten()
        .map(|key| Some((key.id(), *thread_of(key)?)))
        .collect()
}

/// A periodic job of the structure's own class or object, which has not had its turn
/// since the borrow.
fn may_flush(task: &Scheduled<'_>, path: &Path, loan: &Loan) -> bool {
    let period_ms = task.period_ns as u64 / NANOS_IN_MS as u64;
    let has_had_no_turn =
        !loan.age.is_at_least(period_ms) && !loan.unreturned.is_at_least(period_ms);
    (1..=LONGEST_FLUSH_MS).contains(&period_ms) && has_had_no_turn && is_related(task.work, path)
}

fn is_related(work: Object<'_>, path: &Path) -> bool {
    let outermost = |class: &str| class.split('$').next().map(str::to_owned);
    let has_the_static = match &path.origin {
        Origin::Static { class, .. } => outermost(class) == outermost(work.class_name()),
        _ => false,
    };
    has_the_static
        || work
            .references()
            .any(|(_, id)| path.steps.iter().any(|step| step.address == id.into()))
}
