//! What a JDBC driver knows of its session.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::strings::{Symbol, Table};
use crate::export::mirror::{Mirror, mirrored};
use crate::model;

/// The server's side of one connection.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Session {
    /// The database.
    product: Product,
    /// The server's own number for it, such as PostgreSQL's backend pid.
    id: Option<i64>,
    /// Oracle's `serial#`.
    serial: Option<i64>,
    /// As the server's last answer had it.
    transaction: Transaction,
    /// A call has been sent and not yet answered.
    running: bool,
    /// The one that is running, or else the last one sent, which may be from an earlier loan.
    statement: Option<Statement>,
}

/// What is safe to print of an SQL statement.
#[derive(Serialize, Deserialize, JsonSchema)]
struct Statement {
    /// In capitals.
    verb: Symbol,
    /// Without their schemas. For a call, the procedure.
    tables: Vec<Table>,
    /// It writes, or reads with a lock.
    takes_locks: bool,
    /// Only with `--sql`: its text, with values masked and comments left out.
    text: Option<Symbol>,
}

impl Mirror for Session {
    type Model = Box<model::Session>;

    fn of(session: &Self::Model) -> Self {
        let statement = |statement: &model::Statement| Statement {
            verb: Mirror::of(&statement.verb),
            tables: Mirror::of(&statement.tables),
            takes_locks: statement.takes_locks,
            text: Mirror::of(&statement.text),
        };
        Self {
            product: Mirror::of(&session.product),
            id: session.id,
            serial: session.serial,
            transaction: Mirror::of(&session.transaction),
            running: session.is_running,
            statement: session.statement.as_ref().map(statement),
        }
    }

    /// The verb and the text go through the allow-list again.
    fn into_model(self) -> Self::Model {
        let product = self.product.into_model();
        let read = |sql: Symbol| model::Statement::read(&sql.into_model(), product);
        let statement = |saved: Statement| {
            Some(model::Statement {
                verb: read(saved.verb)?.verb,
                tables: saved.tables.into_model(),
                takes_locks: saved.takes_locks,
                text: saved.text.and_then(|text| read(text)?.text),
            })
        };
        Box::new(model::Session {
            product,
            id: self.id,
            serial: self.serial,
            transaction: self.transaction.into_model(),
            is_running: self.running,
            statement: self.statement.and_then(statement),
        })
    }
}

mirrored! {
    /// A database.
    enum Product for model::Product {
        /// PostgreSQL.
        Postgresql,
        /// MySQL.
        Mysql,
        /// MariaDB.
        Mariadb,
        /// Microsoft SQL Server.
        SqlServer,
        /// Oracle Database.
        Oracle,
    }
}

mirrored! {
    /// The state of a session's transaction.
    enum Transaction for model::Transaction {
        /// There is none.
        None,
        /// It has begun.
        Open,
        /// A statement has failed, and it waits for its rollback.
        Failed,
        /// The driver's field could not be read.
        Unknown,
    }
}
