//! `poolproof bench`: writes a dump whose answer is known, and times the diagnosis.

use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use bytesize::ByteSize;
use poolproof::internals::{Recipe, Shape};
use poolproof::{Options, Progress, Verdict};
use tempfile::{NamedTempFile, TempPath};

use super::args::{Bench, Ids, Segments};
use super::output::Output;

const MAX_SIZE: ByteSize = ByteSize::gib(512);
const MAX_LOANS: u64 = 250_000;

pub fn run(flags: &Bench, options: &Options) -> Result<()> {
    let recipe = recipe(flags)?;
    let (mut file, path) = create(flags, options).context("cannot create the dump")?;
    let planted = recipe
        .write(file.as_file_mut())
        .context("cannot write the dump")?;
    let size = file.as_file().metadata()?.len();

    let meter = Meter::default();
    let report = poolproof::analyse_with(path, options, &meter)?;
    let (verdict, stuck) = (report.verdict(), report.stuck_threads().count());
    let lines = meter.finish(size);
    ensure!(
        verdict == Verdict::Deadlock && stuck == planted.stuck,
        "wrong answer: {} with {stuck} stuck threads, but {} were planted",
        verdict.name(),
        planted.stuck
    );
    if flags.keep.is_some() {
        file.keep()?;
    }
    let heading = format!(
        "{} with {} objects, {} jobs",
        ByteSize(size),
        planted.objects,
        rayon::current_num_threads()
    );
    Output::Stdout
        .write(format!("{heading}\n{lines}correct: a deadlock of {stuck} threads\n").as_bytes())
}

fn recipe(flags: &Bench) -> Result<Recipe> {
    ensure!(
        flags.size <= MAX_SIZE,
        "--size is above the limit of {MAX_SIZE}"
    );
    let loans = u64::from(flags.pools) * u64::from(flags.capacity);
    ensure!(
        loans <= MAX_LOANS,
        "--pools times --capacity is above the limit of {MAX_LOANS}"
    );
    Ok(Recipe {
        bytes: flags.size.as_u64(),
        shape: if flags.shape == Segments::Jdk8 {
            Shape::Jdk8
        } else {
            Shape::Modern
        },
        shuffled: flags.ids == Ids::Shuffled,
        pools: flags.pools,
        capacity: flags.capacity,
        classes: flags.classes,
        ..Recipe::default()
    })
}

/// A file that goes when it is dropped, unless it has been kept by then, and a path to read it by.
fn create(flags: &Bench, options: &Options) -> io::Result<(NamedTempFile, PathBuf)> {
    if let Some(path) = &flags.keep {
        return Ok((
            NamedTempFile::from_parts(File::create_new(path)?, TempPath::try_from_path(path)?),
            path.clone(),
        ));
    }
    let file = NamedTempFile::new_in(options.temp_dir.clone().unwrap_or_else(std::env::temp_dir))?;
    let path = file.path().to_owned();
    // Without a name, gigabytes are not left behind by an interrupt either.
    #[cfg(unix)]
    let path = std::fs::remove_file(path)
        .map(|()| format!("/dev/fd/{}", std::os::fd::AsRawFd::as_raw_fd(&file)).into())?;
    Ok((file, path))
}

/// The start of a phase.
struct Mark {
    phase: &'static str,
    at: Instant,
    private_bytes: Option<u64>,
}

#[derive(Default)]
struct Meter(Mutex<Vec<Mark>>);

impl Progress for Meter {
    fn begin(&self, phase: &'static str, _: Option<u64>) {
        let mark = Mark {
            phase,
            at: Instant::now(),
            private_bytes: memory("RssAnon:"),
        };
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push(mark);
    }

    fn advance(&self, _: u64) {}
}

impl Meter {
    /// The time of each phase over all its turns, the total, and the peak of memory.
    fn finish(self, size: u64) -> String {
        self.begin("", None);
        let marks = self.0.into_inner().unwrap_or_else(PoisonError::into_inner);
        let mut phases: Vec<(&str, Duration)> = Vec::new();
        for turn in marks.windows(2) {
            let (phase, time) = (turn[0].phase, turn[1].at - turn[0].at);
            match phases.iter_mut().find(|known| known.0 == phase) {
                Some(known) => known.1 += time,
                None => phases.push((phase, time)),
            }
        }
        let total: f64 = phases.iter().map(|phase| phase.1.as_secs_f64()).sum();
        let mut lines: String = phases
            .iter()
            .map(|(phase, time)| format!("  {phase:10} {:8.3} s\n", time.as_secs_f64()))
            .collect();
        lines += &format!(
            "  {:10} {total:8.3} s, {}/s\n",
            "total",
            ByteSize((size as f64 / total) as u64)
        );
        if let Some((private, all)) = marks
            .iter()
            .filter_map(|mark| mark.private_bytes)
            .max()
            .zip(memory("VmHWM:"))
        {
            lines += &format!(
                "peak memory: {} private between phases, {} with the mapped file\n",
                ByteSize(private),
                ByteSize(all)
            );
        }
        lines
    }
}

/// A line of the process's status, on Linux.
fn memory(key: &str) -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kib: u64 = status
        .lines()
        .find_map(|line| line.strip_prefix(key))?
        .split_whitespace()
        .next()?
        .parse()
        .ok()?;
    Some(kib * 1024)
}
