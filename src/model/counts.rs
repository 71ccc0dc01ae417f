//! What "most" means.

/// More than half.
pub fn is_most(part: usize, all: usize) -> bool {
    2 * part > all
}

pub fn is_half_or_more(part: usize, all: usize) -> bool {
    2 * part >= all
}
