//! The PostgreSQL driver. Its `cancelKey`, beside `cancelPid`, is a secret.

use super::{Driver, Reading, is_in_use};
use crate::heap::Object;
use crate::hprof::Type;
use crate::jvm::Jvm;
use crate::model::{Product, Transaction};

pub struct Postgresql;

impl Driver for Postgresql {
    fn classes(&self) -> &'static [&'static str] {
        &["postgresql.jdbc.PgConnection"]
    }

    fn read<'h>(&self, jvm: &Jvm<'h>, connection: Object<'h>) -> Reading<'h> {
        let executor = connection.get("queryExecutor").unwrap_or(connection);
        let pending = executor
            .get("pendingExecuteQueue")
            .and_then(Object::elements)
            .unwrap_or_default();
        // The driver puts a `BEGIN` before the first statement, and an empty one after the last.
        let mut texts = pending
            .iter()
            .filter_map(|request| request.text("query.nativeQuery.nativeSql"));
        let running = texts.find(|sql| !sql.is_empty() && !sql.starts_with("BEGIN"));
        Reading {
            product: Product::Postgresql,
            id: executor.int("cancelPid").ok(),
            serial: None,
            transaction: match executor.constant("transactionState") {
                Ok("IDLE") => Transaction::None,
                Ok("OPEN") => Transaction::Open,
                Ok("FAILED") => Transaction::Failed,
                _ => Transaction::Unknown,
            },
            is_running: running.is_some()
                || is_in_use(jvm, executor, &["pgStream", "pgStream.pgInput|pg_input"]),
            sql: running.or_else(|| last_sent(jvm, connection, executor)),
            socket: executor.get("pgStream.connection").ok(),
            last_sent: None,
        }
    }
}

fn last_sent<'h>(jvm: &Jvm<'h>, connection: Object<'h>, executor: Object<'h>) -> Option<String> {
    match last_in(
        executor
            .get("pgStream.pgOutput|pg_output.buf")
            .ok()?
            .data(Type::Byte)?,
    )? {
        Sent::Text(sql) => Some(String::from_utf8_lossy(sql).into_owned()),
        Sent::Prepared(name) => {
            let cached = executor
                .get("statementCache.cache")
                .and_then(Object::values)
                .ok()?;
            // A query leaves the cache for as long as its statement is open.
            let open = || {
                jvm.pointing_at(
                    "postgresql.jdbc.PgPreparedStatement",
                    "connection",
                    connection,
                )
            };
            let of_open = std::iter::once_with(open)
                .flatten()
                .filter_map(|it| it.get("preparedQuery").ok());
            let is_it = |it: &Object<'_>| {
                it.text("query.statementName")
                    .is_some_and(|known| known.as_bytes() == name)
            };
            cached
                .into_iter()
                .chain(of_open)
                .find(is_it)?
                .text("query.nativeQuery.nativeSql")
        }
    }
}

#[derive(Debug, PartialEq)]
enum Sent<'b> {
    Text(&'b [u8]),
    /// By the name that the server knows it by.
    Prepared(&'b [u8]),
}

/// The send buffer starts with the messages of the last call, and older bytes follow
/// them. Each message is a letter, a length and a body. Nothing counts unless the
/// messages lead to the end of a call.
fn last_in(mut buffer: &[u8]) -> Option<Sent<'_>> {
    let mut last = None;
    loop {
        let (&kind, rest) = buffer.split_first()?;
        let (message, rest) =
            rest.split_at_checked(u32::from_be_bytes(*rest.first_chunk()?) as usize)?;
        let mut strings = message.get(size_of::<u32>()..)?.split(|&byte| byte == 0);
        match kind {
            b'Q' => match strings.next()? {
                sql if sql.starts_with(b"BEGIN") => {}
                sql => return Some(Sent::Text(sql)),
            },
            b'P' => last = Some((strings.next()?, Sent::Text(strings.next()?))),
            b'B' => {
                let name = strings.nth(1)?;
                last = last
                    .filter(|(parsed, _)| *parsed == name)
                    .or(Some((name, Sent::Prepared(name))));
            }
            b'S' => return last.map(|(_, sent)| sent),
            b'C' | b'D' | b'E' => {}
            _ => return None,
        }
        buffer = rest;
    }
}

#[cfg(test)]
mod tests {
    use super::{Sent, last_in};

    fn buffer(messages: &[(char, &str)]) -> Vec<u8> {
        let message = |&(kind, body): &(char, &str)| {
            [
                &[kind as u8][..],
                &(body.len() as u32 + 4).to_be_bytes(),
                body.as_bytes(),
            ]
            .concat()
        };
        messages.iter().flat_map(message).collect()
    }

    #[test]
    fn only_a_whole_call_counts_and_the_bytes_after_it_do_not() {
        let parsed = [
            ('Q', "BEGIN\0"),
            ('P', "\0select 1\0"),
            ('B', "\0\0value"),
            ('S', ""),
            ('Q', "select 2\0"),
        ];
        assert_eq!(last_in(&buffer(&parsed)), Some(Sent::Text(b"select 1")));
        assert_eq!(last_in(&buffer(&parsed[..3])), None);
        assert_eq!(
            last_in(&buffer(&[('B', "\0S_1\0value"), ('S', "")])),
            Some(Sent::Prepared(b"S_1"))
        );
        assert_eq!(
            last_in(&buffer(&[('p', "select a password\0"), ('S', "")])),
            None
        );
    }
}
