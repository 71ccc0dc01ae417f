//! Monitors. A heap dump records neither their owners nor their waiters, so all that
//! this finds is a guess.

use std::collections::BTreeMap;

use crate::heap::ObjectId;
use crate::jvm::{JavaThread, Jvm};
use crate::model::{Address, Frame, Label, Lock, LockKind, ResourceKind, Snapshot, State, Wait};

/// Takes threads to want one monitor if they are blocked at one line, and have the
/// same objects there.
pub fn add_guesses(jvm: &Jvm<'_>, snapshot: &mut Snapshot) {
    let mut by_site: BTreeMap<(Option<&Frame>, Vec<ObjectId>), Vec<usize>> = BTreeMap::new();
    for (index, thread) in jvm.threads.all.iter().enumerate() {
        if thread.state == State::Blocked && snapshot.threads[index].wait.is_none() {
            // What no other thread has cannot be a monitor that another owns.
            let in_top_frame = thread
                .locals
                .iter()
                .filter(|local| local.depth == Some(0))
                .map(|local| local.object);
            let shared = in_top_frame
                .filter(|&object| jvm.threads.with_local(object).nth(1).is_some())
                .collect();
            by_site
                .entry((jvm.threads.frames(thread).first(), shared))
                .or_default()
                .push(index);
        }
    }
    for ((site, shared), blocked) in by_site {
        if own_what_they_want(jvm, &shared, &blocked) {
            for (&waiter, &next) in blocked.iter().zip(blocked.iter().cycle().skip(1)) {
                add_monitor(&[waiter], Some(snapshot.threads[next].id), snapshot);
            }
        } else {
            add_monitor(
                &blocked,
                site.and_then(|site| guess_owner(jvm, site, &shared)),
                snapshot,
            );
        }
    }
}

fn add_monitor(blocked: &[usize], guessed_owner: Option<Address>, snapshot: &mut Snapshot) {
    let label = Label::new(ResourceKind::Lock, snapshot.locks.len());
    blocked.iter().for_each(|&index| {
        snapshot.threads[index].wait = Some(Wait {
            on: label,
            timed: false,
        })
    });
    let waiters = blocked
        .iter()
        .map(|&index| snapshot.threads[index].id)
        .collect();
    snapshot.locks.push(Lock {
        guessed_owner,
        waiters,
        ..Lock::new(label, LockKind::Monitor)
    });
}

/// As in two transfers between the same two accounts: no other thread has the objects, so the
/// owners are among them.
fn own_what_they_want(jvm: &Jvm<'_>, shared: &[ObjectId], blocked: &[usize]) -> bool {
    let is_theirs_alone = |object: &&ObjectId| {
        jvm.threads
            .with_local(**object)
            .nth(blocked.len())
            .is_none()
    };
    let classes: Vec<_> = shared
        .iter()
        .filter(is_theirs_alone)
        .filter_map(|&id| Some(jvm.heap.object(id)?.class_name()))
        .collect();
    let has_two_of_a_kind = classes
        .iter()
        .enumerate()
        .any(|(at, class)| classes[..at].contains(class));
    blocked.len() > 1 && has_two_of_a_kind
}

/// The one other thread that has an object which all the blocked frames have; best,
/// one in the same method.
fn guess_owner(jvm: &Jvm<'_>, site: &Frame, wanted: &[ObjectId]) -> Option<Address> {
    let threads = &jvm.threads;
    let is_blocked_here = |thread: &JavaThread<'_>| {
        thread.state == State::Blocked && threads.frames(thread).first() == Some(site)
    };
    let mut others: Vec<&JavaThread<'_>> = wanted
        .iter()
        .flat_map(|&object| threads.with_local(object))
        .filter(|thread| !is_blocked_here(thread))
        .collect();
    others.sort_unstable_by_key(|thread| thread.id());
    others.dedup_by_key(|thread| thread.id());

    let in_same_method = |thread: &&JavaThread<'_>| {
        threads
            .frames(thread)
            .iter()
            .any(|frame| frame.is_in_the_method_of(site))
    };
    let closest: Vec<ObjectId> = others
        .iter()
        .copied()
        .filter(in_same_method)
        .map(|thread| thread.id())
        .collect();
    match (&closest[..], &others[..]) {
        ([owner], _) => Some((*owner).into()),
        // Whichever of them it is, it is blocked too.
        ([first, ..], _) if others.iter().all(|other| other.state == State::Blocked) => {
            Some((*first).into())
        }
        ([], [owner]) => Some(owner.id().into()),
        // No frame has the class that a static synchronized method locks, and compiled ones may
        // lack their object.
        ([], []) => {
            let mut inside = threads
                .all
                .iter()
                .filter(|thread| !is_blocked_here(thread) && in_same_method(thread));
            inside
                .next()
                .filter(|_| inside.next().is_none())
                .map(|owner| owner.id().into())
        }
        _ => None,
    }
}
