"""Provokes incidents in Keycloak.

It keeps no books, so its stacks give the holders and the waiters. Their numbers must agree with
the requests that were sent, and with PostgreSQL's sessions.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from labkit import host
from labkit.app_servers import Case, Incident, database, keycloak, stacks, traffic
from labkit.app_servers.database import Database
from labkit.app_servers.keycloak import CAPACITY, TOKEN, USERS, login
from labkit.app_servers.server import Server

INCIDENTS = ("table-lock", "idle", "load")
IN_A_STATEMENT = "org.postgresql.jdbc.PgStatement.execute"
IN_THE_POOL = "io.agroal.pool.ConnectionPool.getConnection("
BLOCKED = "wait_event_type = 'Lock'"


@contextmanager
def provoked(case: Case) -> Iterator[Incident]:
    """Start Keycloak, let it serve some logins, and bring the incident about.

    Its data source has no name, so there is nothing that a report must mention.
    """
    # Keycloak caches a user who has logged in. The others have to be read from the database.
    regular, *newcomers = USERS
    with (
        host.scratch_folder() as scratch,
        database.running(scratch) as postgres,
        keycloak.running(case, postgres, scratch / "app") as server,
    ):
        with traffic.flowing(server, TOKEN, login(regular)) as check_progress:
            check_progress()
            if case.incident == "load":
                yield Incident(server, ["healthy", "saturated"], [], check_progress)
                return
        if case.incident == "idle":
            yield Incident(server, ["healthy"], [], lambda: _pool(server, postgres, requests=0))
            return
        with postgres.locked("user_entity"):
            for user in newcomers:
                server.send(1, TOKEN, login(user))
            host.wait_until("the pool is dry", lambda: postgres.sessions(BLOCKED) == CAPACITY)
            verdict = "holder-blocked-on-io"
            yield Incident(
                server,
                [verdict],
                [],
                lambda: _pool(server, postgres, len(newcomers)) | {"finding": verdict},
            )


def _pool(server: Server, postgres: Database, requests: int) -> dict[str, Any]:
    holders, waiters = stacks.threads_in(server.jvm, IN_A_STATEMENT, IN_THE_POOL)
    borrowed = postgres.sessions("state <> 'idle'")
    # One of Keycloak's timers may wait too.
    if (
        not len(holders) == borrowed == min(requests, CAPACITY)
        or len(waiters) < requests - borrowed
    ):
        raise host.LabError(f"{borrowed} sessions are busy, {holders} hold and {waiters} wait")
    return {
        "endpoint": postgres.endpoint,
        "capacity": CAPACITY,
        "idle": postgres.sessions() - borrowed,
        "borrowed": borrowed,
        "unheld": 0,
        "holders": holders,
        "waiters": waiters,
    }
