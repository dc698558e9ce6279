"""The pages that an archive lists and to which no link has led."""

from __future__ import annotations

from sitecopy.crawl.control import Control
from sitecopy.crawl.follow import Follower
from sitecopy.frontier.base import Job, Mark
from sitecopy.site.refusal import Refusal
from sitecopy.site.snapshot import Site
from sitecopy.sources.web_archive.index import ArchiveIndex
from sitecopy.sources.web_archive.mementos import Memento, day, place_of
from sitecopy.store import gaps, visits
from sitecopy.store.gaps import Gap, GapKind
from sitecopy.store.records import Outcome
from sitecopy.web import urls
from sitecopy.web.documents import Link, Role

_GRACE = 366 * 86400
"""An archive may take this long to come across a page."""


class Unlinked:
    """Queues them once the links have run out, so that a linked URL keeps its role and depth."""

    def __init__(
        self, site: Site, index: ArchiveIndex, follower: Follower, control: Control
    ) -> None:
        self._site = site
        self._index = index
        self._follower = follower
        self._control = control
        self._judged: set[str] = set()

    async def offer(self) -> bool:
        """Pages, or if none is left, the other files. False if there was nothing more."""
        site, index = self._site, self._index
        starts = site.run.options.start
        arrivals = [page for url in starts if (page := site.final(url))]
        roots = {index.prefix_for(url): url for url in (*starts, *(one.url for one in arrivals))}
        listed = {start: await index.listed(start) for start in roots.values()}
        latest = max([index.period.last, *(one.head.fetched for one in arrivals)]) + _GRACE
        with self._control.guard():
            for prefix, reason in index.unread.items():
                gap = Gap(GapKind.ARCHIVE_LIST, roots.get(prefix) or f"http://{prefix}", reason)
                gaps.add(site.store, site.run.id, [gap])
            met = visits.of_run(site.store, site.run.id)
            done = self._judged | {place_of(v.url) for v in met if v.outcome is not Outcome.REFUSED}
            left = [
                (Job(start), captures)
                for start, pages in listed.items()
                for captures in pages
                if place_of(captures[0].url) not in done
                and urls.split(captures[0].url).path != "/robots.txt"
            ]
            pages = [(start, captures) for start, captures in left if _is_page(captures)]
            jobs = [self._admit(start, captures, latest) for start, captures in pages or left]
            self._follower.offer([job for job in jobs if not self._follower.is_dropped(job)])
            return bool(jobs)
        return False

    def _admit(self, start: Job, captures: list[Memento], latest: float) -> Job:
        url, first = captures[0].url, min(one.time for one in captures)
        self._judged.add(place_of(url))
        job = self._follower.admit(start, Link(url, Role.PAGE, relative=True))
        if first <= latest or job.marks & Mark.REFUSED:
            return job
        reason = f"nothing links to it, and it was first captured on {day(first)}"
        return self._follower.refuse(job, Refusal("at", reason, f"at={day(first)}"))


def _is_page(captures: list[Memento]) -> bool:
    return any("html" in one.media_type for one in captures)
