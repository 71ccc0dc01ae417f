"""Captures that must fail with a clear message, and leave the process as it was."""

import os
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

from labkit import host, jdks
from labkit.capture.bench import (
    AS_NOBODY,
    QUICK,
    Bench,
    Case,
    Command,
    Result,
    classes,
    in_a_container,
)

INTERRUPTED = 130
EXITS_ON_QUIT = "import signal,sys; signal.signal(3, lambda *_: sys.exit(9)); print(); input()"
DISABLED = "-XX:+DisableAttachMechanism"


def not_a_jvm(bench: Bench) -> None:
    """The second catches the signal and ends, as nginx does. The third only has the JVM's file."""
    library = next(jdks.home(17).rglob("libjvm.so"))
    loads_the_jvm = f"import ctypes; ctypes.CDLL({str(library)!r}); {EXITS_ON_QUIT}"
    commands = [
        (["sh", "-c", "echo; read line"], "not a JVM"),
        ([sys.executable, "-uc", EXITS_ON_QUIT], "not a JVM"),
        ([sys.executable, "-uc", loads_the_jvm], "could end that program"),
    ]
    for command, phrase in commands:
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            assert process.stdout
            process.stdout.readline()
            bench.capture(process.pid).says(2, phrase)
            process.communicate(b"\n")
        host.require(process.returncode == 0, f"{command} ended with {process.returncode}")
    host.require(not bench.out.exists(), "it has left a folder")


def a_wrapper(bench: Bench) -> None:
    """The JVM under it is listed."""
    with bench.target(prefix=["sh", "-c", '"$@"; true', "sh"]) as target:
        bench.capture(target.process.pid).says(2, "not a JVM", f"{target.pid} 0 Target")
        bench.require_no_harm(target)
        host.require(target.process.poll() is None, "the wrapper has ended")


def signals(jdk: int, bench: Bench) -> None:
    """With -Xrs the socket is there from the start, and the signal would kill."""
    with bench.target(jdk, "deadlock", flags=["-Xrs"]) as target:
        bench.capture(target.pid).says(1, "DEADLOCK")
        (target.tmp() / f".java_pid{target.pid}").unlink()
        bench.capture(target.pid).says(2, "-Xrs", "none was sent")
        bench.require_no_harm(target)
    with bench.target(jdk, "deadlock") as target:
        for _ in range(2):
            bench.capture(target.pid).says(1, "DEADLOCK")
            (target.tmp() / f".java_pid{target.pid}").unlink()
        bench.require_no_harm(target)
    for flags in ([DISABLED], [DISABLED, "-Xrs"]):
        with bench.target(jdk, flags=flags) as target:
            bench.capture(target.pid).says(2, "DisableAttachMechanism")
            bench.require_no_harm(target)


def flags_in_a_file(bench: Bench) -> None:
    """Only the masks of signals show them."""
    (bench.folder / "flags").write_text(f"{DISABLED} -Xrs")
    with bench.target(flags=["@flags"]) as target:
        bench.capture(target.pid).says(2, "none was sent")
        bench.require_no_harm(target)
    (bench.folder / "flags").write_text(DISABLED)
    with bench.target(flags=["@flags"]) as target:
        bench.capture(target.pid).says(2, "attaching is disabled", "kill -3")
        host.require(target.process.poll() is None, "the JVM has died")
        host.require(not list(target.tmp().glob(f".attach_pid{target.pid}")), "a trigger is left")


