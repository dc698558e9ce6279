"""What a browser made of each page, and how the page is therefore saved."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, NamedTuple

from sitecopy.store import faults
from sitecopy.store.catalog import Store
from sitecopy.store.records import Capture
from sitecopy.web.codings import zstd
from sitecopy.web.documents import Anchor, Link, Role

BY_HAND = "by hand"
"""The recipe of a page that only a person's browser has shown."""


class Choice(StrEnum):
    """The form in which a page is saved. The values are part of the store's format."""

    PLAIN = "plain"
    """The page's own scripts, as they are."""
    LIVE = "live"
    """Its scripts, with the offline runtime."""
    FROZEN = "frozen"
    """The DOM that its scripts built, with the scripts off."""


class Use(StrEnum):
    """What a page did with a URL that it asked for."""

    DISPLAY = "display"
    DATA = "data"
    """Read by fetch or XMLHttpRequest."""
    DATA_AT_ONCE = "data-at-once"
    """Read by a synchronous XMLHttpRequest."""


class Asked(NamedTuple):
    """A request that a page made while it was rendered."""

    url: str
    use: Use
    digest: str
    """Of the answer, so that an update can tell whether the page would come out the same."""


class Blocked(NamedTuple):
    """A request that a page made while it was rendered, and that brought it nothing."""

    url: str
    kind: str
    """Such as "a POST" or "a WebSocket"."""
    remedy: str = ""
    is_page: bool = False
    """A control led there. Only then does the `url` have its query."""


class Shortfall(NamedTuple):
    """Why the browser did not see all of a page."""

    text: str
    remedy: str = ""


class Seen(NamedTuple):
    """What a reader sees."""

    text: str
    images: int


@dataclass(frozen=True, slots=True)
class Rendering:
    """The result of rendering one capture, kept so that a rebuild needs no browser."""

    choice: Choice
    reason: str = ""
    frozen: str | None = None
    """The SHA-256 of the frozen DOM, in UTF-8, if that is the choice."""
    seen: Seen | None = None
    """None if the page was not rendered, and has the choice of others with the same scripts."""
    took: float = 0.0
    """Seconds until the live page had settled."""
    errors: tuple[str, ...] = ()
    """Script errors that the live page has too."""
    asked: tuple[Asked, ...] = ()
    links: tuple[Link, ...] = ()
    """Those that the page's source does not have."""
    recipe: str = ""
    """Stands for the options that it was rendered with."""
    repairs: tuple[Link, ...] = ()
    """What the saved page was found to ask for from disk."""
    blocked: tuple[Blocked, ...] = ()
    warnings: tuple[Shortfall, ...] = ()
    posted: tuple[str, ...] = ()
    """The names of the POSTs that it was given answers to."""
    anchors: tuple[Anchor, ...] = ()
    """What the markup says of those `links` that it says anything of, if we were logged in."""

    @property
    def reads_data(self) -> bool:
        return bool(self.posted) or any(asked.use is not Use.DISPLAY for asked in self.asked)

    @property
    def all_links(self) -> tuple[Link, ...]:
        return self.links + self.repairs


def with_repairs(rendering: Rendering, links: Iterable[Link]) -> Rendering:
    """A page that asks for files by itself needs the runtime to find them."""
    choice = Choice.LIVE if rendering.choice is Choice.PLAIN else rendering.choice
    return replace(rendering, choice=choice, repairs=tuple(sorted({*rendering.repairs, *links})))


def put(store: Store, capture: Capture, run: int, rendering: Rendering) -> None:
    r = rendering
    fields = [r.reason, r.seen, r.took, r.errors, r.asked, r.links, r.recipe, r.repairs]
    data = json.dumps([*fields, r.blocked, r.warnings, r.posted, r.anchors]).encode()
    store.db.execute(
        "INSERT OR REPLACE INTO renderings VALUES (?, ?, ?, ?, ?)",
        (capture.id, run, r.choice, r.frozen, zstd.compress(data, 3)),
    )


def get(store: Store, capture: Capture, run: int) -> Rendering | None:
    """The capture's rendering as of a run."""
    row = store.db.execute(
        "SELECT choice, body, data FROM renderings WHERE capture = ? AND run <= ? "
        "ORDER BY run DESC LIMIT 1",
        (capture.id, run),
    ).fetchone()
    try:
        return row and _rendering(row)
    except (zstd.ZstdError, ValueError, TypeError, LookupError):
        raise faults.damaged(store.folder, f"the rendering of {capture.url} is garbled") from None


def _rendering(row: tuple[Any, ...]) -> Rendering:
    choice, frozen, data = row
    fields = json.loads(zstd.decompress(data))
    reason, seen, took, errors, asked, links, recipe, repairs = fields[:8]
    blocked, warnings = fields[8:10] or ([], [])  # format 1 has neither
    posted = fields[10] if len(fields) > 10 else []
    anchors = fields[11] if len(fields) > 11 else []
    return Rendering(
        choice=Choice(choice),
        reason=reason,
        frozen=frozen,
        seen=Seen(text=seen[0], images=seen[1]) if seen else None,
        took=took,
        errors=tuple(errors),
        asked=tuple(Asked(url, Use(use), digest) for url, use, digest in asked),
        links=_links(links),
        recipe=recipe,
        repairs=_links(repairs),
        blocked=tuple(Blocked(*row) for row in blocked),
        warnings=tuple(map(_shortfall, warnings)),
        posted=tuple(posted),
        anchors=tuple(Anchor(*row) for row in anchors),
    )


def _shortfall(row: list[str] | str) -> Shortfall:
    """Format 2 has the text alone, which names its option."""
    return Shortfall(row) if isinstance(row, str) else Shortfall(*row)


def _links(rows: list[list[Any]]) -> tuple[Link, ...]:
    return tuple(
        Link(url, Role(role), tag=tag, relative=relative, guess=guess, scripted=scripted)
        for url, role, tag, relative, guess, scripted in rows
    )
