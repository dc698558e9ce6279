"""How each kind of surrounding text spells the characters inside it, in both directions."""

from __future__ import annotations

import re
from collections.abc import Callable
from enum import StrEnum
from typing import NamedTuple


class Escape(StrEnum):
    """A kind of surrounding text. The letters are part of the plan's format."""

    MARKUP = "m"
    """An HTML or XML attribute, quoted or not, or XML text."""
    CSS = "c"
    """A CSS string or url()."""
    STRING = "s"
    """A JavaScript or JSON string."""
    PERCENT = "p"
    """The code of a javascript: URL."""
    LIST = "l"
    """One of several URLs that commas separate."""
    REFRESH = "r"
    """The URL of a refresh, which a quote would end."""
    SPECIFIER = "i"
    """The target of an import map, where a bare name is no URL."""


class Decoder(NamedTuple):
    """Undoes one kind of escape: `replace` gives the UTF-8 for each match of `pattern`."""

    pattern: re.Pattern[bytes]
    replace: Callable[[re.Match[bytes]], bytes]

    def decode(self, text: bytes) -> bytes:
        return self.pattern.sub(self.replace, text)


def escape(text: str, escapes: str) -> str:
    """`text` as it must be written inside `escapes`, which go from the innermost outwards."""
    for kind in escapes:
        text = _ENCODERS[kind](text)
    return text


def _replacing(pattern: str, spell: Callable[[str], str]) -> Callable[[str], str]:
    compiled = re.compile(pattern)
    return lambda text: compiled.sub(lambda match: spell(match[0]), text)


def _percent(character: str) -> str:
    return f"%{ord(character):02X}"


_NAMED = {"&": "&amp;", '"': "&quot;", "<": "&lt;", ">": "&gt;"}
_ENCODERS: dict[str, Callable[[str], str]] = {
    Escape.MARKUP: _replacing(r"""[&"'<>\s]""", lambda c: _NAMED.get(c) or f"&#{ord(c)};"),
    Escape.CSS: _replacing(r"""[\\"'() <]""", lambda c: "\\" + c),
    Escape.STRING: _replacing(r"""[\\"'`<\n\r]|\$(?=\{)""", lambda c: f"\\u{ord(c):04x}"),
    Escape.PERCENT: _replacing("%", _percent),
    Escape.LIST: _replacing(r"\A,|,\Z| ", _percent),
    Escape.REFRESH: _replacing("'", _percent),
    Escape.SPECIFIER: lambda text: text if re.match(r"\.{0,2}/|\w+:", text) else "./" + text,
}


def _code_point(number: int) -> bytes:
    is_valid = 0 < number <= 0x10FFFF and not 0xD800 <= number <= 0xDFFF
    return (chr(number) if is_valid else "\ufffd").encode()


def _character_reference(match: re.Match[bytes]) -> bytes:
    """HTML, "character reference state", as it applies inside an attribute."""
    hexadecimal, decimal, name = match.groups()
    if name is None:
        digits = (hexadecimal or decimal).lstrip(b"0")[:9] or b"0"
        number = int(digits, 16 if hexadecimal else 10)
        if 0x80 <= number <= 0x9F:
            return (bytes([number]).decode("cp1252", "ignore") or chr(number)).encode()
        return _code_point(number)
    if name == b"amp;":
        return b"&"
    if not name.endswith(b";") and match.string.startswith(b"=", match.end()):
        return match[0]  # so that ?a=1&copy=2 keeps its meaning
    from html.entities import html5

    text = html5.get(name.decode())
    return text.encode() if text else match[0]


def _css_escape(match: re.Match[bytes]) -> bytes:
    return _code_point(int(match[1], 16)) if match[1] else match[2] or b""


_CONTROLS = {b"n": b"\n", b"r": b"\r", b"t": b"\t", b"b": b"\b", b"f": b"\f", b"v": b"\v"}


def _string_escape(match: re.Match[bytes]) -> bytes:
    high, low, four, two, braced, octal, other = match.groups()
    if high:
        return _code_point(0x10000 + ((int(high, 16) & 0x3FF) << 10) + (int(low, 16) & 0x3FF))
    if digits := four or two or braced:
        return _code_point(int(digits, 16))
    if octal:
        return _code_point(int(octal, 8))
    return _CONTROLS.get(other, other or b"")


DECODERS = {
    Escape.MARKUP: Decoder(
        re.compile(rb"&(?:#(?:[xX]([0-9a-fA-F]++)|([0-9]++));?|([a-zA-Z0-9]++;?))"),
        _character_reference,
    ),
    Escape.CSS: Decoder(
        re.compile(rb"\\(?:([0-9a-fA-F]{1,6})(?:\r\n|[\t\n\f\r ])?|\r\n|[\n\f\r]|(.)|\Z)"),
        _css_escape,
    ),
    Escape.STRING: Decoder(
        re.compile(
            rb"\\(?:u([dD][89abAB]H{2})\\u([dD][c-fC-F]H{2})|u(H{4})|x(H{2})|u\{(H{1,8})\}"
            rb"|([0-3][0-7]{0,2}|[4-7][0-7]?)|\r\n|[\n\r]|(.))".replace(b"H", b"[0-9a-fA-F]")
        ),
        _string_escape,
    ),
    Escape.PERCENT: Decoder(
        re.compile(rb"%([0-9a-fA-F]{2})"), lambda match: bytes([int(match[1], 16)])
    ),
}
