"""How stored pages look, for those who judge a run from its store."""

from __future__ import annotations

from sitecopy.reading import appearance
from sitecopy.reading.appearance import Appearance
from sitecopy.site.snapshot import Site
from sitecopy.store import captures
from sitecopy.store.bodies import DamagedBody
from sitecopy.store.catalog import Store
from sitecopy.store.records import Capture, Content
from sitecopy.web import media

_MOST_STARTS = 20


def look_at(store: Store, capture: Capture) -> Appearance | None:
    """None for what is no page, is too large to be a form or a notice, or cannot be read."""
    content = capture.content
    if content.media_type not in media.HTML or content.size > appearance.LARGEST:
        return None
    try:
        return Appearance.of(store.bodies.read(content), capture.head.headers.content_type[1])
    except DamagedBody:
        return None


def is_login_form(store: Store, capture: Capture) -> bool:
    document = captures.document(store, capture)
    look = look_at(store, capture) if document and document.may_be_login else None
    return look is not None and look.is_login_form


def is_shell(site: Site, content: Content) -> bool:
    """Whether a body is that of a start page which runs scripts, as each route of an app is."""
    pages = filter(None, map(site.final, site.run.options.start[:_MOST_STARTS]))
    page = next((one for one in pages if one.content.digest == content.digest), None)
    document = captures.document(site.store, page) if page and page.head.status < 300 else None
    return document is not None and document.has_scripts
