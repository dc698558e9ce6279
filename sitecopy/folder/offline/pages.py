"""Adapt a rewritten page's own scripts to the offline runtime."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from sitecopy.folder.offline.scripts import adapt, as_classic, may_need_adapting
from sitecopy.folder.offline.support import plain_pieces
from sitecopy.links import charsets
from sitecopy.links.escapes import DECODERS, Escape
from sitecopy.links.html.tokens import Tag
from sitecopy.present.markup import Splice, edited, in_utf_8, set_attribute, tags

HELD = "sitecopy/"
"""Before a script's type, this keeps the browser from running it, and tells the runtime to."""

_CLASSIC_TYPE = re.compile(rb"|(?:text|application)/(?:x-)?(?:java|ecma|j|live)script[\d.]*")
_XML_TEXT = re.compile(rb"<!\[CDATA\[(.*?)(?:\]\]>|\Z)|<!--.*?(?:-->|\Z)|([^<]+)", re.DOTALL)


class Script(NamedTuple):
    url: str
    adapted_href: str | None
    """Where its adapted form is, seen from the page, if it has one."""


def script_elements(
    page: bytes, *, with_handlers: bool = True, is_xml: bool = False
) -> Iterator[tuple[Tag, int]]:
    """Each script and each element with an event handler, and where its text ends."""
    return tags(page, ("script",), ("on[a-z]+",) if with_handlers else (), is_xml_like=is_xml)


def adapt_page(
    page: bytes,
    charset: str,
    script_at: Callable[[str], Script | None],
    *,
    with_handlers: bool = True,
    is_xml: bool = False,
) -> bytes:
    """`script_at` tells which saved script a rewritten `src` names."""
    page = in_utf_8(page, charset)
    adapter = _Adapter(charsets.query_codec(charset), script_at, is_xml=is_xml)
    edits: list[Splice] = []
    for tag, end in script_elements(page, with_handlers=with_handlers, is_xml=is_xml):
        edits += adapter.script(tag, end) if tag.name == "script" else adapter.handlers(tag)
    return edited(page, edits)


def _xml_text(piece: re.Match[bytes]) -> bytes:
    return piece[1] or DECODERS[Escape.MARKUP].decode(piece[2] or b"")


def _escaped(text: bytes) -> bytes:
    return text.replace(b"&", b"&amp;").replace(b"<", b"&lt;").replace(b"]]>", b"]]&gt;")


class _Adapter:
    def __init__(
        self, codec: str, script_at: Callable[[str], Script | None], *, is_xml: bool
    ) -> None:
        self._codec = codec
        self._is_xml = is_xml
        self._script_at = script_at
        self._after_module = False

    def script(self, tag: Tag, end: int) -> Iterator[Splice]:
        kind = tag.keyword("type")
        is_module = kind == b"module"
        if is_module or kind == b"importmap":
            self._after_module |= is_module
            yield set_attribute(tag, "type", HELD + kind.decode())
        elif not _CLASSIC_TYPE.fullmatch(kind):
            return
        code = tag.source.text[tag.end : end]
        code = _XML_TEXT.sub(_xml_text, code) if self._is_xml else code
        if "src" in tag.attributes:
            yield from self._external(tag, is_module)
        elif is_module:
            pieces = adapt(code.decode(self._codec, "replace"), None)
            yield set_attribute(tag, "sitecopy-pieces", json.dumps(plain_pieces(pieces)))
        elif kind != b"importmap" and (adapted := self._adapted(code)):
            yield Splice(tag.end, end, _escaped(adapted) if self._is_xml else adapted)

    def handlers(self, tag: Tag) -> Iterator[Splice]:
        for name, (start, _, _, end) in tag.attributes.items():
            if name.startswith("on") and (adapted := self._adapted(tag.get(name))):
                value = _escaped(adapted).replace(b'"', b"&quot;")
                yield Splice(start, end, b'%s="%s"' % (name.encode("latin-1"), value))

    def _external(self, tag: Tag, is_module: bool) -> Iterator[Splice]:
        if script := self._script_at(tag.get("src").decode("latin-1")):
            if "sitecopy-src" not in tag.attributes:
                yield set_attribute(tag, "sitecopy-src", script.url)
            if script.adapted_href and not is_module:
                yield set_attribute(tag, "src", script.adapted_href)
        is_deferred = "defer" in tag.attributes and "async" not in tag.attributes
        if is_deferred and self._after_module and not is_module:
            yield set_attribute(tag, "type", HELD + "defer")  # it must not overtake the modules

    def _adapted(self, code: bytes) -> bytes | None:
        if not may_need_adapting(code):
            return None
        try:
            text = code.decode(self._codec)
            adapted = as_classic(adapt(text, None))
            return None if adapted == text else adapted.encode(self._codec)
        except UnicodeError:
            return None  # the bytes around a change could not be kept
