"""Let a live page run, and gather what it shows, links to and asks for."""

from __future__ import annotations

import time
from collections import Counter, deque
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import parse_qsl

from playwright.async_api import Error
from playwright.async_api import TimeoutError as BrowserTimeout

from sitecopy.links.find import find_links
from sitecopy.reading.anchors import anchors_of
from sitecopy.render.browser import first_line, script
from sitecopy.render.deadline import Deadline
from sitecopy.render.effects import may_change
from sitecopy.render.gateway import Gateway
from sitecopy.render.interact import Experience, Interaction, Readers
from sitecopy.render.setup import Setup, more_time
from sitecopy.render.tab import Tab
from sitecopy.store.renderings import Seen, Shortfall
from sitecopy.web import urls
from sitecopy.web.documents import Anchor, DocumentError, Link, Role

MOST_ROUTES = 5000
"""Of one page's hash routes, how many are visited."""
MOST_FRAMES = 20
"""Of one page, in how many the controls are tried."""
SCROLL_ROUNDS = 10
"""How often a page that grows as it scrolls is followed to its new end."""

_ROUTE_QUIET = 0.06
_FRUITLESS_VARIANTS = 3


@dataclass(slots=True)
class Exploration:
    on_arrival: Seen
    """Before any scrolling."""
    took: float
    """Seconds until it had settled."""
    at_end: Seen
    markup: bytes
    selectors: list[str]
    """What the page's scripts looked for."""
    links: dict[str, Link] = field(default_factory=dict)
    synchronous: list[str] = field(default_factory=list)
    warnings: list[Shortfall] = field(default_factory=list)
    on_demand: set[str] = field(default_factory=set)
    """The URLs and POSTs that only its controls asked for."""
    brought_by: dict[str, str] = field(default_factory=dict)
    """For each URL that a control showed or fetched, a selector for that control."""
    anchors: dict[str, Anchor] = field(default_factory=dict)


