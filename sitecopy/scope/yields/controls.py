"""Picks the few pages that are asked for twice, to see what they show by chance."""

from __future__ import annotations

from collections import Counter

from sitecopy.frontier.base import Job
from sitecopy.scope.yields import steps
from sitecopy.scope.yields.steps import StepKind
from sitecopy.web.documents import Role

_DUE_AT = frozenset(32 * 4**n for n in range(10))
_NESTED = 8
_FOLLOW_UPS, _MOST_FOLLOW_UPS = 3, 24


class Controls:
    """Only where URLs could multiply, and ever more rarely. A plain site gets no such request."""

    def __init__(self) -> None:
        self._nested = Counter[str]()
        self._suspects = Counter[str]()
        self._owed = self._followed_up = 0

    def follow_up(self) -> None:
        """Two answers have differed in a new place. More may, as in a list of any length."""
        self._owed = min(_FOLLOW_UPS, _MOST_FOLLOW_UPS - self._followed_up)

    def note(self, link: Job) -> None:
        """Counts the links such as `more/` on the page `/more/`."""
        if link.referrer.endswith("/") and link.url.startswith(link.referrer):
            address = steps.address_of(link.url)
            self._nested[address.origin] += address.repeats_a_name

    def is_due(self, job: Job) -> bool:
        if job.role is not Role.PAGE or not job.referrer:
            return False
        address, step = steps.address_of(job.url), steps.step_between(job.referrer, job.url)
        if step.kind is StepKind.DEEPER:
            may_multiply = address.repeats_a_name or self._nested[address.origin] >= _NESTED
        elif step.kind is StepKind.AWAY:
            may_multiply = step.carries
        else:
            may_multiply = step.only_adds or len(address.fields) > 1 or steps.is_dated(job.url)
        if not may_multiply:
            return False
        place = address.origin if step.kind is StepKind.DEEPER else steps.section_of(job.url)
        self._suspects[place] += 1
        if self._owed:
            self._owed, self._followed_up = self._owed - 1, self._followed_up + 1
            return True
        return self._suspects[place] in _DUE_AT
