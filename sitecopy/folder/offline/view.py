"""Decides which pages get the runtime, and gives the files that they need."""

from __future__ import annotations

import heapq
import json
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from sitecopy.folder.holdings import Holdings
from sitecopy.folder.offline import needs, ruffle, support
from sitecopy.folder.offline.ledger import edition
from sitecopy.folder.offline.movies import Movies
from sitecopy.folder.offline.needs import is_script
from sitecopy.folder.offline.notices import Notices
from sitecopy.folder.offline.support import ManifestEntry, SupportFile
from sitecopy.folder.offline.survey import RuntimeSurvey
from sitecopy.scope.profiles.in_force import Profiles
from sitecopy.site.snapshot import Site
from sitecopy.store import renderings
from sitecopy.store.catalog import Store
from sitecopy.store.posts import SavedPost
from sitecopy.store.records import Capture
from sitecopy.store.renderings import Choice, Rendering
from sitecopy.web import media
from sitecopy.web.documents import Document

_DEFLATE_FROM = 16 << 10


class OfflineView:
    """What a folder's pages ask of the runtime. It reads the store alone, and writes nothing."""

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
        self.stand_ins = stand_ins
        self.notices = notices
        self.answers_forms = answers_forms
        self._store = store
        self.rendering = rendering
        self.holdings = holdings
        self.needs = needs.Reader(store, holdings)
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
        if capture.content.media_type not in media.HTML:
            return Choice.PLAIN
        if document.has_scripts and rendering and rendering.choice is not Choice.PLAIN:
            return rendering.choice
        if self.plays_flash(document):
            return Choice.LIVE
        if not document.has_scripts:
            return Choice.PLAIN
        is_needed = any(each.runtime for each in self.needs.of_page(capture, document))
        return Choice.LIVE if is_needed else Choice.PLAIN

    def support_files(
        self, urls: Callable[[], Iterable[str]], posts: Iterable[SavedPost] = ()
    ) -> Iterator[SupportFile]:
        """All that belongs under _sitecopy/. `urls` gives what the folder holds, in order."""
        movies = self._movies and Movies(self._store, self.holdings)
        survey = RuntimeSurvey(self._store, self.holdings, self.needs, movies)
        for url in urls():
            capture = self.holdings.final(url)
            if (
                capture
                and url == capture.url
                and survey.may_ask(capture)
                and self.holdings.path_for(url)
            ):
                survey.add(capture, self.rendering, self.choice)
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
                entry = ManifestEntry(url, path, capture.url, wrapped, self.is_adapted(capture))
                if url == capture.url or self.holdings.path_for(capture.url) is None:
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
            if (path := self.holdings.path_for(url)) and (capture := self.holdings.final(url)):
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

    def plays_flash(self, document: Document) -> bool:
        return self._movies is not None and self._movies.are_in(document)

    def is_adapted(self, capture: Capture) -> bool:
        return is_script(capture) and self.needs.of_script(capture.id).adapted


def _stand_ins(site: Site, page: str) -> str:
    rules = [rule for each in Profiles.of(site).at(page) for rule in each.stand_ins()]
    return json.dumps(rules, separators=(",", ":")) if rules else ""
