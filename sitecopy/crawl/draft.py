"""Works out the record for a classified answer, before anything of it is stored."""

from __future__ import annotations

import hashlib
import re
import time
from dataclasses import replace

from sitecopy.crawl import classify
from sitecopy.crawl.classify import Failure, Fresh, Kept, Redirect, Result, Unsaved
from sitecopy.crawl.control import STORE_ERRORS
from sitecopy.crawl.exchange import Exchange, Reply
from sitecopy.crawl.follow import Follower, refused_visit
from sitecopy.crawl.record import NewCapture, Record
from sitecopy.errors import Exit
from sitecopy.folder.layouts import layout_of
from sitecopy.frontier.base import Job, Mark
from sitecopy.scope.loops.model import Prints, Sighting
from sitecopy.scope.traps import NO_SIGNS, LoopSigns, Traps
from sitecopy.store import captures, renderings
from sitecopy.store.captures import Parsed
from sitecopy.store.records import Capture, Content, Gone, Head, Outcome, Version, Visit
from sitecopy.store.site import Site
from sitecopy.store.spool import Body
from sitecopy.web import codings, media, urls
from sitecopy.web.access.credentials import Credentials
from sitecopy.web.documents import Link, Role
from sitecopy.web.headers import RawHeaders

_GONE_STATUSES = (404, 410)


