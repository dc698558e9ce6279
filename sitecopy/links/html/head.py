"""What a saved page must say at its top, because no HTTP header says it on disk."""

from __future__ import annotations

import codecs
import re
from dataclasses import replace
from typing import NamedTuple

from sitecopy.links import charsets, declarations
from sitecopy.links.findings import Findings, LinkKind
from sitecopy.links.html.tokens import COMMENT, REST_OF_TAG, Tag
from sitecopy.links.patterns import many
from sitecopy.links.plan import PRESCAN, Action
from sitecopy.links.source import Base, Source
from sitecopy.web.documents import Role

_META_ROOM = 64

_FILLER = many(rb"[\t\n\f\r ]*+" + COMMENT, rb"[\t\n\f\r ]*+<(?:\?|!(?!doctype))[^>]*+>")
_OPENING = re.compile(
    b"".join(
        rb"(?:%s[\t\n\f\r ]*+(?P<%s>%s))?" % (_FILLER, name, tag)
        for name, tag in (
            (b"doctype", rb"<!doctype[^>]*+>"),
            (b"html", rb"<html(?=[\t\n\f\r />])" + REST_OF_TAG),
            (b"head", rb"<head(?=[\t\n\f\r />])" + REST_OF_TAG),
        )
    ),
    re.DOTALL | re.IGNORECASE,
)
_CONTENT_LABEL = re.compile(rb"""charset\s*+=\s*+["']?([^\s;"']*+)""", re.IGNORECASE)
_REFRESH = re.compile(
    rb"""\s*+(?=[\d.])(\d*+)[\d.]*+(?=[\s;,])\s*+[;,]?\s*+(?:url\s*+=\s*+)?"""
    rb"""(?:"([^"]*+)|'([^']*+)|(.*))""",
    re.DOTALL | re.IGNORECASE,
)


class Refresh(NamedTuple):
    """The delay of a refresh in seconds, and where its URL stands in the value."""

    delay: str
    start: int
    end: int


def opening_end(page: bytes) -> int:
    """Where an element goes in order to be the first of the head."""
    opening = _OPENING.match(page, len(codecs.BOM_UTF8) * page.startswith(codecs.BOM_UTF8))
    assert opening is not None  # all of it is optional
    return opening.end()


def parse_refresh(value: bytes) -> Refresh | None:
    """Where the URL is, if there is one (HTML, "shared declarative refresh steps")."""
    match = _REFRESH.match(value)
    if match is None or match.lastindex is None or not match[match.lastindex].strip():
        return None
    start, end = match.span(match.lastindex)
    return Refresh(delay=match[1].decode() or "0", start=start, end=end)


def report_refresh_header(found: Findings, header: str, position: int | None) -> None:
    """Report the header's link, and where there is a `position`, a meta element for it."""
    value = header.encode("utf-8", "replace")
    if (refresh := parse_refresh(value)) is None:
        return
    reference, mark, fragment = value[refresh.start : refresh.end].partition(b"#")
    text = refresh.delay + (mark + fragment).decode()
    source = replace(found.root, base=Base(found.root.base.parent))
    form = found.form(source, LinkKind(Role.PAGE, "", action=Action.REFRESH, text=text), reference)
    if position is not None:
        found.slot(source, position, position, form)


def _label(tag: Tag) -> Source | None:
    if "charset" in tag.attributes:
        return tag.value("charset")
    if "content" in tag.attributes and tag.keyword("http-equiv") == b"content-type":
        content = tag.value("content")
        if match := _CONTENT_LABEL.search(content.text):
            return content.part(*match.span(1))
    return None


class HeadEditor:
    """Follows a page's charset declarations, and finds the place for new elements."""

    def __init__(self, found: Findings, *, is_xml: bool) -> None:
        self.has_content = False
        """A script or a resource has gone by."""
        self._found = found
        self._is_xml = is_xml
        self._declared_end = 0
        self._declared_first = False

    def meta(self, tag: Tag) -> None:
        found, label = self._found, _label(tag)
        if label is None or found.decoded.charset in charsets.UTF_16:
            return
        if not declarations.fits(label.text, found.decoded):
            if label.text:
                found.edit(label, 0, len(label.text), found.decoded.charset)
            else:
                return
        if not self._declared_end:
            self._declared_end = tag.end
            self._declared_first = not self.has_content

    def finish(self, *, has_label: bool, refresh: str) -> None:
        found, decoded, root = self._found, self._found.decoded, self._found.root
        opening = _OPENING.match(root.text, decoded.start)
        assert opening is not None  # all of it is optional
        position = opening.end()
        meta = f'<meta charset="{decoded.charset}"{"/" if self._is_xml else ""}>'
        with_head = ""
        if self._is_xml:
            declarations.declare_xml(found)
        if decoded.charset in charsets.UTF_16:
            if not self._is_xml:
                declarations.declare_utf_16(found)
        elif decoded.has_bom:
            pass
        elif self._declared_end:
            if not decoded.is_ascii or self._declared_end <= PRESCAN:
                found.declaration_end = self._declared_end
                self._declare(opening, meta, Action.TEXT_IF_DECLARED_LATE)
        elif not decoded.is_ascii:
            self._declare(opening, meta, Action.TEXT)
        elif has_label:
            with_head = meta  # scripts are read in the page's charset
        if self._declared_first:
            position = max(position, self._declared_end)
        found.edit(root, position, position, with_head, Action.HEAD)
        if refresh:
            report_refresh_header(found, refresh, position)

    def _declare(self, opening: re.Match[bytes], meta: str, action: Action) -> None:
        found = self._found
        for group in ("head",) if self._is_xml else ("head", "html", "doctype"):
            if 0 <= (end := opening.end(group)) <= PRESCAN - _META_ROOM:
                found.edit(found.root, end, end, meta, action)
                return
        if not self._is_xml:
            # An element before the doctype means quirks mode, but a second doctype is ignored.
            doctype = (opening["doctype"] or b"").decode("ascii", "ignore")
            found.edit(found.root, 0, 0, doctype + meta, action)
