"""Builds a module against a set of library versions, once, outside the work tree."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

from labkit import host, jdks

# It still compiles for Java 8.
BUILD_JDK = 25


def jars(module: str, versions: Mapping[str, str]) -> Path:
    """A folder with the module's jar and all that it needs to run."""
    sources = _sources(module)
    properties = [f"-D{name}={value}" for name, value in sorted(versions.items())]
    digest = hashlib.sha256(repr((sources, properties)).encode()).hexdigest()[:16]
    built = host.cache_folder("builds") / f"{module}-{digest}"
    if built.exists():
        return built
    # One build at a time, because Maven does not guard its local repository.
    with host.lock("maven"):
        if not built.exists():
            _build(sources, module, properties, built)
    return built


def _sources(module: str) -> dict[str, bytes]:
    paths = [host.SOURCES / "pom.xml"]
    for folder in (host.SOURCES / "harness", host.SOURCES / module):
        paths += [folder / "pom.xml", *sorted(folder.glob("src/**/*"))]
    files = filter(Path.is_file, paths)
    return {str(path.relative_to(host.SOURCES)): path.read_bytes() for path in files}


def _build(sources: Mapping[str, bytes], module: str, properties: list[str], built: Path) -> None:
    env = {"MAVEN_OPTS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC", **os.environ}
    # Maven itself stays on its usual JDK, whose certificates are known to work here.
    javac = jdks.home(BUILD_JDK) / "bin/javac"
    compiler = ["-Dmaven.compiler.fork=true", f"-Dmaven.compiler.executable={javac}"]
    with tempfile.TemporaryDirectory(dir=built.parent) as scratch:
        for name, content in sources.items():
            copy = Path(scratch, name)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(content)
        maven = ["mvn", "--batch-mode", "--quiet", "--file", scratch]
        host.run(*maven, "package", f"-Dstack={module}", *compiler, *properties, env=env)
        target = Path(scratch, module, "target")
        for jar in target.glob("*.jar"):
            shutil.copy(jar, target / "dependency/scenarios.jar")
        (target / "dependency").rename(built)
