"""Marks the links of a page that has brought nothing, or next to nothing."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from sitecopy.frontier.base import Job, Mark
from sitecopy.scope.yields import steps
from sitecopy.scope.yields.accounts import Booking, Lineage
from sitecopy.scope.yields.ledger import YieldLedger
from sitecopy.scope.yields.steps import LinkStep, StepKind

_REMEMBERED = 512
"""Pages. More than can be in hand at once, with links yet to be offered."""
_LABELS_OF_A_STEP = 8
_NUMBER = re.compile(r"[1-9]\d*")


class Barren(NamedTuple):
    """A page that does not vouch for all of its links."""

    booking: Booking
    labels: dict[str, str]
    has_found: bool
    """It vouches for all but its own views."""
    is_like_its_page: bool


class Marking:
    def __init__(self, ledger: YieldLedger, is_known: Callable[[str], bool]) -> None:
        """`is_known`: whether any page links to a URL."""
        self._ledger = ledger
        self._is_known = is_known
        self._pages: dict[str, Barren] = {}
        self._labels = Counter[tuple[str, tuple[str, ...]]]()

    def note(self, url: str, page: Barren | None) -> None:
        """None is for a page that vouches for its links."""
        self._pages.pop(url, None)
        if page:
            self._pages[url] = page
        if len(self._pages) > _REMEMBERED:
            del self._pages[next(iter(self._pages))]

    def vouches(self, url: str) -> bool:
        return url not in self._pages

    def marks_for(self, link: Job) -> int:
        page = self._pages.get(link.referrer)
        if page is None:
            return 0
        step, label = steps.step_between(link.referrer, link.url), page.labels.get(link.url, "")
        if self._is_view(page, link, step, label):
            marks = Mark.STRAY | Mark.TANGLED
        elif page.has_found:
            return 0
        else:
            marks = Mark.STRAY
        is_tab = label and marks & Mark.TANGLED and steps.have_one_path(link.referrer, link.url)
        if not (is_tab and self._is_untried(link, step, label)):
            marks |= Mark.LABEL_TRIED
        names = sorted({name for name, _ in steps.address_of(link.url).fields})
        is_new_pattern = self._ledger.is_first(f"{steps.family_of(link.url)} {names}")
        return marks if is_new_pattern else marks | Mark.NAMES_TRIED

    def _is_untried(self, link: Job, step: LinkStep, label: str) -> bool:
        """A tab that says "3 closed" may have what one that says "0 closed" has not."""
        section = steps.section_of(link.url)
        # A facet has a label for each of its values.
        if self._labels[section, step.changed] >= _LABELS_OF_A_STEP:
            return False
        is_untried = self._ledger.is_first(f"{section} {_NUMBER.sub('1', label)}")
        self._labels[section, step.changed] += is_untried
        return is_untried

    def _is_view(self, page: Barren, link: Job, step: LinkStep, label: str) -> bool:
        """Whether the link shows the same things in another way, and so may multiply."""
        fields, bare = steps.address_of(link.url).fields, link.url.partition("?")[0]
        if steps.is_carried_on(link.referrer, link.url) and self._is_known(bare):
            return True
        if step.kind is StepKind.ONWARD:
            return not (page.has_found or _walks_on(page.booking, link, step, label))
        if step.kind is StepKind.VIEW or step.carries:
            # The plain page is what the others are views of.
            return bool(fields) or not steps.have_one_path(link.referrer, link.url)
        if fields:
            return not page.has_found and self._is_known(bare)
        may_nest = link.url.endswith("/") or steps.address_of(link.url).repeats_a_name
        return step.kind is StepKind.DEEPER and may_nest and page.is_like_its_page


def _walks_on(came_by: Booking, link: Job, step: LinkStep, label: str) -> bool:
    """Whether an onward step is one along a list or a calendar, and no filter by number."""
    fields = steps.address_of(link.url).fields
    if came_by.lineage is Lineage.TANGLED:
        return not fields
    is_same_walk = came_by.step.kind is StepKind.ONWARD and {*step.changed} & {
        *came_by.step.changed
    }
    if is_same_walk or all(name in step.changed for name, _ in fields):
        return True
    if steps.is_dated(link.referrer) and not step.only_adds:
        return True  # a calendar goes on by days, months and years in turn
    is_pager = not any(map(str.isalpha, label)) or steps.is_next(link.referrer, link.url)
    return came_by.lineage is not Lineage.STRAY and (is_pager or steps.is_dated(link.url))
