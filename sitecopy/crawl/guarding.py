"""Reads each page of a crawl that is logged in for its secrets and its controls."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from sitecopy.crawl.concealment import Concealment
from sitecopy.frontier.base import Job
from sitecopy.links import charsets
from sitecopy.reading.anchors import anchors_of
from sitecopy.scope.actions import Actions
from sitecopy.web import url_patterns
from sitecopy.web.access.credentials import Credentials
from sitecopy.web.documents import Anchor, Document, Link


class PageGuard:
    """It has to see a page before any of the page's links is judged."""

    def __init__(
        self,
        credentials: Credentials,
        concealment: Concealment,
        actions: Actions,
        queued_as: Callable[[str], str],
    ) -> None:
        """`queued_as` gives the URL by which the crawl knows a link."""
        self._credentials = credentials
        self._concealment = concealment
        self._actions = actions
        self._queued_as = queued_as

    def read(self, job: Job, document: Document, body: Callable[[], bytes]) -> tuple[Link, ...]:
        """Gives the page's links, titles before controls: a row is read before it can be lost."""
        if not self._credentials.in_use:
            return document.links
        page = charsets.decode(body(), document.charset).string
        self._concealment.note_page(job, page.encode(errors="replace"), document.links)
        anchors = anchors_of(page, job.url, document.base)
        self.note(anchors.values())
        controls = {url for url, anchor in anchors.items() if anchor.is_repeated}
        return tuple(sorted(document.links, key=lambda link: link.url in controls))

    def note(self, anchors: Iterable[Anchor]) -> None:
        if self._credentials.in_use:
            self._actions.note(map(self._as_queued, anchors))

    def _as_queued(self, anchor: Anchor) -> Anchor:
        url = self._queued_as(anchor.url)
        is_same = url_patterns.matches(anchor.pattern, url)
        return anchor._replace(
            url=url, pattern=anchor.pattern if is_same else url_patterns.pattern_of(url)
        )
