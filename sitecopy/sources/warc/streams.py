"""The bytes of a WARC file, plain or gzipped, with a way on past any damage."""

from __future__ import annotations

import re
import zipfile
import zlib
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, NamedTuple

from isal import isal_zlib

from sitecopy.web import limits

RECORD_START = re.compile(rb"WARC/(?:1\.[01]|0\.1[78])\r?\n")
READ_ERRORS = (OSError, EOFError, zlib.error, zipfile.BadZipFile)

_MEMBER_START = b"\x1f\x8b\x08"
_GZIP = 31
_READ = 128 << 10
_CAREFUL_READ = 256
_PIECE = 1 << 20
_TRIAL = 1024
_SNIFFED = 4 << 20


class Damage(Exception):
    """Bytes are lost here. Reading can go on, with whatever is sound after them."""

    def __init__(self, reason: str, spoils: int | None = None) -> None:
        super().__init__(reason)
        self.spoils = spoils
        """The offset of a gzip member whose content, though it has been read, is wrong."""


class UnpackLimit:
    """How many bytes one file may still unpack to, however its layers multiply them."""

    def __init__(self, size: int) -> None:
        self._left = 4 * limits.DOCUMENT_SIZE + 2 * limits.DECOMPRESSION_RATIO * size

    def spend(self, size: int) -> bool:
        """Whether there was that much left."""
        self._left -= size
        return self._left >= 0


class Position(NamedTuple):
    offset: int
    """In the file: of a gzip member, or of a piece of a plain file."""
    within: int
    """How far into the content that begins there."""


class _Piece(NamedTuple):
    position: Position
    data: bytes


class Stream:
    """A buffered reader. Each method that reads raises Damage, once for each damaged place."""

    def __init__(self, file: IO[bytes], allowance: UnpackLimit) -> None:
        self._file = file
        self._allowance = allowance
        self.is_gzipped = _is_gzipped(file)
        self._pieces = self._from(0)
        self._ahead: deque[_Piece | Damage] = deque()
        self._position = Position(0, 0)
        self._data = b""
        self._at = 0

    def tell(self) -> Position:
        return Position(self._position.offset, self._position.within + self._at)

    def seek(self, position: Position) -> None:
        """Go back to a place that has been read without damage."""
        self._pieces = self._from(position.offset)
        self._ahead.clear()
        self._data, self._at, left = b"", 0, position.within
        while left and (data := self.read(left)):
            left -= len(data)

    def read(self, most: int) -> bytes:
        """Empty only at the end."""
        if self._at == len(self._data) and not self._advance():
            return b""
        data = self._data[self._at : self._at + most]
        self._at += len(data)
        return data

    def peek(self, size: int) -> bytes:
        """The next bytes, which stay unread. Damage shows as a zero byte that ends them."""
        data, index = self._data[self._at : self._at + size], 0
        while len(data) < size and (index < len(self._ahead) or self._look_ahead()):
            piece = self._ahead[index]
            if isinstance(piece, Damage):
                return data + b"\0"
            data, index = data + piece.data[: size - len(data)], index + 1
        return data

    def readline(self, most: int) -> bytes:
        line = b""
        while len(line) < most and (self._at < len(self._data) or self._advance()):
            limit = self._at + most - len(line)
            end = self._data.find(b"\n", self._at, limit)
            line += self.read((limit if end < 0 else end + 1) - self._at)
            if end >= 0:
                break
        return line

    def find_record(self) -> bytes:
        """Read up to the end of the next record's first line, and give that. Empty at the end."""
        tail = b""
        while self._at < len(self._data) or self._advance():
            across = RECORD_START.search(tail + self._data[self._at : self._at + 16])
            if found := across or RECORD_START.search(self._data, self._at):
                self._at = found.end() + (self._at - len(tail) if across else 0)
                return found[0]
            tail = (tail + self._data[max(self._at, len(self._data) - 16) :])[-16:]
            self._at = len(self._data)
        return b""

    def _advance(self) -> bool:
        if not (self._ahead or self._look_ahead()):
            return False
        piece = self._ahead.popleft()
        if isinstance(piece, Damage):
            raise piece
        self._position, self._data, self._at = piece.position, piece.data, 0
        return True

    def _look_ahead(self) -> bool:
        try:
            piece = next(self._pieces, None)
        except READ_ERRORS as error:
            piece = Damage(f"the rest cannot be read ({error})")
        if piece is None:
            return False
        if isinstance(piece, _Piece) and not self._allowance.spend(len(piece.data)):
            self._pieces = iter(())
            piece = Damage("it unpacks to too many times its size, so the rest is left out")
        self._ahead.append(piece)
        return True

    def _from(self, offset: int) -> Iterator[_Piece | Damage]:
        return (_members if self.is_gzipped else _plain)(self._file, offset)