def just_started(jdk: int, bench: Bench) -> None:
    """For its first milliseconds a JVM has no handler."""
    java: Command = [jdks.home(jdk) / "bin/java", "-cp", classes(), "Target", "deadlock", "0"]
    for delay_ms in range(0, 40, 4):
        with subprocess.Popen(java, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
            time.sleep(delay_ms / 1000)
            bench.capture(process.pid, "--no-heap")
            process.communicate()
        host.require(process.returncode == 0, f"after {delay_ms} ms: {process.returncode}")


def read_only_tmp(bench: Bench) -> None:
    """The JVM could make no socket, so it is not even asked."""
    with bench.target(prefix=in_a_container("mount -t tmpfs -o ro tmp /tmp")) as target:
        bench.capture(target.pid).says(2, "cannot write to its /tmp", "kill -3")
        bench.require_no_harm(target)


def wrong_user(bench: Bench) -> None:
    """Only root can take on another user's ids."""
    with bench.target() as target:
        bench.capture(target.pid, prefix=AS_NOBODY).says(2, "runs as user 0", "sudo")
        bench.require_no_harm(target)


def no_answer(bench: Bench) -> None:
    """One is stopped, and one has a thread that never stops for it."""
    with bench.target() as target:
        os.kill(target.pid, signal.SIGSTOP)
        bench.capture(target.pid).says(2, "is stopped", "kill -CONT")
        os.kill(target.pid, signal.SIGCONT)
        bench.require_no_harm(target)
    with bench.target(8, "no-safepoint", flags=["-XX:+UseSerialGC"]) as target:
        time.sleep(5)
        bench.capture(target.pid, "--timeout", "2").says(2, "does not answer")
        host.require(target.process.poll() is None, "the JVM has died")
        host.require(not list(target.tmp().glob(f".attach_pid{target.pid}")), "a trigger is left")


def interrupted(jdk: int, bench: Bench) -> None:
    """Once between the thread dumps, once before the JVM has made its file, and once after."""
    with bench.target(jdk, megabytes=300) as target:
        for sign in ("threads-1.txt", ".poolproof-*", ".poolproof-*/heap.hprof*"):
            out = bench.out / str(len(sign))
            command: Command = [bench.binary, "capture", str(target.pid), "--heap", "-o", out]
            with subprocess.Popen([*command, *QUICK], stderr=subprocess.PIPE, text=True) as process:
                while not any(out.glob(sign)) and process.poll() is None:
                    time.sleep(0.002)
                process.send_signal(signal.SIGINT)
                messages = process.communicate()[1]
            Result(process.returncode, "", messages).says(INTERRUPTED, "interrupted")
            # The JVM answers only once it has done with the dump.
            bench.run("capture", str(target.pid), "-o", out, *QUICK).says(0, "HEALTHY")
        host.require(target.process.poll() is None, "the JVM has died")
    left = [name for name in bench.files() if "hprof" in name or "/." in name]
    host.require(not left, f"it has left {left}")


def no_room(bench: Bench) -> None:
    """The thread dumps still get their report."""
    bench.out.mkdir()
    small = f"mount -t tmpfs -o size=60m small {bench.out}"
    in_a_small_folder = ["unshare", "--mount", "sh", "-c", f'{small} && exec "$@"', "sh"]
    with bench.target(megabytes=100) as target:
        result = bench.capture(target.pid, "--heap", prefix=in_a_small_folder)
        result.says(2, "HEALTHY", "no heap dump was taken", "MiB free", "with -o")
        host.require("Taking the heap dump" not in result.messages, result.messages)
        bench.require_no_harm(target)


def little_memory(bench: Bench) -> None:
    """The folder has room, but the pod has not. Files stand in for its control group."""
    limits = {"max": 500, "current": 300, "limit_in_bytes": 500, "usage_in_bytes": 300}
    lines = Path("/proc/self/cgroup").read_text().splitlines()
    groups = {line.split(":")[1]: line.split(":", 2)[2] for line in lines}
    own = f"memory{groups['memory']}" if "memory" in groups else f".{groups['']}"
    group = bench.folder / "groups" / own
    group.mkdir(parents=True)
    for name, megabytes in limits.items():
        (group / f"memory.{name}").write_text(f"{megabytes << 20}\n")
    bench.out.mkdir()
    mounts = f"mount --bind {bench.folder}/groups /sys/fs/cgroup && mount -t tmpfs out {bench.out}"
    in_the_pod = ["unshare", "--mount", "sh", "-c", f'{mounts} && exec "$@"', "sh"]
    with bench.target(megabytes=100) as target:
        result = bench.capture(target.pid, "--heap", prefix=in_the_pod)
        result.says(2, "is in memory, of which 200.0 MiB is left")
        bench.require_no_harm(target)


def failed_dump(jdk: int, bench: Bench) -> None:
    """The JVM may write no file over 1 MB, and says so with the status 0."""
    with bench.target(jdk, megabytes=10, prefix=["prlimit", "--fsize=1000000"]) as target:
        bench.capture(target.pid, "--heap").says(2, "the JVM could not write it", "HEALTHY")
        host.require(target.process.poll() is None, "the JVM has died")
    host.require(not any("hprof" in name for name in bench.files()), f"{bench.files()}")


CASES: dict[str, Case] = {
    "not-a-jvm": not_a_jvm,
    "wrapper": a_wrapper,
    **{f"signals-{jdk}": partial(signals, jdk) for jdk in (8, 17, 25)},
    "flags-in-a-file": flags_in_a_file,
    **{f"just-started-{jdk}": partial(just_started, jdk) for jdk in (8, 17, 25)},
    "read-only-tmp": read_only_tmp,
    "wrong-user": wrong_user,
    "no-answer": no_answer,
    **{f"interrupted-{jdk}": partial(interrupted, jdk) for jdk in (8, 25)},
    "no-room": no_room,
    "little-memory": little_memory,
    **{f"failed-dump-{jdk}": partial(failed_dump, jdk) for jdk in (8, 17, 25)},
}
