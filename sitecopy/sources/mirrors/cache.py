"""Reads the zip that is HTTrack's cache, one local header after another.

zipfile is no use here. The responses' heads are in the local headers, which it does not show; a
killed run leaves no directory, and that of a large project would fill the memory.
"""

from __future__ import annotations

import re
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO

from sitecopy.sources.warc.records import Flaw
from sitecopy.sources.warc.streams import Damage, UnpackLimit

_LOCAL = b"PK\x03\x04"
_DIRECTORY = (b"PK\x01\x02", b"PK\x05\x06")
_HEADER = struct.Struct("<4s4xH4xL8xHH")
_PIECE = 64 << 10


class CacheEntry:
    def __init__(self, file: IO[bytes], allowance: UnpackLimit) -> None:
        """Reads the header at the file's position. Raises Damage if there is none."""
        self._file, self._allowance = file, allowance
        fixed = file.read(_HEADER.size)
        if len(fixed) < _HEADER.size or not fixed.startswith(_LOCAL):
            raise Damage("an entry has no header")
        _, self._method, self._crc, name, extra = _HEADER.unpack(fixed)
        self._packed_size = int.from_bytes(fixed[18:22], "little")
        self.name, self.head = file.read(name), file.read(extra)
        if len(self.head) < extra or not re.match(rb"HTTP/.*\nX-StatusCode: ", self.head, re.S):
            raise Damage("an entry has no response")
        self._start = file.tell()
        self.end = self._start + self._packed_size

    def body(self) -> Iterator[bytes]:
        """Raises Damage, at the latest in place of ending."""
        crc = 0
        try:
            for piece in self._unpacked():
                if not self._allowance.spend(len(piece)):
                    raise Damage("the cache unpacks to too many times its size")
                crc = zlib.crc32(piece, crc)
                yield piece
        except zlib.error:
            raise Damage("its entry in the cache is damaged") from None
        if crc != self._crc:
            raise Damage("its entry in the cache does not match its checksum")

    def _unpacked(self) -> Iterator[bytes]:
        is_stored = self._method == zipfile.ZIP_STORED
        inflater, left = zlib.decompressobj(-zlib.MAX_WBITS), self._packed_size
        self._file.seek(self._start)
        while left and not inflater.eof and (data := self._file.read(min(left, _PIECE))):
            left -= len(data)
            yield data if is_stored else inflater.decompress(data)
        if not (left == 0 if is_stored else inflater.eof):
            raise Damage("its entry in the cache breaks off")


def is_cache(path: Path) -> bool:
    with suppress(OSError, Damage), path.open("rb") as file:
        return bool(CacheEntry(file, UnpackLimit(0)))
    return False


def entries(path: Path) -> Iterator[CacheEntry | Flaw]:
    allowance, offset = UnpackLimit(path.stat().st_size), 0
    with path.open("rb") as file:
        searched_from = 0
        while True:
            file.seek(offset)
            if file.read(4) in _DIRECTORY:
                return
            file.seek(offset)
            try:
                entry = CacheEntry(file, allowance)
            except Damage:
                # The fault may lie in the length that the entry before it states.
                following = _next_entry(file, searched_from + 1, allowance)
                if following is None:
                    break
                yield Flaw("", f"{path.name} is damaged before byte {following:,}")
                offset = following
                continue
            yield entry
            searched_from, offset = offset, entry.end
    yield Flaw("", f"{path.name} breaks off: it is cut, or HTTrack was stopped while it wrote")


def _next_entry(file: IO[bytes], offset: int, allowance: UnpackLimit) -> int | None:
    while True:
        file.seek(offset)
        data = file.read(_PIECE)
        if len(data) < _HEADER.size:
            return None
        for found in re.finditer(_LOCAL, data):
            file.seek(offset + found.start())
            with suppress(Damage):
                CacheEntry(file, allowance)
                return offset + found.start()
        offset += len(data) - len(_LOCAL)
