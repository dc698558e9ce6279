"""The files that the old site did not have: pages that lead on, a 404 page and a sitemap."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from xml.sax.saxutils import escape

from sitecopy.publish import names, runtime
from sitecopy.publish.addresses import Address, NewAddresses
from sitecopy.publish.layout import Move, Placed, SiteTree, is_requisite
from sitecopy.publish.missing import MISSING
from sitecopy.publish.names import OWN
from sitecopy.util.templates import render

_SITEMAP = "sitemap.xml"
_PER_SITEMAP = 50_000
_FEEDS = ("application/rss+xml", "application/atom+xml")


class Extras:
    """Each is made only where the site has no file of that name."""

    def __init__(self, addresses: NewAddresses, layout: SiteTree, date: str, search: str) -> None:
        """`search` is the href of the search page, if there is one."""
        self._addresses = addresses
        self._layout = layout
        self._date = date
        self._search = search

    def files(self) -> Iterator[tuple[str, str]]:
        """Each file's name and text."""
        layout = self._layout
        yield ".nojekyll", ""  # or GitHub Pages leaves out the names that begin with _
        yield MISSING + names.INDEX, self._notice(None)
        if layout.claim("404.html"):
            yield "404.html", self._notice(None)
        if layout.claim(_SITEMAP):
            yield from self._sitemaps()
        if layout.claim("robots.txt"):
            sitemap = self._addresses.base + _SITEMAP
            yield "robots.txt", f"User-agent: *\nDisallow:\n\nSitemap: {sitemap}\n"
        own = (move for move in layout.moves.values() if not move.address.host)
        # No reader goes to a style sheet's query.
        opened = (m.address for m in own if not (m.address.query and is_requisite(m.media_type)))
        yield from self.leading_on(opened)

    def leading_on(self, addresses: Iterable[Address]) -> Iterator[tuple[str, str]]:
        """A page at the path of each, whose script finds where the address leads."""
        layout = self._layout
        for address in addresses:
            if (file := layout.page_file(address)) and layout.claim(file):
                key = address.bare.key
                yield file, self._notice(layout.moves.get(key) or layout.spellings.get(key))

    def spellings(self) -> Iterator[tuple[str, str | Placed]]:
        """The likelier ones, for a server that would not show the site's 404 page.

        Where a name differs from a page's only in case, its file is that page once more. So it
        does not matter which of the two is kept by a host or a disk that takes them for one.
        """
        layout = self._layout
        by_href = {placed.href: placed for placed in layout.files()}
        taken = {names.folded(placed.file) for placed in layout.files()}
        for move in (move for move in layout.spellings.values() if not move.is_rare):
            file, page = layout.page_file(move.address), by_href.get(move.href)
            if not file or names.folded(file) not in taken:
                yield from self.leading_on([move.address])
            elif page and names.folded(page.file) == names.folded(file) and layout.claim(file):
                yield file, page

    def _notice(self, move: Move | None) -> str:
        base = self._addresses.base_path
        return render(
            "publish/templates/notice.html",
            script=base + runtime.SCRIPT,
            target=move and move.href,
            whole_target=move and self._addresses.absolute(move.href),
            feed_type=move and move.media_type in _FEEDS and move.media_type,
            home=base,
            search=self._search,
            date=self._date,
        )

    def _sitemaps(self) -> Iterator[tuple[str, str]]:
        pages = sorted(self._addresses.absolute(page.href) for page in self._layout.pages())
        if len(pages) <= _PER_SITEMAP:
            yield _SITEMAP, _sitemap("urlset", "url", pages)
            return
        parts: list[str] = []
        for start in range(0, len(pages), _PER_SITEMAP):
            file = f"{OWN}sitemap-{len(parts) + 1}.xml"
            parts.append(self._addresses.base + file)
            yield file, _sitemap("urlset", "url", pages[start : start + _PER_SITEMAP])
        yield _SITEMAP, _sitemap("sitemapindex", "sitemap", parts)


def _sitemap(root: str, entry: str, locations: list[str]) -> str:
    entries = "".join(f"<{entry}><loc>{escape(url)}</loc></{entry}>\n" for url in locations)
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        f'<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">\n{entries}</{root}>\n'
    )
