"""A member of a zip as a file that can seek, with nothing unpacked to disk."""

from __future__ import annotations

import io
import zlib
from dataclasses import dataclass, replace
from typing import IO, Any

from sitecopy.sources.warc.streams import UnpackLimit

MOST_READ = 8 << 20

_PIECE = 256 << 10
_PACKED_PIECE = 16 << 10
_MOST_BOOKMARKS = 256


class BoundedReader(io.BufferedReader):
    """zipfile reads a directory in one piece, however large that claims to be."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size and size > MOST_READ:
            raise ValueError("its directory is too large")
        return super().read(size)


class _Window(io.RawIOBase):
    def __init__(self, size: int) -> None:
        self._size, self._at = size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        at = offset + (0, self._at, self._size)[whence]
        if at < 0:
            raise OSError("it points before its own start")
        self._at = at
        return at

    def readinto(self, buffer: Any) -> int:
        most = min(len(buffer), self._size - self._at)
        data = self._read_at(self._at, most) if most > 0 else b""
        buffer[: len(data)] = data
        self._at += len(data)
        return len(data)

    def _read_at(self, at: int, most: int) -> bytes:
        raise NotImplementedError


class StoredSection(_Window):
    """A part of a file, as a file."""

    def __init__(self, file: IO[bytes], start: int, size: int) -> None:
        super().__init__(size)
        self._file, self._start = file, start

    def _read_at(self, at: int, most: int) -> bytes:
        self._file.seek(self._start + at)
        return self._file.read(min(most, MOST_READ))


@dataclass(slots=True)
class _Bookmark:
    """How far inflating has come, in the packed bytes and in the unpacked ones."""

    inflater: Any
    packed: int = 0
    unpacked: int = 0

    def copy(self) -> _Bookmark:
        return replace(self, inflater=self.inflater.copy())


class InflatedSection(_Window):
    """Deflated data. Going back starts from the nearest of a bounded number of bookmarks."""

    def __init__(self, packed: IO[bytes], size: int, allowance: UnpackLimit) -> None:
        super().__init__(size)
        self._packed, self._allowance = packed, allowance
        self._spacing = max(_PIECE, size // _MOST_BOOKMARKS)
        self._now = _Bookmark(zlib.decompressobj(-zlib.MAX_WBITS))
        self._bookmarks = [self._now.copy()]
        self._piece = b""
        """The bytes just before `_now`."""

    def _read_at(self, at: int, most: int) -> bytes:
        if not 0 < self._now.unpacked - at <= len(self._piece):
            nearest = next(one for one in reversed(self._bookmarks) if one.unpacked <= at)
            if not nearest.unpacked <= self._now.unpacked <= at:
                self._now, self._piece = nearest.copy(), b""
        while self._now.unpacked <= at:
            if not self._advance():
                return b""
        start = len(self._piece) - (self._now.unpacked - at)
        return self._piece[start : start + most]

    def _advance(self) -> bool:
        now = self._now
        if now.inflater.eof:
            return False
        self._packed.seek(now.packed)
        data = self._packed.read(_PACKED_PIECE)
        self._piece = now.inflater.decompress(data, _PIECE)
        now.packed += len(data) - len(now.inflater.unconsumed_tail)
        now.unpacked += len(self._piece)
        if not self._allowance.spend(max(len(data), len(self._piece))):
            raise OSError("it unpacks to too many times its size")
        if now.unpacked >= self._bookmarks[-1].unpacked + self._spacing:
            self._bookmarks.append(now.copy())
        return bool(data or self._piece)
