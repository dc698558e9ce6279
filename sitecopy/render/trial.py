"""Choose how to save a rendered page by trying it from disk, in a folder of its own."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from sitecopy.folder.holdings import reference
from sitecopy.folder.offline.destination import OfflineFile
from sitecopy.folder.offline.support import key_of
from sitecopy.folder.offline.view import OfflineView
from sitecopy.present.rewrite import rewrite
from sitecopy.render.disk import DiskReader, DiskReading, path_of
from sitecopy.site.page import saved_page
from sitecopy.store import captures
from sitecopy.store.catalog import Store
from sitecopy.store.posts import SavedPost
from sitecopy.store.records import Capture
from sitecopy.store.renderings import Choice, Rendering
from sitecopy.web import media, urls
from sitecopy.web.documents import Document

_DIRECTORY = "site"
# No folder's name ends like a file's, so that the two cannot clash.
_PLAIN_PATH = re.compile(
    r"(?:/[\w@-]{1,60}(?:\.\d{1,9}){0,3}){0,12}/[\w@-][\w@.-]{0,99}\.[a-z]\w{0,7}", re.ASCII
)


class _Stage:
    """The page and what it asked for. The names are not the copy's, which are not yet known."""

    def __init__(self, store: Store, held: Mapping[str, Capture]) -> None:
        self._store = store
        self._held = held

    def final(self, url: str) -> Capture | None:
        return self._held.get(url)

    def read(self, url: str) -> bytes | None:
        capture = self._held.get(url)
        return self._store.bodies.read(capture.content) if capture else None

    def href(self, link: tuple[str, str]) -> str | None:
        directory, url = link
        return (path := self.path_for(url)) and reference(directory, path)

    def path_for(self, url: str) -> str | None:
        if (capture := self._held.get(url)) is None:
            return None
        # Scripts work out one file's address from another's, so plain names stay as in the copy.
        parts = urls.split(capture.url)
        is_plain = not parts.query and _PLAIN_PATH.fullmatch(parts.path)
        if is_plain and media.fits(media.extension_of(parts.file), capture.content.media_type):
            return f"{_DIRECTORY}/{key_of(parts.origin)}{parts.path}"
        extension = media.usual_extension(capture.content.media_type) or "bin"
        return f"{_DIRECTORY}/{key_of(capture.url)}.{extension}"


class Trial:
    def __init__(
        self, store: Store, page: Capture, held: Mapping[str, Capture], posts: Sequence[SavedPost]
    ) -> None:
        """`held` gives the final capture for each URL that the page asked for."""
        self._store = store
        self._posts = posts
        self._page = page
        # What a page asks for may be another name for a file.
        self._held = {each.url: each for each in held.values()} | {**held, page.url: page}
        self._stage = _Stage(store, self._held)
        self._tried: dict[int, Rendering] = {}
        self._view = OfflineView(store, self._stage, lambda capture: self._tried.get(capture.id))

    def needs_runtime(self, document: Document) -> bool:
        return self._view.choice(self._page, document, None) is Choice.LIVE

    async def fault(
        self, disk: DiskReader, rendering: Rendering, *, patience: float, timeout: float
    ) -> str:
        """What is wrong with the page when it is saved as `rendering` says; empty if nothing."""
        with tempfile.TemporaryDirectory(prefix="sitecopy-trial-") as name:
            folder = Path(name).resolve()
            self._tried[self._page.id] = rendering
            self._write(folder, rendering.choice)
            file = folder / str(self._stage.path_for(self._page.url))
            reading = await disk.read(
                folder, file, rendering.seen, patience=patience, timeout=timeout
            )
            if reading.problem or rendering.choice is not Choice.PLAIN:
                return reading.problem
            return _plain_fault(reading, rendering)

    def _write(self, folder: Path, choice: Choice) -> None:
        files = {
            str(self._stage.path_for(capture.url)): self._content(capture)
            for capture in {capture.url: capture for capture in self._held.values()}.values()
        }
        if choice is Choice.LIVE:
            for file in self._view.support_files(lambda: sorted(self._held), self._posts):
                files[file.path] = file.content()
        for path, content in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(content)

    def _content(self, capture: Capture) -> bytes:
        if captures.document(self._store, capture) is None:
            return self._store.bodies.read(capture.content)
        page = saved_page(self._store, capture, self._tried.get(capture.id))
        path = str(self._stage.path_for(capture.url))
        return rewrite(page, OfflineFile(self._view, page, path, self._stage.href))


def _plain_fault(reading: DiskReading, rendering: Rendering) -> str:
    """Without the runtime, more can go wrong than its appearance shows."""
    if new := [error for error in reading.errors if error not in rendering.errors]:
        return f"a script fails: {new[0]}"
    held = {asked.url for asked in rendering.asked if asked.digest}
    if reading.failed or reading.missing & held:
        return "its scripts load files by their web addresses"
    if any(url.startswith("file:") and not path_of(url).is_file() for url in reading.links):
        return "its scripts make links"
    return ""
