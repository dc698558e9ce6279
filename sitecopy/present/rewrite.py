"""The one rewriter. What differs between the outputs is in the destination that it is given."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Set

from sitecopy.links.plan import Fix
from sitecopy.links.splice import FOR_FILES, splice
from sitecopy.present import films, markup, tables
from sitecopy.present.head import HeadMarkup
from sitecopy.site.page import SavedPage
from sitecopy.web.documents import Link


class Destination(ABC):
    """Where a page is going: which edits it needs there, and where its links lead.

    The three functions are as for `splice`, and a destination that needs none leaves them None.
    """

    fixes: Set[int] = FOR_FILES
    read: Callable[[str], bytes | None] | None = None
    stand_in: Callable[[Link], str | None] | None = None
    keeps: Callable[[Link, str], bool] | None = None

    @abstractmethod
    def targets(self, page: SavedPage) -> Mapping[str, str]:
        """The reference to write for each of the page's URLs that the destination has."""

    def head(self, page: SavedPage, targets: Mapping[str, str]) -> HeadMarkup | None:
        """What an HTML page gets at its top. None for a destination that runs no script."""
        return None

    def holds(self, url: str, targets: Mapping[str, str]) -> bool:
        """Whether a link to the URL leads to what was saved of it, or else to the site."""
        return True

    def finish(self, page: SavedPage, body: bytes, targets: Mapping[str, str]) -> bytes:
        """The page's last edits, once its links are rewritten."""
        return body


def rewrite(page: SavedPage, destination: Destination) -> bytes:
    """The page's bytes in the destination."""
    targets, fixes = destination.targets(page), destination.fixes
    head = destination.head(page, targets) if page.is_html else None
    if head and page.is_frozen:
        fixes = fixes | {Fix.SCRIPTS}
    imports = head.import_map if head else ""
    top = head.markup + films.fitting(page) if head else ""
    top += tables.sorting(page, lambda x: destination.holds(x, targets)) if head else ""
    has_own_map = bool(imports) and markup.has_import_map(page.body)
    body = splice(
        page.body,
        page.document,
        targets,
        head=top + ("" if has_own_map else imports),
        fixes=fixes,
        read=destination.read,
        stand_in=destination.stand_in,
        keeps=destination.keeps,
    )
    body = destination.finish(page, body, targets)
    return markup.after_import_map(body, imports) if has_own_map else body
