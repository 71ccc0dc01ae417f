//! Guesses a rule for an unknown pool from the names of its fields. Only the names are printed.

use super::members::Stock;
use crate::heap::Object;
use crate::knowledge::CLASSES;
use crate::model::{Frame, Text};

/// Stands for what cannot be guessed. No class has such a field, so the rule is
/// refused until it is filled in.
const UNKNOWN: &str = "?";

/// The lines of the rule.
pub fn draft_rule(pool: Object<'_>, waiting_at: &Frame) -> Vec<Text> {
    let words = &CLASSES.words_in_fields;
    let idle = field_named(pool, &words.idle, |field| is_a_list(pool, field));
    let idle = idle.or_else(|| pool.field_names().find(|field| is_a_list(pool, field)));
    let limit = limit_of(pool, idle);
    let owner = if pool.is_a(&waiting_at.class) {
        String::new()
    } else {
        format!("{}.", waiting_at.class)
    };

    let mut lines = vec![
        "[[pool]]".to_owned(),
        line("class", pool.class_name()),
        line("limit", &limit),
    ];
    lines.extend(members_of(pool, idle.unwrap_or(UNKNOWN), &limit));
    lines.push(format!("waits_in = [\"{owner}{}\"]", waiting_at.method));
    lines.into_iter().map(Text::symbol).collect()
}

fn line(key: &str, value: &str) -> String {
    format!("{key} = \"{value}\"")
}

fn is_a_list(pool: Object<'_>, field: &str) -> bool {
    pool.get(field).is_ok() && matches!(Stock::read(pool, field), Ok(Stock::Listed(_)))
}

fn field_named<'h>(
    object: Object<'h>,
    words: &[&str],
    fits: impl Fn(&str) -> bool,
) -> Option<&'h str> {
    let with = |word: &str| {
        object
            .field_names()
            .find(|field| field.to_ascii_lowercase().contains(word) && fits(field))
    };
    words.iter().find_map(|word| with(word))
}

/// A bounded queue that was filled at the start has the limit itself.
fn limit_of(pool: Object<'_>, idle: Option<&str>) -> String {
    let is_a_size =
        |field: &str| pool.int(field).is_ok() && !field.to_ascii_lowercase().contains("wait");
    let own = field_named(pool, &CLASSES.words_in_fields.limit, is_a_size).map(str::to_owned);
    let mut bounds = idle
        .into_iter()
        .flat_map(|idle| [format!("{idle}.items"), format!("{idle}.capacity")]);
    let is_bounded = |path: &String| pool.has(path) && pool.int(path) != Ok(i32::MAX.into());
    own.or_else(|| bounds.find(is_bounded))
        .unwrap_or(UNKNOWN.into())
}

/// The lines that say which members are idle and which are lent. `list` is the likeliest field for
/// the idle ones.
fn members_of(pool: Object<'_>, list: &str, limit: &str) -> Vec<String> {
    let words = &CLASSES.words_in_fields;
    let sample = Stock::read(pool, list)
        .ok()
        .and_then(|stock| stock.listed().first().copied());
    let flag = |words| {
        sample.and_then(|entry| field_named(entry, words, |field| entry.is_a_boolean(field)))
    };
    for (key, words) in [("not_in_use", &words.idle), ("in_use", &words.lent)] {
        if let Some(flag) = flag(words) {
            return vec![line("all", list), line(key, flag)];
        }
    }
    let is_stock = |field: &str| {
        field != list && field != limit && (is_a_list(pool, field) || pool.int(field).is_ok())
    };
    let is_a_semaphore = |field: &&str| pool.get(field).is_ok_and(|it| it.is_a(CLASSES.semaphore));
    let others = [
        ("lent", field_named(pool, &words.lent, is_stock)),
        ("all", field_named(pool, &words.all, is_stock)),
        ("permits", pool.field_names().find(is_a_semaphore)),
    ];
    let rest = others
        .into_iter()
        .find_map(|(key, field)| Some((key, field?)));

    let mut lines = vec![line("idle", list)];
    lines.push(match rest {
        Some((key, field)) => line(key, field),
        None => line("all", limit) + "  # if it is filled at the start",
    });
    if rest.is_none_or(|(_, field)| !is_a_list(pool, field)) {
        lines.push(match sample {
            Some(member) => line("member_class", member.class_name()),
            None => format!(
                "# {}  # add this to find who has each member",
                line("member_class", UNKNOWN)
            ),
        });
    }
    lines
}
