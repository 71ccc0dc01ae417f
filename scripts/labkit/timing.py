"""Times commands side by side."""

import os
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from labkit import host

Command = list[str | Path]


def once(command: Command, statuses: tuple[int, ...] = (0, 1)) -> float:
    """Seconds on the wall clock. Any other exit status is a failure."""
    started = time.perf_counter()
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False)
    if done.returncode not in statuses:
        raise host.LabError(f"{command} exits {done.returncode}: {done.stderr[-300:]!r}")
    return time.perf_counter() - started


def medians(
    *commands: Command, runs: int = 7, before: Callable[[], None] = lambda: None
) -> list[float]:
    """The commands take turns, so that a slow minute hits all alike. The first turn is dropped."""

    def timed(command: Command) -> float:
        before()
        return once(command)

    turns = [[timed(command) for command in commands] for _ in range(runs + 1)]
    return [statistics.median(times) for times in zip(*turns[1:], strict=True)]


def uncache(file: Path) -> None:
    """Drop a file from the page cache."""
    with file.open("rb") as handle:
        os.fsync(handle.fileno())
        os.posix_fadvise(handle.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def cache(file: Path) -> None:
    """Read a file into the page cache afresh, so that it does not matter who read it last."""
    uncache(file)
    once(["cat", file])
