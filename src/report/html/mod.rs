//! One page with everything in it, which opens offline. `maud` escapes every value.

mod charts;
mod ring;
mod threads;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::document::{Block, Document, Fact, Table, Tone, plain};
use super::graph::Graph;
use super::wording::Words;

/// Even a name that got past the escaping could load nothing.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

pub fn write(document: &Document, words: &Words<'_>) -> String {
    let (footer, blocks) = document.blocks.split_last().unzip();
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                title { (plain(&document.title())) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                main {
                    div.top {
                        section { @for block in blocks.unwrap_or_default() { (write_block(block)) } }
                        (ring::draw(&Graph::of(words)))
                    }
                    div.charts { (charts::pool_bars(words)) (charts::loan_ages(words)) (charts::holds_by_wants(words)) }
                    (threads::list(words))
                    footer { @if let Some(footer) = footer { (write_block(footer)) } }
                }
                script { (PreEscaped(include_str!("search.js"))) }
            }
        }
    };
    page.into_string() + "\n"
}

fn write_block(block: &Block) -> Markup {
    html! {
        @match block {
            Block::Headline { tone, title, text } => header.(class_of(*tone)) { h1 { (plain(title)) } p { (plain(text)) } },
            Block::Heading(text) => h2 { (plain(text)) },
            Block::Table(table) => (write_table(table)),
            Block::Facts(facts) => dl { @for fact in facts { (write_fact(fact)) } },
            Block::Listing(lines) => pre { @for line in lines { (plain(line)) "\n" } },
            Block::Aside(text) => p.aside { (plain(text)) },
        }
    }
}

fn class_of(tone: Tone) -> &'static str {
    match tone {
        Tone::Bad => "bad",
        Tone::Unsure => "unsure",
        Tone::Good => "good",
    }
}

fn write_fact(fact: &Fact) -> Markup {
    html! {
        dt { (fact.label) }
        dd { @for line in &fact.lines { p { @if !line.lead.is_empty() { b.long[line.lead.len() > 3] { (line.lead) } " " } span { (plain(&line.text)) } } } }
    }
}

fn write_table(table: &Table) -> Markup {
    html! {
        div.scroll { table {
            tr { @for (title, numeric) in &table.columns { th.number[*numeric] { (title) } } }
            @for row in &table.rows { tr { @for (cell, column) in row.iter().zip(&table.columns) { td.number[column.1] { (plain(cell)) } } } }
        } }
        @if let Some(rest) = &table.rest { p.aside { (plain(rest)) } }
    }
}
