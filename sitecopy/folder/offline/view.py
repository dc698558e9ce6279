"""Decides which pages get the runtime, and gives their bytes and the files that they need."""

from __future__ import annotations

import heapq
import html
import json
import posixpath
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache, partial

from sitecopy.folder.offline import needs, privacy, ruffle, selectors, support
from sitecopy.folder.offline.ledger import edition
from sitecopy.folder.offline.movies import Movies
from sitecopy.folder.offline.needs import LARGEST_WRAPPED, Holdings, is_script
from sitecopy.folder.offline.notices import Notices
from sitecopy.folder.offline.pages import Script, adapt_page
from sitecopy.folder.offline.support import ManifestEntry, SupportFile
from sitecopy.folder.offline.survey import RuntimeSurvey, images_of
from sitecopy.folder.offline.tracks import embed_tracks
from sitecopy.links.find import find_links
from sitecopy.links.html.tokens import has_forms
from sitecopy.links.splice import splice
from sitecopy.scope.profiles.in_force import Profiles
from sitecopy.search.answers import script_tag
from sitecopy.store import renderings
from sitecopy.store.catalog import Store
from sitecopy.store.posts import SavedPost
from sitecopy.store.records import Capture, Edit
from sitecopy.store.renderings import Choice, Rendering, Use
from sitecopy.store.site import Site
from sitecopy.web import media
from sitecopy.web.documents import Document, Link, Role

_PRELOADED_IMAGES = 8 << 20
"""How many bytes of a page's images are ready for a canvas as soon as the page is."""
_DEFLATE_FROM = 16 << 10
_SVG = "image/svg+xml"
_SENDERS = ("form", "button", "input")


