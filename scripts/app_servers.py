#!/usr/bin/env python3
"""Hang the pools of stock WildFly and Keycloak servers, and grade poolproof's answers.

Each case is recorded once and kept. What differs goes to standard error, and the table, in
Markdown, to standard output.
"""

import argparse
import signal
import sys
from collections.abc import Iterator
from pathlib import Path

from labkit import host, judge
from labkit.app_servers import Case, keycloak_incidents, wildfly_incidents
from labkit.app_servers.record import record
from labkit.record import clear
from matrix import MARKS

# Each version, with its JDK.
WILDFLY = {"39.0.1.Final": 21, "10.1.0.Final": 8}
KEYCLOAK = {"26.7.3": 21}


def all_cases() -> Iterator[Case]:
    """Every case, in the order of the table."""
    for version, jdk in WILDFLY.items():
        for incident in (*wildfly_incidents.INCIDENTS, wildfly_incidents.ARRAY_LIST_LEAK):
            yield Case("WildFly", version, jdk, incident, wildfly_incidents.provoked)
    for version, jdk in KEYCLOAK.items():
        for incident in keycloak_incidents.INCIDENTS:
            yield Case("Keycloak", version, jdk, incident, keycloak_incidents.provoked)


def recorded(case: Case, folder: Path, *, again: bool) -> bool:
    """Record the case if need be, and say whether it is there."""
    if again or not (folder / "truth.json").exists():
        try:
            record(case, folder)
        except host.LabError as error:
            clear(folder)
            print(f"cannot record {case.name}: {error}", file=sys.stderr)
            return False
        print(f"recorded {case.name}", file=sys.stderr)
    return True


def table(results: list[tuple[Case, str]]) -> str:
    """A line per server and version, and a column per incident."""
    rows: dict[tuple[str, str, str], dict[str, str]] = {}
    for case, grade in results:
        release = (case.product, case.version.removesuffix(".Final"), str(case.jdk))
        rows.setdefault(release, {})[case.incident] = MARKS[grade]
    columns = list(dict.fromkeys(case.incident for case, _ in results))
    lines = [["server", "version", "JDK", *columns], ["---"] * (len(columns) + 3)]
    lines += [[*row, *(marks.get(key, "-") for key in columns)] for row, marks in rows.items()]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def parser() -> argparse.ArgumentParser:
    """The command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("words", nargs="*", metavar="WORD", help="only the cases with one of these in their name")
    add("--binary", type=Path, default=judge.BINARY, help="default: the release build")
    add("--cases", type=Path, default=host.CACHE / "app-servers", help="where the cases are kept")
    add("--again", action="store_true", help="record the cases even if they are there")
    add("--record-only", action="store_true", help="compare nothing")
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

    folders = {case: options.cases / case.name for case in cases}
    there = [at for case, at in folders.items() if recorded(case, at, again=options.again)]
    if options.record_only:
        return int(len(there) < len(cases))

    found = judge.grades(options.binary, there)
    grades = [found.get(folder, "wrong") for folder in folders.values()]
    print(table(list(zip(cases, grades, strict=True))))
    print(judge.summary(grades), file=sys.stderr)
    return int("wrong" in grades)


if __name__ == "__main__":
    sys.exit(main())
