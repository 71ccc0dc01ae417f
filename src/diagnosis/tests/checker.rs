//! The checker rejects whatever is called proved once its facts change.

use super::scene::{Scene, claimed, id, ring};
use crate::diagnosis::{Finding, Verdict, check};
use crate::model::{Basis, Claimant, Counters, Gap, Grade, Snapshot};

type Change = fn(&mut Snapshot);

#[track_caller]
fn is_proved_until(scene: &Scene, kind: Verdict, changes: &[Change]) {
    let diagnosis = scene.diagnose();
    assert_eq!(
        (scene.finding(), check(&scene.settled(), &diagnosis)),
        ((kind, Grade::Proved), Ok(()))
    );
    let damage: Change = |scene| scene.gaps.push(Gap::Damaged { at: 9, bytes: 1 });
    for (number, change) in changes.iter().chain([&damage]).enumerate() {
        assert!(
            check(&scene.clone().with(change).settled(), &diagnosis).is_err(),
            "change {number}"
        );
    }
}

#[test]
fn a_circle() {
    let changes: [Change; 8] = [
        |scene| scene.pools[0].idle = 1,
        |scene| scene.pools[0].capacity = Some(2),
        |scene| {
            scene.pools[0].loans[0]
                .claims
                .push(Claimant::Thread(id(2)).on(Basis::Private))
        },
        |scene| {
            scene.pools[0].loans[0]
                .claims
                .push(Claimant::Structure.on(Basis::Kept))
        },
        |scene| scene.pools[0].loans[0].claims[0].by = Claimant::Thread(id(1)),
        |scene| scene.pools[0].loans[0].claims[0].basis = Basis::Shared,
        |scene| scene.pools[0].loans[0].reclaimable = true,
        |scene| scene.threads[0].wait.as_mut().unwrap().timed = true,
    ];
    is_proved_until(&ring(), Verdict::Deadlock, &changes);
}

#[test]
fn a_leak() {
    let scene = Scene::new(1, &[2]).lends_as(0, claimed(Claimant::Nobody.on(Basis::Unreferenced)));
    let changes: [Change; 2] = [
        |scene| {
            scene.pools[0].loans[0]
                .claims
                .push(Claimant::Unseen.on(Basis::Incomplete))
        },
        |scene| scene.gaps.push(Gap::MissingClasses { classes: 1 }),
    ];
    is_proved_until(&scene, Verdict::Leak, &changes);
}

#[test]
fn stranded_waiters_and_a_creator_that_has_ended() {
    let empty = Scene::new(1, &[2]).waits(0, 0, false);
    is_proved_until(
        &empty,
        Verdict::StrandedWaiters,
        &[|scene| scene.pools[0].changing = 1],
    );
    let abandoned = empty.with(|scene| scene.pools[0].creator_gone = true);
    is_proved_until(
        &abandoned,
        Verdict::CreatorStuck,
        &[|scene| scene.pools[0].creator_gone = false],
    );
}

#[test]
fn failing_validation() {
    let counters = Counters {
        borrowed: 9,
        created: 5,
        destroyed: 5,
        failed_validation: 5,
        failing_now: true,
        replacing: false,
    };
    let scene = Scene::new(0, &[2]).with(|scene| scene.pools[0].counters = Some(counters));
    is_proved_until(
        &scene,
        Verdict::ValidationFailing,
        &[|scene| scene.pools[0].idle = 1],
    );
}

#[test]
fn a_kind_that_cannot_be_proved() {
    let scene = Scene::new(2, &[1]).lends(0, &[0]).waits(1, 0, false);
    let mut diagnosis = scene.diagnose();
    diagnosis.findings[0] = Finding {
        evidence: Basis::Recorded.into(),
        ..diagnosis.findings[0].clone()
    };
    assert!(check(&scene.settled(), &diagnosis).is_err());
}
