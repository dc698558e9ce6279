"""Decides whether a page needs the browser, and keeps its rendering in the store up to date."""

from __future__ import annotations

import asyncio
import logging
import re
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping, Set
from dataclasses import replace
from functools import cached_property, partial
from typing import Protocol

from sitecopy.crawl.control import Control, Stopped
from sitecopy.errors import SitecopyError
from sitecopy.folder.folder import Folder
from sitecopy.frontier.base import Job
from sitecopy.render import stored
from sitecopy.render.cues import Cues
from sitecopy.render.gateway import Visitor
from sitecopy.render.interact import Experience
from sitecopy.render.outsiders import is_same_site
from sitecopy.render.parts import Part, read_part
from sitecopy.render.policy import Policy, Sample, SampleResult
from sitecopy.render.posting import PostAnswer
from sitecopy.render.renderer import (
    TABS,
    Browser,
    PageSource,
    Rendered,
    Renderer,
    RenderError,
    answer_digest,
)
from sitecopy.render.responses import BrowserResponse
from sitecopy.render.setup import Setup
from sitecopy.render.traits import PageTraits
from sitecopy.scope.profiles.in_force import Profiles
from sitecopy.site.scales import Scales
from sitecopy.site.transition import gap_for
from sitecopy.store import gaps, links, renderings
from sitecopy.store.gaps import Gap, GapKind
from sitecopy.store.records import Capture
from sitecopy.store.renderings import Asked, Choice, Rendering, Use, with_repairs
from sitecopy.util.text import printable
from sitecopy.web.documents import Document, Link, Role
from sitecopy.web.posts import Post

logger = logging.getLogger("sitecopy")

_MOST_SCRIPTS = 10_000
_AGAINST_CACHES = re.compile(r"[?&](?:_|t|ts|cb|rnd|rand|nocache)=(?:1\d{12}|0\.\d{6,})\b")


class Resources(Protocol):
    """Gets what a page asks for, with or without the body."""

    async def get(
        self, page: Job, link: Link, headers: Mapping[str, str]
    ) -> BrowserResponse | None: ...

    def is_in_scope(self, page: Job, link: Link) -> bool: ...

    async def outline(
        self, page: Job, link: Link, headers: Mapping[str, str]
    ) -> BrowserResponse | None: ...


