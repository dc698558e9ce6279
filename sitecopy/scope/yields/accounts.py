"""Which accounts a URL is booked to, and what a fetch in vain weighs there.

A page that brings something can have only so many links, so those are safe to follow. What has no
end is a page that brings nothing and links to more such pages.
"""

from __future__ import annotations

from collections.abc import Container
from enum import Enum, auto
from typing import NamedTuple

from sitecopy.frontier.base import Job, Mark
from sitecopy.scope.yields import steps
from sitecopy.scope.yields.steps import LinkStep, StepKind

_TWINS = 24
_TWINS_OF_DRY_KIN = 2
_VIEWS_BY_ONE_STEP = 10
_VIEWS_OF_A_SECTION = 30
_STRAYS = 120
_FAINT_VIEWS = 1000
_FAINT = 5000
_SLIGHT_PAGES = 600
_SLIGHT_VIEWS = 450
_TELLING = 3000
"""Characters. That a smaller page has nothing new says little, and it costs the server little."""


class Lineage(Enum):
    """How the crawl came by a URL."""

    VOUCHED = auto()
    """A page that brought something links to it. It is never given up."""
    TWIN = auto()
    """As that, but it is the page's own URL with a little added."""
    STRAY = auto()
    """Only pages that brought nothing link to it."""
    TANGLED = auto()
    """As that, and it is another view of such a page."""


class Booking(NamedTuple):
    lineage: Lineage
    step: LinkStep
    accounts: tuple[str, ...]
    """Its pattern's, and then perhaps that of the pattern's section."""
    kin: str = ""
    """For a twin, the account of those with any value. It only shortens the patience."""
    original: str = ""
    """For a twin, the page that it may only repeat."""
    is_nested: bool = False
    """Its path has grown by a name that was in it already."""
    opposite: str = ""
    """The account of the other direction. A find revives it too: a step back may fill a hole."""

    @property
    def patience(self) -> int:
        """The fewest fetches that can use up its pattern's account."""
        least = {Lineage.TWIN: _TWINS, Lineage.TANGLED: _VIEWS_BY_ONE_STEP}
        return least.get(self.lineage, _STRAYS)


class InVain(NamedTuple):
    """A body with nothing new to read."""

    is_faint: bool
    """It has a number or an attribute that no other has."""
    mirrors_its_page: bool
    page_size: int = _TELLING


def booking_of(job: Job, originals: Container[str]) -> Booking:
    """`originals` are pages that may have twins."""
    url = job.asked_for
    step, family = steps.step_between(job.referrer or url, url), steps.family_of(url)
    changed = "&".join(step.changed)
    if job.marks & Mark.TANGLED:
        section = steps.section_of(url)
        if step.kind is StepKind.DEEPER and not step.changed:
            section, changed = steps.address_of(url).origin, family
        accounts = f"views {section} {changed}", f"views {section}"
        is_nested = step.kind is StepKind.DEEPER and steps.address_of(url).repeats_a_name
        return Booking(Lineage.TANGLED, step, accounts, is_nested=is_nested)
    fields = steps.address_of(url).fields
    if job.marks & Mark.STRAY:
        is_back = step.kind is StepKind.ONWARD and steps.counts_down(job.referrer, url)
        own, opposite = (f"strays {family} {bool(fields)} {way}" for way in (is_back, not is_back))
        return Booking(Lineage.STRAY, step, (own,), opposite=opposite)
    page, bare = job.referrer, url.partition("?")[0]
    if steps.is_carried_on(page, url) and bare in originals:
        page, step = bare, steps.step_between(bare, url)
    if step.only_adds:
        # `action=edit` says nothing about `action=history`.
        added = set(fields) - set(steps.address_of(page).fields)
        values = sorted(value for _, value in added if value.isalpha())
        kin = f"twins {family} {'&'.join(step.changed)}"
        return Booking(Lineage.TWIN, step, (f"{kin} {values}",), kin if values else "", page)
    names = sorted({name for name, _ in fields})
    return Booking(Lineage.VOUCHED, step, (f"pages {family} {names}",))


def weights(booking: Booking, url: str, body: InVain, *, is_kin_dry: bool) -> tuple[float, ...]:
    """For each of the booking's accounts."""
    telling = 1 if booking.is_nested else min(1, body.page_size / _TELLING) ** 2
    if booking.lineage is Lineage.TANGLED:
        if body.is_faint:
            return 1 / _FAINT_VIEWS, 1 / _FAINT_VIEWS
        by_step, by_section = telling / _VIEWS_BY_ONE_STEP, telling / _VIEWS_OF_A_SECTION
        return max(by_step, 1 / _SLIGHT_VIEWS), max(by_section, 1 / _SLIGHT_VIEWS)
    if booking.lineage is Lineage.TWIN:
        return (body.mirrors_its_page / (_TWINS_OF_DRY_KIN if is_kin_dry else _TWINS),)
    if booking.lineage is Lineage.VOUCHED:
        return (0,)
    if steps.is_dated(url):
        return (1 / (_FAINT_VIEWS if body.is_faint else _STRAYS),)
    return (1 / _FAINT if body.is_faint else max(telling / _STRAYS, 1 / _SLIGHT_PAGES),)


def patiently(booking: Booking, usual: tuple[float, ...]) -> tuple[float, ...]:
    """The weights for one who wants every URL of a site that has an end."""
    if booking.lineage is Lineage.TWIN:
        return (0,)
    if booking.lineage is Lineage.TANGLED and not booking.is_nested:
        return tuple(min(weight, 1 / _FAINT_VIEWS) for weight in usual)
    return usual
