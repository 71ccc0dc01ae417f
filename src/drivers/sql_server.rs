//! Microsoft's driver for SQL Server. It keeps a statement's text only while that
//! runs, or its rows are unread.

use super::{Driver, Reading, is_in_use, statement_at_hand};
use crate::heap::Object;
use crate::hprof::Type;
use crate::jvm::Jvm;
use crate::model::{Product, Transaction};

pub struct SqlServer;

impl Driver for SqlServer {
    fn classes(&self) -> &'static [&'static str] {
        &["sqlserver.jdbc.SQLServerConnection"]
    }

    fn read<'h>(&self, jvm: &Jvm<'h>, connection: Object<'h>) -> Reading<'h> {
        let is_running = is_in_use(jvm, connection, &["tdsChannel"]);
        let text_of = |statement: Object<'_>| {
            statement
                .text("userSQL")
                .or_else(|| statement.text("currentCommand.sql"))
        };
        let statement = match is_running {
            true => statement_at_hand(
                jvm,
                "sqlserver.jdbc.SQLServerStatement",
                "connection",
                connection,
            ),
            false => connection.get("currentCommand.stmt").ok(),
        };
        // The server gives each transaction a descriptor, and the driver zeroes it at the end.
        let descriptor = connection
            .get("transactionDescriptor")
            .ok()
            .and_then(|bytes| bytes.data(Type::Byte));
        Reading {
            product: Product::SqlServer,
            id: connection.int("tdsChannel.spid").ok(),
            serial: None,
            transaction: Transaction::open_if(
                descriptor.map(|bytes| bytes.iter().any(|&byte| byte != 0)),
            ),
            is_running,
            sql: statement.and_then(text_of),
            socket: connection.get("tdsChannel.tcpSocket").ok(),
            last_sent: None,
        }
    }
}
