"""What the spider does with a response or a failure, apart from the user's callbacks."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache

from scrapy import Request
from scrapy.exceptions import IgnoreRequest, StopDownload
from scrapy.http import Response

from sitecopy.crawl import classify
from sitecopy.crawl.classify import Classifier, Result
from sitecopy.crawl.control import Control, Stopped
from sitecopy.crawl.draft import Drafter
from sitecopy.crawl.exchange import Purpose, Reply
from sitecopy.crawl.follow import Follower
from sitecopy.engine.culprits import culprit
from sitecopy.engine.leases import Lease, Stage
from sitecopy.engine.links import LinkRequests
from sitecopy.engine.queue import RequestQueue
from sitecopy.engine.refusals import Settled
from sitecopy.engine.requests import Requests
from sitecopy.engine.responses import FileResponse, Originals, response_for, stored_response
from sitecopy.errors import Exit
from sitecopy.folder.folder import Folder
from sitecopy.frontier.base import Job, Mark
from sitecopy.items import Resource
from sitecopy.links import charsets
from sitecopy.reading.file_links import LinkSigns
from sitecopy.scope import linked_files
from sitecopy.scope.rules import OUTSIDE
from sitecopy.site.refusal import Refusal, Refused
from sitecopy.site.transition import Alias, Exists, Failure, Record, Redirect, Success, failed
from sitecopy.store.records import Outcome
from sitecopy.web import limits, media, urls
from sitecopy.web.documents import Role

LOCAL = "local"
"""The flag of a response that stands for a file which another program left in the folder."""

_CUT_SHORT = Result(Refusal("middleware", "an extension stopped its download"))


class Answers:
    """Drafts a lease's record, and gives the requests and the item that come of it."""

    def __init__(
        self,
        folder: Folder,
        control: Control,
        classifier: Classifier,
        drafter: Drafter,
        follower: Follower,
        originals: Originals,
        requests: Requests,
        links: LinkRequests,
        queue: RequestQueue,
    ) -> None:
        self._queue = queue
        self._folder = folder
        self._control = control
        self._classifier = classifier
        self._drafter = drafter
        self._follower = follower
        self._originals = originals
        self._requests = requests
        self._links = links

    async def take_response(self, lease: Lease, response: Response) -> None:
        if lease.exchange.purpose is Purpose.COPY:
            self._draft(lease, await self._classify(lease, response))
        lease.stage = Stage.ANSWERED

    def take_failure(self, lease: Lease, error: BaseException) -> None:
        lease.stage = Stage.STOPPED if isinstance(error, Stopped) else Stage.ANSWERED
        if lease.stage is Stage.ANSWERED and lease.exchange.purpose is Purpose.COPY:
            self._draft(lease, _result_of(lease.job.url, error))

    def requests(self, lease: Lease, response: Response | None) -> Iterator[Request]:
        """For the links of the lease's record."""
        record = lease.record
        if record and record.visit.outcome is Outcome.ALIAS and response is None:
            yield from self._for_other_name(lease, record)
        if record is None or not record.links:
            return
        whole = cache(lambda: self.whole(lease, response))
        signs = cache(lambda: _signs_of_links(lease.job.url, record, whole))
        found = self._links.of(lease.job, record.links, whole, record.nofollow)
        for job, request in found:
            if linked_files.is_prospect(job):
                if job.url in signs().actions:
                    self._follower.refuse(job, OUTSIDE)
                    continue
                if job.url in signs().files:
                    self._follower.prospects.note_label(job.url)
            lease.yielded[job.url] = job
            yield request

    def note_lost_links(self, lease: Lease, error: Exception) -> None:
        """The page is kept, but it counts as a failure, since the copy lacks what it leads to."""
        if record := lease.record:
            detail = f"saved, but its links were not followed: {type(error).__name__}: {error}"
            record.visit = failed(record.visit, Failure(detail, Exit.OTHER))

    def onward(self, lease: Lease, response: Response) -> Job | None:
        """Where the response leads, if it is a redirect."""
        if record := lease.record:
            is_redirect = record.visit.outcome is Outcome.REDIRECT
            target = record.version.target if record.version and is_redirect else None
        else:
            target = self._location(lease, response)
        return self._follower.admit_redirect(lease.job, target) if target else None

    def onward_requests(
        self, lease: Lease, job: Job, status: int, callers: list[Request]
    ) -> Iterator[Request]:
        """For the target of a redirect: one for the copy, and one for each of `callers`."""
        requests, page = self._requests, lease.job
        if lease.diversion:
            yield requests.diverted(lease.diversion, page, job)
        elif not callers and not self._follower.is_dropped(job):
            lease.yielded[job.url] = job
            yield requests.for_link(job, page)
        for caller in callers:
            if not lease.diversion:
                yield requests.onward(caller, page, job, status)
            elif not requests.is_ours(caller):
                moved = requests.diverted(lease.diversion, page, job)
                yield moved.replace(
                    callback=caller.callback,
                    errback=caller.errback,
                    cb_kwargs=caller.cb_kwargs,
                    meta=caller.meta | moved.meta,
                )

    def item(self, lease: Lease) -> Resource | None:
        """None for what is no resource of the copy: a refusal, a sitemap, a guess that failed."""
        record = lease.record
        if record is None or lease.exchange.is_repeat:
            return None
        visit, capture = record.visit, record.capture
        if visit.outcome in (Outcome.ABSENT, Outcome.REFUSED) or lease.job.role is Role.SITEMAP:
            return None
        item = Resource(
            visit.url,
            outcome=visit.outcome.value,
            status=visit.status,
            depth=visit.depth,
            referrer=visit.referrer or None,
            detail=visit.detail or None,
        )
        if capture and record.version:
            content = capture.content
            item.content_type, item.size = content.media_type, content.size
            item.sha256 = content.digest
            item.path = self._folder.names.likely_path(
                record.version, record.earlier, record.visit.referrer
            )
        return item

    def whole(self, lease: Lease, response: Response | None) -> Response:
        """The response with its body in memory, after a 304 too, unless it is very large."""
        earlier, record = lease.exchange.earlier, lease.record
        capture = earlier.capture if earlier else None
        whole = response or Response(lease.job.url)
        if capture and (response is None or response.status == 304):
            whole = stored_response(self._folder.site.store.bodies, capture, limits.DOCUMENT_SIZE)
        elif (
            isinstance(response, FileResponse)
            and record
            and record.body
            and (new := record.capture or record.rejected)
        ):
            reply = Reply(new.head, record.body)
            whole = response_for(whole.url, reply, limits.DOCUMENT_SIZE)
        elif isinstance(response, FileResponse) and capture:
            whole = stored_response(self._folder.site.store.bodies, capture, limits.DOCUMENT_SIZE)
        whole.request = lease.request
        return whole

    def _for_other_name(self, lease: Lease, record: Record) -> Iterator[Request]:
        """The page is wanted under its other name, on the terms on which it was under this."""
        if record.version and (url := record.version.target):
            job = replace(lease.job, url=url, marks=lease.job.marks & ~Mark.UNPROVEN, chain=())
            lease.yielded[url] = job
            yield self._requests.for_link(job, lease.job)

    async def _classify(self, lease: Lease, response: Response) -> Result:
        exchange, request = lease.exchange, lease.request
        if LOCAL in response.flags:
            return await self._classifier.classify_local(exchange.job, response.body)
        if "download_stopped" in response.flags:
            return _CUT_SHORT
        try:
            if lease.diversion:
                target = classify.checked_target(exchange.job.url, lease.diversion.url)
                return Result(Redirect(target))
            if response.url != request.url and (moved := _moved(exchange.job.url, response)):
                # This is another URL's body, so the links in it would be read wrongly here.
                reply = self._originals.sent(request) if "playwright" in response.flags else None
                if reply is None:
                    return Result(Redirect(classify.checked_target(exchange.job.url, moved)))
            else:
                reply = self._originals.reply_of(request, response)
        except Exception as error:
            return Result(classify.of_exception(exchange.job.url, error))
        return await self._classifier.classify(exchange, reply)

    def _draft(self, lease: Lease, result: Result) -> None:
        exchange, answer = lease.exchange, result.answer
        is_known = isinstance(answer, Success | Redirect) and not (result.reply or lease.diversion)
        # A refusal of the user's request must not undo what a link has brought.
        exchange.is_repeat &= is_known or isinstance(answer, Refusal | Exists)
        if isinstance(answer, Alias):
            exchange.last_visit = None  # whose status would say that the URL has answered
        if not self._control.broken:
            with self._control.guard():
                target = answer.target if isinstance(answer, Redirect) else ""
                is_new_body = isinstance(answer, Success) and not answer.capture.id
                if lease.job.is_start and (target or is_new_body) and result.reply:
                    self._queue.notice_login(lease, result.reply, target)
                lease.record = self._drafter.draft(exchange, result)

    def _location(self, lease: Lease, response: Response) -> str | None:
        """For a request that is no part of the copy."""
        location = (
            response.headers.get("Location") if response.status in classify.REDIRECTS else None
        )
        if not location or len(lease.job.chain) >= self._folder.site.run.options.max_redirect:
            return None
        target = urls.resolve(location.decode("latin-1"), lease.job.url)
        is_web = target is not None and target.startswith(("http:", "https:"))
        return urls.without_userinfo(target) if target and is_web else None


def _moved(url: str, response: Response) -> str | None:
    target = urls.resolve(response.url)
    return target if target != url else None


def _signs_of_links(url: str, record: Record, whole: Callable[[], Response]) -> LinkSigns:
    document = record.parsed.document if record.parsed else None
    if not (document and record.capture and record.capture.content.media_type in media.HTML):
        return LinkSigns(frozenset(), frozenset())
    return LinkSigns.of(charsets.decode(whole().body, document.charset).string, url, document.base)


def _result_of(url: str, error: BaseException) -> Result:
    if isinstance(error, Settled):
        return Result(error.answer)
    if isinstance(error, StopDownload):
        return _CUT_SHORT
    if isinstance(error, IgnoreRequest) and not isinstance(error, Refused):
        reason = f"{culprit(error) or 'a middleware'} ignored it"
        return Result(Refusal("middleware", f"{reason}: {error}" if str(error) else reason))
    return Result(classify.of_exception(url, error))
