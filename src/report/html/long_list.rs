//! A browser takes seconds to lay out tens of thousands of entries. So the end of a long list stays
//! plain text, inside `noscript`, until `page.js` needs it.

use maud::{Markup, PreEscaped, html};

/// A browser lays this much out in about a tenth of a second.
const BYTES_SHOWN_AT_FIRST: usize = 500_000;

/// No entry may have a long list of its own, since `noscript` cannot be nested.
pub fn long_list(entries: impl Iterator<Item = Markup>) -> Markup {
    let (mut first, mut rest, mut entries_in_rest) = (String::new(), String::new(), 0);
    for PreEscaped(entry) in entries {
        if rest.is_empty() && first.len() + entry.len() <= BYTES_SHOWN_AT_FIRST {
            first += &entry;
        } else {
            rest += &entry;
            entries_in_rest += 1;
        }
    }
    html! {
        (PreEscaped(first))
        @if entries_in_rest > 0 {
            button.rest type="button" { "Show " (entries_in_rest) " more" }
            noscript { (PreEscaped(rest)) }
        }
    }
}
