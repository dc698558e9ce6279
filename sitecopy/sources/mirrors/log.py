"""HTTrack's list of the transfers of its last run."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

from sitecopy.sources.mirrors.addresses import url_of
from sitecopy.sources.mirrors.tree import MirrorTree
from sitecopy.web import limits

_NAME = "hts-cache/new.txt"
# The columns: time, sizes, flags, status, message, type, validator, URL, file, referrer.
_LINE = re.compile(
    rb"[^\t]*\t(?P<size>\d{1,18})/(?P<stated>[^\t]*)\t[^\t]*\t(?P<status>-?\d{1,3})\t[^\t]*\t"
    rb"(?P<type>[ -~]*)\t[^\t]*\t(?P<url>[^\t]+)\t(?P<file>[^\t]*)\t\(from (?P<referrer>.*)\)\s*"
)


class LoggedTransfer(NamedTuple):
    url: str
    status: int
    media_type: str
    whole_size: int | None
    """None unless all came that the server announced."""
    file: bytes
    is_start: bool


def transfers(tree: MirrorTree) -> Iterator[LoggedTransfer]:
    if not tree.opening(_NAME, 1):
        return
    with tree.file(_NAME).open("rb") as log:
        for text in iter(lambda: log.readline(4 * limits.URL_LENGTH), b""):
            line = _LINE.fullmatch(text)
            if line and (url := url_of(line["url"])):
                is_start = not (line["referrer"] or url.endswith("/robots.txt"))
                size = int(line["size"]) if line["size"] == line["stated"] else None
                kind, file = line["type"].decode(), unquote_to_bytes(line["file"])
                yield LoggedTransfer(url, int(line["status"]), kind, size, file, is_start)
