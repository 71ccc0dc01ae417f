#!/usr/bin/env python3
"""Hang every supported pool library, and compare poolproof's answers with the programs' records.

The cases are listed in testdata/lab/pools/matrix.toml. Each is recorded once and kept. What differs
goes to standard error, and the support table, in Markdown, to standard output.
"""

import argparse
import re
import signal
import sys
import tomllib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from labkit import host, judge, recipes, record

MATRIX = host.SOURCES / "pools/matrix.toml"
COLUMNS = {
    "leak": "leak",
    "nested": "nested borrow",
    "silent-peer": "silent peer",
    "load": "healthy under load",
}
MARKS = {"right": "yes", "weak": "**limit**", "wrong": "**no**"}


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
    known = recipes.scenarios() | recipes.fixtures()
    for row in tomllib.loads(MATRIX.read_text())["rows"]:
        for release in row.pop("releases"):
            fields = {"services": [], **row, **release}
            base = recipes.pick(known, fields.pop("from"))
            library, shown = fields.pop("library"), fields.pop("version")
            adapter = fields.pop("adapter", None)
            incidents = {shape: f"{adapter}:{shape}" for shape in fields.pop("shapes", COLUMNS)}
            incidents |= fields.pop("scenarios", {})
            changes = fields.pop("only", {})
            stack = base.varied(fields)
            version = stack.versions[shown].removesuffix(".RELEASE").removesuffix(".Final")
            for incident, pools in incidents.items():
                # Load takes a whole processor, and has no loans that need to grow old.
                age = 1 if incident == "load" else stack.age
                recipe = stack.varied({"options": {"pools": pools}, "age": age})
                yield Case(library, version, incident, recipe.varied(changes.get(incident, {})))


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


def table(results: list[tuple[Case, str]]) -> str:
    """A line per library and version."""
    rows: dict[tuple[str, str], dict[str, str]] = {}
    for case, grade in results:
        rows.setdefault((case.library, case.version), {})[case.incident] = grade
    lines = [["library", "version", *COLUMNS.values(), "also"], ["---"] * (len(COLUMNS) + 3)]
    for release, outcomes in rows.items():
        marks = [MARKS[outcomes[key]] if key in outcomes else "-" for key in COLUMNS]
        others = [
            incident if grade == "right" else f"{incident}: {MARKS[grade]}"
            for incident, grade in outcomes.items()
            if incident not in COLUMNS
        ]
        lines.append([*release, *marks, ", ".join(others) or "-"])
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def parser() -> argparse.ArgumentParser:
    """The command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("words", nargs="*", metavar="WORD", help="only the cases with one of these in their name")
    add("--binary", type=Path, default=judge.BINARY, help="default: the release build")
    add("--cases", type=Path, default=host.CACHE / "matrix", help="where the cases are kept")
    add("--again", action="store_true", help="record the cases even if they are there")
    add("--record-only", action="store_true", help="compare nothing")
    add("--jobs", type=int, default=4, help="how many cases to record side by side")
    return parser


def main() -> int:
    """Exit 0 if no answer is wrong."""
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

    folders = [options.cases / case.name for case in cases]
    found = judge.grades(
        options.binary, [at for at, is_there in zip(folders, there, strict=True) if is_there]
    )
    grades = [found.get(folder, "wrong") for folder in folders]
    print(table(list(zip(cases, grades, strict=True))))
    print(judge.summary(grades), file=sys.stderr)
    return int("wrong" in grades)


if __name__ == "__main__":
    sys.exit(main())
