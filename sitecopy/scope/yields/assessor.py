"""Books what each answer brings to the accounts of its pattern."""

from __future__ import annotations

import heapq
from array import array
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple
from zlib import crc32

from sitecopy.frontier.base import Job
from sitecopy.reading import gist as gists
from sitecopy.reading.gist import Gist
from sitecopy.scope.loops.markup import steady
from sitecopy.scope.yields import steps
from sitecopy.scope.yields.accounts import Booking, InVain, Lineage, booking_of, patiently, weights
from sitecopy.scope.yields.ledger import Trace, YieldLedger
from sitecopy.scope.yields.marking import Barren, Marking
from sitecopy.scope.yields.steps import StepKind
from sitecopy.web import media, urls
from sitecopy.web.documents import Link, Role

_ROWS_OF_A_FIND = 12
_SLIGHT_FIND = 8
"""Runs. A view with no more new ones has brought its own caption."""
_OWN_NUMBERS = 4
"""An export may have so many that no page shows: its time, its length, a few ids."""
_SAMPLE = 12
_RUNS_OF_A_FURTHER_PAGE = 3
_ANCESTORS = 4
_MOST_UNREAD = 15
_COSTLY, _COSTLY_IF_DRY = 4_000, 50_000
"""Bytes. For each so many in a page, one more of its pattern may go unread."""
_MOST_BY_CHANCE = 16
_REMEMBERED = 4096
_DATA = 0x5BD1E995
"""Sets a data file's hashes apart, since a feed or an export does not stand in for a page."""
_VIEWS = (Lineage.TWIN, Lineage.TANGLED)


@dataclass(frozen=True, slots=True)
class Arrival:
    """A body that a job has brought."""

    job: Job
    digest: str
    media_type: str
    text: Callable[[], str | None]
    """None for a body that is no text, or too large to read."""
    links: Sequence[Link] = ()
    base: str = ""
    size: int = 0
    is_held: bool = False
    """An earlier run has fetched the URL."""


class _News(NamedTuple):
    """The parts of a Gist that the run had not seen."""

    runs: list[int]
    rows: list[int]
    figures: list[int]
    details: list[int]

    @property
    def is_find(self) -> bool:
        return bool(self.runs) or len(self.rows) >= _ROWS_OF_A_FIND


class _Phrasing(NamedTuple):
    """As much of a Gist as the next page is compared with."""

    runs: Collection[int]
    echoes: Collection[int]
    statements: Collection[int]

    def covers(self, other: _Phrasing) -> bool:
        return not set(other.runs).difference(self.runs, self.echoes)


