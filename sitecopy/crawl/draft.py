"""Works out the record for a crawl's answer. Nothing is stored."""

from __future__ import annotations

import time
from dataclasses import replace
from functools import partial

from sitecopy.config.modes import conduct_of, coverage_of
from sitecopy.crawl import checks, classify
from sitecopy.crawl.checks import AnswerChecks
from sitecopy.crawl.classify import Result
from sitecopy.crawl.concealment import Concealment
from sitecopy.crawl.control import STORE_ERRORS
from sitecopy.crawl.decoding import unpacked
from sitecopy.crawl.exchange import Exchange, Reply, read_body
from sitecopy.crawl.follow import Follower
from sitecopy.crawl.moving import Moving
from sitecopy.crawl.observing import LoopObserver
from sitecopy.crawl.offering import Offering
from sitecopy.crawl.plugins import PluginLinks
from sitecopy.crawl.transforms import TransformLinks
from sitecopy.errors import Exit
from sitecopy.frontier.base import Job, Mark
from sitecopy.site.looks import is_shell
from sitecopy.site.recorder import Recorder, unread_capture
from sitecopy.site.refusal import Refusal
from sitecopy.site.transition import (
    Answer,
    Failure,
    Held,
    Record,
    Redirect,
    Success,
    doubt_about,
    transition,
)
from sitecopy.store import captures
from sitecopy.store.gaps import Gap, GapKind
from sitecopy.store.moves import are_twins
from sitecopy.store.records import Capture, Outcome, Visit
from sitecopy.store.spool import Body
from sitecopy.web import limits, media, statuses
from sitecopy.web.documents import Role


