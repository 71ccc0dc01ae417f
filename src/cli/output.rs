//! Where a result goes. A file is written whole or not at all, and never over an input.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

pub enum Output {
    Stdout,
    File(PathBuf),
}

impl Output {
    /// Checks the destination before the long work starts.
    pub fn open(path: Option<&Path>) -> Result<Self> {
        let Some(path) = path.filter(|path| *path != Path::new("-")) else {
            return Ok(Self::Stdout);
        };
        if path.is_dir() || !folder_of(path).is_dir() {
            bail!(
                "{} cannot be written: -o needs a file in a folder that exists",
                path.display()
            );
        }
        Ok(Self::File(path.to_owned()))
    }

    pub fn file(&self) -> Option<&Path> {
        if let Self::File(path) = self {
            Some(path)
        } else {
            None
        }
    }

    pub fn must_not_be<'a>(&self, inputs: impl Iterator<Item = &'a Path>) -> Result<()> {
        let Some(path) = self.file() else {
            return Ok(());
        };
        // Only a regular file is opened for the comparison: opening a named pipe
        // would wait for its other end.
        let identity = |path: &Path| {
            path.is_file()
                .then(|| same_file::Handle::from_path(path).ok())
                .flatten()
        };
        let mut inputs = inputs.map(|input| {
            if input == Path::new("-") {
                same_file::Handle::stdin().ok()
            } else {
                identity(input)
            }
        });
        if identity(path).is_some_and(|output| inputs.any(|input| input.as_ref() == Some(&output)))
        {
            bail!(
                "{} is an input, and will not be overwritten. Name another file with -o",
                path.display()
            );
        }
        Ok(())
    }

    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        self.write_with(|out| out.write_all(bytes))
    }

    pub fn write_with(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        match self {
            Self::Stdout => {
                let mut stdout = io::stdout().lock();
                // A reader that has seen enough, such as `head`, is no error.
                match write(&mut stdout).and_then(|()| stdout.flush()) {
                    Err(error) if error.kind() != ErrorKind::BrokenPipe => {
                        Err(error).context("cannot write to standard output")
                    }
                    _ => Ok(()),
                }
            }
            Self::File(path) => replace(path, write)
                .with_context(|| format!("{} cannot be written", path.display())),
        }
    }
}

fn replace(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    // A device or a pipe is written to, not replaced.
    if path.exists() && !path.is_file()
        || ["/dev/stdout", "/dev/stderr", "/dev/fd"]
            .iter()
            .any(|stream| path.starts_with(stream))
    {
        return write(&mut File::options().append(true).open(path)?);
    }
    let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let mut draft =
        tempfile::Builder::new().make_in(folder_of(&target), |draft| File::create_new(draft))?;
    if let Ok(old) = target.metadata() {
        draft.as_file().set_permissions(old.permissions())?;
    }
    write(&mut draft)?;
    draft.persist(&target)?;
    Ok(())
}

fn folder_of(path: &Path) -> &Path {
    path.parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}
