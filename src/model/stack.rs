//! What a stack says of its thread. It says the same in a heap dump and in a thread dump.

use super::{Activity, Frame, Sign, State, Thread};
use crate::knowledge::{FRAMES, has_suffix};

/// A pool waits in its own code, or in a helper that it calls.
const CALLERS_OF_A_WAIT: usize = 4;

/// Whom a thread works for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Duty {
    /// It is answering a request.
    Request,
    /// It is an executor's worker.
    Job,
    Other,
}

/// What a parked thread waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Awaited {
    /// A future, a latch or another thread.
    Result,
    /// A semaphore, or room in a queue.
    Permit,
    Lock,
    /// Anything else, as a consumer with an empty queue does.
    Work,
}

/// A frame in which a borrower waits.
#[derive(Clone, Copy)]
pub struct PoolWait<'a> {
    pub frame: &'a Frame,
    /// `None` for a class that only looks like a pool.
    pub library: Option<&'static str>,
}

pub fn has(stack: &[Frame], patterns: &[&str]) -> bool {
    stack.iter().any(|frame| frame.is_any(patterns))
}

pub fn has_sign(stack: &[Frame], sign: Sign) -> bool {
    stack.iter().any(|frame| frame.sign == sign)
}

/// The JDK's frames on top, and the one that called them.
pub fn top(stack: &[Frame]) -> &[Frame] {
    let is_plumbing = |frame: &&Frame| {
        frame.is_jdk
            || FRAMES
                .worker_queues
                .iter()
                .any(|queue| has_suffix(&frame.class, queue))
    };
    &stack[..stack
        .len()
        .min(stack.iter().take_while(is_plumbing).count() + 1)]
}

/// `None` where the stack says no more than the state.
pub fn activity(stack: &[Frame]) -> Option<Activity> {
    let signs = [
        (Activity::Sleeping, &FRAMES.sleeping),
        (Activity::Resolving, &FRAMES.resolving),
        (Activity::Connecting, &FRAMES.connecting),
        (Activity::Reading, &FRAMES.reading),
        (Activity::Writing, &FRAMES.writing),
        (Activity::Logging, &FRAMES.writing_a_file),
        (Activity::AwaitingProcess, &FRAMES.awaiting_a_process),
        (Activity::Idle, &FRAMES.idle),
    ];
    let top = top(stack);
    if has(top, &FRAMES.awaits_a_result) && has(stack, &FRAMES.awaits_a_message) {
        return Some(Activity::Listening);
    }
    match signs.into_iter().find(|(_, signs)| has(top, signs))?.0 {
        Activity::Reading if stack.iter().any(listens) => Some(Activity::Listening),
        Activity::Logging if log_writer(stack).is_none() => None,
        activity => Some(activity),
    }
}

/// What a thread does whose stack does not say.
pub fn activity_in(state: State) -> Activity {
    if matches!(state, State::Runnable | State::Unknown) {
        Activity::Working
    } else {
        Activity::Waiting
    }
}

fn listens(frame: &Frame) -> bool {
    FRAMES.listening_methods.contains(&frame.method.as_str())
        && FRAMES
            .listening_packages
            .iter()
            .any(|package| frame.class.contains(package))
}

/// The appender that is writing, or else the console's stream.
pub fn log_writer(stack: &[Frame]) -> Option<&Frame> {
    FRAMES
        .log_writers
        .iter()
        .find_map(|ending| stack.iter().find(|frame| frame.class.ends_with(ending)))
}

pub fn duty(stack: &[Frame]) -> Duty {
    if has_sign(stack, Sign::ServesARequest) {
        Duty::Request
    } else if has_sign(stack, Sign::WorksForAnExecutor) {
        Duty::Job
    } else {
        Duty::Other
    }
}

pub fn awaited(stack: &[Frame]) -> Awaited {
    let signs = [
        (Awaited::Result, &FRAMES.awaits_a_result),
        (Awaited::Permit, &FRAMES.awaits_a_permit),
        (Awaited::Permit, &FRAMES.awaits_room),
        (Awaited::Lock, &FRAMES.awaits_a_lock),
    ];
    let top = top(stack);
    signs
        .into_iter()
        .find(|(_, signs)| has(top, signs))
        .map_or(Awaited::Work, |(awaited, _)| awaited)
}

