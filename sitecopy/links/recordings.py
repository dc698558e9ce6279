"""Links in the playlists of media players: M3U, RAM, PLS, ASX, SMIL, WPL and XSPF."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from sitecopy.links import streamed
from sitecopy.links.escapes import Escape
from sitecopy.links.findings import Findings, LinkKind
from sitecopy.links.html.tokens import REST_OF_TAG, Tag
from sitecopy.links.plan import Fix
from sitecopy.links.source import Base, Source
from sitecopy.web.documents import Role

_RECORDING = LinkKind(Role.ASSET)
_PAGE = re.compile(rb"\s*+<(?:!doctype\s++html|html|head|body)\b", re.IGNORECASE)
_LINE = re.compile(rb"[ \t]*+([^\s][^\r\n]*+)")
_SETTING = re.compile(rb"^[ \t]*+(?:file|ref)\d++[ \t]*+=[ \t]*+([^\r\n]++)", re.I | re.M)
_TAG = re.compile(
    rb"<(?:!--.*?(?:-->|\Z)|(?P<name>[A-Za-z][^\s/>]*+)(?:%s(?P<text>[^<]*+)|.*))" % REST_OF_TAG,
    re.DOTALL,
)
_PLAYED = frozenset(("ref", "entryref", "media", "audio", "video", "img", "textstream", "embed"))
_NAMES_A_FILE = re.compile(rb"(?!<)(?:[^\s/?]*+[/?]\S*+\Z|[^?#]*\.\w{2,5}(?:[?#]|\Z))")
_ON_THE_AUTHORS_DISK = re.compile(rb"[a-z]:\\|\\\\", re.IGNORECASE)


def is_declared(found: Findings) -> bool:
    """Whether its first line says that it is a playlist, so that any other line is an entry."""
    return found.root.text.startswith(b"#EXTM3U", found.decoded.start)


def scan(found: Findings) -> None:
    """Many sites answer a missing file with a page or a sentence, which gives no link."""
    for entry in _entries(found):
        address = entry.text.rstrip()
        if _ON_THE_AUTHORS_DISK.match(address) or address.startswith(b"#"):
            continue
        if is_declared(found) or streamed.ADDRESS.match(address) or _NAMES_A_FILE.match(address):
            found.link(entry, _RECORDING, 0, len(address))


def _entries(found: Findings) -> Iterator[Source]:
    root, start = found.root, found.decoded.start
    opening = root.text[start:].lstrip()[:1]
    if opening == b"<":
        return iter(()) if _PAGE.match(root.text, start) else _in_markup(found)
    pattern = _SETTING if opening == b"[" else _LINE
    return (root.part(*match.span(1)) for match in pattern.finditer(root.text, start))


def _in_markup(found: Findings) -> Iterator[Source]:
    """ASX is no XML: its names have any case, and its ampersands no escape."""
    source = found.root
    for match in _TAG.finditer(source.text):
        if match["text"] is None:
            continue
        tag = Tag(source, match.start(), match.end("name"), match.start("text"))
        is_base = tag.name == "base" or (tag.name == "meta" and tag.keyword("name") == b"base")
        if is_base:
            base = Base(found.root.base, tag.get("href") or tag.get("content"))
            source = replace(found.root, base=base)
            found.edit(found.root, match.start(), match.start("text"), fix=Fix.BASE)
        elif tag.name == "location":
            start = match.end("text") - len(match["text"].lstrip())
            yield source.part(start, match.end("text"), Escape.MARKUP)
        elif tag.name in _PLAYED:
            yield from (tag.value(name) for name in ("href", "src") if name in tag.attributes)
