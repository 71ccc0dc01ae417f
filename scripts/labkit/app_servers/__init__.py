"""Stock application servers, and the incidents that requests from outside provoke in them."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

from labkit.app_servers.server import Server


@dataclass(frozen=True)
class Incident:
    """What has befallen a running server."""

    server: Server
    verdicts: list[str]
    mentions: list[str]
    pool: Callable[[], dict[str, Any] | None]
    """Checks that the incident lasts, and gives the pool's entry in truth.json unless it moves."""


@dataclass(frozen=True)
class Case:
    """One incident, on one version of one server."""

    product: str
    version: str
    jdk: int
    incident: str
    provoked: Callable[[Case], AbstractContextManager[Incident]]

    @property
    def name(self) -> str:
        """Also the name of its folder."""
        return f"{self.product}-{self.version.removesuffix('.Final')}-{self.incident}".lower()
