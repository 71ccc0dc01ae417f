"""Takes heap dumps and thread dumps of a running scenario, with the JDK's own tools."""

import shutil
import time
from pathlib import Path

from labkit import host
from labkit.jvm import OUT_OF_MEMORY_DUMP, Jvm
from labkit.recipes import Recipe

DUMPERS = ("jcmd", "jhsdb", "oom")
SECONDS_IN_A_SERIES = 3
THREAD_FILES = {
    "jstack": "threads.txt",
    "print": "threads.txt",
    "plain": "threads-plain.txt",
    "json": "threads.json",
    "series": "series.txt",
    "no-locks": "threads-no-locks.txt",
    "jhsdb": "threads-jhsdb.txt",
    "forced": "threads-forced.txt",
    "thread-info": "threads-info.txt",
    "actuator-json": "threads-actuator.json",
    "actuator-text": "threads-actuator.txt",
}


def heap(jvm: Jvm, recipe: Recipe, case: Path, stem: str) -> None:
    """Write STEM.hprof or STEM.hprof.gz into the case folder."""
    # The JVM may remember the path, so it only learns one in its own folder.
    file = jvm.folder / (f"{stem}.hprof.gz" if recipe.gz else f"{stem}.hprof")
    if recipe.dumper == "oom":
        said = jvm.ask("exhaust")
        (jvm.folder / OUT_OF_MEMORY_DUMP).rename(file)
    elif recipe.dumper == "jhsdb":
        jmap = ["jmap", "--binaryheap", "--pid", jvm.pid]
        said = host.run(jvm.tools / "jhsdb", *jmap, "--dumpfile", file)
    else:
        said = jvm.jcmd("GC.heap_dump", *["-all"] * recipe.all, *["-gz=1"] * recipe.gz, file)
    _collect(file, case, said)


def threads(jvm: Jvm, form: str, case: Path) -> None:
    """Write a thread dump of the given form into the case folder."""
    name = THREAD_FILES[form]
    tools: dict[str, list[str | Path]] = {
        "jstack": [jvm.tools / "jstack", "-l", jvm.pid],
        "no-locks": [jvm.tools / "jstack", jvm.pid],
        "forced": [jvm.tools / "jstack", "-F", jvm.pid],
        "jhsdb": [jvm.tools / "jhsdb", "jstack", "--pid", jvm.pid],
    }
    file = jvm.folder / name
    if form in tools:
        (case / name).write_text(host.run(*tools[form]))
    elif form == "print":
        (case / name).write_text(jvm.jcmd("Thread.print"))
    elif form == "series":
        first = jvm.jcmd("Thread.print", "-l")
        time.sleep(SECONDS_IN_A_SERIES)
        (case / name).write_text(first + jvm.jcmd("Thread.print", "-l"))
    elif form in ("plain", "json"):
        _collect(file, case, jvm.jcmd("Thread.dump_to_file", f"-format={form}", file))
    else:
        _collect(file, case, "only a scenario can write this form of itself")


def _collect(file: Path, case: Path, said: str) -> None:
    # jcmd exits 0 even when its command fails.
    if not file.exists():
        raise host.LabError(f"the JVM wrote no {file.name}:\n{said}")
    shutil.move(file, case / file.name)
