"""What a script compares a page's address or name with, to decide what to do there.

From each place that reads one of those, the value is followed through variables and calls to the
tests that it meets. Names are matched by their spelling within the enclosing function.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from enum import Enum
from itertools import islice
from typing import NamedTuple

from tree_sitter import Node

from sitecopy.links.js.syntax import nodes_around, operands, operator_of

DIGITS = b"\\d"
"""In place of a text, for a regular expression that looks for numbers."""


class Subject(Enum):
    """What is tested, with the code that reads it."""

    ADDRESS = rb"location(?![\w\"':]|\s++\w|\s*+=[^=]|\.(?:hash|host|origin|proto|port|re|assign))"
    URL = rb"URL\b(?<=document\.URL)"
    TITLE = rb"document\.title\b(?!\s*+=[^=])"
    BODY = (
        rb"""body(?:\.(?:id|class\w++|dataset|getAttribute)\b|["']\)\.(?:hasClass|attr|data)\b)"""
    )
    VARIABLE = b""
    """One that the page's own code sets."""


class Condition(NamedTuple):
    subject: Subject
    text: bytes


_MOST_STEPS = 4000
_MOST_HOPS = 4
_MOST_LITERALS = 200
_NEAR = 20_000
_EQUALITY = ("==", "===", "!=", "!==", "in")
_SEARCHES = re.compile(
    rb"includes|startsWith|endsWith|(?:lastI|i)ndexOf|match|search|test|exec|inArray"
    rb"|get|has|hasOwnProperty|hasClass|contains|is"
)
_FUNCTIONS = ("function_declaration", "function_expression", "arrow_function", "method_definition")
_CARRIERS = (
    *("binary_expression", "parenthesized_expression", "ternary_expression"),
    *("template_substitution", "template_string", "await_expression", "spread_element"),
)
_PARTS = re.compile(rb"pathname|href|search|searchParams|title|id|class\w++|dataset")
_LIKE_A_NAME = re.compile(rb"[\w\x80-\xff/.?=&%~:, -]{1,100}")
_LITERALS = ("string_fragment", "property_identifier", "shorthand_property_identifier", "number")
_NAMES = ("identifier", "member_expression", "subscript_expression")
_WORD = re.compile(rb"(?<![\\\w$])[A-Za-z_$][\w$-]*+")
_ESCAPE_OR_CLASS = re.compile(rb"\\.|\[[^\]]*+\]")
_QUOTED_PATH = re.compile(rb"""["'`](/[\w/.-]{1,200}+|[\w/-]{1,200}+\.(?:html?|php))["'`]""")


def conditions_in(code: bytes, variables: Collection[bytes] = ()) -> set[Condition]:
    """`variables` are the names that pages set for their scripts to read."""
    readers = {subject: subject.value for subject in Subject if subject.value}
    if variables:
        readers[Subject.VARIABLE] = rb"\b(?:%s)\b" % b"|".join(map(re.escape, sorted(variables)))
    places = sorted(
        (match.start(), subject.name)
        for subject, pattern in readers.items()
        for match in islice(re.finditer(pattern, code), _MOST_LITERALS)
    )
    found: set[Condition] = set()
    for root, offset in nodes_around(code, [place for place, _ in places]) if places else ():
        if root.parent is not None:
            continue
        for subject in readers:
            starts = [place - offset for place, name in places if name == subject.name]
            tracer = _Tracer(root, code[offset : offset + root.end_byte])
            tested = Subject.ADDRESS if subject is Subject.URL else subject
            found.update(Condition(tested, text) for text in tracer.tests(starts))
    return found


class _Tracer:
    def __init__(self, root: Node, code: bytes) -> None:
        self._root = root
        self._code = code
        self._found: list[int] = []
        """The places that the last hop has led to."""
        self._followed: set[tuple[bytes, int]] = set()

    def tests(self, starts: list[int]) -> Iterator[bytes]:
        self._found = [start for start in starts if 0 <= start < len(self._code)]
        steps = 0
        for _ in range(_MOST_HOPS):
            places, self._found = self._found, []
            for place in places:
                node = self._value_at(place)
                while node and (steps := steps + 1) < _MOST_STEPS:
                    others, node = self._step(node)
                    for other in others:
                        yield from self._literals(other)

    def _value_at(self, place: int) -> Node | None:
        node = self._root.named_descendant_for_byte_range(place, place + 1)
        if node and node.type == "string_fragment" and self._text(node) == b"body":
            return node.parent
        return node if node and node.type.endswith("identifier") else None

    def _step(self, node: Node) -> tuple[list[Node], Node | None]:
        """What this value is compared with, and the expression that carries it further."""
        parent = node.parent
        if parent is None:
            return [], None
        field, kind = parent.child_by_field_name, parent.type
        others = [other for other in operands(parent) if other != node]
        if operator_of(parent) in _EQUALITY:
            return others, None
        if kind == "member_expression":
            is_called = parent.parent is not None and parent.parent.type == "call_expression"
            is_part = _PARTS.fullmatch(self._text(field("property")))
            is_kept = is_called or is_part or self._text(node).endswith(b"dataset")
            return [], parent if is_kept or node == field("property") else None
        if kind == "subscript_expression":
            return (others if field("index") == node else []), parent
        if kind == "call_expression":
            return (operands(field("arguments")) if self._searches(node) else []), parent
        if kind == "arguments" and parent.parent:
            callee = parent.parent.child_by_field_name("function")
            if callee and self._searches(callee):
                return [*filter(None, [callee.child_by_field_name("object")]), *others], None
            self._follow_argument(callee, len([o for o in others if o.end_byte <= node.start_byte]))
            is_plain = callee is None or callee.type == "identifier"  # such as decodeURI or URL
            return [], parent.parent if is_plain and operands(parent)[0] == node else None
        if kind == "switch_statement":
            cases = (case.child_by_field_name("value") for case in operands(field("body")))
            return list(filter(None, cases)), None
        if kind in ("variable_declarator", "assignment_expression"):
            if node in (field("value"), field("right")):
                self._follow(field("name") or field("left"), parent)
        elif kind == "return_statement" or (kind == "arrow_function" and field("body") == node):
            function = self._scope(node)
            if name := function.child_by_field_name("name"):
                self._follow(name, function)
            return [], function
        return [], parent if kind in _CARRIERS else None

    def _searches(self, callee: Node) -> bool:
        return bool(_SEARCHES.fullmatch(self._text(callee.child_by_field_name("property"))))

    def _follow(self, target: Node | None, inside: Node) -> None:
        """Go on from each use of the names that `target` binds."""
        text = self._text(target)
        is_member = target is not None and target.type == "member_expression"
        for name in [text] if is_member and text else _WORD.findall(text):
            # A minifier's short names are local, and a long one may be set for the whole file.
            is_global = inside.type == "assignment_expression" and len(name.split(b".")[0]) > 2
            scope = self._root if is_global else self._scope(inside)
            if (name, scope.id) not in self._followed:
                self._followed.add((name, scope.id))
                spelt = re.escape(name)
                pattern = re.compile(rb"%s(?<![\w$.]%s)(?![\w$])" % (spelt, spelt))
                uses = pattern.finditer(self._code, scope.start_byte, scope.end_byte)
                self._found += (use.end() - 1 for use in islice(uses, _MOST_LITERALS))

    def _follow_argument(self, callee: Node | None, index: int) -> None:
        function = self._definition(callee) if callee and callee.type == "identifier" else None
        if function and function.type in _FUNCTIONS:
            field = function.child_by_field_name
            parameters = operands(field("parameters")) or operands(function)[:1]
            if index < len(parameters) and (body := field("body")):
                self._follow(parameters[index], body)

    def _definition(self, name: Node) -> Node | None:
        """The function or the value that was last given this name, or else is first."""
        spelt = re.escape((_WORD.findall(self._text(name)) or [b"?"])[-1])
        pattern = re.compile(rb"%s(?<![\w$]%s)\s*+(?:[=:](?!=)|\()" % (spelt, spelt))
        start = max(0, name.start_byte - _NEAR)
        found = None
        for match in islice(pattern.finditer(self._code, start, name.end_byte + _NEAR), 50):
            if found and match.start() > name.start_byte:
                break
            named = self._root.named_descendant_for_byte_range(match.start(), match.start() + 1)
            holder = named and named.parent
            if holder and holder.type == "member_expression":
                holder = holder.parent
            if holder and holder.type == "function_declaration":
                found = holder
            elif holder:
                field = holder.child_by_field_name
                found = field("value") or field("right") or found
        return found

    def _literals(self, node: Node) -> Iterator[bytes]:
        value = self._definition(node) if node.type in _NAMES else node
        if value is None and node.type in _NAMES:  # perhaps a row of a table of routes
            start = max(0, node.start_byte - _NEAR // 10)
            paths = _QUOTED_PATH.findall(self._code, start, node.end_byte + _NEAR // 10)
            yield from paths[:_MOST_LITERALS]
        waiting = [value] if value else []
        for each in islice(waiting, _MOST_LITERALS):  # it grows on the way
            text = self._text(each)
            if each.type in _LITERALS:
                if _LIKE_A_NAME.fullmatch(text) and not (
                    each.type == "number" and len(text) == 1
                ):  # such as an index
                    yield text
            elif each.type == "regex_pattern":
                yield from _WORD.findall(_ESCAPE_OR_CLASS.sub(b" ", text))
                yield from [DIGITS] * (DIGITS in text or b"0-9" in text)
            elif each.type == "method_definition":
                waiting += operands(each)[:1]
            elif each.type not in (*_FUNCTIONS, *_NAMES):
                waiting += operands(each)[:_MOST_LITERALS]

    def _scope(self, node: Node) -> Node:
        above = node.parent
        while above and above.type not in _FUNCTIONS:
            above = above.parent
        return above or self._root

    def _text(self, node: Node | None) -> bytes:
        if node is None or node.end_byte - node.start_byte > _MOST_LITERALS:
            return b""
        return self._code[node.start_byte : node.end_byte]
