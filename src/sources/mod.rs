//! Each kind of file, turned into the model.

pub mod heap;
pub mod threads;
