"""Times copies made with a browser, of sites served on this machine.

See docs/internals/performance.md.
"""

from __future__ import annotations

import argparse
import html
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from measure import Timings, timed

from sitecopy.render.browser import find_browser
from sitecopy.render.renderer import TABS
from sitecopy.store import gaps, runs, visits
from sitecopy.store.catalog import Store
from sitecopy.store.gaps import GapKind
from sitecopy.store.records import SAVED

PEER = Path(__file__).with_name("peer")
_TITLE = re.compile(r"<title[^>]*>([^<]*)")
_LESSER_FORMS = (GapKind.NOT_RENDERED, GapKind.PARTLY_RENDERED, GapKind.FROZEN)


@dataclass(frozen=True)
class Copier:
    command: Callable[[Path], list[object]]
    is_complete: Callable[[Path, Path], bool]
    """Judges its copy against a reference copy."""


def sitecopy(url: str, flags: str) -> Copier:
    program = [sys.executable, "-m", "sitecopy", "copy", url, *flags.split()]
    return Copier(lambda out: [*program, "--out", out], has_every_file)


def peer(url: str, wait: str) -> Copier:
    script = PEER / "copy.js"
    return Copier(lambda out: ["node", script, url, out, find_browser(""), TABS, wait], has_pages)


def titles(out: Path) -> Counter[str]:
    pages = (path for path in out.glob("127.0.0.1*/**/*.html") if path.is_file())
    found = (_TITLE.search(path.read_text(errors="replace")) for path in pages)
    return Counter(html.unescape(title[1]) for title in found if title)


def has_pages(out: Path, reference: Path) -> bool:
    return bool(titles(reference)) and titles(out) >= titles(reference)


def saved(out: Path) -> set[str]:
    with Store.open(out) as store:
        return {visit.url for visit in visits.of_run(store, None) if visit.outcome in SAVED}


def has_every_file(out: Path, reference: Path) -> bool:
    with Store.open(out) as store:
        is_lesser = any(gap.kind in _LESSER_FORMS for gap in gaps.of_run(store, runs.get(store).id))
    return has_pages(out, reference) and saved(out) >= saved(reference) and not is_lesser


def race(
    reference: Copier, ours: Mapping[str, Copier], others: Mapping[str, Copier], repeats: int
) -> None:
    """The copiers take turns, so that a slow minute falls on all of them."""
    results: dict[str, Timings] = defaultdict(Timings)
    with tempfile.TemporaryDirectory(prefix="sitecopy-bench-") as work:
        expected, out = Path(work, "reference"), Path(work, "copy")
        timed(reference.command(expected), Timings())
        print(f"  {titles(expected).total()} pages, {len(saved(expected))} files")
        for _ in range(repeats):
            for name, copier in {**ours, **others}.items():
                timed(copier.command(out), results[name])
                results[name].complete &= out.is_dir() and copier.is_complete(out, expected)
                shutil.rmtree(out, ignore_errors=True)
    for name, timings in results.items():
        verdict = "complete" if timings.complete else "INCOMPLETE"
        cpu = statistics.median(timings.cpu_seconds)
        print(f"  {name}: {timings.median:.1f} s ({cpu:.1f} s of CPU), {verdict}")
        for other in others if name in ours else ():
            print(f"    {timings.median / results[other].median:.2f} times {other}")


def docusaurus(url: str, repeats: int) -> None:
    """The reference has every page rendered and its controls tried."""
    if not (PEER / "node_modules").is_dir():
        install = ["npm", "install", "--no-package-lock", "--ignore-scripts", "--silent"]
        subprocess.run(install, cwd=PEER, check=True)
    works = ("--render always --interact false", "--render auto")
    peers = {
        "the peer, with its defaults": peer(url, "load"),
        "the peer, waiting": peer(url, "idle"),
        "the peer, waiting and scrolling": peer(url, "scroll"),
    }
    race(sitecopy(url, "--render always"), {w: sitecopy(url, w) for w in works}, peers, repeats)


def mediawiki(url: str, repeats: int) -> None:
    plain = sitecopy(url, "--render off")
    race(plain, {"--render auto": sitecopy(url, "--render auto")}, {"a plain copy": plain}, repeats)


def loopback(url: str) -> str:
    if urlsplit(url).hostname != "127.0.0.1":
        raise argparse.ArgumentTypeError(f"{url} is not on 127.0.0.1")
    return url


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--docusaurus", type=loopback, metavar="URL", help="its front page")
    parser.add_argument("--mediawiki", type=loopback, metavar="URL", help="its main page")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    if not (arguments.docusaurus or arguments.mediawiki):
        parser.error("give --docusaurus, --mediawiki or both")
    if not (find_browser("") and shutil.which("npm")):
        parser.error("Chromium and npm must be on PATH")
    sys.stdout.reconfigure(line_buffering=True)
    for work in (docusaurus, mediawiki):
        if url := getattr(arguments, work.__name__):
            print(f"{work.__name__}, with {TABS} tabs on {os.cpu_count()} cores")
            work(url, arguments.repeats)


if __name__ == "__main__":
    main()
