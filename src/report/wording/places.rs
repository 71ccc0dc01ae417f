//! Where a thread is, what it is doing, and how a member is reached.

use rayon::prelude::*;

use super::Words;
use super::own_code::{Whereabouts, call};
use super::phrases::{count, duration, pool_title, simple_name, tally, weighted_tally};
use crate::knowledge::{FRAMES, is_jdk, is_lambda};
use crate::model::stack::{self, Awaited, PoolWait};
use crate::model::{
    Activity, Address, Frame, Label, LockKind, Origin, Path, ResourceKind, State, Thread,
};

const PLACES_SHOWN: usize = 2;
/// A site is told apart from this many stacks of the other side, the commonest first.
const STACKS_COMPARED: usize = 32;

/// A frame as Java prints it.
pub fn full_frame(frame: &Frame) -> String {
    let line = frame.line.map_or(String::new(), |line| format!(":{line}"));
    format!(
        "{}.{}({}{line})",
        frame.class,
        frame.method,
        frame.file.as_deref().unwrap_or("Unknown Source")
    )
}

fn kind_of_lock(kind: LockKind) -> &'static str {
    match kind {
        LockKind::Reentrant => "lock",
        LockKind::ReadWrite => "read-write lock",
        LockKind::Monitor => "monitor",
        LockKind::ClassInit => "class to be initialised",
        LockKind::Semaphore => "semaphore",
        LockKind::Latch => "latch",
    }
}

impl<'a> Words<'a> {
    pub fn site(&self, thread: &'a Thread) -> Option<String> {
        Some(self.code.site(self.whereabouts(thread), &[])?.to_string())
    }

