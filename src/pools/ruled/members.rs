//! The idle and the lent members of a pool that a rule describes.

use hashbrown::{HashMap, HashSet};

use super::amount;
use crate::heap::{Object, ObjectId, Read};
use crate::jvm::Jvm;
use crate::knowledge::{Amount, CLASSES, FieldPath, PoolRule};
use crate::model::{Basis, Claimant};
use crate::pools::{Member, PoolFacts};

/// What a field says of some members.
pub enum Stock<'h> {
    Listed(Vec<Object<'h>>),
    Counted(u32),
}

impl<'h> Stock<'h> {
    pub fn read(pool: Object<'h>, path: &str) -> Read<Self> {
        if let Ok(count) = pool.count(path) {
            return Ok(Self::Counted(count));
        }
        let Some(store) = pool.nullable(path)? else {
            return Ok(Self::Listed(Vec::new()));
        };
        let members: Vec<Object<'h>> = if store.is_array() {
            store
                .slots()
                .flatten()
                .map(|id| store.resolve(id))
                .collect::<Read<_>>()?
        } else if let Ok(elements) = store.elements() {
            elements
        } else {
            // A map has its members as keys, unless those are threads or ids.
            let pairs = store.pairs().map_err(|_| store.unexpected())?;
            pairs
                .into_iter()
                .map(|(key, value)| if is_a_label(key) { value } else { key })
                .collect()
        };
        // A map of lists is several pools, one for each key.
        match members
            .iter()
            .find(|it| it.is_a("java.util.AbstractCollection") || it.is_a("java.util.AbstractMap"))
        {
            Some(list) => Err(list.unexpected()),
            None => Ok(Self::Listed(members)),
        }
    }

    pub fn len(&self) -> u32 {
        match self {
            Self::Listed(members) => members.len() as u32,
            Self::Counted(count) => *count,
        }
    }

    pub fn listed(&self) -> &[Object<'h>] {
        if let Self::Listed(members) = self {
            members
        } else {
            &[]
        }
    }
}

fn is_a_label(key: Object<'_>) -> bool {
    CLASSES.labels.iter().any(|class| key.is_a(class))
}

pub fn add<'h>(
    jvm: &Jvm<'h>,
    rule: &PoolRule,
    pool: Object<'h>,
    facts: &mut PoolFacts,
) -> Read<()> {
    let all_path = rule.all.as_ref().and_then(|all| all.get_ref().field());
    let paths = [&rule.idle, &rule.lent, &rule.permits]
        .into_iter()
        .flatten()
        .map(|path| path.get_ref().as_str());
    paths
        .chain(all_path)
        .for_each(|path| facts.add_parts(objects_along(pool, path)));

    let (idle, lent) = idle_and_lent(rule, pool, facts.pool.capacity)?;
    facts.idle_members = idle.listed().iter().map(Object::id).collect();
    (facts.pool.idle, facts.pool.borrowed) = (idle.len(), lent.len());
    let entries = match lent {
        Stock::Listed(entries) => Some(entries),
        Stock::Counted(_) => find_by_class(jvm, rule, pool, &idle),
    };
    if entries.is_none() {
        let by = if rule.pending.is_some() {
            Claimant::Callback
        } else {
            Claimant::Unseen
        };
        facts.missing = by.on(Basis::OnlyCounted);
    }
    facts.members = entries
        .into_iter()
        .flatten()
        .map(|entry| member(rule, entry))
        .collect::<Read<_>>()?;
    if let Some(path) = &rule.lent {
        add_keys(
            rule,
            pool.get(path.get_ref())
                .and_then(Object::pairs)
                .unwrap_or_default(),
            &mut facts.members,
        );
    }
    facts.last_moved = facts
        .members
        .iter()
        .filter_map(|member| member.borrowed_at)
        .max();
    Ok(())
}

/// A pool that files its loans by id may give its borrowers only the id, and a number in a variable
/// leaves no trace.
fn add_keys(rule: &PoolRule, pairs: Vec<(Object<'_>, Object<'_>)>, members: &mut [Member]) {
    let is_an_id = |key: Object<'_>| {
        is_a_label(key) && !key.is_a("java.lang.Thread") && !rule.borrower_keeps_it
    };
    let ids: HashMap<ObjectId, Object<'_>> = pairs
        .iter()
        .map(|&(key, member)| (member.id(), key))
        .collect();
    for member in members {
        if let Some(&id) = ids.get(&member.handles[0]).filter(|&&key| is_an_id(key)) {
            member
                .handles
                .extend((!id.is_a("java.lang.Number")).then(|| id.id()));
            member.otherwise = Some(Claimant::Unseen.on(Basis::OnlyCounted));
        }
    }
}

fn objects_along<'h>(pool: Object<'h>, path: &str) -> impl Iterator<Item = Object<'h>> {
    let ends = path
        .match_indices('.')
        .map(|(at, _)| at)
        .chain([path.len()]);
    // A small boxed number is one object for the whole JVM.
    ends.filter_map(move |end| pool.get(&path[..end]).ok())
        .filter(|part| !part.class_name().starts_with("java.lang.") || part.is_array())
}

