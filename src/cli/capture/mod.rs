//! `poolproof capture`: from a live JVM to its report. Above all, it must not harm the service.

mod attach;
mod choice;
mod folder;
mod heap;
mod interrupt;
mod process;
mod room;
mod stage;
mod view;

use std::io::{IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use bytesize::ByteSize;
use poolproof::internals::plain;
use poolproof::{Options, Report, Subject};

use super::args::Capture;
use super::output::Output;
use super::{ERROR, progress, status};
use attach::Attached;
use folder::{HEAP_DUMP, OutputFolder};
use heap::Heap;
use interrupt::Interrupted;
use stage::{Need, Places};
use view::View;

const THREAD_DUMPS: u32 = 3;
/// To list the owners of locks, the JVM stops and walks its whole heap. That is brief only if the
/// heap is small.
const SMALL_HEAP: u64 = 128 << 20;
/// What reading a dump takes beside the cached file: this much, and this part of its size.
const MEMORY_TO_READ: (u64, u64) = (48 << 20, 32);
/// A slow disk makes a heap dump take this many times as long.
const SLOWEST: u32 = 20;
/// As a shell reports Ctrl-C.
const INTERRUPTED: u8 = 130;

struct Session<'a> {
    flags: &'a Capture,
    options: &'a Options,
    attached: Attached<'a>,
    places: Places<'a>,
    folder: &'a OutputFolder,
    heap: Heap,
}

pub fn run(flags: &Capture, options: &Options) -> Result<ExitCode> {
    interrupt::listen()?;
    // Should memory run out in a container that we share with the JVM, it is we who are ended.
    let _ = std::fs::write("/proc/self/oom_score_adj", "1000");
    match capture(flags, options) {
        Err(error) if error.is::<Interrupted>() => {
            super::complain(&error);
            Ok(INTERRUPTED.into())
        }
        done => done,
    }
}

fn capture(flags: &Capture, options: &Options) -> Result<ExitCode> {
    let jvm = &choice::choose(flags.pid)?;
    let folder = &OutputFolder::create(flags.output.as_deref(), jvm.pid)?;
    let view = &View::of(jvm)
        .with_context(|| format!("the files of JVM {} cannot be reached", jvm.pid))?;
    let attached = Attached::to(jvm, view, Duration::from_secs(flags.timeout.into()))?;
    let heap = Heap::ask(jvm, &attached)?;
    say(format!(
        "JVM {} ({}) has {} of heap in use.",
        jvm.pid,
        choice::title(jvm),
        ByteSize(heap.used)
    ));
    let places = Places {
        jvm,
        view,
        output: &folder.path,
        chosen: flags.jvm_dir.as_deref(),
    };
    let session = Session {
        flags,
        options,
        attached,
        places,
        folder,
        heap,
    };

    // Whatever fails from here on, the dumps so far still get their report.
    let mut report = session.first_thread_dump()?;
    let rest = session
        .more_thread_dumps(&mut report)
        .and_then(|()| session.heap_dump_if_wanted(&mut report));
    let failure = match rest {
        Err(error) if error.is::<Interrupted>() => return Err(error),
        rest => rest.err(),
    };
    super::show(&report, &Subject::Summary, &flags.showing, &Output::Stdout)?;
    folder.save_report(&report)?;
    say(folder.description());
    failure.iter().for_each(super::complain);
    Ok(if failure.is_some() {
        ERROR.into()
    } else {
        status::of_one(&report, &flags.showing.fail_on, false)
    })
}

