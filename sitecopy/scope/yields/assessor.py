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
from sitecopy.scope.yields.accounts import Booking, InVain, Lineage, booking_of, patiently, weights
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


class _Wording(NamedTuple):
    runs: frozenset[int]
    echoes: frozenset[int]
    statements: frozenset[int]

    def covers(self, other: _Wording) -> bool:
        return other.runs - self.runs <= self.echoes


class Assessor:
    """What it keeps itself only saves work. All that a resumed run needs is in the ledger."""

    def __init__(
        self, ledger: Ledger, is_known: Callable[[str], bool], *, is_patient: bool
    ) -> None:
        """`is_known`: whether any page links to a URL."""
        self._ledger = ledger
        self._is_known = is_known
        self._is_patient = is_patient
        self._barren: dict[str, _Barren] = {}
        self._wordings: dict[str, _Wording] = {}
        self._streaks = Counter[str]()
        self._unread = Counter[str]()

    def assess(self, arrival: Arrival) -> list[str]:
        """Gives the accounts that it has revived."""
        job = arrival.job
        if job.role is Role.ASSET:
            page = self._barren.get(job.referrer)
            is_news = page and job.asked_for in page.files and self._is_new_file(arrival)
            return self._credit_ancestors(job.referrer) if is_news else []
        booking = booking_of(job, self._ledger.traces)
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
        is_tab = marks & Mark.TANGLED and steps.have_one_path(job.referrer, job.url)
        if not (label and is_tab and self._is_new(said)):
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
        kinds = gist.runs, gist.rows, gist.figures, gist.details
        runs, rows, figures, details = (self._news(each, is_page) for each in kinds)
        others = self._ledger.seen.lacks(gist.vocabulary | gist.echoes) if is_page else []
        self._ledger.see([*runs, *rows, *figures, *details, *others])
        is_find = bool(runs) or len(rows) >= _ROWS_OF_A_FIND or job.is_start
        self._count_streak(job, booking, is_find=is_find)

        before = self._wordings.get(job.referrer)
        wording = _Wording(*map(frozenset, (gist.runs, gist.echoes, gist.statements)))
        is_view = booking.lineage in (Lineage.TWIN, Lineage.TANGLED) or "?" in job.url
        if is_find and not (is_view and len(runs) + len(rows) <= _SLIGHT_FIND):
            self._barren.pop(job.url, None)
        else:
            is_alike = not is_find and (before is None or before.covers(wording))
            page = _Barren(booking, gist.labels, gist.files, is_find, is_alike)
            _remember(self._barren, job.url, page)
            _remember(self._wordings, job.url, wording)
        if is_find:
            if runs and _has_twin(arrival):
                self._ledger.trace(job.url, Trace("", (), heapq.nsmallest(_SAMPLE, runs)))
            return self._credit(job, booking)
        if (
            before
            and booking.lineage is Lineage.STRAY
            and self._goes_on(job, booking, gist, before)
        ):
            self._ledger.trace(job.url, Trace(job.referrer, booking.accounts, ()))
            self._ledger.credit(booking.accounts[0], is_find=False)
            return [booking.accounts[0]]

        is_faint = bool(rows or figures or details)
        if not is_page:
            is_mirror = not rows and len(figures) <= _OWN_NUMBERS
            is_export = booking.lineage is Lineage.TANGLED
            return self._debit(job, booking, InVain(is_faint and not is_export, is_mirror))
        if booking.lineage is Lineage.TANGLED:
            # A list's counts change with its rows. Numbers that change alone are what it shows.
            is_same_text = bool(before and before.covers(wording) and wording.covers(before))
            is_faint = bool(rows or figures) and is_same_text and not booking.is_nested
        elif before and booking.step.kind is StepKind.ONWARD:
            # A day's reading is no less its own for having come on another day too.
            is_faint = is_faint or not wording.statements <= before.statements
        is_mirror = self._mirrors(booking.original, gist) and not rows
        return self._debit(job, booking, InVain(is_faint, is_mirror, size))

    def _count_streak(self, job: Job, booking: Booking, *, is_find: bool) -> None:
        name = booking.accounts[0]
        streak = self._streaks[name] = self._streaks[name] + 1 if is_find else 0
        # What a list has shown unread, its views will seem to find.
        self._unread[name] = min(streak // (32 if "?" in job.url else 4), _MOST_UNREAD)

    def _news(self, hashes: Collection[int], is_page: bool) -> list[int]:
        unseen = self._ledger.seen.lacks(hashes)
        return unseen if is_page else self._ledger.seen.lacks([each ^ _DATA for each in unseen])

    def _goes_on(self, job: Job, booking: Booking, gist: Gist, before: _Wording) -> bool:
        """Whether it is a further page of a list: it shows what the earlier ones did not."""
        if booking.step.kind is not StepKind.ONWARD:
            return False
        series = crc32(steps.series_of(job.url, booking.step).encode())
        unseen = self._ledger.seen.lacks([run ^ series for run in gist.runs - before.runs])
        self._ledger.see(unseen)
        return len(unseen) >= _RUNS_OF_A_FURTHER_PAGE

    def _mirrors(self, url: str, gist: Gist) -> bool:
        page = self._ledger.traces.get(url)
        sample = page.sample if page else ()
        return 2 * sum(run in gist.runs or run in gist.echoes for run in sample) > len(sample)

    def _is_view(self, page: _Barren, job: Job, step: Step, label: str) -> bool:
        """Whether the link shows the same things in another way, and so may multiply."""
        address, came_by = steps.address_of(job.url), page.booking
        if steps.is_carried_on(job.referrer, job.url) and self._is_known(job.url.partition("?")[0]):
            return True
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
        # Each selection may come in several spellings, of which only the first has new numbers.
        forgives = body.is_faint and booking.lineage is Lineage.TANGLED
        found = weights(booking, job.url, body, is_kin_dry=is_kin_dry)
        if self._is_patient:
            found = patiently(booking, found)
        for name, weight in zip(booking.accounts, found, strict=True):
            self._ledger.debit(name, weight, is_faint=body.is_faint, forgives=forgives)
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
