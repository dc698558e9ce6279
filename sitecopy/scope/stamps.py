"""Parts of a URL that may be a session id or a clock reading. Only content can confirm it."""

from __future__ import annotations

import re
import time
from functools import lru_cache
from typing import NamedTuple

from sitecopy.web import urls

_SESSION = re.compile(r"\w{0,20}sess\w{0,20}|_?sid|cfid|cftoken|oscsid|zenid|nonce", re.IGNORECASE)
_COUNTER = re.compile(r"_|t|ts|time|(time)?stamp|now|rand(om)?|rnd|cb|nocache", re.IGNORECASE)
_TOKEN = re.compile(r"(?=.*\d)(?=.*[a-zA-Z])[\w%=.:-]{8,}|[\d.]{8,}|[a-f]{8,}|[a-zA-Z]{20,}")
_FIELD = re.compile(r"(?<=[?&;])(?:([^=&;?/]*)=)?([^&;?]*)[&;]?")
_SEGMENT = re.compile(r"(?<=/)(?:\(S\(\w+\)\)|(?=[\w-]*\d)[0-9a-fA-F-]{8,}|(?=\w*\d)\w{16,})/")
_CLOCK_SLACK = 600


class Stamp(NamedTuple):
    name: str
    value: str

    @property
    def is_evident(self) -> bool:
        """A session id by its name and look, or the present time."""
        if _SESSION.fullmatch(self.name) and _TOKEN.fullmatch(self.value):
            return True
        return is_now(self.value)


class Stamped(NamedTuple):
    form: str
    """The URL without its stamps."""
    stamps: tuple[Stamp, ...]


def is_now(number: str) -> bool:
    """Whether this is the present Unix time, in seconds or any finer unit."""
    seconds = number[:10]
    return seconds.isdecimal() and abs(int(seconds) - time.time()) < _CLOCK_SLACK


@lru_cache(maxsize=8192)
def split(url: str) -> Stamped:
    stamps: list[Stamp] = []

    def field(match: re.Match[str]) -> str:
        name, value = match[1] or "", match[2]
        if value and (
            _SESSION.fullmatch(name) or _COUNTER.fullmatch(name) or _TOKEN.fullmatch(value)
        ):
            stamps.append(Stamp(name, value))
            return ""
        return match[0]

    def segment(match: re.Match[str]) -> str:
        stamps.append(Stamp("/", match[0][:-1]))
        return ""

    parts = urls.split(url)
    path, semicolon, parameters = parts.path.partition(";")
    form = _SEGMENT.sub(segment, path)
    if semicolon:
        form += _FIELD.sub(field, semicolon + parameters).rstrip(";")
    if parts.query:
        form += _FIELD.sub(field, parts.query).rstrip("?&;")
    return Stamped(parts.origin + form if stamps else url, tuple(stamps))