fn idle_and_lent<'h>(
    rule: &PoolRule,
    pool: Object<'h>,
    limit: Option<u32>,
) -> Read<(Stock<'h>, Stock<'h>)> {
    let read = |path: &Option<FieldPath>| {
        path.as_ref()
            .map(|path| Stock::read(pool, path.get_ref()))
            .transpose()
    };
    let all = rule
        .all
        .as_ref()
        .map(|all| read_all(pool, all.get_ref(), rule))
        .transpose()?;
    if let (Some((flag, means_lent)), Some(all)) = (rule.flag(), &all) {
        let (mut idle, mut lent) = (Vec::new(), Vec::new());
        for &entry in all.listed() {
            let list = if is_set(entry, flag.get_ref())? == means_lent {
                &mut lent
            } else {
                &mut idle
            };
            list.push(entry);
        }
        return Ok((Stock::Listed(idle), Stock::Listed(lent)));
    }
    let idle = read(&rule.idle)?.expect("a rule has `idle` or `in_use`");
    let lent = match (read(&rule.lent)?, all, &idle) {
        (Some(lent @ Stock::Listed(_)), ..) | (Some(lent), None | Some(Stock::Counted(_)), _) => {
            lent
        }
        (_, Some(Stock::Listed(mut all)), Stock::Listed(idle)) => {
            let idle: HashSet<ObjectId> = idle.iter().map(Object::id).collect();
            all.retain(|member| !idle.contains(&member.id()));
            Stock::Listed(all)
        }
        (_, Some(all), _) => Stock::Counted(all.len().saturating_sub(idle.len())),
        (None, None, _) => {
            let permits = pool.get(
                rule.permits
                    .as_ref()
                    .expect("a rule has `lent`, `all` or `permits`")
                    .get_ref(),
            )?;
            Stock::Counted(
                limit
                    .unwrap_or(0)
                    .saturating_sub(permits.count("sync.state")?),
            )
        }
    };
    Ok((idle, lent))
}

/// A pool that is filled at the start has as many members as its limit, which may be
/// the length of an array.
fn read_all<'h>(pool: Object<'h>, all: &Amount, rule: &PoolRule) -> Read<Stock<'h>> {
    let is_the_idle_queues = |path: &str| {
        let idle = rule.idle.as_ref();
        idle.is_some_and(|idle| {
            path.strip_prefix(idle.get_ref().as_str())
                .is_some_and(|rest| rest.starts_with('.'))
        })
    };
    match all.field() {
        Some(path) if !is_the_idle_queues(path) => Stock::read(pool, path),
        _ => Ok(Stock::Counted(
            amount(pool, all)?.clamp(0, u32::MAX.into()) as u32
        )),
    }
}

/// A flag, a number or a reference.
pub fn is_set(entry: Object<'_>, path: &str) -> Read<bool> {
    entry
        .flag(path)
        .or_else(|_| Ok(entry.id_of(path)?.is_some()))
}

fn member(rule: &PoolRule, entry: Object<'_>) -> Read<Member> {
    let mut member = Member::new(entry);
    if let Some(item) = &rule.item {
        member.handles.extend(entry.id_of(item.get_ref())?);
    }
    if let Some(borrowed_at) = &rule.borrowed_at {
        member.set_borrowed(entry.millis(borrowed_at.get_ref())?);
    }
    Ok(member)
}

/// The instances of the members' class that are not idle. `None` if those of several pools cannot
/// be told apart.
fn find_by_class<'h>(
    jvm: &Jvm<'h>,
    rule: &PoolRule,
    pool: Object<'h>,
    idle: &Stock<'h>,
) -> Option<Vec<Object<'h>>> {
    let Stock::Listed(idle) = idle else {
        return None;
    };
    let class = rule.member_class.as_ref()?.get_ref();
    jvm.heap.classes.named(class).next()?;
    let pool_class = rule.class.get_ref();
    let by_pool = jvm.search_once(&format!("each {class} by its {pool_class}"), || {
        by_pool(jvm, class, pool_class)
    });
    let idle: HashSet<ObjectId> = idle.iter().map(Object::id).collect();
    let members = (*by_pool).as_ref()?.get(&pool.id()).into_iter().flatten();
    Some(jvm.objects(members.filter(|&member| !idle.contains(member))))
}

fn by_pool(
    jvm: &Jvm<'_>,
    member_class: &str,
    pool_class: &str,
) -> Option<HashMap<ObjectId, Vec<ObjectId>>> {
    let members = jvm.heap.instances(&[member_class]);
    let mut by_pool: HashMap<ObjectId, Vec<ObjectId>> = HashMap::new();
    for member in &members {
        let mut targets = member
            .references()
            .filter_map(|(_, id)| jvm.heap.object(id));
        if let Some(pool) = targets.find(|target| target.is_a(pool_class)) {
            by_pool.entry(pool.id()).or_default().push(member.id());
        }
    }
    // Where members refer to their pool, one that does not was made outside it.
    if by_pool.is_empty() {
        let [only] = jvm.heap.last_instances(&[pool_class], 2)[..] else {
            return None;
        };
        by_pool.insert(only.id(), members.iter().map(Object::id).collect());
    }
    Some(by_pool)
}
