"""Races sitecopy and its peers against loopback origins.

docs/internals/performance.md has the method.
"""

from __future__ import annotations

import argparse
import filecmp
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from measure import Timings, origin, timed

from sitecopy.config.options import Options
from sitecopy.folder.namer import Namer
from sitecopy.folder.naming import Naming
from sitecopy.store import history, runs, visits
from sitecopy.store.catalog import Store

SITECOPY = [sys.executable, "-m", "sitecopy"]
PEERS = ("wget2", "wget", "httrack")
RENDERING = "sitecopy-rendering"
MANUAL = Path("/usr/share/doc/python3.11/html")


def command(tool: str, urls: Sequence[str], out: Path, connections: int) -> list[object]:
    """A mirror with requisites and converted links, kept to the origins' addresses."""
    if tool in ("sitecopy", RENDERING):
        hosts = ",".join(f"127.0.0.{n}" for n in range(1, 21))
        flags = f"--parent --connections {connections} --domains {hosts}"
        flags += " --render auto" if tool == RENDERING else " --render off"
        return [*SITECOPY, "copy", *urls, "--out", out, *flags.split()]
    if tool == "httrack":
        flags = f"-q -B -c{connections} -%c0 -A0 -#L0 --disable-security-limits"
        return [tool, *urls, "-O", out, *flags.split(), "-*", "+127.0.0.*"]
    threads = [f"--max-threads={connections * len(urls)}"] * (tool == "wget2")
    return [tool, "-q", "-m", "-k", "-p", "-E", *threads, "-P", out, *urls]


def pages(out: Path) -> list[Path]:
    return list(out.glob("127.0.0.*/**/*.html"))


@dataclass
class Bench:
    work: Path
    repeats: int
    manual: Path

    def race(
        self,
        tools: Sequence[str],
        urls: Sequence[str],
        is_complete: Callable[[Path], bool],
        connections: int = 8,
    ) -> dict[str, Timings]:
        """The tools take turns, so that a slow minute falls on all of them."""
        results: dict[str, Timings] = defaultdict(Timings)
        for _ in range(self.repeats):
            for tool in tools:
                out = self.work / tool
                shutil.rmtree(out, ignore_errors=True)
                timed(command(tool, urls, out, connections), results[tool])
                results[tool].complete &= is_complete(out)
        return results

    def latency(self, count: int = 600, peers: Sequence[str] = ("wget2",)) -> None:
        with origin("tree", count, 10_000, 0.05) as port:
            start = [f"http://127.0.0.1:{port}/d0/0.html"]
            results = self.race(["sitecopy", *peers], start, lambda out: len(pages(out)) == count)
        show(f"{count:,} pages of 10 kB, 50 ms a reply, 8 connections", results)

    def longer(self) -> None:
        self.latency(3000)

    def slow_peers(self) -> None:
        self.latency(peers=("wget", "httrack"))

    def links(self) -> None:
        with origin("dense", 3000, 10_000, 98) as port:
            start = [f"http://127.0.0.1:{port}/d0/0.html"]
            results = self.race(["sitecopy", "wget"], start, lambda out: len(pages(out)) == 3000)
        show("3,000 pages of 10 kB with 100 links each, no delay", results)

    def sitemaps(self) -> None:
        """Every URL is queued, and the first 1,000 pages are fetched."""
        out = self.work / "sitecopy"
        with origin("sitemaps", 500_000) as port:
            start = [f"http://127.0.0.1:{port}/index.html"]
            timed([*command("sitecopy", start, out, 8), "--max-pages", 1000], timings := Timings())
        with Store.open(out) as store:
            timings.complete = len(pages(out)) + history.waiting(store) > 500_000
        print(f"A sitemap index with 500,000 URLs: {timings}")

    def manual_and_update(self) -> None:
        site, update = self.work / "site", Timings()
        shutil.copytree(self.manual, site, ignore_dangling_symlinks=True)
        with origin("folder", site) as port:
            start = [f"http://127.0.0.1:{port}/index.html"]
            timed(command("wget", start, self.work / "reference", 1), Timings())
            expected = len(pages(self.work / "reference"))
            tools = ["wget", "wget2", RENDERING, "sitecopy"]
            results = self.race(tools, start, lambda out: len(pages(out)) >= expected > 0)
            out = self.work / "sitecopy"
            before = [path.stat().st_ctime_ns for path in pages(out)]
            for _ in range(self.repeats):
                timed(command("sitecopy", start, out, 8), update)
            update.complete = before == [path.stat().st_ctime_ns for path in pages(out)]
        show(f"The Python manual ({expected} pages)", results)
        show("The same, updated", {"sitecopy": update, "its first run": results["sitecopy"]})
        for arguments in (["--help"], ["list", out], ["why", out, "https://www.python.org/"]):
            timings = Timings()
            for _ in range(2 * self.repeats + 1):
                timed([*SITECOPY, *arguments], timings)
            print(f"sitecopy {arguments[0]}: {timings.median:.3f} s")

    def large(self, gigabytes: int = 2) -> None:
        (site := self.work / "large").mkdir()
        with (site / "file.bin").open("wb") as file, open("/dev/urandom", "rb") as noise:
            block = noise.read(10_000_000)
            file.writelines([block] * (100 * gigabytes))
        results: dict[str, Timings] = defaultdict(Timings)
        with origin("folder", site) as port:
            url, out = f"http://127.0.0.1:{port}/file.bin", self.work / "out"
            quoted = shlex.quote(str(out))
            commands = {
                "sitecopy": command("sitecopy", [url], out, 8),
                "wget, sha256sum": [
                    "sh",
                    "-c",
                    f"wget -qxP {quoted} {url} && sha256sum {quoted}/*/*",
                ],
            }
            for _ in range(self.repeats):
                for tool, line in commands.items():
                    timed(line, results[tool])
                    copies = list(out.glob("127*/file.bin"))
                    same = copies and filecmp.cmp(copies[0], site / "file.bin", shallow=False)
                    results[tool].complete &= bool(same)
                    shutil.rmtree(out)
        shutil.rmtree(site)
        show(f"One {gigabytes} GB file", results)

    def larger(self) -> None:
        self.large(3)

    def scale(self) -> None:
        results = {}
        for count in (20_000, 200_000):
            with origin("tree", count, 1000, 0) as port:
                start = [f"http://127.0.0.1:{port}/d0/0.html"]
                found = self.race(["sitecopy"], start, lambda out, n=count: len(pages(out)) == n)
            results[count] = timings = found["sitecopy"]
            print(
                f"{count:,} pages of 1 kB: {timings}, {count / timings.median:.0f} pages a second"
            )
        print(
            f"  ten times the pages: {results[200_000].median / results[20_000].median:.1f} times"
        )

    def growth(self) -> None:
        """One page with very many links, and very many names that clash, at two sizes."""
        for count in (50_000, 500_000):
            (site := self.work / f"page-{count}").mkdir()
            links = (f'<p>{"text " * 12}<a href="/out/{n}.html">link</a>' for n in range(count))
            (site / "in").mkdir()
            (site / "in" / "index.html").write_text("".join(links))
            with origin("folder", site) as port:
                url, out = f"http://127.0.0.1:{port}/in/index.html", site / "copy"
                timed([*SITECOPY, "copy", url, "--out", out], timings := Timings())
            timings.complete = len(pages(out)) == 1
            print(f"One page of {count // 10_000} MB with {count:,} links: {timings}")
        for count in (10_000, 100_000):
            print(f"{count:,} names that clash: {self._clash(count):.2f} s")

    def _clash(self, count: int) -> float:
        with Store.create(self.work / f"names-{count}") as store:
            namer, started = Namer(store, Naming(Options()), 1), time.perf_counter()
            names = {namer.claim(["host", "same.html"], n, "html") for n in range(1, count + 1)}
            assert len(names) == count
            return time.perf_counter() - started

    def hosts(self) -> None:
        """When the quick hosts were done, with a slow one among them and without."""
        for name, slow in (("all quick", 0.02), ("one takes 1 s a reply", 1.0)):
            with origin("tree", 100, 1000, slow, *[0.02] * 19) as port:
                starts = [f"http://127.0.0.{n}:{port}/d0/0.html" for n in range(1, 21)]
                found = self.race(["sitecopy"], starts, lambda out: len(pages(out)) == 2000)
            quick = self._last_fetch(but="http://127.0.0.1:")
            print(
                f"20 hosts of 100 pages, {name}: {found['sitecopy']}; other 19 after {quick:.2f} s"
            )

    def _last_fetch(self, but: str) -> float:
        with Store.open(self.work / "sitecopy") as store:
            times = [v.time for v in visits.of_run(store, None) if not v.url.startswith(but)]
            return max(times) - runs.get(store).started


