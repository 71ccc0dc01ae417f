#!/usr/bin/env python3
"""Hang the pools of stock WildFly and Keycloak servers, and grade poolproof's answers.

Each case is recorded once and kept. What differs goes to standard error, and the table, in
Markdown, to standard output.
"""

import argparse
import signal
import sys
from collections.abc import Iterator

from labkit import host, support
from labkit.app_servers import Case, keycloak_incidents, wildfly_incidents
from labkit.app_servers.record import record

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


def record_all(cases: list[Case], options: argparse.Namespace) -> list[bool]:
    """Record the cases one after another, and say of each whether it is there."""
    return [support.recorded(case, options, record) for case in cases]


def table(results: list[tuple[Case, str]]) -> list[list[str]]:
    """A line per server and version, and a column per incident."""
    rows: dict[tuple[str, str, str], dict[str, str]] = {}
    for case, grade in results:
        release = (case.product, case.version.removesuffix(".Final"), str(case.jdk))
        rows.setdefault(release, {})[case.incident] = support.MARKS[grade]
    columns = list(dict.fromkeys(case.incident for case, _ in results))
    lines = [["server", "version", "JDK", *columns], ["---"] * (len(columns) + 3)]
    lines += [[*row, *(marks.get(key, "-") for key in columns)] for row, marks in rows.items()]
    return lines


def main() -> int:
    """Exit 0 if no answer is wrong."""
    # Leave by an exception, so that servers and JVMs are stopped on the way out.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    command_line = support.parser(__doc__, host.CACHE / "app-servers")
    return support.run(command_line, all_cases(), record_all, table)


if __name__ == "__main__":
    sys.exit(main())
