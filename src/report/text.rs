//! A document for a terminal.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use tabled::builder::Builder;
use tabled::settings::object::Columns;
use tabled::settings::{Alignment, Padding};
use textwrap::{Options, WordSeparator, WordSplitter};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::document::{Block, Document, Fact, Line, Table, Tone, plain};

const NARROWEST_SCREEN: usize = 40;
const NARROWEST_TEXT: usize = 20;
const MARGIN: usize = 10;
const GAP: usize = 2;
/// A column of names is not cut narrower than this.
const NARROWEST: usize = 10;

struct Screen {
    out: String,
    width: usize,
    colour: bool,
}

pub fn write(document: &Document, width: usize, colour: bool) -> String {
    let mut screen = Screen {
        out: String::new(),
        width: width.max(NARROWEST_SCREEN),
        colour,
    };
    let mut after_heading = true;
    for block in &document.blocks {
        if !std::mem::replace(&mut after_heading, matches!(block, Block::Heading(_))) {
            screen.out.push('\n');
        }
        match block {
            Block::Headline { tone, title, text } => screen.headline(*tone, title, text),
            Block::Heading(text) => screen.paragraph(Style::new().bold(), text),
            Block::Table(table) => screen.table(table),
            Block::Facts(facts) => facts.iter().for_each(|fact| screen.fact(fact)),
            Block::Listing(lines) => lines
                .iter()
                .for_each(|line| screen.line(Style::new(), &format!("  {}", plain(line)), "")),
            Block::Aside(text) => screen.paragraph(Style::new().dimmed(), text),
        }
    }
    screen.out
}

impl Screen {
    /// A line whose start has a style.
    fn line(&mut self, style: Style, start: &str, rest: &str) {
        let style = if self.colour { style } else { Style::new() };
        writeln!(self.out, "{style}{start}{style:#}{rest}").expect("a string takes any write");
    }

    /// Breaks only at spaces, so that a name can be copied and searched for.
    fn wrap(&self, text: &str, indent: usize) -> Vec<String> {
        let options = Options::new(self.width.saturating_sub(indent).max(NARROWEST_TEXT))
            .break_words(false)
            .word_separator(WordSeparator::AsciiSpace)
            .word_splitter(WordSplitter::NoHyphenation);
        textwrap::wrap(&plain(text), options)
            .into_iter()
            .map(Into::into)
            .collect()
    }

    fn paragraph(&mut self, style: Style, text: &str) {
        self.wrap(text, 0)
            .iter()
            .for_each(|line| self.line(style, line, ""));
    }

    fn headline(&mut self, tone: Tone, title: &str, text: &str) {
        let colour = match tone {
            Tone::Bad => AnsiColor::Red,
            Tone::Unsure => AnsiColor::Yellow,
            Tone::Good => AnsiColor::Green,
        };
        let title = plain(title);
        for (number, line) in self.wrap(&format!("{title}: {text}"), 0).iter().enumerate() {
            match line.strip_prefix(&*title).filter(|_| number == 0) {
                Some(rest) => self.line(colour.on_default().bold(), &title, rest),
                None => self.line(Style::new(), line, ""),
            }
        }
    }

    fn fact(&mut self, fact: &Fact) {
        let lead_width = fact.lines.iter().map(room_for_the_lead).max().unwrap_or(0);
        let mut label = fact.label;
        for line in &fact.lines {
            let mut lead = line.lead.as_str();
            for (number, text) in self
                .wrap(&line.text, MARGIN + lead_width + GAP)
                .iter()
                .enumerate()
            {
                // Without a lead, only the indent tells a line's continuation from the next line.
                let hang = if number > 0 && lead_width == 0 && fact.lines.len() > 1 {
                    "  "
                } else {
                    ""
                };
                let (start, lead) = (
                    format!("{:MARGIN$}", std::mem::take(&mut label)),
                    std::mem::take(&mut lead),
                );
                self.line(
                    Style::new().bold(),
                    &start,
                    &format!("{lead:lead_width$}{hang}{text}"),
                );
            }
        }
    }

    fn table(&mut self, table: &Table) {
        for (number, line) in lay_out(table, self.width).lines().enumerate() {
            let style = if number == 0 {
                Style::new().dimmed()
            } else {
                Style::new()
            };
            self.line(style, line.trim_end(), "");
        }
        for line in table
            .rest
            .iter()
            .flat_map(|rest| self.wrap(rest, GAP))
            .collect::<Vec<_>>()
        {
            self.line(Style::new().dimmed(), &format!("  {line}"), "");
        }
    }
}

/// A number has one space after it, and a label two.
fn room_for_the_lead(line: &Line) -> usize {
    match line.lead.width() {
        0 => 0,
        width if line.has_a_label() => width + GAP,
        width => width + 1,
    }
}

fn lay_out(table: &Table, screen_width: usize) -> String {
    let titles: Vec<String> = table
        .columns
        .iter()
        .map(|column| column.0.to_uppercase())
        .collect();
    let rows = || std::iter::once(&titles).chain(&table.rows);
    let widest = |column: usize| {
        rows()
            .map(|row| plain(&row[column]).width())
            .max()
            .unwrap_or(0)
    };
    let widths = narrowed((0..titles.len()).map(widest).collect(), screen_width);
    let cells = rows().map(|row| {
        row.iter()
            .zip(&widths)
            .map(|(cell, &width)| shorten(&plain(cell), width))
    });

    let mut grid = Builder::from_iter(cells).build();
    grid.with(tabled::settings::Style::empty())
        .with(Padding::new(GAP, 0, 0, 0));
    for (column, &(_, has_numbers)) in table.columns.iter().enumerate() {
        if has_numbers {
            grid.modify(Columns::one(column), Alignment::right());
        }
    }
    grid.to_string()
}

/// Takes from the widest columns, until all fit on the screen.
fn narrowed(mut widths: Vec<usize>, screen_width: usize) -> Vec<usize> {
    let needed = widths.iter().sum::<usize>() + GAP * widths.len();
    for _ in screen_width..needed {
        match widths.iter_mut().max() {
            Some(widest) if *widest > NARROWEST => *widest -= 1,
            _ => break,
        }
    }
    widths
}

/// One word loses its middle, since like names differ at the end. Several words lose their end.
fn shorten(cell: &str, width: usize) -> String {
    if cell.width() <= width {
        return cell.to_owned();
    }
    let head_width = if cell.contains(' ') {
        width - 1
    } else {
        (width - 1) / 2
    };
    let head = take_columns(cell.chars(), head_width);
    let tail = take_columns(cell.chars().rev(), width - 1 - head_width);
    head.into_iter()
        .chain(['…'])
        .chain(tail.into_iter().rev())
        .collect()
}

fn take_columns(chars: impl Iterator<Item = char>, columns: usize) -> Vec<char> {
    let mut used = 0;
    let fits = |c: &char| {
        used += c.width().unwrap_or(0);
        used <= columns
    };
    chars.take_while(fits).collect()
}
