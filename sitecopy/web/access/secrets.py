"""Secrets known by their values, and taken out of URLs and text wherever they stand.

Only a hash of each is kept, so that a later command can do the same with no secret at hand. A
value is known by its runs of letters and digits, which no escaping changes. Each gives way to a
mark that stands for it alone, so two things that differed still do.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterator
from enum import IntEnum
from urllib.parse import unquote

from sitecopy.web import tokens, urls
from sitecopy.web.tokens import TokenName

MARK = "redacted_"

_LONGEST = 2048
"""Of a value that is known by value. A longer one is a form's state, and stands in one place."""
_LONGEST_MARK = 12
_RUN = re.compile(rb"%[\da-fA-F]{2}|\\u[\da-fA-F]{4}|\\x[\da-fA-F]{2}|([\w-]{8,})")
_PART = re.compile(rb"[^\W_]{8,}")
_BASE64 = re.compile(r"(?=(?:.*?[a-z][A-Z]){2})[\w+/-]{24,}=*", re.ASCII)
_MARKED = re.compile(rf"{MARK}[\da-f]+")
_ASSIGNED = (b"=", b'="', b"='")
_PARAMETER = re.compile(r"([?&;])([^?&;=/]+)=([^&;?/]*)")


class Secret(IntEnum):
    """What a value is. The greater counts. The numbers are part of the store's format."""

    IN_LINKS = 0
    """It may be a token, so it leaves URLs. Where a page shows it, it is the page's own."""
    TOKEN = 1
    """It lets a request change something."""
    SESSION = 2
    """It says who we are: a cookie, a header or a login link."""


class Secrets:
    """The values that are known to be secret."""

    def __init__(self) -> None:
        self._known: dict[bytes, tuple[int, Secret]] = {}
        self._lengths: set[int] = set()
        self._digests: dict[str, bytes] = {}
        self._values: dict[str, str] = {}
        """Both by mark. The values are only those that this process has met."""

    def __bool__(self) -> bool:
        return bool(self._known)

    def take_from(self, other: Secrets) -> None:
        for entry in other.entries():
            self._learn(*entry)

    def entries(self) -> Iterator[tuple[bytes, int, Secret]]:
        """Each as its hash, its length and its kind."""
        return ((digest, *entry) for digest, entry in self._known.items())

    def add(self, value: str, kind: Secret, name: str = "") -> None:
        """A value counts if it looks random, or is long and has the `name` of a token."""
        value = unquote(value).strip('" ')
        if MARK in value or len(value) > _LONGEST:
            return
        is_named = tokens.kind_of(name) not in (None, TokenName.KEY)
        # A "+" or a "/" may cut base64 into runs that are too short to look random by themselves.
        is_base64 = _BASE64.fullmatch(value) is not None
        whole_runs = set(_RUN.findall(value.encode())) if is_base64 else set()
        for run in _runs(value.encode(errors="replace")):
            text = run.decode()
            is_long = len(text) >= (10 if any(map(str.isdigit, text)) else 16)
            if (
                tokens.looks_random(text)
                or run in whole_runs
                or (is_named and is_long and text == value)
            ):
                digest = _digest(run)
                self._values[_mark(digest, len(run))] = text
                if self._kind(digest) < kind:
                    self._learn(digest, len(run), kind)

    def add_cookie(self, pair: str, asked_for: str = "") -> None:
        """One that only repeats a part of the URL that was `asked_for` notes what we have read."""
        name, _, value = pair.partition(";")[0].strip().partition("=")
        if value and value not in asked_for:
            is_guard = tokens.kind_of(name) is TokenName.FORGERY
            self.add(value, Secret.TOKEN if is_guard else Secret.SESSION, name)

    def know(self, digest: bytes, length: int, kind: Secret) -> None:
        self._known[digest] = length, Secret(max(kind, self._kind(digest)))
        self._lengths.add(length)
        self._digests[_mark(digest, length)] = digest

    def kind_of(self, value: str) -> Secret | None:
        """That of the greatest secret in a value, which may have been hidden already."""
        digests = [self._digests.get(mark, b"") for mark in _MARKED.findall(value)]
        digests += map(_digest, _runs(value.encode(errors="replace")))
        return max((self._known[each][1] for each in digests if each in self._known), default=None)

    def hide(self, url: str) -> str:
        """The URL with marks for its secrets, and without a parameter that is the session's id."""
        if not self._known or not url.startswith("http"):
            return url
        parts = urls.split(url)
        rest = parts.path + parts.query
        if self.scrub_text(rest) == rest:
            return url
        path, query = (_PARAMETER.sub(self._unless_session, s) for s in (parts.path, parts.query))
        query = query and f"?{query[1:]}"
        return url.removesuffix(rest) + self.scrub_text(path + query)

    def reveal(self, url: str) -> str:
        """The URL with the values for its marks, as far as they have been met."""
        return _MARKED.sub(lambda mark: self._values.get(mark[0], mark[0]), url)

    def scrub(self, text: bytes) -> bytes:
        return _RUN.sub(self._scrubbed, text) if self._known else text

    def scrub_text(self, text: str) -> str:
        if not self._known:
            return text
        return self.scrub(text.encode(errors="surrogatepass")).decode(errors="surrogatepass")

    def _kind(self, digest: bytes) -> int:
        """Less than any Secret for a value that is none."""
        return self._known[digest][1] if digest in self._known else -1

    def _learn(self, digest: bytes, length: int, kind: Secret) -> None:
        self.know(digest, length, kind)

    def _unless_session(self, parameter: re.Match[str]) -> str:
        is_named = tokens.kind_of(parameter[2]) in (TokenName.PLATFORM, TokenName.SESSION)
        return "" if is_named and self.kind_of(parameter[3]) is Secret.SESSION else parameter[0]

    def _scrubbed(self, found: re.Match[bytes]) -> bytes:
        run = found[1]
        if run is None:
            return found[0]
        is_assigned = found.string.endswith(_ASSIGNED, 0, found.start())
        least = Secret.IN_LINKS if is_assigned else Secret.TOKEN

        def marked(value: bytes) -> bytes:
            if len(value) in self._lengths and self._kind(digest := _digest(value)) >= least:
                return _mark(digest, len(value)).encode()
            return value

        whole = marked(run)
        return whole if whole != run or run.isalnum() else _PART.sub(lambda p: marked(p[0]), run)


def _runs(value: bytes) -> Iterator[bytes]:
    """Each with its parts, since a page may join a value to other words."""
    for run in filter(None, _RUN.findall(value)):
        yield run
        if not run.isalnum():
            yield from _PART.findall(run)


def _digest(value: bytes) -> bytes:
    return hashlib.sha256(value).digest()[:16]


def _mark(digest: bytes, length: int) -> str:
    """Far shorter than the value, so that no search could tell which value it stands for."""
    return MARK + digest.hex()[: min(_LONGEST_MARK, length // 2)]