    fn whereabouts(&self, thread: &'a Thread) -> Whereabouts<'a> {
        let paths = self
            .loans_of(thread.id)
            .iter()
            .filter_map(|&at| self.loan(at).path_of(thread.id));
        let depths = paths.filter_map(|path| {
            if let Origin::Local { frame, .. } = path.origin {
                frame
            } else {
                None
            }
        });
        Whereabouts {
            stack: self.snapshot.stack(thread),
            intercepted: thread.intercepted.as_deref(),
            holding_depth: depths.max().map(|depth| depth as usize),
        }
    }

    /// The commonest sites of these threads, each with a count if there are several.
    pub fn sites(&self, threads: impl Iterator<Item = &'a Thread>) -> Vec<String> {
        self.sites_beside(threads, &[])
    }

    /// The same, with the frames that tell them from `others`.
    pub fn sites_beside(
        &self,
        threads: impl Iterator<Item = &'a Thread>,
        others: &'a [Address],
    ) -> Vec<String> {
        let (code, others) = (
            self.code,
            tally(self.threads(others).map(|thread| (thread.stack, thread))),
        );
        let others: Vec<_> = others
            .iter()
            .take(STACKS_COMPARED)
            .map(|it| code.calls(self.snapshot.stack(it.first)))
            .collect();
        let alike = tally(threads.map(|thread| ((thread.stack, &thread.intercepted), thread)));
        let places: Vec<_> = alike
            .iter()
            .map(|group| (self.whereabouts(group.first), group.size))
            .collect();
        let sites: Vec<_> = places
            .par_iter()
            .filter_map(|&(at, size)| Some((code.site(at, &others)?, size)))
            .collect();
        // Sites that differ only in a library's line read the same.
        let distinct = weighted_tally(sites.iter().map(|(site, size)| (site, (), *size)));
        let groups = weighted_tally(distinct.iter().map(|it| (it.key.to_string(), (), it.size)));
        let line = |site: &String, size| {
            if groups.len() > 1 {
                format!("{site} ({})", count(size, "thread"))
            } else {
                site.clone()
            }
        };
        self.cut(
            groups
                .iter()
                .map(|group| line(&group.key, group.size))
                .collect(),
            PLACES_SHOWN,
            "places",
        )
    }

    /// One example of each shape of path.
    pub fn routes(&self, paths: impl Iterator<Item = &'a Path>) -> Vec<String> {
        let groups = tally(paths.map(|path| (self.route(path, false), path)));
        let line = |path, size| {
            if groups.len() > 1 {
                format!("{} ({})", self.route(path, true), count(size, "loan"))
            } else {
                self.route(path, true)
            }
        };
        self.cut(
            groups
                .iter()
                .map(|group| line(group.first, group.size))
                .collect(),
            PLACES_SHOWN,
            "paths",
        )
    }

    /// `local Pipeline 0x6ac40c088 > poolToJedisMap > Jedis, in Games.query(Games.java:40)`: the
    /// objects that the user knows, without the insides of the JDK's collections.
    pub fn route(&self, path: &Path, with_address: bool) -> String {
        let (start, starts_at_own) = match &path.origin {
            Origin::Local { .. } => ("local".to_owned(), false),
            Origin::ThreadLocal { .. } => ("thread-local".to_owned(), true),
            Origin::ThreadField { .. } => ("the thread's".to_owned(), true),
            Origin::Queue { executor } => (format!("task queued in {executor}:"), true),
            Origin::Static { class, field } => {
                (format!("static {}.{field}:", simple_name(class)), false)
            }
            Origin::Shared => ("shared".to_owned(), false),
            Origin::Unseen => ("unseen reference to".to_owned(), false),
            Origin::Garbage => ("dropped".to_owned(), false),
        };
        let skip_thread = usize::from(matches!(path.origin, Origin::ThreadLocal { .. }));
        let first_own = path
            .steps
            .iter()
            .skip(skip_thread)
            .position(|step| !is_jdk(&step.class))
            .map(|at| at + skip_thread);
        let steps = &path.steps[first_own.filter(|_| starts_at_own).unwrap_or(0)..];
        let Some((first, last)) = steps.first().zip(steps.last()) else {
            return start;
        };

        let noun = |class: &str| {
            if is_lambda(class) {
                format!("lambda of {}", simple_name(class))
            } else {
                simple_name(class).to_owned()
            }
        };
        let address = if with_address {
            format!(" {}", first.address)
        } else {
            String::new()
        };
        let mut parts = vec![format!("{start} {}{address}", noun(&first.class))];
        for (at, step) in steps
            .iter()
            .enumerate()
            .filter(|(_, step)| !is_jdk(&step.class))
        {
            let out_of_container = at > 0 && is_jdk(&steps[at - 1].class);
            parts.extend(step.field.iter().map(|field| {
                if out_of_container {
                    format!("{}.{field}", noun(&step.class))
                } else {
                    field.to_string()
                }
            }));
        }
        parts.extend((steps.len() > 1).then(|| noun(&last.class)));
        let runs = parts.chunk_by(|a, b| a == b).map(|run| {
            if run.len() > 1 {
                format!("{} ×{}", run[0], run.len())
            } else {
                run[0].clone()
            }
        });
        runs.collect::<Vec<_>>().join(" > ") + &self.holding_frame(path)
    }

    fn holding_frame(&self, path: &Path) -> String {
        if self.snapshot.is_suspended(path) {
            return ", the outer transaction that REQUIRES_NEW has suspended".into();
        }
        let Origin::Local {
            thread,
            frame: Some(depth),
        } = path.origin
        else {
            return String::new();
        };
        let frame = self
            .snapshot
            .stack(self.snapshot.thread(thread))
            .get(depth as usize);
        frame
            .filter(|frame| !frame.shown.is_generated && !frame.is_jdk)
            .map_or(String::new(), |frame| {
                format!(", in {}", self.code.call(frame))
            })
    }

    /// `waiting for P1`, `reading from db:5432 with no time-out`.
    pub fn doing(&self, thread: &Thread) -> String {
        let socket = thread.socket.as_ref();
        let peer = socket
            .and_then(|socket| socket.peer.as_deref())
            .unwrap_or("a socket");
        let limit = match socket.and_then(|socket| socket.timeout_ms) {
            Some(0) => " with no time-out".to_owned(),
            Some(ms) => format!(" with a time-out of {}", duration(ms.into())),
            None => String::new(),
        };
        let frames = self.snapshot.stack(thread);
        let is_parked = thread.activity == Activity::Waiting
            && thread.state != State::Blocked
            && !thread.waits_for_a_pool();
        if let Some(wait) = is_parked.then(|| self.pool_wait_of(thread)).flatten() {
            let class = || format!("waiting in {}", simple_name(&wait.frame.class));
            return wait
                .library
                .map_or_else(class, |library| format!("waiting for a pool of {library}"));
        }
        match (thread.wait, thread.activity) {
            (Some(wait), _) if wait.on.kind == ResourceKind::Future => {
                "waiting for a future".into()
            }
            // Threads that each have a lock or a latch of their own are still doing the same.
            (Some(wait), _) if !wait.on.is_pool() && self.snapshot.waiters(wait.on).len() == 1 => {
                format!(
                    "waiting for a {}",
                    kind_of_lock(self.snapshot.locks[wait.on.index()].kind)
                )
            }
            (Some(wait), _) => format!("waiting for {}", self.noun(wait.on)),
            (_, Activity::Working) if thread.state == State::Unknown => {
                "in an unknown state".into()
            }
            (_, Activity::Working) => match stack::blocking_native_call(thread, frames) {
                Some(native) => format!("in a call to {}", call(native)),
                None => "running".into(),
            },
            (_, Activity::Idle) => "idle".into(),
            (_, Activity::Sleeping) => "sleeping".into(),
            (_, Activity::Reading) => format!("reading from {peer}{limit}"),
            (_, Activity::Listening) => format!("listening to {peer}{limit}"),
            (_, Activity::Writing) => format!("writing to {peer}"),
            (_, Activity::Connecting) => format!("connecting to {peer}"),
            (_, Activity::Resolving) => "looking up a host name".into(),
            (_, Activity::Logging) => {
                format!(
                    "writing a log in {}",
                    stack::log_writer(frames).map_or("a file", |it| simple_name(&it.class))
                )
            }
            (_, Activity::AwaitingProcess) => "waiting for a child process".into(),
            (_, Activity::Waiting) => match stack::awaited(frames) {
                Awaited::Result
                    if !stack::has(stack::top(frames), &FRAMES.awaits_other_threads) =>
                {
                    "waiting for a future".into()
                }
                Awaited::Lock => "waiting for a lock".into(),
                Awaited::Work if thread.state == State::Blocked => "blocked on a monitor".into(),
                Awaited::Result | Awaited::Permit | Awaited::Work => {
                    let is_the_jdks = |frame: &&Frame| frame.is_jdk;
                    let has_a_caller = !frames.iter().all(|frame| is_the_jdks(&frame));
                    let called = frames
                        .iter()
                        .take_while(is_the_jdks)
                        .last()
                        .filter(|_| has_a_caller);
                    called.map_or("waiting".into(), |called| {
                        format!("waiting in {}", call(called))
                    })
                }
            },
        }
    }

    pub fn pool_wait_of(&self, thread: &Thread) -> Option<PoolWait<'a>> {
        let (stack, snapshot) = (thread.stack? as usize, self.snapshot);
        *self.pool_waits[stack].get_or_init(|| stack::pool_wait(&snapshot.stacks[stack]))
    }

