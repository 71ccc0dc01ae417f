//! One file for each pool library. A reader turns the library's fields into [`PoolFacts`], and judges nothing.

mod c3p0;
mod commons1;
mod commons2;
mod druid;
mod facts;
mod hikari;
mod http_route;
mod httpclient4;
mod httpclient5;
mod jdbc;
mod mongodb;
mod reactor;
mod redisson;
mod tomcat_jdbc;

pub use facts::{Member, PoolFacts, Waiter};

use crate::heap::{Object, Read};
use crate::jvm::Jvm;

/// A pool library: how to find its pools, how to read one, and which of its references and frames are its own.
///
/// Classes are named by the end of their name, and stand for their subclasses and relocated copies too.
/// Frames are named as `Class.method`.
pub trait PoolReader: Sync {
    /// What the user calls the library.
    fn name(&self) -> &'static str;

    /// The classes of the pools.
    fn anchors(&self) -> &'static [&'static str];

    /// Gives several where the pool has keys or routes, and none if it is not a pool of connections.
    fn read<'h>(&self, jvm: &Jvm<'h>, pool: Object<'h>) -> Read<Vec<PoolFacts>>;

    /// Classes that refer to lent members without holding them.
    fn bookkeeping(&self) -> &'static [&'static str] {
        &[]
    }

    /// The frames of a thread that is borrowing or returning.
    fn transit_frames(&self) -> &'static [&'static str] {
        &[]
    }

    /// The frames of a thread that is creating a member.
    fn creation_frames(&self) -> &'static [&'static str] {
        &[]
    }
}

pub const READERS: &[&dyn PoolReader] = &[
    &commons2::CommonsPool2,
    &commons1::CommonsPool1,
    &hikari::Hikari,
    &druid::Druid,
    &tomcat_jdbc::TomcatJdbc,
    &c3p0::C3p0,
    &httpclient4::HttpClient4,
    &httpclient5::HttpClient5,
    &mongodb::MongoDb,
    &redisson::Redisson,
    &reactor::ReactorPool,
];
