//! What each verdict needs.

use super::scene::{BRIEF, OLD, Scene, YOUNG, claimed, exactly, id, in_a_map, path, ring};
use crate::diagnosis::Verdict::*;
use crate::diagnosis::{Oddity, Reason};
use crate::model::{
    Activity, Age, Basis, Claimant, Counters, Gap, Grade, Loan, Origin, Role, Setting,
};

/// Two holders, and a third thread that waits.
fn dry() -> Scene {
    Scene::new(3, &[2])
        .lends(0, &[0])
        .lends(0, &[1])
        .waits(2, 0, true)
}

fn lost() -> Loan {
    claimed(Claimant::Nobody.on(Basis::Unreferenced))
}

#[test]
fn the_core_is_told_from_those_queued_behind_it() {
    let diagnosis = ring().waits(2, 0, false).diagnose();
    assert_eq!(
        (diagnosis.verdict, diagnosis.findings[0].grade()),
        (Deadlock, Grade::Proved)
    );
    assert_eq!(
        (
            &diagnosis.findings[0].culprits,
            &diagnosis.findings[0].victims
        ),
        (&vec![id(0), id(1)], &vec![id(2)])
    );
    assert_eq!(diagnosis.stuck.len(), 3);
}

#[test]
fn one_running_candidate_undoes_a_cycle() {
    let scene = Scene::new(3, &[1, 1])
        .lends(0, &[0, 2])
        .lends(1, &[1])
        .waits(0, 1, false)
        .waits(1, 0, false);
    assert_eq!(
        (scene.verdict(), scene.diagnose().stuck),
        (HoldersStalled, vec![])
    );
    assert_eq!(scene.aged(YOUNG).verdict(), Saturated);
}

#[test]
fn saturated_needs_a_sign_that_members_come_back() {
    assert_eq!(dry().aged(YOUNG).verdict(), Saturated);
    assert_eq!(dry().verdict(), HoldersStalled);
    let ageless = dry().aged(Age::default());
    assert_eq!(
        ageless.diagnose().findings[0].reason,
        Some(Reason::UnknownAges)
    );
    assert_eq!(
        ageless
            .with(|scene| scene.pools[0].turned_over = true)
            .verdict(),
        Saturated
    );
}

#[test]
fn a_long_read_is_a_stall_whatever_its_time_out() {
    for timeout_ms in [0, 3_600_000] {
        let scene = dry().reads(0, timeout_ms).reads(1, timeout_ms);
        assert_eq!(scene.finding(), (HolderBlockedOnIo, Grade::Likely));
        let busy = scene.aged(BRIEF).diagnose();
        assert!(
            busy.verdict == Saturated && !busy.findings[0].ruled_out.contains(&HolderBlockedOnIo)
        );
    }
    // A minute of reads that each end within two seconds is many reads.
    assert_eq!(
        dry().reads(0, 2000).reads(1, 2000).verdict(),
        HoldersStalled
    );
}

#[test]
fn members_that_come_back_broken_are_no_progress() {
    let counters = Counters {
        borrowed: 9,
        created: 9,
        destroyed: 7,
        replacing: true,
        ..Counters::default()
    };
    let replacing = dry()
        .aged(YOUNG)
        .reads(0, 5000)
        .with(|scene| scene.pools[0].counters = Some(counters));
    assert_eq!(replacing.verdict(), Saturated);
    assert_eq!(
        replacing.reads(1, 5000).finding(),
        (HolderBlockedOnIo, Grade::Likely)
    );
}

#[test]
fn the_same_stack_twice_proves_nothing() {
    let unmoved = |scene: Scene| {
        scene
            .each_loan(|loan| loan.unmoved = true)
            .with(|scene| scene.threads.iter_mut().for_each(|at| at.unmoved = true))
    };
    assert_eq!(
        unmoved(dry().reads(0, 0).reads(1, 0)).finding(),
        (HolderBlockedOnIo, Grade::Likely)
    );
    assert_eq!(
        unmoved(Scene::new(1, &[10]).lends(0, &[0]).reads(0, 0)).verdict(),
        Healthy
    );
}

#[test]
fn a_full_pool_is_not_healthy_because_nobody_waits() {
    let full = || Scene::new(2, &[2]).lends(0, &[0]).lends(0, &[1]);
    assert_eq!(full().reads(0, 0).reads(1, 0).verdict(), HolderBlockedOnIo);
    assert_eq!(
        full().blocks(0, &[]).blocks(1, &[]).verdict(),
        HoldersStalled
    );
    assert_eq!(
        full().diagnose().findings[0].reason,
        Some(Reason::FullAndStill)
    );
    assert_eq!(full().aged(BRIEF).verdict(), Healthy);
    let fails_fast = full().with(|scene| scene.pools[0].fails_fast = true);
    assert_eq!(
        (fails_fast.verdict(), fails_fast.aged(BRIEF).verdict()),
        (HoldersStalled, Saturated)
    );
}

