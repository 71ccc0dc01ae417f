//! What holds of every scene.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use super::scene::{BRIEF, LONG_MS, OLD, Scene, YOUNG, claimed, id, in_a_map};
use crate::diagnosis::{Verdict, check};
use crate::model::{
    Activity, Age, Basis, Claimant, Frame, Gap, Grade, Label, Loan, Pool, Snapshot, Text,
};

const THREADS: usize = 5;
const POOLS: usize = 3;

#[derive(Clone, Debug)]
enum Wants {
    Nothing,
    Pool { pool: usize, timed: bool },
    Lock { owners: Vec<usize> },
}

/// Each pool's spare capacity, and the candidates for each of its loans.
type Pools = Vec<(bool, Vec<Vec<usize>>)>;

/// Plays out every choice of true holders and every order of the threads, and says
/// who ever gets to finish.
fn can_finish(pools: &Pools, wants: &[Wants]) -> Vec<bool> {
    let loans: Vec<(usize, &Vec<usize>)> = pools
        .iter()
        .enumerate()
        .flat_map(|(pool, (_, loans))| loans.iter().map(move |loan| (pool, loan)))
        .collect();
    let mut ever = 0usize;
    for world in 0..1usize << loans.len() {
        let holder = |loan: usize| loans[loan].1[(world >> loan & 1) % loans[loan].1.len()];
        let (mut pending, mut seen) = (vec![0usize], [false; 1 << THREADS]);
        while let Some(done) = pending.pop() {
            ever |= done;
            let is_done = |thread: usize| done >> thread & 1 == 1;
            let can_run = |thread: &usize| match &wants[*thread] {
                Wants::Nothing | Wants::Pool { timed: true, .. } => true,
                Wants::Pool { pool, .. } => {
                    pools[*pool].0
                        || (0..loans.len())
                            .any(|loan| loans[loan].0 == *pool && is_done(holder(loan)))
                }
                Wants::Lock { owners } => owners.iter().copied().all(is_done),
            };
            let next = (0..THREADS)
                .filter(can_run)
                .map(|thread| done | 1 << thread);
            pending.extend(next.filter(|&state| !std::mem::replace(&mut seen[state], true)));
        }
    }
    (0..THREADS).map(|thread| ever >> thread & 1 == 1).collect()
}

fn some_threads() -> impl Strategy<Value = Vec<usize>> {
    prop::collection::vec(0..THREADS, 1..=2)
}

fn wants() -> impl Strategy<Value = Wants> {
    prop_oneof![
        1 => Just(Wants::Nothing),
        7 => (0..POOLS, prop::bool::weighted(0.1)).prop_map(|(pool, timed)| Wants::Pool { pool, timed }),
        2 => some_threads().prop_map(|owners| Wants::Lock { owners }),
    ]
}

fn scene_of(pools: &Pools, wants: &[Wants]) -> Scene {
    let capacities: Vec<u32> = pools
        .iter()
        .map(|(spare, loans)| loans.len() as u32 + u32::from(*spare))
        .collect();
    let mut scene = Scene::new(THREADS, &capacities);
    for (pool, (_, loans)) in pools.iter().enumerate() {
        scene = loans
            .iter()
            .fold(scene, |scene, candidates| scene.lends(pool, candidates));
    }
    wants
        .iter()
        .enumerate()
        .fold(scene, |scene, (thread, wants)| match wants {
            Wants::Nothing => scene,
            Wants::Pool { pool, timed } => scene.waits(thread, *pool, *timed),
            Wants::Lock { owners } => scene.blocks(thread, owners),
        })
}

fn any_pools() -> impl Strategy<Value = Pools> {
    prop::collection::vec(
        (
            prop::bool::weighted(0.1),
            prop::collection::vec(some_threads(), 1..=2),
        ),
        POOLS,
    )
}

/// One pool in any state, whose holders all do the same. `size` scales its loans, its holders and
/// its waiters.
#[derive(Clone, Debug)]
struct Incident {
    custody: u8,
    activity: Option<Activity>,
    age: Age,
    has_room: bool,
    has_waiters: bool,
}

impl Incident {
    fn scene(&self, size: usize) -> Scene {
        let mut scene = Scene::new(3 * size, &[size as u32 * (1 + u32::from(self.has_room))]);
        for holder in 0..size {
            scene = match self.custody {
                0 => scene.lends_as(0, claimed(Claimant::Nobody.on(Basis::Hideable))),
                1 => scene.lends_as(0, in_a_map()),
                2 => scene.lends_as(0, claimed(Claimant::Callback.on(Basis::Private))),
                _ => scene.lends(0, &[holder]),
            };
            scene = match self.activity {
                Some(Activity::Reading) => scene.reads(holder, 0),
                Some(activity) => scene.does(holder, activity),
                None => scene.waits(holder, 0, false),
            };
        }
        let waiters = (size..3 * size).filter(|_| self.has_waiters);
        let scene = waiters.fold(scene, |scene, thread| scene.waits(thread, 0, false));
        scene
            .aged(self.age)
            .at(0..size, "work", 20)
            .at(size..3 * size, "work", 10)
    }
}

fn any_incident() -> impl Strategy<Value = Incident> {
    let activities = vec![
        None,
        Some(Activity::Working),
        Some(Activity::Reading),
        Some(Activity::Sleeping),
    ];
    let ages = vec![OLD, OLD, YOUNG, BRIEF, Age::default()];
    let parts = (
        0..6u8,
        prop::sample::select(activities),
        prop::sample::select(ages),
        prop::bool::weighted(0.2),
        any::<bool>(),
    );
    parts.prop_map(|(custody, activity, age, has_room, has_waiters)| Incident {
        custody,
        activity,
        age,
        has_room,
        has_waiters,
    })
}

