//! Oracle's thin driver. It keeps a statement's text only while that is open.

use super::{Driver, Reading, is_in_use, statement_at_hand};
use crate::heap::Object;
use crate::jvm::Jvm;
use crate::model::{Product, Transaction};

/// In the status that ends each answer.
const TRANSACTION_STARTED: i64 = 2;

pub struct Oracle;

impl Driver for Oracle {
    fn classes(&self) -> &'static [&'static str] {
        &["oracle.jdbc.driver.T4CConnection"]
    }

    fn read<'h>(&self, jvm: &Jvm<'h>, connection: Object<'h>) -> Reading<'h> {
        let is_running = is_in_use(
            jvm,
            connection,
            &[
                "mare",
                "net.sAtts.socketChannel",
                "net.sAtts.nt.socketChannel",
            ],
        );
        let running = || {
            statement_at_hand(
                jvm,
                "oracle.jdbc.driver.OracleStatement",
                "connection",
                connection,
            )
        };
        Reading {
            product: Product::Oracle,
            id: connection.int("sessionId").ok(),
            serial: connection
                .int("serialNumber")
                .ok()
                .filter(|&serial| serial > 0),
            transaction: Transaction::open_if(
                connection
                    .int("eocs")
                    .ok()
                    .map(|it| it & TRANSACTION_STARTED != 0),
            ),
            is_running,
            sql: is_running
                .then(running)
                .flatten()
                .and_then(|statement| statement.text("sqlObject.originalSql")),
            socket: connection.get("net.sAtts.nt.socketChannel").ok(),
            last_sent: None,
        }
    }
}
