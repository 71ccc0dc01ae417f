"""Runs a server's JVM, and sends it HTTP requests."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from http.client import HTTPConnection
from pathlib import Path

from labkit import host, jdks
from labkit.jvm import COLLECTORS, Jvm, launch

GC = "g1"
FLAGS = [
    *COLLECTORS[GC],
    *("-Xmx512m", "-Duser.home=.", "-Djava.io.tmpdir=.", "-Djava.net.preferIPv4Stack=true"),
]
SECONDS_TO_START = 300


@dataclass
class Server:
    """A running server. A request with a form is a POST, and any other a GET."""

    jvm: Jvm
    port: int
    libraries: list[str] = field(default_factory=list)
    _unanswered: list[HTTPConnection] = field(default_factory=list)

    def ask(self, path: str, form: str | None = None) -> str:
        """Send a request and return the answer, which must be a success."""
        try:
            with closing(self._request(path, form)) as connection:
                response = connection.getresponse()
                text = response.read().decode()
        except OSError as error:
            raise host.LabError(f"{path} got no answer: {error}") from None
        if response.status != 200:
            raise host.LabError(f"{path} got the status {response.status}:\n{text[:2000]}")
        return text

    def send(self, count: int, path: str, form: str | None = None) -> None:
        """Send requests that are meant to hang. Their clients stay until the server stops."""
        self._unanswered += [self._request(path, form) for _ in range(count)]

    def hang_up(self) -> None:
        """Close the connections of the requests that hang."""
        for connection in self._unanswered:
            connection.close()

    def _request(self, path: str, form: str | None) -> HTTPConnection:
        connection = HTTPConnection(host.LOOPBACK, self.port, timeout=60)
        headers = {"Content-Type": "application/x-www-form-urlencoded"} if form else {}
        connection.request("POST" if form else "GET", path, form, headers)
        return connection


@contextmanager
def running(
    jdk: int, arguments: Sequence[str | Path], folder: Path, port: int, probe: str
) -> Iterator[Server]:
    """Run `java` with an empty environment, and wait until the path `probe` is served."""
    home = jdks.home(jdk)
    with (
        launch([home / "bin/java", *FLAGS, *arguments], folder) as process,
        ThreadPoolExecutor(1) as reader,
    ):
        server = Server(Jvm(process, home, folder), port)
        try:
            # This drains the log, and fails with its last lines once the server has ended.
            log = reader.submit(server.jvm.listen)

            def is_up() -> bool:
                if log.done():
                    log.result()
                with suppress(host.LabError):
                    server.ask(probe)
                    return True
                return False

            host.wait_until("the server has started", is_up, SECONDS_TO_START)
            yield server
        finally:
            process.kill()
            server.hang_up()
