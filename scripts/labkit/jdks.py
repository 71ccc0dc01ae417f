"""Finds a JDK of a given major version, or installs one from conda-forge."""

import re
from pathlib import Path

from labkit import host


def home(major: int) -> Path:
    """The JDK's home folder."""
    prefix = host.cache_folder("jdk") / str(major)
    with host.lock(f"jdk-{major}"):
        if not _find(major, prefix):
            host.run(
                *("micromamba", "create", "--yes", "--prefix", prefix),
                *("--override-channels", "--channel", "conda-forge", f"openjdk={major}"),
            )
    found = _find(major, prefix)
    if not found:
        raise host.LabError(f"found no JDK {major} in {prefix} after installing it")
    return found


def _find(major: int, prefix: Path) -> Path | None:
    system = (folder for folder in sorted(Path("/usr/lib/jvm").glob("*")) if _is(major, folder))
    candidates = [prefix / "lib/jvm", prefix, *system]
    return next((folder.resolve() for folder in candidates if (folder / "bin/jcmd").exists()), None)


def _is(major: int, folder: Path) -> bool:
    release = folder / "release"
    pattern = rf'JAVA_VERSION="(1\.)?{major}\b'
    return release.exists() and bool(re.search(pattern, release.read_text()))
