//! One pool, one thread or one object, in full.

use hashbrown::HashSet;

use super::Words;
use super::evidence::{custody, failure};
use super::phrases::{count, duration, family, list, pool_title, simple_name, tally, who};
use super::places::{full_frame, site};
use super::tables::in_use;
use crate::diagnosis::Finding;
use crate::report::NotFound;
use crate::report::document::{Block, Document, Fact, Table, Tone};
use crate::snapshot::{Address, Loan, Part, Pool, Thread};

const MATCHES_SHOWN: usize = 3;
const ROWS_SHOWN: usize = 20;
const FRAMES_SHOWN: usize = 40;
const CHAIN_SHOWN: usize = 12;

impl<'a> Words<'a> {
    pub fn pools_named(&self, query: &str) -> Result<Document, NotFound> {
        let address = query.parse::<Address>().ok();
        let matches = |pool: &&Pool| {
            let names = [Some(pool.label.to_string()), pool.name.clone(), pool.endpoint.clone()];
            names.iter().flatten().any(|name| name.eq_ignore_ascii_case(query))
                || pool.parts.iter().any(|part| Some(part.address) == address)
        };
        let known = self.cut(
            self.snapshot.pools.iter().map(|pool| format!("{} ({})", pool.label, pool_title(pool))).collect(),
            12,
            "pools",
        );
        let missing = || {
            format!(
                "no pool has the label, name, endpoint or address {query}. The pools: {}",
                if known.is_empty() { "none".into() } else { known.join(", ") }
            )
        };
        self.describe_each(self.snapshot.pools.iter().filter(matches).collect(), missing, Self::describe_pool)
    }

    pub fn threads_named(&self, query: &str) -> Result<Document, NotFound> {
        let (address, number) = (query.parse::<Address>().ok(), query.trim_start_matches('#').parse::<i64>().ok());
        let threads = || self.snapshot.threads.iter();
        let is_it = |thread: &&Thread| {
            thread.name == query
                || address.is_some_and(|address| thread.id == address || thread.native == Some(address))
                || number.is_some() && thread.number == number
        };
        let tests: [&dyn Fn(&&Thread) -> bool; 3] =
            [&is_it, &|thread| thread.name.ends_with(query), &|thread| thread.name.contains(query)];
        let found = tests.iter().map(|test| threads().filter(test).collect::<Vec<_>>()).find(|found| !found.is_empty());
        self.describe_each(
            found.unwrap_or_default(),
            || format!("no thread has the name, number or address {query}"),
            Self::describe_thread,
        )
    }

    pub fn object_at(&self, query: &str) -> Result<Document, NotFound> {
        let address: Address = query.parse().map_err(|cause| NotFound(format!("{query} is no address: {cause}")))?;
        let (mut roles, mut pools) = (Vec::new(), Vec::new());
        for pool in &self.snapshot.pools {
            let before = roles.len();
            roles.extend(self.roles_in_pool(pool, address));
            pools.extend((roles.len() > before).then_some(pool.label));
        }
        let snapshot = self.snapshot;
        roles.extend(
            snapshot.locks.iter().filter(|lock| lock.address == Some(address)).map(|lock| self.lock_line(lock.label)),
        );
        roles.extend(
            snapshot
                .executors
                .iter()
                .filter(|executor| executor.address == address)
                .map(|executor| format!("executor {}", self.executor_line(executor))),
        );
        roles.extend(
            snapshot.futures.iter().filter(|future| future.address == address).map(|future| {
                format!("{}, awaited by {}", self.noun(future.label), who(self.threads(&future.waiters)))
            }),
        );
        if snapshot.thread_index(address).is_some() {
            return self.threads_named(query);
        }
        if roles.is_empty() {
            return Err(NotFound(format!(
                "{address} is not part of a pool, a loan, a contended lock or an executor. An address from a thread dump is stale if the \
                 heap dump collected garbage first; ask for the thread with --thread instead"
            )));
        }
        let mut document = Document::default();
        document.push(Block::Headline { tone: Tone::Good, title: address.to_string(), text: roles.remove(0) + "." });
        document.blocks.extend(self.pool_table(&pools).filter(|_| !pools.is_empty()));
        document.facts([Fact::new("Also", self.cut(roles, MATCHES_SHOWN, "roles"))]);
        document.push(self.footer());
        Ok(document)
    }

    fn roles_in_pool(&self, pool: &'a Pool, address: Address) -> Vec<String> {
        let class_in = |parts: &mut dyn Iterator<Item = &Part>| {
            parts.filter(|part| part.address == address).map(|part| simple_name(&part.class).to_owned()).next()
        };
        let of_pool = format!("{} ({}, {} {})", pool.label, pool_title(pool), simple_name(&pool.class), pool.address);
        let mut roles: Vec<String> =
            class_in(&mut pool.parts.iter()).map(|class| format!("a {class} of pool {of_pool}")).into_iter().collect();
        roles.extend(
            class_in(&mut pool.idle_parts.iter())
                .map(|class| format!("the {class} of an idle connection of {of_pool}")),
        );
        for loan in &pool.loans {
            let on_path = || loan.paths.iter().flat_map(|path| &path.steps).find(|step| step.address == address);
            let role = class_in(&mut loan.member.iter().chain(&loan.parts)).map(|class| format!("the {class} of"));
            let role = role.or_else(|| on_path().map(|step| format!("a {} that leads to", simple_name(&step.class))));
            roles.extend(role.map(|role| format!("{role} a connection lent by {of_pool}: {}", self.holder_of(loan))));
        }
        roles
    }

