#!/usr/bin/env python3
"""Compose real programs from seeds, run and dump them, and judge poolproof's answers.

Each case is recorded once and kept. docs/lab.md says what is drawn and how it is graded.
"""

import argparse
import dataclasses
import json
import signal
import sys
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from labkit import host, judge, plans, record, services, wait_plans

ATTEMPTS = 3
RIGHT_SHARE = 0.9


def has_a_pool(seed: int) -> bool:
    """Even seeds are about a connection pool, and odd ones about any other wait."""
    return seed % 2 == 0


def recorded(seed: int, folder: Path, servers: Mapping[str, str]) -> bool:
    """Record a seed's case. A run that a busy machine has thrown off its plan is made again."""
    plan = plans.draw(seed) if has_a_pool(seed) else wait_plans.draw(seed)
    for _ in range(ATTEMPTS):
        try:
            record.record(plan.recipe().varied({"options": servers}), folder)
            truth = json.loads((folder / "truth.json").read_text())
            truth |= {"plan": dataclasses.asdict(plan), **plan.answer(truth["happened"])}
        except host.LabError as error:
            record.clear(folder)
            print(f"seed {seed}: {error}\n    {plan}", file=sys.stderr)
            continue
        (folder / "truth.json").write_text(json.dumps(truth, indent=1) + "\n")
        host.run(host.program("zstd", "zstd"), "-1", "--quiet", "--rm", folder / "heap.hprof")
        return True
    return False


def record_all(folders: Mapping[int, Path], jobs: int) -> bool:
    """Record the cases that are not there yet, all against one set of servers."""
    missing = [seed for seed, folder in folders.items() if not (folder / "heap.hprof.zst").exists()]
    if not missing:
        return True
    with (
        host.scratch_folder() as scratch,
        services.running(["postgres", "redis", "web"], scratch) as servers,
        ThreadPoolExecutor(jobs) as workers,
    ):
        done = workers.map(lambda seed: recorded(seed, folders[seed], servers.options), missing)
        return all(list(done))


def parser() -> argparse.ArgumentParser:
    """The command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("first", type=int, help="the first seed")
    add("count", type=int, help="how many seeds")
    add("--binary", type=Path, default=judge.BINARY, help="default: the release build")
    add("--cases", type=Path, default=host.CACHE / "generated", help="where the cases are kept")
    add("--record-only", action="store_true", help="judge nothing")
    add("--jobs", type=int, default=14, help="how many programs run side by side")
    return parser


def main() -> int:
    """Exit 0 if no answer is wrong, and at least 90% of those on pools are right."""
    # Leave by an exception, so that servers and JVMs are stopped on the way out.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    options = parser().parse_args()
    seeds = range(options.first, options.first + options.count)
    folders = {seed: options.cases / str(seed) for seed in seeds}
    if not record_all(folders, options.jobs):
        print("error: some seeds could not be recorded", file=sys.stderr)
        return 2
    if options.record_only:
        return 0
    pools = [folder for seed, folder in folders.items() if has_a_pool(seed)]
    waits = [folder for seed, folder in folders.items() if not has_a_pool(seed)]
    rows = {
        f"{kind}, {source}": list(judge.grades(options.binary, cases, source).values())
        for kind, cases in (("pools", pools), ("other waits", waits))
        for source in judge.SOURCES
    }
    for name, grades in rows.items():
        print(f"{name}: {judge.summary(grades)}")
    of_pools = rows["pools, heap"]
    is_wrong = any("wrong" in grades for grades in rows.values())
    return int(is_wrong or of_pools.count("right") < RIGHT_SHARE * len(of_pools))


if __name__ == "__main__":
    sys.exit(main())
