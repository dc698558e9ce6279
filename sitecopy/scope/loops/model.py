"""What the guards are told about a response."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

from sitecopy.web import media
from sitecopy.web.documents import Link

_VERSION = "2"


def print_of(*parts: str) -> str:
    return hashlib.sha256("\n".join(parts).encode(errors="replace")).hexdigest()[:16]


@dataclass(frozen=True)
class Fingerprints:
    """Hashes of a page, each blind to what one kind of loop varies.

    A field is empty where the page cannot be part of that kind of loop.
    """

    unstamped: str = ""
    """Blind to the stamps in its links."""
    untokened: str = ""
    """Blind to those, and to whatever else looks random or like a time."""
    undated: str = ""
    """Blind to dates, to the numbers of its own URL, to times and to random attributes."""
    tokens: str = ""
    """Blind only to the dates and numbers; empty if the page has no such times or attributes."""
    sequence: str = ""
    """What the page is, if others share `undated`; a `sequences.Kind`."""
    unplaced: str = ""
    """Blind to its own path."""
    outline: str = ""
    """Blind to that, to the numbers in its text and to which deeper pages it links to."""
    unordered: str = ""
    """Blind to the order of the filters in its links."""
    unechoed: str = ""
    """Blind also to where the page repeats its own filters."""
    unreturning: str = ""
    """Blind to the way back that its URL carries."""
    sorters: str = ""
    """For a list, the parameters that seem to sort it, joined by `&`."""
    words: str = ""
    """For a list, a hash of each word that it shows and of each link that leads away from it."""

    def pack(self) -> tuple[str, ...]:
        values = vars(self).values()
        return (_VERSION, *values) if any(values) else ()

    @classmethod
    def unpack(cls, stored: Sequence[str]) -> Fingerprints:
        """Those that another version stored were blind to other things, and prove nothing."""
        return cls(*stored[1:]) if stored and stored[0] == _VERSION else NO_PRINTS


NO_PRINTS = Fingerprints()


@dataclass(frozen=True, slots=True)
class Observation:
    """A page or a file that a URL gave."""

    url: str
    digest: str
    media_type: str
    prints: Fingerprints = NO_PRINTS
    links: Sequence[Link] = ()
    is_shown: bool = True
    """Whether it is to have a file, so that other URLs can be names for it."""

    @property
    def is_page(self) -> bool:
        return self.media_type in media.HTML
