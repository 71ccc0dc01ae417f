"""The machine the lab runs on: its folders, programs, locks and ports."""

import fcntl
import os
import random
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

TESTDATA = Path(__file__).resolve().parents[2] / "testdata"
SOURCES = TESTDATA / "lab"
FIXTURES = TESTDATA / "fixtures"
CACHE = Path(os.environ.get("POOLPROOF_LAB_CACHE", "/var/tmp/poolproof-lab")).resolve()

LOOPBACK = "127.0.0.1"
PASSWORD = "hunter2-s3cret"


class LabError(Exception):
    """A failure that the user can act on."""


def require(condition: object, otherwise: str) -> None:
    """Fail the case unless the condition holds."""
    if not condition:
        raise LabError(otherwise)


def require_words(report: str, says: Iterable[str], never: Iterable[str] = ()) -> None:
    """Line breaks do not count. The password is never to be said."""
    prose = " ".join(report.split())
    for words in says:
        require(words in prose, f"the report does not say {words!r}:\n{report}")
    for words in [*never, PASSWORD]:
        require(words not in prose, f"the report says {words!r}:\n{report}")


def run(*command: str | Path, env: Mapping[str, str] | None = None) -> str:
    """Run a program to its end and return its standard output."""
    try:
        done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
    except FileNotFoundError:
        raise LabError(f"{command[0]} is not installed") from None
    if done.returncode:
        raise LabError(f"{command[0]} failed:\n{(done.stdout + done.stderr)[-4000:]}")
    return done.stdout


def cache_folder(name: str) -> Path:
    """A folder in the cache, created if need be."""
    folder = CACHE / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """An empty folder with a neutral name, removed afterwards."""
    with tempfile.TemporaryDirectory(prefix="", dir=cache_folder("run")) as name:
        # A database started by root runs as another user, who must reach its folder.
        Path(name).chmod(0o755)
        yield Path(name)


@contextmanager
def lock(name: str) -> Iterator[None]:
    """Keep out every other run of the lab that wants the same name."""
    with (cache_folder("locks") / name).open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def program(name: str, package: str) -> str:
    """The path of a program, installed from its Debian package if it is missing."""
    with lock("apt"):
        if not shutil.which(name):
            apt = ["apt-get"] if os.geteuid() == 0 else ["sudo", "apt-get"]
            env = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
            run(*apt, "update", env=env)
            run(*apt, "install", "--yes", "--no-install-recommends", package, env=env)
    return shutil.which(name) or name


@contextmanager
def free_port() -> Iterator[int]:
    """Reserve a loopback port against other runs, below the range of outgoing connections."""
    for port in random.sample(range(20000, 22000), 200):
        with (cache_folder("locks") / f"port-{port}").open("w") as claim:
            try:
                fcntl.flock(claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
                with socket.socket() as probe:
                    probe.bind((LOOPBACK, port))
            except OSError:
                continue
            yield port
            return
    raise LabError("found no free port")


def accepts(port: int) -> bool:
    """Whether the server started on this loopback port is listening yet."""
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


def wait_until(what: str, condition: Callable[[], bool], seconds: float = 90) -> None:
    """Return once the condition holds."""
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise LabError(f"gave up waiting until {what}")
        time.sleep(0.1)
