"""A run's site under the names that its files have in a book."""

from __future__ import annotations

import zlib
from dataclasses import replace

from sitecopy.errors import SitecopyError
from sitecopy.export.secrets import secrets_of
from sitecopy.site.snapshot import Site
from sitecopy.store import history
from sitecopy.store.records import Version
from sitecopy.web import media

_TYPED_BY_NAME = ("html", "css", "js", "svg")
"""A browser needs the right type for these, and zimwriterfs takes that from a file's name."""


class BookSite(Site):
    """It is laid out as a copy that works from disk, whatever the run's options were."""

    def __init__(self, site: Site) -> None:
        options = site.run.options
        if not options.writes_folder:
            raise SitecopyError(f"run {site.run.id} wrote no folder; export it as a WARC instead")
        history.use_names_of(site.store, site.run.id)
        as_copy = replace(options, layout="copy", convert_links=True)
        super().__init__(site.store, replace(site.run, options=as_copy))
        self.secrets = secrets_of(site)

    def own_path(self, version: Version) -> str | None:
        path = super().own_path(version)
        if path is None or version.capture is None:
            return None
        return self._in_book(path, version.capture.content.media_type)

    def twin_path(self, likeness: int) -> str | None:
        path = super().twin_path(likeness)
        return path and self._in_book(path, "text/html")

    def _in_book(self, path: str, media_type: str) -> str:
        path, extension = self.secrets.scrub_text(path), media.usual_extension(media_type)
        if extension not in _TYPED_BY_NAME or media.fits(media.extension_of(path), media_type):
            return path
        # The number keeps page and page.html apart.
        return f"{path}.{zlib.crc32(path.encode(errors='replace')):08x}.{extension}"
