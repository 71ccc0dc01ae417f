//! A report's words, before any format has laid them out.

use std::borrow::Cow;

use crate::model::is_active;

#[derive(Default)]
pub struct Document {
    pub blocks: Vec<Block>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Bad,
    Unsure,
    Good,
}

pub enum Block {
    /// `DEADLOCK (proved)`, and a sentence.
    Headline {
        tone: Tone,
        title: String,
        text: String,
    },
    Heading(String),
    Table(Table),
    Facts(Vec<Fact>),
    /// Lines that must not be wrapped, such as a stack.
    Listing(Vec<String>),
    /// Small print.
    Aside(String),
}

/// A label in the margin, and its lines.
pub struct Fact {
    pub label: &'static str,
    pub lines: Vec<Line>,
}

pub struct Line {
    /// A number or a second label; may be empty.
    pub lead: String,
    pub text: String,
}

impl Line {
    pub fn has_a_label(&self) -> bool {
        self.lead.len() > "99.".len()
    }
}

pub struct Table {
    /// Each title, and whether the column holds numbers.
    pub columns: Vec<(&'static str, bool)>,
    pub rows: Vec<Vec<String>>,
    /// What was left out.
    pub rest: Option<String>,
}

impl Document {
    pub fn push(&mut self, block: Block) {
        self.blocks.push(block);
    }

    /// Adds the facts that have something to say.
    pub fn facts(&mut self, facts: impl IntoIterator<Item = Fact>) {
        let facts: Vec<Fact> = facts
            .into_iter()
            .filter(|fact| !fact.lines.is_empty())
            .collect();
        self.blocks
            .extend((!facts.is_empty()).then_some(Block::Facts(facts)));
    }

    /// The first headline, as one line.
    pub fn title(&self) -> String {
        let headline = self.blocks.iter().find_map(|block| match block {
            Block::Headline { title, text, .. } => Some(format!("{title}: {text}")),
            _ => None,
        });
        headline.unwrap_or_default()
    }
}

impl Fact {
    pub fn new(label: &'static str, lines: impl IntoIterator<Item = String>) -> Self {
        Self {
            label,
            lines: lines
                .into_iter()
                .map(|text| Line {
                    lead: String::new(),
                    text,
                })
                .collect(),
        }
    }

    pub fn numbered(label: &'static str, steps: Vec<String>) -> Self {
        let lead = |number: usize| {
            if steps.len() > 1 {
                format!("{number}.")
            } else {
                String::new()
            }
        };
        Self {
            label,
            lines: steps
                .iter()
                .zip(1..)
                .map(|(text, number)| Line {
                    lead: lead(number),
                    text: text.clone(),
                })
                .collect(),
        }
    }
}

/// Text from a dump, with every active character spelled out.
pub fn plain(text: &str) -> Cow<'_, str> {
    if !text.contains(is_active) {
        return Cow::Borrowed(text);
    }
    text.chars()
        .map(|c| {
            if is_active(c) {
                format!("\\u{:04x}", u32::from(c))
            } else {
                c.into()
            }
        })
        .collect()
}
