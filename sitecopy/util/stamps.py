"""Tells whether a file is still as we wrote it, and keeps one that is not."""

from __future__ import annotations

import hashlib
import os
import shutil
import stat
from pathlib import Path
from typing import NamedTuple


class Stamp(NamedTuple):
    """A file as it was just after we wrote it. No program can set the last of its times back."""

    sha256: str
    size: int
    mtime_ns: int
    ctime_ns: int

    @classmethod
    def of(cls, path: str | Path, sha256: str) -> Stamp:
        return cls(sha256, *_measures(os.lstat(path)))

    def fits(self, facts: os.stat_result) -> bool:
        return self[1:] == _measures(facts)


def date_of(facts: os.stat_result) -> int:
    """In nanoseconds, cut to what SQLite holds: a server may date a file thousands of years on."""
    return facts.st_mtime_ns % (1 << 63)


def _measures(facts: os.stat_result) -> tuple[int, int, int]:
    return facts.st_size, date_of(facts), facts.st_ctime_ns


def digest_of(path: str | Path, stamp: Stamp | None = None) -> str | None:
    """The SHA-256 of a file, which is read only if `stamp` no longer fits it.

    None if there is no file, and "" for a symbolic link or such, which we never write.
    """
    try:
        facts = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    if not stat.S_ISREG(facts.st_mode):
        return None if stat.S_ISDIR(facts.st_mode) else ""
    if stamp and stamp.fits(facts):
        return stamp.sha256
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def set_aside(path: str | Path, store: Path, digest: str = "") -> Path:
    """Move a file into the `replaced` directory of a store. Gives its new path."""
    source = Path(path)
    if source.is_symlink():
        digest = hashlib.sha256(os.fsencode(source.readlink())).hexdigest()
    kept = store / "replaced" / (digest or digest_of(source) or "other")[:16] / source.name
    kept.parent.mkdir(parents=True, exist_ok=True)
    kept.unlink(missing_ok=True)  # the same bytes, from an earlier time
    shutil.move(source, kept)
    return kept
