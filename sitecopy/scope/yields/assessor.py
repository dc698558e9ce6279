"""Books what each answer brings to its pattern, and marks the links of those that bring nothing."""

from __future__ import annotations

import heapq
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar
from zlib import crc32

from sitecopy.frontier.base import Job, Mark
from sitecopy.reading import gist as gists
from sitecopy.reading.gist import Gist
from sitecopy.scope.loops.markup import steady
from sitecopy.scope.yields import steps
from sitecopy.scope.yields.accounts import Booking, InVain, Lineage, booking_of, weights
from sitecopy.scope.yields.ledger import Ledger, Trace
from sitecopy.scope.yields.steps import Step, StepKind
from sitecopy.web import media, urls
from sitecopy.web.documents import Link, Role

_T = TypeVar("_T")
_ROWS_OF_A_FIND = 12
_SLIGHT_FIND = 8
"""Runs. A view with no more new ones has brought its own caption."""
_OWN_NUMBERS = 4
"""An export may have so many that no page shows: its time, its length, a few ids."""
_SAMPLE = 12
_RUNS_OF_A_FURTHER_PAGE = 3
_ANCESTORS = 4
_MOST_UNREAD = 15
_REMEMBERED = 1024
_DATA = 0x5BD1E995
"""Sets a data file's hashes apart, since a feed or an export does not stand in for a page."""
_NUMBER = re.compile(r"[1-9]\d*")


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
    is_held: bool = False
    """An earlier run has fetched the URL."""


class _Barren(NamedTuple):
    """A page that does not vouch for all of its links."""

    booking: Booking
    labels: dict[str, str]
    files: set[str]
    has_found: bool
    """It vouches for all but its own views."""
    is_like_its_page: bool


