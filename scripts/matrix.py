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

from labkit import host, recipes, record, support

MATRIX = host.SOURCES / "pools/matrix.toml"
COLUMNS = {
    "leak": "leak",
    "nested": "nested borrow",
    "silent-peer": "silent peer",
    "load": "healthy under load",
}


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


def record_all(cases: list[Case], options: argparse.Namespace) -> list[bool]:
    """Record the cases side by side, and say of each whether it is there."""

    def write(case: Case, folder: Path) -> None:
        record.record(case.recipe, folder)

    with ThreadPoolExecutor(options.jobs) as workers:
        return list(workers.map(lambda case: support.recorded(case, options, write), cases))


def table(results: list[tuple[Case, str]]) -> list[list[str]]:
    """A line per library and version."""
    rows: dict[tuple[str, str], dict[str, str]] = {}
    for case, grade in results:
        rows.setdefault((case.library, case.version), {})[case.incident] = grade
    lines = [["library", "version", *COLUMNS.values(), "also"], ["---"] * (len(COLUMNS) + 3)]
    for release, outcomes in rows.items():
        marks = [support.MARKS[outcomes[key]] if key in outcomes else "-" for key in COLUMNS]
        others = [
            incident if grade == "right" else f"{incident}: {support.MARKS[grade]}"
            for incident, grade in outcomes.items()
            if incident not in COLUMNS
        ]
        lines.append([*release, *marks, ", ".join(others) or "-"])
    return lines


def main() -> int:
    """Exit 0 if no answer is wrong."""
    # Leave by an exception, so that servers and JVMs are stopped on the way out.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    command_line = support.parser(__doc__, host.CACHE / "matrix")
    command_line.add_argument(
        "--jobs", type=int, default=4, help="how many cases to record side by side"
    )
    return support.run(command_line, all_cases(), record_all, table)


if __name__ == "__main__":
    sys.exit(main())
