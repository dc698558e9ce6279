"""Workers run through the real command, and sites that make them share the work."""

import threading
import time
from collections import Counter

from tests.commands import ROOT, crawl_command, sitecopy, wait_until
from tests.launcher import Forked
from tests.origin import page


class Worker:
    def __init__(self, start, out, **options):
        self.out, self._log = out, out.with_suffix(".log")
        self._log.write_text("")
        self.process = Forked(crawl_command(start, out, **options), ROOT, self._log, self._log)

    @property
    def output(self):
        return self._log.read_text()

    def says(self, words):
        wait_until(lambda: self.process.poll() is not None or words in self.output)
        assert words in self.output

    def end(self):
        code = self.process.wait(120)
        assert "Traceback" not in self.output, self.output[-6000:]
        return code

    def kill(self):
        self.process.kill()
        self.process.wait()


class Fleet:
    def __init__(self, redis, folder):
        self.redis, self.folder, self.workers = redis, folder, []

    def join(self, start, name, **options):
        shared = {"frontier": self.redis.url, "crawl_id": "test", "user_agent": name}
        self.workers.append(Worker(start, self.folder / name, **shared | options))
        return self.workers[-1]

    def start(self, origin, names="ab", path="/", **options):
        """The site answers only when all have joined, or the first would have it to itself."""
        with Held(origin, path):
            workers = [self.join(origin.url(path), name, **options) for name in names]
            for worker in workers:
                worker.says(" run ")
        return workers

    def run(self, origin, names="ab", codes=(0,), **options):
        for worker in self.start(origin, names, **options):
            assert worker.end() in codes, worker.output[-3000:]

    def merge(self, names="ab", out="merged", **keywords):
        shards = (self.folder / name for name in names)
        return sitecopy("merge", self.folder / out, *shards, **keywords)


class Held:
    """Keeps back the answers for one target until `release`, or the end of a with block."""

    def __init__(self, origin, target):
        self._origin, self._target, self._go = origin, target, threading.Event()
        self._answer = origin.routes[target]
        origin.routes[target] = self._wait

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.release()

    def release(self):
        self._origin.routes[self._target] = self._answer
        self._go.set()

    def asker(self):
        wait_until(lambda: self._origin.asked(self._target))
        return self._origin.asked(self._target)[-1].headers["User-Agent"]

    def _wait(self, asked):
        self._go.wait(120)
        return self._answer(asked) if callable(self._answer) else self._answer


def slowly(answer, seconds=0.01):
    return lambda asked: time.sleep(seconds) or answer


def branching(count, seconds=0.01):
    """Page n links to pages 4n+1 to 4n+4, so a page that is lost takes others with it."""

    def numbered(n):
        below = (f"/p{m}.html" for m in range(4 * n + 1, min(count, 4 * n + 5)))
        return slowly(page("/", *below, text=f"Page {n} has the word w{n * 7919:x}"), seconds)

    return {"/": numbered(0)} | {f"/p{n}.html": numbered(n) for n in range(1, count)}


def askers(origin):
    return {asked.headers["User-Agent"] for asked in origin.log if asked.target.startswith("/p")}


def repeats(origin):
    return {target for target, times in Counter(origin.targets()).items() if times > 1}
