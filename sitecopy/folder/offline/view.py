"""Decides which pages get the runtime, and gives their bytes and the files that they need."""

from __future__ import annotations

import heapq
import html
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Protocol

from sitecopy import __version__
from sitecopy.folder.offline import support
from sitecopy.folder.offline.pages import Script, adapt_page
from sitecopy.folder.offline.scripts import may_need_adapting
from sitecopy.folder.offline.support import ManifestEntry, SupportFile
from sitecopy.links.find import find_links
from sitecopy.links.rewrite import rewrite
from sitecopy.store import captures, renderings
from sitecopy.store.catalog import Store
from sitecopy.store.posts import SavedPost
from sitecopy.store.records import Capture
from sitecopy.store.renderings import Choice, Rendering, Use
from sitecopy.store.site import Site
from sitecopy.web import media
from sitecopy.web.documents import Document, Role
from sitecopy.web.urls import split

LARGEST_WRAPPED = 64 << 20
"""The largest body that a script can read from disk."""
LARGEST_UNASKED = 8 << 20
"""The same, for a text that no script is known to ask for."""

_DEFLATE_FROM = 16 << 10
_SYNCHRONOUS = re.compile(rb"\.open\([^;{}]{0,200}?,\s*(?:false|!1)\s*\)")


class Holdings(Protocol):
    """What a folder holds; `store.site.Site` is the usual one."""

    def final(self, url: str) -> Capture | None: ...

    def path_for(self, url: str) -> str | None: ...


@dataclass(frozen=True, slots=True)
class _Needs:
    """What one script file asks of the runtime."""

    origin: bool
    urls: tuple[str, ...]
    """The URLs that it names."""
    has_links: bool
    """Whether any of those is likely to be in the copy."""
    synchronous: bool
    adapted: bool


@dataclass(frozen=True, slots=True)
class _Survey:
    """What the whole folder asks of the runtime."""

    has_runtime: bool
    """Some page loads it."""
    reads_bodies: bool
    """Some script reads other URLs' bodies."""
    asked: set[str]
    """The URLs that scripts are known to read."""


def is_script(capture: Capture) -> bool:
    return capture.content.media_type.endswith(("javascript", "ecmascript"))


