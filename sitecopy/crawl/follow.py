"""Turns links into jobs, or into recorded refusals."""

from __future__ import annotations

import json
import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from sitecopy.config.modes import conduct_of
from sitecopy.crawl.concealment import Concealment
from sitecopy.crawl.players import PlayerLinks, as_shown
from sitecopy.crawl.referrers import ReferrerPolicies
from sitecopy.frontier.base import Frontier, Job, Mark
from sitecopy.scope import linked_files
from sitecopy.scope.canonical import Canonical
from sitecopy.scope.chain import Scope
from sitecopy.scope.profiles.excerpts import Excerpts
from sitecopy.scope.profiles.in_force import Profiles
from sitecopy.scope.profiles.installation import RULE as PROFILE_RULE
from sitecopy.scope.prospects import Prospects
from sitecopy.scope.robots import Robots
from sitecopy.scope.roots import Roots
from sitecopy.scope.spellings import Kinship, Spellings
from sitecopy.site.completion import named_after_source
from sitecopy.site.recorder import Recorder
from sitecopy.site.refusal import Refusal
from sitecopy.site.transition import Alias, Held, refused, transition
from sitecopy.store import visits
from sitecopy.store.records import SAVED, Outcome, Visit
from sitecopy.web import accept, urls
from sitecopy.web.documents import Link, Role
from sitecopy.web.page_data import is_page_data

_REMEMBERED = 1 << 15
_WHEREVER_FOUND = ("span_hosts", "no_parent", "domains", "exclude_domains")
_AS_A_FILE = Mark.ONLY_A_FILE | Mark.NO_PAGES
_OF_THE_LINK = (Mark.ONLY_A_FILE * 2 - 1) | Mark.UNPROVEN
"""All marks but the referrer policy, which is no reason to offer a URL again."""
_ROLE_MARKS = {
    Role.PAGE: Mark.NOT_A_START,
    Role.FRAME: Mark.NOT_A_START,
    Role.ASSET: Mark.NOT_A_START | Mark.NOT_A_PAGE,
    Role.SITEMAP: Mark.NOT_A_START | Mark.NOT_A_PAGE | Mark.HIDDEN | Mark.GUESS,
}


class _Offer(NamedTuple):
    """The best terms on which a URL has been given to the frontier."""

    depth: int
    marks: int


