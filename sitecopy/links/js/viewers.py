"""What a script gives to a viewer: the URL of a description, or one that is written out."""

from __future__ import annotations

from tree_sitter import Node

from sitecopy.links import mentions
from sitecopy.links.escapes import DECODERS, Escape
from sitecopy.links.findings import Findings
from sitecopy.links.js.syntax import nodes_around
from sitecopy.links.source import Source
from sitecopy.links.viewers import descriptions
from sitecopy.links.viewers.model import Whereabouts
from sitecopy.web.media import VIEWER_SIGN

_DEEPEST = 48


def scan(found: Findings, code: Source, tag: str, where: Whereabouts) -> None:
    """`tag` is empty for a file."""
    text = code.text
    if not found.scripts:
        return
    mentions.in_code(found, code, tag)
    if descriptions.may_be_in(text):
        for node, offset in nodes_around(text, [at.start() for at in VIEWER_SIGN.finditer(text)]):
            if node.type == "object" and not _is_in_literal(node):
                value = _literal(node, text, offset, _DEEPEST)
                found.descriptions += descriptions.in_value(value, where)


def _is_in_literal(node: Node) -> bool:
    outer = node.parent
    for _ in range(_DEEPEST):
        if outer is None or outer.type != "array":
            break
        outer = outer.parent
    return outer is not None and outer.type == "pair"


def _literal(node: Node | None, code: bytes, offset: int, room: int) -> object:
    """What is computed in it is None."""
    if node is None or not room:
        return None
    if node.type == "array":
        return [_literal(item, code, offset, room - 1) for item in node.named_children]
    if node.type == "object":
        pairs = (pair.child_by_field_name for pair in node.named_children if pair.type == "pair")
        return {
            str(_literal(field("key"), code, offset, 1)): _literal(
                field("value"), code, offset, room - 1
            )
            for field in pairs
        }
    is_string = node.type in ("string", "template_string")
    if not (is_string or node.type in ("number", "property_identifier")):
        return None
    written = code[offset + node.start_byte : offset + node.end_byte]
    if node.type == "template_string" and b"${" in written:
        return None
    plain = DECODERS[Escape.STRING].decode(written[1:-1]) if is_string else written
    return plain.decode(errors="replace")
