"""One row for each URL that a copy knows."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from sitecopy.site.snapshot import Site
from sitecopy.store import visits
from sitecopy.store.files import Files
from sitecopy.store.records import SAVED, Outcome, Visit

KEPT = "kept"
"""The outcome of a URL that the copy holds, and that the last run did not meet."""

_COUNTED = (*SAVED, Outcome.GONE, Outcome.FAILED)


@dataclass(frozen=True, slots=True)
class Row:
    """The names of the fields are those of `sitecopy list --json`."""

    url: str
    outcome: str
    status: int | None
    content_type: str | None
    size: int | None
    sha256: str | None
    path: str | None
    depth: int
    referrer: str | None
    detail: str | None
    rule: str | None
    run: int
    edited: str | None
    """Why the stored body is not what the server sent."""


def row(site: Site, visit: Visit) -> Row:
    version = None if visit.outcome is Outcome.ABSENT else site.version(visit.url)
    capture = version.capture if version else None
    content = capture.content if capture else None
    # After a 304 the status of interest is that of the body that we hold.
    status = capture.head.status if capture and visit.status == 304 else visit.status
    return Row(
        url=visit.url,
        outcome=visit.outcome.value,
        status=status,
        content_type=content.media_type if content else None,
        size=content.size if content else None,
        sha256=content.digest if content else None,
        path=site.path_for(visit.url) if version else None,
        depth=visit.depth,
        referrer=visit.referrer or None,
        detail=visit.detail or None,
        rule=visit.rule or None,
        run=visit.run,
        edited=(capture and capture.head.edit.value) or None,
    )


def rows(site: Site, *, everything: bool = False) -> Iterator[Row]:
    """Without `everything`, not the URLs that were refused, guessed or only consulted."""
    unlisted = (Outcome.REFUSED, Outcome.ABSENT, Outcome.CHECKED)
    files = Files(site.store)
    for visit in visits.of_run(site.store, None):
        if everything or visit.outcome not in unlisted or files.get(visit.url):
            found = row(site, visit)
            is_past = visit.run != site.run.id and visit.outcome in _COUNTED
            yield _kept(found) if is_past else found


def _kept(found: Row) -> Row:
    """What a URL came to in an earlier run is not counted with the last run's outcomes."""
    detail = f"{found.outcome} in run {found.run}" + (f": {found.detail}" if found.detail else "")
    return replace(found, outcome=KEPT if found.path else Outcome.ABSENT.value, detail=detail)
