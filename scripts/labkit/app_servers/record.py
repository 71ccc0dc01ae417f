"""Records a case of an application server: provokes it, dumps it, and writes down its truth."""

import json
import time
from pathlib import Path

from labkit import dumps, host
from labkit.app_servers import Case
from labkit.app_servers.server import GC
from labkit.recipes import Recipe
from labkit.record import clear


def record(case: Case, out: Path) -> None:
    """Write one case into `out`. truth.json comes last, so it marks a whole recording."""
    recipe = Recipe(module="app-servers", scenario=case.name, about="", main="", jdk=case.jdk)
    clear(out)
    with case.provoked(case) as incident:
        time.sleep(recipe.age)
        pool = incident.pool()
        dumps.threads(incident.server.jvm, "jstack", out)
        dumps.heap(incident.server.jvm, recipe, out, "heap")
        if incident.pool() != pool:
            raise host.LabError("the truth changed while the dump was taken")
    host.run(host.program("zstd", "zstd"), "--quiet", "--rm", out / "heap.hprof")
    verdicts = incident.verdicts
    truth: dict[str, object] = {
        "scenario": recipe.scenario,
        "jdk": recipe.jdk,
        "gc": GC,
        "dumper": recipe.dumper,
        "live_only": True,
        "libraries": sorted(incident.server.libraries),
        **({"verdict": None, "verdicts": verdicts} if verdicts[1:] else {"verdict": verdicts[0]}),
        "mentions": incident.mentions,
        "ambiguous": False,
        # Every wait for these pools has a limit.
        "stuck": [],
        "blocked_by": {},
        "pools": [pool] if pool else None,
        "has_no_pool": False,
        "shows_in_threads": bool(pool and pool["waiters"]),
    }
    (out / "truth.json").write_text(json.dumps(truth, indent=1) + "\n")
