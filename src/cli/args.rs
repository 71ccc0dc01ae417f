//! The command line. The comments here are the help text.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use bytesize::ByteSize;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Parser, Subcommand, ValueEnum};
use poolproof::Verdict;

pub const AFTER_HELP: &str = "\
Examples:
  poolproof capture
  poolproof inspect heap.hprof
  poolproof inspect threads-1.txt threads-2.txt
  poolproof inspect heap.hprof.gz --threads threads.txt
  poolproof inspect dumps/
  poolproof inspect heap.hprof --pool P1
  poolproof inspect heap.hprof -o report.html
  poolproof inspect heap.hprof --fail-on leak
  kubectl exec POD -- cat /tmp/heap.hprof | poolproof inspect -
  poolproof export heap.hprof -o saved.json

Taking the dumps by hand, before the restart:
  jcmd PID Thread.print -l > threads.txt
  jcmd PID GC.heap_dump /tmp/heap.hprof
Take the thread dump first: only it knows who owns a monitor. The heap dump
pauses the JVM until its file is written. Add -all to it to keep garbage,
where a leak's dropped wrapper may still be.

Exit status of capture and inspect:
  0 healthy, 1 a problem found, 2 an error, 3 inconclusive";

/// Proves a connection-pool deadlock, or names the real cause of the hang, from a live JVM, a heap
/// dump or a thread dump
#[derive(Parser)]
#[command(name = "poolproof", version, after_help = AFTER_HELP)]
pub struct Args {
    #[command(subcommand)]
    pub command: Command,

    /// How many threads to use [default: one for each core]
    #[arg(short, long, global = true, value_name = "N", display_order = 100)]
    pub jobs: Option<NonZeroUsize>,

    /// Where to unpack a piped or compressed dump [default: the system's temporary folder]
    #[arg(long, global = true, value_name = "DIR", display_order = 100)]
    pub temp_dir: Option<PathBuf>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Take the dumps of a running JVM, save them in a folder, and say why it hangs
    ///
    /// It needs no JDK tool. It takes thread dumps first, and asks before it pauses
    /// the JVM for a heap dump.
    Capture(Capture),
    /// Say why the service hangs, where, and what to change
    #[command(after_help = AFTER_HELP)]
    Inspect(Inspect),
    /// Write pools, loans, threads, findings and proof as JSON, which `inspect` reads too
    Export(Export),
    /// Write a synthetic dump with a planted deadlock, and time its diagnosis
    Bench(Bench),
    /// Print the JSON Schema of an export
    Schema,
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    Man,
}

#[derive(clap::Args)]
pub struct Input {
    /// Heap dumps, thread dumps, saved exports or folders, of one JVM or of several: plain, gzip,
    /// zstd, zip or tar; `-` for standard input
    #[arg(value_name = "DUMP", required = true)]
    pub dumps: Vec<PathBuf>,

    /// A thread dump to read beside them
    #[arg(long, value_name = "FILE")]
    pub threads: Option<PathBuf>,

    /// The one dump to read from an archive [default: all]
    #[arg(long, value_name = "NAME")]
    pub entry: Option<String>,

    #[command(flatten)]
    pub judging: Judging,

