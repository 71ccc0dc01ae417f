//! A pool of any library.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::loans::Loan;
use super::strings::{Address, Endpoint, Label, Name, Symbol};
use crate::export::mirror::{Mirror, mirrored};
use crate::model::{self, Age, Basis};

/// A pool, or one key or route of a pool.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Pool {
    /// How the rest of the export names it.
    pub label: Label,
    /// The library that the user configures.
    pub library: Symbol,
    /// What is at the other end.
    pub purpose: Purpose,
    /// The class of the object at `address`.
    pub class: Symbol,
    /// The object that the application knows, such as the `JedisPool`.
    pub address: Address,
    /// The objects inside it that a thread dump or a heap viewer may lead to.
    pub parts: Vec<Part>,
    /// Its idle members, with their clients and sockets.
    pub idle_parts: Vec<Part>,
    /// The plain part of the name that it was given.
    pub name: Option<Name>,
    /// `host:port`, never with credentials or parameters.
    pub endpoint: Option<Endpoint>,
    /// The most members it may have; null for no limit.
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
    #[serde(default)]
    pub cancelled: u32,
    /// Threads inside the pool's code that do not wait: each may have a member that
    /// nothing else shows.
    pub in_transit: u32,
    /// Of those, the borrowers that were waiting and have just been woken.
    #[serde(default)]
    pub woken: u32,
    /// Loans that a thread may have where no dump shows it, as in an object that the
    /// compiler has dissolved.
    pub unseen_holders: u32,
    /// Requests with no answer, on members whose oldest one has timed out or is over 10 s old. The
    /// members may be idle.
    #[serde(default)]
    pub overdue: u32,
    /// Threads that are creating a member.
    pub creators: Vec<Address>,
    /// The thread that alone creates members has ended.
    pub creator_gone: bool,
    /// The last attempt to create or validate a member failed, and how.
    pub failure: Option<Failure>,
    /// No member has been lent or returned for at least this long.
    pub quiet_ms: Option<u64>,
    /// The upper bound on the same time.
    #[serde(default)]
    pub quiet_at_most_ms: Option<u64>,
    /// The oldest creation in progress began at least this long ago.
    #[serde(default)]
    pub creating_ms: Option<u64>,
    /// The upper bound on the same time.
    #[serde(default)]
    pub creating_at_most_ms: Option<u64>,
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
    #[serde(default)]
    pub loans_gained: Option<i64>,
    /// Most of the earlier dump's loans have ended since.
    #[serde(default)]
    pub turned_over: bool,
    /// Its load in the earlier dumps that had it, the earliest first.
    #[serde(default)]
    pub history: Vec<Load>,
}

impl Mirror for Pool {
    type Model = model::Pool;

    fn of(pool: &model::Pool) -> Self {
        Self {
            label: Mirror::of(&pool.label),
            library: Mirror::of(&pool.library),
            purpose: Mirror::of(&pool.purpose),
            class: Mirror::of(&pool.class),
            address: Mirror::of(&pool.address),
            parts: Mirror::of(&pool.parts),
            idle_parts: Mirror::of(&pool.idle_parts),
            name: Mirror::of(&pool.name),
            endpoint: Mirror::of(&pool.endpoint),
            capacity: Mirror::of(&pool.capacity),
            idle: Mirror::of(&pool.idle),
            borrowed: Mirror::of(&pool.borrowed),
            changing: Mirror::of(&pool.changing),
            shared_limit: Mirror::of(&pool.shared_limit),
            loans: Mirror::of(&pool.loans),
            waiters: Mirror::of(&pool.waiters),
            callbacks: Mirror::of(&pool.callbacks),
            cancelled: Mirror::of(&pool.cancelled),
            in_transit: Mirror::of(&pool.in_transit),
            woken: Mirror::of(&pool.woken),
            unseen_holders: pool.loans.iter().filter(|loan| may_be_hidden(loan)).count() as u32,
            overdue: Mirror::of(&pool.overdue),
            creators: Mirror::of(&pool.creators),
            creator_gone: Mirror::of(&pool.creator_gone),
            failure: Mirror::of(&pool.failure),
            quiet_ms: pool.quiet.at_least_ms,
            quiet_at_most_ms: pool.quiet.at_most_ms,
            creating_ms: pool.creating.at_least_ms,
            creating_at_most_ms: pool.creating.at_most_ms,
            counters: Mirror::of(&pool.counters),
            settings: Mirror::of(&pool.settings),
            fails_fast: Mirror::of(&pool.fails_fast),
            closed: Mirror::of(&pool.closed),
            suspended: Mirror::of(&pool.suspended),
            members_gained: Mirror::of(&pool.members_gained),
            loans_gained: Mirror::of(&pool.loans_gained),
            turned_over: Mirror::of(&pool.turned_over),
            history: Mirror::of(&pool.history),
        }
    }

