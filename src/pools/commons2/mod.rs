//! Apache commons-pool2, plain and keyed. The clients built on it add what they know
//! in their own files.

mod dbcp;
mod dbcp_by_user;
mod jedis;
mod lettuce;

use super::facts::share_limit;
use super::{Member, PoolFacts, PoolReader};
use crate::heap::{Object, Read};
use crate::jvm::{Jvm, Stamp};
use crate::model::{Counters, Frame, Purpose, Role, Text};

pub struct CommonsPool2;

/// A library that keeps its connections in a commons-pool2 pool.
trait Client: Sync {
    fn made(&self, factory: Object<'_>, sample: Option<Object<'_>>) -> bool;

    /// Adds the library's name, the endpoint, and whatever it knows of the members. Nothing here is
    /// needed for a proof, so what cannot be read is left unsaid.
    fn describe<'h>(&self, jvm: &Jvm<'h>, pool: Object<'h>, facts: &mut PoolFacts);
}

const CLIENTS: [&dyn Client; 4] = [
    &jedis::Jedis,
    &dbcp::Dbcp2,
    &dbcp_by_user::Dbcp2ByUser,
    &lettuce::Lettuce,
];

impl PoolReader for CommonsPool2 {
    fn name(&self) -> &str {
        "commons-pool2 (Jedis, Lettuce, DBCP2, Carmine)"
    }

    fn anchors(&self) -> Vec<&str> {
        vec!["impl.BaseGenericObjectPool"]
    }

    fn bookkeeping(&self) -> Vec<&str> {
        let own = [
            "impl.DefaultPooledObject",
            "impl.BaseGenericObjectPool$IdentityWrapper",
            "impl.GenericKeyedObjectPool$ObjectDeque",
            "datasources.PooledConnectionAndInfo",
            "cpdsadapter.PooledConnectionImpl",
            // Spring's record of where each connection came from.
            "LettucePoolingConnectionProvider",
        ];
        own.into_iter().chain(lettuce::plumbing()).collect()
    }

    fn transit_frames(&self) -> Vec<&str> {
        vec![
            "GenericObjectPool.borrowObject",
            "GenericObjectPool.returnObject",
            "GenericObjectPool.invalidateObject",
            "GenericKeyedObjectPool.borrowObject",
            "GenericKeyedObjectPool.returnObject",
            "GenericKeyedObjectPool.invalidateObject",
        ]
    }

    fn creation_frames(&self) -> Vec<&str> {
        vec!["GenericObjectPool.create", "GenericKeyedObjectPool.create"]
    }

    fn read<'h>(&self, jvm: &Jvm<'h>, pool: Object<'h>) -> Read<Vec<PoolFacts>> {
        if !pool.has("poolMap") {
            return Ok(vec![read_deque(jvm, pool, pool, "maxTotal")?]);
        }
        if dbcp::pools_statements(pool.get("factory")?) {
            return Ok(Vec::new());
        }
        // A key is never printed: Carmine's holds the password.
        let deques = pool.get("poolMap")?.values()?;
        let mut keys = deques
            .into_iter()
            .map(|deque| read_deque(jvm, pool, deque, "maxTotalPerKey"))
            .collect::<Read<Vec<_>>>()?;
        share_limit(&mut keys, pool, "maxTotal", pool.int("maxTotal")?);
        Ok(keys)
    }
}

/// `store` is the pool itself, or one key's `ObjectDeque`. Their fields have the same names.
fn read_deque<'h>(
    jvm: &Jvm<'h>,
    pool: Object<'h>,
    store: Object<'h>,
    limit: &str,
) -> Read<PoolFacts> {
    let mut facts = PoolFacts::new("commons-pool2", Purpose::Other, pool);
    let (deque, all) = (store.get("idleObjects")?, store.get("allObjects")?);
    let not_empty = deque.get("notEmpty")?;
    facts.add_parts([
        store,
        deque,
        not_empty,
        deque.get("lock")?,
        deque.get("lock.sync")?,
        all,
    ]);
    facts.set_capacity(limit, pool.int(limit)?);
    facts.pool.idle = deque.count("count")?;
    facts.pool.closed = pool.flag("closed")?;
    facts.pool.fails_fast = !pool.flag("blockWhenExhausted")?;
    facts.set_name(jmx_name(pool));
    let reclaims = read_settings(pool, &mut facts)?;

    let (mut members, mut latest, mut all_are_new) = (Vec::new(), 0, true);
    for pooled in all.values()? {
        let borrowed_at = pooled.millis("lastBorrowInstant|lastBorrowTimeMillis|lastBorrowTime")?;
        let returned_at = pooled.millis("lastReturnInstant|lastReturnTimeMillis|lastReturnTime")?;
        latest = latest.max(borrowed_at).max(returned_at);
        let state = pooled.constant("state")?;
        // One that is being returned, or that a borrower has found the evictor
        // testing, is not in the deque.
        let is_out =
            state == "RETURNING" || state.ends_with("_RETURN_TO_HEAD") || state == "VALIDATION";
        if state != "ALLOCATED" && !(is_out && jvm.is_in_hand(pooled)) {
            facts.idle_members.extend(pooled.id_of("object")?);
        } else {
            let mut member = Member::new(pooled.get("object")?);
            if returned_at > borrowed_at && state != "ALLOCATED" {
                member.set_noted(returned_at);
            } else {
                member.set_borrowed(borrowed_at);
            }
            all_are_new &= pooled.int("borrowedCount").is_ok_and(|loans| loans == 1);
            member.parts.push(pooled.id());
            member.loan.reclaimable = reclaims;
            member.loan.borrow_stack = borrow_stack(pooled);
            members.push(member);
        }
    }
    facts.set_members(members);
    facts.last_moved = Stamp::wall(latest);
    facts.pool.changing = store
        .count("createCount")?
        .saturating_sub(facts.pool.borrowed.saturating_add(facts.pool.idle));
    facts.pool.counters = Some(read_counters(pool, facts.pool.borrowed, all_are_new)?);
    facts.borrows = facts.pool.counters.map(|counters| counters.borrowed);

    facts.add_waiters(jvm.condition_waiters(not_empty)?);
    if store
        .int("makeObjectCount")
        .is_ok_and(|running| running > 0)
    {
        add_waiters_for_creation(jvm, store, &mut facts);
    }

    // A factory may keep a list of all that it has made.
    let factory = pool.get("factory")?;
    facts.add_parts([factory]);
    let sample = facts
        .members
        .iter()
        .map(|member| &member.handles[0])
        .chain(&facts.idle_members)
        .next()
        .and_then(|&id| jvm.heap.object(id));
    if let Some(client) = CLIENTS.iter().find(|client| client.made(factory, sample)) {
        client.describe(jvm, pool, &mut facts);
    }
    Ok(facts)
}

