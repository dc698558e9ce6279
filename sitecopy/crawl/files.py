"""Writes the folder's files while the crawl runs, and the rest when it ends."""

from __future__ import annotations

import asyncio
import math
import time

from sitecopy.crawl import worker
from sitecopy.crawl.control import Control
from sitecopy.crawl.worker import Helper
from sitecopy.folder.folder import Folder

_PATIENCE = 20.0
"""How many seconds longer a page waits to be written while the crawl has no time to spare."""
_BUSY = 0.6
"""The share of a core from which this process has none."""


class FileWriter:
    """Hands batches of pending files to the helper process, or writes them here."""

    def __init__(self, folder: Folder, helper: Helper, control: Control) -> None:
        self._folder = folder
        self._helper = helper
        self._control = control
        self._store = folder.site.store
        self._run = folder.site.run.id
        self._clocks = time.monotonic(), time.process_time()

    async def write_due(self) -> bool:
        """One batch of the files whose time has come. False if there were none."""
        # A page that is written early may have to be written again, so crawling goes first.
        urls = self._folder.take(time.time() - (_PATIENCE if self._is_busy() else 0))
        if urls:
            await self._write(urls, here=False, names_are_final=False)
        self._clocks = time.monotonic(), time.process_time()
        return bool(urls)

    def _is_busy(self) -> bool:
        """Judged by the time since the last batch."""
        wall, cpu = time.monotonic() - self._clocks[0], time.process_time() - self._clocks[1]
        return self._helper.backlog > 0 or cpu > _BUSY * wall

    async def write_rest(self, seconds: float) -> None:
        """After `seconds`, only files that are not on disk at all are still written."""
        deadline = time.monotonic() + seconds

        async def drain(*, here: bool) -> None:
            if not here:
                await support
            while urls := self._folder.take(math.inf if time.monotonic() < deadline else 0):
                await self._write(urls, here=here, names_are_final=True)
                await asyncio.sleep(0)

        support = asyncio.ensure_future(self._write_support(hurried=seconds < math.inf))
        # The helper gets two batches, so that it has the next in hand when it finishes one.
        work = (drain(here=False), drain(here=False), drain(here=True))
        for error in await asyncio.gather(*work, return_exceptions=True):
            if error is not None:
                raise error

    async def _write(self, urls: list[str], *, here: bool, names_are_final: bool) -> None:
        store = self._store
        if here or not self._helper.is_up:
            batch = self._folder.writer.write_all(urls, settled=names_are_final)
        else:
            batch = await self._helper.call(
                worker.write_files, store.folder, store.path, self._run, urls, names_are_final
            )
        if not self._control.broken:
            self._folder.done(urls, batch)

    async def _write_support(self, *, hurried: bool) -> None:
        store = self._store
        store.commit()
        if self._helper.is_up:
            edits = await self._helper.call(
                worker.write_support, store.folder, store.path, self._run, hurried
            )
        else:
            edits = self._folder.writer.write_support(hurried=hurried)
        self._folder.edits.add(edits)
