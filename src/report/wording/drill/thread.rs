//! `--thread`: its stack, what it holds, and the chain of waits to the root cause.

use hashbrown::HashSet;

use super::{MATCHES_SHOWN, ROWS_SHOWN};
use crate::diagnosis::Finding;
use crate::model::{Address, Fingerprint, Text, Thread};
use crate::report::NotFound;
use crate::report::document::{Block, Document, Fact, Tone};
use crate::report::wording::phrases::{count, duration};
use crate::report::wording::places::full_frame;
use crate::report::wording::{Words, sessions};

const FRAMES_SHOWN: usize = 40;
const CHAIN_SHOWN: usize = 12;

impl<'a> Words<'a> {
    pub fn threads_named(&self, query: &str) -> Result<Document, NotFound> {
        let (address, number) = (
            query.parse::<Address>().ok(),
            query.trim_start_matches('#').parse::<i64>().ok(),
        );
        let fingerprint = Fingerprint::of(query);
        let threads = || self.snapshot.threads.iter();
        let is_it = |thread: &&Thread| {
            *thread.name == *query
                || thread.fingerprint == Some(fingerprint)
                || address
                    .is_some_and(|address| thread.id == address || thread.native == Some(address))
                || (number.is_some() && thread.number == number)
        };
        // A saved export knows only the plain part of each name.
        let is_alike = |thread: &&Thread| {
            thread.fingerprint.is_none() && thread.name == Text::thread_name(query, thread.number)
        };
        let tests: [&dyn Fn(&&Thread) -> bool; 4] = [
            &is_it,
            &is_alike,
            &|thread| thread.name.ends_with(query),
            &|thread| thread.name.contains(query),
        ];
        let found = tests
            .iter()
            .map(|test| threads().filter(test).collect::<Vec<_>>())
            .find(|found| !found.is_empty());
        let found = found.unwrap_or_default();
        // Many threads on one long cycle would each repeat the whole of it.
        let links = if found.len() > MATCHES_SHOWN {
            CHAIN_SHOWN
        } else {
            self.limit(CHAIN_SHOWN)
        };
        let missing = || format!("no thread has the name, number or address {query}");
        self.describe_each(found, missing, |thread, document| {
            self.describe_thread(thread, links, document)
        })
    }

    fn describe_thread(&self, thread: &'a Thread, links: usize, document: &mut Document) {
        let stuck = self.is_stuck(thread.id);
        let limit = thread
            .wait
            .map_or("", |wait| match (wait.timed, thread.will_be_cancelled) {
                (true, true) => ", until it is cancelled",
                (true, false) => ", with a time limit",
                (false, _) => ", with no time limit",
            });
        let text = format!(
            "{}{limit}.{}",
            self.doing(thread),
            if stuck {
                " It will never run again."
            } else {
                ""
            }
        );
        document.push(Block::Headline {
            tone: if stuck { Tone::Bad } else { Tone::Unsure },
            title: thread.name.to_string(),
            text,
        });
        let identity = [
            thread.number.map(|number| format!("#{number}")),
            (!self.snapshot.lacks_a_heap()).then(|| thread.id.to_string()),
            thread.is_virtual.then(|| "virtual".to_owned()),
            thread
                .still_ms
                .map(|ms| format!("has not run for {}", duration(ms))),
        ];
        let identity = Some(
            identity
                .into_iter()
                .flatten()
                .collect::<Vec<_>>()
                .join(", "),
        )
        .filter(|it| !it.is_empty());
        let locks = self
            .snapshot
            .locks
            .iter()
            .filter(|lock| self.owners(lock.label).contains(&thread.id))
            .map(|lock| self.lock_line(lock.label));
        let is_about = |finding: &&Finding| {
            finding.culprits.contains(&thread.id) || finding.victims.contains(&thread.id)
        };
        let role = |finding: &Finding| {
            format!(
                "{}, as {}",
                finding.kind.name(),
                if finding.culprits.contains(&thread.id) {
                    "a cause"
                } else {
                    "a victim"
                }
            )
        };
        document.facts([
            Fact::new("Thread", identity),
            Fact::new("Where", self.site(thread)),
            Fact::new(
                "Holds",
                self.cut(
                    self.holds(thread).chain(locks).collect(),
                    ROWS_SHOWN,
                    "loans",
                ),
            ),
            Fact::numbered("Chain", self.chain(thread, links)),
            Fact::new(
                "Finding",
                self.diagnosis.findings.iter().filter(is_about).map(role),
            ),
        ]);
        let stack = self.snapshot.stack(thread);
        let frames = stack
            .iter()
            .take(self.limit(FRAMES_SHOWN))
            .map(full_frame)
            .chain(self.rest(stack.len(), FRAMES_SHOWN, "frames"));
        document.push(Block::Heading("Stack".into()));
        document.push(Block::Listing(if stack.is_empty() {
            vec!["(not in the dump)".into()]
        } else {
            frames.collect()
        }));
    }

