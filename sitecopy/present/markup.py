"""Finds and edits tags in a page's bytes, and leaves all else as it is."""

from __future__ import annotations

import html
import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from sitecopy.links.html.tokens import REST_OF_TAG, Tag, stops, text_end
from sitecopy.links.source import Base, Source

TEXT_ONLY = ("script", "style", "title", "textarea", "xmp", "noscript", "noembed", "iframe")

_ANCHOR_START = re.compile(rb"<a\s")
_ANCHOR = re.compile(b"<a" + REST_OF_TAG)


class Splice(NamedTuple):
    start: int
    end: int
    text: bytes


def edited(page: bytes, edits: Iterable[Splice]) -> bytes:
    pieces, done = [], 0
    for edit in sorted(edits):
        pieces += [page[done : edit.start], edit.text]
        done = edit.end
    return b"".join([*pieces, page[done:]])


def set_attribute(tag: Tag, name: str, value: str) -> Splice:
    text = f'{name}="{html.escape(value)}"'.encode("ascii", "xmlcharrefreplace")
    if attribute := tag.attributes.get(name):
        return Splice(attribute.start, attribute.end, text)
    return Splice(tag.name_end, tag.name_end, b" " + text)


def tags(page: bytes, elements: tuple[str, ...]) -> Iterator[tuple[Tag, int]]:
    """Each start tag of those elements, and where its text ends if it holds only text."""
    source, position = Source(page, Base("")), 0
    while (match := _stops(elements).match(page, position)) and match.lastgroup:
        position = match.end()
        if match.lastgroup == "rest":
            tag = Tag(source, match.start("name") - 1, match.end("name"), position)
        elif match.lastgroup in ("href", "fragment") and "a" in elements:
            start = _anchor_start(page, match.start(), match.start("href"), position)
            tag = Tag(source, start, start + len(b"<a"), position)
        else:
            continue
        if tag.name in TEXT_ONLY:
            position = text_end(tag.name, page, position, len(page))
        if tag.name in elements:
            yield tag, position


def _anchor_start(page: bytes, after: int, href: int, end: int) -> int:
    """`stops` gives only the href of a plain anchor, and a title before it may hold "<a"."""
    starts = (each.start() for each in _ANCHOR_START.finditer(page, after, href))
    return next(at for at in starts if (tag := _ANCHOR.match(page, at)) and tag.end() == end)


@cache
def _stops(elements: tuple[str, ...]) -> re.Pattern[bytes]:
    return stops({*elements, *TEXT_ONLY}, ["href"])
