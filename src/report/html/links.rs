//! Turns the names of threads and the labels of resources in a text into links to their entries.

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use hashbrown::HashMap;
use maud::{Html, html};

use crate::model::{Address, Label, Snapshot, family};
use crate::report::document::plain;
use crate::report::graph::Entry;
use crate::report::wording::phrases::short_name;

pub struct Links<'a> {
    snapshot: &'a Snapshot,
    names: AhoCorasick,
    /// For each of `names`.
    targets: Vec<Entry>,
}

/// The `id` of an entry's element.
pub fn anchor(entry: Entry) -> String {
    match entry {
        Entry::Resource(label) => label.to_string(),
        Entry::Thread(id) => format!("thread-{id}"),
    }
}

impl<'a> Links<'a> {
    /// Words such as `9 worker threads` lead to the first of those that is in `involved`.
    pub fn new(snapshot: &'a Snapshot, involved: impl Iterator<Item = Address>) -> Self {
        let mut targets: HashMap<String, Entry> = HashMap::new();
        targets.extend(
            snapshot
                .resources()
                .map(|label| (label.to_string(), Entry::Resource(label))),
        );
        for thread in involved.map(|id| snapshot.thread(id)) {
            let names = [
                thread.name.to_string(),
                short_name(&thread.name).into(),
                format!("{} threads", family(&thread.name)),
            ];
            for name in names
                .into_iter()
                .filter(|name| name.contains(char::is_alphabetic))
            {
                targets.entry(name).or_insert(Entry::Thread(thread.id));
            }
        }
        let (names, targets): (Vec<String>, Vec<Entry>) = targets.into_iter().unzip();
        let mut builder = AhoCorasick::builder();
        builder
            .match_kind(MatchKind::LeftmostLongest)
            .kind(Some(AhoCorasickKind::NoncontiguousNFA))
            .dense_depth(1);
        Self {
            snapshot,
            names: builder.build(names).expect("threads are limited in number"),
            targets,
        }
    }

    pub fn text(&self, text: &str) -> Html {
        let is_in_a_word = |c: char| c.is_alphanumeric() || "_$(".contains(c);
        let (mut pieces, mut done) = (Vec::new(), 0);
        for found in self.names.find_iter(text) {
            let (before, after) = (&text[..found.start()], &text[found.end()..]);
            let is_a_member = before.ends_with(['.', '$'])
                || after
                    .strip_prefix('.')
                    .is_some_and(|it| it.starts_with(is_in_a_word));
            if !before.ends_with(char::is_alphanumeric)
                && !after.starts_with(is_in_a_word)
                && !is_a_member
            {
                pieces.push((
                    &text[done..found.start()],
                    &text[found.range()],
                    self.targets[found.pattern()],
                ));
                done = found.end();
            }
        }
        html! {
            @for (before, name, entry) in pieces { (plain(before)) (link(entry, name)) }
            (plain(&text[done..]))
        }
    }

    pub fn thread(&self, id: Address) -> Html {
        link(Entry::Thread(id), &self.snapshot.thread(id).name)
    }
}

fn link(entry: Entry, words: &str) -> Html {
    html! { a href={ "#" (anchor(entry)) } { (plain(words)) } }
}

pub fn link_to(label: Label) -> Html {
    link(Entry::Resource(label), &label.to_string())
}
