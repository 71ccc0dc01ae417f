#!/usr/bin/env python3
"""Open HTML reports in headless Chromium, check that they work, and keep screenshots."""

import argparse
import html
import json
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from labkit import host, judge
from labkit.chromium import load

PROBE = (Path(__file__).parent / "labkit/probe.js").read_text()
LIGHT, DARK = "rgb(255, 255, 255)", "rgb(20, 23, 28)"
# The colour of leaked loans, which only the charts have.
LEAKED = bytes([0x82, 0x50, 0xDF])
DESK, PHONE = 1400, 390


@dataclass(frozen=True)
class Page:
    """A report, and what must be true of it."""

    name: str
    headline: str
    nodes: int
    searches: dict[str, tuple[int, int]]
    """For each query: how many threads it finds, and how many pools, locks and the like."""
    dark: bool = False
    width: int = DESK


PAGES = [
    Page(
        "pipeline-deadlock",
        "DEADLOCK (proved)",
        15,
        {"connectionsByPool": (100, 0), "no such thread": (0, 0)},
    ),
    Page("pipeline-deadlock", "DEADLOCK (proved)", 15, {}, width=PHONE),
    Page("scan-leak", "LEAK (proved)", 2, {"borrowObject": (20, 0)}, dark=True),
    Page("idle-service", "HEALTHY", 0, {}),
    Page(
        "pollers",
        "TIMED DEADLOCK (likely)",
        10,
        {"retrier": (1, 0), "GenericObjectPool 0x": (4, 2)},
    ),
    Page("sessions", "IDLE IN TRANSACTION (likely)", 17, {"sqlserver 127.0.0.1": (4, 1)}),
    Page(
        "10000-threads",
        "DEADLOCK (proved)",
        30,
        {"worker-999": (1, 0), "holds P1": (210, 0)},
    ),
]


def chromium(page: Page, file: Path, *flags: str) -> str:
    """Load a file as the page asks, and return what Chromium prints."""
    return load(
        file,
        "--hide-scrollbars",
        f"--window-size={DESK},1130",
        "--allow-file-access-from-files",
        "--virtual-time-budget=20000",
        f"--blink-settings=preferredColorScheme={int(not page.dark)}",
        *flags,
    )


def write_report(binary: Path, page: Page, folder: Path) -> Path:
    """The HTML report of a fixture, or else of a synthetic dump with many threads."""
    dump = next((host.FIXTURES / page.name).glob("heap.hprof*"), folder / "many.hprof")
    if not dump.exists():
        host.run(
            binary, "bench", "--size", "0", "--pools", "12", "--capacity", "210", "--keep", dump
        )
    report = folder / f"{page.name}.html"
    subprocess.run([binary, "inspect", dump, "-o", report], check=False)
    return report


def framed(page: Page, report: Path) -> Path:
    """A page that shows the report at the wanted width. No window is as narrow as a phone."""
    frame = report.with_suffix(f".{page.width}.html")
    size = f"width={page.width} height=1100 frameborder=0"
    frame.write_text(f'<!doctype html><body style="margin:0"><iframe src="{report.name}" {size}>')
    return frame


def works(page: Page, report: Path) -> bool:
    """Probe a copy of the report, and say what is not as it should be."""
    probed = report.with_suffix(".probed.html")
    call = f"probe({json.dumps(list(page.searches))})"
    probed.write_text(f"{report.read_text()}<script>{PROBE}{call}</script>")
    dom = chromium(page, framed(page, probed), "--dump-dom")
    seen = json.loads(html.unescape(re.findall("<title>(.*?)</title>", dom)[0]))
    wanted = {
        "headline": page.headline,
        "nodes": page.nodes,
        "page": DARK if page.dark else LIGHT,
        "found": [list(counts) for counts in page.searches.values()],
        "faults": [],
    }
    print(f"{page.name}: as it should be" if seen == wanted else f"{seen}, not {wanted}")
    return bool(seen == wanted)


def prints_in_full(page: Page, report: Path) -> bool:
    """Whether paper has the charts in colour, and the stacks of the closed groups."""
    pdf = report.with_suffix(".pdf")
    chromium(page, report, f"--print-to-pdf={pdf}")
    words = host.run(host.program("pdftotext", "poppler-utils"), pdf, "-")
    pixels = subprocess.run(["pdftoppm", "-r", "50", pdf], capture_output=True, check=True).stdout
    is_whole = "at java.lang.Thread.run" in words and LEAKED * 20 in pixels
    print(f"{page.name} on paper: {'whole' if is_whole else 'it lacks its stacks or charts'}")
    return is_whole


def main() -> int:
    """Exit 0 if every page works."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=judge.BINARY)
    parser.add_argument("--screenshots", type=Path, metavar="DIR", help="save a PNG of each page")
    options = parser.parse_args()
    results = []
    with tempfile.TemporaryDirectory() as folder:
        for page in PAGES:
            report = write_report(options.binary.resolve(), page, Path(folder))
            results.append(works(page, report))
            if page.headline.startswith("LEAK"):
                results.append(prints_in_full(page, report))
            if options.screenshots:
                picture = options.screenshots / f"{page.name}-{page.width}.png"
                chromium(page, framed(page, report), f"--screenshot={picture}")
    print(f"{sum(results)} passed, {len(results) - sum(results)} failed")
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