class Assessor:
    """What it keeps itself only saves requests. All that a resumed run needs is in the ledger."""

    def __init__(self, ledger: YieldLedger, marking: Marking, *, is_patient: bool) -> None:
        self._ledger = ledger
        self._marking = marking
        self._is_patient = is_patient
        self._wordings: dict[str, _Phrasing] = {}
        self._last: dict[str, _Phrasing] = {}
        """By account."""
        self._streaks = Counter[str]()
        self._unread = Counter[str]()

    def assess(self, arrival: Arrival) -> list[str]:
        """Gives the accounts that it has revived."""
        job, ledger = arrival.job, self._ledger
        ledger.catch_up()
        if job.role is Role.ASSET:
            # Scripts and styles may have the time in them.
            is_shown = arrival.media_type == "image/svg+xml" or not media.is_text(
                arrival.media_type
            )
            is_news = (
                is_shown and self._is_steady_on_its_page(job) and ledger.is_first(arrival.digest)
            )
            return self._credit_ancestors(job.referrer) if is_news else []
        booking = booking_of(job, ledger.traces)
        if self._is_trusted(arrival, booking):
            return []
        if (text := arrival.text()) is None:
            return self._book_file(arrival, booking)
        if arrival.media_type not in media.HTML:
            return self._book_data(arrival, booking, gists.of_data(text, job.url))
        chance = ledger.chance.get(urls.split(job.url).origin, ())
        gist = gists.of_page(steady(text), job.url, arrival.base, chance)
        return self._book_page(arrival, booking, gist, len(text))

    def _is_trusted(self, arrival: Arrival, booking: Booking) -> bool:
        """Reading is costly, so a pattern that keeps bringing pages is read ever more thinly."""
        name, url = booking.accounts[0], arrival.job.url
        if booking.lineage is not Lineage.VOUCHED:
            return False
        # What a list has shown unread, its views will seem to find.
        earned = self._streaks[name] // (32 if "?" in url else 4)
        is_dry = self._streaks.get(name) == 0
        spared = arrival.size // (_COSTLY_IF_DRY if is_dry else _COSTLY)
        allowed = min(_MOST_UNREAD, earned) + min(3 * _MOST_UNREAD, spared)
        is_trusted = self._unread[name] < allowed and not _has_twin(arrival)
        self._unread[name] = self._unread[name] + 1 if is_trusted else 0
        return is_trusted

    def _book_file(self, arrival: Arrival, booking: Booking) -> list[str]:
        job = arrival.job
        if not self._ledger.is_first(arrival.digest):
            return self._debit(job, booking, InVain(is_faint=False, mirrors_its_page=False))
        page = self._ledger.traces.get(job.referrer)
        # Each view's export is new, if only for the time in it.
        is_export = booking.step.carries and page is not None and page.is_view
        if is_export or not self._is_steady_on_its_page(job):
            return self._credit_alone(booking)
        return self._credit(job, booking)

    def _book_data(self, arrival: Arrival, booking: Booking, gist: Gist) -> list[str]:
        job, news = arrival.job, self._take_news(gist, is_page=False)
        self._count_streak(booking, is_find=news.is_find)
        if news.is_find or job.is_start:
            return self._credit(job, booking)
        self._marking.note(job.url, Barren(booking, {}, has_found=False, is_like_its_page=True))
        leads_on = any(link.role is Role.PAGE and not link.guess for link in arrival.links)
        is_export = booking.lineage in _VIEWS and booking.step.kind is not StepKind.DEEPER
        if not (is_export or leads_on) and self._ledger.is_first(arrival.digest):
            return self._credit_alone(booking)  # a text may say something new in old words
        is_faint = any(news) and booking.lineage is not Lineage.TANGLED
        is_mirror = not news.rows and len(news.figures) <= _OWN_NUMBERS
        return self._debit(job, booking, InVain(is_faint, is_mirror))

    def _book_page(self, arrival: Arrival, booking: Booking, gist: Gist, size: int) -> list[str]:
        job, news = arrival.job, self._take_news(gist, is_page=True)
        is_find = news.is_find or job.is_start
        self._count_streak(booking, is_find=is_find)
        before, wording = self._wordings.get(job.referrer), _wording_of(gist)
        is_slight = len(news.runs) + len(news.rows) <= _SLIGHT_FIND
        if not is_find or (is_slight and (booking.lineage in _VIEWS or "?" in job.url)):
            is_alike = not is_find and (before is None or before.covers(wording))
            self._marking.note(job.url, Barren(booking, gist.labels, is_find, is_alike))
            self._wordings[job.url] = wording
            if len(self._wordings) > _REMEMBERED:
                del self._wordings[next(iter(self._wordings))]
        if is_find:
            if news.runs and _has_twin(arrival):
                self._ledger.trace(job.url, Trace(sample=heapq.nsmallest(_SAMPLE, news.runs)))
            return self._credit(job, booking)
        by_chance = _by_chance(arrival, gist)
        if booking.lineage is Lineage.STRAY and self._goes_on(job, booking, gist, before):
            self._trace(job, booking, by_chance)
            return self._credit_alone(booking)
        is_mirror = self._mirrors(booking.original, gist) and not news.rows
        last, self._last[booking.accounts[0]] = self._last.get(booking.accounts[0]), wording
        in_vain = InVain(_is_faint(booking, news, wording, before, last), is_mirror, size)
        return self._debit(job, booking, in_vain, by_chance)

    def _take_news(self, gist: Gist, *, is_page: bool) -> _News:
        seen = self._ledger.seen
        found = [seen.lacks(each) for each in (gist.runs, gist.rows, gist.figures, gist.details)]
        if is_page:
            others = seen.lacks(gist.vocabulary.union(gist.echoes, gist.in_full.values()))
            # A filter's value takes a word out of a known row, and that makes it no new one.
            for numbers in found[1:3]:
                numbers[:] = [each for each in numbers if seen.lacks([gist.in_full[each]])]
        else:
            found, others = [seen.lacks([each ^ _DATA for each in kind]) for kind in found], []
        self._ledger.see([each for kind in (*found, others) for each in kind])
        return _News(*found)

    def _count_streak(self, booking: Booking, *, is_find: bool) -> None:
        name = booking.accounts[0]
        self._streaks[name] = self._streaks[name] + 1 if is_find else 0

    def _goes_on(self, job: Job, booking: Booking, gist: Gist, before: _Phrasing | None) -> bool:
        """Whether it is a further page of a list: it shows what the earlier ones did not."""
        if booking.step.kind is not StepKind.ONWARD:
            return False
        series = crc32(steps.series_of(job.url, booking.step).encode())
        own = gist.runs.difference(before.runs if before else ())
        unseen = self._ledger.seen.lacks([run ^ series for run in own])
        self._ledger.see(unseen)
        return len(unseen) >= _RUNS_OF_A_FURTHER_PAGE

    def _mirrors(self, url: str, gist: Gist) -> bool:
        page = self._ledger.traces.get(url)
        sample = page.sample if page else ()
        return 2 * sum(run in gist.runs or run in gist.echoes for run in sample) > len(sample)

    def _is_steady_on_its_page(self, job: Job) -> bool:
        page = self._ledger.traces.get(job.referrer)
        if job.role is Role.ASSET and not (page and page.accounts):
            return False  # nothing waits for the credit
        return page is None or crc32(job.asked_for.encode()) not in page.by_chance

    def _credit(self, job: Job, booking: Booking) -> list[str]:
        for name in filter(None, (*booking.accounts, booking.kin)):
            self._ledger.credit(name)
        revived = [*booking.accounts, *self._credit_ancestors(job.referrer)]
        if booking.opposite:
            self._ledger.credit(booking.opposite, is_find=False, is_fetch=False)
            revived.append(booking.opposite)
        return revived

    def _credit_alone(self, booking: Booking) -> list[str]:
        """More of its kind are worth fetching, but it is no find that other pages profit by."""
        self._ledger.credit(booking.accounts[0], is_find=False)
        return [booking.accounts[0]]

    def _credit_ancestors(self, url: str) -> list[str]:
        """A page that leads to something new was worth its request."""
        credited = list(self._uncredited(url))
        for name in credited:
            self._ledger.credit(name, is_fetch=False)
        return credited

    def _uncredited(self, url: str) -> Iterator[str]:
        for _ in range(_ANCESTORS):
            trace = self._ledger.traces.get(url)
            if trace is None or not trace.accounts:
                return
            self._ledger.trace(url, trace._replace(accounts=()))
            yield from trace.accounts
            url = trace.referrer

    def _trace(self, job: Job, booking: Booking, by_chance: Sequence[int]) -> None:
        is_view = booking.lineage in _VIEWS
        self._ledger.trace(job.url, Trace(job.referrer, booking.accounts, (), is_view, by_chance))

    def _debit(
        self, job: Job, booking: Booking, body: InVain, by_chance: Sequence[int] = ()
    ) -> list[str]:
        self._trace(job, booking, by_chance)
        is_kin_dry = bool(booking.kin) and self._ledger.accounts[booking.kin].is_spent
        if booking.kin:
            (weight,) = weights(booking, job.url, body, is_kin_dry=False)
            self._ledger.debit(booking.kin, weight, is_faint=body.is_faint)
        # Each selection may come in several spellings, of which only the first has new numbers.
        forgives = body.is_faint and booking.lineage is Lineage.TANGLED
        found = weights(booking, job.url, body, is_kin_dry=is_kin_dry)
        if self._is_patient:
            found = patiently(booking, found)
        for name, weight in zip(booking.accounts, found, strict=True):
            self._ledger.debit(name, weight, is_faint=body.is_faint, forgives=forgives)
        return []


