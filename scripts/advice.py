#!/usr/bin/env python3
"""Hang real programs, take the report's advice, and check that the hang is gone.

The cases are listed in testdata/lab/advice.toml.
"""

import argparse
import json
import re
import signal
import subprocess
import sys
import time
import tomllib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from labkit import dumps, host, judge, jvm, maven, recipes, services
from labkit.recipes import Recipe

SECONDS_TO_SETTLE = 5


@dataclass(frozen=True)
class Case:
    """One table of advice.toml."""

    scenario: str
    verdict: str
    says: list[str]
    fixes: list[dict[str, Any]]
    hung: dict[str, Any] = field(default_factory=dict)
    never: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Run:
    """A program that is running."""

    recipe: Recipe
    program: jvm.Jvm
    service: services.Service
    folder: Path

    def goes_on(self) -> bool:
        """Whether requests still end."""
        return bool(json.loads(self.program.ask("outcome"))["done_after"])

    def diagnose(self, binary: Path) -> tuple[str, str]:
        """Dump it, and return the verdict and the report."""
        time.sleep(self.recipe.age)
        for form in self.recipe.threads:
            dumps.threads(self.program, form, self.folder)
        dumps.heap(self.program, self.recipe, self.folder, "heap")
        files = [*self.folder.glob("*.hprof"), *self.folder.glob("*.txt")]
        inspect: list[str | Path] = [binary, "inspect", *files]
        done = subprocess.run(inspect, capture_output=True, text=True, check=False)
        return json.loads(host.run(binary, "export", *files))["verdict"], done.stdout


@contextmanager
def running(recipe: Recipe) -> Iterator[Run]:
    """Start a scenario with its servers."""
    jars = maven.jars(recipe.module, recipe.versions)
    with (
        host.scratch_folder() as scratch,
        services.running(recipe.services, scratch) as service,
        jvm.provoked(recipe, jars, service, scratch / "app") as program,
    ):
        yield Run(recipe, program, service, scratch)


def run_the_statements(run: Run, report: str) -> None:
    """Do as a DBA would: see that the first query names the session, and then end that."""
    session = re.findall(r"session\s+(\d+)\s+sits", report)[0]
    listing = report[report.index("  -- Who is blocked") :].split("\n\n")[0]
    blockers, ending, _ = re.sub(r"(?m)^\s*--.*$", "", listing).split(";")
    assert run.service.sql
    answer = run.service.sql(blockers)
    last_column = [row.split()[-1] for row in answer.strip().splitlines()]
    host.require(
        session in re.findall(r"\d+", " ".join(last_column)), f"the server says:\n{answer}"
    )
    run.service.sql(ending)
    host.require(run.goes_on(), "ending the session has not freed the service")


def check_fix(binary: Path, hung: Recipe, fix: dict[str, Any]) -> None:
    """With `says`, the fix must make the next report say more. Any other must end the hang."""
    changes = {key: value for key, value in fix.items() if key != "says"}
    with running(hung.varied(changes | {"flags": hung.flags + fix.get("flags", [])})) as run:
        if "says" in fix:
            host.require_words(run.diagnose(binary)[1], fix["says"])
        else:
            time.sleep(SECONDS_TO_SETTLE)
            host.require(run.goes_on(), f"it still hangs with {fix}")


def check(binary: Path, case: Case) -> None:
    """Raise a `LabError` unless the program hangs, is diagnosed, and is cured by each fix."""
    hung = recipes.pick(recipes.scenarios(), case.scenario).varied(case.hung)
    with running(hung) as run:
        mentions = json.loads(run.program.ask("truth"))["mentions"]
        verdict, report = run.diagnose(binary)
        host.require(not run.goes_on(), "the program does not hang")
        host.require(verdict == case.verdict, f"the verdict is {verdict}:\n{report}")
        host.require_words(report, case.says + mentions, case.never)
        if {"run_the_statements": True} in case.fixes:
            run_the_statements(run, report)
    for fix in case.fixes:
        if "run_the_statements" not in fix:
            check_fix(binary, hung, fix)


def passes(binary: Path, name: str, case: Case) -> bool:
    """Check one case, and say how it went."""
    try:
        check(binary, case)
    except host.LabError as error:
        print(f"FAILED {name}: {error}", flush=True)
        return False
    print(f"ok     {name}", flush=True)
    return True


def main() -> int:
    """Exit 0 if every piece of advice works."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="CASE", help="default: all")
    add("--binary", type=Path, default=judge.BINARY, help="default: the release build")
    add("--jobs", type=int, default=5, help="how many programs run side by side")
    options = parser.parse_args()
    tables = tomllib.loads((host.SOURCES / "advice.toml").read_text())
    if unknown := set(options.names) - set(tables):
        parser.error(f"there is no case named {', '.join(sorted(unknown))}")
    names = options.names or list(tables)
    with ThreadPoolExecutor(options.jobs) as workers:
        results = list(
            workers.map(lambda it: passes(options.binary, it, Case(**tables[it])), names)
        )
    print(f"{sum(results)} of {len(results)} passed")
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
