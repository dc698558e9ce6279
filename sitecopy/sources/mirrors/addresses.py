"""Makes URLs of the unescaped addresses and the names that a mirror has."""

from __future__ import annotations

import os
import re
from urllib.parse import quote

from sitecopy.web import limits, urls

_PRINTABLE = "".join(map(chr, range(33, 127)))
_HOST_DIRECTORY = re.compile(r"((?:[\w-]+\.)+[\w-]+?|localhost|\[[\da-f:]+\])(?:[:_+](\d+))?")


def url_of(address: bytes, scheme: str = "http") -> str | None:
    """None for what is no web address."""
    text = quote(address, safe=_PRINTABLE.replace("#", "").replace("\\", ""))
    url = urls.resolve(text if re.match(r"\w+://", text) else f"{scheme}://{text}")
    is_web = url and url.partition(":")[0] in urls.DEFAULT_PORTS and len(url) <= limits.URL_LENGTH
    return urls.without_userinfo(url) if url and is_web else None


def escaped(name: str) -> str:
    """A file's name as part of a URL. wget leaves slashes and control characters escaped."""
    path, mark, query = os.fsencode(name).partition(b"?")
    raw = path + mark + query.replace(b"%2F", b"/")
    raw = re.sub(rb"%(?!2F|[01][\dA-F])", b"%25", raw)
    return quote(raw, safe=_PRINTABLE.replace("#", "").replace("\\", ""))


def authority_in(directory: str) -> str | None:
    """The host and port that a directory is named after."""
    found = _HOST_DIRECTORY.fullmatch(directory.lower())
    return found and ":".join(filter(None, found.groups()))
