//! A browser takes seconds to lay out tens of thousands of entries. So the end of a long list stays
//! plain text, inside `noscript`, until `page.js` needs it.

use maud::{Html, html};

/// A browser lays this much out in about a tenth of a second.
const BYTES_SHOWN_AT_FIRST: usize = 500_000;

/// No entry may have a long list of its own, since `noscript` cannot be nested.
pub fn long_list(entries: impl Iterator<Item = Html>) -> Html {
    let (mut first, mut rest, mut entries_in_rest) = (String::new(), String::new(), 0);
    for entry in entries.map(Html::into_string) {
        if rest.is_empty() && first.len() + entry.len() <= BYTES_SHOWN_AT_FIRST {
            first += &entry;
        } else {
            rest += &entry;
            entries_in_rest += 1;
        }
    }
    html! {
        (Html::from_already_escaped(first))
        @if entries_in_rest > 0 {
            button.rest type="button" { "Show " (entries_in_rest) " more" }
            noscript { (Html::from_already_escaped(rest)) }
        }
    }
}
