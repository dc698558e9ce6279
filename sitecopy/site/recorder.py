"""The one way in which a URL's version changes, in a crawl, an import and a merge."""

from __future__ import annotations

import hashlib
from dataclasses import replace
from typing import Protocol

from sitecopy.config.options import Options
from sitecopy.errors import Exit
from sitecopy.site.scales import Scales, is_accepted
from sitecopy.site.snapshot import Site
from sitecopy.site.transition import Failure, Held, Record, doubted, failed, may_stand
from sitecopy.store import captures, gaps, links, patches, rejected, visits
from sitecopy.store.captures import Parsed
from sitecopy.store.gaps import GapKind
from sitecopy.store.records import Capture, Content, Head, Outcome, Version
from sitecopy.store.rejected import Rejected
from sitecopy.web import codings, logins, media, urls


class Output(Protocol):
    """What is derived from the store as that changes: the folder."""

    def note(self, version: Version, earlier: Version | None) -> str | None:
        """The URL has a new version. Gives its own file, if it has one."""

    def ensure(self, version: Version) -> str | None:
        """The URL's version was confirmed. Gives its own file, if it has one."""

    def refresh(self, url: str) -> None:
        """More is known of the URL's body than when its file was written."""

    def hand_over(self, former: str, url: str) -> None:
        """The site has moved, and `url` takes the file of `former`."""


class Recorder:
    """Writes records to the store's open transaction, and tells the output of each."""

    def __init__(self, site: Site, output: Output, *, replaces_files: bool = True) -> None:
        self.site = site
        self.scales = Scales(site, is_on=replaces_files)
        self._store = site.store
        self._output = output

    def held(self, url: str, version: Version | None) -> Held:
        """What `transition` needs to know of a URL that has this version now."""
        site = self.site
        return Held(version, site.held_before(url) if version or site.moves.formers(url) else None)

    def comparable(self, version: Version | None, head: Head) -> Capture | None:
        """The version's capture, if it is sound and can stand for an equal body with this head."""
        held = version and version.capture
        if version and held and may_stand(held, version.url, head, self.site.run.options):
            return held if self._store.bodies.looks_intact(held.content.payload) else None
        return None

    def record(self, record: Record) -> None:
        """Make a record part of the copy. Nothing here waits, so none is ever half written."""
        self._shield_patch(record)
        visit = record.visit  # first, since a download's name depends on the page that links to it
        visits.put(self._store, replace(visit, gap=GapKind.UNDECIDED) if record.waits else visit)
        self.keep(record)

    def keep(self, record: Record) -> None:
        """Write all of a record but its visit."""
        visit, version = record.visit, record.version
        if record.rejected:
            answer = Rejected(self._stored(record.rejected, record), visit.rule)
            rejected.put(self._store, visit.run, visit.url, answer)
        if record.gap:
            gaps.add(self._store, visit.run, [record.gap])
        if record.former:  # whatever becomes of the answer, links to the new address open the file
            record.earlier = self._hand_over(record.former, visit.url)
        if version is None:
            return
        is_known_body = bool(version.capture and version.capture.id)
        record.version = version = Version(
            version.url,
            version.capture and self._stored(version.capture, record),
            version.redirect and self._stored(version.redirect, record),
            version.target,
            version.gone,
            version.shown,
        )
        if record.parsed and record.parsed_packed and version.capture:
            captures.put_document(self._store, version.capture, record.parsed_packed)
            links.put(self._store, version.capture, [x.url for x in record.parsed.document.links])
            if is_known_body:
                self._output.refresh(visit.url)
        if record.waits:
            sent = version.redirect or version.capture
            assert sent is not None
            aside = Rejected(sent, GapKind.UNDECIDED, version.target)
            rejected.put(self._store, visit.run, visit.url, aside)
            record.path = self.site.own_path(version)
            return
        record.path = self.put(version, record.earlier)

    def put(self, version: Version, earlier: Version | None) -> str | None:
        """Set a URL's version, given the one that it has. Gives its own file, if it has one."""
        if earlier and version.identity == earlier.identity:
            return self._output.ensure(version)
        self.site.put(version)
        return self._output.note(version, earlier)

    def _shield_patch(self, record: Record) -> None:
        """A site may deny to a crawl, or send it to a login for, what it has shown to a person."""
        visit, earlier = record.visit, record.earlier
        if visit.outcome is Outcome.GONE:
            doubt = Failure(visit.detail, Exit(visit.exit_code))
        elif visit.outcome is Outcome.REDIRECT and earlier and earlier.target and record.version:
            target = record.version.target or ""
            if target == earlier.target or not logins.is_login_url(target):
                return
            doubt = doubted(GapKind.LOGIN_WALL, "it redirects to a login")
        else:
            return
        is_accepted_now = is_accepted(self.site.run.options, visit.url)
        if patches.has(self._store, visit.url) and not is_accepted_now:
            record.visit, record.version, record.waits = failed(visit, doubt), None, False

    def _stored(self, capture: Capture, record: Record) -> Capture:
        if capture.id:
            return capture
        bodies, body = self._store.bodies, record.body
        if body and body.path:
            bodies.put_file(body.sha256, body.path, capture.head.headers.last_modified)
        elif body and record.packed:
            bodies.put_packed(body.sha256, record.packed)
        elif body:
            bodies.put(body.data)
        return captures.add(self._store, capture)

    def _hand_over(self, former: Version, url: str) -> Version:
        """Gives what the file that `url` takes over shows."""
        self._output.hand_over(former.url, url)
        redirect = former.redirect if former.target == url else None
        self.site.put(Version(former.url, redirect=redirect, target=url, shown=False))
        self.site.put(inherited := Version(url, former.capture, shown=former.shown))
        return inherited


def new_capture(
    site: Site, url: str, head: Head, content: Content, parsed: Parsed | None
) -> Capture:
    """The capture of a body that has been read."""
    return Capture(
        0, url, site.run.id, head, content, _likeness(site.run.options, url, content, parsed)
    )


def unread_capture(site: Site, url: str, head: Head, sha256: str, size: int) -> Capture:
    """The capture of a redirect or an error, whose body is stored and never read."""
    coding = codings.known(head.headers.content_encoding) if size else ""
    content = Content(sha256, coding, sha256, size, head.headers.content_type[0])
    return Capture(0, url, site.run.id, head, content, None)


def _likeness(options: Options, url: str, content: Content, parsed: Parsed | None) -> int | None:
    """A hash that is equal for the same bytes at the same path, unless a script reads the query."""
    if content.media_type not in media.HTML:
        return None
    parts = urls.split(url)
    by_query = not options.aliases or (parsed and parsed.document.script_built)
    name = (parts.file or options.default_page) + (parts.query if by_query else "")
    key = f"{parts.authority}{parts.directory}{name} {content.digest}"
    return int.from_bytes(hashlib.sha256(key.encode()).digest()[:8], signed=True)
