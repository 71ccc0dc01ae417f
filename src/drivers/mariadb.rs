//! MariaDB Connector/J.

use super::mysql::{last_sent, transaction_of};
use super::{Driver, Reading, is_in_use, statement_at_hand};
use crate::heap::Object;
use crate::jvm::Jvm;
use crate::model::Product;

pub struct MariaDb;

impl Driver for MariaDb {
    fn classes(&self) -> &'static [&'static str] {
        &["mariadb.jdbc.Connection", "mariadb.jdbc.MariaDbConnection"]
    }

    fn read<'h>(&self, jvm: &Jvm<'h>, connection: Object<'h>) -> Reading<'h> {
        // Up to 2.7 one `protocol` has it all. With several hosts, a client of its
        // own stands in front.
        let client = connection.get("client|protocol").unwrap_or(connection);
        let client = client
            .get("currentClient")
            .or_else(|_| client.get("h.listener.currentProtocol"))
            .unwrap_or(client);
        let context = client.get("context").unwrap_or(client);
        let is_mariadb = context
            .flag("version.mariaDBServer")
            .or_else(|_| context.flag("serverMariaDb"));
        let is_running = is_in_use(jvm, client, &["reader", "reader.inputStream", "writer"]);
        let prepared = || {
            let statement = statement_at_hand(
                jvm,
                "mariadb.jdbc.BasePreparedStatement",
                "con|connection",
                connection,
            );
            statement?.text("sql|sqlQuery")
        };
        Reading {
            product: if is_mariadb == Ok(false) {
                Product::Mysql
            } else {
                Product::Mariadb
            },
            id: context.int("threadId|serverThreadId").ok(),
            serial: None,
            transaction: transaction_of(context.int("serverStatus").ok()),
            is_running,
            sql: last_sent(client, "writer.buf").or_else(|| is_running.then(prepared)?),
            socket: client.get("socket").ok(),
            last_sent: None,
        }
    }
}
