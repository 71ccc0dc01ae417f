//! Adds to a snapshot what one heap dump cannot know: from a thread dump, or from an earlier heap dump.

mod earlier;
mod monitors;
mod thread_dump;

pub use earlier::compare_with_earlier;
pub use monitors::join_thread_dump;

#[derive(Debug, thiserror::Error)]
pub enum JoinError {
    #[error(
        "has no thread dump in it. Unpack it if it is compressed, or take one with `jcmd PID Thread.print -l > FILE`"
    )]
    NoThreadDump,
    #[error("is from another process than the dump beside it")]
    OtherProcess,
    #[error("was taken after the dump that follows it. Give the earlier dump first")]
    WrongOrder,
    #[error("is the same dump as the one that follows it")]
    SameDump,
}
