//! The table of pools.

use super::evidence::custody;
use super::phrases::{agree, duration, pool_title};
use super::{Words, sessions};
use crate::model::{Label, Loan, Pool};
use crate::report::document::{Block, Table};

const POOLS_SHOWN: usize = 6;
const POOLS_ON_A_PAGE: usize = 500;

impl<'a> Words<'a> {
    /// The pools that are `wanted`, or with none wanted the busiest of all.
    pub fn pool_table(&self, wanted: &[Label]) -> Option<Block> {
        self.busiest(wanted, POOLS_SHOWN)
    }

    fn busiest(&self, wanted: &[Label], shown: usize) -> Option<Block> {
        let all = &self.snapshot.pools;
        let mut pools: Vec<&'a Pool> = if wanted.is_empty() {
            all.iter().collect()
        } else {
            wanted
                .iter()
                .map(|&label| self.snapshot.pool(label))
                .collect()
        };
        if pools.len() > self.drawn(shown) {
            pools.sort_by_key(|pool| {
                std::cmp::Reverse((pool.waiters.len() + pool.callbacks as usize, pool.borrowed))
            });
            pools.truncate(shown);
            pools.sort_by_key(|pool| pool.label);
        }
        let others = all.len() - pools.len();
        let with_waiters = all.iter().filter(|pool| pool.has_demand()).count()
            - pools.iter().filter(|pool| pool.has_demand()).count();
        let rest = match with_waiters {
            _ if others == 0 => None,
            0 => Some(format!(
                "({others} more {} no waiters)",
                agree(others, "pool has", "pools have")
            )),
            _ if with_waiters == others => Some(format!(
                "({others} more {} waiters)",
                agree(others, "pool has", "pools have")
            )),
            _ => Some(format!(
                "({others} more pools, {with_waiters} of them with waiters)"
            )),
        };
        self.table_of(pools, rest)
    }

    /// The pools that it leaves out have their entries below it all the same.
    pub fn table_for_a_page(&self) -> Option<Block> {
        self.busiest(&[], POOLS_ON_A_PAGE)
    }

    /// `maxTotal=8, maxWait=-1`.
    pub fn settings(&self, pool: &Pool) -> Option<String> {
        let known = pool
            .settings
            .iter()
            .filter_map(|it| Some(format!("{}={}", it.name, it.value.as_ref()?)));
        Some(known.collect::<Vec<_>>().join(", ")).filter(|settings| !settings.is_empty())
    }

    /// What follows a loan's holders in a list: its age, its session, and how it is reached.
    pub fn about_a_loan(&self, loan: &'a Loan) -> String {
        let parts = [
            Some(if loan.holders.is_empty() {
                custody(loan).into()
            } else {
                String::new()
            }),
            best_age(loan).map(|_| format!("out for {}", age(loan))),
            loan.session.as_deref().map(sessions::describe),
            loan.paths.first().map(|path| self.route(path, true)),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join("; ")
    }

    fn table_of(&self, pools: Vec<&'a Pool>, rest: Option<String>) -> Option<Block> {
        let columns = vec![
            ("Pool", false),
            ("Endpoint", false),
            ("Library", false),
            ("In use", true),
            ("Idle", true),
            ("Waiting", true),
            ("Oldest", true),
            ("Wait limit", false),
        ];
        (!pools.is_empty()).then(|| {
            Block::Table(Table {
                columns,
                rows: pools.into_iter().map(|pool| self.pool_row(pool)).collect(),
                rest,
            })
        })
    }

    fn pool_row(&self, pool: &'a Pool) -> Vec<String> {
        vec![
            pool.label.to_string(),
            pool_title(pool),
            pool.library.to_string(),
            in_use(pool),
            pool.idle.to_string(),
            (pool.waiters.len() + pool.callbacks as usize).to_string(),
            pool.loans
                .iter()
                .max_by_key(|loan| best_age(loan))
                .map_or("-".into(), age),
            self.limit_of_waits(pool),
        ]
    }

    /// What the waiters show counts for more than the setting, since a caller can
    /// pass its own limit.
    fn limit_of_waits(&self, pool: &'a Pool) -> String {
        let configured = pool.wait_limit_ms();
        let timed = self
            .threads(&pool.waiters)
            .filter(|waiter| !waiter.waits_without_limit())
            .count();
        match configured {
            _ if pool.fails_fast => "fails fast".into(),
            _ if timed < pool.waiters.len() => "none".into(),
            Some(ms @ 1..) => duration(ms as u64),
            Some(..0) if timed == 0 => "none".into(),
            Some(0) if timed == 0 => "0".into(),
            _ => "per call".into(),
        }
    }
}

pub fn in_use(pool: &Pool) -> String {
    format!(
        "{}/{}",
        pool.borrowed,
        pool.capacity
            .map_or("∞".into(), |capacity| capacity.to_string())
    )
}

/// The loan's age, or else the bound on it.
pub fn best_age(loan: &Loan) -> Option<u64> {
    loan.age.at_least_ms.or(loan.age.at_most_ms)
}

/// `12s`, or `≤12s` where the pool gives only a bound.
pub fn age(loan: &Loan) -> String {
    let sign = if loan.age.at_least_ms.is_some() {
        ""
    } else {
        "≤"
    };
    best_age(loan).map_or("-".into(), |ms| format!("{sign}{}", duration(ms)))
}
