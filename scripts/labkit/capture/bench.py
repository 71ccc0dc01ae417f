"""The processes to capture, and what a capture must and must not leave behind."""

import os
import re
import subprocess
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from labkit import host, jdks, maven

Command = Sequence[str | Path]

NOBODY = 65534
AS_NOBODY = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
QUICK = ["--interval", "1"]


def in_a_container(mounts: str = "mount -t tmpfs tmp /tmp") -> list[str | Path]:
    """What runs a command as pid 1 of its own namespace, with its own mounts."""
    unshare = ["unshare", "--pid", "--mount", "--mount-proc", "--kill-child"]
    return [*unshare, "sh", "-c", f'{mounts} && exec "$@"', "sh"]


def child_of(pid: int | str) -> int:
    """The one child of a process, once it has one."""
    children = Path(f"/proc/{pid}/task/{pid}/children")
    host.wait_until("it has a child", lambda: bool(children.read_text()))
    return int(children.read_text())


@dataclass(frozen=True)
class Target:
    """A running `Target.java`."""

    process: subprocess.Popen[str]
    pid: int

    def pause_ms(self) -> int:
        """Its longest pause since the last call. To answer, it must be alive."""
        assert self.process.stdin
        assert self.process.stdout
        self.process.stdin.write("\n")
        self.process.stdin.flush()
        answer = self.process.stdout.readline()
        host.require(answer.startswith("paused "), f"the JVM has died or printed: {answer!r}")
        return int(answer.split()[1])

    def tmp(self) -> Path:
        """Its /tmp."""
        return Path(f"/proc/{self.pid}/root/tmp")


@dataclass(frozen=True)
class Result:
    """How a run of poolproof ended."""

    status: int
    report: str
    messages: str

    def says(self, status: int, *phrases: str) -> None:
        """Line breaks do not count."""
        said = self.report + self.messages
        host.require(self.status == status, f"it exits with {self.status}:\n{said}")
        host.require_words(said, phrases)


@dataclass(frozen=True)
class Bench:
    """A scratch folder that any user can reach, with a copy of the binary in it."""

    folder: Path

    @property
    def binary(self) -> Path:
        """The copy."""
        return self.folder / "poolproof"

    @property
    def out(self) -> Path:
        """Where a capture goes."""
        return self.folder / "out"

    def run(self, *arguments: str | Path, prefix: Command = ()) -> Result:
        """Run poolproof with no terminal, and with no other program to be found."""
        command = [*prefix, "env", "-i", self.binary, *arguments]
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
        )
        return Result(done.returncode, done.stdout, done.stderr)

    def capture(self, pid: int | str, *flags: str | Path, prefix: Command = ()) -> Result:
        """Capture into `out`."""
        return self.run("capture", str(pid), "-o", self.out, *QUICK, *flags, prefix=prefix)

    def files(self) -> list[str]:
        """What is in `out`, hidden files too."""
        return sorted(str(file.relative_to(self.out)) for file in self.out.rglob("*"))

    def require_no_harm(self, target: Target) -> None:
        """It lives, has printed nothing, and has no file of ours but whole ones in `out`."""
        target.pause_ms()
        status = Path(f"/proc/{target.pid}/status").read_text()
        own_pid = re.findall(r"NSpid:.*\s(\d+)\n", status)[0]
        left = [*target.tmp().glob(f".attach_pid{own_pid}"), *target.tmp().glob(".poolproof-*")]
        left += [*self.folder.rglob(".poolproof-*"), *self.folder.rglob(".tmp*")]
        host.require(not left, f"it has left {left}")

    @contextmanager
    def target(
        self,
        jdk: int | Path = 17,
        does: str = "idle",
        megabytes: int = 0,
        flags: Sequence[str] = (),
        prefix: Command = (),
    ) -> Iterator[Target]:
        """Run `Target.java` on a JDK, or on the runtime in a folder."""
        java = (jdks.home(jdk) if isinstance(jdk, int) else jdk) / "bin/java"
        heap = f"-Xmx{256 + 2 * megabytes}m"
        command = [*prefix, java, heap, *flags, "-cp", classes(), "Target", does, str(megabytes)]
        with subprocess.Popen(
            command,
            cwd=self.folder,
            env={"PATH": os.environ["PATH"]},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as process:
            try:
                assert process.stdout
                host.require(process.stdout.readline() == "ready\n", "the JVM did not start")
                is_java = Path(f"/proc/{process.pid}/comm").read_text() == "java\n"
                yield Target(process, process.pid if is_java else child_of(process.pid))
            finally:
                process.kill()
                Path(f"/tmp/.java_pid{process.pid}").unlink(missing_ok=True)


Case = Callable[[Bench], None]


def classes() -> Path:
    """The folder with `Target.class`."""
    source, folder = host.SOURCES / "capture/Target.java", host.cache_folder("capture/classes")
    with host.lock("capture"):
        built = folder / "Target.class"
        if not built.exists() or built.stat().st_mtime < source.stat().st_mtime:
            javac = jdks.home(maven.BUILD_JDK) / "bin/javac"
            host.run(
                javac, "--release", "8", "-Xlint:all,-options", "-Werror", "-d", folder, source
            )
    return folder


def jlinked(*modules: str) -> Path:
    """A runtime of JDK 25 with only these modules, and so with no tool."""
    folder = host.cache_folder("capture") / "+".join(modules)
    with host.lock("capture"):
        if not folder.exists():
            jlink = jdks.home(25) / "bin/jlink"
            host.run(jlink, "--add-modules", ",".join(modules), "--output", folder)
    return folder
