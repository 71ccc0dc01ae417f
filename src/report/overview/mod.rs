//! Several JVMs on one screen, grouped by cause and peer. It keeps a line of each, and none of
//! their reports.

mod json;
mod names;

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use hashbrown::HashMap;

use super::document::{Block, Document, Fact, Table, Tone};
use super::wording::phrases::{agree, count};
use super::wording::{Cause, Particulars, Words};
use super::{Format, NotFound, Report, html, markdown, text};
use crate::diagnosis::Verdict;

const LINES_IN_A_GROUP: usize = 30;

/// The verdicts on several JVMs.
#[derive(Debug, Default)]
pub struct Overview {
    jvms: Vec<Jvm>,
    /// Each file, with the rest of the sentence that says why.
    unreadable: Vec<(PathBuf, String)>,
    pub(crate) may_count_a_jvm_twice: bool,
}

#[derive(Debug)]
struct Jvm {
    files: Vec<PathBuf>,
    pid: Option<i64>,
    taken_at_ms: u64,
    verdict: Verdict,
    findings: Vec<Verdict>,
    headline: String,
    cause: Cause,
    particulars: Particulars,
}

/// The JVMs of one cause, each with its name.
struct Group<'a> {
    cause: &'a Cause,
    /// The most urgent of theirs.
    verdict: Verdict,
    jvms: Vec<(String, &'a Jvm)>,
}

impl Overview {
    pub(crate) fn add(&mut self, files: Vec<PathBuf>, report: &Report) {
        let words = Words::new(report, false, false);
        self.jvms.push(Jvm {
            files,
            pid: report.snapshot.dump.pid,
            taken_at_ms: report.snapshot.dump.taken_at_ms,
            verdict: report.verdict(),
            findings: report.findings().collect(),
            headline: report.headline(),
            cause: words.cause(),
            particulars: words.particulars(),
        });
    }

    pub(crate) fn add_unreadable(&mut self, file: &Path, cause: String) {
        self.unreadable.push((file.to_owned(), cause));
    }

    /// One for each JVM.
    pub fn verdicts(&self) -> impl Iterator<Item = Verdict> {
        self.jvms.iter().map(|jvm| jvm.verdict)
    }

    /// [`Report::findings`] of all the JVMs.
    pub fn findings(&self) -> impl Iterator<Item = Verdict> {
        self.jvms
            .iter()
            .flat_map(|jvm| jvm.findings.iter().copied())
    }

    /// In the JSON format that `docs/many-dumps.md` describes.
    pub fn to_json(&self) -> String {
        json::write(self)
    }

    /// Long lists are cut with a count, unless `all` is set. An overview has no
    /// graph, so DOT is refused.
    pub fn render(&self, format: Format, all: bool) -> Result<String, NotFound> {
        let document = self.document(all || format == Format::Html, format == Format::Html);
        match format {
            Format::Text { width, colour } => Ok(text::write(&document, width, colour)),
            Format::Markdown => Ok(markdown::write(&document)),
            Format::Html => Ok(html::write_plain(&document)),
            Format::Dot => Err(NotFound(
                "the dumps are of several JVMs, and a graph is of one. Name its files".into(),
            )),
        }
    }

    /// Problems first, and of those the one that most have.
    fn groups(&self) -> Vec<Group<'_>> {
        let files: Vec<&[PathBuf]> = self.jvms.iter().map(|jvm| &jvm.files[..]).collect();
        let mut by_cause: HashMap<&Cause, Group<'_>> = HashMap::new();
        for (name, jvm) in names::of_each(&files).into_iter().zip(&self.jvms) {
            let group = by_cause.entry(&jvm.cause).or_insert(Group {
                cause: &jvm.cause,
                verdict: jvm.verdict,
                jvms: Vec::new(),
            });
            group.verdict = group.verdict.min(jvm.verdict);
            group.jvms.push((name, jvm));
        }
        let mut groups: Vec<Group<'_>> = by_cause.into_values().collect();
        groups
            .iter_mut()
            .for_each(|group| group.jvms.sort_by(|a, b| a.0.cmp(&b.0)));
        groups.sort_by_key(|group| {
            (
                group.verdict.max(Verdict::WorkersStalled),
                Reverse(group.jvms.len()),
                group.verdict,
                &group.cause.words,
                &group.cause.peer,
            )
        });
        groups
    }

    fn document(&self, all: bool, is_a_page: bool) -> Document {
        let (mut document, groups) = (Document::default(), self.groups());
        // All headlines come first, so that the first screen has the whole fleet.
        for group in &groups {
            let tone = match group.verdict {
                Verdict::Healthy => Tone::Good,
                Verdict::Inconclusive | Verdict::Saturated => Tone::Unsure,
                _ => Tone::Bad,
            };
            document.push(Block::Headline {
                tone,
                title: group.verdict.title(),
                text: self.sentence(group) + ".",
            });
        }
        let unreadable = self
            .unreadable
            .iter()
            .map(|(file, cause)| format!("{} {cause}", file.display()));
        let doubt = self.may_count_a_jvm_twice.then_some(
            "there may be fewer JVMs. Some thread dumps do not show whose they are, and are \
             counted alone. A folder for each JVM settles it",
        );
        document.facts([
            Fact::new("Doubt", doubt.map(String::from)),
            Fact::new("Not read", unreadable),
        ]);
        for group in &groups {
            document.push(Block::Heading(self.sentence(group)));
            document.push(Block::Table(table(
                group,
                if all { usize::MAX } else { LINES_IN_A_GROUP },
            )));
            document.facts(details(group, is_a_page));
        }
        let files = count(self.jvms.iter().map(|jvm| jvm.files.len()).sum(), "file");
        document.push(Block::Aside(format!(
            "{} JVMs in {files}. For the whole report of one, give its files to \
             `poolproof inspect`. poolproof {}",
            self.jvms.len(),
            env!("CARGO_PKG_VERSION")
        )));
        document
    }

    fn sentence(&self, group: &Group<'_>) -> String {
        let number = group.jvms.len();
        format!(
            "{number} of {} {} {}",
            self.jvms.len(),
            agree(number, "is", "are"),
            group.cause.words
        )
    }
}

fn table(group: &Group<'_>, limit: usize) -> Table {
    let or_dash = |cell: &Option<String>| cell.clone().unwrap_or("-".into());
    let row = |(name, jvm): &(String, &Jvm)| {
        let Particulars {
            in_use,
            held_up,
            place,
            ..
        } = &jvm.particulars;
        vec![
            name.clone(),
            jvm.verdict.name(),
            or_dash(in_use),
            held_up.to_string(),
            or_dash(place),
        ]
    };
    Table {
        columns: vec![
            ("JVM", false),
            ("Verdict", false),
            ("In use", true),
            ("Held up", true),
            ("Where", false),
        ],
        rows: group.jvms.iter().take(limit).map(row).collect(),
        rest: (group.jvms.len() > limit)
            .then(|| format!("and {} more (--all)", group.jvms.len() - limit)),
    }
}

/// A page's reader cannot ask for more, so it has every JVM's headline.
fn details(group: &Group<'_>, is_a_page: bool) -> Vec<Fact> {
    if group.verdict == Verdict::Healthy {
        return Vec::new();
    }
    let shown = group
        .jvms
        .iter()
        .take(if is_a_page { usize::MAX } else { 1 });
    vec![
        Fact::new(
            if is_a_page { "Each" } else { "Example" },
            shown.map(|(name, jvm)| format!("{name}: {}", jvm.headline)),
        ),
        Fact::new("Fix", group.jvms[0].1.particulars.fix.clone()),
    ]
}
