"""Writes the folder's files while the crawl runs, and the rest when it ends."""

from __future__ import annotations

import asyncio
import math
import time
from collections.abc import Callable

from sitecopy.crawl import worker
from sitecopy.crawl.control import Control
from sitecopy.crawl.worker import Helper
from sitecopy.folder.folder import BATCH, Folder


class FileWriter:
    """Hands batches of pending files to the helper process, or writes them here."""

    def __init__(
        self,
        folder: Folder,
        helper: Helper,
        control: Control,
        has_room: Callable[[], bool] = lambda: True,
    ) -> None:
        self._has_room = has_room
        self._folder = folder
        self._helper = helper
        self._control = control
        self._store = folder.site.store
        self._run = folder.site.run.id

    async def write_ready(self) -> bool:
        """Write one batch of the files whose links are settled. False if there were none."""
        if urls := self._folder.take_ready():
            await self._write(urls, here=False, names_are_final=False)
        return bool(urls)

    async def write_rest(self, seconds: float) -> str | None:
        """Write all else, and give the file to open.

        After `seconds`, only files that are not on disk at all are still written.
        """
        deadline = time.monotonic() + seconds
        entry: str | None = None

        async def drain(*, here: bool) -> None:
            nonlocal entry
            if not here:
                await support
            while self._has_room() and (
                urls := self._folder.take(written_too=time.monotonic() < deadline)
            ):
                await self._write(urls, here=here, names_are_final=True)
                await asyncio.sleep(0)
            if here:
                entry = self._folder.write_entry()

        support = asyncio.ensure_future(self._write_support(hurried=seconds < math.inf))
        # The helper gets two batches, so that it has the next in hand when it finishes one.
        work = (drain(here=False), drain(here=False), drain(here=True))
        for error in await asyncio.gather(*work, return_exceptions=True):
            if error is not None:
                raise error
        return entry

    async def _write(self, urls: list[str], *, here: bool, names_are_final: bool) -> None:
        store = self._store
        if len(urls) == BATCH:
            self._helper.start()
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
