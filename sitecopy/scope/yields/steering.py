"""Puts the promising URLs first, gives up those of a dry pattern, and takes them back on a find."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from enum import Enum, auto
from itertools import islice

from sitecopy.frontier.base import Frontier, Job, Mark
from sitecopy.reading import chance
from sitecopy.scope import linked_files
from sitecopy.scope.loops import notes
from sitecopy.scope.loops.markup import steady
from sitecopy.scope.yields import steps
from sitecopy.scope.yields.accounts import Booking, Lineage, booking_of
from sitecopy.scope.yields.assessor import Arrival, Assessor
from sitecopy.scope.yields.ledger import Account, Ledger
from sitecopy.site.refusal import Refusal
from sitecopy.web import urls
from sitecopy.web.documents import Link, Role

REPEATS_RULE = "repeats"
"""What it refuses is listed, but is no gap."""
RULES = (notes.RULE, REPEATS_RULE)
_LINEAGE = Mark.STRAY | Mark.TANGLED | Mark.LABEL_TRIED | Mark.NAMES_TRIED
_THINNING = 2
"""After a pattern is given up, each sample comes this many times later than the last."""
_UNPROMISING = 3
_FIRST_CONTROL = 32


class Turn(Enum):
    """What to do with a job that is not refused."""

    GO = auto()
    WAIT = auto()
    """Until another job has been answered: that may use up the pattern's account."""