class Drafter:
    """Decides a URL's outcome, what the copy will hold for it, and which links it offers."""

    def __init__(
        self, site: Site, follower: Follower, traps: Traps, credentials: Credentials
    ) -> None:
        self._site = site
        self._store = site.store
        self._run = site.run.id
        self._options = site.run.options
        self._follower = follower
        self._traps = traps
        self._credentials = credentials

    def draft(self, exchange: Exchange, result: Result) -> Record:
        try:
            return self._draft(exchange, result)
        except STORE_ERRORS:
            raise
        except Exception as error:  # a fault of ours on one odd page must not end every run
            exchange.earlier = None
            return self._draft(exchange, classify.of_exception(exchange.job.url, error))

    def _draft(self, exchange: Exchange, result: Result) -> Record:
        match result:
            case Fresh():
                return self._fresh(exchange, result)
            case Kept():
                record = self._good(exchange, result.reply, result.capture, result.parsed)
                record.parsed_packed = result.parsed_anew
                return record
            case Redirect():
                return self._redirect(exchange, result)
            case Failure():
                return self._failure(exchange, result)
            case Unsaved():
                return self._unsaved(exchange, result)

    def _visit(
        self,
        exchange: Exchange,
        reply: Reply | None,
        outcome: Outcome,
        detail: str = "",
        code: int = 0,
    ) -> Visit:
        job, last = exchange.job, exchange.last_visit
        status, validators = (last.status, last.validators) if last else (None, "")
        if reply:
            status = reply.head.status
            if outcome in (Outcome.NEW, Outcome.CHANGED):
                validators = ""
            elif outcome is Outcome.UNCHANGED and status != 304:
                validators = reply.head.headers.validators
        elif outcome in (Outcome.FAILED, Outcome.ABSENT):
            status = None
        so_far = last.transferred if last and last.run == self._run else 0
        return Visit(
            job.url,
            self._run,
            outcome,
            depth=job.depth,
            referrer=job.referrer,
            status=status,
            detail=detail,
            exit_code=code,
            time=time.time(),
            transferred=so_far + exchange.transferred,
            validators=validators,
        )

    def _fresh(self, exchange: Exchange, result: Fresh) -> Record:
        url, earlier, reply, found = exchange.job.url, exchange.earlier, result.reply, result.found
        assert reply.body is not None
        if found.problem and earlier and earlier.capture:
            return self._failure(exchange, Failure(found.problem, Exit.OTHER, reply))
        likeness = self._likeness(url, found.content, found.parsed)
        capture = Capture(0, url, self._run, self._redacted(reply.head), found.content, likeness)
        record = self._good(exchange, reply, capture, found.parsed)
        record.new = NewCapture(capture, reply.body, found.packed)
        record.parsed_packed = found.parsed_packed
        if found.problem:
            record.visit = self._visit(exchange, reply, Outcome.FAILED, found.problem, Exit.OTHER)
        return record

    def _good(
        self, exchange: Exchange, reply: Reply | None, capture: Capture, parsed: Parsed | None
    ) -> Record:
        job, earlier, options = exchange.job, exchange.earlier, self._options
        is_page = capture.content.media_type in media.HTML
        signs = NO_SIGNS if exchange.is_repeat else self._observe(job, capture, parsed)
        if signs.same_as and options.aliases:
            version = Version(job.url, capture, target=signs.same_as, shown=False)
            visit = self._visit(exchange, reply, Outcome.ALIAS, f"the same page as {signs.same_as}")
        else:
            was_shown = earlier and earlier.capture and earlier.shown
            version = Version(job.url, capture, shown=bool(was_shown or self._shows(job, is_page)))
            visit = self._visit(exchange, reply, self._outcome(exchange, capture))
        links = self._links(job, capture, parsed, renders=options.render != "off")
        if job.is_start and is_page and options.sitemaps and options.recursive:
            links += self._follower.sitemap_links(job.url)
        return Record(visit, earlier, version, parsed=parsed, links=links, signs=signs)

    def _links(
        self, job: Job, capture: Capture, parsed: Parsed | None, *, renders: bool
    ) -> tuple[Link, ...]:
        """What a browser once found in the page counts too, unless it is about to look again."""
        is_page = capture.content.media_type in media.HTML
        if not parsed or job.marks & Mark.NO_LINKS or (is_page and job.marks & Mark.NOT_A_PAGE):
            return ()
        document = parsed.document
        may_be_rendered = document.has_scripts and capture.id
        if may_be_rendered and (rendering := renderings.get(self._store, capture, self._run)):
            return document.links + (rendering.repairs if renders else rendering.all_links)
        return document.links

    def _observe(self, job: Job, capture: Capture, parsed: Parsed | None) -> LoopSigns:
        if not self._options.traps:
            return NO_SIGNS
        prints = Prints.unpack(parsed.prints if parsed else ())
        links, content = parsed.document.links if parsed else (), capture.content
        is_shown = self._shows(job, content.media_type in media.HTML)
        seen = Sighting(job.url, content.digest, content.media_type, prints, links, is_shown)
        signs = self._traps.observe(seen)
        return NO_SIGNS if signs == NO_SIGNS else signs

    def _shows(self, job: Job, is_page: bool) -> bool:
        options = self._options
        if job.marks & Mark.HIDDEN:
            return False
        is_listing = job.url.startswith("ftp") and job.url.endswith("/")
        if is_listing and options.recursive and not layout_of(options).saves_ftp_listings:
            return False
        return not is_page or self._follower.keeps(job.url)

    def _outcome(self, exchange: Exchange, capture: Capture) -> Outcome:
        if exchange.job.role is Role.SITEMAP:
            return Outcome.CHECKED
        before = exchange.earlier and self._site.before(exchange.job.url)
        if not (before and before.capture) or before.gone:
            return Outcome.NEW
        is_same = before.capture.content.is_like(capture.content)
        return Outcome.UNCHANGED if is_same else Outcome.CHANGED

    def _likeness(self, url: str, content: Content, parsed: Parsed | None) -> int | None:
        """The same bytes at the same path are the same page, unless a script reads the query."""
        if content.media_type not in media.HTML:
            return None
        parts, options = urls.split(url), self._options
        by_query = not options.aliases or (parsed and parsed.document.script_built)
        name = (parts.file or options.default_page) + (parts.query if by_query else "")
        key = f"{parts.authority}{parts.directory}{name} {content.digest}"
        return int.from_bytes(hashlib.sha256(key.encode()).digest()[:8], signed=True)

    def _redirect(self, exchange: Exchange, result: Redirect) -> Record:
        job, earlier, reply = exchange.job, exchange.earlier, result.reply
        # A URL may come up twice: a server sets a cookie and sends us back.
        if len(job.chain) >= self._options.max_redirect or job.chain.count(result.target) >= 2:
            kind = "a redirect loop" if result.target in job.chain else "too many redirects"
            detail = f"{kind} ({len(job.chain) + 1} in a row)"
            return self._failure(exchange, Failure(detail, Exit.SERVER, reply))
        target = self._follower.redirect_target(job, result.target)
        is_hidden = bool(job.marks & Mark.HIDDEN)
        version = earlier or Version(job.url, shown=not is_hidden)
        stored = version.redirect if version.target == target else None
        shown = version.shown or (version.capture is None and not is_hidden)
        version = replace(version, redirect=stored, target=target, gone=Gone.NO, shown=shown)
        new = self._redirect_capture(job.url, reply) if reply and not stored else None
        return Record(self._visit(exchange, reply, Outcome.REDIRECT, target), earlier, version, new)

    def _redirect_capture(self, url: str, reply: Reply) -> NewCapture:
        body, headers = reply.body or Body.of(b""), reply.head.headers
        coding = codings.known(headers.get("content-encoding")) if body.size else ""
        content = Content(body.sha256, coding, body.sha256, body.size, headers.content_type[0])
        capture = Capture(0, url, self._run, self._redacted(reply.head), content, None)
        return NewCapture(capture, body)

    def _failure(self, exchange: Exchange, failure: Failure) -> Record:
        job, earlier, reply = exchange.job, exchange.earlier, failure.reply
        held = earlier.capture if earlier else None
        is_gone = reply is not None and reply.head.status in _GONE_STATUSES
        code = Exit.OK if job.marks & Mark.GUESS else failure.code
        if earlier and held and is_gone and job.role is not Role.SITEMAP:
            gone = Gone.DELETED if self._options.delete_gone else max(earlier.gone, Gone.MARKED)
            visit = self._visit(exchange, reply, Outcome.GONE, failure.detail, code)
            return Record(visit, earlier, replace(earlier, gone=gone))
        outcome = Outcome.FAILED if code or (held and not is_gone) else Outcome.ABSENT
        record = Record(self._visit(exchange, reply, outcome, failure.detail, code))
        if held and not is_gone:
            # The copy keeps its page, so what that page links to is still looked after.
            record.parsed = captures.parsed(self._store, held)
            record.links = self._links(job, held, record.parsed, renders=False)
        return record

    def _unsaved(self, exchange: Exchange, result: Unsaved) -> Record:
        job, refusal, parsed = exchange.job, result.refusal, result.parsed
        if refusal is None:
            visit = self._visit(exchange, result.reply, Outcome.CHECKED)
        elif job.role is Role.SITEMAP:
            return Record(self._visit(exchange, result.reply, Outcome.ABSENT, refusal.reason))
        else:
            visit = refused_visit(job, self._run, refusal)
        record = Record(visit, exchange.earlier, parsed=parsed)
        if refusal and refusal.same_as:
            record.version = Version(job.url, target=refusal.same_as, shown=False)
        if parsed:
            record.links = parsed.document.links
        return record

    def _redacted(self, head: Head) -> Head:
        """A cookie that the server gives to someone who is logged in is as good as a password."""
        if not (head.headers.get("set-cookie") and self._credentials.in_use):
            return head
        pairs = (
            (name, re.sub("=[^;]*", "=", value, count=1) if name.lower() == "set-cookie" else value)
            for name, value in head.headers
        )
        return replace(head, headers=RawHeaders(pairs))