class OfflineView:
    """Makes pages and support files from the store alone, and writes nothing."""

    def __init__(
        self, store: Store, holdings: Holdings, rendering: Callable[[Capture], Rendering | None]
    ) -> None:
        self._store = store
        self._rendering = rendering
        self._holdings = holdings
        self._script = lru_cache(maxsize=4096)(self._read_script)

    @classmethod
    def of(cls, site: Site, holdings: Holdings | None = None) -> OfflineView:
        return cls(
            site.store, holdings or site, lambda page: renderings.get(site.store, page, site.run.id)
        )

    def choice(self, capture: Capture, document: Document, rendering: Rendering | None) -> Choice:
        """The browser's choice if it made one, and otherwise what the scripts' text suggests."""
        if not document.has_scripts or capture.content.media_type != "text/html":
            return Choice.PLAIN  # the runtime needs document.write, which XHTML lacks
        if rendering is not None and (rendering.seen or rendering.choice is not Choice.PLAIN):
            return rendering.choice
        # Links in inline scripts are rewritten; those in script files are not.
        is_needed = document.needs_origin or any(
            needs.origin or needs.has_links for needs in self._script_needs(document)
        )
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
        """A document's bytes in the folder. The other arguments are those of `rewrite`."""
        rendering = self._rendering(capture) if document.has_scripts else None
        choice = self.choice(capture, document, rendering)
        if choice is Choice.FROZEN and rendering and rendering.frozen:
            return self._frozen(capture, path, rendering.frozen, read)
        if choice is not Choice.LIVE:
            return rewrite(body, document, targets, read=read)
        head = self._head(capture, path, body, document, rendering)
        urls = {href.partition("#")[0]: url for url, href in targets.items()}

        def script_at(src: str) -> Script | None:
            url = urls.get(html.unescape(src).partition("#")[0])
            if url is None:
                return None
            script, file = self._holdings.final(url), self._holdings.path_for(url)
            if not (script and file and self._is_adapted(script)):
                return Script(url, None)
            return Script(url, _href(path, support.adapted_path(script.url, file)))

        page = rewrite(body, document, targets, head=head, read=read)
        return adapt_page(page, document.charset, script_at)

    def support_files(
        self, urls: Callable[[], Iterable[str]], posts: Iterable[SavedPost] = ()
    ) -> Iterator[SupportFile]:
        """All that belongs under _sitecopy/. `urls` gives what the folder holds, in order."""
        survey = self._survey(urls())
        if not survey.has_runtime:
            return
        yield SupportFile.of(support.RUNTIME_PATH, support.runtime())
        bodies: list[SupportFile] = []

        def entries() -> Iterator[ManifestEntry]:
            for url, capture, path in self._held(urls()):
                size, kind = capture.content.size, capture.content.media_type
                is_asked_for = capture.url in survey.asked or is_script(capture)
                wrapped = is_asked_for and size <= LARGEST_WRAPPED
                # Which texts a search or a menu will ask for cannot be known beforehand.
                wrapped |= survey.reads_bodies and media.is_text(kind) and size <= LARGEST_UNASKED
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

    def _survey(self, urls: Iterable[str]) -> _Survey:
        is_used = reads_bodies = False
        named: set[str] = set()
        for url, capture, _ in self._held(urls):
            if url != capture.url:
                continue
            if is_script(capture):
                needs = self._script(capture.id)
                reads_bodies |= needs.origin
                named.update(needs.urls if needs.origin else ())
            elif capture.content.media_type == "text/html":
                document = captures.document(self._store, capture)
                if document is None or not document.has_scripts:
                    continue
                rendering = self._rendering(capture)
                is_used = is_used or self.choice(capture, document, rendering) is Choice.LIVE
                data = _read_by_scripts(rendering) if rendering else []
                reads_bodies |= document.needs_origin or bool(data)
                named.update(data, _scripted(document) if document.needs_origin else ())
        asked = {capture.url for capture in map(self._holdings.final, named) if capture}
        return _Survey(has_runtime=is_used, reads_bodies=reads_bodies, asked=asked)

    def _body_files(self, capture: Capture, entry: ManifestEntry) -> Iterator[SupportFile]:
        content = capture.content
        fingerprint = f"{__version__} {content.digest} {content.media_type}"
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
        return rewrite(body, document, targets, scripts_off=True, read=read)

    def _head(
        self,
        capture: Capture,
        path: str,
        body: bytes,
        document: Document,
        rendering: Rendering | None,
    ) -> str:
        at_once = [a.url for a in rendering.asked if a.use is Use.DATA_AT_ONCE] if rendering else []
        if document.needs_origin and _SYNCHRONOUS.search(body):
            at_once += _scripted(document)
        at_once += [u for n in self._script_needs(document) if n.synchronous for u in n.urls]
        held = filter(None, map(self._holdings.final, at_once))
        keys = {support.key_of(c.url) for c in held if c.content.size <= LARGEST_WRAPPED}
        data = {"url": capture.url, "base": document.base, "preload": " ".join(sorted(keys))}
        attributes = "".join(f' data-{k}="{html.escape(v)}"' for k, v in data.items() if v)
        return f'<script src="{_href(path, support.RUNTIME_PATH)}"{attributes}></script>'

    def _script_needs(self, document: Document) -> Iterator[_Needs]:
        """Those of the script files that a page loads itself."""
        for link in document.links:
            if link.role is Role.ASSET and (link.tag == "script" or link.scripted):
                script = self._holdings.final(link.url)
                if script and is_script(script):
                    yield self._script(script.id)

    def _read_script(self, number: int) -> _Needs:
        script = captures.get(self._store, number)
        if script.content.size > LARGEST_WRAPPED:
            return _Needs(origin=False, urls=(), has_links=False, synchronous=False, adapted=False)
        document = captures.document(self._store, script) or Document(())
        body = self._store.bodies.read(script.content)
        is_synchronous = document.needs_origin and bool(_SYNCHRONOUS.search(body))
        site = split(script.url).origin + "/"
        has_links = any(
            link.relative or link.role is not Role.PAGE or link.url.startswith(site)
            for link in document.links
        )
        return _Needs(
            origin=document.needs_origin,
            urls=_scripted(document),
            has_links=has_links,
            synchronous=is_synchronous,
            adapted=may_need_adapting(body),
        )

    def _is_adapted(self, capture: Capture) -> bool:
        return is_script(capture) and self._script(capture.id).adapted


def _read_by_scripts(rendering: Rendering) -> list[str]:
    seen = [asked.url for asked in rendering.asked if asked.use is not Use.DISPLAY]
    return seen + [link.url for link in rendering.repairs]


def _scripted(document: Document) -> tuple[str, ...]:
    return tuple(link.url for link in document.links if link.scripted)


def _href(page: str, file: str) -> str:
    return support.href_of(posixpath.relpath(f"/{file}", posixpath.dirname(f"/{page}"))).replace(
        "'", "%27"
    )
