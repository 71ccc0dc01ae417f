//! One file for each pool library. A reader turns the library's fields into [`PoolFacts`], and
//! judges nothing.

mod agroal;
mod c3p0;
mod commons1;
mod commons2;
mod druid;
mod facts;
mod hikari;
mod http_route;
mod httpclient3;
mod httpclient4;
mod httpclient5;
mod ironjacamar;
mod jdbc;
mod jta;
mod lettuce;
mod mongodb;
mod netty;
mod okhttp;
mod reactor;
mod redis;
mod redisson;
mod ruled;
mod tomcat_jdbc;
mod ucp;
mod vertx;

pub use facts::{Member, PoolFacts, Unanswered, Waiter};
pub use lettuce::add_commands as add_lettuce_commands;
pub use ruled::{check_rules, draft_rule};

use crate::heap::{Object, Read};
use crate::jvm::Jvm;
use crate::knowledge::{BUILT_IN_RULES, Rules};

/// A pool library: how to find its pools, how to read one, and which of its references and frames
/// are its own.
///
/// Classes are named by the end of their name, and stand for their subclasses and relocated copies
/// too. Frames are named as `Class.method`.
pub trait PoolReader: Sync {
    /// What the user calls the library.
    fn name(&self) -> &str;

    /// The classes of the pools.
    fn anchors(&self) -> Vec<&str>;

    /// Gives several where the pool has keys or routes, and none if it is not a pool of
    /// connections.
    fn read<'h>(&self, jvm: &Jvm<'h>, pool: Object<'h>) -> Read<Vec<PoolFacts>>;

    /// Classes that refer to lent members without holding them.
    fn bookkeeping(&self) -> Vec<&str> {
        vec![]
    }

    /// The frames of a thread that is borrowing or returning.
    fn transit_frames(&self) -> Vec<&str> {
        vec![]
    }

    /// The frames of a thread that is creating a member.
    fn creation_frames(&self) -> Vec<&str> {
        vec![]
    }
}

/// The user's rules come first, and each pool is read by the first reader that knows its class.
pub fn readers<'r>(jvm: &Jvm<'_>, rules: &'r Rules) -> Vec<Box<dyn PoolReader + 'r>> {
    let written: [Box<dyn PoolReader>; _] = [
        Box::new(commons2::CommonsPool2),
        Box::new(commons1::CommonsPool1),
        Box::new(hikari::Hikari),
        Box::new(druid::Druid),
        Box::new(tomcat_jdbc::TomcatJdbc),
        Box::new(c3p0::C3p0),
        Box::new(agroal::Agroal),
        Box::new(ironjacamar::IronJacamar),
        Box::new(ucp::Ucp),
        Box::new(httpclient3::HttpClient3),
        Box::new(httpclient4::HttpClient4),
        Box::new(httpclient5::HttpAsyncClient4),
        Box::new(httpclient5::HttpClient5),
        Box::new(mongodb::MongoDb),
        Box::new(redisson::Redisson),
        Box::new(reactor::ReactorPool),
        Box::new(okhttp::OkHttp),
        Box::new(vertx::VertxSql),
        Box::new(netty::FixedChannelPool),
    ];
    let ruled = |rule| -> Box<dyn PoolReader + 'r> { Box::new(ruled::Ruled::new(jvm, rule)) };
    let mut readers: Vec<_> = rules.pools.iter().map(ruled).collect();
    for reader in written {
        readers.push(reader);
    }
    readers.extend(BUILT_IN_RULES.pools.iter().map(ruled));
    readers
}
