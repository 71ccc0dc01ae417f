//! The `poolproof` command.

mod cli;

use std::io::Write;
use std::process::ExitCode;

use clap::Parser;
use poolproof::internals::{exit_if_a_mapped_file_shrinks, plain};

fn main() -> ExitCode {
    exit_if_a_mapped_file_shrinks();
    cli::run(cli::Args::parse()).unwrap_or_else(|error| {
        // The message can quote a name from inside an archive.
        let _ = writeln!(std::io::stderr(), "error: {}", plain(&format!("{error:#}")));
        ExitCode::from(cli::ERROR)
    })
}
