//! What `/proc` says of a process: whether it is a JVM, whose it is, and whether it
//! would survive a signal.

use std::fs;
use std::io::{self, ErrorKind};
use std::os::fd::OwnedFd;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail, ensure};
use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use rustix::process::{Gid, Pid, PidfdFlags, Signal, Uid, getegid, geteuid};
use rustix::thread::{set_thread_groups, set_thread_res_gid, set_thread_res_uid};

/// Its bit in the masks of `/proc/PID/status`.
const SIGQUIT: u64 = 1 << 2;
const OPTION_VARIABLES: [&str; 3] = ["JAVA_TOOL_OPTIONS=", "JDK_JAVA_OPTIONS=", "_JAVA_OPTIONS="];

pub struct Process {
    /// As we see it.
    pub pid: u32,
    /// Stays with this process even if its pid is used again. Kernels before 5.3 have none.
    handle: Option<OwnedFd>,
    status: Status,
}

/// The lines of `/proc/PID/status`.
struct Status(String);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// HotSpot, started by the JDK's own launcher.
    HotSpot,
    /// HotSpot inside another program, which may have its own use for a signal.
    Embedded,
    OpenJ9,
    Other,
}

impl Process {
    pub fn open(pid: u32) -> Result<Self> {
        let gone = || {
            anyhow!(
                "there is no process {pid} here. Run `poolproof capture` \
                 with no PID to find the JVM"
            )
        };
        let id = Pid::from_raw(pid.try_into().map_err(|_| gone())?).ok_or_else(gone)?;
        let handle = rustix::process::pidfd_open(id, PidfdFlags::empty()).ok();
        let status = Status::of(pid).map_err(|_| gone())?;
        let process = status.numbers("Tgid").first().copied().unwrap_or(pid);
        ensure!(
            process == pid,
            "{pid} is a thread of process {process}. Run `poolproof capture {process}`"
        );
        Ok(Self {
            pid,
            handle,
            status,
        })
    }

    pub fn all() -> Result<Vec<Self>> {
        let entries =
            fs::read_dir("/proc").context("/proc cannot be read, so no JVM can be found")?;
        let mut pids: Vec<u32> = entries
            .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
            .collect();
        pids.sort_unstable();
        let is_a_jvm = |process: &Self| {
            process
                .kind()
                .map_or(process.name() == "java", |kind| kind != Kind::Other)
        };
        Ok(pids
            .into_iter()
            .filter_map(|pid| Self::open(pid).ok())
            .filter(is_a_jvm)
            .collect())
    }

    pub fn name(&self) -> &str {
        self.status.field("Name").unwrap_or_default()
    }

    /// As it sees itself, in its own namespace.
    pub fn own_pid(&self) -> u32 {
        self.status
            .numbers("NSpid")
            .last()
            .copied()
            .unwrap_or(self.pid)
    }

    pub fn uid(&self) -> u32 {
        self.status.effective("Uid")
    }

    pub fn gid(&self) -> u32 {
        self.status.effective("Gid")
    }

    /// The heap is part of this, as far as it has been used.
    pub fn memory_in_use(&self) -> u64 {
        let kilobytes = ["VmRSS", "VmSwap", "HugetlbPages"]
            .into_iter()
            .flat_map(|key| self.status.numbers(key));
        kilobytes.map(u64::from).sum::<u64>() << 10
    }

    pub fn is_ours(&self) -> bool {
        (geteuid().as_raw(), getegid().as_raw()) == (self.uid(), self.gid())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        PathBuf::from(format!("/proc/{}/{name}", self.pid))
    }

    pub fn kind(&self) -> io::Result<Kind> {
        let maps = self.read("maps")?;
        Ok(
            match (
                maps.contains("/libjvm.so"),
                maps.contains("/libj9vm"),
                maps.contains("/libjli.so"),
            ) {
                (false, ..) => Kind::Other,
                (true, true, _) => Kind::OpenJ9,
                (true, false, true) => Kind::HotSpot,
                (true, false, false) => Kind::Embedded,
            },
        )
    }

    /// The root of its file system.
    pub fn root(&self) -> io::Result<OwnedFd> {
        self.as_us_or_its_user(|| {
            Ok(rustix::fs::open(
                self.path("root"),
                OFlags::PATH | OFlags::CLOEXEC,
                Mode::empty(),
            )?)
        })
    }

    pub fn working_folder(&self) -> io::Result<PathBuf> {
        self.as_us_or_its_user(|| fs::read_link(self.path("cwd")))
    }

    /// They can hold passwords, and are never printed.
    pub fn arguments(&self) -> Vec<String> {
        self.read("cmdline")
            .unwrap_or_default()
            .split_terminator('\0')
            .map(String::from)
            .collect()
    }

    /// Whether the last of its options that sets a flag turns it on. A file of options is not seen.
    pub fn has_flag(&self, flag: &str) -> bool {
        self.options()
            .iter()
            .rev()
            .find_map(|option| option.strip_prefix("-XX:")?.strip_suffix(flag))
            == Some("+")
    }

