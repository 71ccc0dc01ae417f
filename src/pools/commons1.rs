//! Apache commons-pool 1.5 and 1.6, and DBCP 1.4 on it. Lent members are only counted, so they are
//! found by class.

use std::collections::BTreeMap;

use hashbrown::{HashMap, HashSet};

use super::facts::share_limit;
use super::{Member, PoolFacts, PoolReader, jdbc};
use crate::heap::{Heap, Object, ObjectId, Read};
use crate::jvm::{Jvm, Stamp};
use crate::knowledge::is_jdk;
use crate::model::{Basis, Claimant, Purpose, Role};

const PLAIN: &str = "pool.impl.GenericObjectPool";
const KEYED: &str = "pool.impl.GenericKeyedObjectPool";
const WHEN_EXHAUSTED_FAIL: i64 = 0;
const WHEN_EXHAUSTED_GROW: i64 = 2;

pub struct CommonsPool1;

impl PoolReader for CommonsPool1 {
    fn name(&self) -> &str {
        "commons-pool 1.x (DBCP 1.4)"
    }

    fn anchors(&self) -> Vec<&str> {
        vec![PLAIN, KEYED]
    }

    fn bookkeeping(&self) -> Vec<&str> {
        vec!["GenericKeyedObjectPool$ObjectTimestampPair"]
    }

    fn transit_frames(&self) -> Vec<&str> {
        super::commons2::CommonsPool2.transit_frames()
    }

    fn creation_frames(&self) -> Vec<&str> {
        vec!["*.makeObject"]
    }

    fn read<'h>(&self, jvm: &Jvm<'h>, pool: Object<'h>) -> Read<Vec<PoolFacts>> {
        let factory = pool.nullable("_factory")?;
        if factory.is_some_and(|factory| factory.is_a("dbcp.PoolingConnection")) {
            return Ok(Vec::new());
        }
        if pool.is_a(KEYED) {
            let queues = pool.get("_poolMap")?.values()?;
            let mut keys = queues
                .into_iter()
                .map(|queue| read_queue(jvm, pool, queue))
                .collect::<Read<Vec<_>>>()?;
            share_limit(
                &mut keys,
                pool,
                "maxTotal",
                Some(pool.int("_maxTotal")?)
                    .filter(|&total| total > 0)
                    .unwrap_or(-1),
            );
            return Ok(keys);
        }
        let mut facts = read_queue(jvm, pool, pool)?;
        facts.add_parts(factory);
        let idle: HashSet<ObjectId> = facts.idle_members.iter().copied().collect();
        let all = match factory {
            Some(factory) if factory.is_a("dbcp.PoolableConnectionFactory") => {
                Some(dbcp_members(jvm, pool, factory, &mut facts))
            }
            _ if facts.pool.borrowed > 0 => members_by_class(jvm, pool),
            _ => None,
        };
        let is_dbcp = facts.pool.purpose == Purpose::Database;
        if let Some(all) = all {
            facts.missing = Claimant::Nobody.on(Basis::Unreferenced);
            facts.members = all
                .into_iter()
                .filter(|member| !idle.contains(&member.id()))
                .map(|object| member(object, is_dbcp))
                .collect();
            facts.last_moved = facts
                .members
                .iter()
                .filter_map(|member| member.used_at)
                .max();
        }
        Ok(vec![facts])
    }
}

fn member(object: Object<'_>, is_dbcp: bool) -> Member {
    // DBCP notes the borrow, and then each new statement.
    let used_at = object
        .int("lastUsed")
        .ok()
        .filter(|_| is_dbcp)
        .and_then(Stamp::wall);
    let mut member = Member {
        used_at,
        is_wrapped: is_dbcp,
        ..Member::new(object)
    };
    member.loan.borrow_stack = object
        .get("createdBy")
        .map(Object::recorded_stack)
        .unwrap_or_default();
    member
}

/// `queue` is the pool itself, or one key's `ObjectQueue`.
fn read_queue<'h>(jvm: &Jvm<'h>, pool: Object<'h>, queue: Object<'h>) -> Read<PoolFacts> {
    let mut facts = PoolFacts::new("commons-pool", Purpose::Other, pool);
    facts.add_parts([queue]);
    let grows = pool.int("_whenExhaustedAction")? == WHEN_EXHAUSTED_GROW;
    facts.set_capacity(
        "maxActive",
        if grows { -1 } else { pool.int("_maxActive")? },
    );
    facts.pool.fails_fast = pool.int("_whenExhaustedAction")? == WHEN_EXHAUSTED_FAIL;
    facts.set(Role::WaitLimit, "maxWait", pool.int("_maxWait")?);
    facts.set_idle(idle_members(queue)?);
    facts.pool.borrowed = queue.count("_numActive|activeCount")?;
    facts.pool.changing = queue.count("_numInternalProcessing|internalProcessingCount")?;
    facts.pool.closed = pool.flag("closed")?;
    facts.missing = Claimant::Unseen.on(Basis::OnlyCounted);

    // Each waiter has a latch of its own, which does not name it.
    for latch in pool.get("_allocationQueue")?.elements()? {
        let for_this_key = queue == pool || latch.id_of("_pool")? == Some(queue.id());
        if for_this_key && latch.id_of("_pair")?.is_none() && !latch.flag("_mayCreate")? {
            facts.add_parts([latch]);
            facts.add_waiters(
                jvm.threads
                    .with_local(latch.id())
                    .filter(|thread| thread.is_waiting()),
            );
        }
    }
    Ok(facts)
}

