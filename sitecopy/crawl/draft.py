"""Works out the record for a classified answer, before anything of it is stored."""

from __future__ import annotations

import hashlib
import time
from contextlib import suppress
from dataclasses import replace
from functools import partial

from sitecopy.config.options import Options
from sitecopy.crawl import classify
from sitecopy.crawl.checks import (
    AnswerChecks,
    only_beginning,
    overrun,
    page_for_file,
    unarchived_code,
    unread_listing,
)
from sitecopy.crawl.classify import Failure, Fresh, Kept, Redirect, Result, Unsaved
from sitecopy.crawl.concealment import Concealment
from sitecopy.crawl.control import STORE_ERRORS
from sitecopy.crawl.decoding import unpacked
from sitecopy.crawl.exchange import Exchange, Reply
from sitecopy.crawl.follow import Follower, refused_visit
from sitecopy.crawl.guarding import PageGuard
from sitecopy.crawl.moving import Moving
from sitecopy.crawl.parsing import ParseResult
from sitecopy.crawl.plugins import PluginLinks
from sitecopy.crawl.profiling import Profiler
from sitecopy.errors import Exit
from sitecopy.folder.layouts import layout_of
from sitecopy.frontier.base import Job, Mark
from sitecopy.scope.loops.model import Fingerprints, Observation
from sitecopy.scope.traps import NO_SIGNS, LoopSigns, Traps
from sitecopy.site.doubts import Doubt
from sitecopy.site.recorder import NewCapture, Record
from sitecopy.store import captures, renderings
from sitecopy.store.bodies import DamagedBody
from sitecopy.store.captures import Parsed
from sitecopy.store.gaps import NOT_ARCHIVED, Gap, GapKind
from sitecopy.store.records import Capture, Content, Edit, Gone, Outcome, Version, Visit
from sitecopy.store.site import Site
from sitecopy.store.spool import Body
from sitecopy.web import codings, limits, media, statuses, urls
from sitecopy.web.documents import Link, Role


