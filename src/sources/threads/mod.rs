//! Thread dumps, which know what a heap dump cannot: who owns a monitor, and how old a thread is.

mod join;
mod parse;

pub use join::join_thread_dump;

#[derive(Debug, thiserror::Error)]
pub enum JoinError {
    #[error(
        "has no thread dump in it. Unpack it if it is compressed, or take one with `jcmd PID Thread.print -l > FILE`"
    )]
    NoThreadDump,
    #[error("is from another process than the dump beside it")]
    OtherProcess,
}
