//! From a heap to a [`Snapshot`]: who waits, who holds, and what the holders are doing.

mod activity;
mod application;
mod helpers;
mod integrity;
mod liveness;
mod loans;
mod monitors;
mod pollers;
mod pools;
mod requests;
mod rescuers;
mod sessions;
mod unknown_pools;
mod waits;

pub use crate::pools::check_rules;

use rayon::prelude::*;

use crate::jvm::{Executors, JavaThread, Jvm};
use crate::knowledge::{FRAMES, Rules, is_jdk};
use crate::model::{
    Address, Dump, Executor, Fingerprint, Gap, Label, Note, ResourceKind, Snapshot, Text, Thread,
    Wait, stack,
};
use crate::ownership::{Hiding, add_hidden_holders, weaken_seeming_holds};
use crate::pools::{PoolFacts, readers};
use crate::progress::Progress;

/// So many that some are left when classes are loaded or unloaded between two dumps.
const PROCESS_MARKS: usize = 8;

pub fn capture(jvm: &Jvm<'_>, rules: &Rules, progress: &dyn Progress) -> Snapshot {
    progress.begin("pools", None);
    let mut snapshot = Snapshot {
        dump: describe_dump(jvm),
        application: application::read(jvm),
        gaps: integrity::gaps(jvm),
        threads: describe_threads(jvm),
        stacks: jvm.threads.stacks.clone(),
        ..Snapshot::default()
    };
    if let (used, of @ 2..) = jvm.heap.outline.heap_number {
        snapshot.notes.push(Note::SeveralHeaps {
            used: used as u32,
            of: of as u32,
        });
    }
    // Zeroed counters would read as idle pools.
    if snapshot.gaps.contains(&Gap::Redacted {
        numbers_intact: false,
    }) {
        return snapshot;
    }

    let executors = Executors::read(jvm);
    let readers = readers(jvm, rules);
    let readers: Vec<_> = readers.iter().map(Box::as_ref).collect();
    let mut found = pools::read(jvm, &readers, &mut snapshot.gaps);
    if found.anchors == 0 {
        let looked_for = readers
            .iter()
            .map(|reader| Text::symbol(reader.name()))
            .collect();
        snapshot.gaps.push(Gap::NoKnownPool { looked_for });
    }

    progress.begin("holders", None);
    let arrivals = requests::arrivals(jvm);
    let clock = loans::attribute(jvm, &executors, &arrivals, &mut snapshot, &mut found);
    snapshot
        .threads
        .iter_mut()
        .zip(arrivals)
        .for_each(|(thread, arrival)| thread.request_age = clock.since(arrival));
    let garbage = if snapshot.lacks_references() {
        0
    } else {
        liveness::drop_garbage(jvm, &mut found.pools)
    };
    snapshot
        .notes
        .extend((garbage > 0).then_some(Note::GarbagePools { pools: garbage }));

    let on_operand_stack = jvm.omits_operand_stacks();
    let hiding: Vec<Hiding> = found
        .pools
        .iter()
        .map(|facts| Hiding {
            by_compiler: loans::is_hot(facts),
            on_operand_stack,
        })
        .collect();
    add_pools(jvm, found.pools, &mut snapshot);
    waits::add_locks_and_futures(jvm, &executors, &mut snapshot);
    monitors::add_guesses(jvm, &mut snapshot);
    let overdue_ms = |due| clock.since(due).at_least_ms.filter(|&ms| ms > 0);
    let views = executors.all.iter();
    snapshot.executors = views
        .map(|view| Executor {
            overdue_ms: overdue_ms(view.first_due),
            ..view.facts.clone()
        })
        .collect();
    helpers::add(jvm, &executors, &mut snapshot);
    rescuers::add(jvm, &executors, &mut snapshot);
    add_hidden_holders(&mut snapshot, &hiding);
    weaken_seeming_holds(&mut snapshot);
    pollers::add(jvm, &executors, &mut snapshot);
    snapshot
        .gaps
        .extend(unknown_pools::gaps(jvm, &readers, &snapshot));
    snapshot.gaps.extend(activity::initialising(&snapshot));
    snapshot
}

/// Labels the pools, and gives each waiter its wait.
fn add_pools(jvm: &Jvm<'_>, pools: Vec<PoolFacts>, snapshot: &mut Snapshot) {
    for (index, facts) in pools.into_iter().enumerate() {
        let mut pool = facts.pool;
        pool.label = Label::new(ResourceKind::Pool, index);
        for waiter in facts.waiters {
            let thread = jvm
                .threads
                .index(waiter.thread)
                .map(|index| &mut snapshot.threads[index]);
            if let Some(thread) = thread.filter(|thread| thread.wait.is_none()) {
                thread.wait = Some(Wait {
                    on: pool.label,
                    timed: waiter.timed,
                });
                pool.waiters.push(thread.id);
            }
        }
        pool.waiters.sort_unstable();
        snapshot.pools.push(pool);
    }
}

fn describe_dump(jvm: &Jvm<'_>) -> Dump {
    let (heap, outline) = (jvm.heap, &jvm.heap.outline);
    // A symbol's id is its address in the JVM's own memory, which differs from one process to the
    // next. The JDK's classes come from an archive that may be mapped at a fixed address.
    let own_classes = heap
        .classes
        .all()
        .iter()
        .filter(|class| !is_jdk(&class.name) && !class.name.contains(['[', '+']));
    let symbols = own_classes.filter_map(|class| outline.class_names.get(&class.id));
    // Marks are saved in exports and compared across releases, so this hash must never change.
    let mut process_marks: Vec<u32> = symbols
        .map(|symbol| (symbol.0.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as u32)
        .collect();
    process_marks.sort_unstable();
    process_marks.truncate(PROCESS_MARKS);
    Dump {
        format: Text::symbol(outline.version),
        bytes: outline.bytes.len() as u64,
        objects: heap.objects,
        classes: heap.classes.all().len() as u64,
        taken_at_ms: outline.taken_at_ms,
        java_version: jvm.version().as_deref().and_then(Text::version),
        pid: jvm.pid(),
        process_marks,
    }
}

fn describe_threads<'h>(jvm: &Jvm<'h>) -> Vec<Thread> {
    let of_stack: Vec<_> = jvm
        .threads
        .stacks
        .par_iter()
        .map(|frames| stack::activity(frames))
        .collect();
    let is_async: Vec<bool> = jvm
        .threads
        .stacks
        .par_iter()
        .map(|frames| stack::has(frames, &FRAMES.runs_async))
        .collect();
    let describe = |thread: &JavaThread<'h>| {
        let (activity, socket) = activity::of_thread(
            jvm,
            thread,
            thread.stack.and_then(|stack| of_stack[stack as usize]),
        );
        let number = thread.object.int("tid").ok();
        Thread {
            id: thread.id().into(),
            name: Text::thread_name(&thread.name, number),
            fingerprint: Some(Fingerprint::of(&thread.name)),
            number,
            native: thread
                .object
                .int("eetop")
                .ok()
                .filter(|&native| native != 0)
                .map(|native| Address(native as u64)),
            is_virtual: thread.is_virtual,
            state: thread.state,
            activity,
            socket,
            stack: thread.stack,
            intercepted: thread
                .stack
                .filter(|&it| is_async[it as usize])
                .and_then(|_| application::intercepted(jvm, thread)),
            ..Thread::default()
        }
    };
    jvm.threads.all.par_iter().map(describe).collect()
}
