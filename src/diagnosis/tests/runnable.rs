//! Hangs of threads that Java does not call waiting: endless loops, and native calls.

use super::crowds::{LOOP, OWN, REQUEST, TASK, WORKER, each, in_a_thread_dump, still, team};
use super::scene::{BRIEF, OLD, Scene};
use crate::diagnosis::Verdict::*;
use crate::model::{Activity, Frame, parse_frame, stack};

const MAP: &str = "java.util.HashMap$TreeNode.find(HashMap.java:1)";
const STAT: &str = "sun.nio.fs.UnixNativeDispatcher.stat0(Native Method)";
const PIPE: &str = "java.io.FileInputStream.readBytes(Native Method)";

fn running(frames: &[&str]) -> Scene {
    team(Activity::Working, frames)
}

fn with_a_backlog(activity: Activity, completed: u64) -> Scene {
    team(activity, &[OWN, TASK, WORKER])
        .executor(&[0, 1, 2, 3], 100)
        .with(|scene| scene.executors[0].completed = Some(completed))
}

pub fn at_their_first_tasks(activity: Activity) -> Scene {
    with_a_backlog(activity, 0)
}

#[test]
fn a_busy_executor_is_healthy_only_while_it_finishes_tasks() {
    for activity in [Activity::Working, Activity::Sleeping] {
        assert_eq!(at_their_first_tasks(activity).verdict(), Inconclusive);
        let busy = with_a_backlog(activity, 500);
        assert_eq!(busy.verdict(), Healthy);
        let stopped = busy.with(|scene| scene.executors[0].unmoved_ms = Some(10_000));
        assert_eq!(stopped.verdict(), Inconclusive);
    }
}

#[test]
fn a_few_old_requests_that_run_in_one_method_are_a_stall() {
    let aged = |age| {
        let scene = running(&[OWN, REQUEST]).does(0, Activity::Idle);
        each(scene, |thread| thread.request_age = age).verdict()
    };
    assert_eq!([aged(OLD), aged(BRIEF)], [WorkersStalled, Healthy]);
}

#[test]
fn a_few_threads_in_a_hash_map_may_be_there_for_ever() {
    let frames = ["java.lang.String.equals(String.java:1)", MAP, OWN, TASK];
    let in_a_map = || in_a_thread_dump(running(&frames).does(0, Activity::Idle));
    let later = |is_there_still| {
        each(in_a_map(), |it| {
            (it.has_run, it.unmoved) = (true, is_there_still)
        })
        .verdict()
    };
    assert_eq!(in_a_map().verdict(), Inconclusive);
    assert_eq!([later(true), later(false)], [Inconclusive, Healthy]);
    assert_eq!(in_a_map().does(1, Activity::Idle).verdict(), Healthy);
}

#[test]
fn workers_in_the_file_system_are_judged_as_those_in_any_call() {
    let at_a_file = || in_a_thread_dump(running(&[STAT, OWN, TASK, WORKER]));
    assert_eq!(at_a_file().verdict(), Inconclusive);
    assert_eq!(still(at_a_file()).verdict(), WorkersStalled);
    let moving = each(at_a_file(), |it| (it.has_run, it.unmoved) = (true, true));
    assert_eq!(moving.verdict(), Healthy);
}

#[test]
fn any_native_call_counts_if_it_stands_still_and_is_not_meant_to_wait() {
    let verdicts = |native| {
        let scene = || in_a_thread_dump(running(&[native, OWN, TASK, WORKER]));
        [scene().verdict(), still(scene()).verdict()]
    };
    assert_eq!(
        verdicts("vendor.Hsm.sign(Native Method)"),
        [Healthy, WorkersStalled]
    );
    assert_eq!(
        verdicts("sun.nio.ch.Net.accept(Native Method)"),
        [Healthy, Healthy]
    );
}

#[test]
fn a_read_of_a_pipe_is_by_design_unless_others_wait_behind_it() {
    let reading = || still(in_a_thread_dump(running(&[PIPE, TASK, WORKER])));
    assert_eq!(reading().verdict(), Healthy);
    let convoy = (1..4).fold(reading(), |scene, waiter| scene.blocks(waiter, &[0]));
    assert_eq!(convoy.verdict(), WorkersStalled);
}

#[test]
fn a_loop_may_be_at_any_of_its_lines_and_in_any_of_its_helpers() {
    let stack = |frames: &[&str]| -> Vec<Frame> {
        let frames = frames.iter().chain(&[REQUEST]);
        frames.map(|frame| parse_frame(frame).unwrap()).collect()
    };
    let beside_the_first =
        |frames: &[&str]| stack::may_be_of_one_loop(&stack(&[MAP, OWN, TASK]), &stack(frames));
    assert!(beside_the_first(&[OWN, TASK]));
    assert!(beside_the_first(&[
        "shop.Prices.of(Prices.java:2)",
        "shop.Orders.run(Orders.java:4)"
    ]));
    assert!(!beside_the_first(&[
        OWN,
        "shop.Refunds.post(Refunds.java:4)"
    ]));
}

#[test]
fn a_thread_that_jetty_keeps_in_reserve_is_no_idle_worker() {
    let reserve = [
        "org.eclipse.jetty.util.thread.ReservedThreadExecutor$ReservedThread.reservedWait(R.java:1)",
        "org.eclipse.jetty.util.thread.QueuedThreadPool.runJob(Q.java:1)",
    ];
    let scene = running(&[OWN, REQUEST])
        .does(0, Activity::Waiting)
        .with(|scene| {
            scene
                .stacks
                .push(reserve.map(|frame| parse_frame(frame).unwrap()).into());
            scene.threads[0].stack = Some(1);
        });
    assert_eq!(in_a_thread_dump(scene).verdict(), Inconclusive);
}

#[test]
fn a_whole_group_of_event_loops_that_compute_may_spin() {
    let loops = || in_a_thread_dump(running(&[OWN, LOOP]));
    assert_eq!(loops().diagnose().findings[0].kind, EventLoopBlocked);
    assert_eq!(loops().verdict(), Inconclusive);
    assert_eq!(each(loops(), |it| it.has_run = true).verdict(), Healthy);
    let at_a_file = still(in_a_thread_dump(running(&[STAT, OWN, LOOP])));
    assert_eq!(at_a_file.verdict(), EventLoopBlocked);
}
