//! What to do about stalled workers and blocked event loops.

use crate::diagnosis::{Finding, Verdict};
use crate::model::stack::{self, Awaited};
use crate::model::{Activity, Basis, Frame, Grade, Lock, LockKind, State, Thread};
use crate::report::wording::Words;
use crate::report::wording::crowds::HEAP_DUMP;
use crate::report::wording::phrases::simple_name;

const UNLOCK: &str = "Unlock in a `finally` block, wherever this lock is taken.";

impl<'a> Words<'a> {
    pub fn crowd_fixes(&self, finding: &'a Finding) -> Vec<Option<String>> {
        if finding.kind == Verdict::EventLoopBlocked {
            let advice = "Do not block on an event loop. Use the asynchronous call, or hand this \
                 work to another executor.";
            let runs = |thread: &&Thread| thread.activity == Activity::Working;
            let spinning = self.threads(&finding.culprits).next().filter(runs);
            return vec![Some(
                spinning.map_or(advice.into(), |it| self.cure(finding, it)),
            )];
        }
        let to_confirm = "To see whether they move, take two thread dumps 10 s apart with `jcmd \
             PID Thread.print -l`, and pass both.";
        let to_confirm = (finding.evidence.has(Basis::UnknownDuration) && !self.has_a_series())
            .then(|| to_confirm.into());
        let is_held_across = |lock: &Lock| {
            let owner = lock
                .owner
                .filter(|owner| finding.culprits.binary_search(owner).is_ok());
            lock.kind != LockKind::ClassInit
                && owner.is_some_and(|id| self.snapshot.thread(id).activity != Activity::Idle)
        };
        let under_a_lock = self.snapshot.locks.iter().any(is_held_across);
        let under_a_lock = under_a_lock
            .then(|| "Keep this wait from under the lock, or give it a short limit.".into());
        let cure = self
            .threads(&finding.culprits)
            .next()
            .map(|first| self.cure(finding, first));
        let heap_dump = self.what_a_heap_dump_adds(finding);
        if finding.grade() == Grade::Suspected {
            vec![to_confirm, heap_dump, cure]
        } else {
            vec![cure, under_a_lock, heap_dump]
        }
    }

    fn what_a_heap_dump_adds(&self, finding: &'a Finding) -> Option<String> {
        let may_be_long_work = finding.evidence.has(Basis::MayBeLongWork);
        let adds = match self.pool_waited_in(finding) {
            _ if !self.snapshot.lacks_a_heap() => {
                let again =
                    "Take a second heap dump 10 s later and pass both, to see whether tasks end.";
                return (may_be_long_work && !self.is_compared()).then(|| again.into());
            }
            _ if may_be_long_work => "the backlog, and the age of Tomcat's and Jetty's requests",
            Some(stack::PoolWait {
                library: Some(_), ..
            }) => "who holds each connection, and so tell a leak from a deadlock or a slow server",
            _ => "peers, time-outs, queues, and who should complete a future",
        };
        Some(format!(
            "A heap dump would show {adds}. Take one with {HEAP_DUMP}; it pauses the JVM."
        ))
    }

    fn cure(&self, finding: &'a Finding, thread: &'a Thread) -> String {
        if let Some(wait) = self.pool_waited_in(finding) {
            let pool = if wait.library.is_some() {
                "the pool"
            } else {
                simple_name(&wait.frame.class)
            };
            if !self.possible_holders(finding).is_empty() {
                return "See first why the calls above do not return, and give them a time-out."
                    .into();
            }
            return format!(
                "Check that whatever is taken from {pool} goes back on every path, and \
                 limit the wait."
            );
        }
        if thread.is_blocked_on_io() {
            return self.cure_for_a_call(thread);
        }
        let frames = self.snapshot.stack(thread);
        let advice = match (thread.activity, stack::awaited(frames)) {
            (Activity::Sleeping, _) => {
                "Do not sleep on a worker. Limit the retries, or schedule them."
            }
            (Activity::Idle, _) => UNLOCK,
            _ if self.snapshot.wants_the_lock_of_an_ended_thread(thread) => UNLOCK,
            _ if stack::awaits_room(frames) => {
                "Find out why nobody takes from this queue: its consumer may have died, or \
                 may wait too. Use `offer` with a time limit."
            }
            (Activity::Working, _) => cure_for_a_runnable(thread, frames),
            (_, Awaited::Permit) => {
                "Find who should give a permit. Release in a `finally` block, and limit the wait."
            }
            (_, Awaited::Result) => {
                "Find who should complete what they wait for, on every path, and limit the wait."
            }
            (_, Awaited::Lock) => "Find the lock's owner, and see that it unlocks on every path.",
            _ if thread.state == State::Blocked && !self.has_a_thread_dump() => {
                "Add a thread dump with --threads. It shows who owns each monitor, and \
                 so settles whether this is a deadlock."
            }
            _ => "Find who should wake these threads, and limit the wait.",
        };
        advice.into()
    }

    pub fn cure_for_a_call(&self, thread: &Thread) -> String {
        let peer = thread
            .socket
            .as_ref()
            .and_then(|socket| socket.peer.as_deref())
            .unwrap_or("the peer");
        match thread.activity {
            Activity::Resolving => "Find out why the name server does not answer. No socket \
                 time-out covers a look-up."
                .into(),
            Activity::Logging => {
                "See that the log's pipe is read, or that its disk works. Use an appender \
                 that drops lines when it is full."
                    .into()
            }
            Activity::AwaitingProcess => {
                "Read the child's output and errors as they come, and wait \
                 for it with a time limit."
                    .into()
            }
            Activity::Connecting => format!(
                "Find out why {peer} cannot be reached. Give the client a connect time-out."
            ),
            Activity::Writing => {
                format!("Find out why {peer} does not read. No socket time-out covers a write.")
            }
            _ => format!(
                "Find out why {peer} does not answer. {}, so that a silent peer ends the call.",
                self.limit_the_read(thread)
            ),
        }
    }
}

fn cure_for_a_runnable(thread: &Thread, frames: &[Frame]) -> &'static str {
    match stack::blocking_native_call(thread, frames) {
        Some(native) if stack::is_in_the_file_system(native) => {
            "Find out why the disk, the network mount, the device or the pipe does not answer. \
             `cat /proc/PID/task/*/wchan` shows where the system waits."
        }
        Some(_) => {
            "Find out why this native call does not return. `jhsdb jstack --mixed` shows its frames."
        }
        None if stack::is_where_loops_are_endless(frames) => {
            "A map that threads change with no lock can loop for ever: use a concurrent one. \
             So can a regular expression that backtracks: rewrite it, or limit its input."
        }
        None => "Find out why this code does not end.",
    }
}
