"""Headless Chromium, on local files only."""

import os
import statistics
import tempfile
import time
from pathlib import Path

from labkit import host

QUIET = ["background-networking", "component-update", "sync", "quic", "gpu"]


def load(file: Path, *flags: str) -> str:
    """Load a file with the network features off, and return what Chromium prints."""
    with tempfile.TemporaryDirectory() as profile:
        return host.run(
            host.program("chromium", "chromium"),
            "--headless",
            "--no-first-run",
            f"--user-data-dir={profile}",
            *(f"--disable-{feature}" for feature in QUIET),
            *(["--no-sandbox"] if os.geteuid() == 0 else []),
            *flags,
            file.as_uri(),
        )


def time_to_open(page: Path) -> float:
    """How many seconds longer it takes to draw this page than an empty one."""

    def draw(file: Path) -> float:
        started = time.perf_counter()
        load(file, f"--screenshot={file.with_suffix('.png')}")
        return time.perf_counter() - started

    empty = page.with_stem("empty")
    empty.write_text("<!DOCTYPE html>")
    return max(0.0, statistics.median(draw(page) - draw(empty) for _ in range(3)))