class Drafter:
    """Decides a URL's outcome, what the copy will hold for it, and which links it offers."""

    def __init__(
        self,
        site: Site,
        follower: Follower,
        traps: Traps,
        concealment: Concealment,
        guard: PageGuard,
        checks: AnswerChecks,
        profiler: Profiler,
        plugins: PluginLinks,
    ) -> None:
        self._site = site
        self._store = site.store
        self._run = site.run.id
        self._options = site.run.options
        self._follower = follower
        self._traps = traps
        self._redacted = concealment.redacted
        self._guard = guard
        self._checks = checks
        self._profiler = profiler
        self._plugins = plugins
        self._moving = Moving(site)

    def draft(self, exchange: Exchange, result: Result) -> Record:
        try:
            record = self._draft(exchange, result)
            self._plugins.add_to(record, exchange.job, partial(self._read, result.reply))
            return record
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
            case Failure(found=ParseResult()) if self._checks.may_save_error(exchange.earlier):
                return self._saved_error(exchange, result)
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
            detail=self._store.secrets.scrub_text(detail) if code else detail,
            exit_code=code,
            time=time.time(),
            transferred=so_far + exchange.transferred,
            validators=validators,
        )

    def _fresh(self, exchange: Exchange, result: Fresh) -> Record:
        job, url, reply, found = exchange.job, exchange.job.url, result.reply, result.found
        assert reply.body is not None
        if job.is_start:
            self._moving.notice(job)
        held = exchange.earlier.capture if exchange.earlier else None
        if held is None and (former := self._moving.predecessor(url)):
            exchange.former, held = former, former.capture
        if found.problem and held:
            return self._failure(exchange, Failure(found.problem, Exit.OTHER, reply))
        likeness = likeness_of(self._options, url, found.content, found.parsed)
        capture = Capture(0, url, self._run, self._redacted(reply.head), found.content, likeness)
        new = NewCapture(capture, reply.body, found.packed)
        if doubt := self._checks.doubt(job, result, held):
            return self._doubted(exchange, reply, doubt, new)
        record = self._good(exchange, reply, capture, found.parsed)
        record.new, record.former = new, exchange.former
        if held and found.parsed and record.visit.outcome is Outcome.CHANGED:
            lost = self._checks.lost_links(job, found.parsed.document, held)
            record.links = (*record.links, *lost)
        record.parsed_packed = found.parsed_packed
        if found.problem:
            record.visit = self._visit(exchange, reply, Outcome.FAILED, found.problem, Exit.OTHER)
        return record

    def _doubted(self, exchange: Exchange, reply: Reply, doubt: Doubt, new: NewCapture) -> Record:
        record = self._failure(exchange, Failure(doubt.evidence, doubt.code, reply))
        record.aside, record.visit = new, doubt.applied_to(record.visit)
        job, is_held = exchange.job, record.parsed or exchange.earlier or exchange.former
        # What is lacking is the page that redirected here, and the review will say so.
        if (job.chain and doubt.kind is GapKind.LOGIN_WALL) or (
            job.marks & Mark.GUESS and not is_held
        ):
            record.visit = replace(record.visit, outcome=Outcome.ABSENT, exit_code=Exit.OK)
        return record

    def _good(
        self, exchange: Exchange, reply: Reply | None, capture: Capture, parsed: Parsed | None
    ) -> Record:
        job, earlier, options = exchange.job, exchange.earlier, self._options
        is_page = capture.content.media_type in media.HTML
        signs = NO_SIGNS if exchange.is_repeat else self._observe(job, capture, parsed)
        was_shown = bool(earlier and earlier.capture and earlier.shown)
        if signs.same_as and options.aliases and not was_shown:
            version = Version(job.url, capture, target=signs.same_as, shown=False)
            visit = self._visit(exchange, reply, Outcome.ALIAS, f"the same page as {signs.same_as}")
        else:
            version = Version(job.url, capture, shown=was_shown or self._shows(job, is_page))
            visit = self._visit(exchange, reply, self._outcome(exchange, capture))
        links = self._links(job, capture, parsed, reply, renders=options.render != "off")
        links += self._links_by_profile(job, capture, reply)
        if job.is_start and is_page and options.sitemaps and options.recursive:
            links += self._follower.sitemap_links(job.url)
        record = Record(visit, earlier, version, parsed=parsed, links=links, signs=signs)
        record.is_download = reply is not None and reply.head.status != 304
        record.is_download &= not capture.head.edit.began_in_folder
        head = reply.head if reply and reply.body and reply.head.status != 304 else capture.head
        record.gap = (
            only_beginning(capture)
            or page_for_file(job, capture.content)
            or overrun(job, head)
            or unread_listing(capture)
        )
        if parsed and parsed.document.browser_sign and not is_page and options.render == "off":
            page, sign = job.referrer or job.url, parsed.document.browser_sign
            record.gap = Gap(GapKind.NEEDS_BROWSER, page, sign, "render=auto")
        return record

    def _links(
        self,
        job: Job,
        capture: Capture,
        parsed: Parsed | None,
        reply: Reply | None,
        *,
        renders: bool,
    ) -> tuple[Link, ...]:
        """What a browser once found in the page counts too, unless it is about to look again."""
        is_page = capture.content.media_type in media.HTML
        if not parsed or job.marks & Mark.NO_LINKS or (is_page and job.marks & Mark.NOT_A_PAGE):
            return ()
        document, links = parsed.document, parsed.document.links
        if is_page:
            links = self._guard.read(job, document, partial(self._read, reply, capture))
        if layout_of(self._options).acts_as_browser:
            self._follower.referrer_policies.note(job.url, capture.head.headers, document)
        may_be_rendered = document.has_scripts and capture.id
        if may_be_rendered and (rendering := renderings.get(self._store, capture, self._run)):
            self._guard.note(rendering.anchors)
            return links + (rendering.repairs if renders else rendering.all_links)
        return links

    def _links_by_profile(
        self, job: Job, capture: Capture, reply: Reply | None
    ) -> tuple[Link, ...]:
        content = capture.content
        is_stray_page = content.media_type in media.HTML and job.role is Role.ASSET
        if job.marks & Mark.NO_LINKS or is_stray_page:
            return ()
        return self._profiler.links(job, content, partial(self._read, reply, capture))

    def _read(self, reply: Reply | None, capture: Capture) -> bytes:
        """A capture that is not yet in the store has its body in the `reply`."""
        if reply and reply.body and not capture.id:
            return b"".join(unpacked(reply.body, capture.content.coding))
        with suppress(DamagedBody):
            return self._store.bodies.read(capture.content)
        return b""

    def _observe(self, job: Job, capture: Capture, parsed: Parsed | None) -> LoopSigns:
        if not self._options.traps:
            return NO_SIGNS
        prints = Fingerprints.unpack(parsed.prints if parsed else ())
        links, content = parsed.document.links if parsed else (), capture.content
        is_shown = self._shows(job, content.media_type in media.HTML)
        seen = Observation(job.url, content.digest, content.media_type, prints, links, is_shown)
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
        is_known = exchange.earlier or exchange.former
        before = self._site.held_before(exchange.job.url) if is_known else None
        if not (before and before.capture) or before.gone:
            return Outcome.UNCHANGED if capture.head.edit is Edit.ADOPTED else Outcome.NEW
        is_same = before.capture.content.is_like(capture.content)
        return Outcome.UNCHANGED if is_same else Outcome.CHANGED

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
        new = self._capture_of(job.url, reply) if reply and not stored else None
        return Record(self._visit(exchange, reply, Outcome.REDIRECT, target), earlier, version, new)

    def _capture_of(self, url: str, reply: Reply) -> NewCapture:
        """For a redirect or an error, whose body is stored and never read."""
        body, headers = reply.body or Body.of(b""), reply.head.headers
        if body.size > limits.ERROR_BODY:
            body = Body.of(next(unpacked(body, ""))[: limits.ERROR_BODY])
        coding = codings.known(headers.content_encoding) if body.size else ""
        content = Content(body.sha256, coding, body.sha256, body.size, headers.content_type[0])
        capture = Capture(0, url, self._run, self._redacted(reply.head), content, None)
        return NewCapture(capture, body)

    def _failure(self, exchange: Exchange, failure: Failure) -> Record:
        job, earlier, reply = exchange.job, exchange.earlier, failure.reply
        held = earlier.capture if earlier else None
        is_gone = reply is not None and reply.head.status in statuses.GONE
        code = Exit.OK if job.marks & Mark.GUESS else failure.code
        if code and reply and reply.head.status in layout_of(self._options).network_statuses:
            code = Exit.NETWORK
        is_error = reply is not None and reply.head.status >= 400 and (code or held)
        aside = self._capture_of(job.url, reply) if reply and is_error else None
        if earlier and held and is_gone and job.role is not Role.SITEMAP:
            visit = self._visit(exchange, reply, Outcome.GONE, failure.detail, code)
            gone = replace(earlier, gone=max(earlier.gone, Gone.MARKED))
            return Record(visit, earlier, gone, aside=aside)
        outcome = Outcome.FAILED if code or (held and not is_gone) else Outcome.ABSENT
        record = Record(self._visit(exchange, reply, outcome, failure.detail, code), aside=aside)
        if failure.detail.startswith(NOT_ARCHIVED):
            record.gap = None if held else unarchived_code(job)
        elif job.role is Role.SITEMAP and not is_gone and self._follower.is_listed_sitemap(job.url):
            record.gap = Gap(GapKind.SITEMAP, job.url, failure.detail)
        if exchange.former:
            held = exchange.former.capture
        if held and not is_gone:
            # The copy keeps its page, so what that page links to is still looked after.
            record.parsed = captures.parsed(self._store, held)
            record.links = self._links(job, held, record.parsed, None, renders=False)
            record.links += self._links_by_profile(job, held, None)
        return record

    def _saved_error(self, exchange: Exchange, failure: Failure) -> Record:
        """For `content_on_error`. It gets a file, and its links are converted but not followed."""
        job, reply, found = exchange.job, failure.reply, failure.found
        assert reply and reply.body and found
        capture = Capture(0, job.url, self._run, self._redacted(reply.head), found.content, None)
        is_shown = self._shows(job, found.content.media_type in media.HTML)
        return Record(
            self._visit(exchange, reply, Outcome.FAILED, failure.detail, failure.code),
            exchange.earlier,
            Version(job.url, capture, shown=is_shown),
            NewCapture(capture, reply.body, found.packed),
            parsed=found.parsed,
            parsed_packed=found.parsed_packed,
        )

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


def likeness_of(options: Options, url: str, content: Content, parsed: Parsed | None) -> int | None:
    """The same bytes at the same path are the same page, unless a script reads the query."""
    if content.media_type not in media.HTML:
        return None
    parts = urls.split(url)
    by_query = not options.aliases or (parsed and parsed.document.script_built)
    name = (parts.file or options.default_page) + (parts.query if by_query else "")
    key = f"{parts.authority}{parts.directory}{name} {content.digest}"
    return int.from_bytes(hashlib.sha256(key.encode()).digest()[:8], signed=True)
