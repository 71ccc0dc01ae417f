//! How long work tells a caller where it is.

/// Receives the phases of an analysis, from any thread.
pub trait Progress: Sync {
    /// A phase starts, and the previous one is over. `bytes` is its size, where that is known.
    fn begin(&self, phase: &'static str, bytes: Option<u64>);

    /// That many more bytes of the current phase are done.
    fn advance(&self, bytes: u64);
}

/// Listens to nothing.
impl Progress for () {
    fn begin(&self, _: &'static str, _: Option<u64>) {}
    fn advance(&self, _: u64) {}
}
