//! Threads that are held up where no pool is, and the working services that look like them.

use super::scene::{BRIEF, OLD, Scene};
use crate::diagnosis::Verdict::*;
use crate::model::{Activity, Gap, State, Thread, parse_frame, stack};

pub const WORKER: &str = "java.util.concurrent.ThreadPoolExecutor.runWorker(T.java:1)";
pub const REQUEST: &str = "org.eclipse.jetty.server.Server.handle(S.java:1)";
pub const LOOP: &str = "io.netty.channel.nio.NioEventLoop.run(N.java:1)";
pub const OWN: &str = "shop.Orders.place(Orders.java:7)";
pub const TASK: &str = "shop.Orders.run(Orders.java:3)";
const READ: &str = "sun.nio.ch.NioSocketImpl.read(N.java:1)";
const QUERY: &str = "org.postgresql.core.PGStream.receiveChar(P.java:1)";
pub const TAKE: &str = "java.util.concurrent.LinkedBlockingQueue.take(L.java:1)";
const FUTURE: &str = "java.util.concurrent.FutureTask.get(F.java:1)";
const ACQUIRE: &str = "java.util.concurrent.Semaphore.acquire(S.java:1)";
const LOCK: &str = "java.util.concurrent.locks.ReentrantLock.lock(R.java:1)";

/// Four threads of one family with one stack, innermost frame first.
pub fn team(activity: Activity, frames: &[&str]) -> Scene {
    let state = if activity == Activity::Waiting {
        State::Waiting
    } else {
        State::Runnable
    };
    Scene::new(4, &[]).with(|scene| {
        scene.stacks.push(
            frames
                .iter()
                .map(|frame| parse_frame(frame).unwrap())
                .collect(),
        );
        for (thread, name) in scene
            .threads
            .iter_mut()
            .zip(["worker-1", "worker-2", "worker-3", "worker-4"])
        {
            (thread.name, thread.activity, thread.state, thread.stack) =
                (name.into(), activity, state, Some(0));
        }
    })
}

pub fn each(scene: Scene, change: impl Fn(&mut Thread)) -> Scene {
    scene.with(|scene| scene.threads.iter_mut().for_each(change))
}

pub fn in_a_thread_dump(scene: Scene) -> Scene {
    scene.with(|scene| scene.gaps.push(Gap::NoHeap))
}

pub fn still(scene: Scene) -> Scene {
    each(scene, |thread| thread.still_ms = Some(3000))
}

#[test]
fn workers_in_a_call_are_stalled_only_if_they_are_seen_to_stand_still() {
    let reading = || in_a_thread_dump(team(Activity::Reading, &[READ, QUERY, OWN, TASK, WORKER]));
    assert_eq!(reading().verdict(), Inconclusive);
    assert_eq!(still(reading()).verdict(), WorkersStalled);
    assert_eq!(
        each(reading(), |thread| thread.has_run = true).verdict(),
        Healthy
    );
    assert_eq!(reading().does(0, Activity::Idle).verdict(), Healthy);
}

#[test]
fn a_plain_read_that_lasts_may_be_an_idle_connection() {
    assert_eq!(
        still(in_a_thread_dump(team(
            Activity::Reading,
            &[OWN, TASK, WORKER]
        )))
        .verdict(),
        WorkersStalled
    );
    assert_eq!(
        still(in_a_thread_dump(team(Activity::Reading, &[TASK, WORKER]))).verdict(),
        Inconclusive
    );
    assert_eq!(
        still(team(Activity::Reading, &[TASK, WORKER]).executor(&[0, 1, 2, 3], 9)).verdict(),
        WorkersStalled
    );
}

#[test]
fn the_age_of_their_requests_says_whether_a_servers_workers_move() {
    let aged = |age| {
        each(team(Activity::Reading, &[OWN, REQUEST]), |thread| {
            thread.request_age = age
        })
        .verdict()
    };
    assert_eq!([aged(BRIEF), aged(OLD)], [Healthy, WorkersStalled]);
}

#[test]
fn the_owner_of_a_lock_may_have_grown_old_in_its_queue() {
    let newest = |age| {
        let sleeper = team(Activity::Sleeping, &[OWN, REQUEST]);
        let convoy = (1..4).fold(sleeper, |scene, waiter| scene.blocks(waiter, &[0]));
        each(convoy, |thread| thread.request_age = OLD)
            .with(|scene| scene.threads[3].request_age = age)
            .verdict()
    };
    assert_eq!([newest(OLD), newest(BRIEF)], [WorkersStalled, Inconclusive]);
}

