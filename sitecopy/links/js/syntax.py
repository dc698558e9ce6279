"""JavaScript's syntax tree, from tree-sitter, at a bounded cost in time and memory."""

from __future__ import annotations

import time
from bisect import bisect_left
from collections.abc import Iterator, Sequence

import tree_sitter_javascript
from tree_sitter import Language, Node, Parser, Point

from sitecopy.links.findings import UNKNOWN

WINDOW = 512 * 1024
"""How much is parsed at a time. A tree takes up to 50 times the size of its text."""

Pieces = list[tuple[int, int] | bytes]
"""A string value: the stretches of source that spell it, and UNKNOWN for computed parts."""

_LANGUAGE = Language(tree_sitter_javascript.language())
_CHUNK = 1024
_REREADS = 16
_SECONDS_PER_BYTE = 1e-5  # some 30 times what dense code takes
_CUTS_TRIED = 64


def nodes_around(code: bytes, positions: Sequence[int]) -> Iterator[tuple[Node, int]]:
    """Each node that covers one of the sorted `positions`, and the offset of its own positions."""
    offset = 0
    while offset <= positions[-1]:
        window = code[offset : offset + WINDOW]
        root = _parse(window)
        size = len(window) if offset + WINDOW >= len(code) else _last_statement_end(root, window)
        stack = [root]
        while stack:
            node = stack.pop()
            yield node, offset
            for child in reversed(node.named_children):
                index = bisect_left(positions, offset + child.start_byte)
                if index < len(positions) and positions[index] < offset + min(child.end_byte, size):
                    stack.append(child)
        offset += size


def _parse(code: bytes) -> Node:
    """Recovery from errors can take quadratic time; the parser then sees an early end."""
    budget = _REREADS * (len(code) + _CHUNK)
    deadline = time.thread_time() + 0.1 + len(code) * _SECONDS_PER_BYTE

    def read(position: int, _: Point) -> bytes:
        nonlocal budget
        chunk = code[position : position + _CHUNK]
        budget -= len(chunk)
        return chunk if budget > 0 and time.thread_time() < deadline else b""

    return Parser(_LANGUAGE).parse(code if len(code) <= _CHUNK else read).root_node


def _last_statement_end(root: Node, window: bytes) -> int:
    """A place to go on from that is not inside a string, a comment or a regular expression."""
    position = len(window) * 7 // 8  # a literal that the window cuts short is read as code
    for _ in range(_CUTS_TRIED):
        position = window.rfind(b";", len(window) // 2, position)
        if position < 0:
            break
        token = root.descendant_for_byte_range(position, position + 1)
        if token is None:
            break
        if token.type == ";":
            return position + 1
        if token.child_count == 0:
            position = token.start_byte
    return len(window)


def operands(node: Node | None) -> list[Node]:
    """The arguments in a list of them, or the like."""
    return [] if node is None else [n for n in node.named_children if n.type != "comment"]


def string_values(node: Node, offset: int) -> Iterator[Pieces]:
    """What an expression may come to, as far as its literals tell."""
    stack = [node]
    while stack:
        node = stack.pop()
        if node.type == "parenthesized_expression":
            stack += operands(node)
        elif node.type == "ternary_expression":
            stack += reversed(operands(node)[1:])
        elif operator_of(node) in ("||", "??"):
            stack += reversed(operands(node))
        elif set(pieces := _concatenation(node, offset)) - {UNKNOWN}:
            yield pieces


def operator_of(node: Node) -> str | None:
    operator = node.child_by_field_name("operator") if node.type == "binary_expression" else None
    return None if operator is None else operator.type


def _concatenation(node: Node, offset: int) -> Pieces:
    pieces: Pieces = []
    stack = [node]
    while stack:
        node = stack.pop()
        if node.type == "parenthesized_expression" or operator_of(node) == "+":
            stack += reversed(operands(node))
        elif node.type in ("string", "template_string") and not node.has_error:
            start = node.start_byte + 1
            for child in node.named_children:
                if child.type == "template_substitution":
                    pieces += (offset + start, offset + child.start_byte), UNKNOWN
                    start = child.end_byte
            pieces.append((offset + start, offset + node.end_byte - 1))
        else:
            pieces.append(UNKNOWN)
    return pieces
