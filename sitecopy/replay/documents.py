"""Points a document at the replay, for a browser. Links that get there by themselves stay."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from html import escape as escape_html
from importlib import resources
from itertools import pairwise
from urllib.parse import quote

from sitecopy.folder.offline.support import LINKAGE
from sitecopy.links.escapes import escape
from sitecopy.links.plan import Action, Plan, Style
from sitecopy.replay.addresses import SCRIPT, ReplayAddresses
from sitecopy.web import media, urls
from sitecopy.web.documents import Document, Link, Role

_LINKS = (Action.LINK, Action.LINK_IF_SAVED, Action.SPRITE, Action.EMBED)
_REMOVALS = (Action.TEXT, Action.TEXT_IF_SAVED)
# Of what the folder's pages lose, these would also shut out the replay's script or style sheets.
_IN_THE_WAY = re.compile(r"\s*integrity\b|<meta\b.*content-security-policy", re.I | re.DOTALL)
_OWN_PATH = re.compile(r"/(?![/\\])")
_PRECONNECT = re.compile(rb"""(<link\s[^<>]{0,500}?\brel=["']?[\w -]{0,40}?)preconnect""", re.I)
_IMPORT_MAP = re.compile(rb"""<script\s[^<>]{0,500}?\btype=["']?importmap\b""", re.I)
_SCRIPT_END = re.compile(rb"</script\s*>", re.I)


def for_browser(
    body: bytes, document: Document, media_type: str, addresses: ReplayAddresses, player: str = ""
) -> bytes:
    """`player` is the markup that loads Ruffle, for a page that has Flash."""
    plan = Plan.load(document.plan)
    codec = document.charset if document.charset.startswith("utf-16") else "latin-1"
    own_map = document.has_scripts and has_import_map(body)
    head = _head(document, addresses, player, with_imports=not own_map)
    pieces = [body[start:end] for start, end in pairwise((0, *plan.cuts, len(body)))]
    for number, form in enumerate(plan.slot_forms):
        style, old = plan.styles[plan.form_styles[form]], pieces[2 * number + 1]
        new = None
        if style.action in _LINKS:
            link = document.links[plan.form_links[form]]
            new = _reference(link, style, old.decode(codec, "replace"), addresses)
        elif style.action == Action.HEAD:
            new = escape(head, style.escapes)
        elif style.action in _REMOVALS and _IN_THE_WAY.match(old.decode(codec, "replace")):
            new = ""
        if new is not None:
            pieces[2 * number + 1] = new.encode(codec, "xmlcharrefreplace")
    body = b"".join(pieces)
    if media_type not in media.HTML:
        return body
    if own_map:
        body = after_import_map(body, _import_map(addresses))
    return _PRECONNECT.sub(rb"\1x-preconnect", body)  # which no policy stops


def _reference(link: Link, style: Style, written: str, addresses: ReplayAddresses) -> str | None:
    parts = urls.split(link.url)
    if link.relative or parts.scheme not in urls.DEFAULT_PORTS:
        return None
    if parts.origin == addresses.main and _OWN_PATH.match(written):
        return None
    is_loaded = link.role in (Role.ASSET, Role.FRAME) and not link.guess
    if not is_loaded and parts.origin not in addresses.held:
        return None  # a link to another site is the reader's to follow
    fragment = f"#{quote(style.text)}" if style.action == Action.SPRITE else ""
    return escape(addresses.local(link.url) + fragment, style.escapes)


def _head(
    document: Document, addresses: ReplayAddresses, player: str, *, with_imports: bool
) -> str:
    markup = ""
    if document.base.startswith(("http:", "https:")):  # the first base element counts
        markup += f'<base href="{escape_html(addresses.local(document.base))}"/>'
    if document.has_scripts or player:
        markup += f'<script src="{addresses.base}{SCRIPT}"></script>'
        markup += _import_map(addresses) if with_imports else ""
    return markup + player


def _import_map(addresses: ReplayAddresses) -> str:
    """Reaches modules that scripts import by their whole URLs, with no script rewritten."""
    imports = {f"{origin}/": addresses.local(f"{origin}/") for origin in sorted(addresses.held)}
    return import_map(imports)


def import_map(imports: Mapping[str, str]) -> str:
    text = json.dumps({"imports": imports}).replace("<", "\\u003c").replace("&", "\\u0026")
    return f'<script type="importmap">{text}</script>'


def has_import_map(page: bytes) -> bool:
    return _IMPORT_MAP.search(page) is not None


def after_import_map(page: bytes, markup: str) -> bytes:
    """After the page's own map, a browser that takes only one ignores ours."""
    own_map = _IMPORT_MAP.search(page)
    if own_map and (end := _SCRIPT_END.search(page, own_map.end())):
        return page[: end.end()] + markup.encode() + page[end.end() :]
    return page


def with_hooks(files: list[str], settings: Mapping[str, object]) -> str:
    """One script of hooks.js and these files of the package, which see `settings`."""
    package = resources.files("sitecopy")
    paths = (package.joinpath(*file.split("/")) for file in ("replay/hooks.js", *files))
    source = LINKAGE.sub("", "".join(path.read_text("utf-8") for path in paths))
    return f'((settings) => {{\n"use strict";\n{source}}})({json.dumps(settings)});\n'
