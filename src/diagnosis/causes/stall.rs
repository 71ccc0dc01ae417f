//! Loans that have lasted long and do harm, named by what most of their holders are doing.

use hashbrown::HashSet;

use crate::diagnosis::case::{Case, loans_where};
use crate::diagnosis::{Finding, LoanRef, Verdict};
use crate::knowledge::FRAMES;
use crate::model::{
    Activity, Address, Basis, Custody, Evidence, Executor, Grade, Loan, Pool, Purpose,
    ResourceKind, STILL_MS, Text, Thread, is_half_or_more, is_most,
};

/// On a socket that is not the member's own, a time-out up to this is that of
/// ordinary calls or of a stream.
const ORDINARY_TIME_OUT_MS: u32 = 60_000;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Doing {
    AwaitsAPeer,
    Sleeps,
    AwaitsAnotherPool,
    /// In a wait with no limit and no known owner, or left to a callback.
    IsParked,
    Other,
}

/// Holders in a socket call, or asleep.
pub fn find_named<'a>(case: &Case<'a>, pool: &'a Pool) -> Option<Finding> {
    let stall = Stall::of(case, pool)?;
    [
        (Doing::AwaitsAPeer, Verdict::HolderBlockedOnIo),
        (Doing::Sleeps, Verdict::HolderSleeping),
    ]
    .into_iter()
    .filter(|&(doing, _)| stall.is_mostly(doing))
    .map(|(doing, kind)| stall.finding(kind, stall.loans_whose_holder(doing)))
    .find_map(|finding| stall.if_it_harms(finding))
}

/// Holders doing anything else, unless they wait for another pool, which is then the place to look.
pub fn find_at_the_root<'a>(case: &Case<'a>, pool: &'a Pool) -> Option<Finding> {
    find(case, pool).filter(|_| {
        Stall::of(case, pool).is_some_and(|stall| !stall.is_mostly(Doing::AwaitsAnotherPool))
    })
}

pub fn find<'a>(case: &Case<'a>, pool: &'a Pool) -> Option<Finding> {
    let stall = Stall::of(case, pool)?;
    let finding = stall.finding(
        Verdict::HoldersStalled,
        stall.long.iter().map(|long| long.0).collect(),
    );
    let is_unseen = |at: &&LoanRef| {
        let loan = stall.loan(**at);
        loan.custody == Custody::Unknown && loan.candidates().next().is_none()
    };
    let are_mostly_unseen = is_most(
        finding.loans.iter().filter(is_unseen).count(),
        finding.loans.len(),
    );
    stall.if_it_harms(finding).filter(|_| !are_mostly_unseen)
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Harm {
    None,
    /// Nobody is kept waiting, and long jobs that make progress would look the same.
    Possible,
    Certain,
}

struct Stall<'c, 'a> {
    case: &'c Case<'a>,
    pool: &'a Pool,
    long: Vec<(LoanRef, Doing)>,
    /// The long loans are all, or at least two and most, of those that could come back.
    fills_the_pool: bool,
}

