"""Turns links into jobs, or into recorded refusals."""

from __future__ import annotations

import json
import time
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

from sitecopy.folder.completion import named_after_source
from sitecopy.frontier.base import Job, Mark
from sitecopy.scope.refusal import Refusal
from sitecopy.scope.traps import NO_SIGNS, LoopSigns
from sitecopy.store import visits
from sitecopy.store.records import Outcome, Version, Visit
from sitecopy.web import urls
from sitecopy.web.documents import Link, Role

if TYPE_CHECKING:
    from sitecopy.crawl.session import Crawl

_REMEMBERED = 1 << 15
_WHEREVER_FOUND = ("span_hosts", "no_parent", "domains", "exclude_domains")
_ROLE_MARKS = {
    Role.PAGE: Mark.NOT_A_START,
    Role.FRAME: Mark.NOT_A_START,
    Role.ASSET: Mark.NOT_A_START | Mark.NOT_A_PAGE,
    Role.SITEMAP: Mark.NOT_A_START | Mark.NOT_A_PAGE | Mark.HIDDEN | Mark.GUESS,
}


class Follower:
    def __init__(self, crawl: Crawl) -> None:
        self._crawl = crawl
        self._canonical = crawl.canonical
        self._moved: str | None = None
        # Most links were met a moment ago. These only save work: the frontier knows better.
        self._offered: dict[str, tuple[int, int]] = {}
        self._refused: set[str] = set()
        self._hopeless: set[Link] = set()

    def seed(self) -> None:
        self._crawl.frontier.offer([Job(url) for url in self._crawl.options.start])

    def follow(
        self, page: Job, links: Iterable[Link], nofollow: bool = False, signs: LoopSigns = NO_SIGNS
    ) -> None:
        """Judge the links of `page`, and queue those that are new and in scope."""
        if page.depth <= 1 or self._moved is None or self._crawl.fleet:
            self._read_roots()
        if len(self._offered) > _REMEMBERED:
            self._offered.clear()
        if len(self._hopeless) > _REMEMBERED:
            self._hopeless.clear()
        jobs = []
        for link in links:
            if link.role is Role.INERT or link in self._hopeless:
                continue
            depth, marks = self._place(page, link)
            known = self._offered.get(link.url)
            if known and known[0] <= depth and not known[1] & ~marks:
                continue
            job = self.admit(page, link, nofollow, signs)
            if isinstance(job, Job):
                jobs.append(job)
                best = (min(depth, known[0]), marks & known[1]) if known else (depth, marks)
                self._offered[link.url] = best
            elif job.rule in _WHEREVER_FOUND:
                self._hopeless.add(link)
        if jobs:
            self._crawl.frontier.offer(jobs)

    def admit(
        self, page: Job, link: Link, nofollow: bool = False, signs: LoopSigns = NO_SIGNS
    ) -> Job | Visit:
        """The job for a link, or the record of its refusal."""
        crawl = self._crawl
        depth, marks = self._place(page, link)
        url = self._canonical(link.url)
        if url != link.url:
            self._alias(link.url, url, depth, page.url)
            link = link._replace(url=url)
        refusal = crawl.scope.judge(link, depth, page.url, nofollow)
        if refusal is None and signs is not NO_SIGNS and link.role is not Role.ASSET:
            refusal = crawl.traps.judge_link(page.url, signs, url)
        if refusal:
            return self._refuse(url, depth, page.url, refusal, quietly=link.guess)
        return Job(url, depth, link.role, marks, page.url)

    def redirect(self, job: Job, target: str, *, again: bool) -> str:
        """Queue where `job` redirects to; `again` even if that is done. Gives that URL."""
        crawl, options = self._crawl, self._crawl.options
        self._read_roots()
        if self._canonical(target) not in (*job.chain, job.url):
            target = self._canonical(target)
        link = Link(target, job.role, relative=True)
        if job.is_start:
            refusal = crawl.scope.judge_request(link, job.url)
            if options.judge_redirects and not refusal:
                self._move_root((*job.chain, job.url)[0], target)
        else:
            refusal = crawl.scope.judge_redirect(link, job.depth, job.url)
        if refusal:
            self._refuse(target, job.depth, job.url, refusal)
            return target
        marks = job.marks & ~Mark.NO_LINKS
        if not crawl.scope.scans_redirect(link, job.depth, job.url):
            marks |= Mark.NO_LINKS
        if named_after_source(crawl.run, job.url, target, job.chain):
            marks |= Mark.HIDDEN
        elif job.role is not Role.SITEMAP:
            marks &= ~Mark.HIDDEN
        onward = replace(job, url=target, marks=marks, chain=(*job.chain, job.url))
        if again:
            crawl.frontier.repeat(onward)
        else:
            crawl.frontier.offer([onward])
        return target

    def sitemaps(self, start: Job) -> None:
        parts = urls.split(start.url)
        if parts.scheme.startswith("http"):
            listed = self._crawl.robots.sitemaps(parts.origin)
            usual = [f"{parts.origin}{place}sitemap.xml" for place in ("/", parts.directory)]
            self.follow(start, [Link(url, Role.SITEMAP, guess=True) for url in [*listed, *usual]])

    def _place(self, page: Job, link: Link) -> tuple[int, int]:
        depth = page.depth + (link.role is not Role.SITEMAP)
        return depth, _ROLE_MARKS[link.role] | link.guess * Mark.GUESS

    def _refuse(
        self, url: str, depth: int, referrer: str, refusal: Refusal, *, quietly: bool = False
    ) -> Visit:
        visit = refused_visit(url, self._crawl.run.id, depth, referrer, refusal)
        if url not in self._refused and not quietly:
            if len(self._refused) > _REMEMBERED:
                self._refused.clear()
            self._refused.add(url)
            visits.put_unless_met(self._crawl.store, visit)
        return visit

    def _alias(self, url: str, target: str, depth: int, referrer: str) -> None:
        crawl = self._crawl
        earlier = crawl.site.version(url)
        # A redirect from the plain form to this one must not be turned back into a loop.
        if url not in crawl.options.start and not crawl.site.leading_to(url):
            crawl.put_version(replace(earlier or Version(url), target=target), earlier)
            detail = f"another name for {target}"
            visit = Visit(url, crawl.run.id, Outcome.ALIAS, depth, referrer, detail=detail)
            visits.put_unless_met(crawl.store, replace(visit, time=time.time()))

    def _move_root(self, start: str, target: str) -> None:
        memo = self._crawl.frontier.memo
        memo.set("moved", json.dumps(json.loads(memo.get("moved") or "{}") | {start: target}))
        self._read_roots()

    def _read_roots(self) -> None:
        moved = self._crawl.frontier.memo.get("moved")
        if moved != self._moved:
            self._moved = moved
            self._hopeless.clear()
            self._crawl.scope.roots.update(json.loads(moved or "{}"))


def refused_visit(url: str, run: int, depth: int, referrer: str, refusal: Refusal) -> Visit:
    why = (refusal.rule, refusal.reason, refusal.remedy)
    return Visit(url, run, Outcome.REFUSED, depth, referrer, None, *why, time=time.time())
