"""Fetches a server's distribution through Maven, once."""

import tempfile
from pathlib import Path

from labkit import host

COPY = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy"


def unpacked(artifact: str, version: str) -> Path:
    """The home folder of GROUP:NAME at that version. Runs share it, and must not write to it."""
    home = host.cache_folder("distributions") / f"{artifact.partition(':')[2]}-{version}"
    if home.exists():
        return home
    with host.lock("maven"), tempfile.TemporaryDirectory(dir=home.parent) as scratch:
        if not home.exists():
            maven = ["mvn", "--batch-mode", "--quiet", COPY]
            wanted = f"-Dartifact={artifact}:{version}:tar.gz"
            host.run(*maven, wanted, f"-DoutputDirectory={scratch}")
            (archive,) = Path(scratch).iterdir()
            host.run("tar", "--extract", "--no-same-owner", "-f", archive, "-C", scratch)
            archive.unlink()
            (folder,) = Path(scratch).iterdir()
            folder.rename(home)
    return home
