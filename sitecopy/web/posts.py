"""A POST that a page's script makes: its fields, and the name under which its answer is kept.

folder/offline/runtime/posts.js works out the same name in the saved page.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from email import message_from_bytes, policy
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlencode

from sitecopy.web import tokens
from sitecopy.web.tokens import TokenName

LARGEST_BODY = 256 << 10
FORM_TYPE = "application/x-www-form-urlencoded"

_FORM = re.compile(r"[^=&\s]+=[^&\s]*(?:&[^&\s]*)*")
_NEVER_DATA = (*tokens.CERTAIN, TokenName.CREDENTIAL)
_ONE_OFF = re.compile(r"(?:request|trace|correlation).?id", re.IGNORECASE)
_CLOCK_NAME = re.compile(r"_+|_?(?:t|ts|r|cb|time|timestamp|now|rand|random|nocache)", re.I)
_CLOCK_VALUE = re.compile(r"\d{10,}|0\.\d{6,}", re.ASCII)


class Field(NamedTuple):
    name: str
    value: str
    path: str = ""
    """In JSON, the keys and positions that lead to it."""


@dataclass(frozen=True)
class Post:
    url: str
    content_type: str
    body: bytes

    @cached_property
    def fields(self) -> tuple[Field, ...] | None:
        """None if the body is neither JSON nor a form's data. Scripts often mislabel both."""
        if self.content_type.lower().startswith("multipart/form-data"):
            return _multipart_fields(self.content_type, self.body)
        try:
            text = self.body.decode()
            if text.lstrip().startswith(("{", "[")):
                return tuple(_leaves(json.loads(text, parse_int=str, parse_float=str), "", ""))
        except (ValueError, RecursionError):
            return None
        if not _FORM.fullmatch(text):
            return None
        return tuple(Field(name, value) for name, value in parse_qsl(text, keep_blank_values=True))

    @cached_property
    def name(self) -> str:
        """The same whatever the fields' order, and whatever their clocks, nonces and secrets."""
        return self._name("h", _varies)

    @property
    def emptied_name(self) -> str:
        """For an answer whose request format 2 stored without a field that counts."""
        return self._name("e", lambda field: _varies(field) or bool(tokens.kind_of(field.name)))

    def without_secrets(self) -> Post:
        """With those fields empty that hold one."""
        if self.fields is None:
            return replace(self, body=b"")  # nothing shows where they are
        if not any(_is_secret(field.name, field.value) for field in self.fields):
            return self
        if self.body.lstrip().startswith((b"{", b"[")):
            blanked = json.loads(self.body, object_hook=_blanked)
            return replace(self, body=json.dumps(blanked, separators=(",", ":")).encode())
        pairs = [(name, "" if _is_secret(name, value) else value) for name, value, _ in self.fields]
        return Post(self.url, FORM_TYPE, urlencode(pairs).encode())

    def _name(self, form: str, is_left_out: Callable[[Field], bool]) -> str:
        data = self.body
        if self.fields is not None:
            lines = (f"{f.path}/{f.name}={f.value}" for f in self.fields if not is_left_out(f))
            data = "".join(sorted(_hash(line.encode(errors="replace")) for line in lines)).encode()
        address, _, query = self.url.partition("?")
        kept = [p for p in query.split("&") if p and not _varies(Field(*p.partition("=")[::2]))]
        return f"{address}?{'&'.join([*kept, f'sitecopy-post={form}{_hash(data)}'])}"


def _leaves(value: Any, name: str, path: str) -> Iterator[Field]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _leaves(inner, key, f"{path}/{name}")
    elif isinstance(value, list):
        for position, inner in enumerate(value):
            yield from _leaves(inner, name, f"{path}/{position}")
    else:
        yield Field(name, value if isinstance(value, str) else json.dumps(value), path)


def _multipart_fields(content_type: str, body: bytes) -> tuple[Field, ...] | None:
    head = f"Content-Type: {content_type}\r\n\r\n".encode(errors="replace")
    fields = []
    for part in message_from_bytes(head + body, policy=policy.HTTP).iter_parts():
        name, value = (
            part.get_param("name", "", "content-disposition"),
            part.get_payload(decode=True),
        )
        if part.get_filename() is not None or not isinstance(value, bytes):
            return None
        fields.append(Field(str(name), value.decode(errors="replace")))
    return tuple(fields)


def _varies(field: Field) -> bool:
    """Whether it differs from one visit to the next, and so says nothing of what is wanted."""
    kind = tokens.kind_of(field.name)
    if kind in (TokenName.SESSION, TokenName.NONCE):
        return not field.value or tokens.looks_random(field.value)
    is_clock = _CLOCK_NAME.fullmatch(field.name) and _CLOCK_VALUE.fullmatch(field.value)
    return bool(is_clock or kind in _NEVER_DATA or _ONE_OFF.fullmatch(field.name))


def _is_secret(name: str, value: object) -> bool:
    kind = tokens.kind_of(name)
    return kind in _NEVER_DATA or (kind is not None and tokens.looks_random(str(value)))


def _blanked(members: dict[str, Any]) -> dict[str, Any]:
    return {name: "" if _is_secret(name, value) else value for name, value in members.items()}


def _hash(data: bytes) -> str:
    """FNV-1a: a browser has no hash of its own that a synchronous request could wait for."""
    value = 0xCBF29CE484222325
    for byte in data:
        value = (value ^ byte) * 0x100000001B3 & 0xFFFFFFFFFFFFFFFF
    return f"{value:016x}"
