"""Parts of a URL that may be a session id or a clock reading. Only content can confirm it."""

from __future__ import annotations

import re
import time
from dataclasses import dataclass
from functools import lru_cache

from sitecopy.web import tokens, urls
from sitecopy.web.tokens import TokenName

_OF_SESSIONS = (TokenName.PLATFORM, TokenName.SESSION, TokenName.NONCE)
_COUNTER = re.compile(r"_|t|ts|time|(time)?stamp|now|rand(om)?|rnd|cb|nocache", re.IGNORECASE)
_TOKEN = re.compile(r"(?=.*\d)(?=.*[a-zA-Z])[\w%=.:-]{8,}|[\d.]{8,}|[a-f]{8,}|[a-zA-Z]{20,}")
_FIELD = re.compile(r"(?<=[?&;])(?:([^=&;?/]*)=)?([^&;?]*)[&;]?")
_SEGMENT = re.compile(r"(?<=/)(?:\(S\(\w+\)\)|(?=[\w-]*\d)[0-9a-fA-F-]{8,}|(?=\w*\d)\w{16,})/")
_CLOCK_SLACK = 600
_MOST_NAMES_APART = 4


@dataclass(frozen=True, slots=True)
class UrlStamp:
    name: str
    """Of the parameter; for a path segment, a slash and its position."""
    value: str

    @property
    def is_platform_session(self) -> bool:
        """Whether a web platform reserves the name for its session id."""
        return tokens.kind_of(self.name) is TokenName.PLATFORM

    @property
    def has_session_name(self) -> bool:
        return _names_a_session(self.name)

    @property
    def looks_like_session(self) -> bool:
        return self.has_session_name and bool(_TOKEN.fullmatch(self.value))

    @property
    def is_clock(self) -> bool:
        return is_now(self.value)


@dataclass(frozen=True, slots=True)
class Stamped:
    """A URL, taken apart into some of its stamps and the rest."""

    form: str
    """The URL without those stamps."""
    stamps: tuple[UrlStamp, ...]

    @property
    def names(self) -> frozenset[str]:
        return frozenset(stamp.name for stamp in self.stamps)


def _names_a_session(name: str) -> bool:
    return tokens.kind_of(name) in _OF_SESSIONS or "sess" in name.lower()


def is_now(number: str) -> bool:
    """Whether this is the present Unix time, in seconds or any finer unit."""
    seconds = number[:10]
    return seconds.isdecimal() and abs(int(seconds) - time.time()) < _CLOCK_SLACK


@lru_cache(maxsize=8192)
def split(url: str, only: frozenset[str] | None = None) -> Stamped:
    """Take out every stamp, or those with a name in `only`."""
    stamps: list[UrlStamp] = []

    def take(name: str, value: str, written: str) -> str:
        if only is not None and name not in only:
            return written
        stamps.append(UrlStamp(name, value))
        return ""

    def field(match: re.Match[str]) -> str:
        name, value = match[1] or "", match[2]
        if value and (
            _names_a_session(name) or _COUNTER.fullmatch(name) or _TOKEN.fullmatch(value)
        ):
            return take(name, value, match[0])
        return match[0]

    def segment(match: re.Match[str]) -> str:
        return take(f"/{path.count('/', 0, match.start())}", match[0][:-1], match[0])

    parts = urls.split(url)
    path, semicolon, parameters = parts.path.partition(";")
    form = _SEGMENT.sub(segment, path)
    if semicolon:
        form += _FIELD.sub(field, semicolon + parameters).rstrip(";")
    if parts.query:
        form += _FIELD.sub(field, parts.query).rstrip("?&;")
    return Stamped(parts.origin + form if stamps else url, tuple(stamps))


def readings(url: str) -> list[Stamped]:
    """The ways to tell a URL's stamps from its ids, those with the fewest stamps first.

    In `topic?t=5&sid=1f3a…` either parameter, or both, might be made up.
    """
    whole = split(url)
    names = whole.names
    if len(names) < 2:
        return [whole] if names else []
    choices = [frozenset([name]) for name in sorted(names) if len(names) <= _MOST_NAMES_APART]
    likely = frozenset(
        stamp.name
        for stamp in whole.stamps
        if stamp.is_platform_session or stamp.looks_like_session or stamp.is_clock
    )
    if likely and likely != names and likely not in choices:
        choices.append(likely)
    return [*(split(url, choice) for choice in choices), whole]


def without_evident(url: str) -> str:
    """The URL without a platform's session id or the present time."""
    found = split(url).stamps
    names = frozenset(s.name for s in found if s.is_platform_session or s.is_clock)
    return split(url, names).form if names else url
