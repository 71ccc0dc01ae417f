//! MySQL Connector/J, and the protocol that MariaDB's driver shares with it.

use super::{Driver, Reading, is_in_use};
use crate::heap::Object;
use crate::hprof::Type;
use crate::jvm::{Jvm, Stamp};
use crate::model::{Product, Transaction};

const IN_TRANSACTION: i64 = 1;
/// MariaDB leaves this flag out of its greeting, in order to be told from MySQL.
const IS_MYSQL: i64 = 1;
const QUERY: u8 = 0x03;
const PREPARE: u8 = 0x16;
/// Since 8.0.23 a query starts with its attributes. This is how it says that there are none.
const NO_ATTRIBUTES: &[u8] = &[0, 1];

pub struct ConnectorJ;

impl Driver for ConnectorJ {
    fn classes(&self) -> &'static [&'static str] {
        &["mysql.cj.jdbc.ConnectionImpl", "mysql.jdbc.ConnectionImpl"]
    }

    fn read<'h>(&self, jvm: &Jvm<'h>, connection: Object<'h>) -> Reading<'h> {
        // 5.1 has in one object what later releases spread over several.
        let protocol = connection
            .get("session.protocol")
            .or_else(|_| connection.get("io"))
            .unwrap_or(connection);
        let part = |path| protocol.get(path).unwrap_or(protocol);
        let (server, wire) = (part("serverSession.capabilities"), part("socketConnection"));
        let is_running = is_in_use(jvm, wire, &["mysqlInput", "mysqlOutput", "mysqlInput.in"]);
        let is_mariadb = server
            .int("capabilityFlags|serverCapabilities")
            .is_ok_and(|flags| flags & IS_MYSQL == 0);
        let sent_at = part("packetSentTimeHolder").int("lastPacketSentTime|lastPacketSentTimeMs");
        Reading {
            product: if is_mariadb {
                Product::Mariadb
            } else {
                Product::Mysql
            },
            id: server.int("threadId").ok(),
            serial: None,
            // The driver clears the flags before each call, and an error does not set them again.
            transaction: transaction_of(
                part("serverSession")
                    .int("statusFlags|serverStatus")
                    .ok()
                    .filter(|&it| it != 0),
            ),
            is_running,
            sql: is_running
                .then(|| running(connection))
                .flatten()
                .or_else(|| last_sent(wire, "mysqlOutput.buf")),
            socket: wire.get("mysqlSocket|mysqlConnection").ok(),
            last_sent: sent_at.ok().and_then(Stamp::wall),
        }
    }
}

fn running(connection: Object<'_>) -> Option<String> {
    let statements = connection
        .get("openStatements")
        .and_then(Object::elements)
        .ok()?;
    let mut queries = statements
        .into_iter()
        .map(|statement| statement.get("query").unwrap_or(statement));
    queries
        .find(|query| query.flag("statementExecuting.value") == Ok(true))?
        .text("originalSql")
}

pub fn transaction_of(server_flags: Option<i64>) -> Transaction {
    Transaction::open_if(server_flags.map(|flags| flags & IN_TRANSACTION != 0))
}

/// The send buffer starts with the last packet: three bytes of length, a number that is 0 for a
/// command, and the body.
pub fn last_sent(owner: Object<'_>, buffer: &str) -> Option<String> {
    let [low, middle, high, 0, rest @ ..] = owner.get(buffer).ok()?.data(Type::Byte)? else {
        return None;
    };
    let [QUERY | PREPARE, sql @ ..] =
        rest.get(..u32::from_le_bytes([*low, *middle, *high, 0]) as usize)?
    else {
        return None;
    };
    Some(String::from_utf8_lossy(sql.strip_prefix(NO_ATTRIBUTES).unwrap_or(sql)).into_owned())
}
