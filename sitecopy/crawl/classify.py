"""Says what an answer means for the copy. Nothing is written here."""

from __future__ import annotations

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from http.client import responses

from sitecopy.crawl.exchange import Exchange, Reply
from sitecopy.crawl.parser import BodyParser
from sitecopy.crawl.parsing import BOT_CHECK, ParseResult, ParseTask
from sitecopy.crawl.plugins import kinds_searched
from sitecopy.errors import Exit, FetchError
from sitecopy.folder.layouts import layout_of
from sitecopy.frontier.base import Job, Mark, Memo
from sitecopy.links.binaries import find as binaries
from sitecopy.links.find import can_hold_links
from sitecopy.scope import linked_files
from sitecopy.site.refusal import Refusal, Refused
from sitecopy.store import captures, visits
from sitecopy.store.captures import EDITION, Parsed
from sitecopy.store.records import Capture, Edit, Outcome
from sitecopy.store.site import Site
from sitecopy.store.spool import Body
from sitecopy.web import botcheck, limits, media, urls
from sitecopy.web.documents import Document, Role
from sitecopy.web.headers import RawHeaders

logger = logging.getLogger(__name__)

REDIRECTS = (301, 302, 303, 307, 308)


@dataclass(frozen=True, slots=True)
class Fresh:
    """A body that the store does not have for this URL."""

    reply: Reply
    found: ParseResult


@dataclass(frozen=True, slots=True)
class Kept:
    """The stored body still stands."""

    reply: Reply | None
    capture: Capture
    parsed: Parsed | None
    parsed_anew: bytes = b""


@dataclass(frozen=True, slots=True)
class Redirect:
    reply: Reply | None
    target: str


@dataclass(frozen=True, slots=True)
class Failure:
    detail: str
    code: Exit
    reply: Reply | None = None
    found: ParseResult | None = None
    """What the error's body is, if `content_on_error` asks for that."""


@dataclass(frozen=True, slots=True)
class Unsaved:
    """Refused, or only checked for existence. A file in the folder may still give links."""

    refusal: Refusal | None
    parsed: Parsed | None = None
    reply: Reply | None = None


Result = Fresh | Kept | Redirect | Failure | Unsaved
"""Each has the `reply` that it rests on, or None if no server answered."""


def of_exception(url: str, error: BaseException, reply: Reply | None = None) -> Result:
    if isinstance(error, Refused):
        return Unsaved(error.refusal)
    if isinstance(error, FetchError):
        return Failure(str(error), error.code, reply)
    logger.debug("Unexpected error for %s", url, exc_info=error)
    return Failure(f"{type(error).__name__}: {error}", Exit.OTHER, reply)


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
        return Failure(f"{BOT_CHECK} ({status})", Exit.SERVER, reply)
    detail = f"{status} {responses.get(status, reply.head.reason[:80])}".strip()
    if status in (401, 407):
        hint = "user and password" if status == 401 else "proxy_user and proxy_password"
        return Failure(f"{detail}; check {hint}", Exit.AUTH, reply)
    return Failure(detail, Exit.SERVER, reply)


def _names_media(job: Job) -> bool:
    due = media.from_name(urls.split(job.url).file)
    return job.role is Role.ASSET and due.startswith(("image/", "font/", "audio/", "video/"))


