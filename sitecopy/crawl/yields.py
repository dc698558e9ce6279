"""Connects the steering by yield to a run's store."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from sitecopy.config.modes import conduct_of
from sitecopy.frontier.base import Frontier, Job
from sitecopy.links import charsets
from sitecopy.scope.traps import Traps
from sitecopy.scope.yields.assessor import Arrival
from sitecopy.scope.yields.steering import REPEATS_RULE, Steering
from sitecopy.site.contents import is_read
from sitecopy.site.snapshot import Site
from sitecopy.store import visits
from sitecopy.store.captures import Parsed
from sitecopy.store.records import Capture

if TYPE_CHECKING:
    from sitecopy.frontier.redis import Fleet


def steering_for(site: Site, frontier: Frontier, fleet: Fleet | None, traps: Traps) -> Steering:
    def was_left(url: str) -> bool:
        last = visits.get(site.store, url)
        return last is not None and last.run < site.run.id and last.rule == REPEATS_RULE

    def is_known(url: str) -> bool:
        return site.store.known_id(url) is not None

    return Steering(
        frontier,
        fleet.worker if fleet else "",
        is_known,
        traps.spares,
        was_left,
        is_like_wget=not conduct_of(site.run.options).acts_as_browser,
    )


def arrival_of(
    job: Job, capture: Capture, parsed: Parsed | None, body: Callable[[], bytes], *, is_held: bool
) -> Arrival:
    def text() -> str | None:
        charset = capture.head.headers.content_type[1]
        return charsets.decode(body(), charset).string if is_read(capture) else None

    content, document = capture.content, parsed.document if parsed else None
    links, base = (document.links, document.base) if document else ((), "")
    return Arrival(
        job, content.digest, content.media_type, text, links, base, content.size, is_held
    )