#[test]
fn sleepers_are_a_note_until_they_do_harm() {
    let pollers = |queued| {
        let scene = Scene::new(2, &[10])
            .lends(0, &[0])
            .lends(0, &[1])
            .executor(&[0, 1], queued);
        scene
            .does(0, Activity::Sleeping)
            .does(1, Activity::Sleeping)
            .diagnose()
    };
    assert_eq!(
        (pollers(0).verdict, pollers(0).remarks[0].oddity),
        (Healthy, Oddity::Long)
    );
    assert_eq!(
        (pollers(5).verdict, pollers(5).findings[0].kind),
        (Inconclusive, HolderSleeping)
    );
}

#[test]
fn kept_members_are_a_note_until_they_do_harm_or_grow() {
    let kept = |count, capacity| {
        (0..count).fold(Scene::new(2, &[capacity]), |scene, _| {
            scene.lends_as(0, in_a_map())
        })
    };
    assert_eq!(
        (
            kept(2, 10).verdict(),
            kept(2, 10).diagnose().remarks[0].oddity
        ),
        (Healthy, Oddity::Kept)
    );
    assert_eq!(
        kept(4, 4).waits(0, 0, false).finding(),
        (Leak, Grade::Likely)
    );
    assert_eq!(
        kept(4, 4).waits(0, 0, false).aged(YOUNG).verdict(),
        Inconclusive
    );
    let grown = kept(2, 10).each_loan(|loan| loan.unmoved = true).lends_as(
        0,
        Loan {
            age: YOUNG,
            ..in_a_map()
        },
    );
    assert_eq!(
        grown
            .with(|scene| scene.pools[0].loans_gained = Some(1))
            .verdict(),
        Leak
    );
}

#[test]
fn a_lost_member_is_a_leak_though_nobody_waits() {
    let scene = Scene::new(1, &[4]).lends_as(0, lost());
    assert_eq!(scene.finding(), (Leak, Grade::Proved));
    assert_eq!(scene.clone().aged(YOUNG).finding(), (Leak, Grade::Likely));
    assert_eq!(scene.clone().aged(BRIEF).verdict(), Healthy);
    assert_eq!(
        scene
            .aged(Age::default())
            .with(|scene| scene.pools[0].in_transit = 1)
            .verdict(),
        Healthy
    );
}

#[test]
fn a_timed_circle_must_have_lasted_or_be_sure_to() {
    let timed = |age, limit_ms: i64| {
        let limit = Setting {
            role: Role::WaitLimit,
            name: "maxWait".into(),
            value: Some(limit_ms.into()),
        };
        let scene = Scene::new(1, &[1])
            .lends(0, &[0])
            .waits(0, 0, true)
            .aged(age);
        scene
            .with(|scene| scene.pools[0].settings.push(limit))
            .verdict()
    };
    assert_eq!(
        [timed(OLD, 50), timed(BRIEF, 30_000), timed(BRIEF, 50)],
        [TimedDeadlock, TimedDeadlock, Saturated]
    );
}

#[test]
fn a_creator_is_not_stuck_while_anything_shows_it_to_be_new() {
    let opening = || {
        Scene::new(2, &[8])
            .reads(0, 0)
            .waits(1, 0, true)
            .with(|scene| scene.pools[0].creators.push(id(0)))
    };
    assert_eq!(opening().finding(), (CreatorStuck, Grade::Likely));
    assert_eq!(
        opening()
            .with(|scene| scene.pools[0].creating = exactly(900))
            .verdict(),
        Inconclusive
    );
    assert_eq!(
        opening()
            .with(|scene| scene.pools[0].quiet = BRIEF)
            .verdict(),
        Saturated
    );
}

#[test]
fn failed_checks_condemn_a_pool_only_if_nothing_else_emptied_it() {
    let verdict = |destroyed| {
        let counters = Counters {
            borrowed: 900,
            created: destroyed,
            destroyed,
            failed_validation: 10,
            ..Counters::default()
        };
        Scene::new(0, &[8])
            .with(|scene| scene.pools[0].counters = Some(counters))
            .verdict()
    };
    assert_eq!(
        [10, 12, 500].map(verdict),
        [ValidationFailing, Inconclusive, Healthy]
    );
}

