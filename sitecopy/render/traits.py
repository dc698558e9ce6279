"""What can be told from a page's markup about the code that it runs, and what that may act on."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from urllib.parse import unquote

from sitecopy.folder.offline.pages import script_elements
from sitecopy.links.js.conditions import DIGITS, Condition, Subject
from sitecopy.web import urls
from sitecopy.web.documents import Document, Role

_LITERAL = re.compile(rb""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|\d+""")
_NAME = re.compile(rb"[A-Za-z_$][\w$]*+")
_VALUES = frozenset((b"true", b"false", b"null", b"undefined"))
_DATA_ATTRIBUTE = re.compile(rb" (data-[a-z][a-z-]*+)=")
_HANDLER = re.compile(rb"""\son[a-z]++\s*+=\s*+(?:"([^"]*+)|'([^']*+)|([^\s>]*+))""", re.I)
_SCRIPT_URL = re.compile(rb"""avascript:(?:(?<=".{10})([^"]*+)|([^'>]*+))""")
_CONTROL = re.compile(rb"<(button|select|iframe|BUTTON|SELECT|IFRAME)\b([^<>]{0,2000}+)")
_CLASS = re.compile(rb"""\sclass=["']?([^"'=]*+)""", re.I)
_VARIABLE = re.compile(rb"""(?:\b(?:var|let|const)\s++|window\.)([\w$]{4,}+)\s*+=\s*+["']""")
_BODY = re.compile(rb"<body\b[^<>]{0,5000}+", re.I)
_CLOCK = re.compile(rb"(?<=[?&=])1\d{9}(?:\d{3})?\b")
_DIGITS = re.compile(rb"\d+")
_NUMBERS = (re.compile(rb"^[^?]*\d"), re.compile(rb"/\d+(?:[/.?]|$)"), re.compile(rb"\b\d{4}\b"))
_SHORT = 4


@dataclass(frozen=True, slots=True)
class PageTraits:
    url: str
    body: bytes
    title: str
    family: str
    """Equal for pages that run the same code."""
    script_files: frozenset[str]
    code: bytes
    """That of its inline scripts."""
    marks: frozenset[bytes]
    """The kinds of data, handlers, controls and frames that it has."""

    @classmethod
    def of(cls, url: str, body: bytes, document: Document) -> PageTraits:
        files, inline = set(), []
        for tag, end in script_elements(body, with_handlers=False):
            if "src" in tag.attributes:
                source = _CLOCK.sub(b"", tag.get("src")).decode("latin-1")
                files.add(urls.resolve(source, document.base or url) or "")
            elif b"json" not in tag.keyword("type"):
                inline.append(body[tag.end : end])
        kin = {urls.split(url).origin.encode(), *map(str.encode, files), *map(_shape, inline)}
        family = hashlib.sha256(b"\0".join(sorted(kin))).hexdigest()
        marks = frozenset(_marks(url, body, document))
        return cls(url, body, document.title, family, frozenset(files), b"\n".join(inline), marks)

    @property
    def variables(self) -> frozenset[bytes]:
        """The names that its own code gives a text, for other scripts to read."""
        return frozenset(_VARIABLE.findall(self.code))

    def meets(self, conditions: Iterable[Condition]) -> bytes:
        """Equal for pages for which the same of these tests may come out true."""
        parts = urls.split(self.url)
        tag = _BODY.search(self.body)
        texts = {
            Subject.ADDRESS: unquote(parts.path + parts.query).encode(errors="replace").lower(),
            Subject.TITLE: self.title.encode(errors="replace").lower(),
            Subject.BODY: tag[0].lower() if tag else b"",
            Subject.VARIABLE: self.code.lower(),
        }
        met = {_met(text, texts[subject], subject) for subject, text in conditions}
        return b"meets " + b"\0".join(sorted(met - {b""}))


def _met(wanted: bytes, text: bytes, subject: Subject) -> bytes:
    if wanted == DIGITS:
        numbers = _NUMBERS if subject is Subject.ADDRESS else ()
        return b"".join(shape.pattern for shape in numbers if shape.search(text))
    wanted = wanted.lower()
    if not wanted.strip(b"/?#&=.-_ "):
        return wanted if wanted == text else b""
    if wanted not in text:
        return b""
    if len(wanted) >= _SHORT:
        return wanted
    return wanted if re.search(rb"(?<![a-z])%s(?![a-z])" % re.escape(wanted), text) else b""


def _shape(code: bytes) -> bytes:
    """The same for code that differs only in its data."""
    return b" ".join(sorted(set(_NAME.findall(_LITERAL.sub(b" ", code))) - _VALUES))


def _marks(url: str, body: bytes, document: Document) -> Iterator[bytes]:
    yield from _DATA_ATTRIBUTE.findall(body)
    own = urls.split(url).origin + "/"
    for link in document.links:
        if link.role is Role.FRAME and link.url.startswith(own):  # its scripts may need this page
            yield b"frames " + _DIGITS.sub(b"", link.url.partition("?")[0].encode())
    handlers = _HANDLER.findall(body) if document.may_have_handlers else []
    for code in {b"".join(found) for found in (*handlers, *_SCRIPT_URL.findall(body))}:
        yield b"runs " + _shape(code.replace(b"&quot;", b'"').replace(b"&#39;", b"'"))
    for name, attributes in set(_CONTROL.findall(body)):
        classes = _CLASS.search(attributes)
        yield b"<%s %s" % (name, _DIGITS.sub(b"", classes[1]) if classes else b"")
