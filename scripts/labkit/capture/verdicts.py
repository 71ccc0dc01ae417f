"""Captures that must work."""

import os
import pty
import shutil
import stat
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from labkit import host, jdks, jvm, maven, recipes, services
from labkit.capture.bench import (
    AS_NOBODY,
    NOBODY,
    QUICK,
    Bench,
    Case,
    Command,
    Result,
    child_of,
    in_a_container,
    jlinked,
)

PROOF = "DEADLOCK (proved): 400 rpc-handler threads wait on 5 Redis pools"
THREAD_DUMPS = ["threads-1.txt", "threads-2.txt", "threads-3.txt"]
SHAREABLE = ["export.json", "report.html"]


@contextmanager
def founding_deadlock_on(bench: Bench, jdk: int, java: Command = ()) -> Iterator[str]:
    """Yields the pid of the command that runs it."""
    recipe = recipes.scenarios()["pipeline-deadlock"].varied({"jdk": jdk})
    jars = maven.jars(recipe.module, recipe.versions)
    with (
        services.running(recipe.services, bench.folder) as service,
        jvm.provoked(recipe, jars, service, bench.folder / "app", java) as program,
    ):
        truth = program.ask("truth")
        yield program.pid
        host.require(program.ask("truth") == truth, "the JVM is not as it was")


def founding_deadlock(jdk: int, bench: Bench) -> None:
    """The proof, and the same report from the folder, from its archives and from its export."""
    with founding_deadlock_on(bench, jdk) as pid:
        result = bench.capture(pid, "--heap")
    result.says(1, PROOF, "They show: ", "pauses the JVM for about")
    dumps = ["heap.hprof", *THREAD_DUMPS]
    host.require(bench.files() == sorted(dumps + SHAREABLE), f"it saved {bench.files()}")
    modes = {stat.S_IMODE((bench.out / name).stat().st_mode) for name in dumps}
    host.require(modes == {stat.S_IRUSR | stat.S_IWUSR}, f"the dumps have the modes {modes}")
    for name in SHAREABLE:
        host.require(host.PASSWORD not in (bench.out / name).read_text(), f"{name} has a secret")
    pack = partial(shutil.make_archive, str(bench.out), root_dir=bench.folder, base_dir="out")
    for copy in (bench.out, Path(pack("gztar")), Path(pack("zip")), bench.out / "export.json"):
        again = bench.run("inspect", copy)
        host.require((again.status, again.report) == (1, result.report), f"{copy}:\n{again}")


def founding_deadlock_in_a_container(bench: Bench) -> None:
    """A jlinked JDK 25 is pid 1 and another user. The sidecar shares only its pids."""
    java = jlinked("java.base", "java.desktop", "java.management", "java.sql") / "bin/java"
    sidecar = bench.folder / "sidecar"
    (sidecar / "proc").mkdir(parents=True)
    shutil.copy(bench.binary, sidecar)
    sidecar.chmod(0o777)
    with founding_deadlock_on(bench, 25, [*in_a_container(), *AS_NOBODY, java]) as unshare:
        pid = child_of(unshare)
        bench.capture(pid, "--heap").says(1, PROOF)
        enter: Command = ["nsenter", f"--target={pid}", "--pid", "unshare", "--mount-proc"]
        enter = [*enter, f"--root={sidecar}"]
        for user in (0, NOBODY):
            ids = [f"--setuid={user}", f"--setgid={user}"]
            command = [*enter, *ids, "/poolproof", "capture", "--heap", "-o", f"/{user}", *QUICK]
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            Result(done.returncode, done.stdout, done.stderr).says(1, PROOF, "the JVM's /tmp")
        left = list(Path(f"/proc/{pid}/root/tmp").glob(".[ap]*"))
        host.require(not left, f"it has left {left}")


def only_java_base(bench: Bench) -> None:
    """Nor does it publish counters. A proof from a thread dump needs no pause."""
    with bench.target(jlinked("java.base"), "deadlock", flags=["-XX:-UsePerfData"]) as target:
        bench.capture(target.pid).says(1, "DEADLOCK (proved)", "no heap dump is needed")
        bench.capture(target.pid, "--heap", "--format", "json").says(1, '"verdict": "deadlock"')
        bench.require_no_harm(target)
    host.require(len(list(bench.out.rglob("heap.hprof"))) == 1, f"it saved {bench.files()}")
    bench.run("inspect", bench.out).says(1, "DEADLOCK (proved)")


