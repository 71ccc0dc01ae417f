"""The command line."""

import argparse
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from labkit import dumps, fixtures, host, judge, jvm, recipes, record

UNITS = {"K": 10**3, "M": 10**6, "G": 10**9}


def main() -> int:
    """Run the command, and return the exit code."""
    # Leave by an exception, so that servers and JVMs are stopped on the way out.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    arguments = vars(_parser().parse_args())
    try:
        arguments.pop("command")(**arguments)
    except host.LabError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0


def _list() -> None:
    committed = recipes.fixtures()
    for name, scenario in recipes.scenarios().items():
        print(f"{name} ({scenario.module}): {scenario.about}")
        for fixture, recipe in committed.items():
            if recipe.scenario == name:
                print(f"    fixture {fixture}: JDK {recipe.jdk}, {recipe.gc}")


def _run(name: str, out: Path | None, **changes: object) -> None:
    known = recipes.fixtures() | recipes.scenarios()
    out = out or host.CACHE / "cases" / name
    record.record(recipes.pick(known, name).varied(changes), out)
    print(out)


def _check(cases: list[Path], binary: Path) -> None:
    wrong = [case for case, grade in judge.grades(binary, cases).items() if grade != "right"]
    print(f"{len(cases) - len(wrong)} passed, {len(wrong)} failed")
    if wrong:
        raise host.LabError("poolproof disagrees with the program's own record")


def _fixtures(names: list[str], jobs: int) -> None:
    known = recipes.fixtures()
    chosen = {name: recipes.pick(known, name) for name in names} or known
    with ThreadPoolExecutor(jobs) as pool:
        recorded = list(pool.map(_fixture, chosen, chosen.values()))
    if not all(recorded):
        raise host.LabError(f"{recorded.count(False)} of {len(chosen)} fixtures were not recorded")


def _fixture(name: str, recipe: recipes.Recipe) -> bool:
    try:
        print(f"{name}: {fixtures.rerecord(name, recipe) // 1000} kB", flush=True)
    except host.LabError as error:
        print(f"{name}: {error}", file=sys.stderr)
        return False
    return True


def size(text: str) -> int:
    """Bytes, from such as 500M or 2G."""
    unit = UNITS.get(text[-1:].upper())
    return int(float(text[:-1]) * unit) if unit else int(text)


class _Assign(argparse.Action):
    """Collects repeated NAME=VALUE arguments into a dictionary."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: object,
        option_string: str | None = None,
    ) -> None:
        name, equals, value = str(values).partition("=")
        if not equals:
            parser.error(f"{option_string} takes NAME=VALUE")
        vars(namespace).setdefault(self.dest, {})[name] = value


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description="Make real Java programs hang, and dump them.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    commands.add_parser("list", help="list scenarios and fixtures").set_defaults(command=_list)

    run = commands.add_parser("run", help="record one case", argument_default=argparse.SUPPRESS)
    run.set_defaults(command=_run)
    add = run.add_argument
    add("name", metavar="SCENARIO", help="a scenario, or a fixture whose recipe to start from")
    add("--out", type=Path, default=None, metavar="DIR", help="default: cases/NAME in the cache")
    add("--jdk", type=int, help="major version")
    add("--gc", choices=jvm.COLLECTORS)
    add("--set", dest="versions", action=_Assign, metavar="NAME=VERSION", help="a Maven property")
    add("--option", dest="options", action=_Assign, metavar="NAME=VALUE", help="see lab.toml")
    add("--ballast", type=size, metavar="SIZE", help="grow the dump by this much, such as 2G")
    add("--age", type=float, metavar="SECONDS", help="how long the hang lasts before the dump")
    add("--dumper", choices=dumps.DUMPERS)
    add("--all", action="store_true", help="keep garbage in the dump")
    add("--gz", action="store_true", help="have the JVM compress the dump")
    add("--threads", action="append", choices=dumps.THREAD_FILES, help="take a thread dump first")
    add("--later", action="store_true", help="take a second heap dump 10 s later")
    add("--dumps", type=int, metavar="N", help="record N cases at random moments")

    check = commands.add_parser("check", help="compare poolproof's answers with recorded cases")
    check.set_defaults(command=_check)
    check.add_argument("cases", nargs="+", type=Path, metavar="CASE", help="a case's folder")
    check.add_argument(
        "--binary", type=Path, default=judge.BINARY, help="default: the release build"
    )

    again = commands.add_parser("fixtures", help="record committed fixtures again")
    again.set_defaults(command=_fixtures)
    again.add_argument("names", nargs="*", metavar="NAME", help="default: all of them")
    again.add_argument("--jobs", type=int, default=3, help="how many to record side by side")
    return parser
