//! Holders that sleep only between two looks at something that they wait for.
//!
//! A loop with a sleep in it is a wait that no queue records. What it waits for shows in its
//! variables: the exception of a borrow that has failed, or a task that cannot end because it wants
//! a member itself.

use hashbrown::HashMap;

use crate::heap::{Object, ObjectId};
use crate::jvm::{Completers, Executors, JavaThread, Jvm};
use crate::knowledge::{CLASSES, is_collection};
use crate::model::{
    Activity, Address, Frame, Future, Helpers, Label, Pool, ResourceKind, Snapshot, Wait,
};

const ELEMENTS_LOOKED_AT: usize = 64;

pub fn add<'h>(jvm: &Jvm<'h>, executors: &Executors<'h>, snapshot: &mut Snapshot) {
    let sleepers = sleeping_holders(snapshot);
    if sleepers.is_empty() {
        return;
    }
    let (completers, counters) = (
        Completers::new(jvm, executors),
        counters_of_waiters(jvm, snapshot, &sleepers),
    );
    for at in sleepers {
        let (sleeper, id) = (&jvm.threads.all[at], snapshot.threads[at].id);
        let variables = variables(jvm, sleeper);
        if let Some(label) = variables
            .iter()
            .find_map(|&failure| pool_that_refused(failure, jvm, snapshot))
        {
            let waiters = &mut snapshot.pools[label.index()].waiters;
            waiters.insert(waiters.partition_point(|&other| other < id), id);
            snapshot.threads[at].wait = Some(Wait {
                on: label,
                timed: true,
            });
            continue;
        }
        let of_a_task = |&task: &Object<'h>| {
            Some((
                task,
                workers_that_want_a_member(task, &completers, snapshot)?,
            ))
        };
        let of_a_counter =
            |&counter: &Object<'h>| Some((counter, counters.get(&counter.id())?.clone()));
        let polled = variables
            .iter()
            .find_map(of_a_task)
            .or_else(|| variables.iter().find_map(of_a_counter));
        if let Some((object, helpers)) = polled {
            let label = Label::new(ResourceKind::Future, snapshot.futures.len());
            snapshot.threads[at].wait = Some(Wait {
                on: label,
                timed: false,
            });
            snapshot.futures.push(Future {
                label,
                address: object.id().into(),
                class: object.class_text(),
                runners: Vec::new(),
                queued_in: Vec::new(),
                helpers,
                waiters: vec![id],
            });
        }
    }
}

/// By their positions among the threads.
fn sleeping_holders(snapshot: &Snapshot) -> Vec<usize> {
    let loans = snapshot
        .pools
        .iter()
        .filter(|pool| pool.is_dry())
        .flat_map(|pool| &pool.loans);
    let holders = loans
        .flat_map(|loan| &loan.holders)
        .filter_map(|&id| snapshot.thread_index(id));
    let mut sleepers: Vec<usize> = holders
        .filter(|&at| snapshot.threads[at].activity == Activity::Sleeping)
        .collect();
    sleepers.sort_unstable();
    sleepers.dedup();
    sleepers
}

/// The locals of the application's frames, and what is in those that are collections.
fn variables<'h>(jvm: &Jvm<'h>, thread: &JavaThread<'h>) -> Vec<Object<'h>> {
    let mut variables = jvm
        .threads
        .locals_where(thread, |frame| frame.may_be_application);
    let collections = variables
        .iter()
        .filter(|local| local.is_array() || is_collection(local.class_name()));
    let elements: Vec<ObjectId> = collections
        .flat_map(|it| it.element_ids(ELEMENTS_LOOKED_AT))
        .flatten()
        .collect();
    variables.extend(elements.into_iter().filter_map(|id| jvm.heap.object(id)));
    variables
}

