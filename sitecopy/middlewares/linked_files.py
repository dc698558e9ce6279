"""Asks whether a link that leads out of the start directory is to a document."""

from __future__ import annotations

import asyncio
from collections import defaultdict
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler

from sitecopy.crawl.budget import Budget
from sitecopy.crawl.exchange import Exchange, Purpose
from sitecopy.crawl.follow import Follower
from sitecopy.engine.meta import exchange_of
from sitecopy.engine.parts import parts_of
from sitecopy.engine.peeking import Peek, Peeker
from sitecopy.engine.refusals import RequestRefused
from sitecopy.frontier.base import Frontier, Job
from sitecopy.scope import actions, linked_files
from sitecopy.scope.chain import Scope
from sitecopy.scope.rules import OUTSIDE
from sitecopy.site.refusal import Refusal
from sitecopy.site.snapshot import Site
from sitecopy.web import media, statuses, url_patterns
from sitecopy.web.access.credentials import Credentials
from sitecopy.web.documents import Link, Role


class LinkedFilesMiddleware:
    """Lets such a request pass only once a HEAD has shown a document, or one is to be expected.

    What goes wrong with any other is no gap, since it was probably a page.
    """

    def __init__(
        self,
        site: Site,
        scope: Scope,
        held_back: actions.Actions,
        follower: Follower,
        frontier: Frontier,
        peeker: Peeker,
        credentials: Credentials,
        budget: Budget,
    ) -> None:
        self._site = site
        self._scope = scope
        self._actions = held_back
        self._prospects = follower.prospects
        self._frontier = frontier
        self._peeker = peeker
        self._credentials = credentials
        self._budget = budget
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        parts = parts_of(crawler)
        crawl = parts.crawl
        return cls(
            crawl.site,
            crawl.scope,
            crawl.actions,
            crawl.follower,
            crawl.opening.frontier,
            Peeker(crawler, parts.originals),
            crawl.access.credentials,
            crawl.budget,
        )

    async def process_request(self, request: Request) -> None:
        exchange = exchange_of(request)
        is_new = exchange.purpose is Purpose.COPY and not exchange.is_probed
        if is_new and linked_files.is_prospect(exchange.job):
            exchange.is_probed = True
            if not await self._is_worth_fetching(exchange):
                self._budget.give_back(exchange.job)
                raise RequestRefused(OUTSIDE)

    async def _is_worth_fetching(self, exchange: Exchange) -> bool:
        job, prospects = exchange.job, self._prospects
        pattern, is_promised = prospects.pattern_of(job.url), prospects.is_promised(job.url)
        held = self._site.final(job.url) if exchange.earlier else None
        is_held = held is not None and held.content.media_type not in media.HTML
        async with self._turns[pattern]:
            if not (prospects.take(pattern, job) or is_held):
                return False
            if not (is_held or prospects.has_only_documents(pattern)):
                is_anonymous = self._credentials.in_use and not self._is_harmless(job.url)
                found = await self._look(job, is_anonymous=is_anonymous)
                if not _shows_document(found):
                    is_expected = is_promised or prospects.has_documents(pattern)
                    is_closed = _is_failure(found) or found.url != job.url
                    if is_expected and is_anonymous and is_closed:
                        raise RequestRefused(_held_back(job.url))
                    # The request itself then meets the failure, and records it.
                    return is_expected and _is_failure(found)
            for passed_over in prospects.note_document(pattern):
                self._frontier.repeat(passed_over)
        return True

    def _is_harmless(self, url: str) -> bool:
        """With a login, any other link might do anything, even on a HEAD."""
        is_a_file = self._prospects.is_labelled(url) or linked_files.only_names_a_file(url)
        return is_a_file or self._actions.is_allowed(url)

    async def _look(self, job: Job, *, is_anonymous: bool) -> Peek:
        def follows(target: str) -> bool:
            link = Link(target, job.role, relative=True)
            is_barred = self._scope.judge_redirect(link, job.depth, job.url)
            return not (is_barred or linked_files.is_file(link) or linked_files.may_act(target))

        return await self._peeker.head(job, job.url, follows, is_anonymous=is_anonymous)


def _held_back(url: str) -> Refusal:
    sign = "it is outside the start directory, and may be a document or an action"
    return actions.refusal(actions.RULE, url_patterns.pattern_of(url), sign)


def _shows_document(found: Peek) -> bool:
    if found.target:
        return linked_files.is_file(Link(found.target, Role.PAGE))
    return found.status == 200 and linked_files.is_document(found.headers)


def _is_failure(found: Peek) -> bool:
    """What is not there at all is no loss, and may as well have been a page."""
    return found.error is not None or (found.status >= 400 and found.status not in statuses.GONE)
