"""The script files that a site's loader fetches only for the pages that need them."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from urllib.parse import unquote

from sitecopy.folder.offline.needs import is_script
from sitecopy.store import captures
from sitecopy.store.catalog import Store
from sitecopy.store.records import Capture
from sitecopy.web import urls
from sitecopy.web.documents import Document, Role

# A source that is not one plain literal, nor a bundler's number for one.
_MAKES_A_SOURCE = re.compile(
    rb"""(?:src|srcSet|srcset|poster)\s*+[:=](?!=)\s*+"""
    rb"""(?!(?:"[^"]*+"|'[^']*+')\s*+[,;})]|\w++\(\d++\))|new (?:Image|Audio)\b"""
)
_STRING = re.compile(rb""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'""")
_NAME = re.compile(rb"(?<![\w$])[A-Za-z_$][\w$]{2,}+")  # a minifier's own names are shorter
_QUOTED_PATH = re.compile(rb"""["'`](/[^"'`\s?#\\]{0,500}+)["'`]""")


@dataclass(frozen=True, slots=True)
class Part:
    """What can be told of one without running it."""

    may_ask: bool = False
    """Running it could bring a URL that reading it does not."""
    names: frozenset[bytes] = frozenset()
    """Those in its code. A part that only holds another text has no new one."""
    routes: frozenset[str] = frozenset()
    """The paths that it names, among which is usually that of its own page."""


@dataclass(frozen=True, slots=True)
class ScriptParts:
    """Those that one rendered page came across."""

    loaded: frozenset[str] = frozenset()
    """It ran them unprompted, though its markup does not name them."""
    others: frozenset[str] = frozenset()
    """Its scripts name them, and they lie beside one that it loaded."""


def parts_of(
    store: Store, document: Document, held: Mapping[str, Capture], on_demand: Iterable[str]
) -> ScriptParts:
    """`held` is what the page was given, and `on_demand` what only its controls asked for."""
    scripts = {url: file for url, file in held.items() if is_script(file)}
    stated = {link.url for link in document.links if not link.scripted}
    loaded = scripts.keys() - stated - set(on_demand)
    places = set(map(_place, loaded))
    documents = (captures.document(store, file) for file in scripts.values()) if loaded else ()
    named = {
        link.url
        for each in filter(None, (document, *documents))
        for link in each.links
        if link.role is Role.ASSET and _place(link.url) in places
    }
    return ScriptParts(frozenset(loaded), frozenset(named - loaded - stated))


def read_part(store: Store, script: Capture | None) -> Part:
    if script is None or not is_script(script):
        return Part()
    document = captures.document(store, script)
    if document is None:
        return Part(may_ask=True)
    code = store.bodies.read(script.content)
    paths = (path.decode(errors="replace") for path in _QUOTED_PATH.findall(code))
    return Part(
        may_ask=document.needs_origin or bool(_MAKES_A_SOURCE.search(code)),
        names=frozenset(_NAME.findall(_STRING.sub(b" ", code))),
        routes=frozenset(map(route_of, paths)),
    )


def route_of(path: str) -> str:
    """Equal for the usual ways to write one page's path."""
    return unquote(path).removesuffix(".html").removesuffix("/index").rstrip("/")


def _place(url: str) -> tuple[str, str, str]:
    parts = urls.split(url)
    return parts.origin, posixpath.dirname(parts.path), posixpath.splitext(parts.path)[1]
