"""How one URL differs between two runs: in what a reader reads, or in the server's text."""

from __future__ import annotations

import difflib
from collections.abc import Iterator

from sitecopy.links import charsets
from sitecopy.reading import noise
from sitecopy.reading.main_text import main_outline
from sitecopy.site import snapshot
from sitecopy.site.snapshot import Site
from sitecopy.store import captures, history, rejected
from sitecopy.store.bodies import DamagedBody
from sitecopy.store.history import Change, ChangeKind
from sitecopy.store.records import Capture, Version
from sitecopy.web import media

_LARGEST_TEXT = 8 << 20


def changes_between(old: Site, new: Site, *, of_source: bool = False) -> Iterator[Change | None]:
    """None stands for a URL that differs only outside its main text."""
    for change in snapshot.changes(old.store, old.run.id, new.run.id):
        is_compared = change.kind is ChangeKind.CHANGED and not of_source
        yield None if is_compared and Comparison(old, new, change.url).has_same_text else change


def has_changed(site: Site) -> bool:
    """Whether its run added, changed or lost anything that `sitecopy diff` would list."""
    earlier = [run for run in history.kept_runs(site.store) if run.id < site.run.id]
    if not earlier:
        return any(version.shown_capture for version in site.versions())
    try:
        return any(changes_between(Site(site.store, earlier[-1]), site))
    except DamagedBody:
        return True


class Comparison:
    """One URL in two runs. Diffs are unified, and their lines have no ends."""

    def __init__(self, old: Site, new: Site, url: str, *, with_doubted: bool = False) -> None:
        """`with_doubted`: an answer that the new run did not take stands for its version."""
        self._labels = [f"{url} (run {site.run.id})" for site in (old, new)]
        self._before = _Side(old, old.version(snapshot.address_in(old, new, url)))
        self._after = _Side(new, new.version(url))
        if (sent := rejected.get(new.store, new.run.id, url)) and sent.doubt and with_doubted:
            self._labels[1] = f"{url} (run {new.run.id}, not taken)"
            redirect = sent.capture if 300 <= sent.capture.head.status < 400 else None
            target = redirect.head.headers.location if redirect else None
            self._after = _Side(new, Version(url, sent.capture, redirect, target))

    def source_diff(self) -> list[str]:
        """Of the server's text, not the folder's rewritten one."""
        before, after = self._before.source(), self._after.source()
        if before == after:  # they may still differ in charset or line ends
            before, after = self._before.summary(), self._after.summary()
        return self._diff(before, after)

    def text_diff(self) -> list[str]:
        """Of a page's main text, or another file's source, without clocks and tokens."""
        old, new = self._before.text, self._after.text
        if not (old and new and old.content.media_type == new.content.media_type):
            before = self._before.outline() or self._before.source()
            after = self._after.outline() or self._after.source()
            return self._diff(before, after) or self.source_diff()
        return self._diff(*self._texts(old, new))

    @property
    def has_same_text(self) -> bool:
        """As `not text_diff()`, without the cost of a diff."""
        old, new = self._before.text, self._after.text
        if not (old and new and old.content.media_type == new.content.media_type):
            return False
        before, after = self._lines()
        times = old.head.fetched, new.head.fetched
        return len(before) == len(after) and all(
            noise.is_noise(was, now, *times) for was, now in zip(before, after, strict=True)
        )

    def _lines(self) -> tuple[list[str], list[str]]:
        """A page with no text of its own is built by its scripts, so those count."""
        before, after = self._before.outline(), self._after.outline()
        return (before, after) if before or after else (self._before.source(), self._after.source())

    def _texts(self, old: Capture, new: Capture) -> tuple[list[str], list[str]]:
        """An old line that differs only by noise is given as the new one."""
        before, after = self._lines()
        old_shapes, new_shapes = (list(map(noise.shape, lines)) for lines in (before, after))
        for block in difflib.SequenceMatcher(None, old_shapes, new_shapes).get_matching_blocks():
            for was, now in enumerate(after[block.b : block.b + block.size], block.a):
                if noise.is_noise(before[was], now, old.head.fetched, new.head.fetched):
                    before[was] = now
        return before, after

    def _diff(self, before: list[str], after: list[str]) -> list[str]:
        was, now = self._labels
        return list(difflib.unified_diff(before, after, was, now, lineterm=""))


class _Side:
    """What one run holds for the URL, as lines."""

    def __init__(self, site: Site, version: Version | None) -> None:
        self._store = site.store
        self._version = None if version is None or version.gone else version
        self.text = self._capture_if_text()

    def summary(self) -> list[str]:
        version = self._version
        if version and version.target:
            verb = "redirects to" if version.redirect else "the same page as"
            return [f"[{verb} {version.target}]"]
        if version and version.capture:
            content = version.capture.content
            return [f"[{content.media_type}, {content.size:,} bytes, SHA-256 {content.digest}]"]
        return []

    def source(self) -> list[str]:
        if self.text is None:
            return self.summary()
        text = charsets.decode(*self._body(self.text)).string.replace("\r\n", "\n")
        return text.removesuffix("\n").split("\n") if text else []

    def outline(self) -> list[str]:
        """Empty unless it is a page with text of its own."""
        if self.text is None or self.text.content.media_type not in media.HTML:
            return []
        return main_outline(*self._body(self.text))

    def _capture_if_text(self) -> Capture | None:
        capture = self._version.capture if self._version and not self._version.target else None
        is_text = capture and media.is_text(capture.content.media_type)
        return capture if capture and is_text and capture.content.size <= _LARGEST_TEXT else None

    def _body(self, capture: Capture) -> tuple[bytes, str]:
        document = captures.document(self._store, capture)
        label = document.charset if document else capture.head.headers.content_type[1]
        return self._store.bodies.read(capture.content), label