    fn options(&self) -> Vec<String> {
        let environment = self.read("environ").unwrap_or_default();
        let values = environment.split('\0').filter_map(|it| {
            OPTION_VARIABLES
                .iter()
                .find_map(|name| it.strip_prefix(name))
        });
        values
            .flat_map(str::split_whitespace)
            .map(String::from)
            .chain(self.arguments())
            .collect()
    }

    pub fn is_stopped(&self) -> bool {
        Status::of(self.pid).is_ok_and(|now| {
            now.field("State")
                .is_some_and(|state| state.starts_with(['T', 't']))
        })
    }

    /// Sends SIGQUIT, which ends most programs, only to a JVM that has its own handler for it.
    pub fn send_quit_if_it_survives(&self) -> Result<()> {
        let (pid, now) = (self.pid, Status::of(self.pid).context("the JVM has ended")?);
        let catches_it = now.mask("SigCgt") & !now.mask("SigIgn") & SIGQUIT != 0;
        let leaves_signals_alone =
            self.has_flag("ReduceSignalUsage") || self.options().iter().any(|it| it == "-Xrs");
        let instead = "Get the dumps from inside it, as with Actuator's /threaddump and /heapdump";
        ensure!(
            catches_it && !leaves_signals_alone,
            "JVM {pid} has no attach socket, and the signal that asks for one could kill it, so \
             none was sent. If it has only just started, try again. Otherwise it runs with -Xrs. \
             {instead}"
        );
        ensure!(
            self.kind()? == Kind::HotSpot,
            "JVM {pid} has no attach socket, and runs inside `{}`. The signal that asks for one \
             could end that program, so none was sent. {instead}",
            self.name()
        );
        let id = Pid::from_raw(pid as i32).expect("it was opened by this pid");
        let send = || match &self.handle {
            Some(handle) => rustix::process::pidfd_send_signal(handle, Signal::QUIT),
            None => rustix::process::kill_process(id, Signal::QUIT),
        };
        match self.as_its_user(|| Ok(send()))? {
            Err(Errno::SRCH) => bail!("the JVM has ended"),
            sent => sent.with_context(|| format!("JVM {pid} cannot be signalled")),
        }
    }

    /// Runs `work` with the ids of the process, which a JVM checks. Only root can
    /// take on another user's. Linux keeps ids for each thread, so the rest of this
    /// program has its own all the while.
    pub fn as_its_user<T: Send>(
        &self,
        work: impl FnOnce() -> io::Result<T> + Send,
    ) -> io::Result<T> {
        if self.is_ours() {
            return work();
        }
        let groups: Vec<Gid> = self
            .status
            .numbers("Groups")
            .into_iter()
            .map(Gid::from_raw)
            .collect();
        let (uid, gid) = (Uid::from_raw(self.uid()), Gid::from_raw(self.gid()));
        let with_its_ids = || {
            set_thread_groups(&groups)?;
            set_thread_res_gid(gid, gid, gid)?;
            set_thread_res_uid(uid, uid, uid)?;
            work()
        };
        std::thread::scope(|scope| {
            scope
                .spawn(with_its_ids)
                .join()
                .expect("the work does not panic")
        })
    }

    /// In a container even root may not look into another user's process, but it may
    /// become that user.
    fn as_us_or_its_user<T: Send>(&self, work: impl Fn() -> io::Result<T> + Sync) -> io::Result<T> {
        match work() {
            Err(error) if error.kind() == ErrorKind::PermissionDenied && geteuid().is_root() => {
                self.as_its_user(&work)
            }
            done => done,
        }
    }

    fn read(&self, name: &str) -> io::Result<String> {
        self.as_us_or_its_user(|| {
            Ok(String::from_utf8_lossy(&fs::read(self.path(name))?).into_owned())
        })
    }
}

impl Status {
    fn of(pid: u32) -> io::Result<Self> {
        Ok(Self(
            String::from_utf8_lossy(&fs::read(format!("/proc/{pid}/status"))?).into_owned(),
        ))
    }

    fn field(&self, key: &str) -> Option<&str> {
        self.0
            .lines()
            .find_map(|line| Some(line.strip_prefix(key)?.strip_prefix(':')?.trim()))
    }

    fn numbers(&self, key: &str) -> Vec<u32> {
        self.field(key)
            .unwrap_or_default()
            .split_whitespace()
            .filter_map(|word| word.parse().ok())
            .collect()
    }

    /// The real id comes first, and the effective one second.
    fn effective(&self, key: &str) -> u32 {
        self.numbers(key).get(1).copied().unwrap_or_default()
    }

    fn mask(&self, key: &str) -> u64 {
        self.field(key)
            .and_then(|mask| u64::from_str_radix(mask, 16).ok())
            .unwrap_or_default()
    }
}
