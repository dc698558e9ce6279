"""A file of the folder as a destination, in wget's way: its links lead to the files beside it."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from sitecopy.folder.holdings import Holdings
from sitecopy.present.head import HeadMarkup
from sitecopy.present.rewrite import Destination
from sitecopy.site.page import SavedPage

Href = Callable[[tuple[str, str]], str | None]
"""How a file in a directory (with its final slash, or "") links to a URL, if that is saved."""


class FolderFile(Destination):
    def __init__(self, holdings: Holdings, path: str, href: Href) -> None:
        self.path = path
        self.read = holdings.read
        self._href = href

    def targets(self, page: SavedPage) -> Mapping[str, str]:
        directory, href = self.path[: self.path.rfind("/") + 1], self._href
        return {x.url: found for x in page.document.links if (found := href((directory, x.url)))}

    def head(self, page: SavedPage, targets: Mapping[str, str]) -> HeadMarkup:
        return HeadMarkup("")
