"""HTTP headers as they were on the wire: order, case and repeats kept."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC
from email.message import Message
from email.utils import parsedate_to_datetime
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

from sitecopy.web import text

_PARAMETER = re.compile(r';\s*([^\s=;]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"?|([^;]*))')
_LIST_ITEM = re.compile(r'(?:[^,"]|"(?:[^"\\]|\\.)*"?)+')
_MAX_CONTENT_TYPE = 1024
"""How much of the header is read: the standard library's parser takes quadratic time."""


class ContentType(NamedTuple):
    """Both are in lower case, and either may be empty."""

    media_type: str
    charset: str
    """The label as the server gave it, which may name no charset."""


class RawHeaders:
    """Names and values are the wire's bytes, read as Latin-1."""

    __slots__ = ("_first", "pairs")

    def __init__(self, pairs: Iterable[tuple[str, str]] = ()) -> None:
        self.pairs = tuple(pairs)
        self._first = {name.lower(): value for name, value in reversed(self.pairs)}

    @classmethod
    def from_bytes(cls, block: bytes) -> RawHeaders:
        lines = (line.partition(": ") for line in block.decode("latin-1").split("\r\n") if line)
        return cls((name, value) for name, _, value in lines)

    def __bytes__(self) -> bytes:
        return "".join(f"{name}: {value}\r\n" for name, value in self.pairs).encode("latin-1")

    def __reduce__(self) -> tuple[type, tuple[object]]:
        return RawHeaders, (self.pairs,)

    def __iter__(self) -> Iterator[tuple[str, str]]:
        return iter(self.pairs)

    def get(self, name: str) -> str:
        """The first value under the lower-case `name`, or ""."""
        return self._first.get(name, "")

    def get_all(self, name: str) -> list[str]:
        if name not in self._first:
            return []
        return [value for key, value in self.pairs if key.lower() == name]

    def without(self, name: str) -> RawHeaders:
        if name not in self._first:
            return self
        return RawHeaders(pair for pair in self.pairs if pair[0].lower() != name)

    @property
    def content_type(self) -> ContentType:
        return _content_type(", ".join(self.get_all("content-type"))[:_MAX_CONTENT_TYPE])

    @property
    def content_encoding(self) -> str:
        """All its lines as one."""
        return ", ".join(self.get_all("content-encoding"))

    @property
    def content_length(self) -> int | None:
        value = self.get("content-length").strip()
        stated = value.isdecimal() and len(value) < 19 and not self.get("transfer-encoding")
        return int(value) if stated else None

    @property
    def last_modified(self) -> float | None:
        return parse_date(self.get("last-modified"))

    @property
    def validators(self) -> str:
        """ETag and Last-Modified, a line each."""
        return f"{self.get('etag')}\n{self.get('last-modified')}"

    @property
    def location(self) -> str:
        """As browsers read it: bytes beyond ASCII are escaped, whatever their charset."""
        return re.sub("[\x80-\xff]", lambda byte: f"%{ord(byte[0]):02X}", self.get("location"))

    @property
    def filename(self) -> str:
        """The last segment of the name that Content-Disposition proposes (RFC 6266)."""
        return self.filename_in(lambda: "")

    def filename_in(self, page_charset: Callable[[], str]) -> str:
        """As in a browser, a name that is not UTF-8 is in the linking page's charset."""
        value = self.get("content-disposition")
        if not value:
            return ""
        label = "" if _is_utf_8(unquote_to_bytes(value.encode("latin-1"))) else page_charset()
        label = "" if label.startswith("utf") else label
        if label and not _is_utf_8(value.encode("latin-1")):
            # Before it is parsed: in Shift_JIS and GBK a character may end in a backslash's byte.
            value, label = (
                text.decode(value.encode("latin-1"), label).encode().decode("latin-1"),
                "",
            )
        found = _disposition_parameters(value)
        name = ""
        if extended := re.fullmatch(r"([\w-]*)'[\w-]*'(.*)", found.get("filename*", "")):
            name = text.decode(unquote_to_bytes(extended[2].encode("latin-1")), extended[1])
        name = name or text.decode(
            unquote_to_bytes(found.get("filename", "").encode("latin-1")), label
        )
        return re.split(r"[/\\]", name)[-1].strip()

    @property
    def is_inline(self) -> bool:
        """Whether Content-Disposition says that the body is to be shown, and is no download."""
        return self.get("content-disposition").partition(";")[0].strip().lower() == "inline"

    def retry_after(self, now: float) -> float | None:
        """Seconds to wait. A date is set against the server's own clock, if it shows it."""
        value = self.get("retry-after").strip()
        if re.fullmatch(r"[0-9]{1,12}(\.[0-9]+)?", value):
            return float(value)
        until = parse_date(value)
        return None if until is None else max(0.0, until - (parse_date(self.get("date")) or now))


def parse_date(value: str) -> float | None:
    if not value:
        return None
    try:
        date = parsedate_to_datetime(value)
        return (date if date.tzinfo else date.replace(tzinfo=UTC)).timestamp()
    except (ValueError, OverflowError):
        return None


@lru_cache(maxsize=256)
def _content_type(value: str) -> ContentType:
    """Of several types the last counts (Fetch standard, "extract a MIME type")."""
    stated = [_one_content_type(item) for item in _LIST_ITEM.findall(value)]
    usable = [one for one in stated if "/" in one.media_type and one.media_type != "*/*"]
    found, *later = usable or stated[:1] or [ContentType("", "")]
    for one in later:
        if one.media_type != found.media_type or one.charset:
            found = one
    return found


def _one_content_type(value: str) -> ContentType:
    message = Message()
    # In mail a star marks an extended parameter. Content-Type has none in HTTP.
    message["content-type"] = value.replace("*", "_")
    media_type = re.split(r"[;\s(]", value.strip(), maxsplit=1)[0].strip("\"'").lower()
    return ContentType(media_type, message.get_content_charset(""))


def _is_utf_8(data: bytes) -> bool:
    return data.decode(errors="ignore").encode() == data


def _disposition_parameters(value: str) -> dict[str, str]:
    """The standard library gives `filename` where there is also a `filename*`."""
    return {
        name.lower(): re.sub(r'\\(["\\])', r"\1", quoted) or bare.strip()
        for name, quoted, bare in reversed(_PARAMETER.findall(";" + value))
    }
