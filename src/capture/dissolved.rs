//! Holders that no dump can show.
//!
//! If a small wrapper never leaves a compiled method, the JIT keeps its fields in registers. The dump then has
//! neither the wrapper nor its reference, and the member looks lost. But the holder must still be in the method
//! that borrowed, past the call, and the waiters show which methods those are.

use hashbrown::{HashMap, HashSet};

use crate::snapshot::{Activity, Address, Custody, Frame, Pool, Snapshot, Thread};

pub fn count_unseen_holders(snapshot: &mut Snapshot) {
    let has_lost_loans = |pool: &Pool| pool.loans.iter().any(|loan| loan.custody == Custody::Lost);
    let loans = snapshot.pools.iter().flat_map(|pool| &pool.loans);
    let holders: HashSet<Address> = loans.flat_map(|loan| loan.holders.iter().copied()).collect();
    let counts: Vec<u32> = snapshot
        .pools
        .iter()
        .map(|pool| if has_lost_loans(pool) { count(snapshot, pool, &holders) } else { 0 })
        .collect();
    snapshot.pools.iter_mut().zip(counts).for_each(|(pool, count)| pool.unseen_holders = count);
}

fn count(snapshot: &Snapshot, pool: &Pool, holders: &HashSet<Address>) -> u32 {
    let stacks: HashSet<u32> = pool.waiters.iter().filter_map(|&id| snapshot.thread(id).stack).collect();
    let borrows = stacks
        .iter()
        .map(|&stack| &snapshot.stacks[stack as usize])
        .chain(pool.loans.iter().map(|loan| &loan.borrow_stack));
    // For each method, the first line at which a thread can have borrowed. In the method that calls the pool
    // that is the call's own line. Further out, every thread that runs any task is at the same line.
    let mut first_lines: HashMap<(&str, &str), u32> = HashMap::new();
    for (outward, frame) in borrows.flat_map(|stack| stack.iter().filter(|frame| frame.is_own()).enumerate()) {
        let line = frame.line.unwrap_or(0).saturating_add(u32::from(outward > 0));
        let first = first_lines.entry((&frame.class, &frame.method)).or_insert(line);
        *first = line.min(*first);
    }
    // With no method to go by, a loan of unknown age may be any busy thread's. A long one is too rare a sight for that.
    let any_will_do = first_lines.is_empty() && pool.loans.iter().all(|loan| loan.age_or_unreturned_ms().is_none());
    let is_past_the_borrow = |frame: &Frame| match first_lines.get(&(frame.class.as_str(), frame.method.as_str())) {
        Some(&first) => frame.line.unwrap_or(0) >= first,
        None => any_will_do && frame.is_own(),
    };
    let is_suspect: Vec<bool> = snapshot.stacks.iter().map(|stack| stack.iter().any(is_past_the_borrow)).collect();
    // A thread with a visible loan, or one that is itself in a call to borrow, shows no sign of a dissolved wrapper.
    let is_accounted_for =
        |thread: &Thread| holders.contains(&thread.id) || thread.wait.is_some_and(|wait| wait.on.is_pool());
    let busy = snapshot.threads.iter().filter(|thread| thread.activity != Activity::Idle && !is_accounted_for(thread));
    busy.filter(|thread| thread.stack.is_some_and(|stack| is_suspect[stack as usize])).count() as u32
}
