"""A profile as its file states it. Expressions and addresses may name values as `${name}`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

AUTO, NONE = "auto", "none"


class ClutterKind(StrEnum):
    """What a URL is to the crawl."""

    PAGE = "page"
    FILE = "file"
    """Something that a page needs."""
    LIST = "list"
    """Read for the pages that it names, as a sitemap is, and given no file."""


@dataclass(frozen=True, slots=True)
class Value:
    """Something that differs between installations, and that a page gives away."""

    find: tuple[str, ...]
    default: str


@dataclass(frozen=True, slots=True)
class Clutter:
    name: str
    match: str
    unless: str = ""
    if_disallowed: bool = False
    """It is saved where robots.txt allows that, and not missed where it does not."""


@dataclass(frozen=True, slots=True)
class Same:
    """URLs that are other names for the one that `url` spells."""

    match: str
    url: str


@dataclass(frozen=True, slots=True)
class OtherSpelling:
    """The software also answers `url` with the page whose URL has `match`."""

    match: str
    url: str
    spaces: bool = False
    """The groups get spaces for their underscores."""
    lower_first: bool = False
    """The groups begin with a small letter."""
    rare: bool = False


@dataclass(frozen=True, slots=True)
class Excerpt:
    """URLs that `match` name a part of a page: of the one whose source has that `id` `shown`."""

    match: str
    shown: str
    at: str


@dataclass(frozen=True, slots=True)
class Find:
    """URLs that no link states: one for each match in the text of a page, file or list."""

    match: str
    url: str
    kind: ClutterKind = ClutterKind.FILE
    read: ClutterKind = ClutterKind.PAGE
    at: str = ""
    required: bool = False


@dataclass(frozen=True, slots=True)
class StandIn:
    """The saved URL that answers what a script asks for, where the copy lacks the very one."""

    match: str
    url: str
    separator: str = ""
    """The group `part` is a list, and the answer is the scripts for its items, joined."""
    short_separator: str = ""
    """An item after this shares the one before it, up to the last dot: `a.b,c` is a.b and a.c."""


@dataclass(frozen=True, slots=True)
class Profile:
    name: str
    """As the option `profile` gives it: a shipped name, or a file's path."""
    source: str
    """The text of a user's file. Empty for a shipped profile."""
    title: str
    signs: tuple[str, ...] = ()
    values: Mapping[str, Value] = field(default_factory=dict)
    within: str = ""
    shared: str = ""
    """Where another program's URLs may lie among the software's."""
    own_address: tuple[str, ...] = ()
    beside: str = ""
    ignore_parameters: tuple[str, ...] = ()
    lists: tuple[str, ...] = ()
    searches: tuple[str, ...] = ()
    clutter: tuple[Clutter, ...] = ()
    same: tuple[Same, ...] = ()
    spelling: tuple[OtherSpelling, ...] = ()
    excerpt: tuple[Excerpt, ...] = ()
    find: tuple[Find, ...] = ()
    stand_in: tuple[StandIn, ...] = ()
