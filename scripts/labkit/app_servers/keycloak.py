"""Runs a stock Keycloak in production mode, with one realm of users who can log in."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode

from labkit import host, jdks
from labkit.app_servers import Case, distributions, server
from labkit.app_servers.database import Database

CAPACITY = 8
USERS = [f"user-{number}" for number in range(13)]
REALM = "/realms/shop"
TOKEN = f"{REALM}/protocol/openid-connect/token"
# As in kc.sh.
OPENED = ("lang", "security", "util", "util.concurrent")
PROPERTIES = {
    "java.util.logging.manager": "org.jboss.logmanager.LogManager",
    "java.util.concurrent.ForkJoinPool.common.threadFactory": (
        "io.quarkus.bootstrap.forkjoin.QuarkusForkJoinWorkerThreadFactory"
    ),
    "picocli.disable.closures": "true",
}
LIBRARIES = ("agroal-pool", "quarkus-core", "postgresql.postgresql")


def login(user: str) -> str:
    """The form that asks TOKEN for a user's token."""
    form = {"grant_type": "password", "client_id": "web", "username": user}
    return urlencode(form | {"password": host.PASSWORD})


@contextmanager
def running(case: Case, database: Database, folder: Path) -> Iterator[server.Server]:
    """Run a copy of the distribution, since Keycloak builds itself in place."""
    shutil.copytree(
        distributions.unpacked("org.keycloak:keycloak-quarkus-dist", case.version), folder
    )
    properties = PROPERTIES | {"kc.home.dir": folder, "jboss.server.config.dir": folder / "conf"}
    launcher: list[str | Path] = [
        *(f"--add-opens=java.base/java.{name}=ALL-UNNAMED" for name in OPENED),
        *(f"-D{name}={value}" for name, value in properties.items()),
        *("-cp", folder / "lib/quarkus-run.jar", "io.quarkus.bootstrap.runner.QuarkusEntryPoint"),
    ]
    with host.free_port() as port:
        _configure(folder / "conf", database, port)
        _write_realm(folder / "data/import")
        java = jdks.home(case.jdk) / "bin/java"
        host.run(java, "-XX:TieredStopAtLevel=1", *launcher, "build", env={})
        start = [*launcher, "start", "--optimized", "--import-realm"]
        with server.running(case.jdk, start, folder, port, REALM) as keycloak:
            jars = (
                jar for name in LIBRARIES for jar in folder.glob(f"lib/lib/main/*.{name}-[0-9]*")
            )
            keycloak.libraries = [jar.stem for jar in jars]
            yield keycloak


def _configure(conf: Path, database: Database, port: int) -> None:
    # Health, metrics and tracing are off by default, and so there is no management port.
    options = {
        "db": "postgres",
        "db-url": database.url,
        "db-username": "app",
        "db-password": host.PASSWORD,
        "db-pool-max-size": CAPACITY,
        # The wait for the pool may last twice as long as this.
        "db-connect-timeout": "15m",
        "cache": "local",
        "http-enabled": "true",
        "http-host": host.LOOPBACK,
        "http-port": port,
        "hostname": f"http://{host.LOOPBACK}:{port}",
    }
    (conf / "keycloak.conf").write_text("".join(f"{k}={v}\n" for k, v in options.items()))


def _write_realm(imports: Path) -> None:
    users = [
        {
            "username": name,
            "enabled": True,
            "firstName": name,
            "lastName": name,
            "email": f"{name}@acme.invalid",
            "credentials": [{"type": "password", "value": host.PASSWORD}],
        }
        for name in USERS
    ]
    client = {"clientId": "web", "publicClient": True, "directAccessGrantsEnabled": True}
    realm = {"realm": "shop", "enabled": True, "clients": [client], "users": users}
    imports.mkdir(parents=True)
    (imports / "shop-realm.json").write_text(json.dumps(realm))
