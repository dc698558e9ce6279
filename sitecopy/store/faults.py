"""Why a catalog cannot be used, in words that say what to do next."""

from __future__ import annotations

import errno
import os
import shlex
import sqlite3
import tempfile
from pathlib import Path

from sitecopy.errors import Exit, SitecopyError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_PROBE_SIZE = 64 << 10
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_MAYBE_NO_ROOM = (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_FULL)
# SQLite and Python have no codes of their own for these signs of damage.
_DAMAGE_MESSAGES = ("no such table", "no such column", "unsupported file", "Could not decode")


class DamagedCatalog(SitecopyError):
    """The catalog is lost, or cannot be trusted."""


def damaged(folder: Path, cause: object) -> DamagedCatalog:
    return DamagedCatalog(
        f"the catalog of {folder} is damaged or lost ({cause}). The folder's pages still open. "
        f"To keep all that is left and go on, run: sitecopy recover {shlex.quote(str(folder))}",
        Exit.FILE,
    )


def _primary_code(error: BaseException) -> int:
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


def may_lack_room(error: BaseException) -> bool:
    return _primary_code(error) in _MAYBE_NO_ROOM


def explain(folder: Path, store: Path, error: BaseException) -> SitecopyError | None:
    """None unless `error` comes of damage to the catalog, or of a full disk under the store."""
    if not isinstance(error, sqlite3.Error):
        return None
    if _primary_code(error) in _DAMAGE or str(error).startswith(_DAMAGE_MESSAGES):
        return damaged(folder, error)
    if may_lack_room(error) and (cause := _lack_of_room(store)):
        return SitecopyError(
            f"cannot write to {folder}: the disk is full ({cause}); what was saved is safe; "
            "make room, then run the same command again",
            Exit.FILE,
        )
    return None


def _lack_of_room(directory: Path) -> str:
    """SQLite often reports a full disk as "disk I/O error", so ask the system."""
    try:
        with tempfile.TemporaryFile(dir=directory) as file:
            file.write(os.urandom(_PROBE_SIZE))
    except OSError as error:
        return str(error.strerror) if error.errno in _NO_ROOM else ""
    return ""
