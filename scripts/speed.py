#!/usr/bin/env python3
"""Reproduce the tables of docs/speed.md, checking each answer on the way.

The first run records about 20 GB of real dumps and keeps them. `huge` needs 32 GB more for a while.
"""

import argparse
import json
import os
import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from labkit import chromium, host, judge, recipes, record
from labkit.timing import Command, cache, medians, once, uncache

POOLPROOF = judge.BINARY
SLURP_VERSION = "0.10.0"
MIB = 1 << 20
BALLAST: dict[str, object] = {"ballast": 2 * 10**9}
RING = {"holders": 1, "loans-each": 50}

# Each case: the scenario or fixture that it starts from, and what it changes.
CASES: dict[str, tuple[str, dict[str, object]]] = {
    "deadlock-jdk8": ("pipeline-deadlock", BALLAST),
    "deadlock-jdk21": ("pipeline-deadlock", {**BALLAST, "jdk": 21, "gc": "g1"}),
    "deadlock-jdk21-gz": ("pipeline-deadlock", {**BALLAST, "jdk": 21, "gc": "g1", "gz": True}),
    "leak-jdk17": ("scan-leak", {**BALLAST, "jdk": 17}),
    "static-leak-g1": ("leak-into-static-map", {**BALLAST, "jdk": 21, "gc": "g1"}),
    "static-leak-zgc": ("leak-into-static-map", {**BALLAST, "jdk": 25, "gc": "zgc"}),
    "deep-zgc": ("deep-holder", {**BALLAST, "jdk": 25, "gc": "zgc"}),
    "deep-shenandoah": ("deep-holder", {**BALLAST, "jdk": 21, "gc": "shenandoah"}),
    "boot-h2": ("boot-h2", {"options": {"rows": 4_000_000}}),
    "boot-requires-new": ("shop", {**BALLAST, "options": {"fault": "requires-new"}}),
    "boot-streams": ("shop", {**BALLAST, "options": {"fault": "stream"}}),
    "boot-leak": ("shop", {**BALLAST, "options": {"fault": "leak"}}),
    "boot-large-transaction": ("shop", {**BALLAST, "options": {"fault": "large-transaction"}}),
}
RIVALLED = list(CASES)
SHAPES = {
    "commons-pool": (1000, "pools of commons-pool 1.6"),
    "c3p0": (1000, "pools of c3p0"),
    "reactor-netty": (1000, "pools of Reactor Netty"),
    "keys": (10_000, "keys of commons-pool2"),
    "routes-4": (10_000, "routes of HttpClient 4"),
    "routes-5": (10_000, "routes of HttpClient 5"),
    "stacks": (2000, "distinct stacks of 400 frames"),
    "locks": (20_000, "locks in a chain"),
}
CASES |= {
    **{
        f"{shape}-{size}": ("growth", {"options": {"shape": shape, "size": size}})
        for shape, (largest, _) in SHAPES.items()
        for size in (largest, largest // 10)
    },
    "virtual-100k": ("virtual-deadlock", {"options": {"threads": 100_000}}),
    "virtual-10k": ("virtual-deadlock", {"options": {"threads": 10_000}}),
    "pools-1000": ("ring", {"options": {**RING, "pools": 1000}}),
    "crowd": ("crowd", {}),
    "crowd-distinct": ("crowd", {"options": {"stacks": 10_000}}),
    "pools-100": ("ring", {"options": {**RING, "pools": 100}}),
}
# commons-pool 1.x only counts its loans, so the connections of like pools cannot be told apart.
KNOWN_LIMITS = {"commons-pool-1000", "commons-pool-100"}

Rows = Iterator[list[str]]


def real(name: str) -> Path:
    """A real dump, cached, about which poolproof has just given the right answer."""
    folder = host.cache_folder("big") / name
    if not (folder / "truth.json").exists():
        start, changes = CASES[name]
        known = recipes.fixtures() | recipes.scenarios()
        record.record(recipes.pick(known, start).varied(changes), folder)
    dump = next(folder.glob("heap.hprof*"))
    cache(dump)
    grade = judge.grades(POOLPROOF, [folder])[folder]
    if grade == "wrong" or (grade == "weak" and name not in KNOWN_LIMITS):
        raise host.LabError(f"the answer about {name} is {grade}")
    return dump


@contextmanager
def synthetic(*flags: str) -> Iterator[Path]:
    """A synthetic dump, whose answer `bench` has checked."""
    with tempfile.TemporaryDirectory(dir=host.CACHE) as folder:
        dump = Path(folder) / "heap.hprof"
        host.run(POOLPROOF, "bench", "--keep", dump, *flags)
        yield dump


def capped(private_mib: int) -> Command:
    """What runs a command under a cap on its private memory."""
    return ["prlimit", f"--data={private_mib * MIB}"]


def export(dump: Path, *flags: str | Path, private_mib: int | None = None) -> Command:
    """The command that is timed, under a cap on private memory if one is given."""
    return [*(capped(private_mib) if private_mib else []), POOLPROOF, "export", dump, *flags]


def slurp() -> Path:
    """hprof-slurp, installed if it is missing."""
    tools = host.cache_folder("tools")
    if not (tools / "bin/hprof-slurp").exists():
        host.run("cargo", "install", f"hprof-slurp@{SLURP_VERSION}", "--locked", "--root", tools)
    return tools / "bin/hprof-slurp"


def seconds(time: float) -> str:
    """A time for a table."""
    return f"{time * 1000:.0f} ms" if time < 1 else f"{time:.2f} s"


def rivals() -> Rows:
    """Whole diagnoses of 2 GB in 256 MiB, against the fastest tool that reads the same file."""
    yield ["dump", "poolproof", "rival", "its time", "ratio"]
    for name in RIVALLED:
        dump = real(name)
        rival: Command = ["gzip", "-t", dump] if dump.suffix == ".gz" else [slurp(), dump]
        ours, theirs = medians(export(dump, private_mib=256), rival, runs=5)
        yield [name, seconds(ours), Path(rival[0]).name, seconds(theirs), f"{theirs / ours:.1f}x"]


def scale() -> Rows:
    """Many threads, pools, keys and classes, against a tenth as many, all in 256 MiB."""
    yield ["what", "time", "at a tenth", "ratio", "HTML page", "at a tenth", "opens in"]

    def page(dump: Path, file: Path) -> str:
        once([*capped(256), POOLPROOF, "inspect", dump, "-o", file], statuses=(0, 1, 3))
        return f"{file.stat().st_size / 1e6:.1f} MB"

    def row(what: str, large: Path, small: Path) -> list[str]:
        commands = export(large, private_mib=256), export(small, private_mib=256)
        whole, tenth = medians(*commands, runs=5)
        times = [seconds(whole), seconds(tenth), f"{whole / tenth:.1f}x"]
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder) / "report.html"
            sizes = [page(large, file), page(small, file.with_stem("small"))]
            return [what, *times, *sizes, seconds(chromium.time_to_open(file))]

    for shape, (size, what) in SHAPES.items():
        yield row(f"{size:,} {what}", real(f"{shape}-{size}"), real(f"{shape}-{size // 10}"))
    yield row("100,000 virtual threads", real("virtual-100k"), real("virtual-10k"))
    yield row("1,000 pools with 50,000 loans", real("pools-1000"), real("pools-100"))
    classes = ["--size", "0", "--classes"]
    with synthetic(*classes, "50000") as large, synthetic(*classes, "5000") as small:
        yield row("50,000 classes (synthetic)", large, small)


