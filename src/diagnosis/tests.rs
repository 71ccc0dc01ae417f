use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::scene::{Scene, id, old_loan};
use super::{Grade, Verdict, check};
use crate::snapshot::{Activity, Counters, Custody, Doubt, Gap, Loan, Snapshot, Socket};

/// Two threads, each with the only member of one pool, and each waiting for the other's.
fn ring() -> Scene {
    Scene::new(3, &[1, 1]).lends(0, &[0]).lends(1, &[1]).waits(0, 1, false).waits(1, 0, false)
}

#[test]
fn the_core_is_told_from_those_queued_behind_it() {
    let diagnosis = ring().waits(2, 0, false).diagnose();
    assert_eq!(diagnosis.verdict, Verdict::Deadlock);
    assert_eq!((&diagnosis.findings[0].culprits, &diagnosis.findings[0].victims), (&vec![id(0), id(1)], &vec![id(2)]));
    assert_eq!(diagnosis.stuck.len(), 3);
}

#[test]
fn one_running_candidate_undoes_a_cycle() {
    let diagnosis = ring().with(|scene| scene.pools[0].loans[0].holders.push(id(2))).diagnose();
    assert_eq!((diagnosis.verdict, diagnosis.stuck), (Verdict::Saturated, vec![]));
}

#[test]
fn nothing_unknown_completes_a_proof() {
    let changes: [fn(&mut Loan); 3] = [
        |loan| loan.doubt = Some(Doubt::AlsoKept),
        |loan| *loan = Loan { custody: Custody::Unknown, ..old_loan() },
        |loan| *loan = Loan { custody: Custody::Lost, age_ms: Some(5000), ..old_loan() },
    ];
    for change in changes {
        let diagnosis = ring().with(|scene| change(&mut scene.pools[0].loans[0])).diagnose();
        assert_eq!((diagnosis.verdict, diagnosis.stuck), (Verdict::Inconclusive, vec![]));
    }
}

#[test]
fn a_guessed_monitor_owner_gives_only_a_suspicion() {
    let scene = Scene::new(2, &[1]).lends(0, &[0]).waits(1, 0, false).blocks(0, &[]);
    let diagnosis = scene.with(|scene| scene.locks[0].guessed_owner = Some(id(1))).diagnose();
    assert_eq!((diagnosis.verdict, diagnosis.findings[0].kind), (Verdict::Inconclusive, Verdict::Deadlock));
    assert_eq!((diagnosis.findings[0].grade, diagnosis.stuck), (Grade::Suspected, vec![]));
}

#[test]
fn a_damaged_dump_proves_nothing_and_a_cut_one_no_absence() {
    let damaged = ring().with(|scene| scene.gaps.push(Gap::Damaged { at: 99, bytes: 1 })).diagnose();
    assert_eq!((damaged.verdict, damaged.stuck), (Verdict::Inconclusive, vec![]));
    let cut = |scene: Scene| {
        scene.with(|scene| scene.gaps.push(Gap::CutShort { at: 99, roots_lost: false })).diagnose().verdict
    };
    assert_eq!(cut(ring()), Verdict::Deadlock);
    assert_eq!(cut(Scene::new(1, &[1])), Verdict::Inconclusive);
}

#[test]
fn one_connection_in_a_field_is_no_leak() {
    let scene = Scene::new(2, &[2]).lends_as(0, Loan { custody: Custody::Kept, ..old_loan() }).lends(0, &[0]);
    assert_eq!(scene.diagnose().verdict, Verdict::Healthy);
    assert_eq!(scene.waits(1, 0, false).diagnose().verdict, Verdict::Saturated);
}

#[test]
fn a_thread_in_transit_accounts_for_a_loan_of_no_age() {
    let scene = Scene::new(1, &[4]).lends_as(0, Loan { custody: Custody::Lost, ..Loan::default() });
    assert_eq!(scene.diagnose().verdict, Verdict::Leak);
    assert_eq!(scene.with(|scene| scene.pools[0].in_transit = 1).diagnose().verdict, Verdict::Healthy);
}

