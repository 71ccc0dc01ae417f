//! A scene for every way of knowing, and the grade that it leaves.

use super::runnable::at_their_first_tasks;
use super::scene::{OLD, Scene, YOUNG, claimed, id, in_a_map, ring};
use super::standstill::main_on_a_latch;
use super::transactions::behind_a_transaction;
use crate::diagnosis::Verdict::{self, *};
use crate::model::{
    Activity, Age, Basis, Claim, Claimant, Frame, Gap, Grade, Helpers, Label, Loan, LockKind,
    ResourceKind,
};

fn ring_with(claim: Claim) -> Scene {
    ring().with(|scene| scene.pools[0].loans[0].claims.push(claim))
}

fn hideable() -> Loan {
    claimed(Claimant::Nobody.on(Basis::Hideable))
}

/// Two loans that no reference shows. Two threads wait at a second borrow, and three at the first.
fn unseen_nesting(loan: &Loan) -> Scene {
    let scene = Scene::new(5, &[2])
        .lends_as(0, loan.clone())
        .lends_as(0, loan.clone())
        .compiled();
    (0..5)
        .fold(scene, |scene, thread| scene.waits(thread, 0, false))
        .at(0..2, "parse", 20)
        .at(2..5, "parse", 10)
}

/// A scene whose first finding rests on this basis, and that finding's kind. A new
/// basis needs a new arm.
fn scene_with(basis: Basis) -> (Scene, Verdict) {
    let holder = Claimant::Thread(id(0));
    let stalled = || Scene::new(2, &[1]).lends(0, &[0]).waits(1, 0, true);
    match basis {
        Basis::Recorded | Basis::Private => (ring(), Deadlock),
        Basis::Unreferenced => (
            Scene::new(1, &[1])
                .lends_as(0, hideable())
                .at([0], "poll", 1),
            Leak,
        ),
        Basis::Shared => (ring_with(holder.on(Basis::Shared)), Deadlock),
        Basis::Leftover => (ring().waits(2, 1, false).at([0, 2], "retry", 7), Deadlock),
        Basis::Listed => (
            ring_with(Claimant::Onlooker(id(2)).on(Basis::Kept)),
            Deadlock,
        ),
        Basis::Kept => (
            Scene::new(1, &[1])
                .lends_as(0, in_a_map())
                .waits(0, 0, false),
            Leak,
        ),
        Basis::Incomplete | Basis::CountMismatch | Basis::OnlyCounted | Basis::InTransit => {
            (ring_with(Claimant::Unseen.on(basis)), Deadlock)
        }
        Basis::Inferred => (
            unseen_nesting(&claimed(Claimant::Unseen.on(Basis::Inferred))),
            Deadlock,
        ),
        Basis::Hideable => {
            let two_lost = Scene::new(2, &[2])
                .lends_as(0, hideable())
                .lends_as(0, hideable());
            (
                two_lost.at([0], "poll", 1).at([1], "beat", 1).compiled(),
                Leak,
            )
        }
        Basis::AgeBound => (
            stalled()
                .aged(Age::default())
                .each_loan(|loan| loan.unreturned = OLD),
            HoldersStalled,
        ),
        Basis::OneMoment => (stalled(), HoldersStalled),
        Basis::MayBeCancelled => {
            let scene = Scene::new(1, &[1]).lends(0, &[0]).waits(0, 0, true);
            (
                scene.with(|scene| scene.threads[0].will_be_cancelled = true),
                TimedDeadlock,
            )
        }
        Basis::Retrying => (
            Scene::new(1, &[1])
                .lends(0, &[0])
                .waits(0, 0, true)
                .does(0, Activity::Sleeping),
            TimedDeadlock,
        ),
        Basis::LocksOfAStatement => (
            behind_a_transaction("update stock set n = 1"),
            IdleInTransaction,
        ),
        Basis::GuessedLocks => {
            let scene = behind_a_transaction("select n from stock").does(0, Activity::Waiting);
            (
                scene.each_loan(|loan| {
                    loan.age = if loan.session.as_ref().unwrap().is_running {
                        YOUNG
                    } else {
                        OLD
                    }
                }),
                IdleInTransaction,
            )
        }
        Basis::GuessedHolder => (unseen_nesting(&hideable()), Deadlock),
        Basis::GuessedOwner => (
            stalled()
                .blocks(0, &[])
                .with(|scene| scene.locks[0].guessed_owner = Some(id(1))),
            TimedDeadlock,
        ),
        Basis::GuessedHelper | Basis::OneOfTheInitialisers => {
            let kind = if basis == Basis::GuessedHelper {
                LockKind::Latch
            } else {
                LockKind::ClassInit
            };
            let helpers = Helpers {
                threads: vec![id(1)],
                executors: Vec::new(),
            };
            let scene = Scene::new(2, &[]).blocks(0, &[]).blocks(1, &[0]);
            (
                scene.with(|scene| (scene.locks[0].kind, scene.locks[0].helpers) = (kind, helpers)),
                Deadlock,
            )
        }
        Basis::HandedOn => (ring_with(Claimant::Callback.on(Basis::Private)), Deadlock),
        Basis::ExecutorMayGrow => {
            let queued =
                claimed(Claimant::Task(Label::new(ResourceKind::Executor, 0)).on(Basis::Private));
            let scene = Scene::new(1, &[1])
                .lends_as(0, queued)
                .waits(0, 0, false)
                .executor(&[0], 1);
            (
                scene.with(|scene| {
                    (
                        scene.executors[0].limit,
                        scene.executors[0].grows_only_when_full,
                    ) = (8, true)
                }),
                Deadlock,
            )
        }
        Basis::UnknownDuration => {
            let back_off = Scene::new(2, &[1]).blocks(0, &[1]).blocks(1, &[0]);
            (
                back_off.with(|scene| scene.threads[0].wait.as_mut().unwrap().timed = true),
                TimedDeadlock,
            )
        }
        Basis::NoHarmShown => (
            Scene::new(1, &[2])
                .lends_as(0, in_a_map())
                .lends_as(0, in_a_map()),
            Leak,
        ),
        Basis::MayBeLongWork => (at_their_first_tasks(Activity::Working), WorkersStalled),
        Basis::NothingRuns => (main_on_a_latch(), WorkersStalled),
        Basis::PartialDump => (
            stalled().with(|scene| scene.gaps.push(Gap::MissingClasses { classes: 1 })),
            HoldersStalled,
        ),
    }
}

