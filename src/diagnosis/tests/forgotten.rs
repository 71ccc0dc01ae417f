//! A thread that can reach a member need not be using it.

use super::scene::{LONG_MS, OLD, Scene, YOUNG, claimed, exactly, id, in_a_map, path};
use crate::diagnosis::Verdict::*;
use crate::model::{Activity, Basis, Claimant, Grade, Loan, Origin, parse_frame};

/// Thread 0 reaches all three members along `way`. They were borrowed `gap_ms` apart,
/// and thread 1 waits.
fn gathered(way: &[&'static str], gap_ms: u64) -> Scene {
    let loan = |number: u64| Loan {
        age: exactly(2 * LONG_MS + number * gap_ms),
        paths: vec![path(
            Origin::Local {
                thread: id(0),
                frame: Some(0),
            },
            way,
        )],
        ..claimed(Claimant::Thread(id(0)).on(Basis::Private))
    };
    (0..3)
        .fold(Scene::new(2, &[3]), |scene, number| {
            scene.lends_as(0, loan(number))
        })
        .waits(1, 0, false)
}

const IN_A_FIELD: &[&str] = &["app.Service", "java.util.ArrayList", "app.Session"];
const IN_A_SHARED_MAP: &[&str] = &[
    "app.Service",
    "java.util.concurrent.ConcurrentHashMap",
    "app.Session",
];
const IN_A_VARIABLE: &[&str] = &["java.util.ArrayList", "app.Session"];

#[test]
fn a_sleeper_that_only_reaches_a_pile_of_members_is_not_their_holder() {
    let verdict = |way, gap_ms| gathered(way, gap_ms).does(0, Activity::Sleeping).verdict();
    assert_eq!(verdict(IN_A_FIELD, 500), Leak);
    assert_eq!(verdict(IN_A_SHARED_MAP, 1), Leak);
    assert_eq!(verdict(IN_A_FIELD, 1), HoldersStalled);
    assert_eq!(verdict(IN_A_VARIABLE, 500), HolderSleeping);
    assert_eq!(
        gathered(IN_A_FIELD, 500).reads(0, 0).verdict(),
        HolderBlockedOnIo
    );
}

#[test]
fn a_gatherer_that_asks_for_more_is_stuck_but_may_have_leaked() {
    for (gap_ms, grade) in [(1, Grade::Proved), (500, Grade::Likely)] {
        let diagnosis = gathered(IN_A_FIELD, gap_ms).waits(0, 0, false).diagnose();
        let first = &diagnosis.findings[0];
        assert_eq!(
            (first.kind, first.grade(), diagnosis.stuck.len()),
            (Deadlock, grade, 2)
        );
        assert!(!first.ruled_out.contains(&Leak) && first.safe_size.is_none());
    }
}

#[test]
fn a_second_borrow_rules_out_a_leak_and_has_a_safe_size_only_where_there_is_a_first() {
    let alone = Scene::new(2, &[1])
        .lends(0, &[0])
        .waits(0, 0, false)
        .at([0], "save", 20);
    let claims = |scene: Scene| {
        let first = scene.diagnose().findings.remove(0);
        (first.ruled_out.contains(&Leak), first.safe_size.is_some())
    };
    assert_eq!(claims(alone.clone()), (false, false));
    assert_eq!(
        claims(alone.clone().waits(1, 0, false).at([1], "report", 10)),
        (false, false)
    );
    assert_eq!(
        claims(alone.waits(1, 0, false).at([1], "save", 10)),
        (true, true)
    );
}

#[test]
fn a_sleeper_may_be_polling_for_a_waiter() {
    let scene = Scene::new(2, &[1])
        .lends(0, &[0])
        .does(0, Activity::Sleeping)
        .waits(1, 0, false);
    let first = scene.diagnose().findings.remove(0);
    assert!(first.kind == HolderSleeping && !first.ruled_out.contains(&Deadlock));
}

#[test]
fn a_sleeper_beside_a_holder_that_asks_again_in_the_same_method_may_be_backing_off() {
    let scene = |method| {
        let scene = (0..3).fold(Scene::new(3, &[3]), |scene, thread| {
            scene.lends(0, &[thread])
        });
        let scene = scene
            .does(0, Activity::Sleeping)
            .does(1, Activity::Sleeping)
            .at([0, 1], "save", 30);
        scene.waits(2, 0, true).at([2], method, 20)
    };
    assert_eq!(
        [scene("save").verdict(), scene("report").verdict()],
        [HoldersStalled, HolderSleeping]
    );
}

/// Thread 0 sleeps, and has the only member along `way` from a thread-local. Thread 1 waits.
fn in_a_thread_local(way: &[&'static str]) -> Scene {
    let paths = vec![path(Origin::ThreadLocal { thread: id(0) }, way)];
    let loan = Loan {
        paths,
        ..claimed(Claimant::Thread(id(0)).on(Basis::Private))
    };
    Scene::new(2, &[1])
        .lends_as(0, loan)
        .does(0, Activity::Sleeping)
        .at([0], "poll", 5)
        .waits(1, 0, false)
}

#[test]
fn what_a_thread_does_names_the_cause_only_if_its_thread_local_is_seen_to_be_in_use() {
    let own = || in_a_thread_local(&["app.Session"]);
    let in_a_request = |age| own().with(|scene| scene.threads[0].request_age = age);
    assert_eq!(own().verdict(), HoldersStalled);
    assert_eq!(own().reads(0, 0).verdict(), HolderBlockedOnIo);
    assert_eq!(
        in_a_thread_local(&["org.springframework.orm.jpa.EntityManagerHolder"]).verdict(),
        HolderSleeping
    );
    assert_eq!(
        [in_a_request(OLD).verdict(), in_a_request(YOUNG).verdict()],
        [HolderSleeping, Leak]
    );
}

#[test]
fn a_thread_local_is_leaked_once_its_thread_has_left_the_application() {
    let keep_alive = in_a_thread_local(&["app.Session"])
        .does(0, Activity::Reading)
        .with(|scene| {
            scene.stacks[0] =
                [
                    parse_frame("org.apache.coyote.http11.InternalInputBuffer.fill(I.java:1)")
                        .unwrap(),
                ]
                .into();
        });
    assert_eq!(keep_alive.verdict(), Leak);
}

#[test]
fn a_pool_that_is_full_of_kept_members_is_not_healthy() {
    let in_a_field = || Loan {
        paths: vec![path(Origin::Shared, &["app.Dao", "app.Session"])],
        ..in_a_map()
    };
    assert_eq!(
        Scene::new(1, &[2])
            .lends_as(0, in_a_field())
            .lends_as(0, in_a_field())
            .verdict(),
        Inconclusive
    );
    assert_eq!(
        Scene::new(1, &[1]).lends_as(0, in_a_field()).verdict(),
        Healthy
    );
    assert_eq!(
        Scene::new(1, &[1]).lends_as(0, in_a_map()).verdict(),
        Inconclusive
    );
}

#[test]
fn a_stall_shows_at_the_moment_when_the_one_free_member_changes_hands() {
    let scene = (0..3).fold(Scene::new(3, &[4]), |scene, thread| {
        scene.lends(0, &[thread])
    });
    let scene = scene.with(|scene| scene.pools[0].idle = 1);
    assert_eq!(scene.verdict(), Healthy);
    assert_eq!(
        scene
            .clone()
            .with(|scene| scene.pools[0].quiet = YOUNG)
            .verdict(),
        Inconclusive
    );
    assert_eq!(
        scene
            .with(|scene| (scene.pools[0].in_transit, scene.pools[0].woken) = (2, 2))
            .verdict(),
        HoldersStalled
    );
}

#[test]
fn two_pollers_are_no_stall_while_the_other_half_of_the_pool_turns() {
    let scene = (0..4)
        .fold(Scene::new(5, &[4]), |scene, thread| {
            scene.lends(0, &[thread])
        })
        .waits(4, 0, true);
    let scene = scene
        .does(0, Activity::Sleeping)
        .does(1, Activity::Sleeping);
    let turning = scene.with(|scene| {
        scene.pools[0].loans[2..]
            .iter_mut()
            .for_each(|loan| loan.age = YOUNG)
    });
    assert_eq!(turning.verdict(), Saturated);
}

#[test]
fn hundreds_of_kept_members_are_a_leak_even_in_a_pool_with_room() {
    let verdict = |kept| {
        (0..kept)
            .fold(Scene::new(1, &[10_000]), |scene, _| {
                scene.lends_as(0, in_a_map())
            })
            .verdict()
    };
    assert_eq!([8, 300].map(verdict), [Healthy, Leak]);
}

#[test]
fn a_full_pool_that_nobody_needs_is_a_leak_only_if_it_filled_over_time() {
    let kept = |number: u64, gap_ms: u64| Loan {
        age: exactly(2 * LONG_MS + number * gap_ms),
        ..in_a_map()
    };
    let full = |gap_ms| {
        (0..3).fold(Scene::new(1, &[3]), |scene, number| {
            scene.lends_as(0, kept(number, gap_ms))
        })
    };
    assert_eq!(
        [full(1).verdict(), full(500).verdict()],
        [Inconclusive, Leak]
    );
    assert_eq!(
        full(500).each_loan(|loan| loan.unused = YOUNG).verdict(),
        Healthy
    );
}

#[test]
fn a_batch_with_a_backlog_is_no_stall_unless_it_turns_requests_away() {
    let batch = Scene::new(2, &[9])
        .lends(0, &[0])
        .lends(0, &[1])
        .reads(0, 0)
        .reads(1, 0)
        .executor(&[0, 1], 5);
    assert_eq!(batch.verdict(), Inconclusive);
    assert_eq!(
        batch
            .clone()
            .each_loan(|loan| loan.unused = YOUNG)
            .verdict(),
        Healthy
    );
    assert_eq!(
        batch
            .with(|scene| scene.executors[0].rejects_when_busy = true)
            .verdict(),
        HolderBlockedOnIo
    );
}
