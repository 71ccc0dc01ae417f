//! Every thread, grouped by stack. Closed groups are not laid out, which keeps a long list quick.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use maud::{Html, html};

use super::links::{Links, anchor, link_to};
use super::long_list::long_list;
use crate::model::{Address, Frame, Label, ResourceKind, Thread};
use crate::report::document::plain;
use crate::report::graph::Entry;
use crate::report::wording::phrases::who;
use crate::report::wording::{Words, full_frame};

/// A page with more frames than this takes seconds to open, so then each stack is cut.
const FRAMES_ON_A_PAGE: usize = 100_000;
const FEWEST_FRAMES_OF_A_STACK: usize = 20;

pub fn list<'a>(words: &Words<'a>, links: &Links<'_>) -> Html {
    let mut by_stack: BTreeMap<_, Vec<&'a Thread>> = BTreeMap::new();
    for thread in &words.snapshot.threads {
        by_stack
            .entry((thread.stack, words.doing(thread)))
            .or_default()
            .push(thread);
    }
    let mut groups: Vec<_> = by_stack.into_iter().collect();
    let is_involved =
        |thread: &&Thread| thread.wait.is_some() || !words.loans_of(thread.id).is_empty();
    groups.sort_by_cached_key(|(_, threads)| {
        std::cmp::Reverse((threads.iter().any(is_involved), threads.len()))
    });
    let locks = locks_by_owner(words);
    let frames: usize = groups
        .iter()
        .map(|(_, threads)| words.snapshot.stack(threads[0]).len())
        .sum();
    let most_frames = if frames > FRAMES_ON_A_PAGE {
        words.drawn(FEWEST_FRAMES_OF_A_STACK.max(FRAMES_ON_A_PAGE / groups.len()))
    } else {
        usize::MAX
    };
    let locks_of = |thread: &Thread| locks.get(&thread.id).map_or(&[][..], Vec::as_slice);
    let entries = groups.iter().map(|((_, doing), threads)| {
        html! {
            details {
                summary { b { (plain(&who(threads.iter().copied()))) } " " (plain(doing)) }
                ul { @for thread in threads { (row(words, links, thread, locks_of(thread))) } }
                (stack(words, words.snapshot.stack(threads[0]), most_frames))
                button type="button" { "Copy the stack" }
            }
        }
    });
    html! { section #threads { h2 { "Threads" } (long_list(entries)) } }
}

/// In Java's own form, so that it can be pasted into other tools.
fn stack(words: &Words<'_>, frames: &[Frame], most_frames: usize) -> Html {
    html! {
        pre {
            @for frame in frames.iter().take(most_frames) {
                @let call = full_frame(frame);
                (Html::from_already_escaped_const("&#9;at "))
                @if words.code.has(frame) { b { (plain(&call)) } } @else { (plain(&call)) }
                "\n"
            }
            @if frames.len() > most_frames {
                (Html::from_already_escaped_const("&#9;... ")) (frames.len() - most_frames) " more (--all)\n"
            }
        }
    }
}

fn locks_by_owner(words: &Words<'_>) -> HashMap<Address, Vec<Label>> {
    let mut locks: HashMap<Address, Vec<Label>> = HashMap::new();
    for lock in &words.snapshot.locks {
        let owners = lock
            .owner
            .or(lock.guessed_owner)
            .into_iter()
            .chain(lock.readers.iter().copied());
        owners.for_each(|owner| locks.entry(owner).or_default().push(lock.label));
    }
    locks
}

fn row<'a>(words: &Words<'a>, links: &Links<'_>, thread: &'a Thread, locks: &[Label]) -> Html {
    html! {
        li id=(anchor(Entry::Thread(thread.id))) {
            span.name { (plain(&thread.name)) }
            @if !words.snapshot.lacks_a_heap() { " " (thread.id) }
            @if words.is_stuck(thread.id) { " stuck" }
            @if let Some(wait) = thread.wait {
                br; small {
                    " waits for " (link_to(wait.on)) @if let Some(owner) = only_owner(words, wait.on) {
                        ", which " (links.thread(owner)) " has"
                    }
                }
            }
            @for hold in words.holds(thread) { br; small { " holds " (links.text(&hold)) } }
            @for &lock in locks {
                br; small {
                    " holds " (link_to(lock)) @if words.is_owner_guessed(lock) { " (a guess)" }
                }
            }
        }
    }
}

/// A resource's own entry lists several.
fn only_owner(words: &Words<'_>, label: Label) -> Option<Address> {
    match label.kind {
        ResourceKind::Lock => words.snapshot.locks[label.index()].owner,
        ResourceKind::Future => words.snapshot.futures[label.index()]
            .runners
            .first()
            .copied(),
        ResourceKind::Pool | ResourceKind::Executor => None,
    }
}