class Explorer:
    def __init__(self, tab: Tab, gateway: Gateway, setup: Setup, deadline: Deadline) -> None:
        self.deadline = deadline
        """Starts anew with each route, which counts as a page."""
        self._started = time.monotonic()
        self._tab = tab
        self._page = tab.page
        self._gateway = gateway
        self._setup = setup
        self._links: dict[str, Link] = {}
        self._anchors: dict[str, Anchor] = {}
        self._warnings: list[Shortfall] = []
        self._brought_by: dict[str, str] = {}
        self._is_endless = False

    async def glance(self) -> Seen:
        """Only how the page looks on arrival."""
        await self._arrive()
        return await self._tab.appearance()

    async def explore(self, experience: Experience | None) -> Exploration:
        """Without `experience`, the page's controls are left alone."""
        await self._arrive()
        took = time.monotonic() - self._started
        # Before our own scripts and the user's add theirs.
        selectors = await self._page.evaluate("[...__sitecopyWatch.selectors]")
        on_arrival = at_end = await self._tab.appearance()
        if await self._run_user_script() | await self._scroll():
            at_end = await self._tab.appearance()
        markup = await self._collect()
        await self._visit_routes()
        synchronous = await self._read_notes()
        unprovoked = {*self._gateway.uses, *self._gateway.posted}
        if experience and not self._warnings:
            await self._interact(experience)
        if self._is_endless:
            self._warn(
                "scrolling was still bringing more at the limit", "a user_script that scrolls"
            )
        await self._note_unread()
        on_demand = {*self._gateway.uses, *self._gateway.posted} - unprovoked
        links = self._gateway.links | self._links
        return Exploration(
            on_arrival,
            took,
            at_end,
            markup,
            selectors,
            links,
            synchronous,
            self._warnings,
            on_demand,
            self._brought_by,
            self._anchors,
        )

    async def _arrive(self) -> None:
        """An application may start only when it has reloaded under its service worker."""
        await self._wait()
        has_reloaded = self._page.url.partition("#")[0] in self._gateway.links
        if has_reloaded and await self._tab.has_service_worker():
            self._gateway.allow_reload()
            await self._page.reload(wait_until="commit", timeout=self._left() * 1000)
            await self._wait()

    async def _wait(self) -> None:
        setup = self._setup
        if setup.selector:
            try:
                element = self._page.locator(f"css={setup.selector}").first
                await element.wait_for(state="attached", timeout=self._left() * 1000)
            except BrowserTimeout:
                self._warn(
                    f"timed out waiting for {setup.selector} (render_wait)", "unset=render_wait"
                )
                return
        await self._page.wait_for_timeout(setup.seconds * 1000)
        if not await self._tab.settle(self.deadline):
            self._warn(
                f"timed out: still loading after {setup.timeout:g} s (render_timeout)",
                more_time(setup.timeout),
            )

    async def _run_user_script(self) -> bool:
        if not self._setup.user_script:
            return False
        try:
            await self._page.evaluate(f"async () => {{\n{self._setup.user_script}\n}}")
        except Error as error:
            self._warn(f"user_script failed: {first_line(error)}")
        await self._tab.settle(self.deadline)
        return True

    async def _scroll(self) -> bool:
        reached = 0
        for _ in range(SCROLL_ROUNDS):
            haul = self._gateway.haul()
            height = await self._page.evaluate(script("scroll"), [reached, self.deadline.left])
            if height is None:
                timeout = self._setup.timeout
                text = f"it was not scrolled to its end in {timeout:g} s (render_timeout)"
                self._warn(text, more_time(timeout))
                return True
            if height <= reached:
                break
            reached = height
            await self._tab.settle(self.deadline)
        else:
            self._is_endless = bool(self._gateway.haul() - haul)
        return reached > 0

    async def _collect(self) -> bytes:
        """Note the links of every frame, and give the main one's markup."""
        main = await self._page.evaluate(script("freeze"))
        frozen = [main]
        for frame in self._page.frames[1:]:
            if frame.url.startswith("http"):
                with suppress(Error):  # it may be gone by now
                    frozen.append(await frame.evaluate(script("freeze")))
        for each in frozen:
            self._read_links(each["markup"], each["url"])
            for url in (urls.resolve(str(speck)) or "" for speck in each["specks"]):
                if url in self._links and url in self._gateway.requested:
                    self._links[url] = self._gateway.requested[url]
        return str(main["markup"]).encode()

    def _read_links(self, markup: str, url: str) -> set[str]:
        """Note them, and give the new ones."""
        try:
            base = urls.resolve(url) or ""
            document = find_links(markup.encode(), base, "text/html", "utf-8", scripts=False)
        except DocumentError:
            return set()
        new = set()
        for link in document.links if document else ():
            if link.role is Role.ASSET and self._gateway.is_counter(link.url):
                link = link._replace(guess=True)
            if link.url not in self._links and self._may_follow(link):
                self._links[link.url] = link
                new.add(link.url)
        if self._setup.is_logged_in:
            anchors = anchors_of(markup, urls.resolve(self._page.url) or base, base)
            self._anchors |= {url: each for url, each in anchors.items() if url in new or each.sign}
        return new

    def _may_follow(self, link: Link) -> bool:
        """What a press shows is a link like any other. What it loads needs a sign of reading."""
        gateway = self._gateway
        if link.role is Role.INERT or not link.url.startswith("http"):
            return True
        if link.role is not Role.PAGE and (gateway.is_provoked or self._setup.is_wary):
            return gateway.admits(link.url)
        if not gateway.is_provoked:
            return True
        if is_unsafe := may_change(link.url):
            gateway.hold_back(link.url, is_page=True)
        return not is_unsafe

    async def _read_notes(self) -> list[str]:
        """Note what the page has tried to open or prefetch, and give what it read synchronously."""
        opened, prefetched, synchronous = await self._page.evaluate(
            "['opened', 'prefetched', 'synchronous'].map(name => __sitecopyWatch[name])"
        )
        self._read_popups(opened)
        for url in filter(None, (urls.resolve(str(reference)) for reference in prefetched)):
            self._gateway.note_prefetch(urls.without_userinfo(url))
        return list(synchronous)

    def _read_popups(self, references: Iterable[object]) -> set[str]:
        """Note the pages that scripts have tried to open, and give the new ones."""
        wanted = filter(
            None, (urls.resolve(str(reference)) for reference in references if reference)
        )
        fresh = {url for url in wanted if url.startswith("http") and url not in self._links}
        self._note_pages([url for url in fresh if self._gateway.admits(url, is_page=True)])
        return fresh & self._links.keys()

    async def _note_unread(self) -> None:
        if not self._gateway.blocked:
            return
        sent: set[str | None] = set()
        read: set[str | None] = set()
        for frame in self._page.frames:
            with suppress(Error):
                notes = await frame.evaluate(
                    "[[...__sitecopyWatch.sent], [...__sitecopyWatch.read]]"
                )
                for known, references in zip((sent, read), notes, strict=True):
                    known.update(urls.resolve(str(reference)) for reference in references)
        self._gateway.unread = set(filter(None, sent - read))

    def _note_pages(self, references: Iterable[object]) -> None:
        for url in filter(None, (urls.resolve(str(reference)) for reference in references)):
            if not (self._gateway.is_provoked and may_change(url)):
                link = Link(urls.without_userinfo(url), Role.PAGE, scripted=True)
                self._links.setdefault(url, link)

    async def _interact(self, experience: Experience) -> None:
        """Whatever goes wrong here, what was found before it stands."""
        timeout = self._setup.timeout
        self.deadline.restart(timeout)
        readers = Readers(self._read_links, self._read_popups)
        interaction = Interaction(self._tab, self._gateway, experience, readers)
        try:
            await self.deadline.bound(self._work_controls(interaction))
        except TimeoutError:
            self._warn(
                f"not all controls were tried in {timeout:g} s (render_timeout)",
                more_time(timeout),
            )
        except Error as error:
            self._warn(f"its controls could not be tried: {first_line(error)}")
        self._note_pages(interaction.routes)
        self._brought_by = interaction.brought_by
        if interaction.is_cut_short:
            self._warn(
                "its controls were still bringing more at the limit (interact)",
                "a user_script that presses them",
            )
        if interaction.has_combinations:
            self._warn(
                "the choices in its lists were tried one by one, and not in combination (interact)",
                "a user_script that makes them",
            )

    async def _work_controls(self, interaction: Interaction) -> None:
        """The frames go first, since a control of the page may take them away."""
        frames = self._page.frames[1:]
        for frame in frames[:MOST_FRAMES]:
            with suppress(Error):  # it may be gone by now, or one of its controls has led away
                await interaction.run(frame)
        if len(frames) > MOST_FRAMES and interaction.brought_by:
            interaction.is_cut_short = True
        await interaction.run(self._page.main_frame)
        await self._read_notes()

    async def _visit_routes(self) -> None:
        """Go to each hash route, for what it loads and links to.

        Routes that differ only in their query often just scroll. Those of one kind are left out
        once a few have brought nothing new and none has brought anything.
        """
        queue = deque[str](await self._page.evaluate(script("routes")))
        known, first = set(queue), self._page.url.partition("#")[2]
        paths: set[str] = set()
        fruitless = Counter[tuple[str, ...]]()
        fruitful: set[tuple[str, ...]] = set()
        visits = 0
        while queue:
            route = queue.popleft()
            path, _, query = route.partition("?")
            kind = tuple(name for name, _ in parse_qsl(query, keep_blank_values=True))
            is_variant = path in paths
            if is_variant and kind not in fruitful and fruitless[kind] >= _FRUITLESS_VARIANTS:
                continue
            if (visits := visits + 1) > MOST_ROUTES:
                self._warn(f"only its first {MOST_ROUTES} hash routes were visited")
                return
            paths.add(path)
            before = len(self._links), len(self._gateway.uses)
            for found in await self._visit_route(route):
                if found not in known:
                    known.add(found)
                    queue.append(found)
            if is_variant and before == (len(self._links), len(self._gateway.uses)):
                fruitless[kind] += 1
            elif is_variant:
                fruitful.add(kind)
        if visits and self._setup.interact:
            await self._visit_route(f"#{first}")

    async def _visit_route(self, route: str) -> list[str]:
        self.deadline.restart(self._setup.timeout)
        await self._page.evaluate("route => { location.hash = route }", route)
        await self._tab.settle(self.deadline, _ROUTE_QUIET)
        await self._collect()
        return list(await self._page.evaluate(script("routes")))

    def _warn(self, text: str, remedy: str = "") -> None:
        self._warnings.append(Shortfall(text, remedy))

    def _left(self) -> float:
        return max(self.deadline.left, 0.001)
