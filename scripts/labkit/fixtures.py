"""Records a case and packs it small enough to commit."""

import gzip
import shutil
import tempfile
from pathlib import Path

from labkit import host, record, symbols
from labkit.recipes import Recipe

# The JDK's archived objects and softly held caches would make up a third of each small dump.
SMALL_HEAP = ["-Xshare:off", "-XX:SoftRefLRUPolicyMSPerMB=0"]


def rerecord(name: str, recipe: Recipe) -> int:
    """Replace a committed fixture, and return its size in bytes."""
    fixture = host.FIXTURES / name
    if recipe.pack == "zstd" and not recipe.gz:
        recipe = recipe.varied({"flags": [*SMALL_HEAP, *recipe.flags]})
    with tempfile.TemporaryDirectory(dir=host.cache_folder("run")) as scratch:
        case = Path(scratch)
        record.record(recipe, case)
        for dump in list(case.glob("*.hprof")):
            _pack(dump, recipe.pack)
        record.clear(fixture)
        for file in case.iterdir():
            shutil.copyfile(file, fixture / file.name)
    return sum(file.stat().st_size for file in fixture.iterdir())


def _pack(dump: Path, pack: str) -> None:
    if pack == "gzip":
        dump.with_suffix(".hprof.gz").write_bytes(gzip.compress(dump.read_bytes(), mtime=0))
    else:
        dump.write_bytes(symbols.without_unused(dump.read_bytes()))
        host.run(host.program("zstd", "zstd"), "-19", "--quiet", dump)
    dump.unlink()