fn any_scene() -> impl Strategy<Value = Scene> {
    prop_oneof![
        (any_pools(), prop::collection::vec(wants(), THREADS))
            .prop_map(|(pools, wants)| scene_of(&pools, &wants)),
        (any_incident(), 1..4usize, any::<bool>()).prop_map(|(incident, size, is_compiled)| {
            Scene {
                is_compiled,
                ..incident.scene(size)
            }
        }),
    ]
}

/// Each takes one fact away.
const LOSSES: [fn(&mut Snapshot, Index); 5] = [
    |scene, at| {
        forget(scene, at, |loan| {
            loan.claims = vec![Claimant::Unseen.on(Basis::Incomplete)]
        })
    },
    |scene, at| {
        forget(scene, at, |loan| {
            loan.claims.push(Claimant::Unseen.on(Basis::Incomplete))
        })
    },
    |scene, at| forget(scene, at, |loan| loan.age.at_least_ms = None),
    |scene, _| {
        scene
            .locks
            .iter_mut()
            .for_each(|lock| lock.guessed_owner = std::mem::take(&mut lock.readers).pop())
    },
    |scene, _| scene.gaps.push(Gap::MissingClasses { classes: 1 }),
];

fn forget(snapshot: &mut Snapshot, at: Index, change: fn(&mut Loan)) {
    let mut loans: Vec<&mut Loan> = snapshot
        .pools
        .iter_mut()
        .flat_map(|pool| &mut pool.loans)
        .collect();
    let chosen = at.index(loans.len());
    change(loans[chosen]);
}

/// The surest grade of each fault that is found in each pool.
fn surest(scene: &Scene, kind: Verdict, pool: Label) -> Option<Grade> {
    let findings = scene.diagnose().findings;
    findings
        .iter()
        .filter(|found| found.kind == kind && found.pools.contains(&pool))
        .map(|found| found.grade())
        .min()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    /// With one candidate a loan the two agree. With several, the reduction may give a thread the
    /// benefit of the doubt, but never calls one stuck that could finish.
    #[test]
    fn the_reduction_agrees_with_brute_force(
        mut pools in any_pools(),
        wants in prop::collection::vec(wants(), THREADS),
        certain in any::<bool>(),
    ) {
        pools.iter_mut().flat_map(|pool| &mut pool.1).filter(|_| certain).for_each(|candidates| candidates.truncate(1));
        let scene = scene_of(&pools, &wants);
        let diagnosis = scene.diagnose();
        prop_assert_eq!(check(&scene.settled(), &diagnosis), Ok(()));
        prop_assert_eq!(diagnosis.verdict == Verdict::Deadlock, !diagnosis.stuck.is_empty());
        for (thread, finishes) in can_finish(&pools, &wants).into_iter().enumerate() {
            let stuck = diagnosis.stuck.contains(&id(thread));
            let agrees = if certain { stuck != finishes } else { !(stuck && finishes) };
            prop_assert!(agrees, "thread {}", thread);
        }
    }

    #[test]
    fn renaming_a_package_changes_nothing(scene in any_scene(), package in "shop.kotlin|org.apache.fineract|scala.shop|x.pool2") {
        let rename = |snapshot: &mut Snapshot| {
            for frame in snapshot.stacks.iter_mut().flat_map(std::sync::Arc::make_mut) {
                *frame = Frame::new(Text::symbol(format!("{package}.Orders")), frame.method.clone(), None, frame.line);
            }
        };
        prop_assert_eq!(scene.clone().with(rename).diagnose(), scene.diagnose());
    }

    /// In compiled code any thread may hide a loan, so there a further thread is not unrelated.
    #[test]
    fn bystanders_do_not_change_the_cause(scene in any_scene().prop_filter("cold", |scene| !scene.is_compiled)) {
        let next = scene.snapshot.threads.len();
        let with_sleeper = scene.clone().another_thread().does(next, Activity::Sleeping).at([next], "beat", 1);
        let with_tasks = with_sleeper.another_thread().executor(&[next + 1], 1000);
        let with_idle_pool = with_tasks.another_pool(10);
        prop_assert_eq!(with_idle_pool.verdict(), scene.verdict());
    }

    #[test]
    fn the_number_of_threads_does_not_change_the_cause(incident in any_incident(), size in 3..40usize) {
        prop_assert_eq!(incident.scene(size).verdict(), incident.scene(2).verdict());
    }

    #[test]
    fn removing_evidence_never_raises_a_grade(scene in any_scene(), loss in 0..LOSSES.len(), at in any::<Index>()) {
        let poorer = scene.clone().with(|snapshot| LOSSES[loss](snapshot, at));
        let (before, after) = (scene.diagnose(), poorer.diagnose());
        prop_assert!(after.stuck.iter().all(|thread| before.stuck.contains(thread)));
        // A young loan is ordinary whoever has it.
        let is_young = |pool: &Pool| pool.loans.iter().any(|loan| loan.age.is_under(LONG_MS));
        let has_got_well = after.verdict == Verdict::Healthy && before.verdict != Verdict::Healthy;
        prop_assert!(!has_got_well || scene.snapshot.pools.iter().any(is_young));
        for finding in after.findings.iter().filter(|finding| finding.kind != Verdict::Inconclusive) {
            for &pool in &finding.pools {
                let earlier = surest(&scene, finding.kind, pool);
                prop_assert!(earlier.is_none_or(|earlier| earlier <= finding.grade()), "{:?}", finding);
                // A circle that was part of a larger one, or of one with no time-out,
                // can be left by itself.
                let was_a_circle = finding.proof.is_some() && before.findings.iter().any(|found| found.proof.is_some());
                prop_assert!(finding.grade() != Grade::Proved || earlier.is_some() || was_a_circle, "{:?}", finding);
            }
        }
    }
}
