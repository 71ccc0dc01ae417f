//! What a reader hands on.

use crate::heap::{Object, ObjectId};
use crate::jvm::{JavaThread, Jvm};
use crate::snapshot::{Custody, Loan, Pool, Purpose, Role, Setting, SharedLimit, State};

/// A pool, before anything is known of its holders.
pub struct PoolFacts {
    /// With no label, loans, waiters or creators yet.
    pub pool: Pool,
    /// The lent members.
    pub members: Vec<Member>,
    /// Where the pool only counts its loans, `members` are the objects that look lent. The rest of
    /// `pool.borrowed` are in this custody: lost if their class is known and has no more instances.
    pub missing: Custody,
    pub waiters: Vec<Waiter>,
    pub idle_members: Vec<ObjectId>,
}

pub struct Member {
    pub loan: Loan,
    /// Whoever has one of these has the loan.
    pub handles: Vec<ObjectId>,
    /// A frame that has one of these is using the member. Other references to them mean nothing.
    pub parts: Vec<ObjectId>,
    /// No reference to a handle can be left over from an earlier loan.
    pub fresh: bool,
    /// Who has it if nothing refers to it.
    pub unreferenced: Custody,
}

#[derive(Clone, Copy)]
pub struct Waiter {
    pub thread: ObjectId,
    pub timed: bool,
}

impl From<&JavaThread<'_>> for Waiter {
    /// The thread's state says whether the wait is timed. The pool's setting does not: a caller can pass its own.
    fn from(thread: &JavaThread<'_>) -> Self {
        Self { thread: thread.id(), timed: thread.state != State::Waiting }
    }
}

impl Member {
    /// A member that the borrower holds itself.
    pub fn new(member: Object<'_>) -> Self {
        Self { handles: vec![member.id()], ..Self::behind(member, &[]) }
    }

    /// A member that the borrower holds through wrappers, which are made anew for each loan.
    pub fn behind(member: Object<'_>, wrappers: &[Object<'_>]) -> Self {
        Self {
            loan: Loan {
                member: Some(member.into()),
                parts: wrappers.iter().map(|&wrapper| wrapper.into()).collect(),
                ..Loan::default()
            },
            handles: wrappers.iter().map(Object::id).collect(),
            parts: vec![member.id()],
            fresh: !wrappers.is_empty(),
            unreferenced: Custody::Lost,
        }
    }

    /// Sets the age and the stamp from the wall-clock time of the borrow.
    pub fn borrowed_at(&mut self, jvm: &Jvm<'_>, millis: i64) {
        self.loan.age_ms = jvm.since_wall_clock(millis);
        self.loan.stamp = (millis > 0).then(|| millis.to_string());
    }
}

impl PoolFacts {
    pub fn new(library: &str, purpose: Purpose, pool: Object<'_>) -> Self {
        let mut facts = Self {
            pool: Pool { library: library.to_owned(), purpose, ..Pool::default() },
            members: Vec::new(),
            missing: Custody::Lost,
            waiters: Vec::new(),
            idle_members: Vec::new(),
        };
        facts.known_as(pool);
        facts
    }

    /// Names the object that the application knows, which may wrap the pool that was read.
    pub fn known_as(&mut self, outer: Object<'_>) {
        (self.pool.address, self.pool.class) = (outer.id().into(), outer.class_name().to_owned());
        self.add_parts([outer]);
    }

    /// No path to a holder leads through these, and `inspect --object` finds the pool by them.
    pub fn add_parts<'h>(&mut self, parts: impl IntoIterator<Item = Object<'h>>) {
        for part in parts.into_iter().map(Into::into) {
            if !self.pool.parts.contains(&part) {
                self.pool.parts.push(part);
            }
        }
    }

    /// For a pool that lists its loans.
    pub fn set_members(&mut self, members: Vec<Member>) {
        self.pool.borrowed = members.len() as u32;
        self.members = members;
    }

    /// For a pool that lists its idle members.
    pub fn set_idle(&mut self, members: Vec<ObjectId>) {
        self.pool.idle = members.len() as u32;
        self.idle_members = members;
    }

    pub fn add_waiters<W: Into<Waiter>>(&mut self, waiters: impl IntoIterator<Item = W>) {
        self.waiters.extend(waiters.into_iter().map(Into::into));
    }

    /// A negative limit is none.
    pub fn set_capacity(&mut self, name: &str, limit: i64) {
        self.pool.capacity = u32::try_from(limit).ok();
        self.set(Role::Capacity, name, limit);
    }

    /// Replaces any setting of the same role.
    pub fn set(&mut self, role: Role, name: &str, value: impl ToString) {
        self.pool.settings.retain(|setting| setting.role != role);
        self.pool.settings.push(Setting { role, name: name.to_owned(), value: Some(value.to_string()) });
    }

    /// A setting that each request or the driver has, and not the pool.
    pub fn name_setting(&mut self, role: Role, name: &str) {
        self.pool.settings.push(Setting { role, name: name.to_owned(), value: None });
    }
}

/// Puts the keys or routes of `pool` under one limit, named `name`. A negative limit is none.
pub fn share_limit(keys: &mut [PoolFacts], pool: Object<'_>, name: &str, limit: i64) {
    let borrowed = keys.iter().fold(0u32, |sum, key| sum.saturating_add(key.pool.borrowed));
    for key in keys {
        key.pool.shared_limit =
            u32::try_from(limit).ok().map(|capacity| SharedLimit { group: pool.id().into(), capacity, borrowed });
        key.set(Role::TotalCapacity, name, limit);
    }
}