impl<'c, 'a> Stall<'c, 'a> {
    fn of(case: &'c Case<'a>, pool: &'a Pool) -> Option<Self> {
        // A subscriber has its connection for good by design. That counts only if it leaves none
        // for the others.
        let listens = |loan: &Loan| case.listens(loan);
        let can_return = |loan: &Loan| {
            !matches!(loan.custody, Custody::Dedicated | Custody::Lost) && !listens(loan)
        };
        let all_listen = pool.has_demand() && !pool.loans.iter().any(can_return);
        let counts = |loan: &Loan| can_return(loan) || (all_listen && listens(loan));

        let long = loans_where(pool, |loan| {
            counts(loan) && loan.custody != Custody::Kept && case.is_long(loan)
        });
        if long.is_empty() {
            return None;
        }
        let counted = pool.loans.iter().filter(|loan| counts(loan)).count();
        let kept = pool
            .loans
            .iter()
            .filter(|loan| loan.custody == Custody::Kept && case.is_long(loan))
            .count();
        let (still, others_turn) = (
            long.len() + kept,
            pool.loans
                .iter()
                .any(|loan| counts(loan) && case.is_young(loan)),
        );
        let are_enough = if others_turn {
            is_most(still, counted)
        } else {
            is_half_or_more(still, counted)
        };
        let fills_the_pool = still == counted || (long.len() > 1 && are_enough);
        let second_borrows = places_of_second_borrows(case, pool);
        let is_between_borrows = |loan: &Loan| {
            let mut places = loan
                .paths
                .iter()
                .filter_map(|path| case.snapshot.place_of(path));
            places.any(|place| second_borrows.contains(&(&place.class, &place.method)))
        };
        let doing = |loan| match doing(case, pool, loan) {
            Doing::Sleeps if is_between_borrows(loan) => Doing::Other,
            doing => doing,
        };
        let long: Vec<_> = long
            .into_iter()
            .map(|at| (at, doing(&pool.loans[at.index as usize])))
            .collect();
        Some(Self {
            case,
            pool,
            long,
            fills_the_pool,
        })
    }

