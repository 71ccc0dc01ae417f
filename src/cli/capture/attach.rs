//! HotSpot's attach protocol, in its first version, which every JDK speaks.
//!
//! The JVM listens on `/tmp/.java_pidN`. It starts to when it gets SIGQUIT and finds a file
//! `.attach_pidN`. One connection carries one command. The answer is a status, a line break and
//! text, up to the connection's end.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use rustix::net::{AddressFamily, SocketAddrUnix, SocketFlags, SocketType};

use super::interrupt::{self, TICK};
use super::process::Process;
use super::view::{Folder, View};

/// A JVM that runs has its socket within some milliseconds.
const TIME_TO_START_LISTENING: Duration = Duration::from_secs(5);
const WITHOUT_ATTACH: &str = "Run `kill -3 PID` twice, 10 s apart, and give the JVM's log to \
     `poolproof inspect`. Or use Actuator's /heapdump";

pub struct Attached<'a> {
    jvm: &'a Process,
    tmp: Folder,
    /// How long an ordinary command may take.
    pub patience: Duration,
}

/// The file that tells the JVM what the signal means. It is removed on any way out.
struct Trigger<'a> {
    jvm: &'a Process,
    path: PathBuf,
}

impl<'a> Attached<'a> {
    pub fn to(jvm: &'a Process, view: &View, patience: Duration) -> Result<Self> {
        let (pid, without_attach) = (jvm.pid, WITHOUT_ATTACH.replace("PID", &jvm.pid.to_string()));
        ensure!(
            !jvm.is_stopped(),
            "JVM {pid} is stopped, so it cannot answer. Let it go on with `kill -CONT {pid}`"
        );
        let cannot_write = |cause| {
            anyhow!(
                "JVM {pid} cannot write to its /tmp ({cause}), so it cannot be attached \
                 to. {without_attach}"
            )
        };
        let attached = Self {
            jvm,
            tmp: view.open(Path::new("/tmp")).map_err(cannot_write)?,
            patience,
        };
        if attached.is_listening()? {
            return Ok(attached);
        }
        ensure!(
            !jvm.has_flag("DisableAttachMechanism"),
            "JVM {pid} runs with -XX:+DisableAttachMechanism, so it cannot be attached \
             to. {without_attach}"
        );
        let path = attached
            .tmp
            .path()
            .join(format!(".attach_pid{}", jvm.own_pid()));
        let _trigger = Trigger::create(jvm, path).map_err(cannot_write)?;
        jvm.send_quit_if_it_survives()?;
        let start = Instant::now();
        while !attached.is_listening()? {
            ensure!(
                start.elapsed() < TIME_TO_START_LISTENING,
                "JVM {pid} does not answer: it opened no attach socket within {} s. It is frozen \
                 or in a long collection, or attaching is disabled. Try again, or: \
                 {without_attach}",
                TIME_TO_START_LISTENING.as_secs()
            );
            interrupt::sleep(Duration::from_millis(5))?;
        }
        Ok(attached)
    }

    pub fn thread_dump(&self, with_locks: bool) -> Result<Vec<u8>> {
        self.ask(
            "threaddump",
            if with_locks { "-l" } else { "" },
            self.patience,
        )
    }

    pub fn jcmd(&self, line: &str) -> Result<String> {
        self.slow_jcmd(line, self.patience)
    }