def _is_gzipped(file: IO[bytes]) -> bool:
    """By the content, of which the beginning may be damaged."""
    with suppress(*READ_ERRORS):
        start = file.read(16)
        if start.startswith(_MEMBER_START) or RECORD_START.match(start):
            return start.startswith(_MEMBER_START)
        start += file.read(_SNIFFED)
        return _member_in(start) is not None or not RECORD_START.search(start)
    return True


def _plain(file: IO[bytes], offset: int) -> Iterator[_Piece]:
    file.seek(offset)
    while data := file.read(_PIECE):
        yield _Piece(Position(offset, 0), data)
        offset += len(data)


def _members(file: IO[bytes], offset: int) -> Iterator[_Piece | Damage]:
    file.seek(offset)
    data = b""
    while data := data or file.read(_READ):
        inflater, given = isal_zlib.decompressobj(_GZIP), 0
        try:
            while not inflater.eof:
                piece = inflater.decompress(data, _PIECE)
                if not (piece or data):
                    raise Damage("it is cut short")
                if piece:
                    yield _Piece(Position(offset, given), piece)
                    given += len(piece)
                if given > limits.DOCUMENT_SIZE:
                    _refuse_bomb(given, file.tell() - offset)
                data = inflater.unused_data
                if not inflater.eof:
                    data = inflater.unconsumed_tail or file.read(_READ)
            offset = file.tell() - len(data)
            continue
        except isal_zlib.IsalError:  # type: ignore[misc]  # its stub calls it an instance
            yield from _up_to_damage(file, offset, given)
            yield Damage("its compressed data is damaged", spoils=offset)
        except Damage as damage:
            yield damage
        following = _next_member(file, offset + 1)
        if following is None:
            return
        offset, data = file.seek(following), b""


def _refuse_bomb(size: int, packed: int) -> None:
    if size > packed * limits.DECOMPRESSION_RATIO:
        raise Damage(f"it unpacks to more than {limits.DECOMPRESSION_RATIO} times its size")


def _up_to_damage(file: IO[bytes], offset: int, given: int) -> Iterator[_Piece]:
    """A call that fails gives none of its output, so the member is read again in small steps."""
    file.seek(offset)
    inflater, seen = zlib.decompressobj(_GZIP), 0
    with suppress(zlib.error):
        while seen < given + _PIECE and not inflater.eof and (data := file.read(_CAREFUL_READ)):
            piece = inflater.decompress(data)
            if new := piece[max(0, given - seen) :]:
                yield _Piece(Position(offset, max(given, seen)), new)
            seen += len(piece)


def _next_member(file: IO[bytes], offset: int) -> int | None:
    file.seek(offset)
    data = b""
    while more := file.read(_READ):
        offset += max(0, len(data) - _TRIAL)
        data = data[-_TRIAL:] + more
        if (found := _member_in(data)) is not None:
            return offset + found
    return None


def _member_in(data: bytes) -> int | None:
    """Where the first gzip member begins that holds a record, and not some gzipped body."""
    at = -1
    while (at := data.find(_MEMBER_START, at + 1)) >= 0:
        with suppress(zlib.error):
            if RECORD_START.match(zlib.decompressobj(_GZIP).decompress(data[at : at + _TRIAL], 16)):
                return at
    return None
