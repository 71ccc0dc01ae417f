"""The recipe of docs/ci.md, on a real Maven project."""

import shutil

from labkit import host
from labkit.capture.bench import Bench, Case

PROJECT = host.SOURCES / "leak-gate"


def a_leak_fails_the_build(bench: Bench) -> None:
    """The same tests pass either way. Only the gate tells the two apart."""
    listener = (PROJECT / "src/test/java/shop/DumpAfterTests.java").read_text()
    manual = (host.TESTDATA.parent / "docs/ci.md").read_text()
    host.require(listener[listener.index("public ") :] in manual, "the manual has another listener")
    project = shutil.copytree(PROJECT, bench.folder / "project")
    gate = ["inspect", str(project / "target/after-tests.hprof"), "--fail-on", "leak"]
    for leaks, status, phrase in (("false", 0, "HEALTHY"), ("true", 1, "LEAK")):
        with host.lock("maven"):
            maven = [
                "mvn",
                "--batch-mode",
                "--quiet",
                "--file",
                str(project),
            ]
            host.run(*maven, "test", f"-Dleaks={leaks}")
        bench.run(*gate).says(status, phrase)


CASES: dict[str, Case] = {"leak-gate": a_leak_fails_the_build}
