//! One file for each JDBC driver. A driver is found below a pool's member, whichever pool that is.
//!
//! A driver's objects also hold passwords, cancel keys and bound values. Only a statement's text is
//! ever taken from them, and that goes through [`Statement::read`]. Nothing here is needed for a
//! proof, so a field that cannot be read is unknown.

mod mariadb;
mod mysql;
mod oracle;
mod postgresql;
mod sql_server;

use crate::heap::{Object, ObjectId};
use crate::jvm::{Jvm, Stamp, socket_state};
use crate::model::{Product, Session, Statement, Text, Transaction};

/// A pool's wrappers, and then those of a tracing or a failover library.
const LAYERS: usize = 6;

trait Driver: Sync {
    /// The classes of its connections.
    fn classes(&self) -> &'static [&'static str];

    fn read<'h>(&self, jvm: &Jvm<'h>, connection: Object<'h>) -> Reading<'h>;
}

const DRIVERS: [&dyn Driver; 5] = [
    &postgresql::Postgresql,
    &mysql::ConnectorJ,
    &mariadb::MariaDb,
    &sql_server::SqlServer,
    &oracle::Oracle,
];

/// What a driver says of one connection.
struct Reading<'h> {
    product: Product,
    id: Option<i64>,
    serial: Option<i64>,
    transaction: Transaction,
    is_running: bool,
    sql: Option<String>,
    socket: Option<Object<'h>>,
    last_sent: Option<Stamp>,
}

/// The driver's connection below a member.
pub struct Connection {
    pub object: ObjectId,
    pub session: Session,
    pub peer: Option<Text>,
    /// When the last call was sent, where the driver notes that.
    pub last_sent: Option<Stamp>,
}

pub fn is_any_loaded(jvm: &Jvm<'_>) -> bool {
    DRIVERS
        .iter()
        .flat_map(|driver| driver.classes())
        .any(|class| jvm.heap.classes.named(class).next().is_some())
}

/// The search never goes through what is to be avoided, since the pool leads to every
/// other connection.
pub fn connection_of<'h>(
    jvm: &Jvm<'h>,
    member: Object<'h>,
    avoid: impl Fn(ObjectId) -> bool,
) -> Option<Connection> {
    let driver_of = |object: Object<'_>| {
        DRIVERS
            .into_iter()
            .find(|driver| driver.classes().iter().any(|it| object.is_a(it)))
    };
    // A proxy for several servers has a connection to each, and says which one it is using.
    let is_a_switch = |object: Object<'_>| object.has("currentConnection");
    let mut object = member;
    for _ in 0..LAYERS {
        object = object
            .nearest_avoiding(
                LAYERS,
                |it| driver_of(it).is_some() || is_a_switch(it),
                &avoid,
            )?
            .pop()?;
        match driver_of(object) {
            Some(driver) => return Some(driver.read(jvm, object).of(object)),
            None => object = object.get("currentConnection").ok()?,
        }
    }
    None
}

impl Reading<'_> {
    fn of(self, connection: Object<'_>) -> Connection {
        let Self {
            product,
            id,
            serial,
            transaction,
            is_running,
            ..
        } = self;
        let statement = self.sql.and_then(|sql| Statement::read(&sql, product));
        Connection {
            object: connection.id(),
            session: Session {
                product,
                id: id.filter(|&id| id > 0),
                serial,
                transaction,
                is_running,
                statement,
            },
            peer: self
                .socket
                .and_then(socket_state)
                .and_then(|socket| socket.peer),
            last_sent: self.last_sent,
        }
    }
}

/// Whether a thread is working in one of the driver's inner objects, which it does
/// only during a call.
fn is_in_use<'h>(jvm: &Jvm<'h>, owner: Object<'h>, paths: &[&str]) -> bool {
    let mut inner = paths.iter().filter_map(|path| owner.id_of(path).ok()?);
    inner.any(|id| jvm.threads.with_local(id).next().is_some())
}

/// The statement of this connection that a thread has in its innermost frames.
fn statement_at_hand<'h>(
    jvm: &Jvm<'h>,
    class: &'static str,
    field: &'static str,
    connection: Object<'h>,
) -> Option<Object<'h>> {
    let depth = |statement: Object<'h>| {
        let locals = jvm
            .threads
            .with_local(statement.id())
            .flat_map(|thread| &thread.locals);
        locals
            .filter(|local| local.object == statement.id())
            .filter_map(|local| local.depth)
            .min()
    };
    let statements = jvm.pointing_at(class, field, connection).into_iter();
    statements
        .filter_map(|it| Some((depth(it)?, it)))
        .min_by_key(|&(depth, _)| depth)
        .map(|(_, statement)| statement)
}
