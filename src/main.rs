//! The `poolproof` command.

mod cli;

use std::process::ExitCode;

use clap::Parser;
use poolproof::internals::exit_if_a_mapped_file_shrinks;

fn main() -> ExitCode {
    exit_if_a_mapped_file_shrinks();
    cli::run(cli::Args::parse()).unwrap_or_else(|error| {
        cli::complain(&error);
        ExitCode::from(cli::ERROR)
    })
}