#[test]
fn every_basis_sets_the_grade_of_what_rests_on_it() {
    for &basis in Basis::ALL {
        let (scene, kind) = scene_with(basis);
        let diagnosis = scene.diagnose();
        let first = &diagnosis.findings[0];
        assert!(first.evidence.has(basis), "{basis:?}: {first:?}");
        assert_eq!(
            (first.kind, first.grade()),
            (kind, basis.grade()),
            "{basis:?}"
        );
        let is_a_guess = basis.grade() == Grade::Suspected;
        assert_eq!(
            diagnosis.verdict,
            if is_a_guess { Inconclusive } else { kind },
            "{basis:?}"
        );
        assert!(
            !is_a_guess || first.ruled_out.is_empty() && first.safe_size.is_none(),
            "{basis:?}"
        );
    }
}

#[test]
fn threads_are_stuck_for_good_only_if_everyone_who_could_free_them_is_known() {
    for &basis in Basis::ALL {
        let names_everyone = matches!(
            basis,
            Basis::Recorded | Basis::Private | Basis::Shared | Basis::Leftover
        );
        assert_eq!(
            !scene_with(basis).0.diagnose().stuck.is_empty(),
            names_everyone,
            "{basis:?}"
        );
    }
}

#[test]
fn only_compiled_code_hides_a_loan_and_only_while_the_pool_stands_still() {
    let scene = unseen_nesting(&hideable());
    assert_eq!(
        Scene {
            is_compiled: false,
            ..scene.clone()
        }
        .finding(),
        (Leak, Grade::Proved)
    );
    assert_eq!(
        scene.with(|scene| scene.pools[0].quiet = YOUNG).finding(),
        (Leak, Grade::Proved)
    );
}

#[test]
fn a_waiter_is_not_past_its_own_borrow_because_of_an_overload() {
    let lost = Scene::new(3, &[2])
        .lends_as(0, hideable())
        .lends_as(0, hideable())
        .another_pool(1)
        .compiled();
    let scene = lost
        .waits(0, 0, false)
        .waits(1, 1, false)
        .waits(2, 1, false)
        .at(0..3, "borrow", 28);
    let with_a_bridge = scene.with(|scene| {
        let first = &scene.stacks[0][0];
        let bridge = Frame::new(first.class.clone(), first.method.clone(), None, Some(12));
        scene.stacks[0] = [scene.stacks[0][0].clone(), bridge].into();
    });
    assert_eq!(with_a_bridge.finding(), (Leak, Grade::Proved));
}
