//! Builds small snapshots. Threads and pools go by their positions, and a thread runs until it is
//! told otherwise.

use crate::diagnosis::{Diagnosis, Verdict, diagnose};
use crate::model::{
    Activity, Address, Age, Basis, Claim, Claimant, Executor, Frame, Grade, Label, Loan, Lock,
    LockKind, Origin, Path, Pool, ResourceKind, Snapshot, Socket, State, Step, Text, Thread, Wait,
};
use crate::ownership::{Hiding, add_hidden_holders, settle, weaken_seeming_holds};

pub const LONG_MS: u64 = 10_000;
pub const OLD: Age = exactly(6 * LONG_MS);
pub const YOUNG: Age = exactly(3000);
pub const BRIEF: Age = exactly(20);

pub const fn exactly(ms: u64) -> Age {
    Age {
        at_least_ms: Some(ms),
        at_most_ms: Some(ms),
    }
}

#[derive(Clone, Debug)]
pub struct Scene {
    pub snapshot: Snapshot,
    pub is_compiled: bool,
}

pub fn id(thread: usize) -> Address {
    Address(thread as u64 + 1)
}

/// Two threads, each with the only member of one pool, and each waiting for the
/// other's. A third one runs.
pub fn ring() -> Scene {
    Scene::new(3, &[1, 1])
        .lends(0, &[0])
        .lends(1, &[1])
        .waits(0, 1, false)
        .waits(1, 0, false)
}

pub fn path(origin: Origin, classes: &[&'static str]) -> Path {
    let step = |&class: &&'static str| Step {
        address: Address(0x100),
        class: class.into(),
        field: None,
    };
    Path {
        origin,
        steps: classes.iter().map(step).collect(),
    }
}

/// An old loan in a static's map.
pub fn in_a_map() -> Loan {
    let paths = vec![path(Origin::Shared, &["java.util.HashMap", "app.Session"])];
    Loan {
        paths,
        ..claimed(Claimant::Structure.on(Basis::Kept))
    }
}

/// An old loan with one claim.
pub fn claimed(claim: Claim) -> Loan {
    Loan {
        age: OLD,
        claims: vec![claim],
        ..Loan::default()
    }
}

impl Scene {
    pub fn new(threads: usize, capacities: &[u32]) -> Self {
        let scene = Self {
            snapshot: Snapshot::default(),
            is_compiled: false,
        };
        let scene = (0..threads).fold(scene, |scene, _| scene.another_thread());
        capacities
            .iter()
            .fold(scene, |scene, &capacity| scene.another_pool(capacity))
    }

    pub fn another_thread(mut self) -> Self {
        let thread = Thread {
            id: id(self.snapshot.threads.len()),
            state: State::Runnable,
            ..Thread::default()
        };
        self.snapshot.threads.push(thread);
        self
    }

    pub fn another_pool(mut self, capacity: u32) -> Self {
        let label = Label::new(ResourceKind::Pool, self.snapshot.pools.len());
        self.snapshot.pools.push(Pool {
            label,
            capacity: Some(capacity),
            quiet: OLD,
            ..Pool::default()
        });
        self
    }

    /// One old loan, which any of `candidates` may have in a variable.
    pub fn lends(self, pool: usize, candidates: &[usize]) -> Self {
        let claims = candidates
            .iter()
            .map(|&thread| Claimant::Thread(id(thread)).on(Basis::Private))
            .collect();
        let in_variable = |&thread: &usize| {
            path(
                Origin::Local {
                    thread: id(thread),
                    frame: Some(0),
                },
                &["app.Session"],
            )
        };
        self.lends_as(
            pool,
            Loan {
                age: OLD,
                claims,
                paths: candidates.iter().map(in_variable).collect(),
                ..Loan::default()
            },
        )
    }

    pub fn lends_as(mut self, pool: usize, loan: Loan) -> Self {
        self.snapshot.pools[pool].borrowed += 1;
        self.snapshot.pools[pool].loans.push(loan);
        self
    }

    pub fn aged(self, age: Age) -> Self {
        self.each_loan(|loan| loan.age = age)
            .with(|scene| scene.pools.iter_mut().for_each(|pool| pool.quiet = age))
    }

