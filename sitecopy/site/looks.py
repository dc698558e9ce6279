"""How stored pages look, for those who judge a run from its store."""

from __future__ import annotations

from sitecopy.reading import appearance
from sitecopy.reading.appearance import Appearance
from sitecopy.store import captures
from sitecopy.store.bodies import DamagedBody
from sitecopy.store.catalog import Store
from sitecopy.store.records import Capture
from sitecopy.web import media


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
