//! A private folder into which the JVM writes a file, and from which that is moved
//! once it is whole.
//!
//! If we leave early the folder goes, so that a JVM which is still at work has
//! nowhere to leave anything.

use std::fs::{self, File, Permissions};
use std::io::{self, Read};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use bytesize::ByteSize;
use tempfile::{NamedTempFile, TempDir};

use super::process::Process;
use super::view::{Folder, View};
use super::{interrupt, room};

/// The JVM takes no longer argument than 1,024 bytes.
const LONGEST_PATH: usize = 900;
const COPIED_AT_ONCE: u64 = 64 << 20;

pub struct Stage<'a> {
    jvm: &'a Process,
    /// Dropped before the folder through which it is reached.
    private: TempDir,
    _parent: Folder,
    /// As the JVM sees it.
    path: PathBuf,
    /// Where the JVM cannot write to the output folder, the one that it writes to.
    pub detour: Option<PathBuf>,
}

/// Where a file may be written, and where it is to end up.
pub struct Places<'a> {
    pub jvm: &'a Process,
    pub view: &'a View,
    pub output: &'a Path,
    /// The user's choice of a folder of the JVM's.
    pub chosen: Option<&'a Path>,
}

/// The room that a file takes.
#[derive(Clone, Copy)]
pub struct Need {
    pub while_written: u64,
    pub at_the_end: u64,
}

impl<'a> Places<'a> {
    /// In the output folder itself if the JVM can reach it, or else in its `/tmp` or
    /// its working folder.
    pub fn stage(&self, need: Need) -> Result<Stage<'a>> {
        let output = self.output.canonicalize()?;
        if let Err(why) = room::check(&output, need.at_the_end, Path::new("/proc/self")) {
            let (output, size) = (self.output.display(), ByteSize(need.at_the_end));
            bail!(
                "the dump may take {size}, and {output} {why}. Name a folder on a disk \
                 with room with -o"
            );
        }
        let usual = [
            Some(output.clone()),
            Some("/tmp".into()),
            Some("/var/tmp".into()),
            self.jvm.working_folder().ok(),
        ];
        let folders: Vec<PathBuf> = self.chosen.map_or_else(
            || usual.into_iter().flatten().collect(),
            |it| vec![it.into()],
        );
        let mut refusals = Vec::new();
        for folder in folders {
            match self.stage_in(&folder, &output, need) {
                Ok(stage) => return Ok(stage),
                Err(why) => refusals.push(format!("{} {why}", folder.display())),
            }
        }
        bail!(
            "the JVM needs up to {} to write the dump, and has no folder for that: {}. \
             Name one of its volumes with --jvm-dir",
            ByteSize(need.while_written),
            refusals.join("; ")
        )
    }

    /// The error ends a sentence about the folder.
    fn stage_in(&self, folder: &Path, output: &Path, need: Need) -> Result<Stage<'a>, String> {
        let can_be_said = folder
            .to_str()
            .is_some_and(|it| it.len() < LONGEST_PATH && !it.contains(['"', '%', '\n']));
        if !can_be_said || folder.is_relative() {
            return Err("is no full path, or has characters that the JVM would misread".into());
        }
        let parent = self
            .view
            .open(folder)
            .map_err(|_| "is not in its file system")?;
        let identity = |path: &Path| {
            path.metadata()
                .map(|it| (it.dev(), it.ino()))
                .map_err(|cause| cause.to_string())
        };
        let (own, of_the_output) = (identity(&parent.path())?, identity(output)?);
        if folder == output && own != of_the_output {
            return Err("is another folder in its file system".into());
        }
        // From one mount of a disk to another, a file has to be copied.
        let copy = if own != of_the_output && own.0 == of_the_output.0 {
            need.at_the_end
        } else {
            0
        };
        room::check(
            &parent.path(),
            need.while_written.max(need.at_the_end + copy),
            &self.jvm.path(""),
        )?;
        let (private, path) = self
            .private_folder(&parent, folder)
            .map_err(|cause| format!("cannot be written ({})", cause.kind()))?;
        Ok(Stage {
            jvm: self.jvm,
            private,
            _parent: parent,
            path,
            detour: (own != of_the_output).then(|| folder.to_owned()),
        })
    }

    /// With its path as the JVM sees it.
    fn private_folder(
        &self,
        parent: &Folder,
        parents_path: &Path,
    ) -> io::Result<(TempDir, PathBuf)> {
        let (jvm, mut builder) = (self.jvm, tempfile::Builder::new());
        let private = builder
            .prefix(".poolproof-")
            .permissions(Permissions::from_mode(0o700))
            .tempdir_in(parent.path())?;
        if !jvm.is_ours() {
            std::os::unix::fs::lchown(private.path(), Some(jvm.uid()), Some(jvm.gid()))?;
        }
        let path = parents_path.join(private.path().file_name().expect("it was given a name"));
        // Its user may not be let through a folder on the way, and its own mount may be read-only.
        jvm.as_its_user(|| NamedTempFile::new_in(self.view.open(&path)?.path()).map(drop))?;
        Ok((private, path))
    }
}

impl Stage<'_> {
    /// A file's path, as an argument of a command.
    pub fn argument(&self, name: &str) -> String {
        format!("\"{}\"", self.path.join(name).display())
    }

    /// Moves a file into `folder`, where only its owner can read it.
    pub fn deliver(&self, name: &str, folder: &Path) -> Result<()> {
        let (source, target) = (self.private.path().join(name), folder.join(name));
        // What the JVM's user has put there must not make root read some other file.
        let open = || {
            File::options()
                .read(true)
                .custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK)
                .open(&source)
        };
        let file = self
            .jvm
            .as_its_user(open)
            .with_context(|| format!("the JVM wrote no {name}"))?;
        ensure!(file.metadata()?.is_file(), "the JVM wrote no {name}");
        self.jvm
            .as_its_user(|| file.set_permissions(Permissions::from_mode(0o600)))?;
        if fs::rename(&source, &target).is_ok() {
            return Ok(());
        }
        let failed = || format!("{} cannot be written", target.display());
        let mut copy = NamedTempFile::new_in(folder).with_context(failed)?;
        while io::copy(&mut (&file).take(COPIED_AT_ONCE), copy.as_file_mut())
            .with_context(failed)?
            > 0
        {
            interrupt::check()?;
        }
        copy.persist(&target).with_context(failed)?;
        Ok(())
    }
}
