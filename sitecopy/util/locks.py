"""Keeps two commands from writing to one directory at a time."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sitecopy.errors import SitecopyError


class InUse(SitecopyError):
    """Another process is writing there."""

    @classmethod
    def of(cls, place: Path) -> InUse:
        return cls(f"{place} is in use by another sitecopy; wait for it or stop it")


@contextmanager
def locked(directory: Path, place: Path | None = None) -> Iterator[None]:
    """The lock is on the directory itself, so it leaves no file and ends with a kill.

    `place` is what the message names instead.
    """
    if sys.platform == "win32":  # which cannot open a directory
        yield
        return
    import fcntl

    descriptor = os.open(directory, os.O_RDONLY)
    try:
        with suppress(OSError):  # some network file systems have no such locks
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InUse.of(place or directory) from None
        if not os.fstat(descriptor).st_nlink:  # its holder has just removed it
            raise InUse.of(place or directory)
        yield
    finally:
        os.close(descriptor)
