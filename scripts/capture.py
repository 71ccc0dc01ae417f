#!/usr/bin/env python3
"""Capture live JVMs, and see that no process comes to harm. It needs root, for the namespaces."""

import argparse
import shutil
import signal
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from labkit import host
from labkit.capture import gate, harm, speed, verdicts
from labkit.capture.bench import Bench

CASES = {**verdicts.CASES, **harm.CASES, **gate.CASES}


@contextmanager
def bench_with(binary: Path) -> Iterator[Bench]:
    """A scratch folder with a copy of the binary."""
    with host.scratch_folder() as folder:
        shutil.copy(binary, folder / "poolproof")
        yield Bench(folder)


def passes(binary: Path, name: str) -> bool:
    """Run one case, and say how it went."""
    try:
        with bench_with(binary) as bench:
            CASES[name](bench)
    except host.LabError as error:
        print(f"FAILED {name}: {error}", flush=True)
        return False
    print(f"ok     {name}", flush=True)
    return True


def main() -> int:
    """Exit 0 if every case passes."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("words", nargs="*", metavar="WORD", help="only the cases with one of these in their name")
    add("--binary", type=Path, help="default: the static binary, which is built")
    add("--jobs", type=int, default=3, help="how many cases run side by side")
    add("--speed", type=int, nargs="+", metavar="JDK", help="time a capture on these instead")
    options = parser.parse_args()
    binary = options.binary or Path(host.run(Path(__file__).with_name("static-binary.sh")).strip())
    if options.speed:
        for jdk in options.speed:
            with bench_with(binary) as bench:
                print(speed.row(bench, jdk), flush=True)
        return 0
    names = [name for name in CASES if any(word in name for word in options.words or [""])]
    if not names:
        parser.error("no case has any of those words in its name")
    with ThreadPoolExecutor(options.jobs) as workers:
        results = list(workers.map(lambda name: passes(binary, name), names))
    print(f"{sum(results)} of {len(results)} passed")
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
