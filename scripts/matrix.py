#!/usr/bin/env python3
"""Hang every supported pool library, and compare poolproof's answers with the programs' records.

The cases are listed in testdata/lab/pools/matrix.toml. Each is recorded once and kept. What differs
goes to standard error, and the support table, in Markdown, to standard output.
"""

import argparse
import json
import re
import signal
import subprocess
import sys
import tomllib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from labkit import host, recipes, record

Json = dict[str, Any]

MATRIX = host.SOURCES / "pools/matrix.toml"
BINARY = host.TESTDATA.parent / "target/release/poolproof"
COLUMNS = {"leak": "leak", "nested": "nested borrow", "load": "healthy under load"}

# Half of the password is enough to fail on: a report may cut a long value short.
SECRET = host.PASSWORD.partition("-")[0]


@dataclass(frozen=True)
class Case:
    """One incident, on one version of one library."""

    library: str
    version: str
    incident: str
    recipe: recipes.Recipe

    @property
    def name(self) -> str:
        """Also the name of its folder."""
        words = f"{self.library} {self.version} {self.incident}"
        return re.sub(r"[^a-z0-9.]+", "-", words.lower())


def all_cases() -> Iterator[Case]:
    """Every case of the matrix, in the order of its rows."""
    fixtures = recipes.fixtures()
    for row in tomllib.loads(MATRIX.read_text())["rows"]:
        for release in row.pop("releases"):
            fields = {"services": [], **row, **release}
            base = recipes.pick(fixtures, fields.pop("from"))
            library, shown = fields.pop("library"), fields.pop("version")
            adapter = fields.pop("adapter", None)
            incidents = {shape: f"{adapter}:{shape}" for shape in fields.pop("shapes", COLUMNS)}
            incidents |= fields.pop("scenarios", {})
            stack = base.varied(fields)
            version = stack.versions[shown].removesuffix(".RELEASE")
            for incident, pools in incidents.items():
                # Load takes a whole processor, and has no loans that need to grow old.
                age = 1 if incident == "load" else stack.age
                recipe = stack.varied({"options": {"pools": pools}, "age": age})
                yield Case(library, version, incident, recipe)


def recorded(case: Case, folder: Path, *, again: bool) -> bool:
    """Record the case if need be, and say whether it is there."""
    if again or not (folder / "truth.json").exists():
        try:
            record.record(case.recipe, folder)
        except host.LabError as error:
            record.clear(folder)
            print(f"cannot record {case.name}: {error}", file=sys.stderr)
            return False
        print(f"recorded {case.name}", file=sys.stderr)
    return True