    fn loan(&self, at: LoanRef) -> &'a Loan {
        &self.pool.loans[at.index as usize]
    }

    fn loans_whose_holder(&self, doing: Doing) -> Vec<LoanRef> {
        self.long
            .iter()
            .filter(|long| long.1 == doing)
            .map(|long| long.0)
            .collect()
    }

    fn is_mostly(&self, doing: Doing) -> bool {
        is_most(self.loans_whose_holder(doing).len(), self.long.len())
    }

    /// That the loans are long rests on their ages alone. To name what their holders do, it must be
    /// known who those are.
    fn finding(&self, kind: Verdict, loans: Vec<LoanRef>) -> Finding {
        let (case, all) = (self.case, || loans.iter().map(|&at| self.loan(at)));
        let mut evidence = all()
            .filter_map(|loan| case.why_long(loan))
            .collect::<Evidence>()
            .with(Basis::OneMoment);
        if kind != Verdict::HoldersStalled {
            evidence.add(all().map(|loan| loan.evidence).collect::<Evidence>());
        }
        let mut culprits: Vec<Address> = all()
            .flat_map(|loan| case.threads_behind(loan))
            .map(|thread| thread.id)
            .collect();
        culprits.sort_unstable();
        culprits.dedup();
        Finding {
            loans,
            culprits,
            ..Finding::new(kind, evidence)
        }
    }

    fn if_it_harms(&self, mut finding: Finding) -> Option<Finding> {
        match self.harm(&finding) {
            Harm::None => return None,
            Harm::Possible => finding.evidence.add(Basis::NoHarmShown),
            Harm::Certain => {}
        }
        Some(finding)
    }

    fn harm(&self, finding: &Finding) -> Harm {
        let pool = self.pool;
        let has_no_way_to_grow =
            pool.has_demand() && pool.idle == 0 && pool.changing == 0 && pool.creators.is_empty();
        if self.fills_the_pool && (self.case.starves_someone(pool) || has_no_way_to_grow) {
            let others_turn = pool.loans.iter().any(|loan| self.case.is_young(loan));
            let may_be_streams = finding.culprits.is_empty() && self.may_be_downloads(finding);
            return if others_turn && may_be_streams {
                Harm::Possible
            } else {
                Harm::Certain
            };
        }
        // With nobody asking, those who compute or sleep may be jobs that were meant
        // to have the whole pool.
        let is_blocked = match finding.kind {
            Verdict::HolderBlockedOnIo => true,
            _ => self.is_mostly(Doing::IsParked),
        };
        let is_one_job = finding.kind == Verdict::HolderBlockedOnIo && finding.loans.len() == 1;
        let is_frozen = self.fills_the_pool && pool.is_dry() && self.long.len() == pool.loans.len();
        let to_the_pool = if !is_blocked || is_one_job {
            Harm::None
        } else if self.is_spreading(finding) {
            Harm::Certain
        } else if is_frozen && self.may_be_downloads(finding) {
            Harm::Possible
        } else if is_frozen {
            Harm::Certain
        } else {
            Harm::None
        };
        let is_held_up = is_blocked || finding.kind == Verdict::HolderSleeping;
        let to_others = if is_held_up {
            self.harm_to_others(finding)
        } else {
            Harm::None
        };
        to_the_pool
            .max(to_others)
            .max(if self.leaves_little_for_the_rest() {
                Harm::Possible
            } else {
                Harm::None
            })
    }

    /// Other work turns the few members that are left. The dump may have caught a moment in which
    /// none of it waits.
    fn leaves_little_for_the_rest(&self) -> bool {
        let (pool, long) = (self.pool, self.long.len());
        let Some(capacity) = pool.capacity.map(|capacity| capacity as usize) else {
            return false;
        };
        let leaves_one = long + 1 == capacity;
        let leaves_a_few_that_are_lent =
            pool.is_dry() && is_most(long, capacity) && long < capacity;
        long > 1
            && (leaves_one || leaves_a_few_that_are_lent)
            && pool.quiet.is_under(self.case.long_ms)
    }

    /// The body of an HTTP response can flow for any length of time, and no library notes its
    /// progress. An asynchronous request may also be a stream or a long poll.
    fn may_be_downloads(&self, finding: &Finding) -> bool {
        let reads_a_body = |&id: &Address| {
            let stack = self.case.snapshot.stack(self.case.snapshot.thread(id));
            stack.iter().any(|frame| frame.is_any(&FRAMES.reads_a_body))
        };
        if finding.culprits.is_empty() {
            return self.pool.purpose == Purpose::Http;
        }
        finding.culprits.iter().all(reads_a_body)
    }

    /// Since the earlier dump more loans are out, and these have not moved.
    fn is_spreading(&self, finding: &Finding) -> bool {
        let unmoved = finding
            .loans
            .iter()
            .filter(|&&at| self.loan(at).unmoved)
            .count();
        unmoved > 1 && unmoved < finding.loans.len() && self.pool.loans_gained > Some(0)
    }

    /// The culprits have a lock that others want, or most of an executor that has more to do.
    fn harm_to_others(&self, finding: &Finding) -> Harm {
        let (case, snapshot) = (self.case, self.case.snapshot);
        let victims = case.affected_by(finding).0;
        let wants_a_lock = |&id: &Address| {
            snapshot
                .thread(id)
                .wait
                .is_some_and(|wait| wait.on.kind == ResourceKind::Lock)
        };
        if victims.iter().any(wants_a_lock) {
            return Harm::Certain;
        }
        let held_up: HashSet<&Address> = finding.culprits.iter().chain(&victims).collect();
        let is_starved = |executor: &&Executor| {
            let stalled = executor
                .workers
                .iter()
                .filter(|worker| held_up.contains(worker))
                .count();
            let is_one_sleeper = finding.kind == Verdict::HolderSleeping && executor.limit == 1;
            executor.is_short() && is_most(stalled, executor.workers.len()) && !is_one_sleeper
        };
        let harm_to = |executor| {
            if case.serves_requests(executor) {
                Harm::Certain
            } else {
                self.harm_to_jobs(finding, executor)
            }
        };
        snapshot
            .executors
            .iter()
            .filter(is_starved)
            .map(harm_to)
            .max()
            .unwrap_or(Harm::None)
    }

    fn stand_still(&self, finding: &Finding) -> bool {
        finding
            .culprits
            .iter()
            .all(|&id| self.case.snapshot.thread(id).still_ms >= Some(STILL_MS))
    }

    /// A batch has a short backlog by design. It loops over statements on its own connection, and
    /// may pause between them.
    fn harm_to_jobs(&self, finding: &Finding, executor: &Executor) -> Harm {
        let loans = || finding.loans.iter().map(|&at| self.loan(at));
        let may_be_a_loop = |loan: &Loan| {
            let mut threads = self.case.threads_behind(loan).into_iter();
            threads.all(|thread| {
                thread.activity == Activity::Sleeping || self.pool.is_in_a_call(loan, thread)
            })
        };
        if loans().all(|loan| self.case.is_in_use(loan)) {
            Harm::None
        } else if loans().all(may_be_a_loop) && !executor.is_swamped() && !self.stand_still(finding)
        {
            Harm::Possible
        } else {
            Harm::Certain
        }
    }
}

