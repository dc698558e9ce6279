"""Gives each imported answer its place in a run, as if that run had fetched it."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

from sitecopy.crawl import classify
from sitecopy.crawl.checks import AnswerChecks
from sitecopy.crawl.classify import Fresh
from sitecopy.crawl.draft import likeness_of
from sitecopy.crawl.exchange import Reply
from sitecopy.errors import Exit, FetchError
from sitecopy.folder.folder import Folder
from sitecopy.frontier.base import Job, Mark
from sitecopy.site import completion
from sitecopy.site.review import Review
from sitecopy.sources.importing import contents, spooling
from sitecopy.sources.warc.streams import UnpackLimit
from sitecopy.store import captures, gaps, posts, rejected, visits
from sitecopy.store.gaps import Gap, GapKind
from sitecopy.store.imports import Entry
from sitecopy.store.posts import SavedPost
from sitecopy.store.records import SAVED, Capture, Content, Edit, Gone, Outcome, Version, Visit
from sitecopy.store.rejected import Rejected
from sitecopy.store.site import Site
from sitecopy.web import codings, statuses

_SOUGHT_BY_TOOLS = ("/robots.txt", "/favicon.ico", "/sitemap.xml")


class Placer:
    """Fills one run. `base` is the copy as it was before the import, if there was one.

    An answer that is older than what `base` knows of its URL gets a version and no visit, so that
    it is in the history, and `put_back` then makes the newer one stand again.
    """

    def __init__(self, site: Site, base: Site | None, allowance: UnpackLimit) -> None:
        self.folder = Folder(site)
        self.totals = Counter[str]()
        self._site, self._store, self._run = site, site.store, site.run.id
        self._base = base
        self._allowance = allowance
        self._checks = AnswerChecks(site, None, replaces_files=True)

    def place(self, entry: Entry) -> None:
        if entry.posted:
            self._post(entry)
            return
        last = visits.get(self._store, entry.url)
        if self._base and last and last.run <= self._base.run.id:
            if self._is_past(entry, self._base, last):
                self.totals[self._answer(entry, last, is_past=True).outcome] += 1
                return
            self.put_back(entry.url)
        visit = self._answer(entry, last, is_past=False)
        if last and last.run == self._run:
            self.totals[last.outcome] -= 1
        self.totals[visit.outcome] += 1
        visits.put(self._store, visit)

    def review(self) -> None:
        """What only the run's answers together show."""
        if self.totals[Outcome.REDIRECT] or self.totals[Outcome.CHANGED] > 1:
            Review(self._site, self.folder.put, is_logged_in=False).carry_out()
            completion.name_redirects(self._site, self.folder.put)

    def put_back(self, url: str) -> None:
        now, newest = self._site.version(url), newest_version(self._site, self._base, url)
        if now and newest and now.identity != newest.identity:
            self.folder.put(newest, now)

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

    def _answer(self, entry: Entry, last: Visit | None, *, is_past: bool) -> Visit:
        head, earlier = entry.head, self._site.version(entry.url)
        visit = self._visit(entry, last)
        try:
            if not entry.payload:
                return self._lacking(entry, visit, earlier, last)
            if target := classify.redirect_target(entry.url, Reply(head, None)):
                return self._redirect(entry, visit, earlier, target, last)
            if not 200 <= head.status < 300:
                return self._error(entry, visit, earlier, is_past=is_past)
            return self._body(entry, visit, earlier, last, is_past=is_past)
        except FetchError as error:
            return replace(visit, detail=str(error), exit_code=error.code)

    def _visit(self, entry: Entry, last: Visit | None) -> Visit:
        """That of a failure, for the caller to make more of."""
        visit = Visit(entry.url, self._run, Outcome.FAILED, time=entry.head.fetched)
        visit = replace(visit, status=entry.head.status or None)
        if last:
            return replace(
                visit, depth=last.depth, referrer=last.referrer, validators=last.validators
            )
        if entry.url in self._site.run.options.start:
            return visit
        referrer = contents.referrer_of(self._site, entry)
        source = visits.get(self._store, referrer) if referrer else None
        return replace(visit, depth=source.depth + 1 if source else 1, referrer=referrer)

    def _lacking(
        self, entry: Entry, visit: Visit, earlier: Version | None, last: Visit | None
    ) -> Visit:
        """The record has no whole body. An answer that is as recent makes up for that."""
        if last and last.status and last.time >= entry.head.fetched:
            held = earlier.capture if earlier and last.outcome in SAVED else None
            return replace(
                last, run=self._run, outcome=self._outcome(held) if held else last.outcome
            )
        return replace(visit, status=None, rule=GapKind.PARTLY_ARCHIVED, detail=entry.fault)

    def _redirect(
        self, entry: Entry, visit: Visit, earlier: Version | None, target: str, last: Visit | None
    ) -> Visit:
        if target == entry.url:  # the server sets a cookie and sends the client back
            if earlier and last:
                return replace(last, run=self._run)
            return replace(visit, detail="it redirects to itself", exit_code=Exit.SERVER)
        version = earlier or Version(entry.url)
        if not (version.redirect and version.target == target):
            version = replace(version, redirect=self._unread(entry), target=target)
        self.folder.put(replace(version, gone=Gone.NO), earlier)
        return replace(visit, outcome=Outcome.REDIRECT, detail=target)

    def _error(
        self, entry: Entry, visit: Visit, earlier: Version | None, *, is_past: bool
    ) -> Visit:
        reply = Reply(entry.head, spooling.stored(self._store, entry.payload))
        failure = classify.status_failure(reply)
        rejected.put(self._store, self._run, entry.url, Rejected(self._unread(entry), ""))
        visit = replace(visit, detail=failure.detail, exit_code=failure.code)
        is_gone = entry.head.status in statuses.GONE
        if earlier and earlier.capture:
            if is_gone and not is_past:
                self.folder.put(replace(earlier, gone=max(earlier.gone, Gone.MARKED)), earlier)
            return replace(visit, outcome=Outcome.GONE) if is_gone else visit
        if is_gone or entry.url.endswith(_SOUGHT_BY_TOOLS):
            # It is a gap only if something links to it, which is known once all is in.
            return replace(visit, outcome=Outcome.ABSENT, exit_code=Exit.OK)
        return visit

    def _body(
        self,
        entry: Entry,
        visit: Visit,
        earlier: Version | None,
        last: Visit | None,
        *,
        is_past: bool,
    ) -> Visit:
        held = earlier.capture if earlier else None
        has_whole = held is not None and held.head.edit is not Edit.CUT
        if entry.fault and (has_whole or not self._store.bodies.size(entry.payload)):
            return self._lacking(entry, visit, earlier, last)
        like = held if held and self._is_comparable(held, entry) else None
        fresh = contents.read(self._site, entry, like, self._allowance)
        found = fresh.found
        if like and found.content.is_like(like.content):
            capture, visit = like, replace(visit, validators=entry.head.headers.validators)
        else:
            capture = self._capture(entry, fresh)
            job = Job(entry.url, visit.depth, marks=Mark.NOT_A_START)
            is_judged = has_whole and not is_past
            if doubt := self._checks.doubt(job, fresh, held) if is_judged else None:
                rejected.put(self._store, self._run, entry.url, Rejected(capture, doubt.kind))
                return doubt.applied_to(visit)
            visit = replace(visit, validators="")
        self.folder.put(Version(entry.url, capture), earlier)
        if found.problem:
            gap = Gap(GapKind.FAILED, entry.url, found.problem)
            gaps.add(self._store, self._run, [gap])
        return replace(visit, outcome=self._outcome(capture), detail=entry.fault)

    def _is_comparable(self, held: Capture, entry: Entry) -> bool:
        return (
            held.url == entry.url
            and held.head.status < 300
            and held.head.edit is (Edit.CUT if entry.fault else entry.head.edit)
            and held.head.headers.content_type == entry.head.headers.content_type
            and self._store.bodies.looks_intact(held.content.payload)
        )

    def _outcome(self, capture: Capture) -> Outcome:
        before = self._site.before(capture.url) if self._run > 1 else None
        if not (before and before.capture) or before.gone:
            return Outcome.NEW
        is_same = before.capture.content.is_like(capture.content)
        return Outcome.UNCHANGED if is_same else Outcome.CHANGED

    def _capture(self, entry: Entry, fresh: Fresh) -> Capture:
        content, parsed = fresh.found.content, fresh.found.parsed
        likeness = likeness_of(self._site.run.options, entry.url, content, parsed)
        capture = Capture(0, entry.url, self._run, fresh.reply.head, content, likeness)
        capture = captures.add(self._store, capture)
        if parsed:
            targets = (link.url for link in parsed.document.links)
            captures.put_document(self._store, capture, fresh.found.parsed_packed, targets)
        return capture

    def _unread(self, entry: Entry) -> Capture:
        """For a redirect or an error, whose body is stored and never read."""
        headers, size = entry.head.headers, self._store.bodies.size(entry.payload)
        coding = codings.known(headers.content_encoding) if size else ""
        content = Content(entry.payload, coding, entry.payload, size, headers.content_type[0])
        return captures.add(
            self._store, Capture(0, entry.url, self._run, entry.head, content, None)
        )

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
            content = contents.read(self._site, entry, None, self._allowance).found.content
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
