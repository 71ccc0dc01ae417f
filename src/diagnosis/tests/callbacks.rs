//! Pools whose holders are callbacks, and pools that note no times.

use super::scene::{BRIEF, Scene, claimed};
use crate::diagnosis::Verdict::*;
use crate::model::{Age, Basis, Claimant, Loan, Purpose};

/// Both members are out for long, with requests that have had no answer.
fn unanswered(purpose: Purpose, waiting: u32) -> Scene {
    let loan = Loan {
        awaits_its_peer: true,
        ..claimed(Claimant::Callback.on(Basis::Recorded))
    };
    let scene = Scene::new(0, &[2])
        .lends_as(0, loan.clone())
        .lends_as(0, loan);
    scene.with(|scene| (scene.pools[0].purpose, scene.pools[0].callbacks) = (purpose, waiting))
}

#[test]
fn http_requests_that_last_may_be_long_polls_until_others_wait() {
    assert_eq!(unanswered(Purpose::Http, 0).verdict(), Inconclusive);
    assert_eq!(unanswered(Purpose::Http, 5).verdict(), HolderBlockedOnIo);
    let young = Loan {
        age: BRIEF,
        ..claimed(Claimant::Callback.on(Basis::Recorded))
    };
    let with_one_that_turns = unanswered(Purpose::Http, 5)
        .lends_as(0, young)
        .with(|it| it.pools[0].capacity = Some(3));
    assert_eq!(with_one_that_turns.verdict(), Inconclusive);
    assert_eq!(
        unanswered(Purpose::Database, 0).verdict(),
        HolderBlockedOnIo
    );
}

#[test]
fn loans_that_are_kept_by_design_are_a_fault_only_if_they_leave_none() {
    let kept = |waiting, age| {
        let by_design = |loan: &mut Loan| loan.claims = vec![Claimant::Library.on(Basis::Recorded)];
        unanswered(Purpose::Redis, waiting)
            .each_loan(by_design)
            .aged(age)
            .verdict()
    };
    let unknown = Age::default();
    assert_eq!(
        [kept(0, unknown), kept(5, unknown), kept(5, BRIEF)],
        [Healthy, HoldersStalled, Saturated]
    );
}

#[test]
fn a_pool_with_no_times_is_busy_if_its_holders_and_waiters_have_run() {
    let scene = Scene::new(2, &[1])
        .lends(0, &[0])
        .waits(1, 0, false)
        .aged(Age::default());
    let have_run = |threads: usize| {
        scene
            .clone()
            .with(|scene| {
                scene.threads[..threads]
                    .iter_mut()
                    .for_each(|it| it.has_run = true)
            })
            .verdict()
    };
    assert_eq!([have_run(1), have_run(2)], [Inconclusive, Saturated]);
}

#[test]
fn overdue_requests_on_idle_members_show_a_silent_peer() {
    let overdue = |overdue| {
        Scene::new(1, &[4]).with(|it| (it.pools[0].idle, it.pools[0].overdue) = (4, overdue))
    };
    assert_eq!(
        [0, 1, 3].map(|members| overdue(members).verdict()),
        [Healthy, Inconclusive, HolderBlockedOnIo]
    );
}
