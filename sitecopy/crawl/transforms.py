"""Follows the links of the pages that XSLT style sheets make of XML.

A document needs its style sheet and whatever that reads, and any of them may come last. So a
document waits in the run's memo, and the answer that it waits for brings its links. The workers of
a fleet have a store each, so there the memo holds the bodies too.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from sitecopy.config.modes import conduct_of
from sitecopy.frontier.base import Job, Mark, Memo
from sitecopy.site.snapshot import Site
from sitecopy.site.transition import Record
from sitecopy.store import gaps, visits
from sitecopy.store.bodies import DamagedBody
from sitecopy.store.gaps import Gap, GapKind
from sitecopy.store.records import Capture, Outcome
from sitecopy.web import limits, media
from sitecopy.web.documents import Link, Role

_MOST_HOPS = 20


class _Styled(NamedTuple):
    """An XML document that has a style sheet."""

    url: str
    charset: str
    sheet: str


class TransformLinks:
    """Adds to a record the links of each page that can be made now that it has come."""

    def __init__(self, site: Site, memo: Memo, queued_as: Callable[[str], str]) -> None:
        self._site = site
        self._memo = memo
        self._queued_as = queued_as
        self._is_on = conduct_of(site.run.options).acts_as_browser
        self._is_shared = bool(site.run.options.frontier)

    def add_to(self, record: Record, job: Job, read: Callable[[Capture], bytes]) -> None:
        capture, document = record.capture, record.parsed.document if record.parsed else None
        kind = capture.content.media_type if capture else ""
        is_other = kind in media.HTML or (
            kind.startswith(("image/", "font/")) and "xml" not in kind
        )
        if is_other or job.role is Role.SITEMAP or record.visit.outcome is Outcome.REDIRECT:
            return
        due = list(self._waiting_for(job)) if self._is_on else []
        if self._is_on and document and document.transform and not job.marks & Mark.NO_LINKS:
            due.append(_Styled(job.url, document.charset, document.transform))
        is_kept = self._is_shared and (due or kind.endswith(("/xml", "/xsl", "/xslt+xml")))
        capture = capture or (self._site.final(job.url) if due else None)  # the copy keeps it
        if not (due or is_kept):
            return
        is_readable = capture and capture.content.size <= limits.TEXT_IN_MEMORY
        body = read(capture) if capture and is_readable else b""
        for url in (*job.chain, job.url) if is_kept else ():
            self._memo.set(f"xml of {url}", json.dumps(body.decode("latin-1")))
        with suppress(DamagedBody):
            links = [link for styled in due for link in self._links(styled, job, body)]
            record.links = tuple(dict.fromkeys((*record.links, *links)))

    def _links(self, styled: _Styled, job: Job, arrived: bytes) -> Iterator[Link]:
        from sitecopy.links.xslt.transform import apply

        awaited: list[str] = []

        def body_of(url: str) -> bytes | None:
            url, is_answered = self._end_of(url, job)
            if url == job.url:
                return arrived or None
            if is_answered:
                return self._site.read(url)
            if self._is_shared and (noted := self._memo.get(f"xml of {url}")):
                return str(json.loads(noted)).encode("latin-1") or None
            awaited.append(url)
            return None

        made = apply(body_of(styled.url) or b"", *styled, body_of)
        # A style sheet may ask whether a file is there, and do without it.
        yield from (Link(url, Role.ASSET, guess=url != styled.sheet) for url in made.read)
        for url in awaited:
            self._wait(url, styled)
        if made.problem and not awaited:
            gap = Gap(GapKind.NOT_SEARCHED, styled.url, f"its style sheet failed: {made.problem}")
            gaps.add(self._site.store, self._site.run.id, [gap])
        # What it waits for may be refused and never come, so the page as it is now counts too.
        for link in made.document.links if made.document else ():
            yield link._replace(guess=True) if awaited else link

    def _end_of(self, url: str, job: Job) -> tuple[str, bool]:
        """Where this run's redirects lead, and whether this store has the answer from there."""
        site, url = self._site, url if url == job.url else self._queued_as(url)
        for _ in range(_MOST_HOPS):
            if url == job.url or url in job.chain:
                return job.url, True
            visit, version = visits.get(site.store, url), site.version(url)
            if visit is None or visit.run != site.run.id or visit.outcome is Outcome.REFUSED:
                return url, False
            if not (version and version.target):
                break
            url = version.target
        return url, True

    def _wait(self, url: str, styled: _Styled) -> None:
        memo = self._memo
        if not memo.get(f"{styled.url} is made with {url}"):
            count = int(memo.get(f"made with {url}") or 0)
            memo.set(f"page {count} made with {url}", json.dumps(styled))
            memo.set(f"made with {url}", str(count + 1))
            memo.set(f"{styled.url} is made with {url}", "yes")

    def _waiting_for(self, job: Job) -> Iterator[_Styled]:
        for url in (*job.chain, job.url):
            for number in range(int(self._memo.get(f"made with {url}") or 0)):
                yield _Styled(*json.loads(self._memo.get(f"page {number} made with {url}")))
