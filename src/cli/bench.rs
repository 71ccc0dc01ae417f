//! `poolproof bench`: writes a dump whose answer is known, and times the diagnosis.

use std::fs::File;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use bytesize::ByteSize;
use poolproof::internals::{Recipe, Shape, peak_resident_bytes};
use poolproof::{Options, Progress, Verdict};

use super::args::{Bench, Ids, Segments};
use super::output::Output;

const MAX_SIZE: ByteSize = ByteSize::gib(512);
const MAX_LOANS: u64 = 250_000;

pub fn run(flags: &Bench, options: &Options) -> Result<()> {
    ensure!(flags.size <= MAX_SIZE, "--size is above the limit of {MAX_SIZE}");
    ensure!(
        u64::from(flags.pools) * u64::from(flags.capacity) <= MAX_LOANS,
        "--pools times --capacity is above the limit of {MAX_LOANS}"
    );
    let recipe = Recipe {
        bytes: flags.size.as_u64(),
        shape: if flags.shape == Segments::Jdk8 { Shape::Jdk8 } else { Shape::Modern },
        shuffled: flags.ids == Ids::Shuffled,
        pools: flags.pools,
        capacity: flags.capacity,
        classes: flags.classes,
        ..Recipe::default()
    };
    // The file goes when this is dropped, on an error too, unless it has been kept by then.
    let mut scratch = match &flags.keep {
        Some(path) => File::create_new(path)
            .and_then(|file| Ok(tempfile::NamedTempFile::from_parts(file, tempfile::TempPath::try_from_path(path)?))),
        None => tempfile::NamedTempFile::new_in(options.temp_dir.clone().unwrap_or_else(std::env::temp_dir)),
    }
    .context("cannot create the dump")?;
    let planted = recipe.write(scratch.as_file_mut()).context("cannot write the dump")?;
    let size = scratch.as_file().metadata()?.len();

    let (clock, started) = (Clock::default(), Instant::now());
    let report = poolproof::analyse_with(scratch.path(), options, &clock)?;
    clock.begin("", None);
    let total = started.elapsed();
    let stuck = report.stuck_threads().count();
    ensure!(
        report.verdict() == Verdict::Deadlock && stuck == planted.stuck,
        "wrong answer: {} with {stuck} stuck threads, but {} were planted",
        report.verdict().name(),
        planted.stuck
    );

    let mut lines =
        vec![format!("{} with {} objects; {} threads", ByteSize(size), planted.objects, rayon::current_num_threads())];
    lines.extend(clock.phases().into_iter().map(|(phase, time)| format!("  {phase:10} {:8.3} s", time.as_secs_f64())));
    lines.push(format!(
        "  {:10} {:8.3} s, {}/s",
        "total",
        total.as_secs_f64(),
        ByteSize((size as f64 / total.as_secs_f64()) as u64)
    ));
    lines.extend(
        peak_resident_bytes().map(|peak| format!("peak memory {}, mapped pages of the file included", ByteSize(peak))),
    );
    lines.push(format!("correct: a deadlock of {stuck} threads\n"));
    if flags.keep.is_some() {
        scratch.keep()?;
    }
    Output::Stdout.write(lines.join("\n").as_bytes())
}

#[derive(Default)]
struct Clock(Mutex<Vec<(&'static str, Instant)>>);

impl Progress for Clock {
    fn begin(&self, phase: &'static str, _: Option<u64>) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push((phase, Instant::now()));
    }

    fn advance(&self, _: u64) {}
}

impl Clock {
    /// The time of each phase, over all its turns.
    fn phases(self) -> Vec<(&'static str, Duration)> {
        let mut phases: Vec<(&'static str, Duration)> = Vec::new();
        for turn in self.0.into_inner().unwrap_or_else(PoisonError::into_inner).windows(2) {
            let (phase, time) = (turn[0].0, turn[1].1 - turn[0].1);
            match phases.iter_mut().find(|known| known.0 == phase) {
                Some(known) => known.1 += time,
                None => phases.push((phase, time)),
            }
        }
        phases
    }
}
