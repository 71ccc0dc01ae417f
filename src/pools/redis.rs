//! What the clients of Redis have in common.

/// How the names start of the commands that wait for a message, and so have their connection for
/// long by design.
const BLOCKING: [&str; 4] = ["BL", "BR", "BZ", "XREAD"];

pub fn waits_for_a_message(command: &str) -> bool {
    BLOCKING.iter().any(|start| command.starts_with(start))
}
