"""Finds the records of a WARC file (ISO 28500), and notes where it is damaged.

warcio parses a record's header. Its iterator is not used: that takes a cut file for a whole one,
stops at the first damage, refuses a file that is one gzip member, and reads lines of any length.
"""

from __future__ import annotations

import hashlib
import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from warcio.statusandheaders import StatusAndHeadersParser

from sitecopy.sources.warc import digests, ends
from sitecopy.sources.warc.streams import RECORD_START, Damage, Stream
from sitecopy.web import limits

_PARSER = StatusAndHeadersParser([], verify=False)
_PIECE = 1 << 20
_MOST_BLANK_LINES = 64
_MOST_RETURNS = 1000


@dataclass(frozen=True, slots=True)
class Flaw:
    """A place where a file is cut or damaged."""

    after: str
    """The `mark` of the last whole record before it; empty if there is none."""
    evidence: str


class WarcRecord:
    """A header, and a block to read before the next record is asked for.

    Damage makes the block end early. Only `finish` says whether what was read is right.
    """

    def __init__(self, stream: Stream, header: bytes) -> None:
        pairs = _PARSER.parse(io.BytesIO(header)).headers
        self._fields = {name.lower(): str(value).strip() for name, value in pairs}
        length = self.get("content-length")
        if not (length.isascii() and length.isdecimal() and len(length) < 19):
            raise Damage("a record states no length")
        self.kind = self.get("warc-type").lower()
        if not self.kind:
            raise Damage("a record states no type")
        self.mark = hashlib.sha256(header).hexdigest()[:32]
        """The same in every copy of the file."""
        self.left = int(length)
        self.fault = ""
        self.start = stream.tell()
        self.has_wrong_length = False
        self.following: bytes | Damage | None = None
        """After `finish`: the first line after the record, or the damage that is there."""
        self.payload_check: digests.Check | None = None
        """If it is set, it is given whatever is read from then on."""
        self.overhang: int | None = None
        """If it is set: how many more bytes the header states than the HTTP message does."""
        self._is_end_known = False
        self._stream = stream
        # wget gives a revisit the digest of some other block.
        stated = self.kind != "revisit" and digests.normal(self.get("warc-block-digest"))
        self.block_check = digests.Check(stated) if stated else None

    def get(self, name: str) -> str:
        """The field with this lower-case name, or ""."""
        return self._fields.get(name, "")

    def read(self, most: int = _PIECE) -> bytes:
        if not self._is_end_known:
            if self.left > ends.SLACK:
                most = min(most, self.left - ends.SLACK)
            elif not self.fault:
                self._find_end()
        return self._take(self._stream.read, most)

    def readline(self, most: int = limits.HEADER_LENGTH) -> bytes:
        line = self._take(self._stream.readline, most)
        if not (self.left or self._is_end_known or self.fault or line.endswith(b"\n")):
            self._find_end(is_in_line=True)
            line += self._take(self._stream.readline, most - len(line))
        return line

    def finish(self) -> str:
        """Read to the record's end. Gives what is wrong with the record, or ""."""
        if self.following is None:
            while self.read():
                pass
        if self.following is None:
            self._check_end()
        return self.fault

    def _find_end(self, *, is_in_line: bool = False) -> None:
        self._is_end_known, check = True, self.block_check or self.payload_check
        has_body = self.kind in ("response", "resource")
        is_vouched_for = self._stream.is_gzipped and self.overhang is None
        self.left = ends.true_end(
            self._stream.peek(ends.LOOK_AHEAD),
            self.left,
            check,
            None if self.overhang is None else self.left - self.overhang,
            is_intact=bool(check) or is_vouched_for or is_in_line or not has_body,
        )

    def _take(self, read: Callable[[int], bytes], most: int) -> bytes:
        if not self.left or self.fault:
            return b""
        try:
            data = read(min(most, self.left))
        except Damage as damage:
            self.fault, self.following = str(damage), damage
            return b""
        if not data:
            self.fault, self.following, self.has_wrong_length = "it is cut short", b"", True
        self.left -= len(data)
        if check := self.block_check or self.payload_check:
            check.update(data)
        return data

    def _check_end(self) -> None:
        member, blanks = self._stream.tell().offset, 0
        is_proven = bool(self.block_check and self.block_check.holds)
        try:
            while (line := self._stream.readline(16)) in (b"\r\n", b"\n"):
                blanks += 1
                if blanks > _MOST_BLANK_LINES:
                    break
            self.following = line
            is_at_record = b"WARC/1.".startswith(line[:7]) or RECORD_START.match(line)
            # Damaged gzip data may unpack to nonsense long before its checksum is reached.
            is_closed = blanks >= 2 and not self._stream.is_gzipped
            if not (is_at_record or is_closed or is_proven):
                self.fault, self.has_wrong_length = "a record is not of its stated length", True
        except Damage as damage:
            self.following = damage
            if damage.spoils == member and not is_proven:
                self.fault = str(damage)
        if self.block_check and not is_proven and not self.fault:
            self.fault, self.has_wrong_length = "a record does not match its digest", not blanks


def records(stream: Stream) -> Iterator[WarcRecord | Flaw]:
    """Every record whose header can be read, and one Flaw for each stretch of damage."""
    after, count, returns, is_lost = "", 0, 0, False
    following: bytes | Damage | None = None
    while True:
        try:
            if isinstance(following, Damage):
                raise following
            if following is None:
                following = stream.find_record() if is_lost else _first_line(stream)
            if not following:
                return
            record = WarcRecord(stream, _header(stream, following))
            yield record
            if record.finish():
                is_lost = False
                if record.has_wrong_length and returns < _MOST_RETURNS:
                    returns += 1
                    stream.seek(record.start)  # its block may have run over later records
                elif isinstance(record.following, bytes) and RECORD_START.match(record.following):
                    raise _Interrupted(record.fault, record.following)
                raise Damage(record.fault)
            after, count, following, is_lost = record.mark, count + 1, record.following, False
        except Damage as damage:
            if not is_lost:
                place = f"after record {count:,}" if count else "at its start"
                yield Flaw(after, f"{place}, {damage}")
            is_lost, following = True, damage.line if isinstance(damage, _Interrupted) else None


class _Interrupted(Damage):
    """Damage that ends at a record, whose first `line` has been read already."""

    def __init__(self, reason: str, line: bytes) -> None:
        super().__init__(reason)
        self.line = line


def _first_line(stream: Stream) -> bytes:
    return stream.readline(16).removeprefix(b"\xef\xbb\xbf")


def _header(stream: Stream, first: bytes) -> bytes:
    if not RECORD_START.fullmatch(first):
        if found := RECORD_START.search(first):
            raise _Interrupted("there are bytes that are no record", found[0])
        raise Damage("there are bytes that are no record")
    lines, room = [first], limits.HEADER_LENGTH
    while (line := stream.readline(room)) not in (b"\r\n", b"\n"):
        room -= len(line)
        if not line.endswith(b"\n"):
            raise Damage("it is cut short" if room else "a record's header is too long")
        if b"WARC/" in line[-10:] and (found := RECORD_START.search(line[-10:])):
            raise _Interrupted("a record's header is cut short", found[0])
        lines.append(line)
    return b"".join(lines)
