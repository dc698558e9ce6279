"""Takes a file of the folder into the store, as the last known version of its URL."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path

from sitecopy.crawl.parsing import ParseTask, parse_body
from sitecopy.errors import FetchError
from sitecopy.folder.namer import SUPPORT_DIRECTORY, Namer
from sitecopy.folder.naming import Naming
from sitecopy.site.snapshot import Site
from sitecopy.store import captures, runs
from sitecopy.store.bodies import Bodies, file_digest
from sitecopy.store.captures import Parsed
from sitecopy.store.files import Files, Pending, Written
from sitecopy.store.orphans import Orphans
from sitecopy.store.records import Capture, Content, Edit, Head, Version
from sitecopy.store.spool import Body
from sitecopy.store.versions import fit_of
from sitecopy.web import limits, media, urls
from sitecopy.web.documents import Role
from sitecopy.web.headers import RawHeaders

_LARGEST_INLINE = 1 << 20
# A URL need not show its type, and the type decides how its file's name ends.
_PAGE_EXTENSIONS = "html xhtml pdf xml"
_ASSET_EXTENSIONS = "css js json png jpg gif webp svg woff2 mp4 txt xml html"


class Adopter:
    """Gives a URL the orphan that has its name, before the site is asked for it.

    The answer then meets an earlier version as in any update: a 404 or a failure leaves the file
    alone, and a new body takes its name while the old one stays in the history.
    """

    def __init__(self, site: Site) -> None:
        self._store = store = site.store
        self._orphans = Orphans(store)
        self._options = options = site.run.options
        self._local_names = site.run.local_names
        self._naming = Naming(options)
        has_orphans = self._orphans.count(outside=SUPPORT_DIRECTORY) > 0
        self.has_work = has_orphans and options.writes_folder and site.run.id > 1
        if self.has_work:
            self._before = Site(store, runs.get(store, site.run.id - 1))
            self._namer = Namer(store, self._naming, site.run.id - 1)

    def adopt(self, url: str, role: Role) -> Version | None:
        """For a URL of which the copy holds nothing."""
        stated = media.from_name(urls.split(url).file)
        others = _ASSET_EXTENSIONS if role is Role.ASSET else _PAGE_EXTENSIONS
        for media_type in (stated, *(media.from_name(f"a.{e}") for e in others.split())):
            given = self._local_names.get(url)
            wish = self._naming.given(given) if given else self._naming.wish(url, media_type)
            path = "/".join(wish)
            if path in self._orphans and _is_plain_file(self._store.folder / path):
                version = take_in(self._before, url, path)
                assert version.capture is not None
                content = version.capture.content
                is_typed = self._options.adjust_extension and not given
                fit = fit_of(content.media_type) if is_typed else ""
                self._orphans.remove(path)
                name = self._namer.claim(wish, self._store.url_id(url), fit, content.digest)
                Files(self._store).put([Written(url, name, content.digest, content.size)])
                Pending(self._store).touch(url)
                return version
        return None


def take_in(site: Site, url: str, path: str) -> Version:
    """Store the file at `path` as the URL's version in the site's run."""
    store, file = site.store, site.store.folder / path
    stat = file.stat()
    with file.open("rb") as opened:
        beginning = opened.read(512)
    media_type = media.from_name(file.name)  # the name was made to suit the type
    if media_type == media.BINARY:
        media_type = media.sniff("", file.name, beginning)
    sha256 = _put(store.bodies, file)
    headers = RawHeaders([("Content-Type", media_type), ("Content-Length", str(stat.st_size))])
    head = Head(200, headers, stat.st_mtime, "OK", edit=Edit.RECOVERED)
    content = Content(sha256, "", sha256, stat.st_size, media_type)
    capture = captures.add(store, Capture(0, url, site.run.id, head, content, None))
    if media_type in media.HTML and (parsed := parse_stored(store.bodies, capture, scripts=False)):
        # Its links have been rewritten: they lead to files, and are to stay as they are.
        document = replace(parsed.document, links=(), plan=b"", has_scripts=False)
        captures.put_document(store, capture, replace(parsed, document=document).pack())
    version = Version(url, capture)
    site.put(version)
    Files(store).put([Written(url, path, sha256, stat.st_size)])
    return version


def parse_stored(bodies: Bodies, capture: Capture, *, scripts: bool) -> Parsed | None:
    if capture.content.size > limits.DOCUMENT_SIZE:
        return None
    body = Body.of(b"".join(bodies.chunks(capture.content.payload)))
    try:
        return parse_body(
            ParseTask(capture.url, capture.head.headers, body, scripts=scripts)
        ).parsed
    except FetchError:
        return None


def _is_plain_file(path: Path) -> bool:
    return path.is_file() and not path.is_symlink() and os.access(path, os.R_OK)


def _put(bodies: Bodies, file: Path) -> str:
    if file.stat().st_size <= _LARGEST_INLINE:
        return bodies.put(file.read_bytes())
    sha256 = file_digest(file)
    bodies.put_copy(sha256, file)
    return sha256
