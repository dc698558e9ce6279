"""Gets what a page in the browser asks for through the crawl, so that it joins the copy."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import replace

from scrapy import Request
from scrapy.crawler import Crawler

from sitecopy.crawl.control import Control, Stopped
from sitecopy.crawl.follow import Follower
from sitecopy.crawl.starts import Starts
from sitecopy.engine import meta
from sitecopy.engine.leases import Leases
from sitecopy.engine.links import LinkRequests
from sitecopy.engine.parts import parts_of
from sitecopy.engine.requests import Requests
from sitecopy.errors import SitecopyError
from sitecopy.frontier.base import Job, Mark
from sitecopy.render import stored
from sitecopy.render.responses import BrowserResponse
from sitecopy.site.snapshot import Answered, Site
from sitecopy.store import captures, visits
from sitecopy.store.records import Capture, Outcome
from sitecopy.web import urls
from sitecopy.web.documents import Document, Link, Role

_REACHES_UP = re.compile(rb"(?<![\w$.-])(?:window\.|self\.)?(?:parent|top)\.[A-Za-z_$]")


class Subresources:
    """A URL is fetched once a run, whoever asks. A redirect is answered one step at a time."""

    def __init__(
        self,
        site: Site,
        control: Control,
        follower: Follower,
        starts: Starts,
        leases: Leases,
        requests: Requests,
        links: LinkRequests,
        schedule: Callable[[Request], None],
    ) -> None:
        self._site = site
        self._answered = Answered(site.store, site.run)
        self._control = control
        self._follower = follower
        self._starts = starts
        self._leases = leases
        self._requests = requests
        self._links = links
        self._schedule = schedule
        self._redirects: dict[str, Job] = {}
        """For the target of each redirect, the job that led there."""

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Subresources:
        parts = parts_of(crawler)
        crawl = parts.crawl
        return cls(
            crawl.site,
            crawl.control,
            crawl.follower,
            crawl.starts,
            parts.leases,
            parts.requests,
            parts.links,
            lambda request: crawler.engine.crawl(request),
        )

    async def get(
        self, page: Job, link: Link, headers: Mapping[str, str]
    ) -> BrowserResponse | None:
        """None if it is refused or cannot be had."""
        try:
            answer = await self.outline(page, link, headers)
            return stored.with_body(self._site, answer) if answer else None
        except (Stopped, SitecopyError):
            return None

    async def outline(
        self, page: Job, link: Link, headers: Mapping[str, str]
    ) -> BrowserResponse | None:
        """The same without the body. Raises Stopped if the crawl stops first."""
        url = urls.resolve(link.url)
        if url is None:
            return None
        url = self._follower.name_of(urls.without_userinfo(url))
        job = Job(url, page.depth + 1, link.role, Mark.NOT_A_START | Mark.NOT_A_PAGE, page.url)
        if not (self._leases.for_url(url) or self._is_done(url)):
            job = self._job_for(page, link._replace(url=url, relative=True, guess=False))
            if self._follower.is_dropped(job):
                return None
            if link.guess and not job.is_start:  # only now, so that a refusal is still recorded
                job = replace(job, marks=job.marks | Mark.GUESS)
            self._fetch(job, headers)
        answer = await self._answer(job.url)
        known = None if answer else self._site.version(job.url)
        if known and known.target and not known.redirect and self._site.end_of(job.url):
            # It is another name for a URL that has yet to be fetched.
            return await self.outline(page, link._replace(url=known.target), headers)
        if answer and answer.location:
            self._redirects[answer.location] = job
        return answer

    def is_in_scope(self, page: Job, link: Link) -> bool:
        """Whether the crawl would follow this link."""
        return not self._follower.is_dropped(self._follower.admit(page, link))

    async def has_dependent_frames(self, page: Job, document: Document, depth: int = 2) -> bool:
        """Whether a page's frames have scripts that reach for it, and so cannot run alone."""
        origin = urls.split(page.url).origin
        for link in document.links:
            if link.role is not Role.FRAME or link.guess or urls.split(link.url).origin != origin:
                continue
            frame = await self._parsed(page, link)
            if frame is None or frame[0].url == page.url:
                continue
            capture, inner = frame
            if inner.has_scripts:
                named = (each for each in inner.links if each.tag == "script" and not each.guess)
                answers = [await self.outline(page, each, {}) for each in named]
                files = [answer.capture for answer in answers if answer and answer.capture]
                bodies = (self._site.store.bodies.read(each.content) for each in (capture, *files))
                if any(map(_REACHES_UP.search, bodies)):
                    return True
            if depth and await self.has_dependent_frames(page, inner, depth - 1):
                return True
        return False

    async def _parsed(self, page: Job, link: Link) -> tuple[Capture, Document] | None:
        answer = await self.outline(page, link, {})
        capture = answer.capture if answer else None
        document = captures.document(self._site.store, capture) if capture else None
        return (capture, document) if capture and document else None

    def _job_for(self, page: Job, link: Link) -> Job:
        if source := self._redirects.get(link.url):
            return self._follower.admit_redirect(replace(source, chain=()), link.url)
        return Job(link.url) if link.url in self._starts else self._links.for_browser(page, link)

    def _fetch(self, job: Job, headers: Mapping[str, str]) -> None:
        if self._control.halted:
            raise Stopped
        if not (self._leases.for_url(job.url) or self._is_done(job.url)):
            origin = {meta.ORIGIN: meta.Origin(None, job, is_urgent=True)}
            self._schedule(self._requests.for_link(job, None, headers=headers, meta=origin))

    async def _answer(self, url: str) -> BrowserResponse | None:
        lease = self._leases.for_url(url)
        if lease and not lease.exchange.is_repeat:
            if self._control.halted:
                raise Stopped
            record = await self._leases.record_of(lease)
            return stored.outline(self._answered, record.visit, record.version or record.earlier)
        visit = visits.get(self._site.store, url)
        if visit is None or visit.run != self._site.run.id:
            return None  # an extension dropped the request
        return stored.outline(self._answered, visit, self._answered.version(url))

    def _is_done(self, url: str) -> bool:
        visit = visits.get(self._site.store, url)
        # A link may have been refused where a requisite is not.
        is_this_run = visit is not None and visit.run == self._site.run.id
        return is_this_run and visit is not None and visit.outcome is not Outcome.REFUSED
