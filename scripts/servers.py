#!/usr/bin/env python3
"""Dump real servers that work, idle and under load, and check that none is called sick."""

import argparse
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from labkit import host, judge, recipes, record

SERVERS = ["tomcat", "jetty", "undertow", "netty", "kafka"]
DUMPS = 20


def recorded(server: str, *, loaded: bool) -> list[Path]:
    """The folders of a server's cases. They are recorded once and kept."""
    folder = host.cache_folder("servers") / f"{server}-{'loaded' if loaded else 'idle'}"
    if not (folder / str(DUMPS) / "truth.json").exists():
        scenario = recipes.scenarios()["kafka-broker" if server == "kafka" else "steady-server"]
        options = {"server": server, "loaded": loaded}
        record.record(scenario.varied({"options": options, "dumps": DUMPS, "gz": True}), folder)
    return sorted(folder.iterdir())


def main() -> int:
    """Exit 0 if no answer is wrong."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=judge.BINARY, help="default: release build")
    binary = parser.parse_args().binary
    runs = [(server, loaded) for server in SERVERS for loaded in (False, True)]
    with ThreadPoolExecutor(len(SERVERS)) as workers:
        cases = list(workers.map(lambda run: recorded(run[0], loaded=run[1]), runs))
    is_wrong = False
    for folders in cases:
        for source in judge.SOURCES:
            grades = list(judge.grades(binary, folders, source).values())
            print(f"{folders[0].parent.name}, {source}: {judge.summary(grades)}")
            is_wrong |= "wrong" in grades
    return int(is_wrong)


if __name__ == "__main__":
    sys.exit(main())
