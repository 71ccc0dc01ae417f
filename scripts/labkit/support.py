"""The steps behind a support table: choose cases, record each once, grade them and print."""

import argparse
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Protocol

from labkit import host, judge, record

MARKS = {"right": "yes", "weak": "**limit**", "wrong": "**no**"}


class Named(Protocol):
    """A case of any table."""

    @property
    def name(self) -> str:
        """Also the name of its folder."""


def parser(description: str | None, cases: Path) -> argparse.ArgumentParser:
    """The command line."""
    parser = argparse.ArgumentParser(description=description)
    add = parser.add_argument
    add("words", nargs="*", metavar="WORD", help="only the cases with one of these in their name")
    add("--binary", type=Path, default=judge.BINARY, help="default: the release build")
    add("--cases", type=Path, default=cases, help="where the cases are kept")
    add("--again", action="store_true", help="record the cases even if they are there")
    add("--record-only", action="store_true", help="compare nothing")
    return parser


def run[Case: Named](
    command_line: argparse.ArgumentParser,
    all_cases: Iterable[Case],
    record_all: Callable[[list[Case], argparse.Namespace], list[bool]],
    table: Callable[[list[tuple[Case, str]]], list[list[str]]],
) -> int:
    """Print the table in Markdown, and return 0 if no answer is wrong."""
    options = command_line.parse_args()
    cases = [c for c in all_cases if any(word in c.name for word in options.words or [""])]
    if not cases:
        command_line.error("no case has any of those words in its name")
    if not (options.record_only or options.binary.exists()):
        command_line.error(f"there is no {options.binary}; run `cargo build --release`")

    there = record_all(cases, options)
    if options.record_only:
        return int(not all(there))

    folders = [options.cases / case.name for case in cases]
    found = judge.grades(
        options.binary, [at for at, is_there in zip(folders, there, strict=True) if is_there]
    )
    grades = [found.get(folder, "wrong") for folder in folders]
    for cells in table(list(zip(cases, grades, strict=True))):
        print(f"| {' | '.join(cells)} |")
    print(judge.summary(grades), file=sys.stderr)
    return int("wrong" in grades)


def recorded[Case: Named](
    case: Case, options: argparse.Namespace, write: Callable[[Case, Path], None]
) -> bool:
    """Record the case if need be, and say whether it is there."""
    folder = options.cases / case.name
    if options.again or not (folder / "truth.json").exists():
        try:
            write(case, folder)
        except host.LabError as error:
            record.clear(folder)
            print(f"cannot record {case.name}: {error}", file=sys.stderr)
            return False
        print(f"recorded {case.name}", file=sys.stderr)
    return True
