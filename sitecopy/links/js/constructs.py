"""The constructs of JavaScript that take a URL.

A literal is rewritten only where the page navigates to it or shows it. Module specifiers and the
URLs of fetch, XHR and workers stay as written, for the offline runtime to resolve.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from tree_sitter import Node

from sitecopy.links import css, data, srcset, templates
from sitecopy.links.escapes import Escape
from sitecopy.links.findings import Findings, LinkKind
from sitecopy.links.js.chunks import ChunkMaps
from sitecopy.links.js.syntax import WINDOW, nodes_around, operands, string_values
from sitecopy.links.plan import Action
from sitecopy.links.shapes import role_by_shape
from sitecopy.links.source import Base, Source
from sitecopy.web.documents import Role

_LONGEST_NAME = 120
_WINDOW = re.compile(
    rb"(?:window|self|top|parent|opener|globalThis|document|frames)(?:[.\[].*)?"
    rb"|.*(?:contentWindow|contentDocument|ownerDocument|defaultView)|"
)
_METHOD = re.compile(rb"GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS", re.IGNORECASE)
_WRITES = re.compile(rb"""method["']?\s*+:\s*+["'](?!GET|HEAD)""", re.IGNORECASE)
_SPECIFIER = re.compile(rb"\.{0,2}/|https?://")
_URL_SIGN = re.compile(rb"[./?]")
_ATTRIBUTES = frozenset((b"src", b"srcset", b"href", b"poster", b"action"))


class _Member(NamedTuple):
    """The `a.b` and `c` of `a.b.c` or `a.b["c"]`. A plain name has no owner."""

    owner: bytes
    name: bytes


class ScriptReader:
    """Parses one script, and reports the URLs that its literals give to known constructs."""

    def __init__(
        self,
        found: Findings,
        code: Source,
        *,
        own: Base,
        tag: str,
        is_handler: bool,
        scan_code: Callable[[Findings, Source, str], None],
    ) -> None:
        """`own` is the script's own URL, for the few constructs that do not use the page's.

        `scan_code` reads a script that this one holds in a string.
        """
        self._found = found
        # Past the first window the parser may have lost its place, so nothing is changed.
        self._code = replace(code, read_only=True) if len(code.text) > WINDOW else code
        self._own = own
        self._tag = tag
        self._is_handler = is_handler
        self._scan_code = scan_code
        self._offset = 0

    def read(self, positions: Sequence[int], chunks: ChunkMaps | None) -> None:
        for node, offset in nodes_around(self._code.text, positions):
            self._offset = offset
            if chunks is not None:
                chunks.see(node, offset)
            field = node.child_by_field_name
            match node.type:
                case "import_statement" | "export_statement":
                    self._module(field("source"), is_static=True)
                case "assignment_expression":
                    self._assignment(self._member(field("left")), field("right"))
                case "augmented_assignment_expression":
                    if self._member(field("left")).name == b"innerHTML":
                        self._markup(field("right"))
                case "call_expression":
                    self._call(self._member(field("function")), operands(field("arguments")))
                case "new_expression":
                    self._new(self._member(field("constructor")).name, operands(field("arguments")))
                case "pair" if self._tag:
                    self._datum(field("value"), self._text(field("key")).strip(b"\"'"))
                case "array" if self._tag:
                    for item in operands(node):
                        self._datum(item, b"")

    def _datum(self, node: Node | None, key: bytes) -> None:
        """A string in an object or an array that a page gives to its scripts."""
        if node is None or node.type != "string" or self._found.data_guesses >= data.MAX_GUESSES:
            return
        for value in self._strings(node):
            texts = [value.text]
            if b"{" in value.text:
                position = self._offset + node.start_byte
                texts = templates.expand(value.text, self._code.text, position)
            for text in texts:
                data.report(self._found, replace(value, text=text), self._tag, key)

    def _assignment(self, target: _Member, value: Node | None) -> None:
        owner, name = target
        if name == b"location":
            if _WINDOW.fullmatch(owner):
                self._navigation(value, is_certain=bool(owner))
        elif not owner:
            return  # a variable
        elif name == b"href" and owner.endswith(b"location"):
            self._navigation(value)
        elif name in _ATTRIBUTES:
            self._attribute(name, value)
        elif name in (b"innerHTML", b"outerHTML"):
            self._markup(value)
        elif name in (b"background", b"backgroundImage"):
            for text in self._strings(value):
                css.scan(self._found, text, self._tag)

    def _call(self, function: _Member, arguments: list[Node]) -> None:
        if not arguments:
            return
        owner, name = function
        first, second = arguments[0], arguments[1] if len(arguments) > 1 else None
        keyword = self._text(first)[1:-1] if first.type == "string" else b""
        match name:
            case b"import" if not owner:
                self._module(first)
            case b"fetch":
                self._request(first, is_read=not _WRITES.search(self._text(second, 1000)))
            case b"getJSON" | b"getScript":
                self._request(first)
            case b"open" if _METHOD.fullmatch(keyword):
                self._request(second, is_read=keyword.upper() in (b"GET", b"HEAD"))
            case b"open" | b"navigate" if _WINDOW.fullmatch(owner) and b"document" not in owner:
                self._navigation(first, is_certain=owner == b"window")
            case b"assign" | b"replace" if owner.endswith(b"location") and second is None:
                self._navigation(first)
            case b"write" | b"writeln":
                for argument in arguments:
                    self._markup(argument)
            case b"insertAdjacentHTML":
                self._markup(second)
            case b"setAttribute" | b"attr" if keyword in _ATTRIBUTES:
                self._attribute(keyword, second)
            case b"importScripts":
                for argument in arguments:
                    self._request(argument, base=self._own)
            case b"addModule" | b"register" if owner.lower().endswith((b"worklet", b"worker")):
                self._request(first)
            case b"parse" if owner == b"JSON" and self._tag:
                for text in self._strings(first):
                    data.scan(self._found, text, self._tag)
            case b"setTimeout" | b"setInterval" | b"eval" | b"Function":
                for code in self._strings(arguments[-1] if name == b"Function" else first):
                    self._scan_code(self._found, code, self._tag)
            case _ if self._is_handler:
                self._file_names(arguments)

    def _new(self, name: bytes, arguments: list[Node]) -> None:
        if not arguments:
            return
        second = self._text(arguments[1], 1000) if len(arguments) > 1 else b""
        if name in (b"Worker", b"SharedWorker", b"Request"):
            self._request(arguments[0], is_read=not _WRITES.search(second))
        elif name == b"URL" and second == b"import.meta.url":
            self._request(arguments[0], base=self._own)
        elif name == b"Function":
            self._call(_Member(b"", name), arguments)
        elif name == b"Audio":
            self._attribute(b"src", arguments[0])

    def _module(self, specifier: Node | None, *, is_static: bool = False) -> None:
        for text in self._strings(specifier):
            self._found.needs_origin = True
            if _SPECIFIER.match(text.text):  # a bare name is for an import map to resolve
                kind = LinkKind(Role.ASSET, self._tag, action=None, is_certain=is_static)
                self._found.link(replace(text, base=self._own), kind)

    def _request(self, url: Node | None, *, is_read: bool = True, base: Base | None = None) -> None:
        for text in self._strings(url):
            self._found.needs_origin |= base is None
            if is_read and (base is None or text.text.strip(b"./")):  # not the script's directory
                kind = LinkKind(Role.ASSET, self._tag, action=None)
                self._found.link(replace(text, base=base or text.base), kind)

    def _navigation(self, url: Node | None, *, is_certain: bool = True) -> None:
        for text in self._strings(url):
            if text.text and (is_certain or role_by_shape(text.text, Role.PAGE) is not None):
                self._found.link(text, LinkKind(Role.PAGE, self._tag))

    def _attribute(self, name: bytes, value: Node | None) -> None:
        """The object may be no element at all, so the value must look the part."""
        for text in self._strings(value):
            if not _URL_SIGN.search(text.text):
                continue
            if name == b"srcset":
                srcset.scan(self._found, text, LinkKind(Role.ASSET, self._tag))
                continue
            usual = Role.PAGE if name in (b"href", b"action") else Role.ASSET
            role = role_by_shape(text.text, usual)
            if role is None and (name == b"action" or b" " in text.text):
                continue
            action = Action.LINK_IF_SAVED if role is None else Action.LINK
            if name == b"action":
                role = Role.INERT
            elif role is Role.PAGE and usual is Role.ASSET:
                role = Role.FRAME
            kind = LinkKind(usual if role is None else role, self._tag, action=action)
            self._found.link(text, kind)

    def _markup(self, value: Node | None) -> None:
        for text in self._strings(value):
            if b"<" in text.text:
                self._found.scan_markup(text)

    def _file_names(self, arguments: list[Node]) -> None:
        """A handler such as `popup('a.html')` hands a URL to a function that is out of sight."""
        for argument in arguments:
            for text in self._strings(argument):
                if (role := role_by_shape(text.text)) is not None:
                    self._found.link(text, LinkKind(role, self._tag, action=None))

    def _strings(self, node: Node | None) -> Iterator[Source]:
        for pieces in () if node is None else string_values(node, self._offset):
            yield self._code.joined(pieces, Escape.STRING)

    def _member(self, node: Node | None) -> _Member:
        if node is None or node.type not in ("member_expression", "subscript_expression"):
            return _Member(b"", self._text(node))
        owner = self._text(node.child_by_field_name("object")) or b"(long)"
        if node.type == "member_expression":
            return _Member(owner, self._text(node.child_by_field_name("property")))
        index = node.child_by_field_name("index")
        name = self._text(index)[1:-1] if index and index.type == "string" else b""
        return _Member(owner, name)

    def _text(self, node: Node | None, longest: int = _LONGEST_NAME) -> bytes:
        """Empty if it is long: copying each link of a chain of calls would take quadratic time."""
        if node is None or node.end_byte - node.start_byte > longest:
            return b""
        return self._code.text[self._offset + node.start_byte : self._offset + node.end_byte]
