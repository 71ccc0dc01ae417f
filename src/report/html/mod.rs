//! One page with everything in it, which opens offline. `maud` escapes every value.

mod charts;
mod diagram;
mod links;
mod long_list;
mod resources;
mod threads;

use maud::{DOCTYPE, Html, html};

use super::document::{Block, Document, Fact, Table, Tone, plain};
use super::graph::Graph;
use super::wording::Words;
use crate::model::Snapshot;
use links::Links;

/// Even a name that got past the escaping could load nothing.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

pub fn write(document: &Document, words: &Words<'_>) -> String {
    let (footer, blocks) = document.blocks.split_last().unzip();
    let links = &Links::new(words.snapshot, words.involved_threads());
    let body = html! {
        nav {
            input #search type="search" placeholder="Name, frame, endpoint or address" aria-label="Search";
            span #found.aside {}
        }
        main {
            div.top {
                section #findings { (findings(blocks.unwrap_or_default(), links)) }
                (diagram::draw(&Graph::of(words)))
            }
            div.charts {
                (charts::pool_bars(words)) (charts::loan_ages(words)) (charts::holds_by_wants(words))
            }
            (resources::pools(words, links))
            (resources::others(words, links))
            (threads::list(words, links))
            footer { @if let Some(footer) = footer { (write_block(footer, links)) } }
        }
        script { (Html::from_already_escaped_const(include_str!("page.js"))) }
    };
    page(document, &body)
}

/// For a document that is not about one dump, and so has nothing to link to.
pub fn write_plain(document: &Document) -> String {
    let nothing = Snapshot::default();
    let links = &Links::new(&nothing, std::iter::empty());
    page(
        document,
        &html! {
            main.overview {
                section { @for block in &document.blocks { (write_block(block, links)) } }
            }
        },
    )
}

fn page(document: &Document, body: &Html) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                title { (plain(&document.title())) }
                style { (Html::from_already_escaped_const(include_str!("page.css"))) }
            }
            body { (body) }
        }
        "\n"
    };
    page.into_string()
}

/// The first finding is open. The others show their headlines, and open in full.
fn findings(blocks: &[Block], links: &Links<'_>) -> Html {
    let parts =
        blocks.chunk_by(|_, next| !matches!(next, Block::Headline { .. } | Block::Heading(_)));
    html! {
        @for (number, part) in parts.enumerate() { @match part {
            [Block::Headline {
                tone, title, text
            }, rest @ ..] if number > 0 && !rest.is_empty() => details.finding.(class_of(*tone)) {
                summary { b { (plain(title)) } " " (links.text(text)) }
                @for block in rest { (write_block(block, links)) }
            },
            _ => @for block in part { (write_block(block, links)) },
        } }
    }
}

fn write_block(block: &Block, links: &Links<'_>) -> Html {
    html! {
        @match block {
            Block::Headline { tone, title, text } => header.(class_of(*tone)) {
                h1 { (plain(title)) } p { (links.text(text)) }
            },
            Block::Heading(text) => h2 { (plain(text)) },
            Block::Table(table) => (write_table(table, links)),
            Block::Facts(facts) => dl { @for fact in facts { (write_fact(fact, links)) } },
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

fn write_fact(fact: &Fact, links: &Links<'_>) -> Html {
    html! {
        dt { (fact.label) }
        dd { @for line in &fact.lines {
            @let is_long = line.has_a_label();
            p.long[is_long] {
                @if !line.lead.is_empty() { b { (line.lead) } " " } span {
                    (links.text(&line.text))
                }
            }
        } }
    }
}

fn write_table(table: &Table, links: &Links<'_>) -> Html {
    html! {
        div.scroll { table {
            tr { @for (title, numeric) in &table.columns { th.number[*numeric] { (title) } } }
            @for row in &table.rows {
                tr {
                    @for (cell, column) in row.iter().zip(&table.columns) {
                        td.number[column.1] { (links.text(cell)) }
                    }
                }
            }
        } }
        @if let Some(rest) = &table.rest { p.aside { (plain(rest)) } }
    }
}