def _wording_of(gist: Gist) -> _Phrasing:
    return _Phrasing(*(array("I", each) for each in (gist.runs, gist.echoes, gist.statements)))


def _is_faint(
    booking: Booking, news: _News, page: _Phrasing, before: _Phrasing | None, last: _Phrasing | None
) -> bool:
    """`before` is the page that links to it, and `last` the one that its account last had."""
    if booking.lineage is Lineage.TANGLED:
        # A list's counts change with its rows. Numbers that change alone are what a page shows.
        is_same_text = any(
            each and each.covers(page) and page.covers(each) for each in (before, last)
        )
        return bool(news.rows or news.figures) and is_same_text and not booking.is_nested
    if before and booking.step.kind is StepKind.ONWARD:
        # A day's reading is no less its own for having come on another day too.
        return any(news) or not set(page.statements).issubset(before.statements)
    return any(news)


def _by_chance(arrival: Arrival, gist: Gist) -> list[int]:
    """The hashes of the URLs that a page makes anew for each request, as a captcha's."""
    found = (link.url for link in arrival.links if link.url in gist.by_chance)
    return [crc32(url.encode()) for url in found][:_MOST_BY_CHANCE]


def _has_twin(arrival: Arrival) -> bool:
    url = arrival.job.url
    address = steps.address_of(url)
    stem = "/".join([address.origin, *address.stem])
    starts = (f"{stem}?", f"{stem}.")
    near = (link.url for link in arrival.links if link.url.startswith(starts) and link.url != url)
    return any(steps.address_of(each).stem == address.stem for each in near)
