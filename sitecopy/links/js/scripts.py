"""Links in JavaScript: decides whether a script is worth parsing, and hands it over if so."""

from __future__ import annotations

import re
from dataclasses import replace

from sitecopy.links import data
from sitecopy.links.findings import Findings, LinkKind
from sitecopy.links.js import bundles, loaders, movies
from sitecopy.links.patterns import many
from sitecopy.links.source import Base, Source
from sitecopy.web import urls
from sitecopy.web.documents import Document, Role

# Every construct that `constructs` knows has one of these words in it, and a literal close by.
_ASSIGNED = rb"src|srcset|href|poster|action|location|innerHTML|outerHTML|background(?:Image)?"
_CALLED = (
    rb"open|write|writeln|fetch|import|importScripts|Worker|SharedWorker|URL|Audio|Request"
    rb"|setAttribute|attr|insertAdjacentHTML|addModule|setTimeout|navigate|getJSON|getScript"
    rb"|setInterval|eval|Function"
    rb"|location\s*+\.\s*+(?:assign|replace)|serviceWorker\s*+\.\s*+register"
)
_LITERAL = rb"""(?=[^;"'`]{0,300}+["'`])"""
_SIGN = re.compile(
    rb"""\b(?:(?:%s)(?:["']\])?\s*+\+?=(?!=)%s|(?:%s)\s*+\(%s|(?:import|from)\s*+["'][./h])"""
    % (_ASSIGNED, _LITERAL, _CALLED, _LITERAL)
)
# One object or array of literals, such as a search index, whose words may read like code.
_DATA = re.compile(
    rb"[\w$.\s=(]{0,200}+[\[{]%s[\s);]*+"
    % many(
        rb"[\d\s\[\]{},:.-]++",
        *(q + many(rb"[^%s\\]++" % q, rb"\\.") + q for q in (b'"', b"'")),
        rb"true|false|null|[\w$]++(?=\s*+:)",
    )
)
_FILE_NAME = re.compile(rb"""\.[a-zA-Z][a-zA-Z0-9]{1,4}["'?#]""")
_DATUM = re.compile(rb"""["'](?:\\*+/|\\u002[fF]|https?:)|\.[a-z][a-z0-9]{1,4}\\*+["'?]""")
# webpack 5 assigns a function to one of these names; webpack 4 has only the table.
_CHUNK_MAP = re.compile(
    rb"""\.(?:u|k|miniCssF)\s*+=\s*+(?:function\s*+\(\s*+\w++\s*+\)|\(?\w++\)?\s*+=>)"""
    rb"""|\]\s*+\+\s*+["'][\w.-]{0,40}\.(?:js|css)["']"""
)
_IS_WEBPACK = re.compile(rb"webpack|rspack|Loading chunk")
# Each player takes its stream in a call of its own, so a whole literal is enough.
_STREAM = re.compile(
    rb"""(?<!\+)(?<!\+ )["'`]([\w:/.@~%,=-]{0,500}\w\.(?:mpd|m3u8)"""
    rb"""(?:\?[\w&=%.~/-]{0,1500})?)["'`](?!\s?\+)"""
)
_NEEDS_ORIGIN = re.compile(
    rb"(?:fetch(?<![\w$]fetch)|import(?<![\w$.]import)|Worker)\s*+\(|XMLHttpRequest|import\.meta"
)


def scan_inline(found: Findings, code: Source, tag: str, *, is_handler: bool = False) -> None:
    """Report the links of a script inside a document. A handler is an attribute's script."""
    if found.scripts and not (is_handler or found.browser_sign):
        found.browser_sign = loaders.sign_in(code.text)
    _scan(found, replace(code, scripted=True), own=code.base, tag=tag, is_handler=is_handler)


def scan_file(found: Findings, page: str) -> None:
    """Report the links of a script file that `page` loads.

    The file is not rewritten: one relative URL cannot be right for pages at different depths.
    """
    own = found.root.base
    is_worker = b"importScripts(" in found.root.text and b"document" not in found.root.text
    base = Base(page) if page and not is_worker else own
    code = replace(found.root, base=base, scripted=True, read_only=True)
    _scan(found, code, own=own, tag="", is_handler=False)
    if found.scripts and isinstance(own.parent, str):
        bundles.scan(found, code, own.parent)


def leaves_the_folder(document: Document, page: str) -> bool:
    """Whether a script file has URLs that, left as written, would miss the saved files."""
    site = urls.split(page).origin + "/"
    return any(
        not link.relative and (link.role is not Role.PAGE or link.url.startswith(site))
        for link in document.links
    )


def _scan(found: Findings, code: Source, *, own: Base, tag: str, is_handler: bool) -> None:
    is_in_page = bool(tag) and not is_handler
    if not is_handler and _DATA.fullmatch(code.text):
        if is_in_page:
            data.scan(found, code, tag)
        if is_in_page and found.scripts:
            movies.scan(found, code, tag)
        return
    found.needs_origin = found.needs_origin or _NEEDS_ORIGIN.search(code.text) is not None
    if not found.scripts:
        return
    if b".mpd" in code.text or b".m3u8" in code.text:
        for stream in _STREAM.finditer(code.text):
            found.link(code, LinkKind(Role.ASSET, tag, action=None), *stream.span(1))
    movies.scan(found, code, tag)
    positions = [sign.start() for sign in _SIGN.finditer(code.text)]
    if is_handler:
        positions += [name.start() for name in _FILE_NAME.finditer(code.text)]
    elif is_in_page:
        positions += [datum.start() for datum in _DATUM.finditer(code.text)]
    is_webpack = _IS_WEBPACK.search(code.text) is not None
    maps = [sign.start() for sign in _CHUNK_MAP.finditer(code.text)] if is_webpack else []
    if positions or maps:
        from sitecopy.links.js.chunks import ChunkMaps
        from sitecopy.links.js.constructs import ScriptReader

        reader = ScriptReader(
            found, code, own=own, tag=tag, is_handler=is_handler, scan_code=scan_inline
        )
        reader.read(sorted(positions + maps), ChunkMaps(found, code, own, maps) if maps else None)
