//! Who waits for which lock, monitor or class in a thread dump, and who owns each.

use std::collections::BTreeMap;

use hashbrown::HashMap;

use super::dump::{DumpedThread, Token};
use crate::model::{Address, Label, Lock, LockKind, State, Text, stack};

/// A dumped thread, and its id in the snapshot.
pub type Known<'d> = (Address, &'d DumpedThread);

/// Every lock that has waiters, with no label yet. Only `threads` count as waiters or owners.
pub fn contended(threads: &[Known<'_>]) -> Vec<Lock> {
    let mut wanted: BTreeMap<Token, Vec<Known<'_>>> = BTreeMap::new();
    for &(id, thread) in threads
        .iter()
        .filter(|(_, thread)| thread.wanted_kind().is_some())
    {
        thread
            .blocker
            .iter()
            .for_each(|blocker| wanted.entry(blocker.token).or_default().push((id, thread)));
    }
    let owners = Owners::among(threads);
    let lock = |waiters: Vec<Known<'_>>| {
        let first = waiters[0].1;
        Some(Lock {
            class: first.blocker.as_ref()?.class.clone(),
            owner: waiters.iter().find_map(|(_, waiter)| owners.of(waiter)),
            waiters: waiters.iter().map(|waiter| waiter.0).collect(),
            ..Lock::new(Label::default(), first.wanted_kind()?)
        })
    };
    wanted
        .into_values()
        .filter_map(lock)
        .chain(class_initialisations(threads))
        .collect()
}

pub fn is_timed(thread: &DumpedThread) -> bool {
    thread.state == State::TimedWaiting
}

/// Each entry is `None` where several threads fit.
#[derive(Default)]
struct Owners<'d> {
    by_token: HashMap<Token, Option<Address>>,
    by_number: HashMap<i64, Option<Address>>,
    by_name: HashMap<&'d str, Option<Address>>,
}

impl<'d> Owners<'d> {
    fn among(threads: &[Known<'d>]) -> Self {
        fn note<K: Eq + std::hash::Hash>(
            map: &mut HashMap<K, Option<Address>>,
            key: K,
            id: Address,
        ) {
            let known = map.entry(key).or_insert(Some(id));
            *known = known.filter(|&first| first == id);
        }
        let mut owners = Self::default();
        for &(id, thread) in threads {
            thread
                .held()
                .for_each(|token| note(&mut owners.by_token, token, id));
            thread
                .number
                .into_iter()
                .for_each(|number| note(&mut owners.by_number, number, id));
            note(&mut owners.by_name, &thread.name, id);
        }
        owners
    }

    fn of(&self, waiter: &DumpedThread) -> Option<Address> {
        let blocker = waiter.blocker.as_ref()?;
        let by_number = || *self.by_number.get(&blocker.owner_number?)?;
        let by_token = || *self.by_token.get(&blocker.token)?;
        by_number()
            .or_else(by_token)
            .or_else(|| *self.by_name.get(blocker.owner_name.as_deref()?)?)
    }
}

/// A class's owner runs its initialiser. Before it gets there, it initialises the superclass or
/// waits for that, and then the stacks do not show which thread it is. Nor do they where the JVM
/// does not name the class.
fn class_initialisations(threads: &[Known<'_>]) -> Vec<Lock> {
    let mut awaited: BTreeMap<&Option<Text>, Vec<Address>> = BTreeMap::new();
    for (id, thread) in threads {
        thread
            .awaits_class
            .iter()
            .for_each(|class| awaited.entry(class).or_default().push(*id));
    }
    if awaited.is_empty() {
        return Vec::new();
    }
    let initialising: Vec<&Known<'_>> = threads
        .iter()
        .filter(|(_, thread)| stack::initialisers(&thread.frames).next().is_some())
        .collect();
    let lock = |(class, waiters)| lock_of_a_class(threads, &initialising, class, waiters);
    awaited.into_iter().map(lock).collect()
}

/// Its owner is the one thread that runs the class's initialiser, or else the only one in any
/// initialiser.
fn lock_of_a_class(
    threads: &[Known<'_>],
    initialising: &[&Known<'_>],
    class: &Option<Text>,
    waiters: Vec<Address>,
) -> Lock {
    let mut lock = Lock {
        class: class.clone(),
        waiters,
        ..Lock::new(Label::default(), LockKind::ClassInit)
    };
    let runs_it = |known: &&&Known<'_>| {
        stack::initialisers(&known.1.frames).any(|frame| Some(&frame.class) == class.as_ref())
    };
    let named: Vec<Address> = initialising
        .iter()
        .filter(runs_it)
        .map(|known| known.0)
        .collect();
    match (&named[..], initialising) {
        ([owner], _) => lock.owner = Some(*owner),
        (_, [(only, thread)]) if thread.awaits_class.is_none() => lock.owner = Some(*only),
        (_, []) => {}
        _ => lock.helpers.threads = possible_owners(threads, initialising, class.as_ref()),
    }
    lock
}

fn possible_owners(
    threads: &[Known<'_>],
    initialising: &[&Known<'_>],
    class: Option<&Text>,
) -> Vec<Address> {
    let awaits_it = |thread: &DumpedThread| {
        class.is_some() && thread.awaits_class.as_ref() == Some(&class.cloned())
    };
    let waiting = threads
        .iter()
        .filter(|(_, thread)| thread.awaits_class.is_some());
    let candidates = initialising
        .iter()
        .copied()
        .chain(waiting)
        .filter(|(_, thread)| !awaits_it(thread));
    let mut ids: Vec<Address> = candidates.map(|known| known.0).collect();
    ids.sort_unstable();
    ids.dedup();
    ids
}
