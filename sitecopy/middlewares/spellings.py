"""Finds out which URLs are other names for one page, so that it is saved once."""

from __future__ import annotations

import asyncio
import html
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from sitecopy.crawl.budget import Budget
from sitecopy.crawl.control import Stopped
from sitecopy.crawl.exchange import Exchange, Purpose
from sitecopy.crawl.follow import Follower
from sitecopy.engine.comparing import Comparer, Undecided
from sitecopy.engine.leases import Leases
from sitecopy.engine.meta import exchange_of
from sitecopy.engine.parts import parts_of
from sitecopy.engine.peeking import Peek, Peeker
from sitecopy.engine.refusals import RequestRefused, Settled
from sitecopy.engine.requests import Requests
from sitecopy.engine.responses import stored_response
from sitecopy.errors import Exit
from sitecopy.frontier.base import Job, Mark
from sitecopy.scope import linked_files
from sitecopy.scope.roots import Lookalike
from sitecopy.scope.spellings import Kinship
from sitecopy.site.refusal import Refused
from sitecopy.site.snapshot import Site
from sitecopy.site.transition import Alias, Failure
from sitecopy.store import visits
from sitecopy.store.bodies import DamagedBody
from sitecopy.store.records import SAVED, Gone
from sitecopy.store.spellings import folded
from sitecopy.web import urls
from sitecopy.web.documents import Link, Role

_CANONICAL = re.compile(r'<link rel="canonical" href="([^"<>]{1,2000})"')
_PATIENCE = 10.0
"""Seconds. The request that is waited for may itself wait for the place of the one that waits."""
_NEXT = {Kinship.LIKELY: Kinship.VERY_LIKELY, Kinship.VERY_LIKELY: Kinship.SAME}


