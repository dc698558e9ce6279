"""The figures in docs/fleets.md. From the project's root: python -m benchmarks.fleet [PAGES]"""

import asyncio
import hashlib
import os
import re
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from tests.commands import sitecopy
from tests.fleet.servers import RedisServer
from tests.fleet.workers import Worker

CONNECTIONS = 6


class Site:
    """Page n links to eight pages further down and to four that others link to as well."""

    def __init__(self, pages, latency):
        self.pages, self.latency = pages, latency
        self.asked = Counter()
        self.now, self.most = Counter(), Counter()
        self.first = self.last = 0.0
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
        self.first, self.last = self.first or time.monotonic(), time.monotonic()
        others = [*range(8 * n + 1, 8 * n + 9), n // 2, n // 3, n // 5, n - 1]
        links = (
            f'<a href="/articles/page-{m}.html">more</a>' for m in others if 0 < m < self.pages
        )
        text = hashlib.shake_128(target.encode()).hexdigest(1000)
        body = f"<!DOCTYPE html><title>{n}</title><p>{text}</p>{''.join(links)}".encode()
        head = f"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: {len(body)}\r\n\r\n"
        return head.encode() + body


def start(site, folder, redis, name, count, connections=CONNECTIONS):
    options = {"verbose": False, "connections": connections}
    if redis:
        options |= {"frontier": redis.url, "crawl_id": name}
    return [Worker(site.url, folder / f"{name}-{n}", **options) for n in range(count)]


def memory(redis, name):
    """How many URLs Redis knows and how many of them wait, with the bytes of their keys."""
    prefix, client = f"sitecopy:{{{name}}}:", redis.client
    streams = client.keys(f"{prefix}queue:*")
    size = sum(client.memory_usage(key, samples=0) or 0 for key in [f"{prefix}urls", *streams])
    return client.hlen(f"{prefix}urls"), sum(map(client.xlen, streams)), size


def killed_halfway(pages, folder, redis):
    site, samples = Site(pages, 0.005), []
    workers = start(site, folder, redis, "kill", 3)
    for share in (0.15, 0.5, 0.97):
        while len(site.asked) < share * pages:
            time.sleep(0.01)
        samples.append(memory(redis, "kill"))
        if share == 0.5:
            workers[0].kill()
    codes = [worker.end() for worker in workers]
    began = time.monotonic()
    sitecopy("merge", folder / "merged", *(worker.out for worker in workers), timeout=None)
    took = time.monotonic() - began
    saved = sum(1 for _ in (folder / "merged").glob("127.*/**/*.html"))
    twice = sum(times > 1 for times in site.asked.values())
    print(f"{pages} pages, 3 workers, one killed halfway; exit codes {codes}")
    print(f"  lost {pages - saved}, fetched twice {twice}; merged in {took:.1f} s")
    print(f"  most at once, with a limit of {CONNECTIONS}: {dict(site.most)}")
    for known, waiting, size in samples:
        print(f"  Redis: {known} URLs, {waiting} waiting: {size / known:.0f} bytes each")


def rates(pages, folder, redis):
    for count, server in ((1, None), (1, redis), (2, redis)):
        site, before = Site(pages, 0.005), sum(os.times()[2:4])
        for worker in start(site, folder, server, f"rate-{count}-{bool(server)}", count, 24):
            assert worker.end() == 0
        rate, load = pages / (site.last - site.first), os.getloadavg()[0]
        cpu = 1000 * (sum(os.times()[2:4]) - before) / pages
        print(f"{count} with{'' if server else 'out'} Redis: {rate:.0f} pages a second, ", end="")
        print(f"{cpu:.1f} ms of CPU a page (load {load:.1f})")


def main():
    pages = int(sys.argv[1]) if sys.argv[1:] else 20_000
    with tempfile.TemporaryDirectory() as name:
        redis = RedisServer(name)
        try:
            print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
            killed_halfway(pages, Path(name), redis)
            rates(pages // 4, Path(name), redis)
        finally:
            redis.kill()


if __name__ == "__main__":
    main()
