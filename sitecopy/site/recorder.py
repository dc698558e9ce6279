"""What the copy will say of one URL, and writing that to the store."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sitecopy.crawl.tally import Tally
from sitecopy.folder.folder import Folder
from sitecopy.scope.traps import NO_SIGNS, LoopSigns
from sitecopy.store import captures, gaps, rejected, visits
from sitecopy.store.bodies import Packed
from sitecopy.store.captures import Parsed
from sitecopy.store.gaps import Gap
from sitecopy.store.records import Capture, Outcome, Version, Visit
from sitecopy.store.rejected import Rejected
from sitecopy.store.spool import Body
from sitecopy.util.text import format_size, printable
from sitecopy.web.documents import Link

logger = logging.getLogger("sitecopy")


@dataclass(frozen=True, slots=True)
class NewCapture:
    """A response that is not yet in the store; the capture has no id."""

    capture: Capture
    body: Body
    packed: Packed | None = None


@dataclass(slots=True)
class Record:
    """All that one answer adds to the copy."""

    visit: Visit
    earlier: Version | None = None
    version: Version | None = None
    """None leaves what the copy holds as it is."""
    new: NewCapture | None = None
    parsed: Parsed | None = None
    parsed_packed: bytes = b""
    """Empty if the store has `parsed` already."""
    links: Sequence[Link] = ()
    signs: LoopSigns = NO_SIGNS
    path: str | None = None
    aside: NewCapture | None = None
    """An error or a doubted answer, which goes into the history and not into the folder."""
    former: Version | None = None
    """The page whose file this one takes, because the site has moved."""
    gap: Gap | None = None
    is_download: bool = False
    """The server has sent the body, even if the store had it already."""

    @property
    def capture(self) -> Capture | None:
        """The body that this answer gave or confirmed."""
        has_body = self.visit.outcome not in (Outcome.REDIRECT, Outcome.GONE)
        return self.version.capture if self.version and has_body else None

    @property
    def nofollow(self) -> bool:
        return self.parsed is not None and self.parsed.document.nofollow


class Recorder:
    """Writes a record in two steps, of which readers see only the second."""

    def __init__(self, folder: Folder, tally: Tally) -> None:
        self._folder = folder
        self._store = folder.site.store
        self._tally = tally

    def stage(self, record: Record) -> None:
        """Store the body and its capture, which nothing refers to yet."""
        if record.new and record.version:
            capture = self._add(record.new)
            if record.visit.outcome is Outcome.REDIRECT:
                record.version = replace(record.version, redirect=capture)
            else:
                record.version = record.version.with_capture(capture)
        if record.parsed and record.parsed_packed and record.capture:
            targets = (link.url for link in record.parsed.document.links)
            captures.put_document(self._store, record.capture, record.parsed_packed, targets)
            if not record.new:
                self._folder.plan(record.visit.url, record.capture)
        record.new, record.parsed_packed = None, b""

    def commit(self, record: Record) -> None:
        """Make a staged record part of the copy: its version, its name and its visit."""
        visit = record.visit
        if record.former and record.version:
            record.earlier = self._folder.hand_over(record.former, visit.url)
        if record.aside:
            rejected.put(
                self._store, visit.run, visit.url, Rejected(self._add(record.aside), visit.rule)
            )
        if record.gap:
            gaps.add(self._store, visit.run, [record.gap])
        if record.version:
            record.path = self._folder.put(record.version, record.earlier)
        if record.path and record.is_download:
            self._folder.back_up(visit.url, record.path)
        visits.put(self._store, record.visit)
        self._count(record)

    def _add(self, new: NewCapture) -> Capture:
        bodies, body = self._store.bodies, new.body
        if body.path:
            bodies.put_file(body.sha256, body.path, new.capture.head.headers.last_modified)
        elif new.packed:
            bodies.put_packed(body.sha256, new.packed)
        else:
            bodies.put(body.data)
        return captures.add(self._store, new.capture)

    def _count(self, record: Record) -> None:
        tally, visit, capture = self._tally, record.visit, record.capture
        tally.done += 1
        level = logging.INFO
        if visit.outcome in (Outcome.ABSENT, Outcome.REFUSED):
            level = logging.DEBUG
        elif visit.outcome is Outcome.FAILED:
            tally.failed += 1
            level = logging.WARNING
        if logger.isEnabledFor(level):
            note = visit.detail or format_size(capture.content.size if capture else 0)
            logger.log(level, "%s %s", visit.outcome, printable(f"{visit.url[:500]} ({note})"))
