//! Jedis. Up to 3.x its `Pool` wraps the commons pool, and from 4.0 it is one.
//!
//! A connection's buffers keep old bytes, `AUTH` with its password among them. Only a word from one
//! of the two lists below is ever taken out of them.

use super::{Client, Member, PoolFacts};
use crate::heap::Object;
use crate::hprof::Type;
use crate::jvm::Jvm;
use crate::model::{Failure, Purpose, Role, Text};

/// A bit of `Socket.state`, which newer JDKs have in place of the flag `closed`.
const SOCKET_IS_CLOSED: i64 = 8;
const VERBS: &str = "APPEND BITCOUNT BLMOVE BLMPOP BLPOP BRPOP BRPOPLPUSH BZMPOP BZPOPMAX \
     BZPOPMIN CLUSTER CONFIG DBSIZE DECR DECRBY DEL DISCARD DUMP EVAL EVALSHA EXEC EXISTS EXPIRE \
     EXPIREAT FCALL FLUSHDB GEOADD GEORADIUS GEOSEARCH GET GETBIT GETDEL GETEX GETRANGE GETSET \
     HDEL HEXISTS HGET HGETALL HINCRBY HKEYS HLEN HMGET HMSET HSCAN HSET HSETNX HVALS INCR \
     INCRBY INFO KEYS LINDEX LLEN LMOVE LPOP LPUSH LRANGE LREM LSET LTRIM MGET MONITOR MSET \
     MULTI PERSIST PEXPIRE PFADD PFCOUNT PING PSETEX PSUBSCRIBE PTTL PUBLISH RENAME RPOP \
     RPOPLPUSH RPUSH SADD SCAN SCARD SCRIPT SDIFF SELECT SET SETBIT SETEX SETNX SINTER SISMEMBER \
     SMEMBERS SORT SPOP SRANDMEMBER SREM SSCAN SSUBSCRIBE STRLEN SUBSCRIBE SUNION TIME TTL TYPE \
     UNLINK UNWATCH WAIT WATCH XACK XADD XRANGE XREAD XREADGROUP ZADD ZCARD ZCOUNT ZINCRBY \
     ZRANGE ZRANGEBYSCORE ZRANK ZREM ZREMRANGEBYSCORE ZREVRANGE ZREVRANK ZSCAN ZSCORE";

const ERROR_CODES: &str = "BUSY CLUSTERDOWN DENIED LOADING MASTERDOWN MISCONF NOAUTH NOPERM \
     NOREPLICAS OOM READONLY WRONGPASS";

pub struct Jedis;

impl Client for Jedis {
    fn made(&self, factory: Object<'_>, sample: Option<Object<'_>>) -> bool {
        let is_member = |member: Object<'_>| {
            ["jedis.Jedis", "jedis.Connection"]
                .iter()
                .any(|class| member.is_a(class))
        };
        [
            "jedis.JedisFactory",
            "jedis.ConnectionFactory",
            "ShardedJedisPool$ShardedJedisFactory",
        ]
        .iter()
        .any(|class| factory.is_a(class))
            || sample.is_some_and(is_member)
    }

    fn describe<'h>(&self, jvm: &Jvm<'h>, pool: Object<'h>, facts: &mut PoolFacts) {
        (facts.pool.library, facts.pool.purpose) = ("Jedis".into(), Purpose::Redis);
        let wrapper = jvm.pointing_at("util.Pool", "internalPool", pool).pop();
        if let Some(wrapper) = wrapper {
            facts.known_as(wrapper);
            facts.hide_settings_on_abandoned_loans();
        }
        if let Ok(factory) = pool.get("factory") {
            facts.pool.endpoint = endpoint(factory);
            let holder = socket_factory(factory);
            if let Ok(name) = holder.field_name("soTimeout|socketTimeout") {
                holder
                    .int(name)
                    .into_iter()
                    .for_each(|timeout| facts.set(Role::ReadTimeout, name, timeout));
            }
        }
        for member in &mut facts.members {
            jvm.heap
                .object(member.handles[0])
                .into_iter()
                .for_each(|jedis| describe_member(jedis, wrapper.is_some(), member));
        }
        if let Some(counters) = facts
            .pool
            .counters
            .as_mut()
            .filter(|counters| counters.failed_validation > 0)
        {
            let code = last_error(jvm, facts.pool.endpoint.as_deref());
            counters.failing_now = code.is_some();
            facts.pool.failure = code.map(|code| Failure {
                code: Some(code),
                exception: None,
            });
        }
    }
}

