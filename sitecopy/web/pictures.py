"""Which URLs name one picture in different sizes. present/pictures.js does the same.

A page may ask for a picture in the width of the reader's window, and a viewer may spell a tile in
its own way. Only a part of a URL that says that it is a size counts as one: a bare number, or a
pair in a file's name, as often tells two pictures apart.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

UNSIZED = 1 << 30
"""The width of a picture that is as large as it comes."""

_SEPARATOR = r"(?:[,&;]|%2C)"
_END = rf"(?:{_SEPARATOR}|(?=/|$))"
_START = r"(?:(?<=[/?&,;=:])|(?<=%2C))"
_VALUE = rf"(?:[=_:]|(?<=[:,][wh])-)(\d{{1,4}})(?:\.\d+)?(?:px)?{_END}"

# These are written so that JavaScript reads them alike.
_IIIF = (
    r"^(.*/(?:full|square|\d+,\d+,\d+,\d+)/)(?:\^|%5E)?(?:full|max|!?(\d{0,9}),(\d{0,9}))"
    r"(/!?\d+/(?:default|native|color|gray|bitonal))\.\w+$"
)
_WIDTH = "|".join(
    (
        rf"{_START}(?:w|width|wid|mw|imwidth|[mM]ax[-_]?[wW](?:idth)?){_VALUE}",
        rf"(?<=[?&])(?:resize|fit)=(\d{{1,4}})(?:,|%2C|x)\d{{1,4}}{_END}",
        r"(?<=/)(\d{2,4})x\d{0,4}/",
        r"(?<=/)resize:(?:fit|fill):(\d{1,4})(?::\d{1,4})?/",
        r"(?<=/)(\d{2,4})px-",
        r"_(\d{2,4})x(?=\.\w+(?:\?|$))",
        r"(?<=[\w-]{20})=[ws](\d{2,4})(?:-h\d{1,4})?(?=-|$)",
    )
)
_HEIGHT = rf"{_START}(?:h|height|hei|mh|[mM]ax[-_]?[hH](?:eight)?|dpr){_VALUE}"
_LEFT_OVER = rf"(?:{_SEPARATOR}|\?){{1,3}}(?=/|$)|(?<=/)/"
_NAME = r"/.*(?:\d|\.(?:a?png|jpe?g|gif|webp|avif|jxl|svg|JPE?G|PNG)\b)"
_NARROWEST = 64

RULES = {
    "iiif": _IIIF,
    "width": _WIDTH,
    "height": _HEIGHT,
    "leftOver": _LEFT_OVER,
    "name": _NAME,
    "narrowest": _NARROWEST,
    "unsized": UNSIZED,
}
"""For the scripts."""


class Sized(NamedTuple):
    """A URL as a picture and a width."""

    picture: str
    """Equal for all sizes of one picture."""
    width: int
    may_differ: bool = False
    """Whether another size may stand in for this one."""


def sized(url: str) -> Sized:
    rest = url.partition("://")[2]
    if iiif := re.match(_IIIF, rest):
        return Sized(iiif[1] + iiif[4], int(iiif[2] or iiif[3] or UNSIZED), may_differ=True)
    if (found := re.search(_WIDTH, rest)) is None:
        return Sized(rest, UNSIZED)
    picture = re.sub(_LEFT_OVER, "", re.sub(_HEIGHT, "", re.sub(_WIDTH, "", rest)))
    width = int(found[found.lastindex or 0])
    # If the number is small, or nothing else names a picture, it may be a week or a work.
    return Sized(picture, width, width >= _NARROWEST and re.search(_NAME, picture) is not None)


def by_picture(saved: Iterable[str]) -> dict[str, list[tuple[int, str]]]:
    """The widths and URLs of each picture, from the narrowest."""
    found: dict[str, list[tuple[int, str]]] = {}
    for size, url in sorted((sized(url), url) for url in saved):
        found.setdefault(size.picture, []).append((size.width, url))
    return found


def nearest(width: int, sizes: list[tuple[int, str]]) -> str:
    """The narrowest that is wide enough but for rounding, or else the widest."""
    return next((url for saved, url in sizes if saved >= width - 1), sizes[-1][1])