def show(title: str, results: dict[str, Timings]) -> None:
    ours = results["sitecopy"]
    print(f"{title}\n  sitecopy: {ours}")
    for tool, timings in results.items():
        if timings is not ours:
            print(
                f"  {tool}: {timings}; sitecopy takes {ours.median / timings.median:.2f} times that"
            )


WORK = {
    "latency": Bench.latency,
    "longer": Bench.longer,
    "slow-peers": Bench.slow_peers,
    "links": Bench.links,
    "sitemaps": Bench.sitemaps,
    "manual": Bench.manual_and_update,
    "large": Bench.large,
    "larger": Bench.larger,
    "hosts": Bench.hosts,
    "growth": Bench.growth,
    "scale": Bench.scale,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", nargs="*", help=f"any of {', '.join(WORK)}; by default all")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--manual", type=Path, default=MANUAL, help="the Python manual's HTML")
    arguments = parser.parse_args()
    if unknown := set(arguments.work) - set(WORK):
        parser.error(f"no such work: {', '.join(unknown)}")
    programs = Path(__file__).resolve().parent.parent / "scripts" / "programs"
    if subprocess.call([programs, *PEERS]):
        sys.exit(1)
    if "manual" in (arguments.work or WORK) and not arguments.manual.is_dir():
        parser.error(f"no {arguments.manual}: install Debian's python3.11-doc, or give --manual")
    sys.stdout.reconfigure(line_buffering=True)
    for name in arguments.work or WORK:
        with tempfile.TemporaryDirectory(prefix="sitecopy-bench-") as work:
            WORK[name](Bench(Path(work), arguments.repeats, arguments.manual))


if __name__ == "__main__":
    main()
