"""Measures fleets: python -m benchmarks.fleet [WORK ...].

docs/internals/performance.md has the method.
"""

import argparse
import asyncio
import hashlib
import os
import re
import shutil
import statistics
import subprocess
import tempfile
import threading
import time
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import astuple, dataclass
from pathlib import Path

from benchmarks.measure import origin
from sitecopy.store import visits
from sitecopy.store.catalog import Store
from tests.commands import SITECOPY, wait_until
from tests.fleet.servers import RedisServer
from tests.fleet.workers import Worker


class CountingSite:
    """Counts its requests. Page n links to eight further down, and to four that others do too."""

    def __init__(self, pages, latency):
        self.pages, self.latency = pages, latency
        self.asked = Counter()
        self.now, self.most = Counter(), Counter()
        loop = asyncio.new_event_loop()
        server = loop.run_until_complete(asyncio.start_server(self._serve, "127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/"
        threading.Thread(target=loop.run_forever, daemon=True).start()

    def _count(self, what, step):
        self.now[what] += step
        self.most[what] = max(self.most[what], self.now[what])

    async def _serve(self, reader, writer):
        self._count("sockets", 1)
        with suppress(OSError, asyncio.IncompleteReadError):
            while True:
                target = (await reader.readuntil(b"\r\n\r\n")).split()[1].decode()
                self._count("requests", 1)
                await asyncio.sleep(self.latency)
                self._count("requests", -1)
                writer.write(self._answer(target))
        self._count("sockets", -1)
        writer.close()

    def _answer(self, target):
        if not (found := re.fullmatch(r"/(?:articles/page-(\d+)\.html)?", target)):
            return b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n"
        n = int(found[1] or 0)
        self.asked[n] += 1
        others = [*range(8 * n + 1, 8 * n + 9), n // 2, n // 3, n // 5, n - 1]
        links = (
            f'<a href="/articles/page-{m}.html">more</a>' for m in others if 0 < m < self.pages
        )
        text = hashlib.shake_128(target.encode()).hexdigest(1000)
        body = f"<!DOCTYPE html><title>{n}</title><p>{text}</p>{''.join(links)}".encode()
        head = f"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: {len(body)}\r\n\r\n"
        return head.encode() + body


def memory(redis, name):
    """How many URLs Redis knows and how many of them wait, with the bytes of their keys."""
    prefix, client = f"sitecopy:{{{name}}}:", redis.client
    streams = client.keys(f"{prefix}queue:*")
    size = sum(client.memory_usage(key, samples=0) or 0 for key in [f"{prefix}urls", *streams])
    return client.hlen(f"{prefix}urls"), sum(map(client.xlen, streams)), size


@dataclass(frozen=True)
class Run:
    seconds: float
    """From the start of the first worker to the end of the last."""
    cruising_rate: float
    """Pages a second while the middle half of them came, without the start and the tail."""
    worker_cpu: float
    redis_cpu: float
    merge_seconds: float


class Bench:
    def __init__(self, folder, redis, repeats):
        self.folder, self.redis, self.repeats = folder, redis, repeats

    def hosts(self):
        """The wait for replies is the limit, so the two cores of a small machine are not."""
        count, each, delay = 250, 48, 2
        print(f"{count} hosts of {each} pages, {delay} s a reply")
        with origin("tree", each, 2000, *[delay] * count) as port:
            starts = [f"http://127.0.0.{n + 1}:{port}/d0/0.html" for n in range(count)]
            self._compare((1, 2, 4), " ".join(starts), count * each)

    def cost(self):
        """The processor is the limit, so this shows what sharing costs."""
        pages = 10_000
        print(f"One host of {pages:,} pages, 5 ms a reply, 24 connections")
        with origin("tree", pages, 2000, 0.005) as port:
            self._compare((0, 1, 2), f"http://127.0.0.1:{port}/d0/0.html", pages, connections=24)

    def kill(self):
        pages, connections = 20_000, 6
        site, samples = CountingSite(pages, 0.005), []
        workers = self._start(3, site.url, connections=connections)
        for share in (0.15, 0.5, 0.97):
            wait_until(lambda share=share: len(site.asked) >= share * pages, 600)
            samples.append(memory(self.redis, "bench"))
            if share == 0.5:
                workers[0].kill()
        codes = [worker.end() for worker in workers]
        took = self._merge_and_check(workers, pages)
        twice = sum(times > 1 for times in site.asked.values())
        print(f"{pages:,} pages, 3 workers, one killed halfway; exit codes {codes}")
        print(f"  none lost, {twice} fetched twice; merged in {took:.1f} s")
        print(f"  most at once, with a limit of {connections}: {dict(site.most)}")
        for known, waiting, size in samples:
            print(f"  Redis: {known} URLs, {waiting} waiting: {size / known:.0f} bytes each")

    def _compare(self, sizes, start, pages, **options):
        """The fleets take turns, so that a slow minute falls on all of them."""
        runs = defaultdict(list)
        for _ in range(self.repeats):
            for size in sizes:
                runs[size].append(self._run(size, start, pages, **options))
        for size, own in runs.items():
            median = Run(*map(statistics.median, zip(*map(astuple, own), strict=True)))
            print(
                f"  {f'a fleet of {size}' if size else 'no fleet'}: {median.seconds:.1f} s, "
                f"{median.cruising_rate:.0f} pages a second in mid-crawl; CPU a page: "
                f"{1000 * median.worker_cpu / pages:.2f} ms, and "
                f"{1000 * median.redis_cpu / pages:.2f} ms in Redis; "
                f"merged in {median.merge_seconds:.1f} s, complete"
            )

    def _run(self, size, start, pages, **options):
        began, worker_cpu, redis_cpu = time.monotonic(), _children_cpu(), self._redis_cpu()
        workers = self._start(size, start, **options)
        for worker in workers:
            assert worker.process.wait() == 0, worker.output
        return Run(
            seconds=time.monotonic() - began,
            worker_cpu=_children_cpu() - worker_cpu,
            cruising_rate=_cruising_rate(workers),
            redis_cpu=self._redis_cpu() - redis_cpu,
            merge_seconds=self._merge_and_check(workers, pages),
        )

    def _start(self, size, start, **options):
        """A size of 0 is one process without Redis."""
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir()
        self.redis.client.flushall()
        os.sync()
        options |= {"verbose": False, "no_parent": False}
        if size:
            options |= {"frontier": self.redis.url, "crawl_id": "bench"}
        return [Worker(start, self.folder / f"shard-{n}", **options) for n in range(size or 1)]

    def _merge_and_check(self, workers, pages):
        """Gives the seconds that the merge took."""
        out, said, began = workers[0].out, workers[0].output, time.monotonic()
        if self.redis.client.dbsize():
            out = self.folder / "merged"
            command = [*SITECOPY, "merge", out, *(worker.out for worker in workers)]
            said = subprocess.run(command, check=True, capture_output=True, text=True).stdout
        took = time.monotonic() - began
        saved = sum(1 for _ in out.glob("127.*/**/*.html"))
        assert saved == pages and "Complete." in said, f"{saved} of {pages} pages\n{said}"
        return took

    def _redis_cpu(self):
        facts = self.redis.client.info("cpu")
        return facts["used_cpu_user"] + facts["used_cpu_sys"]


def _cruising_rate(workers):
    times = []
    for worker in workers:
        with Store.open(worker.out) as store:
            times += (v.time for v in visits.of_run(store, None) if v.url.endswith(".html"))
    first, _, third = statistics.quantiles(times)
    return len(times) / 2 / (third - first)


def _children_cpu():
    times = os.times()
    return times.children_user + times.children_system


WORK = {"hosts": Bench.hosts, "cost": Bench.cost, "kill": Bench.kill}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", nargs="*", metavar="WORK", help=f"{', '.join(WORK)}; default: all")
    parser.add_argument("--repeats", type=int, default=1)
    arguments = parser.parse_args()
    if unknown := set(arguments.work) - set(WORK):
        parser.error(f"no such work: {', '.join(sorted(unknown))}")
    with tempfile.TemporaryDirectory() as folder:
        redis = RedisServer(folder)
        try:
            for name in arguments.work or WORK:
                WORK[name](Bench(Path(folder, "copies"), redis, arguments.repeats))
                print(f"  ({os.cpu_count()} cores, load {os.getloadavg()[0]:.1f})", flush=True)
        finally:
            redis.kill()


if __name__ == "__main__":
    main()