class PageRenderings:
    """Renders a page only if no earlier rendering, and no page like it, can stand for that."""

    def __init__(
        self,
        folder: Folder,
        scales: Scales,
        control: Control,
        browser: Browser,
        resources: Resources,
        send_post: Callable[[Job, Post, Mapping[str, str]], Awaitable[PostAnswer]],
        may_interact: Callable[[], bool],
        is_logged_in: Callable[[], bool],
        count: Callable[[str], None],
        do_without: Callable[[Job, SitecopyError], None],
        *,
        is_demanded: bool,
    ) -> None:
        """`count` adds one to a statistic. `do_without` is told if there is no browser.

        `is_demanded`: the user has asked for rendering, which is not just the default.
        """
        self._is_demanded = is_demanded
        self._do_without = do_without
        self._folder = folder
        self._scales = scales
        self._store = folder.site.store
        self._run = folder.site.run.id
        self._options = folder.site.run.options
        self._control = control
        self._browser = browser
        self._resources = resources
        self._send_post = send_post
        self._may_interact = may_interact
        self._count = count
        self._experience = defaultdict[str, Experience](Experience)
        self._is_logged_in = is_logged_in
        self._given_setup = Setup.of(self._options)
        self._policy = Policy(TABS)
        self._cues = Cues(self._store.bodies)
        self._scripts: dict[str, Asked] = {}
        self._parts: dict[str, Part] = {}
        self._tabs = asyncio.Semaphore(TABS)

    @cached_property
    def _setup(self) -> Setup:
        """Not before the first page, since a start URL's answer may show that it logs us in."""
        is_logged_in = self._is_logged_in()
        return replace(
            self._given_setup,
            interact=self._may_interact(),
            is_logged_in=is_logged_in,
            is_wary=is_logged_in and not self._is_demanded,
        )

    @cached_property
    def _renderer(self) -> Renderer:
        return Renderer(self._store, self._run, self._browser, self._setup)

    async def update(self, job: Job, capture: Capture, document: Document) -> Rendering | None:
        """None if the page has never been rendered, and the browser has failed on it now."""
        rendering = renderings.get(self._store, capture, self._run)
        is_current = rendering is not None and await self._is_current(job, rendering)
        if not is_current and (new := await self._rendering(job, capture, document)):
            loss = self._scales.of_rendering(capture, rendering, new) if rendering else None
            if gap := gap_for(loss, job.url, job.referrer):
                gaps.add(self._store, self._run, [gap])
                return rendering
            if rendering and rendering.repairs:
                new = with_repairs(new, rendering.repairs)
            if new != rendering:
                renderings.put(self._store, capture, self._run, rendering := new)
                self._folder.refresh(job.url)
        return rendering

    async def _is_current(self, job: Job, rendering: Rendering) -> bool:
        """Whether everything that went into an earlier rendering is still as it was."""
        if rendering.recipe != self._setup.recipe:
            return False
        if rendering.frozen and not self._store.bodies.looks_intact(rendering.frozen):
            return False
        if rendering.seen is None and self._options.render == "always":
            return False
        guesses = {link.url for link in rendering.links if link.guess}
        guesses |= {asked.url for asked in rendering.asked if asked.use is not Use.DISPLAY}
        # One at a time would be slow; but a redirect's target is judged only after its source.
        pending = {asked.url: asked for asked in rendering.asked}
        targets = {asked.digest for asked in rendering.asked} & pending.keys()
        while turn := [asked for url, asked in pending.items() if url not in targets]:
            wanted = (Link(a.url, Role.ASSET, guess=a.url in guesses) for a in turn)
            found = await asyncio.gather(
                *(self._resources.outline(job, link, {}) for link in wanted)
            )
            for asked, answer in zip(turn, found, strict=True):
                if asked.digest != answer_digest(answer):
                    return False
                del pending[asked.url]
                targets.discard(asked.digest)
        return True

    async def _rendering(self, job: Job, capture: Capture, document: Document) -> Rendering | None:
        page = PageTraits.of(capture.url, self._store.bodies.read(capture.content), document)
        is_forced = self._options.render == "always" or self._setup.must_freeze(capture.url)
        if is_forced or document.script_built:
            rendered = await self._render(job, capture, document, page)
            return rendered.rendering if rendered else None
        choice = await self._policy.decide(page, document)
        if isinstance(choice, Sample):
            lesson = None
            try:
                rendered = await self._render(
                    job, capture, document, page, is_probe=choice.is_probe
                )
                lesson = await self._lesson(job, page, rendered) if rendered else None
            finally:  # other pages are waiting
                self._policy.learn(choice, lesson)
            return rendered.rendering if rendered else None
        scripts = [
            await self._script(job, link)
            for link in document.links
            if link.tag == "script" and not (link.scripted or link.guess)
        ]
        return Rendering(choice, asked=tuple(scripts), recipe=self._setup.recipe)

    async def _script(self, job: Job, link: Link) -> Asked:
        """Pages share their script files, and each has one answer in a run."""
        if asked := self._scripts.get(link.url):
            return asked
        answer = await self._resources.outline(job, link, {})
        asked = Asked(link.url, Use.DISPLAY, answer_digest(answer))
        if asked.digest and len(self._scripts) < _MOST_SCRIPTS:
            self._scripts[link.url] = asked
        return asked

    async def _lesson(self, job: Job, page: PageTraits, rendered: Rendered) -> SampleResult:
        """Data counts as new URLs do: it is often the same on every page, as a menu's is."""
        rendering, profiles = rendered.rendering, Profiles.of(self._folder.site)
        # What the site lacks for this page it may have for the next. Another site is just down.
        asked = [a for a in rendering.asked if a.digest or is_same_site(a.url, page.url)]
        data = {each.url for each in asked if each.use is not Use.DISPLAY}
        given = {each.url for each in asked if each.digest}
        links = [
            link
            for link in rendering.links
            if link.url in given or (not link.guess and self._resources.is_in_scope(job, link))
        ]

        def needed(among: Set[str]) -> set[str]:
            return {url for url in among if not any(p.has_stand_in(url) for p in profiles.at(url))}

        found = needed({*data, *rendering.posted, *(link.url for link in links)})
        is_at_once = any(each.use is Use.DATA_AT_ONCE for each in asked)
        has_posted = not rendered.on_demand.issuperset(rendering.posted)
        unprompted = (rendered.held.get(url) for url in data - rendered.on_demand)
        return SampleResult(
            rendering.choice,
            rendered.hooks,
            {_AGAINST_CACHES.sub("", url) for url in found},
            {link.url for link in links if link.role is Role.PAGE},
            is_dynamic=rendering.choice is Choice.FROZEN or is_at_once or has_posted,
            conditions=self._cues.conditions(page, rendered.held.values()),
            keys=self._cues.keys_in(filter(None, unprompted)),
            parts_run=await self._read_parts(job, needed(rendered.parts.loaded)),
            other_parts=await self._read_parts(job, needed(rendered.parts.others)),
        )

    async def _read_parts(self, job: Job, parts: Set[str]) -> dict[str, Part]:
        async def read(url: str) -> None:
            answer = await self._resources.outline(job, Link(url, Role.ASSET, guess=True), {})
            self._parts[url] = read_part(self._store, answer.capture if answer else None)

        await asyncio.gather(*map(read, parts - self._parts.keys()))
        return {url: self._parts[url] for url in parts}

    async def _render(
        self,
        job: Job,
        capture: Capture,
        document: Document,
        page: PageTraits,
        *,
        is_probe: bool = False,
    ) -> Rendered | None:
        url = printable(job.url[:500])
        stated = {link.url for link in document.links if not (link.guess or link.scripted)}
        source = PageSource(
            Visitor(capture.url, stated, stands_alone=not document.script_built),
            stored.for_page(capture, document, page.body),
            partial(self._resources.get, job),
            partial(self._send_post, job),
        )
        family, experience = page.family, None
        if self._may_interact() and not self._setup.must_freeze(capture.url):
            experience = self._experience[family]
        try:
            await self._browser.ready()
        except SitecopyError as error:
            self._do_without(job, error)
            return None
        async with self._tabs:
            if self._control.halted:
                raise Stopped
            try:
                rendered = await self._renderer.render(
                    capture, document, source, family, experience, is_probe=is_probe
                )
            except RenderError as error:
                self._count("sitecopy/render/failed")
                logger.warning("not rendered %s (%s); its plain HTML is saved", url, error)
                gap = Gap(GapKind.NOT_RENDERED, job.url, str(error), error.remedy)
                gaps.add(self._store, self._run, [gap])
                return None
        rendering = rendered.rendering
        for warning in rendering.warnings:
            logger.warning("rendering %s: %s", url, printable(warning.text))
        self._count(f"sitecopy/render/{rendering.choice}")
        reason = rendering.reason and f": from disk, {printable(rendering.reason)}"
        if rendered.was_tried:
            self._count("sitecopy/render/tried")
        elif rendering.seen and not rendering.frozen:
            reason = ", as pages like it"
        logger.info("rendered %s (%s%s)", url, rendering.choice, reason)
        if rendered.frozen_links:
            links.add(self._store, capture, rendered.frozen_links)
        return rendered
