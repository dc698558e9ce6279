"""Open a copy's pages from disk in a browser that has no network, and report what goes wrong."""

from __future__ import annotations

import asyncio
from collections.abc import Iterator
from itertools import islice

from playwright.async_api import Browser, Error, async_playwright

from sitecopy.render import browser as browsers
from sitecopy.render.disk import DiskReader, DiskReading, path_of
from sitecopy.site.snapshot import Site
from sitecopy.store import renderings, visits
from sitecopy.store.records import Capture, Outcome
from sitecopy.store.renderings import Rendering
from sitecopy.verify.files import Fault, FaultKind, Inspection, saved_files
from sitecopy.web import media, statuses

TABS = 3
PATIENCE = 3.0
"""How long a settled page gets to come to look as the crawl saw it."""


def check_pages(site: Site, inspection: Inspection, program: str, limit: int | None) -> None:
    """Add to `inspection` what the first `limit` pages show."""
    asyncio.run(_PageChecker(site, inspection, program).read(limit))
    inspection.faults.sort(key=lambda fault: fault.path)


class _PageChecker:
    """Opens saved pages from disk, and adds what is wrong with them to an inspection."""

    def __init__(self, site: Site, inspection: Inspection, program: str) -> None:
        self._site = site
        self._folder = site.store.folder
        self._inspection = inspection
        self._options = browsers.launch_options(program or site.run.options.browser)

    async def read(self, limit: int | None) -> None:
        pages = islice(self._pages(), limit)
        async with async_playwright() as playwright:
            try:
                browser = await playwright.chromium.launch(**self._options)
            except Error as error:
                raise browsers.launch_failure(error) from None
            try:
                await asyncio.gather(*(self._work(browser, pages) for _ in range(TABS)))
            except Error as error:
                raise browsers.crash(error) from None
            finally:
                await browser.close()

    def _pages(self) -> Iterator[tuple[Capture, str]]:
        for _, capture, path in saved_files(self._site):
            if capture.content.media_type in media.HTML and (self._folder / path).is_file():
                yield capture, path

    async def _work(self, browser: Browser, pages: Iterator[tuple[Capture, str]]) -> None:
        options = self._site.run.options
        context = await browser.new_context(**browsers.disk_options(options.viewport))
        disk = DiskReader(context)
        for capture, path in pages:
            rendering = renderings.get(self._site.store, capture, self._site.run.id)
            reading = await disk.read(
                self._folder,
                self._folder / path,
                rendering.seen if rendering else None,
                patience=PATIENCE + (rendering.took if rendering else 0),
                timeout=options.render_timeout,
            )
            self._inspection.pages += 1
            self._judge(path, reading, rendering)

    def _judge(self, path: str, reading: DiskReading, rendering: Rendering | None) -> None:
        faults, notes = self._inspection.faults, self._inspection.notes
        if reading.problem:
            faults.append(Fault(FaultKind.CONTENT_DIFFERS, path, reading.problem))
        for url in sorted(reading.failed):
            file = path_of(url)
            name = file.relative_to(self._folder) if file.is_relative_to(self._folder) else file
            faults.append(Fault(FaultKind.FAILED_REQUEST, path, name.as_posix()))
        for url in sorted(reading.missing):
            excuse = self._excuse(url)
            detail = f"{url} ({excuse})" if excuse else url
            (notes if excuse else faults).append(Fault(FaultKind.FAILED_REQUEST, path, detail, url))
        for error in reading.errors:
            is_the_sites = rendering is not None and error in rendering.errors
            (notes if is_the_sites else faults).append(Fault(FaultKind.SCRIPT_ERROR, path, error))

    def _excuse(self, url: str) -> str:
        visit = visits.get(self._site.store, url)
        if visit is None or self._site.path_for(url):
            return ""
        if visit.outcome is Outcome.REFUSED:
            return f"left out by the rule {visit.rule}"
        return f"the site answers {visit.status}" if visit.status in statuses.GONE else ""
