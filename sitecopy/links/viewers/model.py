"""What a viewer's description stands for, and how its loosely typed values are read."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

from sitecopy.web.documents import Role

Fields = Mapping[str, object]
"""An object of JSON or JavaScript, or an XML element's attributes and children."""

_LARGEST_NUMBER = 1 << 31


class NamedFile(NamedTuple):
    """A file that a description names."""

    reference: str
    is_guess: bool = False
    role: Role = Role.ASSET


class Layer(NamedTuple):
    """One level of a pyramid. Its size is known before any of its tiles is named."""

    columns: int
    rows: int
    tile: Callable[[int, int], Iterable[NamedFile]]
    """The spellings of the tile in a column and a row."""

    @property
    def size(self) -> int:
        return self.columns * self.rows

    def parts(self) -> Iterator[NamedFile]:
        for row in range(self.rows):
            for column in range(self.columns):
                yield from self.tile(column, row)


class Description(NamedTuple):
    """All that a viewer may ask for once it has read one image's or one book's description."""

    parts: Iterable[NamedFile] = ()
    layers: Iterable[Layer] = ()


class Whereabouts(NamedTuple):
    """Where a description was read."""

    url: str
    """Its own; empty for one that stands in a page or among other data."""
    page: str
    """The page that shows it, against which a viewer resolves its URLs."""


def number(value: object) -> int:
    """A size, which may be written as text. 0 for anything else."""
    try:
        whole = int(float(value)) if isinstance(value, str | int | float) else 0
    except (ValueError, OverflowError):
        return 0
    return whole if 0 < whole < _LARGEST_NUMBER else 0


def text(value: object) -> str:
    return value if isinstance(value, str) else ""


def each(value: object) -> list[object]:
    """JSON-LD writes a list of one as its item."""
    return value if isinstance(value, list) else [] if value is None else [value]


def objects(value: object) -> list[Fields]:
    return [item for item in each(value) if isinstance(item, dict)]


def divided(length: int, by: int) -> int:
    """Rounded up."""
    return -(-length // by)
