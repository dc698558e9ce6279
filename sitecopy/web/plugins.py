"""What plug-ins load. A movie's links mean nothing until it is known which page plays it."""

from __future__ import annotations

from enum import IntEnum
from typing import Any, NamedTuple


class RelativeTo(IntEnum):
    """What a reference is relative to. The numbers are part of the store's format."""

    BASE = 0
    """The plug-in's `base` or `codebase`, or else its page."""
    FILE = 1
    """The file that holds the reference."""
    MOVIE = 2
    """The movie that the page names."""
    PAGE = 3
    CLASS_PATH = 4
    """The code base, unless one of the applet's archives has a file of that name."""
    ARCHIVE = 5
    """As FILE, and the target joins the applet's archives."""


class Trust(IntEnum):
    """How sure it is that a reference is a URL. The numbers are part of the store's format."""

    GUESSED = 0
    """A string in a program that looks like one."""
    LISTED = 1
    """A playlist or a menu has it."""
    GIVEN = 2
    """The page hands it to the plug-in, as its class or as media to play."""
    STATED = 3
    """The format says so."""


class Reference(NamedTuple):
    """A link as it is written, yet to be resolved."""

    text: str
    is_page: bool = False
    """Somewhere to go. Anything else is loaded."""
    anchor: int = RelativeTo.BASE
    trust: int = Trust.GUESSED


class Player(NamedTuple):
    """One use of a plug-in: all that decides what its references mean."""

    page: str
    """The directory of the page."""
    base: str
    movie: str = ""
    """Empty for an applet."""
    archives: tuple[str, ...] = ()


class Embed(NamedTuple):
    """A movie or an applet in a page."""

    player: Player
    tag: str
    references: tuple[Reference, ...]
    """An applet's class, and what the parameters name."""


class Contents(NamedTuple):
    """What is found inside a movie, a class, an archive, a playlist or a PDF."""

    references: tuple[Reference, ...] = ()
    names: tuple[str, ...] = ()
    """The files that an archive holds, or a class's own path."""
    problem: str = ""
    """Why it was not searched to its end."""
    kind: str = ""
    """A value of `links.binaries.find.Binary`; empty for text."""

    @classmethod
    def from_json(cls, fields: list[Any]) -> Contents:
        references, names, problem, kind = fields
        return cls(tuple(Reference(*each) for each in references), tuple(names), problem, kind)


def player_from_json(fields: list[Any]) -> Player:
    page, base, movie, archives = fields
    return Player(page, base, movie, tuple(archives))


def embed_from_json(fields: list[Any]) -> Embed:
    player, tag, references = fields
    return Embed(player_from_json(player), tag, tuple(Reference(*each) for each in references))