#[test]
fn a_backlog_is_a_stall_only_if_no_task_has_been_finished() {
    let finished = |activity, frames: &[&str], completed| {
        let scene = team(activity, frames).executor(&[0, 1, 2, 3], 100);
        scene
            .with(|scene| scene.executors[0].completed = Some(completed))
            .verdict()
    };
    let awaiting = |completed| finished(Activity::Waiting, &[FUTURE, OWN, TASK, WORKER], completed);
    assert_eq!([awaiting(0), awaiting(500)], [WorkersStalled, Inconclusive]);
    // Each task of a batch may make many calls.
    assert_eq!(
        finished(Activity::Reading, &[OWN, TASK, WORKER], 0),
        Inconclusive
    );
    for activity in [Activity::Working, Activity::Sleeping] {
        assert_eq!(
            team(activity, &[OWN, TASK, WORKER])
                .executor(&[0, 1, 2, 3], 100)
                .verdict(),
            Healthy
        );
    }
}

#[test]
fn consumers_wait_by_design_and_requests_do_not() {
    let taking = |method| {
        still(in_a_thread_dump(team(
            Activity::Waiting,
            &[TAKE, method, WORKER],
        )))
    };
    assert_eq!(
        taking("shop.OrderConsumer.run(OrderConsumer.java:3)").verdict(),
        Healthy
    );
    assert_eq!(
        each(taking(TASK), |thread| thread.name = "listener-1".into()).verdict(),
        Healthy
    );
    assert_eq!(
        still(in_a_thread_dump(team(
            Activity::Waiting,
            &[TAKE, OWN, TASK, WORKER]
        )))
        .verdict(),
        Inconclusive
    );
    assert_eq!(
        still(in_a_thread_dump(team(
            Activity::Waiting,
            &[TAKE, OWN, REQUEST]
        )))
        .verdict(),
        WorkersStalled
    );
}

#[test]
fn a_worker_that_went_idle_with_a_lock_has_forgotten_it() {
    let scene = team(Activity::Waiting, &[LOCK, OWN, TASK, WORKER])
        .does(0, Activity::Idle)
        .blocks(1, &[0]);
    let first = scene.diagnose().findings.remove(0);
    assert_eq!(
        (first.kind, first.culprits.len(), first.victims.len()),
        (WorkersStalled, 1, 1)
    );
    assert_eq!(scene.verdict(), WorkersStalled);
}

#[test]
fn a_lock_whose_owner_runs_is_only_contended_unless_it_never_lets_go() {
    let scene = (1..4).fold(
        team(Activity::Working, &[OWN, TASK, WORKER]),
        |scene, thread| scene.blocks(thread, &[0]),
    );
    assert_eq!(scene.verdict(), Healthy);
    let spinning = still(scene)
        .with(|scene| (scene.threads[0].still_ms, scene.threads[0].has_run) = (None, true));
    assert_eq!(spinning.verdict(), WorkersStalled);
}

#[test]
fn an_event_loop_may_work_and_log_but_not_wait() {
    let verdict = |activity, frames: &[&str]| team(activity, frames).verdict();
    assert_eq!(verdict(Activity::Sleeping, &[OWN, LOOP]), EventLoopBlocked);
    assert_eq!(
        verdict(Activity::Reading, &[QUERY, OWN, LOOP]),
        EventLoopBlocked
    );
    let one_at_work = (1..4).fold(team(Activity::Working, &[OWN, LOOP]), |scene, thread| {
        scene.does(thread, Activity::Idle)
    });
    assert_eq!(one_at_work.verdict(), Healthy);
    assert_eq!(verdict(Activity::Waiting, &[TAKE, LOOP]), Healthy);
    assert_ne!(verdict(Activity::Logging, &[OWN, LOOP]), EventLoopBlocked);
    assert_eq!(
        still(team(Activity::Logging, &[OWN, LOOP])).verdict(),
        EventLoopBlocked
    );
}

#[test]
fn virtual_threads_that_wait_with_no_stack_are_not_healthy() {
    let hidden = each(team(Activity::Waiting, &[]), |thread| thread.stack = None);
    assert_eq!(
        hidden
            .with(|scene| scene.gaps.push(Gap::HiddenStacks { threads: 4 }))
            .verdict(),
        Inconclusive
    );
}

#[test]
fn a_loop_of_retries_uses_the_processor_and_does_not_move() {
    let retrying = each(team(Activity::Sleeping, &[OWN, REQUEST]), |thread| {
        (thread.state, thread.has_run, thread.unmoved) = (State::TimedWaiting, true, true);
    });
    assert_eq!(in_a_thread_dump(retrying.clone()).verdict(), Inconclusive);
    assert_eq!(
        each(retrying, |thread| thread.request_age = OLD)
            .executor(&[0, 1, 2, 3], 9)
            .verdict(),
        WorkersStalled
    );
}

