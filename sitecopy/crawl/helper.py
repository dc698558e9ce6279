"""A second process, for parsing and for writing files, so that the event loop keeps downloading.

It ends when its standard input does, so it never outlives a killed crawl. Work that it cannot
take is done in this process.
"""

from __future__ import annotations

import asyncio
import os
import pickle
import signal
import subprocess
import sys
from collections import deque
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

from sitecopy.store import runs
from sitecopy.store.catalog import Store
from sitecopy.store.site import Site
from sitecopy.views.writer import Batch, Writer

_P = ParamSpec("_P")
_T = TypeVar("_T")
# The parent's sys.path goes along, because under Scrapyd the package is in an egg.
_START = "import sys; sys.path[:] = sys.argv[1:]; from sitecopy.crawl.helper import serve; serve()"


class _Lost(Exception):
    pass


class Helper:
    def __init__(self) -> None:
        self._process: asyncio.subprocess.Process | None = None
        self._task: asyncio.Task[None] | None = None
        self._answers: deque[asyncio.Future[tuple[bool, Any]]] = deque()
        self.ready = False

    @property
    def backlog(self) -> int:
        return len(self._answers)

    def start(self) -> None:
        if self._task is None and (os.cpu_count() or 1) > 1:
            self._task = asyncio.ensure_future(self._listen())

    async def call(self, function: Callable[_P, _T], *args: _P.args, **kwargs: _P.kwargs) -> _T:
        if self.ready and self._process and self._process.stdin:
            answer = asyncio.get_running_loop().create_future()
            self._answers.append(answer)
            self._process.stdin.write(pickle.dumps((function, args, kwargs), 5))
            try:
                succeeded, value = await answer
            except _Lost:
                pass
            else:
                if succeeded:
                    return cast(_T, value)
                raise value
        return function(*args, **kwargs)

    async def close(self) -> None:
        if self._task is not None:
            while self._process is None and not self._task.done():
                await asyncio.sleep(0.01)
            if self._process and self._process.returncode is None:
                self._process.kill()  # it has nothing in hand, and may still be starting
            await self._task

    async def _listen(self) -> None:
        try:
            self._process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-c", _START, *sys.path),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                start_new_session=True,  # Ctrl-C is for the crawl to act on
                limit=1 << 22,
            )
        except (OSError, NotImplementedError):
            return
        assert self._process.stdout is not None
        try:
            await self._process.stdout.readexactly(1)
            self.ready = True
            while True:
                size = int.from_bytes(await self._process.stdout.readexactly(8))
                result = pickle.loads(await self._process.stdout.readexactly(size))
                if not (answer := self._answers.popleft()).done():
                    answer.set_result(result)
        except asyncio.IncompleteReadError:
            await self._process.wait()
        finally:
            self.ready = False
            while self._answers:
                if not (answer := self._answers.popleft()).done():
                    answer.set_exception(_Lost())


@cache
def _writer(folder: Path, path: Path, run: int) -> Writer:
    store = Store(folder, path, write=False)
    return Writer(Site(store, runs.get(store, run)))


def write_files(folder: Path, path: Path, run: int, urls: list[str]) -> Batch:
    return _writer(folder, path, run).write_all(urls)


def serve() -> None:
    import sitecopy.crawl.analyse  # noqa: F401  (loaded before it is waited for)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    requests, answers = sys.stdin.buffer, sys.stdout.buffer
    sys.stdout = sys.stderr
    try:
        answers.write(b"\0")
        while True:
            answers.flush()
            function, args, kwargs = pickle.load(requests)
            try:
                result = pickle.dumps((True, function(*args, **kwargs)), 5)
            except Exception as error:
                result = pickle.dumps((False, error), 5)
            answers.write(len(result).to_bytes(8) + result)
    except (EOFError, OSError, pickle.UnpicklingError):
        os._exit(0)