class OfflineView:
    """Makes pages and support files from the store alone, and writes nothing."""

    def __init__(
        self,
        store: Store,
        holdings: Holdings,
        rendering: Callable[[Capture], Rendering | None],
        stand_ins: Callable[[str], str] = lambda _: "",
        *,
        answers_forms: bool = False,
        plays_flash: bool = False,
        notices: Notices | None = None,
    ) -> None:
        """`stand_ins` gives those of the profiles for a page, as JSON.

        `answers_forms`: the folder will have the files of `search.search_files` too.
        `plays_flash`: the store has Ruffle, and pages are to use it.
        Without `notices`, a link that leads to no file leads to the web.
        """
        self._stand_ins = stand_ins
        self.notices = notices
        self._answers_forms = answers_forms
        self._store = store
        self._rendering = rendering
        self._holdings = holdings
        self._needs = needs.Reader(store, holdings)
        self._movies = Movies(store, holdings) if plays_flash else None

    @classmethod
    def of(cls, site: Site, holdings: Holdings | None = None) -> OfflineView:
        return cls(
            site.store,
            holdings or site,
            lambda page: renderings.get(site.store, page, site.run.id),
            partial(_stand_ins, site),
            answers_forms=True,
            plays_flash=bool(site.run.options.ruffle),
            notices=Notices(site),
        )

    def choice(self, capture: Capture, document: Document, rendering: Rendering | None) -> Choice:
        """The browser's choice, but no less than what the text of the scripts calls for."""
        if capture.content.media_type != "text/html":
            return Choice.PLAIN  # the runtime needs document.write, which XHTML lacks
        if document.has_scripts and rendering and rendering.choice is not Choice.PLAIN:
            return rendering.choice
        if self._plays_flash(document):
            return Choice.LIVE
        if not document.has_scripts:
            return Choice.PLAIN
        is_needed = any(each.runtime for each in self._needs.of_page(capture, document))
        return Choice.LIVE if is_needed else Choice.PLAIN

    def page(
        self,
        capture: Capture,
        path: str,
        body: bytes,
        document: Document,
        targets: Mapping[str, str],
        read: Callable[[str], bytes | None] | None = None,
    ) -> bytes:
        """A document's bytes in the folder. The other arguments are those of `splice`."""
        if capture.content.media_type == "text/css":
            return selectors.adapt_css(splice(body, document, targets, read=read))
        is_page = capture.content.media_type in media.HTML
        if not is_page:
            stand_in = _nothing_from_the_web if capture.content.media_type == _SVG else None
            return splice(body, document, targets, read=read, stand_in=stand_in)
        head = self.forms_tag(capture, path, document, targets) if has_forms(body) else ""
        rewritten = partial(self._rewritten, capture.url, path, body, document, targets, read)
        if capture.head.edit is Edit.BROWSER:  # its scripts have done their work
            return rewritten(head=head, scripts_off=True)
        rendering = self._rendering(capture) if document.has_scripts else None
        choice = self.choice(capture, document, rendering)
        if choice is Choice.FROZEN and rendering and rendering.frozen:
            return self._frozen(capture, path, rendering.frozen, read)
        if choice is not Choice.LIVE:
            return rewritten(head=head)
        asks = list(self._needs.of_page(capture, document, body))
        head = head or self.forms_tag(capture, path, document, targets)  # a script may make one
        head += self._head(capture, path, document, rendering, asks)
        urls = {href.partition("#")[0]: url for url, href in targets.items()}

        def script_at(src: str) -> Script | None:
            url = urls.get(html.unescape(src).partition("#")[0])
            if url is None:
                return None
            script, file = self._holdings.final(url), self._holdings.path_for(url)
            if not (script and file and self._is_adapted(script)):
                return Script(url, None)
            return Script(url, _href(path, support.adapted_path(script.url, file)))

        selected = frozenset[str]().union(*(each.selected for each in asks))
        page = rewritten(head=head, selected=selected)
        return adapt_page(page, document.charset, script_at)

    def forms_tag(
        self, capture: Capture, path: str, document: Document, targets: Mapping[str, str]
    ) -> str:
        """The script that answers a page's forms."""
        if not self._answers_forms:
            return ""
        sent_to = (
            link.url for link in document.links if link.role is Role.INERT and link.tag in _SENDERS
        )
        actions = {targets[url].partition("#")[0]: url for url in sent_to if url in targets}
        src = _href(path, support.FORMS_SCRIPT_PATH)
        return script_tag(src, capture.url, actions, document.base)

    def _rewritten(
        self,
        url: str,
        path: str,
        body: bytes,
        document: Document,
        targets: Mapping[str, str],
        read: Callable[[str], bytes | None] | None,
        *,
        head: str = "",
        selected: frozenset[str] = frozenset(),
        scripts_off: bool = False,
    ) -> bytes:
        """With what a page needs on disk whether or not it has the runtime."""

        def stand_in(link: Link) -> str | None:
            file, _, query = ((self.notices and self.notices.stand_in(link, url)) or "").partition(
                "?"
            )
            return f"{_href(path, file)}?{query}" if file else None

        head = privacy.POLICY + head
        page = splice(
            body,
            document,
            targets,
            head=head,
            scripts_off=scripts_off,
            read=read,
            stand_in=stand_in,
        )
        page = privacy.sealed(page)
        if selected := selected | self._needs.selected_by_styles(body, document):
            page = selectors.adapt_markup(body, page, selected)
        return embed_tracks(page, document, targets, read) if read else page

    def support_files(
        self, urls: Callable[[], Iterable[str]], posts: Iterable[SavedPost] = ()
    ) -> Iterator[SupportFile]:
        """All that belongs under _sitecopy/. `urls` gives what the folder holds, in order."""
        movies = self._movies and Movies(self._store, self._holdings)
        survey = RuntimeSurvey(self._store, self._holdings, self._needs, movies)
        for url, capture, _ in self._held(urls()):
            if url == capture.url:
                survey.add(capture, self._rendering, self.choice)
        if self.notices:
            yield from self.notices.files(is_needed=survey.has_runtime)
        if not survey.has_runtime:
            return
        yield SupportFile.of(support.RUNTIME_PATH, support.runtime())
        if movies and survey.has_flash:
            yield support.flash_settings(ruffle.engines(self._store.path), movies.moves)
            yield from ruffle.support_files(self._store.path)
        bodies: list[SupportFile] = []

        def entries() -> Iterator[ManifestEntry]:
            for url, capture, path in self._held(heapq.merge(urls(), sorted(survey.with_secrets))):
                wrapped = survey.wraps(capture)
                entry = ManifestEntry(url, path, capture.url, wrapped, self._is_adapted(capture))
                if url == capture.url or self._holdings.path_for(capture.url) is None:
                    bodies.extend(self._body_files(capture, entry))
                yield entry

        posted = []
        for post in posts:
            posted.append(support.post_entry(post))
            yield support.post_wrapper(post, self._store.bodies)
        for file in support.manifest(heapq.merge(entries(), sorted(posted))):
            yield from bodies
            bodies.clear()
            yield file

    def _held(self, urls: Iterable[str]) -> Iterator[tuple[str, Capture, str]]:
        for url in urls:
            if (path := self._holdings.path_for(url)) and (capture := self._holdings.final(url)):
                yield url, capture, path

    def _body_files(self, capture: Capture, entry: ManifestEntry) -> Iterator[SupportFile]:
        content = capture.content
        fingerprint = f"{edition()} {content.digest} {content.media_type}"
        read = partial(self._store.bodies.read, content)
        kind, charset = content.media_type, capture.head.headers.content_type[1]

        def wrapped() -> bytes:
            if is_script(capture):
                return support.script_wrapper(capture.url, charset, read())
            label = f"{kind};charset={charset}" if charset else kind
            deflate = kind in media.HTML and content.size > _DEFLATE_FROM
            return support.wrapper(capture.url, label, read(), deflate=deflate)

        def adapted() -> bytes:
            return support.adapted_script(capture.url, charset, read())

        if entry.wrapped:
            yield SupportFile(support.wrapper_path(capture.url), fingerprint, wrapped)
        if entry.adapted:
            yield SupportFile(support.adapted_path(capture.url, entry.path), fingerprint, adapted)

    def _frozen(
        self, capture: Capture, path: str, sha256: str, read: Callable[[str], bytes | None] | None
    ) -> bytes:
        body = b"".join(self._store.bodies.chunks(sha256))
        document = find_links(body, capture.url, "text/html", "utf-8", scripts=False)
        assert document is not None
        files = ((link.url, self._holdings.path_for(link.url)) for link in document.links)
        targets = {url: _href(path, file) for url, file in files if file}
        head = self.forms_tag(capture, path, document, targets) if has_forms(body) else ""
        return self._rewritten(
            capture.url, path, body, document, targets, read, head=head, scripts_off=True
        )

    def _head(
        self,
        capture: Capture,
        path: str,
        document: Document,
        rendering: Rendering | None,
        asks: list[needs.Needs],
    ) -> str:
        at_once = [a.url for a in rendering.asked if a.use is Use.DATA_AT_ONCE] if rendering else []
        at_once += [url for each in asks if each.synchronous for url in each.urls]
        pixels = any(each.pixels for each in asks)
        if pixels:
            at_once += self._first_images(document)
        held = filter(None, map(self._holdings.final, at_once))
        keys = {support.key_of(c.url) for c in held if c.content.size <= LARGEST_WRAPPED}
        data = {"url": capture.url, "base": document.base, "preload": " ".join(sorted(keys))}
        data["stand-ins"] = self._stand_ins(capture.url)
        data["pixels"] = "read" if pixels else ""
        attributes = "".join(f' data-{k}="{html.escape(v)}"' for k, v in data.items() if v)
        head = f'<script src="{_href(path, support.RUNTIME_PATH)}"{attributes}></script>'
        if self._plays_flash(document):
            for script in (support.FLASH_PATH, ruffle.SCRIPT_PATH):
                head += f'<script src="{_href(path, script)}"></script>'
        return head

    def _plays_flash(self, document: Document) -> bool:
        return self._movies is not None and self._movies.are_in(document)

    def _first_images(self, document: Document) -> Iterator[str]:
        room = _PRELOADED_IMAGES
        shown = (link.url for link in document.links if link.tag == "img" and not link.scripted)
        for image in images_of(shown, self._holdings):
            room -= image.content.size
            if room >= 0:
                yield image.url

    def _is_adapted(self, capture: Capture) -> bool:
        return is_script(capture) and self._needs.of_script(capture.id).adapted


def _nothing_from_the_web(link: Link) -> str | None:
    """For a document that can have no policy, and may be opened by itself or in a frame."""
    is_loaded = link.role in (Role.ASSET, Role.FRAME) and not (link.guess or link.scripted)
    return "data:," if is_loaded and link.url.startswith("http") else None


def _stand_ins(site: Site, page: str) -> str:
    rules = [rule for each in Profiles.of(site).at(page) for rule in each.stand_ins()]
    return json.dumps(rules, separators=(",", ":")) if rules else ""


def _href(page: str, file: str) -> str:
    return _href_from(posixpath.dirname(f"/{page}"), file)


@lru_cache(maxsize=4096)
def _href_from(directory: str, file: str) -> str:
    return support.href_of(posixpath.relpath(f"/{file}", directory)).replace("'", "%27")
