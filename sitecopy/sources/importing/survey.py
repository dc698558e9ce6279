"""Finds what an imported copy lacks: no crawl has followed its links, so this does."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from urllib.parse import quote

from sitecopy.crawl.checks import page_for_file, streamed
from sitecopy.crawl.follow import refused_visit
from sitecopy.crawl.plugins import PluginLinks
from sitecopy.crawl.profiling import Profiler
from sitecopy.errors import Exit
from sitecopy.frontier.base import Job, Mark
from sitecopy.frontier.sqlite import SqliteFrontier
from sitecopy.report.gaps import is_gap_rule
from sitecopy.scope.canonical import Canonical
from sitecopy.scope.chain import Scope
from sitecopy.scope.profiles.in_force import Profiles
from sitecopy.scope.roots import Roots
from sitecopy.site.recorder import Recorder, unread_capture
from sitecopy.site.refusal import Refusal
from sitecopy.site.scales import is_accepted
from sitecopy.site.transition import Alias, Failure, Held, Record, Redirect, failed, transition
from sitecopy.sources.importing.mirrored import has_mirror, saved_as
from sitecopy.sources.mirrors.comments import comment_in, lacks_comment
from sitecopy.store import captures, gaps, imports, visits
from sitecopy.store.bodies import DamagedBody
from sitecopy.store.gaps import Gap, GapKind
from sitecopy.store.imports import EntryKind
from sitecopy.store.records import Capture, Edit, Head, Outcome, Version, Visit
from sitecopy.util.text import shortened
from sitecopy.web import media, urls
from sitecopy.web.documents import Link, Role
from sitecopy.web.headers import RawHeaders

RENEWED = (GapKind.DAMAGED_ARCHIVE, GapKind.PARTLY_ARCHIVED, GapKind.NOT_ARCHIVED)
"""The gaps that each survey works out afresh."""

_UNANSWERED = (Outcome.REFUSED, Outcome.ABSENT)
# A browser, or sitecopy, has fetched what a page's scripts really load. wget has not looked.
_READS_SCRIPTS = re.compile(rb"^user-agent:.*(?:sitecopy|Chrome|Firefox|Safari)/", re.I | re.M)
_LOADED_TYPES = ("text/javascript", "text/css", "application/json", "image/", "font/")
_REMEMBERED = 1 << 16
_LACKING = {
    EntryKind.REVISIT: "the archive only refers to a capture that is in none of its files",
    EntryKind.PART: "the archive has only some ranges of it",
}


class ImportSurvey:
    """For the last run of an import, once that has the visits of the whole copy."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder, site = recorder, recorder.site
        self._site, self._store, self._run = site, site.store, site.run.id
        self._options = options = site.run.options
        self._roots = Roots(options.start, ignore_case=options.ignore_case)
        finals = {start: site.final(start) for start in options.start}
        self._roots.update({start: final.url for start, final in finals.items() if final})
        self._profiles = profiles = Profiles(options)
        self._canonical = Canonical(options)
        # This drops the queue of an unfinished crawl, which the next will begin again.
        self._frontier = SqliteFrontier(self._store, resume=False, depth_matters=False)
        self._plugins = PluginLinks(site, self._frontier.memo)
        profiler = Profiler(site, profiles, self._roots, self._frontier.memo)
        for page in filter(None, finals.values()):
            profiler.links(Job(page.url), page.content, partial(self._read, page))
        self._scope = Scope(options, self._roots, profiles=profiles)
        self._settled: set[tuple[str, Role, bool]] = set()
        self._has_mirror = has_mirror(self._store)
        of_files = (page for page in finals.values() if page and _is_page_file(page))
        self._is_commented = any(comment_in(self._read(page)) for page in of_files)
        """Whether the copy was made of HTTrack's files, with no cache to give their statuses."""
        self._aliases: dict[str, Job] = {}

    def carry_out(self) -> None:
        found = (
            Gap(GapKind.DAMAGED_ARCHIVE, f"file:{quote(flaw.file)}", flaw.evidence)
            for flaw in imports.flaws(self._store)
        )
        gaps.add(self._store, self._run, found)
        self._note_waiting()
        for start in self._options.start:
            if not self._site.final(start):
                self._check(Link(start, Role.PAGE), 0, "")
        for version in self._site.versions():
            visit = visits.get(self._store, version.url)
            if visit and visit.run == self._run and not version.gone:
                self._check_version(version, visit)
        self._put_aliases()
        self._excuse_clutter()
        self._frontier.close(finished=True)

    def _put_aliases(self) -> None:
        for url, job in self._aliases.items():
            visit = Visit(url, self._run, Outcome.ALIAS, job.depth, job.referrer)
            redirect = self._redirect_to_file(url, job.url)
            answer = Redirect(job.url, redirect) if redirect else Alias(job.url)
            self._recorder.record(transition(Held(), answer, visit))

    def _redirect_to_file(self, url: str, target: str) -> Capture | None:
        """A WARC has no aliases, and without this the converted links in it would lead nowhere."""
        file = self._site.final(target)
        if file is None or file.head.edit is not Edit.FROM_FILE:
            return None
        headers = RawHeaders([("Location", target), ("Content-Length", "0")])
        head = Head(302, headers, file.head.fetched, "Found", edit=Edit.FROM_FILE)
        return unread_capture(self._site, url, head, self._store.bodies.put(b""), 0)

    def _excuse_clutter(self) -> None:
        """An error is no gap where a crawl would not have asked."""
        for visit in list(visits.of_run(self._store, self._run, Outcome.FAILED)):
            is_error = (visit.status or 0) >= 400 and not self._site.final(visit.url)
            if is_error and (refusal := self._profiles.clutter(visit.url)):
                job = Job(visit.url, visit.depth, referrer=visit.referrer)
                visits.put(self._store, refused_visit(job, self._run, refusal))

    def _read(self, capture: Capture) -> bytes:
        with suppress(DamagedBody):
            return self._store.bodies.read(capture.content)
        return b""

    def _note_waiting(self) -> None:
        """A record that is still without its body leaves a gap, unless the copy knows as much."""
        for kind, evidence in _LACKING.items():
            for _, entry in imports.waiting(self._store, kind):
                last, held = visits.get(self._store, entry.url), self._site.final(entry.url)
                if held and last and not entry.posted:
                    validators = (last.validators, held.head.headers.validators)
                    stated = entry.head.headers.validators
                    is_same = kind is EntryKind.PART and stated in validators
                    if is_same or last.time >= entry.head.fetched:
                        continue
                if held or entry.posted or (last and last.outcome is not Outcome.REFUSED):
                    if not (last and last.detail == evidence):
                        gap = Gap(GapKind.PARTLY_ARCHIVED, entry.url, evidence)
                        gaps.add(self._store, self._run, [gap])
                else:
                    visit = Visit(entry.url, self._run, Outcome.FAILED, 1, time=entry.head.fetched)
                    failure = Failure(evidence, gap=GapKind.PARTLY_ARCHIVED)
                    visits.put(self._store, failed(visit, failure))

    def _is_uncrawled(self, capture: Capture) -> bool:
        return imports.has(self._store, capture.url, capture.head.fetched)

    def _check_version(self, version: Version, visit: Visit) -> None:
        capture = version.redirect or version.capture
        if capture is None or not self._is_uncrawled(capture):
            return  # a crawl has accounted for its links
        if capture.head.edit is Edit.CUT and visit.outcome is not Outcome.FAILED:
            gap = Gap(GapKind.PARTLY_ARCHIVED, version.url, visit.detail or Edit.CUT)
            gaps.add(self._store, self._run, [gap])
        if self._may_be_error(capture):
            evidence = "HTTrack did not mark it as a page, so it may be the server's error"
            gaps.add(self._store, self._run, [Gap(GapKind.SAVED_NOTICE, version.url, evidence)])
        if version.redirect and version.target and not version.url.endswith("/robots.txt"):
            self._check(Link(version.target, Role.PAGE), visit.depth, version.url)
        else:
            for link in self._links(capture, visit):
                self._check(link, visit.depth + 1, version.url)

    def _may_be_error(self, capture: Capture) -> bool:
        is_in_doubt = self._is_commented and not is_accepted(self._options, capture.url)
        return is_in_doubt and _is_page_file(capture) and lacks_comment(self._read(capture))

    def _links(self, capture: Capture, visit: Visit) -> Iterator[Link]:
        parsed = captures.parsed(self._store, capture)
        is_page = capture.content.media_type in media.HTML
        sign = parsed and parsed.document.browser_sign
        if sign and not is_page and self._options.render == "off":
            gap = Gap(GapKind.NEEDS_BROWSER, visit.referrer or capture.url, sign, "render=auto")
            gaps.add(self._store, self._run, [gap])
        own = parsed.document.links if parsed else ()
        record = Record(visit, version=Version(capture.url, capture), parsed=parsed, links=own)
        job = Job(capture.url, visit.depth, Role.PAGE, Mark.NOT_A_START, visit.referrer)
        self._plugins.add_to(record, job, self._read)
        stream = streamed(job, parsed.document if parsed else None)
        gaps.add(self._store, self._run, filter(None, [record.gap, stream]))
        was_searched = _READS_SCRIPTS.search(capture.head.request_headers)
        for link in record.links:
            is_needed = not link.guess or (not was_searched and self._is_likely(link))
            if is_needed and link.role not in (Role.INERT, Role.SITEMAP):
                yield link

    def _is_likely(self, guess: Link) -> bool:
        """Whether a script spells out the whole path of a file that is the site's own."""
        parts = urls.split(guess.url)
        is_file = media.from_name(parts.file).startswith(_LOADED_TYPES)
        return is_file and not guess.relative and self._roots.has_host(parts.host)

    def _check(self, link: Link, depth: int, referrer: str) -> None:
        """Give the link's end a visit that says why it is not in the copy, if it is not."""
        if (link.url, link.role, link.guess) in self._settled:
            return
        if len(self._settled) > _REMEMBERED:
            self._settled.clear()
        self._settled.add((link.url, link.role, link.guess))
        job = Job(link.url, depth, link.role, Mark.NOT_A_START, referrer)
        if final := self._site.final(link.url):
            if not link.guess and (gap := page_for_file(job, final.content)):
                gaps.add(self._store, self._run, [gap])
            return
        if referrer and (plain := self._plain(link.url)):
            self._aliases[link.url] = replace(job, url=plain)
            self._check(link._replace(url=plain), depth, referrer)
            return
        end = self._site.end_of(link.url)
        if end is None:
            gap = Gap(GapKind.NOT_ARCHIVED, link.url, "the archive has only a loop of redirects")
            gaps.add(self._store, self._run, [gap])
        elif end.partition(":")[0] in urls.DEFAULT_PORTS:
            self._account_for(replace(job, url=end), link._replace(url=end))

    def _plain(self, url: str) -> str | None:
        """In place of a URL that the archive lacks: a mirror's spelling of it, or a crawl's."""
        if self._site.version(url):
            return None
        if self._has_mirror and url.partition(":")[0] in urls.DEFAULT_PORTS:
            last = visits.get(self._store, url)
            if not (last and last.status) and (saved := saved_as(self._site, url)):
                return saved
        plain = self._profiles.plain(self._canonical(url))
        return None if plain == url or self._site.leading_to(url) else plain

    def _account_for(self, job: Job, link: Link) -> None:
        last = visits.get(self._store, job.url)
        last = last if last and last.run == self._run else None
        if last and link.guess:
            return
        if last and last.outcome is Outcome.ABSENT and last.status:
            found = replace(last, referrer=job.referrer, depth=job.depth)
            visits.put(self._store, failed(found, Failure(last.detail, Exit.SERVER)))
            return
        if last and (last.outcome not in _UNANSWERED or is_gap_rule(last.rule)):
            return
        refusal = self._scope.judge(link, job.depth, job.referrer) if job.referrer else None
        if refusal is None:
            refusal = self._lack(job, link)
        elif last or link.guess:
            return
        visits.put(self._store, refused_visit(job, self._run, refusal))

    def _lack(self, job: Job, link: Link) -> Refusal:
        verb = "linked from" if link.role is Role.PAGE else "needed by"
        verb = "named in a script of" if link.guess else verb
        source = f"{verb} {shortened(job.referrer)}" if job.referrer else "a start URL"
        return Refusal(GapKind.NOT_ARCHIVED, f"in none of the imported files; {source}", "")


def _is_page_file(capture: Capture) -> bool:
    return capture.head.edit is Edit.FROM_FILE and capture.content.media_type in media.HTML
