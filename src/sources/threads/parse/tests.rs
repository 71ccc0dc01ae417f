//! The forms and the oddities that no fixture has. These texts are written by hand,
//! after real ones.

use crate::model::{Gap, LockKind, Snapshot, State};
use crate::sources::threads::{Series, snapshot_of_threads};

fn read(text: &str) -> Snapshot {
    let series = Series::read(text.as_bytes(), &|_| {}).unwrap();
    let snapshot = snapshot_of_threads(&series);
    snapshot.validate().unwrap();
    snapshot
}

/// Each waiter's name, with that of its lock's owner.
fn waits(text: &str) -> Vec<String> {
    let snapshot = read(text);
    let name = |id| snapshot.thread(id).name.to_string();
    let pairs = snapshot
        .locks
        .iter()
        .flat_map(|lock| lock.waiters.iter().map(|&waiter| (waiter, lock.owner)));
    pairs
        .map(|(waiter, owner)| format!("{} < {}", name(waiter), owner.map_or("?".into(), name)))
        .collect()
}

#[test]
fn arthas_names_the_owner_in_the_header() {
    let text = "[arthas@7]$ thread -n 2\n\
        \x1b[1m\"till\" Id=21 cpuUsage=0.0% deltaTime=0ms time=3ms BLOCKED on shop.Cart@1b2c owned by \"clerk\" Id=22\x1b[0m\n\
        \x20   at app//shop.Cart.add(Cart.java:9)\n\n\n\
        \"clerk\" Id=22 cpuUsage=9.1% deltaTime=18ms time=90ms RUNNABLE\n\
        \x20   at app//shop.Cart.total(Cart.java:20)\n";
    assert_eq!(waits(text), ["till < clerk"]);
    assert!(read(text).gaps.contains(&Gap::SomeThreads));
}

#[test]
fn intellij_has_no_numbers() {
    let report = "\"till\" prio=0 tid=0x0 nid=0x0 blocked\n     java.lang.Thread.State: BLOCKED\n \
        on shop.Cart@1b2c owned by \"clerk\" Id=22\n\tat shop.Cart.add(Cart.java:9)\n\n\
        \"clerk\" prio=0 tid=0x0 nid=0x0 runnable\n     java.lang.Thread.State: RUNNABLE\n (in native)\n\
        \tat shop.Cart.total(Cart.java:20)\n";
    assert_eq!(waits(report), ["till < clerk"]);
    let debugger = "\"till\" prio=5 tid=0xd nid=NA waiting for monitor entry\n  java.lang.Thread.State: BLOCKED\n\
        \t waiting for clerk@515 to release lock on <0x20b> (a shop.Cart)\n\t  at shop.Cart.add(Cart.java:9)\n\n\
        \"clerk\" prio=5 tid=0xe nid=NA runnable\n  java.lang.Thread.State: RUNNABLE\n\t blocks till@514\n\
        \t  at shop.Cart.total(Cart.java:20)\n\t  - locked <0x20b> (a shop.Cart)\n";
    assert_eq!(waits(debugger), ["till < clerk"]);
}

fn jstack(number: u32, name: &str, state: &str, lines: &[&str]) -> String {
    let header =
        format!("\"{name}\" #{number} prio=5 tid=0x7f0000{number:04} nid=0x{number} runnable\n");
    format!(
        "{header}   java.lang.Thread.State: {state}\n\t{}\n\n",
        lines.join("\n\t")
    )
}

const WANTS_THE_CART: [&str; 2] = [
    "at shop.Cart.add(Cart.java:9)",
    "- waiting to lock <0x10> (a shop.Cart)",
];

#[test]
fn a_monitor_that_was_given_up_in_a_wait_is_not_owned() {
    for line in [
        "- waiting on <0x10> (a shop.Cart)",
        "- waiting on <no object reference available>",
    ] {
        let in_a_wait = [
            "at java.lang.Object.wait(Native Method)",
            line,
            "at shop.Cart.take(Cart.java:4)",
            "- locked <0x10> (a shop.Cart)",
        ];
        assert_eq!(
            waits(
                &(jstack(1, "till", "BLOCKED", &WANTS_THE_CART)
                    + &jstack(2, "clerk", "WAITING", &in_a_wait))
            ),
            ["till < ?"]
        );
    }
}

#[test]
fn a_thread_wants_its_monitor_back_only_once_it_is_woken() {
    let lines = [
        "at java.lang.Object.wait(Native Method)",
        "- waiting to re-lock in wait() <0x10> (a shop.Cart)",
    ];
    assert_eq!(
        waits(&jstack(1, "till", "WAITING (on object monitor)", &lines)),
        [""; 0]
    );
    assert_eq!(
        waits(&jstack(1, "till", "BLOCKED (on object monitor)", &lines)),
        ["till < ?"]
    );
}

#[test]
fn a_monitor_that_two_threads_claim_has_no_known_owner() {
    let has_it = [
        "at shop.Cart.total(Cart.java:20)",
        "- locked <0x10> (a shop.Cart)",
    ];
    let owners =
        jstack(2, "clerk", "RUNNABLE", &has_it) + &jstack(3, "porter", "RUNNABLE", &has_it);
    assert_eq!(
        waits(&(jstack(1, "till", "BLOCKED", &WANTS_THE_CART) + &owners)),
        ["till < ?"]
    );
}

#[test]
fn a_stack_trace_in_the_log_is_not_part_of_the_thread_before_it() {
    let text = jstack(1, "till", "BLOCKED", &WANTS_THE_CART)
        + "WARN slow\n\tat shop.Log.warn(Log.java:1)\n";
    let snapshot = read(&text);
    assert_eq!(
        (snapshot.stacks[0].len(), snapshot.threads[0].state),
        (1, State::Blocked)
    );
}

#[test]
fn data_that_only_looks_like_a_frame_or_a_class_is_dropped() {
    let lines = [
        "at shop.Cart.add(Cart.java:9)",
        "at jo@example.test(key=1)",
        "- waiting to lock <0x10> (a pin=1234)",
    ];
    let snapshot = read(&jstack(1, "till", "BLOCKED", &lines));
    assert_eq!(
        (
            snapshot.stacks[0].len(),
            snapshot.locks[0].kind,
            &snapshot.locks[0].class
        ),
        (1, LockKind::Monitor, &None)
    );
}

#[test]
fn only_a_counter_shows_that_a_thread_has_stood_still() {
    let dump = |cpu: &str, elapsed: u32| {
        let thread = jstack(1, "till", "RUNNABLE", &["at shop.Cart.add(Cart.java:9)"]);
        thread.replace("tid=", &format!("{cpu} elapsed={elapsed},00s tid="))
    };
    let progress = |first: &str, second: &str| {
        let thread = read(&(dump(first, 5) + &dump(second, 9) + &dump(second, 20)))
            .threads
            .remove(0);
        (thread.still_ms, thread.has_run)
    };
    assert_eq!(progress("cpu=1,20ms", "cpu=1,20ms"), (Some(15_000), false));
    assert_eq!(progress("cpu=1,10ms", "cpu=1,20ms"), (Some(11_000), false));
    assert_eq!(progress("", ""), (None, false));
    // The clock of Windows is too coarse to tell.
    assert_eq!(progress("cpu=31.25ms", "cpu=31.25ms"), (None, false));
    assert!(read(&(dump("cpu=1.20ms", 5) + &dump("cpu=1.30ms", 9))).threads[0].has_run);
}
