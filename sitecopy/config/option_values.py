"""Readers of option values. Each takes a string, or the Python value that settings.py holds."""

from __future__ import annotations

import codecs
import math
import re
from collections.abc import Callable

from sitecopy.web import urls

TRUE = ("1", "true", "yes", "on")
FALSE = ("0", "false", "no", "off")
_SIZE_UNITS = {"": 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30, "t": 1 << 40}
_TIME_UNITS = {"": 1, "s": 1, "ms": 0.001, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_UNLIMITED = ("inf", "unlimited", "none")
_HEADER = re.compile(r"[\w!#$%&'*+.^`|~-]+:[^\0-\x08\n-\x1f\x7f]*", re.ASCII)


def text(value: object) -> str:
    return str(value)


def line(value: object) -> str:
    if re.search(r"[\0-\x08\n-\x1f\x7f]", str(value)):
        raise ValueError("one line of text")
    return str(value)


def method(value: object) -> str:
    if not re.fullmatch(r"[A-Za-z_-]*", str(value)):
        raise ValueError("an HTTP method, such as PUT")
    return str(value).upper()


def charset(value: object) -> str:
    try:
        b"a".decode(str(value) or "ascii", "replace")
    except (LookupError, ValueError):
        raise ValueError("a charset, such as utf-8 or iso-8859-1") from None
    return codecs.lookup(str(value)).name if value else ""


def flag(value: object) -> bool:
    word = str(value).strip().lower()
    if word not in TRUE + FALSE:
        raise ValueError("true or false")
    return word in TRUE


def count(value: object) -> int:
    word = str(value).strip().lower()
    if word in _UNLIMITED:
        return 0
    if not re.fullmatch(r"[0-9]{1,15}", word):
        raise ValueError("a whole number, 0 or more")
    return int(word)


def positive(value: object) -> int:
    if not re.fullmatch(r"0*[1-9][0-9]{0,8}", str(value).strip()):
        raise ValueError("a whole number, 1 or more")
    return int(str(value))


def _quantity(value: object, units: dict[str, float] | dict[str, int], expected: str) -> float:
    word = str(value).strip().lower()
    if word in _UNLIMITED:
        return 0
    match = re.fullmatch(r"([0-9]{1,30}(?:\.[0-9]*)?|\.[0-9]+) *([a-z]*)", word)
    if match is None or match[2] not in units:
        raise ValueError(expected)
    return float(match[1]) * units[match[2]]


def size(value: object) -> int:
    word = re.sub(r"i?b(/s)?$", "", str(value).strip().lower())
    return math.ceil(_quantity(word, _SIZE_UNITS, "a size such as 500k, 20m or 1.5g"))


def seconds(value: object) -> float:
    return _quantity(value, _TIME_UNITS, "a time such as 0.5, 30s, 10m or 2h")


def _items(value: object, separator: str) -> tuple[str, ...]:
    parts = value if isinstance(value, list | tuple | set | frozenset) else [value]
    found = (item.strip() for part in parts for item in re.split(separator, str(part)))
    return tuple(item for item in found if item)


def commas(value: object) -> tuple[str, ...]:
    return _items(value, ",")


def words(value: object) -> tuple[str, ...]:
    return _items(value, r"\s+")


def headers(value: object) -> tuple[str, ...]:
    if isinstance(value, dict):
        value = [f"{name}: {content}" for name, content in value.items()]
    found = _items(value, r"\r?\n")
    if not all(_HEADER.fullmatch(header) for header in found):
        raise ValueError("'Name: value', one header a line")
    return found


def pairs(value: object) -> tuple[str, ...]:
    if isinstance(value, dict):
        value = [f"{alias}={host}" for alias, host in value.items()]
    found = commas(value)
    if not all(re.fullmatch(r"[^=\s]+=[^=\s]+", pair) for pair in found):
        raise ValueError("ALIAS=HOST, such as www.example.org=example.org")
    return found


def addresses(value: object) -> tuple[str, ...]:
    """As HOST=ADDRESS, with an IPv6 address in brackets. curl's HOST:PORT:ADDRESS will do too."""
    if isinstance(value, dict):
        value = [f"{host}={address}" for host, address in value.items()]
    found = []
    for pair in commas(value):
        host, _, address = re.sub(r"^([^=:]+):\d+:", r"\1=", pair).partition("=")
        address = address.strip()
        address = f"[{address}]" if address.count(":") > 1 and address[0] != "[" else address
        names = [_host(host.strip()), _host(address)]
        if not all(names) or re.fullmatch(r"[\d.]+|\[.*", names[0]):
            raise ValueError("HOST=ADDRESS with no port, such as example.org=192.0.2.7")
        found.append("=".join(names))
    return tuple(found)


def _host(typed: str) -> str:
    """Empty unless it is a host alone."""
    url = re.fullmatch(r"[\w.-]+|\[[\w:.]+\]", typed) and urls.from_user(f"http://{typed}/")
    return urls.split(url).host if url else ""


def viewport(value: object) -> tuple[int, int]:
    word = "x".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    match = re.fullmatch(r"([1-9][0-9]{1,3}) *[x,×] *([1-9][0-9]{1,3})", word.strip().lower())
    if match is None:
        raise ValueError("WIDTHxHEIGHT, such as 1280x720")
    return int(match[1]), int(match[2])


class OneOf:
    def __init__(self, *choices: str) -> None:
        self.choices = choices

    def __call__(self, value: object) -> str:
        word = str(value).strip().lower()
        if word not in self.choices:
            raise ValueError("one of " + ", ".join(self.choices))
        return word


def expression(value: object) -> str:
    """Or nothing. A word for a switch is meant as one, and would match by chance."""
    if str(value).strip().lower() in (*TRUE, *FALSE) and str(value).strip():
        raise ValueError("a regular expression, such as /export/ (a dot matches every link)")
    try:
        return re.compile(line(value)).pattern
    except re.error as error:
        raise ValueError(f"a regular expression ({error})") from None


def word_or_expression(*choices: str) -> Callable[[object], str]:
    def read(value: object) -> str:
        word = str(value).strip().lower()
        if word in choices:
            return word
        expected = ", ".join(choices) + " or a regular expression"
        if word in ("", *TRUE, *FALSE):  # meant as a switch, and would match by chance
            raise ValueError(expected)
        try:
            return re.compile(line(value)).pattern
        except re.error as error:
            raise ValueError(f"{expected} ({error})") from None

    return read


def some_of(*choices: str) -> Callable[[object], tuple[str, ...]]:
    def read(value: object) -> tuple[str, ...]:
        return tuple(map(OneOf(*choices), commas(value)))

    return read
