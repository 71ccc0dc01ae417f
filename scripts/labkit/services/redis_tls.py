"""`redis_tls`: one Redis server behind TLS on redis.port, which redis.freeze stops.

Its throw-away certificate is the option redis.certificate, in Base64.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from labkit import host
from labkit.services import Service, redis


@contextmanager
def start(folder: Path, _argument: str) -> Iterator[Service]:
    """Make a certificate, and run the server."""
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    host.run(
        *(host.program("openssl", "openssl"), "req", "-x509", "-newkey", "rsa:2048", "-nodes"),
        *("-subj", "/CN=redis", "-addext", f"subjectAltName=IP:{host.LOOPBACK}"),
        *("-keyout", key, "-out", certificate),
    )
    base64 = "".join(certificate.read_text().splitlines()[1:-1])
    tls: list[str | Path] = ["--tls-cert-file", certificate, "--tls-key-file", key]
    with (
        host.free_port() as port,
        redis.server(folder, "--tls-port", str(port), "--tls-auth-clients", "no", *tls) as server,
    ):
        options = {"redis.port": str(port), "redis.certificate": base64}
        yield Service(options, {"redis.freeze": server.freeze})
