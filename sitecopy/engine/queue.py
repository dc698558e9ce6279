"""From the requests that the spider yields to jobs, and from jobs to leased requests."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from scrapy import Request

from sitecopy.crawl.budget import Budget
from sitecopy.crawl.exchange import Exchange, Purpose, Reply
from sitecopy.crawl.follow import Follower
from sitecopy.crawl.starts import Starts
from sitecopy.engine import meta
from sitecopy.engine.callers import Caller, Callers
from sitecopy.engine.leases import Lease, Leases, Stage
from sitecopy.engine.meta import Origin
from sitecopy.engine.requests import Requests
from sitecopy.frontier.base import Frontier, Job, Mark
from sitecopy.site.snapshot import Answered, Site
from sitecopy.store import visits
from sitecopy.store.records import Outcome
from sitecopy.web import urls
from sitecopy.web.documents import Link, Role


class RequestQueue:
    """The frontier holds every URL. A request is kept beside it only if it says more than that."""

    def __init__(
        self,
        site: Site,
        frontier: Frontier,
        follower: Follower,
        starts: Starts,
        budget: Budget,
        leases: Leases,
        requests: Requests,
        fingerprint: Callable[[Request], bytes],
        *,
        follows_links: bool,
    ) -> None:
        """Without `follows_links`, only the user's own requests are sent."""
        self._site = site
        self._frontier = frontier
        self._follower = follower
        self._starts = starts
        self._budget = budget
        self._leases = leases
        self._requests = requests
        self._fingerprint = fingerprint
        self._follows_links = follows_links
        self.holds_links = True
        """False if no pipeline comes before the one that saves."""
        self._callers = Callers()
        self._seen: set[bytes] = set()
        self._too_late: list[Caller] = []
        """They came while their URL was leased, and wait for that lease to end."""
        self._templates: dict[str, Request] = {}
        """Requests for links, to which a component has added headers or meta."""

    def add(self, request: Request) -> bool:
        """False if it is a duplicate, or no URL that we can fetch."""
        origin = request.meta.pop(meta.ORIGIN, None) or self._unknown_origin()
        source = self._leases.for_url(origin.page.url) if origin.page else None
        if source and origin.job:
            source.yielded.pop(origin.job.url, None)
        job = self._job_for(request, origin)
        if job is None:
            return False
        is_ours = self._requests.is_ours(request)
        if is_ours and self._follower.is_dropped(job):
            return False
        if origin.is_urgent:
            self._claim(job, request)
            return True
        if not is_ours and origin.page and not job.chain and self._is_duplicate(request):
            return False
        steps = self._steps_for(job, request, is_ours=is_ours)
        is_queued = (is_ours or request.method == "GET") and not self._follower.is_dropped(job)
        jobs = [job] if is_queued else []
        if source and origin.job and self.holds_links and not source.is_saved:
            # A pipeline may yet drop the page, and its links with it.
            source.held_jobs += jobs
            source.held_steps += steps
        else:
            self._follower.offer(jobs)
            for step in steps:
                step()
        return True

    def lease_next(self) -> bool:
        """Make one more lease, if there is room and work."""
        leases = self._leases
        if leases.is_full or self._budget.is_spent():
            return False
        if self._too_late:
            self._recall()
        # The user's go first, or the frontier would fetch their URLs without their headers.
        while self._callers and (caller := self._callers.take(leases.has_room)):
            if self._send(caller):
                return True
        while self._follows_links and (job := self._frontier.lease(leases.has_room)):
            if self._budget.allows(job):
                self._lease(self.exchange_for(job), self._templates.pop(job.url, None))
                return True
        return False

    def notice_login(self, lease: Lease, reply: Reply, target: str) -> None:
        """A start URL that turns out to be a login link goes on under a name without its token."""
        job = lease.job
        name = self._starts.rename_login_link(job, reply, target)
        if name != job.url:
            self._frontier.ack(job)
            self._leases.rename(lease, self._frontier.claim(replace(job, url=name)))

    def has_work(self) -> bool:
        if self._budget.is_spent():
            return False
        is_asked = bool(self._callers or self._too_late)
        return is_asked or (self._follows_links and self._frontier.has_work())

    def _unknown_origin(self) -> Origin:
        """An extension's request counts as a link from the start page."""
        first = self._starts.first
        return Origin(Job(first) if first and self._follows_links else None)

    def _job_for(self, request: Request, origin: Origin) -> Job | None:
        if origin.job and origin.job.url == request.url:
            return origin.job
        url = urls.resolve(request.url)
        if url is None or url.partition(":")[0] not in urls.DEFAULT_PORTS:
            return None
        given, url = url, urls.without_userinfo(url)
        if origin.page is None:
            self._follower.forget_refusals()
            return Job(self._starts.add(given))
        role = origin.job.role if origin.job else Role.PAGE
        job = self._follower.admit(origin.page, Link(url, role, relative=True))
        if origin.job and origin.job.url != job.url:  # a spider middleware has changed the URL
            self._follower.alias(origin.job.url, job)
        return job

    def _is_duplicate(self, request: Request) -> bool:
        fingerprint = self._fingerprint(request)
        is_seen = fingerprint in self._seen
        self._seen.add(fingerprint)
        return is_seen and not request.dont_filter

    def _steps_for(self, job: Job, request: Request, *, is_ours: bool) -> list[Callable[[], None]]:
        """What is to be done for a request besides offering its job."""
        if not is_ours:
            return [partial(self._callers.add, job, request)]
        steps: list[Callable[[], None]] = []
        if not self._requests.is_plain(request):
            steps.append(partial(self._templates.__setitem__, job.url, request))
        if job.chain and self._follower.leads_back(job):
            steps.append(partial(self._frontier.repeat, job))
        return steps

    def _recall(self) -> None:
        waiting, self._too_late = self._too_late, []
        for caller in waiting:
            if self._leases.for_url(caller.job.url):
                self._too_late.append(caller)
            else:
                self._callers.add(caller.job, caller.request)

    def _send(self, caller: Caller) -> bool:
        """False if the caller needs no lease of its own, or cannot have one now."""
        job, request = caller.job, caller.request
        if request.method != "GET":
            self._lease(Exchange(job, Purpose.OTHER), request)
            return True
        is_special = bool(request.headers or request.cookies or meta.wants_browser(request))
        if lease := self._leases.for_url(job.url):
            if lease.stage is not Stage.SENT or is_special or job.marks & Mark.REFUSED:
                self._too_late.append(caller)
            else:
                lease.callers.append(request)
            return False
        exchange = self.exchange_for(replace(self._frontier.claim(job), chain=job.chain))
        last = exchange.last_visit
        exchange.is_repeat = bool(
            last and last.run == self._site.run.id and last.outcome is not Outcome.REFUSED
        )
        exchange.wants_server = is_special or request.dont_filter
        if exchange.is_repeat and not exchange.wants_server:
            exchange.earlier = Answered(self._site.store, self._site.run).version(job.url)
        if not (exchange.is_repeat or self._budget.allows(job)):
            return False
        self._lease(exchange, request)
        return True

    def _claim(self, job: Job, request: Request) -> None:
        if not self._leases.for_url(job.url):
            exchange = self.exchange_for(self._frontier.claim(job))
            exchange.is_for_browser = True
            self._lease(exchange, self._templates.pop(job.url, request))

    def exchange_for(self, job: Job) -> Exchange:
        exchange = Exchange(job, earlier=self._site.version(job.url))
        if exchange.earlier or job.marks & Mark.REFUSED or self._seen:
            exchange.last_visit = visits.get(self._site.store, job.url)
        return exchange

    def _lease(self, exchange: Exchange, template: Request | None) -> None:
        request = self._requests.to_send(exchange, template)
        self._leases.add(Lease(exchange, request, [template] if template else []))
