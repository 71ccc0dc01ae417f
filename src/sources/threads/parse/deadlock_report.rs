//! The JVM's own section on deadlocks. Its conclusion is not used, but it names owners that the
//! rest may not: those of `ReentrantLock`s without `-l`, and all of them with `jstack -F`.

use hashbrown::HashMap;

use super::{between, leading_number};
use crate::model::{LockKind, State, Text};
use crate::sources::threads::dump::{Blocker, DumpedThread, Token};

#[derive(Default)]
pub struct DeadlockReport {
    waits: Vec<(String, Blocker)>,
}

impl DeadlockReport {
    pub fn add(&mut self, line: &str) {
        let quoted = line
            .split_once('"')
            .and_then(|(_, rest)| rest.rsplit_once('"'));
        match (quoted, self.waits.last_mut()) {
            (Some((name, after)), _) if after.trim_end() == ":" => {
                self.waits.push((name.into(), Blocker::default()))
            }
            (Some((owner, _)), Some((_, blocker))) if line.contains("held by") => {
                blocker.owner_name = Some(owner.into());
            }
            (None, Some((_, blocker))) => {
                let marks = ["(object ", "(Object@", "ownable synchronizer "];
                if let Some(token) = marks
                    .iter()
                    .find_map(|mark| leading_number(line.split_once(mark)?.1))
                {
                    let class = between(line, ", a ", ')').or_else(|| between(line, "(a ", ')'));
                    blocker.token = Token(token);
                    blocker.class =
                        class.and_then(|class| Text::class_name(&class.replace('/', ".")));
                }
            }
            _ => {}
        }
    }

    /// A thread that the dump does not list by name is added, with no stack.
    pub fn apply(self, threads: &mut Vec<DumpedThread>) {
        if self.waits.is_empty() {
            return;
        }
        let mut by_name: HashMap<String, Vec<usize>> = HashMap::new();
        threads
            .iter()
            .enumerate()
            .for_each(|(at, thread)| by_name.entry_ref(&thread.name).or_default().push(at));
        for (name, blocker) in self
            .waits
            .into_iter()
            .filter(|(_, blocker)| blocker.owner_name.is_some())
        {
            let Some(namesakes) = by_name.get(&name) else {
                let is_parked = blocker
                    .class
                    .as_deref()
                    .and_then(LockKind::of_class)
                    .is_some();
                // The section does not say whether a park has a limit.
                let state = if is_parked {
                    State::TimedWaiting
                } else {
                    State::Blocked
                };
                by_name.insert(name.clone(), vec![threads.len()]);
                threads.push(DumpedThread {
                    name,
                    state,
                    blocker: Some(blocker),
                    ..DumpedThread::default()
                });
                continue;
            };
            for &at in namesakes {
                if let Some(known) = threads[at]
                    .blocker
                    .as_mut()
                    .filter(|known| known.token == blocker.token)
                {
                    known.owner_name = blocker.owner_name.clone();
                }
            }
        }
    }
}
