"""Render one page: run it live, then try it from disk, and say how to save it."""

from __future__ import annotations

import asyncio
import sqlite3
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace
from typing import Protocol

from playwright.async_api import BrowserContext, Page

from sitecopy.render.browser import first_line
from sitecopy.render.explore import Exploration, Explorer
from sitecopy.render.gateway import BrowserResponse, Gateway, Obtain, Redirects
from sitecopy.render.setup import Setup
from sitecopy.render.tab import Tab, close
from sitecopy.render.trial import Trial
from sitecopy.store import captures
from sitecopy.store.catalog import Store
from sitecopy.store.records import Capture
from sitecopy.store.renderings import Asked, Choice, Rendering, Use
from sitecopy.util.text import printable
from sitecopy.web import media
from sitecopy.web.documents import Document, Link, Role

GRACE = 5.0
"""Seconds past its time-out after which a page counts as hung."""

_LONGEST_CHAIN = 20


class Browser(Protocol):
    redirects: Redirects

    async def ready(self) -> None:
        """Wait until it has started."""

    async def open(self, url: str, prepare: Callable[[Page], Awaitable[None]]) -> None: ...

    async def disk_context(self) -> BrowserContext: ...


class RenderError(Exception):
    """Costs one page its rendering; it is saved as its plain HTML."""


@dataclass(frozen=True, slots=True)
class Rendered:
    rendering: Rendering
    frozen_links: list[str]
    selectors: list[str]


def answer_digest(answer: BrowserResponse | None) -> str:
    """Differs between two answers that could make a page come out differently."""
    if answer is None:
        return ""
    return answer.location or (answer.capture.content.digest if answer.capture else "")


class Renderer:
    def __init__(self, store: Store, browser: Browser, setup: Setup) -> None:
        self._store = store
        self._browser = browser
        self._setup = setup

    async def render(
        self,
        page: Capture,
        document: Document,
        first: BrowserResponse,
        obtain: Obtain,
        *,
        is_probe: bool = False,
    ) -> Rendered:
        """`first` is the page's own response, and `obtain` gets all the others.

        A probe that finds nothing is not tried from disk.
        """
        try:
            found, gateway, errors = await self._run_live(page.url, first, obtain)
            held = _final_captures(gateway.answers)
            uses = gateway.uses | dict.fromkeys(found.synchronous, Use.DATA_AT_ONCE)
            rendering = Rendering(
                Choice.LIVE,
                seen=found.on_arrival,
                took=round(found.took, 1),
                errors=errors,
                asked=tuple(
                    Asked(url, uses[url], answer_digest(answer))
                    for url, answer in sorted(gateway.answers.items())
                ),
                links=self._new_links(page, document, held, found, gateway),
                blocked=tuple(sorted(gateway.blocked)),
                warnings=tuple(found.warnings),
            )
            if page.content.media_type != "text/html":
                rendering = replace(rendering, choice=Choice.PLAIN, seen=None)
            elif not is_probe or rendering.links or rendering.reads_data:
                trial = Trial(self._store, await self._browser.disk_context(), page, held)
                rendering = await self._choose(trial, document, rendering, found)
        except (RenderError, sqlite3.Error):
            raise
        # Besides Playwright's errors, a page that redefines built-ins can hand back anything.
        except Exception as error:
            raise RenderError(f"the browser failed: {printable(first_line(error))}") from None
        # Otherwise a later run could not tell, without a browser, that it still holds.
        if not (found.warnings or gateway.has_sent_headers):
            rendering = replace(rendering, recipe=self._setup.recipe)
        frozen_links = list(found.links) if rendering.frozen else []
        return Rendered(rendering, frozen_links, found.selectors)

    async def _run_live(
        self, url: str, first: BrowserResponse, obtain: Obtain
    ) -> tuple[Exploration, Gateway, tuple[str, ...]]:
        opened: list[Page] = []
        ready: list[tuple[Tab, Gateway, Explorer]] = []

        async def prepare(page: Page) -> None:
            opened.append(page)
            page.on("popup", close)
            tab = await Tab.watch(page)
            gateway = Gateway(page, first, obtain, self._browser.redirects)
            await page.route("**", gateway.route)
            ready.append((tab, gateway, Explorer(tab, gateway, self._setup)))

        async def run() -> Exploration:
            await self._browser.open(url, prepare)
            return await ready[0][2].explore()

        deadline = time.monotonic() + self._setup.timeout + self._setup.seconds
        task = asyncio.create_task(run())
        try:
            while not task.done():
                deadline = ready[0][2].deadline if ready else deadline
                if (left := deadline + GRACE - time.monotonic()) <= 0:
                    raise RenderError(f"timed out: no response in {self._setup.timeout:g} s")
                await asyncio.wait([task], timeout=left)
            found = task.result()
            tab, gateway, _ = ready[0]
            return found, gateway, tuple(tab.errors)
        finally:
            task.cancel()
            for page in opened:
                await close(page)

    def _new_links(
        self,
        page: Capture,
        document: Document,
        held: Mapping[str, Capture],
        found: Exploration,
        gateway: Gateway,
    ) -> tuple[Link, ...]:
        """What a crawl without a browser would not have found from this page."""
        known = {page.url, *(link.url for link in document.links)}
        for capture in held.values():
            is_page = capture.content.media_type in media.HTML  # its links may not be followed
            if not is_page and (asset := captures.document(self._store, capture)):
                known.update(link.url for link in asset.links)
        hints = {url: link for url, link in gateway.links.items() if link.guess}
        links = found.links | hints | gateway.requested
        return tuple(
            link
            for url, link in sorted(links.items())
            if url not in known and link.role is not Role.INERT
        )

    async def _choose(
        self, trial: Trial, document: Document, rendering: Rendering, found: Exploration
    ) -> Rendering:
        """The first that works of: the page as it is, with the runtime, and frozen."""
        is_needed = trial.needs_runtime(document) or rendering.reads_data or rendering.links
        fault = ""
        for choice in (Choice.LIVE,) if is_needed else (Choice.PLAIN, Choice.LIVE):
            rendering = replace(rendering, choice=choice, reason=fault)
            # What came late on the live page may come as late from disk.
            patience = found.took + 0.5
            fault = await trial.fault(rendering, patience=patience, timeout=self._setup.timeout)
            if not fault:
                return rendering
        frozen = self._store.bodies.put(found.markup)
        return replace(
            rendering, choice=Choice.FROZEN, reason=fault, frozen=frozen, seen=found.at_end
        )


def _final_captures(answers: Mapping[str, BrowserResponse | None]) -> dict[str, Capture]:
    held = {}
    for url, answer in answers.items():
        for _ in range(_LONGEST_CHAIN):
            if answer is None or answer.location is None:
                break
            answer = answers.get(answer.location)
        if answer and answer.capture and not answer.location:
            held[url] = answer.capture
    return held
