"""What watching costs a crawl that has 200,000 URLs queued: `python -m benchmarks.watching`.

One crawl is watched and left alone in turns, so that both see the same machine. It needs Linux.
"""

from __future__ import annotations

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from benchmarks.measure import origin
from sitecopy.frontier.base import Job, Mark
from sitecopy.frontier.sqlite import SqliteFrontier
from sitecopy.store import live
from sitecopy.store.catalog import Store

SITECOPY = [sys.executable, "-m", "sitecopy"]


def prepare(out: Path, site: str, count: int) -> None:
    """Leaves a stopped run with a long queue, in 20 patterns."""
    flags = ["--render=off", "--quiet", "--no-traps", "--no-aliases", "--max-pages=1"]
    subprocess.run([*SITECOPY, "copy", f"{site}/0.html", f"{site}/1.html", "--out", out, *flags])
    found = (f"{site}/part{chr(97 + n % 20)}/{n // 1000}/{n}.html" for n in range(count))
    with Store.open(out, write=True) as store:
        frontier = SqliteFrontier(store, resume=True, depth_matters=False)
        frontier.offer([Job(url, 1, marks=Mark.NOT_A_START) for url in found])
        store.commit()


def peek(out: Path) -> dict[str, Any]:
    """The state, without telling the crawl that it is watched."""
    with suppress(OSError):
        return dict(json.loads((out / ".sitecopy/live/state.json").read_bytes())["state"])
    return {"done": 0}


def reading(out: Path, pid: int) -> tuple[int, float]:
    """The URLs done and the seconds of CPU used, just as the state is renewed."""
    before = peek(out)["elapsed"]
    while (state := peek(out))["elapsed"] == before:
        time.sleep(0.003)
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return state["done"], (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def measure(out: Path, pid: int, turns: int, seconds: float) -> None:
    costs: dict[bool, list[float]] = {False: [], True: []}
    calls = []
    for turn in range(2 * turns):
        is_watched = turn % 4 in (1, 2)
        if is_watched:
            live.watch(out)
        else:
            (out / ".sitecopy/live/watched").unlink(missing_ok=True)
        first, end = reading(out, pid), time.monotonic() + seconds
        while (began := time.monotonic()) < end:
            if is_watched:
                live.watch(out)
                calls.append(time.monotonic() - began)
            time.sleep(0.25)
        last = reading(out, pid)
        costs[is_watched].append(1000 * (last[1] - first[1]) / (last[0] - first[0]))
    alone, watched = (statistics.median(costs[each]) for each in (False, True))
    print(f"CPU for each URL: {alone:.3f} ms alone, {watched:.3f} ms watched")
    print(f"Watching costs {watched / alone - 1:+.1%}")
    print(f"Turns alone range from {min(costs[False]):.3f} to {max(costs[False]):.3f} ms")
    print(f"One call of watch takes {1000 * statistics.median(calls):.2f} ms")


def time_orders(out: Path) -> None:
    live.give(out, live.CrawlOrder(live.OrderKind.PAUSE))
    began = time.monotonic()
    while not (groups := (live.watch(out) or {})["groups"]):
        time.sleep(0.1)
    print(f"Paused, the rest of the first count takes {time.monotonic() - began:.1f} s")
    for kind in (live.OrderKind.EXCLUDE, live.OrderKind.INCLUDE):
        began = time.monotonic()
        receipt = live.give(out, live.CrawlOrder(kind, groups[0]["id"]))
        print(f"{time.monotonic() - began:.1f} s: {receipt.sentence}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--queued", type=int, default=200_000)
    parser.add_argument("--turns", type=int, default=10)
    parser.add_argument("--seconds", type=float, default=1.5)
    arguments = parser.parse_args()
    with origin("sitemaps", 0) as port, tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "copy")
        prepare(out, f"http://127.0.0.1:{port}", arguments.queued)
        with subprocess.Popen([*SITECOPY, "update", str(out), "--quiet"]) as crawl:
            try:
                while peek(out)["done"] < 100:
                    if crawl.poll() is not None:
                        sys.exit("the crawl has ended")
                    time.sleep(0.2)
                measure(out, crawl.pid, arguments.turns, arguments.seconds)
                time_orders(out)
            finally:
                crawl.kill()


if __name__ == "__main__":
    main()
