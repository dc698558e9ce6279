"""Render one page: run it live, then try it from disk, and say how to save it."""

from __future__ import annotations

import asyncio
import os
import sqlite3
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol, TypeVar

from playwright.async_api import Page

from sitecopy.render.browser import disk_options, first_line
from sitecopy.render.deadline import Deadline
from sitecopy.render.disk import DiskReader
from sitecopy.render.explore import Exploration, Explorer
from sitecopy.render.gateway import Gateway, Visitor
from sitecopy.render.hooks import Hook, hook_of_control, hooks_of
from sitecopy.render.interact import Experience
from sitecopy.render.parts import ScriptParts, parts_of
from sitecopy.render.posting import SendPost
from sitecopy.render.precedents import Case, Precedents
from sitecopy.render.redirects import Redirects
from sitecopy.render.responses import BrowserResponse, Obtain
from sitecopy.render.setup import Setup, more_time
from sitecopy.render.tab import Tab, close, in_common
from sitecopy.render.trial import Trial
from sitecopy.store import captures, posts
from sitecopy.store.catalog import Store
from sitecopy.store.records import Capture
from sitecopy.store.renderings import Asked, Choice, Rendering, Shortfall, Use
from sitecopy.util.text import printable
from sitecopy.web import media
from sitecopy.web.documents import Document, Link, Role

