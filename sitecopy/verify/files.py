"""Check a copy without a browser: the hashes of its files and originals, and every local link."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from functools import lru_cache, partial
from typing import NamedTuple
from urllib.parse import quote, unquote

from sitecopy.config.modes import layout_of
from sitecopy.folder import entry_page
from sitecopy.folder.compose import Composer
from sitecopy.folder.offline import search
from sitecopy.folder.offline.ledger import Ledger, edition
from sitecopy.folder.offline.needs import is_script
from sitecopy.links.find import can_hold_links, find_links
from sitecopy.site.snapshot import Site
from sitecopy.store import renderings, servers
from sitecopy.store.bodies import DamagedBody, file_digest
from sitecopy.store.files import Files
from sitecopy.store.records import Capture
from sitecopy.verify import first_release
from sitecopy.web import limits
from sitecopy.web.documents import DocumentError, Role

# Files are read as if served from here, so that a link out of the folder shows as one.
_HOST = "http://copy.invalid/"
_ROOT = _HOST + "folder/"


class FaultKind(StrEnum):
    """The values are those of `kind` in `sitecopy verify --json`."""

    MISSING_FILE = "missing-file"
    CHANGED_FILE = "changed-file"
    DAMAGED_ORIGINAL = "damaged-original"
    DAMAGED_CERTIFICATES = "damaged-certificates"
    BROKEN_LINK = "broken-link"
    FAILED_REQUEST = "failed-request"
    SCRIPT_ERROR = "script-error"
    CONTENT_DIFFERS = "content-differs"


@dataclass(frozen=True, slots=True)
class Fault:
    """One thing wrong with a file. The fields are the keys in `sitecopy verify --json`."""

    kind: FaultKind
    path: str
    """The file, relative to the copy's folder."""
    detail: str = ""
    url: str = ""
    """What would have to be written or fetched again."""


@dataclass(slots=True)
class Inspection:
    """What has been checked, and what was found. The copy is sound if it has no faults."""

    files: int = 0
    links: int = 0
    pages: int = 0
    """Opened in the browser."""
    faults: list[Fault] = field(default_factory=list)
    notes: list[Fault] = field(default_factory=list)
    """Flaws that the live site has too, or that the crawl's options asked for."""


class SavedFile(NamedTuple):
    """A URL's own file, with the capture that it was made from."""

    url: str
    capture: Capture
    path: str


def saved_files(site: Site) -> Iterator[SavedFile]:
    """For each URL that has a file of its own."""
    for version in site.versions():
        if version.capture and (path := site.own_path(version)):
            yield SavedFile(version.url, version.capture, path)


def check_files(site: Site) -> Inspection:
    site.store.check(thorough=True)
    return _Checker(site).check()


class _Checker:
    """Checks the files of one site, once. It changes nothing."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._folder = site.store.folder
        self._inspection = Inspection()
        self._exists = lru_cache(maxsize=1 << 16)(lambda path: (self._folder / path).is_file())

    def check(self) -> Inspection:
        options = self._site.run.options
        for url, capture, path in saved_files(self._site):
            if not self._has_originals(capture):
                self._fault(
                    FaultKind.DAMAGED_ORIGINAL, path, "its stored original has changed", url
                )
            is_there = self._check_hash(url, path)
            if is_there and options.convert_links and not is_script(capture):
                self._check_links(path, capture.content.media_type)
        for url in servers.damaged_chains(self._site.store).values():
            detail = "its server's certificates are lost, and a repair can only drop them"
            self._fault(FaultKind.DAMAGED_CERTIFICATES, self._site.path_for(url) or url, detail)
        if layout_of(options).has_own_files:
            self._check_entry_page()
            self._check_support()
        return self._inspection

    def _has_originals(self, capture: Capture) -> bool:
        store = self._site.store
        rendering = renderings.get(store, capture, self._site.run.id)
        keys = (capture.content.payload, rendering.frozen if rendering else None)
        return all(store.bodies.is_intact(key) for key in keys if key)

    def _fault(self, kind: FaultKind, path: str, detail: str = "", url: str = "") -> None:
        self._inspection.faults.append(Fault(kind, path, detail, url))

    def _check_hash(self, url: str, path: str) -> bool:
        self._inspection.files += 1
        written = Files(self._site.store).get(url)
        try:
            digest = file_digest(self._folder / path)
        except OSError as error:
            self._fault(FaultKind.MISSING_FILE, path, error.strerror or "", url)
            return False
        if written is None or digest != written.sha256:
            self._fault(FaultKind.CHANGED_FILE, path, "it is not as it was written", url)
        return True

    def _check_links(self, path: str, media_type: str) -> None:
        url, file = _ROOT + quote(path), self._folder / path
        if not can_hold_links(media_type, url, Role.PAGE):
            return
        if file.stat().st_size > limits.DOCUMENT_SIZE:
            return
        try:
            document = find_links(file.read_bytes(), url, media_type, scripts=False)
        except DocumentError:
            return  # the crawl could not rewrite it either, and said so
        for link in document.links if document else ():
            if link.url.startswith(_HOST) and not link.guess:
                self._inspection.links += 1
                target = unquote(link.url.partition("?")[0].removeprefix(_ROOT))
                if not link.url.startswith(_ROOT):
                    self._fault(
                        FaultKind.BROKEN_LINK,
                        path,
                        f"leaves the folder: /{link.url.removeprefix(_HOST)}",
                    )
                elif not self._exists(target):
                    self._fault(FaultKind.BROKEN_LINK, path, target)

    def _check_entry_page(self) -> None:
        if entry_page.entry_page(self._site) is None:
            return
        if self._exists(entry_page.NAME):
            self._check_links(entry_page.NAME, "text/html")
        else:
            self._fault(FaultKind.MISSING_FILE, entry_page.NAME, "it opens the copy")

    def _check_support(self) -> None:
        """Today's code knows what the files should be only if it wrote them."""
        ledger = Ledger.read(self._site.store.path)
        if ledger is None:
            for path in first_release.support_paths(self._folder):
                self._check_support_file(path, partial(first_release.is_intact, path))
        elif ledger.edition != edition():
            for path, record in ledger.files.items():
                self._check_support_file(path, record.matches)
        else:
            self._check_current_support()
            for path, record in search.records_in(ledger).items():  # dear to make again
                self._check_support_file(path, record.matches)

    def _check_support_file(self, path: str, matches: Callable[[bytes], bool]) -> None:
        self._inspection.files += 1
        file = self._folder / path
        if not file.is_file():
            self._fault(FaultKind.MISSING_FILE, path, "scripts need it")
        elif not matches(file.read_bytes()):
            self._fault(FaultKind.CHANGED_FILE, path, "it is not as it was written")

    def _check_current_support(self) -> None:
        try:
            for file in Composer(self._site).support_files():
                self._check_support_file(file.path, file.matches)
        except DamagedBody:
            return  # reported above; what the rest should hold cannot be known without it