class Steering:
    def __init__(
        self,
        frontier: Frontier,
        writer: str,
        is_known: Callable[[str], bool],
        is_spared: Callable[[str], bool],
        was_left: Callable[[str], bool],
    ) -> None:
        """`writer` is a fleet's name for this worker. `is_spared`: whether a URL is fetched even if
        its pattern is dry. `was_left`: whether an earlier run gave it up as a repeat.
        """
        self._frontier = frontier
        self._ledger = Ledger(frontier.memo, writer)
        self._assessor = Assessor(self._ledger, is_known)
        self._is_spared = is_spared
        self._was_left = was_left
        self._under_way: dict[str, str] = {}
        self._pending = Counter[str]()
        self._strays: dict[str, Job] = {}
        """Those that wait in the frontier, in case a better page links to them too."""
        self._revived: set[str] = set()
        self._suspects = Counter[str]()
        self.on_answer: list[Callable[[], None]] = []

    def marked(self, job: Job) -> Job:
        """A new job with its place in the queue."""
        if job.chain or job.is_start or job.role is not Role.PAGE or job.marks & Mark.REFUSED:
            return job
        marks = self._assessor.marks_for(job)
        if not marks and job.url in self._ledger.left and not self._is_twin(job):
            self._frontier.repeat(self._ledger.take_back(job.url))
        if marks or self._is_unpromising(job):
            marks |= Mark.NOT_URGENT | Mark.UNPROMISING
        elif not linked_files.is_file(Link(job.url, job.role)):
            marks |= Mark.NOT_URGENT
        job = replace(job, marks=job.marks | marks)
        if marks & Mark.STRAY:
            self._strays[job.url] = job
        return job

    def observe(self, arrival: Arrival) -> None:
        job = arrival.job
        if job.role is Role.SITEMAP:
            return
        for account in dict.fromkeys(self._assessor.assess(arrival)):
            self._revive(account, is_news=not arrival.is_held)
        if (self._strays or self._ledger.left) and self._assessor.vouches(job.url):
            self._vouch(job, (link.url for link in arrival.links if link.role is Role.PAGE))
        self.done(job)

    def judge(self, job: Job) -> Turn | Refusal:
        self._strays.pop(job.url, None)
        is_doubtful = job.marks & Mark.UNPROMISING or (
            job.marks & Mark.NOT_URGENT and "?" in job.url
        )
        if job.chain or not is_doubtful or job.url in self._under_way:
            return Turn.GO
        booking = booking_of(job)
        if booking.lineage is Lineage.VOUCHED:
            return Turn.GO
        self._ledger.catch_up()
        name, accounts = booking.accounts[0], [self._ledger.accounts[n] for n in booking.accounts]
        if self._is_dry(job, booking, accounts):
            if not self._is_spared(job.url):
                self._ledger.leave(job, booking.accounts)
                self._ledger.flush()
                return _refusal(job, booking, accounts[0])
        elif (count := self._pending[name]) and count / booking.patience + accounts[0].dryness >= 1:
            return Turn.WAIT
        self._under_way[job.url] = name
        self._pending[name] += 1
        return Turn.GO

    def done(self, job: Job) -> None:
        """The job has been answered, or has failed, which counts neither way."""
        self._ledger.flush()
        if name := self._under_way.pop(job.url, None):
            self._pending[name] -= 1
            for listener in self.on_answer:
                listener()

    def wants_control(self, job: Job) -> bool:
        """Whether to ask for a page twice. Pages whose URLs multiply may only seem to be new."""
        address = steps.address_of(job.url)
        is_near = steps.step_between(job.referrer or job.url, job.url).kind
        if job.role is not Role.PAGE or is_near is steps.StepKind.AWAY:
            return False
        if address.repeats_a_name:
            family = address.origin
        elif len(address.fields) > 1 or steps.is_dated(job.url):
            family = steps.family_of(job.url)
        else:
            return False
        self._suspects[family] += 1
        return math.log(self._suspects[family] / _FIRST_CONTROL, 2) in range(0, 20, 2)

    def control(self, url: str, first: str, second: str) -> None:
        """Takes two answers to one request."""
        if first != second and (places := chance.between(steady(first), steady(second))):
            self._ledger.note_chance(urls.split(url).origin, places)

    def _is_dry(self, job: Job, booking: Booking, accounts: list[Account]) -> bool:
        if job.marks & (Mark.TANGLED | Mark.LABEL_TRIED) == Mark.TANGLED:
            return False
        if job.url not in self._revived and self._was_left(job.url):
            return True  # or each update would take other samples
        if booking.lineage is Lineage.TWIN and accounts[0].late_finds:
            return False  # some have what their page has not, and nothing tells which
        spent = [account for account in accounts if account.is_spent]
        if spent and _is_sample(spent[-1].passed_over + 1):
            spent[-1].passed_over += 1
            return False
        return bool(spent)

    def _is_twin(self, job: Job) -> bool:
        return steps.step_between(job.referrer, job.url).only_adds

    def _is_unpromising(self, job: Job) -> bool:
        if "?" not in job.url and not job.url.startswith(job.referrer.rpartition(".")[0] + "."):
            return False
        booking = booking_of(job)
        account = self._ledger.accounts.get(booking.accounts[0])
        if booking.lineage is Lineage.TWIN and booking.step.kind is not steps.StepKind.ONWARD:
            return not (account and account.late_finds)
        return account is not None and account.in_vain >= _UNPROMISING

    def _revive(self, account: str, *, is_news: bool) -> None:
        """As many as the account can bear. The next find brings the next of them."""
        left = iter(self._ledger.left_of(account))
        if (first := next(left, None)) is None:
            return
        booking = booking_of(self._ledger.left[first][0])
        is_for_good = booking.lineage is Lineage.TWIN and self._ledger.accounts[account].late_finds
        for url in [first, *islice(left, None if is_for_good else booking.patience - 1)]:
            if is_news or not self._was_left(url):
                self._revived.add(url)
                self._frontier.repeat(self._ledger.take_back(url))

    def _vouch(self, page: Job, links: Iterable[str]) -> None:
        for url in links:
            job = self._strays.pop(url, None)
            left = self._ledger.left.get(url)
            if job := job or (left[0] if left and left[0].marks & Mark.STRAY else None):
                self._frontier.offer([replace(job, marks=job.marks & ~_LINEAGE)])
                if left:
                    self._frontier.repeat(self._ledger.take_back(url))


def _is_sample(number: int) -> bool:
    return number > 2 and int(math.log(number, _THINNING)) > int(math.log(number - 1, _THINNING))


def _refusal(job: Job, booking: Booking, account: Account) -> Refusal:
    pattern = steps.pattern_of(job.url)
    # An empty month repeats nothing, and says nothing about the years beyond it.
    is_sequence = steps.differ_in_digits(job.referrer, job.url)
    has_own = account.late_finds or 2 * account.faint > account.in_vain
    if booking.lineage is Lineage.STRAY and (is_sequence or has_own):
        return notes.cut(f"{pattern} goes on with nothing new")
    return Refusal(REPEATS_RULE, f"{pattern} only repeats what is saved", notes.REMEDY)
