"""Whether an answer is fit to replace what the copy holds."""

from __future__ import annotations

from dataclasses import dataclass

from sitecopy.errors import Exit
from sitecopy.reading.appearance import Appearance
from sitecopy.site.transition import Failure
from sitecopy.store.gaps import GapKind
from sitecopy.web import urls
from sitecopy.web.documents import Document, Role

ACCEPT = "accept_changes=true"
FEW_LINKS = 3
"""The loss of fewer links than this says nothing about a page."""


def doubt(kind: GapKind, evidence: str, remedy: str = ACCEPT) -> Failure:
    """The failure of an answer that the server gave, and that the copy does not take."""
    return Failure(evidence, Exit.AUTH if kind is GapKind.LOGIN_WALL else Exit.SERVER, kind, remedy)


@dataclass(frozen=True, slots=True)
class PageLook:
    """One version of a page."""

    url: str
    document: Document
    look: Appearance
    is_recovered: bool = False
    """It was taken from the folder, so its links are not known."""

    @property
    def places(self) -> set[str]:
        return places(self.url, self.document)


def places(url: str, document: Document) -> set[str]:
    """The other pages of its own site that a page links to, by path and query."""
    host = urls.split(url).host.removeprefix("www.")
    linked = (link.url for link in document.links if link.role in (Role.PAGE, Role.FRAME))
    parts = (urls.split(other) for other in linked if other != url)
    return {part.path + part.query for part in parts if part.host.removeprefix("www.") == host}


def may_be_doubted(new: PageLook) -> bool:
    """False for most pages, whose earlier version then need not be read."""
    return bool(new.look.is_short or new.look.passwords or new.look.notice)


def doubt_about(new: PageLook, old: PageLook, *, renders: bool) -> Failure | None:
    """`renders`: a browser will fill a page that is built by scripts."""
    look = new.look
    if look.keeps_words_of(old.look) and look.title == old.look.title:
        return None  # a banner or a login box has been added
    if look.is_login_form and not old.look.is_login_form:
        return doubt(GapKind.LOGIN_WALL, f"a login form{_titled(look)}")
    if look.notice and not old.look.notice:
        return doubt(GapKind.NOTICE, f"it looks like {look.notice}{_titled(look)}")
    if renders and new.document.has_scripts:
        return None
    had_more = look.title != old.look.title or not old.look.is_bare
    # A page with nothing on it but a way on to another of the site's is a redirect.
    if look.is_blank and had_more and not (old.look.is_blank or new.places):
        return doubt(GapKind.EMPTY, "a page with nothing on it")
    lost = old.places
    is_stranger = look.is_short and look.title != old.look.title and not new.places
    had_links = len(lost) >= FEW_LINKS or old.is_recovered
    if is_stranger and had_links and not look.keeps_words_of(old.look):
        return doubt(GapKind.LINKS_LOST, f"none of its links is left{_titled(look)}")
    return None


def _titled(look: Appearance) -> str:
    return f' ("{look.title[:80]}")' if look.title else ""
