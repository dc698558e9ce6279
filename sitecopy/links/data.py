"""Links among the strings of data: JSON, and the literals of a script.

Nothing says which strings are URLs, so each is a guess, by its shape and its key. All stay as
written, for the offline runtime to resolve when a script uses them.
"""

from __future__ import annotations

import re
from dataclasses import replace

from sitecopy.links import mentions, srcset, templates
from sitecopy.links.escapes import DECODERS, Escape
from sitecopy.links.findings import Findings, LinkKind
from sitecopy.links.shapes import role_by_shape
from sitecopy.links.source import Base, Source
from sitecopy.links.viewers import descriptions
from sitecopy.links.viewers.model import Whereabouts
from sitecopy.web.documents import Role
from sitecopy.web.media import VIEWER_SIGN

MAX_GUESSES = 10_000
"""For one document. Past that it is a table of data, and no page shows all that it names."""

# Quotes are not paired, so this also sees into JSON or markup that a string holds.
_STRING = re.compile(
    rb"""["']((?:https?:|\\*+/|\\++u002[fF])[^"'<>\n]*+|[^\s"'<>./]*+[./][^\s"'<>]*+)(?=["'](?!\s*+:))"""
)
_KEY = re.compile(rb"""(?<![\w@-])([\w@-]++)\\*+["']?\s*+[:=]\s*+\[?\s*+\\*+\Z""")
_KEY_ROOM = 48
_ROOTED = re.compile(rb"https?://|\.{0,2}/", re.IGNORECASE)
_ASSET_KEY = re.compile(
    rb"src|file|poster|thumb(?:nail)?|image|img|icon|logo|photo|picture|avatar|audio|video"
    rb"|background|cover"
)
_PAGE_KEY = re.compile(rb"url|uri|href|link|permalink|page|(?:page|post|canonical|share)url")
_KEY_ENDING = re.compile(rb"(?<=.)(?:url|uri|src|path|s)\Z")
_CODE = re.compile(rb"\.(?:css|m?js|json|wasm)\Z", re.IGNORECASE)
_DOCUMENT = re.compile(rb"\.(?:[sx]?html?|pdf)\Z", re.IGNORECASE)
_ROUTE_PATTERN = re.compile(rb"/:[a-z]|[\[\]]|%s|\$\d")
# Data names the addresses that scripts send to, and asking one of those may have effects.
_ENDPOINT = re.compile(
    rb"(?<![a-z])(?:ajax|graphql|add|delete|remove|vote|like|(?:un)?subscribe|(?:log|sign).?out"
    rb"|nonce|token)(?![a-z])",
    re.IGNORECASE,
)
_ESCAPED_TIMES = 3


def scan(found: Findings, data: Source, tag: str = "", also: Base | None = None) -> None:
    """Report the links in JSON or its like. A relative file is looked for under `also` too."""
    if not found.scripts:
        return
    text = data.text
    mentions.in_code(found, data, tag)
    if isinstance(page := data.base.parent, str):
        found.descriptions += descriptions.in_json(text, Whereabouts("", page))
    for string in _STRING.finditer(text):
        if found.data_guesses >= MAX_GUESSES:
            return
        start = string.start()
        key = _KEY.search(text, max(0, start - _KEY_ROOM), start)
        name = key[1] if key else b""
        value = _unescaped(string[1])
        for url in templates.expand(value, text, start) if b"{" in value else (value,):
            report(found, replace(data, text=url), tag, name, also)


def scan_file(found: Findings, page: str) -> None:
    """Report the links of a JSON file, whose strings a script of `page` puts to use."""
    own = found.root.base
    if page:
        scan(found, replace(found.root, base=Base(page)), also=own)
    else:
        scan(found, found.root)


def report(found: Findings, value: Source, tag: str, key: bytes, also: Base | None = None) -> None:
    """Report one string, which stands under `key`, if it seems to be a URL."""
    key = key.lower().translate(None, b"_-")
    value = replace(value, read_only=True)
    if key.endswith(b"srcset"):
        found.data_guesses += 1
        srcset.scan(found, value, LinkKind(Role.ASSET, tag, guess=True, action=None))
    elif (role := _role(value.text, key)) is not None:
        if also is not None and _leads_to_more_data(value.text):
            return
        found.data_guesses += 1
        kind = LinkKind(role, tag, guess=True, action=None)
        found.link(value, kind)
        if also is not None and role is Role.ASSET:
            found.link(replace(value, base=also), kind)


def _role(text: bytes, key: bytes) -> Role | None:
    path = text.partition(b"#")[0].partition(b"?")[0]
    is_rooted = _ROOTED.match(text) is not None
    names_asset = _ASSET_KEY.fullmatch(_KEY_ENDING.sub(b"", key)) is not None
    names_page = _PAGE_KEY.fullmatch(key) is not None
    if not (is_rooted or names_asset or names_page or b"/" in path) or _ROUTE_PATTERN.search(path):
        return None  # a bare name may be a title, such as "Node.js"
    if VIEWER_SIGN.search(path):
        return None  # the name of a standard
    role = role_by_shape(text)
    if role is Role.ASSET:
        is_source_file = _CODE.search(path) and not (is_rooted or names_asset or names_page)
        return None if is_source_file else role
    if _DOCUMENT.search(path):
        return role
    if _ENDPOINT.search(text):
        return None
    if role is Role.PAGE:
        return role if names_page else None
    if names_page and b"/" in path:
        return role_by_shape(text if is_rooted else b"./" + text, Role.PAGE)
    return role_by_shape(text, Role.ASSET) if names_asset else None


def _leads_to_more_data(text: bytes) -> bool:
    """Requisites come from any host, so data that names data could walk another site's API."""
    return text.startswith((b"http", b"//")) and text.partition(b"?")[0].endswith(b".json")


def _unescaped(written: bytes) -> bytes:
    text = written.rstrip(b"\\")  # those belong to the closing quote
    for _ in range(_ESCAPED_TIMES):
        if b"\\" in text:
            text = DECODERS[Escape.STRING].decode(text)
    return text