    pub fn each_loan(mut self, change: impl Fn(&mut Loan)) -> Self {
        self.snapshot
            .pools
            .iter_mut()
            .flat_map(|pool| &mut pool.loans)
            .for_each(change);
        self
    }

    pub fn waits(mut self, thread: usize, pool: usize, timed: bool) -> Self {
        self.snapshot.pools[pool].waiters.push(id(thread));
        self.parks(
            thread,
            Wait {
                on: Label::new(ResourceKind::Pool, pool),
                timed,
            },
        )
    }

    /// A new lock that `thread` waits for, until every one of `owners` has let go.
    pub fn blocks(mut self, thread: usize, owners: &[usize]) -> Self {
        let label = Label::new(ResourceKind::Lock, self.snapshot.locks.len());
        let (readers, waiters) = (owners.iter().copied().map(id).collect(), vec![id(thread)]);
        self.snapshot.locks.push(Lock {
            readers,
            waiters,
            ..Lock::new(label, LockKind::ReadWrite)
        });
        self.parks(
            thread,
            Wait {
                on: label,
                timed: false,
            },
        )
    }

    fn parks(mut self, thread: usize, wait: Wait) -> Self {
        let thread = &mut self.snapshot.threads[thread];
        let state = if wait.timed {
            State::TimedWaiting
        } else {
            State::Waiting
        };
        (thread.wait, thread.state, thread.activity) = (Some(wait), state, Activity::Waiting);
        self
    }

    pub fn does(self, thread: usize, activity: Activity) -> Self {
        self.with(|scene| scene.threads[thread].activity = activity)
    }

    /// From the server of the first pool.
    pub fn reads(self, thread: usize, timeout_ms: u32) -> Self {
        let peer = Text::endpoint("db", 5432);
        self.does(thread, Activity::Reading).with(|scene| {
            scene.pools[0].endpoint = peer.clone();
            scene.threads[thread].socket = Some(Socket {
                peer,
                timeout_ms: Some(timeout_ms),
            });
        })
    }

    /// Puts threads at one line of one of the application's methods.
    pub fn at(
        mut self,
        threads: impl IntoIterator<Item = usize>,
        method: &'static str,
        line: u32,
    ) -> Self {
        let frame = Frame::new("shop.Orders".into(), method.into(), None, Some(line));
        self.snapshot.stacks.push([frame].into());
        let stack = Some(self.snapshot.stacks.len() as u32 - 1);
        threads
            .into_iter()
            .for_each(|thread| self.snapshot.threads[thread].stack = stack);
        self
    }

    /// A new executor with these workers, all busy.
    pub fn executor(mut self, workers: &[usize], queued: u32) -> Self {
        self.snapshot.executors.push(Executor {
            label: Label::new(ResourceKind::Executor, self.snapshot.executors.len()),
            address: Address(0x200),
            class: Text::default(),
            limit: workers.len() as u32,
            grows_only_when_full: false,
            rejects_when_busy: false,
            workers: workers.iter().copied().map(id).collect(),
            busy: workers.len() as u32,
            queued: Some(queued),
            completed: None,
            overdue_ms: None,
            unmoved_ms: None,
            carries_virtual_threads: false,
        });
        self
    }

    pub fn compiled(self) -> Self {
        Self {
            is_compiled: true,
            ..self
        }
    }

    pub fn with(mut self, change: impl FnOnce(&mut Snapshot)) -> Self {
        change(&mut self.snapshot);
        self
    }

    /// With every claim weighed, as a source hands it on.
    pub fn settled(&self) -> Snapshot {
        let mut snapshot = self.clone().each_loan(settle).snapshot;
        let hiding = vec![
            Hiding {
                by_compiler: self.is_compiled,
                on_operand_stack: false
            };
            snapshot.pools.len()
        ];
        add_hidden_holders(&mut snapshot, &hiding);
        weaken_seeming_holds(&mut snapshot);
        snapshot.validate().unwrap();
        snapshot
    }

    pub fn diagnose(&self) -> Diagnosis {
        diagnose(&self.settled(), LONG_MS)
    }

    pub fn verdict(&self) -> Verdict {
        self.diagnose().verdict
    }

    /// The first finding's kind and grade.
    pub fn finding(&self) -> (Verdict, Grade) {
        let first = self.diagnose().findings.remove(0);
        (first.kind, first.grade())
    }
}
