"""The PostgreSQL server behind an application server, and what it knows of the pool."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from labkit import host, services


class Database:
    """A running PostgreSQL server."""

    def __init__(self, service: services.Service) -> None:
        """Take over the lab's service `postgres`."""
        assert service.sql
        self.sql = service.sql
        self.endpoint = f"{host.LOOPBACK}:{service.options['postgres.port']}"
        self.url = f"jdbc:postgresql://{self.endpoint}/postgres"

    def sessions(self, condition: str = "true") -> int:
        """How many of the pool's sessions meet a condition on pg_stat_activity."""
        of_the_pool = "backend_type = 'client backend' and application_name <> 'psql'"
        query = f"select count(*) from pg_stat_activity where {of_the_pool} and {condition}"
        return int(self.sql(query))

    @contextmanager
    def locked(self, table: str) -> Iterator[None]:
        """Have a session outside the pool keep everyone from a table."""
        owner = f"from pg_locks where relation = '{table}'::regclass and granted"
        owner += " and mode = 'AccessExclusiveLock'"
        with ThreadPoolExecutor(1) as client:
            client.submit(self.sql, f"begin; lock table {table}; select pg_sleep(3600)")
            try:
                host.wait_until("the lock is taken", lambda: "1" in self.sql(f"select 1 {owner}"))
                yield
            finally:
                self.sql(f"select pg_terminate_backend(pid) {owner}")


@contextmanager
def running(scratch: Path) -> Iterator[Database]:
    """Run an empty database."""
    with services.running(["postgres"], scratch) as service:
        yield Database(service)