impl Session<'_> {
    fn first_thread_dump(&self) -> Result<Report> {
        say(format!(
            "Taking up to {THREAD_DUMPS} thread dumps, {} s apart.",
            self.flags.interval
        ));
        self.thread_dump(1)?;
        self.read_the_folder()
    }

    fn more_thread_dumps(&self, report: &mut Report) -> Result<()> {
        if !report.is_proved() {
            let takes_virtual_threads =
                report.lacks_virtual_threads() && self.dump_of_virtual_threads(1)?;
            for number in 2..=THREAD_DUMPS {
                interrupt::sleep(Duration::from_secs(self.flags.interval.into()))?;
                self.thread_dump(number)?;
            }
            if takes_virtual_threads {
                self.dump_of_virtual_threads(THREAD_DUMPS)?;
            }
            *report = self.read_the_folder()?;
        }
        say(format!("They show: {}", report.headline()));
        Ok(())
    }

    fn thread_dump(&self, number: u32) -> Result<()> {
        self.folder.save_thread_dump(
            number,
            &self.attached.thread_dump(self.heap.used < SMALL_HEAP)?,
        )
    }

    /// Their stacks are in the heap, and take about as much room as text. `false` if the JVM has
    /// nowhere to write.
    fn dump_of_virtual_threads(&self, number: u32) -> Result<bool> {
        let need = Need {
            while_written: self.heap.used,
            at_the_end: self.heap.used,
        };
        let stage = self
            .places
            .stage(need)
            .inspect_err(|error| say(format!("Virtual threads are left out: {error:#}.")));
        let (Ok(stage), name) = (stage, format!("threads-{number}.json")) else {
            return Ok(false);
        };
        let answer = self.attached.jcmd(&format!(
            "Thread.dump_to_file -format=json {}",
            stage.argument(&name)
        ))?;
        ensure!(
            answer.contains("Created "),
            "the JVM could not write its virtual threads: {}",
            reason_in(&answer)
        );
        stage.deliver(&name, &self.folder.path)?;
        Ok(true)
    }

    fn heap_dump_if_wanted(&self, report: &mut Report) -> Result<()> {
        let (flags, heap) = (self.flags, &self.heap);
        if flags.no_heap {
            return Ok(());
        } else if report.is_proved() && !flags.heap {
            say("That is proved, so no heap dump is needed.");
            return Ok(());
        }
        say(format!(
            "A heap dump would add who has each connection, leaks, peers and backlogs. It pauses \
             the JVM for about {} s and takes about {}, or less if much of the heap is garbage.",
            heap.pause().as_secs(),
            ByteSize(heap.usual_dump())
        ));
        let can_ask = std::io::stdin().is_terminal() && std::io::stderr().is_terminal();
        if !flags.heap && !can_ask {
            say(
                "There is no terminal to ask on, so the service was not paused. Add \
                 --heap to take one.",
            );
        } else if flags.heap || agrees("Take it? [y/N] ")? {
            self.heap_dump()
                .context("no heap dump was taken, so the report is from the thread dumps alone")?;
            *report = self.read_the_folder()?;
        }
        Ok(())
    }

    fn heap_dump(&self) -> Result<()> {
        // The heap may have grown while the user was thinking.
        let heap = Heap::ask(self.places.jvm, &self.attached)?;
        let to_read = MEMORY_TO_READ.0 + heap.usual_dump() / MEMORY_TO_READ.1;
        let free = room::free_memory(Path::new("/proc/self")).unwrap_or(u64::MAX);
        ensure!(
            free > to_read,
            "reading it takes about {}, and {} is left under this container's limit. Run \
             poolproof from a sidecar or `kubectl debug`",
            ByteSize(to_read),
            ByteSize(free)
        );
        let stage = self.places.stage(Need {
            while_written: heap.room_to_write(),
            at_the_end: heap.largest_dump(),
        })?;
        let detour = stage
            .detour
            .as_ref()
            .map(|folder| format!(", by way of the JVM's {}", folder.display()));
        say(format!(
            "Taking the heap dump{}.",
            detour.unwrap_or_default()
        ));
        let command = format!(
            "{} {}",
            heap.command(self.flags.garbage),
            stage.argument(HEAP_DUMP)
        );
        let answer = self
            .attached
            .slow_jcmd(&command, self.attached.patience + SLOWEST * heap.pause())?;
        // A dump that has failed comes back with the status 0 too.
        ensure!(
            answer.contains("Heap dump file created"),
            "the JVM could not write it: {}. Name another of its folders with --jvm-dir",
            reason_in(&answer)
        );
        stage.deliver(HEAP_DUMP, &self.folder.path)
    }

    /// The very same as `inspect` does later.
    fn read_the_folder(&self) -> Result<Report> {
        let report =
            poolproof::analyse_with(&self.folder.path, self.options, &progress::Bar::new())?;
        interrupt::check()?;
        Ok(report)
    }
}

fn reason_in(answer: &str) -> &str {
    answer.trim().lines().last().unwrap_or("it gave no reason")
}

/// The answer is read on another thread, so that Ctrl-C is noticed meanwhile.
fn agrees(question: &str) -> Result<bool> {
    write!(std::io::stderr(), "{question}")?;
    let (sender, answers) = mpsc::channel();
    std::thread::spawn(move || sender.send(std::io::stdin().lines().next()));
    loop {
        match answers.recv_timeout(interrupt::TICK) {
            Err(RecvTimeoutError::Timeout) => interrupt::check()?,
            Ok(Some(Ok(answer))) => {
                return Ok(matches!(&*answer.trim().to_lowercase(), "y" | "yes"));
            }
            _ => return Ok(false),
        }
    }
}

/// On standard error, so that standard output has only the report.
fn say(line: impl AsRef<str>) {
    let _ = writeln!(std::io::stderr(), "{}", plain(line.as_ref()));
}