    fn into_model(self) -> model::Pool {
        model::Pool {
            label: self.label.into_model(),
            library: self.library.into_model(),
            purpose: self.purpose.into_model(),
            class: self.class.into_model(),
            address: self.address.into_model(),
            parts: self.parts.into_model(),
            idle_parts: self.idle_parts.into_model(),
            name: self.name.into_model(),
            endpoint: self.endpoint.into_model(),
            capacity: self.capacity.into_model(),
            idle: self.idle.into_model(),
            borrowed: self.borrowed.into_model(),
            changing: self.changing.into_model(),
            shared_limit: self.shared_limit.into_model(),
            loans: self.loans.into_model(),
            waiters: self.waiters.into_model(),
            callbacks: self.callbacks.into_model(),
            cancelled: self.cancelled.into_model(),
            in_transit: self.in_transit.into_model(),
            woken: self.woken.into_model(),
            overdue: self.overdue.into_model(),
            creators: self.creators.into_model(),
            creator_gone: self.creator_gone.into_model(),
            failure: self.failure.into_model(),
            counters: self.counters.into_model(),
            settings: self.settings.into_model(),
            fails_fast: self.fails_fast.into_model(),
            closed: self.closed.into_model(),
            suspended: self.suspended.into_model(),
            members_gained: self.members_gained.into_model(),
            loans_gained: self.loans_gained.into_model(),
            turned_over: self.turned_over.into_model(),
            history: self.history.into_model(),
            quiet: Age {
                at_least_ms: self.quiet_ms,
                at_most_ms: self.quiet_at_most_ms,
            },
            creating: Age {
                at_least_ms: self.creating_ms,
                at_most_ms: self.creating_at_most_ms,
            },
        }
    }
}

fn may_be_hidden(loan: &model::Loan) -> bool {
    loan.evidence.has(Basis::GuessedHolder) || loan.evidence.has(Basis::Inferred)
}

mirrored! {
    /// What a pool's members connect to.
    enum Purpose for model::Purpose {
        /// A JDBC database.
        Database,
        /// Redis.
        Redis,
        /// An HTTP server.
        Http,
        /// MongoDB.
        Mongodb,
        /// Anything else.
        Other,
    }
}

mirrored! {
    /// An object inside a pool or a loan.
    struct Part for model::Part {
        /// Its address.
        address: Address,
        /// Its class.
        class: Symbol,
    }
}

mirrored! {
    /// A pool's counts in one dump.
    struct Load for model::Load {
        /// Members lent.
        borrowed: u32,
        /// Of those, the ones that no working thread, task or callback had.
        unheld: u32,
        /// Threads and requests that waited for a member.
        waiting: u32,
    }
}

mirrored! {
    /// A limit on the total of several pools.
    struct SharedLimit for model::SharedLimit {
        /// The same for all pools under this limit.
        group: Address,
        /// The most members that they may have together.
        capacity: u32,
        /// How many they have lent together.
        borrowed: u32,
    }
}

mirrored! {
    /// A failure, without its message, which may hold user data.
    struct Failure for model::Failure {
        /// The class of the innermost exception.
        exception: Option<Symbol>,
        /// A known Redis error code, or an SQLSTATE.
        code: Option<Symbol>,
    }
}

mirrored! {
    /// What has happened in a pool since it was made.
    struct Counters for model::Counters {
        /// Successful borrows.
        borrowed: u64,
        /// Members created.
        created: u64,
        /// Members destroyed, for any reason.
        destroyed: u64,
        /// Members destroyed because they failed their check on borrow.
        failed_validation: u64,
        /// The latest evidence, in garbage or from an earlier dump, is of a failed check.
        failing_now: bool,
        /// Every lent member is on its first loan, and at least as many have been
        /// thrown away after use.
        #[serde(default)]
        replacing: bool,
    }
}

mirrored! {
    /// One setting and its present value.
    struct Setting for model::Setting {
        /// What it governs.
        role: Role,
        /// The library's name for it.
        name: Symbol,
        /// A number, a time or a truth value; null where it is set for each request.
        value: Option<Symbol>,
    }
}

mirrored! {
    /// What a setting governs.
    enum Role for model::Role {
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
}
