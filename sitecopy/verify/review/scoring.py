"""How far a page of the copy is from the site's: by pixels, words and failed requests."""

from __future__ import annotations

import math
import operator
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import reduce
from typing import NamedTuple

from PIL import Image, ImageChops

from sitecopy.render.tab import SAME_TEXT, without_clocks
from sitecopy.store.renderings import Seen
from sitecopy.util.text import plural
from sitecopy.verify.review.camera import Shot

DIFFERS = 0.05
BROKEN = 0.4

_CELL = 16
_TOLERANCE = 24
"""Of 255. JPEG and the smoothing of letters stay below it."""
# For each of the browser's types: what a reader calls it, and what the lack of one costs.
_PARTS = {
    "stylesheet": ("style sheet", 0.2),
    "image": ("picture", 0.08),
    "script": ("script", 0.1),
    "document": ("frame", 0.08),
    "font": ("font", 0.02),
    "fetch": ("data file", 0.05),
    "xhr": ("data file", 0.05),
}
_SHOWN = ("stylesheet", "image")
"""A reader misses these whatever the reason, whereas a tracker's script is left out on purpose."""


class Grade(StrEnum):
    """The values are those of `grade` in review.json."""

    SAME = "same"
    DIFFERS = "differs"
    BROKEN = "broken"


class Blemish(NamedTuple):
    """One thing amiss, with a weight from 0 to 1."""

    weight: float
    note: str


@dataclass(frozen=True, slots=True)
class Score:
    difference: float
    notes: list[str]

    @property
    def grade(self) -> Grade:
        if self.difference >= BROKEN:
            return Grade.BROKEN
        return Grade.DIFFERS if self.difference >= DIFFERS else Grade.SAME


def score(
    sites: Sequence[Shot],
    copies: Sequence[Shot],
    crawled: Seen | None,
    is_excused: Callable[[str], bool],
) -> Score:
    """What differs between the visits of the site is not held against the copy.

    `crawled` is what the crawl saw on the live page, if it rendered it.
    """
    copies = [shot for shot in copies if shot.opened]
    if not copies:
        return Score(1.0, ["The copy of this page does not open."])
    sites = [shot for shot in sites if shot.opened]
    flaws = list(_lacks(sites[-1] if sites else copies[-1], copies[-1], is_excused))
    compared = [*_text(sites, copies, crawled), *(_looks(sites, copies) if sites else ())]
    if sites and not crawled and _has_stand_in(sites[-1], copies[-1], is_excused):
        compared = [Blemish(flaw.weight / 2, flaw.note) for flaw in compared]
        compared = [flaw for flaw in compared if flaw.weight >= DIFFERS]
        flaws.append(Blemish(0.0, "The site's side is shown without some of its scripts."))
    flaws += compared
    if sites:
        if len(copies[-1].errors) > len(sites[-1].errors):
            flaws.append(Blemish(0.1, "A script fails in the copy."))
    else:
        flaws.append(
            Blemish(0.2, "The site's own page could not be shown, so it was not compared.")
        )
    flaws.sort(reverse=True)
    difference = 1 - math.prod(1 - flaw.weight for flaw in flaws)
    return Score(round(difference, 3), [flaw.note for flaw in flaws if flaw.note])


def may_be_chance(site: Shot, copy: Shot) -> bool:
    """Whether a second visit could clear the page of something."""
    if not (site.opened and copy.opened):
        return True
    return sum(flaw.weight for flaw in (*_looks([site], [copy]), *_text([site], [copy]))) > 0.01


def _has_stand_in(site: Shot, copy: Shot, is_excused: Callable[[str], bool]) -> bool:
    """Whether the copy makes up for a script that the store lacks, as a profile lets it do."""
    only_there = (url for url in site.failed if url not in copy.failed and not is_excused(url))
    return any(site.failed[url] == "script" for url in only_there)


def _lacks(site: Shot, copy: Shot, is_excused: Callable[[str], bool]) -> Iterator[Blemish]:
    """What the store lacks fails on both sides, where the pictures cannot show it."""

    shown = Counter(_PARTS[kind] for kind in site.failed.values() if kind in _SHOWN)
    kinds = {url: site.failed.get(url, kind) for url, kind in copy.failed.items()}
    lacking = shown | Counter(
        _PARTS[kind]
        for url, kind in kinds.items()
        if kind in _PARTS and (kind in _SHOWN or url.startswith("file:") or not is_excused(url))
    )
    for (name, weight), count in lacking.items():
        note = f"{plural(count, name)} did not load."
        yield Blemish(min(1 - (1 - weight) ** count, 4 * weight), note)
    if _PARTS["stylesheet"] in lacking and not copy.has_sheet:
        yield Blemish(BROKEN, "The page has none of its style sheets.")
    if (site.failed or copy.failed) and not (copy.seen.text or _ink(copy.picture)):
        yield Blemish(BROKEN, "The page is blank.")


def _text(
    sites: Sequence[Shot], copies: Sequence[Shot], crawled: Seen | None = None
) -> Iterator[Blemish]:
    shown = reduce(operator.or_, (_words(shot.seen) for shot in copies))
    visits = [_words(shot.seen) for shot in sites]
    steady = reduce(operator.and_, visits) if visits else Counter()
    lost = steady - shown
    if crawled:
        # Words that the replay lacks too. Where it has others in their place, the page just varies.
        live = _words(crawled)
        if live.total() - shown.total() > lost.total():
            steady, lost = live, live - shown
    share = lost.total() / max(steady.total(), 1)
    if share > 1 - SAME_TEXT:
        yield Blemish(share, f"{share:.0%} of the words are missing.")


def _words(seen: Seen) -> Counter[str]:
    return Counter(without_clocks(seen.text).split())


def _looks(sites: Sequence[Shot], copies: Sequence[Shot]) -> Iterator[Blemish]:
    pairs = (_changed(site.picture, copy.picture) for site in sites for copy in copies)
    changed = reduce(operator.and_, pairs)
    changed -= _around(_changed(sites[0].picture, sites[-1].picture))
    # Of the area that has anything on it, or a sparse page could never differ by much.
    used = _ink(sites[0].picture) | _ink(copies[0].picture) | changed
    width, height = sites[0].picture.size
    share = len(changed) / max(len(used), width * height / _CELL**2 / 10)
    note = f"About {share:.0%} of the first screen looks different."
    yield Blemish(0.9 * share, note if 0.9 * share >= DIFFERS / 2 else "")


def _changed(one: Image.Image, other: Image.Image) -> set[tuple[int, int]]:
    """The cells in which more than a few pixels differ."""
    gap = reduce(ImageChops.lighter, ImageChops.difference(one, other).split())
    cells = gap.point(lambda value: 255 * (value > _TOLERANCE)).reduce(_CELL)
    return {divmod(index, cells.width) for index, value in enumerate(cells.tobytes()) if value > 8}


def _around(cells: set[tuple[int, int]]) -> set[tuple[int, int]]:
    steps = (-1, 0, 1)
    return {(row + down, column + on) for row, column in cells for down in steps for on in steps}


def _ink(picture: Image.Image) -> set[tuple[int, int]]:
    """The cells that are not of the commonest colour."""
    data = picture.resize((32, 32), Image.Resampling.NEAREST).tobytes()
    [(colour, _)] = Counter(zip(data[::3], data[1::3], data[2::3], strict=True)).most_common(1)
    return _changed(picture, Image.new("RGB", picture.size, colour))
