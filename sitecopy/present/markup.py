"""Finds and edits tags in a page's bytes, and leaves all else as it is."""

from __future__ import annotations

import codecs
import html
import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from sitecopy.links import charsets
from sitecopy.links.html.tokens import REST_OF_TAG, Tag, stops, text_end
from sitecopy.links.source import Base, Source

TEXT_ONLY = ("script", "style", "title", "textarea", "xmp", "noscript", "noembed", "iframe")

_BRACKETS = (
    *((b"<!--", b"-->"), (b'="', b'"'), (b"='", b"'")),
    *((b"<" + name.encode(), b"</" + name.encode()) for name in TEXT_ONLY[1:]),
)
_HINT = re.compile(rb"preconnect|dns-prefetch|prerender", re.IGNORECASE)
_IMPORT_MAP = re.compile(rb"""<script\s[^<>]{0,500}?\btype=["']?importmap\b""", re.I)
_SCRIPT_END = re.compile(rb"</script\s*>", re.I)
_ANCHOR_START = re.compile(rb"<a\s")
_ANCHOR = re.compile(b"<a" + REST_OF_TAG)


class Splice(NamedTuple):
    """A stretch of a page, and what to put in its place."""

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


def tags(
    page: bytes,
    elements: tuple[str, ...],
    attributes: tuple[str, ...] = (),
    *,
    text_only: tuple[str, ...] = TEXT_ONLY,
    is_xml_like: bool = False,
) -> Iterator[tuple[Tag, int]]:
    """Each start tag of those elements, and where its text ends if it holds only text.

    With `attributes`, which are patterns for names, so is any tag that may have one of those.
    `is_xml_like` lets `<script/>` end where it stands, as it does in XHTML and in SVG.
    """
    source, position = Source(page, Base("")), 0
    has_anchors = "a" in elements
    pattern = _stops((*elements, *text_only), (*attributes, "href") if has_anchors else attributes)
    # Reading every tag is slow, so go straight to the next of a lone element where that is safe.
    lower = page.lower() if len(elements) == 1 and not attributes else None
    while True:
        if lower is not None:
            if (candidate := lower.find(b"<" + elements[0].encode(), position)) < 0:
                return
            if not _may_be_text(lower, position, candidate):
                position = candidate
        if not ((match := pattern.match(page, position)) and match.lastgroup):
            return
        position = match.end()
        if match.lastgroup == "rest":
            tag = Tag(source, match.start("name") - 1, match.end("name"), position)
        elif match.lastgroup in ("href", "fragment") and has_anchors:
            start = _anchor_start(page, match.start(), match.start("href"), position)
            tag = Tag(source, start, start + len(b"<a"), position)
        else:
            continue
        if tag.name in text_only and not (tag.is_self_closing and is_xml_like):
            position = text_end(tag.name, page, position, len(page))
        if attributes or tag.name in elements:
            yield tag, position


def in_utf_8(page: bytes, charset: str) -> bytes:
    """A page in UTF-16 as one whose tags can be found. Any other comes back as it is."""
    if charset not in charsets.UTF_16:
        return page
    # The byte order mark outranks whatever the page declares.
    return codecs.BOM_UTF8 + page.decode(charset, "replace").lstrip("\ufeff").encode()


def without_hints(page: bytes) -> bytes:
    """The page with no link that has a browser connect ahead, which no policy stops."""
    links = ((tag, tag.get("rel")) for tag, _ in tags(page, ("link",)))
    edits = [
        set_attribute(tag, "rel", _HINT.sub(rb"off-\g<0>", rel).decode("latin-1"))
        for tag, rel in links
        if _HINT.search(rel)
    ]
    return edited(page, edits)


def has_import_map(page: bytes) -> bool:
    return _IMPORT_MAP.search(page) is not None


def after_import_map(page: bytes, markup: str) -> bytes:
    """The page with `markup` after its own map, where a browser that takes only one ignores it."""
    own_map = _IMPORT_MAP.search(page)
    if own_map and (end := _SCRIPT_END.search(page, own_map.end())):
        return page[: end.end()] + markup.encode() + page[end.end() :]
    return page


def _may_be_text(lower: bytes, start: int, end: int) -> bool:
    """Whether something that opens after `start` may still be open at `end`."""
    return any(
        (found := lower.rfind(opening, start, end)) >= 0
        and lower.find(closing, found + len(opening), end) < 0
        for opening, closing in _BRACKETS
    )


def _anchor_start(page: bytes, after: int, href: int, end: int) -> int:
    """Where a plain anchor begins. `stops` gives only its href, and a title may hold "<a"."""
    starts = (each.start() for each in _ANCHOR_START.finditer(page, after, href))
    return next(at for at in starts if (tag := _ANCHOR.match(page, at)) and tag.end() == end)


@cache
def _stops(elements: tuple[str, ...], attributes: tuple[str, ...]) -> re.Pattern[bytes]:
    return stops(dict.fromkeys(elements), attributes or ("(?!)",))
