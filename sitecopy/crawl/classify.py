"""Says what an answer means for the copy. Nothing is written here."""

from __future__ import annotations

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from http.client import responses

from sitecopy.config.modes import coverage_of
from sitecopy.crawl.exchange import Exchange, Reply
from sitecopy.crawl.parser import BodyParser
from sitecopy.crawl.parsing import BOT_CHECK, ParseResult, ParseTask
from sitecopy.crawl.plugins import kinds_searched
from sitecopy.errors import Exit, FetchError
from sitecopy.frontier.base import Job, Mark, Memo
from sitecopy.links.binaries import find as binaries
from sitecopy.links.find import can_hold_links, may_be_playlist
from sitecopy.links.viewers.tiles import may_describe
from sitecopy.scope import linked_files
from sitecopy.site.recorder import Recorder, new_capture
from sitecopy.site.refusal import Refusal, Refused
from sitecopy.site.transition import Answer, Exists, Failure, Redirect, Success
from sitecopy.store import captures, visits
from sitecopy.store.captures import EDITION, Parsed
from sitecopy.store.gaps import GapKind
from sitecopy.store.records import Capture, Edit, Outcome
from sitecopy.store.spool import Body
from sitecopy.web import botcheck, limits, media, urls
from sitecopy.web.documents import Document, Role
from sitecopy.web.headers import RawHeaders

logger = logging.getLogger(__name__)

REDIRECTS = (301, 302, 303, 307, 308)


@dataclass(frozen=True, slots=True)
class Result:
    """An answer, with the response that it rests on and what was read in that."""

    answer: Answer
    reply: Reply | None = None
    """None if no server answered."""
    found: ParseResult | None = None


def of_exception(url: str, error: BaseException) -> Failure | Refusal:
    if isinstance(error, Refused):
        return error.refusal
    if isinstance(error, FetchError):
        return Failure(str(error), error.code, error.gap)
    logger.debug("Unexpected error for %s", url, exc_info=error)
    return Failure(f"{type(error).__name__}: {error}", Exit.OTHER)


def redirect_target(url: str, reply: Reply) -> str | None:
    """None if the reply is no redirect."""
    if reply.head.status not in REDIRECTS or not (location := reply.head.headers.location):
        return None
    return checked_target(url, location)


def checked_target(url: str, location: str) -> str:
    target = urls.resolve(location, url)
    if target is None or target.partition(":")[0] not in urls.DEFAULT_PORTS:
        message = f"it redirects to {location[:200]}, which cannot be fetched"
        raise FetchError(message, Exit.PROTOCOL)
    return urls.without_userinfo(target)


def status_failure(reply: Reply) -> Failure:
    status = reply.head.status
    if botcheck.is_challenge(reply.head.headers, reply.body.data if reply.body else b""):
        return Failure(f"{BOT_CHECK} ({status})", Exit.SERVER, GapKind.BOT_CHECK)
    detail = f"{status} {responses.get(status, reply.head.reason[:80])}".strip()
    if status in (401, 407):
        hint = "user and password" if status == 401 else "proxy_user and proxy_password"
        return Failure(f"{detail}; check {hint}", Exit.AUTH)
    return Failure(detail, Exit.SERVER)


def _names_media(job: Job) -> bool:
    due = media.from_name(urls.split(job.url).file)
    return job.role is Role.ASSET and due.startswith(("image/", "font/", "audio/", "video/"))


def _confirmed(
    reply: Reply | None, capture: Capture, parsed: Parsed | None, packed: bytes = b""
) -> Result:
    """The result where the stored body stands. `packed` is given if it was parsed anew."""
    is_whole = reply is not None and reply.head.status != 304
    answer = Success(
        capture, validators=reply.head.headers.validators if reply and is_whole else None
    )
    return Result(answer, reply, ParseResult(capture.content, None, parsed, packed))


