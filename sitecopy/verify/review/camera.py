"""Take a picture of a page, from the store or from disk, in a browser that has no network."""

from __future__ import annotations

import asyncio
import io
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field

from PIL import Image
from playwright.async_api import (
    Browser,
    ConsoleMessage,
    Error,
    Page,
    Request,
    Route,
    async_playwright,
)

from sitecopy.render import browser as browsers
from sitecopy.render.deadline import Deadline
from sitecopy.render.disk import MISSING, path_of
from sitecopy.render.redirects import Redirects
from sitecopy.render.responses import BrowserResponse
from sitecopy.render.tab import SAME_TEXT, Tab
from sitecopy.site.snapshot import Site
from sitecopy.store.renderings import Seen
from sitecopy.verify.review.originals import StoredAnswers
from sitecopy.verify.review.sampling import SampledPage
from sitecopy.web.posts import Post

SETTLING = 4.0
"""Seconds that a page gets to settle, and as many again if it is still loading."""
PATIENCE = 4.0
"""Seconds more for a page that has settled with fewer words than expected."""
HUNG = 18.0
"""Seconds after which a page that has given no picture is given up."""

# So that a page which picks a banner or a quotation at random picks the same on both sides.
_SAME_LUCK = "{ let n = 4242; Math.random = () => (n = (n * 48271) % 2147483647) / 2147483647; }"
# The browser's own parts, such as its PDF viewer, have other schemes.
_OF_THE_PAGE = re.compile(r"^(?:https?|file):")


@dataclass(slots=True)
class Shot:
    """What a reader got on one visit of a page."""

    picture: Image.Image
    seen: Seen = field(default_factory=lambda: Seen("", 0))
    failed: dict[str, str] = field(default_factory=dict)
    """The URLs that did not load, each with the browser's name for its type."""
    has_sheet: bool = False
    """At least one style sheet did load."""
    errors: list[str] = field(default_factory=list)
    opened: bool = False

    @property
    def words(self) -> int:
        return len(self.seen.text.split())


@asynccontextmanager
async def camera_for(site: Site, program: str) -> AsyncIterator[Camera]:
    options = browsers.launch_options(program or site.run.options.browser)
    async with async_playwright() as playwright:
        try:
            browser = await playwright.chromium.launch(**options)
        except Error as error:
            raise browsers.launch_failure(error) from None
        try:
            yield Camera(site, browser)
        except Error as error:
            raise browsers.crash(error) from None
        finally:
            with suppress(Error):
                await browser.close()


class Camera:
    """Each visit has a context of its own, so that none sees what another has left behind.

    `words` is how many the page is expected to show.
    """

    def __init__(self, site: Site, browser: Browser) -> None:
        self.originals = StoredAnswers(site)
        self.viewport = site.run.options.viewport
        self._folder = site.store.folder
        self._browser = browser
        self._redirects = Redirects()

    async def of_site(self, page: SampledPage, words: int, *, same_luck: bool = True) -> Shot:
        async def answer(route: Route) -> None:
            request = route.request
            if request.method == "POST":
                kind, body = request.headers.get("content-type", ""), request.post_data_buffer
                found = self.originals.post(Post(request.url, kind, body or b""))
            elif request.url == page.url == page.capture.url:
                found = self.originals.answer_with(page.capture)
            else:
                found = self.originals.get(request.url)
            if found is None:
                await route.abort()
                return
            if target := found.location:
                self._redirects.expect(target, lambda: self._after_redirect(target))
            await route.fulfill(status=found.status, headers=dict(found.headers), body=found.body)

        return await self._shoot(page.url, answer, words, same_luck)

    async def of_copy(self, page: SampledPage, words: int) -> Shot:
        async def answer(route: Route) -> None:
            url = route.request.url
            is_inside = url.startswith("file:") and path_of(url).is_relative_to(self._folder)
            await (route.continue_() if is_inside else route.abort())

        return await self._shoot((self._folder / page.path).as_uri(), answer, words, True)

    async def _after_redirect(self, url: str) -> BrowserResponse | None:
        return self.originals.get(url)

    async def _shoot(
        self, url: str, answer: Callable[[Route], Awaitable[None]], words: int, same_luck: bool
    ) -> Shot:
        shot = Shot(Image.new("RGB", self.viewport, "white"))
        context = await self._browser.new_context(**browsers.disk_options(self.viewport))
        try:
            await self._redirects.guard(context)
            if same_luck:
                await context.add_init_script(_SAME_LUCK)
            page = await context.new_page()
            # A page can hand back anything.
            with suppress(Error, TimeoutError, TypeError, ValueError, KeyError):
                async with asyncio.timeout(HUNG):
                    await _visit(page, url, answer, shot, words)
        finally:
            with suppress(Error, TimeoutError):
                await asyncio.wait_for(context.close(), 5)
        return shot


async def _visit(
    page: Page, url: str, answer: Callable[[Route], Awaitable[None]], shot: Shot, words: int
) -> None:
    may_leave, left_for = True, set[str]()

    async def admit(route: Route) -> None:
        nonlocal may_leave
        request = route.request
        with suppress(Error):
            if request.is_navigation_request() and request.frame is page.main_frame:
                if not may_leave:
                    left_for.add(request.url)
                    await route.fulfill(status=204)
                    return
                may_leave = False
            await answer(route)

    def on_failure(request: Request) -> None:
        is_wanted = request.method == "GET" and _OF_THE_PAGE.match(request.url)
        if is_wanted and request.failure != "net::ERR_ABORTED":
            shot.failed[request.url] = request.resource_type

    def on_finished(request: Request) -> None:
        if request.resource_type == "stylesheet" and _OF_THE_PAGE.match(request.url):
            shot.has_sheet = True

    def on_console(message: ConsoleMessage) -> None:
        if message.text.startswith(MISSING):
            shot.failed.setdefault(message.text.removeprefix(MISSING).partition("#")[0], "fetch")

    tab = await Tab.watch(page)
    tab.on("console", on_console)
    tab.on("requestfailed", on_failure)
    tab.on("requestfinished", on_finished)
    await page.route(_OF_THE_PAGE, admit)
    await page.goto(url, wait_until="commit", timeout=0)
    with suppress(Error):  # one that tried to leave never says that it has loaded
        if not await tab.settle(Deadline(SETTLING)):
            await page.wait_for_load_state(timeout=SETTLING * 1000)
            await tab.settle(Deadline(SETTLING / 2))
    if url in left_for and await tab.has_service_worker():
        may_leave = True  # it may start only after that reload
        await page.reload(wait_until="commit", timeout=0)
        await tab.settle(Deadline(SETTLING))
    patience = Deadline(PATIENCE)
    shot.seen = await tab.appearance()
    while shot.words < SAME_TEXT * words and patience.left > 0:
        await asyncio.sleep(0.2)
        await tab.settle(patience)
        shot.seen = await tab.appearance()
    data = await page.screenshot(type="jpeg", quality=90, animations="disabled", timeout=0)
    shot.picture.paste(Image.open(io.BytesIO(data)))
    shot.seen = await tab.appearance()  # on a busy machine more may have come meanwhile
    shot.errors = list(tab.errors)
    shot.opened = True
    tab.leave()
