"""`mongodb`: a MongoDB server on the option mongodb.port. Scenarios create their own users.

mongodb.freeze stops the process, so that new connections hang in their handshake.
"""

import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from labkit import host
from labkit.services import Service


@contextmanager
def start(folder: Path, _argument: str) -> Iterator[Service]:
    """Run the server, and kill it afterwards, frozen or not."""
    with host.free_port() as port:
        command: list[str | Path] = [
            *(_program(), "--bind_ip", host.LOOPBACK, "--port", str(port), "--nounixsocket"),
            *("--dbpath", folder, "--wiredTigerCacheSizeGB", "0.25"),
        ]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            try:
                host.wait_until("MongoDB listens", lambda: host.accepts(port))
                yield Service(
                    {"mongodb.port": str(port)},
                    {"mongodb.freeze": lambda: process.send_signal(signal.SIGSTOP)},
                )
            finally:
                process.kill()


def _program() -> Path:
    """Debian has no MongoDB, so it comes from conda-forge."""
    prefix = host.CACHE / "mongodb"
    with host.lock("mongodb"):
        if not (prefix / "bin/mongod").exists():
            host.run(
                *("micromamba", "create", "--yes", "--prefix", prefix),
                *("--override-channels", "--channel", "conda-forge", "mongodb"),
            )
    return prefix / "bin/mongod"