/// The one dry pool in whose code an exception, or one of its causes, was made.
fn pool_that_refused(failure: Object<'_>, jvm: &Jvm<'_>, snapshot: &Snapshot) -> Option<Label> {
    let origins: Vec<Frame> = failure
        .with_its_causes()
        .filter_map(|it| it.recorded_stack().into_iter().next())
        .collect();
    let has_made_it = |pool: &&Pool| {
        let addresses = pool
            .parts
            .iter()
            .map(|part| part.address)
            .chain([pool.address]);
        let mut parts = addresses.filter_map(|address| jvm.heap.object(ObjectId::new(address.0)?));
        parts.any(|part| origins.iter().any(|origin| part.is_a(&origin.class)))
    };
    let mut pools = snapshot
        .pools
        .iter()
        .filter(|pool| !origins.is_empty() && pool.is_dry())
        .filter(has_made_it);
    let first = pools.next()?;
    pools.next().is_none().then_some(first.label)
}

fn workers_that_want_a_member<'h>(
    task: Object<'h>,
    completers: &Completers<'_, 'h>,
    snapshot: &Snapshot,
) -> Option<Helpers> {
    let needs = CLASSES
        .polled_tasks
        .iter()
        .any(|class| task.is_a(class))
        .then(|| completers.needs(task))?;
    let wants_one = |&id: &Address| {
        snapshot
            .thread_index(id)
            .is_some_and(|at| snapshot.threads[at].waits_for_a_pool())
    };
    let is_held_up = |label: &Label| {
        snapshot.executors[label.index()]
            .workers
            .iter()
            .all(wants_one)
    };
    let helpers = Helpers {
        threads: needs
            .runners
            .into_iter()
            .map(Address::from)
            .filter(wants_one)
            .collect(),
        executors: needs.queued_in.into_iter().filter(is_held_up).collect(),
    };
    Some(helpers).filter(|helpers| *helpers != Helpers::default())
}

/// The latches, counters and flags that just one sleeper has, with the waiters of pools that have
/// them too and that run other code. What several sleepers have, or threads of one kind, belongs to
/// the whole program.
fn counters_of_waiters<'h>(
    jvm: &Jvm<'h>,
    snapshot: &Snapshot,
    sleepers: &[usize],
) -> HashMap<ObjectId, Helpers> {
    let mut had_by: HashMap<ObjectId, Vec<usize>> = HashMap::new();
    for &at in sleepers {
        let mut counters = variables(jvm, &jvm.threads.all[at]);
        counters.retain(|local| {
            CLASSES
                .polled_counters
                .iter()
                .any(|class| local.is_a(class))
        });
        counters
            .into_iter()
            .for_each(|counter| had_by.entry(counter.id()).or_default().push(at));
    }
    let places_with = |thread: &JavaThread<'h>, counter| {
        let depths = thread
            .locals
            .iter()
            .filter(|local| local.object == counter)
            .filter_map(|local| local.depth);
        depths
            .filter_map(|depth| jvm.threads.frames(thread).get(depth as usize))
            .collect::<Vec<_>>()
    };
    let helpers = |(counter, sleepers): (ObjectId, Vec<usize>)| {
        let sleeper = &jvm.threads.all[*sleepers
            .first()
            .filter(|first| sleepers.iter().all(|it| it == *first))?];
        let own = places_with(sleeper, counter);
        let is_own = |place: &&Frame| own.iter().any(|it| it.is_in_the_method_of(place));
        let runs_other_code = |other| !places_with(other, counter).iter().any(is_own);
        let others = jvm
            .threads
            .with_local(counter)
            .filter(|&other| runs_other_code(other));
        let threads: Vec<Address> = others
            .map(|other| other.id().into())
            .filter(|&id| snapshot.thread(id).waits_for_a_pool())
            .collect();
        (!threads.is_empty()).then_some((
            counter,
            Helpers {
                threads,
                executors: Vec::new(),
            },
        ))
    };
    had_by.into_iter().filter_map(helpers).collect()
}
