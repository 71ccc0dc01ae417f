//! What the database's sessions are doing, and the statements with which a DBA can
//! look at them or end one.

use super::Words;
use super::phrases::{agree, count, list, tally};
use crate::diagnosis::{Finding, Verdict};
use crate::knowledge::{ADVICE, Database};
use crate::model::{Grade, Loan, Product, Session, Statement, Transaction, is_most};
use crate::report::document::{Block, Fact};

const IDS_SHOWN: usize = 4;
const IDS_IN_A_QUERY: usize = 10;
const GROUPS_SHOWN: usize = 3;
const SESSIONS_TO_END: usize = 3;

pub fn database(product: Product) -> &'static Database {
    &ADVICE.databases[&format!("{product:?}")]
}

/// `UPDATE product`, or its masked text where that was asked for.
pub fn statement(statement: &Statement) -> String {
    let tables: Vec<&str> = statement
        .tables
        .iter()
        .map(|table| table.as_str())
        .collect();
    let lock = if statement.takes_locks && statement.verb.as_str() == "SELECT" {
        " with a lock"
    } else {
        ""
    };
    let brief = || {
        format!("{} {}", statement.verb, tables.join(", "))
            .trim_end()
            .to_owned()
            + lock
    };
    statement
        .text
        .as_ref()
        .map_or_else(brief, |text| format!("`{text}`"))
}

/// `running UPDATE product`, `idle in a transaction after SELECT orders`.
pub fn state(session: &Session) -> String {
    let sql = session.statement.as_ref().map(statement);
    if session.is_running {
        return format!("running {}", sql.as_deref().unwrap_or("a call"));
    }
    let idle = match session.transaction {
        Transaction::Open => "idle in a transaction",
        Transaction::Failed => "idle in a failed transaction",
        Transaction::None | Transaction::Unknown => "idle",
    };
    sql.map_or(idle.to_owned(), |sql| format!("{idle} after {sql}"))
}

/// `session 22052 is running UPDATE product`.
pub fn describe(session: &Session) -> String {
    format!(
        "{} is {}",
        session
            .id
            .map_or("its session".into(), |id| format!("session {id}")),
        state(session)
    )
}

/// The ids, lowest first.
fn ids<'s>(sessions: impl Iterator<Item = &'s Session>) -> Vec<String> {
    let mut ids: Vec<i64> = sessions.filter_map(|session| session.id).collect();
    ids.sort_unstable();
    ids.iter().map(i64::to_string).collect()
}

fn sessions<'a>(
    loans: impl Iterator<Item = &'a Loan> + Clone,
) -> impl Iterator<Item = &'a Session> + Clone {
    loans.filter_map(|loan| loan.session.as_deref())
}

