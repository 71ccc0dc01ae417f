//! Every thread, grouped by stack. Closed groups are not laid out, which keeps a long list quick.

use std::collections::BTreeMap;

use maud::{Markup, html};

use crate::model::Thread;
use crate::report::document::plain;
use crate::report::wording::phrases::who;
use crate::report::wording::{Words, full_frame, is_own};

pub fn list<'a>(words: &Words<'a>) -> Markup {
    let mut by_stack: BTreeMap<_, Vec<&'a Thread>> = BTreeMap::new();
    for thread in &words.snapshot.threads {
        by_stack.entry((thread.stack, words.doing(thread))).or_default().push(thread);
    }
    let mut groups: Vec<_> = by_stack.into_iter().collect();
    let is_involved = |thread: &&Thread| thread.wait.is_some() || !words.loans_of(thread.id).is_empty();
    groups.sort_by_cached_key(|(_, threads)| std::cmp::Reverse((threads.iter().any(is_involved), threads.len())));
    html! {
        section #threads {
            h2 { "Threads" }
            input #search type="search" placeholder="Search by name, frame, pool or address" aria-label="Search threads";
            " " span #found.aside {}
            @for ((_, doing), threads) in &groups {
                details {
                    summary { b { (plain(&who(threads.iter().copied()))) } " " (plain(doing)) }
                    pre { @for frame in words.snapshot.stack(threads[0]) {
                        @if is_own(frame) { b { (plain(&full_frame(frame))) } } @else { (plain(&full_frame(frame))) } "\n"
                    } }
                    ul { @for thread in threads { li {
                        (plain(&thread.name)) @if !words.snapshot.lacks_a_heap() { " " (thread.id) } @if words.is_stuck(thread.id) { " stuck" }
                        @for hold in words.holds(thread) { br; small { " holds " (plain(&hold)) } }
                    } } }
                }
            }
        }
    }
}
