//! Turns flags into calls, and results into output and an exit status.

mod args;
mod bench;
#[cfg(target_os = "linux")]
mod capture;
mod man;
mod memory;
mod output;
mod progress;
mod status;

use std::io::{IsTerminal, Write};
use std::mem::ManuallyDrop;
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use anstream::{AutoStream, ColorChoice};
use anyhow::{Result, anyhow, bail, ensure};
use clap::{CommandFactory, ValueEnum};
use poolproof::internals::plain;
use poolproof::{Format, Options, Outcome, Report, Subject, Survey};

pub use args::Args;
use args::{Command, Input, Inspect, Judging, Layout, Showing};
use output::Output;
pub use status::ERROR;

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
        #[cfg(target_os = "linux")]
        Command::Capture(flags) => return capture::run(&flags, &judging(&flags.judging, options)),
        #[cfg(not(target_os = "linux"))]
        Command::Capture(_) => {
            bail!(
                "capture works only on Linux. Take the dumps with jcmd, as `poolproof --help` shows"
            )
        }
        Command::Inspect(flags) => return inspect(&flags, options),
        Command::Export(flags) => export(&flags.input, options)?,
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

/// The message can quote a name from inside an archive.
pub fn complain(error: &impl std::fmt::Display) {
    let _ = writeln!(std::io::stderr(), "error: {}", plain(&format!("{error:#}")));
}

fn judging(flags: &Judging, mut options: Options) -> Options {
    (options.sql, options.app, options.rules) = (flags.sql, flags.app.clone(), flags.rules.clone());
    options.long = flags
        .long
        .map(|seconds| Duration::from_secs(seconds.into()));
    options
}

/// The process ends next, which frees a large report faster than dropping it would.
fn survey(input: &Input, options: Options) -> Result<(ManuallyDrop<Survey>, Output)> {
    let inputs = || input.dumps.iter().chain(&input.threads);
    let from_stdin = inputs().filter(|path| path.as_os_str() == "-").count();
    ensure!(
        from_stdin <= 1,
        "only one input can come from standard input"
    );
    ensure!(
        from_stdin == 0 || !std::io::stdin().is_terminal(),
        "standard input is a terminal. Pipe the dump in, or name its file"
    );
    let output = Output::open(input.output.as_deref())?;
    output.must_not_be(inputs().chain(&input.judging.rules).map(AsRef::as_ref))?;
    let mut options = judging(&input.judging, options);
    (options.threads, options.entry) = (input.threads.clone(), input.entry.clone());
    let survey = poolproof::survey(&input.dumps, &options, &progress::Bar::new())?;
    // What a folder has is known only now. The path of an archive's entry starts with
    // that of a file.
    let found = survey
        .dumps
        .iter()
        .map(AsRef::as_ref)
        .chain(survey.unreadable.iter().map(poolproof::Error::path));
    output.must_not_be(found.filter_map(|path: &Path| path.ancestors().find(|it| it.is_file())))?;
    Ok((ManuallyDrop::new(survey), output))
}

fn export(input: &Input, options: Options) -> Result<()> {
    let (survey, output) = survey(input, options)?;
    match (&survey.outcome, survey.unreadable.first()) {
        (_, Some(error)) => bail!("{error}"),
        (Outcome::One(report), None) => output.write_with(|out| report.write_json(out)),
        (Outcome::Several(overview), None) => bail!(
            "the dumps are of {} JVMs, and an export is of one: a dump is from another process \
             than the one beside it. `poolproof inspect --format json` gives an overview",
            overview.verdicts().count()
        ),
    }
}

fn inspect(flags: &Inspect, options: Options) -> Result<ExitCode> {
    let (survey, output) = survey(&flags.input, options)?;
    let subjects = [
        flags.pool.clone().map(Subject::Pool),
        flags.thread.clone().map(Subject::Thread),
        flags.object.clone().map(Subject::Object),
    ];
    let subject = subjects.into_iter().flatten().next().unwrap_or_default();
    let (showing, has_errors) = (&flags.showing, !survey.unreadable.is_empty());
    let status = match &survey.outcome {
        Outcome::One(report) => {
            show(report, &subject, showing, &output)?;
            status::of_one(report, &showing.fail_on, has_errors)
        }
        Outcome::Several(overview) => {
            ensure!(
                subject == Subject::Summary,
                "the dumps are of several JVMs. To look into one, name only its files"
            );
            let text = match format(showing, &output) {
                Some(format) => overview.render(format, showing.all)?,
                None => overview.to_json(),
            };
            output.write(text.as_bytes())?;
            status::of_several(overview, &showing.fail_on, has_errors)
        }
    };
    survey.unreadable.iter().for_each(complain);
    Ok(status)
}

fn show(report: &Report, subject: &Subject, flags: &Showing, output: &Output) -> Result<()> {
    match format(flags, output) {
        Some(format) => output.write(report.render(subject, format, flags.all)?.as_bytes()),
        None if *subject == Subject::Summary => output.write_with(|out| report.write_json(out)),
        None => bail!("JSON is always the whole export. Leave out --pool, --thread and --object"),
    }
}

/// `None` for JSON.
fn format(flags: &Showing, output: &Output) -> Option<Format> {
    let by_ending = || Layout::from_str(output.file()?.extension()?.to_str()?, true).ok();
    match flags.format.or_else(by_ending).unwrap_or(Layout::Text) {
        Layout::Json => None,
        Layout::Markdown => Some(Format::Markdown),
        Layout::Html => Some(Format::Html),
        Layout::Dot => Some(Format::Dot),
        Layout::Text => Some(text_for(output)),
    }
}

fn text_for(output: &Output) -> Format {
    let (stdout, to_stdout) = (std::io::stdout(), matches!(output, Output::Stdout));
    let of_terminal = || {
        terminal_size::terminal_size_of(&stdout)
            .filter(|_| to_stdout && stdout.is_terminal())
            .map(|(width, _)| usize::from(width.0).min(MAX_WIDTH))
    };
    let width = std::env::var("COLUMNS")
        .ok()
        .and_then(|columns| columns.parse().ok())
        .or_else(of_terminal);
    Format::Text {
        width: width.unwrap_or(DEFAULT_WIDTH),
        colour: to_stdout && AutoStream::choice(&stdout) != ColorChoice::Never,
    }
}