#[test]
fn a_server_is_stalled_wherever_its_workers_are_if_none_moves() {
    let scattered = |activity| {
        team(activity, &[OWN, REQUEST]).with(|scene| {
            for (thread, line) in scene.threads.iter_mut().zip(1..) {
                scene.stacks.push(
                    [&*format!("shop.Orders.place(Orders.java:{line})"), REQUEST]
                        .map(|it| parse_frame(it).unwrap())
                        .into(),
                );
                thread.stack = Some(line);
            }
        })
    };
    assert_eq!(
        still(in_a_thread_dump(scattered(Activity::Reading))).verdict(),
        WorkersStalled
    );
    let spinning = |age| {
        each(scattered(Activity::Working), |it| it.request_age = age).executor(&[0, 1, 2, 3], 9)
    };
    assert_eq!(
        [spinning(OLD).verdict(), spinning(BRIEF).verdict()],
        [WorkersStalled, Healthy]
    );
}

#[test]
fn long_polls_are_no_stall_on_either_side() {
    let awaiting = each(team(Activity::Waiting, &[TAKE, OWN, REQUEST]), |it| {
        (it.state, it.request_age) = (State::TimedWaiting, OLD)
    });
    assert_eq!(awaiting.verdict(), Inconclusive);
    let reading = [
        READ,
        "sun.net.www.http.HttpClient.parseHTTP(H.java:1)",
        "shop.Config.watch(Config.java:5)",
    ];
    assert_eq!(
        still(in_a_thread_dump(team(Activity::Reading, &reading))).verdict(),
        Healthy
    );
}

#[test]
fn the_one_worker_of_a_scheduler_matters_once_its_tasks_are_overdue() {
    let overdue = |ms| {
        team(Activity::Idle, &[OWN, TASK, WORKER])
            .does(0, Activity::Reading)
            .executor(&[0], 4)
            .with(|it| it.executors[0].overdue_ms = ms)
    };
    assert_eq!(
        [overdue(None).verdict(), overdue(Some(60_000)).verdict()],
        [Healthy, Inconclusive]
    );
    assert_eq!(still(overdue(Some(60_000))).verdict(), WorkersStalled);
}

#[test]
fn old_requests_in_a_queue_show_no_stall_while_new_ones_join_it() {
    for wait in [ACQUIRE, LOCK] {
        let queue = each(team(Activity::Waiting, &[wait, OWN, REQUEST]), |thread| {
            thread.request_age = OLD
        });
        assert_eq!(queue.verdict(), WorkersStalled);
        assert_eq!(
            queue
                .with(|scene| scene.threads[0].request_age = BRIEF)
                .verdict(),
            Inconclusive
        );
    }
}

#[test]
fn a_librarys_helpers_at_its_own_monitor_count_only_if_they_stand_still() {
    let helpers = team(
        Activity::Waiting,
        &["com.mchange.v2.resourcepool.BasicResourcePool.checkin(B.java:1)"],
    );
    let blocked = each(helpers, |thread| thread.state = State::Blocked);
    assert_eq!(
        [blocked.verdict(), still(blocked).verdict()],
        [Healthy, WorkersStalled]
    );
}

#[test]
fn a_team_that_is_blocked_on_monitors_at_two_lines_is_not_healthy() {
    let blocked = each(team(Activity::Waiting, &[OWN, TASK]), |thread| {
        thread.state = State::Blocked
    });
    assert_eq!(blocked.at([2, 3], "place", 9).verdict(), Inconclusive);
}

#[test]
fn two_old_requests_at_a_monitor_are_a_stall_though_its_owner_is_unknown() {
    let scene = team(Activity::Waiting, &[OWN, REQUEST])
        .does(0, Activity::Idle)
        .does(1, Activity::Idle);
    let blocked = |age| {
        each(scene.clone(), |it| {
            (it.state, it.request_age) = (State::Blocked, age)
        })
    };
    assert_eq!(
        [blocked(OLD).verdict(), blocked(BRIEF).verdict()],
        [WorkersStalled, Healthy]
    );
}

#[test]
fn a_team_that_waits_for_children_to_end_is_not_taken_for_consumers() {
    let frames = [
        "java.lang.ProcessImpl.waitFor(P.java:1)",
        "shop.Tools.runCommand(Tools.java:9)",
        OWN,
    ];
    let waiting = || in_a_thread_dump(team(Activity::AwaitingProcess, &frames));
    assert_eq!(still(waiting()).diagnose().findings[0].kind, WorkersStalled);
    assert_eq!(
        each(waiting(), |thread| thread.has_run = true).verdict(),
        Healthy
    );
}

