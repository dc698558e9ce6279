"""Stops a pattern of links once one of them has behaved like an action. It needs no words.

While logged in, a pattern is on trial until a link of it has been seen to leave its page as it
was. Such links go one at a time, so an action that nothing gave away is carried out only once.
"""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from urllib.parse import parse_qsl

from sitecopy.crawl.exchange import Exchange
from sitecopy.frontier.base import Job, Mark, Memo
from sitecopy.scope.actions import TRIPWIRE_RULE, Actions, refusal
from sitecopy.site.refusal import Refusal
from sitecopy.site.snapshot import Site
from sitecopy.store import actions as known_actions
from sitecopy.store import gaps
from sitecopy.store.gaps import Gap, GapKind
from sitecopy.util.text import printable, shortened
from sitecopy.web import url_patterns, urls, verbs
from sitecopy.web.documents import Anchor, Role

logger = logging.getLogger("sitecopy")

_PERMANENT = (301, 308)
_MOST_ERRORS = 3
"""An error shows little, but a pattern that has nothing else cannot stay on trial for ever."""

LinksOf = Callable[[str], Awaitable[frozenset[str] | None]]
"""Asks the site for a page again, and gives its links; None if that shows nothing."""


@dataclass(frozen=True, slots=True)
class Glance:
    """As much of an answer as the tripwire needs."""

    status: int
    leads_to: str = ""
    """By a redirect, or by a refresh."""
    is_file: bool = False


class Tripwire:
    """Call `admit` before a request is sent, `judge` with its answer, and `release` in any case."""

    def __init__(self, site: Site, actions: Actions, memo: Memo) -> None:
        self._store, self._run = site.store, site.run.id
        self._actions = actions
        self._memo = memo
        self._turn = asyncio.Lock()
        self._on_trial: Exchange | None = None
        self._seen: tuple[str, frozenset[str] | None] = ("", None)
        """The page that was looked at last, and its links."""
        actions.note_acting(known_actions.known(site.store))

    async def admit(self, exchange: Exchange, links_of: LinksOf) -> Refusal | None:
        """Waits until the request may go."""
        job = exchange.job
        if not self._is_watched(exchange) or self.is_trying(exchange):
            return None
        if self._is_on_trial(self._actions.anchor(job.url)):
            await self._turn.acquire()
            self._on_trial = exchange
        found = self._actions.judge(job.url)
        if found or not self._is_on_trial(self._actions.anchor(job.url)):
            self.release(exchange)
        elif self.is_trying(exchange) and self._seen[0] != job.referrer:
            self._seen = job.referrer, await links_of(job.referrer)
        return found

    def is_trying(self, exchange: Exchange) -> bool:
        return self._on_trial is exchange

    def release(self, exchange: Exchange) -> None:
        if self.is_trying(exchange):
            self._on_trial = None
            self._turn.release()

    async def judge(self, exchange: Exchange, answer: Glance, links_of: LinksOf) -> None:
        """For the request that `is_trying`."""
        job = exchange.job
        anchor, url, page = self._actions.anchor(job.url), shortened(job.url), job.referrer
        leads_back = answer.status not in _PERMANENT and _leads_back(job, answer.leads_to)
        if not answer.is_file and await self._is_lost(job, links_of):
            found = self._trip(anchor, f"after {url}, {shortened(page)} had lost that link")
            gap = Gap(GapKind.ACTED, job.url, found.reason, found.remedy)
            gaps.add(self._store, self._run, [gap])
        elif answer.status == 204:
            self._trip(anchor, f"{url} gave no content")
        elif leads_back and not anchor.is_numbered:  # a list's page 1 is the list itself
            self._trip(anchor, f"{url} only led back to its page")
        elif not leads_back:
            passed = self._passed(anchor) + (1 if answer.status >= 400 else _MOST_ERRORS)
            self._memo.set(f"passed {anchor.pattern}", str(passed))

    def _is_watched(self, exchange: Exchange) -> bool:
        """What a page loads in order to show, any reader's browser would ask for."""
        job = exchange.job
        is_link = job.role is Role.PAGE or (job.role is Role.ASSET and job.marks & Mark.GUESS)
        if not is_link or exchange.is_for_browser or job.is_start or job.chain:
            return False
        is_web = job.url.startswith("http") and job.referrer.startswith("http")
        return is_web and not (verbs.names_a_file(job.url) or self._actions.is_allowed(job.url))

    def _is_on_trial(self, anchor: Anchor) -> bool:
        return url_patterns.has_wildcard(anchor.pattern) and self._passed(anchor) < _MOST_ERRORS

    def _passed(self, anchor: Anchor) -> int:
        return int(self._memo.get(f"passed {anchor.pattern}") or 0)

    async def _is_lost(self, job: Job, links_of: LinksOf) -> bool:
        """Whether the page that had the link has lost it, and does not change by itself."""
        page, before = self._seen
        if before is None or job.url not in before:
            return False
        after = await links_of(page)
        self._seen = page, after
        return after is not None and job.url not in after and await links_of(page) == after

    def _trip(self, anchor: Anchor, evidence: str) -> Refusal:
        logger.warning("%s; no more such links are followed", printable(evidence))
        self._actions.note_acting({anchor.pattern: evidence})
        known_actions.add(self._store, anchor.pattern, evidence)
        return refusal(TRIPWIRE_RULE, anchor.pattern, evidence)


def _leads_back(job: Job, target: str) -> bool:
    """A site may add a word to the page's address, to say what it has done."""
    if not target or target == job.url:
        return False
    link, page, back = map(urls.split, (job.url, job.referrer, target))
    if (page.origin, page.path) != (back.origin, back.path):
        return False
    before, after = (dict(parse_qsl(each.query[1:])) for each in (page, back))
    added = {after[name] for name in after.keys() - before.keys()}
    # With one script for all pages, or the link's own id, it may well be another page.
    is_message = link.path != page.path and added.isdisjoint(url_patterns.parts_of(job.url))
    return before.items() <= after.items() and (not added or is_message)
