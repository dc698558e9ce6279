"""Puts the promising URLs first, gives up those of a dry pattern, and takes them back on a find."""

from __future__ import annotations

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
from sitecopy.scope.yields.controls import Controls
from sitecopy.scope.yields.ledger import PatternAccount, YieldLedger
from sitecopy.scope.yields.marking import Marking
from sitecopy.site.refusal import Refusal
from sitecopy.web import urls
from sitecopy.web.documents import Link, Role

REPEATS_RULE = "repeats"
"""What it refuses is listed, but is no gap."""
RULES = (notes.RULE, REPEATS_RULE)
_VOUCHED = Mark.STRAY - 1 | 3 << Mark.RANK
"""The marks that a URL may keep when a better page links to it."""
_NO_FILE, _UNPROMISING = 1, 2
_DISAPPOINTING = 3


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
        *,
        is_like_wget: bool = False,
    ) -> None:
        """`writer` is a fleet's name for this worker. `is_spared`: whether a URL is fetched even if
        its pattern is dry. `was_left`: whether an earlier run gave it up as a repeat.

        If it `is_like_wget`, the queue keeps its order, and only what may have no end is given up.
        """
        self._frontier = frontier
        self._ledger = YieldLedger(frontier.memo, writer)
        self._marking = Marking(self._ledger, is_known)
        self._assessor = Assessor(self._ledger, self._marking, is_patient=is_like_wget)
        self._is_like_wget = is_like_wget
        self._is_spared = is_spared
        self._was_left = was_left
        self._under_way: dict[str, str] = {}
        self._pending = Counter[str]()
        self._strays: dict[str, Job] = {}
        """Those that wait in the frontier, in case a better page links to them too."""
        self._revived: set[str] = set()
        self._controls = Controls()
        self.on_answer: list[Callable[[], None]] = []

    def marked(self, job: Job) -> Job:
        """A new job with its place in the queue."""
        if not _is_judged(job):
            return job
        self._controls.note(job)
        marks = self._marking.marks_for(job)
        if not marks and job.url in self._ledger.left and not self._is_twin(job):
            self._frontier.repeat(self._ledger.take_back(job.url))
        rank = 0 if self._is_like_wget else self._rank(job, marks)
        job = replace(job, marks=job.marks | marks | rank << Mark.RANK)
        if marks & Mark.STRAY:
            self._strays[job.url] = job
        return job

    def observe(self, arrival: Arrival) -> None:
        job = arrival.job
        if job.role is Role.SITEMAP:
            return
        self._marking.note(job.url, None)
        for account in dict.fromkeys(self._assessor.assess(arrival)):
            self._revive(account, is_news=not arrival.is_held)
        if (self._strays or self._ledger.left) and self._marking.vouches(job.url):
            self._vouch(link.url for link in arrival.links if link.role is Role.PAGE)
        self.done(job)

    def judge(self, job: Job) -> Turn | Refusal:
        self._strays.pop(job.url, None)
        if not _is_judged(job) or job.url in self._under_way:
            return Turn.GO
        booking = booking_of(job, self._ledger.traces)
        if booking.lineage is Lineage.VOUCHED:
            return Turn.GO
        self._ledger.catch_up()
        name, accounts = booking.accounts[0], [self._ledger.accounts[n] for n in booking.accounts]
        if self._is_dry(job, booking, accounts):
            if not self._is_spared(job.url):
                self._ledger.leave(job, booking.accounts)
                self._ledger.flush()
                return _refusal(job, booking, max(accounts, key=lambda each: each.dryness))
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
        return self._controls.is_due(job)

    def control(self, url: str, first: str, second: str) -> None:
        """Takes two answers to one request."""
        origin = urls.split(url).origin
        places = chance.between(steady(first), steady(second)) if first != second else set()
        if places := places - self._ledger.chance.get(origin, set()):
            self._ledger.note_chance(origin, places)
            self._controls.follow_up()

    def _is_dry(self, job: Job, booking: Booking, accounts: list[PatternAccount]) -> bool:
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

    def _rank(self, job: Job, marks: int) -> int:
        """Each doubt is one more bit, so a URL that is met twice keeps its better rank."""
        if marks or self._is_unpromising(job):
            return marks // Mark.STRAY << 2 | _UNPROMISING | _NO_FILE
        return 0 if linked_files.is_file(Link(job.url, job.role)) else _NO_FILE

    def _is_unpromising(self, job: Job) -> bool:
        if "?" not in job.url and not job.url.startswith(job.referrer.rpartition(".")[0] + "."):
            return False
        booking = booking_of(job, self._ledger.traces)
        account = self._ledger.accounts.get(booking.accounts[0])
        if booking.lineage is Lineage.TWIN:
            return not (account and account.late_finds)
        is_dry = account is not None and account.in_vain >= _DISAPPOINTING
        return is_dry or steps.is_carried_on(job.referrer, job.url)

    def _revive(self, account: str, *, is_news: bool) -> None:
        """As many as the account can bear. The next find brings the next of them."""
        left = iter(self._ledger.left_of(account))
        if (first := next(left, None)) is None:
            return
        booking = booking_of(self._ledger.left[first][0], self._ledger.traces)
        is_for_good = booking.lineage is Lineage.TWIN and self._ledger.accounts[account].late_finds
        for url in [first, *islice(left, None if is_for_good else booking.patience - 1)]:
            if is_news or not self._was_left(url):
                self._revived.add(url)
                self._frontier.repeat(self._ledger.take_back(url))

    def _vouch(self, links: Iterable[str]) -> None:
        for url in links:
            job = self._strays.pop(url, None)
            left = self._ledger.left.get(url)
            if job := job or (left[0] if left and left[0].marks & Mark.STRAY else None):
                self._frontier.offer([replace(job, marks=job.marks & _VOUCHED)])
                if left:
                    self._frontier.repeat(self._ledger.take_back(url))


def _is_judged(job: Job) -> bool:
    """Whether it is for a link that may lead to more links."""
    is_link = job.role is Role.PAGE and not (job.chain or job.is_start)
    return is_link and not job.marks & (Mark.REFUSED | Mark.ONLY_A_FILE)


def _is_sample(number: int) -> bool:
    """Of a pattern that has been given up: the 4th URL, the 8th, the 16th and so on."""
    return number > 2 and number.bit_count() == 1


def _refusal(job: Job, booking: Booking, account: PatternAccount) -> Refusal:
    pattern = steps.pattern_of(job.url)
    # An empty month repeats nothing, and says nothing about the years beyond it.
    is_sequence = steps.differ_in_digits(job.referrer, job.url)
    is_faint = booking.lineage is not Lineage.TWIN and 2 * account.faint > account.in_vain
    if is_faint or (booking.lineage is Lineage.STRAY and (is_sequence or account.late_finds)):
        return notes.cut(f"{pattern} goes on with nothing new")
    return Refusal(REPEATS_RULE, f"{pattern} only repeats what is saved", notes.REMEDY)
