"""`port:NAME` reserves the option NAME.port for a server inside the scenario's own JVM."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from labkit import host
from labkit.services import Service


@contextmanager
def start(_folder: Path, name: str) -> Iterator[Service]:
    """Keep the port reserved."""
    with host.free_port() as port:
        yield Service({f"{name}.port": str(port)})
