//! `--pool`: each loan with its age, holder and path, and each waiter.

use super::ROWS_SHOWN;
use crate::diagnosis::Finding;
use crate::model::{Address, Loan, Pool, Text, Thread};
use crate::report::NotFound;
use crate::report::document::{Block, Document, Fact, Table, Tone};
use crate::report::wording::evidence::failure;
use crate::report::wording::phrases::{family, list, pool_title, tally};
use crate::report::wording::tables::{age, best_age};
use crate::report::wording::{Words, in_use, sessions};

impl<'a> Words<'a> {
    pub fn pools_named(&self, query: &str) -> Result<Document, NotFound> {
        let address = query.parse::<Address>().ok();
        let matches = |pool: &&Pool| {
            let names = [
                Some(&*pool.label.to_string()),
                pool.name.as_deref(),
                pool.endpoint.as_deref(),
            ]
            .map(|name| name.is_some_and(|name| name.eq_ignore_ascii_case(query)));
            names.contains(&true)
                || pool.name == Some(Text::name(query))
                || pool.parts.iter().any(|part| Some(part.address) == address)
        };
        let known = self.cut(
            self.snapshot
                .pools
                .iter()
                .map(|pool| format!("{} ({})", pool.label, pool_title(pool)))
                .collect(),
            12,
            "pools",
        );
        let missing = || {
            format!(
                "no pool has the label, name, endpoint or address {query}. The pools: {}",
                if known.is_empty() {
                    "none".into()
                } else {
                    known.join(", ")
                }
            )
        };
        self.describe_each(
            self.snapshot.pools.iter().filter(matches).collect(),
            missing,
            |pool, document| self.describe_pool(pool, document),
        )
    }

    fn describe_pool(&self, pool: &'a Pool, document: &mut Document) {
        let findings: Vec<&Finding> = self
            .diagnosis
            .findings
            .iter()
            .filter(|finding| finding.pools.contains(&pool.label))
            .collect();
        let waiting = pool.waiters.len() + pool.callbacks as usize;
        let text = format!(
            "{}, {}. {} in use, {} idle, {waiting} waiting.",
            pool_title(pool),
            pool.library,
            in_use(pool),
            pool.idle
        );
        document.push(Block::Headline {
            tone: if findings.is_empty() {
                Tone::Good
            } else {
                Tone::Bad
            },
            title: pool.label.to_string(),
            text,
        });
        document.facts([
            Fact::new("Object", [format!("{} {}", pool.class, pool.address)]),
            Fact::new("Settings", self.settings(pool)),
            Fact::new("Failure", failure(pool)),
            Fact::new(
                "Finding",
                findings.iter().map(|finding| finding.kind.name()),
            ),
        ]);

        if !pool.loans.is_empty() {
            self.describe_loans(pool, document);
        }
        if !pool.waiters.is_empty() {
            document.push(Block::Heading("Waiters".into()));
            document.push(self.waiter_table(pool));
            document.facts([Fact::new("Where", self.sites(self.threads(&pool.waiters)))]);
        }
    }

    fn describe_loans(&self, pool: &'a Pool, document: &mut Document) {
        let mut loans: Vec<&Loan> = pool.loans.iter().collect();
        loans.sort_by_key(|loan| std::cmp::Reverse(best_age(loan)));
        // Like paths are listed once below the table, and each row names its own by number.
        let routes = tally(
            loans
                .iter()
                .flat_map(|loan| &loan.paths)
                .map(|path| (self.route(path, false), ())),
        );
        let number = |path| {
            routes
                .iter()
                .position(|route| route.key == self.route(path, false))
                .map_or(0, |at| at + 1)
        };
        let has_sessions = pool.loans.iter().any(|loan| loan.session.is_some());
        let row = |loan: &&'a Loan| {
            let paths = loan.paths.first().map(|path| {
                format!(
                    "{}: {}",
                    number(path),
                    path.steps
                        .first()
                        .map_or(String::new(), |step| step.address.to_string())
                )
            });
            let member = loan
                .member
                .as_ref()
                .map_or("-".into(), |member| member.address.to_string());
            let session = has_sessions.then(|| {
                loan.session
                    .as_deref()
                    .map_or(String::new(), sessions::describe)
            });
            [
                member,
                age(loan),
                self.holder_of(loan),
                paths.unwrap_or_default(),
            ]
            .into_iter()
            .chain(session)
            .collect()
        };
        document.push(Block::Heading("Loans, oldest first".into()));
        let mut columns = vec![
            ("Connection", false),
            ("Age", true),
            ("Holder", false),
            ("Path: start", false),
        ];
        columns.extend(has_sessions.then_some(("Database", false)));
        let rows = loans.iter().take(self.limit(ROWS_SHOWN)).map(row).collect();
        document.push(Block::Table(Table {
            columns,
            rows,
            rest: self.rest(loans.len(), ROWS_SHOWN, "loans"),
        }));
        let mut paths = Fact::numbered(
            "Paths",
            self.cut(
                routes.into_iter().map(|route| route.key).collect(),
                ROWS_SHOWN,
                "paths",
            ),
        );
        paths
            .lines
            .iter_mut()
            .take(1)
            .for_each(|line| line.lead = "1.".into());
        document.facts([paths]);
    }

    /// Like threads share a row, unless all are asked for.
    fn waiter_table(&self, pool: &'a Pool) -> Block {
        let key = |thread: &'a Thread| {
            (
                if self.all { thread.id } else { Address(0) },
                family(&thread.name),
                self.held_by(thread),
                !thread.waits_without_limit(),
            )
        };
        let groups = tally(
            self.threads(&pool.waiters)
                .map(|thread| (key(thread), thread)),
        );
        let rows = groups.iter().take(self.limit(ROWS_SHOWN)).map(|group| {
            let name = if group.size == 1 {
                group.first.name.to_string()
            } else {
                format!("{} {} threads", group.size, group.key.1)
            };
            vec![
                name,
                if group.key.3 { "timed" } else { "no limit" }.into(),
                group.key.2.clone(),
            ]
        });
        let columns = vec![("Thread", false), ("Wait", false), ("Holds", false)];
        Block::Table(Table {
            columns,
            rows: rows.collect(),
            rest: self.rest(groups.len(), ROWS_SHOWN, "groups"),
        })
    }

    /// `2 of P1 and 1 of P3`.
    fn held_by(&self, thread: &Thread) -> String {
        let by_pool = self
            .loans_of(thread.id)
            .chunk_by(|a, b| a.pool == b.pool)
            .map(|loans| format!("{} of {}", loans.len(), loans[0].pool));
        Some(list(&by_pool.collect::<Vec<_>>()))
            .filter(|held| !held.is_empty())
            .unwrap_or("nothing".into())
    }
}
