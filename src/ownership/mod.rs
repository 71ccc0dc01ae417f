//! Who has each lent member: a plain reference graph in, claims out. There is no heap
//! here, and no class name.
//!
//! Reachable is not held. Every worker reaches the application's shared services, and through them
//! most of the heap. So the work has four steps:
//!
//! 1. [`sharing`] finds the objects that belong to the whole application.
//! 2. [`claims`] follows each actor to the members through the other objects, and notes how each
//!    claim is known.
//! 3. [`hidden`], [`piles`] and [`leftover`] add what the stacks say: who may have a member unseen,
//!    or only seem to.
//! 4. [`table`] decides what a member's claims amount to.

mod by_design;
mod claims;
mod graph;
mod hidden;
mod leftover;
mod piles;
mod sharing;
mod table;
#[cfg(test)]
mod tests;
mod walk;

pub use by_design::mark_held_by_design;
pub use claims::{Party, Reach, claims_on};
pub use graph::{Actor, Anchor, Graph, Node, Object, Root, Search, Shape, Tie};
pub use hidden::{Hiding, add_hidden_holders, excuse_loans_in_transit};
pub use sharing::Sharing;
pub use table::settle;
pub use walk::{Trail, Walk};

/// Weakens the claims of threads that may only seem to hold a member.
pub fn weaken_seeming_holds(snapshot: &mut crate::model::Snapshot) {
    piles::weaken_piles(snapshot);
    leftover::weaken_leftovers(snapshot);
}
