"""Bodies by SHA-256: small ones inside the catalog, large ones as files."""

from __future__ import annotations

import hashlib
import os
import shutil
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sitecopy.errors import Exit, SitecopyError
from sitecopy.store.records import Content
from sitecopy.web import codings
from sitecopy.web.codings import zstd

_CHUNK = 1 << 20
_FICLONE = 0x40049409


class DamagedBody(SitecopyError):
    """The store no longer holds the bytes that the server sent."""


class Packed(NamedTuple):
    """A small body as the catalog holds it: `storage` is "zstd" or "raw"."""

    size: int
    storage: str
    data: bytes


def pack(data: bytes) -> Packed:
    """Needs no store, so another process can do it."""
    packed = codings.compress(data)
    if len(packed) < 0.9 * len(data):
        return Packed(len(data), "zstd", packed)
    return Packed(len(data), "raw", data)


def file_chunks(path: Path) -> Iterator[bytes]:
    with path.open("rb", buffering=0) as file:
        while chunk := file.read(_CHUNK):
            yield chunk


def file_digest(path: str | Path) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class Bodies:
    """Each body once, by its SHA-256: small ones in the catalog, large ones as files."""

    def __init__(self, db: sqlite3.Connection, directory: Path) -> None:
        self._db = db
        self.directory = directory

    def path(self, sha256: str) -> Path:
        return self.directory / sha256[:2] / sha256

    def put(self, data: bytes) -> str:
        sha256 = hashlib.sha256(data).hexdigest()
        self.put_packed(sha256, pack(data))
        return sha256

    def put_packed(self, sha256: str, packed: Packed) -> None:
        self._db.execute(
            "INSERT INTO bodies (sha256, size, storage, data) VALUES (?, ?, ?, ?) ON CONFLICT "
            "(sha256) DO UPDATE SET storage = excluded.storage, data = excluded.data "
            "WHERE data IS NOT excluded.data",
            (sha256, *packed),
        )

    def put_file(self, sha256: str, source: Path, mtime: float | None = None) -> None:
        """Move `source` in. `mtime` shows on the folder's file, if that becomes a hard link."""
        if self.is_file(sha256) and self.looks_intact(sha256):
            source.unlink()
            return
        path = self.path(sha256)
        path.parent.mkdir(parents=True, exist_ok=True)
        if mtime is not None:
            os.utime(source, (mtime, mtime))
        os.replace(source, path)
        stat = path.stat()
        self._db.execute(
            "INSERT OR REPLACE INTO bodies (sha256, size, storage, mtime_ns) "
            "VALUES (?, ?, 'file', ?)",
            (sha256, stat.st_size, stat.st_mtime_ns),
        )

    def size(self, sha256: str) -> int:
        return self._describe(sha256)[0]

    def is_file(self, sha256: str) -> bool:
        return self._describe(sha256)[1] == "file"

    def looks_intact(self, sha256: str) -> bool:
        """A quick check: a file is hashed only if its size or date has changed."""
        size, storage, mtime_ns = self._describe(sha256)
        if storage != "file":
            return bool(storage)
        try:
            stat = self.path(sha256).stat()
        except OSError:
            return False
        return stat.st_size == size and (stat.st_mtime_ns == mtime_ns or self.is_intact(sha256))

    def is_intact(self, sha256: str) -> bool:
        try:
            for _ in self.chunks(sha256):
                pass
        except DamagedBody:
            return False
        return True

    def forget(self, sha256: str) -> None:
        """Drop a damaged body, so that the next run fetches it again."""
        self._db.execute("DELETE FROM bodies WHERE sha256 = ?", (sha256,))

    def chunks(self, sha256: str) -> Iterator[bytes]:
        """The body as it was sent. DamagedBody comes in place of a wrong body's last chunk."""
        row = self._db.execute(
            "SELECT storage, data FROM bodies WHERE sha256 = ?", (sha256,)
        ).fetchone()
        digest = hashlib.sha256()
        held = b""
        try:
            if row is not None and row[0] == "file":
                for chunk in file_chunks(self.path(sha256)):
                    if held:
                        yield held
                    digest.update(held := chunk)
            elif row is not None:
                digest.update(held := zstd.decompress(row[1]) if row[0] == "zstd" else row[1])
        except (OSError, zstd.ZstdError) as error:
            raise DamagedBody(f"the stored body {sha256} is lost: {error}", Exit.FILE) from None
        if digest.hexdigest() != sha256:
            message = f"the stored body {sha256} is missing or was changed; crawl again to fetch it"
            raise DamagedBody(message, Exit.FILE)
        yield held

    def decoded(self, content: Content) -> Iterator[bytes]:
        return codings.decode(self.chunks(content.payload), content.coding)

    def read(self, content: Content) -> bytes:
        """The whole body, decoded. For documents; stream anything that may be large."""
        return b"".join(self.decoded(content))

    def share(self, sha256: str, destination: str) -> bool:
        """Give a large body a second name at no cost in space, if the file system can.

        Says whether that name is a hard link, through which an edit would reach the store.
        """
        source = self.path(sha256)
        if sys.platform == "linux":
            import fcntl

            with source.open("rb") as old, open(destination, "xb") as new, suppress(OSError):
                fcntl.ioctl(new.fileno(), _FICLONE, old.fileno())
                return False
            os.unlink(destination)
        try:
            os.link(source, destination)
        except OSError:
            shutil.copyfile(source, destination)
            return False
        return True

    def _describe(self, sha256: str) -> tuple[int, str, int | None]:
        row = self._db.execute(
            "SELECT size, storage, mtime_ns FROM bodies WHERE sha256 = ?", (sha256,)
        ).fetchone()
        return row or (0, "", None)
