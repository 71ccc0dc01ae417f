//! What state a thread is in, by the fields of its `Thread` object.

use crate::heap::Object;
use crate::model::State;

/// From the JVM TI bits of `threadStatus`, which JDK 19 (JEP 425) moved into `Thread.holder`.
pub fn platform_state(thread: Object<'_>) -> State {
    let status = thread
        .int("threadStatus")
        .or_else(|_| thread.int("holder.threadStatus"))
        .unwrap_or(0);
    let states = [
        (0x400, State::Blocked),
        (0x20, State::TimedWaiting),
        (0x10, State::Waiting),
        (0x4, State::Runnable),
    ];
    states
        .into_iter()
        .find(|(bit, _)| status & bit != 0)
        .map_or(State::Unknown, |(_, state)| state)
}

/// The state, and whether it is pinned. The numbers differ between releases, so they
/// are read from the class.
pub fn virtual_state(thread: Object<'_>) -> (State, bool) {
    let value = thread.value("state").ok();
    let statics = thread.class().map_or(&[][..], |class| &class.statics);
    let is = |names: &[&str]| {
        statics
            .iter()
            .any(|(name, constant)| Some(*constant) == value && names.contains(&&**name))
    };
    // Early updates of JDK 21 do not tell timed parks from untimed ones, so every
    // park may be timed.
    let tells_timed = statics.iter().any(|(name, _)| name == "TIMED_PARKED");
    let pinned = is(&["PINNED", "TIMED_PINNED"]);
    if is(&["NEW", "TERMINATED"]) {
        (State::Unknown, false)
    } else if is(&["PARKED", "PINNED", "WAIT"]) && tells_timed {
        (State::Waiting, pinned)
    } else if is(&[
        "PARKED",
        "PINNED",
        "TIMED_PARKED",
        "TIMED_PINNED",
        "TIMED_WAIT",
    ]) {
        (State::TimedWaiting, pinned)
    } else if is(&["BLOCKED"]) {
        (State::Blocked, false)
    } else {
        // Up to JDK 23, one that blocks on a monitor or waits on it stays mounted, and its carrier
        // has the state.
        let carried = thread.get("carrierThread").map(platform_state);
        match carried {
            Ok(state @ (State::Blocked | State::Waiting | State::TimedWaiting))
                if !thread.has("blockPermit") =>
            {
                (state, true)
            }
            _ => (State::Runnable, false),
        }
    }
}
