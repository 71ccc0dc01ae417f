"""What to run and how to dump it, as listed in each module's lab.toml."""

import dataclasses
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from labkit import host


@dataclass(frozen=True)
class Recipe:
    """A scenario with every choice made. docs/lab.md describes the fields."""

    module: str
    scenario: str
    about: str
    main: str
    services: list[str] = field(default_factory=list)
    versions: dict[str, str] = field(default_factory=dict)
    options: dict[str, str | int | bool] = field(default_factory=dict)
    jdk: int = 17
    gc: str = "g1"
    flags: list[str] = field(default_factory=list)
    ballast: int = 0
    age: float = 11
    dumper: str = "jcmd"
    all: bool = False
    gz: bool = False
    threads: list[str] = field(default_factory=list)
    later: bool = False
    dumps: int = 1
    holders_hidden: bool = False
    pack: str = "zstd"

    def varied(self, changes: Mapping[str, Any]) -> Self:
        """A copy with some fields replaced; versions and options are merged."""
        merged = {key: getattr(self, key) | changes.get(key, {}) for key in ("versions", "options")}
        return dataclasses.replace(self, **{**changes, **merged})


def scenarios() -> dict[str, Recipe]:
    """Every scenario by name, with its defaults."""
    return {
        name: Recipe(module=module, scenario=name, **fields)
        for name, (module, fields) in _tables("scenarios").items()
    }


def fixtures() -> dict[str, Recipe]:
    """Every committed fixture by name. Its scenario is its namesake unless it says otherwise."""
    known = scenarios()
    return {
        name: pick(known, fields.get("scenario", name)).varied(fields)
        for name, (_, fields) in _tables("fixtures").items()
    }


def pick(recipes: Mapping[str, Recipe], name: str) -> Recipe:
    """The recipe of that name."""
    if name not in recipes:
        raise host.LabError(f"nothing is named {name}; see `lab.py list`")
    return recipes[name]


def _tables(kind: str) -> dict[str, tuple[str, dict[str, Any]]]:
    tables: dict[str, tuple[str, dict[str, Any]]] = {}
    for path in sorted(host.SOURCES.glob("*/lab.toml")):
        for name, fields in tomllib.loads(path.read_text()).get(kind, {}).items():
            if name in tables:
                raise host.LabError(f"{name} is in both {tables[name][0]} and {path.parent.name}")
            tables[name] = (path.parent.name, fields)
    return tables