fn describe_member(jedis: Object<'_>, wrapped: bool, member: &mut Member) {
    // A pipeline, a transaction or a subscriber refers only to the connection inside.
    let connection = jedis.get("client|connection").unwrap_or(jedis);
    if connection != jedis {
        member.handles.push(connection.id());
        member.loan.parts.push(connection.into());
    }
    let sent = buffer(connection, "outputStream.buf").filter(|sent| sent.starts_with(b"*"));
    member.loan.last_command =
        sent.and_then(|sent| known_word(sent.split(|&byte| byte == b'\n').nth(2)?, VERBS));
    // 2.9.1 to 2.10.1 and 3.0.0 clear `dataSource` after the return. If the next borrower was
    // quicker, its `close` then finds no pool, and closes the socket instead.
    let closed = connection.flag("socket.closed").or_else(|_| {
        connection
            .int("socket.state")
            .map(|state| state & SOCKET_IS_CLOSED != 0)
    });
    member.loan.closed_but_not_returned =
        wrapped && jedis.id_of("dataSource") == Ok(None) && closed == Ok(true);
}

/// The object that has the address: a factory or a connection itself up to 3.2, and later its
/// socket factory.
fn socket_factory(owner: Object<'_>) -> Object<'_> {
    owner
        .get("jedisSocketFactory|socketFactory")
        .or_else(|_| owner.get("connectionBuilder.socketFactory"))
        .unwrap_or(owner)
}

fn endpoint(owner: Object<'_>) -> Option<Text> {
    let holder = socket_factory(owner);
    holder
        .get("hostAndPort.value")
        .or_else(|_| holder.get("hostAndPort"))
        .unwrap_or(holder)
        .as_endpoint()
}

/// An error reply that is still in the heap, which in a dump of live objects is rare. A discarded
/// connection's buffer says which server sent it. Its last reply may be to `QUIT`, and then only an
/// exception is left.
fn last_error(jvm: &Jvm<'_>, pool_endpoint: Option<&str>) -> Option<Text> {
    let mut connections = jvm.heap.instances(&["jedis.Connection"]);
    connections.retain(|&connection| endpoint(connection).as_deref() == pool_endpoint);
    let in_buffer = |&connection| {
        known_word(
            buffer(connection, "inputStream.buf")?.strip_prefix(b"-")?,
            ERROR_CODES,
        )
    };
    let in_message = |exception: Object<'_>| {
        known_word(exception.text("detailMessage")?.as_bytes(), ERROR_CODES)
    };
    let exceptions = || {
        jvm.heap
            .instances(&["exceptions.JedisDataException"])
            .into_iter()
            .rev()
    };
    connections.iter().rev().find_map(in_buffer).or_else(|| {
        connections
            .first()
            .and_then(|_| exceptions().find_map(in_message))
    })
}

fn buffer<'h>(connection: Object<'h>, path: &str) -> Option<&'h [u8]> {
    connection.get(path).ok()?.data(Type::Byte)
}

/// The word of `list` that `bytes` start with.
fn known_word(bytes: &[u8], list: &'static str) -> Option<Text> {
    let word = bytes.split(|&byte| byte == b' ' || byte == b'\r').next()?;
    list.split(' ')
        .find(|known| known.as_bytes().eq_ignore_ascii_case(word))
        .map(Text::from)
}