class Assessor:
    def __init__(self, ledger: Ledger, is_known: Callable[[str], bool]) -> None:
        """`is_known`: whether any page links to a URL."""
        self._ledger = ledger
        self._is_known = is_known
        self._barren: dict[str, _Barren] = {}
        self._prints: dict[str, frozenset[int]] = {}
        """The runs of the last few pages that brought nothing."""
        self._streaks = Counter[str]()
        self._unread = Counter[str]()

    def assess(self, arrival: Arrival) -> list[str]:
        """Gives the accounts that it has revived."""
        job = arrival.job
        if job.role is Role.ASSET:
            page = self._barren.get(job.referrer)
            is_news = page and job.asked_for in page.files and self._is_new_file(arrival)
            return self._credit_ancestors(job.referrer) if is_news else []
        booking = booking_of(job)
        if self._is_trusted(arrival, booking):
            return []
        self._ledger.catch_up()
        if (text := arrival.text()) is None:
            # A view's export often has the time in it.
            if booking.step.carries or not self._is_new_file(arrival):
                return self._debit(job, booking, InVain(is_faint=False, mirrors_its_page=False))
            return self._credit(job, booking)
        if arrival.media_type in media.HTML:
            chance = self._ledger.chance.get(urls.split(job.url).origin, ())
            gist = gists.of_page(steady(text), job.url, arrival.base, chance)
        else:
            gist = gists.of_data(text, job.url)
        return self._book(arrival, booking, gist, len(text))

    def marks_for(self, job: Job) -> int:
        """Those that a link gets from the page that it is on."""
        page = self._barren.get(job.referrer)
        if page is None:
            return 0
        step, label = steps.step_between(job.referrer, job.url), page.labels.get(job.url, "")
        if self._is_view(page, job, step, label):
            marks = Mark.STRAY | Mark.TANGLED
        elif page.has_found:
            return 0
        else:
            marks = Mark.STRAY
        family, names = steps.family_of(job.url), {n for n, _ in steps.address_of(job.url).fields}
        # "3 closed" may have what "0 closed" has not.
        said = f"{steps.section_of(job.url)} {_NUMBER.sub('1', label)}"
        if not (label and marks & Mark.TANGLED and self._is_new(said)):
            marks |= Mark.LABEL_TRIED
        return marks if self._is_new(f"{family} {sorted(names)}") else marks | Mark.NAMES_TRIED

    def vouches(self, url: str) -> bool:
        return url not in self._barren

    def _is_trusted(self, arrival: Arrival, booking: Booking) -> bool:
        """Reading is costly, so a pattern that keeps bringing pages is read ever more thinly."""
        name, url = booking.accounts[0], arrival.job.url
        if booking.lineage is not Lineage.VOUCHED or not self._unread[name] or _has_twin(arrival):
            return False
        self._unread[name] -= 1
        self._barren.pop(url, None)
        return True

    def _book(self, arrival: Arrival, booking: Booking, gist: Gist, size: int) -> list[str]:
        job, is_page = arrival.job, arrival.media_type in media.HTML
        runs, rows, details = (self._news(s, is_page) for s in (gist.runs, gist.rows, gist.details))
        others = self._ledger.seen.lacks(gist.vocabulary | gist.echoes) if is_page else []
        self._ledger.see([*runs, *rows, *details, *others])
        is_find = bool(runs) or len(rows) >= _ROWS_OF_A_FIND or job.is_start
        is_view = booking.lineage in (Lineage.TWIN, Lineage.TANGLED) or "?" in job.url
        name = booking.accounts[0]
        self._streaks[name] = self._streaks[name] + 1 if is_find else 0
        self._unread[name] = min(self._streaks[name] // (32 if "?" in job.url else 4), _MOST_UNREAD)

        content = frozenset(gist.runs | gist.details)
        if is_find and not (is_view and len(runs) + len(rows) <= _SLIGHT_FIND):
            self._barren.pop(job.url, None)
        else:
            before = self._prints.get(job.referrer)
            is_alike = not is_find and (before is None or gist.runs <= before)
            _remember(
                self._barren, job.url, _Barren(booking, gist.labels, gist.files, is_find, is_alike)
            )
            _remember(self._prints, job.url, content)
        if is_find:
            if runs and _has_twin(arrival):
                self._ledger.trace(job.url, Trace("", (), heapq.nsmallest(_SAMPLE, runs)))
            return self._credit(job, booking)
        if booking.lineage is Lineage.STRAY and self._goes_on(job, booking.step, gist):
            self._ledger.trace(job.url, Trace(job.referrer, booking.accounts, ()))
            self._ledger.credit(name, is_find=False)
            return [name]
        is_faint = bool(rows or details)
        if is_page:
            in_vain = InVain(is_faint, self._mirrors(job, gist), size)
        else:
            in_vain = InVain(is_faint, not rows and len(details) <= _OWN_NUMBERS)
        return self._debit(job, booking, in_vain)

    def _news(self, hashes: Collection[int], is_page: bool) -> list[int]:
        unseen = self._ledger.seen.lacks(hashes)
        return unseen if is_page else self._ledger.seen.lacks([each ^ _DATA for each in unseen])

    def _goes_on(self, job: Job, step: Step, gist: Gist) -> bool:
        """Whether it is a further page of a list: it shows what the earlier ones did not."""
        before = self._prints.get(job.referrer)
        if step.kind is not StepKind.ONWARD or before is None:
            return False
        series = crc32(steps.series_of(job.url, step).encode())
        unseen = self._ledger.seen.lacks([run ^ series for run in gist.runs - before])
        self._ledger.see(unseen)
        return len(unseen) >= _RUNS_OF_A_FURTHER_PAGE

    def _mirrors(self, job: Job, gist: Gist) -> bool:
        page = self._ledger.traces.get(job.referrer)
        sample = page.sample if page else ()
        return 2 * sum(run in gist.runs or run in gist.echoes for run in sample) > len(sample)

    def _is_view(self, page: _Barren, job: Job, step: Step, label: str) -> bool:
        """Whether the link shows the same things in another way, and so may multiply."""
        address, came_by = steps.address_of(job.url), page.booking
        if step.kind is StepKind.ONWARD:
            if page.has_found:
                return False
            if came_by.lineage is Lineage.TANGLED:
                return bool(address.fields)
            is_same_walk = came_by.step.kind is StepKind.ONWARD and not set(
                step.changed
            ).isdisjoint(came_by.step.changed)
            if is_same_walk or all(name in step.changed for name, _ in address.fields):
                return False
            is_pager = (
                not any(map(str.isalpha, label))
                or steps.is_dated(job.url)
                or steps.is_next(job.referrer, job.url)
            )
            return came_by.lineage is Lineage.STRAY or not is_pager
        if step.kind is StepKind.VIEW or step.carries:
            return True
        if address.fields:
            return not page.has_found and self._is_known(job.url.partition("?")[0])
        return step.kind is StepKind.DEEPER and page.is_like_its_page

    def _is_new_file(self, arrival: Arrival) -> bool:
        return self._is_new(arrival.digest)

    def _is_new(self, text: str) -> bool:
        data = text.encode(errors="replace")
        unseen = self._ledger.seen.lacks([crc32(data), crc32(data[::-1])])
        self._ledger.see(unseen)
        return bool(unseen)

    def _credit(self, job: Job, booking: Booking) -> list[str]:
        for name in filter(None, (*booking.accounts, booking.kin)):
            self._ledger.credit(name)
        return [*booking.accounts, *self._credit_ancestors(job.referrer)]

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

    def _debit(self, job: Job, booking: Booking, body: InVain) -> list[str]:
        self._ledger.trace(job.url, Trace(job.referrer, booking.accounts, ()))
        is_kin_dry = bool(booking.kin) and self._ledger.accounts[booking.kin].is_spent
        if booking.kin:
            (weight,) = weights(booking, job.url, body, is_kin_dry=False)
            self._ledger.debit(booking.kin, weight, is_faint=body.is_faint)
        found = weights(booking, job.url, body, is_kin_dry=is_kin_dry)
        for name, weight in zip(booking.accounts, found, strict=True):
            self._ledger.debit(name, weight, is_faint=body.is_faint)
        return []


def _has_twin(arrival: Arrival) -> bool:
    url = arrival.job.url
    address = steps.address_of(url)
    stem = "/".join([address.origin, *address.stem])
    starts = (f"{stem}?", f"{stem}.")
    return any(link.url.startswith(starts) and link.url != url for link in arrival.links)


def _remember(recent: dict[str, _T], url: str, value: _T) -> None:
    recent[url] = value
    if len(recent) > _REMEMBERED:
        del recent[next(iter(recent))]
