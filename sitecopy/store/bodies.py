"""Bodies by SHA-256: small ones inside the catalog, large ones as files."""

from __future__ import annotations

import hashlib
import os
import shutil
import sqlite3
import sys
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sitecopy.errors import Exit, SitecopyError
from sitecopy.store.records import Content
from sitecopy.util import atomic
from sitecopy.util.stamps import date_of
from sitecopy.web import codings
from sitecopy.web.codings import zstd

_CHUNK = 1 << 20
_FICLONE = 0x40049409
_CHECKSUMS_AT_ONCE = 1000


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


def _checksum(storage: str, data: bytes) -> int:
    return zlib.crc32(data, zlib.crc32(storage.encode()))


def file_chunks(path: Path) -> Iterator[bytes]:
    with path.open("rb", buffering=0) as file:
        while chunk := file.read(_CHUNK):
            yield chunk


def file_digest(path: str | Path) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class Bodies:
    """Each body once, by its SHA-256: small ones in the catalog, large ones as files."""

    def __init__(self, db: sqlite3.Connection, directory: Path, *, is_writable: bool) -> None:
        self._is_writable = is_writable
        self._checksums: list[tuple[int, str]] = []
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
            "WHERE data IS NOT excluded.data OR storage IS NOT excluded.storage",
            (sha256, *packed),
        )
        self._checksums.append((_checksum(packed.storage, packed.data), sha256))
        if len(self._checksums) >= _CHECKSUMS_AT_ONCE:  # an import commits only at its end
            self.save_checksums()

    def save_checksums(self) -> None:
        """Those of the small bodies that have been stored or found sound since the last call."""
        if self._checksums:
            query = "INSERT OR REPLACE INTO checksums SELECT id, ? FROM bodies WHERE sha256 = ?"
            self._db.executemany(query, self._checksums)
            self._checksums.clear()

    def put_copy(self, sha256: str, source: Path) -> None:
        """Store a large file that has to stay where it is."""
        path = self.path(sha256)
        if not (path.is_file() and file_digest(path) == sha256):
            path.parent.mkdir(parents=True, exist_ok=True)
            with atomic.replacing(path) as draft:
                shutil.copyfile(source, draft)
        self._note_file(sha256)

    def put_file(self, sha256: str, source: Path, mtime: float | None = None) -> None:
        """Move `source` in. `mtime` shows on the folder's file, if that becomes a hard link."""
        if self.is_file(sha256):
            if self.is_intact(sha256):
                source.unlink()
                return
            # The folder's files may be hard links to the damaged one.
            sharing = "INSERT OR REPLACE INTO pending SELECT url, 0 FROM files WHERE sha256 = ?"
            self._db.execute(sharing, (sha256,))
        path = self.path(sha256)
        path.parent.mkdir(parents=True, exist_ok=True)
        if mtime is not None:
            os.utime(source, (mtime, mtime))
        os.replace(source, path)
        self._note_file(sha256)

    def _note_file(self, sha256: str) -> None:
        stat = self.path(sha256).stat()
        self._db.execute(
            "INSERT OR REPLACE INTO bodies (sha256, size, storage, mtime_ns) "
            "VALUES (?, ?, 'file', ?)",
            (sha256, stat.st_size, date_of(stat)),
        )

    def size(self, sha256: str) -> int:
        return self._describe(sha256)[0]

    def is_file(self, sha256: str) -> bool:
        return self._describe(sha256)[1] == "file"

    def looks_intact(self, sha256: str) -> bool:
        """A check that is quick enough for every URL of an update.

        A file is hashed only if its date has changed, and a small body only if its CRC has.
        """
        row = self._db.execute(
            "SELECT size, storage, mtime_ns, CAST(data AS BLOB), crc32 FROM bodies "
            "LEFT JOIN checksums ON body = id WHERE sha256 = ?",
            (sha256,),
        ).fetchone()
        if row is None:
            return False
        size, storage, mtime_ns, data, known = row
        if storage != "file":
            checksum = _checksum(str(storage), data or b"")
            if checksum == known:
                return True
            is_intact = self.is_intact(sha256)
            if is_intact and self._is_writable:
                self._checksums.append((checksum, sha256))
            return is_intact
        try:
            stat = self.path(sha256).stat()
        except OSError:
            return False
        return stat.st_size == size and (date_of(stat) == mtime_ns or self.is_intact(sha256))

    def is_intact(self, sha256: str) -> bool:
        try:
            for _ in self.chunks(sha256):
                pass
        except DamagedBody:
            return False
        return True

    def chunks(self, sha256: str) -> Iterator[bytes]:
        """The body as it was sent. DamagedBody comes in place of a wrong body's last chunk."""
        row = self._db.execute(
            "SELECT storage, coalesce(CAST(data AS BLOB), x'') FROM bodies WHERE sha256 = ?",
            (sha256,),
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
            raise self._damaged(sha256, f"is lost ({error})") from None
        if digest.hexdigest() != sha256:
            raise self._damaged(sha256, "is missing or was changed")
        yield held

    def _damaged(self, sha256: str, fault: str) -> DamagedBody:
        # A new date makes `looks_intact` hash the file. It takes no lock, and no room on the disk.
        with suppress(OSError):
            os.utime(self.path(sha256))
        return DamagedBody(f"the stored body {sha256} {fault}; crawl again to fetch it", Exit.FILE)

    def decoded(self, content: Content) -> Iterator[bytes]:
        return codings.decode(self.chunks(content.payload), content.coding)

    def read(self, content: Content) -> bytes:
        """The whole body, decoded. For documents; stream anything that may be large."""
        return b"".join(self.decoded(content))

    def share(self, sha256: str, destination: str, *, may_link: bool) -> bool:
        """Copy a large body, at no cost in space if the file system can clone it.

        Says whether the copy is a hard link, through which an edit would reach the store.
        """
        source = self.path(sha256)
        if sys.platform == "linux":
            import fcntl

            with source.open("rb") as old, open(destination, "xb") as new, suppress(OSError):
                fcntl.ioctl(new.fileno(), _FICLONE, old.fileno())
                return False
            os.unlink(destination)
        if may_link:
            with suppress(OSError):
                os.link(source, destination)
                return True
        shutil.copyfile(source, destination)
        return False

    def is_linked(self, sha256: str, facts: os.stat_result) -> bool:
        """Whether the file that has these facts is a hard link to the body."""
        with suppress(OSError):
            return facts.st_nlink > 1 and os.path.samestat(facts, self.path(sha256).stat())
        return False

    def _describe(self, sha256: str) -> tuple[int, str, int | None]:
        row = self._db.execute(
            "SELECT size, storage, mtime_ns FROM bodies WHERE sha256 = ?", (sha256,)
        ).fetchone()
        return row or (0, "", None)
