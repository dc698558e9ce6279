"""Puts a plain video element where a page has a hosted player whose film the copy holds."""

from __future__ import annotations

import base64
import html
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache

from sitecopy.links.find import find_links
from sitecopy.links.html.attributes import LAZY
from sitecopy.links.html.tokens import Tag
from sitecopy.present import head
from sitecopy.present.markup import TEXT_ONLY, Splice, edited, tags
from sitecopy.site.page import SavedPage
from sitecopy.store.records import Capture
from sitecopy.util import scripts
from sitecopy.web import urls, video_hosts
from sitecopy.web.documents import Role
from sitecopy.web.video_hosts import FILM, POSTER, SUBTITLES, FilmFile

_MARK = "data-sitecopy-film"
_HOLDERS = ("iframe", "object", "embed", "param")
_TEXT_ONLY = tuple(name for name in TEXT_ONLY if name != "noscript")
_KEPT = ("id", "class", "style", "width", "height", "title", "hidden")
_LAZY_CLASS = re.compile(rb"(?<!\S)\S*lazy\S*", re.IGNORECASE)
_OBJECT_TAG = re.compile(rb"<(/?)object\b[^>]*>", re.IGNORECASE)
_END_TAG = re.compile(rb"\s*</(?:iframe|embed)\s*>", re.IGNORECASE)
_TO_FALLBACK = re.compile(rb"\s*<noscript>\s*", re.IGNORECASE)
_FILL = "position: fixed; inset: 0; width: 100%; height: 100%; background: #000"


def player_page(title: str, files: Sequence[FilmFile]) -> str:
    """What the copy holds at a player's address. A frame that a script makes shows it."""
    video = _video(files, f' style="{_FILL}"')
    top = f'<meta charset="utf-8">\n<title>{html.escape(title)}</title>'
    return f"<!DOCTYPE html>\n{top}\n{video}\n"


def film_in(page: bytes) -> FilmFile | None:
    """The film that a `player_page` plays. None for any other page."""
    return next(filter(_is_film, files_in(page)), None)


def with_films(
    page: SavedPage, final: Callable[[str], Capture | None], read: Callable[[str], bytes | None]
) -> SavedPage:
    """The page as if its author had written video elements, for any destination to rewrite."""
    document, capture = page.document, page.capture
    loaded = (x.url for x in document.links if x.tag in _HOLDERS and x.role is not Role.PAGE)
    players = {player.url for player in map(video_hosts.player_at, loaded) if player}
    held = {url: [x for x in files_in(read(url) or b"") if final(x.url)] for url in players}
    held = {url: files for url, files in held.items() if any(map(_is_film, files))}
    if not (held and page.is_html):
        return page
    edits: list[Splice] = []
    last = ""
    for tag, end, player in _players_in(page):
        done = edits[-1].end if edits else 0
        if player in held and tag.start >= done:
            # A lazy frame has a twin for readers without scripts, who now see the first.
            is_twin = player == last and _TO_FALLBACK.fullmatch(page.body, done, tag.start)
            edits.append(Splice(tag.start, end, b"" if is_twin else _in_place(tag, held[player])))
            last = player
    body, headers = edited(page.body, edits), capture.head.headers
    found = find_links(
        body,
        capture.url,
        capture.content.media_type,
        "utf-8" if page.is_frozen or page.is_made else headers.content_type[1] or None,
        scripts=not page.is_frozen,
        refresh="" if page.is_frozen else headers.get("refresh"),
    )
    return replace(page, body=body, document=found) if found and edits else page


def fitting(page: SavedPage) -> str:
    """The markup for the head of a page that `with_films` has changed, or else ""."""
    return head.script(_source()) if _MARK.encode() in page.body else ""


def _is_film(file: FilmFile) -> bool:
    return file.name.startswith(FILM)


def files_in(page: bytes) -> Iterator[FilmFile]:
    """Those that a `player_page` links to."""
    for tag, _ in tags(page, ("video", "track")):
        named = (tag.get(name).decode("latin-1") for name in ("src", "poster"))
        yield from filter(None, map(video_hosts.file_at, named))


def _video(files: Sequence[FilmFile], attributes: str) -> str:
    inside = ""
    for file in files:
        url = html.escape(file.url)
        if file.name.startswith(SUBTITLES):
            language = file.name.split(".")[1]
            inside += (
                f'<track kind="subtitles" src="{url}" srclang="{language}" label="{language}"/>'
            )
        else:
            attributes += f' {"poster" if file.name.startswith(POSTER) else "src"}="{url}"'
    return f'<video controls="" preload="metadata"{attributes}>{inside}</video>'


def _in_place(tag: Tag, files: Sequence[FilmFile]) -> bytes:
    """The video element, with the looks of the tag that it replaces, in the page's own charset."""
    kept = {name: _written(tag, name) for name in _KEPT if name in tag.attributes}
    kept["class"] = _LAZY_CLASS.sub(b"", kept.get("class", b"")).strip()
    kept["style"] = b"max-width: 100%; background: #000; " + kept.get("style", b"")
    attributes = "".join(f' {name}="{value.decode("latin-1")}"' for name, value in kept.items())
    return _video(files, f' {_MARK}="{tag.name}"{attributes}').encode("latin-1")


def _written(tag: Tag, name: str) -> bytes:
    attribute = tag.attributes[name]
    return tag.source.text[attribute.value_start : attribute.value_end].replace(b'"', b"&quot;")


def _players_in(page: SavedPage) -> Iterator[tuple[Tag, int, str]]:
    """Each element that shows a player, with where it ends, and the player's plain address."""
    body, base = page.body, page.document.base or page.capture.url
    outer: tuple[Tag, int] | None = None
    for tag, end in tags(body, _HOLDERS, text_only=_TEXT_ONLY, is_xml_like=page.is_xhtml):
        if outer and tag.start >= outer[1]:
            outer = None
        if tag.name == "object":
            end = _end_of_object(body, tag)
            outer = outer or (tag, end)
        elif closing := _END_TAG.match(body, end):
            end = closing.end()
        names = (x for x in tag.attributes if x in ("src", "data", "value") or LAZY.fullmatch(x))
        named = (urls.resolve(tag.get(name).decode("latin-1"), base) for name in names)
        player = next(filter(None, map(video_hosts.player_at, filter(None, named))), None)
        if player and (outer or tag.name != "param"):
            yield *(outer or (tag, end)), player.url


def _end_of_object(body: bytes, tag: Tag) -> int:
    """One that is never closed ends with its start tag, so that the rest of the page stays."""
    depth = 1
    for each in () if tag.is_self_closing else _OBJECT_TAG.finditer(body, tag.end):
        depth += -1 if each[1] else 1
        if not depth:
            return each.end()
    return tag.end


@cache
def _source() -> str:
    code = scripts.joined("present/films.js").encode()
    return f"data:text/javascript;base64,{base64.b64encode(code).decode()}"
