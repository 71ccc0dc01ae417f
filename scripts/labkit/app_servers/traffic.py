"""Healthy traffic: clients that repeat one request, which must never fail."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from labkit import host
from labkit.app_servers.server import Server

CLIENTS = 6
ANSWERS_OF_PROGRESS = 30


@contextmanager
def flowing(server: Server, path: str, form: str | None = None) -> Iterator[Callable[[], None]]:
    """Keep the clients busy. Yields a check that they still get answers."""
    stop = threading.Event()
    answers = [0] * CLIENTS

    def client(number: int) -> None:
        while not stop.wait(0.01):
            server.ask(path, form)
            answers[number] += 1

    def check_progress() -> None:
        wanted = sum(answers) + ANSWERS_OF_PROGRESS
        host.wait_until("more requests are answered", lambda: sum(answers) >= wanted)

    with ThreadPoolExecutor(CLIENTS) as workers:
        clients = [workers.submit(client, number) for number in range(CLIENTS)]
        try:
            yield check_progress
        finally:
            stop.set()
        for finished in clients:
            finished.result()
