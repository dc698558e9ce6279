"""A second process, for parsing and for writing files, so that the event loop keeps downloading.

It ends when its standard input does, so it never outlives a killed crawl. Work that it cannot
take is done in this process.

A `ProcessPoolExecutor` in its place makes the Python manual of benchmarks/run.py take 14% longer,
with 9% more CPU time (medians of 11 runs on two cores), and every crawl needs 15 to 18 MB more. It
starts a third process to track its semaphores, and passes each call through two threads here.
"""

from __future__ import annotations

import asyncio
import gc
import os
import pickle
import socket
import subprocess
import sys
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

from sitecopy.folder.edits import Edits
from sitecopy.folder.writer import Batch, Writer
from sitecopy.site.snapshot import Site
from sitecopy.store import runs
from sitecopy.store.catalog import Store

_P = ParamSpec("_P")
_T = TypeVar("_T")
WORTH_A_HELPER = 1 << 20
"""Less work than parsing this many bytes is done before the process would have started."""

# The parent's sys.path goes along, because under Scrapyd the package is in an egg.
_START = "import sys; sys.path[:] = sys.argv[1:]; from sitecopy.crawl.worker import serve; serve()"
_PRELOADED = (
    *("sitecopy.crawl.parsing", "sitecopy.links.formats", "sitecopy.folder.offline.destination"),
    *("sitecopy.folder.offline.search", "sitecopy.folder.offline.install"),
)

# Otherwise glibc keeps what the largest document needed, and once for each thread.
_THRIFTY_MALLOC = {"MALLOC_ARENA_MAX": "1", "MALLOC_MMAP_THRESHOLD_": str(1 << 20)}
# The usual socket buffer holds two pages, so the helper would run dry whenever the loop is busy.
_BUFFER = 4 << 20


_READY = b"ready"


class _Lost(Exception):
    """The process ended before it answered."""


class Helper:
    """Runs calls in the second process, in order, or here if there is none.

    `start` it once there is enough to do, and `close` it at the end. A call that the process dies
    with is made again here, so it must be safe to repeat. Its function, arguments and result must
    pickle.
    """

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._socket: socket.socket | None = None
        self._requests: asyncio.StreamWriter | None = None
        self._listening: asyncio.Task[None] | None = None
        self._answers: deque[asyncio.Future[tuple[bool, Any]]] = deque()

    @property
    def backlog(self) -> int:
        return len(self._answers)

    @property
    def is_up(self) -> bool:
        return self._requests is not None and not self._requests.is_closing()

    def start(self) -> None:
        """It is up when it has loaded its modules. Only the first call has any effect."""
        if self._socket or os.name != "posix" or (os.cpu_count() or 1) < 2:
            return
        self._socket, theirs = socket.socketpair()
        for end in (self._socket, theirs):
            with suppress(OSError):
                end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _BUFFER)
        with theirs, suppress(OSError):
            self._process = subprocess.Popen(
                [sys.executable, "-c", _START, *sys.path],
                stdin=theirs.fileno(),
                stdout=theirs.fileno(),
                env=os.environ | _THRIFTY_MALLOC,
                start_new_session=True,  # Ctrl-C is for the crawl to act on
            )
            self._listening = asyncio.ensure_future(self._listen())

    async def call(self, function: Callable[_P, _T], *args: _P.args, **kwargs: _P.kwargs) -> _T:
        if self._requests and self.is_up:
            answer = asyncio.get_running_loop().create_future()
            self._answers.append(answer)
            self._requests.write(_frame((function, args, kwargs)))
            with suppress(_Lost):
                succeeded, value = await answer
                if succeeded:
                    return cast(_T, value)
                raise value
        return function(*args, **kwargs)

    def close(self) -> None:
        if self._process:
            self._process.kill()  # it has nothing in hand, and may still be starting
            self._process.wait()
        if self._listening:
            self._listening.cancel()
        elif self._socket:
            self._socket.close()

    async def _listen(self) -> None:
        answers, requests = await asyncio.open_connection(sock=self._socket, limit=_BUFFER)
        try:
            with suppress(asyncio.IncompleteReadError, OSError):
                await answers.readexactly(len(_READY))
                self._requests = requests
                while True:
                    size = int.from_bytes(await answers.readexactly(8))
                    result = pickle.loads(await answers.readexactly(size))
                    if not (answer := self._answers.popleft()).done():
                        answer.set_result(result)
        finally:
            requests.close()
            while self._answers:
                if not (answer := self._answers.popleft()).done():
                    answer.set_exception(_Lost())


def _frame(message: object) -> bytes:
    data = pickle.dumps(message, 5)
    return len(data).to_bytes(8) + data


@cache
def _writer(folder: Path, path: Path, run: int) -> Writer:
    store = Store(folder, path, write=False)
    return Writer(Site(store, runs.get(store, run)))


def write_files(folder: Path, path: Path, run: int, urls: list[str], settled: bool) -> Batch:
    return _writer(folder, path, run).write_all(urls, settled=settled)


def write_support(folder: Path, path: Path, run: int, hurried: bool) -> Edits:
    return _writer(folder, path, run).write_support(hurried=hurried)


def serve() -> None:
    requests, answers = sys.stdin.buffer, sys.stdout.buffer
    sys.stdout = sys.stderr
    for module in _PRELOADED:
        import_module(module)  # now, while nothing waits for it
    gc.freeze()
    gc.set_threshold(20_000, 20, 100)
    with suppress(OSError, pickle.UnpicklingError, EOFError):
        answers.write(_READY)
        answers.flush()
        while size := int.from_bytes(requests.read(8)):
            function, args, kwargs = pickle.loads(requests.read(size))
            try:
                answer = _frame((True, function(*args, **kwargs)))
            except Exception as error:
                answer = _frame((False, error))
            answers.write(answer)
            answers.flush()
    os._exit(0)
