"""From a reference, as a document writes it, to the URL that a browser would request."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote

from sitecopy.links.charsets import query_codec
from sitecopy.web import urls

_SCHEMES = ("http://", "https://", "ftp://", "ftps://")
_TRIMMED = bytes(range(0x21))
_CACHED_LENGTH = 300

# What the URL standard would append to the directory unchanged: no scheme, no dot segment after
# the leading ones, and no character that it escapes.
_PLAIN = re.compile(rb"((?:\.\./)*)((?:[\w~-][\w.~+,=@-]*+/?)++(?:\?[\w.~+,=@&%/:;-]*+)?)")
_KEEPS_FILE = re.compile(rb"(?:[hHfF][tTpPsS\t\n\r]++:)?[\x00-\x20]*+(?:[?#]|\Z)")
_SCHEME = re.compile(rb"([a-zA-Z][a-zA-Z0-9+.-]*+):(//)?")


class Target(NamedTuple):
    """The URL that a reference names, and how the reference was written."""

    url: str
    relative: bool
    """Written as `x` or `../x`."""
    absolute: bool
    """Written so that it means the same wherever the document is."""


class Resolver:
    """Resolves references, without their fragments, against one base URL."""

    def __init__(self, base: str, charset: str) -> None:
        self.base = base
        self._charset = charset
        path = base.partition("?")[0]
        slash = path.rfind("/")
        is_usual = base.startswith(_SCHEMES) and path.count("/") >= 3
        self.directory = path[: slash + 1] if is_usual and slash + 1 < _CACHED_LENGTH else ""
        """Empty for an odd or a very long base, which shares nothing with others."""
        self.root = "/".join(path.split("/", 3)[:3]) + "/"

    def target(self, reference: bytes) -> Target | None:
        """None for what is invalid or names nothing that can be downloaded."""
        reference = reference.lstrip(_TRIMMED)
        # Neighbouring pages share most of their references, so the key leaves the file out.
        if keeps_file(reference) or not self.directory:
            return target_of(reference, self.base, self._charset, base_is_directory=False)
        find = _cached_target if len(reference) < _CACHED_LENGTH else target_of
        # All the pages of a site share those that start at its root, or name their host.
        is_rooted = reference.startswith((b"/", b"http://", b"https://"))
        return find(reference, self.root if is_rooted else self.directory, self._charset, True)


def keeps_file(reference: bytes) -> bool:
    """Whether it is empty or only a query, and so depends on the file of its base too."""
    return _KEEPS_FILE.match(reference) is not None


def target_of(reference: bytes, base: str, charset: str, base_is_directory: bool) -> Target | None:
    if base_is_directory and (plain := _PLAIN.fullmatch(reference)):
        levels = min(len(plain[1]) // 3, base.count("/") - 3)
        directory = base.rsplit("/", levels + 1)[0]
        return Target(f"{directory}/{plain[2].decode()}", relative=True, absolute=False)
    reference = reference.translate(None, b"\t\n\r")
    scheme = _SCHEME.match(reference)
    if scheme and not f"{scheme[1].decode().lower()}://".startswith(_SCHEMES):
        return None
    url = urls.resolve(_encode_query(reference.decode("utf-8", "replace"), charset), base)
    if url is None or not url.startswith(_SCHEMES):
        return None
    relative = not scheme and not reference.startswith((b"/", b"\\"))
    return Target(
        urls.without_userinfo(url), relative=relative, absolute=bool(scheme and scheme[2])
    )


_cached_target = lru_cache(maxsize=16384)(target_of)


def _encode_query(reference: str, charset: str) -> str:
    """URL standard, "percent-encode after encoding": a query is in the document's charset."""
    if reference.isascii() or (codec := query_codec(charset)) == "utf-8":
        return reference
    path, mark, query = reference.partition("?")

    def encode(match: re.Match[str]) -> str:
        encoded = match[0].encode(codec, "xmlcharrefreplace")
        encoded = re.sub(rb"&#(\d+);", rb"%26%23\1%3B", encoded)
        return quote(encoded, safe="!$%&()*+,/:;=?@[\\]^`{|}")

    return path + mark + re.sub(r"[^\x00-\x7f]+", encode, query)