    /// One line for each loan of a thread.
    pub fn holds(&self, thread: &'a Thread) -> impl Iterator<Item = String> {
        self.loans_of(thread.id).iter().map(move |&at| {
            let loan = self.loan(at);
            let age = loan
                .age
                .at_least_ms
                .map_or(String::new(), |age| format!(" for {}", duration(age)));
            let route = loan.path_of(thread.id).map_or(String::new(), |path| {
                format!(": {}", self.route(path, true))
            });
            let route = route
                + &loan
                    .session
                    .as_deref()
                    .map_or(String::new(), |it| format!("; {}", sessions::describe(it)));
            format!(
                "{}{}{age}{route}",
                if loan.holders.len() > 1 {
                    "perhaps "
                } else {
                    ""
                },
                at.pool
            )
        })
    }

    /// From wait to holder to wait, until a thread that does not wait, or one that has come before.
    fn chain(&self, mut thread: &'a Thread, links: usize) -> Vec<String> {
        let (mut lines, mut seen) = (Vec::new(), HashSet::new());
        while let Some(wait) = thread.wait {
            if lines.len() == links {
                lines.push(format!(
                    "It goes on after these {links} links; --all shows one thread's whole chain."
                ));
                break;
            }
            seen.insert(thread.id);
            let mut owners = self.owners(wait.on);
            owners.sort_unstable();
            owners.dedup();
            let waits = format!("{} waits for {}", thread.name, self.noun(wait.on));
            let is_culprit = |id: &Address| {
                self.diagnosis
                    .findings
                    .iter()
                    .any(|finding| finding.culprits.binary_search(id).is_ok())
            };
            let Some(&next) = owners
                .iter()
                .min_by_key(|id| (!seen.contains(*id), !is_culprit(id)))
            else {
                let loans = wait
                    .on
                    .is_pool()
                    .then(|| self.holders(self.snapshot.pool(wait.on).loans.iter()))
                    .flatten();
                lines.push(
                    waits
                        + &loans.map_or(", which no thread holds".into(), |loans| {
                            format!(", whose loans are {loans}")
                        }),
                );
                break;
            };
            thread = self.snapshot.thread(next);
            let others = Some(owners.len() - 1)
                .filter(|&others| others > 0)
                .map_or(String::new(), |others| {
                    format!(" and {}", count(others, "other"))
                });
            lines.push(format!("{waits}, which depends on {}{others}", thread.name));
            if seen.contains(&next) {
                lines.push("That closes a circle.".into());
                break;
            }
            lines.extend(thread.wait.is_none().then(|| {
                format!(
                    "{} is {}{}",
                    thread.name,
                    self.doing(thread),
                    self.site(thread)
                        .map_or(String::new(), |site| format!(", at {site}"))
                )
            }));
        }
        lines
    }
}
