//! The folder that a capture fills.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use poolproof::{Format, Report, Subject};
use tempfile::NamedTempFile;

use crate::cli::output::Output;

pub const HEAP_DUMP: &str = "heap.hprof";
const EXPORT: &str = "export.json";
const PAGE: &str = "report.html";

pub struct OutputFolder {
    pub path: PathBuf,
    is_new: bool,
}

impl OutputFolder {
    /// Nothing is ever overwritten: a folder that has something in it gets a new one inside.
    pub fn create(wanted: Option<&Path>, pid: u32) -> Result<Self> {
        let name = format!(
            "poolproof-{pid}-{}",
            jiff::Timestamp::now().strftime("%Y%m%d-%H%M%SZ")
        );
        let has_entries = |folder: &Path| {
            folder
                .read_dir()
                .is_ok_and(|mut entries| entries.next().is_some())
        };
        let path = match wanted {
            Some(folder) if has_entries(folder) => unused(&folder.join(name)),
            Some(folder) => folder.to_owned(),
            None => unused(Path::new(&name)),
        };
        let folder = Self {
            is_new: !path.exists(),
            path,
        };
        let made =
            fs::create_dir_all(&folder.path).and_then(|()| NamedTempFile::new_in(&folder.path));
        made.map_err(|cause| {
            anyhow!(
                "{} cannot be written ({}). Name another folder with -o",
                folder.path.display(),
                cause.kind()
            )
        })?;
        Ok(folder)
    }

    /// Whole or not at all, and for its owner only: the names of threads can hold tokens.
    pub fn save_thread_dump(&self, number: u32, text: &[u8]) -> Result<()> {
        let path = self.path.join(format!("threads-{number}.txt"));
        let save = || {
            let mut draft = NamedTempFile::new_in(&self.path)?;
            draft.write_all(text)?;
            draft.persist(&path).map(drop).map_err(std::io::Error::from)
        };
        save().with_context(|| format!("{} cannot be written", path.display()))
    }

    pub fn save_report(&self, report: &Report) -> Result<()> {
        let (saved, page) = rayon::join(
            || Output::File(self.path.join(EXPORT)).write_with(|out| report.write_json(out)),
            || report.render(&Subject::Summary, Format::Html, false),
        );
        saved?;
        Output::File(self.path.join(PAGE)).write(page?.as_bytes())
    }

    pub fn description(&self) -> String {
        format!(
            "Saved in {}. {PAGE} and {EXPORT} are safe to share. The dumps beside them \
             hold secrets.",
            self.path.display()
        )
    }
}

/// For a second capture within one second.
fn unused(path: &Path) -> PathBuf {
    let numbered = (2..).map(|number| path.with_extension(number.to_string()));
    std::iter::once(path.to_owned())
        .chain(numbered)
        .find(|path| !path.exists())
        .expect("the numbers do not end")
}

/// A capture that has saved nothing leaves nothing. A folder with files in it cannot
/// be removed this way.
impl Drop for OutputFolder {
    fn drop(&mut self) {
        if self.is_new {
            let _ = fs::remove_dir(&self.path);
        }
    }
}