fn idle_members(queue: Object<'_>) -> Read<Vec<ObjectId>> {
    let list = queue.get("_pool|queue")?;
    let nodes = list
        .chain("_head._next", "_next")
        .take(list.count("_size")? as usize);
    nodes
        .filter_map(|node| node.and_then(|node| node.id_of("_val.value")).transpose())
        .collect()
}

fn dbcp_members<'h>(
    jvm: &Jvm<'h>,
    pool: Object<'h>,
    factory: Object<'h>,
    facts: &mut PoolFacts,
) -> Vec<Object<'h>> {
    facts.pool.library = "DBCP".into();
    jdbc::describe(facts, factory.text("_connFactory._connectUri"));
    jvm.pointing_at("dbcp.BasicDataSource", "connectionPool", pool)
        .into_iter()
        .for_each(|source| facts.known_as(source));
    if pool.flag("config.removeAbandoned") == Ok(true) {
        facts.set(Role::ReclaimOnBorrow, "removeAbandoned", true);
        facts.add_parts(pool.get("trace"));
    }
    let members = jvm.pointing_at("dbcp.PoolableConnection", "_pool", pool);
    members
        .into_iter()
        .filter(|member| member.flag("_closed") != Ok(true))
        .collect()
}

/// The instances of the members' class that belong to this pool. `None` if the class or the pool
/// cannot be told.
fn members_by_class<'h>(jvm: &Jvm<'h>, pool: Object<'h>) -> Option<Vec<Object<'h>>> {
    let factory = factory_class(pool)?;
    let by_pool = jvm.search_once(&format!("members made by {factory}"), || {
        members_made_by(jvm, factory)
    });
    let members = (*by_pool).as_ref()?.get(&pool.id())?;
    Some(jvm.objects(members))
}

fn factory_class(pool: Object<'_>) -> Option<&str> {
    pool.get("_factory").ok().map(Object::class_name)
}

/// The members of each pool with this kind of factory: those that point back at it, or all of them
/// if it is the only such pool.
fn members_made_by(jvm: &Jvm<'_>, factory: &str) -> Option<HashMap<ObjectId, Vec<ObjectId>>> {
    let mut pools = jvm.heap.instances(&[PLAIN]);
    pools.retain(|&pool| factory_class(pool) == Some(factory));
    let idle = pools
        .iter()
        .find_map(|&pool| jvm.heap.object(idle_members(pool).ok()?.pop()?));
    let class = idle
        .map(Object::class_name)
        .or_else(|| class_named_by(jvm, factory))
        .or_else(|| class_pointing_back(jvm, &pools))
        .filter(|class| !is_jdk(class))?;

    let mut by_pool: HashMap<ObjectId, Vec<ObjectId>> =
        pools.iter().map(|pool| (pool.id(), Vec::new())).collect();
    for member in jvm.heap.instances(&[class]) {
        let mut its_pools: HashSet<ObjectId> = member
            .references()
            .map(|(_, target)| target)
            .filter(|target| by_pool.contains_key(target))
            .collect();
        if let [only] = pools[..] {
            its_pools.insert(only.id());
        } else if its_pools.is_empty() {
            return None;
        }
        for pool in its_pools {
            by_pool.entry(pool).or_default().push(member.id());
        }
    }
    Some(by_pool)
}

/// With no idle member to look at: a `SessionFactory` makes the `Session` of its own package.
fn class_named_by<'h>(jvm: &Jvm<'h>, factory: &str) -> Option<&'h str> {
    let (package, name) = factory.rsplit_once('.')?;
    let stem = name
        .rsplit('$')
        .next()?
        .strip_suffix("Factory")?
        .trim_end_matches("Object")
        .replace("Poolable", "");
    let is_it = |class: &str| {
        class.rsplit_once('.').is_some_and(|(theirs, name)| {
            theirs == package && name.rsplit('$').next() == Some(&stem)
        })
    };
    // An interface has no fields, and no instances to find.
    let mut classes = jvm
        .heap
        .classes
        .all()
        .iter()
        .filter(|class| is_it(&class.name) && class.has_fields());
    classes.next().map(|class| class.name.as_str())
}

/// Or else the one class that has as many instances pointing at a pool as that has members.
fn class_pointing_back<'h>(jvm: &Jvm<'h>, pools: &[Object<'h>]) -> Option<&'h str> {
    let mut references = jvm
        .heap
        .referrers(&pools.iter().map(Object::id).collect(), Heap::POPULAR)
        .references;
    references.sort_unstable();
    references
        .chunk_by(|a, b| a.to == b.to)
        .find_map(|to_one_pool| {
            let pool = jvm.heap.object(to_one_pool[0].to)?;
            let mut counts = BTreeMap::<&str, u32>::new();
            for referrer in jvm.objects(to_one_pool.iter().map(|reference| &reference.from)) {
                *counts.entry(referrer.class_name()).or_default() += 1;
            }
            let lent = pool.count("_numActive").ok()?;
            let members =
                lent.max(2)..=lent.saturating_add(pool.count("_numInternalProcessing").ok()?);
            counts.retain(|class, count| {
                members.contains(count) && !is_jdk(class) && !class.contains("$$")
            });
            counts
                .pop_first()
                .filter(|_| counts.is_empty())
                .map(|(class, _)| class)
        })
}
