"""`postgres`: a PostgreSQL server with the user `app` and a password, on the option postgres.port.

postgres.freeze stops the process that accepts sessions, so that new ones hang in their handshake.
postgres.stop shuts the server down, so that new ones are refused.
"""

import os
import shutil
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from labkit import host
from labkit.services import Service


@contextmanager
def start(folder: Path, _argument: str) -> Iterator[Service]:
    """Run a server that keeps nothing."""
    programs = _programs()
    # PostgreSQL refuses to run as root.
    user = "postgres" if os.geteuid() == 0 else None
    if user:
        shutil.chown(folder, user)
    (folder / "password").write_text(host.PASSWORD)
    initdb = ["--username=app", "--pwfile=password", "--auth=md5", "--no-locale", "--no-sync"]
    command = [f"{programs}/initdb", *initdb, "--encoding=UTF8", "data"]
    made = subprocess.run(command, cwd=folder, user=user, capture_output=True, check=False)
    if made.returncode:
        raise host.LabError(f"initdb failed:\n{made.stderr.decode()}")

    with host.free_port() as port:
        address = ["-h", host.LOOPBACK, "-p", str(port)]
        command = [f"{programs}/postgres", "-D", "data", *address, "-k", "", "-F", "-N", "400"]
        with subprocess.Popen(command, cwd=folder, user=user, stderr=subprocess.DEVNULL) as process:

            def stop() -> None:
                # Unlike SIGKILL, this also ends the sessions' processes.
                process.send_signal(signal.SIGQUIT)
                process.send_signal(signal.SIGCONT)
                process.wait()

            try:
                probe = [f"{programs}/pg_isready", "--quiet", *address]
                client = [f"{programs}/psql", *address, "-U", "app", "-d", "postgres", "-tc"]
                host.wait_until("PostgreSQL is ready", lambda: subprocess.call(probe) == 0)
                yield Service(
                    {"postgres.port": str(port)},
                    {
                        "postgres.freeze": lambda: process.send_signal(signal.SIGSTOP),
                        "postgres.stop": stop,
                    },
                    lambda sql: host.run(*client, sql, env={"PGPASSWORD": host.PASSWORD}),
                )
            finally:
                stop()


def _programs() -> Path:
    """Debian keeps the server's programs off the PATH, in a folder per version."""
    host.program("pg_ctlcluster", "postgresql")
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if not found:
        raise host.LabError("found no PostgreSQL server; install the package postgresql")
    return found[-1].parent
