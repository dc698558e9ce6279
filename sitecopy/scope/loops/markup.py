"""A page as the guards compare it: all of its source, less what is new on every request."""

from __future__ import annotations

import re
import time
from dataclasses import dataclass

from sitecopy.scope.loops import stamps
from sitecopy.web import tokens
from sitecopy.web.tokens import TokenName

_TAG = re.compile(r"(<[^<>]*>)")
_LINK = re.compile(
    r"""\s(?:href|src|action)=(?!["']?(?!https?:)[a-z]{2,12}:)(?:"[^"\0]*"|'[^'\0]*'|[^\s>]*)"""
)
# A comment with a semicolon or a brace may be the body of an old script.
_COMMENT = re.compile(r"<!--[^<>;{]{0,300}-->")
_SECRET = tokens.any_name(TokenName.FORGERY, TokenName.NONCE)
_SECRET_HINTS = [hint for hint in tokens.HINTS if hint in _SECRET]
_FIELD = re.compile(r"<(?:input|meta)\b[^<>]*>", re.IGNORECASE)
_SECRET_FIELD = re.compile(rf"""name=["']?(?:_?token\b|[\w$-]{{0,40}}?(?:{_SECRET}))""", re.I)
_ASSIGNMENT = r"""[\w-]{0,30}["']? ?[:=] ?["']?[\w+/=.%:-]+"""
_SECRET_VALUE = re.compile(f"({_SECRET}){_ASSIGNMENT}", re.IGNORECASE)
_TIME_OF_DAY = re.compile(r"\d(?<!\d\d)\d?:(\d\d):(\d\d)(?:[.,]\d+)?")
_DURATION = r"\d(?<![\d.]\d)\d*\.\d+ ?(?:ms|s|secs?|seconds)\b"
_TIMING = re.compile(r"\d(?<=[:nkNK] \d)\d*\.\d+ ?(?:ms|s|secs?|seconds)\b")
_TIMING_LABEL = re.compile(
    r"(?:(?:generated|rendered|made|built|loaded|served|processed|executed) in|took|time:) $", re.I
)
_SECONDS = re.compile(r":\d\d:\d")
_FRACTION = re.compile(r"\.\d+ ?m?s")
_ANY_TIME = re.compile(rf"{_TIME_OF_DAY.pattern}|{_DURATION}")
_EPOCH = re.compile(r"\d\d{9,18}(?:\.\d+)?")
_WORD = re.compile(r"[A-Za-z0-9+_-]{8,}")
_RANDOM = re.compile(r"\d[A-Za-z]|[A-Za-z]\d|\d{8}|^[a-f]+$|(?:[a-z][A-Z].{0,9}){3}")
_ZONE_STEP = 15 * 60
_CLOCK_SLACK = 15


@dataclass(frozen=True, slots=True)
class Markup:
    text: str
    """With the bodies of scripts and styles."""
    tags: str
    """One a line, without the links that `Document.links` has."""

    @classmethod
    def of(cls, source: str) -> Markup:
        pieces = _TAG.split(source)
        text = " ".join(" ".join(pieces[::2]).replace("&nbsp;", " ").split())
        tags = _LINK.sub("", "\0".join(pieces[1::2])).split("\0")
        return cls(text, "\n".join(tags))


def steady(source: str) -> str:
    """Without comments, CSRF tokens, the present time and how long the page took to make."""
    # Each search is quick, and spares most pages a replacement that is not.
    if "<!--" in source:
        source = _COMMENT.sub("", source)
    lower = source.lower()
    if "<input" in lower or "<meta" in lower:
        source = _FIELD.sub(lambda tag: "" if _SECRET_FIELD.search(tag[0]) else tag[0], source)
    if any(hint in lower and re.search(hint + _ASSIGNMENT, lower) for hint in _SECRET_HINTS):
        source = _SECRET_VALUE.sub(r"\1", source)
    if _SECONDS.search(source):
        source = _TIME_OF_DAY.sub(_blank_present, source)
    if _FRACTION.search(source):
        source = _TIMING.sub(_blank_timing, source)
    if str(int(time.time()))[:4] in source:
        source = _EPOCH.sub(lambda number: "*" if stamps.is_now(number[0]) else number[0], source)
    return source


def untokened(source: str) -> str:
    """Without anything that looks random or like a time. It may be an id, so this proves little."""
    source = _WORD.sub(lambda word: "*" if _RANDOM.search(word[0]) else word[0], source)
    has_time = _SECONDS.search(source) or _FRACTION.search(source)
    return _ANY_TIME.sub("*", source) if has_time else source


def _blank_timing(duration: re.Match[str]) -> str:
    start = duration.start()
    return "*" if _TIMING_LABEL.search(duration.string, max(start - 16, 0), start) else duration[0]


def _blank_present(clock: re.Match[str]) -> str:
    """The server's time zone is unknown, but all zones are whole quarters of an hour apart."""
    apart = (int(clock[1]) * 60 + int(clock[2]) - time.time() + _CLOCK_SLACK) % _ZONE_STEP
    return "*" if apart <= 2 * _CLOCK_SLACK else clock[0]
