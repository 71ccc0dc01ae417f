//! A JVM in which every thread waits, and the least that makes it a service.

use super::crowds::{OWN, TAKE, WORKER};
use super::scene::Scene;
use crate::diagnosis::Verdict::*;
use crate::model::{Activity, State, parse_frame};

fn with_a_thread(
    scene: Scene,
    name: &'static str,
    (activity, state): (Activity, State),
    frames: &[&str],
) -> Scene {
    scene.another_thread().with(|scene| {
        let frames = frames.iter().map(|frame| parse_frame(frame).unwrap());
        scene.stacks.push(frames.collect());
        let thread = scene.threads.last_mut().unwrap();
        (thread.name, thread.activity, thread.state) = (name.into(), activity, state);
        thread.stack = Some(scene.stacks.len() as u32 - 1);
    })
}

const RUNS: (Activity, State) = (Activity::Working, State::Runnable);
const IS_PARKED: (Activity, State) = (Activity::Waiting, State::Waiting);

pub fn main_on_a_latch() -> Scene {
    let handler = ["java.lang.ref.Reference$ReferenceHandler.run(R.java:1)"];
    let jvm = with_a_thread(Scene::new(0, &[]), "Reference Handler", RUNS, &handler);
    let frames = [
        "java.util.concurrent.CountDownLatch.await(C.java:1)",
        "shop.Import.main(Import.java:3)",
    ];
    with_a_thread(jvm, "main", IS_PARKED, &frames)
}

#[test]
fn a_wait_that_nothing_can_end_is_not_healthy() {
    let beside = |name, doing, frames: &[&str]| {
        with_a_thread(main_on_a_latch(), name, doing, frames).verdict()
    };
    let scheduler = [
        "java.util.concurrent.ScheduledThreadPoolExecutor$DelayedWorkQueue.take(S.java:1)",
        WORKER,
    ];
    let has_a_date = (Activity::Idle, State::TimedWaiting);
    assert_eq!(main_on_a_latch().verdict(), Inconclusive);
    assert_eq!(beside("consumer", IS_PARKED, &[TAKE, OWN]), Inconclusive);
    assert_eq!(
        beside("db housekeeper", has_a_date, &scheduler),
        Inconclusive
    );

    let acceptor = ["sun.nio.ch.Net.accept(Native Method)"];
    let sleeps = (Activity::Sleeping, State::TimedWaiting);
    assert_eq!(beside("acceptor", RUNS, &acceptor), Healthy);
    assert_eq!(beside("scheduling-1", has_a_date, &scheduler), Healthy);
    assert_eq!(beside("poller", sleeps, &[OWN]), Healthy);
}
