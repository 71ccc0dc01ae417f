//! Runs the real binary on the committed dumps.
#![allow(dead_code, reason = "each test file uses its own part of this")]

pub mod judge;
pub mod records;

use std::ffi::OsStr;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde_json::Value;

pub struct Run {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    /// Standard output with line breaks and indents as single spaces, to look for sentences in.
    pub fn prose(&self) -> String {
        self.stdout.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    #[track_caller]
    pub fn says(&self, status: i32, phrases: &[&str]) -> &Self {
        assert_eq!(self.status, Some(status), "{}{}", self.stdout, self.stderr);
        let text = if status == 2 {
            self.stderr.clone()
        } else {
            self.prose()
        };
        for phrase in phrases {
            assert!(
                text.contains(phrase),
                "{phrase:?} is not in:\n{}{}",
                self.stdout,
                self.stderr
            );
        }
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        assert_eq!(self.status, Some(0), "{}", self.stderr);
        serde_json::from_str(&self.stdout).unwrap()
    }
}

pub fn command() -> assert_cmd::Command {
    let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_poolproof"));
    command.env_remove("COLUMNS").env_remove("CLICOLOR_FORCE");
    command
}

pub fn finish(command: &mut assert_cmd::Command) -> Run {
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Run {
        status: output.status.code(),
        stdout: text(output.stdout),
        stderr: text(output.stderr),
    }
}

pub fn run(subcommand: &str, dump: impl AsRef<OsStr>, flags: &[&str]) -> Run {
    finish(command().arg(subcommand).arg(dump).args(flags))
}

/// Gives `bytes` to the binary as a file whose name says nothing.
pub fn run_on(subcommand: &str, bytes: &[u8], flags: &[&str]) -> Run {
    let file = saved(bytes);
    run(subcommand, file.path(), flags)
}

pub fn saved(bytes: &[u8]) -> tempfile::NamedTempFile {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    file
}

pub fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

pub fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata/fixtures")
}

/// The file of a fixture whose name starts so.
pub fn file_of(fixture: &str, start: &str) -> PathBuf {
    let mut files = fixtures()
        .join(fixture)
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path());
    files
        .find(|file| {
            file.file_name()
                .unwrap()
                .to_string_lossy()
                .starts_with(start)
        })
        .expect("the fixture has such a file")
}

pub fn dump(fixture: &str) -> PathBuf {
    file_of(fixture, "heap.hprof")
}

pub fn inspect(fixture: &str, flags: &[&str]) -> Run {
    run("inspect", dump(fixture), flags)
}

/// A fixture's dump, unpacked.
pub fn bytes_of(fixture: &str) -> Vec<u8> {
    let (path, mut bytes) = (dump(fixture), Vec::new());
    let file = std::fs::File::open(&path).unwrap();
    if path.extension().unwrap() == "gz" {
        flate2::read::MultiGzDecoder::new(file)
            .read_to_end(&mut bytes)
            .unwrap();
    } else {
        zstd::Decoder::new(file)
            .unwrap()
            .read_to_end(&mut bytes)
            .unwrap();
    }
    bytes
}