class SpellingsMiddleware:
    """Tries the site's address with or without www, and a path in another case.

    It also leads a link to an excerpt, such as a forum's post, to the page that shows that.
    """

    def __init__(
        self,
        site: Site,
        follower: Follower,
        peeker: Peeker,
        comparer: Comparer,
        leases: Leases,
        requests: Requests,
        budget: Budget,
    ) -> None:
        self._site = site
        self._follower = follower
        self._spellings = follower.spellings
        self._excerpts = follower.excerpts
        self._peeker = peeker
        self._comparer = comparer
        self._leases = leases
        self._requests = requests
        self._budget = budget
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._undecided: dict[str, Undecided | Refused] = {}

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        parts = parts_of(crawler)
        crawl, peeker = parts.crawl, Peeker(crawler, parts.originals)
        if not crawl.follower.spellings.is_on:
            raise NotConfigured
        comparer = Comparer(peeker, crawl.access.credentials, crawl.follower.lets_in)
        return cls(
            crawl.site, crawl.follower, peeker, comparer, parts.leases, parts.requests, crawl.budget
        )

    async def process_request(self, request: Request) -> None:
        exchange = exchange_of(request)
        job = exchange.job
        if exchange.purpose is not Purpose.COPY or job.is_start or job.chain:
            return
        try:
            other = self._excerpts.page_of(job.url) or self._as_before(exchange)
            if not other and (found := self._spellings.lookalike(job.url)):
                other = await self._at_home(exchange, found)
            if other and self._may_merge(exchange) and self._site.end_of(other) != job.url:
                raise Settled(Alias(other))
        except (Settled, Refused):
            self._budget.give_back(job)
            raise

    async def process_response(self, request: Request, response: Response) -> Response:
        exchange = exchange_of(request)
        job = exchange.job
        if exchange.purpose is not Purpose.COPY or job.is_start or response.status != 200:
            return response
        is_excerpt = self._excerpts.is_one(job.url)
        rival = "" if is_excerpt else self._spellings.rival(job.url)
        if (is_excerpt or rival) and rival not in job.chain and self._may_merge(exchange):
            own = self._peeker.taken(job.url, request, response)
            if other := await (
                self._showing(job, own) if is_excerpt else self._same(job, own, rival)
            ):
                raise Settled(Alias(other))
        return response

    def _may_merge(self, exchange: Exchange) -> bool:
        """Not where the user's own callback waits for this very URL."""
        url = exchange.job.url
        lease = self._leases.for_url(url)
        is_called = lease and not all(map(self._requests.is_ours, lease.callers))
        return self._spellings.merges and not (is_called or self._spellings.has_own_file(url))

    def _as_before(self, exchange: Exchange) -> str:
        """What an earlier run has measured stands, as long as the page that it led to does."""
        earlier = exchange.earlier
        if not (earlier and earlier.target and not earlier.redirect):
            return ""
        held = self._site.version(earlier.target)
        is_there = held and held.gone is Gone.NO and not held.redirect
        if not is_there or folded(earlier.url) != folded(earlier.target):
            return ""
        found = self._spellings.lookalike(earlier.url)  # the site may have moved to this name
        home = urls.split(found.at_home if found else earlier.url).origin
        return earlier.target if home == urls.split(earlier.target).origin else ""

    async def _at_home(self, exchange: Exchange, found: Lookalike) -> str:
        """The URL in the start URL's spelling, if that serves as well. Raises if it is not ours."""
        job = exchange.job
        async with self._turns[found.start_there]:
            kinship = self._spellings.kinship(found) or await self._first_look(job, found)
            if kinship in _NEXT and self._spellings.merges and job.url != found.start_there:
                if job.role is not Role.PAGE or linked_files.is_file(Link(job.url, job.role)):
                    return found.at_home if await self._has_file(job, found.at_home) else ""
                may_repeat = not linked_files.may_act(job.url)
                if may_repeat and (agrees := await self._comparer.agree(job, found)) is not None:
                    kinship = _NEXT[kinship] if agrees else Kinship.PART
                    self._spellings.note_kinship(found, kinship)
        if kinship is Kinship.STRANGER and job.marks & Mark.UNPROVEN:
            marks, refusal = self._follower.judge_again(job)
            if refusal:
                raise RequestRefused(refusal)
            exchange.job = replace(job, marks=marks)
        return found.at_home if kinship in (*_NEXT, Kinship.SAME) else ""

    async def _first_look(self, job: Job, found: Lookalike) -> Kinship:
        if found.start_there not in self._undecided:
            try:
                kinship = await self._comparer.by_start_page(replace(job, role=Role.PAGE), found)
                if kinship is Kinship.STRANGER and self._spellings.was_kin(found):
                    kinship = Kinship.SAME  # the name has lapsed, and the links mean what they did
                self._spellings.note_kinship(found, kinship)
                return kinship
            except (Undecided, Refused) as error:
                self._undecided[found.start_there] = error
        if not job.marks & Mark.UNPROVEN or job.marks & Mark.GUESS:
            return Kinship.STRANGER
        cause = self._undecided[found.start_there]
        if isinstance(cause, Refused):
            raise RequestRefused(cause.refusal)
        there, home = urls.split(found.start_there), urls.split(found.start)
        remedy = f"host_alias={there.authority}={home.authority}"
        detail = f"cannot tell whether {found.start_there} is this site: {cause}"
        raise Settled(
            Failure(detail, Exit.SERVER, "", remedy if found.is_other_host else "ignore_case=true")
        )

    async def _has_file(self, job: Job, url: str) -> bool:
        found = await self._peeker.head(job, url)
        is_page = "html" in found.headers.content_type[0]
        return found.status == 200 and (job.role is Role.FRAME or not is_page)

    async def _same(self, job: Job, own: Peek, rival: str) -> str:
        """The rival, if it gives the same. Each pair is measured: one server runs many programs."""
        spellings = self._spellings
        by_case = urls.split(rival).path != urls.split(job.url).path
        if by_case and (spellings.ignores_case(rival) is False or own.specimen.is_shell):
            return ""
        other = await self._answer_of(job, rival)
        if by_case and other.is_good:
            async with self._turns[urls.split(rival).origin]:
                if spellings.ignores_case(rival) is None:
                    is_ignored = await self._comparer.takes_any_case(job, other)
                    spellings.note_case(rival, is_ignored=is_ignored)
            if not spellings.ignores_case(rival):
                return ""
        return rival if await self._comparer.are_one(job, other, own) else ""

    async def _showing(self, job: Job, own: Peek) -> str:
        """The page that the answer names as its own, if that does show the excerpt."""
        if known := self._excerpts.page_of(job.url):
            return known
        stated = _CANONICAL.search(own.page.decode(errors="replace"))
        url = stated and urls.resolve(html.unescape(stated[1]), job.url)
        page = self._follower.queued_as(url) if url else job.url
        if self._excerpts.is_one(page) or not self._follower.lets_in(replace(job, url=page)):
            return ""
        source = (await self._answer_of(job, page)).page.decode(errors="replace")
        is_shown = self._excerpts.is_shown(job.url, page, source)
        return self._excerpts.page_of(job.url) or (page if is_shown else "")

    async def _answer_of(self, job: Job, url: str) -> Peek:
        """What this run has been given for the URL, or else what the server says now."""
        site = self._site
        if (lease := self._leases.for_url(url)) and not self._spellings.rival(url):
            with suppress(Stopped, TimeoutError):
                await asyncio.wait_for(self._leases.record_of(lease), _PATIENCE)
        visit, version = visits.get(site.store, url), site.version(url)
        if not (visit and visit.run == site.run.id):
            found = await self._peeker.whole(job, url)
            return found if found.is_good else Peek(url)
        if visit.outcome in SAVED and version and (capture := version.shown_capture):
            with suppress(DamagedBody):
                response = stored_response(site.store.bodies, capture)
                return Peek.of(url, response, capture.content.payload)
        return Peek(url)