    fn describe_each<T>(
        &self,
        found: Vec<&'a T>,
        missing: impl Fn() -> String,
        describe: fn(&Self, &'a T, &mut Document),
    ) -> Result<Document, NotFound> {
        if found.is_empty() {
            return Err(NotFound(missing()));
        }
        let mut document = Document::default();
        found.iter().take(self.limit(MATCHES_SHOWN)).for_each(|item| describe(self, item, &mut document));
        document.blocks.extend(self.rest(found.len(), MATCHES_SHOWN, "matches").map(Block::Aside));
        document.push(self.footer());
        Ok(document)
    }

    fn rest(&self, total: usize, shown: usize, noun: &str) -> Option<String> {
        (total > self.limit(shown)).then(|| format!("({} more {noun}; --all shows them)", total - shown))
    }

    fn describe_pool(&self, pool: &'a Pool, document: &mut Document) {
        let findings: Vec<&Finding> =
            self.diagnosis.findings.iter().filter(|finding| finding.pools.contains(&pool.label)).collect();
        let waiting = pool.waiters.len() + pool.callbacks as usize;
        let text = format!(
            "{}, {}. {} in use, {} idle, {waiting} waiting.",
            pool_title(pool),
            pool.library,
            in_use(pool),
            pool.idle
        );
        document.push(Block::Headline {
            tone: if findings.is_empty() { Tone::Good } else { Tone::Bad },
            title: pool.label.to_string(),
            text,
        });
        let settings =
            pool.settings.iter().filter_map(|setting| Some(format!("{}={}", setting.name, setting.value.as_ref()?)));
        document.facts([
            Fact::new("Object", [format!("{} {}", pool.class, pool.address)]),
            Fact::new("Settings", [settings.collect::<Vec<_>>().join(", ")]),
            Fact::new("Failure", failure(pool)),
            Fact::new("Finding", findings.iter().map(|finding| finding.kind.name())),
        ]);

        if !pool.loans.is_empty() {
            let mut loans: Vec<&Loan> = pool.loans.iter().collect();
            loans.sort_by_key(|loan| std::cmp::Reverse(loan.age_ms));
            // Like paths are listed once below the table, and each row names its own by number.
            let routes = tally(loans.iter().flat_map(|loan| &loan.paths).map(|path| (self.route(path, false), ())));
            let number =
                |path| routes.iter().position(|route| route.key == self.route(path, false)).map_or(0, |at| at + 1);
            let row = |loan: &&'a Loan| {
                let paths = loan.paths.first().map(|path| {
                    format!(
                        "{}: {}",
                        number(path),
                        path.steps.first().map_or(String::new(), |step| step.address.to_string())
                    )
                });
                let member = loan.member.as_ref().map_or("-".into(), |member| member.address.to_string());
                vec![member, loan.age_ms.map_or("-".into(), duration), self.holder_of(loan), paths.unwrap_or_default()]
            };
            document.push(Block::Heading("Loans, oldest first".into()));
            let columns = vec![("Member", false), ("Age", true), ("Holder", false), ("Path: start", false)];
            let rows = loans.iter().take(self.limit(ROWS_SHOWN)).map(row).collect();
            document.push(Block::Table(Table { columns, rows, rest: self.rest(loans.len(), ROWS_SHOWN, "loans") }));
            let mut paths = Fact::numbered(
                "Paths",
                self.cut(routes.into_iter().map(|route| route.key).collect(), ROWS_SHOWN, "paths"),
            );
            paths.lines.iter_mut().take(1).for_each(|line| line.lead = "1.".into());
            document.facts([paths]);
        }
        if !pool.waiters.is_empty() {
            document.push(Block::Heading("Waiters".into()));
            document.push(self.waiter_table(pool));
            document.facts([Fact::new("Where", self.sites(self.threads(&pool.waiters)))]);
        }
    }