TABS = min(8, 2 * (os.cpu_count() or 1))
"""A tab spends about half of its time waiting to see whether the page stays quiet."""
TRIALS = max(2, TABS // 2)
"""Pages that are read from disk at once. Each more would need a tab of its own opened."""
GRACE = 5.0
"""Seconds past its time-out after which a page counts as hung."""
LAST_CHANCE = 3.0
"""Seconds more that a page is given from disk before it is frozen."""

_LONGEST_CHAIN = 20
_T = TypeVar("_T")


class Browser(Protocol):
    redirects: Redirects

    async def ready(self) -> None:
        """Wait until it has started. Raises SitecopyError if it cannot."""

    async def open(self, url: str, prepare: Callable[[Page], Awaitable[None]]) -> None: ...

    async def release(self, page: Page) -> None:
        """Instead of closing a page that has come to no harm."""

    async def disk(self) -> DiskReader: ...


class RenderError(Exception):
    """Costs one page its rendering; it is saved as its plain HTML."""

    remedy = ""


class RenderTimeout(RenderError):
    def __init__(self, seconds: float) -> None:
        super().__init__(f"timed out: no response in {seconds:g} s")
        self.remedy = more_time(seconds)


@dataclass(frozen=True, slots=True)
class Rendered:
    rendering: Rendering
    frozen_links: list[str]
    hooks: set[Hook]
    """What its scripts looked for, and the controls that brought new URLs."""
    on_demand: set[str]
    parts: ScriptParts
    held: Mapping[str, Capture]
    """What it was given."""
    was_tried: bool
    """From disk."""


@dataclass(frozen=True, slots=True)
class PageSource:
    """Where a live page gets its answers."""

    visitor: Visitor
    first: BrowserResponse
    """The page's own response."""
    obtain: Obtain
    send_post: SendPost


def answer_digest(answer: BrowserResponse | None) -> str:
    """Differs between two answers that could make a page come out differently."""
    if answer is None:
        return ""
    return answer.location or (answer.capture.content.digest if answer.capture else "")


class Renderer:
    def __init__(self, store: Store, run: int, browser: Browser, setup: Setup) -> None:
        self._run = run
        self._store = store
        self._browser = browser
        self._setup = setup
        self._precedents = Precedents(store.bodies)
        self._trials = asyncio.Semaphore(TRIALS)

    async def render(
        self,
        page: Capture,
        document: Document,
        source: PageSource,
        family: str,
        experience: Experience | None,
        *,
        is_probe: bool = False,
    ) -> Rendered:
        """Without `experience`, the page's controls are left alone.

        A probe that finds nothing is not tried from disk, nor is a page that has precedents.
        """
        tried = None
        try:
            found, gateway, errors = await self._run_live(
                source, lambda explorer: explorer.explore(experience)
            )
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
                posted=tuple(sorted(name for name, answer in gateway.posted.items() if answer)),
                anchors=tuple(sorted(found.anchors.values())),
            )
            if page.content.media_type != "text/html":
                rendering = replace(rendering, choice=Choice.PLAIN, seen=None)
            elif self._setup.must_freeze(page.url):
                rendering = self._frozen(rendering, found, "")
            elif not is_probe or rendering.links or rendering.reads_data:
                saved = (posts.get(self._store, self._run, name) for name in rendering.posted)
                trial = Trial(self._store, page, held, list(filter(None, saved)))
                is_needed = rendering.reads_data or rendering.links or trial.needs_runtime(document)
                first = Choice.LIVE if is_needed else Choice.PLAIN
                # The trial presses nothing, so it says nothing of what only controls ask for.
                on_arrival = [each for each in rendering.asked if each.url not in found.on_demand]
                arrived = replace(rendering, asked=tuple(on_arrival))
                traits = self._precedents.traits(page, document, arrived, held, found.selectors)
                choose = partial(self._choose, trial, first, rendering, found, source)
                tried = await self._precedents.choose(
                    Case(family, first, traits), rendering, choose
                )
                rendering = tried or replace(rendering, choice=first)
        except (RenderError, sqlite3.Error):
            raise
        # Besides Playwright's errors, a page that redefines built-ins can hand back anything.
        except Exception as error:
            raise RenderError(f"the browser failed: {printable(first_line(error))}") from None
        # Otherwise a later run could not tell, without a browser, that it still holds.
        if not (found.warnings or gateway.has_sent_headers or gateway.posted):
            rendering = replace(rendering, recipe=self._setup.recipe)
        frozen_links = list(found.links) if rendering.frozen else []
        controls = filter(None, (found.brought_by.get(link.url) for link in rendering.links))
        hooks = hooks_of(found.selectors) | set(map(hook_of_control, controls))
        parts = parts_of(self._store, document, held, found.on_demand)
        return Rendered(rendering, frozen_links, hooks, found.on_demand, parts, held, bool(tried))

    async def _run_live(
        self, source: PageSource, visit: Callable[[Explorer], Awaitable[_T]]
    ) -> tuple[_T, Gateway, tuple[str, ...]]:
        opened: list[Page] = []
        ready: list[tuple[Tab, Gateway]] = []
        seconds = self._setup.timeout + self._setup.seconds
        deadline = Deadline(seconds)

        async def prepare(page: Page) -> None:
            opened.append(page)
            tab = await Tab.watch(page)
            deadline.restart(seconds)
            gateway = Gateway(
                page,
                source.first,
                source.obtain,
                self._browser.redirects,
                source.visitor,
                self._setup,
                deadline,
                source.send_post,
            )
            tab.on("websocket", gateway.note_socket)
            await page.route("**", gateway.route)
            ready.append((tab, gateway))

        async def run() -> _T:
            await self._browser.open(source.visitor.url, prepare)
            return await visit(Explorer(*ready[0], self._setup, deadline))

        try:
            try:
                found = await deadline.bound(run(), GRACE)
            except TimeoutError:
                raise RenderTimeout(self._setup.timeout) from None
            tab, gateway = ready[0]
            tab.leave()
            gateway.is_open = False
            await self._browser.release(tab.page)
            opened.remove(tab.page)
            return found, gateway, tuple(tab.errors)
        finally:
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
        # A picture that stays in the page is wanted, however it was first asked for.
        shown = (link for link in found.links.values() if link.tag == "img" and not link.guess)
        links |= {link.url: link for link in shown}
        return tuple(
            link
            for url, link in sorted(links.items())
            if url not in known and link.role is not Role.INERT
        )

    async def _choose(
        self,
        trial: Trial,
        first: Choice,
        rendering: Rendering,
        found: Exploration,
        source: PageSource,
    ) -> Rendering:
        """The first that works of: the page as it is, with the runtime, and frozen."""
        disk, timeout = await self._browser.disk(), self._setup.timeout
        fault = ""
        for choice in dict.fromkeys((first, Choice.LIVE)):
            rendering = replace(rendering, choice=choice, reason=fault)
            # What came late on the live page may come as late from disk.
            patience = found.took + 0.5
            async with self._trials:
                fault = await trial.fault(disk, rendering, patience=patience, timeout=timeout)
            if not fault:
                return rendering
        # One failure may be chance: a busy machine, text that differs from visit to visit, or
        # what another page left in the browser's storage.
        again, _, _ = await self._run_live(source, Explorer.glance)
        rendering = replace(rendering, seen=in_common(found.on_arrival, again))
        assert disk.context.browser is not None
        options = disk_options(self._setup.viewport)
        async with await disk.context.browser.new_context(**options) as fresh:
            patience = 2 * found.took + LAST_CHANCE
            fault = await trial.fault(
                DiskReader(fresh), rendering, patience=patience, timeout=timeout
            )
        if not fault:
            return rendering
        if self._setup.freeze == "never":
            warning = Shortfall(f"from disk, {fault} (freeze)", "freeze=auto")
            return replace(rendering, warnings=(*rendering.warnings, warning))
        return self._frozen(rendering, found, fault)

    def _frozen(self, rendering: Rendering, found: Exploration, reason: str) -> Rendering:
        frozen = self._store.bodies.put(found.markup)
        return replace(
            rendering, choice=Choice.FROZEN, reason=reason, frozen=frozen, seen=found.at_end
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
