//! What goes into a synthetic dump.

use super::classes::Class;

pub const TAKEN_AT_MS: i64 = 1_700_000_000_000;

/// Objects are numbered from 1 in the order written, and 0 is null.
pub type Number = u64;

#[derive(Clone, Copy)]
pub enum Value {
    Ref(Number),
    Int(i32),
    Long(i64),
    Flag(bool),
}

pub enum Object<V, N, B> {
    Instance(Class, V),
    Array(N),
    Bytes(B),
}

pub type OwnedObject = Object<Vec<Value>, Vec<Number>, Vec<u8>>;

pub struct PlantedThread {
    pub object: Number,
    /// Each with the depth of its frame.
    pub locals: Vec<(u32, Number)>,
}
