//! A pool of any library, in one vocabulary.

use super::{Address, Age, Custody, Label, Loan, Text, Thread};

/// A pool, or one key or route of a pool.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pool {
    /// How the rest of the export names it.
    pub label: Label,
    /// The library that the user configures.
    pub library: Text,
    /// What is at the other end.
    pub purpose: Purpose,
    /// The class of the object at `address`.
    pub class: Text,
    /// The object that the application knows, such as the `JedisPool`.
    pub address: Address,
    /// The objects inside it that a thread dump or a heap viewer may lead to.
    pub parts: Vec<Part>,
    /// Its idle members, with their clients and sockets.
    pub idle_parts: Vec<Part>,
    /// The name that it was given.
    pub name: Option<Text>,
    /// `host:port`, never with credentials or parameters.
    pub endpoint: Option<Text>,
    /// The most members it may have; `None` for no limit.
    pub capacity: Option<u32>,
    /// Members ready to be lent.
    pub idle: u32,
    /// Members lent.
    pub borrowed: u32,
    /// Capacity taken by members that are being created, tested or destroyed.
    pub changing: u32,
    /// A second limit, over several keys or routes.
    pub shared_limit: Option<SharedLimit>,
    /// One for each member lent.
    pub loans: Vec<Loan>,
    /// Threads that wait for a member.
    pub waiters: Vec<Address>,
    /// Requests that wait without a thread.
    pub callbacks: u32,
    /// Requests in its queue that were cancelled before their time was up, as by an interrupt.
    pub cancelled: u32,
    /// Threads inside the pool's code that do not wait: each may have a member that
    /// nothing else shows.
    pub in_transit: u32,
    /// Of those, the borrowers that were waiting and have just been woken.
    pub woken: u32,
    /// Requests with no answer, on members whose oldest one has timed out or is over 10 s old. The
    /// members may be idle.
    pub overdue: u32,
    /// Threads that are creating a member.
    pub creators: Vec<Address>,
    /// The thread that alone creates members has ended.
    pub creator_gone: bool,
    /// The last attempt to create or validate a member failed, and how.
    pub failure: Option<Failure>,
    /// The time since a member was last lent, used or returned.
    pub quiet: Age,
    /// The time since the oldest creation in progress began.
    pub creating: Age,
    /// Counts over the pool's life.
    pub counters: Option<Counters>,
    /// The settings that matter in a hang, by the library's own names.
    pub settings: Vec<Setting>,
    /// A borrower that finds it dry fails at once, so it never has waiters.
    pub fails_fast: bool,
    /// It has been shut down.
    pub closed: bool,
    /// An operator has suspended it.
    pub suspended: bool,
    /// Members gained since the earlier dump, or lost if negative.
    pub members_gained: Option<i64>,
    /// How many more loans it has than in the earlier dump.
    pub loans_gained: Option<i64>,
    /// Most of the earlier dump's loans have ended since.
    pub turned_over: bool,
    /// Its load in the earlier dumps that had it, the earliest first.
    pub history: Vec<Load>,
}

/// A pool's counts in one dump.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Load {
    /// Members lent.
    pub borrowed: u32,
    /// Of those, the ones that no working thread, task or callback had.
    pub unheld: u32,
    /// Threads and requests that waited for a member.
    pub waiting: u32,
}

/// What a pool's members connect to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Purpose {
    /// A JDBC database.
    Database,
    /// Redis.
    Redis,
    /// An HTTP server.
    Http,
    /// MongoDB.
    Mongodb,
    /// Anything else.
    #[default]
    Other,
}

/// An object inside a pool or a loan.
#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    /// Its address.
    pub address: Address,
    /// Its class.
    pub class: Text,
}

/// A limit on the total of several pools.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SharedLimit {
    /// The same for all pools under this limit.
    pub group: Address,
    /// The most members that they may have together.
    pub capacity: u32,
    /// How many they have lent together.
    pub borrowed: u32,
}

/// A failure, without its message, which may hold user data.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Failure {
    /// The class of the innermost exception.
    pub exception: Option<Text>,
    /// A known Redis error code, or an SQLSTATE.
    pub code: Option<Text>,
}

