"""The bytes of the published files, made from the store alone."""

from __future__ import annotations

import gzip
import re
from collections.abc import Iterable, Mapping
from functools import cached_property

from sitecopy.folder.offline import ruffle
from sitecopy.folder.offline.movies import Movies
from sitecopy.links import sitemap
from sitecopy.links.find import may_be_playlist
from sitecopy.present import head
from sitecopy.present.films import with_films
from sitecopy.present.head import HeadMarkup
from sitecopy.present.markup import in_utf_8
from sitecopy.present.rewrite import Destination, rewrite
from sitecopy.publish import runtime
from sitecopy.publish.addresses import NewAddresses
from sitecopy.publish.findings import CaveatKind, Caveats
from sitecopy.publish.forms import Forms
from sitecopy.publish.layout import Placed, SiteTree, may_be_sitemap
from sitecopy.publish.markup import PageEditor
from sitecopy.publish.names import OWN
from sitecopy.publish.targets import Targets
from sitecopy.site.page import SavedPage, saved_page, transformed
from sitecopy.site.snapshot import Site
from sitecopy.store import captures, renderings
from sitecopy.store.records import Capture
from sitecopy.store.renderings import Use
from sitecopy.web import limits, media, urls
from sitecopy.web.documents import Role

# In other XML a URL may be a namespace, or data that is not ours to change.
_ABOUT_THE_SITE = re.compile(
    rb"<(?:rss|feed|rdf:RDF|urlset|sitemapindex|oembed|rsd|OpenSearchDescription)[\s>]"
)


class PublishedSite:
    """What the documents of one publication share."""

    def __init__(
        self,
        site: Site,
        addresses: NewAddresses,
        layout: SiteTree,
        targets: Targets,
        editor: PageEditor,
        forms: Forms,
        findings: Caveats,
    ) -> None:
        self.site = site
        self.addresses = addresses
        self.tree = layout
        self.targets = targets
        self.editor = editor
        self.forms = forms
        self.caveats = findings
        self.movies = Movies(site.store, site) if site.run.options.ruffle else None
        self.imports = _imports(addresses, layout)

    def chunks(self, placed: Placed) -> Iterable[bytes]:
        """A file's content. What has no link or token in it is published as it came."""
        capture, store, scrub = placed.capture, self.site.store, self.addresses.secrets.scrub
        is_text = media.is_text(capture.content.media_type) or may_be_sitemap(capture)
        is_text |= _is_playlist(capture) and captures.parsed(store, capture) is not None
        if not is_text or capture.content.size > limits.DOCUMENT_SIZE:
            return store.bodies.decoded(capture.content)
        page = saved_page(store, capture, renderings.get(store, capture, self.site.run.id))
        if may_be_sitemap(capture) and page.body.startswith(sitemap.GZIP_MAGIC):
            is_sitemap = _ABOUT_THE_SITE.search(text := sitemap.unpack(page.body), 0, 4096)
            text = scrub(self.targets.in_text(text))
            return [gzip.compress(text, mtime=0) if is_sitemap else page.body]
        is_for_readers = page.document.transform and not _ABOUT_THE_SITE.search(page.body, 0, 4096)
        if is_for_readers and capture.url not in self._read_by_scripts:
            page = transformed(page, self.site.read)
        page = with_films(page, self.site.final, self.site.read)
        destination = _Page(self, placed) if page.is_html else _File(self, placed, page.body)
        return [scrub(rewrite(page, destination))]

    @cached_property
    def _read_by_scripts(self) -> set[str]:
        """What must stay the data that it is, since an address has only one file."""
        store, found = self.site.store, set[str]()
        for capture in (placed.capture for placed in self.tree.files()):
            if document := captures.document(store, capture):
                found.update(x.url for x in document.links if x.scripted and x.role is Role.ASSET)
                rendering = renderings.get(store, capture, self.site.run.id)
                asked = rendering.asked if rendering else ()
                found.update(each.url for each in asked if each.use is not Use.DISPLAY)
        return found


