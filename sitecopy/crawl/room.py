"""`min_free_space`: stops a run while the disk still has room to end it."""

from __future__ import annotations

import shutil
from contextlib import suppress

from sitecopy.crawl.control import Control
from sitecopy.errors import Exit, SitecopyError
from sitecopy.store.catalog import CATALOG_NAME, Store
from sitecopy.util.text import format_size

_REASON = "min_free_space"
_LARGE = 1 << 20


class Room:
    def __init__(self, least: int, control: Control, store: Store) -> None:
        self._least = least
        self._control = control
        self._store = store

    def check(self) -> None:
        self._stop_unless_free(0, "")

    def check_for(self, url: str, size: int) -> None:
        """Before a download, which is kept twice: in the store and in the folder."""
        if size > _LARGE:
            self._stop_unless_free(2 * size, url)

    def allows_last_files(self) -> bool:
        """A run that was stopped here may use half of what was kept, for files that had to wait."""
        return self._control.halted != _REASON or self._free() > self._least // 2

    def _free(self) -> int:
        """Less the catalog's log, which is yet to be copied into the catalog."""
        store, free = self._store, []
        for place in (store.folder, store.path):  # in wget's layout they may be on two disks
            with suppress(OSError):
                free.append(shutil.disk_usage(place).free)
        with suppress(OSError):
            return max(
                0, min(free, default=0) - (store.path / f"{CATALOG_NAME}-wal").stat().st_size
            )
        return min(free, default=self._least)

    def _stop_unless_free(self, needed: int, url: str) -> None:
        if not self._least or (free := self._free()) - needed >= self._least:
            return
        file = f", {url[:200]} needs {format_size(needed)}" if url else ""
        other = "a lower min_free_space" + (" or a max_file_size" if url else "")
        message = (
            f"the disk of {self._store.folder} has {format_size(free)} free{file}, and "
            f"min_free_space keeps {format_size(self._least)}; what was saved is safe. "
            f"Make room or give {other}, then run again"
        )
        self._control.halt(_REASON, SitecopyError(message, Exit.FILE))