def faults(binary: Path, folder: Path) -> Iterator[str]:
    """Everything that poolproof gets wrong about a recorded case."""
    truth = json.loads((folder / "truth.json").read_text())
    exported, report = (
        subprocess.run(
            [binary, command, folder / "heap.hprof"],
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
        for command in ("export", "inspect")
    )
    if any(SECRET in done.stdout + done.stderr for done in (exported, report)):
        yield "the password is printed"
    if exported.returncode:
        yield f"export exits {exported.returncode}: {exported.stderr.strip()[-200:]}"
        return
    export = json.loads(exported.stdout)
    yield from export_faults(truth, export)
    if report.returncode != int(export["verdict"] != "healthy"):
        yield f"inspect exits {report.returncode} on the verdict {export['verdict']}"
    for word in truth["mentions"]:
        if word not in report.stdout:
            yield f"the report does not mention {word}"


def export_faults(truth: Json, export: Json) -> Iterator[str]:
    """Where the verdict, the stuck threads or the pools differ from the truth."""
    names = {thread["id"]: thread["name"] for thread in export["threads"]}
    right = [truth["verdict"]] if truth["verdict"] else truth.get("verdicts")
    if right and export["verdict"] not in right:
        yield f"the verdict is {export['verdict']}, not {' or '.join(right)}"
    stuck = sorted(names[thread] for thread in export["stuck"])
    if truth["stuck"] is not None and stuck != truth["stuck"]:
        yield f"stuck: {stuck}, not {truth['stuck']}"
    pools = [as_truth(pool, export["findings"], names) for pool in export["pools"]]
    if truth["pools"] is not None:
        yield from pool_faults(truth["pools"], pools)
    elif not pools:
        yield "no pool is found"


def as_truth(pool: Json, findings: list[Json], names: dict[str, str]) -> Json:
    """An exported pool in the terms of truth.json."""
    loans = [loan["holders"] for loan in pool["loans"]]
    kinds = (finding["kind"] for finding in findings if pool["label"] in finding.get("pools", []))
    return {key: pool[key] for key in ("label", "endpoint", "capacity", "idle", "borrowed")} | {
        "unheld": loans.count([]),
        "holders": sorted(names[thread] for holders in loans for thread in holders),
        "waiters": sorted(names[thread] for thread in pool["waiters"]),
        "finding": next(kinds, "none"),
    }


def pool_faults(true_pools: list[Json], found: list[Json]) -> Iterator[str]:
    """Pair each true pool with the one most like it, closest pairs first, and list what differs."""
    missing, extra = list(true_pools), list(found)
    while missing and extra:
        pairs = ((true, pool) for true in missing for pool in extra)
        true, pool = min(pairs, key=lambda pair: len(differing(*pair)))
        missing.remove(true)
        extra.remove(pool)
        for key in differing(true, pool):
            yield f"{pool['label']} {key}: {pool[key]}, not {true[key]}"
    for true in missing:
        yield f"this pool is not found: {true}"
    for pool in extra:
        if pool["borrowed"] or pool["waiters"]:
            yield f"the program has no such pool: {pool}"


def differing(true: Json, pool: Json) -> list[str]:
    """The fields that the truth states, and that the pool has otherwise."""
    return [key for key, value in true.items() if value is not None and pool[key] != value]


def agrees(case: Case, binary: Path, folder: Path) -> bool:
    """Compare one case, and say what differs."""
    try:
        found = list(faults(binary, folder))
    except (KeyError, TypeError, ValueError) as error:
        found = [f"the export cannot be read: {error!r}"]
    if found:
        print(f"{case.name} differs", *found, sep="\n    ", file=sys.stderr)
    return not found


def table(results: list[tuple[Case, bool]]) -> str:
    """A line per library and version."""
    rows: dict[tuple[str, str], dict[str, bool]] = {}
    for case, passed in results:
        rows.setdefault((case.library, case.version), {})[case.incident] = passed
    lines = [["library", "version", *COLUMNS.values(), "also"], ["---"] * (len(COLUMNS) + 3)]
    for release, outcomes in rows.items():
        marks = [{True: "yes", False: "**no**", None: "-"}[outcomes.get(key)] for key in COLUMNS]
        others = [
            incident if passed else f"**not {incident}**"
            for incident, passed in outcomes.items()
            if incident not in COLUMNS
        ]
        lines.append([*release, *marks, ", ".join(others) or "-"])
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def parser() -> argparse.ArgumentParser:
    """The command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("words", nargs="*", metavar="WORD", help="only the cases with one of these in their name")
    add("--binary", type=Path, default=BINARY, help="default: the release build")
    add("--cases", type=Path, default=host.CACHE / "matrix", help="where the cases are kept")
    add("--again", action="store_true", help="record the cases even if they are there")
    add("--record-only", action="store_true", help="compare nothing")
    add("--jobs", type=int, default=4, help="how many cases to record side by side")
    return parser


def main() -> int:
    """Exit 0 if every case agrees."""
    # Leave by an exception, so that servers and JVMs are stopped on the way out.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    command_line = parser()
    options = command_line.parse_args()
    cases = [c for c in all_cases() if any(word in c.name for word in options.words or [""])]
    if not cases:
        command_line.error("no case has any of those words in its name")
    if not (options.record_only or options.binary.exists()):
        command_line.error(f"there is no {options.binary}; run `cargo build --release`")

    with ThreadPoolExecutor(options.jobs) as workers:
        there = list(
            workers.map(lambda c: recorded(c, options.cases / c.name, again=options.again), cases)
        )
    if options.record_only:
        return int(not all(there))

    results = [
        (case, present and agrees(case, options.binary.resolve(), options.cases / case.name))
        for case, present in zip(cases, there, strict=True)
    ]
    print(table(results))
    passed = sum(passed for _, passed in results)
    print(f"{passed} passed, {len(cases) - passed} failed", file=sys.stderr)
    return int(passed < len(cases))


if __name__ == "__main__":
    sys.exit(main())