#[test]
fn a_method_that_runs_something_is_no_consumers_loop() {
    let reading = |method| {
        still(in_a_thread_dump(team(
            Activity::Reading,
            &[READ, method, OWN],
        )))
    };
    assert_eq!(
        reading("shop.Legacy.runQuery(Legacy.java:9)")
            .diagnose()
            .findings[0]
            .kind,
        WorkersStalled
    );
    assert_eq!(reading("shop.Feed.runLoop(Feed.java:9)").verdict(), Healthy);
}

#[test]
fn a_server_whose_workers_all_run_at_one_line_may_spin_or_work() {
    let running = || in_a_thread_dump(team(Activity::Working, &[OWN, REQUEST]));
    assert_eq!(running().verdict(), Inconclusive);
    assert_eq!(running().does(0, Activity::Idle).verdict(), Healthy);
    assert_eq!(
        each(running(), |thread| thread.has_run = true).verdict(),
        Healthy
    );
    assert_eq!(
        each(running(), |thread| thread.request_age = BRIEF).verdict(),
        Healthy
    );
}

#[test]
fn nobody_else_does_the_work_of_the_main_thread() {
    const MAIN: &str = "shop.Shop.main(Shop.java:3)";
    const START: &str =
        "org.springframework.context.support.AbstractApplicationContext.refresh(A.java:1)";
    const LATCH: &str = "java.util.concurrent.CountDownLatch.await(C.java:1)";
    let alone =
        |activity, frames: &[&str]| team(activity, frames).with(|scene| scene.threads.truncate(1));
    let in_a_query = || alone(Activity::Reading, &[READ, QUERY, OWN, MAIN]);
    assert_eq!(in_a_query().verdict(), Inconclusive);
    assert_eq!(
        each(in_a_query(), |thread| thread.has_run = true).verdict(),
        Healthy
    );
    assert_eq!(
        alone(Activity::Waiting, &[LATCH, OWN, START, MAIN]).verdict(),
        Inconclusive
    );
    assert_eq!(alone(Activity::Waiting, &[LATCH, MAIN]).verdict(), Healthy);
    for wait in [FUTURE, ACQUIRE] {
        assert_eq!(
            alone(Activity::Waiting, &[wait, OWN, MAIN]).verdict(),
            Inconclusive
        );
    }
}

#[test]
fn threads_that_poll_a_pool_are_not_just_asleep() {
    let sleeping = |method| {
        team(
            Activity::Sleeping,
            &["java.lang.Thread.sleep(T.java:1)", method, TASK, WORKER],
        )
    };
    assert_eq!(
        in_a_thread_dump(sleeping("shop.ObjectPool.checkOut(P.java:9)")).verdict(),
        Inconclusive
    );
    assert_eq!(in_a_thread_dump(sleeping(OWN)).verdict(), Healthy);
}

#[test]
fn a_blocking_pop_that_waits_on_a_future_is_a_listener() {
    let frames = [
        "java.util.concurrent.CompletableFuture.waitingGet(C.java:1)",
        "org.redisson.RedissonBlockingQueue.take(R.java:1)",
    ];
    assert_eq!(
        stack::activity(&frames.map(|frame| parse_frame(frame).unwrap())),
        Some(Activity::Listening)
    );
}

#[test]
fn tasks_on_a_bare_queue_may_be_consumers_or_stuck_until_their_backlog_is_known() {
    let taking = || team(Activity::Waiting, &[TAKE, TASK, WORKER]);
    assert_eq!(in_a_thread_dump(taking()).verdict(), Inconclusive);
    assert_eq!(taking().executor(&[0, 1, 2, 3], 0).verdict(), Healthy);
    assert_eq!(
        taking().executor(&[0, 1, 2, 3], 100).diagnose().findings[0].kind,
        WorkersStalled
    );
}

#[test]
fn the_only_worker_of_an_executor_is_not_healthy_in_a_call_until_it_is_seen_to_move() {
    let in_a_query =
        || in_a_thread_dump(team(Activity::Reading, &[READ, QUERY, OWN, TASK, WORKER]));
    let alone = || in_a_query().with(|scene| scene.threads.truncate(1));
    assert_eq!(alone().verdict(), Inconclusive);
    assert_eq!(
        each(alone(), |thread| thread.has_run = true).verdict(),
        Healthy
    );
}