/// For the stack of a thread that waits: whether it is for room in a full queue.
pub fn awaits_room(stack: &[Frame]) -> bool {
    has(top(stack), &FRAMES.awaits_room)
}

/// Whether it is a thread whose work no other does, even outside an executor.
pub fn works_alone(stack: &[Frame]) -> bool {
    let is_main = stack
        .last()
        .is_some_and(|outermost| outermost.is(FRAMES.main));
    is_main || has(stack, &FRAMES.serves_alone)
}

/// For a thread that Java calls runnable: the native method that holds it up. One that is meant to
/// wait for input does not count.
pub fn blocking_native_call<'s>(thread: &Thread, stack: &'s [Frame]) -> Option<&'s Frame> {
    let top = stack.first().filter(|top| top.line.is_none())?;
    let blocks = is_in_the_file_system(top) || thread.stands_still();
    (blocks && !is_named(top, &FRAMES.awaiting_input)).then_some(top)
}

pub fn is_in_the_file_system(native_call: &Frame) -> bool {
    FRAMES.file_system.contains(&native_call.class.as_str())
}

/// Whether it runs in code that is known to loop for ever if it is misused.
pub fn is_where_loops_are_endless(stack: &[Frame]) -> bool {
    let is_listed = |frame: &Frame| {
        let outer_class = frame.class.split('$').next().unwrap_or_default();
        FRAMES.endless_loops.contains(&outer_class)
    };
    top(stack).iter().any(is_listed)
}

/// Whether two stacks part only inside the application's code, as those of one loop do. Those of
/// different requests or tasks part in a library, which calls each.
pub fn may_be_of_one_loop(one: &[Frame], other: &[Frame]) -> bool {
    let mut last_shared = None;
    for (one, other) in one.iter().rev().zip(other.iter().rev()) {
        if one != other {
            last_shared = Some(one)
                .filter(|it| it.is_in_the_method_of(other))
                .or(last_shared);
            break;
        }
        last_shared = Some(one);
    }
    let only_libraries_differ =
        caller(one).is_some() && from_the_caller(one) == from_the_caller(other);
    only_libraries_differ || last_shared.is_some_and(|frame| frame.may_be_application)
}

fn from_the_caller(stack: &[Frame]) -> &[Frame] {
    let libraries = stack.iter().take_while(|frame| !frame.may_be_application);
    &stack[libraries.count()..]
}

/// The innermost frame that may be the application's.
pub fn caller(stack: &[Frame]) -> Option<&Frame> {
    stack.iter().find(|frame| frame.may_be_application)
}

/// For the stack of a thread that waits: the pool that it waits in.
pub fn pool_wait(stack: &[Frame]) -> Option<PoolWait<'_>> {
    let callers = || {
        stack
            .iter()
            .filter(|frame| !frame.is_jdk)
            .take(CALLERS_OF_A_WAIT)
    };
    let of_a_library = callers().find_map(|frame| match frame.sign {
        Sign::PoolWait(library) => Some(PoolWait {
            frame,
            library: Some(library),
        }),
        _ => None,
    });
    of_a_library.or_else(|| {
        Some(PoolWait {
            frame: callers().find(|frame| looks_like_a_pool(frame))?,
            library: None,
        })
    })
}

/// Whether it is still in a library's wait for a member, and not just at the pool's lock.
pub fn has_waited_for_a_member(stack: &[Frame]) -> bool {
    has(top(stack), &FRAMES.parked)
        && awaited(stack) != Awaited::Lock
        && pool_wait(stack).is_some_and(|wait| wait.library.is_some())
}

/// Whether it sleeps in what looks like a pool's method for borrowing, to look again later.
pub fn polls_a_pool(stack: &[Frame]) -> bool {
    let top = top(stack);
    has(top, &FRAMES.sleeping) && top.last().is_some_and(looks_like_a_pool)
}

