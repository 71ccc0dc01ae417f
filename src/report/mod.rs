//! From findings to bytes. The wording is written once, as a [`document::Document`]; each format
//! only lays it out.

mod document;
mod dot;
mod graph;
mod html;
mod markdown;
mod overview;
mod text;
mod wording;

use std::io;

pub use document::plain;
pub use overview::Overview;

use crate::diagnosis::{Diagnosis, Verdict, diagnose};
use crate::export;
use crate::model::{Gap, Grade, Snapshot};
use document::Document;
use wording::Words;

/// The facts of a dump, and what they amount to. It holds nothing of the heap but
/// names, counts and addresses.
#[derive(Clone, Debug, PartialEq)]
pub struct Report {
    pub(crate) snapshot: Snapshot,
    pub(crate) diagnosis: Diagnosis,
}

/// How a report is laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// For a terminal.
    Text {
        /// The number of columns.
        width: usize,
        /// Whether to use ANSI colours.
        colour: bool,
    },
    /// For a ticket.
    Markdown,
    /// One page that opens offline.
    Html,
    /// The wait-for graph, for Graphviz.
    Dot,
}

/// What a report is about.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Subject {
    /// The verdict, its evidence and its fix.
    #[default]
    Summary,
    /// The loans and waiters of the pools with this label, name, endpoint or address.
    Pool(String),
    /// The threads with this name, number or address.
    Thread(String),
    /// What the object at this address is part of.
    Object(String),
}

/// The report has nothing by the name that a [`Subject`] gives.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct NotFound(String);

impl Report {
    pub(crate) fn new(snapshot: Snapshot, long_ms: u64) -> Self {
        Self {
            diagnosis: diagnose(&snapshot, long_ms),
            snapshot,
        }
    }

    /// The finding to fix first, or that there is none.
    pub fn verdict(&self) -> Verdict {
        self.diagnosis.verdict
    }

    /// The kinds of the findings that are more than a suspicion, the one to fix first at the front.
    pub fn findings(&self) -> impl Iterator<Item = Verdict> {
        let sure = self
            .diagnosis
            .findings
            .iter()
            .filter(|it| it.grade() != Grade::Suspected && it.kind.is_a_problem());
        sure.map(|finding| finding.kind)
    }

    /// The first sentence of the summary.
    pub fn headline(&self) -> String {
        Document {
            blocks: vec![Words::new(self, false, false).first_headline()],
        }
        .title()
    }

    /// Whether the first finding is proved.
    pub fn is_proved(&self) -> bool {
        self.diagnosis
            .findings
            .first()
            .is_some_and(|first| first.grade() == Grade::Proved)
    }

    /// Whether it rests on thread dumps that leave out the JVM's virtual threads.
    pub fn lacks_virtual_threads(&self) -> bool {
        self.snapshot.gaps.contains(&Gap::NoVirtualThreads)
    }

    /// The names of the threads that are proved never to run again.
    pub fn stuck_threads(&self) -> impl Iterator<Item = &str> {
        self.diagnosis
            .stuck
            .iter()
            .map(|&id| self.snapshot.thread(id).name.as_str())
    }

    /// Everything, in the JSON format that `docs/export.md` describes.
    pub fn to_json(&self) -> String {
        export::json_text(&export::of(&self.snapshot, &self.diagnosis))
    }

    /// Writes the same as [`Report::to_json`], and never has all of it in memory.
    pub fn write_json(&self, out: &mut dyn io::Write) -> io::Result<()> {
        export::write_json(&export::of(&self.snapshot, &self.diagnosis), out)
    }

    /// Lays a subject out. Long lists are cut with a count, unless `all` is set.
    pub fn render(&self, subject: &Subject, format: Format, all: bool) -> Result<String, NotFound> {
        let words = Words::new(self, all, format == Format::Html);
        let document = match subject {
            Subject::Summary => words.summary(),
            Subject::Pool(query) => words.pools_named(query)?,
            Subject::Thread(query) => words.threads_named(query)?,
            Subject::Object(query) => words.object_at(query)?,
        };
        Ok(match format {
            Format::Text { width, colour } => text::write(&document, width, colour),
            Format::Markdown => markdown::write(&document),
            Format::Html => html::write(&document, &words),
            Format::Dot => dot::write(&document, &graph::Graph::of(&words)),
        })
    }
}
