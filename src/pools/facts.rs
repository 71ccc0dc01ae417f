//! What a reader hands on.

use crate::heap::{Object, ObjectId};
use crate::jvm::{JavaThread, Stamp};
use crate::model::{
    Basis, Claim, Claimant, Loan, Pool, Purpose, Role, Setting, SharedLimit, State, Text,
};

/// A pool, before anything is known of its holders.
pub struct PoolFacts {
    /// With no label, loans, waiters or creators yet.
    pub pool: Pool,
    /// The lent members.
    pub members: Vec<Member>,
    /// Where the pool only counts its loans, `members` are the objects that look
    /// lent. This is the claim on the rest of `pool.borrowed`: nobody's, if their
    /// class is known and has no more instances.
    pub missing: Claim,
    pub waiters: Vec<Waiter>,
    /// The requests that wait without a thread, where they can be listed. One may
    /// have a loan already.
    pub requests: Vec<ObjectId>,
    pub idle_members: Vec<ObjectId>,
    /// When a member was last lent, used or returned.
    pub last_moved: Option<Stamp>,
    /// When the creation in progress began.
    pub creating_since: Option<Stamp>,
    /// A moment at which the pool's own housekeeping ran.
    pub last_housekeeping: Option<Stamp>,
    /// How often it has lent, where it counts that.
    pub borrows: Option<u64>,
    /// For a pool that takes a member back before its answer has come: the open requests on each.
    pub unanswered: Vec<Unanswered>,
}

pub struct Unanswered {
    pub requests: u32,
    /// Of the oldest, as is the next.
    pub sent_at: Option<Stamp>,
    pub has_timed_out: bool,
}

pub struct Member {
    /// With the claims that the library itself records.
    pub loan: Loan,
    /// Who has it if no thread is seen to, where the library says so.
    pub otherwise: Option<Claim>,
    /// Whoever has one of these has the loan.
    pub handles: Vec<ObjectId>,
    /// A frame that has one of these is using the member. Other references to them mean nothing.
    pub parts: Vec<ObjectId>,
    /// The borrower has it through a wrapper that the pool does not keep, so the wrapper dies when
    /// it is dropped.
    pub is_wrapped: bool,
    pub borrowed_at: Option<Stamp>,
    /// Where the borrow is not recorded: a moment before it, such as the last return.
    pub noted_at: Option<Stamp>,
    /// A moment after the borrow, such as the last use.
    pub used_at: Option<Stamp>,
}

#[derive(Clone, Copy)]
pub struct Waiter {
    pub thread: ObjectId,
    pub timed: bool,
}

impl From<&JavaThread<'_>> for Waiter {
    /// The thread's state says whether the wait is timed. The pool's setting does not: a caller can
    /// pass its own.
    fn from(thread: &JavaThread<'_>) -> Self {
        Self {
            thread: thread.id(),
            timed: !matches!(thread.state, State::Waiting | State::Blocked),
        }
    }
}

impl Member {
    /// A member that the borrower holds itself.
    pub fn new(member: Object<'_>) -> Self {
        Self {
            handles: vec![member.id()],
            ..Self::behind(member, &[])
        }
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
            otherwise: None,
            is_wrapped: false,
            borrowed_at: None,
            noted_at: None,
            used_at: None,
        }
    }

    pub fn wrapped(self) -> Self {
        Self {
            is_wrapped: true,
            ..self
        }
    }

    /// For a pool whose borrowers are callbacks: a request on this member has been
    /// sent, and not answered.
    pub fn set_awaiting_its_peer(&mut self) {
        self.loan.awaits_its_peer = true;
        self.loan
            .claims
            .push(Claimant::Callback.on(Basis::Recorded));
    }

    pub fn set_kept_by_design(&mut self) {
        self.loan.claims = vec![Claimant::Library.on(Basis::Recorded)];
    }

    /// For a member that its own channel refers to, so that no search could tell a
    /// borrower from none.
    pub fn set_with_a_callback(&mut self) {
        self.loan
            .claims
            .push(Claimant::Callback.on(Basis::OnlyCounted));
    }

    /// Sets the age and the stamp from the wall-clock time of the borrow.
    pub fn set_borrowed(&mut self, millis: i64) {
        self.borrowed_at = Stamp::wall(millis);
        self.loan.stamp = (millis > 0).then_some(millis);
    }

    /// Sets a bound on the age, and the stamp, from a wall-clock time before the borrow.
    pub fn set_noted(&mut self, millis: i64) {
        self.noted_at = Stamp::wall(millis);
        self.loan.stamp = (millis > 0).then_some(millis);
    }
}

impl PoolFacts {
    pub fn new(library: &str, purpose: Purpose, pool: Object<'_>) -> Self {
        let mut facts = Self {
            pool: Pool {
                library: Text::symbol(library),
                purpose,
                ..Pool::default()
            },
            members: Vec::new(),
            missing: Claimant::Nobody.on(Basis::Unreferenced),
            waiters: Vec::new(),
            requests: Vec::new(),
            idle_members: Vec::new(),
            last_moved: None,
            creating_since: None,
            last_housekeeping: None,
            borrows: None,
            unanswered: Vec::new(),
        };
        facts.known_as(pool);
        facts
    }

    /// Names the object that the application knows, which may wrap the pool that was read.
    pub fn known_as(&mut self, outer: Object<'_>) {
        (self.pool.address, self.pool.class) = (outer.id().into(), outer.class_text());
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

    pub fn has_part(&self, id: ObjectId) -> bool {
        self.pool.parts.iter().any(|part| part.address == id.into())
    }

    pub fn set_name(&mut self, name: Option<String>) {
        self.pool.name = name.as_deref().map(Text::name);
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

    /// For a pool that lists the requests that wait without a thread.
    pub fn set_requests(&mut self, requests: Vec<ObjectId>) {
        self.pool.callbacks = requests.len() as u32;
        self.requests = requests;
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
    pub fn set(&mut self, role: Role, name: &str, value: impl Into<Text>) {
        self.pool.settings.retain(|setting| setting.role != role);
        self.pool.settings.push(Setting {
            role,
            name: Text::symbol(name),
            value: Some(value.into()),
        });
    }

    /// For a library that gives its user no way to set them.
    pub fn hide_settings_on_abandoned_loans(&mut self) {
        self.pool
            .settings
            .retain(|setting| !matches!(setting.role, Role::TrackBorrows | Role::Reclaim));
    }

    /// A setting that each request or the driver has, and not the pool.
    pub fn name_setting(&mut self, role: Role, name: &str) {
        self.pool.settings.push(Setting {
            role,
            name: Text::symbol(name),
            value: None,
        });
    }
}

/// Puts the keys or routes of `pool` under one limit, named `name`. A negative limit is none.
pub fn share_limit(keys: &mut [PoolFacts], pool: Object<'_>, name: &str, limit: i64) {
    let borrowed = keys
        .iter()
        .fold(0u32, |sum, key| sum.saturating_add(key.pool.borrowed));
    for key in keys {
        key.pool.shared_limit = u32::try_from(limit).ok().map(|capacity| SharedLimit {
            group: pool.id().into(),
            capacity,
            borrowed,
        });
        key.set(Role::TotalCapacity, name, limit);
    }
}
