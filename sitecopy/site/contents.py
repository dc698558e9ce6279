"""The content of stored bodies, and the frame that a site's pages share."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from sitecopy.links import charsets
from sitecopy.reading import content
from sitecopy.reading.content import Frame, Runs, Substance
from sitecopy.site.snapshot import Site
from sitecopy.store import history
from sitecopy.store.bodies import DamagedBody
from sitecopy.store.records import Capture
from sitecopy.web import media, urls

LARGEST = 4 << 20
"""Bytes. A larger text is measured by its size alone."""

_SAMPLE = 12
_ENOUGH = 6
_RUNS_REMEMBERED = 300_000
_OVERHEAD = 100


def is_read(capture: Capture) -> bool:
    return media.is_text(capture.content.media_type) and capture.content.size <= LARGEST


def substance_of(capture: Capture, body: bytes) -> Substance:
    """The `body` is needed only if the capture `is_read`."""
    facts, charset = capture.content, capture.head.headers.content_type[1]
    if not is_read(capture):
        return content.of_file(facts.digest, facts.size)
    if facts.media_type in media.HTML:
        return content.of_page(body, capture.url, charset)
    return content.of_text(charsets.decode(body, charset).string)


class SiteContents:
    """Measures the bodies of one site, and remembers the last few."""

    def __init__(self, site: Site, *, met_only: bool = False) -> None:
        """A page's frame is the site's when it was captured. With `met_only`, it is that of the
        pages which the site's own run has fetched.
        """
        self.site = site
        self._met_only = met_only
        self._first_run = history.kept_runs(site.store)[0].id
        self._sample = lru_cache(maxsize=256)(self._find_sample)
        self._frame = lru_cache(maxsize=16)(self._make_frame)
        self._room = _RUNS_REMEMBERED
        self._measured: dict[tuple[str, str], Substance] = {}

    def of(self, capture: Capture) -> Substance:
        """Raises DamagedBody."""
        key = capture.url, capture.content.digest
        if (found := self._measured.pop(key, None)) is None:
            body = self.site.store.bodies.read(capture.content) if is_read(capture) else b""
            found = substance_of(capture, body)
            self._room -= len(found.runs) + _OVERHEAD
        self._measured[key] = found
        while self._room < 0:
            self._room += len(self._measured.pop(next(iter(self._measured))).runs) + _OVERHEAD
        return found

    def own(self, capture: Capture) -> Runs:
        """The content outside the frame, or all of it if there is none."""
        with suppress(DamagedBody):
            runs = self.of(capture).runs
            return self.frame_around(capture).outside(runs) or runs
        return Runs()

    def frame_around(self, capture: Capture) -> Frame:
        """From the pages nearest to this one, but not from itself or its duplicates."""
        if capture.content.media_type not in media.HTML:
            return Frame(())
        run = self.site.run.id if self._met_only else max(capture.run, self._first_run)
        sample: dict[str, str] = {}
        for directory in _directories(capture.url):
            sample = self._sample(run, directory) | sample
            if len(sample) > _ENOUGH:
                break
        digest = capture.content.digest
        others = (url for each, url in sample.items() if each != digest and url != capture.url)
        return self._frame(run, tuple(others))

    def _site_at(self, run: int) -> Site:
        site = self.site
        return site if run == site.run.id else Site(site.store, replace(site.run, id=run))

    def _find_sample(self, run: int, directory: str) -> dict[str, str]:
        """The URL of a page for each of a few digests."""
        site, found = self._site_at(run), dict[str, str]()
        for url in history.pages_under(site.store, site.run.id, directory, met_only=self._met_only):
            if (version := site.version(url)) and version.capture and not version.target:
                found.setdefault(version.capture.content.digest, url)
            if len(found) > _SAMPLE:
                break
        return found

    def _make_frame(self, run: int, sample: tuple[str, ...]) -> Frame:
        pages = []
        for capture in filter(None, map(self._site_at(run).final, sample)):
            with suppress(DamagedBody):
                pages.append(self.of(capture).runs)
        return Frame(pages)


def _directories(url: str) -> Iterator[str]:
    """Those that hold the URL, the nearest first."""
    parts = urls.split(url)
    path = parts.path if parts.query else parts.path.rstrip("/")
    while "/" in path:
        path = path.rpartition("/")[0]
        if path:
            yield f"{parts.origin}{path}/"
    yield f"{parts.origin}/"
