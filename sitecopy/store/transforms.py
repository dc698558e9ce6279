"""The documents that are shown through an XSLT style sheet."""

from __future__ import annotations

from sitecopy.store import captures, links
from sitecopy.store.catalog import Store


def urls(store: Store, run: int) -> list[str]:
    """Those of a run's site."""
    found = []
    for source in list(
        links.sources(store, run, "c.media_type LIKE '%xml' AND t.urls IS NOT NULL")
    ):
        if source.capture and source.links and not source.is_page:
            document = captures.document(store, captures.get(store, source.capture))
            found += [source.url] if document and document.transform else []
    return list(links.urls_of(store, found).values())
