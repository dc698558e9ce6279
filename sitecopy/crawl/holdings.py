"""Tells the loop guards which URLs an alias may lead to."""

from __future__ import annotations

from sitecopy.site.snapshot import Site
from sitecopy.store import visits


class AliasTargets:
    """Knows what has become of a page that this run has fetched in order to save it."""

    def __init__(self, site: Site) -> None:
        self._site = site

    def has(self, url: str) -> bool:
        """A page with no visit yet is on its way through the pipelines, or in another shard."""
        version = self._site.version(url)
        if version and version.capture:
            return version.shown
        visit = visits.get(self._site.store, url)
        return visit is None or visit.run != self._site.run.id
