#!/usr/bin/env python3
"""Open HTML reports in headless Chromium, check that they work, and keep screenshots."""

import argparse
import html
import json
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from labkit import host, judge

# Runs inside the page. It types into the search box, and measures what the browser has laid out.
PROBE = """<script>
const loaded = performance.now();
search.value = QUERY;
search.dispatchEvent(new Event("input"));
const boxes = [...document.querySelectorAll(".ring rect")].map((e) => e.getBoundingClientRect());
const meet = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
document.title = JSON.stringify({
  headline: document.querySelector("h1").textContent,
  nodes: boxes.length,
  overlapping: boxes.some((a) => boxes.some((b) => a !== b && meet(a, b))),
  sideways: document.documentElement.scrollWidth > innerWidth,
  fetched: performance.getEntriesByType("resource").length,
  found: found.textContent,
  page: getComputedStyle(document.body).backgroundColor,
  times: `loaded in ${loaded | 0} ms, searched in ${(performance.now() - loaded) | 0} ms`,
});
</script>"""

LIGHT, DARK = "rgb(255, 255, 255)", "rgb(20, 23, 28)"


@dataclass(frozen=True)
class Page:
    """A report, and what must be true of it."""

    name: str
    headline: str
    nodes: int
    query: str
    found: int
    dark: bool = False


PAGES = [
    Page("pipeline-deadlock", "DEADLOCK (proved)", 15, "connectionsByPool", 100),
    Page("scan-leak", "LEAK (proved)", 2, "borrowObject", 20, dark=True),
    Page("idle-service", "HEALTHY", 0, "no such thread", 0),
    Page("10000-threads", "DEADLOCK (proved)", 15, "worker-9999", 1),
]


def chromium(page: Page, file: Path, *flags: str) -> str:
    """Load a file with the network features off, and return what Chromium prints."""
    quiet = ["background-networking", "component-update", "sync", "quic", "gpu"]
    with tempfile.TemporaryDirectory() as profile:
        return host.run(
            host.program("chromium", "chromium"),
            "--headless",
            "--no-first-run",
            "--hide-scrollbars",
            "--window-size=1400,1130",
            f"--user-data-dir={profile}",
            f"--blink-settings=preferredColorScheme={int(not page.dark)}",
            *(f"--disable-{feature}" for feature in quiet),
            *(["--no-sandbox"] if os.geteuid() == 0 else []),
            *flags,
            file.as_uri(),
        )


def write_report(binary: Path, page: Page, folder: Path) -> Path:
    """The HTML report of a fixture, or else of a synthetic dump with many threads."""
    dump = next((host.FIXTURES / page.name).glob("heap.hprof*"), folder / "many.hprof")
    if not dump.exists():
        host.run(binary, "bench", "--size", "0", "--capacity", "500", "--keep", dump)
    report = folder / f"{page.name}.html"
    subprocess.run([binary, "inspect", dump, "-o", report], check=False)
    return report


def works(page: Page, report: Path) -> bool:
    """Probe a copy of the report, and say what is not as it should be."""
    probed = report.with_suffix(".probed.html")
    probed.write_text(report.read_text() + PROBE.replace("QUERY", json.dumps(page.query)))
    title = re.findall("<title>(.*?)</title>", chromium(page, probed, "--dump-dom"))[0]
    seen = json.loads(html.unescape(title))
    times = seen.pop("times")
    wanted = {
        "headline": page.headline,
        "nodes": page.nodes,
        "overlapping": False,
        "sideways": False,
        "fetched": 0,
        "found": f"{page.found} found",
        "page": DARK if page.dark else LIGHT,
    }
    print(f"{page.name}: {times}" if seen == wanted else f"{page.name}: {seen}, not {wanted}")
    return bool(seen == wanted)


def main() -> int:
    """Exit 0 if every page works."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=judge.BINARY)
    parser.add_argument("--screenshots", type=Path, metavar="DIR", help="save a PNG of each page")
    options = parser.parse_args()
    passed = 0
    with tempfile.TemporaryDirectory() as folder:
        for page in PAGES:
            report = write_report(options.binary.resolve(), page, Path(folder))
            passed += works(page, report)
            if options.screenshots:
                chromium(page, report, f"--screenshot={options.screenshots / page.name}.png")
    print(f"{passed} passed, {len(PAGES) - passed} failed")
    return int(passed < len(PAGES))


if __name__ == "__main__":
    sys.exit(main())
