"""What a command did with the files that someone else had changed."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from sitecopy.util.text import plural

_MOST_SHOWN = 10


@dataclass(slots=True)
class Edits:
    """Each is known by its path in the folder."""

    left: set[str] = field(default_factory=set)
    """They stay as they are."""
    set_aside: dict[str, Path] = field(default_factory=dict)
    """They had to make way, and are now at these paths."""

    def add(self, other: Edits) -> None:
        self.left |= other.left
        self.set_aside |= other.set_aside

    def lines(self) -> Iterator[str]:
        if moved := self.set_aside:
            yield f"Set aside {plural(len(moved), 'file')} with changes that sitecopy did not make:"
            yield from (f"  {path} is now {moved[path]}" for path in islice(moved, _MOST_SHOWN))
            if len(moved) > _MOST_SHOWN:
                yield f"  The others are in {next(iter(moved.values())).parent.parent} too."
        if left := sorted(self.left - moved.keys()):
            more = ", ..." * (len(left) > _MOST_SHOWN)
            names = ", ".join(left[:_MOST_SHOWN])
            yield f"Kept your changes to {plural(len(left), 'file')}: {names}{more}"
