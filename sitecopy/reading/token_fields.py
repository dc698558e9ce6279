"""Finds the values that a page or a file of code holds under the names of tokens."""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from sitecopy.links.html.tokens import REST_OF_TAG, Tag, text_end
from sitecopy.links.source import Base, Source
from sitecopy.web import tokens
from sitecopy.web.access.secrets import Secret
from sitecopy.web.tokens import TokenName

_TAG = re.compile(rb"<([a-zA-Z][^\s/>]*+)" + REST_OF_TAG)
_HINT = re.compile("|".join(tokens.HINTS).encode())
_WEB_TOKEN = "eyJ"  # how JSON begins in base64, and so every JWT (RFC 7519)
_QUOTE = rb"""(?:\\*["']|&quot;|&#0?3[49];|&#x2[27];)"""
_NAME_BEFORE = re.compile(rb"[\w-]{0,40}\Z")
_ASSIGNED = re.compile(
    rb"([\w-]{0,20}+)(?:%s?\]?\s{0,9}[:=,]\s{0,9}%s|=)((?:[\w+/=.%%:-]|\\/){8,}+)"
    % (_QUOTE, _QUOTE)
)


class TokenPlace(Enum):
    FIELD = auto()
    """A hidden field or a meta element, which no reader is shown."""
    URL = auto()
    CODE = auto()
    """A script, data, or any other attribute."""


class Named(NamedTuple):
    """A value under a name that a token may have."""

    name: str
    value: str
    place: TokenPlace

    def secret(self, *, behind_login: bool) -> Secret | None:
        """What it is, if its name and place leave no doubt."""
        kind = tokens.kind_of(self.name)
        if kind is TokenName.PLATFORM:
            return Secret.SESSION
        if not is_drawn(self.value) or not (behind_login or kind is TokenName.FORGERY):
            return None
        if kind in (TokenName.FORGERY, TokenName.CREDENTIAL):
            return Secret.TOKEN
        if kind not in (TokenName.NONCE, TokenName.TOKEN):
            return None
        if self.place is TokenPlace.FIELD or self.value.startswith(_WEB_TOKEN):
            return Secret.TOKEN
        return Secret.IN_LINKS if self.place is TokenPlace.URL else None


def is_drawn(value: str) -> bool:
    """Whether a value is the token itself, and not the name of its header or such."""
    return tokens.looks_random(value) or (value.isdecimal() and len(value) >= 10)


def in_page(page: bytes) -> Iterator[Named]:
    """Those in its tags and scripts. A manual may well show a token as an example."""
    source, position = Source(page, Base("")), 0
    while match := _TAG.search(page, position):
        position, name = match.end(), match[1].lower()
        if name == b"script":
            position = text_end("script", page, position, len(page))
        elif name in (b"input", b"meta"):
            tag = Tag(source, match.start(), match.end(1), match.end())
            if field := field_of(tag):
                yield field[0]
        yield from in_code(page[match.start() : position])


def field_of(tag: Tag) -> tuple[Named, str] | None:
    """A hidden field or meta element with a token's name, and the attribute that has its value."""
    if tag.name == "meta":
        name, holder = tag.get("name"), "content"
    elif tag.name == "input" and tag.keyword("type") == b"hidden":
        name, holder = tag.get("name") or tag.get("id"), "value"
    else:
        return None
    named = Named(name.decode("latin-1"), tag.get(holder).decode("latin-1"), TokenPlace.FIELD)
    return (named, holder) if tokens.kind_of(named.name) else None


def in_code(code: bytes) -> Iterator[Named]:
    """What is assigned to such names, in a script, in data, in attributes or in URLs."""
    lower, position = code.lower(), 0
    while hint := _HINT.search(lower, position):
        position = hint.end()
        if assigned := _ASSIGNED.match(code, position):
            position = assigned.end(1)
            before = _NAME_BEFORE.search(code, max(0, hint.start() - 40), hint.start())
            assert before is not None  # it may be empty
            name = code[before.start() : assigned.end(1)].decode()
            if tokens.kind_of(name):
                place = (
                    TokenPlace.URL if assigned.start(2) == assigned.end(1) + 1 else TokenPlace.CODE
                )
                yield Named(name, assigned[2].replace(b"\\/", b"/").decode(), place)
