"""Runs a stock WildFly with one more data source, and the lab's web application."""

import re
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from labkit import host, maven
from labkit.app_servers import Case, distributions, server
from labkit.app_servers.database import Database

MODULE = "app-servers"
DATA_SOURCE = "OrdersDS"
CAPACITY = 4
PAGE = "/orders/index.jsp"
# What standalone.sh opens on JDK 9 and later, as far as these cases need it.
OPENED = ("lang", "lang.invoke", "lang.reflect", "io", "net", "security", "util", "util.concurrent")


@contextmanager
def running(
    case: Case, database: Database, folder: Path, pool_class: str | None
) -> Iterator[server.Server]:
    """Run the default profile, which has no clustering. `pool_class` replaces the default pool."""
    home = distributions.unpacked("org.wildfly:wildfly-dist", case.version)
    base = shutil.copytree(home / "standalone", folder / "standalone")
    _configure(base / "configuration/standalone.xml", database, pool_class)
    driver = _deploy(base / "deployments")
    with ExitStack() as stack:
        http, https, management = (stack.enter_context(host.free_port()) for _ in range(3))
        properties = {
            "jboss.home.dir": home,
            "jboss.server.base.dir": base,
            "jboss.bind.address": host.LOOPBACK,
            "jboss.bind.address.management": host.LOOPBACK,
            "jboss.http.port": http,
            "jboss.https.port": https,
            "jboss.management.http.port": management,
            "jboss.qualified.host.name": "localhost",
            "org.jboss.boot.log.file": base / "log/server.log",
            "logging.configuration": (base / "configuration/logging.properties").as_uri(),
            "lab.capacity": CAPACITY,
        }
        arguments: list[str | Path] = [
            *(f"--add-opens=java.base/java.{name}=ALL-UNNAMED" for name in OPENED if case.jdk > 8),
            *(f"-D{name}={value}" for name, value in properties.items()),
            *("-jar", home / "jboss-modules.jar", "-mp", home / "modules"),
            "org.jboss.as.standalone",
        ]
        with server.running(case.jdk, arguments, folder, http, f"{PAGE}?list") as wildfly:
            pool = home.glob("modules/**/ironjacamar-core-impl-*.jar")
            wildfly.libraries = [jar.stem for jar in (*pool, driver)]
            yield wildfly


def _configure(file: Path, database: Database, pool_class: str | None) -> None:
    stock = file.read_text()
    security = f'<security user-name="app" password="{host.PASSWORD}"/>'
    if "<security user-name=" not in stock:
        # The older schema.
        elements = f"<user-name>app</user-name><password>{host.PASSWORD}</password>"
        security = f"<security>{elements}</security>"
    mcp = f' mcp="{pool_class}"' if pool_class else ""
    source = f"""
        <datasource jndi-name="java:jboss/datasources/{DATA_SOURCE}" pool-name="{DATA_SOURCE}"{mcp}>
            <connection-url>{database.url}</connection-url>
            <driver>postgresql.jar</driver>
            <pool><max-pool-size>{CAPACITY}</max-pool-size></pool>
            {security}
            <timeout><blocking-timeout-millis>3600000</blocking-timeout-millis></timeout>
        </datasource>"""
    stock_passwords = r'(password="|clear-text="|<password>)(?:sa|password)\b'
    text = re.sub(stock_passwords, rf"\g<1>{host.PASSWORD}", stock)
    file.write_text(text.replace("<datasources>", f"<datasources>{source}", 1))


def _deploy(deployments: Path) -> Path:
    """Put the application and the driver into the folder, and return the driver's jar."""
    jars = maven.jars(MODULE, {})
    with zipfile.ZipFile(deployments / "orders.war", "w") as war:
        war.write(host.SOURCES / MODULE / "src/main/webapp/index.jsp", "index.jsp")
        war.write(jars / "scenarios.jar", "WEB-INF/lib/orders.jar")
    (driver,) = jars.glob("postgresql-*.jar")
    shutil.copy(driver, deployments / "postgresql.jar")
    return driver
