"""What the guards are told about a response."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

from sitecopy.web import media
from sitecopy.web.documents import Link

_VERSION = "3"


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
    unordered: str = ""
    """Blind to the order of the filters in its links."""
    unechoed: str = ""
    """Blind also to where the page repeats its own filters."""
    unreturning: str = ""
    """Blind to the way back that its URL carries."""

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