/// What has happened in a pool since it was made.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Counters {
    /// Successful borrows.
    pub borrowed: u64,
    /// Members created.
    pub created: u64,
    /// Members destroyed, for any reason.
    pub destroyed: u64,
    /// Members destroyed because they failed their check on borrow.
    pub failed_validation: u64,
    /// The latest evidence, in garbage or from an earlier dump, is of a failed check.
    pub failing_now: bool,
    /// Every lent member is on its first loan, and at least as many have been thrown
    /// away after use.
    pub replacing: bool,
}

/// One setting and its present value.
#[derive(Clone, Debug, PartialEq)]
pub struct Setting {
    /// What it governs.
    pub role: Role,
    /// The library's name for it.
    pub name: Text,
    /// A number, a time or a truth value; `None` where it is set for each request.
    pub value: Option<Text>,
}

/// What a setting governs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The number of members.
    Capacity,
    /// The number of members over all keys or routes.
    TotalCapacity,
    /// How long a borrower waits.
    WaitLimit,
    /// Taking back abandoned members.
    Reclaim,
    /// Taking them back only when a new borrower comes. Listed only where it is on.
    ReclaimOnBorrow,
    /// Recording who borrowed.
    TrackBorrows,
    /// Checking a member before it is lent.
    Validate,
    /// Members kept ready.
    MinIdle,
    /// How long a read may take.
    ReadTimeout,
    /// How many members may be created at once. Listed only where that is what stops the pool.
    Creations,
}

impl Pool {
    /// Whether the thread is blocked on a socket to the same server as this loan's.
    pub fn is_in_a_call(&self, loan: &Loan, thread: &Thread) -> bool {
        if loan
            .session
            .as_ref()
            .is_some_and(|session| !session.is_running)
        {
            return false;
        }
        let peer = thread
            .socket
            .as_ref()
            .and_then(|socket| socket.peer.as_ref());
        peer.is_some() && (peer == loan.peer.as_ref() || peer == self.endpoint.as_ref())
    }

    /// Its own limit leaves no room for another member.
    pub fn at_capacity(&self) -> bool {
        self.capacity
            .is_some_and(|capacity| u64::from(self.borrowed) >= u64::from(capacity))
    }

    /// Nothing can be lent until a loan ends.
    pub fn is_dry(&self) -> bool {
        let total_reached = self
            .shared_limit
            .is_some_and(|limit| limit.borrowed >= limit.capacity);
        self.idle == 0 && (self.at_capacity() || total_reached)
    }

    /// It was dry a moment ago, and its few idle members are on their way to those who waited.
    pub fn is_handing_over(&self) -> bool {
        let is_full = self
            .capacity
            .is_some_and(|capacity| self.borrowed.saturating_add(self.idle) >= capacity);
        is_full && (1..=self.woken).contains(&self.idle) && self.idle < self.borrowed
    }

    /// Its history, and then its present load.
    pub fn loads(&self) -> Vec<Load> {
        let unheld = self
            .loans
            .iter()
            .filter(|loan| matches!(loan.custody, Custody::Kept | Custody::Lost))
            .count() as u32;
        let now = Load {
            borrowed: self.borrowed,
            unheld,
            waiting: self.callbacks.saturating_add(self.waiters.len() as u32),
        };
        self.history.iter().copied().chain([now]).collect()
    }

    pub fn has_demand(&self) -> bool {
        !self.waiters.is_empty() || self.callbacks > 0
    }

    /// Someone waits for a member, or would be turned away.
    pub fn is_short(&self) -> bool {
        self.has_demand() || (self.fails_fast && self.is_dry())
    }

    /// How long a borrower waits by the pool's setting, in milliseconds. Below 1, each library has
    /// its own meaning.
    pub fn wait_limit_ms(&self) -> Option<i64> {
        self.setting(Role::WaitLimit)?.value.as_ref()?.parse().ok()
    }

    pub fn setting(&self, role: Role) -> Option<&Setting> {
        self.settings.iter().find(|setting| setting.role == role)
    }
}