#[test]
fn healthy_needs_every_pool_read_and_no_frozen_executor() {
    let unknown = Gap::UnknownPool {
        class: "app.SftpPool".into(),
        waiters: 0,
        draft_rule: Vec::new(),
    };
    assert_eq!(
        Scene::new(1, &[4])
            .with(|scene| scene.gaps.push(unknown))
            .verdict(),
        Inconclusive
    );
    let backlog = || Scene::new(2, &[4]).executor(&[0, 1], 500);
    assert_eq!(backlog().verdict(), Healthy);
    let frozen = backlog()
        .at(0..2, "save", 7)
        .does(0, Activity::Waiting)
        .does(1, Activity::Waiting)
        .diagnose();
    assert_eq!(
        (frozen.verdict, frozen.findings[0].kind),
        (Inconclusive, WorkersStalled)
    );
}

#[test]
fn a_safe_size_and_a_ruled_out_leak_need_a_second_place() {
    let nested = || {
        Scene::new(3, &[2])
            .lends(0, &[0])
            .lends(0, &[1])
            .waits(0, 0, false)
            .waits(1, 0, false)
            .at(0..2, "save", 20)
    };
    let claims = |scene: Scene| {
        let first = scene.diagnose().findings.remove(0);
        (
            first.safe_size.map(|safe| safe.size),
            first.ruled_out.contains(&Leak),
        )
    };
    assert_eq!(claims(nested()), (None, false));
    assert_eq!(
        claims(nested().waits(2, 0, false).at([2], "save", 10)),
        (Some(4), true)
    );
    assert_eq!(
        claims(nested().waits(2, 0, false).at(0..3, "save", 20)),
        (None, false)
    );
}

#[test]
fn a_thread_local_that_idle_workers_have_too_is_a_leak_and_not_a_sleepers_loan() {
    let in_thread_local = |thread, claim| Loan {
        paths: vec![path(
            Origin::ThreadLocal { thread: id(thread) },
            &["java.util.ArrayDeque", "app.Session"],
        )],
        ..claimed(claim)
    };
    let scene = Scene::new(4, &[3])
        .lends_as(
            0,
            in_thread_local(0, Claimant::IdleThread(id(0)).on(Basis::Kept)),
        )
        .lends_as(
            0,
            in_thread_local(1, Claimant::Thread(id(1)).on(Basis::Private)),
        )
        .lends_as(
            0,
            in_thread_local(2, Claimant::Thread(id(2)).on(Basis::Private)),
        );
    assert_eq!(
        scene
            .does(1, Activity::Sleeping)
            .does(2, Activity::Sleeping)
            .waits(3, 0, false)
            .verdict(),
        Leak
    );
}

#[test]
fn a_damaged_dump_proves_nothing_and_a_cut_one_no_absence() {
    let damaged = ring()
        .with(|scene| scene.gaps.push(Gap::Damaged { at: 99, bytes: 1 }))
        .diagnose();
    assert_eq!((damaged.verdict, damaged.stuck), (Inconclusive, vec![]));
    let cut = |scene: Scene| {
        scene
            .with(|scene| {
                scene.gaps.push(Gap::CutShort {
                    at: 99,
                    roots_lost: false,
                })
            })
            .verdict()
    };
    assert_eq!(
        [cut(ring()), cut(Scene::new(1, &[1]))],
        [Deadlock, Inconclusive]
    );
}

#[test]
fn a_holder_is_blocked_by_anything_outside_the_jvm() {
    for activity in [
        Activity::Resolving,
        Activity::Logging,
        Activity::AwaitingProcess,
    ] {
        let scene = Scene::new(2, &[1])
            .lends(0, &[0])
            .does(0, activity)
            .waits(1, 0, true);
        assert_eq!(scene.verdict(), HolderBlockedOnIo);
        assert_eq!(
            scene
                .with(|scene| scene.threads[0].has_run = true)
                .verdict(),
            HoldersStalled
        );
    }
}

#[test]
fn a_few_lost_members_come_after_the_many_that_are_held_up() {
    let reading = (0..4).fold(Scene::new(5, &[5]), |scene, thread| {
        scene.lends(0, &[thread]).reads(thread, 0)
    });
    let findings = reading
        .lends_as(0, lost())
        .waits(4, 0, true)
        .diagnose()
        .findings;
    assert_eq!(
        findings
            .iter()
            .map(|finding| finding.kind)
            .collect::<Vec<_>>(),
        [HolderBlockedOnIo, Leak]
    );
}
