"""`redis` or `redis:NAME`: one Redis server with a password, on the option NAME.port.

NAME.freeze stops the process, so that its sockets stay open and silent like those of a dead host.
NAME.break-disk makes its snapshots fail, so that it answers MISCONF; NAME.mend-disk undoes that.
"""

import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from labkit import host
from labkit.services import Service


@dataclass(frozen=True)
class Server:
    """A running redis-server."""

    port: int
    folder: Path
    process: subprocess.Popen[bytes]

    def call(self, *command: str | int) -> str:
        """Send one command and return the reply."""
        client = [host.program("redis-cli", "redis-tools"), "-h", host.LOOPBACK, "-p", self.port]
        return host.run(*map(str, [*client, *command]), env={"REDISCLI_AUTH": host.PASSWORD})

    def freeze(self) -> None:
        """Stop answering, without closing any socket."""
        self.process.send_signal(signal.SIGSTOP)

    def break_disk(self) -> None:
        """Put a folder where the snapshot belongs, and fail a snapshot."""
        (self.folder / "dump.rdb").mkdir()
        self.call("CONFIG", "SET", "save", "3600 1")
        self.call("BGSAVE")
        host.wait_until("Redis answers MISCONF", lambda: "MISCONF" in self.call("PING"))

    def mend_disk(self) -> None:
        """Let a snapshot succeed again."""
        (self.folder / "dump.rdb").rmdir()
        self.call("SAVE")


@contextmanager
def server(folder: Path, *settings: str | Path) -> Iterator[Server]:
    """Run a server that keeps nothing, and kill it afterwards, frozen or not."""
    with host.free_port() as port:
        command: list[str | Path] = [
            host.program("redis-server", "redis-server"),
            *("--bind", host.LOOPBACK, "--port", str(port), "--requirepass", host.PASSWORD),
            *("--dir", folder, "--save", "", *settings),
        ]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            try:
                host.wait_until("Redis listens", lambda: host.accepts(port))
                yield Server(port, folder, process)
            finally:
                process.kill()


@contextmanager
def start(folder: Path, name: str) -> Iterator[Service]:
    """Run the server."""
    name = name or "redis"
    with server(folder) as redis:
        yield Service(
            {f"{name}.port": str(redis.port)},
            {
                f"{name}.freeze": redis.freeze,
                f"{name}.break-disk": redis.break_disk,
                f"{name}.mend-disk": redis.mend_disk,
            },
        )