class Classifier:
    """Sets an answer against what the store holds, and has its body parsed if that is new."""

    def __init__(
        self,
        recorder: Recorder,
        parser: BodyParser,
        memo: Memo,
        is_busy: Callable[[], bool],
        is_list: Callable[[str], bool],
    ) -> None:
        """`is_busy`: whether the connections have work enough without this answer's links.

        `is_list`: whether a profile reads this URL as a list of pages, which may be HTML.
        """
        self._is_list = is_list
        self._recorder = recorder
        self._site = site = recorder.site
        self._store = site.store
        self._script_links = site.run.options.script_links
        self._options = site.run.options
        self._searched = kinds_searched(site)
        self._parser = parser
        # A worker's store has only some of the scripts that lead from a page to another script.
        self._shared = memo if site.run.options.frontier else None
        self._is_busy = is_busy

    async def classify(self, exchange: Exchange, reply: Reply | None) -> Result:
        """There is no `reply` where the store has answered."""
        try:
            return await self._classify(exchange, reply)
        except Exception as error:
            return Result(of_exception(exchange.job.url, error), reply)

    async def classify_local(self, job: Job, body: bytes) -> Result:
        """For a file that another program left in the folder, where the URL's would be."""
        try:
            found = await self._parse(job, RawHeaders(), Body.of(body))
        except Exception as error:
            return Result(of_exception(job.url, error))
        refusal = Refusal("no_clobber", "its file is there already", "no_clobber=false")
        return Result(refusal, found=found)

    async def _classify(self, exchange: Exchange, reply: Reply | None) -> Result:
        job, earlier = exchange.job, exchange.earlier
        stored = earlier.capture if earlier else None
        if reply is None and earlier and earlier.redirect and earlier.target:
            return Result(Redirect(earlier.target))
        if stored and (reply is None or reply.head.status == 304):
            return await self._kept(job, reply, stored)
        assert reply is not None
        if target := redirect_target(job.url, reply):
            return Result(Redirect(target), reply)
        if reply.head.edit is Edit.TAIL and reply.body is None:
            return Result(Exists(), reply)
        if not 200 <= reply.head.status < 300:
            return await self._error(job, reply)
        is_empty = reply.head.status == 204 and not coverage_of(self._options).saves_no_content
        if reply.body is None or (is_empty and not stored):
            return Result(Exists(), reply)
        is_adopted = reply.head.edit is Edit.ADOPTED
        if stored and is_adopted and self._holds(stored, job, reply.body):
            return await self._kept(job, None, stored)
        stored = self._recorder.comparable(earlier, reply.head)
        found = await self._parse(job, reply.head.headers, reply.body, stored)
        if stored and found.content.is_like(stored.content):
            return await self._kept(job, reply, stored)
        is_page = found.content.media_type in media.HTML
        is_wrong_guess = is_page and job.marks & Mark.GUESS and not self._is_list(job.url)
        if is_wrong_guess and (job.role is Role.SITEMAP or (not earlier and _names_media(job))):
            return Result(Failure("a page answers in its place", Exit.SERVER), reply)
        if is_page and job.marks & Mark.ONLY_A_FILE:
            return Result(Refusal(linked_files.RULE, "it is a page, and no file"), reply)
        capture = new_capture(self._site, job.url, reply.head, found.content, found.parsed)
        return Result(Success(capture), reply, found)

    async def _error(self, job: Job, reply: Reply) -> Result:
        failure = status_failure(reply)
        is_wanted = self._options.content_on_error and failure.code is not Exit.AUTH
        if is_wanted and reply.body and not job.marks & Mark.GUESS:
            with suppress(FetchError):
                found = await self._parse(job, reply.head.headers, reply.body)
                return Result(failure, reply, found)
        return Result(failure, reply)

    def _holds(self, stored: Capture, job: Job, body: Body) -> bool:
        is_same = stored.url == job.url and stored.content.digest == body.sha256
        return is_same and self._store.bodies.looks_intact(stored.content.payload)

    async def _kept(self, job: Job, reply: Reply | None, capture: Capture) -> Result:
        if not can_hold_links(capture.content.media_type, job.url, job.role):
            return await self._kept_binary(job, reply, capture)
        parsed = captures.parsed(self._store, capture)
        content = capture.content
        may_link = may_describe(job.url) or may_be_playlist(
            content.media_type, job.url, content.size
        )
        if self._is_current(parsed, capture) if parsed else not may_link:
            return _confirmed(reply, capture, parsed)
        return await self._parsed_again(job, reply, capture)

    def _is_current(self, parsed: Parsed, capture: Capture) -> bool:
        is_page = capture.content.media_type in media.HTML
        lacks_evidence = self._options.traps and is_page and parsed.prints is None
        is_as_asked = (parsed.scripts, parsed.edition) == (self._script_links, EDITION)
        if parsed.document.tiles_left or parsed.document.tiles > self._options.max_tiles > 0:
            return False
        # The links of a page that was recovered from the folder lead to files.
        return capture.head.edit is Edit.RECOVERED or (is_as_asked and not lacks_evidence)

    async def _kept_binary(self, job: Job, reply: Reply | None, capture: Capture) -> Result:
        """An earlier run may not have looked inside it, or not to the end."""
        content = capture.content
        is_pdf = content.media_type == "application/pdf"
        is_wanted = binaries.Binary.PDF in self._searched if is_pdf else bool(self._searched)
        if not (is_wanted and binaries.may_be_binary(content.media_type, job.url, job.role)):
            return _confirmed(reply, capture, None)
        parsed = captures.parsed(self._store, capture)
        contents = parsed.document.contents if parsed and parsed.edition == EDITION else None
        if contents and not contents.problem:
            return _confirmed(reply, capture, parsed)
        head = next(filter(None, self._store.bodies.decoded(content)), b"")
        kind = binaries.kind_of(head, content.media_type, job.url, job.role)
        if kind is None or kind not in self._searched:
            return _confirmed(reply, capture, None)
        if content.size > limits.DOCUMENT_SIZE:
            unread = Document((), contents=binaries.too_large(kind))
            return _confirmed(reply, capture, Parsed(unread, self._script_links))
        return await self._parsed_again(job, reply, capture)

    async def _parsed_again(self, job: Job, reply: Reply | None, capture: Capture) -> Result:
        body = Body.of(b"".join(self._store.bodies.chunks(capture.content.payload)))
        found = await self._parse(job, capture.head.headers, body)
        return _confirmed(reply, capture, found.parsed, found.parsed_packed)

    async def _parse(
        self, job: Job, headers: RawHeaders, body: Body, stored: Capture | None = None
    ) -> ParseResult:
        known = stored.content if stored else None
        stated = headers.get("content-type")
        page = self._page_of(job) if "script" in stated or "json" in stated else job.referrer
        task = ParseTask(
            job.url,
            headers,
            body,
            job.role,
            page,
            self._script_links,
            known,
            searched=self._searched,
            guards_loops=self._options.traps,
            most_tiles=self._options.max_tiles,
        )
        return await self._parser.parse(task, can_wait=self._is_busy())

    def _page_of(self, job: Job) -> str:
        """The page that loads a script or its data, also through other scripts."""
        if self._shared is None:
            return self._page_by_visits(job)
        page = self._shared.get(f"page of {job.referrer}") or self._page_by_visits(job)
        self._shared.set(f"page of {job.url}", page)
        return page

    def _page_by_visits(self, job: Job) -> str:
        url = job.referrer
        for _ in range(job.depth):
            visit, version = visits.get(self._store, url), self._site.version(url)
            if not (visit and version and version.capture) or visit.outcome is Outcome.REFUSED:
                break
            if version.capture.content.media_type in media.HTML:
                break
            url = visit.referrer
        return url