    /// Like threads share a row, unless all are asked for.
    fn waiter_table(&self, pool: &'a Pool) -> Block {
        let key = |thread: &'a Thread| {
            (
                if self.all { thread.id } else { Address(0) },
                family(&thread.name),
                self.held_by(thread),
                thread.wait.is_some_and(|wait| wait.timed),
            )
        };
        let groups = tally(self.threads(&pool.waiters).map(|thread| (key(thread), thread)));
        let rows = groups.iter().take(self.limit(ROWS_SHOWN)).map(|group| {
            let name = if group.size == 1 {
                group.first.name.clone()
            } else {
                format!("{} {} threads", group.size, group.key.1)
            };
            vec![name, if group.key.3 { "timed" } else { "no limit" }.into(), group.key.2.clone()]
        });
        let columns = vec![("Thread", false), ("Wait", false), ("Holds", false)];
        Block::Table(Table { columns, rows: rows.collect(), rest: self.rest(groups.len(), ROWS_SHOWN, "groups") })
    }

    /// `2 of P1 and 1 of P3`.
    pub fn held_by(&self, thread: &Thread) -> String {
        let by_pool = self
            .loans_of(thread.id)
            .chunk_by(|a, b| a.pool == b.pool)
            .map(|loans| format!("{} of {}", loans.len(), loans[0].pool));
        Some(list(&by_pool.collect::<Vec<_>>())).filter(|held| !held.is_empty()).unwrap_or("nothing".into())
    }

    fn holder_of(&self, loan: &'a Loan) -> String {
        match loan.holders[..] {
            [] => custody(loan).into(),
            [holder] => self.snapshot.thread(holder).name.clone(),
            _ => self
                .threads(&loan.holders)
                .map(|thread| thread.name.as_str())
                .take(self.limit(4))
                .collect::<Vec<_>>()
                .join(" or "),
        }
    }

    fn describe_thread(&self, thread: &'a Thread, document: &mut Document) {
        let stuck = self.is_stuck(thread.id);
        let limit =
            thread.wait.map_or("", |wait| if wait.timed { ", with a time limit" } else { ", with no time limit" });
        let text = format!("{}{limit}.{}", self.doing(thread), if stuck { " It will never run again." } else { "" });
        document.push(Block::Headline {
            tone: if stuck { Tone::Bad } else { Tone::Unsure },
            title: thread.name.clone(),
            text,
        });
        let number = thread.number.map_or(String::new(), |number| format!("#{number}, "));
        let locks = self
            .snapshot
            .locks
            .iter()
            .filter(|lock| self.owners(lock.label).contains(&thread.id))
            .map(|lock| self.lock_line(lock.label));
        let is_about =
            |finding: &&Finding| finding.culprits.contains(&thread.id) || finding.victims.contains(&thread.id);
        let role = |finding: &Finding| {
            format!(
                "{}, as {}",
                finding.kind.name(),
                if finding.culprits.contains(&thread.id) { "a cause" } else { "a victim" }
            )
        };
        document.facts([
            Fact::new("Thread", [format!("{number}{}{}", thread.id, if thread.is_virtual { ", virtual" } else { "" })]),
            Fact::new("Where", site(self.snapshot.stack(thread))),
            Fact::new("Holds", self.cut(self.holds(thread).chain(locks).collect(), ROWS_SHOWN, "loans")),
            Fact::numbered("Chain", self.chain(thread)),
            Fact::new("Finding", self.diagnosis.findings.iter().filter(is_about).map(role)),
        ]);
        let stack = self.snapshot.stack(thread);
        let frames = stack.iter().take(self.limit(FRAMES_SHOWN)).map(full_frame).chain(self.rest(
            stack.len(),
            FRAMES_SHOWN,
            "frames",
        ));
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
            let age = loan.age_ms.map_or(String::new(), |age| format!(" for {}", duration(age)));
            let route = loan.path_of(thread.id).map_or(String::new(), |path| format!(": {}", self.route(path, true)));
            format!("{}{}{age}{route}", if loan.holders.len() > 1 { "perhaps " } else { "" }, at.pool)
        })
    }

    /// From wait to holder to wait, until a thread that does not wait, or one that has come before.
    fn chain(&self, mut thread: &'a Thread) -> Vec<String> {
        let (mut lines, mut seen) = (Vec::new(), HashSet::new());
        while let Some(wait) = thread.wait.filter(|_| lines.len() < self.limit(CHAIN_SHOWN)) {
            seen.insert(thread.id);
            let mut owners = self.owners(wait.on);
            owners.sort_unstable();
            owners.dedup();
            let waits = format!("{} waits for {}", thread.name, self.noun(wait.on));
            let is_culprit =
                |id: &Address| self.diagnosis.findings.iter().any(|finding| finding.culprits.binary_search(id).is_ok());
            let Some(&next) = owners.iter().min_by_key(|id| (!seen.contains(*id), !is_culprit(id))) else {
                let loans = wait.on.is_pool().then(|| self.holders(self.snapshot.pool(wait.on).loans.iter())).flatten();
                lines.push(
                    waits
                        + &loans.map_or(", which no thread holds".into(), |loans| format!(", whose loans are {loans}")),
                );
                break;
            };
            thread = self.snapshot.thread(next);
            let others = Some(owners.len() - 1)
                .filter(|&others| others > 0)
                .map_or(String::new(), |others| format!(" and {}", count(others, "other")));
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
                    site(self.snapshot.stack(thread)).map_or(String::new(), |site| format!(", at {site}"))
                )
            }));
        }
        lines
    }
}