def unpacking() -> Rows:
    """Packed and piped input, against what only unpacks or only copies."""
    yield ["input", "poolproof", "rival", "its time", "times as long"]
    dump = real("deadlock-jdk21")
    packed = dump.with_name("packed.zst")
    if not packed.exists():
        host.run(host.program("zstd", "zstd"), "--quiet", dump, "-o", packed)
    piped: Command = ["sh", "-c", 'cat "$0" | "$@"', dump]
    pairs: list[tuple[str, Command, str, Command]] = [
        ("a pipe", [*piped, *export(Path("-"), private_mib=256)], "cat", [*piped, "cat"]),
        ("zstd", export(packed, private_mib=256), "zstd -t", ["zstd", "-t", packed]),
    ]
    for name, command, rival, its_command in pairs:
        ours, theirs = medians(command, its_command, runs=5)
        yield [name, seconds(ours), rival, seconds(theirs), f"{ours / theirs:.2f}"]


def cores() -> Rows:
    """One core against two."""
    yield ["dump", "one core", "two", "ratio"]
    for name in ("deadlock-jdk8", "deadlock-jdk21", "leak-jdk17", "deep-zgc", "deadlock-jdk21-gz"):
        dump = real(name)
        pinned: Command = ["taskset", "--cpu-list", "0", *export(dump, "--jobs", "1")]
        one, two = medians(pinned, export(dump, "--jobs", "2"), runs=9)
        yield [name, seconds(one), seconds(two), f"{one / two:.2f}x"]


