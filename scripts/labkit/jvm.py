"""Runs a scenario's JVM, and speaks the line protocol of its `lab.Launcher`."""

import shutil
import subprocess
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from labkit import host, jdks
from labkit.recipes import Recipe
from labkit.services import Service

COLLECTORS = {
    "serial": ["-XX:+UseSerialGC"],
    "parallel": ["-XX:+UseParallelGC"],
    "cms": ["-XX:+UseConcMarkSweepGC"],
    "g1": ["-XX:+UseG1GC"],
    "zgc": ["-XX:+UnlockExperimentalVMOptions", "-XX:+UseZGC"],
    "shenandoah": ["-XX:+UseShenandoahGC"],
}
OUT_OF_MEMORY_DUMP = "out-of-memory.hprof"
QUICK_START = ["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC"]
PREFIX = "@lab "


class Jvm:
    """A running scenario."""

    def __init__(self, process: subprocess.Popen[str], jdk: Path, folder: Path) -> None:
        """Take over a process whose input and output are pipes."""
        assert process.stdin
        assert process.stdout
        self.pid = str(process.pid)
        self.tools = jdk / "bin"
        self.folder = folder
        self._input = process.stdin
        self._output = process.stdout
        self._log: deque[str] = deque(maxlen=60)

    def listen(self) -> str:
        """The launcher's next line. Other output is kept, to explain a failure."""
        for line in self._output:
            if PREFIX in line:
                return line.partition(PREFIX)[2].strip()
            self._log.append(line)
        raise host.LabError("the scenario failed:\n" + "".join(self._log))

    def ask(self, command: str) -> str:
        """Send a line and return the answer."""
        self._input.write(command + "\n")
        self._input.flush()
        return self.listen()

    def jcmd(self, *command: str | Path) -> str:
        """Run a diagnostic command."""
        return host.run(self.tools / "jcmd", *QUICK_START, self.pid, *command)


def launch(command: Sequence[str | Path], folder: Path) -> subprocess.Popen[str]:
    """Start a JVM with an empty environment, and with pipes to and from it."""
    return subprocess.Popen(
        command,
        cwd=folder,
        env={},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )


@contextmanager
def provoked(
    recipe: Recipe, jars: Path, service: Service, folder: Path, java: Sequence[str | Path] = ()
) -> Iterator[Jvm]:
    """Run the scenario until its incident is ready. `java` takes the place of the JDK's launcher.

    A heap holds its JVM's environment and class path, so the first is empty and the second a copy.
    """
    shutil.copytree(jars, folder / "lib")
    jdk = jdks.home(recipe.jdk)
    arguments = [*_flags(recipe, service), "-cp", "lib/*", "lab.Launcher", recipe.main]
    with launch([*(java or [jdk / "bin/java"]), *arguments], folder) as process:
        try:
            jvm = Jvm(process, jdk, folder)
            line = jvm.listen()
            while line != "ready":
                service.actions[line.removeprefix("request ")]()
                line = jvm.ask("done")
            yield jvm
        finally:
            process.kill()


def _flags(recipe: Recipe, service: Service) -> list[str]:
    megabytes = 512 + 2 * recipe.ballast // 10**6
    flags = [*COLLECTORS[recipe.gc], f"-Xmx{megabytes}m", "-Duser.home=.", "-Djava.io.tmpdir=."]
    if recipe.ballast:
        flags += [f"-Xms{megabytes}m", f"-Dlab.ballast={recipe.ballast}"]
    if recipe.dumper == "oom":
        flags += ["-XX:+HeapDumpOnOutOfMemoryError", f"-XX:HeapDumpPath={OUT_OF_MEMORY_DUMP}"]
    options = {**service.options, **recipe.options}
    return flags + [f"-Dlab.{name}={value}" for name, value in options.items()] + recipe.flags
