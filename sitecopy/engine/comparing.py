"""Measures whether two spellings of a URL, or of a site's address, give the same."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import cycle

from sitecopy.engine.peeking import Follows, Peek, Peeker
from sitecopy.errors import Exit, FetchError
from sitecopy.frontier.base import Job
from sitecopy.links.find import find_links
from sitecopy.reading.content import Frame
from sitecopy.reading.sameness import say_the_same
from sitecopy.scope import linked_files
from sitecopy.scope.roots import Lookalike
from sitecopy.scope.spellings import Kinship
from sitecopy.site.loss import are_alike, differ
from sitecopy.site.refusal import Refused
from sitecopy.web import statuses, urls
from sitecopy.web.access.credentials import Credentials
from sitecopy.web.documents import DocumentError

_MOST_ANSWERS = 3
_FEW_WORDS = 30


class Undecided(Exception):
    """The answers do not show what a spelling is. The message says why."""


class Comparer:
    """Asks again where two answers differ a little, since a page may never be the same twice."""

    def __init__(
        self, peeker: Peeker, credentials: Credentials, lets_in: Callable[[Job], bool]
    ) -> None:
        self._lets_in = lets_in
        self._start_pages: dict[str, Peek] = {}
        self._peeker = peeker
        self._credentials = credentials

    async def are_one(
        self,
        job: Job,
        one: Peek,
        other: Peek,
        follows: Follows | None = None,
        *,
        is_anonymous: bool = False,
    ) -> bool:
        if not (one.is_good and other.is_good):
            return False
        sides = [one.specimen], [other.specimen]
        runs = one.specimen.runs, other.specimen.runs
        is_plain = differ(*runs) and max(each.total() for each in runs) > _FEW_WORDS
        while not say_the_same(*sides):
            if is_plain or not (one.page and other.page) or len(sides[0]) >= _MOST_ANSWERS:
                return False
            for specimens, first in zip(sides, (one, other), strict=True):
                again = await self._peeker.whole(job, first.url, follows, is_anonymous=is_anonymous)
                if not again.is_good:
                    return False
                specimens.append(again.specimen)
        return True

    async def takes_any_case(self, job: Job, known: Peek) -> bool:
        """Whether a spelling that nobody would have made on purpose gives the same as well."""
        parts = urls.split(known.url)
        cases = cycle((str.lower, str.upper))
        path = "".join(next(cases)(each) if each.isalpha() else each for each in parts.path)
        odd = await self._peeker.whole(job, parts.origin + path + parts.query)
        return await self.are_one(job, known, odd)

    async def by_start_page(self, job: Job, found: Lookalike) -> Kinship:
        """Raises Undecided, or Refused if robots.txt forbids the look."""
        there = await self._get(job, found, found.start_there)
        if isinstance(there.error, Refused) and there.error.refusal.rule == "robots":
            raise there.error
        is_failing = isinstance(there.error, FetchError) and there.error.code is Exit.SERVER
        if is_failing or there.status >= 500 or there.status == 429:
            raise Undecided(str(there.error or f"it answers {there.status}"))
        if there.error or there.status in statuses.GONE:
            return Kinship.STRANGER
        if there.url == found.start:
            return Kinship.SAME
        home = self._start_pages[found.start] = await self._get(job, found, found.start)
        if not home.is_good:
            raise Undecided("the start page cannot be had without a login, or not now")
        if await self._are_one(job, found, there, home) or await self._is_near(job, found, there):
            return Kinship.SAME if self._credentials.in_use else Kinship.LIKELY
        return Kinship.STRANGER

    async def agree(self, job: Job, found: Lookalike) -> bool | None:
        """Whether the job's page is at home too. None if it is not there under its own spelling."""
        there = await self._get(job, found, job.url)
        if there.status in statuses.GONE:
            return None
        home = await self._get(job, found, found.at_home)
        if home.url == job.url:
            return False
        if there.target and there.target == home.target:
            return None
        if there.url == home.url or _are_alike(there, home, await self._start_page(job, found)):
            return True
        return await self._are_one(job, found, there, home)

    async def _is_near(self, job: Job, found: Lookalike, there: Peek) -> bool:
        """A cache may keep a page of its own for each name. But two sites may share a frame, and
        it takes a second page to tell what that is.
        """
        start = await self._start_page(job, found)
        if not (found.is_other_host and are_alike(there.specimen.runs, start.specimen.runs)):
            return False
        origin, other_origin = (urls.split(url).origin for url in (found.start, found.start_there))
        for target in _targets_on(start, (origin, other_origin)):
            if origin + target != start.url and self._lets_in(replace(job, url=origin + target)):
                second = await self._get(job, found, origin + target)
                second_there = await self._get(job, found, other_origin + target)
                return _are_alike(there, start, second) and _are_alike(second_there, second, start)
        return False

    async def _start_page(self, job: Job, found: Lookalike) -> Peek:
        if found.start not in self._start_pages:
            self._start_pages[found.start] = await self._get(job, found, found.start)
        return self._start_pages[found.start]

    async def _are_one(self, job: Job, found: Lookalike, there: Peek, home: Peek) -> bool:
        is_anonymous = self._is_anonymous(found)
        return await self.are_one(job, there, home, found.covers, is_anonymous=is_anonymous)

    async def _get(self, job: Job, found: Lookalike, url: str) -> Peek:
        is_anonymous = self._is_anonymous(found)
        return await self._peeker.whole(job, url, found.covers, is_anonymous=is_anonymous)

    def _is_anonymous(self, found: Lookalike) -> bool:
        """The other name gets no credentials, so the two are compared as a stranger sees them."""
        return self._credentials.in_use and found.is_other_host


def _are_alike(one: Peek, other: Peek, neighbour: Peek) -> bool:
    """Outside the frame that `other` shares with another page of its site."""
    if not all(each.is_good and each.page for each in (one, other, neighbour)):
        return False
    frame = Frame([other.specimen.runs, neighbour.specimen.runs])
    return are_alike(frame.outside(one.specimen.runs), frame.outside(other.specimen.runs))


def _targets_on(page: Peek, origins: tuple[str, ...]) -> Iterator[str]:
    """The path and query of each page on these that it links to, and that is safe to ask for."""
    with suppress(DocumentError):
        document = find_links(page.page, page.url, "text/html", None)
        for link in document.links if document else ():
            parts = urls.split(link.url)
            is_page = link.tag == "a" and parts.origin in origins and not linked_files.is_file(link)
            if is_page and not linked_files.may_act(link.url):
                yield parts.path + parts.query
