"""Prints of a page's content, each blind to what one kind of loop varies.

Two pages with the same print say nothing different but for that. `traps` draws the conclusions.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable
from functools import lru_cache
from html import escape
from typing import NamedTuple
from urllib.parse import unquote

from sitecopy.scope import stamps
from sitecopy.web import urls
from sitecopy.web.documents import Document, Role

_LARGEST_PAGE = 512 << 10
_LONGEST_EMPTY_TEXT = 8000
_TAG = re.compile(r"<[^<>]*>")
_NUMBER = re.compile(r"([0-9]{1,20})")
_MONTH = (
    r"(?:jan|feb|f[eé]v|m[aä]r|a[pbv]r|ma[iy]|ju[nil]|aug|ago|ao[uû]|sep|o[ck]t|nov|d[eéi][cz]|ene)"
    r"(?:uary?|ruary?|ch|il|e|y|ust|tember|ober|ember|i|z|vier|rier|s|n|llet|t|i?embre|[ou]bre"
    r"|ro|rero|zo|o|io|sto|tiembre)?"
)
_WEEKDAY = r"(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?"
_DATE = re.compile(
    r"\b(?:\d{1,6}[-/.]\d\d?(?:[-/.]\d{1,4})?"
    rf"|(?:\d\d?(?:st|nd|rd|th|\.)? )?{_MONTH}\b\.?(?: \d\d?(?:st|nd|rd|th)?\b)?(?:,? \d{{3,6}})?"
    rf"|{_WEEKDAY}|week \d\d?|\d{{4}}|\d\d?(?: \d\d?){{6,}})\b|\d{1, 4} ?[年月日]"
)
_DATED_TEXT = re.compile(rf"\b\d{{4}}[-/]\d\d?\b|\b{_MONTH}\.? (?:\d\d?,? )?\d{{4}}\b|\d{{4}} ?年")
_DATED_URL = re.compile(
    r"calend|kalend|agenda|(?<![a-z])(?:cal|year|month|week|day|date)(?![a-z])"
    r"|(?<!\d)[12]\d{3}(?:[-/]\d\d?(?!\d)|&\w+=\d\d?(?!\d))"
)
_SAYS_EMPTY = re.compile(
    r" (?:(?:no|keine|aucun) (?:\w+ )?"
    r"(?:events?|entries|items|results?|posts|appointments|termine)\b"
    r"|nothing (?:\w+ )?(?:here|found|scheduled|planned|on|this|today)\b)"
)
_CLOCK = re.compile(r"\d(?<!\w\d)(?:\d?:\d\d:\d\d(?:[.,]\d+)?|\d*\.\d+ ?(?:ms|s|sec|seconds)\b)")
_EPOCH = re.compile(r"\d{10,19}(?:\.\d+)?")
_VARYING = re.compile(rf"(?<=[=/])-\d+|\d+|(?<![a-z]){_MONTH}(?![a-z])", re.IGNORECASE)


class Prints(NamedTuple):
    """A field is empty where the page cannot be part of that kind of loop."""

    unstamped: str = ""
    """Blind to session ids and clocks."""
    undated: str = ""
    """Blind to dates and to the numbers of the page's own URL."""
    sequence: str = ""
    """What the page is, if others share `undated`; a key of `traps.PATIENCE`."""
    unplaced: str = ""
    """Blind to the page's own path."""
    outline: str = ""
    """Blind to that, to all numbers and to where the links lead."""


@lru_cache(maxsize=4096)
def pattern(url: str) -> str:
    """The URL with * for its numbers and months."""
    parts = urls.split(stamps.split(url).form)
    return parts.origin + _VARYING.sub("*", parts.path + parts.query)


def nesting(url: str) -> int:
    return sum(map(url.count, "/?&%;"))


def extends(url: str, link: str) -> bool:
    """Whether `link` could be the next step of a URL that grows."""
    if len(link) <= len(url):
        return False
    parts = urls.split(url)
    if parts.query and link.startswith(url[: -len(parts.query) + 1 or None]):
        return nesting(link) > nesting(url)
    place = parts.origin + parts.directory
    return link.startswith(place) and "/" in link[len(place) :].partition("?")[0]


