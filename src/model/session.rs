//! What a JDBC driver knows of its session on the server.

use super::Statement;

/// The server's side of one connection.
#[derive(Clone, Debug, PartialEq)]
pub struct Session {
    pub product: Product,
    /// The server's own number for it, such as PostgreSQL's backend pid.
    pub id: Option<i64>,
    /// Oracle's `serial#`, which tells the sessions with one id apart.
    pub serial: Option<i64>,
    /// As the server's last answer had it.
    pub transaction: Transaction,
    /// A call has been sent and not yet answered.
    pub is_running: bool,
    /// The one that is running, or else the last one sent. That may be from an earlier loan.
    pub statement: Option<Statement>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Product {
    Postgresql,
    Mysql,
    Mariadb,
    SqlServer,
    Oracle,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Transaction {
    None,
    Open,
    /// A statement has failed. It has no locks any more, and waits for its rollback.
    Failed,
    Unknown,
}

impl Transaction {
    pub fn open_if(is_open: Option<bool>) -> Self {
        is_open.map_or(
            Self::Unknown,
            |is_open| if is_open { Self::Open } else { Self::None },
        )
    }
}

impl Session {
    pub fn is_idle_in_a_transaction(&self) -> bool {
        !self.is_running && self.transaction == Transaction::Open
    }

    /// Whether its statement can be kept waiting by another's locks. By default, SQL Server's
    /// readers wait too.
    pub fn may_wait_for_a_lock(&self) -> bool {
        let takes_locks = self
            .statement
            .as_ref()
            .is_some_and(|statement| statement.takes_locks);
        self.is_running && (takes_locks || self.product == Product::SqlServer)
    }
}
