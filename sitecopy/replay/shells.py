"""Finds where a site answers any path with one page, whose scripts then show the route."""

from __future__ import annotations

import posixpath
from collections import defaultdict
from functools import cached_property

from sitecopy.site.snapshot import Site
from sitecopy.store import captures, visits
from sitecopy.store.records import Capture, Gone
from sitecopy.web import urls


class Shells:
    """A shell is a script-built page that the site sent, byte for byte, for different paths."""

    def __init__(self, site: Site) -> None:
        self._site = site

    def for_url(self, url: str) -> Capture | None:
        """What the site would have sent for a page that the copy lacks, if that is known."""
        visit = visits.get(self._site.store, url)
        if visit and visit.status:
            return None  # the site was asked, and said something else
        prefixes = [prefix for prefix in self._by_prefix if url.startswith(prefix)]
        return self._by_prefix[max(prefixes, key=len)] if prefixes else None

    @cached_property
    def _by_prefix(self) -> dict[str, Capture]:
        same: defaultdict[tuple[str, str], dict[str, int]] = defaultdict(dict)
        for version in self._site.versions():
            page = version.capture
            if page and page.content.media_type == "text/html" and version.gone is Gone.NO:
                parts = urls.split(page.url)
                same[parts.origin, page.content.digest][self._route(parts.path)] = page.id
        shells = {}
        for (origin, _), routes in same.items():
            if len(routes) > 1:
                page = captures.get(self._site.store, routes[min(routes, key=len)])
                document = captures.document(self._site.store, page)
                if document and document.script_built:
                    shells[origin + posixpath.commonpath(routes).rstrip("/") + "/"] = page
        return shells

    def _route(self, path: str) -> str:
        """The same for the names that any server gives one page."""
        path = path.removesuffix(self._site.run.options.default_page).removesuffix(".html")
        return path.rstrip("/") or "/"
