//! Waits that a slow service has too, and what sets a hang apart from them.

use super::crowds::{OWN, REQUEST, TASK, WORKER, each, in_a_thread_dump, still, team};
use super::scene::{OLD, Scene};
use crate::diagnosis::Verdict::*;
use crate::model::{Activity, State};

const PUT: &str = "java.util.concurrent.ArrayBlockingQueue.put(A.java:1)";
const TRY_LOCK: &str = "java.util.concurrent.locks.ReentrantLock.tryLock(R.java:1)";

#[test]
fn old_requests_that_get_answers_to_their_calls_may_be_only_slow() {
    let verdict = |has_run| {
        let reading = team(Activity::Reading, &[OWN, REQUEST]).executor(&[0, 1, 2, 3], 9);
        each(reading, |it| (it.request_age, it.has_run) = (OLD, has_run)).verdict()
    };
    assert_eq!(
        [verdict(false), verdict(true)],
        [WorkersStalled, Inconclusive]
    );
}

#[test]
fn the_child_process_of_a_job_may_be_at_work() {
    let awaiting = team(Activity::AwaitingProcess, &[OWN, TASK, WORKER]);
    assert_eq!(
        still(awaiting).executor(&[0, 1, 2, 3], 100).verdict(),
        Inconclusive
    );
}

#[test]
fn a_full_queue_is_back_pressure_only_while_something_may_empty_it() {
    let producer = || {
        let scene = team(Activity::Waiting, &[PUT, OWN]).with(|it| it.threads.truncate(1));
        in_a_thread_dump(scene)
    };
    let with_a_consumer = |scene: Scene| scene.another_thread().at([1], "store", 4);
    assert_eq!(producer().verdict(), Inconclusive);
    assert_eq!(with_a_consumer(producer()).verdict(), Healthy);
    assert_eq!(with_a_consumer(still(producer())).verdict(), Inconclusive);
}

#[test]
fn trying_again_is_no_use_if_the_owner_of_the_lock_has_ended() {
    let verdict = |has_ended| {
        let trying = team(Activity::Waiting, &[TRY_LOCK, OWN, TASK, WORKER]).blocks(0, &[]);
        let scene = trying.with(|scene| {
            (scene.locks[0].owner, scene.locks[0].owner_has_ended) = (None, has_ended);
            scene.threads.truncate(1);
        });
        each(scene, |it| {
            (it.state, it.has_run) = (State::TimedWaiting, true)
        })
        .verdict()
    };
    assert_eq!([verdict(true), verdict(false)], [WorkersStalled, Healthy]);
}