fn looks_like_a_pool(frame: &Frame) -> bool {
    let ends_with_any =
        |endings: &[&str]| endings.iter().any(|ending| frame.class.ends_with(ending));
    ends_with_any(&FRAMES.pool_endings)
        && !ends_with_any(&FRAMES.not_pool_endings)
        && FRAMES
            .pool_methods
            .iter()
            .any(|method| frame.method.starts_with(method))
}

/// Whether the names on the stack are those of a consumer or a listener.
pub fn seems_to_consume(stack: &[Frame]) -> bool {
    let Some(innermost) = caller(stack) else {
        return true;
    };
    let is_a_consumer = |frame: &Frame| {
        let class = frame.class.rsplit('.').next().unwrap_or_default();
        frame.may_be_application
            && FRAMES
                .consumer_classes
                .iter()
                .any(|part| class.contains(part))
    };
    let asks_for_the_next = is_named(innermost, &FRAMES.consuming_methods);
    let has_one_own_frame = stack
        .iter()
        .filter(|frame| frame.may_be_application)
        .nth(1)
        .is_none();
    let takes_the_next =
        asks_for_the_next && (duty(stack) == Duty::Other || stack.iter().any(is_a_consumer));
    has_one_own_frame || is_a_task(innermost) || takes_the_next || is_a_long_poll(stack)
}

pub fn is_a_task(frame: &Frame) -> bool {
    is_named(frame, &FRAMES.task_methods) || is_named(frame, &FRAMES.loop_methods)
}

/// Whether a name says that the thread is a consumer, where [`seems_to_consume`] asks only that
/// none says otherwise.
pub fn is_named_a_consumer(thread_name: &str, stack: &[Frame]) -> bool {
    let has_the_word = |name: &str| {
        let name = name.to_lowercase().replace("thread", "");
        FRAMES.consumer_words.iter().any(|word| name.contains(word))
    };
    let says_so = |frame: &Frame| {
        let class = frame
            .class
            .rsplit(['.', '$'])
            .find(|part| part.starts_with(char::is_alphabetic));
        is_named(frame, &FRAMES.loop_methods)
            || has_the_word(&frame.method)
            || class.is_some_and(has_the_word)
    };
    has_the_word(thread_name)
        || stack
            .iter()
            .filter(|frame| frame.may_be_application)
            .any(says_so)
}

fn is_a_long_poll(stack: &[Frame]) -> bool {
    has(stack, &FRAMES.http_calls)
        && stack
            .iter()
            .any(|it| it.may_be_application && is_named(it, &FRAMES.long_polls))
}

/// A pattern may start or end with `*`.
fn is_named(frame: &Frame, patterns: &[&str]) -> bool {
    patterns.iter().any(
        |pattern| match (pattern.strip_prefix('*'), pattern.strip_suffix('*')) {
            (Some(ending), _) => frame.method.ends_with(ending),
            (_, Some(start)) => frame.method.starts_with(start),
            _ => *frame.method == **pattern,
        },
    )
}

pub fn is_in_a_driver(stack: &[Frame]) -> bool {
    stack.iter().any(|frame| {
        FRAMES
            .drivers
            .iter()
            .any(|package| frame.class.contains(package))
    })
}

/// For the stack of a thread that reads: whether it has asked for something, and is
/// not just listening.
pub fn awaits_an_answer(stack: &[Frame]) -> bool {
    is_in_a_driver(stack) || (has(stack, &FRAMES.http_calls) && !is_a_long_poll(stack))
}

/// The frames of the static initialisers that the thread is running.
pub fn initialisers(stack: &[Frame]) -> impl Iterator<Item = &Frame> {
    stack.iter().filter(|frame| &*frame.method == "<clinit>")
}

/// Whether it keeps a class, the service's start or the JVM's exit waiting.
pub fn must_go_on(stack: &[Frame]) -> bool {
    initialisers(stack).next().is_some() || has_sign(stack, Sign::StartsOrEnds)
}
