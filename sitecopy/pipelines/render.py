"""Runs a saved page in the browser, follows what that finds, and records how to write the page."""

from __future__ import annotations

import asyncio
import logging
import os
from collections.abc import Mapping
from functools import partial

from scrapy.crawler import Crawler

from sitecopy.crawl.exchange import Stopped
from sitecopy.engine.component import Component
from sitecopy.errors import SitecopyError
from sitecopy.frontier.base import Job, Mark
from sitecopy.handlers.browser import BrowserHandler
from sitecopy.items import Resource
from sitecopy.render import answers, browser
from sitecopy.render.gateway import BrowserResponse
from sitecopy.render.policy import Policy, Sample
from sitecopy.render.renderer import Rendered, Renderer, RenderError, answer_digest
from sitecopy.render.setup import Setup
from sitecopy.render.storage_state import load_storage_state
from sitecopy.store import captures, renderings
from sitecopy.store.records import SAVED, Capture, Visit
from sitecopy.store.renderings import Asked, Rendering, Use, with_repairs
from sitecopy.util.text import printable
from sitecopy.web import media
from sitecopy.web.documents import Document, Link, Role

logger = logging.getLogger("sitecopy")

TABS = min(8, 2 * (os.cpu_count() or 1))
"""A tab spends about half of its time waiting to see whether the page stays quiet."""


class RenderPipeline(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        options = self.options
        self._setup = Setup.of(options)
        context = browser.context_options(options.viewport)
        context["storage_state"] = load_storage_state(options.storage_state, self.crawl.cookies)
        self._handler = BrowserHandler(crawler, options, context)
        self._renderer = Renderer(self.crawl.store, self._handler, self._setup)
        self._policy = Policy()
        self._tabs = asyncio.Semaphore(TABS)
        self._starting: asyncio.Future[None]
        self._redirects: dict[str, Visit] = {}

    async def open_spider(self) -> None:
        self._starting = asyncio.ensure_future(self._start())
        # What is likely to be wrong must fail before any request. Otherwise the crawl goes
        # ahead while the browser starts.
        if self.options.browser or self._setup.selector or not browser.find_browser(""):
            await self._starting

    async def _start(self) -> None:
        try:
            await self._handler.start(self._setup.selector)
        except SitecopyError as error:
            self.crawl.halt("error", error)

    async def close_spider(self) -> None:
        await self._starting
        await self._handler.close()

    async def process_item(self, item: object) -> object:
        if not isinstance(item, Resource) or item.recorded is None:
            return item
        job, capture, parsed = item.exchange.job, item.recorded.capture, item.recorded.parsed
        if (
            item.recorded.visit.outcome not in SAVED
            or job.marks & (Mark.NOT_A_PAGE | Mark.NO_LINKS)
            or not (capture and parsed and parsed.document.has_scripts)
            or capture.content.media_type not in media.HTML
            or not capture.url.startswith("http")
        ):
            return item
        try:
            with self.crawl.guard():
                async with self.crawl.interruptible():
                    await self._process(job, capture, parsed.document)
        except Stopped:
            item.recorded = None  # so the page stays in the frontier for the next run
        return item

    async def _process(self, job: Job, capture: Capture, document: Document) -> None:
        crawl = self.crawl
        rendering = renderings.get(crawl.store, capture, crawl.run.id)
        is_current = rendering is not None and await self._is_current(job, rendering)
        if not is_current and (new := await self._rendering(job, capture, document)):
            if rendering and rendering.repairs:
                new = with_repairs(new, rendering.repairs)
            if new != rendering:
                renderings.put(crawl.store, capture, crawl.run.id, rendering := new)
                if crawl.options.writes_folder:
                    crawl.folder.plan(job.url, capture)
        if rendering:
            crawl.follower.follow(job, rendering.links, document.nofollow)

    async def _is_current(self, job: Job, rendering: Rendering) -> bool:
        """Whether everything that went into an earlier rendering is still as it was."""
        if rendering.recipe != self._setup.recipe:
            return False
        if rendering.seen is None and self.options.render == "always":
            return False
        guesses = {link.url for link in rendering.links if link.guess}
        guesses |= {asked.url for asked in rendering.asked if asked.use is not Use.DISPLAY}
        # One at a time would be slow; but a redirect's target is judged only after its source.
        pending = {asked.url: asked for asked in rendering.asked}
        targets = {asked.digest for asked in rendering.asked} & pending.keys()
        while turn := [asked for url, asked in pending.items() if url not in targets]:
            links = (Link(a.url, Role.ASSET, guess=a.url in guesses) for a in turn)
            found = await asyncio.gather(*(self._outline(job, link, {}) for link in links))
            for asked, answer in zip(turn, found, strict=True):
                if asked.digest != answer_digest(answer):
                    return False
                del pending[asked.url]
                targets.discard(asked.digest)
        return True

    async def _rendering(self, job: Job, capture: Capture, document: Document) -> Rendering | None:
        body = self.crawl.store.bodies.read(capture.content)
        if self.options.render == "always" or document.script_built:
            rendered = await self._render(job, capture, document, body)
            return rendered.rendering if rendered else None
        choice = await self._policy.decide(capture.url, body, document)
        if isinstance(choice, Sample):
            rendered = await self._render(job, capture, document, body, is_probe=choice.is_probe)
            rendering = rendered.rendering if rendered else None
            self._policy.learn(choice, rendering, rendered.selectors if rendered else ())
            return rendering
        scripts = [
            Asked(link.url, Use.DISPLAY, answer_digest(await self._outline(job, link, {})))
            for link in document.links
            if link.tag == "script" and not link.scripted
        ]
        return Rendering(choice, asked=tuple(scripts), recipe=self._setup.recipe)

    async def _render(
        self, job: Job, capture: Capture, document: Document, body: bytes, *, is_probe: bool = False
    ) -> Rendered | None:
        stats, url = self.crawler.stats, printable(job.url[:500])
        first = answers.for_page(capture, document, body)
        await asyncio.shield(self._starting)
        async with self._tabs:
            if self.crawl.halted:
                raise Stopped
            try:
                rendered = await self._renderer.render(
                    capture, document, first, partial(self._obtain, job), is_probe=is_probe
                )
            except RenderError as error:
                stats.inc_value("sitecopy/render/failed")
                logger.warning("not rendered %s (%s); its plain HTML is saved", url, error)
                return None
        rendering = rendered.rendering
        for warning in rendered.warnings:
            logger.warning("rendering %s: %s", url, printable(warning))
        stats.inc_value(f"sitecopy/render/{rendering.choice}")
        reason = rendering.reason and f": from disk, {printable(rendering.reason)}"
        logger.info("rendered %s (%s%s)", url, rendering.choice, reason)
        captures.add_links(self.crawl.store, capture, rendered.frozen_links)
        return rendered

    async def _obtain(
        self, job: Job, link: Link, headers: Mapping[str, str]
    ) -> BrowserResponse | None:
        try:
            answer = await self._outline(job, link, headers)
            return answers.with_body(self.crawl.site, answer) if answer else None
        except (Stopped, SitecopyError):
            return None

    async def _outline(
        self, job: Job, link: Link, headers: Mapping[str, str]
    ) -> BrowserResponse | None:
        flights = self.crawl.flights
        if redirect := self._redirects.get(link.url):
            visit = await flights.obtain_target(redirect, link.role)
        else:
            visit = await flights.obtain(
                link.url, job, link.role, headers.items(), guess=link.guess
            )
        answer = answers.outline(self.crawl.site, visit)
        if answer and answer.location:
            self._redirects[answer.location] = visit
        return answer
