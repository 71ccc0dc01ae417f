"""Asks the project's one comparator, `examples/judge.rs`, about recorded cases."""

import json
import sys
from pathlib import Path

from labkit import host

PROJECT = host.TESTDATA.parent
BINARY = PROJECT / "target/release/poolproof"
SOURCES = ("heap", "heap+series", "series", "threads")


def grades(binary: Path, cases: list[Path], source: str = "heap") -> dict[Path, str]:
    """Grade each case `right`, `weak` or `wrong`, and say what differs on standard error."""
    cargo = ["cargo", "run", "--quiet", "--manifest-path", str(PROJECT / "Cargo.toml")]
    answers = json.loads(
        host.run(*cargo, "--example", "judge", "--", binary.resolve(), source, *cases)
    )
    for case, answer in zip(cases, answers, strict=True):
        if answer["faults"]:
            print(
                f"{answer['grade']} {case} ({source})",
                *answer["faults"],
                sep="\n    ",
                file=sys.stderr,
            )
    return {case: answer["grade"] for case, answer in zip(cases, answers, strict=True)}


def agrees(binary: Path, case: Path) -> bool:
    """Whether the answer about one case is right."""
    return grades(binary, [case])[case] == "right"


def summary(all_grades: list[str]) -> str:
    """Such as "9 right, 1 weak, 0 wrong, of 10"."""
    counts = (f"{all_grades.count(grade)} {grade}" for grade in ("right", "weak", "wrong"))
    return f"{', '.join(counts)}, of {len(all_grades)}"
