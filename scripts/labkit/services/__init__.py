"""Servers that scenarios talk to, one kind a file, all on loopback.

A recipe's service "NAME" or "NAME:ARGUMENT" is started by the context manager
`start(folder, argument)` in NAME.py, which yields a `Service` and stops it afterwards.
"""

import importlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Service:
    """What a scenario reads with `Lab.option`, and what it can ask for with `Lab.request`."""

    options: dict[str, str] = field(default_factory=dict)
    actions: dict[str, Callable[[], object]] = field(default_factory=dict)
    sql: Callable[[str], str] | None = None
    """For a database: runs a statement with the server's own client, and returns the rows."""


@contextmanager
def running(wanted: list[str], scratch: Path) -> Iterator[Service]:
    """Start each service in an empty folder of its own, and present them as one."""
    together = Service()
    with ExitStack() as stack:
        for index, entry in enumerate(wanted):
            name, _, argument = entry.partition(":")
            folder = scratch / f"{name}-{index}"
            folder.mkdir()
            kind = importlib.import_module(f"{__name__}.{name}")
            service = stack.enter_context(kind.start(folder, argument))
            together.options |= service.options
            together.actions |= service.actions
            together.sql = together.sql or service.sql
        yield together
