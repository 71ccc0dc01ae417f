//! Numbers, times, names and lists.

use std::hash::Hash;

use hashbrown::HashMap;

pub use crate::model::family;
use crate::model::{Label, Pool, Purpose, Thread};

/// `1 thread`, `400 threads`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Picks the form that agrees with a number.
pub fn agree<'a>(number: usize, one: &'a str, several: &'a str) -> &'a str {
    if number == 1 { one } else { several }
}

pub fn duration(ms: u64) -> String {
    const MINUTE: u64 = 60;
    const HOUR: u64 = 60 * MINUTE;
    const DAY: u64 = 24 * HOUR;
    // A unit is used from two of it on, so that rounding down never loses half.
    match ms / 1000 {
        0 => format!("{ms}ms"),
        seconds if seconds < 2 * MINUTE => format!("{seconds}s"),
        seconds if seconds < 2 * HOUR => format!("{}m", seconds / MINUTE),
        seconds if seconds < 2 * DAY => format!("{}h", seconds / HOUR),
        seconds => format!("{}d", seconds / DAY),
    }
}

/// `12s`, or `12s to 47m`.
pub fn span(ages: impl Iterator<Item = u64> + Clone) -> Option<String> {
    let (least, most) = (duration(ages.clone().min()?), duration(ages.max()?));
    Some(if least == most {
        most
    } else {
        format!("{least} to {most}")
    })
}

pub fn instant(ms: u64) -> String {
    let time = i64::try_from(ms)
        .ok()
        .and_then(|ms| jiff::Timestamp::from_millisecond(ms).ok());
    time.map_or("an unknown time".into(), |time| {
        time.strftime("%Y-%m-%d %H:%M:%S UTC").to_string()
    })
}

/// `a`, `a and b`, `a, b and c`.
pub fn list(items: &[String]) -> String {
    match items {
        [] => String::new(),
        [only] => only.clone(),
        [most @ .., last] => format!("{} and {last}", most.join(", ")),
    }
}

/// `P1-P5 and L2`, for sorted labels.
pub fn labels(labels: &[Label]) -> String {
    const SHOWN: usize = 6;
    let runs = labels.chunk_by(|a, b| a.kind == b.kind && a.index() + 1 == b.index());
    let mut parts: Vec<String> = Vec::new();
    let mut named = 0;
    for run in runs.take(SHOWN) {
        named += run.len();
        match run {
            [first, _, .., last] => parts.push(format!("{first}-{last}")),
            _ => parts.extend(run.iter().map(Label::to_string)),
        }
    }
    parts.extend((named < labels.len()).then(|| format!("{} more", labels.len() - named)));
    list(&parts)
}

/// A class without its package, its outer classes, or what a proxy or a lambda adds.
pub fn simple_name(class: &str) -> &str {
    let name = if class.contains('$') {
        class.split("$$").next().unwrap_or(class)
    } else {
        class
    };
    let name = name.rsplit('.').next().unwrap_or(name);
    name.rsplit_once('$')
        .filter(|(_, inner)| inner.starts_with(char::is_uppercase))
        .map_or(name, |(_, inner)| inner)
}

/// A thread's name, without an address in it: `thread-12`.
pub fn short_name(name: &str) -> &str {
    let after_address = name.split_once(':').and_then(|(_, after)| {
        after
            .trim_start_matches(|c: char| c.is_ascii_digit())
            .strip_prefix('-')
    });
    after_address
        .filter(|rest| !rest.is_empty())
        .unwrap_or(name)
}

/// `worker-3`, `400 DubboServerHandler threads`, or `9 threads` if they are of many families.
pub fn who<'a>(threads: impl Iterator<Item = &'a Thread>) -> String {
    let groups = tally(threads.map(|thread| (family(&thread.name), thread)));
    match &groups[..] {
        [Group { size: 1, first, .. }] => first.name.to_string(),
        [group] if group.key.contains(char::is_alphabetic) => {
            format!("{} {} threads", group.size, group.key)
        }
        _ => count(groups.iter().map(|group| group.size).sum(), "thread"),
    }
}

/// `database pool P1 (orders)`, or `5 Redis pools`.
pub fn which_pools<'a>(pools: impl Iterator<Item = &'a Pool>) -> String {
    let pools: Vec<&Pool> = pools.collect();
    let kind = match pools
        .first()
        .filter(|first| pools.iter().all(|pool| pool.purpose == first.purpose))
        .map(|first| first.purpose)
    {
        Some(Purpose::Database) => "database ",
        Some(Purpose::Redis) => "Redis ",
        Some(Purpose::Http) => "HTTP ",
        Some(Purpose::Mongodb) => "MongoDB ",
        Some(Purpose::Other) | None => "",
    };
    match pools[..] {
        [pool] => format!(
            "{kind}pool {}{}",
            pool.label,
            pool.name
                .as_ref()
                .map_or(String::new(), |name| format!(" ({name})"))
        ),
        _ => format!("{} {kind}pools", pools.len()),
    }
}

/// What a pool connects to, by the best name that it has.
pub fn pool_title(pool: &Pool) -> String {
    match (&pool.name, &pool.endpoint) {
        (Some(name), Some(endpoint)) => format!("{name} {endpoint}"),
        (Some(one), None) | (None, Some(one)) => one.to_string(),
        (None, None) => format!("{} {}", simple_name(&pool.class), pool.address),
    }
}

pub struct Group<K, V> {
    pub key: K,
    pub size: usize,
    pub first: V,
}

/// Groups by key, the largest group first and equal ones in order of appearance.
pub fn tally<K: Hash + Eq + Clone, V>(items: impl Iterator<Item = (K, V)>) -> Vec<Group<K, V>> {
    weighted_tally(items.map(|(key, first)| (key, first, 1)))
}

/// The same, where each item stands for a number of them.
pub fn weighted_tally<K: Hash + Eq + Clone, V>(
    items: impl Iterator<Item = (K, V, usize)>,
) -> Vec<Group<K, V>> {
    let (mut positions, mut groups) = (HashMap::new(), Vec::new());
    for (key, first, size) in items {
        let at = *positions.entry(key.clone()).or_insert(groups.len());
        if at == groups.len() {
            groups.push(Group {
                key,
                size: 0,
                first,
            });
        }
        groups[at].size += size;
    }
    groups.sort_by_key(|group| std::cmp::Reverse(group.size));
    groups
}

/// `3 sleeping and 1 working`.
pub fn breakdown(states: impl Iterator<Item = String>) -> String {
    const SHOWN: usize = 4;
    let groups = tally(states.map(|state| (state, ())));
    let mut parts: Vec<String> = groups
        .iter()
        .take(SHOWN)
        .map(|group| format!("{} {}", group.size, group.key))
        .collect();
    parts.extend((groups.len() > SHOWN).then(|| {
        format!(
            "{} elsewhere",
            groups[SHOWN..]
                .iter()
                .map(|group| group.size)
                .sum::<usize>()
        )
    }));
    list(&parts)
}