#[test]
fn a_short_read_without_a_time_out_is_ordinary_work() {
    let reading = |age_ms| {
        Scene::new(2, &[1]).lends(0, &[0]).waits(1, 0, true).with(|scene| {
            scene.pools[0].loans[0].age_ms = Some(age_ms);
            scene.threads[0].activity = Activity::Reading;
            scene.threads[0].socket = Some(Socket { peer: None, timeout_ms: Some(0) });
        })
    };
    assert_eq!(reading(30).diagnose().verdict, Verdict::Saturated);
    let ageless =
        |unmoved| reading(0).with(|scene| (scene.pools[0].loans[0].age_ms, scene.threads[0].unmoved) = (None, unmoved));
    assert_eq!(
        [false, true].map(|unmoved| ageless(unmoved).diagnose().verdict),
        [Verdict::Saturated, Verdict::HolderBlockedOnIo]
    );
    assert_eq!(reading(30_000).diagnose().verdict, Verdict::HolderBlockedOnIo);
}

#[test]
fn failed_checks_condemn_a_pool_only_if_nothing_else_emptied_it() {
    let verdict = |destroyed| {
        let counters =
            Counters { borrowed: 900, created: destroyed, destroyed, failed_validation: 10, failing_now: false };
        Scene::new(0, &[8]).with(|scene| scene.pools[0].counters = Some(counters)).diagnose().verdict
    };
    assert_eq!([10, 12, 500].map(verdict), [Verdict::ValidationFailing, Verdict::Inconclusive, Verdict::Healthy]);
}

#[test]
fn the_checker_rejects_a_proof_once_its_facts_change() {
    let diagnosis = ring().diagnose();
    assert_eq!(check(&ring().0, &diagnosis), Ok(()));
    let changes: [fn(&mut Snapshot); 6] = [
        |scene| scene.pools[0].idle = 1,
        |scene| scene.pools[0].capacity = Some(2),
        |scene| scene.pools[0].loans[0].holders.push(id(2)),
        |scene| scene.pools[0].loans[0].holders = vec![id(1)],
        |scene| scene.pools[0].loans[0].reclaimable = true,
        |scene| scene.threads[0].wait.as_mut().unwrap().timed = true,
    ];
    for (number, change) in changes.into_iter().enumerate() {
        assert!(check(&ring().with(change).0, &diagnosis).is_err(), "change {number}");
    }
}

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

/// Plays out every choice of true holders and every order of the threads, and says who ever gets to finish.
fn can_finish(pools: &Pools, wants: &[Wants]) -> Vec<bool> {
    let loans: Vec<(usize, &Vec<usize>)> =
        pools.iter().enumerate().flat_map(|(pool, (_, loans))| loans.iter().map(move |loan| (pool, loan))).collect();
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
                    pools[*pool].0 || (0..loans.len()).any(|loan| loans[loan].0 == *pool && is_done(holder(loan)))
                }
                Wants::Lock { owners } => owners.iter().copied().all(is_done),
            };
            let next = (0..THREADS).filter(can_run).map(|thread| done | 1 << thread);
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

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    /// With one candidate a loan the two agree. With several, the reduction may give a thread the benefit of
    /// the doubt, but never calls one stuck that could finish.
    #[test]
    fn the_reduction_agrees_with_brute_force(
        mut pools in prop::collection::vec((prop::bool::weighted(0.1), prop::collection::vec(some_threads(), 1..=2)), POOLS),
        wants in prop::collection::vec(wants(), THREADS),
        certain in any::<bool>(),
    ) {
        pools.iter_mut().flat_map(|pool| &mut pool.1).filter(|_| certain).for_each(|candidates| candidates.truncate(1));
        let capacities: Vec<u32> = pools.iter().map(|(spare, loans)| loans.len() as u32 + u32::from(*spare)).collect();
        let mut scene = Scene::new(THREADS, &capacities);
        for (pool, (_, loans)) in pools.iter().enumerate() {
            scene = loans.iter().fold(scene, |scene, candidates| scene.lends(pool, candidates));
        }
        for (thread, wants) in wants.iter().enumerate() {
            scene = match wants {
                Wants::Nothing => scene,
                Wants::Pool { pool, timed } => scene.waits(thread, *pool, *timed),
                Wants::Lock { owners } => scene.blocks(thread, owners),
            };
        }
        let diagnosis = scene.diagnose();
        prop_assert_eq!(check(&scene.0, &diagnosis), Ok(()));
        prop_assert_eq!(diagnosis.verdict == Verdict::Deadlock, !diagnosis.stuck.is_empty());
        for (thread, finishes) in can_finish(&pools, &wants).into_iter().enumerate() {
            let stuck = diagnosis.stuck.contains(&id(thread));
            let agrees = if certain { stuck != finishes } else { !(stuck && finishes) };
            prop_assert!(agrees, "thread {}", thread);
        }
    }
}
