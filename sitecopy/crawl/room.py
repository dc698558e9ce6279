"""`min_free_space`: stops a run while the disk still has room to end it."""

from __future__ import annotations

import shutil
from contextlib import suppress
from pathlib import Path

from sitecopy.crawl.control import Control
from sitecopy.errors import Exit, SitecopyError
from sitecopy.util.text import format_size

_LARGE = 1 << 20


class Room:
    def __init__(self, least: int, control: Control, *places: Path) -> None:
        """The store and the folder may be on two disks."""
        self._least = least
        self._control = control
        self._places = places

    def check(self) -> None:
        self._stop_unless_free(0, "")

    def check_for(self, url: str, size: int) -> None:
        """Before a download, which is kept twice: in the store and in the folder."""
        if size > _LARGE:
            self._stop_unless_free(2 * size, url)

    def _stop_unless_free(self, needed: int, url: str) -> None:
        for place in self._places if self._least else ():
            with suppress(OSError):  # wget's folder need not be there yet
                if (free := shutil.disk_usage(place).free) - needed < self._least:
                    self._control.halt("min_free_space", self._shortage(place, free, needed, url))

    def _shortage(self, place: Path, free: int, needed: int, url: str) -> SitecopyError:
        file = f", {url[:200]} needs {format_size(needed)}" if url else ""
        other = "a lower min_free_space" + (" or a max_file_size" if url else "")
        return SitecopyError(
            f"the disk of {place} has {format_size(free)} free{file}, and min_free_space keeps "
            f"{format_size(self._least)}; what was saved is safe. Make room or give {other}, "
            "then run again",
            Exit.FILE,
        )
