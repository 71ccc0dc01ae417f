//! A bar for each pool, the loans on a time line, and the matrix of who holds what
//! while wanting what.

use std::collections::BTreeMap;

use hashbrown::HashSet;
use maud::{Html, html};

use super::links::link_to;
use crate::diagnosis::{LoanRef, Verdict};
use crate::model::{Label, Loan, Pool};
use crate::report::document::plain;
use crate::report::wording::phrases::{duration, pool_title};
use crate::report::wording::{Words, in_use};

const POOLS_SHOWN: usize = 24;
const MATRIX_SIDE: usize = 16;
const STATES: [&str; 5] = ["held", "stuck", "leaked", "other", "idle"];

/// The busiest pools, each with the position in `STATES` of each of its loans.
fn pools<'a>(words: &Words<'a>) -> Vec<(&'a Pool, Vec<usize>)> {
    let findings = || words.diagnosis.findings.iter();
    let leaked: HashSet<(Label, u32)> = findings()
        .filter(|finding| finding.kind == Verdict::Leak)
        .flat_map(|leak| &leak.loans)
        .map(|&LoanRef { pool, index }| (pool, index))
        .collect();
    let groupted: HashSet<_> = findings()
        .filter(|finding| finding.proof.is_some())
        .flat_map(|cycle| cycle.culprits.iter().chain(&cycle.victims))
        .collect();
    let mut pools: Vec<&Pool> = words.snapshot.pools.iter().collect();
    pools.sort_by_key(|pool| std::cmp::Reverse((pool.has_demand(), pool.borrowed)));
    let states = |pool: &'a Pool| {
        let state = |(loan, index): (&Loan, u32)| match &loan.holders[..] {
            _ if leaked.contains(&(pool.label, index)) => 2,
            [] => 3,
            holders => usize::from(
                holders
                    .iter()
                    .all(|holder| groupted.contains(holder) || words.is_stuck(*holder)),
            ),
        };
        (pool, pool.loans.iter().zip(0..).map(state).collect())
    };
    pools
        .into_iter()
        .take(words.drawn(POOLS_SHOWN))
        .map(states)
        .collect()
}

pub fn pool_bars(words: &Words<'_>) -> Html {
    let pools = pools(words);
    html! {
        @if !pools.is_empty() { figure {
            h2 { "How full each pool is" }
            div.bars { @for (pool, states) in &pools {
                @let whole = pool.capacity.unwrap_or(0).max(pool.borrowed.saturating_add(pool.idle)).max(1);
                span.name { b { (link_to(pool.label)) } " " (plain(&pool_title(pool))) }
                span.bar { @for (at, name) in STATES.iter().enumerate() {
                    @let number = if *name == "idle" { pool.idle as usize } else { states.iter().filter(|&&state| state == at).count() };
                    @if number > 0 {
                        i.(name) style={ "width:" (percent(number as u64, whole.into())) } title={ (number) " " (name) } {}
                    }
                } }
                span.number { (in_use(pool)) }
            } }
            figcaption.aside {
                @for name in STATES { i.key.(name) {} (name) " " }
                @if pools.len() < words.snapshot.pools.len() {
                    "(the " (pools.len()) " busiest of " (words.snapshot.pools.len()) ")"
                }
            }
        } }
    }
}

pub fn loan_ages(words: &Words<'_>) -> Html {
    let mut pools = pools(words);
    pools.retain(|(pool, _)| pool.loans.iter().any(|loan| loan.age.at_least_ms.is_some()));
    let Some(oldest) = pools
        .iter()
        .flat_map(|(pool, _)| &pool.loans)
        .filter_map(|loan| loan.age.at_least_ms)
        .max()
    else {
        return html! {};
    };
    // Loans that would cover each other are one mark.
    let marks = |pool: &Pool, states: &[usize]| {
        let mut marks: BTreeMap<(u64, usize), (usize, u64)> = BTreeMap::new();
        for (age, &state) in pool
            .loans
            .iter()
            .zip(states)
            .filter_map(|(loan, state)| Some((loan.age.at_least_ms?, state)))
        {
            marks
                .entry(((oldest - age) / (oldest / 200).max(1), state))
                .or_insert((0, age))
                .0 += 1;
        }
        marks
    };
    html! {
        figure {
            h2 { "When each loan was made" }
            div.bars {
                @for (pool, states) in &pools {
                    b { (link_to(pool.label)) }
                    span.line { @for ((_, state), (number, age)) in marks(pool, states) {
                        i.(STATES[state]) style={ "left:" (percent(oldest - age, oldest.max(1))) } title={ (number) " borrowed " (duration(age)) " before the dump" } {}
                    } }
                    span {}
                }
                span {} span.axis.aside {
                    span { (duration(oldest)) " before" } span { "the dump" }
                } span {}
            }
        }
    }
}

pub fn holds_by_wants(words: &Words<'_>) -> Html {
    let mut cells: BTreeMap<(Label, Label), usize> = BTreeMap::new();
    for (thread, wait) in words
        .snapshot
        .threads
        .iter()
        .filter_map(|thread| Some((thread, thread.wait?)))
    {
        for loans in words.loans_of(thread.id).chunk_by(|a, b| a.pool == b.pool) {
            *cells.entry((loans[0].pool, wait.on)).or_default() += 1;
        }
    }
    let side = |pick: fn(&(Label, Label)) -> Label| {
        cells
            .keys()
            .map(pick)
            .collect::<std::collections::BTreeSet<_>>()
    };
    let (held, wanted) = (side(|cell| cell.0), side(|cell| cell.1));
    let Some(&most) = cells.values().max() else {
        return html! {};
    };
    let shown = words.drawn(MATRIX_SIDE);
    html! {
        figure {
            h2 { "Threads that hold one thing and want another" }
            div.scroll { table.matrix {
                tr {
                    th { "holds \\ wants" } @for label in wanted.iter().take(shown) {
                        th { (link_to(*label)) }
                    }
                }
                @for row in held.iter().take(shown) { tr {
                    th { (link_to(*row)) }
                    @for column in wanted.iter().take(shown) { @match cells.get(&(*row, *column)) {
                        Some(&number) => td style={ "--share:" (percent(number as u64, 2 * most as u64)) } {
                            (number)
                        },
                        None => td {},
                    } }
                } }
            } }
            @if held.len().max(wanted.len()) > shown {
                figcaption.aside { "The first " (shown) " of each." }
            }
        }
    }
}

fn percent(part: u64, whole: u64) -> String {
    format!("{:.1}%", 100.0 * part as f64 / whole as f64)
}
