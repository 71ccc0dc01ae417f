//! What a thread is doing, read from the top of its stack.

use crate::jvm::{JavaThread, Jvm, socket_of_thread};
use crate::snapshot::{Activity, Frame, Socket, State, is_jdk_class};

const SIGNS: [(Activity, &[&str]); 5] = [
    (Activity::Sleeping, &["java.lang.Thread.sleep"]),
    (
        Activity::Connecting,
        &["java.net.Socket.connect", "sun.nio.ch.SocketChannelImpl.connect", "java.net.InetAddress.getAllByName"],
    ),
    (
        Activity::Reading,
        &[
            "java.net.SocketInputStream.socketRead0",
            "sun.nio.ch.NioSocketImpl.read",
            "sun.nio.ch.SocketChannelImpl.blockingRead",
        ],
    ),
    (Activity::Writing, &["java.net.SocketOutputStream.socketWrite0", "sun.nio.ch.NioSocketImpl.write"]),
    (
        Activity::Idle,
        &[
            "ThreadPoolExecutor.getTask",
            "ForkJoinPool.awaitWork",
            "QueuedThreadPool$Runner.idleJobPoll",
            "QueuedThreadPool.idleJobPoll",
        ],
    ),
];

/// Calls that wait for a message by design.
const LISTENING: [&str; 13] = [
    "blpop",
    "brpop",
    "brpoplpush",
    "blmove",
    "blmpop",
    "bzpopmin",
    "bzpopmax",
    "bzmpop",
    "xread",
    "xreadGroup",
    "getNotifications",
    "proceed",
    "proceedWithPatterns",
];

/// `None` where the stack says no more than the state.
pub fn of_stack(stack: &[Frame]) -> Option<Activity> {
    // The JDK's frames on top, and the one that called them. Tomcat's queue adds a few of its own.
    let jdk = stack
        .iter()
        .take_while(|frame| {
            is_jdk_class(&frame.class)
                || frame.class.ends_with(".TaskQueue")
                || frame.class.ends_with(".BlockingArrayQueue")
        })
        .count();
    let top = &stack[..stack.len().min(jdk + 1)];
    let (activity, _) = SIGNS.into_iter().find(|(_, signs)| top.iter().any(|frame| frame.is_any(signs)))?;
    let listens = |frame: &Frame| {
        let in_client = frame.class.contains("jedis.") || frame.class.contains("postgresql.");
        in_client && LISTENING.contains(&frame.method.as_str())
    };
    Some(if activity == Activity::Reading && stack.iter().any(listens) { Activity::Listening } else { activity })
}

pub fn of_thread<'h>(jvm: &Jvm<'h>, thread: &JavaThread<'h>, of_stack: Option<Activity>) -> (Activity, Option<Socket>) {
    match of_stack {
        Some(activity @ (Activity::Reading | Activity::Listening | Activity::Writing | Activity::Connecting)) => {
            let mut socket = socket_of_thread(jvm, thread).unwrap_or_default();
            // Where the socket's time-out cannot be read, the frames may show that it has none.
            let frames = jvm.threads.frames(thread);
            if activity != Activity::Connecting && frames.iter().any(|frame| frame.is("NioSocketImpl.implRead")) {
                let timed = frames.iter().any(|frame| frame.is("NioSocketImpl.timedRead"));
                let polling = frames.iter().any(|frame| frame.is("NioSocketImpl.park"));
                socket.timeout_ms = socket.timeout_ms.or((polling && !timed).then_some(0));
            }
            (activity, Some(socket))
        }
        Some(activity) => (activity, None),
        None if matches!(thread.state, State::Runnable | State::Unknown) => (Activity::Working, None),
        None => (Activity::Waiting, None),
    }
}
