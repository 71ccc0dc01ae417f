"""`web` or `web:NAME`: an HTTP/1.1 server on the option NAME.port.

It never answers a request for /slow, answers /after/N in N ms, and any other at once.
The body for /large is more than a client reads ahead.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from labkit import host
from labkit.services import Service

BODY = b"ok\n" * 100


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        """Serve one connection. The client's JVM is killed in the end, which resets it."""
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self) -> None:
        """Answer, or wait for the client to go away."""
        if self.path.startswith("/slow"):
            self.rfile.read()
            return
        if self.path.startswith("/after/"):
            time.sleep(int(self.path.removeprefix("/after/")) / 1000)
        body = BODY * 10_000 if self.path.startswith("/large") else BODY
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        """Log nothing."""


class _Server(ThreadingHTTPServer):
    request_queue_size = 1024


@contextmanager
def start(_folder: Path, name: str) -> Iterator[Service]:
    """Run the server on threads of this process."""
    with host.free_port() as port, _Server((host.LOOPBACK, port), _Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield Service({f"{name or 'web'}.port": str(port)})
        finally:
            server.shutdown()