/// `all_are_new` says that each of the `lent` members is on its first loan.
fn read_counters(pool: Object<'_>, lent: u32, all_are_new: bool) -> Read<Counters> {
    let (destroyed, failed_validation) = (
        pool.int("destroyedCount")?,
        pool.int("destroyedByBorrowValidationCount")?,
    );
    let thrown_away = destroyed
        .saturating_sub(failed_validation)
        .saturating_sub(pool.int("destroyedByEvictorCount")?);
    Ok(Counters {
        borrowed: pool.int("borrowedCount")? as u64,
        created: pool.int("createdCount")? as u64,
        destroyed: destroyed as u64,
        failed_validation: failed_validation as u64,
        failing_now: false,
        replacing: all_are_new && (1..=thrown_away).contains(&lent.into()),
    })
}

/// Returns whether the evictor takes abandoned members back.
fn read_settings(pool: Object<'_>, facts: &mut PoolFacts) -> Read<bool> {
    let wait = pool.field_name("maxWaitDuration|maxWait|maxWaitMillis")?;
    facts.set(
        Role::WaitLimit,
        if wait == "maxWaitMillis" {
            wait
        } else {
            "maxWait"
        },
        pool.millis(wait)?,
    );
    facts.set(Role::Validate, "testOnBorrow", pool.flag("testOnBorrow")?);
    let min_idle = pool.field_name("minIdle|minIdlePerKey")?;
    facts.set(Role::MinIdle, min_idle, pool.int(min_idle)?);
    if !pool.has("abandonedConfig") {
        return Ok(false);
    }
    let config = pool.nullable("abandonedConfig")?;
    let flag = |name| config.map_or(Ok(false), |config| config.flag(name));
    facts.set(
        Role::Reclaim,
        "removeAbandonedOnMaintenance",
        flag("removeAbandonedOnMaintenance")?,
    );
    if flag("removeAbandonedOnBorrow")? {
        facts.set(Role::ReclaimOnBorrow, "removeAbandonedOnBorrow", true);
    }
    facts.set(Role::TrackBorrows, "logAbandoned", flag("logAbandoned")?);
    Ok(flag("removeAbandonedOnMaintenance")? && pool.id_of("evictor")?.is_some())
}

/// Since 2.4.3, a borrower that finds the pool full while a factory call runs stays in `create`
/// until that call ends: in `Object.wait`, or since 2.12.1 in a busy loop if it has no time limit.
fn add_waiters_for_creation<'h>(jvm: &Jvm<'h>, store: Object<'h>, facts: &mut PoolFacts) {
    // A creator has the factory's frames on top of `create`. A waiter has only the
    // JDK's and the pool's own.
    let waits_in_create = |frames: &[Frame]| {
        let mut top = frames
            .iter()
            .take_while(|frame| frame.is_jdk || frame.class.ends_with("ObjectPool"));
        top.any(|frame| frame.is_any(&CommonsPool2.creation_frames()))
    };
    facts.add_waiters(
        jvm.threads
            .with_local(store.id())
            .filter(|thread| waits_in_create(jvm.threads.frames(thread))),
    );
}

/// `borrowedBy` is an exception up to 2.4.2, and later has a snapshot: a throwable,
/// or just the classes.
fn borrow_stack(pooled: Object<'_>) -> Vec<Frame> {
    let Ok(record) = pooled
        .get("borrowedBy.snapshot")
        .or_else(|_| pooled.get("borrowedBy"))
    else {
        return Vec::new();
    };
    let Ok(classes) = record.get("stack").and_then(Object::elements) else {
        return record.recorded_stack();
    };
    let classes = classes
        .into_iter()
        .filter_map(|weak| pooled.heap.classes.get(weak.id_of("referent").ok()??));
    classes
        .map(|class| Frame::without_line(Text::symbol(&class.name), "?".into()))
        .collect()
}

/// The name under which the pool is registered, unless it is the default `pool`, `pool2` and so on.
fn jmx_name(pool: Object<'_>) -> Option<String> {
    let canonical = pool.text("objectName|oname._canonicalName")?;
    let name = canonical
        .split([':', ','])
        .find_map(|property| property.strip_prefix("name="))?;
    (name.trim_end_matches(|c: char| c.is_ascii_digit()) != "pool").then(|| name.to_owned())
}