    pub fn slow_jcmd(&self, line: &str, patience: Duration) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.ask("jcmd", line, patience)?).into_owned())
    }

    /// A socket that an earlier JVM has left behind refuses the connection.
    fn is_listening(&self) -> Result<bool> {
        match self.connect() {
            Ok(_) => Ok(true),
            Err(error)
                if matches!(
                    error.kind(),
                    ErrorKind::NotFound | ErrorKind::ConnectionRefused
                ) =>
            {
                Ok(false)
            }
            Err(error) => Err(self.cannot_connect(&error)),
        }
    }

    fn connect(&self) -> io::Result<UnixStream> {
        let address = SocketAddrUnix::new(
            self.tmp
                .path()
                .join(format!(".java_pid{}", self.jvm.own_pid())),
        )?;
        let flags = SocketFlags::NONBLOCK | SocketFlags::CLOEXEC;
        let socket =
            rustix::net::socket_with(AddressFamily::UNIX, SocketType::STREAM, flags, None)?;
        self.jvm
            .as_its_user(|| Ok(rustix::net::connect(&socket, &address)?))?;
        let stream = UnixStream::from(socket);
        // Two containers that share /tmp can each have a JVM with the same pid of its own.
        let peer = peer_of(&stream)?;
        if (peer.pid as u32, peer.uid) != (self.jvm.pid, self.jvm.uid()) {
            return Err(io::Error::other("another process has its socket in /tmp"));
        }
        stream.set_nonblocking(false)?;
        stream.set_read_timeout(Some(TICK))?;
        Ok(stream)
    }

    fn cannot_connect(&self, cause: &io::Error) -> anyhow::Error {
        let pid = self.jvm.pid;
        match cause.kind() {
            ErrorKind::WouldBlock => self.no_answer("other tools are already queuing for it"),
            ErrorKind::NotFound | ErrorKind::ConnectionRefused => {
                anyhow!("JVM {pid} has ended, or its socket was deleted")
            }
            _ => {
                anyhow!(
                    "JVM {pid} cannot be attached to: {cause}. {}",
                    WITHOUT_ATTACH.replace("PID", &pid.to_string())
                )
            }
        }
    }

    fn no_answer(&self, how: &str) -> anyhow::Error {
        let pid = self.jvm.pid;
        anyhow!(
            "JVM {pid} does not answer: {how}. It serves one tool at a time, and only while all \
             its threads can be stopped. Try again with a longer --timeout, or use `jhsdb jstack \
             --pid {pid}`, which needs no answer"
        )
    }

    /// The answer is read as fast as it comes, so that the JVM never waits for us.
    fn ask(&self, command: &str, argument: &str, patience: Duration) -> Result<Vec<u8>> {
        let mut stream = self
            .connect()
            .map_err(|cause| self.cannot_connect(&cause))?;
        let (start, mut answer) = (Instant::now(), Vec::new());
        let hung_up = || {
            format!(
                "JVM {} hung up without an answer. See whether it still runs",
                self.jvm.pid
            )
        };
        stream
            .write_all(format!("1\0{command}\0{argument}\0\0\0").as_bytes())
            .with_context(hung_up)?;
        loop {
            interrupt::check()?;
            match stream.read_to_end(&mut answer) {
                Ok(_) => break,
                Err(error) if error.kind() != ErrorKind::WouldBlock => {
                    return Err(error).with_context(hung_up);
                }
                Err(_) if start.elapsed() > patience => {
                    return Err(self.no_answer(&format!("{} s have passed", patience.as_secs())));
                }
                Err(_) => {}
            }
        }
        let Some(end_of_status) = memchr::memchr(b'\n', &answer) else {
            bail!(hung_up())
        };
        let text = answer.split_off(end_of_status + 1);
        ensure!(
            answer == b"0\n",
            Refused(String::from_utf8_lossy(&text).trim().to_owned())
        );
        Ok(text)
    }
}

/// The JVM has answered with an error, as it does to a command that it does not know.
#[derive(Debug, thiserror::Error)]
#[error("the JVM refused a command: {0}")]
pub struct Refused(String);

impl<'a> Trigger<'a> {
    /// `None` if there is one already, which is then another tool's to remove. The JVM heeds only
    /// its own user's.
    fn create(jvm: &'a Process, path: PathBuf) -> io::Result<Option<Self>> {
        match jvm.as_its_user(|| File::create_new(&path)) {
            Ok(_) => Ok(Some(Self { jvm, path })),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(None),
            Err(error) => Err(error),
        }
    }
}

impl Drop for Trigger<'_> {
    fn drop(&mut self) {
        let _ = self.jvm.as_its_user(|| fs::remove_file(&self.path));
    }
}

/// The pid is 0 for a process that is outside our namespace, which rustix's type for
/// this cannot hold.
fn peer_of(stream: &UnixStream) -> io::Result<libc::ucred> {
    let (mut peer, mut length) = (
        libc::ucred {
            pid: 0,
            uid: 0,
            gid: 0,
        },
        size_of::<libc::ucred>() as libc::socklen_t,
    );
    // SAFETY: `peer` has the layout and the length that this option fills in.
    let status = unsafe {
        libc::getsockopt(
            stream.as_raw_fd(),
            libc::SOL_SOCKET,
            libc::SO_PEERCRED,
            (&raw mut peer).cast(),
            &raw mut length,
        )
    };
    if status == 0 {
        Ok(peer)
    } else {
        Err(io::Error::last_os_error())
    }
}
