"""Reads an answer: what it means for the copy. Nothing is written here."""

from __future__ import annotations

import logging
from dataclasses import dataclass
from http.client import responses
from typing import TYPE_CHECKING

from sitecopy.crawl.analyse import BOT_CHECK, Analysis, Task
from sitecopy.crawl.analyst import Analyst
from sitecopy.crawl.exchange import Exchange, Reply
from sitecopy.errors import Exit, FetchError
from sitecopy.frontier.base import Job, Mark
from sitecopy.links.find import can_hold_links
from sitecopy.scope.refusal import Refusal, Refused
from sitecopy.store import captures, visits
from sitecopy.store.captures import Parsed
from sitecopy.store.records import Capture, Outcome
from sitecopy.store.spool import Body
from sitecopy.web import botcheck, media, urls
from sitecopy.web.documents import Role
from sitecopy.web.headers import RawHeaders

if TYPE_CHECKING:
    from sitecopy.crawl.session import Crawl

logger = logging.getLogger(__name__)

REDIRECTS = (301, 302, 303, 307, 308)


@dataclass(frozen=True, slots=True)
class Fresh:
    """A body that the store does not have for this URL."""

    reply: Reply
    analysis: Analysis


@dataclass(frozen=True, slots=True)
class Kept:
    """The stored body still stands."""

    capture: Capture
    parsed: Parsed | None
    parsed_anew: bytes = b""


@dataclass(frozen=True, slots=True)
class Redirect:
    target: str
    reply: Reply | None


@dataclass(frozen=True, slots=True)
class Failure:
    detail: str
    code: Exit
    status: int | None = None


@dataclass(frozen=True, slots=True)
class Unsaved:
    """Refused, or only checked for existence. A file in the folder may still give links."""

    refusal: Refusal | None
    parsed: Parsed | None = None


Result = Fresh | Kept | Redirect | Failure | Unsaved


def of_exception(url: str, error: BaseException) -> Result:
    if isinstance(error, Refused):
        return Unsaved(error.refusal)
    if isinstance(error, FetchError):
        return Failure(str(error), error.code)
    logger.debug("Unexpected error for %s", url, exc_info=error)
    return Failure(f"{type(error).__name__}: {error}", Exit.OTHER)


def redirect_target(url: str, reply: Reply) -> str | None:
    """None if the reply is no redirect."""
    location = reply.head.headers.location
    if reply.head.status not in REDIRECTS or not location:
        return None
    target = urls.resolve(location, url)
    if target is None or target.partition(":")[0] not in urls.DEFAULT_PORTS:
        raise FetchError(
            f"it redirects to {location[:200]}, which cannot be fetched", Exit.PROTOCOL
        )
    return urls.without_userinfo(target)


def status_failure(reply: Reply) -> Failure:
    status = reply.head.status
    if botcheck.is_challenge(reply.head.headers, reply.body.data if reply.body else b""):
        return Failure(f"{BOT_CHECK} ({status})", Exit.SERVER, status)
    detail = f"{status} {responses.get(status, reply.head.reason[:80])}".strip()
    if status in (401, 407):
        hint = "user and password" if status == 401 else "proxy_user and proxy_password"
        return Failure(f"{detail}; check {hint}", Exit.AUTH, status)
    return Failure(detail, Exit.SERVER, status)


class Examiner:
    def __init__(self, crawl: Crawl) -> None:
        self._crawl = crawl
        self._analyst = Analyst(crawl.helper)

    async def examine(self, exchange: Exchange) -> Result:
        try:
            return await self._examine(exchange)
        except Exception as error:
            return of_exception(exchange.job.url, error)

    async def _examine(self, exchange: Exchange) -> Result:
        job, reply, earlier = exchange.job, exchange.reply, exchange.earlier
        stored = earlier.capture if earlier and earlier.capture else None
        if exchange.local is not None:
            found = await self._analyse(job, RawHeaders(), Body.of(exchange.local))
            refusal = Refusal("no_clobber", "its file is there already", "no_clobber=false")
            return Unsaved(refusal, found.parsed)
        if reply is None and earlier and earlier.redirect and earlier.target:
            return Redirect(earlier.target, None)
        if stored and (reply is None or reply.head.status == 304):
            return await self._kept(job, stored)
        assert reply is not None
        if target := redirect_target(job.url, reply):
            return Redirect(target, reply)
        if not 200 <= reply.head.status < 300:
            return status_failure(reply)
        if reply.body is None:
            return Unsaved(None)
        if stored and not (
            stored.url == job.url
            and stored.head.headers.content_type == reply.head.headers.content_type
            and self._crawl.store.bodies.looks_intact(stored.content.payload)
        ):
            stored = None
        found = await self._analyse(job, reply.head.headers, reply.body, stored)
        if stored and found.content.is_like(stored.content):
            return await self._kept(job, stored)
        is_page = found.content.media_type in media.HTML
        if job.marks & Mark.GUESS and is_page and job.role is Role.SITEMAP:
            return Failure("a page answers in its place", Exit.SERVER, reply.head.status)
        if (
            stored
            and stored.content.size
            and (reply.head.status in (202, 204) or self._is_cut(reply))
        ):
            return Failure(f"an empty or provisional answer ({reply.head.status})", Exit.SERVER)
        return Fresh(reply, found)

    def _is_cut(self, reply: Reply) -> bool:
        """No bytes, and nothing to say that none were meant."""
        return reply.head.headers.content_length is None and not (reply.body and reply.body.size)

    async def _kept(self, job: Job, capture: Capture) -> Kept:
        store = self._crawl.store
        if not can_hold_links(capture.content.media_type, job.url, job.role):
            return Kept(capture, None)
        parsed = captures.parsed(store, capture)
        if parsed is None or parsed.scripts == self._crawl.options.script_links:
            return Kept(capture, parsed)
        body = Body.of(b"".join(store.bodies.chunks(capture.content.payload)))
        found = await self._analyse(job, capture.head.headers, body)
        return Kept(capture, found.parsed, found.parsed_packed)

    async def _analyse(
        self, job: Job, headers: RawHeaders, body: Body, stored: Capture | None = None
    ) -> Analysis:
        crawl = self._crawl
        known = stored.content if stored else None
        page = self._page_of(job) if "script" in headers.get("content-type") else job.referrer
        task = Task(job.url, headers, body, job.role, page, crawl.options.script_links, known)
        return await self._analyst.analyse(task, can_wait=crawl.flights.is_busy)

    def _page_of(self, job: Job) -> str:
        """The page that loads a script, also through other scripts."""
        url = job.referrer
        for _ in range(job.depth):
            visit, version = visits.get(self._crawl.store, url), self._crawl.site.version(url)
            if not (visit and version and version.capture) or visit.outcome is Outcome.REFUSED:
                break
            if version.capture.content.media_type in media.HTML:
                break
            url = visit.referrer
        return url
