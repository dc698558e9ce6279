"""webpack's chunk maps: the expression that gives a chunk's file, worked out for every chunk."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import replace

from tree_sitter import Node

from sitecopy.links.findings import Findings, LinkKind
from sitecopy.links.js.syntax import operands, operator_of
from sitecopy.links.source import Base, Source
from sitecopy.web.documents import Role

_PUBLIC_PATH = re.compile(
    rb"""[\w$]\.p\s*+=\s*+(?P<computed>[\w$]++\s*+\+\s*+)?["'](?P<path>[^"'\s]*+)["']"""
)
_LOADED = re.compile(rb"""\.e\(\s*+(?:/\*[^*]*+\*/\s*+)?(?:(\d[\de]*+)|"([\w~.-]++)")\s*+\)""")
_CHUNK_FILE = re.compile(rb"\.(?:m?js|css)(?:\?|\Z)")
_FUNCTIONS = ("arrow_function", "function_expression")
_DEEPEST = 12
_MOST_PARTS = 32
_MOST_CHUNKS = 20_000
_MOST_MAPS = 16

_Name = Callable[[bytes], bytes | None]
"""From a chunk's id to a piece of its file's name; None where JavaScript has `undefined`."""


class ChunkMaps:
    """Is shown a script's nodes, outermost first, and reports the chunks that they name."""

    def __init__(self, found: Findings, code: Source, own: Base, signs: list[int]) -> None:
        """`signs` are the positions at which the script seems to name its chunks."""
        self._found = found
        self._code = code
        self._own = own
        self._signs = signs
        self._offset = 0
        self._read_until = 0
        self._maps_read = 0
        self._ids: dict[bytes, None] = {}
        self._has_table = False

    def see(self, node: Node, offset: int) -> None:
        start, end = offset + node.start_byte, offset + node.end_byte
        index = bisect_left(self._signs, start)
        if start < self._read_until or index == len(self._signs) or self._signs[index] >= end:
            return
        expression = _name_expression(node, self._signs[index] - offset)
        if expression is not None and self._maps_read < _MOST_MAPS:
            self._offset, self._read_until = offset, end
            self._maps_read += 1
            self._report(expression)

    def _report(self, expression: Node) -> None:
        self._ids, self._has_table = {}, False
        name_of = self._compile(expression, 0)
        loaded = [_number(m[1]) if m[1] else m[2] for m in _LOADED.finditer(self._code.text)]
        source = replace(self._code, base=self._base(), read_only=True)
        for chunk in [*self._ids, *loaded][:_MOST_CHUNKS]:
            if (name := name_of(chunk)) and _CHUNK_FILE.search(name):
                self._found.link(replace(source, text=name), LinkKind(Role.ASSET, action=None))
        if not (self._has_table or loaded) and (name_of(b"?") or b"").endswith(b".js"):
            self._found.browser_sign = "its bundle loads chunks that it does not list"

    def _base(self) -> Base:
        """Without a public path in so many letters, webpack goes by its script's URL."""
        public = _PUBLIC_PATH.search(self._code.text)
        if public is None:
            return self._own
        return Base(self._own if public["computed"] else self._code.base, public["path"] or b"./")

    def _compile(self, node: Node, depth: int) -> _Name:
        node, operator = _bare(node), operator_of(_bare(node))
        if depth > _DEEPEST:
            return _undefined
        if node.type == "identifier":
            return lambda chunk: chunk
        if node.type in ("string", "number"):
            literal = self._literal(node)
            return lambda _: literal
        if node.type == "member_expression" and self._text(node).endswith(b".p"):
            return lambda _: b""
        if node.type == "subscript_expression":
            return self._table(_bare(operands(node)[0])).get
        if node.type == "ternary_expression":
            return self._cases(node, depth)
        if operator == "||":
            first, *rest = (self._compile(part, depth + 1) for part in operands(node))
            return lambda chunk: first(chunk) or (rest[0](chunk) if rest else None)
        if operator == "+" or node.type == "template_string":
            return self._joined(node, depth)
        return _undefined

    def _table(self, node: Node) -> dict[bytes, bytes]:
        pairs = (operands(pair) for pair in operands(node) if pair.type == "pair")
        table = {
            self._literal(pair[0]): self._literal(pair[-1])
            for pair in pairs
            if pair[-1].type == "string"
        }
        self._ids |= dict.fromkeys(table)
        self._has_table |= bool(table)
        return table

    def _cases(self, node: Node, depth: int) -> _Name:
        """`7 === id ? a : 9 === id ? b : c`"""
        cases: dict[bytes, _Name] = {}
        while node.type == "ternary_expression" and len(parts := operands(node)) == 3:
            for side in operands(_bare(parts[0])):
                if side.type in ("string", "number"):
                    cases[self._literal(side)] = self._compile(parts[1], depth + 1)
                    break
            node = _bare(parts[2])
        self._ids |= dict.fromkeys(cases)
        otherwise = self._compile(node, depth + 1)
        return lambda chunk: cases.get(chunk, otherwise)(chunk)

    def _joined(self, node: Node, depth: int) -> _Name:
        nodes: list[Node] = []
        while operator_of(node) == "+" and len(sides := operands(node)) == 2:
            node = sides[0]
            nodes.append(sides[1])
        nodes += reversed(operands(node)) if node.type == "template_string" else [node]
        if len(nodes) > _MOST_PARTS:
            return _undefined
        parts = [self._piece(part, depth + 1) for part in reversed(nodes)]

        def joined(chunk: bytes) -> bytes | None:
            pieces = [part(chunk) for part in parts]
            return None if None in pieces else b"".join(filter(None, pieces))

        return joined

    def _piece(self, node: Node, depth: int) -> _Name:
        if node.type == "string_fragment":
            text = self._text(node)
            return lambda _: text
        return self._compile(node, depth)

    def _literal(self, node: Node) -> bytes:
        text = self._text(node)
        if node.type == "string":
            return text[1:-1]
        return _number(text) if node.type == "number" else text

    def _text(self, node: Node) -> bytes:
        return self._code.text[self._offset + node.start_byte : self._offset + node.end_byte]


def _name_expression(node: Node, sign: int) -> Node | None:
    """What `x.u = id => …` returns (webpack 5), or a sum with a table in it (webpack 4)."""
    if operator_of(node) == "+":
        is_call = any(n.type == "call_expression" and n.end_byte > sign for n in operands(node))
        return None if is_call else node
    value = node.child_by_field_name("right") if node.type == "assignment_expression" else None
    if value is None or value.type not in _FUNCTIONS or sign >= value.start_byte:
        return None
    body = value.child_by_field_name("body")
    if body is None or body.type != "statement_block":
        return body
    returns = [operands(line) for line in operands(body) if line.type == "return_statement"]
    return returns[-1][0] if returns and returns[-1] else None


def _bare(node: Node) -> Node:
    while node.type in ("parenthesized_expression", "template_substitution") and operands(node):
        node = operands(node)[-1]
    return node


def _number(written: bytes) -> bytes:
    """A minifier writes 1000 as 1e3."""
    short = re.fullmatch(rb"(\d++)e(\d)", written)
    return short[1] + b"0" * int(short[2]) if short else written


def _undefined(_: bytes) -> None:
    return None
