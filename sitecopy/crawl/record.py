"""Writes a result to the store, with its links, as one step that no commit can divide."""

from __future__ import annotations

import hashlib
import re
import time
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from sitecopy.crawl.examine import Failure, Fresh, Kept, Redirect, Result, Unsaved
from sitecopy.crawl.exchange import Exchange, Reply
from sitecopy.crawl.follow import refused_visit
from sitecopy.errors import Exit
from sitecopy.folder.layouts import layout_of
from sitecopy.frontier.base import Job, Mark
from sitecopy.scope.evidence import Prints
from sitecopy.scope.traps import NO_SIGNS, LoopSigns
from sitecopy.store import captures, renderings, visits
from sitecopy.store.captures import Parsed
from sitecopy.store.records import Capture, Content, Gone, Head, Outcome, Version, Visit
from sitecopy.web import codings, media, urls
from sitecopy.web.documents import Role
from sitecopy.web.headers import RawHeaders

if TYPE_CHECKING:
    from sitecopy.crawl.session import Crawl

_GONE_STATUSES = (404, 410)


@dataclass(frozen=True, slots=True)
class Recorded:
    visit: Visit
    capture: Capture | None = None
    path: str | None = None
    parsed: Parsed | None = None


class Recorder:
    def __init__(self, crawl: Crawl) -> None:
        self._crawl = crawl
        self._store = crawl.store
        self._run = crawl.run.id

    def record(self, exchange: Exchange, result: Result) -> Recorded:
        match result:
            case Fresh():
                recorded = self._fresh(exchange, result)
            case Kept():
                recorded = self._kept(exchange, result)
            case Redirect():
                recorded = self._redirect(exchange, result)
            case Failure():
                recorded = self._failure(exchange, result)
            case Unsaved():
                recorded = self._unsaved(exchange, result)
        visits.put(self._store, recorded.visit)
        body = exchange.reply and exchange.reply.body
        if body and body.path:
            self._crawl.partials.discard(body.path.name)
        return recorded

    def _visit(
        self, exchange: Exchange, outcome: Outcome, detail: str = "", code: int = 0
    ) -> Visit:
        job, last, reply = exchange.job, exchange.last_visit, exchange.reply
        status, newest = (last.status, last.validators) if last else (None, "")
        if reply:
            status = reply.head.status
            if outcome in (Outcome.NEW, Outcome.CHANGED):
                newest = ""
            elif outcome is Outcome.UNCHANGED and status != 304:
                newest = reply.head.headers.validators
        elif outcome in (Outcome.FAILED, Outcome.ABSENT):
            status = None
        size = exchange.transferred + (last.transferred if last and last.run == self._run else 0)
        return Visit(
            *(job.url, self._run, outcome, job.depth, job.referrer, status, "", detail, ""),
            *(code, time.time(), size, newest),
        )

    def _fresh(self, exchange: Exchange, result: Fresh) -> Recorded:
        job, earlier, found = exchange.job, exchange.earlier, result.analysis
        head, body, content = self._redacted(result.reply.head), result.reply.body, found.content
        assert body is not None
        if found.problem and earlier and earlier.capture:
            return self._failure(exchange, Failure(found.problem, Exit.OTHER))
        if body.path:
            self._store.bodies.put_file(body.sha256, body.path, head.headers.last_modified)
        elif found.packed:
            self._store.bodies.put_packed(body.sha256, found.packed)
        likeness = self._likeness(job.url, content, found.parsed)
        capture = captures.add(self._store, job.url, self._run, head, content, likeness)
        if found.parsed:
            targets = (link.url for link in found.parsed.document.links)
            captures.put_document(self._store, capture, found.parsed_packed, targets)
        recorded = self._good(exchange, capture, found.parsed)
        if found.problem:
            visit = self._visit(exchange, Outcome.FAILED, found.problem, Exit.OTHER)
            return replace(recorded, visit=visit)
        return recorded

    def _kept(self, exchange: Exchange, result: Kept) -> Recorded:
        if result.parsed and result.parsed_anew:
            targets = (link.url for link in result.parsed.document.links)
            captures.put_document(self._store, result.capture, result.parsed_anew, targets)
            self._crawl.folder.plan(exchange.job.url, result.capture)
        return self._good(exchange, result.capture, result.parsed)

    def _good(self, exchange: Exchange, capture: Capture, parsed: Parsed | None) -> Recorded:
        crawl, job, earlier = self._crawl, exchange.job, exchange.earlier
        is_page = capture.content.media_type in media.HTML
        signs = self._observe(job, capture, parsed)
        if signs.same_as and crawl.options.aliases:
            version = Version(job.url, capture, target=signs.same_as, shown=False)
            visit = self._visit(exchange, Outcome.ALIAS, f"the same page as {signs.same_as}")
        else:
            was_shown = earlier and earlier.capture and earlier.shown
            shown = bool(was_shown or self._is_shown(job, is_page))
            version = Version(job.url, capture, shown=shown)
            visit = self._visit(exchange, self._outcome(exchange, capture))
        path = crawl.put_version(version, earlier)
        if parsed:
            self._follow(job, capture, parsed, signs, renders=crawl.options.render != "off")
        if job.is_start and is_page and crawl.options.sitemaps and crawl.options.recursive:
            crawl.follower.sitemaps(job)
        return Recorded(visit, capture, path, parsed)

    def _follow(
        self, job: Job, capture: Capture, parsed: Parsed, signs: LoopSigns, *, renders: bool
    ) -> None:
        """What a browser once found in the page counts too, unless it is about to look again."""
        is_page = capture.content.media_type in media.HTML
        if job.marks & (Mark.NO_LINKS | is_page * Mark.NOT_A_PAGE):
            return
        document = parsed.document
        links = list(document.links)
        if document.has_scripts and (rendering := renderings.get(self._store, capture, self._run)):
            links += rendering.repairs if renders else rendering.all_links
        self._crawl.follower.follow(job, links, document.nofollow, signs)

    def _observe(self, job: Job, capture: Capture, parsed: Parsed | None) -> LoopSigns:
        if not self._crawl.options.traps:
            return NO_SIGNS
        prints = Prints(*parsed.prints) if parsed else Prints()
        links = (link.url for link in parsed.document.links) if parsed else ()
        signs = self._crawl.traps.observe(job.url, prints, capture.content.digest, links)
        return NO_SIGNS if signs == NO_SIGNS else signs

    def _is_shown(self, job: Job, is_page: bool) -> bool:
        options = self._crawl.options
        if job.marks & Mark.HIDDEN:
            return False
        is_listing = job.url.startswith("ftp") and job.url.endswith("/")
        if is_listing and options.recursive and not layout_of(options).saves_ftp_listings:
            return False
        return not is_page or self._crawl.scope.keeps(job.url)

    def _outcome(self, exchange: Exchange, capture: Capture) -> Outcome:
        if exchange.job.role is Role.SITEMAP:
            return Outcome.CHECKED
        before = exchange.earlier and self._crawl.site.before(exchange.job.url)
        if not (before and before.capture) or before.gone:
            return Outcome.NEW
        return (
            Outcome.UNCHANGED
            if before.capture.content.is_like(capture.content)
            else Outcome.CHANGED
        )

    def _likeness(self, url: str, content: Content, parsed: Parsed | None) -> int | None:
        """The same bytes at the same path are the same page, unless a script reads the query."""
        if content.media_type not in media.HTML:
            return None
        parts, options = urls.split(url), self._crawl.options
        by_query = not options.aliases or (parsed and parsed.document.script_built)
        name = (parts.file or options.default_page) + (parts.query if by_query else "")
        key = f"{parts.authority}{parts.directory}{name} {content.digest}"
        return int.from_bytes(hashlib.sha256(key.encode()).digest()[:8], signed=True)

    def _redirect(self, exchange: Exchange, result: Redirect) -> Recorded:
        crawl, job, earlier = self._crawl, exchange.job, exchange.earlier
        # A URL may come up twice: a server sets a cookie and sends us back.
        if len(job.chain) >= crawl.options.max_redirect or job.chain.count(result.target) >= 2:
            count = len(job.chain) + 1
            kind = "a redirect loop" if result.target in job.chain else "too many redirects"
            return self._failure(exchange, Failure(f"{kind} ({count} in a row)", Exit.SERVER))
        met = visits.get(self._store, result.target)
        again = result.target == job.url or bool(
            met and met.run == self._run and met.outcome is Outcome.REDIRECT
        )
        target = crawl.follower.redirect(job, result.target, again=again)
        capture = earlier.redirect if earlier else None
        if result.reply and not (capture and earlier and earlier.target == target):
            capture = self._redirect_capture(job.url, result.reply)
        version = replace(
            earlier or Version(job.url, shown=not job.marks & Mark.HIDDEN),
            redirect=capture,
            target=target,
            gone=Gone.NO,
        )
        if not job.marks & Mark.HIDDEN:
            version = replace(version, shown=version.shown or version.capture is None)
        crawl.put_version(version, earlier)
        return Recorded(self._visit(exchange, Outcome.REDIRECT, target))

    def _redirect_capture(self, url: str, reply: Reply) -> Capture:
        data = reply.body.data if reply.body else b""
        key = self._store.bodies.put(data)
        coding = codings.known(reply.head.headers.get("content-encoding")) if data else ""
        content = Content(key, coding, key, len(data), reply.head.headers.content_type[0])
        return captures.add(self._store, url, self._run, self._redacted(reply.head), content)

    def _failure(self, exchange: Exchange, failure: Failure) -> Recorded:
        crawl, job, earlier = self._crawl, exchange.job, exchange.earlier
        held = earlier.capture if earlier else None
        code = Exit.OK if job.marks & Mark.GUESS else failure.code
        if earlier and held and failure.status in _GONE_STATUSES and job.role is not Role.SITEMAP:
            gone = Gone.DELETED if crawl.options.delete_gone else max(earlier.gone, Gone.MARKED)
            crawl.put_version(replace(earlier, gone=gone), earlier)
            return Recorded(self._visit(exchange, Outcome.GONE, failure.detail, code))
        # The copy keeps its page, so what that page links to is still looked after.
        parsed = (
            held and failure.status not in _GONE_STATUSES and captures.parsed(self._store, held)
        )
        if held and parsed:
            self._follow(job, held, parsed, NO_SIGNS, renders=False)
        is_error = code or (held and failure.status not in _GONE_STATUSES)
        outcome = Outcome.FAILED if is_error else Outcome.ABSENT
        return Recorded(self._visit(exchange, outcome, failure.detail, code))

    def _unsaved(self, exchange: Exchange, result: Unsaved) -> Recorded:
        crawl, job, refusal = self._crawl, exchange.job, result.refusal
        if result.parsed:
            crawl.follower.follow(
                job, result.parsed.document.links, result.parsed.document.nofollow
            )
        if refusal is None:
            return Recorded(self._visit(exchange, Outcome.CHECKED))
        if job.role is Role.SITEMAP:
            return Recorded(self._visit(exchange, Outcome.ABSENT, refusal.reason))
        if refusal.same_as:
            version = Version(job.url, target=refusal.same_as, shown=False)
            crawl.put_version(version, exchange.earlier)
        return Recorded(refused_visit(job.url, self._run, job.depth, job.referrer, refusal))

    def _redacted(self, head: Head) -> Head:
        """A cookie that the server gives to someone who is logged in is as good as a password."""
        if not (head.headers.get("set-cookie") and self._crawl.credentials.in_use):
            return head
        pairs = (
            (name, re.sub("=[^;]*", "=", value, count=1) if name.lower() == "set-cookie" else value)
            for name, value in head.headers
        )
        return replace(head, headers=RawHeaders(pairs))