impl<'a> Words<'a> {
    fn all_sessions(&self, finding: &'a Finding) -> impl Iterator<Item = &'a Session> + Clone {
        sessions(self.pools(finding).flat_map(|pool| &pool.loans))
    }

    /// `22052`, or `7, 8, 9 and 6 more`.
    fn list_of_ids(&self, sessions: impl Iterator<Item = &'a Session>) -> String {
        let mut ids = ids(sessions);
        if ids.len() > self.drawn(IDS_SHOWN) {
            let rest = ids.split_off(IDS_SHOWN - 1).len();
            ids.push(format!("{rest} more"));
        }
        list(&ids)
    }

    /// Like sessions share a line. Nothing is said if none is at work or in a transaction.
    pub fn sessions(&self, finding: &'a Finding) -> Fact {
        let looks_stalled =
            |session: &Session| session.is_running || session.transaction != Transaction::None;
        let all = self
            .all_sessions(finding)
            .filter(|_| self.all_sessions(finding).any(looks_stalled));
        let mut states: Vec<((Product, String), &Session)> =
            all.map(|it| ((it.product, state(it)), it)).collect();
        states.sort_by(|a, b| a.0.cmp(&b.0));
        let mut groups: Vec<_> = states.chunk_by(|a, b| a.0 == b.0).collect();
        groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
        let line = |group: &[((Product, String), &'a Session)]| {
            let (product, state) = &group[0].0;
            let ids =
                Some(self.list_of_ids(group.iter().map(|it| it.1))).filter(|ids| !ids.is_empty());
            let which = ids.map_or(String::new(), |ids| {
                format!(" {} {ids}", agree(group.len(), "session", "sessions"))
            });
            format!(
                "{} {state} ({}{which})",
                group.len(),
                database(*product).name
            )
        };
        Fact::new(
            "Database",
            self.cut(
                groups.into_iter().map(line).collect(),
                GROUPS_SHOWN,
                "statements",
            ),
        )
    }

    pub fn idle_statement(&self, finding: &'a Finding) -> String {
        let (idle, number) = (sessions(self.loans(finding)), finding.loans.len());
        let product = idle
            .clone()
            .next()
            .map_or("database", |session| &database(session.product).name);
        let waiting: Vec<&Session> = self
            .all_sessions(finding)
            .filter(|session| session.is_running)
            .collect();
        let statements = tally(
            waiting
                .iter()
                .filter_map(|it| Some((statement(it.statement.as_ref()?), ()))),
        );
        let wanted = if let [only] = &statements[..] {
            format!(" in {}", only.key)
        } else {
            String::new()
        };
        format!(
            "{product} {} {} {} in an open transaction. {} {}{wanted}, {} for {}.",
            agree(number, "session", "sessions"),
            self.list_of_ids(idle),
            agree(number, "sits", "sit"),
            count(waiting.len(), "other session"),
            agree(waiting.len(), "waits", "wait"),
            if finding.grade() == Grade::Suspected {
                "perhaps"
            } else {
                "probably"
            },
            agree(number, "its locks", "the locks of one of them"),
        )
    }

    /// For holders that are all in a call to their database: what the statements say of the cause.
    pub fn what_calls_wait_for(&self, finding: &'a Finding) -> Option<String> {
        let running: Vec<&Session> = sessions(self.loans(finding))
            .filter(|session| session.is_running)
            .collect();
        let known = running
            .iter()
            .filter(|session| session.statement.is_some())
            .count();
        let advice = if !is_most(running.len(), finding.loans.len()) {
            return None;
        } else if is_most(
            running
                .iter()
                .filter(|session| session.may_wait_for_a_lock())
                .count(),
            running.len(),
        ) {
            "These statements can be waiting for another session's lock. Ask the server, \
             with the queries below."
        } else if known == running.len() {
            "These statements take no row locks, so they are slow, queue behind a change \
             to their table, or get no answer. Ask the server, with the queries below."
        } else {
            "Ask the server what these sessions are doing, with the queries below."
        };
        Some(format!(
            "{advice} If it does not answer either, the fault is in the server or the network."
        ))
    }

    /// Statements to paste into the database's own client. They are never wrapped.
    pub fn queries(&self, finding: &'a Finding) -> Option<Block> {
        let own: Vec<&Session> = sessions(self.loans(finding)).collect();
        let database = database(own.first()?.product);
        let mut lines = vec!["-- Who is blocked, and by whom".to_owned()];
        lines.extend(database.blockers.lines().map(str::to_owned));
        match finding.kind {
            Verdict::IdleInTransaction | Verdict::DatabaseDeadlock => {
                let endings: Vec<String> =
                    own.iter().filter_map(|session| ending(session)).collect();
                let which = agree(
                    endings.len(),
                    "If that names this session",
                    "If that names one of these sessions",
                );
                lines.extend(
                    endings.first().map(|_| {
                        format!("-- {which}, end that one. Its transaction is rolled back.")
                    }),
                );
                let more = endings.len() > self.limit(SESSIONS_TO_END);
                lines.extend(endings.into_iter().take(self.limit(SESSIONS_TO_END)));
                lines.extend(
                    more.then(|| "-- The same goes for the other idle sessions.".to_owned()),
                );
            }
            Verdict::HolderBlockedOnIo | Verdict::HoldersStalled
                if self.what_calls_wait_for(finding).is_some() =>
            {
                let mut ids = ids(own.into_iter());
                ids.truncate(self.limit(IDS_IN_A_QUERY));
                lines.extend(
                    ids.first()
                        .map(|_| "-- What the holders' sessions are doing".to_owned()),
                );
                lines.extend(
                    ids.first()
                        .map(|_| database.sessions.replace("{ids}", &ids.join(","))),
                );
            }
            _ => return None,
        }
        Some(Block::Listing(lines))
    }
}

fn ending(session: &Session) -> Option<String> {
    let statement = database(session.product)
        .end
        .replace("{id}", &session.id?.to_string());
    let needs_a_serial = statement.contains("{serial}");
    if needs_a_serial {
        Some(statement.replace("{serial}", &session.serial?.to_string()))
    } else {
        Some(statement)
    }
}
