//! A document for a ticket.

use super::document::{Block, Document, Fact, Table, plain};

pub fn write(document: &Document) -> String {
    let block = |block: &Block| match block {
        Block::Headline { title, text, .. } => format!("**{}:** {}\n", escape(title), escape(text)),
        Block::Heading(text) => format!("#### {}\n", escape(text)),
        Block::Table(rows) => table(rows),
        Block::Facts(facts) => facts.iter().map(fact).collect(),
        // Indented code has no closing mark that a name could imitate. The comment
        // ends any list before it.
        Block::Listing(lines) => lines.iter().fold("<!-- -->\n\n".to_owned(), |out, line| {
            out + "    " + &plain(line) + "\n"
        }),
        Block::Aside(text) => format!("_{}_\n", escape(text)),
    };
    document
        .blocks
        .iter()
        .map(block)
        .collect::<Vec<_>>()
        .join("\n")
}

fn fact(fact: &Fact) -> String {
    if let [line] = &fact.lines[..] {
        return format!("- **{}:** {}\n", fact.label, escape(&line.text));
    }
    let lines = fact.lines.iter().map(|line| match line.lead.as_str() {
        "" => format!("  - {}\n", escape(&line.text)),
        number if number.ends_with('.') => format!("  {number} {}\n", escape(&line.text)),
        lead => format!("  - _{lead}:_ {}\n", escape(&line.text)),
    });
    format!("- **{}**\n{}", fact.label, lines.collect::<String>())
}

fn table(table: &Table) -> String {
    let row = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let mut out = row(table
        .columns
        .iter()
        .map(|column| column.0.to_owned())
        .collect());
    out += &row(table
        .columns
        .iter()
        .map(|column| if column.1 { "--:" } else { "---" }.to_owned())
        .collect());
    out.extend(
        table
            .rows
            .iter()
            .map(|cells| row(cells.iter().map(|cell| escape(cell)).collect())),
    );
    out.extend(
        table
            .rest
            .iter()
            .map(|rest| format!("\n{}\n", escape(rest))),
    );
    out
}

/// Also keeps a name from becoming a link, a mention, or at the start of a line a list or a quote.
fn escape(text: &str) -> String {
    let text = plain(text);
    let mut out = String::new();
    for (at, c) in text.char_indices() {
        let starts_link =
            text[at..].starts_with("://") || (c == '.' && text[..at].ends_with("www"));
        if "\\`*_[]<|~&#$@!".contains(c) || (at == 0 && ">-+=".contains(c)) || starts_link {
            out.push('\\');
        }
        out.push(c);
    }
    out
}
