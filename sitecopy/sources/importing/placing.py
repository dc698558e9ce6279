"""Gives each imported answer its place in a run, as if that run had fetched it."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

from sitecopy.crawl import classify
from sitecopy.crawl.exchange import Reply
from sitecopy.errors import Exit, FetchError
from sitecopy.folder.folder import Folder
from sitecopy.site import completion
from sitecopy.site.recorder import Recorder, new_capture, unread_capture
from sitecopy.site.review import Review
from sitecopy.site.snapshot import Site
from sitecopy.site.transition import (
    Failure,
    Held,
    Record,
    Redirect,
    Success,
    outcome_of,
    transition,
)
from sitecopy.sources.importing import spooling
from sitecopy.sources.importing.contents import BodyReader
from sitecopy.store import captures, gaps, posts, visits
from sitecopy.store.gaps import Gap, GapKind
from sitecopy.store.imports import Entry
from sitecopy.store.posts import SavedPost
from sitecopy.store.records import SAVED, Capture, Edit, Gone, Outcome, Version, Visit
from sitecopy.web import statuses

_SOUGHT_BY_TOOLS = ("/robots.txt", "/favicon.ico", "/sitemap.xml")


class Placer:
    """Fills one run. `base` is the copy as it was before the import, if there was one.

    An answer that is older than what `base` knows of its URL gets a version and no visit, so that
    it is in the history, and `put_back` then makes the newer one stand again.
    """

    def __init__(self, site: Site, base: Site | None, reader: BodyReader) -> None:
        self.folder = Folder(site)
        self.recorder = Recorder(site, self.folder)
        self.totals = Counter[str]()
        self._site, self._store, self._run = site, site.store, site.run.id
        self._base = base
        self._reader = reader
        self._has_waiting = False

    def place(self, entry: Entry) -> None:
        if entry.posted:
            self._post(entry)
            return
        base, last, is_past = self._base, visits.get(self._store, entry.url), False
        if base and last and last.run <= base.run.id:
            is_past = self._is_past(entry, base, last)
            if not is_past:
                self.put_back(entry.url)
        record = self._record(entry, last, is_past=is_past)
        self.totals[record.visit.outcome] += 1
        self._has_waiting |= record.waits
        if is_past:
            record.version = None if record.visit.outcome is Outcome.GONE else record.version
            self.recorder.keep(record)
        else:
            if last and last.run == self._run:
                self.totals[last.outcome] -= 1
            self.recorder.record(record)
        self._reader.linkers.note(record)

    def review(self) -> None:
        """What only the run's answers together show."""
        if self.totals[Outcome.REDIRECT] or self._has_waiting:
            review = Review(self.recorder, is_logged_in=False)
            review.find_walls()
            review.decide()
            completion.name_redirects(self.recorder)

    def put_back(self, url: str) -> None:
        now, newest = self._site.version(url), newest_version(self._site, self._base, url)
        if now and newest and now.identity != newest.identity:
            self.recorder.put(newest, now)

    def _is_past(self, entry: Entry, base: Site, last: Visit) -> bool:
        version = base.version(entry.url)
        held = version and version.capture
        is_whole = 200 <= entry.head.status < 300 and not entry.fault
        if is_whole and (held.head.edit is Edit.CUT if held else last.status is None):
            return False
        was_answered = last.status is not None or last.outcome is Outcome.GONE
        known = last.time if was_answered else held.head.fetched if held else 0
        # A date in whole seconds may stand for any moment of that second.
        return entry.head.fetched < (int(known) if entry.head.fetched.is_integer() else known)

    def _record(self, entry: Entry, last: Visit | None, *, is_past: bool) -> Record:
        head, visit = entry.head, self._visit(entry, last)
        held = self.recorder.held(entry.url, self._site.version(entry.url))
        try:
            if not entry.payload:
                return self._lacking(entry, held, visit, last)
            if target := classify.redirect_target(entry.url, Reply(head, None)):
                return self._redirect(entry, held, visit, last, target, is_past=is_past)
            if not 200 <= head.status < 300:
                return transition(held, self._error(entry), visit)
            return self._body(entry, held, visit, last, is_past=is_past)
        except FetchError as error:
            return transition(held, Failure(str(error), error.code, error.gap), visit)

    def _visit(self, entry: Entry, last: Visit | None) -> Visit:
        depth, referrer = (last.depth, last.referrer) if last else (0, "")
        if not (last or entry.url in self._site.run.options.start):
            referrer = self._reader.linkers.referrer_of(self._site, entry)
            source = visits.get(self._store, referrer) if referrer else None
            depth = source.depth + 1 if source else 1
        return Visit(
            entry.url,
            self._run,
            Outcome.NEW,
            depth,
            referrer,
            entry.head.status or None,
            time=entry.head.fetched,
            validators=last.validators if last else "",
        )

    def _lacking(self, entry: Entry, held: Held, visit: Visit, last: Visit | None) -> Record:
        """The record where the archive has no whole body. An answer as recent makes up for that."""
        if last and last.status and last.time >= entry.head.fetched:
            body = held.version.capture if held.version and last.outcome in SAVED else None
            outcome = outcome_of(body, held.before) if body else last.outcome
            return Record(replace(last, run=self._run, outcome=outcome))
        failure = Failure(entry.fault, gap=GapKind.PARTLY_ARCHIVED)
        return transition(held, failure, replace(visit, status=None))

    def _redirect(
        self,
        entry: Entry,
        held: Held,
        visit: Visit,
        last: Visit | None,
        target: str,
        *,
        is_past: bool,
    ) -> Record:
        if target != entry.url:
            loss = None if is_past else self.recorder.scales.of_redirect(entry.url, held.version)
            return transition(held, Redirect(target, self._unread(entry), loss=loss), visit)
        if held.version and last:  # the server sets a cookie and sends the client back
            return Record(replace(last, run=self._run))
        return transition(held, Failure("it redirects to itself", Exit.SERVER), visit)

    def _error(self, entry: Entry) -> Failure:
        reply = Reply(entry.head, spooling.stored(self._store, entry.payload))
        # These are gaps only if something links to them, which is known once all is in.
        is_guess = entry.head.status in statuses.GONE or entry.url.endswith(_SOUGHT_BY_TOOLS)
        return replace(
            classify.status_failure(reply), capture=self._unread(entry), is_guess=is_guess
        )

    def _body(
        self, entry: Entry, held: Held, visit: Visit, last: Visit | None, *, is_past: bool
    ) -> Record:
        old = held.version.capture if held.version else None
        has_whole = old is not None and old.head.edit is not Edit.CUT
        if entry.fault and (has_whole or not self._store.bodies.size(entry.payload)):
            return self._lacking(entry, held, visit, last)
        visit = replace(visit, detail=entry.fault) if entry.fault else visit
        head = replace(entry.head, edit=Edit.CUT) if entry.fault else entry.head
        like = self.recorder.comparable(held.version, head)
        reply, found = self._reader.read(self._site, entry, head, like)
        if like and found.content.is_like(like.content):
            return transition(held, Success(like, validators=head.headers.validators), visit)
        answer = Success(
            new_capture(self._site, entry.url, reply.head, found.content, found.parsed)
        )
        if has_whole and not is_past:
            answer = replace(
                answer, loss=self.recorder.scales.of_body(held.version, answer.capture)
            )
        record = transition(held, answer, visit)
        record.parsed, record.parsed_packed = found.parsed, found.parsed_packed
        record.gap = Gap(GapKind.FAILED, entry.url, found.problem) if found.problem else None
        return record

    def _unread(self, entry: Entry) -> Capture:
        size = self._store.bodies.size(entry.payload)
        return unread_capture(self._site, entry.url, entry.head, entry.payload, size)

    def _post(self, entry: Entry) -> None:
        """Its answer is kept beside the URL's own, under a name made from its request."""
        assert entry.posted is not None
        name, content_type, body = entry.posted
        earlier = posts.get(self._store, self._run, name)
        if earlier and earlier.capture.head.fetched > entry.head.fetched:
            return
        try:
            if entry.fault:
                raise FetchError(entry.fault)
            content = self._reader.read(self._site, entry, entry.head, None)[1].content
        except FetchError as error:
            gap = Gap(GapKind.FAILED, entry.url, f"the answer to a POST: {error}")
            gaps.add(self._store, self._run, [] if earlier else [gap])
            return
        if not (earlier and earlier.capture.content == content):
            capture = captures.add(
                self._store, Capture(0, entry.url, self._run, entry.head, content, None)
            )
            posts.put(
                self._store,
                self._run,
                SavedPost(name, capture, content_type, body.encode("latin-1")),
            )


def newest_version(site: Site, base: Site | None, url: str) -> Version | None:
    """For a URL that only older answers have touched since `base`: what ought to stand.

    That is the version of `base`. But where its last answer gave no body, an older answer may
    still be the latest body that there is.
    """
    now, visit = site.version(url), visits.get(site.store, url)
    then = base.version(url) if base else None
    if now is None or visit is None:
        return then
    ours, theirs = now.capture, then.capture if then else None
    if theirs and (visit.outcome in SAVED or not ours or ours.head.fetched <= theirs.head.fetched):
        return then
    if then is None and ours is None:
        return now
    gone = Gone.MARKED if ours and visit.status in statuses.GONE else Gone.NO
    return (
        replace(then, capture=ours, gone=max(gone, then.gone)) if then else replace(now, gone=gone)
    )