def phases() -> Rows:
    """The phases on one core. Counting all else as serial gives a limit for 32."""
    yield ["2 GB, synthetic", "pass and search", "all else", "limit on 32 cores"]
    for ids in ("ordered", "shuffled"):
        printed = host.run(POOLPROOF, "bench", "--size", "2GB", "--ids", ids, "--jobs", "1")
        time = {name: float(took) for name, took in re.findall(r"(\w+) +([\d.]+) s", printed)}
        passes = time["index"] + time["referrers"]
        rest = time["total"] - passes
        yield [ids, seconds(passes), seconds(rest), f"{time['total'] / (rest + passes / 32):.0f}x"]


def uncached(what: str, dump: Path, runs: int) -> list[str]:
    """A row for a dump that must come from the disk."""
    ours, read = medians(
        export(dump, private_mib=1024), ["cat", dump], runs=runs, before=lambda: uncache(dump)
    )
    return [what, seconds(ours), f"one read, {seconds(read)}", f"{ours / read:.1f}x"]


def huge() -> Rows:
    """Dumps of 20 GB, uncached, and larger than memory, all in 1 GiB of private memory."""
    yield ["dump", "time", "against", "ratio"]
    yield uncached("deadlock-jdk21, not cached", real("deadlock-jdk21"), runs=5)
    times = []
    for size in ("2GB", "20GB"):
        with synthetic("--size", size) as dump:
            cache(dump)
            times += medians(export(dump, private_mib=1024), runs=5)
    against = f"2 GB, {seconds(times[0])}"
    yield ["20 GB, cached (synthetic)", seconds(times[1]), against, f"{times[1] / times[0]:.1f}x"]
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    with synthetic("--size", str(memory * 5 // 4)) as dump:
        yield uncached("1.25 times the memory (synthetic)", dump, runs=3)


def forms() -> Rows:
    """Every command, format and input form, on a small and a large dump."""
    yield ["command", "10 MB", "2 GB"]
    with tempfile.TemporaryDirectory(dir=host.CACHE) as scratch:
        small = Path(scratch) / "small"
        changes = {"jdk": 21, "gc": "g1", "threads": ["jstack"], "later": True, "age": 0}
        scenario = recipes.scenarios()["pipeline-deadlock"]
        record.record(scenario.varied(changes), small)
        large = Path(scratch) / "large"
        record.record(scenario.varied(changes | BALLAST), large)
        columns = [dict(timed_forms(case)) for case in (small, large)]
    for form, time in columns[0].items():
        yield [form, seconds(time), seconds(columns[1][form])]


def timed_forms(case: Path) -> Iterator[tuple[str, float]]:
    """Each form of one case, with its time."""
    dump, saved = case / "heap.hprof", case / "saved.json"
    if not judge.agrees(POOLPROOF, case):
        raise host.LabError(f"the answer about {case} is wrong")
    once(export(dump, "-o", saved))
    pack = "gzip -1k $1; zstd -q $1; zip -q1 heap.zip $1; tar cf heap.tar $1"
    host.program("zip", "zip")
    host.program("zstd", "zstd")
    host.run("sh", "-ec", f'cd "$0"; {pack}', case, dump.name)
    inspect: Command = [POOLPROOF, "inspect"]
    commands: dict[str, Command] = {
        "export": export(dump),
        **{f"inspect --format {f}": [*inspect, dump, "--format", f] for f in FORMATS},
        "inspect --pool": [*inspect, dump, "--pool", "P1", "--all"],
        "inspect --thread": [*inspect, dump, "--thread", "main"],
        "inspect --threads": [*inspect, dump, "--threads", case / "threads.txt"],
        "two dumps": [*inspect, dump, case / "later.hprof"],
        "a saved export": [*inspect, saved],
        "a pipe": ["sh", "-c", 'cat "$1" | "$0" inspect -', POOLPROOF, dump],
        "tar": [*inspect, case / "heap.tar"],
        "zstd": [*inspect, case / "heap.hprof.zst"],
        "zip": [*inspect, case / "heap.zip"],
        "gzip, one member": [*inspect, case / "heap.hprof.gz"],
    }
    for form, command in commands.items():
        yield form, medians(command, runs=3)[0]


def libraries() -> Rows:
    """The committed dumps that have every pool library and driver, unpacking included."""
    yield ["fixture", "time"]
    names = ["jdbc-newest", "http-newest", "lettuce-and-mongodb-newest", "more-pools-newest"]
    for name in [*names, "async-pools", "more-async-oldest", "sessions", "boot-under-load"]:
        dump = next((host.FIXTURES / name).glob("heap.hprof*"))
        yield [name, seconds(medians(export(dump))[0])]
    fleet: Command = [POOLPROOF, "inspect", host.FIXTURES]
    yield ["all fixtures, as an overview", seconds(medians(fleet, runs=3)[0])]


def thread_dumps() -> Rows:
    """Thread dumps alone, under a cap of 256 MiB on private memory."""
    yield ["input", "size", "inspect", "export"]
    crowd = real("crowd").with_name("threads.txt")
    with tempfile.TemporaryDirectory(dir=host.CACHE) as folder:
        dump, line = (
            crowd.read_text(),
            'INFO [exec-3] shop.Orders: handled "GET /orders/12" in 12 ms',
        )
        docker = "".join(json.dumps({"log": f"{it}\n"}) + "\n" for it in dump.splitlines())
        logs = {
            "A log that ends in that dump": (f"{line}\n", dump),
            "The same as Docker's JSON lines": (json.dumps({"log": f"{line}\n"}) + "\n", docker),
            "A log of nothing but such dumps": (dump, dump),
        }
        distinct = real("crowd-distinct").with_name("threads.txt")
        yield _thread_dump_row("10,000 threads, no two with the same stack", distinct)
        yield _thread_dump_row("10,000 threads with 20 stacks", crowd)
        for name, (filler, end) in logs.items():
            log = Path(folder) / "service.log"
            log.write_text(filler * ((10**9 - len(end)) // len(filler)) + end)
            yield _thread_dump_row(name, log)


def _thread_dump_row(name: str, file: Path) -> list[str]:
    # One thread dump of a crowd is inconclusive, which is status 3.
    inspect: Command = [
        "sh",
        "-c",
        '"$@"; [ $? = 3 ] || exit 2',
        "-",
        "prlimit",
        f"--data={256 * MIB}",
    ]
    times = medians([*inspect, POOLPROOF, "inspect", file], export(file, private_mib=256), runs=3)
    return [name, f"{file.stat().st_size / 1e6:.0f} MB", *map(seconds, times)]


FORMATS = ["text", "markdown", "html", "dot", "json"]
TABLES: list[Callable[[], Rows]] = [
    rivals,
    unpacking,
    scale,
    cores,
    phases,
    huge,
    forms,
    libraries,
    thread_dumps,
]


def main() -> int:
    """Print the chosen tables in Markdown."""
    tables = {table.__name__: table for table in TABLES}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=f"of {', '.join(tables)}")
    chosen = parser.parse_args().tables or list(tables)
    if not set(chosen) <= set(tables):
        parser.error(f"the tables are {', '.join(tables)}")
    try:
        host.run("cargo", "build", "--release", "--manifest-path", host.TESTDATA / "../Cargo.toml")
        for name in chosen:
            for number, row in enumerate(tables[name]()):
                rule = f"\n|{'---|' * len(row)}" if number == 0 else ""
                print(f"| {' | '.join(row)} |{rule}", flush=True)
            print()
    except host.LabError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
