"""Adapt JavaScript to the offline runtime.

Only what the runtime cannot patch is changed: imports, `import.meta`, and uses of `location`,
`href`, `src` and `eval`. A changed read passes its value through a function that leaves everything
but the page's location and the copy's own file names alone, so no scope analysis is needed.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

RUNTIME = "__sitecopy"

_LARGEST_REMEMBERED = 1 << 19
_WORD = re.compile(rb"(?:location|href|src|import|export|eval)\b")
# Cheap tests that spare the parser a large script that only holds data.
_CLASSIC = (
    re.compile(rb"eval(?<![\w$\"']eval)\s*\("),
    re.compile(rb"\.(?:location|href|src)\b(?![\"'])"),
    re.compile(rb"import(?<![\w$.\"']import)\s*\((?!\w+ \w+\)|\))"),
    re.compile(rb"location(?<![\w$\"'/#-]location)(?:\.\w|\s*[=;,)}\]\[+?|&\r\n]|$)"),
    re.compile(rb"location(?:(?<=\[[\"']location)[\"']\]|:[\w$ ]+[^{}]{0,200}\}\s*=[^=>])"),
)
# A pattern that begins with one word is found ten times as quickly as one with a choice of words.
_MODULE = (
    re.compile(rb"import\s*(?:[\"'][\w@./#~$]|\.\s*meta)"),
    re.compile(rb"from\s*[\"'][\w@./#~$]"),
)
_WRITTEN_TO = {
    "assignment_expression": "left",
    "augmented_assignment_expression": "left",
    "assignment_pattern": "left",
    "for_in_statement": "left",
    "update_expression": "argument",
    "pair_pattern": "value",
}
_EVALS = (b"eval", b"window.eval", b"self.eval", b"globalThis.eval")
_CHAIN = {"member_expression": "object", "subscript_expression": "object"}
_CALLS = {"call_expression": "function", "new_expression": "constructor"}
# Where the name `location` is certainly read: the parent's type, and the field if not any.
_READS = {
    **_CHAIN,
    "arguments": "",
    "array": "",
    "binary_expression": "",
    "return_statement": "",
    "spread_element": "",
    "template_substitution": "",
    "ternary_expression": "",
    "assignment_expression": "right",
    "assignment_pattern": "right",
    "arrow_function": "body",
    "pair": "value",
    "variable_declarator": "value",
}


class Substitution(NamedTuple):
    """Text that the runtime runs in place of what the server sent."""

    was: str
    now: str


class Import(NamedTuple):
    """A static import's specifier, which the runtime replaces when it links the module."""

    was: str
    specifier: str


Piece = str | Substitution | Import


class _ScriptEdit(NamedTuple):
    """A span of the source, and what stands in its place."""

    start: int
    end: int
    now: str
    is_import: bool = False


def may_need_adapting(source: bytes) -> bool:
    """False only for a classic script that would come out of `adapt` unchanged."""
    return any(sign.search(source) for sign in _CLASSIC)


def adapt(text: str, url: str | None) -> Sequence[Piece]:
    """The script at `url` (None if inline), cut at each place that must change."""
    return _remembered(text, url) if len(text) <= _LARGEST_REMEMBERED else _adapt(text, url)


def _adapt(text: str, url: str | None) -> Sequence[Piece]:
    source = text.encode(errors="surrogatepass")
    if not may_need_adapting(source) and not any(sign.search(source) for sign in _MODULE):
        return [text]
    root = _parser().parse(source).root_node
    edits: list[_ScriptEdit] = []
    for word in _WORD.finditer(source):
        node = root.descendant_for_byte_range(*word.span())
        if node is not None and node.byte_range == word.span() and node.parent is not None:
            edits.extend(_edits(node, node.parent, word.group(), url))

    def cut(start: int, end: int | None) -> str:
        return source[start:end].decode(errors="surrogatepass")

    pieces: list[Piece] = []
    done = 0
    for start, end, now, is_import in sorted(edits, key=lambda edit: edit[:2]):
        pieces += [cut(done, start), (Import if is_import else Substitution)(cut(start, end), now)]
        done = end
    return [piece for piece in (*pieces, cut(done, None)) if piece != ""]


_remembered = lru_cache(maxsize=32)(_adapt)


def as_classic(pieces: Sequence[Piece]) -> str:
    """The adapted text of a script that the browser loads by itself."""
    return "".join(
        piece
        if isinstance(piece, str)
        else piece.now
        if isinstance(piece, Substitution)
        else piece.was
        for piece in pieces
    )


@cache
def _parser() -> Parser:
    import tree_sitter_javascript
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_javascript.language()))


