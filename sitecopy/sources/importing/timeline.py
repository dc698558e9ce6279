"""Divides the records of an import, in the order of their dates, into runs."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable
from typing import NamedTuple

from sitecopy.store.imports import TimelineStep

_ONE_VISIT = 3600.0
"""Within this many seconds, a repeated answer or a second try belongs to the same crawl."""


class _Pause(NamedTuple):
    before: tuple[float, int]
    """The date and number of the record that it comes before."""
    length: float


def run_starts(steps: Iterable[TimelineStep]) -> set[int]:
    """The numbers of the records that begin a run, but for the first.

    A run holds one answer for each URL. Between two answers, it ends at the longest pause, which
    is where one crawl ended and the next began.
    """
    starts: set[int] = set()
    start, last = (float("-inf"), 0), None
    pauses: list[_Pause] = []  # each is longer than all that follow it
    for step in steps:
        pause = _Pause((step.fetched, step.number), 0 if last is None else step.fetched - last)
        while pauses and pauses[-1].length <= pause.length:
            pauses.pop()
        pauses.append(pause)
        last = step.fetched
        if step.earlier is None or step.earlier < start:
            continue
        is_later_visit = step.fetched - step.earlier[0] > _ONE_VISIT
        if is_later_visit or (step.differs and not step.follows_failure):
            start = pauses[bisect_right(pauses, step.earlier, key=lambda one: one.before)].before
            starts.add(start[1])
    return starts