def gather(url: str, body: bytes, document: Document) -> Prints:
    if len(body) > _LARGEST_PAGE:
        return Prints()
    pages = [link.url for link in document.links if link.role <= Role.FRAME]
    assets = [link.url for link in document.links if link.role is Role.ASSET]
    # Reading the text is costly, so first see whether the links allow any kind of loop.
    parts = urls.split(url)
    site = parts.origin + "/"
    own = [link for link in pages if link.startswith(site)]
    stamped = any(stamps.split(link).stamps for link in (url, *own))
    numbered = "*" in pattern(url) and any("*" in pattern(link) for link in own)
    is_nested = parts.query or parts.path.count("/") > 2
    deeper = [link for link in own if extends(url, link)] if is_nested else []
    if not (stamped or numbered or deeper):
        return Prints()

    text = " ".join(_TAG.sub(" ", _decode(body, document.charset)).replace("&nbsp;", " ").split())
    if ":" in text or "." in text:
        text = _CLOCK.sub("*", text)
    if stamped:
        text, pages, assets = _unstamp(url, text, pages, assets)
    return Prints(
        _print(text, *pages, *assets) if stamped else "",
        *(_undate(url, text.lower(), pages, assets) if numbered else ("", "")),
        *(_unplace(url, text, deeper) if deeper else ("", "")),
    )


def _decode(body: bytes, charset: str) -> str:
    return body.decode(charset if charset.startswith("utf-") else "latin-1", "replace")


def _print(*parts: str) -> str:
    data = "\n".join(parts).encode(errors="replace")
    return hashlib.sha256(data).hexdigest()[:16]


def _unstamp(
    url: str, text: str, pages: list[str], assets: list[str]
) -> tuple[str, list[str], list[str]]:
    # A value that the page's own URL has, and that it repeats, is what the page is about.
    own = stamps.split(url).stamps
    identity = {stamp.value for stamp in own if not stamp.is_evident}
    found = {stamp for link in pages for stamp in stamps.split(link).stamps}
    names = {stamp.name for stamp in found}

    def without(links: Iterable[str], *, any_name: bool) -> list[str]:
        return [
            form
            + "".join(
                value
                for stamp in marks
                if (value := stamp.value) in identity
                or not (any_name or stamp.name in names or stamp.is_evident)
            )
            for form, marks in map(stamps.split, links)
        ]

    minted = {stamp.value for stamp in (*own, *found) if len(stamp.value) >= 8} - identity
    text = re.sub(
        r"[\w.-]{8,}", lambda word: "*" if word[0].strip(".") in minted else word[0], text
    )
    text = _EPOCH.sub(lambda number: "*" if stamps.is_now(number[0]) else number[0], text)
    return text, without(pages, any_name=True), without(assets, any_name=False)


def _numbers(url: str) -> set[int]:
    parts = urls.split(url)
    return set(map(int, _NUMBER.findall(unquote(parts.path + parts.query))))


def _undate(url: str, text: str, pages: list[str], assets: list[str]) -> tuple[str, str]:
    parts = urls.split(url)
    target = unquote(parts.path + parts.query).lower()
    own = _numbers(url)
    near = {str(number + step).lstrip("0") for number in own for step in (-1, 0, 1)}

    def unnumbered(source: str) -> str:
        pieces = _NUMBER.split(source)
        pieces[1::2] = ["*" if digits.lstrip("0") in near else digits for digits in pieces[1::2]]
        return "".join(pieces)

    says_empty = len(text) <= _LONGEST_EMPTY_TEXT and _SAYS_EMPTY.search(f" {text}")
    if _DATED_URL.search(target) or _DATED_TEXT.search(text, 0, 300):
        words = re.sub(r"[-*, ]+", " ", unnumbered(_DATE.sub("*", text)))
        leads_on = any(pattern(link) != pattern(url) and own & _numbers(link) for link in pages)
        kind = "dated" if leads_on and not says_empty else "empty"
        return _print(words, *sorted(set(map(pattern, pages))), *assets), kind
    words = unnumbered(text)
    kind = "empty" if says_empty else "identical" if words == text and parts.query else "numbered"
    links = "\n".join(pages).replace(parts.origin, "")
    return _print(words, unnumbered(links), *assets), kind


def _unplace(url: str, text: str, deeper: list[str]) -> tuple[str, str]:
    parts = urls.split(url)
    for echo in (parts.path + parts.query, parts.path, parts.directory, parts.path.strip("/")):
        if len(echo) > 1:
            text = text.replace(escape(echo), "/").replace(echo, "/").replace(unquote(echo), "/")
    place = len(parts.origin + parts.directory)
    steps = (link[place:].partition("?")[0] for link in deeper)
    return _print(parts.host, text, *steps), _print(parts.host, _NUMBER.sub("", text))
