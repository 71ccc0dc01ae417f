"""Records a case: builds and provokes a scenario, dumps it, and writes down its truth."""

import json
import random
import time
from pathlib import Path

from labkit import dumps, host, jvm, maven, services
from labkit.recipes import Recipe

SECONDS_UNTIL_LATER = 10
CASE_FILES = ("heap.hprof*", "later.hprof*", *dumps.THREAD_FILES.values(), "truth.json")


def record(recipe: Recipe, out: Path) -> None:
    """Write one case into `out`, or several into its numbered folders."""
    jars = maven.jars(recipe.module, recipe.versions)
    with (
        host.scratch_folder() as scratch,
        services.running(recipe.services, scratch) as service,
        jvm.provoked(recipe, jars, service, scratch / "app") as running,
    ):
        if not (recipe.all or recipe.ballast):
            running.ask("collect")
        time.sleep(recipe.age)
        if recipe.dumps == 1:
            _case(running, recipe, jars, out)
            return
        for number in range(1, recipe.dumps + 1):
            time.sleep(random.uniform(0.2, 2))
            _case(running, recipe, jars, out / f"{number:02}")


def clear(case: Path) -> None:
    """Make the folder exist, without the files of an earlier recording."""
    case.mkdir(parents=True, exist_ok=True)
    for pattern in CASE_FILES:
        for file in case.glob(pattern):
            file.unlink()


def _case(running: jvm.Jvm, recipe: Recipe, jars: Path, case: Path) -> None:
    clear(case)
    truth = running.ask("truth")
    for form in recipe.threads:
        dumps.threads(running, form, case)
    dumps.heap(running, recipe, case, "heap")
    if recipe.later:
        time.sleep(SECONDS_UNTIL_LATER)
        dumps.heap(running, recipe, case, "later")
    if running.ask("truth") != truth:
        raise host.LabError("the truth changed while the dump was taken")
    facts = json.loads(truth)
    if recipe.holders_hidden:
        verdicts = [*(facts.get("verdicts") or [facts["verdict"]]), "inconclusive"]
        facts |= {"holders_hidden": True, "verdict": None, "verdicts": verdicts, "stuck": None}
    if happened := json.loads(running.ask("outcome")):
        facts["happened"] = happened
    origin = {
        "scenario": recipe.scenario,
        "jdk": recipe.jdk,
        "gc": recipe.gc,
        "dumper": recipe.dumper,
        "live_only": recipe.dumper == "jcmd" and not recipe.all,
        "libraries": sorted({jar.stem for jar in jars.iterdir()} - {"harness-1", "scenarios"}),
    }
    (case / "truth.json").write_text(json.dumps(origin | facts, indent=1) + "\n")