class Follower:
    """Makes a job of each link. One that the filters refuse has Mark.REFUSED, and a visit.

    It has no filters of its own: `use_filters` lends it those of the rules middleware.
    """

    def __init__(
        self,
        recorder: Recorder,
        expect: Callable[[str], None],
        frontier: Frontier,
        roots: Roots,
        robots: Robots,
        profiles: Profiles,
        concealment: Concealment,
    ) -> None:
        """`expect` is told each URL that is queued."""
        self.name_of = concealment.name_of
        self.referrer_policies = ReferrerPolicies()
        self.spellings = Spellings(recorder.site, roots, frontier.memo)
        self.excerpts = Excerpts(profiles, frontier.memo)
        self.prospects = Prospects(frontier.memo)
        self._recorder = recorder
        self._expect = expect
        self._site = recorder.site
        self._options = options = recorder.site.run.options
        self.players = PlayerLinks(options, frontier.memo)
        self._acts_as_browser = conduct_of(options).acts_as_browser
        self._frontier = frontier
        self._roots = roots
        self._robots = robots
        self._canonical = Canonical(options)
        self._profiles = profiles
        self._scope = Scope(options, roots, chain=())
        self._drops_refused = False
        self._moved: str | None = None
        # Most links were met a moment ago. These only save work: the frontier knows better.
        self._offered: dict[str, _Offer] = {}
        self._refused: set[str] = set()
        self._no_news: dict[Link, int] = {}
        """For a link, the least depth of a page on which it tells the frontier nothing."""

    def use_filters(self, scope: Scope, *, are_final: bool) -> None:
        """Unless they `are_final`, a refused link is queued all the same."""
        self._scope, self._drops_refused = scope, are_final

    def keeps(self, url: str) -> bool:
        return self._scope.keeps(url)

    def is_held(self, url: str) -> bool:
        """Whether the folder has the URL. No loop guard may then keep it from being updated."""
        version = self._site.held_before(url)
        return version is not None and version.shown

    def is_open_page(self, url: str) -> bool:
        """Whether this run has saved the URL, or has a link to it and has not been sent away."""
        met = visits.get(self._site.store, url)
        if met and met.run == self._site.run.id:
            return met.outcome in SAVED
        return url in self._offered

    def queued_as(self, url: str) -> str:
        """The URL that is asked for when a page links to `url`."""
        return self._profiles.plain(self._canonical(self.name_of(url)))

    def is_dropped(self, job: Job) -> bool:
        """Whether the job is refused, and no middleware would say otherwise."""
        return self._drops_refused and bool(job.marks & Mark.REFUSED)

    def unseen(self, page: Job, links: Iterable[Link]) -> Iterator[Link]:
        """The links of `page` that may be news to the frontier."""
        if page.depth <= 1 or self._moved is None or self._options.frontier:
            self._read_roots()
        for cache in (self._offered, self._refused, self._no_news):
            if len(cache) > _REMEMBERED:
                cache.clear()
        skipped = (Role.INERT, Role.PAGE) if page.marks & Mark.NO_PAGES else (Role.INERT,)
        no_news, page_depth = self._no_news, page.depth
        for link in links:
            if no_news.get(link, math.inf) <= page_depth or link.role in skipped:
                continue
            if known := self._offered.get(link.url):
                depth, marks = _place(page, link)
                if known.depth <= depth and not known.marks & ~marks & _OF_THE_LINK:
                    no_news[link] = page_depth - (depth - known.depth)
                    continue
            yield link

    def admit(self, page: Job, link: Link, nofollow: bool = False) -> Job:
        if is_page_data(link.url) and self._acts_as_browser:
            link = link._replace(role=Role.ASSET)
        if plain := self.players.plain(link.url):
            return self._admit_player(page, as_shown(link), plain, nofollow)
        depth, marks = _place(page, link)
        marks |= self.referrer_policies.marks(page.url, link.url) | accept.hint(link)
        if (name := self.name_of(link.url)) != link.url:
            link = link._replace(url=name)
        own = self._canonical(link.url)
        url = own if link.role is Role.SITEMAP else self._profiles.plain(own)
        job = Job(self._known_as(url), depth, link.role, marks, page.url)
        judged = link
        if job.url != link.url:
            if view := link.role is Role.PAGE and self._canonical.refusal_of_view(link.url):
                self.refuse(replace(job, url=link.url), view)
            else:
                self.alias(link.url, job, "" if url == own else self._profiles.title_of_plain(own))
            judged = link._replace(url=job.url)
        refusal = self._scope.judge(judged, depth, page.url, nofollow)
        if refusal and (terms := self._terms_past_border(page, judged, depth, nofollow, refusal)):
            return replace(job, marks=marks | terms)
        if refusal is None:
            return job
        if refusal.rule in _WHEREVER_FOUND and self._drops_refused:
            self._no_news[link] = 0
        return self.refuse(job, refusal)

    def _admit_player(self, page: Job, link: Link, plain: str, nofollow: bool) -> Job:
        depth, marks = _place(page, link)
        job = Job(plain, depth, link.role, marks, page.url)
        if refusal := self._scope.judge(link, depth, page.url, nofollow):
            return self.refuse(replace(job, url=self.name_of(link.url)), refusal)
        self.alias(link.url, job)
        return replace(job, marks=marks & ~Mark.NOT_A_PAGE)

    def lets_in(self, job: Job) -> bool:
        link = Link(job.url, job.role, relative=True)
        return self._scope.judge(link, job.depth, job.referrer) is None

    def judge_again(self, job: Job) -> tuple[int, Refusal | None]:
        """The marks or the refusal of an UNPROVEN job whose URL is no spelling of the site's."""
        link = Link(job.url, job.role, relative=True)
        refusal = self._scope.judge(link, job.depth, job.referrer)
        if refusal and (terms := self._terms_as_file(link, job.depth, job.referrer, False)):
            return job.marks | terms, None
        return job.marks, refusal

    def _known_as(self, url: str) -> str:
        """The URL, or the other name that this run has found for its page."""
        spellings = self.spellings
        found = spellings.lookalike(url) if spellings.merges else None
        if found and spellings.kinship(found) is Kinship.SAME and not spellings.has_own_file(url):
            url = self._profiles.plain(found.at_home)
        return self.excerpts.page_of(url) or url

    def _terms_past_border(
        self, page: Job, link: Link, depth: int, nofollow: bool, refusal: Refusal
    ) -> int:
        """The marks with which a refused link is queued all the same. Mostly there are none."""
        found = self.spellings.lookalike(link.url) if refusal.rule in linked_files.BORDERS else None
        is_linked = page.role is not Role.SITEMAP  # which lists the files of the whole server
        if found and self.spellings.kinship(found) is not Kinship.STRANGER:
            at_home = link._replace(url=found.at_home)
            if self._scope.judge(at_home, depth, page.url, nofollow) is None:
                return Mark.UNPROVEN
            if is_linked and (terms := self._terms_as_file(at_home, depth, page.url, nofollow)):
                return Mark.UNPROVEN | terms
        return self._terms_as_file(link, depth, page.url, nofollow) if is_linked else 0

    def _terms_as_file(self, link: Link, depth: int, referrer: str, nofollow: bool) -> int:
        tests = (self._scope.takes_as_file, self._scope.may_be_document)
        return _AS_A_FILE if any(test(link, depth, referrer, nofollow) for test in tests) else 0

    def offer(self, jobs: Sequence[Job]) -> None:
        for job in jobs:
            if job.chain or not job.is_start:  # one that the user gave may have a token in it
                self._expect(job.url)
            if job.url not in self._offered and not job.marks & (Mark.REFUSED | Mark.GUESS):
                self.spellings.claim(job.url)
            known = self._offered.get(job.url) or job
            best = _Offer(min(job.depth, known.depth), job.marks & known.marks)
            if not job.chain:  # a redirect has been judged more leniently than a link would be
                self._offered[job.url] = best
        self._frontier.offer(jobs)

    def refuse(self, job: Job, refusal: Refusal) -> Job:
        """Record why the URL is left out, unless it was only a guess or has been let in."""
        is_guess = job.marks & Mark.GUESS and not job.chain
        if job.url not in self._refused and not is_guess:
            self._refused.add(job.url)
            visit = refused_visit(job, self._site.run.id, refusal)
            visits.put_unless_met(self._site.store, visit)
        return Job(job.url, job.depth, job.role, job.marks | Mark.REFUSED, job.referrer, job.chain)

    def refuse_link(self, page: Job, link: Link, refusal: Refusal) -> Job:
        depth, marks = _place(page, link)
        return self.refuse(Job(self.name_of(link.url), depth, link.role, marks, page.url), refusal)

    def alias(self, url: str, job: Job, profile: str = "") -> None:
        """Record that `url` is another name for the job's. A `profile` may say so, by its title."""
        site, url = self._site, self.name_of(url)
        # A redirect from the plain form to this one must not be turned back into a loop.
        if url == job.url or url in self._roots.starts or site.leading_to(url):
            return
        visit = Visit(url, site.run.id, Outcome.ALIAS, job.depth, job.referrer, time=time.time())
        record = transition(Held(site.version(url)), Alias(job.url), visit)
        self._recorder.keep(record)
        visit = record.visit
        if profile:
            visit = replace(visit, rule=PROFILE_RULE, detail=f"{visit.detail}, in {profile}")
        visits.put_unless_met(site.store, visit)

    def redirect_target(self, job: Job, location: str) -> str:
        """The URL that will be asked for when `job` redirects to `location`."""
        location = self.name_of(location, is_redirect=True)
        plain = (not job.is_start and self.players.plain(location)) or self._canonical(location)
        return location if plain in (*job.chain, job.url) else plain

    def admit_redirect(self, job: Job, target: str) -> Job:
        """The job for where `job` redirects to. A start URL takes the scope along."""
        self._read_roots()
        link = Link(target, job.role, relative=True)
        chain = (*job.chain, job.url)
        if job.is_start:
            refusal = self._scope.judge_request(link, job.url)
            if self._options.judge_redirects and not refusal:
                self._move_root(chain[0], target)
        else:
            refusal = self._scope.judge_redirect(link, job.depth, job.url)
        marks = job.marks & ~(Mark.NO_LINKS | Mark.REFUSED | Mark.UNPROVEN)
        if not self._scope.scans_redirect(link, job.depth, job.url):
            marks |= Mark.NO_LINKS
        if named_after_source(self._site.run, job.url, target, job.chain):
            marks |= Mark.HIDDEN
        elif job.role is not Role.SITEMAP:
            marks &= ~Mark.HIDDEN
        onward = replace(job, url=target, marks=marks, chain=chain)
        return self.refuse(replace(onward, referrer=job.url), refusal) if refusal else onward

    def leads_back(self, onward: Job) -> bool:
        """Whether a redirect leads to a URL that has itself redirected, and must be asked again."""
        if onward.url == onward.chain[-1]:
            return True
        met = visits.get(self._site.store, onward.url)
        outcome = met.outcome if met and met.run == self._site.run.id else None
        # It may have been taken for another spelling of the very URL that redirects to it.
        is_respelt = outcome not in SAVED and self.spellings.may_be_merged(onward.url)
        return is_respelt or outcome is Outcome.REDIRECT

    def sitemap_links(self, start: str) -> tuple[Link, ...]:
        parts = urls.split(start)
        if not parts.scheme.startswith("http"):
            return ()
        listed = self._robots.sitemaps(parts.origin)
        usual = [f"{parts.origin}{place}sitemap.xml" for place in ("/", parts.directory)]
        return tuple(Link(url, Role.SITEMAP, guess=True) for url in dict.fromkeys(listed + usual))

    def is_listed_sitemap(self, url: str) -> bool:
        """False for one that is only looked for in the usual place."""
        listed = self._robots.sitemaps(urls.split(url).origin)
        return not url.endswith("/sitemap.xml") or url in listed

    def note_session_folder(self, name: str) -> None:
        """A start URL is about to redirect into it."""
        memo = self._frontier.memo
        memo.set("moved into", f"{memo.get('moved into')}/{name}")

    def _move_root(self, start: str, target: str) -> None:
        memo = self._frontier.memo
        memo.set("moved", json.dumps(json.loads(memo.get("moved") or "{}") | {start: target}))
        self._read_roots()

    def _read_roots(self) -> None:
        moved = self._frontier.memo.get_cached("moved")
        if moved != self._moved:
            self._moved = moved
            self.forget_refusals()
            sessions = self._frontier.memo.get("moved into").split("/")[1:] if moved else []
            self._roots.update(json.loads(moved or "{}"), sessions)

    def forget_refusals(self) -> None:
        """The scope has widened."""
        self._no_news.clear()


def _place(page: Job, link: Link) -> tuple[int, int]:
    """The depth and the marks of a link's job."""
    depth = page.depth if link.role is Role.SITEMAP else page.depth + 1
    marks = _ROLE_MARKS[link.role]
    return depth, marks | Mark.GUESS if link.guess else marks


def refused_visit(job: Job, run: int, refusal: Refusal) -> Visit:
    visit = Visit(job.url, run, Outcome.REFUSED, job.depth, job.referrer, time=time.time())
    return refused(visit, refusal)
