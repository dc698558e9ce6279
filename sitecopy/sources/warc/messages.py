"""The HTTP messages inside WARC records."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

from sitecopy.sources.warc.records import WarcRecord
from sitecopy.store.records import Head
from sitecopy.web import limits, posts
from sitecopy.web.access.redaction import RECORDED_HEADERS, redacted
from sitecopy.web.headers import RawHeaders

_STATUS = re.compile(r".{0,4}?HTTP(?:/(\d(?:\.\d)?))?[ \t]+([1-9]\d\d)(?!\d)[ \t]*(.*)", re.I)
_FIELD = re.compile(r"([\w!#$%&'*+.^`|~-]+)[ \t]*:(.*)", re.ASCII)
_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f]")
_CHUNK_SIZE = re.compile(rb"[ \t]*0*([0-9a-fA-F]{1,15})[ \t]*(?:;.*)?\r?\n")
_BLANK = (b"\r\n", b"\n")
_LONGEST_HEAD = 8 * limits.HEADER_LENGTH


@dataclass(frozen=True, slots=True)
class Request:
    method: str
    headers: bytes
    """Only those that can hold no secret."""
    content_type: str
    body: bytes | None
    """None if it is too large to keep."""
    has_credentials: bool


def read_request(record: WarcRecord) -> Request:
    first, headers = _head(record)
    kept = redacted(RawHeaders(pair for pair in headers if RECORDED_HEADERS.fullmatch(pair[0])))
    body = b""
    for piece in Payload(record, headers):
        body += piece
        if len(body) > posts.LARGEST_BODY:
            break
    method = re.match(r"[A-Za-z]+(?= )", first)
    return Request(
        method=method[0].upper() if method else "GET",
        headers=bytes(kept),
        content_type=headers.get("content-type"),
        body=body if len(body) <= posts.LARGEST_BODY else None,
        has_credentials=bool(headers.get("authorization")),
    )


def read_head(record: WarcRecord, fetched: float) -> Head | None:
    """The response's, past any interim one, and without the values of cookies. None if not HTTP."""
    while True:
        first, headers = _head(record)
        line = _STATUS.fullmatch(first)
        if line is None:
            return None
        if int(line[2]) >= 200 or not record.left or line[2] == "101":
            protocol = "HTTP/1.0" if line[1] in ("1.0", "0.9") else "HTTP/1.1"
            return Head(int(line[2]), redacted(headers), fetched, line[3].strip(), protocol)


def _head(record: WarcRecord) -> tuple[str, RawHeaders]:
    lines: list[bytes] = []
    room = _LONGEST_HEAD
    while (line := record.readline()) and not (lines and line in _BLANK):
        room -= len(line)
        if room < 0 or len(lines) > limits.HEADER_COUNT:
            return "", RawHeaders()
        if line not in _BLANK:
            lines.append(line)
    text = _CONTROL.sub(" ", b"".join(lines).decode("latin-1").replace("\r\n", "\n"))
    first, *rest = re.sub(r"\n[ \t]+", " ", text).split("\n")
    fields = filter(None, map(_FIELD.fullmatch, rest))
    return first, RawHeaders((field[1], field[2].strip(" \t")) for field in fields)


class Payload:
    """The rest of a record, without its chunks' framing. Some writers have removed that already."""

    def __init__(self, record: WarcRecord, headers: RawHeaders) -> None:
        self._record = record
        self._may_be_chunked = "chunked" in headers.get("transfer-encoding").lower()
        self.is_cut = False
        """Once it has been read: the last chunk never came."""

    def __iter__(self) -> Iterator[bytes]:
        rest = iter(self._record.read, b"")
        if not self._may_be_chunked:
            return rest
        line = self._record.readline(1024)
        size = _CHUNK_SIZE.fullmatch(line)
        if size is None or (not line.endswith(b"\r\n") and int(size[1], 16) > self._record.left):
            return chain([line], rest)
        return self._chunks(int(size[1], 16))

    def _chunks(self, size: int) -> Iterator[bytes]:
        record = self._record
        while size:
            while size and (data := record.read(min(size, 1 << 20))):
                size -= len(data)
                yield data
            is_closed = not size and record.readline(2) in _BLANK
            line = record.readline(1024) if is_closed else b""
            following = _CHUNK_SIZE.fullmatch(line if line.endswith(b"\n") else line + b"\n")
            if following is None:
                self.is_cut = True
                return
            size = int(following[1], 16)