class _File(Destination):
    """A published document that is no page."""

    def __init__(self, site: PublishedSite, placed: Placed, body: bytes) -> None:
        self._site = site
        kind = placed.capture.content.media_type
        if kind.endswith("xml") and kind != "image/svg+xml":
            self._is_about_site = _ABOUT_THE_SITE.search(body, 0, 4096) is not None
        else:
            is_list = placed.file == "robots.txt" or may_be_sitemap(placed.capture)
            self._is_about_site = kind == "text/plain" and is_list
        self._is_code = kind.endswith("script") or (
            kind.endswith("json") and not placed.is_at_address
        )

    def targets(self, page: SavedPage) -> Mapping[str, str]:
        site, links = self._site, page.document.links if page.document.plan else ()
        # A feed is read elsewhere, and so is a list that a media player is handed.
        is_for_player = _is_playlist(page.capture) and b"#EXT-X-" not in page.body
        spelt = site.addresses.absolute if self._is_about_site or is_for_player else str
        return {link.url: spelt(site.targets.of(link, page.capture.url)) for link in links}

    def finish(self, page: SavedPage, body: bytes, targets: Mapping[str, str]) -> bytes:
        return self._site.targets.in_text(body) if self._is_about_site or self._is_code else body


class _Page(Destination):
    """A published page."""

    def __init__(self, site: PublishedSite, placed: Placed) -> None:
        self._site = site
        self._placed = placed
        # What only scripts read stays as written, since they may take it apart. site.js maps it.
        self.keeps = lambda link, _: link.guess or link.scripted

    def targets(self, page: SavedPage) -> Mapping[str, str]:
        return self._site.targets.of_page(page.document.links, page.capture.url)

    def holds(self, url: str, targets: Mapping[str, str]) -> bool:
        return bool(self._site.tree.href(url))

    def head(self, page: SavedPage, targets: Mapping[str, str]) -> HeadMarkup:
        site, placed, address = self._site, self._placed, self._placed.address
        old, base = site.addresses.root, site.addresses.base_path
        if page.runs_scripts and old != base:  # `location` is all that site.js cannot map
            site.caveats.add(
                CaveatKind.MOVED_SCRIPTS, page.capture.url, f"moves from {old} to {base}"
            )
        # A reload must find the page again, with or without the server's rules.
        leads_back = placed.is_at_address or (address.query and site.tree.has_page_at(address))
        is_moved = not (placed.is_at_address and address.path[-1:] in "/")
        markup = head.base(page, lambda url: f"{base}{site.addresses.address(url)}")
        shown = f"{base}{address}" if leads_back and is_moved else ""
        file = "" if placed.is_at_address else placed.href
        query = self._answerer(page)
        markup += head.script(base + runtime.SCRIPT, address=shown, file=file, query=query)
        markup += site.forms.markup(placed, page, targets)
        if site.movies and not page.is_frozen and site.movies.are_in(page.document):
            markup += head.flash_player(f"{base}{OWN}{ruffle.DIRECTORY}/{ruffle.ENTRY}")
        return HeadMarkup(markup, site.imports if page.runs_scripts else {})

    def finish(self, page: SavedPage, body: bytes, targets: Mapping[str, str]) -> bytes:
        document = page.document
        return self._site.editor.edit(
            in_utf_8(body, document.charset), document.base or page.capture.url
        )

    def _answerer(self, page: SavedPage) -> str:
        """Who can answer a query that was not saved, in arrival.js's words, if that is known."""
        if not page.runs_scripts:
            return "nobody"
        is_own = page.document.script_built or self._site.forms.answers_itself(self._placed)
        return "script" if is_own else ""


def _is_playlist(capture: Capture) -> bool:
    return may_be_playlist(capture.content.media_type, capture.url, capture.content.size)


def _imports(addresses: NewAddresses, layout: SiteTree) -> dict[str, str]:
    """An import map for the modules that scripts import by a whole URL or from the root."""
    base = addresses.base_path
    imports = {
        f"{urls.split(url).origin}/": base + placed.address.host
        for url, placed in layout.placed.items()
        if placed.address.host and placed.capture.content.media_type.endswith("script")
    }
    if base != addresses.root:
        imports |= {addresses.root: base, base: base}
    return imports