class Classifier:
    """Sets an answer against what the store holds, and has its body parsed if that is new."""

    def __init__(
        self,
        site: Site,
        parser: BodyParser,
        memo: Memo,
        is_busy: Callable[[], bool],
        is_list: Callable[[str], bool],
    ) -> None:
        """`is_busy`: whether the connections have work enough without this answer's links.

        `is_list`: whether a profile reads this URL as a list of pages, which may be HTML.
        """
        self._is_list = is_list
        self._site = site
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
            return of_exception(exchange.job.url, error, reply)

    async def classify_local(self, job: Job, body: bytes) -> Result:
        """For a file that another program left in the folder, where the URL's would be."""
        try:
            found = await self._parse(job, RawHeaders(), Body.of(body))
        except Exception as error:
            return of_exception(job.url, error)
        refusal = Refusal("no_clobber", "its file is there already", "no_clobber=false")
        return Unsaved(refusal, found.parsed)

    async def _classify(self, exchange: Exchange, reply: Reply | None) -> Result:
        job, earlier = exchange.job, exchange.earlier
        stored = earlier.capture if earlier else None
        if reply is None and earlier and earlier.redirect and earlier.target:
            return Redirect(None, earlier.target)
        if stored and (reply is None or reply.head.status == 304):
            return await self._kept(job, reply, stored)
        assert reply is not None
        if target := redirect_target(job.url, reply):
            return Redirect(reply, target)
        if reply.head.edit is Edit.TAIL and reply.body is None:
            return Unsaved(None, reply=reply)
        if not 200 <= reply.head.status < 300:
            return await self._error(job, reply)
        is_empty = reply.head.status == 204 and not layout_of(self._options).saves_no_content
        if reply.body is None or (is_empty and not stored):
            return Unsaved(None, reply=reply)
        is_adopted = reply.head.edit is Edit.ADOPTED
        if stored and is_adopted and self._holds(stored, job, reply.body):
            return await self._kept(job, None, stored)
        if stored and not self._is_comparable(stored, job, reply):
            stored = None
        found = await self._parse(job, reply.head.headers, reply.body, stored)
        if stored and found.content.is_like(stored.content):
            return await self._kept(job, reply, stored)
        is_page = found.content.media_type in media.HTML
        is_wrong_guess = is_page and job.marks & Mark.GUESS and not self._is_list(job.url)
        if is_wrong_guess and (job.role is Role.SITEMAP or (not earlier and _names_media(job))):
            return Failure("a page answers in its place", Exit.SERVER, reply)
        if is_page and job.marks & Mark.ONLY_A_FILE:
            return Unsaved(Refusal(linked_files.RULE, "it is a page, and no file"), reply=reply)
        return Fresh(reply, found)

    async def _error(self, job: Job, reply: Reply) -> Failure:
        failure = status_failure(reply)
        is_wanted = self._options.content_on_error and failure.code is not Exit.AUTH
        if is_wanted and reply.body and not job.marks & Mark.GUESS:
            with suppress(FetchError):
                found = await self._parse(job, reply.head.headers, reply.body)
                return replace(failure, found=found)
        return failure

    def _holds(self, stored: Capture, job: Job, body: Body) -> bool:
        is_same = stored.url == job.url and stored.content.digest == body.sha256
        return is_same and self._store.bodies.looks_intact(stored.content.payload)

    def _is_comparable(self, stored: Capture, job: Job, reply: Reply) -> bool:
        """Whether the stored capture can stand for this reply, if their bodies are the same."""
        return (
            stored.url == job.url
            and stored.head.status < 300
            and not self._options.save_headers
            and stored.head.edit is reply.head.edit
            and (not self._options.web_archive or stored.head.fetched == reply.head.fetched)
            and stored.head.headers.content_type == reply.head.headers.content_type
            and self._store.bodies.looks_intact(stored.content.payload)
        )

    async def _kept(self, job: Job, reply: Reply | None, capture: Capture) -> Kept:
        if not can_hold_links(capture.content.media_type, job.url, job.role):
            return await self._kept_binary(job, reply, capture)
        parsed = captures.parsed(self._store, capture)
        is_current = parsed and (parsed.scripts, parsed.edition) == (self._script_links, EDITION)
        if parsed is None or is_current:
            return Kept(reply, capture, parsed)
        return await self._parsed_again(job, reply, capture)

    async def _kept_binary(self, job: Job, reply: Reply | None, capture: Capture) -> Kept:
        """An earlier run may not have looked inside it, or not to the end."""
        content = capture.content
        is_pdf = content.media_type == "application/pdf"
        is_wanted = binaries.Binary.PDF in self._searched if is_pdf else bool(self._searched)
        if not (is_wanted and binaries.may_be_binary(content.media_type, job.url, job.role)):
            return Kept(reply, capture, None)
        parsed = captures.parsed(self._store, capture)
        contents = parsed.document.contents if parsed and parsed.edition == EDITION else None
        if contents and not contents.problem:
            return Kept(reply, capture, parsed)
        head = next(filter(None, self._store.bodies.decoded(content)), b"")
        kind = binaries.kind_of(head, content.media_type, job.url, job.role)
        if kind is None or kind not in self._searched:
            return Kept(reply, capture, None)
        if content.size > limits.DOCUMENT_SIZE:
            unread = Document((), contents=binaries.too_large(kind))
            return Kept(reply, capture, Parsed(unread, self._script_links))
        return await self._parsed_again(job, reply, capture)

    async def _parsed_again(self, job: Job, reply: Reply | None, capture: Capture) -> Kept:
        body = Body.of(b"".join(self._store.bodies.chunks(capture.content.payload)))
        found = await self._parse(job, capture.head.headers, body)
        return Kept(reply, capture, found.parsed, found.parsed_packed)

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
