"""Provokes incidents in WildFly. The application's own books give the holders and the waiters."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from labkit import host
from labkit.app_servers import Case, Incident, database, stacks, traffic, wildfly
from labkit.app_servers.database import Database
from labkit.app_servers.server import Server
from labkit.app_servers.wildfly import CAPACITY, DATA_SOURCE, PAGE

INCIDENTS = ("leak", "nested", "requires-new", "silent-peer", "load", "idle")
ARRAY_LIST_LEAK = "array-list-leak"
ARRAY_LIST = "org.jboss.jca.core.connectionmanager.pool.mcp.SemaphoreArrayListManagedConnectionPool"
LIST = f"{PAGE}?list"
LATE_REQUESTS = 3


@dataclass(frozen=True)
class Fault:
    """What an action of the application ends in, once it has taken every connection."""

    action: str
    verdict: str
    sessions: str
    """What PostgreSQL then knows of each connection."""
    unheld: int = 0
    waiters: int = 0


LEAK = Fault("export", "leak", "state = 'idle' and query like '%export%'", unheld=CAPACITY)
FAULTS = {
    "leak": LEAK,
    ARRAY_LIST_LEAK: LEAK,
    "nested": Fault(
        "place", "timed-deadlock", "state = 'idle' and query like '%order%'", waiters=CAPACITY
    ),
    "requires-new": Fault(
        "cancel", "timed-deadlock", "state = 'idle in transaction'", waiters=CAPACITY
    ),
    "silent-peer": Fault("report", "holder-blocked-on-io", "wait_event = 'PgSleep'"),
}


@contextmanager
def provoked(case: Case) -> Iterator[Incident]:
    """Start WildFly, let it serve some requests, and bring the incident about."""
    pool_class = ARRAY_LIST if case.incident == ARRAY_LIST_LEAK else None
    with (
        host.scratch_folder() as scratch,
        database.running(scratch) as postgres,
        wildfly.running(case, postgres, scratch / "app", pool_class) as server,
    ):
        with traffic.flowing(server, LIST) as check_progress:
            check_progress()
            if case.incident == "load":
                yield Incident(server, ["healthy", "saturated"], [DATA_SOURCE], check_progress)
                return
        if case.incident == "idle":
            yield Incident(server, ["healthy"], [DATA_SOURCE], lambda: _pool(server, postgres))
        else:
            yield _hang(server, postgres, FAULTS[case.incident])


def _hang(server: Server, postgres: Database, fault: Fault) -> Incident:
    def has(waiters: int) -> bool:
        books = _books(server)
        counts = (books["unheld"], len(books["holders"]), len(books["waiters"]))
        wanted = (fault.unheld, CAPACITY - fault.unheld, waiters)
        return counts == wanted and postgres.sessions(fault.sessions) == CAPACITY

    def pool() -> dict[str, Any]:
        if not has(fault.waiters + LATE_REQUESTS):
            raise host.LabError(f"the hang has not lasted: {_books(server)}")
        return _pool(server, postgres) | {"finding": fault.verdict}

    server.send(CAPACITY, f"{PAGE}?{fault.action}")
    host.wait_until("the pool is dry", lambda: has(fault.waiters))
    server.send(LATE_REQUESTS, LIST)
    host.wait_until("later requests wait", lambda: has(fault.waiters + LATE_REQUESTS))
    return Incident(server, [fault.verdict], [DATA_SOURCE], pool)


def _pool(server: Server, postgres: Database) -> dict[str, Any]:
    books = _books(server)
    (in_the_pool,) = stacks.threads_in(server.jvm, "ManagedConnectionPool.getConnection(")
    if in_the_pool != books["waiters"]:
        raise host.LabError(f"{in_the_pool} wait in the pool, but the books say {books}")
    borrowed = len(books["holders"]) + books["unheld"]
    counts = {"capacity": CAPACITY, "idle": postgres.sessions() - borrowed, "borrowed": borrowed}
    return {"endpoint": postgres.endpoint, **counts, **books}


def _books(server: Server) -> dict[str, Any]:
    books: dict[str, Any] = json.loads(server.ask(f"{PAGE}?books"))
    return books | {key: sorted(books[key]) for key in ("holders", "waiters")}
