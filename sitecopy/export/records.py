"""WARC 1.1 records (ISO 28500:2017), each streamed as a gzip member of its own.

warcio's writer is not used because it percent-encodes header bytes beyond ASCII, and so would
not keep the server's headers as they were.
"""

from __future__ import annotations

import hashlib
import uuid
import zlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import chain
from typing import IO, NamedTuple

from sitecopy.store.records import Capture, Head
from sitecopy.web import urls
from sitecopy.web.headers import RawHeaders
from sitecopy.web.posts import Post

_GZIP = 31
_LEVEL = 6
_FRAMING = ("transfer-encoding", "content-length")


def new_id() -> str:
    return f"<urn:uuid:{uuid.uuid4()}>"


def warc_date(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def fields(values: Mapping[str, str]) -> bytes:
    """Named fields, a line each, without those that are empty."""
    lines = (
        f"{name}: {' '.join(value.splitlines())}\r\n" for name, value in values.items() if value
    )
    return "".join(lines).encode(errors="replace")


def request_block(capture: Capture, post: Post | None = None) -> bytes:
    parts = urls.split(capture.url)
    line = f"{capture.head.method} {parts.path}{parts.query} HTTP/1.1\r\n"
    headers = capture.head.request_headers or f"Host: {parts.authority}\r\n".encode()
    if post is None:
        return line.encode() + headers + b"\r\n"
    # The stored body differs from the one that was sent if it had secrets.
    kept = RawHeaders.from_bytes(headers).without("content-type").without("content-length")
    framing = fields({"Content-Type": post.content_type, "Content-Length": str(len(post.body))})
    return line.encode() + bytes(kept) + framing + b"\r\n" + post.body


def response_head(head: Head, payload_size: int, *, is_decoded: bool = False) -> bytes:
    """The status line and headers. Those that would describe the payload wrongly get the
    prefix that replay tools use for a header that no longer applies.
    """
    outdated = [] if head.headers.content_length == payload_size else [*_FRAMING]
    if is_decoded:
        outdated.append("content-encoding")
    lines = [f"{head.protocol} {head.status} {head.reason}"]
    for name, value in head.headers:
        prefix = "X-Archive-Orig-" if name.lower() in outdated else ""
        lines.append(f"{prefix}{name}: {value}")
    return ("\r\n".join(lines) + "\r\n\r\n").encode("latin-1")


@dataclass(frozen=True, slots=True)
class WrittenRecord:
    """A WARC record that is yet to be written."""

    header: Mapping[str, str]
    """All but the block's length and digest."""
    start: bytes
    rest: Callable[[], Iterable[bytes]] = tuple
    """The remainder of the block. It is read twice, since its digest comes before it."""


class Extent(NamedTuple):
    """Where a record lies in its file, in bytes, as an index needs it."""

    offset: int
    length: int


class RecordWriter:
    """Appends records to one file. Compressed, each is a gzip member of its own."""

    def __init__(self, file: IO[bytes], *, compress: bool, digests: bool = True) -> None:
        self._digests = digests
        self._file = file
        self._compress = compress
        self.size = 0

    def write(self, record: WrittenRecord) -> Extent:
        digest, length = hashlib.sha256(record.start), len(record.start)
        for chunk in record.rest():
            digest.update(chunk)
            length += len(chunk)
        measures = {
            "WARC-Block-Digest": f"sha256:{digest.hexdigest()}",
            "Content-Length": str(length),
        }
        if not self._digests:
            measures |= {"WARC-Block-Digest": "", "WARC-Payload-Digest": ""}
        header = b"WARC/1.1\r\n" + fields({**record.header, **measures}) + b"\r\n"
        offset = self.size
        packer = zlib.compressobj(_LEVEL, wbits=_GZIP) if self._compress else None
        for chunk in chain([header, record.start], record.rest(), [b"\r\n\r\n"]):
            self._put(packer.compress(chunk) if packer else chunk)
        if packer:
            self._put(packer.flush())
        return Extent(offset, self.size - offset)

    def _put(self, data: bytes) -> None:
        self._file.write(data)
        self.size += len(data)
