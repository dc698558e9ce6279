"""What the reader of a mirror yields."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from sitecopy.sources.warc.containers import Seed
from sitecopy.sources.warc.records import Flaw
from sitecopy.store.records import Head


@dataclass(frozen=True, slots=True)
class MirroredResponse:
    url: str
    head: Head
    key: str
    """What a link that spells the URL in another way finds it by; see `spellings`."""
    body: Iterable[bytes] | None
    """None if it is lost. To be read before the next response; it may raise Damage or OSError."""
    fault: str = ""
    """Why the body is lost, or is only a beginning."""
    may_be_overwritten: bool = False
    """The body is a file that a later run of the mirror's program may have replaced."""
    is_fallback: bool = False
    """To be taken only if there is no other body for the URL that is as recent."""


@dataclass(frozen=True, slots=True)
class PassedOver:
    """A file or directory that is no part of the site."""

    name: str


Finding = MirroredResponse | Flaw | Seed | PassedOver