    /// Write to this file, whole or not at all
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct Judging {
    /// The age from which a loan counts as long [default: 10]
    #[arg(long, value_name = "SECONDS")]
    pub long: Option<u32>,

    /// Show the text of SQL statements, with values masked [default: only verbs and tables]
    #[arg(long)]
    pub sql: bool,

    /// A package of the application's own code, such as com.example; can be repeated
    /// [default: inferred]
    #[arg(long, value_name = "PACKAGE", value_delimiter = ',')]
    pub app: Vec<String>,

    /// A TOML file that describes your own pools, and the loans that are kept by design
    #[arg(long, value_name = "FILE")]
    pub rules: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct Inspect {
    #[command(flatten)]
    pub input: Input,

    /// List one pool's loans and waiters, by label, name, endpoint or address
    #[arg(long, group = "subject")]
    pub pool: Option<String>,

    /// Show one thread's stack, loans and chain of waits, by name, number or address
    #[arg(long, group = "subject")]
    pub thread: Option<String>,

    /// Say which pool a condition, deque or connection belongs to
    #[arg(long, group = "subject", value_name = "ADDRESS")]
    pub object: Option<String>,

    #[command(flatten)]
    pub showing: Showing,
}

#[derive(clap::Args)]
pub struct Showing {
    /// Cut no list short
    #[arg(long)]
    pub all: bool,

    /// The layout [default: by the ending of the output file, else text]
    #[arg(long, value_enum)]
    pub format: Option<Layout>,

    /// Exit with 1 only for these findings, and otherwise with 0 unless there is an error
    #[arg(long, value_name = "VERDICT,...", value_delimiter = ',', value_parser = verdict())]
    pub fail_on: Vec<Verdict>,
}

fn verdict() -> impl TypedValueParser<Value = Verdict> {
    let faults = || {
        Verdict::ALL
            .into_iter()
            .filter(|&verdict| verdict != Verdict::Healthy)
    };
    PossibleValuesParser::new(faults().map(Verdict::name)).map(move |name| {
        faults()
            .find(|verdict| verdict.name() == name)
            .expect("only these names are let through")
    })
}

#[derive(clap::Args)]
pub struct Capture {
    /// The JVM's process id [default: the only JVM]
    pub pid: Option<u32>,

    /// The folder for the dumps and the report. One that is not empty gets a new one inside
    /// [default: poolproof-PID-TIME]
    #[arg(short, long, value_name = "FOLDER")]
    pub output: Option<PathBuf>,

    /// Take a heap dump without asking. It pauses the JVM
    #[arg(long)]
    pub heap: bool,

    /// Take no heap dump
    #[arg(long, conflicts_with_all = ["heap", "garbage"])]
    pub no_heap: bool,

    /// Keep garbage in the heap dump, where a leak's dropped wrapper may still be
    #[arg(long)]
    pub garbage: bool,

    /// The time between two thread dumps
    #[arg(long, value_name = "SECONDS", default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..=120))]
    pub interval: u32,

    /// How long the JVM may take to answer. A heap dump gets longer
    #[arg(long, value_name = "SECONDS", default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..))]
    pub timeout: u32,

    /// Where the JVM writes the dump first, by the path that it knows [default: the output folder,
    /// else its /tmp]
    #[arg(long, value_name = "DIR")]
    pub jvm_dir: Option<PathBuf>,

    #[command(flatten)]
    pub judging: Judging,

    #[command(flatten)]
    pub showing: Showing,
}

#[derive(clap::Args)]
pub struct Export {
    #[command(flatten)]
    pub input: Input,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Layout {
    Text,
    #[value(alias = "md")]
    Markdown,
    #[value(alias = "htm")]
    Html,
    #[value(alias = "gv")]
    Dot,
    Json,
}

#[derive(clap::Args)]
pub struct Bench {
    /// The size of the dump
    #[arg(long, default_value = "1GiB")]
    pub size: ByteSize,

    /// How the heap is written
    #[arg(long, value_enum, default_value_t = Segments::Modern)]
    pub shape: Segments,

    /// Whether addresses ascend
    #[arg(long, value_enum, default_value_t = Ids::Ordered)]
    pub ids: Ids,

    /// How many pools are in the deadlock
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    pub pools: u32,

    /// The size of each pool. Three threads queue behind each holder
    #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    pub capacity: u32,

    /// How many more classes are loaded
    #[arg(long, default_value_t = 2000, value_parser = clap::value_parser!(u32).range(0..=1_000_000))]
    pub classes: u32,

    /// Keep the dump in this new file
    #[arg(long, value_name = "FILE")]
    pub keep: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Segments {
    /// Huge segments with the roots last
    Jdk8,
    /// Segments of 1 MiB with the roots first
    Modern,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Ids {
    /// As under G1, Parallel and Serial
    Ordered,
    /// Worse than under ZGC and Shenandoah: no two neighbours stay together
    Shuffled,
}
