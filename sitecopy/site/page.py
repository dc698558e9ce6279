"""A saved document as every output starts from it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

from sitecopy.links.find import find_links
from sitecopy.store import captures
from sitecopy.store.captures import Parsed
from sitecopy.store.catalog import Store
from sitecopy.store.records import Capture, Edit
from sitecopy.store.renderings import Choice, Rendering
from sitecopy.web import media
from sitecopy.web.documents import Document

_FIRST_WITH_FIXES = 2
"""The first edition whose plans say what each edit is for."""


@dataclass(frozen=True, slots=True)
class SavedPage:
    """A body with its links and its plan. It may be a style sheet or any other document too."""

    capture: Capture
    body: bytes
    document: Document
    rendering: Rendering | None = None
    is_frozen: bool = False
    """The body is a DOM that a browser built, so its scripts have done their work."""
    is_made: bool = False
    """The body is what a style sheet made of the capture's."""

    @property
    def is_html(self) -> bool:
        return self.capture.content.media_type in media.HTML

    @property
    def is_xhtml(self) -> bool:
        return self.capture.content.media_type == media.XHTML

    @property
    def runs_scripts(self) -> bool:
        return self.document.has_scripts and not self.is_frozen


def transformed(page: SavedPage, read: Callable[[str], bytes | None]) -> SavedPage:
    """XML as the XHTML page that its style sheet makes of it. Anything else stays as it is.

    Browsers refuse XSLT on file:, and Chromium is dropping it. `read` gives a URL's saved body.
    """
    capture = page.capture
    if not page.document.transform or page.is_html:
        return page
    from sitecopy.links.xslt.transform import apply

    made = apply(page.body, capture.url, page.document.charset, page.document.transform, read)
    if made.document is None:
        return page
    content = replace(capture.content, media_type=media.XHTML)
    return SavedPage(replace(capture, content=content), made.page, made.document, is_made=True)


def saved_page(
    store: Store, capture: Capture, rendering: Rendering | None = None, parsed: Parsed | None = None
) -> SavedPage:
    """The frozen DOM if that is the rendering's choice, and otherwise the body as it was sent.

    A caller that has read the capture's `parsed` already can pass it on.
    """
    if rendering and rendering.choice is Choice.FROZEN and rendering.frozen:
        body = b"".join(store.bodies.chunks(rendering.frozen))
        document = find_links(body, capture.url, "text/html", "utf-8", scripts=False)
        return SavedPage(capture, body, document or Document(()), rendering, is_frozen=True)
    body, head = store.bodies.read(capture.content), capture.head
    parsed = parsed or captures.parsed(store, capture)
    kind, charset = capture.content.media_type, head.headers.content_type[1]
    document = parsed.document if parsed else None
    if (
        parsed
        and parsed.edition < _FIRST_WITH_FIXES
        and parsed.document.plan
        and kind in media.HTML
    ):
        refresh = head.headers.get("refresh")
        document = find_links(
            body, capture.url, kind, charset or None, scripts=parsed.scripts, refresh=refresh
        )
    document = document or Document((), charset=charset)
    return SavedPage(capture, body, document, rendering, is_frozen=head.edit is Edit.BROWSER)