def as_root(jdk: int, bench: Bench) -> None:
    """JDK 8 answers only to its own user. Root in a container lacks the right to trace."""
    without_ptrace = ["setpriv", "--bounding-set=-sys_ptrace"]
    with bench.target(jdk, prefix=AS_NOBODY) as target:
        for prefix in (without_ptrace, []):
            bench.capture(target.pid, "--heap", prefix=prefix).says(0, "HEALTHY", "Taking the heap")
        bench.require_no_harm(target)


def every_collector(bench: Bench) -> None:
    """The stated size of the heap is near the true one."""
    for jdk, collector in [(8, "cms"), (8, "parallel"), (17, "zgc"), (25, "serial"), (25, "g1")]:
        with bench.target(jdk, megabytes=100, flags=jvm.COLLECTORS[collector]) as target:
            said = bench.capture(target.pid, "--no-heap").messages
        megabytes = float(said.split(" has ")[1].split(" MiB")[0])
        host.require(90 < megabytes < 200, f"{collector}: {said}")


def virtual_threads(jdk: int, bench: Bench) -> None:
    """No `jstack` has them, and no heap dump of JDK 21."""
    with bench.target(jdk, "virtual") as target:
        for flag in ("--no-heap", "--heap"):
            result = bench.capture(target.pid, flag)
            host.require(result.status in (1, 3), result.messages)
            host.require_words(result.report, ["20 virtual threads", "Target.awaitQuote"])
        bench.require_no_harm(target)


def the_only_jvm_or_a_list(bench: Bench) -> None:
    """The list has no argument but the main class."""
    with bench.target(prefix=in_a_container(), flags=[f"-Dkey={host.PASSWORD}"]) as target:
        beside = ["nsenter", f"--target={target.pid}", "--pid", "--mount"]
        capture = partial(bench.run, "capture", "-o", bench.out, *QUICK, prefix=beside)
        capture().says(0, "JVM 1 (Target)", "HEALTHY")
        with bench.target(prefix=beside):
            capture().says(2, "2 JVMs are running", "1 0 Target")
    bench.run("capture", prefix=in_a_container()).says(2, "no JVM is running here")


def it_asks_before_the_pause(bench: Bench) -> None:
    """Only a yes on a terminal takes a heap dump."""
    with bench.target() as target:
        bench.capture(target.pid).says(0, "the service was not paused", "--heap")
        for answer, dumps in (("\n", 0), ("y\n", 1)):
            keyboard, terminal = pty.openpty()
            os.write(keyboard, answer.encode())
            command: Command = [bench.binary, "capture", str(target.pid), "-o", bench.out, *QUICK]
            subprocess.run(command, stdin=terminal, stdout=terminal, stderr=terminal, check=True)
            shown = os.read(keyboard, 1 << 16).decode()
            os.close(keyboard)
            os.close(terminal)
            host.require_words(shown, ["pauses the JVM for about", "Take it? [y/N]"])
            host.require(len(list(bench.out.rglob("*.hprof"))) == dumps, f"{bench.files()}")


def slow_leak(bench: Bench) -> None:
    """Each capture alone is healthy. Together they show what grows."""
    jars = maven.jars("pools", {"hikari": "7.1.0", "h2": "2.2.224"})
    source = host.SOURCES / "capture/SlowLeak.java"
    home = jdks.home(17)
    host.run(
        home / "bin/javac",
        "-Xlint:all,-path",
        "-Werror",
        "-cp",
        f"{jars}/*",
        "-d",
        bench.folder,
        source,
    )
    with jvm.launch([home / "bin/java", "-cp", f".:{jars}/*", "SlowLeak"], bench.folder) as process:
        assert process.stdin
        assert process.stdout
        for _ in range(3):
            print(file=process.stdin, flush=True)
            next(line for line in process.stdout if line.startswith("kept"))
            bench.capture(process.pid, "--heap", "--long", "1").says(0, "HEALTHY")
    bench.run("inspect", bench.out, "--long", "1").says(1, "LEAK", "lent 2 > 4 > 6", "OPEN_REPORTS")


CASES: dict[str, Case] = {
    **{f"founding-{jdk}": partial(founding_deadlock, jdk) for jdk in (8, 11, 17, 21, 25)},
    "founding-in-a-container": founding_deadlock_in_a_container,
    "only-java-base": only_java_base,
    **{f"as-root-{jdk}": partial(as_root, jdk) for jdk in (8, 25)},
    "every-collector": every_collector,
    **{f"virtual-threads-{jdk}": partial(virtual_threads, jdk) for jdk in (21, 25)},
    "the-only-jvm": the_only_jvm_or_a_list,
    "slow-leak": slow_leak,
    "asks": it_asks_before_the_pause,
}
