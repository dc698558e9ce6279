"""A file of a copy's folder as a destination: it works from disk, and tells no server of that."""

from __future__ import annotations

import html
import posixpath
from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache, partial

from sitecopy.folder.destination import FolderFile, Href
from sitecopy.folder.offline import privacy, ruffle, selectors, support
from sitecopy.folder.offline.needs import LARGEST_WRAPPED, Needs
from sitecopy.folder.offline.pages import Script, adapt_page
from sitecopy.folder.offline.survey import images_of
from sitecopy.folder.offline.tracks import embed_tracks
from sitecopy.folder.offline.view import OfflineView
from sitecopy.present import head
from sitecopy.present.head import HeadMarkup
from sitecopy.present.markup import without_hints
from sitecopy.site.page import SavedPage
from sitecopy.store.renderings import Choice, Use
from sitecopy.web.documents import Document, Link, Role

_PRELOADED_IMAGES = 8 << 20
"""How many bytes of a page's images are ready for a canvas as soon as the page is."""


class OfflineFile(FolderFile):
    """The destination of one page, with the runtime if that page needs it."""

    def __init__(self, view: OfflineView, page: SavedPage, path: str, href: Href) -> None:
        super().__init__(view.holdings, path, href)
        self._view = view
        self._page = page
        choice = view.choice(page.capture, page.document, page.rendering)
        self._is_live = page.runs_scripts if page.is_made else choice is Choice.LIVE
        self._is_live &= not page.is_frozen
        if page.is_html:
            self.stand_in = self._notice
        elif page.capture.content.media_type == "image/svg+xml":
            self.stand_in = _nothing_from_the_web

    def head(self, page: SavedPage, targets: Mapping[str, str]) -> HeadMarkup:
        markup = privacy.POLICY
        # A page's scripts may make a form.
        if self._view.answers_forms and (self._is_live or page.document.may_have_forms):
            src = _href(self.path, support.FORMS_SCRIPT_PATH)
            markup += head.forms(page, targets, src, page.capture.url)
        return HeadMarkup(markup + (self._runtime(page) if self._is_live else ""))

    def holds(self, url: str, targets: Mapping[str, str]) -> bool:
        return url in targets

    def finish(self, page: SavedPage, body: bytes, targets: Mapping[str, str]) -> bytes:
        if not page.is_html:
            is_sheet = page.capture.content.media_type == "text/css"
            return selectors.adapt_css(body) if is_sheet else body
        body = privacy.sealed(without_hints(body) if page.document.may_have_hints else body)
        selected = self._view.needs.selected_by_styles(page.body, page.document)
        if selected := selected.union(*(each.selected for each in self._needs)):
            body = selectors.adapt_markup(page.body, body, selected)
        body = embed_tracks(body, page.document, targets, self._view.holdings.read)
        if not self._is_live:
            return body
        urls = {href.partition("#")[0]: url for url, href in targets.items()}
        return adapt_page(
            body,
            page.document.charset,
            partial(self._script, urls),
            with_handlers=page.document.may_have_handlers,
            is_xml=page.is_xhtml,
        )

    @cached_property
    def _needs(self) -> list[Needs]:
        page, needs = self._page, self._view.needs
        return list(needs.of_page(page.capture, page.document, page.body)) if self._is_live else []

    def _notice(self, link: Link) -> str | None:
        notices = self._view.notices
        found = notices and notices.stand_in(link, self._page.capture.url)
        file, _, query = (found or "").partition("?")
        return f"{_href(self.path, file)}?{query}" if file else None

    def _script(self, urls: Mapping[str, str], src: str) -> Script | None:
        if (url := urls.get(html.unescape(src).partition("#")[0])) is None:
            return None
        script, file = self._view.holdings.final(url), self._view.holdings.path_for(url)
        if not (script and file and self._view.is_adapted(script)):
            return Script(url, None)
        return Script(url, _href(self.path, support.adapted_path(script.url, file)))

    def _runtime(self, page: SavedPage) -> str:
        view, asked = self._view, page.rendering.asked if page.rendering else ()
        at_once = [each.url for each in asked if each.use is Use.DATA_AT_ONCE]
        at_once += [url for each in self._needs if each.synchronous for url in each.urls]
        if pixels := any(each.pixels for each in self._needs):
            at_once += self._first_images(page.document)
        held = filter(None, map(view.holdings.final, at_once))
        preloaded = sorted({c.url for c in held if c.content.size <= LARGEST_WRAPPED})
        data = {
            "url": page.capture.url,
            "base": page.document.base,
            "preload": " ".join(sorted(map(support.key_of, preloaded))),
        }
        data |= {"stand-ins": view.stand_ins(page.capture.url), "pixels": "read" if pixels else ""}
        markup = head.script(_href(self.path, support.RUNTIME_PATH), **data)
        more = []
        if page.is_xhtml:  # where the runtime cannot write these into the page
            more += [support.MANIFEST_PATH, support.shard_path("")]
            more += map(support.wrapper_path, preloaded)
        if view.plays_flash(page.document):
            more += [support.FLASH_PATH, ruffle.SCRIPT_PATH]
        return markup + "".join(head.script(_href(self.path, script)) for script in more)

    def _first_images(self, document: Document) -> Iterator[str]:
        room = _PRELOADED_IMAGES
        shown = (link.url for link in document.links if link.tag == "img" and not link.scripted)
        for image in images_of(shown, self._view.holdings):
            room -= image.content.size
            if room >= 0:
                yield image.url


def _nothing_from_the_web(link: Link) -> str | None:
    """An empty file for what a document loads that can have no policy, such as an SVG."""
    is_loaded = link.role in (Role.ASSET, Role.FRAME) and not (link.guess or link.scripted)
    return "data:," if is_loaded and link.url.startswith("http") else None


def _href(page: str, file: str) -> str:
    return _href_from(posixpath.dirname(f"/{page}"), file)


@lru_cache(maxsize=4096)
def _href_from(directory: str, file: str) -> str:
    return support.href_of(posixpath.relpath(f"/{file}", directory)).replace("'", "%27")