    pub fn is_a_join(&self, label: Label) -> bool {
        label.kind == ResourceKind::Future
            && self
                .snapshot
                .thread_index(self.snapshot.futures[label.index()].address)
                .is_some()
    }

    /// If the label stands for the initialisation of a class, that class.
    pub fn initialised_class(&self, label: Label) -> Option<String> {
        let lock =
            (label.kind == ResourceKind::Lock).then(|| &self.snapshot.locks[label.index()])?;
        let class = lock.class.as_deref().map_or("a class", simple_name);
        (lock.kind == LockKind::ClassInit).then(|| class.to_owned())
    }

    /// `P1`, `monitor L2`, `executor E1`.
    pub fn noun(&self, label: Label) -> String {
        let kind = match label.kind {
            ResourceKind::Pool => return label.to_string(),
            ResourceKind::Future if self.is_a_join(label) => "join",
            ResourceKind::Future => "future",
            ResourceKind::Executor => "executor",
            ResourceKind::Lock => match self.initialised_class(label) {
                Some(class) => return format!("the initialisation of {class} ({label})"),
                None => kind_of_lock(self.snapshot.locks[label.index()].kind),
            },
        };
        format!("{kind} {label}")
    }

    /// What a label stands for, beyond its kind.
    pub fn title(&self, label: Label) -> String {
        let (snapshot, index) = (self.snapshot, label.index());
        match label.kind {
            ResourceKind::Pool => pool_title(&snapshot.pools[index]),
            ResourceKind::Lock => snapshot.locks[index]
                .address
                .map_or(String::new(), |address| address.to_string()),
            ResourceKind::Future => simple_name(&snapshot.futures[index].class).to_owned(),
            ResourceKind::Executor if snapshot.executors[index].carries_virtual_threads => {
                "carriers of virtual threads".into()
            }
            ResourceKind::Executor => snapshot.executors[index]
                .workers
                .first()
                .map_or(String::new(), |&id| {
                    super::phrases::family(&snapshot.thread(id).name).to_owned()
                }),
        }
    }
}