def _edits(node: Node, parent: Node, word: bytes, url: str | None) -> Iterator[_ScriptEdit]:
    if word in (b"import", b"export"):
        if node.type in ("import", "export"):
            yield from _module_edits(node, parent, url)
    elif word == b"eval":
        yield from _eval_edits(parent if parent.type == "member_expression" else node)
    elif node.type == "property_identifier" and parent.type == "member_expression":
        yield from _member_edits(parent, word)
    elif word == b"location" and parent.type == "string":
        member = parent.parent
        if member and member.type == "subscript_expression" and _fills(parent, member, "index"):
            yield from _member_edits(member, word)
    elif word == b"location" and parent.type == "pair_pattern" and _fills(node, parent, "key"):
        declarator = parent.parent and parent.parent.parent
        value = declarator and declarator.child_by_field_name("value")
        if value and value.text in (b"window", b"document", b"self", b"globalThis"):
            yield from _wrap(value, "owner(")
    elif word == b"location" and node.type == "shorthand_property_identifier":
        yield _ScriptEdit(node.end_byte, node.end_byte, f":{RUNTIME}.read(location)")
    elif word == b"location" and node.type == "identifier":
        if parent.type == "assignment_expression" and _fills(node, parent, "left"):
            if value := parent.child_by_field_name("right"):
                yield from _wrap(value, "assigned(location,")
        elif parent.type in _READS and _fills(node, parent, _READS[parent.type]):
            yield from _read(node)


def _module_edits(keyword: Node, parent: Node, url: str | None) -> Iterator[_ScriptEdit]:
    if parent.type == "import" and parent.parent is not None:  # the callee wraps its keyword
        parent = parent.parent
    importer = "null" if url is None else "'" + re.sub(r"[\\']", r"\\\g<0>", url) + "'"
    if parent.type == "meta_property":
        yield _ScriptEdit(parent.start_byte, parent.end_byte, f"{RUNTIME}.meta({importer})")
    elif parent.type == "call_expression":
        if arguments := parent.child_by_field_name("arguments"):
            call = f"{RUNTIME}.import({importer},"
            yield _ScriptEdit(keyword.start_byte, arguments.start_byte + 1, call)
    elif source := parent.child_by_field_name("source"):
        yield _ScriptEdit(source.start_byte, source.end_byte, _string_value(source), is_import=True)


def _eval_edits(callee: Node) -> Iterator[_ScriptEdit]:
    """Only the argument is changed, so that the code still sees the caller's variables."""
    call = callee.parent
    if callee.text not in _EVALS or not call or call.type != "call_expression":
        return
    arguments = call.child_by_field_name("arguments")
    if arguments and arguments.type == "arguments" and not arguments.has_error:
        yield _ScriptEdit(arguments.start_byte, arguments.start_byte + 1, f"({RUNTIME}.code(")
        yield _ScriptEdit(arguments.end_byte - 1, arguments.end_byte, "))")


def _member_edits(member: Node, word: bytes) -> Iterator[_ScriptEdit]:
    parent, owner = member.parent, member.child_by_field_name("object")
    if parent is None or owner is None:
        return
    is_assigned = parent.type == "assignment_expression" and _fills(member, parent, "left")
    if word == b"location" and is_assigned and owner.type != "super":
        yield from _wrap(owner, "owner(")
    elif _is_plain_read(member):
        yield from _read(member)


def _is_plain_read(node: Node) -> bool:
    """Not assigned to, deleted, or called with its owner as `this`."""
    while node.parent is not None and node.parent.type == "parenthesized_expression":
        node = node.parent
    parent = node.parent
    if parent is None or parent.type in ("array_pattern", "rest_pattern", "ERROR"):
        return False
    if parent.type == "unary_expression":
        return parent.children[0].type != "delete"
    field = _WRITTEN_TO.get(parent.type) or _CALLS.get(parent.type)
    return field is None or not _fills(node, parent, field)


def _read(node: Node) -> Iterator[_ScriptEdit]:
    if _is_constructor(node):  # new read(x).Y() would construct `read`
        return
    yield from _wrap(node, "read(")
    # The call ends an optional chain, which the next link must therefore start again.
    parent = node.parent
    if parent and parent.type in _CHAIN and _fills(node, parent, "object") and _is_optional(node):
        link = next(child for child in parent.children[1:] if child.type != "comment")
        if link.type != "optional_chain":
            yield _ScriptEdit(link.start_byte, link.end_byte, "?." if link.type == "." else "?.[")


def _wrap(node: Node, call: str) -> Iterator[_ScriptEdit]:
    # The space keeps a minified `return(a).href` from becoming one word.
    yield _ScriptEdit(node.start_byte, node.start_byte, f" {RUNTIME}.{call}")
    yield _ScriptEdit(node.end_byte, node.end_byte, ")")


def _fills(node: Node, parent: Node, field: str) -> bool:
    return not field or parent.child_by_field_name(field) == node


def _is_constructor(node: Node) -> bool:
    while (parent := node.parent) and parent.type in _CHAIN and _fills(node, parent, "object"):
        node = parent
    return parent is not None and parent.type == "new_expression"


def _is_optional(node: Node | None) -> bool:
    while node is not None and (field := _CHAIN.get(node.type) or _CALLS.get(node.type)):
        if any(child.type == "optional_chain" for child in node.children):
            return True
        node = node.child_by_field_name(field)
    return False


def _string_value(node: Node) -> str:
    def character(escape: re.Match[str]) -> str:
        digits = escape[1] or escape[2] or escape[3]
        return chr(min(int(digits, 16), 0x10FFFF)) if digits else escape[4]

    text = (node.text or b"").decode(errors="replace")[1:-1]
    return re.sub(
        r"\\(?:x([\da-fA-F]{2})|u([\da-fA-F]{4})|u\{([\da-fA-F]+)\}|(.))", character, text
    )
