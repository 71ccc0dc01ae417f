"""Times a capture beside `jcmd GC.heap_dump` on one JVM."""

import shutil
import statistics
import subprocess
import time

from labkit import host, jdks
from labkit.capture.bench import QUICK, Bench, Command, Target

MEGABYTES = 2000
TURNS = 5


def with_jcmd(bench: Bench, target: Target, jdk: int) -> float:
    """Seconds for the heap dump alone."""
    bench.out.mkdir()
    # As long as a capture's thread dumps take. Memory that has just been freed is quicker to fill.
    time.sleep(2)
    start = time.perf_counter()
    host.run(jdks.home(jdk) / "bin/jcmd", str(target.pid), "GC.heap_dump", bench.out / "heap.hprof")
    return time.perf_counter() - start


def with_capture(bench: Bench, target: Target, _: int) -> float:
    """Seconds from the start of the heap dump until poolproof has ended."""
    command: Command = [bench.binary, "capture", str(target.pid), "--heap", "-o", bench.out, *QUICK]
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as process:
        assert process.stderr
        starts = [time.perf_counter() for line in process.stderr if "Taking the heap" in line]
    host.require(process.returncode == 0, f"it exits with {process.returncode}")
    return time.perf_counter() - starts[0]


def row(bench: Bench, jdk: int) -> str:
    """The two take turns, and the first turn is dropped."""
    runs: list[list[tuple[float, float]]] = [[], []]
    with bench.target(jdk, megabytes=MEGABYTES, flags=["-XX:+UseG1GC"]) as target:
        target.pause_ms()
        bench.capture(target.pid, "--no-heap").says(0)
        of_threads = target.pause_ms()
        host.run(jdks.home(jdk) / "bin/jstack", "-l", str(target.pid))
        with_locks = target.pause_ms()
        for _ in range(TURNS + 1):
            for results, dump in zip(runs, (with_jcmd, with_capture), strict=True):
                shutil.rmtree(bench.out)
                host.run("sync")
                target.pause_ms()
                results.append((dump(bench, target, jdk), target.pause_ms() / 1000))
    shutil.rmtree(bench.out)
    (jcmd, its_pause), (ours, pause) = (
        [statistics.median(column) for column in zip(*results[1:], strict=True)] for results in runs
    )
    times = f"{jcmd:.1f} s | {ours:.1f} s | {ours / jcmd:.2f}"
    pauses = f"{its_pause:.1f} s | {pause:.1f} s | {of_threads} ms | {with_locks} ms"
    return f"| {jdk} | {times} | {pauses} |"
