"""Compares poolproof's answer about a recorded case with the program's own record."""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from labkit import host

Json = dict[str, Any]

BINARY = host.TESTDATA.parent / "target/release/poolproof"

# Half of the password is enough to fail on: a report may cut a long value short.
SECRET = host.PASSWORD.partition("-")[0]


def faults(binary: Path, folder: Path) -> Iterator[str]:
    """Everything that poolproof gets wrong about a recorded case."""
    truth = json.loads((folder / "truth.json").read_text())
    arguments = [next(folder.glob("heap.hprof*"))]
    if truth["blocked_by"] and (folder / "threads.txt").exists():
        arguments += [Path("--threads"), folder / "threads.txt"]
    exported, report = (
        subprocess.run(
            [binary, command, *arguments],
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
    if report.returncode != {"healthy": 0, "inconclusive": 3}.get(export["verdict"], 1):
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
    if truth["stuck"] is not None and stuck != sorted(truth["stuck"]):
        yield f"{len(stuck)} threads are stuck, not {len(truth['stuck'])}, or not the same ones"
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
    for true in true_pools:
        same = next((pool for pool in extra if not differing(true, pool)), None)
        if same:
            missing.remove(true)
            extra.remove(same)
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


def agrees(binary: Path, folder: Path) -> bool:
    """Compare one case, and say what differs."""
    try:
        found = list(faults(binary, folder))
    except (KeyError, TypeError, ValueError) as error:
        found = [f"the export cannot be read: {error!r}"]
    if found:
        print(f"{folder.name} differs", *found, sep="\n    ", file=sys.stderr)
    return not found
