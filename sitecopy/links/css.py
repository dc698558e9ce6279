"""Links in CSS: url(), @import, image-set() and their kin (CSS Syntax 3, "Tokenization").

Only the tokens that can hide or hold a URL are told apart; the rest is passed over.
"""

from __future__ import annotations

import re

from sitecopy.links.escapes import DECODERS, Escape
from sitecopy.links.findings import Findings, LinkKind
from sitecopy.links.patterns import many
from sitecopy.links.plan import Action
from sitecopy.links.source import Source
from sitecopy.web.documents import Role

_ESCAPE = rb"\\(?:[0-9a-fA-F]{1,6}+(?:\r\n|[\t\n\f\r ])?+|[^\n\f\r])"
_LETTER = rb"[\w\x00\x80-\xff-]"
_NAME = rb"(?=%s|\\[^\n\f\r])" % _LETTER + many(_LETTER + b"++", _ESCAPE)
_COMMENT = rb"/\*(?>.*?(?:\*/|\Z))"
_STRING = b"|".join(
    quote + many(rb"[^%s\\\n\f\r]++" % quote, _ESCAPE, rb"\\(?:\r\n|.|\Z)") + quote + b"?+"
    for quote in (b'"', b"'")
)
_TOKEN = re.compile(
    many(
        rb"""[^\w\x00\x80-\xff\-"'/\\@#(){};]++""",
        rb"(?!--)" + _LETTER + rb"++(?<!mask)(?<!mask-image)(?![(\\])",
        _COMMENT,
        rb"#" + _NAME,
    )
    + rb"(?:(?P<string>%s)|@(?P<rule>%s)|(?P<name>%s)(?P<call>\()?|(?P<mark>.)|\Z)"
    % (_STRING, _NAME, _NAME),
    re.DOTALL,
)
_URL = re.compile(
    rb"[\t\n\f\r ]*+(?!['\"])(?:(%s)[\t\n\f\r ]*+(?:\)|\Z)|%s\)?)"
    % (
        many(rb"""[^\x01-\x20\x7f"'()\\]++""", _ESCAPE),
        many(rb"[^)\\]++", rb"\\.?"),  # the remnants of a bad URL
    ),
    re.DOTALL,
)
_MAY_LINK = re.compile(rb"url\(|@import|image(?:-set)?\(|src\(|\\", re.IGNORECASE)
_DECLARES_VARIABLE = re.compile(rb"--[\w-]++\s*+:")
_ROOTED = re.compile(rb"\s*+(?:/|[a-zA-Z]++:)")

_TAKE_STRINGS = {b"url", b"src", b"image", b"image-set", b"-webkit-image-set"}
_MASKS = {b"mask", b"mask-image", b"-webkit-mask", b"-webkit-mask-image"}
# The prelude of these names a namespace or a page, or is only a test.
_LOAD_NOTHING = {b"namespace", b"document", b"-moz-document", b"supports"}


def scan(found: Findings, source: Source, tag: str = "") -> None:
    """Report the links of a stylesheet, or of a list of declarations."""
    text = source.text
    if not _MAY_LINK.search(text):
        return
    position, rule, in_mask = 0, b"", False
    variable = b""  # the custom property that is being declared
    calls: list[bytes] = []  # the function that each open bracket belongs to

    def report(start: int, end: int) -> None:
        if rule not in _LOAD_NOTHING:
            # A mask is fetched with CORS, which fails on file://.
            kind = LinkKind(Role.ASSET, tag, action=Action.EMBED if in_mask else Action.LINK)
            value = source.part(start, end, Escape.CSS)
            if variable and variable not in found.used_variables:
                kind = _for_other_sheets(found, variable, value.text, tag)
            found.link(value, kind)

    while (token := _TOKEN.match(text, position)) and token.lastgroup:
        position = token.end()
        if token.lastgroup == "mark":
            mark = token["mark"]
            if mark == b"(":
                calls.append(b"")
            elif mark == b")":
                del calls[-1:]
            elif mark in b";{}":
                rule, in_mask, variable = b"", False, b""
                calls.clear()
        elif token.lastgroup == "string":
            if calls[-1] in _TAKE_STRINGS if calls else rule == b"import":
                if calls and calls[-1] == b"url":
                    calls[-1] = b""  # it takes only one
                start = token.start("string")
                if position > start + 1 and text[position - 1] == text[start]:
                    report(start + 1, position - 1)
                elif position == len(text):
                    report(start + 1, position)
        elif token.lastgroup == "rule":
            rule = _name(token["rule"])
        elif token.lastgroup == "name":
            in_mask = in_mask or (not calls and _is_mask(token))
            if not (calls or variable) and _DECLARES_VARIABLE.match(text, token.start("name")):
                variable = token["name"]
        elif (name := _name(token["name"])) == b"url" and (url := _URL.match(text, position)):
            position = url.end()
            if url[1]:
                report(*url.span(1))
        else:
            calls.append(name)


def _for_other_sheets(found: Findings, variable: bytes, reference: bytes, tag: str) -> LinkKind:
    """Which file a relative reference names depends on the sheet that uses the property."""
    may_guess = found.scripts and not _ROOTED.match(reference)
    relative = reference.partition(b"#")[0] if may_guess else b""
    text = (variable + b" " + relative).decode("utf-8", "replace")
    return LinkKind(Role.ASSET, tag, guess=bool(relative), action=Action.VARIABLE, text=text)


def _is_mask(token: re.Match[bytes]) -> bool:
    return (
        token["name"] in _MASKS and token.string[token.end() : token.end() + 9].lstrip()[:1] == b":"
    )


def _name(written: bytes) -> bytes:
    return (DECODERS[Escape.CSS].decode(written) if b"\\" in written else written).lower()
