"""The replay as a destination. Links that get there by themselves stay as they are written."""

from __future__ import annotations

import re
from collections.abc import Mapping

from sitecopy.links.plan import Fix
from sitecopy.present import head
from sitecopy.present.head import HeadMarkup
from sitecopy.present.markup import without_hints
from sitecopy.present.rewrite import Destination
from sitecopy.replay.addresses import SCRIPT, ReplayAddresses
from sitecopy.site.page import SavedPage
from sitecopy.site.snapshot import Site
from sitecopy.web import urls
from sitecopy.web.documents import Link, Role

_OWN_PATH = re.compile(r"/(?![/\\])")


class ReplayedDocument(Destination):
    fixes = frozenset((Fix.POLICY, Fix.INTEGRITY))
    """These would shut out the replay's script, or its style sheets."""

    def __init__(self, addresses: ReplayAddresses, player: str, site: Site) -> None:
        """`player` is where Ruffle is, for a page that has Flash."""
        self._addresses = addresses
        self._player = player
        self._site = site
        self.keeps = self._gets_there

    def targets(self, page: SavedPage) -> Mapping[str, str]:
        return {link.url: self._addresses.local(link.url) for link in page.document.links}

    def holds(self, url: str, targets: Mapping[str, str]) -> bool:
        return self._site.final(url) is not None

    def head(self, page: SavedPage, targets: Mapping[str, str]) -> HeadMarkup:
        addresses = self._addresses
        markup = head.base(page, addresses.local)  # the first base element counts
        if not (page.runs_scripts or self._player):
            return HeadMarkup(markup)
        markup += head.script(addresses.base + SCRIPT)
        markup += self._player and head.flash_player(self._player)
        origins = (f"{origin}/" for origin in sorted(addresses.held))
        return HeadMarkup(markup, {origin: addresses.local(origin) for origin in origins})

    def finish(self, page: SavedPage, body: bytes, targets: Mapping[str, str]) -> bytes:
        return without_hints(body) if page.is_html and page.document.may_have_hints else body

    def _gets_there(self, link: Link, written: str) -> bool:
        origin = urls.split(link.url).origin
        if link.relative or (origin == self._addresses.main and _OWN_PATH.match(written)):
            return True
        # A link to another site is the reader's to follow.
        is_loaded = link.role in (Role.ASSET, Role.FRAME) and not link.guess
        return not is_loaded and origin not in self._addresses.held
