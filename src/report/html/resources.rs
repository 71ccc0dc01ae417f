//! A table of all pools, and an entry for each pool, lock, future and executor.

use maud::{Html, html};

use super::links::{Links, link_to};
use super::long_list::long_list;
use super::write_block;
use crate::model::{Address, Label, Loan, Pool, ResourceKind};
use crate::report::document::plain;
use crate::report::wording::phrases::pool_title;
use crate::report::wording::{Words, in_use};

/// The search finds the rest.
const THREADS_LISTED: usize = 40;

pub fn pools(words: &Words<'_>, links: &Links<'_>) -> Html {
    html! {
        @if let Some(table) = words.table_for_a_page() { section #pools {
            h2 { "Pools" }
            (write_block(&table, links))
            (long_list(words.snapshot.pools.iter().map(|pool| pool_entry(words, links, pool))))
        } }
    }
}

fn pool_entry<'a>(words: &Words<'a>, links: &Links<'_>, pool: &'a Pool) -> Html {
    let parts = pool
        .parts
        .iter()
        .chain(&pool.idle_parts)
        .map(|part| part.address);
    let of_loans = pool
        .loans
        .iter()
        .flat_map(|loan| loan.member.iter().chain(&loan.parts))
        .map(|part| part.address);
    let addresses: Vec<String> = parts
        .chain(of_loans)
        .map(|address| address.to_string())
        .collect();
    html! {
        details.entry id=(pool.label) data-words=(addresses.join(" ")) {
            summary {
                b { (pool.label) } " " (plain(&pool_title(pool))) ", "
                (plain(&pool.library)) ", " (in_use(pool)) " in use"
            }
            dl {
                dt { "Object" } dd { (plain(&pool.class)) " " (pool.address) }
                @if let Some(settings) = words.settings(pool) {
                    dt { "Settings" } dd { (plain(&settings)) }
                }
                @if !pool.loans.is_empty() {
                    dt { "Loans" } dd {
                        ul { @for loan in &pool.loans { li { (loan_line(words, links, loan)) } } }
                    }
                }
                (threads("Waiting", &pool.waiters, links))
                (threads("Creating", &pool.creators, links))
            }
        }
    }
}

fn loan_line<'a>(words: &Words<'a>, links: &Links<'_>, loan: &'a Loan) -> Html {
    html! {
        @for (at, &holder) in loan.holders.iter().take(THREADS_LISTED).enumerate() {
            @if at > 0 { " or " } (links.thread(holder))
        }
        (plain(&words.about_a_loan(loan)))
    }
}

pub fn others(words: &Words<'_>, links: &Links<'_>) -> Html {
    let labels: Vec<Label> = words
        .snapshot
        .resources()
        .filter(|label| !label.is_pool())
        .collect();
    html! {
        @if !labels.is_empty() { section #others {
            h2 { "Locks, futures and executors" }
            (long_list(labels.iter().map(|&label| entry(words, links, label))))
        } }
    }
}

fn entry(words: &Words<'_>, links: &Links<'_>, label: Label) -> Html {
    let (snapshot, index) = (words.snapshot, label.index());
    let helpers = snapshot.helpers(label);
    let (summary, role, owners, queues) = match (label.kind, helpers) {
        (ResourceKind::Executor, _) => {
            let executor = &snapshot.executors[index];
            (
                Some(words.executor_line(executor)),
                "Workers",
                executor.workers.clone(),
                &[][..],
            )
        }
        (_, Some(helpers)) => (
            None,
            "May end it",
            helpers.threads.clone(),
            &helpers.executors[..],
        ),
        (ResourceKind::Future, _) => (
            None,
            "Run by",
            snapshot.futures[index].runners.clone(),
            &snapshot.futures[index].queued_in[..],
        ),
        _ => (
            None,
            if words.is_owner_guessed(label) {
                "May have it"
            } else {
                "Held by"
            },
            words.owners(label),
            &[][..],
        ),
    };
    html! {
        details.entry id=(label) {
            summary {
                (plain(&summary.unwrap_or_else(|| format!("{} {}", words.noun(label), words.title(label)))))
            }
            dl {
                (threads(role, &owners, links))
                @if !queues.is_empty() {
                    dt { "Queued in" } dd { @for &queue in queues { (link_to(queue)) " " } }
                }
                (threads("Waiting", snapshot.waiters(label), links))
            }
        }
    }
}

fn threads(role: &str, ids: &[Address], links: &Links<'_>) -> Html {
    html! {
        @if !ids.is_empty() {
            dt { (role) }
            dd {
                @for (at, &id) in ids.iter().take(THREADS_LISTED).enumerate() {
                    @if at > 0 { ", " } (links.thread(id))
                }
                @if ids.len() > THREADS_LISTED { " and " (ids.len() - THREADS_LISTED) " more" }
            }
        }
    }
}
