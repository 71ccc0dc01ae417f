//! The file system as the JVM sees it, which in a container is not ours.

use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags, ResolveFlags};
use rustix::io::Errno;

use super::process::Process;

pub struct View {
    root: OwnedFd,
}

/// An open folder of the JVM's.
pub struct Folder(OwnedFd);

impl View {
    pub fn of(jvm: &Process) -> io::Result<Self> {
        Ok(Self { root: jvm.root()? })
    }

    /// A link is followed from the JVM's root and not from ours, if the kernel can do that.
    pub fn open(&self, path: &Path) -> io::Result<Folder> {
        let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC;
        let relative = Path::new(".").join(path.strip_prefix("/").unwrap_or(path));
        let folder = match rustix::fs::openat2(
            &self.root,
            &relative,
            flags,
            Mode::empty(),
            ResolveFlags::IN_ROOT,
        ) {
            Err(Errno::NOSYS | Errno::PERM) => {
                rustix::fs::openat(&self.root, &relative, flags, Mode::empty())
            }
            opened => opened,
        };
        Ok(Folder(folder?))
    }
}

impl Folder {
    /// Our path to it, for as long as it is open.
    pub fn path(&self) -> PathBuf {
        PathBuf::from(format!("/proc/self/fd/{}/.", self.0.as_raw_fd()))
    }
}
