"""The bytes of the published files, made from the store alone."""

from __future__ import annotations

import codecs
import gzip
import html
import re
from collections.abc import Iterable
from dataclasses import replace

from sitecopy.folder.offline import ruffle
from sitecopy.folder.offline.movies import Movies
from sitecopy.links import charsets, sitemap
from sitecopy.links.find import find_links
from sitecopy.links.plan import Action, Plan
from sitecopy.links.splice import splice
from sitecopy.publish import runtime
from sitecopy.publish.addresses import NewAddresses
from sitecopy.publish.findings import CaveatKind, Caveats
from sitecopy.publish.forms import Forms
from sitecopy.publish.layout import Placed, SiteTree, may_be_sitemap
from sitecopy.publish.markup import PageEditor
from sitecopy.publish.names import OWN
from sitecopy.publish.targets import Targets
from sitecopy.replay.documents import after_import_map, has_import_map, import_map
from sitecopy.store import captures, renderings
from sitecopy.store.records import Capture, Edit
from sitecopy.store.renderings import Choice
from sitecopy.store.site import Site
from sitecopy.web import limits, media, urls
from sitecopy.web.documents import Document

# In other XML a URL may be a namespace, or data that is not ours to change.
_ABOUT_THE_SITE = re.compile(
    rb"<(?:rss|feed|rdf:RDF|urlset|sitemapindex|oembed|rsd|OpenSearchDescription)[\s>]"
)


class Documents:
    """Rewrites what has links or tokens in it. Everything else is published as it came."""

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
        self._site = site
        self._addresses = addresses
        self._layout = layout
        self._targets = targets
        self._editor = editor
        self._scrub = addresses.secrets.scrub
        self._forms = forms
        self._findings = findings
        self._movies = Movies(site.store, site) if site.run.options.ruffle else None
        self._import_map = _import_map(addresses, layout)

    def chunks(self, placed: Placed) -> Iterable[bytes]:
        capture, bodies = placed.capture, self._site.store.bodies
        kind = capture.content.media_type
        is_text = media.is_text(kind) or may_be_sitemap(capture)
        if not is_text or capture.content.size > limits.DOCUMENT_SIZE:
            return bodies.decoded(capture.content)
        body, document = bodies.read(capture.content), captures.document(self._site.store, capture)
        if kind in media.HTML and document:
            return [self._scrub(self._page(placed, body, document))]
        if may_be_sitemap(capture) and body.startswith(sitemap.GZIP_MAGIC):
            is_sitemap = _ABOUT_THE_SITE.search(text := sitemap.unpack(body), 0, 4096)
            text = self._scrub(self._targets.in_text(text))
            return [gzip.compress(text, mtime=0) if is_sitemap else body]
        return [self._scrub(self._file(placed, body, document))]

    def _file(self, placed: Placed, body: bytes, document: Document | None) -> bytes:
        capture, kind = placed.capture, placed.capture.content.media_type
        is_about_site = (
            _ABOUT_THE_SITE.search(body, 0, 4096) is not None
            if kind.endswith("xml") and kind != "image/svg+xml"
            else kind == "text/plain" and (placed.file == "robots.txt" or may_be_sitemap(capture))
        )
        if document and document.plan:
            targets = self._links(capture, document)
            if is_about_site:  # a feed is read far from its site
                targets = {url: self._addresses.absolute(href) for url, href in targets.items()}
            body = splice(body, document, targets)
        is_code = kind.endswith("script") or (kind.endswith("json") and not placed.is_at_address)
        return self._targets.in_text(body) if is_about_site or is_code else body

    def _page(self, placed: Placed, body: bytes, document: Document) -> bytes:
        capture, store = placed.capture, self._site.store
        is_frozen = capture.head.edit is Edit.BROWSER
        rendering = renderings.get(store, capture, self._site.run.id)
        if rendering and rendering.choice is Choice.FROZEN and rendering.frozen:
            body, is_frozen = b"".join(store.bodies.chunks(rendering.frozen)), True
            document = (
                find_links(body, capture.url, "text/html", "utf-8", scripts=False) or document
            )
        runs_scripts = document.has_scripts and not is_frozen
        imports = self._import_map if runs_scripts else ""
        old, new = self._addresses.root, self._addresses.base_path
        if runs_scripts and old != new:  # `location` is the one thing that site.js cannot map
            self._findings.add(CaveatKind.MOVED_SCRIPTS, capture.url, f"moves from {old} to {new}")
        own_map = has_import_map(body)
        targets = self._links(capture, document)
        head = self._head(placed, document) + self._forms.markup(placed, body, document, targets)
        if self._movies and not is_frozen and self._movies.are_in(document):
            head += ruffle.tags(self._addresses.base_path + OWN)
        page = splice(
            body,
            _without_guesses(document) if document.plan else document,
            targets,
            head=head + ("" if own_map else imports),
            scripts_off=is_frozen,
        )
        if document.charset in charsets.UTF_16:
            # The byte order mark outranks whatever the page declares.
            text = page.decode(document.charset, "replace").lstrip("\ufeff")
            page = codecs.BOM_UTF8 + text.encode()
        page = self._editor.edit(page, document.base or capture.url)
        return after_import_map(page, imports) if own_map else page

    def _links(self, capture: Capture, document: Document) -> dict[str, str]:
        return {link.url: self._targets.of(link, capture.url) for link in document.links}

    def _head(self, placed: Placed, document: Document) -> str:
        base, address, markup = self._addresses.base_path, placed.address, ""
        if document.base.startswith(("http:", "https:")):  # for its scripts' relative URLs
            markup = (
                f'<base href="{html.escape(f"{base}{self._addresses.address(document.base)}")}"/>'
            )
        # A reload must find the page again, with or without the server's rules.
        leads_back = placed.is_at_address or (address.query and self._layout.has_page_at(address))
        is_moved = not (placed.is_at_address and address.path[-1:] in "/")
        shown = (
            f' data-address="{html.escape(f"{base}{address}")}"' if leads_back and is_moved else ""
        )
        return f'{markup}<script src="{base}{runtime.SCRIPT}"{shown}></script>'


def _without_guesses(document: Document) -> Document:
    """What only scripts read stays as written, since they may take it apart. site.js maps it."""
    plan = Plan.load(document.plan)

    def is_guess(form: int) -> bool:
        if plan.styles[plan.form_styles[form]].action not in (Action.LINK, Action.LINK_IF_SAVED):
            return False
        link = document.links[plan.form_links[form]]
        return link.guess or link.scripted

    kept = [slot for slot, form in enumerate(plan.slot_forms) if not is_guess(form)]
    cuts = [cut for slot in kept for cut in plan.cuts[2 * slot : 2 * slot + 2]]
    forms = [plan.slot_forms[slot] for slot in kept]
    return replace(document, plan=plan._replace(slot_forms=forms, cuts=cuts).dump())


def _import_map(addresses: NewAddresses, layout: SiteTree) -> str:
    """Reaches the modules that scripts import by a whole URL or from the root."""
    base = addresses.base_path
    imports = {
        f"{urls.split(url).origin}/": base + placed.address.host
        for url, placed in layout.placed.items()
        if placed.address.host and placed.capture.content.media_type.endswith("script")
    }
    if base != addresses.root:
        imports |= {addresses.root: base, base: base}
    return import_map(imports) if imports else ""
