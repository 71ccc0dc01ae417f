//! Turns flags into calls, and results into output and an exit status.

mod args;
mod bench;
mod man;
mod output;
mod progress;

use std::io::IsTerminal;
use std::mem::ManuallyDrop;
use std::process::ExitCode;
use std::time::Duration;

use anstream::{AutoStream, ColorChoice};
use anyhow::{Result, anyhow, ensure};
use clap::{CommandFactory, ValueEnum};
use poolproof::{Format, Options, Report, Subject, Verdict};

pub use args::Args;
use args::{Command, Input, Inspect, Layout};
use output::Output;

const PROBLEM: u8 = 1;
pub const ERROR: u8 = 2;
const INCONCLUSIVE: u8 = 3;

const DEFAULT_WIDTH: usize = 110;
const MAX_WIDTH: usize = 140;
const MAX_JOBS: usize = 256;

pub fn run(args: Args) -> Result<ExitCode> {
    rayon::ThreadPoolBuilder::new()
        .num_threads(args.jobs.map_or(0, |jobs| jobs.get().min(MAX_JOBS)))
        .build_global()
        .map_err(|cause| anyhow!("cannot start the threads: {cause}. Ask for fewer with --jobs"))?;
    let mut options = Options::default();
    options.temp_dir = args.temp_dir;
    match args.command {
        Command::Inspect(flags) => return inspect(&flags, options),
        Command::Export(flags) => {
            let (report, output) = analyse(&flags.input, options)?;
            output.write(report.to_json().as_bytes())?;
        }
        Command::Bench(flags) => bench::run(&flags, &options)?,
        Command::Schema => Output::Stdout.write(poolproof::internals::schema().as_bytes())?,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Args::command(), "poolproof", &mut script);
            Output::Stdout.write(&script)?;
        }
        Command::Man => Output::Stdout.write(&man::page()?)?,
    }
    Ok(ExitCode::SUCCESS)
}

/// The process ends next, which frees a large report faster than dropping it would.
fn analyse(input: &Input, mut options: Options) -> Result<(ManuallyDrop<Report>, Output)> {
    let inputs = || input.dumps.iter().chain(&input.threads);
    let from_stdin = inputs().filter(|path| path.as_os_str() == "-").count();
    ensure!(from_stdin <= 1, "only one input can come from standard input");
    ensure!(
        from_stdin == 0 || !std::io::stdin().is_terminal(),
        "standard input is a terminal. Pipe the dump in, or name its file"
    );
    let output = Output::open(input.output.as_deref(), inputs().chain(&input.rules))?;
    options.threads = input.threads.clone();
    let (last, others) = input.dumps.split_last().expect("one dump is required");
    options.others = others.to_vec();
    (options.sql, options.app) = (input.sql, input.app.clone());
    options.rules = input.rules.clone();
    options.entry = input.entry.clone();
    options.long = input.long.map(|seconds| Duration::from_secs(seconds.into()));
    let report = poolproof::analyse_with(last, &options, &progress::Bar::new())?;
    Ok((ManuallyDrop::new(report), output))
}

fn inspect(flags: &Inspect, options: Options) -> Result<ExitCode> {
    let wants_json =
        flags.input.output.as_ref().is_some_and(|path| path.extension().is_some_and(|ending| ending == "json"));
    ensure!(!wants_json || flags.format.is_some(), "inspect writes no JSON. Use `poolproof export`");
    let (report, output) = analyse(&flags.input, options)?;
    let subjects = [
        flags.pool.clone().map(Subject::Pool),
        flags.thread.clone().map(Subject::Thread),
        flags.object.clone().map(Subject::Object),
    ];
    let subject = subjects.into_iter().flatten().next().unwrap_or_default();
    output.write(report.render(&subject, format(flags, &output), flags.all)?.as_bytes())?;
    Ok(match report.verdict() {
        Verdict::Healthy => ExitCode::SUCCESS,
        Verdict::Inconclusive => INCONCLUSIVE.into(),
        _ => PROBLEM.into(),
    })
}

fn format(flags: &Inspect, output: &Output) -> Format {
    let by_ending = || Layout::from_str(flags.input.output.as_ref()?.extension()?.to_str()?, true).ok();
    match flags.format.or_else(by_ending).unwrap_or(Layout::Text) {
        Layout::Markdown => Format::Markdown,
        Layout::Html => Format::Html,
        Layout::Dot => Format::Dot,
        Layout::Text => {
            let (stdout, to_stdout) = (std::io::stdout(), matches!(output, Output::Stdout));
            let of_terminal = || {
                terminal_size::terminal_size_of(&stdout)
                    .filter(|_| to_stdout && stdout.is_terminal())
                    .map(|(width, _)| usize::from(width.0).min(MAX_WIDTH))
            };
            let width = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok()).or_else(of_terminal);
            Format::Text {
                width: width.unwrap_or(DEFAULT_WIDTH),
                colour: to_stdout && AutoStream::choice(&stdout) != ColorChoice::Never,
            }
        }
    }
}