class Drafter:
    """Adds to an answer what only a crawl knows of it, and passes it through `transition`."""

    def __init__(
        self,
        recorder: Recorder,
        follower: Follower,
        concealment: Concealment,
        checks: AnswerChecks,
        moving: Moving,
        observer: LoopObserver,
        offering: Offering,
        plugins: PluginLinks,
        transforms: TransformLinks,
    ) -> None:
        self._recorder = recorder
        self._site = site = recorder.site
        self._store = site.store
        self._run = site.run.id
        self._options = site.run.options
        self._follower = follower
        self._read = partial(read_body, site.store.bodies)
        self._redacted = concealment.redacted
        self._checks = checks
        self._moving = moving
        self._observer = observer
        self._offering = offering
        self._plugins = plugins
        self._transforms = transforms

    def draft(self, exchange: Exchange, result: Result) -> Record:
        try:
            record = self._draft(exchange, result)
            self._plugins.add_to(record, exchange.job, partial(self._read, result.reply))
            self._transforms.add_to(record, exchange.job, partial(self._read, result.reply))
            return record
        except STORE_ERRORS:
            raise
        except Exception as error:  # a fault of ours on one odd page must not end every run
            exchange.earlier = None
            return self._draft(exchange, Result(classify.of_exception(exchange.job.url, error)))

    def _draft(self, exchange: Exchange, result: Result) -> Record:
        answer, reply, found = result.answer, result.reply, result.found
        match answer:
            case Success() if answer.capture.id:
                return self._success(exchange, result, answer)
            case Success():
                return self._new_body(exchange, result, answer.capture)
            case Redirect():
                return self._redirect(exchange, reply, answer.target)
            case Failure() if found and self._checks.may_save_error(exchange.earlier):
                return self._saved_error(exchange, result, answer)
            case Failure():
                return self._error(exchange, reply, answer)
            case Refusal() if exchange.job.role is Role.SITEMAP:
                return self._record(exchange, reply, Failure(answer.reason, is_excused=True))
        record = self._record(exchange, None if isinstance(answer, Refusal) else reply, answer)
        if found and found.parsed:  # a file in the folder gives links, though it is not fetched
            record.parsed, record.links = found.parsed, found.parsed.document.links
        return record

    def _record(self, exchange: Exchange, reply: Reply | None, answer: Answer) -> Record:
        job, last, held = exchange.job, exchange.last_visit, Held(exchange.earlier)
        status = reply.head.status if reply else last.status if last else None
        if isinstance(answer, Success):
            held = self._recorder.held(job.url, exchange.earlier)
        elif isinstance(answer, Failure | Refusal):
            status = reply.head.status if reply else None
        so_far = last.transferred if last and last.run == self._run else 0
        visit = Visit(
            job.url,
            self._run,
            Outcome.NEW,
            job.depth,
            job.referrer,
            status,
            time=time.time(),
            transferred=so_far + exchange.transferred,
            validators=last.validators if last else "",
        )
        record = transition(held, answer, visit)
        if record.visit.exit_code:
            detail = self._store.secrets.scrub_text(record.visit.detail)
            record.visit = replace(record.visit, detail=detail)
        return record

    def _new_body(self, exchange: Exchange, result: Result, capture: Capture) -> Record:
        job, reply, found = exchange.job, result.reply, result.found
        assert reply and found
        if job.is_start:
            self._moving.notice(job)
        held = exchange.earlier.capture if exchange.earlier else None
        if held is None and (former := self._moving.predecessor(job.url)):
            exchange.former, held = former, former.capture
        fault = Failure(found.problem, Exit.OTHER) if found.problem else None
        if fault and held:
            return self._error(exchange, reply, fault)
        if (head := self._redacted(capture.head)) is not capture.head:
            capture = replace(capture, head=head)
        answer, version = Success(capture, fault=fault), exchange.former or exchange.earlier
        if job.role is not Role.SITEMAP:
            loss = self._recorder.scales.of_body(
                version, capture, lambda: self._read(reply, capture)
            )
            answer = replace(answer, loss=loss) if loss else answer
        if doubt := doubt_about(answer) if held else self._checks.lapse(job, result):
            # Of a login wall, what is lacking is the page that redirected here.
            is_wall = bool(job.chain) and doubt.gap == GapKind.LOGIN_WALL
            is_guess = bool(job.marks & Mark.GUESS) and not held
            doubt = replace(doubt, capture=capture, is_excused=is_wall or is_guess)
            record = self._failure(exchange, reply, doubt)
        else:
            record = self._success(exchange, result, answer)
            if answer.loss and not answer.loss.is_slight:
                self._offering.add_held(record, job, held)
        record.body, record.packed, record.former = reply.body, found.packed, exchange.former
        return record

    def _success(self, exchange: Exchange, result: Result, answer: Success) -> Record:
        job, options, reply, capture = exchange.job, self._options, result.reply, answer.capture
        assert result.found
        parsed, is_page = result.found.parsed, capture.content.media_type in media.HTML
        is_shown = self._shows(job, is_page)
        same_as = ""
        if options.traps and not exchange.is_repeat:
            same_as = self._observer.observe(exchange, reply, capture, parsed, is_shown=is_shown)
        is_sitemap = job.role is Role.SITEMAP
        answer = Success(
            capture,
            is_shown,
            same_as if options.aliases else "",
            answer.validators,
            is_sitemap,
            answer.fault,
            answer.loss,
        )
        record = self._record(exchange, reply, answer)
        record.parsed, record.parsed_packed = parsed, result.found.parsed_packed
        record.links = self._offering.of_answer(job, capture, parsed, reply)

        is_sent = reply is not None and reply.head.status != 304
        exchange.is_download = is_sent and not capture.head.edit.began_in_folder
        record.gap = (
            checks.only_beginning(capture)
            or checks.page_for_file(job, capture.content)
            or checks.overrun(job, reply.head if reply and reply.body and is_sent else capture.head)
            or checks.streamed(job, parsed.document if parsed else None)
            or checks.unplayable(job, capture.content)
            or checks.unread_listing(capture)
            or checks.many_tiles(job, parsed.document if parsed else None)
        )
        if parsed and parsed.document.browser_sign and not is_page and options.render == "off":
            page, sign = job.referrer or job.url, parsed.document.browser_sign
            record.gap = Gap(GapKind.NEEDS_BROWSER, page, sign, "render=auto")
        return record

    def _redirect(self, exchange: Exchange, reply: Reply | None, location: str) -> Record:
        job = exchange.job
        # A URL may come up twice: a server sets a cookie and sends us back.
        if len(job.chain) >= self._options.max_redirect or job.chain.count(location) >= 2:
            kind = "a redirect loop" if location in job.chain else "too many redirects"
            detail = f"{kind} ({len(job.chain) + 1} in a row)"
            return self._error(exchange, reply, Failure(detail, Exit.SERVER))
        capture, body = self._unread(job, reply)
        target = self._follower.redirect_target(job, location)
        held = exchange.earlier if capture and job.role is not Role.SITEMAP else None
        loss = self._recorder.scales.of_redirect(job.url, held)
        answer = Redirect(target, capture, not job.marks & Mark.HIDDEN, loss)
        record = self._record(exchange, reply, answer)
        record.body = body
        if held and not are_twins(job.url, target):  # a site that has moved has its own links
            self._offering.add_held(record, job, held.capture)
        return record

    def _error(self, exchange: Exchange, reply: Reply | None, failure: Failure) -> Record:
        job, status = exchange.job, reply.head.status if reply else 0
        held = exchange.earlier.capture if exchange.earlier else None
        is_guess, is_sitemap = bool(job.marks & Mark.GUESS), job.role is Role.SITEMAP
        code = Exit.OK if is_guess else failure.code
        if code and status in conduct_of(self._options).network_statuses:
            code = Exit.NETWORK
        capture, body = self._unread(job, reply if status >= 400 and (code or held) else None)
        is_excused = is_sitemap and is_guess and status in statuses.GONE
        failure = replace(
            failure, code=code, capture=capture, is_guess=is_guess, is_excused=is_excused
        )
        record = self._failure(exchange, reply, failure)
        record.body = body
        if failure.gap == GapKind.NOT_ARCHIVED:
            record.gap = None if held else checks.unarchived_code(job)
        elif (
            is_sitemap and status not in statuses.GONE and self._follower.is_listed_sitemap(job.url)
        ):
            record.gap = Gap(GapKind.SITEMAP, job.url, failure.detail)
        return record

    def _failure(self, exchange: Exchange, reply: Reply | None, failure: Failure) -> Record:
        job, version = exchange.job, exchange.former or exchange.earlier
        record = self._record(exchange, reply, failure)
        if version and (held := version.capture) and record.visit.status not in statuses.GONE:
            # The copy keeps its page, so what that page links to is still looked after.
            record.parsed = captures.parsed(self._store, held)
            record.links = self._offering.of_kept(job, held, record.parsed)
        return record

    def _saved_error(self, exchange: Exchange, result: Result, failure: Failure) -> Record:
        """The record for `content_on_error`: a file, whose links are converted but not followed."""
        job, reply, found = exchange.job, result.reply, result.found
        assert reply and found
        capture = Capture(0, job.url, self._run, self._redacted(reply.head), found.content, None)
        if conduct_of(self._options).acts_as_browser and is_shell(self._site, found.content):
            return self._new_body(exchange, result, capture)  # a browser shows the route
        is_shown = self._shows(job, found.content.media_type in media.HTML)
        record = self._record(exchange, reply, Success(capture, is_shown, fault=failure))
        record.body, record.packed = reply.body, found.packed
        record.parsed, record.parsed_packed = found.parsed, found.parsed_packed
        return record

    def _unread(self, job: Job, reply: Reply | None) -> tuple[Capture | None, Body | None]:
        if reply is None:
            return None, None
        body = reply.body or Body.of(b"")
        if body.size > limits.ERROR_BODY:
            body = Body.of(next(unpacked(body, ""))[: limits.ERROR_BODY])
        head = self._redacted(reply.head)
        return unread_capture(self._site, job.url, head, body.sha256, body.size), body

    def _shows(self, job: Job, is_page: bool) -> bool:
        options = self._options
        if job.marks & Mark.HIDDEN:
            return False
        is_listing = job.url.startswith("ftp") and job.url.endswith("/")
        if is_listing and options.recursive and not coverage_of(options).saves_ftp_listings:
            return False
        return not is_page or self._follower.keeps(job.url)