fn doing(case: &Case<'_>, pool: &Pool, loan: &Loan) -> Doing {
    if loan.custody == Custody::Async {
        return if loan.awaits_its_peer {
            Doing::AwaitsAPeer
        } else {
            Doing::IsParked
        };
    }
    let threads = case.threads_behind(loan);
    let mut all = threads.iter().map(|thread| doing_of(thread, pool, loan));
    let Some(common) = all.next().filter(|&first| all.all(|other| other == first)) else {
        return Doing::Other;
    };
    // What a thread does says something of the loan only if that thread is the one to return it.
    let is_theirs = (threads.len() == 1 || loan.holders.is_empty())
        && loan.evidence.grade() != Grade::Suspected
        && !loan.evidence.has(Basis::Leftover);
    match common {
        Doing::AwaitsAPeer | Doing::Sleeps if !is_theirs => Doing::Other,
        Doing::AwaitsAPeer if case.is_in_use(loan) && pool.is_in_a_call(loan, threads[0]) => {
            Doing::Other
        }
        common => common,
    }
}

/// The methods in which a holder has its loan while it asks the same pool for another.
fn places_of_second_borrows<'a>(case: &Case<'a>, pool: &Pool) -> HashSet<(&'a Text, &'a Text)> {
    let paths = pool.waiters.iter().flat_map(|&id| {
        case.loans_from(pool, id)
            .filter_map(move |loan| loan.path_of(id))
    });
    paths
        .filter_map(|path| case.snapshot.place_of(path))
        .map(|place| (&place.class, &place.method))
        .collect()
}

fn doing_of(thread: &Thread, pool: &Pool, loan: &Loan) -> Doing {
    match thread.wait {
        Some(wait) if wait.on.is_pool() && wait.on != pool.label => Doing::AwaitsAnotherPool,
        _ if loan.awaits_its_peer && thread.activity == Activity::Waiting && !thread.has_run => {
            Doing::AwaitsAPeer
        }
        _ if thread.is_parked_for_good() => Doing::IsParked,
        _ if thread.polls() => Doing::Other,
        _ if thread.activity == Activity::Sleeping => Doing::Sleeps,
        _ if loan.unmoved && !thread.unmoved && thread.stack.is_some() => Doing::Other,
        _ if thread.has_run => Doing::Other,
        _ if thread.is_blocked_on_io() && may_be_one_call(thread, pool, loan) => Doing::AwaitsAPeer,
        _ => Doing::Other,
    }
}

/// A read that has outlasted its time-out is many reads, each of which was answered.
fn may_be_one_call(thread: &Thread, pool: &Pool, loan: &Loan) -> bool {
    let socket = thread
        .socket
        .as_ref()
        .filter(|_| thread.activity == Activity::Reading);
    let Some(timeout_ms @ 1..) = socket.and_then(|socket| socket.timeout_ms) else {
        return true;
    };
    let has_outlasted_it =
        loan.age.is_at_least(timeout_ms.into()) || loan.unreturned.is_at_least(timeout_ms.into());
    !has_outlasted_it && (pool.is_in_a_call(loan, thread) || timeout_ms > ORDINARY_TIME_OUT_MS)
}
