"""`mariadb`: a MariaDB server with the database `shop` and the user `app`, on mariadb.port."""

import getpass
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from labkit import host
from labkit.services import Service

SETUP = f"""CREATE DATABASE shop;
CREATE USER app IDENTIFIED BY '{host.PASSWORD}';
GRANT ALL ON *.* TO app;
"""


@contextmanager
def start(folder: Path, _argument: str) -> Iterator[Service]:
    """Run a server whose sessions wait an hour for a row lock."""
    server = host.program("mariadbd", "mariadb-server")
    # A server that starts deletes the temporary tables in its `tmpdir`, another server's too.
    common = [
        "--no-defaults",
        f"--datadir={folder}/data",
        f"--tmpdir={folder}",
        "--innodb-log-file-size=8M",
    ]
    host.run("mariadb-install-db", *common, "--skip-test-db", "--skip-name-resolve")
    (folder / "setup.sql").write_text(SETUP)
    with host.free_port() as port:
        options = [
            f"--user={getpass.getuser()}",
            f"--bind-address={host.LOOPBACK}",
            f"--port={port}",
            f"--socket={folder}/socket",
            f"--init-file={folder}/setup.sql",
            "--innodb-lock-wait-timeout=3600",
            "--skip-name-resolve",
        ]
        with subprocess.Popen([server, *common, *options], stderr=subprocess.DEVNULL) as process:
            try:
                host.wait_until("MariaDB is ready", lambda: host.accepts(port))
                login = [f"-h{host.LOOPBACK}", f"-P{port}", "-uapp", f"-p{host.PASSWORD}"]
                client = ["mariadb", "--no-defaults", *login, "--skip-column-names", "-e"]
                yield Service({"mariadb.port": str(port)}, sql=lambda sql: host.run(*client, sql))
            finally:
                process.kill()
